//! The values that a script looks for, so that the mock can hold them. They came from the script, and leak nothing.

use std::collections::HashMap;

use jiff::civil::Date;
use serde_json::Value;

use crate::check::{Comparison, Relation};
use crate::spec::{Kind, Schema};

pub struct Hints {
    by_field: HashMap<String, Vec<(Relation, Value)>>,
    pub(super) today: Date,
}

impl Hints {
    pub(super) fn new(comparisons: &[Comparison], today: Date) -> Self {
        let mut by_field: HashMap<String, Vec<_>> = HashMap::new();
        for Comparison { field, relation, value, .. } in comparisons {
            let known = by_field.entry(field.clone()).or_default();
            let hint = (*relation, value.clone());
            // These are tests for a missing value, which the world of nulls sees to.
            if !known.contains(&hint) && !matches!(value.as_str(), Some("" | "NA" | "N/A")) {
                known.push(hint);
            }
        }
        Self { by_field, today }
    }

    /// Values for a field that pass the script's tests of it.
    pub(super) fn values(&self, field: &str, schema: &Schema) -> Vec<Value> {
        let hints = self.by_field.get(field).into_iter().flatten();
        let mut values: Vec<Value> =
            hints.flat_map(|(relation, value)| satisfying(*relation, value, schema)).collect();
        values.dedup();
        values
    }
}

fn satisfying(relation: Relation, value: &Value, schema: &Schema) -> Vec<Value> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match (&schema.kind, schema.format()) {
        (
            Kind::String,
            Some(format @ ("date" | "date-time" | "partial-date-time" | "sql-date-time")),
        ) => {
            let example = match format {
                "date" => "2000-06-15",
                "date-time" => "2000-06-15T12:00:00Z",
                "sql-date-time" => "2000-06-15 12:00:00",
                _ => "2000-06-15T12:00:00",
            };
            let whole = format!("{text}{}", example.get(text.len()..).unwrap_or_default());
            let Some(day) = whole.get(..10).and_then(|day| day.parse::<Date>().ok()) else {
                return Vec::new();
            };
            let beside = [day.tomorrow(), day.yesterday()].into_iter().flatten();
            match relation {
                Relation::Orders => {
                    beside.map(|day| format!("{day}{}", &example[10..]).into()).collect()
                }
                _ => vec![whole.into()],
            }
        }
        (Kind::String, _) => vec![text.into()],
        (Kind::Integer | Kind::Number, _) => {
            let Ok(number) = text.parse::<f64>() else { return Vec::new() };
            let step = if number.fract() == 0.0 || schema.kind == Kind::Integer {
                1.0
            } else {
                number.abs() / 2.0
            };
            // Data is above zero anyway, and a test against it seldom looks for what is below.
            let near = match relation {
                Relation::Orders if number == 0.0 => vec![1.0, -1.0],
                Relation::Orders => vec![number + step, number - step],
                _ => vec![number],
            };
            near.into_iter().map(super::scalars::number).collect()
        }
        (Kind::Boolean, _) if value.is_boolean() => vec![value.clone()],
        _ => Vec::new(),
    }
}
