//! Checks values against their schemas, and says what is wrong in few words.

use jsonschema::error::ValidationErrorKind as Broken;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use super::Arguments;
use crate::Spec;
use crate::spec::names;

/// How a value broke its schema.
pub(crate) struct Breach {
    pub message: String,
    /// A wrong type, or a missing or unknown field, as opposed to a value out of range.
    pub shape: bool,
}

/// Names a call's arguments, and checks them.
pub(super) fn arguments(
    spec: &Spec,
    index: usize,
    mut given: Vec<Vec<Value>>,
) -> Result<Arguments, Breach> {
    let method = spec.method(index);
    let (name, params) = (method.name(), &method.params.fields);
    while given.last().is_some_and(Vec::is_empty) {
        given.pop();
    }
    if given.len() > params.len() {
        let (most, count) = (params.len(), given.len());
        let message = format!("api.{name} takes at most {most} argument(s), and got {count}");
        return Err(Breach { message, shape: true });
    }
    let named =
        params.keys().zip(given).filter_map(|(name, mut one)| Some((name.clone(), one.pop()?)));
    let mut named: Arguments = named.collect();
    if method.coerces {
        named.iter_mut().for_each(|(name, value)| {
            super::lenient::coerce(value, &params[name].schema, spec.types())
        });
    }
    let arguments = Value::Object(named);
    let breach = match spec.validator(index) {
        Some(validator) => check(validator, &arguments, "").err(),
        None => Some(Breach {
            message: "its schema cannot be enforced; look for an invalid `pattern`".into(),
            shape: false,
        }),
    };
    match (breach, arguments) {
        (Some(Breach { message, shape }), _) => {
            Err(Breach { message: format!("api.{name}: {message}"), shape })
        }
        (None, Value::Object(arguments)) => Ok(arguments),
        (None, _) => Ok(Arguments::new()),
    }
}

/// Checks `value`, which a message calls `root`.
pub(crate) fn check(validator: &Validator, value: &Value, root: &str) -> Result<(), Breach> {
    if validator.is_valid(value) {
        return Ok(());
    }
    let Err(error) = validator.validate(value) else { return Ok(()) };
    let error = most_telling(&error);
    let shape = matches!(
        error.kind(),
        Broken::Type { .. }
            | Broken::Required { .. }
            | Broken::AdditionalProperties { .. }
            | Broken::AdditionalItems { .. }
            | Broken::FalseSchema
            | Broken::AnyOf { .. }
    );
    // A null may have come from the data, which no other script would have met.
    let shape = shape && !error.instance().is_null();
    let mut path = root.to_owned();
    for step in error.instance_path().as_str().split('/').skip(1) {
        push_step(&mut path, &step.replace("~1", "/").replace("~0", "~"));
    }
    let shown = error.instance().to_string();
    let what = match shown.len() {
        ..=80 => error.to_string(),
        _ => error.masked_with("the value").to_string(),
    };
    let what = &what[..what.floor_char_boundary(400)];
    let message = if path.is_empty() { what.to_owned() } else { format!("{path}: {what}") };
    Err(Breach { message, shape })
}

/// Of the ways in which a value failed a union, the one that got furthest.
fn most_telling<'a>(error: &'a ValidationError<'a>) -> &'a ValidationError<'a> {
    let Broken::AnyOf { context } = error.kind() else { return error };
    let reach = |inner: &&ValidationError| {
        (inner.instance_path().as_str().len(), !matches!(inner.kind(), Broken::Type { .. }))
    };
    let firsts = context.iter().filter_map(|errors| errors.first()).map(most_telling);
    firsts.rev().max_by_key(reach).unwrap_or(error)
}

/// Adds a field or an index to a path, as JavaScript would write it.
pub(crate) fn push_step(path: &mut String, step: &str) {
    if names::is_identifier(step) {
        if !path.is_empty() {
            path.push('.');
        }
        path.push_str(step);
    } else if step.parse::<usize>().is_ok() {
        *path += &format!("[{step}]");
    } else {
        *path += &format!("[{}]", Value::from(&step[..step.floor_char_boundary(80)]));
    }
}

/// Has the run warn if a remote method's reply breaks its schema. The script still gets it as it is.
pub(crate) fn reply(spec: &Spec, index: usize, value: &Value) {
    if let Some(Err(breach)) =
        spec.result_validator(index).map(|validator| check(validator, value, "result"))
    {
        let name = spec.method(index).name();
        super::notes::warn(
            format!("schema {name}"),
            format!("a reply of api.{name} breaks its schema: {}", breach.message),
        );
    }
}
