//! Turns a cell into its value, once it is settled what its column holds.

use serde_json::Value;

use super::column::{boolean, is_null_marker};
use super::{clock, date, number};
use crate::source::DateOrder;

/// How a column's cells become values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reader {
    Text,
    Boolean,
    Number(u8),
    Date {
        order: DateOrder,
        with_time: bool,
        /// Where years of two digits end, if they cannot be in the future.
        latest: Option<jiff::civil::Date>,
    },
    /// Times and durations, whose hours get so many digits.
    Clock(usize),
    /// Digits with leading zeros, where a pin asks for numbers.
    Digits,
    /// A spreadsheet's day numbers, where a pin asks for dates.
    Serial,
}

impl Reader {
    pub fn value(self, cell: &str) -> Value {
        let number = |value: f64| match value as i64 as f64 == value && value.abs() < 9.007e15 {
            true => Value::from(value as i64),
            false => value.into(),
        };
        let read = match self {
            _ if cell.is_empty() => return Value::Null,
            Self::Text => return number::shown(cell).into(),
            Self::Boolean => boolean(cell).map(Value::from),
            Self::Number(mark) => number::parse(cell, mark).map(|it| number(it.value)),
            Self::Serial => date::of_serial(cell).map(|date| date.to_string().into()),
            Self::Clock(digits) => clock::padded(cell, digits).map(Value::from),
            Self::Digits => cell.parse::<i64>().ok().map(Value::from),
            Self::Date { with_time: false, .. } if date::iso(cell).is_some() => return cell.into(),
            Self::Date { order, with_time, latest } => {
                date::parse(cell, order).map(|it| it.not_after(latest).iso(with_time).into())
            }
        };
        // What is left can only be in a pinned column, whose check then names it.
        read.unwrap_or_else(|| {
            if is_null_marker(cell) { Value::Null } else { number::shown(cell).into() }
        })
    }
}
