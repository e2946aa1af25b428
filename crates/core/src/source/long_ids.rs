//! Whole numbers past 2^53, which scripts hold as text since JavaScript would round them.

use serde_json::{Number, Value};

use crate::spec::{Kind, Rest, Schema, Types};

const FIRST: u64 = 1 << 53;

/// What becomes of an id that has more than 64 bits.
#[derive(Clone, Copy, PartialEq)]
pub enum Longest {
    /// For a value that is only checked against its type.
    Rounded,
    Text,
}

/// The number that a text stands for, if it is such a one. Past 64 bits it is a float.
pub fn long_id(text: &str) -> Option<Number> {
    let whole = text.parse::<i128>().ok().filter(|it| it.unsigned_abs() >= FIRST.into())?;
    text.parse().ok().filter(|_| whole.to_string() == text)
}

/// Turns each [`long_id`] into its number, where the type takes a number and no text.
pub fn restore_long_ids(value: &mut Value, schema: &Schema, types: &Types, longest: Longest) {
    visit_scalars(value, &[schema], types, &mut |scalar, kinds| {
        let number = scalar.as_str().and_then(long_id);
        if let Some(number) = number.filter(|it| !it.is_f64() || longest == Longest::Rounded)
            && kinds.iter().any(|it| matches!(it, Kind::Integer | Kind::Number))
            && !kinds.iter().any(|it| matches!(it, Kind::String))
        {
            *scalar = number.into();
        }
    });
}

/// A float past 2^53 where the type takes only whole numbers: a script has written a long id as a number.
pub(crate) fn rounded_id(value: &mut Value, schema: &Schema, types: &Types) -> Option<f64> {
    let mut found = None;
    visit_scalars(value, &[schema], types, &mut |scalar, kinds| {
        let is_whole = kinds.iter().any(|it| matches!(it, Kind::Integer))
            && !kinds.iter().any(|it| matches!(it, Kind::Number));
        if is_whole && scalar.is_f64() {
            found = found.or(scalar.as_f64().filter(|it| it.abs() >= FIRST as f64));
        }
    });
    found
}

/// Visits each text and number with all the types that it may have.
fn visit_scalars(
    value: &mut Value,
    schemas: &[&Schema],
    types: &Types,
    visit: &mut impl FnMut(&mut Value, &[&Kind]),
) {
    let kinds: Vec<&Kind> =
        schemas.iter().flat_map(|it| types.alternatives(it)).map(|it| &it.kind).collect();
    match value {
        Value::Array(items) => {
            let inner = kinds
                .iter()
                .filter_map(|it| if let Kind::Array(item) = it { Some(&**item) } else { None });
            let inner = distinct(inner);
            items.iter_mut().for_each(|item| visit_scalars(item, &inner, types, visit));
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let inner = kinds.iter().filter_map(|kind| {
                    let Kind::Object(object) = kind else { return None };
                    let rest = if let Rest::Of(rest) = &object.rest { Some(&**rest) } else { None };
                    object.fields.get(name).map(|it| &it.schema).or(rest)
                });
                visit_scalars(field, &distinct(inner), types, visit);
            }
        }
        scalar => visit(scalar, &kinds),
    }
}

/// In a recursive union, the same schemas would multiply at each level.
fn distinct<'s>(schemas: impl Iterator<Item = &'s Schema>) -> Vec<&'s Schema> {
    let mut all: Vec<&Schema> = schemas.collect();
    all.sort_by_key(|it| std::ptr::from_ref(*it));
    all.dedup_by_key(|it| std::ptr::from_ref(*it));
    all
}
