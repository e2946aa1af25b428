//! One method of an API.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Object, Schema};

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
pub(crate) enum Delivery {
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
    pub(crate) name: String,
    pub(crate) doc: Option<String>,
    pub(crate) effect: Effect,
    pub(crate) delivery: Delivery,
    /// A script passes these by position; the host knows them by name.
    pub(crate) params: Object,
    pub(crate) result: Schema,
    pub(crate) timeout: Option<Duration>,
    /// Whether `"5"` will do for 5, and the like.
    pub(crate) coerces: bool,
    /// A saved function, which runs inside the sandbox. The host only validates its input.
    pub(crate) javascript: Option<String>,
    /// TypeScript that reverses a call, given its `args` and its `result`.
    pub(crate) undo: Option<String>,
    /// Where a call goes, such as `POST /pay`. An approval is for that place alone.
    pub(crate) route: Option<String>,
}

impl Method {
    /// One with no arguments, which may give anything.
    pub(crate) fn new(name: String, effect: Effect, delivery: Delivery) -> Self {
        let (doc, params, result, timeout, coerces, javascript, undo, route) = Default::default();
        Self {
            name,
            doc,
            effect,
            delivery,
            params,
            result,
            timeout,
            coerces,
            javascript,
            undo,
            route,
        }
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

    /// Whether its name fits a pattern in which `*` is any text. Case and a source's name do not count.
    pub fn matches(&self, pattern: &str) -> bool {
        let (pattern, name) = (pattern.to_lowercase(), self.name.to_lowercase());
        let fits = |name: &str| {
            let mut parts = pattern.split('*');
            let Some(rest) = name.strip_prefix(parts.next().unwrap_or_default()) else {
                return false;
            };
            let Some(last) = parts.next_back() else { return rest.is_empty() };
            parts
                .try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))
                .is_some_and(|rest| rest.ends_with(last))
        };
        fits(&name) || name.split_once('.').is_some_and(|(_, own)| fits(own))
    }

    pub(crate) fn schemas(&self) -> impl Iterator<Item = &Schema> {
        self.params.fields.values().map(|param| &param.schema).chain([&self.result])
    }

    /// How many arguments a call must pass: an optional one before a required one cannot be left out.
    pub(crate) fn required_arguments(&self) -> usize {
        self.params.fields.values().rposition(|param| !param.optional).map_or(0, |last| last + 1)
    }
}
