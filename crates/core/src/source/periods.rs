//! A test as stretches of the order of cells, for an index or a database to look in.

use std::cmp::Ordering;

use jiff::civil::Time;
use serde_json::Value;

use super::Test;
use super::query::{DateForm, Moment, enclosure, end_of_period};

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

    /// For a column of dates in this form: the same test in terms that any database compares as
    /// standin does. A cell passes if it passes all of one list. None if there are no such terms.
    #[doc(hidden)]
    pub fn for_dates(&self, form: DateForm) -> Option<Vec<Vec<Self>>> {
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
                let Some((first, after)) = days_around(value) else {
                    return Some(vec![vec![beyond_time(*side, *or_at, value, form)?]]);
                };
                let edge = if side.is_gt() == *or_at { first } else { after };
                Some(vec![vec![if side.is_gt() { from(edge) } else { before(edge) }]])
            }
        }
    }
}

/// A bound that is a time, on the clock of the cells: UTC for those with an offset.
fn beyond_time(side: Ordering, or_at: bool, value: &Value, form: DateForm) -> Option<Test> {
    let time = Moment::of(value.as_str()?)?.beside(form);
    // A database keeps microseconds, and knows no year 0.
    if time.nanosecond() != 0 || time.year() < 1 {
        return None;
    }
    Some(match form {
        DateForm::Day if time.time() == Time::midnight() => {
            Test::Beyond(side, or_at, time.date().to_string().into())
        }
        // A day counts as its midnight, which is before the bound.
        DateForm::Day => Test::Beyond(side, side.is_lt(), time.date().to_string().into()),
        _ => Test::Beyond(side, or_at, time.to_string().into()),
    })
}
