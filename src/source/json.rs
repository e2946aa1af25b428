//! JSON from servers and editors, read so that nothing in it is rounded or refused.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;
use standin_core::source::{Longest, restore_long_ids};

use super::lenient::{CHANGES, Lenient};
use crate::CallContext;

/// Text with comments, trailing commas and the like. The second part says what had to be changed.
pub(super) fn read_leniently(text: &str) -> serde_json::Result<(Value, Vec<&'static str>)> {
    let changed = Arc::<[AtomicBool; 3]>::default();
    let mut lenient = Lenient::new(changed.clone());
    let mut mended = Vec::new();
    lenient.mend(text.as_bytes(), &mut mended);
    lenient.end_word(&mut mended);
    let made = CHANGES.into_iter().zip(&*changed).filter(|(_, made)| made.load(Relaxed));
    Ok((serde_json::from_slice(&mended)?, made.map(|(change, _)| change).collect()))
}

/// None if it is not JSON.
pub(super) fn read_reply(text: &str, context: &CallContext) -> Option<Value> {
    if let Some(value) = serde_json::from_str(text).ok().filter(|it| !has_huge_number(it)) {
        return Some(value);
    }
    let (value, changes) = read_leniently(text).ok()?;
    changes.into_iter().for_each(|change| context.warn(format!("in a reply, {change}")));
    Some(value)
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
    serde_json::from_value(given).unwrap_or_default()
}
