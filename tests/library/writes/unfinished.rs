//! A runner that refuses to repeat the writes of a run that was cut off.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use standin::serde_json::Value;
use standin::{
    ApiError, Effect, Error, ErrorKind, Handler, Limits, Live, Remedy, Resolution, Runner, Sandbox,
    WriteOutcome,
};
use tokio::sync::Notify;

use super::{World, failed, run, value};

const PAY_TWO: &str = "await api.pay('a', 1); await api.pay('b', 1);";

#[tokio::test]
async fn a_write_of_unknown_outcome_is_refused_until_its_run_is_settled() {
    let world = World::new();
    let runner = world.runner().allow_writes().refuse_repeats();
    world.books.lock().unwrap().fault = Some(ApiError::unknown_outcome("the line dropped"));
    let first = failed(run(&runner, PAY_TWO).await, ErrorKind::UnknownOutcome);
    let id = first.run().unwrap();

    let again = failed(run(&runner, "await api.pay('a', 2 - 1);").await, ErrorKind::Denied);
    assert_eq!(again.remedy(), Some(&Remedy::Resolve(id.into())));
    value(run(&runner, "await api.pay('a', 2);").await);
    value(run(&runner.for_user("Grace", world.live()), "await api.pay('a', 1);").await);

    world.journal().resolve(id, None, Resolution::Applied(Some(1.into())), "Ada").unwrap();
    let again = failed(run(&runner, PAY_TWO).await, ErrorKind::Denied);
    assert_eq!(again.remedy(), Some(&Remedy::Resume(id.into())));
    world.journal().deny(id, "Ada").unwrap();
    value(run(&runner, PAY_TWO).await);
    assert_eq!(world.writes(), ["a 2", "a 1", "a 1", "b 1"]);
}

#[tokio::test]
async fn a_run_whose_source_took_no_more_calls_is_resumed_from_there() {
    let world = World::new();
    let runner = world.runner().allow_writes().refuse_repeats();
    let gone = ApiError::fatal(Error::new(ErrorKind::Source, "the program has gone"));
    world.books.lock().unwrap().fault = Some(gone.with_outcome(WriteOutcome::NotSent));
    let first = failed(run(&runner, PAY_TWO).await, ErrorKind::Source);
    value(runner.resume(first.run().unwrap()).await);
    assert_eq!(world.writes(), ["a 1", "b 1"]);
    assert!(world.journal().unfinished().unwrap().is_empty());
}

#[tokio::test]
async fn a_retry_is_refused_while_the_cancelled_runs_write_is_still_under_way() {
    let world = World::new();
    let began = Arc::new(Notify::new());
    let may_end = Arc::new(Notify::new());
    let count = Arc::new(AtomicUsize::new(0));
    let shared = (began.clone(), may_end.clone(), count.clone());
    let slow = Handler::new("send", Effect::Write, move |_: Value| {
        let (began, may_end, count) = shared.clone();
        async move {
            if count.fetch_add(1, SeqCst) == 0 {
                began.notify_one();
                may_end.notified().await;
            }
            Ok(())
        }
    });
    let runner = Runner::new(Live::from_handlers([slow]).unwrap());
    let runner = runner.journal(world.journal()).allow_writes().refuse_repeats();
    tokio::select! {
        _ = run(&runner, "await api.send({ a: 1, b: 2 });") => unreachable!(),
        () = began.notified() => {}
    }
    let noted = async {
        while world.journal().unfinished().unwrap().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(20), noted).await.unwrap();
    failed(run(&runner, "await api.send({ b: 2, a: 1 });").await, ErrorKind::Denied);
    may_end.notify_one();
    assert_eq!(count.load(SeqCst), 1);
}

#[tokio::test]
async fn a_run_that_wrote_before_its_limit_is_not_repeated_but_one_that_failed_for_good_is() {
    let world = World::new();
    let runner = world.runner().allow_writes().refuse_repeats();
    let mut limits = Limits::default();
    limits.calls = 1;
    let limited = runner.clone().sandbox(Sandbox::new().limits(limits));
    let first = failed(run(&limited, PAY_TWO).await, ErrorKind::Limit);
    failed(run(&runner, PAY_TWO).await, ErrorKind::Denied);
    value(runner.resume(first.run().unwrap()).await);
    failed(
        run(&runner, "await api.pay('a', 1); throw new Error('no');").await,
        ErrorKind::Exception,
    );
    value(run(&runner, "await api.pay('a', 1);").await);
    assert_eq!(world.writes(), ["a 1", "b 1", "a 1", "a 1"]);
}
