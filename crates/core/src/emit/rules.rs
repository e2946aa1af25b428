//! What a type cannot say, in words.

use crate::spec::{Kind, Object, Rest, Schema};

/// A schema's doc, followed by its rules, its default and what its choices mean.
pub(super) fn description(schema: &Schema) -> String {
    let mut text = schema.doc.clone().unwrap_or_default();
    let rules = phrases(schema).join(", ");
    match (text.is_empty(), rules.is_empty()) {
        (_, true) => {}
        (true, _) => text = rules,
        _ => text = format!("{text} ({rules})"),
    }
    for member in schema.members().iter().filter(|_| schema.members().len() > 1) {
        if let (Kind::Const(value), Some(doc)) = (&member.kind, &member.doc) {
            text += &format!("\n{value}: {doc}");
        }
    }
    text.trim().to_owned()
}

fn phrases(schema: &Schema) -> Vec<String> {
    let mut all = Vec::new();
    for member in schema.members() {
        own_phrases(member, &mut all);
        let each = match &member.kind {
            Kind::Array(item) => phrases(item),
            Kind::Object(Object { rest: Rest::Of(value), .. }) => phrases(value),
            _ => Vec::new(),
        };
        all.extend((!each.is_empty()).then(|| format!("each {}", each.join(", "))));
    }
    all.extend(schema.is_primary_key().then(|| "primary key".to_owned()));
    all.extend(schema.references().map(|(method, field)| format!("refers to {method}.{field}")));
    all.extend(schema.rules.get("default").map(|value| format!("default {value}")));
    all.dedup();
    all
}

fn own_phrases(schema: &Schema, all: &mut Vec<String>) {
    let rule = |keyword| schema.rules.get(keyword);
    if schema.kind == Kind::Integer {
        all.push("integer".into());
    }
    all.extend(schema.format().map(|format| match format {
        "date" => "date as YYYY-MM-DD".to_owned(),
        "date-time" | "partial-date-time" => "ISO 8601 date and time".to_owned(),
        "sql-date-time" => "date and time as YYYY-MM-DD HH:MM:SS".to_owned(),
        "decimal" if schema.kind == Kind::String => "decimal as text: use Decimal".to_owned(),
        "byte" => "base64".to_owned(),
        other => other.to_owned(),
    }));
    for (low, high, unit) in [
        ("minimum", "maximum", ""),
        ("minLength", "maxLength", " characters"),
        ("minItems", "maxItems", " items"),
        ("minProperties", "maxProperties", " entries"),
    ] {
        let number = |keyword| schema.number_rule(keyword);
        all.extend(match (number(low), number(high)) {
            (Some(low), Some(high)) if low == high => Some(format!("exactly {low}{unit}")),
            (Some(low), Some(high)) => Some(format!("{low} to {high}{unit}")),
            (Some(low), None) => Some(format!("at least {low}{unit}")),
            (None, Some(high)) => Some(format!("at most {high}{unit}")),
            (None, None) => None,
        });
    }
    for (keyword, words) in [
        ("exclusiveMinimum", "above"),
        ("exclusiveMaximum", "below"),
        ("multipleOf", "a multiple of"),
    ] {
        all.extend(schema.number_rule(keyword).map(|limit| format!("{words} {limit}")));
    }
    // Such a pattern says more only if it counts digits.
    let pattern = rule("pattern").and_then(|text| text.as_str());
    let pattern = pattern.filter(|text| !schema.is_decimal() || text.contains('{'));
    all.extend(pattern.map(|text| format!("matches {text}")));
    all.extend(rule("uniqueItems").map(|_| "no repeats".to_owned()));
}
