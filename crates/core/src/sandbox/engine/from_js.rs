//! The engine's values to JSON. What JSON cannot hold is reported with its path.

use std::rc::Rc;

use rquickjs::{Atom, Coerced, Error, Function, Object, Result, Type, Value};
use serde_json::{Map, Value as Json};

use super::runtime::{Engine, address};
use crate::ErrorKind;
use crate::host::Fault;
use crate::host::validate::push_step;
use crate::limits::Limit;

/// Levels of nesting in a value, either way.
pub const MAX_DEPTH: usize = 100;
/// Up to here, a JavaScript number holds every whole number.
pub(super) const MAX_EXACT: u64 = 1 << 53;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// A person reads it, and is better served by null and a warning than by nothing.
    Result,
    /// A method acts on it, so it is exact or refused. Counted from 0.
    Argument(usize),
    /// The same for what `summarize` is given.
    Summary,
}

pub(super) struct Exported {
    pub json: Json,
    /// What the copy took of the memory limit, to be refunded when the host is done with it.
    pub held: usize,
}

enum Step<'js> {
    Index(usize),
    Key(Atom<'js>),
}

struct Walker<'a, 'js> {
    engine: &'a Rc<Engine<'js>>,
    root: &'a str,
    purpose: Purpose,
    path: Vec<Step<'js>>,
    ancestors: Vec<usize>,
    size: usize,
    held: usize,
}

impl<'js> Engine<'js> {
    /// `root` is "result", or the name of the method whose argument this is.
    pub fn export(
        self: &Rc<Self>,
        value: &Value<'js>,
        root: &str,
        purpose: Purpose,
    ) -> Result<Exported> {
        let mut walker = Walker {
            engine: self,
            root,
            purpose,
            path: Default::default(),
            ancestors: Default::default(),
            size: Default::default(),
            held: Default::default(),
        };
        let json = walker.value(value).inspect_err(|_| self.budget.refund(walker.held))?;
        Ok(Exported { json, held: walker.held })
    }
}

