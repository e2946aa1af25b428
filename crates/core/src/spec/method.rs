//! One method of an API.

use std::time::Duration;

use heck::ToSnakeCase;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Field, Object, Rest, Schema, names};

/// What calling a method does to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// It changes nothing.
    Read,
    /// It changes something, and runs only if the runner allows writes.
    Write,
    /// It changes something, and needs a person's approval even if the runner allows writes.
    WriteWithApproval,
}

/// How a script gets a method's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Value,
    Promise,
    /// A table: an array that is read at its first use, and can also be awaited or streamed.
    Rows,
    /// A table too large for an array, which can only be iterated.
    Stream,
}

/// One method of a [`Spec`](super::Spec).
#[derive(Clone, Debug, PartialEq)]
pub struct Method {
    #[doc(hidden)]
    pub name: String,
    #[doc(hidden)]
    pub doc: Option<String>,
    #[doc(hidden)]
    pub effect: Effect,
    #[doc(hidden)]
    pub delivery: Delivery,
    /// A script passes these by position; the host knows them by name.
    #[doc(hidden)]
    pub params: Object,
    #[doc(hidden)]
    pub result: Schema,
    #[doc(hidden)]
    pub timeout: Option<Duration>,
    /// Whether `"5"` will do for 5, and the like.
    #[doc(hidden)]
    pub coerces: bool,
    /// Whether it is an OpenAPI operation or an MCP tool. Those give and take a whole number past 2^53 as text.
    #[doc(hidden)]
    pub is_imported: bool,
    /// Whether it is a table whose rows fit an array, but leave no room for a copy. A model is told that it is large.
    #[doc(hidden)]
    pub is_crowding: bool,
    /// A saved function, which runs inside the sandbox. The host only validates its input.
    #[doc(hidden)]
    pub javascript: Option<String>,
    /// TypeScript that reverses a call, given its `args` and its `result`.
    #[doc(hidden)]
    pub undo: Option<String>,
    /// Where a call goes, such as `POST /pay`. An approval is for that place alone.
    #[doc(hidden)]
    pub route: Option<String>,
}

impl Method {
    /// One that takes no arguments and gives a promise of anything. A name that a script could not
    /// write becomes lowerCamelCase, and a dot in it makes a group, as in `api.files.read`.
    pub fn new(name: &str, effect: Effect) -> Self {
        let mut method = Self::bare(names::callable(name), effect, Delivery::Promise);
        method.params.rest = Rest::Closed;
        method
    }

    pub(crate) fn bare(name: String, effect: Effect, delivery: Delivery) -> Self {
        Self {
            name,
            doc: None,
            effect,
            delivery,
            params: Object::default(),
            result: Schema::default(),
            timeout: None,
            coerces: false,
            is_imported: false,
            is_crowding: false,
            javascript: None,
            undo: None,
            route: None,
        }
    }

    /// Describes it for the model.
    pub fn with_doc(self, doc: impl Into<Option<String>>) -> Self {
        Self { doc: doc.into(), ..self }
    }

    /// Changes whether it reads or writes.
    pub fn with_effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    /// Adds an argument. A script passes them in this order, and the source gets them by name.
    pub fn with_param(mut self, name: &str, param: Field) -> Self {
        self.params.fields.insert(name.into(), param);
        self
    }

    /// Gives its result a type.
    pub fn with_result(self, result: Schema) -> Self {
        Self { result, ..self }
    }

    /// Says where a call goes, such as `POST /pay`. People are shown it, and an approval is for that place alone.
    pub fn with_route(self, route: impl Into<String>) -> Self {
        Self { route: Some(route.into()), ..self }
    }

    /// Has a script get its result at once, and not as a promise.
    pub fn synchronous(self) -> Self {
        Self { delivery: Delivery::Value, ..self }
    }

    /// Gives the types of its arguments the new names that [`Types::absorb`](super::Types::absorb) chose.
    pub fn rename_param_types(&mut self, renamed: &IndexMap<String, String>) {
        for param in self.params.fields.values_mut() {
            param.schema.rename(renamed);
        }
    }

    /// The type of its result.
    pub fn result(&self) -> &Schema {
        &self.result
    }

    /// Its name on `api`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its documentation.
    pub fn doc(&self) -> Option<&str> {
        self.doc.as_deref()
    }

    /// Whether it reads or writes.
    pub fn effect(&self) -> Effect {
        self.effect
    }

    /// Whether its name fits a pattern in which `*` is any text. Case and a source's name do not
    /// count, and `find_by_email` or `find-by-email` is `findByEmail`.
    pub fn matches(&self, pattern: &str) -> bool {
        let pattern = pattern.to_lowercase().replace(['-', ' ', '/'], "_");
        let fits = |name: &str| {
            let snake_case: Vec<String> = name.split('.').map(str::to_snake_case).collect();
            // Digits and single letters hide where a word began, so a whole name is compared without its gaps.
            names::fits_pattern(&pattern, &name.to_lowercase())
                || names::fits_pattern(&pattern, &snake_case.join("."))
                || pattern.replace('_', "") == name.to_lowercase().replace('_', "")
        };
        fits(&self.name) || self.name.split_once('.').is_some_and(|(_, own)| fits(own))
    }

    #[doc(hidden)]
    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        self.params.fields.values().map(|param| &param.schema).chain([&self.result])
    }

    /// How many arguments a call must pass: an optional one before a required one cannot be left out.
    #[doc(hidden)]
    pub fn required_arguments(&self) -> usize {
        self.params.fields.values().rposition(|param| !param.optional).map_or(0, |last| last + 1)
    }
}
