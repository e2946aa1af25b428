//! Structured output: each API's way to hold a reply to a JSON Schema.

use serde_json::{Map, Value, json};

use super::format::Format;

/// Closes each object that lists its fields, as every server asks. Tells whether all fields are
/// required, without which OpenAI refuses to be strict.
fn close_objects(schema: &mut Value) -> bool {
    let Value::Object(schema) = schema else { return true };
    let mut is_strict = true;
    if let Some(Value::Object(fields)) = schema.get("properties") {
        let required = schema.get("required").and_then(Value::as_array);
        is_strict =
            fields.keys().all(|name| required.is_some_and(|all| all.contains(&json!(name))));
        is_strict &= *schema.entry("additionalProperties").or_insert(false.into()) == false;
    }
    for (keyword, inner) in schema {
        let parts: Vec<&mut Value> = match (&**keyword, inner) {
            ("properties" | "$defs" | "definitions", Value::Object(parts)) => {
                parts.values_mut().collect()
            }
            ("anyOf" | "oneOf", Value::Array(parts)) => parts.iter_mut().collect(),
            ("items", item) => vec![item],
            _ => Vec::new(),
        };
        for part in parts {
            is_strict &= close_objects(part);
        }
    }
    is_strict
}

/// Adds a schema to a request's body, unless the user's `options` set its field or take it away.
pub(super) fn add(body: &mut Value, format: Format, schema: &Value, options: &Map<String, Value>) {
    if options.contains_key("response_format") {
        return;
    }
    let mut schema = schema.clone();
    let strict = close_objects(&mut schema);
    let (group, wanted) = match format {
        Format::Chat { .. } => {
            let named = json!({ "name": "answer", "schema": schema, "strict": strict });
            body["response_format"] = json!({ "type": "json_schema", "json_schema": named });
            return;
        }
        Format::Responses { .. } => (
            "text",
            json!({ "type": "json_schema", "name": "answer", "schema": schema, "strict": strict }),
        ),
        Format::Anthropic => ("output_config", json!({ "type": "json_schema", "schema": schema })),
    };
    let Value::Object(body) = body else { return };
    if !options.get(group).is_some_and(Value::is_null)
        && let Value::Object(group) = body.entry(group).or_insert(json!({}))
    {
        group.entry("format").or_insert(wanted);
    }
}
