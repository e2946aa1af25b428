//! Rust functions for scripts to call. The engine has only a number for each, since its heap may own nothing of Rust's.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use rquickjs::{Error, Exception, Function, Result, Value, qjs};
use rustc_hash::FxHashMap;

use super::ScriptError;
use super::runtime::Engine;
use crate::ErrorKind;

type Erased<'js> = dyn Fn(&[qjs::JSValue]) -> qjs::JSValue + 'js;

thread_local! {
    /// Those of the run on this thread.
    static FUNCTIONS: RefCell<FxHashMap<usize, Rc<Erased<'static>>>> = RefCell::default();
    static LAST_NUMBER: Cell<usize> = const { Cell::new(0) };
}

/// Drops the run's functions. It must not outlive the run's context.
pub(super) struct ForgetOnDrop;

impl Drop for ForgetOnDrop {
    fn drop(&mut self) {
        drop(FUNCTIONS.take());
    }
}

impl<'js> Engine<'js> {
    pub fn function(
        self: &Rc<Self>,
        body: impl Fn(&Rc<Self>, &[Value<'js>]) -> Result<Value<'js>> + 'js,
    ) -> Result<Function<'js>> {
        let engine = Rc::downgrade(self);
        let erased: Rc<Erased<'js>> = Rc::new(move |arguments| match engine.upgrade() {
            Some(engine) => engine.answer(arguments, &body),
            None => qjs::JS_UNDEFINED,
        });
        // SAFETY: only the lifetime changes, and `ForgetOnDrop` drops it while the context is still lent.
        let erased = unsafe { std::mem::transmute::<Rc<Erased<'js>>, Rc<Erased<'static>>>(erased) };
        let number = LAST_NUMBER.get().wrapping_add(1);
        LAST_NUMBER.set(number);
        FUNCTIONS.with_borrow_mut(|all| all.insert(number, erased));
        let opaque = std::ptr::without_provenance_mut(number);
        // SAFETY: the context is live, and the value that it gives is ours to own.
        unsafe {
            let made = qjs::JS_NewCClosure(
                self.ctx.as_raw().as_ptr(),
                Some(call),
                c"".as_ptr(),
                Some(forget),
                0,
                0,
                opaque,
            );
            if qjs::JS_IsException(made) {
                return Err(Error::Exception);
            }
            Value::from_raw(self.ctx.clone(), made).get()
        }
    }

    fn answer(
        self: &Rc<Self>,
        arguments: &[qjs::JSValue],
        body: impl Fn(&Rc<Self>, &[Value<'js>]) -> Result<Value<'js>>,
    ) -> qjs::JSValue {
        let context = self.ctx.as_raw().as_ptr();
        // SAFETY: the engine has lent these for the call, and each copy gets a count of its own.
        let own = |raw: &qjs::JSValue| unsafe {
            Value::from_raw(self.ctx.clone(), qjs::JS_DupValue(context, *raw))
        };
        let arguments: Vec<Value> = arguments.iter().map(own).collect();
        // The engine looks at the deadline only every so many steps, and each call here may take long.
        let in_time = || match self.budget.spent() {
            Some(limit) => Err(self.abort(self.limit(limit))),
            None => body(self, &arguments),
        };
        // A panic must not unwind through C.
        let done = catch_unwind(AssertUnwindSafe(in_time)).unwrap_or_else(|_| {
            Err(self.abort(ScriptError::new(ErrorKind::Exception, "the sandbox crashed")))
        });
        match done {
            // SAFETY: the value is live, and the engine owns the new count.
            Ok(value) => return unsafe { qjs::JS_DupValue(context, value.as_raw()) },
            Err(Error::Exception) => {}
            // SAFETY: the context is live.
            Err(Error::Allocation) => _ = unsafe { qjs::JS_ThrowOutOfMemory(context) },
            Err(other) => _ = Exception::throw_type(&self.ctx, &other.to_string()),
        }
        qjs::JS_EXCEPTION
    }
}

unsafe extern "C" fn call(
    _: *mut qjs::JSContext,
    _: qjs::JSValue,
    count: c_int,
    arguments: *mut qjs::JSValue,
    _: c_int,
    number: *mut c_void,
) -> qjs::JSValue {
    let arguments = match count {
        ..=0 => &[],
        // SAFETY: the engine passes so many.
        _ => unsafe { std::slice::from_raw_parts(arguments, count as usize) },
    };
    let function = FUNCTIONS.with_borrow(|all| all.get(&number.addr()).cloned());
    function.map_or(qjs::JS_UNDEFINED, |function| function(arguments))
}

/// For a function that the script has let go of.
unsafe extern "C" fn forget(number: *mut c_void) {
    drop(FUNCTIONS.with_borrow_mut(|all| all.remove(&number.addr())));
}
