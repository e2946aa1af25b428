//! Unknown outcomes, undo, and a journal that fails.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;
use standin::{ApiError, Error, ErrorKind, Journal, JournalStore, Resolution, RunStatus, Runner};

use super::{World, failed, paused, run, value};
use crate::stores::{Store, execute};

const TWO: &str = "const receipts = [];\nfor (const to of 'ab') try { receipts.push(await api.pay(to, 1)); } catch { api.note('caught'); }\nreturn receipts;";

#[tokio::test]
async fn an_unknown_outcome_stops_the_run_until_it_is_resolved() {
    for (resolution, receipts, writes) in
        [(Resolution::Applied(Some(json!(77))), [77, 1], 1), (Resolution::NotApplied, [1, 2], 2)]
    {
        let world = World::new();
        let runner = world.runner().allow_writes();
        world.books.lock().unwrap().fault = Some(ApiError::unknown_outcome("the line dropped"));
        let id =
            failed(run(&runner, TWO).await, ErrorKind::UnknownOutcome).run().unwrap().to_owned();
        failed(runner.resume(&id).await, ErrorKind::UnknownOutcome);
        assert_eq!(
            (
                world.journal().prune(Duration::ZERO).unwrap(),
                world.journal().runs().unwrap()[0].status
            ),
            (0, RunStatus::UnknownOutcome)
        );
        world.journal().resolve(&id, None, resolution, "Ada").unwrap();
        assert_eq!(
            (value(runner.resume(&id).await), world.writes().len()),
            (json!(receipts), writes)
        );
        let keys = world.books.lock().unwrap().keys.clone();
        assert_eq!(
            keys[0] == keys[1],
            writes == 2,
            "only a write that is sent again keeps its key"
        );
        assert_eq!(
            (
                world.journal().prune(Duration::from_secs(60)).unwrap(),
                world.journal().prune(Duration::ZERO).unwrap()
            ),
            (0, 1)
        );
    }
}

