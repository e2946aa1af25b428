//! A read's arguments as conditions on records.

use std::cmp::Ordering;

use jiff::civil::Date;
use serde_json::{Map, Value};

use super::arguments::Argument;
use super::condition::{Condition, comparable};
use super::view::View;
use crate::json::text_of;
use crate::mock::values::date::{DateForm, Timing, iso_moment};
use crate::mock::values::described::Described;
use crate::mock::values::number::numeric_value;
use crate::mock::values::profile::Class;
use crate::mock::values::text::TextKind;
use crate::mock::words::{Words, is_among, plain};
use crate::source::Test;
use crate::spec::Kind;

const SEARCHES: &str =
    "q query search searchterm searchtext searchquery term text keyword keywords name filter";
/// Arguments that say how to show records, and not which.
pub(super) const PRESENTATION: &str = "field fields expand include select format sort sortby orderby order ordering direction sortorder sortdirection";

/// The words that make an argument one end of a range, each with its side and whether the end counts.
const ENDS: [(&str, Ordering, bool); 4] = [
    ("min minimum from since start begin earliest gte", Ordering::Greater, true),
    ("after gt above over", Ordering::Greater, false),
    ("max maximum to until end through latest lte", Ordering::Less, true),
    ("before lt below under", Ordering::Less, false),
];

/// Whether an object is tests of one field, as in `created: { gte: 5 }`.
pub(super) fn is_tests(object: &Map<String, Value>) -> bool {
    object.keys().all(|key| {
        is_among(key.trim_start_matches('$'), "gt gte lt lte eq in min max from to after before")
    })
}

/// The end of a range that an argument is, and the words that are left to say of what.
fn end_of_range(name: &str) -> Option<(Ordering, bool, Words)> {
    let spelt =
        name.replace(">=", " gte").replace("<=", " lte").replace('>', " gte").replace('<', " lte");
    let words = Words::of(&spelt);
    // The last such word decides, as in `start_date_before`.
    let (at, (_, side, counts)) = words.0.iter().enumerate().rev().find_map(|(at, word)| {
        ENDS.iter().find(|(names, ..)| is_among(word, names)).map(|end| (at, *end))
    })?;
    let mut rest = words;
    rest.0.remove(at);
    Some((side, counts, rest))
}

fn as_moment(argument: &Argument) -> Option<jiff::civil::DateTime> {
    let form = Described::of(argument.doc()).date_layout().unwrap_or_else(DateForm::day);
    form.read(&argument.value).filter(|_| text_of(&argument.value).len() > 4)
}

/// The first and the last day that a call's arguments name.
pub(super) fn days(arguments: &[Argument]) -> [Option<Date>; 2] {
    let mut days = [None; 2];
    for argument in arguments {
        if let (Some((side, ..)), Some(moment)) =
            (end_of_range(&argument.name), as_moment(argument))
        {
            days[usize::from(side == Ordering::Less)] = Some(moment.date());
        }
    }
    days
}

/// The date of a record that a range is about, where its name does not say.
pub(super) fn main_date<'v>(view: &View<'v>, doc: Option<&str>) -> Option<&'v str> {
    let said = Words::of(doc.unwrap_or_default());
    let dated = view.fields().into_iter().filter_map(|field| match view.class(field)? {
        Class::Date(_, timing) => Some((field, timing)),
        _ => None,
    });
    let rank = |(field, timing): &(&str, Timing)| {
        let own = Words::of(field).without("at on date time").without(view.noun);
        let is_said = own.0.iter().any(|word| said.0.contains(word));
        (!is_said, *timing != Timing::Start, *timing != Timing::Origin)
    };
    dated.min_by_key(rank).map(|(field, _)| field)
}

fn range(view: &View, argument: &Argument, all: &[Argument]) -> Option<Condition> {
    let (side, counts, subject) = end_of_range(&argument.name)?;
    let moment = as_moment(argument);
    let other_end = |other: &Argument| end_of_range(&other.name).is_some_and(|(it, ..)| it != side);
    // Alone, `start_date` is the field of that name.
    if view.field_for(&argument.words).is_some() && (moment.is_none() || !all.iter().any(other_end))
    {
        return None;
    }
    let named =
        view.field_near(&subject).or_else(|| view.field_near(&subject.without("date time at")));
    let field = match moment {
        Some(_) => named
            .filter(|it| matches!(view.class(it), Some(Class::Date(..))))
            .or_else(|| main_date(view, argument.doc()))
            .or(named)?,
        None => named.filter(|_| numeric_value(&argument.value).is_some())?,
    };
    let bound = match moment.filter(|_| matches!(view.class(field), Some(Class::Date(..)))) {
        Some(moment) if argument.value.is_number() || text_of(&argument.value).contains(':') => {
            moment.to_string().into()
        }
        Some(moment) => moment.date().to_string().into(),
        None => comparable(view, field, &argument.value),
    };
    Some(Condition::Compares { field: field.into(), test: Test::Beyond(side, counts, bound) })
}

