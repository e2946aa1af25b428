//! JSON to the engine's values.

use std::rc::Rc;

use rquickjs::{Array, Ctx, Error, Function, Object, Result, Value, qjs};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::from_js::{MAX_DEPTH, MAX_EXACT};
use super::runtime::Engine;
use crate::ErrorKind;
use crate::host::Fault;
use crate::host::validate::push_step;
use crate::source::Batch;

/// On the mock, an object may list the fields of its schema under this key. Reads of others are reported.
pub const DECLARED_FIELDS: &str = "\0fields";

/// Why a value cannot enter, and the path to it from the inside out.
pub(super) struct Harm(pub String, pub Vec<String>);

impl Harm {
    pub fn explain(self, root: &str) -> String {
        let mut path = root.to_owned();
        self.1.iter().rev().for_each(|step| push_step(&mut path, step));
        format!("{path} {}", self.0)
    }
}

pub(super) enum Refusal {
    Engine(Error),
    Harm(Harm),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl Refusal {
    pub fn inside(mut self, step: impl ToString) -> Self {
        if let Self::Harm(Harm(_, path)) = &mut self {
            path.push(step.to_string());
        }
        self
    }
}

pub(super) type Built<'js> = std::result::Result<Value<'js>, Refusal>;
pub(super) type Imported<'js> = Result<std::result::Result<Value<'js>, Harm>>;

pub(super) struct Builder<'a, 'js> {
    engine: &'a Rc<Engine<'js>>,
    keys: FxHashMap<&'a str, Rc<Key<'js>>>,
    /// Short texts repeat down a column, and one copy serves them all.
    texts: FxHashMap<&'a str, Value<'js>>,
}

impl<'js> Engine<'js> {
    pub fn import(self: &Rc<Self>, json: &Json, root: &str) -> Result<Value<'js>> {
        let harmed =
            |harm: Harm| self.throw(Fault::new(ErrorKind::Value, harm.explain(root)), None, None);
        self.try_import(json)?.map_err(harmed)
    }

    pub fn try_import(self: &Rc<Self>, json: &Json) -> Imported<'js> {
        sort_out(self.builder().value(json, 0))
    }

    pub fn try_import_batch(self: &Rc<Self>, batch: &Batch) -> Imported<'js> {
        let mut builder = self.builder();
        sort_out(if batch.columns.is_empty() {
            builder.array(&batch.cells, 0)
        } else {
            builder.rows(batch)
        })
    }

    pub fn builder<'a>(self: &'a Rc<Self>) -> Builder<'a, 'js> {
        Builder { engine: self, keys: FxHashMap::default(), texts: FxHashMap::default() }
    }
}

pub(super) fn sort_out(built: Built) -> Imported {
    match built {
        Ok(value) => Ok(Ok(value)),
        Err(Refusal::Harm(harm)) => Ok(Err(harm)),
        Err(Refusal::Engine(error)) => Err(error),
    }
}

