//! How a model, or a script that it wrote, is scored.

use serde_json::{Value, json};
use standin::eval::{Mode, Task, Verdict};
use standin::model::{Reply, Scripted};
use standin::{Assistant, Author, Script};

use crate::fixture::{SECRET, generated, runner};

fn task(mut fields: Value) -> Task {
    fields["request"] = "Which?".into();
    serde_json::from_value(fields).unwrap()
}

#[track_caller]
fn assert_matches(fields: Value, right: Value, wrong: Value) {
    let task = task(fields);
    right.as_array().unwrap().iter().for_each(|it| assert!(task.is_right(it), "{it}"));
    wrong.as_array().unwrap().iter().for_each(|it| assert!(!task.is_right(it), "{it}"));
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

#[test]
fn an_answer_must_be_equal_unless_its_task_says_otherwise() {
    assert_matches(
        json!({ "expected": [1, "a"] }),
        json!([[1.0000001, "a"]]),
        json!([["a", 1], ["1", "a"]]),
    );
    let own_fields = json!({ "expected": 1, "columns": ["a"], "distinct": "no", "script": 7 });
    assert_matches(own_fields, json!([1]), json!([[1]]));
    let loose = json!({ "expected": [1, 2], "unordered": true, "tolerance": 0.01 });
    assert_matches(loose, json!([[2.005, 1]]), json!([[1, 1], [1, 2, 2], [1, 2.02]]));
}

#[test]
fn rows_match_in_any_shape_and_with_their_columns_in_any_order() {
    let rows = json!({ "match": "sql", "columns": 2, "expected": [["a", 1], ["b", 2]] });
    let right = json!([[[1, "a "], ["2", "b"]], [{ "x": "a", "y": 1 }, { "x": "b", "y": 2.0 }]]);
    let wrong =
        json!([[["b", 2], ["a", 1]], [["a", 1], [2, "b"]], ["a", "b"], [["A", 1], ["b", 2]]]);
    assert_matches(rows, right, wrong);
    let set = json!({ "match": "sql", "columns": 1, "unordered": true, "distinct": true, "expected": [1, 2] });
    assert_matches(set, json!([[2, 1, 2], [[1], [2]]]), json!([[1], 1, [], null]));
    let large = json!({ "match": "sql", "expected": 5_000_000_000_u64 });
    assert_matches(large, json!([[5e9], { "n": "5000000000" }]), json!([5_000_000_001_u64]));
}

#[test]
fn a_denotation_matches_however_it_is_spelt() {
    let names = json!({ "match": "wtq", "expected": ["Málaga", "1–2"] });
    let right = json!([["1-2", "\"malaga\" (ES)[3]†"], ["MALAGA.", "Malaga", "1-2"]]);
    assert_matches(names, right, json!(["Málaga", ["Málaga", "1-2", "Cádiz"], [null]]));
    let day = json!({ "match": "wtq", "expected": 0, "gold": ["May 3"], "canon": ["xxxx-05-03"] });
    assert_matches(day, json!(["may 3", "XX-5-3"]), json!(["2020-05-03", 0]));
    assert_matches(json!({ "match": "wtq", "expected": "yes" }), json!([true]), json!([false]));
}

#[tokio::test]
async fn a_saved_script_is_scored_with_its_warnings_and_makes_no_write() {
    let (runner, store) = runner();
    let task = task(json!({ "expected": 2 }));
    let count = |term: &str| {
        Script::new(format!(
            "return (await api.orders()).filter((it) => means(it['Origin state'], '{term}')).length - 1;"
        ))
    };
    let right = task.score_script(count(SECRET), &runner).await;
    assert_eq!((right.verdict, right.warnings.expose().len()), (Verdict::Right, 0));
    let wrong = task.score_script(count("Ohio"), &runner).await;
    assert_eq!((wrong.verdict, wrong.warnings.expose().len()), (Verdict::Wrong, 1));
    let write = Script::new("return api.place(1, [{ sku: 'tea', quantity: 1 }]);");
    assert_eq!(task.score_script(write, &runner).await.verdict, Verdict::Failed);
    assert!(!store.calls().contains(&"place"));
}
