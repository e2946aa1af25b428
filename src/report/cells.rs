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

const MONEY: &str = "amount total sum price cost fee charge payment refund salary bonus tax credit debit net gross cents value \
    revenue sales profit spend spent";

/// Whether the last part of a column's name has one of these words.
pub(super) fn mentions(column: &str, words: &str) -> bool {
    let name = column.rsplit('.').next().unwrap_or_default().to_snake_case();
    name.split('_').any(|own| words.split(' ').any(|word| word == own))
}

/// Whether a column of this name is likely to hold money.
pub fn names_money(name: &str) -> bool {
    mentions(name, MONEY)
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

/// A number as scripts write one for people, such as `$1,200.50` or `37%`, with the sign of its unit.
pub fn written_number(text: &str) -> Option<(Option<char>, f64)> {
    let is_unit = |c: char| "%$€£¥₹".contains(c);
    let unit = text.chars().find(|c| is_unit(*c));
    let rest = unit.map_or(text.into(), |unit| text.replacen(unit, "", 1));
    let rest = rest.trim().trim_start_matches('+');
    let whole = rest.split('.').next().unwrap_or_default();
    let digits = rest.replace(',', "");
    let is_grouped = whole.split(',').skip(1).all(|group| group.len() == 3)
        && !rest[whole.len()..].contains(',');
    let is_a_phone = text.starts_with('+') && unit.is_none();
    (is_grouped && is_decimal(&digits) && !is_a_phone).then_some((unit, digits.parse().ok()?))
}

/// The number that a label such as `3000-3499`, `<10` or `1990s` starts with.
pub(super) fn leading_number(label: &str) -> Option<f64> {
    let rest = label
        .trim_start_matches(['<', '>', '≤', '≥', '=', '[', '(', '$', '€', '£', ' '])
        .replace(',', "");
    let is_part =
        |(at, c): &(usize, char)| c.is_ascii_digit() || *c == '.' || *at == 0 && *c == '-';
    let number: f64 =
        rest.char_indices().take_while(is_part).map(|(_, c)| c).collect::<String>().parse().ok()?;
    Some(if label.starts_with(['<', '≤']) { number.next_down() } else { number })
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
            let item = |it: &Value| match it.as_str() {
                Some(text) if text.is_empty() || text.contains(between) => format!("“{text}”"),
                _ => readable(it),
            };
            items.iter().map(item).collect::<Vec<_>>().join(between)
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