impl<'js> Walker<'_, 'js> {
    fn value(&mut self, value: &Value<'js>) -> Result<Json> {
        self.spend(4, size_of::<Json>())?;
        match value.type_of() {
            Type::Undefined | Type::Uninitialized if !self.path.is_empty() => {
                self.alter("is undefined", "null").map(|()| Json::Null)
            }
            Type::Undefined | Type::Uninitialized | Type::Null => Ok(Json::Null),
            Type::Bool => Ok(value.as_bool().into()),
            Type::Int => Ok(value.as_int().into()),
            Type::Float => self.float(value.as_float().unwrap_or(f64::NAN)),
            Type::String => Ok(self.text(&value.get()?)?.into()),
            Type::BigInt => {
                let Coerced(digits): Coerced<String> = value.get()?;
                let whole =
                    digits.parse::<i64>().map(Json::from).or(digits.parse::<u64>().map(Json::from));
                whole.map_err(|_| self.refuse("is a BigInt beyond 64 bits; use String() on it"))
            }
            Type::Function | Type::Constructor => {
                Err(self.refuse_for_good("is a function; call it, or leave it out"))
            }
            Type::Promise => Err(self
                .refuse_for_good("is a promise; await it, or use Promise.all on a list of them")),
            _ => match value.as_object() {
                Some(object) => self.nested(object),
                None => Err(self.refuse("is a symbol; use a string")),
            },
        }
    }

    fn float(&mut self, number: f64) -> Result<Json> {
        if !number.is_finite() {
            let name = number.to_string().replace("inf", "Infinity");
            return self.alter(&format!("is {name}"), "null").map(|()| Json::Null);
        }
        self.spend(12, 0)?;
        let whole = number.fract() == 0.0 && number.abs() <= MAX_EXACT as f64;
        Ok(if whole { (number as i64).into() } else { number.into() })
    }

    fn text(&mut self, text: &rquickjs::String<'js>) -> Result<String> {
        let text = match text.to_string() {
            Ok(text) => text,
            Err(Error::Exception) => return Err(Error::Exception),
            Err(_) => {
                self.alter("holds half of a character (a lone surrogate)", "U+FFFD")?;
                self.helper("wellFormed")?.call((text.clone(),))?
            }
        };
        self.spend(text.len(), text.len())?;
        Ok(text)
    }

    fn nested(&mut self, object: &Object<'js>) -> Result<Json> {
        let identity = address(object.as_value());
        if self.ancestors.contains(&identity) {
            return Err(
                self.refuse_for_good("refers back to what holds it (a cycle); use an id there")
            );
        }
        if self.ancestors.len() >= MAX_DEPTH {
            return Err(self.refuse(&format!("nests more than {MAX_DEPTH} deep; flatten it")));
        }
        self.ancestors.push(identity);
        let plain = || !object.is_proxy() && object.get_prototype() == self.engine.object_prototype;
        let json = if object.is_array() {
            self.array(object)
        } else if plain() && !object.contains_key("toJSON")? {
            self.fields(object)
        } else {
            self.special(object)
        };
        self.ancestors.pop();
        json
    }

    /// A `Date`, a `Map`, an instance of a class: whatever needs JavaScript to say what it is.
    fn special(&mut self, object: &Object<'js>) -> Result<Json> {
        let verdict: Object = self.helper("simplify")?.call((object.clone(),))?;
        if let Some(why) = verdict.get::<_, Option<String>>("refuse")? {
            return Err(self.refuse(&why));
        }
        if let Some(why) = verdict.get::<_, Option<String>>("notData")? {
            return Err(self.refuse_for_good(&why));
        }
        if let Some(why) = verdict.get::<_, Option<String>>("lost")? {
            return self.alter(&why, "null").map(|()| Json::Null);
        }
        match verdict.get::<_, Option<Object>>("fields")? {
            Some(fields) => self.fields(&fields),
            None => self.value(&verdict.get("value")?),
        }
    }

    fn array(&mut self, array: &Object<'js>) -> Result<Json> {
        let length = array.get::<_, f64>("length")? as usize;
        let mut items = Vec::with_capacity(length.min(1 << 16));
        for index in 0..length {
            self.path.push(Step::Index(index));
            items.push(self.value(&array.get(index as u32)?)?);
            self.path.pop();
        }
        Ok(items.into())
    }

    fn fields(&mut self, object: &Object<'js>) -> Result<Json> {
        let mut fields = Map::new();
        for entry in object.props::<Atom, Value>() {
            let (key, value) = entry?;
            if value.is_undefined() {
                continue;
            }
            self.path.push(Step::Key(key.clone()));
            self.spend(0, 48)?;
            let name = self.text(&key.to_js_string()?)?;
            fields.insert(name, self.value(&value)?);
            self.path.pop();
        }
        Ok(fields.into())
    }

    fn helper(&self, name: &str) -> Result<Function<'js>> {
        self.engine.module("values")?.get::<Object>()?.get(name)
    }

    fn spend(&mut self, size: usize, memory: usize) -> Result<()> {
        let engine = self.engine;
        self.size += size;
        if self.size > engine.setup.limits.result_size {
            return Err(engine.abort(engine.limit(Limit::ResultSize)));
        }
        if !engine.budget.charge(memory) {
            return Err(engine.abort(engine.limit(Limit::Memory)));
        }
        self.held += memory;
        Ok(())
    }

    fn place(&self) -> String {
        let mut path = match self.purpose {
            Purpose::Result => self.root.to_owned(),
            Purpose::Summary => format!("summarize: {}", self.root),
            Purpose::Argument(index) => format!("api.{}: arguments[{index}]", self.root),
        };
        for step in &self.path {
            match step {
                Step::Index(index) => push_step(&mut path, &index.to_string()),
                Step::Key(key) => push_step(&mut path, &key.to_string_lossy().unwrap_or_default()),
            }
        }
        path
    }

    fn refuse(&self, why: &str) -> Error {
        let fault = Fault::new(ErrorKind::Value, format!("{} {why}", self.place()));
        self.engine.throw(fault, None, None)
    }

    /// For what no other data would have cured.
    fn refuse_for_good(&self, why: &str) -> Error {
        let mut fault = Fault::new(ErrorKind::Value, format!("{} {why}", self.place()));
        fault.0.mistake = Some(crate::error::Mistake::NotData);
        self.engine.throw(fault, None, None)
    }

    /// Lets a result through with a warning, and refuses an argument.
    fn alter(&self, why: &str, replacement: &str) -> Result<()> {
        if self.purpose != Purpose::Result {
            return Err(self.refuse(why));
        }
        self.engine.altered.get_or_init(|| format!("{} {why}", self.place()));
        if self.engine.warnings.borrow().len() <= 10 {
            self.engine.warn(format!("{} {why}, which became {replacement}", self.place()));
        }
        Ok(())
    }
}
