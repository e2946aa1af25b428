//! Which keys of a JSON object are data, and must stay out of its type. In doubt, a key is data.
//!
//! A key shows itself to be a field's name by recurring from record to record, by being the only
//! odd key with its kind of value, or by being made of the words that programmers name fields with.

use super::shape::Shape;
use crate::source::tables::words::is_common;

/// Where the objects stand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    /// They are a table's rows, whose keys are trusted as a header is.
    Row,
    Element,
    /// Under keys that are data.
    Entry,
    Member,
}

/// An address, a path, a date, an id or a sentence.
fn looks_like_data(key: &str) -> bool {
    let longest_number = key.split(|c: char| !c.is_ascii_digit()).map(str::len).max().unwrap_or(0);
    let digits = key.bytes().filter(u8::is_ascii_digit).count();
    key.contains("://")
        || key.starts_with('/')
        || key.rfind('@').is_some_and(|at| at > 0)
        || !key.contains(char::is_alphabetic)
        || longest_number > 4
        || digits > 6
        || key.len() > 120
}

/// Whether a hidden key could as well be a field's name.
pub(super) fn may_be_name(key: &str) -> bool {
    !looks_like_data(key) && key.bytes().filter(u8::is_ascii_digit).count() < 2
}

/// Whether two values could be entries of one dictionary.
fn alike(a: &Shape, b: &Shape) -> bool {
    let overlap = a.kinds().iter().zip(b.kinds()).any(|(a, b)| *a && b);
    let unknown = |shape: &Shape| shape.kinds() == [false; 5];
    let unrelated = |(a, b): (&Shape, &Shape)| {
        let shared = a.fields.keys().filter(|key| b.fields.contains_key(*key)).count();
        shared * 2 < a.fields.len().min(b.fields.len())
    };
    unknown(a)
        || unknown(b)
        || overlap && !a.items.as_deref().zip(b.items.as_deref()).is_some_and(unrelated)
}

/// For each of the shape's keys, whether it is data.
pub(super) fn hidden(shape: &Shape, position: Position) -> Vec<bool> {
    let fields = &shape.fields;
    let objects = shape.objects;
    let steady = |field: &Shape| match position {
        Position::Row => field.count() * 2 >= objects && field.count() >= objects.min(2),
        _ => field.count() * 2 >= objects && field.count() >= 2,
    };
    let common: Vec<bool> =
        fields.keys().map(|key| is_common(key) && !looks_like_data(key)).collect();
    let familiar = common.iter().filter(|&&it| it).count();
    let first = fields.values().find(|field| field.kinds() != [false; 5]);
    let uniform = first.is_none_or(|first| fields.values().all(|field| alike(first, field)));
    let records =
        matches!(position, Position::Row | Position::Element) && fields.values().any(steady);
    let lone = objects == 1 && position != Position::Row;
    let hard = fields.keys().filter(|key| looks_like_data(key)).count();
    let dictionary = uniform && (familiar * 2 < fields.len() || hard * 2 >= fields.len())
        || lone && familiar == 0 && fields.values().all(|field| field.items.is_none());
    if dictionary && !records {
        return vec![true; fields.len()];
    }
    let suspect = |index: usize| !common[index] && !steady(&fields[index]);
    let is_hidden = |(index, (key, field)): (usize, (&String, &Shape))| {
        let twin = |other: usize| other != index && suspect(other) && alike(field, &fields[other]);
        let numbered = key.bytes().filter(u8::is_ascii_digit).count() > 2 || key.contains(' ');
        looks_like_data(key)
            || suspect(index) && (numbered || uniform && !records || (0..fields.len()).any(twin))
    };
    fields.iter().enumerate().map(is_hidden).collect()
}
