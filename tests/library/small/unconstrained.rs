//! A small model that cannot be held to a constraint.

use serde_json::json;
use standin::model::{Model, Protocol, Reply, Request, Scripted};
use standin::{Assistant, Author};

use crate::fixture::{SECRET, generated, runner};

struct Small(Scripted);

impl Model for Small {
    async fn reply(&self, request: &Request) -> standin::Result<Reply> {
        self.0.reply(request).await
    }

    fn protocol(&self) -> Protocol {
        Protocol::Prefill
    }
}

async fn answer(request: &str, drafts: &[&str]) -> (serde_json::Value, Vec<Request>) {
    let model = Scripted::new(drafts.iter().map(|code| Reply::text(format!("{code}\n}}\n```"))));
    let author = Author::new(Small(model.clone()), generated());
    let answer = Assistant::new(author, runner().0).ask(request).await.unwrap();
    (answer.run.into_value().expose(), model.requests())
}

#[tokio::test]
async fn helpers_are_added_and_slips_are_mended() {
    for (request, draft, expected) in [
        (
            "Count the orders per state",
            "countBy(await api.orders(), (it) => it.origin_state)",
            json!({ SECRET: 3 }),
        ),
        (
            "The id of the largest order",
            "topBy(await api.orders(), (it) => it.total, 1).id",
            json!(2),
        ),
        (
            "The most common status",
            "maxBy(groupBy(await api.orders(), (it) => it.status), (it) => it.rows.length).status",
            json!("open"),
        ),
    ] {
        let (value, requests) = answer(request, &[&format!("\n  return {draft};")]).await;
        assert_eq!((value, requests.len()), (expected, 1));
    }
}

/// Its likeliest reply is no script.
struct Sampled(Scripted);
impl Model for Sampled {
    async fn reply(&self, request: &Request) -> standin::Result<Reply> {
        if request.resample.is_some() { self.0.reply(request).await } else { Ok(Reply::text("?")) }
    }

    fn protocol(&self) -> Protocol {
        Protocol::Prefill
    }
}

#[tokio::test]
async fn sampled_drafts_must_agree() {
    let drafts = [
        "all.length",
        "sumBy(all, (it) => it.total)",
        "all.reduce((sum, it) => sum + it.total, 0)",
    ];
    let model = Scripted::new(drafts.map(|it| {
        Reply::text(format!("\n  const all = await api.orders();\n  return {it};\n}}\n```"))
    }));
    let assistant = Assistant::new(Author::new(Sampled(model), generated()), runner().0);
    assert_eq!(
        assistant.ask("What is the revenue?").await.unwrap().run.into_value().expose(),
        34.75
    );
}

#[tokio::test]
async fn a_sampled_draft_that_no_other_confirms_is_unsure_or_else_refused_on_request() {
    let author = || {
        let draft = Reply::text("\n  return (await api.orders()).length;\n}\n```");
        Author::new(Sampled(Scripted::new([draft])), generated()).max_turns(2)
    };
    let script = author().write("How many?").await.unwrap();
    assert!(script.doubts()[0].contains("unsure: no two of its drafts agree"), "{script:?}");
    let error = author().agreement(2).write("How many?").await.unwrap_err();
    assert!(error.to_string().contains("too few of its scripts agree"), "{error}");
}
