//! A table's `where`, `orderBy` and `limit`. Files, databases and the mock all give it this meaning.

use std::borrow::Cow;
use std::cmp::Ordering;

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, ToSpan};
use serde_json::Value;

use super::Arguments;
use crate::ApiError;
use crate::spec::{Delivery, Method};

/// The most rows of a large table that are held to be sorted.
const MAX_SORTED: usize = 1_000_000;

/// What a script asks of a table: its `where`, `orderBy` and `limit`.
///
/// Give it to [`Rows::new`](super::Rows::new), or translate it for a database.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// Columns, each with a test. All must hold.
    pub tests: Vec<(String, Test)>,
    /// Columns, each with whether it descends.
    pub order: Vec<(String, bool)>,
    /// The most rows.
    pub limit: Option<usize>,
}

/// One test of a cell. A date also equals the year, month or day that it lies in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Test {
    /// The cell equals one of these.
    In(Choices),
    /// It does not equal this.
    Not(Value),
    /// The cell lies on this side of the value, or at it if the flag is set. No other kind does.
    Beyond(Ordering, bool, Value),
}

/// The values of a [`Test::In`], as a slice.
#[derive(Clone, Debug)]
pub struct Choices {
    /// Sorted by [`compare`].
    values: Vec<Value>,
    /// The times among them, sorted, as each [`DateForm`] of cell would have them.
    times: [Vec<DateTime>; 3],
}

impl std::ops::Deref for Choices {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.values
    }
}

impl Choices {
    fn new(mut values: Vec<Value>) -> Self {
        values.sort_by(compare);
        let moments = values.iter().filter_map(|value| Moment::of(value.as_str()?));
        let timed: Vec<Moment> = moments.filter(|it| it.form != DateForm::Day).collect();
        let times = [DateForm::Day, DateForm::Local, DateForm::Zoned].map(|form| {
            let mut times: Vec<DateTime> = timed.iter().map(|it| it.beside(form)).collect();
            times.sort();
            times
        });
        Self { values, times }
    }

    fn has(&self, cell: &Value) -> bool {
        let listed = |cell: &Value| self.binary_search_by(|value| compare(value, cell)).is_ok();
        let dated = |text: &str| {
            Moment::of(text).is_some_and(|moment| {
                let mut periods = [4, 7, 10].into_iter().filter_map(|end| text.get(..end));
                self.times[moment.form as usize].binary_search(&moment.utc).is_ok()
                    || periods.any(|period| listed(&period.into()))
            })
        };
        listed(cell) || cell.as_str().is_some_and(dated)
    }
}

/// How a date is written.
#[derive(Clone, Copy, PartialEq)]
pub enum DateForm {
    Day,
    /// With a time.
    Local,
    /// With a time and an offset.
    Zoned,
}

/// Text that is an ISO date, with a time or without.
pub(super) struct Moment {
    form: DateForm,
    clock: DateTime,
    /// The same as the clock, where there is no offset.
    utc: DateTime,
}

impl Moment {
    pub fn of(text: &str) -> Option<Self> {
        let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, ..] = text.as_bytes() else {
            return None;
        };
        let pieces = Pieces::parse(text).ok()?;
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
        let (form, offset) = match (pieces.time(), pieces.to_numeric_offset()) {
            (None, _) => (DateForm::Day, 0),
            (_, None) => (DateForm::Local, 0),
            (_, Some(offset)) => (DateForm::Zoned, offset.seconds()),
        };
        let utc = clock.saturating_sub(SignedDuration::from_secs(offset.into()));
        Some(Self { form, clock, utc })
    }

    /// What a cell of this form is compared with.
    pub fn beside(&self, cell: DateForm) -> DateTime {
        match cell {
            DateForm::Local => self.clock,
            // `new Date(2024, 0, 15)` is midnight on the clock, and `new Date("2024-01-15")` in UTC.
            DateForm::Day if self.clock.time() == Time::midnight() => self.clock,
            _ => self.utc,
        }
    }
}

/// The last day of `2024`, `2024-02` or `2024-02-15`.
pub(super) fn end_of_period(text: &str) -> Option<Date> {
    let day = |text: &str| Some(Moment::of(text)?.clock.date());
    match text.len() {
        4 => day(&format!("{text}-12-31")),
        7 => day(&format!("{text}-01")).map(Date::last_of_month),
        10 => day(text),
        _ => None,
    }
}

/// On which side of a script's value a cell lies. None if they are of different kinds.
fn side_of(cell: &Value, value: &Value) -> Option<Ordering> {
    if let (Value::String(cell), Value::String(value)) = (cell, value)
        && let Some(moment) = Moment::of(cell)
    {
        if end_of_period(value).is_some() {
            return Some(cell.get(..value.len())?.cmp(value));
        } else if let Some(wanted) = Moment::of(value) {
            return Some(moment.utc.cmp(&wanted.beside(moment.form)));
        }
    }
    let alike = std::mem::discriminant(cell) == std::mem::discriminant(value);
    (alike && !cell.is_null()).then(|| compare(cell, value))
}

