//! What the code that `#[standin::api]` writes relies on. None of it is for people to call.

use std::time::Duration;

use heck::ToLowerCamelCase;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use validator::{Validate, ValidationErrors, ValidationErrorsKind};

use super::returned::Returned;
use super::{Arguments, ErrorCode, finite};
use crate::spec::{Delivery, Importer, Kind, Method, Object, Rest};
use crate::{ApiError, Effect, ErrorKind, Spec};

/// A trait's methods, on their way to a spec.
pub struct Declaration {
    doc: Option<String>,
    // A type can look different on the way in (defaults, renames) and on the way out.
    incoming: SchemaGenerator,
    outgoing: SchemaGenerator,
    methods: Vec<(Method, Value, Value)>,
}

impl Declaration {
    /// Starts with the trait's doc comment.
    pub fn new(doc: &[&str]) -> Self {
        let settings = SchemaSettings::draft2020_12;
        Self {
            doc: doc_text(doc),
            incoming: settings().for_deserialize().into_generator(),
            outgoing: settings().for_serialize().into_generator(),
            methods: Vec::new(),
        }
    }

    /// Adds a method whose arguments are the fields of `A`.
    pub fn method<A: JsonSchema>(
        mut self,
        name: &str,
        doc: &[&str],
        effect: Effect,
        is_async: bool,
        timeout_ms: Option<u64>,
    ) -> Self {
        let method = Method {
            doc: doc_text(doc),
            timeout: timeout_ms.map(Duration::from_millis),
            ..Method::bare(
                name.to_owned(),
                effect,
                if is_async { Delivery::Promise } else { Delivery::Value },
            )
        };
        let arguments = A::json_schema(&mut self.incoming).to_value();
        self.methods.push((method, arguments, Value::Null));
        self
    }

    /// Says what the last method gives: one `R`, or rows of them.
    pub fn gives<R: Described>(mut self, _: Returned<R>, rows: Option<Delivery>) -> Self {
        let schema = R::schema(&mut self.outgoing);
        if let Some((method, _, result)) = self.methods.last_mut() {
            method.delivery = rows.unwrap_or(method.delivery);
            *result =
                if rows.is_some() { json!({ "type": "array", "items": schema }) } else { schema };
        }
        self
    }

    /// Says how the last method can fail.
    pub fn throws(mut self, codes: Vec<ErrorCode>) -> Self {
        if let Some((method, ..)) = self.methods.last_mut() {
            for line in codes.iter().map(|it| it.line(method.effect != Effect::Read)) {
                let doc = method.doc.get_or_insert_default();
                if !doc.contains(&line) {
                    *doc = format!("{doc}\n{line}").trim_start().to_owned();
                }
            }
        }
        self
    }

    /// Says what reverses the last method.
    pub fn undo(mut self, typescript: &str) -> Self {
        self.methods
            .last_mut()
            .into_iter()
            .for_each(|(method, ..)| method.undo = Some(typescript.into()));
        self
    }

    /// The spec.
    pub fn finish(self) -> Spec {
        let incoming = json!({ "$defs": self.incoming.definitions() });
        let outgoing = json!({ "$defs": self.outgoing.definitions() });
        let mut arguments = Importer::new(&incoming);
        let mut results = Importer::new(&outgoing);
        let read = |(mut method, params, result): (Method, Value, Value)| {
            if let Kind::Object(Object { fields, .. }) = arguments.schema(&params).kind {
                method.params = Object { fields, rest: Rest::Closed };
            }
            method.result = results.schema(&result);
            method
        };
        let mut methods: Vec<Method> = self.methods.into_iter().map(read).collect();
        let mut types = results.finish();
        let renamed = types.absorb(arguments.finish(), "Input");
        methods.iter_mut().for_each(|method| method.rename_param_types(&renamed));
        let renamed = types.name_instances();
        for method in &mut methods {
            method.rename_param_types(&renamed);
            method.result.rename(&renamed);
            method.add_query(&types);
        }
        Spec::new(self.doc, methods, types)
    }
}

