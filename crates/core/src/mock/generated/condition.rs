//! What a call asks of a record, and whether a record passes.

use serde_json::Value;

use super::record::{Origin, Record};
use super::view::View;
use crate::json::text_of;
use crate::mock::values::number::{number, numeric_value};
use crate::mock::values::profile::Class;
use crate::source::Test;

/// The fields by which an object is named in a filter, as a user is by a login.
const NAMING_FIELDS: [&str; 9] =
    ["id", "name", "login", "username", "key", "slug", "title", "email", "number"];
/// Where a record's scope has the value that it was first fetched by, if no field could take that.
pub(super) const ALIAS: &str = "";

#[derive(Clone, Debug)]
pub(super) enum Condition {
    /// The record is the one that has this value in any of these fields.
    Identity { fields: Vec<String>, value: Value },
    /// A field has one of these values, in any case.
    Is { field: String, values: Vec<Value> },
    /// Each word of a text is in one of these fields.
    Holds { fields: Vec<String>, text: String },
    /// A field passes a test once it is [`comparable`].
    Compares { field: String, test: Test },
    /// A test of a table's `where`, which is exact.
    Where { field: String, test: Test },
    /// The record belongs to something that it has no field for.
    Scope { name: String, value: Value },
}

/// How closely a text must be found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Matching {
    /// So that a search for `ann` does not find a made-up Hannah too.
    WholeWords,
    AnyPart,
}

fn leaves(value: Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.into_iter().flat_map(leaves).collect(),
        Value::Object(mut fields) => {
            NAMING_FIELDS.iter().filter_map(|name| fields.remove(*name)).flat_map(leaves).collect()
        }
        leaf => vec![leaf],
    }
}

fn is_same(found: &Value, wanted: &Value) -> bool {
    if found.is_number() || wanted.is_number() {
        return numeric_value(found) == numeric_value(wanted);
    }
    match (found, wanted) {
        (Value::String(found), Value::String(wanted)) if found.is_ascii() => {
            found.eq_ignore_ascii_case(wanted)
        }
        _ => text_of(found).to_lowercase() == text_of(wanted).to_lowercase(),
    }
}

fn has_word(text: &str, word: &str) -> bool {
    let joins = |beside: Option<char>, edge: Option<char>| {
        beside.is_some_and(char::is_alphanumeric) && edge.is_some_and(char::is_alphanumeric)
    };
    text.match_indices(word).any(|(at, _)| {
        !joins(text[..at].chars().next_back(), word.chars().next())
            && !joins(text[at + word.len()..].chars().next(), word.chars().next_back())
    })
}

/// A field's value, or a bound for it, in a form that sorts: a date in ISO 8601, and a number as one.
pub(super) fn comparable(view: &View, field: &str, value: &Value) -> Value {
    let converted = match view.class(field) {
        Some(Class::Date(form, _)) => form.read(value).map(|moment| {
            let is_day = !value.is_number() && !text_of(value).contains(':');
            if is_day { moment.date().to_string().into() } else { moment.to_string().into() }
        }),
        Some(Class::Number(_)) => numeric_value(value).map(number),
        _ => None,
    };
    converted.unwrap_or_else(|| value.clone())
}

impl Condition {
    /// The fields that it tests.
    pub fn fields(&self) -> &[String] {
        match self {
            Self::Identity { fields, .. } | Self::Holds { fields, .. } => fields,
            Self::Is { field, .. } | Self::Compares { field, .. } | Self::Where { field, .. } => {
                std::slice::from_ref(field)
            }
            Self::Scope { .. } => &[],
        }
    }

    pub fn passes(&self, view: &View, record: &Record, matching: Matching) -> bool {
        let cell = |field: &String| view.cell(record, field).unwrap_or_default();
        let has = |field: &String, wanted: &Value| {
            // A lookup tests every record, so one that has its value already is not shown again.
            let known = record.with_scalar(field, |own| is_same(own, wanted));
            known.unwrap_or_else(|| leaves(cell(field)).iter().any(|it| is_same(it, wanted)))
        };
        match self {
            Self::Identity { fields, value } => {
                record.scope.get(ALIAS).is_some_and(|it| is_same(it, value))
                    || fields.iter().any(|field| has(field, value))
            }
            Self::Is { field, values } => values.iter().any(|value| has(field, value)),
            Self::Holds { fields, text } => {
                let texts: Vec<String> = fields
                    .iter()
                    .flat_map(|field| leaves(cell(field)))
                    .map(|it| text_of(&it).to_lowercase())
                    .collect();
                let takes_parts = matching == Matching::AnyPart || record.is_written();
                let is_found = |word: &str| {
                    texts.iter().any(|text| {
                        if takes_parts { text.contains(word) } else { has_word(text, word) }
                    })
                };
                text.to_lowercase().split_whitespace().all(is_found)
            }
            Self::Compares { field, test } => test.passes(&comparable(view, field, &cell(field))),
            Self::Where { field, test } => test.passes(&cell(field)),
            // Methods may have different names for one thing, so what was written is in any scope that it has not named.
            Self::Scope { name, value } => match record.scope.get(name) {
                Some(own) => is_same(own, value),
                None => {
                    record.origin != Origin::MadeUp || record.is_changed && record.scope.is_empty()
                }
            },
        }
    }
}

pub(super) fn pass_all(
    conditions: &[Condition],
    view: &View,
    record: &Record,
    matching: Matching,
) -> bool {
    conditions.iter().all(|condition| condition.passes(view, record, matching))
}
