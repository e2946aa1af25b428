//! A table's `where`, `orderBy` and `limit`. Files, databases and the mock all give it this meaning.

use std::cmp::Ordering;

use serde_json::Value;

use super::{Arguments, Fault};
use crate::ErrorKind;
use crate::spec::{Delivery, Method};

/// The most rows of a large table that are held to be sorted.
const MAX_SORTED: usize = 1_000_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Query {
    /// All must hold.
    pub tests: Vec<(String, Test)>,
    /// Columns, each with whether it descends.
    pub order: Vec<(String, bool)>,
    pub limit: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Test {
    /// The values are sorted by [`compare`].
    In(Vec<Value>),
    Not(Value),
    /// The cell lies on this side of the value, or at it if the flag is set. No null does.
    Beyond(Ordering, bool, Value),
}

/// Booleans, then numbers, then text by code point, then nulls.
pub(crate) fn compare(a: &Value, b: &Value) -> Ordering {
    let rank = |value: &Value| match value {
        Value::Bool(_) => 0,
        Value::Number(_) => 1,
        Value::String(_) => 2,
        _ => 3,
    };
    match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        (Value::Number(a), Value::Number(b)) => {
            a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal)
        }
        (Value::String(a), Value::String(b)) => a.cmp(b),
        _ => rank(a).cmp(&rank(b)),
    }
}

impl Test {
    pub fn passes(&self, cell: &Value) -> bool {
        match self {
            Self::In(values) => values.binary_search_by(|value| compare(value, cell)).is_ok(),
            Self::Not(value) => compare(cell, value).is_ne(),
            Self::Beyond(side, or_at, value) => {
                let found = compare(cell, value);
                !cell.is_null() && (found == *side || *or_at && found.is_eq())
            }
        }
    }

    fn read(name: &str, operand: &Value) -> Self {
        let value = operand.clone();
        match name {
            "ne" => Self::Not(value),
            "gt" | "gte" => Self::Beyond(Ordering::Greater, name == "gte", value),
            "lt" | "lte" => Self::Beyond(Ordering::Less, name == "lte", value),
            _ => {
                let mut values = if let Value::Array(all) = value { all } else { vec![value] };
                values.sort_by(compare);
                Self::In(values)
            }
        }
    }
}

impl Query {
    /// Reads arguments that have been checked against the method's schema.
    pub fn read(method: &Method, arguments: &Arguments) -> Result<Self, Fault> {
        let given = arguments.get("query").unwrap_or(&Value::Null);
        let limit = given["limit"].as_f64().map(|limit| limit as usize);
        let mut query = Self { limit, ..Self::default() };
        for (column, wanted) in given["where"].as_object().into_iter().flatten() {
            let tests = match wanted {
                Value::Object(tests) => tests.iter().map(|(k, v)| Test::read(k, v)).collect(),
                value => vec![Test::read("in", value)],
            };
            query.tests.extend(tests.into_iter().map(|test| (column.clone(), test)));
        }
        let order = &given["orderBy"];
        let orders = order.as_array().map_or(std::slice::from_ref(order), Vec::as_slice);
        for (column, direction) in orders.iter().filter_map(Value::as_object).flatten() {
            query.order.push((column.clone(), direction == "desc"));
        }
        let unbounded = limit.is_none_or(|limit| limit > MAX_SORTED);
        if method.delivery == Delivery::Stream && !query.order.is_empty() && unbounded {
            let message = format!("on a large table, `orderBy` needs a `limit` up to {MAX_SORTED}");
            return Err(Fault::new(ErrorKind::Argument, message));
        }
        Ok(query)
    }

    pub fn accepts<'v>(&self, cell: impl Fn(&str) -> &'v Value) -> bool {
        self.tests.iter().all(|(column, test)| test.passes(cell(column)))
    }

    /// Sorts rows and cuts them to the limit. Nulls come last either way, and ties keep their order.
    pub fn arrange<R>(&self, rows: &mut Vec<R>, cell: impl for<'r> Fn(&'r R, &str) -> &'r Value) {
        rows.sort_by(|a, b| {
            let by = |(column, descends): &(String, bool)| match (cell(a, column), cell(b, column))
            {
                (a, b) if *descends && !a.is_null() && !b.is_null() => compare(b, a),
                (a, b) => compare(a, b),
            };
            self.order.iter().map(by).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        rows.truncate(self.limit.unwrap_or(usize::MAX));
    }
}
