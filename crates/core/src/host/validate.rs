//! Checks values against their schemas, and says what is wrong in few words.

use jsonschema::error::ValidationErrorKind as Broken;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use crate::source::{Arguments, Longest, restore_long_ids, rounded_id};
use crate::spec::{Schema, names};
use crate::{Method, Spec};

/// How a value broke its schema.
pub struct Breach {
    pub message: String,
    /// A wrong type, or a missing or unknown field, as opposed to a value out of range.
    pub shape: bool,
}

/// Names a call's arguments, and checks them.
pub fn arguments(
    spec: &Spec,
    index: usize,
    mut given: Vec<Vec<Value>>,
) -> Result<Arguments, Breach> {
    let method = spec.method(index);
    let name = method.name();
    let params = &method.params.fields;
    while given.last().is_some_and(Vec::is_empty) {
        given.pop();
    }
    if given.len() > params.len() {
        let most = params.len();
        let count = given.len();
        let message = format!("api.{name} takes at most {most} argument(s), and got {count}");
        return Err(Breach { message, shape: true });
    }
    let named =
        params.keys().zip(given).filter_map(|(name, mut one)| Some((name.clone(), one.pop()?)));
    let mut named: Arguments = named.collect();
    if method.coerces {
        named.iter_mut().for_each(|(name, value)| {
            crate::source::coerce(value, &params[name].schema, spec.types())
        });
    }
    let arguments = Value::Object(named);
    let breach = match spec.validator(index) {
        Some(validator) if method.is_imported => {
            check_with_long_ids(validator, spec, method, &arguments).err()
        }
        Some(validator) => check(validator, &arguments, "").err(),
        None => Some(Breach {
            message: "its schema cannot be enforced; look for an invalid `pattern`".into(),
            shape: false,
        }),
    };
    let odd_date = || super::date_bounds::misfit(spec, method, &arguments);
    let breach = breach.or_else(|| odd_date().map(|message| Breach { message, shape: false }));
    match (breach, arguments) {
        (Some(Breach { message, shape }), _) => {
            Err(Breach { message: format!("api.{name}: {message}"), shape })
        }
        (None, Value::Object(arguments)) => Ok(arguments),
        (None, _) => Ok(Arguments::new()),
    }
}

/// They stay text as far as the source, so that a person who approves the call is shown them whole.
fn check_with_long_ids(
    validator: &Validator,
    spec: &Spec,
    method: &Method,
    arguments: &Value,
) -> Result<(), Breach> {
    let mut restored = arguments.clone();
    for (name, param) in &method.params.fields {
        let Some(given) = restored.get_mut(name) else { continue };
        if let Some(number) = rounded_id(given, &param.schema, spec.types()) {
            let message = format!(
                "{number} is past 2^53, so JavaScript may have rounded it; pass its digits as text"
            );
            return Err(Breach { message, shape: true });
        }
        restore_long_ids(given, &param.schema, spec.types(), Longest::Rounded);
    }
    check(validator, &restored, "")
}

/// Checks `value`, which a message calls `root`.
pub fn check(validator: &Validator, value: &Value, root: &str) -> Result<(), Breach> {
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
pub fn push_step(path: &mut String, step: &str) {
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

impl Spec {
    /// Checks what a method gave against the type that it declares, and says what is wrong.
    pub fn check_result(&self, method: &str, value: &Value) -> Result<(), String> {
        let validator = self.find(method).and_then(|index| self.result_validator(index));
        let Some(validator) = validator else { return Ok(()) };
        check(validator, value, "result").map_err(|breach| breach.message)
    }

    /// The same as a warning to a call's user, for a source whose server may break its own schema.
    pub fn warn_of_result(&self, method: &str, value: &Value, context: &crate::CallContext) {
        let checked = self.check_result(method, value).or_else(|why| {
            let result = self.get(method).filter(|it| it.is_imported).ok_or(why)?.result();
            let mut restored = value.clone();
            restore_long_ids(&mut restored, result, self.types(), Longest::Rounded);
            self.check_result(method, &restored)
        });
        if let Err(why) = checked {
            let text = format!("a reply of api.{method} breaks its schema: {why}");
            context.warn_about(format!("schema {method}"), text);
        }
    }

    /// Compiles a schema whose named types are this spec's, unless it is invalid.
    pub fn schema_check(&self, schema: &Schema) -> Option<SchemaCheck> {
        self.compile(schema).map(SchemaCheck)
    }
}

/// Checks values against one schema.
#[derive(Debug)]
pub struct SchemaCheck(Validator);

impl SchemaCheck {
    /// Says what is wrong with a value, which the message calls `name`. **It may quote the value.**
    pub fn check(&self, value: &Value, name: &str) -> Result<(), String> {
        check(&self.0, value, name).map_err(|breach| breach.message)
    }
}
