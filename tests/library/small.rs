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

async fn answer(request: &str, drafts: &[&str]) -> (serde_json::Value, Vec<Request>) {
    let model = Scripted::new(drafts.iter().map(|code| Reply::text(format!("{code}\n}}\n```"))));
    let author = Author::new(Small(model.clone()), generated());
    let answer = Assistant::new(author, runner().0).ask(request).await.unwrap();
    (answer.run.into_value().expose(), model.requests())
}

#[tokio::test]
async fn a_draft_that_makes_no_sense_is_begun_again_as_the_nearest_example_is() {
    let drafts = [
        "\n  const all = await api.orders();\n  return all[0]?.status;",
        "(await api.orders(), (it) => it.status);\n  return 1;",
        "\n",
    ];
    let (value, requests) = answer("Which status is the most common?", &drafts).await;
    assert_eq!(value, "open");
    assert!(
        requests[1].prefill.as_ref().unwrap().ends_with("const groups = groupBy"),
        "{:?}",
        requests[1].prefill
    );
    assert!(requests.iter().all(|it| it.messages == requests[0].messages && it.resample.is_none()));
}

#[tokio::test]
async fn a_draft_that_leaves_out_a_condition_is_continued_at_its_test() {
    let drafts = [
        "\n  return (await api.orders()).filter((it) => it.status === \"open\").length;",
        " it.total > 10).length;",
    ];
    assert_eq!(answer("How many are \"open\" with more than 10?", &drafts).await.0, 1);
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

#[tokio::test]
async fn sampled_drafts_must_agree() {
    struct Sampled(Scripted);
    impl Model for Sampled {
        async fn reply(&self, request: &Request) -> standin::Result<Reply> {
            if request.resample.is_some() {
                self.0.reply(request).await
            } else {
                Ok(Reply::text("?"))
            }
        }

        fn protocol(&self) -> Protocol {
            Protocol::Prefill
        }
    }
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

#[tokio::test]
async fn a_ranking_is_no_answer_to_how_many() {
    let drafts = [
        "\n  return maxBy(await api.orders(), (it) => it.total).id;",
        "\n  return (await api.orders()).length;",
    ];
    let (_, requests) = answer("How many does the largest have?", &drafts).await;
    assert_eq!(requests.len(), 1);
    let model = Scripted::new([Reply::text(format!("{}\n}}\n```", drafts[0]))]);
    let error = Author::new(Small(model), generated())
        .max_turns(1)
        .write("How many are there?")
        .await
        .unwrap_err();
    assert!(error.to_string().contains("asks for a count"), "{error}");
}
