//! JSON from servers and editors, and the long ids in it.

use serde_json::Value;
use standin_core::source::{Longest, restore_long_ids};

use super::lenient::{CHANGES, Lenient};
use crate::CallContext;

/// It may have comments and trailing commas. A whole number that JavaScript would round becomes text.
pub(super) fn read_leniently(text: &str) -> serde_json::Result<Value> {
    let mut lenient = Lenient::default();
    let mut mended = Vec::new();
    lenient.mend(text.as_bytes(), &mut mended);
    lenient.end_word(&mut mended);
    serde_json::from_slice(&mended)
}

/// None if it is not JSON to the letter: a file with comments is text, which a script may write back.
pub(super) fn read_reply(text: &str, context: &CallContext) -> Option<Value> {
    let value = serde_json::from_str(text).ok()?;
    if !has_huge_number(&value) {
        return Some(value);
    }
    let exact = read_leniently(text).ok()?;
    if exact != value {
        context.warn(format!("in a reply, {}", CHANGES[0]));
    }
    Some(exact)
}

/// The same for a reply that has been parsed already.
#[cfg(feature = "mcp")]
pub(super) fn with_long_ids_as_text(value: Value, context: &CallContext) -> Value {
    if has_huge_number(&value) {
        return read_reply(&value.to_string(), context).unwrap_or(value);
    }
    value
}

fn has_huge_number(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_some_and(|it| it.abs() >= (1_u64 << 53) as f64),
        Value::Array(items) => items.iter().any(has_huge_number),
        Value::Object(fields) => fields.values().any(has_huge_number),
        _ => false,
    }
}

/// The fields of a method's one argument, with long ids as the numbers that its server wants.
pub(super) fn with_long_ids_as_numbers(
    fields: &super::Arguments,
    method: &crate::Method,
    spec: &crate::Spec,
) -> super::Arguments {
    let mut given = Value::Object(fields.clone());
    for param in method.params.fields.values() {
        restore_long_ids(&mut given, &param.schema, spec.types(), Longest::Text);
    }
    into_fields(given)
}

/// What is no object has none.
pub(super) fn into_fields(value: Value) -> super::Arguments {
    if let Value::Object(fields) = value { fields } else { super::Arguments::new() }
}
