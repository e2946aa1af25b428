//! What a script has besides the language. Each part is a JavaScript module, loaded at its first use.
//!
//! A module's default export is a function of `host` (see `host.d.ts`), which no script can reach.

mod date;
mod decimal;
#[cfg(feature = "intl")]
mod intl;
mod lines;
mod meaning;
mod natives;
mod summarize;
mod web;

use std::rc::Rc;
use std::sync::OnceLock;

use rquickjs::module::WriteOptions;
use rquickjs::{Context, Ctx, Error, Function, Module, Object, Result, Runtime, Value};

pub(super) use meaning::Watching;

use super::runtime::Engine;

struct Source {
    name: &'static str,
    text: &'static str,
    bytecode: OnceLock<Option<Vec<u8>>>,
}

macro_rules! sources {
    ($($name:literal),* $(,)?) => {
        static SOURCES: [Source; [$($name),*].len()] = [$(
            Source { name: $name, text: include_str!(concat!($name, ".js")), bytecode: OnceLock::new() }
        ),*];
    };
}

sources![
    "ambient",
    "clone",
    "encoding",
    "meaning",
    "rows",
    "url",
    "boot",
    "console",
    "inspect",
    "spread",
    "summarize",
    "timers",
    "values",
    "watch",
    "where",
    "date/date",
    "date/text",
    "decimal/decimal",
    "intl/collator",
    "intl/data",
    "intl/date-pattern",
    "intl/date-time",
    "intl/decimal",
    "intl/intl",
    "intl/methods",
    "intl/number",
    "intl/number-options",
    "intl/options",
    "intl/zone-name",
];

impl Source {
    /// Compiled once for the process, in a runtime of its own so that no run's limits apply.
    fn bytecode(&self) -> Option<&[u8]> {
        let compile = || {
            let context = Context::full(&Runtime::new().ok()?).ok()?;
            context.with(|ctx| {
                let options = WriteOptions { strip_source: true, ..WriteOptions::default() };
                Module::declare(ctx, self.name, self.text).ok()?.write(options).ok()
            })
        };
        self.bytecode.get_or_init(compile).as_deref()
    }
}

/// Those that most functions need. None may call a native while it is being loaded.
const PRELOADED: [&str; 4] = ["meaning", "decimal/decimal", "values", "rows"];

/// What is there before any run.
pub(super) struct Prebuilt<'js> {
    /// It has no natives yet: each run adds its own.
    pub host: Object<'js>,
    /// What some modules give.
    pub modules: Vec<(&'static str, Value<'js>)>,
}

fn source(name: &str) -> Result<&'static Source> {
    SOURCES.iter().find(|source| source.name == name).ok_or(Error::Unknown)
}

fn load<'js>(name: &str, host: &Object<'js>) -> Result<Value<'js>> {
    let bytecode = source(name)?.bytecode().ok_or(Error::Unknown)?;
    // SAFETY: this process compiled these bytes from our own source, and never frees them.
    let (module, _) = unsafe { Module::load(host.ctx().clone(), bytecode) }?.eval()?;
    module.get::<_, Function>("default")?.call((host.clone(),))
}

pub(super) fn prebuild<'js>(ctx: &Ctx<'js>) -> Result<Prebuilt<'js>> {
    let host = Object::new(ctx.clone())?;
    load("boot", &host)?;
    let names = PRELOADED.into_iter();
    let modules = names.map(|name| Ok((name, load(name, &host)?))).collect::<Result<_>>()?;
    Ok(Prebuilt { host, modules })
}

pub(super) fn install(engine: &Rc<Engine>) -> Result<()> {
    natives::add_to_host(engine)?;
    let math: Object = engine.ctx.globals().get("Math")?;
    math.set("random", engine.prebuilt.host.get::<_, Value>("random")?)
}

impl<'js> Engine<'js> {
    /// What the module of this name gives.
    pub fn module(self: &Rc<Self>, name: &str) -> Result<Value<'js>> {
        if let Some(loaded) = self.modules.borrow().get(name) {
            return Ok(loaded.clone());
        }
        match name {
            "date/natives" => return date::natives(self).map(Into::into),
            #[cfg(feature = "intl")]
            "intl/natives" => return intl::natives(self).map(Into::into),
            #[cfg(not(feature = "intl"))]
            "intl/natives" => {
                let message =
                    "Intl, localeCompare and the toLocale… methods need standin's `intl` feature";
                return Err(rquickjs::Exception::throw_range(&self.ctx, message));
            }
            _ => {}
        }
        let name = source(name)?.name;
        let host = natives::Natives(self, self.prebuilt.host.clone());
        match name {
            "rows" => natives::rows(&host)?,
            "summarize" => natives::summarize(&host)?,
            "decimal/decimal" => decimal::natives(&host)?,
            "meaning" => meaning::natives(&host)?,
            "url" => web::url(&host)?,
            "encoding" => web::encoding(&host)?,
            _ => {}
        }
        let preloaded = self.prebuilt.modules.iter().find(|(own, _)| *own == name);
        let loaded = preloaded.map_or_else(|| load(name, &host.1), |(_, it)| Ok(it.clone()))?;
        self.modules.borrow_mut().insert(name, loaded.clone());
        Ok(loaded)
    }
}
