//! The work of `sandbox.rs` on the bare engine: no TypeScript, no check, no validation and no limits.

use rquickjs::{Atom, Context, Ctx, Function, Object, Promise, Runtime};

use crate::sandbox::{CALLS, Row, calls, rows};

fn later(context: Ctx<'_>, a: u32, b: u32) -> rquickjs::Result<Promise<'_>> {
    let (promise, resolve, _) = context.promise()?;
    resolve.call::<_, ()>((a + b,)).map(|()| promise)
}

fn built(context: Ctx<'_>) -> rquickjs::Result<Vec<Object<'_>>> {
    let [id, name, region, price, paid] =
        ["id", "name", "region", "price", "paid"].map(|key| Atom::from_str(context.clone(), key));
    let keys = (id?, name?, region?, price?, paid?);
    let build = |row: Row| {
        let object = Object::new(context.clone())?;
        object.set(keys.0.clone(), row.id)?;
        object.set(keys.1.clone(), row.name)?;
        object.set(keys.2.clone(), row.region)?;
        object.set(keys.3.clone(), row.price)?;
        object.set(keys.4.clone(), row.paid).map(|()| object)
    };
    rows().into_iter().map(build).collect()
}

fn evaluate(code: &str) -> rquickjs::Result<u32> {
    Context::full(&Runtime::new()?)?.with(|context| {
        let globals = context.globals();
        globals.set("add", Function::new(context.clone(), |a: u32, b: u32| a + b)?)?;
        globals.set("addLater", Function::new(context.clone(), later)?)?;
        globals.set("rows", Function::new(context.clone(), built)?)?;
        context.eval::<Promise, _>(format!("(async () => {{ {code} }})()"))?.finish()
    })
}

pub async fn run() {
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