/// A type that can be described to a model. It stands in for `JsonSchema`, to say what to add.
#[diagnostic::on_unimplemented(
    message = "standin cannot describe `{Self}` to a model, since it has no `JsonSchema`",
    label = "this needs `JsonSchema`",
    note = "for a type of your own, add #[standin::data], or #[derive(schemars::JsonSchema)] beside serde's derives",
    note = "for a `Decimal`, a `Uuid` or chrono's dates, turn on standin's feature `rust_decimal`, `bigdecimal`, `uuid` or `chrono`",
    note = "for jiff's dates, mark the field or argument #[schemars(with = \"standin::schema::Date\")], or `Time`, `DateTime`, `Timestamp` or `Zoned`",
    note = "for another crate's type that serde writes as text, mark the field or argument #[schemars(with = \"String\")]",
    note = "for a `&CallContext`, mark the argument #[context]"
)]
pub trait Described {
    /// Its JSON Schema.
    fn schema(generator: &mut SchemaGenerator) -> Value;
}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema + ?Sized> Described for T {
    fn schema(generator: &mut SchemaGenerator) -> Value {
        generator.subschema_for::<T>().to_value()
    }
}

/// Does not compile for any other type.
pub const fn expect_described<T: Described + ?Sized>() {}

fn doc_text(attributes: &[&str]) -> Option<String> {
    let lines = attributes.iter().flat_map(|text| text.split('\n'));
    let lines: Vec<&str> = lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
    Some(lines.join("\n").trim().to_owned()).filter(|text| !text.is_empty())
}

/// Turns a call's arguments into their Rust types, and enforces the rules written on them.
pub fn read_arguments<A: DeserializeOwned + Validate>(arguments: Arguments) -> Result<A, ApiError> {
    let arguments: A = serde_path_to_error::deserialize(Value::Object(arguments))
        .map_err(|error| ApiError::invalid_argument(error.to_string()))?;
    arguments.validate().map_err(|errors| broken_rule(String::new(), &errors))?;
    Ok(arguments)
}

/// One argument. Method lookup finds [`HasRules`] if its type has any, and else [`HasNoRules`].
pub struct Argument<'a, T>(pub &'a T);

/// Enforces the rules inside an argument's type.
pub trait HasRules {
    /// Enforces them.
    fn enforce(&self, name: &str) -> Result<(), ApiError>;
}

impl<T: Validate> HasRules for Argument<'_, T> {
    fn enforce(&self, name: &str) -> Result<(), ApiError> {
        self.0.validate().map_err(|errors| broken_rule(name.to_lower_camel_case(), &errors))
    }
}

/// The fallback of [`HasRules`].
pub trait HasNoRules {
    /// Accepts anything.
    fn enforce(&self, _: &str) -> Result<(), ApiError> {
        Ok(())
    }
}

impl<T> HasNoRules for &Argument<'_, T> {}

/// The first broken rule by name, so that the same call always gets the same message.
fn broken_rule(mut path: String, errors: &ValidationErrors) -> ApiError {
    let Some((field, kind)) = errors.errors().iter().min_by_key(|(field, _)| *field) else {
        return ApiError::invalid_argument(format!("{path}: breaks a rule"));
    };
    // validator's own names for "the whole struct" and "the list itself".
    if !field.starts_with('_') {
        let field = if path.is_empty() { field.to_lower_camel_case() } else { field.to_string() };
        crate::host::validate::push_step(&mut path, &field);
    }
    let what = match kind {
        ValidationErrorsKind::Struct(inner) => return broken_rule(path, inner),
        ValidationErrorsKind::List(items) => match items.first_key_value() {
            Some((index, inner)) => return broken_rule(format!("{path}[{index}]"), inner),
            None => None,
        },
        ValidationErrorsKind::Field(errors) => errors.first().map(|error| match &error.message {
            Some(message) => message.to_string(),
            None => format!("breaks the rule `{}`", error.code),
        }),
    };
    ApiError::invalid_argument(format!("{path}: {}", what.unwrap_or_default()))
}

/// For a name that the spec does not have.
pub fn no_such_method() -> ApiError {
    ApiError::new("unknown_method", "there is no such method")
}

/// The JSON Schema of a type as it is read, or as it is written.
pub fn schema_of<T: JsonSchema>(written: bool) -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.meta_schema = None);
    let settings = if written { settings.for_serialize() } else { settings.for_deserialize() };
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}

/// A value as JSON, unless that would change it.
pub fn json_of<T: Serialize>(value: &T, what: &str) -> crate::Result<Value> {
    let harmed = |why: String| crate::Error::new(ErrorKind::Value, format!("{what} {why}"));
    finite::check(value).map_err(harmed)?;
    serde_json::to_value(value).map_err(|why| harmed(format!("is not JSON: {why}")))
}
