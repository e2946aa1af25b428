//! An API's shape: methods, schemas, docs and effects. It is all that a model learns of an API.

mod additions;
mod combine;
pub mod dates;
mod decimal;
mod derived;
mod describe;
mod file;
mod import;
mod instances;
mod method;
pub mod names;
mod read_types;
mod schema;
mod scope;
pub mod search;
mod table;
mod tools;
mod types;

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::{Map, Value};

pub use import::Importer;
pub use method::Delivery;
pub use method::{Effect, Method};
pub use read_types::ReadTypes;
pub use schema::{Field, Kind, Object, Rest, Schema};
pub use scope::{Global, Helpers, Scope};
pub use types::Types;

use crate::Result;

/// The JSON Schema of a Rust type as a script passes it. Fields with defaults are optional.
pub fn argument_schema<T: schemars::JsonSchema>() -> Value {
    crate::source::declare::schema_of::<T>(false)
}

/// The JSON Schema of a Rust type as a script gets it.
pub fn result_schema<T: schemars::JsonSchema>() -> Value {
    crate::source::declare::schema_of::<T>(true)
}

/// An API's shape, with no implementation. Clones are cheap.
///
/// ```
/// #[standin::api]
/// trait Clock {
///     /// Seconds since 1970.
///     #[read]
///     fn now(&self) -> u32;
/// }
///
/// let spec = ClockApi::spec();
/// assert!(spec.typescript().contains("now(): number;"));
/// assert!(spec.markdown().contains("Seconds since 1970."));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Spec(Arc<Parts>);

#[derive(Clone, Debug, Default)]
struct Parts {
    doc: Option<String>,
    /// What is said of each `api.<name>`, by its whole path.
    group_docs: IndexMap<String, String>,
    methods: IndexMap<String, Method>,
    types: Types,
    input: Option<Schema>,
    output: Option<Schema>,
    scope: Scope,
    index: OnceLock<Arc<search::Index>>,
    derived: derived::Derived,
    decimals: OnceLock<Arc<decimal::Decimals>>,
    inferred: Arc<crate::mock::Inferred>,
    /// For the input, the output, and each method's arguments and result. They are built at their first use,
    /// since a large API has thousands.
    validators: Vec<OnceLock<Option<Arc<jsonschema::Validator>>>>,
}

impl Parts {
    fn add(&mut self, methods: impl IntoIterator<Item = Method>) {
        for mut method in methods {
            method.name = names::unique(&method.name, |name| self.methods.contains_key(name));
            self.methods.insert(method.name.clone(), method);
        }
    }

    fn describe_group(&mut self, group: &str, doc: &str) {
        let known = self.group_docs.entry(group.into()).or_default();
        if !known.contains(doc) {
            *known = format!("{known}\n\n{doc}").trim_start().to_owned();
        }
    }

    fn import(&mut self, json: &Value, suffix: &str) -> Schema {
        self.types.import(json, suffix)
    }
}

impl Spec {
    /// A spec of these methods. One whose name is taken gets a number.
    pub fn new(doc: Option<String>, methods: Vec<Method>, types: Types) -> Self {
        Self::default().changed(|parts| {
            parts.doc = doc;
            parts.types = types;
            parts.add(methods);
        })
    }

    fn changed(&self, change: impl FnOnce(&mut Parts)) -> Self {
        let mut parts = Parts::clone(&self.0);
        change(&mut parts);
        parts.validators = vec![OnceLock::new(); parts.methods.len() * 2 + 2];
        parts.index = OnceLock::new();
        parts.decimals = OnceLock::new();
        parts.inferred = Arc::default();
        Self(Arc::new(parts))
    }

    /// Its methods, in the order of their declaration.
    pub fn methods(&self) -> impl ExactSizeIterator<Item = &Method> {
        self.0.methods.values()
    }

    /// The method of exactly this name.
    pub fn get(&self, name: &str) -> Option<&Method> {
        self.0.methods.get(name)
    }

    /// The same API with some TypeScript's functions as globals, as [`Sandbox::helpers`](crate::Sandbox::helpers) has them.
    pub fn helpers(&self, typescript: &str) -> Result<Spec> {
        Ok(self.with_helpers(&crate::script::compile_helpers(typescript)?))
    }

    /// The same with these methods in place of its own.
    pub fn with_methods(&self, methods: Vec<Method>) -> Spec {
        self.changed(|parts| {
            parts.methods.clear();
            parts.add(methods);
            // The name of a table that is left out must not show through another's key.
            parts
                .types
                .move_references(|name| parts.methods.contains_key(name).then(|| name.into()));
        })
    }

    /// The same API for scripts that get an `input` of this JSON Schema.
    pub fn with_input(&self, schema: &Value) -> Spec {
        self.changed(|parts| parts.input = Some(parts.import(schema, "Input")))
    }

    /// The same API for scripts that must return a value of this JSON Schema.
    pub fn with_output(&self, schema: &Value) -> Spec {
        self.changed(|parts| parts.output = Some(parts.import(schema, "Output")))
    }

