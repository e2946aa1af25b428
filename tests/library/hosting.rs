//! APIs with no trait, what scripts have besides them, hooks, caches and events.

use std::fmt::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use serde_json::{Value, json};
use standin::model::{Scripted, ToolCall};
use standin::{
    ApiError, Assistant, Author, Effect, ErrorKind, Handler, Live, Mock, RunEvent, Runner, Sandbox,
    Script, Toolbox,
};
use tracing::span;

use crate::fixture::{SECRET, ShopApi, Store, call, generated, runner};

async fn run(runner: &Runner, code: &str) -> Result<Value, ErrorKind> {
    runner.run(&Script::new(code)).await.map(|it| it.into_value().expose()).map_err(|it| it.kind())
}

fn handlers() -> [Handler; 4] {
    let fields = json!({ "n": { "type": "integer" }, "zip": { "type": "string" }, "unit": { "type": "string", "default": "kg" } });
    let echo = |name| {
        Handler::new(name, Effect::Read, async |it: Value| Ok(it))
            .schemas(json!({ "properties": fields }), json!({}))
    };
    let slow = Handler::new("slow", Effect::Read, async |()| {
        std::future::pending::<Result<u8, ApiError>>().await
    });
    [
        echo("strict"),
        echo("loose").coerce(),
        slow.timeout(Duration::from_millis(1)),
        Handler::new("set_level", Effect::Write, async |n: u8| Ok(n)),
    ]
}

#[tokio::test]
async fn closures_become_methods_with_defaults_coercion_effects_and_timeouts() {
    let live = Live::from_handlers(handlers()).unwrap();
    let runner = Runner::new(live.clone());
    assert_eq!(run(&runner, "api.strict()").await, Ok(json!({ "unit": "kg" })));
    assert_eq!(
        run(&runner, "api.loose({ n: '5', zip: 7 })").await,
        Ok(json!({ "n": 5, "zip": "7", "unit": "kg" }))
    );
    assert_eq!(run(&runner, "api.loose({ n: '05' })").await, Err(ErrorKind::Argument));
    assert_eq!(run(&runner, "api.strict({ n: '5' })").await, Err(ErrorKind::Type));
    assert_eq!(run(&runner, "api.slow().catch((it) => it.code)").await, Ok(json!("timeout")));
    assert_eq!(run(&runner, "api.setLevel(3)").await, Err(ErrorKind::Denied));
    assert_eq!(
        live.spec().openai_tools()[0]["function"]["parameters"]["properties"]["n"]["type"],
        "integer"
    );

    let cut = Runner::new(live.only(|it| it.name() == "setLevel")).allow_writes();
    assert_eq!(
        run(&cut, "[Object.keys(api), await api.setLevel(3)]").await,
        Ok(json!([["setLevel"], 3]))
    );
    let mock = Mock::from_handlers(handlers).unwrap().only(|it| it.effect() == Effect::Write);
    assert_eq!(
        mock.test(&Script::new("api.setLevel(4)")).await.unwrap().calls()[0].text(),
        "api.setLevel(4)"
    );
    assert!(Live::from_handlers([handlers(), handlers()].concat()).is_err());
}

#[tokio::test]
async fn globals_and_helpers_are_typed_shown_and_there() {
    let helpers = "const RATE = 2;\n/** With tax. */\nexport function gross(net: number, extra = 0): number { return net * RATE + extra; }\n\
        export const first = <T,>(list: T[]): T => list[0];";
    let sandbox = Sandbox::new()
        .api_name("shop")
        .unwrap()
        .global("sizes", &vec!["small */"])
        .unwrap()
        .helpers(helpers)
        .unwrap();
    let model = Scripted::commits("return [gross((await shop.orders()).length), first(sizes)];");
    let assistant = Assistant::new(
        Author::new(model.clone(), generated().sandbox(sandbox.clone())),
        runner().0.sandbox(sandbox.clone()),
    );
    assert_eq!(
        assistant.ask("Go").await.unwrap().run.into_value().expose(),
        json!([6, "small */"])
    );
    let seen = format!("{:?}", model.requests());
    assert!(
        ["declare const shop", "small *", "With tax."].iter().all(|it| seen.contains(it))
            && !seen.contains("RATE")
    );
    for wrong in ["gross()", "first(sizes).toFixed()", "shop.nope()", "RATE"] {
        assert!(
            sandbox.check(&ShopApi::spec(), wrong).await.iter().any(|it| it.is_error()),
            "{wrong}"
        );
    }
    assert!(
        Sandbox::new().helpers("function (").is_err() && Sandbox::new().global("a b", &1).is_err()
    );
}

