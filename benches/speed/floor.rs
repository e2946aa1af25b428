//! The work of `sandbox.rs` on the bare engine: no TypeScript, no check, no validation and no limits.

use rquickjs::{Context, Ctx, Function, Promise, Runtime};

use crate::sandbox::{CALLS, rows};

fn later(context: Ctx<'_>, a: u32, b: u32) -> rquickjs::Result<Promise<'_>> {
    let (promise, resolve, _) = context.promise()?;
    resolve.call::<_, ()>((a + b,)).map(|()| promise)
}

fn parsed(context: Ctx<'_>) -> rquickjs::Result<rquickjs::Value<'_>> {
    context.json_parse(serde_json::to_vec(&rows()).unwrap_or_default())
}

fn evaluate(code: &str) -> rquickjs::Result<u32> {
    Context::full(&Runtime::new()?)?.with(|context| {
        let globals = context.globals();
        globals.set("add", Function::new(context.clone(), |a: u32, b: u32| a + b)?)?;
        globals.set("addLater", Function::new(context.clone(), later)?)?;
        globals.set("rows", Function::new(context.clone(), parsed)?)?;
        context.eval::<Promise, _>(format!("(async () => {{ {code} }})()"))?.finish()
    })
}

pub async fn run() {
    let calls =
        |call| format!("let n = 0; for (let i = 0; i < {CALLS}; i++) n = {call}(n, 1); return n;");
    for (name, code, times) in [
        ("start floor", "return 10000;".into(), 1),
        ("call floor", calls("add"), CALLS),
        ("await floor", calls("await addLater"), CALLS),
        ("rows floor", "return rows().length;".into(), 1),
    ] {
        let time =
            crate::median(async || assert_eq!(evaluate(&code).expect("a value"), 10_000)).await;
        crate::report(name, time / f64::from(times));
    }
}