    /// The same API with a JSON Schema for what a method gives. Tables and unknown names are passed over.
    pub fn with_result(&self, method: &str, schema: &Value) -> Spec {
        let Some(index) = self.find(method).filter(|&index| self.method(index).row().is_none())
        else {
            return self.clone();
        };
        self.changed(|parts| parts.methods[index].result = parts.import(schema, "Result"))
    }

    #[doc(hidden)]
    pub fn with_signature(&self, input: Option<&Value>, output: Option<&Value>) -> Spec {
        let spec = input.map_or_else(|| self.clone(), |schema| self.with_input(schema));
        output.map_or_else(|| spec.clone(), |schema| spec.with_output(schema))
    }

    /// Whether a script that was checked against the one needs no check against the other.
    ///
    /// An API that is put together for each user has a spec of its own, equal to every other user's.
    pub(crate) fn is_same(&self, other: &Spec) -> bool {
        let (own, other) = (&*self.0, &*other.0);
        // Maps are equal in any order, and scripts pass arguments by position.
        let is_same_method = |(own, other): (&Method, &Method)| {
            own == other && own.params.fields.keys().eq(other.params.fields.keys())
        };
        std::ptr::eq(own, other)
            || own.methods.len() == other.methods.len()
                && own.methods.values().zip(other.methods.values()).all(is_same_method)
                && own.types == other.types
                && own.doc == other.doc
                && own.group_docs == other.group_docs
                && own.input == other.input
                && own.output == other.output
                && own.scope == other.scope
    }

    /// What generated mocks have worked out of it so far.
    pub(crate) fn inferred(&self) -> &crate::mock::Inferred {
        &self.0.inferred
    }

    /// What is said of the API as a whole.
    pub fn doc(&self) -> Option<&str> {
        self.0.doc.as_deref()
    }

    /// The paths of its [named](Self::named) parts that have a doc, each with that.
    pub fn group_docs(&self) -> impl Iterator<Item = (&str, &str)> {
        let has_methods = |group: &str| {
            self.methods()
                .any(|it| it.name.strip_prefix(group).is_some_and(|rest| rest.starts_with('.')))
        };
        let all = self.0.group_docs.iter().map(|(group, doc)| (&**group, &**doc));
        all.filter(move |(group, _)| has_methods(group))
    }

    /// The types that its methods refer to by name.
    pub fn types(&self) -> &Types {
        &self.0.types
    }

    /// The named types that are in use.
    #[doc(hidden)]
    pub fn named_types(&self) -> impl Iterator<Item = &str> {
        let own = self
            .input()
            .into_iter()
            .chain(self.output())
            .chain(self.scope().globals.values().map(|it| &it.schema));
        let roots = self.methods().flat_map(Method::schemas).chain(own);
        self.types().reached(roots).into_iter()
    }

    #[doc(hidden)]
    pub fn input(&self) -> Option<&Schema> {
        self.0.input.as_ref()
    }

    #[doc(hidden)]
    pub fn output(&self) -> Option<&Schema> {
        self.0.output.as_ref()
    }

    #[doc(hidden)]
    pub fn method(&self, index: usize) -> &Method {
        &self.0.methods[index]
    }

    #[doc(hidden)]
    pub fn find(&self, name: &str) -> Option<usize> {
        self.0.methods.get_index_of(name)
    }

    /// The validator of a method's arguments; none if its schema cannot be compiled.
    pub(crate) fn validator(&self, method: usize) -> Option<&jsonschema::Validator> {
        let build =
            || self.compile(&Kind::Object(self.method(method).params.clone()).into()).map(Arc::new);
        self.0.validators[method * 2 + 2].get_or_init(build).as_deref()
    }

    #[doc(hidden)]
    pub fn result_validator(&self, method: usize) -> Option<&jsonschema::Validator> {
        self.0.validators[method * 2 + 3]
            .get_or_init(|| self.compile(&self.method(method).result).map(Arc::new))
            .as_deref()
    }

    #[doc(hidden)]
    pub fn input_validator(&self) -> Option<&jsonschema::Validator> {
        let schema = self.input()?;
        self.0.validators[0].get_or_init(|| self.compile(schema).map(Arc::new)).as_deref()
    }

    #[doc(hidden)]
    pub fn output_validator(&self) -> Option<&jsonschema::Validator> {
        let schema = self.output()?;
        self.0.validators[1].get_or_init(|| self.compile(schema).map(Arc::new)).as_deref()
    }

    #[doc(hidden)]
    pub fn compile(&self, schema: &Schema) -> Option<jsonschema::Validator> {
        let options = jsonschema::draft202012::options()
            .should_validate_formats(true)
            .with_format("decimal", decimal::is_decimal_text);
        options.should_ignore_unknown_formats(true).build(&self.standalone(schema)).ok()
    }

    /// A schema as a JSON Schema document of its own.
    pub(crate) fn standalone(&self, schema: &Schema) -> Value {
        let mut json = schema.to_json();
        let named = |name: &str| Some((name.to_owned(), self.types().get(name)?.to_json()));
        let defs: Map<_, _> =
            self.types().reached([schema]).into_iter().filter_map(named).collect();
        if !defs.is_empty() {
            json["$defs"] = defs.into();
        }
        json
    }
}
