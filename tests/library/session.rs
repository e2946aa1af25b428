//! Conversations.

use standin::model::{Reply, Scripted};
use standin::{Assistant, Author, Error, ErrorKind, History, Mock, Response, Turn};

use crate::fixture::{SECRET, ShopApi, Store, call, generated, runner};

const ORIGIN: &str = "return (await api.orders())[0]?.['Origin state'];";

fn last_request(model: &Scripted) -> String {
    format!("{:?}", model.requests().last())
}

#[tokio::test]
async fn requests_and_scripts_are_remembered_and_results_only_when_shared() {
    let model = Scripted::commits(ORIGIN);
    let assistant = Assistant::new(Author::new(model.clone(), generated()), runner().0);
    let (mut blind, mut open) = (assistant.session(), assistant.clone().share_results().session());
    for (session, shared) in [(&mut blind, false), (&mut open, true)] {
        session.say("Where from?").await.unwrap();
        session.say("Again").await.unwrap();
        let seen = last_request(&model);
        assert!(
            seen.contains("Where from?")
                && seen.contains("[0]?.")
                && seen.contains(SECRET) == shared
        );
        assert_eq!(serde_json::to_string(session.history()).unwrap().contains(SECRET), shared);
    }
    let folder = tempfile::tempdir().unwrap();
    let mut history = open.history().clone();
    history.push(Turn::words("Say it", SECRET));
    history.save(folder.path().join("chat.json")).unwrap();
    assistant
        .resume_session(History::load(folder.path().join("chat.json")).unwrap())
        .say("More")
        .await
        .unwrap();
    assert!(last_request(&model).contains("Say it") && !last_request(&model).contains(SECRET));
}

#[tokio::test]
async fn a_shared_result_can_be_put_into_words() {
    let model = Scripted::new([call("commit", ORIGIN), Reply::text("From far away.")]);
    let assistant = Assistant::new(Author::new(model.clone(), generated()), runner().0).in_words();
    let answer = assistant.ask("Where from?").await.unwrap();
    assert_eq!((&*answer.words.unwrap().expose(), answer.usage.turns), ("From far away.", 2));
    assert!(last_request(&model).contains(SECRET));
}

#[tokio::test]
async fn the_mock_carries_earlier_scripts() {
    let place = "return api.place(1, [{ sku: 'a' }]);";
    let model = Scripted::new([
        call("commit", place),
        Reply::text("How many?"),
        call("test", place),
        call("commit", place),
    ]);
    let author = Author::new(model.clone(), Mock::new(ShopApi, || Store::new("made up")));
    let mut session = Assistant::new(author, runner().0.allow_writes()).session();
    session.say("Tea").await.unwrap();
    assert!(
        matches!(session.say("More").await.unwrap(), Response::Words(words) if words == "How many?")
    );
    session.say("One").await.unwrap();
    assert!(last_request(&model).contains("Result on the mock: 2"), "{}", last_request(&model));
}

#[tokio::test]
async fn a_script_that_is_refused_at_review_neither_runs_nor_is_remembered() {
    let (runner, store) = runner();
    let assistant = Assistant::new(Author::new(Scripted::commits(ORIGIN), generated()), runner);
    let mut session = assistant.on_script(|_| Err(Error::new(ErrorKind::Denied, "no"))).session();
    assert_eq!(session.say("Where from?").await.unwrap_err().kind(), ErrorKind::Denied);
    assert!(store.calls().is_empty() && session.history().turns().is_empty());
}

#[tokio::test]
async fn a_script_that_a_shared_error_informed_is_withheld_once_sharing_ends() {
    let model = Scripted::new([
        call("commit", "return api.customer(9);"),
        call("commit", &format!("return '{SECRET}';")),
    ]);
    let assistant = Assistant::new(Author::new(model.clone(), generated()), runner().0);
    let mut open = assistant.clone().share_results().repair(1).session();
    open.say("Who?").await.unwrap();
    assistant.resume_session(open.history().clone()).say("More").await.unwrap();
    assert!(!last_request(&model).contains(SECRET));
}
