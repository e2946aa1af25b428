//! A table's rows on their way to a script.

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Fault;

pub(crate) type Rows = BoxStream<'static, Result<Batch, Fault>>;

/// Some rows of a table.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Batch {
    /// With columns, `cells` holds each row's cells in turn. Without, each cell is a whole row.
    pub(crate) columns: Vec<String>,
    pub(crate) cells: Vec<Value>,
}

impl Batch {
    pub(crate) fn of(rows: Vec<Value>) -> Self {
        Self { columns: Vec::new(), cells: rows }
    }

    /// Each row as one value.
    pub(crate) fn into_values(self) -> Vec<Value> {
        if self.columns.is_empty() {
            return self.cells;
        }
        let row =
            |cells: &[Value]| self.columns.iter().cloned().zip(cells.iter().cloned()).collect();
        self.cells.chunks(self.columns.len()).map(row).collect()
    }

    pub(crate) fn into_rows(self) -> Rows {
        stream::iter([Ok(self)]).boxed()
    }

    /// Visits every text, number and boolean in a field of this name, at any depth.
    pub(crate) fn each(&self, field: &str, visit: &mut impl FnMut(&Value)) {
        let names =
            self.columns.iter().map(|name| name == field).cycle().chain(std::iter::repeat(false));
        self.cells.iter().zip(names).for_each(|(cell, named)| walk(cell, named, field, visit));
    }
}

fn walk(value: &Value, named: bool, field: &str, visit: &mut impl FnMut(&Value)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| walk(item, named, field, visit)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, inner)| walk(inner, name == field, field, visit));
        }
        _ if named && !value.is_null() => visit(value),
        _ => {}
    }
}
