//! A test as stretches of the order of cells, for an index or a database to look in.

use std::cmp::Ordering;

use serde_json::Value;

use super::Test;
use super::query::{enclosure, end_of_period};

/// The most periods in one `in` that become conditions.
const MAX_PERIODS: usize = 100;

/// The cells from one value to another, both included, in the order of [`compare`](super::compare). None is no bound.
pub type Span = [Option<Value>; 2];

/// The first day of a year, month or day, and the first day after it.
fn days_around(value: &Value) -> Option<(Value, Value)> {
    let text = value.as_str()?;
    let after = end_of_period(text).filter(|last| last.year() > 0)?.tomorrow().ok()?;
    let first = format!("{text}{}", &"0000-01-01"[text.len()..]);
    Some((first.into(), after.to_string().into()))
}

impl Test {
    /// Spans that hold every cell that passes, and perhaps others.
    #[doc(hidden)]
    pub fn spans(&self) -> Vec<Span> {
        // Text that is no date is compared as it is, and lies inside the same days.
        let around = |value: &Value| {
            enclosure(value).unwrap_or_else(|| [Some(value.clone()), Some(value.clone())])
        };
        match self {
            Self::In(values) => values.iter().map(around).collect(),
            Self::Not(_) => vec![[None, None]],
            Self::Beyond(side, _, value) => {
                let [from, to] = around(value);
                vec![if side.is_gt() { [from, None] } else { [None, to] }]
            }
        }
    }

    /// For a column of dates and a test of years, months or days: the same test in terms that mean
    /// the same as text and in any database. A cell passes if it passes all of one list.
    #[doc(hidden)]
    pub fn by_days(&self) -> Option<Vec<Vec<Self>>> {
        let from = |day| Self::Beyond(Ordering::Greater, true, day);
        let before = |day| Self::Beyond(Ordering::Less, false, day);
        let is_null = || vec![Self::equals(&Value::Null)];
        let within = |value: &Value| match value {
            Value::Null => Some(is_null()),
            _ => days_around(value).map(|(first, after)| vec![from(first), before(after)]),
        };
        match self {
            Self::In(values) if values.len() > MAX_PERIODS => None,
            Self::In(values) => values.iter().map(within).collect(),
            Self::Not(value) => {
                let (first, after) = days_around(value)?;
                Some(vec![vec![before(first)], vec![from(after)], is_null()])
            }
            Self::Beyond(side, or_at, value) => {
                let (first, after) = days_around(value)?;
                let edge = if side.is_gt() == *or_at { first } else { after };
                Some(vec![vec![if side.is_gt() { from(edge) } else { before(edge) }]])
            }
        }
    }
}
