//! An API's shape: methods, schemas, docs and effects. It is all that a model learns of an API.

mod file;
mod import;
mod method;
pub(crate) mod names;
mod schema;
mod table;
mod tools;
mod types;

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::{Map, Value};

pub(crate) use import::Importer;
pub(crate) use method::Delivery;
pub use method::{Effect, Method};
pub(crate) use schema::{Field, Kind, Object, Rest, Schema};
pub(crate) use types::Types;

use crate::{Error, ErrorKind, Result};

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

#[derive(Debug, Default)]
struct Parts {
    doc: Option<String>,
    methods: IndexMap<String, Method>,
    types: Types,
    input: Option<Schema>,
    output: Option<Schema>,
    /// One for each method's arguments, built at its first call: a large API has thousands.
    validators: Vec<OnceLock<Option<jsonschema::Validator>>>,
}

impl Spec {
    /// A spec of these methods. One whose name is taken gets a number.
    pub(crate) fn new(doc: Option<String>, methods: Vec<Method>, types: Types) -> Self {
        let mut named = IndexMap::with_capacity(methods.len());
        for mut method in methods {
            method.name = names::unique(&method.name, |name| named.contains_key(name));
            named.insert(method.name.clone(), method);
        }
        let validators = named.iter().map(|_| OnceLock::new()).collect();
        Self(Arc::new(Parts { doc, methods: named, types, validators, input: None, output: None }))
    }

    /// Its methods, in the order of their declaration.
    pub fn methods(&self) -> impl ExactSizeIterator<Item = &Method> {
        self.0.methods.values()
    }

    /// The methods of both on one `api`. A name that both have is an error.
    pub fn merge(&self, other: &Spec) -> Result<Spec> {
        if let Some(method) = other.methods().find(|method| self.find(&method.name).is_some()) {
            let message =
                format!("two sources both have a method `{}`; rename one of them", method.name);
            return Err(Error::new(ErrorKind::Config, message));
        }
        let mut types = self.0.types.clone();
        let renamed = types.absorb(other.0.types.clone(), "");
        let mut added: Vec<Method> = other.methods().cloned().collect();
        for method in &mut added {
            method.params.fields.values_mut().for_each(|param| param.schema.rename(&renamed));
            method.result.rename(&renamed);
        }
        let docs: Vec<&str> = [self.doc(), other.doc()].into_iter().flatten().collect();
        let doc = (!docs.is_empty()).then(|| docs.join("\n\n"));
        Ok(Self::new(doc, self.methods().cloned().chain(added).collect(), types))
    }

    /// The same methods under `api.<name>`, unless they are there already.
    pub fn named(&self, name: &str) -> Spec {
        let group = format!("{}.", names::method_name(name));
        let moved = |method: &Method| match method.name.starts_with(&group) {
            true => method.clone(),
            false => Method { name: format!("{group}{}", method.name), ..method.clone() },
        };
        self.with_methods(self.methods().map(moved).collect())
    }

    /// Only the methods that `keep` accepts.
    pub fn only(&self, mut keep: impl FnMut(&Method) -> bool) -> Spec {
        self.with_methods(self.methods().filter(|method| keep(method)).cloned().collect())
    }

    fn with_methods(&self, methods: Vec<Method>) -> Spec {
        let mut spec = Self::new(self.0.doc.clone(), methods, self.0.types.clone());
        if let Some(parts) = Arc::get_mut(&mut spec.0) {
            (parts.input, parts.output) = (self.0.input.clone(), self.0.output.clone());
        }
        spec
    }

    /// The same API for scripts that get an `input` of this JSON Schema.
    pub fn with_input(&self, schema: &Value) -> Spec {
        self.with(schema, "Input", |parts| &mut parts.input)
    }

    /// The same API for scripts that must return a value of this JSON Schema.
    pub fn with_output(&self, schema: &Value) -> Spec {
        self.with(schema, "Output", |parts| &mut parts.output)
    }

    fn with(
        &self,
        json: &Value,
        suffix: &str,
        slot: fn(&mut Parts) -> &mut Option<Schema>,
    ) -> Spec {
        let Parts { doc, methods, types, input, output, .. } = &*self.0;
        let mut parts = Parts {
            doc: doc.clone(),
            methods: methods.clone(),
            types: types.clone(),
            input: input.clone(),
            output: output.clone(),
            validators: methods.iter().map(|_| OnceLock::new()).collect(),
        };
        let (mut schema, types) = Importer::whole(json);
        schema.rename(&parts.types.absorb(types, suffix));
        *slot(&mut parts) = Some(schema);
        Self(Arc::new(parts))
    }

    /// Whether both are clones of one spec.
    pub(crate) fn is_same(&self, other: &Spec) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn doc(&self) -> Option<&str> {
        self.0.doc.as_deref()
    }

    pub(crate) fn types(&self) -> &Types {
        &self.0.types
    }

    /// The named types that are in use.
    pub(crate) fn named_types(&self) -> impl Iterator<Item = &str> {
        let roots =
            self.methods().flat_map(Method::schemas).chain(self.input()).chain(self.output());
        self.types().reached(roots).into_iter()
    }

    pub(crate) fn input(&self) -> Option<&Schema> {
        self.0.input.as_ref()
    }

    pub(crate) fn output(&self) -> Option<&Schema> {
        self.0.output.as_ref()
    }

    pub(crate) fn method(&self, index: usize) -> &Method {
        &self.0.methods[index]
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.0.methods.get_index_of(name)
    }

    /// The validator of a method's arguments; none if its schema cannot be compiled.
    pub(crate) fn validator(&self, method: usize) -> Option<&jsonschema::Validator> {
        let build = || self.compile(&Kind::Object(self.method(method).params.clone()).into());
        self.0.validators[method].get_or_init(build).as_ref()
    }

    pub(crate) fn compile(&self, schema: &Schema) -> Option<jsonschema::Validator> {
        let options = jsonschema::draft202012::options().should_validate_formats(true);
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
