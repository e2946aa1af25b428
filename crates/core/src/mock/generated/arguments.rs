//! A call's arguments as one flat list, whether they came by position, in one object or in a body.

use serde_json::{Map, Value};

use super::layout::usual_object;
use crate::Method;
use crate::mock::words::{Words, is_among, plain};
use crate::spec::{Object, Schema, Types};

/// Names of an object that only groups arguments.
const GROUPS: &str = "args body filter filters query params options pagination page paging search input request data where criteria patch changes update updates fields attributes";
const MAX_DEPTH: usize = 3;

/// An argument that a method takes.
#[derive(Clone, Copy)]
pub(super) struct Param<'s> {
    pub name: &'s str,
    pub schema: &'s Schema,
}

/// An argument that a call gave.
#[derive(Clone)]
pub(super) struct Argument<'s> {
    pub name: String,
    pub words: Words,
    pub value: Value,
    /// None for one that the method does not declare.
    pub schema: Option<&'s Schema>,
    /// Whether it is part of the call's HTTP path.
    pub is_in_path: bool,
}

impl Argument<'_> {
    pub fn doc(&self) -> Option<&str> {
        self.schema?.doc.as_deref()
    }

    pub fn is_scalar(&self) -> bool {
        !(self.value.is_object() || self.value.is_array() || self.value.is_null())
    }
}

pub(super) fn declared<'s>(types: &'s Types, method: &'s Method) -> Vec<Param<'s>> {
    fn add<'s>(types: &'s Types, object: &'s Object, depth: usize, found: &mut Vec<Param<'s>>) {
        for (name, field) in &object.fields {
            let is_group = depth == 0 || depth < MAX_DEPTH && is_among(&plain(name), GROUPS);
            match usual_object(types, &field.schema).filter(|_| is_group) {
                Some(inner) => add(types, inner, depth + 1, found),
                None => found.push(Param { name, schema: &field.schema }),
            }
        }
    }
    let mut found = Vec::new();
    add(types, &method.params, 0, &mut found);
    found
}

/// Takes a call's objects apart, but for those that `is_whole` says are one field's value.
pub(super) struct Flattener<'s, F> {
    pub types: &'s Types,
    pub method: &'s Method,
    pub is_whole: F,
}

impl<'s, F: Fn(&Words, &Map<String, Value>) -> bool> Flattener<'s, F> {
    pub fn flatten(&self, given: &Map<String, Value>) -> Vec<Argument<'s>> {
        let mut found = Vec::new();
        self.add(Some(&self.method.params), given, 0, &mut found);
        found
    }

    pub fn add(
        &self,
        object: Option<&'s Object>,
        given: &Map<String, Value>,
        depth: usize,
        found: &mut Vec<Argument<'s>>,
    ) {
        for (name, value) in given {
            let schema =
                object.and_then(|object| object.fields.get(name)).map(|field| &field.schema);
            // JSON:API and Rails write `filter[status]`.
            let words = Words::of(name.strip_prefix("filter[").unwrap_or(name));
            let is_only_group = depth == 0 && self.method.params.fields.len() == 1
                || name == "body" && self.method.route.is_some() && depth == 1;
            match value {
                Value::Object(inner)
                    if depth < MAX_DEPTH && (is_only_group || !(self.is_whole)(&words, inner)) =>
                {
                    self.add(
                        schema.and_then(|schema| usual_object(self.types, schema)),
                        inner,
                        depth + 1,
                        found,
                    );
                }
                _ => {
                    let route =
                        self.method.route.as_deref().filter(|_| depth <= 1).unwrap_or_default();
                    let is_in_path = route.contains(&format!("{{{name}}}"));
                    found.push(Argument {
                        name: name.clone(),
                        words,
                        value: value.clone(),
                        schema,
                        is_in_path,
                    });
                }
            }
        }
    }
}
