//! A query as SQL. Values go in as parameters, and names come only from the database's own catalogue.

use std::cmp::Ordering;

use serde_json::Value;
use standin_core::source::{DateForm, MAX_GROUPS, Summary};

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
    fn has_dates(&self, column: &str) -> bool;
    /// There if the database sees to it that the column holds nothing but dates.
    fn date_form(&self, _column: &str) -> Option<DateForm> {
        None
    }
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

fn condition(column: &str, test: &Test, dialect: &mut impl Dialect) -> String {
    let name = format!("t.{}", quoted(column));
    match test {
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
        _ => unreachable!("other tests are kept out of a database"),
    }
}

/// What follows `FROM table AS t` in a summary, where no row can be tested afterwards. None if
/// the database would not pass exactly the right rows.
pub(super) fn exact_clause(query: &Query, dialect: &mut impl Dialect) -> Option<String> {
    let mut sql = " WHERE 1 = 1".to_owned();
    for (column, test) in &query.tests {
        let is_known = matches!(test, Test::In(_) | Test::Not(_) | Test::Beyond(..));
        let is_exact = is_known && (!dialect.has_dates(column) || test.widened().is_none());
        let for_dates = dialect.date_form(column).and_then(|form| test.for_dates(form));
        let alternatives = for_dates.or_else(|| is_exact.then(|| vec![vec![test.clone()]]))?;
        sql += " AND (1 = 0";
        for tests in alternatives {
            let all: Vec<String> = tests.iter().map(|it| condition(column, it, dialect)).collect();
            sql += &format!(" OR ({})", all.join(") AND ("));
        }
        sql += ")";
    }
    Some(sql)
}

/// What ends the query of a summary, whose keys come first in its list.
pub(super) fn grouping(summary: &Summary) -> String {
    let places: Vec<String> = (1..=summary.keys.len()).map(|it| it.to_string()).collect();
    match places.is_empty() {
        true => String::new(),
        false => format!(" GROUP BY {}", places.join(", ")),
    }
}

/// One more than a summary may have, so that too many are noticed.
pub(super) const MOST_GROUPS: usize = MAX_GROUPS + 1;

/// All that follows `SELECT … FROM table AS t`.
pub(super) fn clauses(query: &Query, dialect: &mut impl Dialect) -> String {
    let mut sql = String::new();
    for (index, (column, test)) in query.tests.iter().enumerate() {
        let lead = if index == 0 { "WHERE" } else { "AND" };
        sql += &format!(" {lead} ({})", condition(column, test, dialect));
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