#[tokio::test]
async fn undo_goes_newest_first_lists_what_it_cannot_reverse_and_never_repeats() {
    let world = World::new();
    let runner = world.runner().allow_writes();
    let done = run(&runner, "await api.pay('a', 1); api.note('hi'); await api.pay('b', 2);")
        .await
        .unwrap();
    let id = done.id().unwrap();
    let (undo, waiting) = paused(world.runner().undo(id, "Ada").await);
    assert_eq!(waiting, [r#"api.clawBack(3, "b")"#]);
    failed(runner.undo(id, "Ada").await, ErrorKind::Config);
    paused(world.approve(&undo).await);
    world.journal().deny(&undo, "Ada").unwrap();
    let rest = runner.undo(id, "Ada").await.unwrap();
    assert_eq!(
        rest.warnings().expose(),
        [r#"not undone, since it has no compensation: api.note("hi")"#]
    );
    assert_eq!(value(runner.undo(id, "Ada").await), 0);
    assert_eq!(world.writes()[3..], ["back b #3", "back a #1"]);
}

#[tokio::test]
async fn a_compensation_whose_answer_was_lost_is_not_sent_again() {
    let world = World::new();
    let runner = world.runner().allow_writes();
    let id = run(&runner, TWO).await.unwrap().id().unwrap().to_owned();
    assert_eq!(
        runner.clone().dry_run().undo(&id, "Ada").await.unwrap().planned().unwrap().expose().len(),
        2
    );
    world.books.lock().unwrap().fault = Some(ApiError::unknown_outcome("the line dropped"));
    let undo =
        failed(runner.undo(&id, "Ada").await, ErrorKind::UnknownOutcome).run().unwrap().to_owned();
    world.journal().resolve(&undo, None, Resolution::Applied(None), "Ada").unwrap();
    world.journal().deny(&undo, "Ada").unwrap();
    assert_eq!(
        (value(runner.undo(&id, "Ada").await), &world.writes()[2..]),
        (json!(1), &["back a #1".to_owned()][..])
    );
}

/// Takes so many appends, and is then full.
struct Small(AtomicUsize);

impl JournalStore for Small {
    fn append(&self, _: &str, _: usize, _: &[String], _: &str) -> standin::Result<bool> {
        self.0
            .fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1))
            .map(|_| true)
            .map_err(|_| Error::new(ErrorKind::Source, "disk full"))
    }

    fn entries(&self, _: &str) -> standin::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn summaries(&self) -> standin::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn remove(&self, _: &str) -> standin::Result<()> {
        Ok(())
    }

    fn claim(&self, _: &str) -> standin::Result<Option<Box<dyn Send>>> {
        Ok(Some(Box::new(())))
    }
}

#[tokio::test]
async fn a_full_locked_or_damaged_journal_stops_a_write_before_it_is_sent() {
    for (appends, kind, writes) in
        [(0, ErrorKind::Source, 0), (1, ErrorKind::UnknownOutcome, 1), (2, ErrorKind::Source, 1)]
    {
        let world = World::new();
        failed(
            run(
                &Runner::new(world.live())
                    .allow_writes()
                    .journal(Journal::new(Small(appends.into()))),
                TWO,
            )
            .await,
            kind,
        );
        assert_eq!(world.writes().len(), writes);
    }
    let world = World::with(Store::sqlite);
    let (id, _) = paused(run(&world.runner(), TWO).await);
    let (record, other) =
        (world.journal().run(&id).unwrap(), rusqlite::Connection::open(world.path()).unwrap());
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    failed(world.runner().approve(&record, "Ada").await, ErrorKind::Source);
    other.execute_batch("DELETE FROM entries WHERE number = 1; COMMIT").unwrap();
    failed(world.runner().approve(&record, "Ada").await, ErrorKind::Source);
    std::fs::write(world.path(), [7; 9000]).unwrap();
    failed(run(&world.runner().allow_writes(), TWO).await, ErrorKind::Source);
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_journal_of_format_1_opens_whole_and_its_run_goes_on() {
    let world = World::with(Store::sqlite);
    rusqlite::Connection::open(world.path())
        .unwrap()
        .execute_batch(include_str!("../../formats/journal-1.sql"))
        .unwrap();
    goes_on(&world).await;
}

/// The sample was encrypted with libsodium.
#[tokio::test]
async fn so_does_an_encrypted_one() {
    let world = World {
        key: Some("a key for this sample and for nothing else"),
        ..World::with(Store::sqlite)
    };
    let sample = include_str!("../../formats/journal-encrypted-1.sql");
    rusqlite::Connection::open(world.path()).unwrap().execute_batch(sample).unwrap();
    assert_eq!(world.journal().runs().unwrap()[0].request.as_deref(), Some("Pay three"));
    goes_on(&world).await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn so_does_one_in_postgres_and_a_later_format_is_refused() {
    let world = World::with(|_| Store::postgres());
    execute(&world.store.0, include_str!("../../formats/journal-postgres-1.sql"));
    goes_on(&world).await;
    assert_eq!(world.journal().function("one").unwrap().unwrap().code().trim(), "return 1;");
    execute(&world.store.0, "INSERT INTO standin_migrations VALUES (2)");
    assert!(world.journal().runs().unwrap_err().to_string().contains("upgrade standin"));
}

async fn goes_on(world: &World) {
    let record = world.journal().run(&world.journal().runs().unwrap()[0].id).unwrap();
    assert_eq!(
        (record.summary.status, record.calls.len(), record.waiting.len()),
        (RunStatus::Paused, 4, 1)
    );
    assert_eq!(
        value(world.approve(&record.summary.id).await),
        json!([1798200000000_u64, 5, 41, "declined", 1])
    );
    assert_eq!(world.writes(), ["c 3"]);
}

#[cfg(unix)]
#[tokio::test]
async fn only_its_owner_can_read_the_journal() {
    let world = World::with(Store::sqlite);
    paused(run(&world.runner(), TWO).await);
    assert_eq!(
        std::os::unix::fs::PermissionsExt::mode(&world.path().metadata().unwrap().permissions())
            & 0o777,
        0o600
    );
}
