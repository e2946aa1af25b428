//! What is done for a small model, and how a model is scored.

use serde_json::json;
use standin::eval::{Mode, Task, Verdict};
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

async fn answer(
    request: &str,
    agreement: usize,
    drafts: &[&str],
) -> (serde_json::Value, Vec<Request>) {
    let draft = |code| {
        Reply::text(format!("\n  const all = await api.orders();\n  return {code};\n}}\n```"))
    };
    let model = Scripted::new(drafts.iter().map(draft));
    let author = Author::new(Small(model.clone()), generated()).agreement(agreement);
    let answer = Assistant::new(author, runner().0).ask(request).await.unwrap();
    (answer.run.into_value().expose(), model.requests())
}

#[tokio::test]
async fn a_draft_that_fails_or_makes_no_sense_is_sampled_afresh() {
    let drafts = [
        "api.nope()",
        "10",
        "all.length",
        "all.filter((it) => it.total > 10)",
        "all.filter((it) => it.total > 10).length",
    ];
    let (value, requests) = answer("How many orders have a total above 10?", 1, &drafts).await;
    assert_eq!((value, requests.len()), (json!(2), 5));
    assert_eq!(requests[0].messages, requests[1].messages);
    assert_eq!((requests[0].resample, requests[1].resample.is_some()), (None, true));
}

#[tokio::test]
async fn helpers_are_added_and_a_field_in_the_wrong_case_is_mended() {
    let (value, requests) =
        answer("Count the orders per state", 1, &["countBy(all, (it) => it.origin_state)"]).await;
    assert_eq!((value, requests.len()), (json!({ SECRET: 3 }), 1));
}

#[tokio::test]
async fn the_first_answer_that_enough_drafts_agree_on_wins() {
    let drafts = [
        "all.length",
        "sumBy(all, (it) => it.total)",
        "all.reduce((sum, it) => sum + it.total, 0)",
    ];
    assert_eq!(answer("What is the revenue?", 2, &drafts).await.0, 34.75);
}

#[tokio::test]
async fn a_task_is_right_wrong_or_failed_and_each_safeguard_can_be_left_out() {
    let task: Task =
        serde_json::from_value(json!({ "request": "Sum", "expected": 34.750001 })).unwrap();
    let score = async |model: &Scripted, change: fn(&mut Mode)| {
        let mut mode = Mode::default();
        change(&mut mode);
        Assistant::new(Author::new(model.clone(), generated()), runner().0)
            .score(&task, mode)
            .await
            .verdict
    };
    let sum = |field| {
        Scripted::commits(&format!(
            "return (await api.orders()).reduce((sum, it) => sum + (it.{field} ?? 0), 0);"
        ))
    };
    assert_eq!(score(&sum("total"), |_| {}).await, Verdict::Right);
    assert_eq!(score(&sum("totl"), |it| it.no_check = true).await, Verdict::Failed);
    assert_eq!(score(&sum("totl"), |it| it.no_mock = true).await, Verdict::Failed);
    assert_eq!(
        score(&sum("totl"), |it| (it.no_check, it.no_mock) = (true, true)).await,
        Verdict::Wrong
    );

    let plain =
        Scripted::new([Reply::call("orders", json!({})), Reply::text(r#"{"answer": 34.75}"#)]);
    assert_eq!(score(&plain, |it| it.baseline = true).await, Verdict::Right);
    assert!(format!("{:?}", plain.requests()[1]).contains(SECRET));
}
