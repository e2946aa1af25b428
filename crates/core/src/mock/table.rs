//! A generated table's answer to a query.

use serde_json::Value;

use crate::source::{Batch, Query, Rows, Test};

pub(super) fn answer(rows: Value, query: &Query) -> Rows {
    let mut rows = if let Value::Array(rows) = rows { rows } else { Vec::new() };
    let accepts = |row: &Value| query.accepts(|column| &row[column]);
    // A lookup finds what it asks for, even with a value that the script worked out as it ran.
    if !rows.iter().any(accepts)
        && let Some(Value::Object(row)) = rows.first_mut()
    {
        for (column, test) in &query.tests {
            if let Test::In(values) = test
                && let Some(value) = values.first().filter(|value| !value.is_null())
            {
                row.insert(column.clone(), value.clone());
            }
        }
    }
    rows.retain(accepts);
    query.arrange(&mut rows, |row, column| &row[column]);
    Batch::of(rows).into()
}
