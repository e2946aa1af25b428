//! One run: the runtime, and the loop that drives it until the script has an answer.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::ffi::CStr;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rquickjs::promise::PromiseState;
use rquickjs::{
    Context, Ctx, Exception, Function, Object, Persistent, Promise, Runtime, Value, qjs,
};
use rustc_hash::FxHashMap;

use super::budget::Budget;
use super::bytecode::evaluate;
use super::calls::Pending;
use super::from_js::Purpose;
use super::globals::Prebuilt;
use super::pristine::Pristine;
use super::{Ending, Halt, RunSetup, ScriptError, Stray, WriteSite, failure, globals};
use crate::ErrorKind;
use crate::host::{Link, Outcome};

/// The name of the script in stack traces.
pub(super) const SCRIPT: &CStr = c"script";

/// Rejected promises that nothing handles so far, by address, with their reasons.
type Rejections = Rc<RefCell<IndexMap<usize, [Persistent<Value<'static>>; 3]>>>;

/// A run's state. Functions given to JavaScript hold it weakly, so that it is freed before the engine is restored.
pub(super) struct Engine<'js> {
    pub ctx: Ctx<'js>,
    pub setup: RunSetup,
    pub budget: Rc<Budget>,
    pub link: RefCell<Box<dyn Link>>,
    /// What ends the run, whatever the script catches.
    pub fatal: Rc<RefCell<Option<ScriptError>>>,
    pub warnings: RefCell<Vec<String>>,
    pub altered: OnceCell<String>,
    pub strays: RefCell<Vec<Stray>>,
    pub last_id: Cell<u64>,
    pub pending: RefCell<FxHashMap<u64, Pending<'js>>>,
    /// Answers to pending requests that came while the script was blocked on another.
    pub early: RefCell<VecDeque<(u64, Outcome)>>,
    /// By the whole millisecond at which they are due, then by id.
    pub timers: RefCell<BTreeMap<(i64, u64), Function<'js>>>,
    /// The errors made from the host's faults, by address.
    pub faults: RefCell<FxHashMap<usize, (Value<'js>, ScriptError)>>,
    /// The last thing thrown that has no stack of its own, and an error made at that place.
    pub thrown: RefCell<Option<(Value<'js>, Exception<'js>)>>,
    /// The last thing that the script threw of its own accord.
    pub raised: RefCell<Option<Value<'js>>>,
    /// On the mock: each method that wrote, with the places that called it.
    pub write_sites: RefCell<IndexSet<WriteSite>>,
    pub watching: RefCell<globals::Watching<'js>>,
    pub modules: RefCell<FxHashMap<&'static str, Value<'js>>>,
    pub functions: RefCell<FxHashMap<usize, Function<'js>>>,
    pub prebuilt: Prebuilt<'js>,
    pub object_prototype: Option<Object<'js>>,
}

/// Runs a setup to its end, and calls `finish` before the engine is restored, which after a large run can be slow.
pub fn run(setup: RunSetup, link: Box<dyn Link>, halt: Halt, finish: impl FnOnce(Ending)) {
    let limits = setup.limits;
    let budget = Budget::new(&limits, halt);
    let fatal = Rc::new(RefCell::new(None));
    let rejections = Rejections::default();
    let prepare = {
        let budget = budget.clone();
        let fatal = fatal.clone();
        let rejections = rejections.clone();
        move |context: &Context| {
            guard(context, limits.stack, budget, fatal);
            track(context.runtime(), rejections);
        }
    };
    let mut finish = Some(finish);
    Pristine::run(budget.clone(), prepare, |ctx, prebuilt| {
        // Moved here, so that no owner of its values outlives the run, after a panic too.
        let rejections = rejections;
        let engine = Rc::new(Engine {
            object_prototype: Object::new(ctx.clone()).ok().and_then(|empty| empty.get_prototype()),
            ctx,
            watching: globals::Watching::new(&setup),
            setup,
            budget,
            link: RefCell::new(link),
            fatal,
            warnings: RefCell::default(),
            altered: OnceCell::new(),
            strays: RefCell::default(),
            last_id: Cell::default(),
            pending: RefCell::default(),
            early: RefCell::default(),
            timers: RefCell::default(),
            faults: RefCell::default(),
            thrown: RefCell::default(),
            raised: RefCell::default(),
            write_sites: RefCell::default(),
            modules: RefCell::default(),
            functions: RefCell::default(),
            prebuilt,
        });
        let result = engine.drive(&rejections).map_err(|failure| engine.overruled(failure));
        engine.link.borrow_mut().wind_down();
        let ending = Ending {
            result,
            altered: engine.altered.get().cloned(),
            warnings: engine.warnings.take(),
            strays: engine.strays.take(),
            write_sites: engine.write_sites.take().into_iter().collect(),
            watched: engine.watch_report(),
        };
        if let Some(finish) = finish.take() {
            finish(ending);
        }
    });
    if let Some(finish) = finish {
        finish(ScriptError::from(limits.reached(crate::limits::Limit::Memory)).into());
    }
}

fn guard(
    context: &Context,
    stack: usize,
    budget: Rc<Budget>,
    fatal: Rc<RefCell<Option<ScriptError>>>,
) {
    let runtime = context.runtime();
    let raw = context.get_runtime_ptr();
    runtime.set_max_stack_size(stack.clamp(64 << 10, super::STACK));
    let mut interrupted = false;
    runtime.set_interrupt_handler(Some(Box::new(move || {
        let stop = budget.spent().is_some() || fatal.borrow().is_some();
        if stop && std::mem::replace(&mut interrupted, true) {
            // A promise's executor swallows the interrupt. With no stack, none can be entered again.
            // SAFETY: the runtime owns this handler, and calls it on its own thread.
            unsafe { qjs::JS_SetMaxStackSize(raw, 1) };
        }
        stop
    })));
}

fn track(runtime: &Runtime, rejections: Rejections) {
    runtime.set_host_promise_rejection_tracker(Some(Box::new(
        move |ctx, promise, reason, handled| {
            let key = address(&promise);
            if handled {
                rejections.borrow_mut().swap_remove(&key);
            } else {
                let site = if reason.is_error() { None } else { failure::here(&ctx) };
                let site = site.map_or_else(|| reason.clone(), Exception::into_value);
                let kept = [promise, reason, site].map(|value| Persistent::save(&ctx, value));
                rejections.borrow_mut().insert(key, kept);
            }
        },
    )));
}

/// An object's identity, for as long as it is kept alive.
pub(super) fn address(object: &Value) -> usize {
    // SAFETY: this only reads the value's bits.
    unsafe { qjs::JS_VALUE_GET_PTR(object.as_raw()) as usize }
}

impl<'js> Engine<'js> {
    fn drive(self: &Rc<Self>, rejections: &Rejections) -> Result<serde_json::Value, ScriptError> {
        let script = self.compile()?;
        let main = self.start(&script).map_err(|error| self.caught(error))?;
        loop {
            self.run_jobs()?;
            let state = main.state();
            if let Some(Err(error)) = main.result::<Value>() {
                return Err(self.caught(error));
            }
            // Timers keep a script alive only until it has its result; calls are always seen through.
            let timer = self.timers.borrow().keys().next().copied();
            let timer = timer.filter(|_| state == PromiseState::Pending);
            if timer.is_none() && self.pending.borrow().is_empty() {
                break;
            }
            let early = self.early.borrow_mut().pop_front();
            let arrived =
                early.or_else(|| self.link.borrow_mut().wait(timer.map(|(due, _)| due as f64)));
            self.stopped()?;
            let step = match (arrived, timer) {
                (Some((id, outcome)), _) => self.settle(id, outcome),
                (None, Some(key)) => {
                    self.take_timer(key).map_or(Ok(()), |callback| callback.call(()))
                }
                (None, None) => Ok(()),
            };
            step.map_err(|error| self.caught(error))?;
        }
        let unhandled = rejections.borrow_mut().shift_remove_index(0);
        if let Some((_, [_, reason, site])) = unhandled
            && let (Ok(reason), Ok(site)) = (reason.restore(&self.ctx), site.restore(&self.ctx))
        {
            let mut failure = self.describe(reason);
            failure.at = failure.at.or_else(|| failure::position(&site));
            failure.message += " (in a promise that nothing awaited)";
            return Err(failure);
        }
        let Some(Ok(value)) = main.result::<Value>() else {
            let message =
                "the script can never finish: it waits for a promise that nothing will settle";
            return Err(ScriptError::new(ErrorKind::Exception, message));
        };
        let value =
            self.export(&value, "result", Purpose::Result).map_err(|error| self.caught(error))?;
        if let count @ 1.. = self.timers.borrow().len() {
            self.warn(format!("the script ended before {count} timer(s) fired"));
        }
        self.stopped()?;
        Ok(value.json)
    }

    fn compile(self: &Rc<Self>) -> Result<Function<'js>, ScriptError> {
        let evaluate =
            |source: &str| evaluate(&self.ctx, SCRIPT, source).map_err(|error| self.caught(error));
        let script = evaluate(&self.setup.javascript).map_err(|failure| match failure.kind {
            ErrorKind::Exception => {
                let pattern =
                    self.setup.patterns.iter().position(|pattern| evaluate(pattern).is_err());
                ScriptError { kind: ErrorKind::Syntax, pattern, ..failure }
            }
            _ => failure,
        })?;
        script.get().map_err(|error| self.caught(error))
    }

    fn start(self: &Rc<Self>, script: &Function<'js>) -> rquickjs::Result<Promise<'js>> {
        globals::install(self)?;
        let globals = self.ctx.globals();
        let api = self.api()?;
        for name in self.setup.api_name.as_deref().into_iter().chain(["api"]) {
            globals.set(name, api.clone())?;
        }
        for (name, value) in &self.setup.globals {
            globals.set(name, self.import(value, name)?)?;
        }
        for helpers in &self.setup.helpers {
            self.foreign(helpers)?.call::<_, Value>(())?;
        }
        if self.setup.marks {
            let mark = self.function(|engine, arguments| {
                let number: f64 = engine.argument(arguments, 0).get()?;
                engine.link.borrow_mut().mark(number as u64);
                Ok(engine.undefined())
            })?;
            globals.set("standinMark", mark)?;
        }
        let note_throw = self.function(|engine, arguments| {
            let value = engine.argument(arguments, 0);
            if engine.argument(arguments, 1).as_bool() == Some(true) {
                engine.raised.replace(Some(value.clone()));
            }
            if !value.is_error() {
                engine.thrown.replace(failure::here(&engine.ctx).map(|site| (value.clone(), site)));
            }
            Ok(value)
        })?;
        script.call((note_throw,))
    }

    /// A function of the host's own, whose lines are not the script's.
    pub fn foreign(&self, javascript: &str) -> rquickjs::Result<Function<'js>> {
        evaluate(&self.ctx, c"host", javascript)?.get()
    }

    fn run_jobs(self: &Rc<Self>) -> Result<(), ScriptError> {
        loop {
            self.stopped()?;
            let mut context = std::ptr::null_mut();
            // SAFETY: the context is live and locked, and is the runtime's only one.
            let done = unsafe {
                qjs::JS_ExecutePendingJob(
                    qjs::JS_GetRuntime(self.ctx.as_raw().as_ptr()),
                    &raw mut context,
                )
            };
            match done {
                0 => return Ok(()),
                1.. => {}
                _ => return Err(self.caught(rquickjs::Error::Exception)),
            }
        }
    }

    /// For a script that gathers a table's rows. They are no garbage, and the collector would go through them again and again.
    pub fn put_off_collection(&self) {
        let wanted =
            (self.budget.used() + (8 << 20)).saturating_mul(2).min(self.setup.limits.memory / 2);
        // SAFETY: the context is live and locked.
        unsafe {
            let runtime = qjs::JS_GetRuntime(self.ctx.as_raw().as_ptr());
            qjs::JS_SetGCThreshold(
                runtime,
                qjs::JS_GetGCThreshold(runtime).max(wanted as qjs::size_t),
            );
        }
    }

    pub fn argument(&self, arguments: &[Value<'js>], index: usize) -> Value<'js> {
        arguments.get(index).cloned().unwrap_or_else(|| self.undefined())
    }

    pub fn undefined(&self) -> Value<'js> {
        Value::new_undefined(self.ctx.clone())
    }

    pub fn next_id(&self) -> u64 {
        self.last_id.set(self.last_id.get() + 1);
        self.last_id.get()
    }

    pub fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        match warnings.len() {
            ..10 => warnings.push(warning),
            10 => warnings.push("more warnings like these are left out".into()),
            _ => {}
        }
    }
}
