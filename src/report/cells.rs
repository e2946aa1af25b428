//! What a cell holds, and how a person reads it.

use heck::ToSnakeCase;
use serde_json::Value;

use crate::schema::{Kind, Schema};

/// A column whose name ends in one of these has numbers that name something, and count nothing.
const IDENTIFIERS: &str = "id ids key code no nr num number zip zipcode postcode phone iban account sku ref reference \
    year month day week index version revision line port pin to from customer user owner status state type mode";

/// Whether a column of this name holds numbers that are not amounts.
pub fn names_an_identifier(name: &str) -> bool {
    let name = name.to_snake_case();
    let is_a_rate = name.split('_').any(|word| word == "per" || word == "by");
    let last = name.rsplit('_').next().unwrap_or_default();
    !is_a_rate && IDENTIFIERS.split_whitespace().any(|word| word == last)
}

/// Whether text is a plain number, as an exact amount is when it leaves a script. `007` is a code.
pub fn is_decimal(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
    let is_digits = |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit());
    is_digits(whole)
        && is_digits(fraction)
        && text.len() <= 60
        && (whole == "0" || !whole.starts_with('0'))
}

/// A column's type in a word.
pub fn type_name(schema: &Schema) -> &'static str {
    let mut names =
        schema.members().iter().filter(|it| it.kind != Kind::Null).map(|it| match &it.kind {
            Kind::String if it.format().is_some_and(|format| format.contains("date")) => "date",
            Kind::String | Kind::Const(Value::String(_)) => "text",
            Kind::Number | Kind::Integer | Kind::Const(Value::Number(_)) => "number",
            Kind::Boolean | Kind::Const(Value::Bool(_)) => "boolean",
            Kind::Array(_) | Kind::Tuple(_) => "list",
            Kind::Object(_) | Kind::Ref(_) => "object",
            _ => "any",
        });
    names.next().filter(|first| names.all(|other| other == *first)).unwrap_or("any")
}

/// A list or an object in words, with no JSON.
pub(super) fn readable(value: &Value) -> String {
    let is_nested = |it: &Value| it.is_array() || it.is_object();
    match value {
        Value::Null => "–".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let between = if items.iter().any(is_nested) { "; " } else { ", " };
            items.iter().map(readable).collect::<Vec<_>>().join(between)
        }
        Value::Object(fields) => {
            let field = |(name, value): (&String, &Value)| match is_nested(value) {
                true => format!("{name}: ({})", readable(value)),
                false => format!("{name}: {}", readable(value)),
            };
            fields.iter().map(field).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

/// Text with the characters spelt out that cannot be seen, or that make other text read backwards.
pub(super) fn visible(text: &str) -> String {
    let is_hidden = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t')
            || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    let mut shown = String::new();
    for c in text.replace("\r\n", "\n").chars() {
        if is_hidden(c) { shown.extend(c.escape_unicode()) } else { shown.push(c) }
    }
    shown
}
