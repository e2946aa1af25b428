//! Makes a record pass a call's conditions, so that what a script asks for is there.

use std::cmp::Ordering;

use jiff::ToSpan;
use jiff::civil::{DateTime, Time};
use serde_json::Value;

use super::condition::{ALIAS, Condition, Matching, pass_all};
use super::record::Record;
use super::view::View;
use crate::json::text_of;
use crate::mock::values::BLOCK;
use crate::mock::values::date::{DateForm, iso_moment};
use crate::mock::values::number::{number, numeric_value};
use crate::mock::values::profile::Class;
use crate::mock::values::text::TextKind;
use crate::mock::words::Words;
use crate::source::Test;

/// How far a range that has one end is taken to reach.
const OPEN_DAYS: i64 = 12;

/// Whether there would be just one record for each value that these conditions name.
pub(super) fn identify(conditions: &[Condition], view: &View) -> bool {
    let is_distinct = |field: &str| view.profile(field).is_some_and(|it| it.is_distinct);
    conditions.iter().any(|condition| match condition {
        Condition::Identity { .. } => true,
        Condition::Is { field, .. } => is_distinct(field),
        Condition::Where { test, .. } => matches!(test, Test::In(_)),
        // Many records are about one matter, and one has a name.
        Condition::Holds { fields, text } => places(view, fields, text).iter().any(|(field, _)| {
            view.profile(field).is_some_and(|it| it.is_distinct && !it.is_prose())
        }),
        Condition::Compares { .. } | Condition::Scope { .. } => false,
    })
}

/// The most values that one of these conditions lists.
pub(super) fn choices(conditions: &[Condition]) -> usize {
    let count = |condition: &Condition| match condition {
        Condition::Is { values, .. } => values.len(),
        Condition::Where { test: Test::In(values), .. } => values.len(),
        _ => 1,
    };
    conditions.iter().map(count).max().unwrap_or(1)
}

/// Changes as little of the `nth` planted record as will do, and says whether it now passes.
pub(super) fn plant(
    conditions: &[Condition],
    view: &View,
    record: &mut Record,
    nth: usize,
) -> bool {
    for condition in conditions {
        if condition.passes(view, record, Matching::WholeWords) {
            continue;
        }
        match condition {
            Condition::Scope { name, value } if !record.scope.contains_key(name) => {
                record.scope.insert(name.clone(), value.clone());
            }
            Condition::Scope { .. } => return false,
            Condition::Identity { fields, value } => {
                let _ = fields
                    .iter()
                    .any(|field| try_values(&[], view, record, field, vec![value.clone()]));
                record.scope.insert(ALIAS.into(), value.clone());
            }
            Condition::Is { field, values } => {
                let in_turn = values.iter().cycle().skip(nth).take(values.len());
                try_values(conditions, view, record, field, in_turn.cloned().collect());
            }
            Condition::Holds { fields, text } => {
                for (field, part) in places(view, fields, text) {
                    let profile = view.profile(field);
                    let kind = match profile.as_ref().map(|it| &it.class) {
                        Some(Class::Text(kind)) => *kind,
                        _ => TextKind::Label,
                    };
                    let whole = kind.holding(&part, record.row, view.values.seed);
                    let is_repeat =
                        nth > 0 && whole == part && profile.is_some_and(|it| it.is_distinct);
                    let numbered = is_repeat.then(|| format!("{whole} {}", nth + 1).into());
                    try_values(
                        &[],
                        view,
                        record,
                        field,
                        numbered.into_iter().chain([whole.into()]).collect(),
                    );
                }
            }
            Condition::Compares { field, .. } | Condition::Where { field, .. } => {
                try_values(
                    conditions,
                    view,
                    record,
                    field,
                    passing_tests(conditions, view, field, nth),
                );
            }
        }
    }
    pass_all(conditions, view, record, Matching::WholeWords)
}

/// Gives a field the first of these values that it can hold and that passes the conditions on it.
fn try_values(
    conditions: &[Condition],
    view: &View,
    record: &mut Record,
    field: &str,
    values: Vec<Value>,
) -> bool {
    for value in values {
        let Some(value) = view.adopt(record, field, &value) else { continue };
        view.set(record, field, value);
        let mut own = conditions.iter().filter(|it| it.fields() == [field]);
        if own.all(|it| it.passes(view, record, Matching::WholeWords)) {
            return true;
        }
    }
    false
}

