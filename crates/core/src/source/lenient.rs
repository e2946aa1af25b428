//! Arguments that are nearly right: defaults left out, and harmless mismatches of type.

use serde_json::Value;

use crate::spec::{Kind, Rest, Schema, Types};

/// Visits what is inside a value with its schema, if only one alternative could be meant.
fn inside(
    value: &mut Value,
    schema: &Schema,
    types: &Types,
    visit: fn(&mut Value, &Schema, &Types),
) {
    let suits = |it: &&Schema| {
        matches!(
            (&it.kind, &*value),
            (Kind::Array(_), Value::Array(_)) | (Kind::Object(_), Value::Object(_))
        )
    };
    let [only] = types.alternatives(schema).into_iter().filter(suits).collect::<Vec<_>>()[..]
    else {
        return;
    };
    match (&only.kind, value) {
        (Kind::Array(item), Value::Array(items)) => {
            items.iter_mut().for_each(|it| visit(it, item, types))
        }
        (Kind::Object(object), Value::Object(fields)) => {
            for (name, value) in fields {
                match (object.fields.get(name), &object.rest) {
                    (Some(field), _) => visit(value, &field.schema, types),
                    (None, Rest::Of(rest)) => visit(value, rest, types),
                    (None, _) => {}
                }
            }
        }
        _ => {}
    }
}

pub(super) fn fill_defaults(value: &mut Value, schema: &Schema, types: &Types) {
    // First, since a default may hold its own type without end.
    inside(value, schema, types, fill_defaults);
    let objects: Vec<_> = types
        .alternatives(schema)
        .into_iter()
        .filter(|it| matches!(it.kind, Kind::Object(_)))
        .collect();
    if let (Value::Object(given), [Schema { kind: Kind::Object(object), .. }]) =
        (value, &objects[..])
    {
        for (name, field) in &object.fields {
            if let Some(default) = field
                .schema
                .rules
                .get("default")
                .or(types.resolve(&field.schema).rules.get("default"))
            {
                given.entry(name).or_insert_with(|| default.clone());
            }
        }
    }
}

/// Turns text into a number or a boolean and back, if no alternative takes it as it is and nothing is lost.
pub(crate) fn coerce(value: &mut Value, schema: &Schema, types: &Types) {
    let takes = |value: &Value| {
        types.alternatives(schema).iter().any(|it| match &it.kind {
            Kind::Any => true,
            Kind::Const(constant) => constant == value,
            Kind::String => value.is_string(),
            Kind::Boolean => value.is_boolean(),
            Kind::Integer | Kind::Number => value.is_number(),
            _ => false,
        })
    };
    let other = match &*value {
        Value::String(text) => serde_json::from_str::<Value>(text)
            .ok()
            .filter(|it| !it.is_string() && it.to_string().as_str() == text),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => return inside(value, schema, types, coerce),
    };
    if let Some(other) = other.filter(|other| !takes(value) && takes(other)) {
        *value = other;
    }
}