impl<'a, 'js> Builder<'a, 'js> {
    pub fn value(&mut self, json: &'a Json, depth: usize) -> Built<'js> {
        let ctx = || self.engine.ctx.clone();
        let harm = |why: String| Err(Refusal::Harm(Harm(why, Vec::new())));
        Ok(match json {
            Json::Null => Value::new_null(ctx()),
            Json::Bool(flag) => Value::new_bool(ctx(), *flag),
            Json::Number(number) => match number.as_i128() {
                Some(whole) if whole.unsigned_abs() > MAX_EXACT.into() => {
                    return harm(format!(
                        "is {number}, which a JavaScript number would round; send it as a string"
                    ));
                }
                _ => Value::new_number(ctx(), number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => self.text(text)?,
            _ if depth >= MAX_DEPTH => return harm(format!("nests more than {MAX_DEPTH} deep")),
            Json::Array(items) => self.array(items, depth)?,
            Json::Object(fields) => {
                let declared =
                    self.engine.setup.watch.then(|| fields.get(DECLARED_FIELDS)).flatten();
                let object = self.object(declared)?;
                for (name, field) in fields {
                    if declared.is_none() || name != DECLARED_FIELDS {
                        let value = self.value(field, depth + 1).map_err(|why| why.inside(name))?;
                        self.define(&object, name, &value)?;
                    }
                }
                object.into_value()
            }
        })
    }

    pub fn define(
        &mut self,
        object: &Object<'js>,
        name: &'a str,
        value: &Value<'js>,
    ) -> Result<()> {
        self.key(name)?.define(object, value)
    }

    fn array(&mut self, items: &'a [Json], depth: usize) -> Built<'js> {
        let array = Array::new(self.engine.ctx.clone())?;
        for (index, item) in items.iter().enumerate() {
            array.set(index, self.value(item, depth + 1).map_err(|why| why.inside(index))?)?;
        }
        Ok(array.into_value())
    }

    fn rows(&mut self, Batch { columns, cells }: &'a Batch) -> Built<'js> {
        let keys = columns.iter().map(|name| self.key(name)).collect::<Result<Vec<_>>>()?;
        let _shapes = self.shapes(&keys, cells.len())?;
        let array = Array::new(self.engine.ctx.clone())?;
        for (index, cells) in cells.chunks(columns.len()).enumerate() {
            let row = self.object(None)?;
            for ((key, name), cell) in keys.iter().zip(columns).zip(cells) {
                let value = self.value(cell, 2).map_err(|why| why.inside(name).inside(index))?;
                key.define(&row, &value)?;
            }
            array.set(index, row)?;
        }
        Ok(array.into_value())
    }

    /// An object with the first key, one with the first two, and so on. While these live, the engine
    /// finds a row's layout at each step. Otherwise it builds and drops those layouts for every row.
    fn shapes(&self, keys: &[Rc<Key<'js>>], cells: usize) -> Result<Vec<Object<'js>>> {
        let is_worth_it = keys.len() * keys.len() < cells;
        let start = |length: usize| {
            let object = self.object(None)?;
            keys[..length]
                .iter()
                .try_for_each(|key| key.define(&object, &self.engine.undefined()))?;
            Ok(object)
        };
        (0..keys.len()).filter(|_| is_worth_it).map(start).collect()
    }

    fn object(&self, declared: Option<&Json>) -> Result<Object<'js>> {
        let ctx = self.engine.ctx.clone();
        let Some(declared) = declared else { return Object::new(ctx) };
        let watcher: Function = self.engine.module("watch")?.get()?;
        Object::new_proto(ctx, Some(&watcher.call((declared.to_string(),))?))
    }

    fn key(&mut self, name: &'a str) -> Result<Rc<Key<'js>>> {
        if let Some(key) = self.keys.get(name) {
            return Ok(key.clone());
        }
        let key = Rc::new(Key::new(self.engine.ctx.clone(), name)?);
        if self.keys.len() < 4096 {
            self.keys.insert(name, key.clone());
        }
        Ok(key)
    }

    fn text(&mut self, text: &'a str) -> Result<Value<'js>> {
        let short = text.len() <= 24;
        if let Some(known) = short.then(|| self.texts.get(text)).flatten() {
            return Ok(known.clone());
        }
        let value = rquickjs::String::from_str(self.engine.ctx.clone(), text)?.into_value();
        if short && self.texts.len() < 4096 {
            self.texts.insert(text, value.clone());
        }
        Ok(value)
    }
}

/// A field's name. The safe way to define a field costs a tenth of the time of reading a large table.
struct Key<'js>(Ctx<'js>, qjs::JSAtom);

impl<'js> Key<'js> {
    fn new(ctx: Ctx<'js>, name: &str) -> Result<Self> {
        let name = rquickjs::String::from_str(ctx.clone(), name)?;
        // SAFETY: the string is a live value of this context, and is only borrowed.
        match unsafe { qjs::JS_ValueToAtom(ctx.as_raw().as_ptr(), name.as_raw()) } {
            qjs::JS_ATOM_NULL => Err(Error::Exception),
            atom => Ok(Self(ctx, atom)),
        }
    }

    /// Assigning would run setters, and `__proto__` is one.
    fn define(&self, object: &Object<'js>, value: &Value<'js>) -> Result<()> {
        let ctx = self.0.as_raw().as_ptr();
        let none = qjs::JS_UNDEFINED;
        let has = qjs::JS_PROP_HAS_VALUE
            | qjs::JS_PROP_HAS_CONFIGURABLE
            | qjs::JS_PROP_HAS_WRITABLE
            | qjs::JS_PROP_HAS_ENUMERABLE;
        let flags = (has | qjs::JS_PROP_C_W_E | qjs::JS_PROP_THROW) as qjs::c_int;
        // SAFETY: the atom and both values are live in this context, and the engine takes its own references.
        let status = unsafe {
            qjs::JS_DefineProperty(ctx, object.as_raw(), self.1, value.as_raw(), none, none, flags)
        };
        if status < 0 { Err(Error::Exception) } else { Ok(()) }
    }
}

impl Drop for Key<'_> {
    fn drop(&mut self) {
        // SAFETY: this owns one reference to the atom, and keeps its context alive.
        unsafe { qjs::JS_FreeAtom(self.0.as_raw().as_ptr(), self.1) }
    }
}
