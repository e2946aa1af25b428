//! Small jobs on JSON values.

use serde_json::Value;

/// A text as it is, and anything else as JSON.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Equal, whatever the order of keys, with numbers within one part in a million.
pub fn similar(found: &Value, expected: &Value) -> bool {
    equal(found, expected, |a, b| (a - b).abs() <= 1e-6 * a.abs().max(b.abs()))
}

/// Equal, whatever the order of keys, with numbers that differ by no more than binary noise.
pub fn same(found: &Value, expected: &Value) -> bool {
    equal(found, expected, |a, b| {
        let difference = (a - b).abs();
        let size = a.abs().max(b.abs());
        // A subtraction leaves its small result with the noise of its large operands.
        let is_left_over =
            difference <= 1e-9 && (difference <= 1e-7 * size || a == 0.0 || b == 0.0);
        is_left_over || difference <= 1e-12 * size && (difference < 1e-3 || size > 1e15)
    })
}

fn equal(found: &Value, expected: &Value, is_near: fn(f64, f64) -> bool) -> bool {
    let same = |found, expected| equal(found, expected, is_near);
    match (found, expected) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| is_near(a, b))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => found == expected,
    }
}
