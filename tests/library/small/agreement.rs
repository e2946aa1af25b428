//! The choice among drafts.

use serde_json::Value;

use super::Constrained;
use crate::tables::Folder;

const SUM: &str = "SELECT SUM(units) FROM sales;";
const SAME_SUM: &str = "SELECT SUM(s.units * 1) AS n FROM sales s;";
const COUNT: &str = "SELECT COUNT(*) FROM sales;";

async fn answer(drafts: &[(&str, f64)]) -> (Value, String) {
    let folder = Folder::new();
    let live = folder.data("sales.csv", "item,units\ntea,2\njam,5\n").open().await.unwrap();
    let run = Constrained::offering(drafts).ask(&live).await.run;
    (run.value().expose().clone(), run.warnings().expose().join("\n"))
}

#[tokio::test]
async fn drafts_that_agree_on_the_mock_outvote_a_likelier_one_and_the_user_is_told_of_that() {
    let (value, warning) = answer(&[(COUNT, 0.3), (SUM, 0.2), (SAME_SUM, 0.2)]).await;
    assert_eq!(value, 7);
    assert!(
        warning.contains("unsure: its drafts do not agree") && warning.contains(COUNT),
        "{warning}"
    );
}

#[tokio::test]
async fn an_answer_that_most_of_the_chance_is_behind_has_no_warning() {
    assert_eq!(
        answer(&[(SUM, 0.3), (SAME_SUM, 0.3), (COUNT, 0.1)]).await,
        (7.into(), String::new())
    );
}

#[tokio::test]
async fn drafts_that_test_one_thing_in_two_ways_are_compared_on_the_same_rows() {
    let drafts = ["units > 2", "units BETWEEN 3 AND 99999"]
        .map(|it| format!("SELECT SUM(units) FROM sales WHERE {it};"));
    assert_eq!(answer(&[(&drafts[0], 0.4), (&drafts[1], 0.4)]).await, (5.into(), String::new()));
}

#[tokio::test]
async fn a_draft_that_the_model_would_hardly_have_written_freely_is_unsure() {
    let (value, warning) = answer(&[(SUM, 0.001)]).await;
    assert_eq!(value, 7);
    assert!(warning.contains("unsure: it has little confidence"), "{warning}");
}

#[tokio::test]
async fn a_draft_that_fails_on_the_mock_gives_way_to_the_next_and_leaves_it_unsure() {
    let arbitrary = "SELECT item FROM sales GROUP BY units > 0;";
    let (value, warning) = answer(&[(arbitrary, 0.6), (SUM, 0.2)]).await;
    assert_eq!(value, 7);
    assert!(warning.contains("unsure"), "{warning}");
}

#[tokio::test]
async fn drafts_that_both_find_nothing_do_not_agree() {
    let drafts =
        ["units > units", "units < units"].map(|it| format!("SELECT item FROM sales WHERE {it};"));
    assert!(answer(&[(&drafts[0], 0.4), (&drafts[1], 0.4)]).await.1.contains("do not agree"));
}