/// Where the words of a search go: an address into a field of addresses, and the rest into a name or a title.
fn places<'f>(view: &View, fields: &'f [String], text: &str) -> Vec<(&'f str, String)> {
    let is_email = |field: &&String| view.class(field) == Some(Class::Text(TextKind::Email));
    let rank = |field: &&String| {
        let words = Words::of(field);
        let is_distinct = view.profile(field).is_some_and(|it| it.is_distinct);
        (!(is_distinct && words.ends("name title subject")), is_email(field), !is_distinct)
    };
    let email = fields.iter().find(is_email);
    let (addresses, others): (Vec<&str>, Vec<&str>) =
        text.split_whitespace().partition(|word| word.contains('@') && email.is_some());
    let parts = [(email, addresses.join(" ")), (fields.iter().min_by_key(rank), others.join(" "))];
    parts
        .into_iter()
        .filter_map(|(field, part)| Some((field?.as_str(), part)))
        .filter(|(_, part)| !part.is_empty())
        .collect()
}

/// Values that may pass all the tests of one field, the likeliest first.
fn passing_tests(conditions: &[Condition], view: &View, field: &str, nth: usize) -> Vec<Value> {
    let mut named: Vec<Value> = Vec::new();
    let mut low = None;
    let mut high = None;
    for condition in conditions.iter().filter(|it| it.fields() == [field]) {
        let (Condition::Compares { test, .. } | Condition::Where { test, .. }) = condition else {
            continue;
        };
        match test {
            Test::In(values) => {
                named.extend(values.iter().cycle().skip(nth).take(values.len().min(BLOCK)).cloned())
            }
            Test::Beyond(Ordering::Greater, _, bound) => low = Some(bound),
            Test::Beyond(_, _, bound) => high = Some(bound),
            Test::Not(_) => {}
        }
    }
    let mut values = match view.class(field) {
        Some(Class::Date(form, _)) => {
            let in_period = named.first().filter(|_| low.is_none() && high.is_none());
            moments_between(&form, low.or(in_period), high.or(in_period), nth)
        }
        _ => numbers_between(low.and_then(numeric_value), high.and_then(numeric_value), nth),
    };
    values.extend(low.into_iter().chain(high).cloned());
    values.extend(low.and_then(Value::as_str).map(|text| format!("{text}a").into()));
    named.extend(values);
    named
}

fn numbers_between(low: Option<f64>, high: Option<f64>, nth: usize) -> Vec<Value> {
    let step = nth as f64 + 1.0;
    let middle = low.zip(high).map(|(low, high)| low.midpoint(high));
    let halved = high.filter(|high| *high > 0.0).map(|high| (high / (step + 1.0)).floor().max(1.0));
    [low.map(|low| low + step), halved, high.map(|high| high - step), middle]
        .into_iter()
        .flatten()
        .map(number)
        .collect()
}

/// Moments that are spread over a range, in working hours where it has some.
fn moments_between(
    form: &DateForm,
    low: Option<&Value>,
    high: Option<&Value>,
    nth: usize,
) -> Vec<Value> {
    let read = |bound: &Value| iso_moment(&text_of(bound));
    let end_of = |bound: &Value| {
        let moment = match text_of(bound).len() {
            4 => read(bound)?.last_of_year(),
            7 => read(bound)?.last_of_month(),
            _ => read(bound)?,
        };
        Some(if text_of(bound).contains(':') {
            moment
        } else {
            moment.date().to_datetime(Time::constant(23, 59, 59, 0))
        })
    };
    let moved = |moment: DateTime, days: i64| moment.checked_add(days.days()).ok();
    let (low, high) = (low.and_then(read), high.and_then(end_of));
    let Some((low, high)) =
        low.or_else(|| moved(high?, -OPEN_DAYS)).zip(high.or_else(|| moved(low?, OPEN_DAYS)))
    else {
        return Vec::new();
    };
    let slot = (nth % BLOCK) as i64;
    let length = high.duration_since(low);
    let days = length.as_hours() / 24;
    let day = moved(low, days * (slot + 1) / (BLOCK as i64 + 1)).unwrap_or(low).date();
    let spread = low.checked_add(length / (BLOCK as i32 + 1) * (slot as i32 + 1)).unwrap_or(low);
    let moments = [
        day.at(9 + slot as i8, 0, 0, 0),
        spread.date().at(spread.hour(), 0, 0, 0),
        spread,
        low,
        high,
    ];
    moments.into_iter().map(|moment| form.write(moment)).collect()
}
