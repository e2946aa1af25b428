//! What a script threw, and where, as a [`ScriptError`].

use std::rc::Rc;

use rquickjs::{Ctx, Error, Exception, Function, Value, qjs};

use super::ScriptError;
use super::runtime::{Engine, SCRIPT, address};
use crate::ErrorKind;
use crate::error::Mistake;
use crate::host::Fault;
use crate::limits::Limit;

const MAX_MESSAGE: usize = 4000;

/// An error that only marks the place where the script is now.
pub(super) fn here<'js>(ctx: &Ctx<'js>) -> Option<Exception<'js>> {
    Exception::from_message(ctx.clone(), "").inspect_err(|_| _ = ctx.catch()).ok()
}

/// The innermost place of the script in an error's stack.
pub(super) fn position(error: &Value) -> Option<(u32, u32)> {
    stack(error)?.lines().find_map(frame_position)
}

pub(super) fn stack(error: &Value) -> Option<String> {
    let stack = error.as_object().filter(|_| error.is_error())?.get::<_, Option<String>>("stack");
    stack.inspect_err(|_| _ = error.ctx().catch()).ok()?
}

pub(super) fn frame_position(frame: &str) -> Option<(u32, u32)> {
    let mut parts = frame.trim_end_matches(')').rsplitn(3, ':');
    let column = parts.next()?.parse().ok()?;
    let line = parts.next()?.parse().ok()?;
    parts.next()?.ends_with(SCRIPT.to_str().ok()?).then_some((line, column))
}

/// QuickJS gives its own errors no codes, so this is the one place that reads their wording.
fn mistake_in(thrown: &str) -> Option<Mistake> {
    let is_uncallable = thrown.contains("not a function") || thrown.contains("not a constructor");
    if thrown.starts_with("ReferenceError") {
        Some(Mistake::UnknownName)
    } else if thrown.starts_with("TypeError") && is_uncallable {
        Some(Mistake::NotCallable)
    } else {
        None
    }
}

impl<'js> Engine<'js> {
    /// Fails once the run must end.
    pub fn stopped(&self) -> Result<(), ScriptError> {
        if let Some(fatal) = &*self.fatal.borrow() {
            return Err(fatal.clone());
        }
        self.budget.spent().map_or(Ok(()), |limit| Err(self.limit(limit)))
    }

    pub fn limit(&self, limit: Limit) -> ScriptError {
        self.setup.limits.reached(limit).into()
    }

    /// A limit or a refusal explains a failure better than what the script made of it.
    pub fn overruled(&self, failure: ScriptError) -> ScriptError {
        match self.stopped() {
            Ok(()) => failure,
            Err(cause) => ScriptError { at: cause.at.or(failure.at), ..cause },
        }
    }

    /// Ends the run from inside a call, with an error that no `catch` sees.
    pub fn abort(&self, mut failure: ScriptError) -> Error {
        let site = here(&self.ctx).map(Exception::into_value);
        failure.at = failure.at.or_else(|| position(site.as_ref()?));
        self.fatal.borrow_mut().get_or_insert(failure);
        let Some(site) = site else { return Error::Allocation };
        // SAFETY: both the context and the value are live.
        unsafe { qjs::JS_SetUncatchableError(self.ctx.as_raw().as_ptr(), site.as_raw()) };
        self.ctx.throw(site)
    }

    /// Throws a fault as an error that remembers what it is. `site` is where its call was made.
    pub fn throw(
        &self,
        fault: Fault,
        call: Option<(u64, &str)>,
        site: Option<Exception<'js>>,
    ) -> Error {
        let fatal = fault.is_fatal();
        let fault = *fault.0;
        let request = call.map(|(id, _)| id);
        let mut failure = ScriptError {
            request,
            remedy: fault.remedy.map(Box::new),
            code: fault.code.clone(),
            mistake: fault.mistake,
            ..ScriptError::new(fault.kind, fault.message)
        };
        if fatal {
            failure.at = site.and_then(|site| position(site.as_value()));
            return self.abort(failure);
        }
        let Some(error) = site.or_else(|| here(&self.ctx)) else { return Error::Allocation };
        let (name, code) = match fault.kind {
            ErrorKind::Api => ("ApiError", fault.code.unwrap_or_default()),
            ErrorKind::Argument => ("ArgumentError", "argument".into()),
            _ => ("ValueError", "value".into()),
        };
        let fields = [("name", name), ("message", &failure.message), ("code", &code)];
        if let Err(failed) = fields.into_iter().try_for_each(|(key, text)| error.set(key, text)) {
            return failed;
        }
        if let Some(Err(failed)) = fault.status.map(|status| error.set("status", status)) {
            return failed;
        }
        if let (ErrorKind::Api, Some((_, method))) = (fault.kind, call) {
            failure.message = format!("api.{method} failed: {} ({code})", failure.message);
        }
        let error = error.into_value();
        self.faults.borrow_mut().insert(address(&error), (error.clone(), failure));
        self.ctx.throw(error)
    }

    pub fn caught(self: &Rc<Self>, error: Error) -> ScriptError {
        match error {
            Error::Exception => self.describe(self.ctx.catch()),
            other => ScriptError::new(ErrorKind::Exception, other.to_string()),
        }
    }

    pub fn describe(self: &Rc<Self>, thrown: Value<'js>) -> ScriptError {
        let noted = self.thrown.take().filter(|(value, _)| value.same_value(&thrown));
        let at = position(&thrown).or_else(|| position(noted?.1.as_value()));
        let fault = thrown.is_object().then(|| self.faults.borrow_mut().remove(&address(&thrown)));
        if let Some((_, failure)) = fault.flatten() {
            return ScriptError { at, ..failure };
        }
        let mut message = self.text_of(&thrown).unwrap_or_else(|_| {
            self.ctx.catch();
            "the script threw a value that cannot be shown".into()
        });
        message.truncate(message.floor_char_boundary(MAX_MESSAGE));
        if message.starts_with("RangeError: too many arguments") {
            message += "; pass the list itself, without `...`";
        }
        let failure = if message.starts_with("RangeError: Maximum call stack size exceeded") {
            self.limit(Limit::Stack)
        } else {
            let is_raised = self.raised.take().is_some_and(|raised| raised.same_value(&thrown));
            ScriptError {
                mistake: if is_raised { None } else { mistake_in(&message) },
                is_deliberate: is_raised,
                ..ScriptError::new(ErrorKind::Exception, message)
            }
        };
        ScriptError { at, ..failure }
    }

    fn text_of(self: &Rc<Self>, thrown: &Value<'js>) -> rquickjs::Result<String> {
        if thrown.is_error() || thrown.is_string() {
            return thrown.get::<rquickjs::Coerced<rquickjs::String>>()?.0.to_string_lossy();
        }
        let inspect: Function = self.module("inspect")?.get()?;
        Ok(format!(
            "the script threw {}",
            inspect.call::<_, rquickjs::String>((thrown,))?.to_string_lossy()?
        ))
    }
}
