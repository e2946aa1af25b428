//! Tells the sandbox which fields a mock's objects are declared with, so that it can report reads of others.

use std::sync::{Arc, Mutex};

use futures_util::{FutureExt, TryStreamExt};
use serde_json::Value;

use crate::host::Backend;
use crate::sandbox::engine::DECLARED_FIELDS;
use crate::source::{Arguments, Batch, Call, Output, Rows};
use crate::spec::{Kind, Rest, Schema, Types};
use crate::{ApiCall, ApiError, CallContext, Spec};

pub(super) struct Watched {
    pub spec: Spec,
    pub inner: Arc<dyn Backend>,
    pub calls: Mutex<Vec<ApiCall>>,
}

const MAX_CALLS: usize = 1000;

impl Watched {
    pub fn take_calls(&self) -> Vec<ApiCall> {
        self.calls.lock().map(|mut calls| std::mem::take(&mut *calls)).unwrap_or_default()
    }
}

impl Backend for Watched {
    fn prepare(
        &self,
        method: usize,
        arguments: Arguments,
        context: CallContext,
    ) -> Result<Call, ApiError> {
        let spec = self.spec.clone();
        if let Some(mut calls) = self.calls.lock().ok().filter(|calls| calls.len() < MAX_CALLS) {
            calls.push(ApiCall::new(spec.method(method), &arguments));
        }
        let marked = move |answer| match answer {
            Output::Value(mut value) => {
                mark(&mut value, &[&spec.method(method).result], spec.types());
                Output::Value(value)
            }
            Output::Rows(rows) => Output::Rows(Rows::from_batches(rows.map_ok(move |batch| {
                let mut list = Value::Array(batch.into_values());
                mark(&mut list, &[&spec.method(method).result], spec.types());
                Batch::of(if let Value::Array(rows) = list { rows } else { Vec::new() })
            }))),
            document => document,
        };
        Ok(self.inner.prepare(method, arguments, context)?.map(|answer| answer.map(marked)).boxed())
    }
}

/// `value` is of one of `schemas`.
fn mark(value: &mut Value, schemas: &[&Schema], types: &Types) {
    let kinds: Vec<&Kind> =
        schemas.iter().flat_map(|schema| types.alternatives(schema)).map(|it| &it.kind).collect();
    if kinds.contains(&&Kind::Any) {
        return;
    }
    match value {
        Value::Array(items) => {
            let each = |kind: &&'_ Kind| -> Vec<Schema> {
                match kind {
                    Kind::Array(item) => vec![Schema::clone(item)],
                    Kind::Tuple(parts) => parts.clone(),
                    _ => Vec::new(),
                }
            };
            let inner: Vec<Schema> = kinds.iter().flat_map(each).collect();
            let inner: Vec<&Schema> = inner.iter().collect();
            items.iter_mut().for_each(|item| mark(item, &inner, types));
        }
        Value::Object(fields) => {
            let objects = || {
                kinds.iter().filter_map(|kind| {
                    if let Kind::Object(object) = kind { Some(object) } else { None }
                })
            };
            for (name, field) in fields.iter_mut().filter(|(_, it)| it.is_object() || it.is_array())
            {
                let inner =
                    objects().filter_map(|object| match (object.fields.get(name), &object.rest) {
                        (Some(field), _) => Some(&field.schema),
                        (None, Rest::Of(rest)) => Some(&**rest),
                        (None, _) => None,
                    });
                mark(field, &inner.collect::<Vec<_>>(), types);
            }
            if objects().next().is_some()
                && objects().all(|object| !matches!(object.rest, Rest::Of(_)))
            {
                let declared =
                    objects().flat_map(|object| object.fields.keys()).map(String::as_str);
                fields.insert(DECLARED_FIELDS.into(), declared.collect());
            }
        }
        _ => {}
    }
}
