//! A client's JSON Schema, made fit to be shown to a model.

use serde_json::{Map, Value, json};

/// The keywords whose value has a schema under each name.
const BY_NAME: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];
/// Those whose value is a schema, or a list of them.
const NESTED: [&str; 6] =
    ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"];

pub fn for_the_model(document: &Value) -> Value {
    let mut schema = document.clone();
    prepare(&mut schema, document);
    schema
}

fn prepare(schema: &mut Value, document: &Value) {
    if let Value::Array(list) = schema {
        return list.iter_mut().for_each(|it| prepare(it, document));
    }
    let choices = schema.get("default").map(|_| choices_of(schema, document, 0));
    let Value::Object(keywords) = schema else { return };
    hide_default(keywords, &choices.unwrap_or_default());
    name_keys(keywords, document);
    for (keyword, inner) in keywords {
        match inner {
            Value::Object(named) if BY_NAME.contains(&&**keyword) => {
                named.values_mut().for_each(|it| prepare(it, document));
            }
            _ if NESTED.contains(&&**keyword) => prepare(inner, document),
            _ => {}
        }
    }
}

/// The values that a schema lists, for itself or for its items.
fn choices_of(schema: &Value, document: &Value, depth: usize) -> Vec<Value> {
    let listed = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    let mut choices: Vec<Value> = listed("enum").chain(schema.get("const")).cloned().collect();
    let named = schema["$ref"].as_str().and_then(|it| document.pointer(it.strip_prefix('#')?));
    let inner = listed("anyOf").chain(listed("oneOf")).chain(named).chain(schema.get("items"));
    for inner in inner.filter(|_| depth < 4) {
        choices.extend(choices_of(inner, document, depth + 1));
    }
    choices
}

/// A default is a value of the running program, such as a key from its environment. So a text is
/// shown only if it is one of the schema's own choices.
fn hide_default(keywords: &mut Map<String, Value>, choices: &[Value]) {
    let is_harmless = |value: &Value| match value {
        Value::String(text) => text.is_empty() || choices.contains(value),
        Value::Array(items) => items.iter().all(|it| choices.contains(it)),
        Value::Object(fields) => fields.is_empty(),
        _ => true,
    };
    if keywords.get("default").is_some_and(|it| !is_harmless(it)) {
        keywords.remove("default");
        let doc = keywords.get("description").and_then(Value::as_str).unwrap_or_default();
        let doc = format!("{doc} If it is left out, a default applies that is not shown here.");
        keywords.insert("description".into(), doc.trim_start().into());
    }
}

/// A map whose keys are listed is an object with those fields.
fn name_keys(keywords: &mut Map<String, Value>, document: &Value) {
    let Some(names) = keywords.get("propertyNames") else { return };
    let names = choices_of(names, document, 0);
    if names.is_empty() || keywords.contains_key("properties") {
        return;
    }
    let value = keywords.insert("additionalProperties".into(), false.into());
    let value = value.unwrap_or_else(|| json!({}));
    let text = |name: &Value| name.as_str().map_or_else(|| name.to_string(), String::from);
    let fields = names.iter().map(|name| (text(name), value.clone()));
    keywords.insert("properties".into(), Value::Object(fields.collect()));
}
