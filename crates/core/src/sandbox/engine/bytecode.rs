//! Evaluates JavaScript, and keeps its bytecode on this thread for the next call of the same function.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{CStr, CString};
use std::rc::Rc;

use rquickjs::{Ctx, Error, Result, Value, qjs};

const MAX_KEPT: usize = 32;
/// Bytes of a source whose bytecode is kept.
const MAX_SOURCE: usize = 64 << 10;

struct Compiled {
    name: &'static CStr,
    source: String,
    bytecode: Rc<[u8]>,
}

thread_local! {
    static KEPT: RefCell<VecDeque<Compiled>> = RefCell::default();
}

/// `name` is its file's in stack traces.
pub(super) fn evaluate<'js>(
    ctx: &Ctx<'js>,
    name: &'static CStr,
    source: &str,
) -> Result<Value<'js>> {
    let context = ctx.as_raw().as_ptr();
    let kept = KEPT.with_borrow(|all| {
        all.iter().find(|it| it.name == name && it.source == source).map(|it| it.bytecode.clone())
    });
    let compiled = match kept {
        // SAFETY: `bytecode_of` wrote these bytes in this process, and the engine copies what it needs.
        Some(bytes) => checked(unsafe {
            qjs::JS_ReadObject(
                context,
                bytes.as_ptr(),
                bytes.len() as _,
                qjs::JS_READ_OBJ_BYTECODE as _,
            )
        })?,
        None => compile(ctx, name, source)?,
    };
    // SAFETY: the call takes over the compiled code, and gives a value that is ours to own.
    unsafe { Ok(Value::from_raw(ctx.clone(), checked(qjs::JS_EvalFunction(context, compiled))?)) }
}

fn checked(value: qjs::JSValue) -> Result<qjs::JSValue> {
    // SAFETY: this only reads the value's tag.
    if unsafe { qjs::JS_IsException(value) } { Err(Error::Exception) } else { Ok(value) }
}

fn compile(ctx: &Ctx, name: &'static CStr, source: &str) -> Result<qjs::JSValue> {
    // The engine reads C strings; in a literal, where alone a zero can stand, this means the same.
    let text = CString::new(source.replace('\0', "\\x00"))?;
    let flags =
        qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_STRICT | qjs::JS_EVAL_FLAG_COMPILE_ONLY;
    // SAFETY: the context is live, and both texts end in a zero.
    let compiled = checked(unsafe {
        qjs::JS_Eval(
            ctx.as_raw().as_ptr(),
            text.as_ptr(),
            text.count_bytes() as _,
            name.as_ptr(),
            flags as _,
        )
    })?;
    if source.len() <= MAX_SOURCE
        && let Some(bytecode) = bytecode_of(ctx, compiled)
    {
        KEPT.with_borrow_mut(|all| {
            all.truncate(MAX_KEPT - 1);
            all.push_front(Compiled { name, source: source.into(), bytecode });
        });
    }
    Ok(compiled)
}

fn bytecode_of(ctx: &Ctx, compiled: qjs::JSValue) -> Option<Rc<[u8]>> {
    let context = ctx.as_raw().as_ptr();
    let mut length = 0;
    // SAFETY: the code is live, and the engine gives a buffer of `length` bytes that is ours to free.
    unsafe {
        let buffer = qjs::JS_WriteObject(
            context,
            &raw mut length,
            compiled,
            qjs::JS_WRITE_OBJ_BYTECODE as _,
        );
        if buffer.is_null() {
            ctx.catch();
            return None;
        }
        let bytes = Rc::from(std::slice::from_raw_parts(buffer, length as usize));
        qjs::js_free(context, buffer.cast());
        Some(bytes)
    }
}
