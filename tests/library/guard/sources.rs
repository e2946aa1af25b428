//! What a source of one's own is given.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use futures_util::stream;
use serde_json::json;
use standin::source::{Arguments, Output, Query, Rows};
use standin::{
    ApiError, CallContext, ErrorKind, Live, Method, Mock, Rule, Runner, Script, Source, Spec,
};

use crate::writes::{World, failed, run, value};

#[standin::data]
struct Tick {
    number: u64,
    even: bool,
}

/// A table without end, which counts the rows that are read.
struct Ticks(Arc<AtomicU64>);

impl Source for Ticks {
    fn spec(&self) -> Spec {
        Spec::large_table::<Tick>("ticks")
    }

    async fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        _: &CallContext,
    ) -> Result<Output, ApiError> {
        let read = self.0.clone();
        let rows = (0_u64..).map(move |number| {
            read.fetch_add(1, SeqCst);
            Ok(json!(Tick { number, even: number % 2 == 0 }))
        });
        Ok(Rows::new(Query::read(method, &arguments)?, stream::iter(rows)).into())
    }
}

#[tokio::test]
async fn rows_are_read_only_as_far_as_a_script_asks_and_only_past_the_guard() {
    let read = Arc::new(AtomicU64::new(0));
    let live = Live::from_source(Ticks(read.clone()));
    let code = "const all = [];\nfor await (const it of api.ticks({ where: { even: false }, limit: 3 })) all.push(it.number);\nreturn all;";
    failed(
        run(&Runner::new(live.clone().rule("ticks", Rule::Deny)), code).await,
        ErrorKind::Denied,
    );
    assert_eq!(read.load(SeqCst), 0);
    assert_eq!(value(run(&Runner::new(live.clone()), code).await), json!([1, 3, 5]));
    assert!(read.load(SeqCst) < 5000);
    assert!(
        Mock::generated(live.spec().clone())
            .test(&Script::new(code))
            .await
            .unwrap()
            .value()
            .is_array()
    );
}

#[standin::api]
trait Desk {
    #[write]
    async fn sign(&self, text: String, #[context] context: &CallContext) -> Vec<Option<String>>;
}

struct Clerk;

impl Desk for Clerk {
    async fn sign(&self, text: String, context: &CallContext) -> Vec<Option<String>> {
        let own = context.clone();
        // A task-local would not reach this.
        let task = tokio::spawn(async move {
            own.warn("the ink is low");
            vec![Some(text), own.user().map(Into::into), own.idempotency_key().map(Into::into)]
        });
        task.await.unwrap()
    }
}

#[tokio::test]
async fn a_method_gets_its_caller_its_key_and_a_way_to_warn() {
    let runner = World::new().runner().allow_writes().for_user("ada", Live::new(DeskApi, Clerk));
    let done = run(&runner, "return await api.sign('x');").await.unwrap();
    let given = done.value().expose();
    assert_eq!((&given[0], &given[1]), (&json!("x"), &json!("ada")));
    assert!(given[2].as_str().unwrap().starts_with(done.id().unwrap()));
    assert_eq!(done.warnings().expose(), ["the ink is low"]);
}

#[tokio::test]
async fn a_script_cannot_tell_the_journal_what_it_reverses() {
    let world = World::new();
    let code = "console.log('reversing call 1');\nawait api.pay('a', 1);\nreturn typeof (globalThis as any).standinMark;";
    let done = run(&world.runner().allow_writes(), code).await.unwrap();
    assert_eq!((done.value().expose(), done.logs().expose().len()), (&json!("undefined"), 1));
}

#[tokio::test]
async fn a_sources_warning_lasts_over_a_pause_unless_it_is_settled() {
    let world = World::new();
    let page = standin::Handler::with_context(
        "page",
        standin::Effect::Read,
        async |number: u32, context: CallContext| {
            match number {
                1 => context.warn_about("page 2", "a page is unread"),
                _ => context.settle("page 2"),
            }
            Ok(())
        },
    );
    let live = world.live().merge(Live::from_handlers([page]).unwrap()).unwrap();
    let runner = Runner::new(live).journal(world.journal());
    for (rest, warnings) in [("", 1), ("await api.page(2);", 0)] {
        let code = format!("await api.page(1);\nawait api.pay('a', 1);\n{rest}");
        let (id, _) = crate::writes::paused(run(&runner, &code).await);
        let done = runner.clone().allow_writes().resume(&id).await.unwrap();
        assert_eq!(done.warnings().expose().len(), warnings);
    }
}
