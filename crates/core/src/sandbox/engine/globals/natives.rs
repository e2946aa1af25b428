//! The Rust half of the globals: the `host` object that their modules are given.

use std::cell::RefCell;
use std::rc::Rc;

use rquickjs::{FromJs, Function, IntoJs, Object, Result, Value};

use crate::host::Request;
use crate::limits::Limit;
use crate::sandbox::engine::runtime::Engine;
use crate::sandbox::engine::{Stray, failure};

/// What a waiting timer takes of the memory limit.
const TIMER_BYTES: usize = 128;

/// A native's arguments.
pub(super) struct Given<'a, 'js>(&'a Rc<Engine<'js>>, &'a [Value<'js>]);

impl<'js> Given<'_, 'js> {
    pub fn get<T: FromJs<'js>>(&self, index: usize) -> Result<T> {
        self.0.argument(self.1, index).get()
    }

    pub fn text(&self, index: usize) -> Result<String> {
        self.get::<rquickjs::String>(index)?.to_string_lossy()
    }
}

/// Adds Rust functions to an object.
pub(super) struct Natives<'a, 'js>(pub &'a Rc<Engine<'js>>, pub Object<'js>);

impl<'js> Natives<'_, 'js> {
    pub fn add<T: IntoJs<'js>>(
        &self,
        name: &str,
        body: impl Fn(&Rc<Engine<'js>>, Given<'_, 'js>) -> Result<T> + 'js,
    ) -> Result<()> {
        let function = self.0.function(move |engine, arguments| {
            body(engine, Given(engine, arguments))?.into_js(&engine.ctx)
        });
        self.1.set(name, function?)
    }
}

pub(super) fn add_to_host(engine: &Rc<Engine>) -> Result<()> {
    let host = Natives(engine, engine.prebuilt.host.clone());
    let random = RefCell::new(fastrand::Rng::with_seed(engine.setup.seed));
    host.add("load", |engine, given| engine.module(&given.text(0)?))?;
    host.add("random", move |_, _| Ok(random.borrow_mut().f64()))?;
    host.add("now", |engine, _| Ok(engine.link.borrow_mut().now()))?;
    host.add("log", |engine, given| {
        let logged = engine.link.borrow_mut().log(given.text(0)?);
        logged.map_err(|fault| engine.throw(fault, None, None))
    })?;
    host.add("schedule", |engine, given| {
        if !engine.budget.charge(TIMER_BYTES) {
            return Err(engine.abort(engine.limit(Limit::Memory)));
        }
        let due = given.get::<f64>(0)? as i64;
        let id = engine.next_id();
        let callback = given.get(1)?;
        engine.timers.borrow_mut().insert((due, id), callback);
        Ok(id as f64)
    })?;
    host.add("cancel", |engine, given| {
        engine.take_timer((given.get::<f64>(0)? as i64, given.get::<f64>(1)? as u64));
        Ok(())
    })?;
    if engine.setup.watch {
        host.add("stray", |engine, given| note_stray(engine, given.text(0)?, given.get(1)?))?;
        host.add("forgive", |engine, given| {
            let field = given.text(0)?;
            engine.strays.borrow_mut().retain(|stray| stray.field != field);
            Ok(())
        })?;
    }
    Ok(())
}

fn cursor(given: &Given) -> Result<u64> {
    given.get::<f64>(1).map(|cursor| cursor as u64)
}

/// For `rows.js`.
pub(super) fn rows(host: &Natives) -> Result<()> {
    fn next(given: &Given) -> Result<Request> {
        Ok(Request::Next { rows: cursor(given)?, columns: given.get(2)? })
    }
    host.add("nextRows", |engine, given| engine.request(given.get(0)?, Ok(next(&given)?), 0))?;
    host.add("nextRowsNow", |engine, given| engine.wait_for(given.get(0)?, next(&given)?))?;
    host.add("putOffCollection", |engine, _| {
        engine.put_off_collection();
        Ok(())
    })?;
    host.add("closeRows", |engine, given| {
        engine.wait_for(given.get(0)?, Request::Close { rows: cursor(&given)? })
    })
}

/// For `summarize.js`.
pub(super) fn summarize(host: &Natives) -> Result<()> {
    host.add("summarizeRows", |engine, given| {
        let summary = engine.for_summary(&given.get(2)?, "options")?;
        let request = Request::Summarize { rows: cursor(&given)?, summary };
        let counted: Option<Vec<String>> = given.get(3)?;
        engine.watching.borrow_mut().counted = counted.unwrap_or_default();
        engine.wait_for(given.get(0)?, request)
    })?;
    host.add("summarizeArray", |engine, given| {
        engine.summarize_array(&given.get(0)?, &given.get(1)?, &given.get(2)?)
    })
}

/// Notes a read of an undeclared field if the script itself made it, and not a built-in that probes.
fn note_stray(engine: &Engine, field: String, declared: Vec<String>) -> Result<bool> {
    let stack = failure::here(&engine.ctx).and_then(|site| failure::stack(site.as_value()));
    let stack = stack.unwrap_or_default();
    let reader = stack.lines().skip_while(|frame| !frame.contains("(watch:")).nth(1);
    let at = reader.and_then(failure::frame_position);
    let mut strays = engine.strays.borrow_mut();
    if at.is_some() && strays.len() < 16 {
        strays.push(Stray { field, declared, at });
    }
    Ok(at.is_some())
}

impl<'js> Engine<'js> {
    pub fn take_timer(&self, key: (i64, u64)) -> Option<Function<'js>> {
        self.timers.borrow_mut().remove(&key).inspect(|_| self.budget.refund(TIMER_BYTES))
    }
}