/// The condition of an argument that names a field.
fn on_field(view: &View, field: &str, argument: &Argument) -> Vec<Condition> {
    let profile = view.profile(field);
    let class = profile.as_ref().map(|it| &it.class);
    let is = |values| Condition::Is { field: field.into(), values };
    let condition = match (&argument.value, class) {
        (Value::Object(tests), _) => {
            let test = |(name, value): (&String, &Value)| match end_of_range(name) {
                Some((side, counts, _)) => Condition::Compares {
                    field: field.into(),
                    test: Test::Beyond(side, counts, comparable(view, field, value)),
                },
                None => is(value.as_array().cloned().unwrap_or_else(|| vec![value.clone()])),
            };
            return tests.iter().filter(|_| is_tests(tests)).map(test).collect();
        }
        (Value::Array(values), _) => is(values.clone()),
        (value, Some(Class::Date(..))) => Condition::Compares {
            field: field.into(),
            test: Test::equals(&comparable(view, field, value)),
        },
        (Value::String(text), _) if view.can_be(field, |kind| matches!(kind, Kind::Array(_))) => {
            is(text.split(',').map(|part| part.trim().into()).collect())
        }
        (Value::String(text), Some(Class::Text(kind)))
            if !argument.is_in_path && view.key != Some(field) =>
        {
            let is_named = matches!(kind, TextKind::Email | TextKind::Person)
                || profile.as_ref().is_some_and(|it| it.is_distinct);
            let takes_parts = is_named
                || Described::of(argument.doc()).says(&[
                    "contain",
                    "part of",
                    "partial",
                    "substring",
                ]);
            if takes_parts {
                Condition::Holds { fields: vec![field.into()], text: text.clone() }
            } else {
                is(vec![argument.value.clone()])
            }
        }
        (value, _) => is(vec![value.clone()]),
    };
    vec![condition]
}

/// A search looks in the fields that its description names, or else in every text.
fn search(view: &View, argument: &Argument) -> Option<Condition> {
    // A word such as `is:open` is in a query language of the API's own.
    let words = argument.value.as_str()?.split_whitespace().filter(|word| !word.contains(':'));
    let words = words
        .map(|word| word.trim_matches(['"', '\'', '*', '%']))
        .filter(|word| !is_among(word, "AND OR NOT"));
    let text = words.collect::<Vec<_>>().join(" ");
    let is_text = |field: &&str| match view.class(field) {
        Some(Class::Text(kind)) => kind != TextKind::Url,
        _ => view.is_bare(),
    };
    let mut fields: Vec<&str> = view.fields().into_iter().filter(is_text).collect();
    let said = Words::of(argument.doc().unwrap_or_default());
    let is_said = |field: &&str| {
        Words::of(field).without(view.noun).0.iter().any(|word| said.0.contains(word))
    };
    if fields.iter().any(is_said) {
        fields.retain(is_said);
    }
    let fields: Vec<String> = fields.into_iter().map(str::to_owned).collect();
    (!text.trim().is_empty() && !fields.is_empty()).then_some(Condition::Holds { fields, text })
}

/// `include_archived: false` leaves out the records that are archived.
fn left_out(view: &View, argument: &Argument) -> Option<Condition> {
    let flag = argument.words.without("include show with");
    let field =
        view.field_near(&flag).filter(|_| flag != argument.words && argument.value == false)?;
    (view.class(field) == Some(Class::Flag))
        .then(|| Condition::Is { field: field.into(), values: vec![false.into()] })
}

/// A `year`, a `month` or a `date` that is no field is that of the record's date.
fn on_main_date(view: &View, argument: &Argument) -> Option<Condition> {
    let period = text_of(&argument.value);
    let field = main_date(view, argument.doc())
        .filter(|_| argument.words.is("year month date day") && iso_moment(&period).is_some())?;
    Some(Condition::Compares { field: field.into(), test: Test::equals(&period.into()) })
}

pub(super) fn scope(argument: &Argument) -> Condition {
    Condition::Scope { name: plain(&argument.name), value: argument.value.clone() }
}

fn asks_for_everything(argument: &Argument) -> bool {
    match &argument.value {
        Value::Null => true,
        Value::Array(values) => values.is_empty(),
        Value::String(text) => {
            matches!(text.as_str(), "" | "*" | "all" | "any" | "ALL" | "ANY")
                && !argument.is_in_path
        }
        _ => false,
    }
}

/// What a read's arguments ask of a record. For a read of `one`, any argument tells records apart.
pub(super) fn conditions(view: &View, arguments: &[Argument], one: bool) -> Vec<Condition> {
    let mut found = Vec::new();
    for argument in arguments.iter().filter(|it| !asks_for_everything(it)) {
        let words = &argument.words;
        if words.is(PRESENTATION) && view.field_for(words).is_none() {
            continue;
        }
        let is_search = words.is(SEARCHES) && !argument.is_in_path && !(one && view.is_bare());
        let is_key = argument.is_in_path || words.is_key();
        let field = view.field_for(words).filter(|_| !words.is("q query search"));
        if let Some(range) = range(view, argument, arguments) {
            found.push(range);
        } else if let Some(condition) = left_out(view, argument)
            .or_else(|| on_main_date(view, argument).filter(|_| field.is_none() && !one))
        {
            found.push(condition);
        } else if let Some(field) =
            field.or_else(|| view.field_near(words).filter(|_| !is_key && !is_search))
        {
            found.extend(on_field(view, field, argument));
        } else if is_search || view.is_bare() && !one && words.ends("name prefix") && !is_key {
            found.extend(search(view, argument));
        } else if argument.is_scalar() && (is_key || one && as_moment(argument).is_none()) {
            found.push(scope(argument));
        }
    }
    found
}