#[tokio::test]
async fn hooks_refuse_calls_and_change_results() {
    let store = Store::new(SECRET);
    let live = Live::new(ShopApi, store.clone())
        .before_call(|call| {
            if call.args == [2] { Err(ApiError::new("forbidden", "not yours")) } else { Ok(()) }
        })
        .after_call(|_, customer| {
            customer["name"] = "hidden".into();
            Ok(())
        });
    let code = "[(await api.customer(1)).name, await api.customer(2).catch((it) => it.code)]";
    assert_eq!(
        (run(&Runner::new(live), code).await, store.calls().len()),
        (Ok(json!(["hidden", "forbidden"])), 1)
    );
}

#[tokio::test]
async fn identical_reads_are_made_once_until_a_write() {
    let reads = "await Promise.all([1, 1, 2].map((id) => api.customer(id)));";
    let (per_run, store) = runner();
    let per_run = per_run.cache_reads().allow_writes();
    run(&per_run, &format!("{reads} await api.place(1, [{{ sku: 'a' }}]); {reads}")).await.unwrap();
    run(&per_run, reads).await.unwrap();
    assert_eq!(store.calls().len(), 7);
    for (time, calls) in [(Duration::from_secs(3600), 1), (Duration::ZERO, 2)] {
        let store = Store::new(SECRET);
        let runner = Runner::new(Live::new(ShopApi, store.clone()).cache_reads(time));
        assert_eq!(run(&runner, "api.customer(1)").await, run(&runner, "api.customer(1)").await);
        assert_eq!(store.calls().len(), calls);
    }
}

#[tokio::test]
async fn the_tools_work_in_any_loop_and_can_hide_the_mocks_output() {
    let mut tools =
        Toolbox::new(Mock::new(ShopApi, || Store::new(SECRET))).hide_mock_output().brief("Who?");
    let mut ask = async |name, code| {
        tools.call(&ToolCall::new("1", name, json!({ "code": code }))).await.unwrap()
    };
    for code in
        ["console.log(await api.customer(1));\nreturn api.customer(1);", "return api.customer(9);"]
    {
        let answer = ask("test", code).await;
        assert!(
            answer.script.is_none() && !answer.text.is_empty() && !answer.text.contains(SECRET),
            "{answer:?}"
        );
    }
    assert_eq!(ask("commit", "return 1;").await.script.unwrap().request(), Some("Who?"));
}

/// Writes down every span's name and fields.
#[derive(Clone, Default)]
struct Trace(Arc<Mutex<String>>);

impl tracing::field::Visit for Trace {
    fn record_debug(&mut self, field: &tracing::field::Field, value: &dyn std::fmt::Debug) {
        writeln!(self.0.lock().unwrap(), "{field}={value:?}").unwrap();
    }
}

impl tracing::Subscriber for Trace {
    fn enabled(&self, metadata: &tracing::Metadata) -> bool {
        metadata.target().starts_with("standin")
    }

    fn new_span(&self, span: &span::Attributes) -> span::Id {
        span.record(&mut self.clone());
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, values: &span::Record) {
        values.record(&mut self.clone());
    }

    fn event(&self, event: &tracing::Event) {
        event.record(&mut self.clone());
    }

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[tokio::test]
async fn events_and_spans_tell_each_step_and_no_value() {
    let trace = Trace::default();
    tracing::subscriber::set_global_default(trace.clone()).unwrap();
    let (listener, events) = standin::event_stream();
    let author =
        Author::new(Scripted::new([call("commit", "return api.customer(9);")]), generated());
    Assistant::new(author, runner().0.on_event(listener)).ask("Who?").await.unwrap_err();
    let events: Vec<RunEvent> = events.collect().await;
    use RunEvent::{Called, Calling, Finished, Started};
    assert!(matches!(
        events[..],
        [
            Started,
            Calling { .. },
            Called { ok: false, .. },
            Finished { error: Some(ErrorKind::Api), .. }
        ]
    ));
    let trace = trace.0.lock().unwrap().clone();
    for field in [
        "gen_ai.request.model=\"scripted\"",
        "gen_ai.tool.name=\"commit\"",
        "gen_ai.tool.name=\"customer\"",
        "gen_ai.usage.input_tokens",
    ] {
        assert!(trace.contains(field), "{field}");
    }
    assert!(!format!("{trace}{events:?}").contains(SECRET));
}
