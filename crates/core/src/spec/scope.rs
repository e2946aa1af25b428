//! What a script has besides the API's own methods.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Delivery, Effect, Field, Method, Object, Rest, Schema, Spec};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    /// A second name of `api`, which is the one that a model is shown.
    pub api_name: Option<String>,
    pub globals: IndexMap<String, Global>,
    pub helpers: Vec<Helpers>,
}

/// A public value. A model is shown all of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub schema: Schema,
    pub value: Value,
}

/// Functions that are defined before each script. The journal stores them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Helpers {
    pub names: Vec<String>,
    /// A `declare const` for each.
    pub declarations: String,
    /// A function that makes them globals.
    pub javascript: String,
}

impl Scope {
    pub(super) fn absorb(&mut self, other: &Scope, renamed: &IndexMap<String, String>) {
        self.api_name = self.api_name.take().or(other.api_name.clone());
        for (name, mut global) in other.globals.clone() {
            global.schema.rename(renamed);
            self.globals.insert(name, global);
        }
        other.helpers.iter().for_each(|helpers| self.add(helpers));
    }

    fn add(&mut self, helpers: &Helpers) {
        if !self.helpers.contains(helpers) {
            self.helpers.push(helpers.clone());
        }
    }

    pub fn api_name(&self) -> &str {
        self.api_name.as_deref().unwrap_or("api")
    }
}

impl Spec {
    #[doc(hidden)]
    pub fn scope(&self) -> &Scope {
        &self.0.scope
    }

    pub(crate) fn with_api_name(&self, name: &str) -> Spec {
        self.changed(|parts| parts.scope.api_name = Some(name.into()))
    }

    pub(crate) fn with_global(&self, name: &str, schema: &Value, value: &Value) -> Spec {
        self.changed(|parts| {
            let schema = parts.import(schema, "Global");
            parts.scope.globals.insert(name.into(), Global { schema, value: value.clone() });
        })
    }

    #[doc(hidden)]
    pub fn with_helpers(&self, helpers: &Helpers) -> Spec {
        self.changed(|parts| parts.scope.add(helpers))
    }

    /// Adds a method that is JavaScript. `signature` has the JSON Schemas of its input and output.
    pub(crate) fn with_function(
        &self,
        name: &str,
        doc: Option<&str>,
        effect: Effect,
        signature: [Option<&Value>; 2],
        javascript: &str,
    ) -> Spec {
        self.changed(|parts| {
            let [input, output] = signature.map(|json| json.map(|json| parts.import(json, "")));
            let fields =
                input.map(|schema| ("input".to_owned(), Field { schema, optional: false }));
            parts.add([Method {
                doc: doc.map(str::to_owned),
                params: Object { fields: fields.into_iter().collect(), rest: Rest::Closed },
                result: output.unwrap_or_default(),
                javascript: Some(javascript.into()),
                ..Method::bare(name.into(), effect, Delivery::Promise)
            }]);
        })
    }
}
