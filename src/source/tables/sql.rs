//! A query as SQL. Values go in as parameters, and names come only from the database's own catalogue.

use std::cmp::Ordering;

use serde_json::Value;

use crate::host::{Query, Test};

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// What differs between databases.
pub(super) trait Dialect {
    /// A condition that a column is one of some values, none of them null.
    fn one_of(&mut self, column: &str, values: &[Value]) -> String;
    /// A condition such as `column < value`.
    fn beyond(&mut self, column: &str, operator: &str, value: &Value) -> String;
    /// The column, for sorting by code point.
    fn sorted(&self, column: &str) -> String;
}

/// All that follows `SELECT … FROM table AS t`.
pub(super) fn clauses(query: &Query, dialect: &mut impl Dialect) -> String {
    let mut sql = String::new();
    for (index, (column, test)) in query.tests.iter().enumerate() {
        let name = format!("t.{}", quoted(column));
        let condition = match test {
            Test::In(values) => {
                let present = values
                    .strip_suffix(&[Value::Null])
                    .map(|_| values.partition_point(|it| !it.is_null()));
                let listed = match &values[..present.unwrap_or(values.len())] {
                    [] => "1 = 0".to_owned(),
                    values => dialect.one_of(column, values),
                };
                if present.is_some() { format!("{listed} OR {name} IS NULL") } else { listed }
            }
            Test::Not(Value::Null) => format!("{name} IS NOT NULL"),
            Test::Not(value) => {
                format!(
                    "{name} IS NULL OR NOT ({})",
                    dialect.one_of(column, std::slice::from_ref(value))
                )
            }
            Test::Beyond(side, or_at, value) => {
                let operator = [["<", "<="], [">", ">="]][usize::from(*side == Ordering::Greater)];
                dialect.beyond(column, operator[usize::from(*or_at)], value)
            }
        };
        sql += &format!(" {} ({condition})", if index == 0 { "WHERE" } else { "AND" });
    }
    for (index, (column, descends)) in query.order.iter().enumerate() {
        let (lead, way) =
            (if index == 0 { " ORDER BY" } else { "," }, if *descends { "DESC" } else { "ASC" });
        sql += &format!("{lead} {} {way} NULLS LAST", dialect.sorted(column));
    }
    if let Some(limit) = query.limit {
        sql += &format!(" LIMIT {}", limit.min(i64::MAX as usize));
    }
    sql
}