/// Days that enclose, as text, every cell that equals a date. None if the value is no date.
pub(super) fn enclosure(value: &Value) -> Option<[Option<Value>; 2]> {
    let text = value.as_str()?;
    let moved = |day: Date, days: i32| {
        let day = day.checked_add(days.days()).ok().filter(|day| day.year() > 0)?;
        Some(day.to_string().into())
    };
    if let Some(last) = end_of_period(text) {
        return Some([(last.year() > 0).then(|| value.clone()), moved(last, 1)]);
    }
    // The value and the cell may each have an offset of up to a day.
    let day = Moment::of(text)?.clock.date();
    Some([moved(day, -2), moved(day, 3)])
}

/// Text whose order by code point is the order in time, whatever the offset.
fn sortable(text: &str) -> Cow<'_, str> {
    let plain = || text.as_bytes()[10] == b'T' && !text[11..].contains(['Z', 'z', '+', '-']);
    match text.len() > 11 && text.is_char_boundary(11) && !plain() {
        true => Moment::of(text).map_or(text.into(), |moment| moment.utc.to_string().into()),
        false => text.into(),
    }
}

/// The order of cells: booleans, then numbers, then text by code point, then nulls.
pub fn compare(a: &Value, b: &Value) -> Ordering {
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

/// The same, but times are in the order of their instants.
pub(super) fn ascending(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::String(a), Value::String(b)) => sortable(a).cmp(&sortable(b)),
        _ => compare(a, b),
    }
}

impl Test {
    /// Whether a cell passes.
    pub fn passes(&self, cell: &Value) -> bool {
        match self {
            Self::In(values) => values.has(cell),
            Self::Not(value) if value.is_null() => !cell.is_null(),
            Self::Not(value) => side_of(cell, value) != Some(Ordering::Equal),
            Self::Beyond(side, or_at, value) => {
                side_of(cell, value).is_some_and(|found| found == *side || *or_at && found.is_eq())
            }
        }
    }

    /// The test for one value.
    pub fn equals(value: &Value) -> Self {
        Self::read("in", value)
    }

    /// Tests that pass at least the same cells where dates are compared as text, so that a
    /// database's index serves. None if this one means the same there.
    pub fn widened(&self) -> Option<Vec<Self>> {
        let (from, before) = match self {
            Self::Not(value) => enclosure(value).map(|_| (None, None))?,
            Self::Beyond(side, or_at, value) => {
                let [from, before] = enclosure(value)?;
                // `gte` and `lt` cut at the start of a period, as text does.
                if from.as_ref() == Some(value) && side.is_gt() == *or_at {
                    return None;
                }
                if side.is_gt() { (from, None) } else { (None, before) }
            }
            Self::In(values) => {
                let all: Vec<_> = values.iter().map(enclosure).collect();
                all.iter().flatten().next()?;
                let ends = |end: usize| -> Vec<Value> {
                    let each = all.iter().map(|it| it.as_ref()?[end].clone());
                    each.collect::<Option<_>>().unwrap_or_default()
                };
                (ends(0).into_iter().min_by(compare), ends(1).into_iter().max_by(compare))
            }
        };
        let from = from.map(|day| Self::Beyond(Ordering::Greater, true, day));
        let before = before.map(|day| Self::Beyond(Ordering::Less, false, day));
        Some(from.into_iter().chain(before).collect())
    }

    fn read(name: &str, operand: &Value) -> Self {
        let value = operand.clone();
        match name {
            "ne" => Self::Not(value),
            "gt" | "gte" => Self::Beyond(Ordering::Greater, name == "gte", value),
            "lt" | "lte" => Self::Beyond(Ordering::Less, name == "lte", value),
            _ => Self::In(Choices::new(if let Value::Array(all) = value {
                all
            } else {
                vec![value]
            })),
        }
    }
}

impl Query {
    /// The query in the arguments of a table's method.
    pub fn read(method: &Method, arguments: &Arguments) -> Result<Self, ApiError> {
        let given = arguments.get(method.query_name()).unwrap_or(&Value::Null);
        let limit = given["limit"].as_f64().map(|limit| limit as usize);
        let mut query = Self { limit, ..Self::default() };
        for (column, wanted) in given["where"].as_object().into_iter().flatten() {
            let tests = match wanted {
                // JSON has no `undefined`, so `rows.js` sends this in its place.
                Value::Object(tests) if tests.is_empty() => {
                    let message = format!(
                        "`where` has undefined or no test for {column:?}; give a value, or null for an empty cell, or leave the column out"
                    );
                    return Err(ApiError::invalid_argument(message));
                }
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
            return Err(ApiError::invalid_argument(message));
        }
        Ok(query)
    }

    /// Whether a row passes every test. `cell` gives its cell in a column.
    pub fn accepts<'v>(&self, cell: impl Fn(&str) -> &'v Value) -> bool {
        self.tests.iter().all(|(column, test)| test.passes(cell(column)))
    }

    /// Sorts rows and cuts them to the limit. Nulls come last either way, and ties keep their order.
    pub fn arrange<R>(&self, rows: &mut Vec<R>, cell: impl for<'r> Fn(&'r R, &str) -> &'r Value) {
        rows.sort_by(|a, b| {
            let by = |(column, descends): &(String, bool)| match (cell(a, column), cell(b, column))
            {
                (a, b) if *descends && !a.is_null() && !b.is_null() => ascending(b, a),
                (a, b) => ascending(a, b),
            };
            self.order.iter().map(by).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        rows.truncate(self.limit.unwrap_or(usize::MAX));
    }
}
