//! A query as SQL. Values go in as parameters, and names come only from the database's own catalogue.

use std::cmp::Ordering;

use serde_json::Value;

use crate::source::{Query, Rows, Test};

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

/// A database would compare dates in its own way. So `read` gets a wider query, and the tests of
/// dates are made on the rows that it gives.
pub(super) fn with_exact_dates(
    query: Query,
    has_dates: impl Fn(&str) -> bool,
    read: impl FnOnce(Query) -> Rows,
) -> Rows {
    let mut wide = query;
    let mut exact = Query::default();
    for (column, test) in std::mem::take(&mut wide.tests) {
        if !matches!(test, Test::In(_) | Test::Not(_) | Test::Beyond(..)) {
            exact.tests.push((column, test));
            continue;
        }
        match has_dates(&column).then(|| test.widened()).flatten() {
            Some(wider) => {
                wide.tests.extend(wider.into_iter().map(|test| (column.clone(), test)));
                exact.tests.push((column, test));
            }
            None => wide.tests.push((column, test)),
        }
    }
    if exact.tests.is_empty() {
        return read(wide);
    }
    let left = wide.limit.take().unwrap_or(usize::MAX);
    super::table::passing(read(wide), exact, left)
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
            _ => unreachable!("`with_exact_dates` keeps other tests out of a database"),
        };
        sql += &format!(" {} ({condition})", if index == 0 { "WHERE" } else { "AND" });
    }
    for (index, (column, descends)) in query.order.iter().enumerate() {
        let lead = if index == 0 { " ORDER BY" } else { "," };
        let way = if *descends { "DESC" } else { "ASC" };
        sql += &format!("{lead} {} {way} NULLS LAST", dialect.sorted(column));
    }
    if let Some(limit) = query.limit {
        sql += &format!(" LIMIT {}", limit.min(i64::MAX as usize));
    }
    sql
}
