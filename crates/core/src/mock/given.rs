//! Results that the user or the model gives for methods, in place of the mock's own.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::words::plain;
use crate::host::{Backend, validate};
use crate::source::{Arguments, Batch, Call, Output, Query};
use crate::spec::{Kind, Schema, Types, names};
use crate::{ApiError, CallContext, Error, ErrorKind, Method, Result, Spec};

/// How deep a result is searched for misspelt fields.
const MAX_DEPTH: usize = 8;

/// By the index of their method.
#[derive(Clone, Default)]
pub(super) struct Given(BTreeMap<usize, Arc<Value>>);

fn refused(message: String) -> Error {
    Error::new(ErrorKind::Config, message)
}

fn method_named(spec: &Spec, name: &str) -> Result<usize> {
    let by_other_spelling =
        || spec.find(&name.split('.').map(names::method_name).collect::<Vec<_>>().join("."));
    let own = name.strip_prefix("api.").and_then(|name| spec.find(name));
    spec.find(name).or(own).or_else(by_other_spelling).ok_or_else(|| {
        let advice = match names::nearest(name, spec.methods().map(Method::name)) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "each key must be a method's name as a script writes it after `api.`".into(),
        };
        refused(format!(
            "the mock data names {:?}, which is no method; {advice}",
            crate::text::clip(name, 100)
        ))
    })
}

/// A field that its type lacks, with the absent one that it is nearly spelt as.
fn misspelt<'a>(
    value: &'a Value,
    schema: &'a Schema,
    types: &'a Types,
    depth: usize,
) -> Option<(&'a str, &'a str)> {
    let mut members = types.alternatives(schema);
    members.retain(|it| it.kind != Kind::Null);
    match (value, members.as_slice()) {
        _ if depth > MAX_DEPTH => None,
        (Value::Array(items), [Schema { kind: Kind::Array(item), .. }]) => {
            items.iter().find_map(|it| misspelt(it, item, types, depth + 1))
        }
        (Value::Object(fields), [Schema { kind: Kind::Object(object), .. }]) => {
            fields.iter().find_map(|(name, inner)| {
                let Some(field) = object.fields.get(name) else {
                    let mut absent = object.fields.keys().filter(|it| !fields.contains_key(*it));
                    let is_near = |it: &&String| {
                        name.len() > 3 && strsim::osa_distance(&plain(it), &plain(name)) <= 1
                    };
                    return Some((name.as_str(), absent.find(is_near)?.as_str()));
                };
                misspelt(inner, &field.schema, types, depth + 1)
            })
        }
        _ => None,
    }
}

impl Given {
    /// `results` is an object from a method's name to what it returns.
    pub fn read(spec: &Spec, results: &Value) -> Result<Self> {
        let Value::Object(results) = results else {
            return Err(refused(
                "mock data must be a JSON object from a method's name to what it returns".into(),
            ));
        };
        let mut given = Self::default();
        for (name, value) in results {
            let index = method_named(spec, name)?;
            let name = spec.method(index).name();
            if let Some((wrong, right)) =
                misspelt(value, &spec.method(index).result, spec.types(), 0)
            {
                return Err(refused(format!(
                    "the mock data of api.{name} has the field {wrong:?}; did you mean {right:?}?"
                )));
            }
            if let Some(validator) = spec.result_validator(index) {
                validate::check(validator, value, name).map_err(|breach| {
                    refused(format!(
                        "the mock data does not fit what api.{name} returns: {}",
                        breach.message
                    ))
                })?;
            }
            given.0.insert(index, Arc::new(value.clone()));
        }
        Ok(given)
    }

    pub fn get(&self, method: usize) -> Option<&Value> {
        self.0.get(&method).map(|value| &**value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Value)> {
        self.0.iter().map(|(index, value)| (*index, &**value))
    }

    /// These, and those of `earlier` for the other methods.
    pub fn over(&self, earlier: &Self) -> Self {
        Self(earlier.0.clone().into_iter().chain(self.0.clone()).collect())
    }

    /// The same for a spec in which the methods have other indices, or none.
    pub fn moved(&self, to: impl Fn(usize) -> Option<usize>) -> Self {
        Self(
            self.0.iter().filter_map(|(index, value)| Some((to(*index)?, value.clone()))).collect(),
        )
    }
}

/// A given value as it is. Only a table's rows are held to the call's query.
pub(super) fn answer(
    method: &Method,
    given: &Value,
    arguments: &Arguments,
) -> Result<Output, ApiError> {
    let Some(rows) = given.as_array().filter(|_| method.row().is_some()) else {
        return Ok(Output::Value(given.clone()));
    };
    let query = Query::read(method, arguments)?;
    let mut rows: Vec<Value> =
        rows.iter().filter(|row| query.accepts(|column| &row[column])).cloned().collect();
    query.arrange(&mut rows, |row, column| &row[column]);
    Ok(Output::Rows(Batch::of(rows).into()))
}

/// A mock of the user's own, with given results in place of some of its methods.
pub(super) struct Overridden {
    pub spec: Spec,
    pub given: Given,
    pub inner: Arc<dyn Backend>,
}

impl Backend for Overridden {
    fn prepare(
        &self,
        method: usize,
        arguments: Arguments,
        context: CallContext,
    ) -> Result<Call, ApiError> {
        let Some(given) = self.given.get(method) else {
            return self.inner.prepare(method, arguments, context);
        };
        let answer = answer(self.spec.method(method), given, &arguments);
        Ok(Box::pin(async { answer }))
    }
}
