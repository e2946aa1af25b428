//! Hands a run to the workers, and reads its outcome from the journal. The queue is told only its id.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;

use crate::error::RunFacts;
use crate::journal::entry::{Entry, Order};
use crate::journal::{Log, OpenRun, blocking};
use crate::{
    Decision, Error, ErrorKind, Reason, Remedy, Result, Run, RunEvent, RunStatus, RunSummary,
    Runner, reopen,
};

/// How much longer than a run's time limit its outcome is waited for.
const PATIENCE: Duration = Duration::from_secs(120);

/// Has a worker look at the run with this id.
pub(crate) type Queue = Arc<dyn Fn(String) -> BoxFuture<'static, Result<()>> + Send + Sync>;

pub(crate) fn order_of(runner: &Runner) -> Order {
    Order { dry_run: runner.is_dry, allow_writes: runner.allows_writes }
}

fn queue_of(runner: &Runner) -> Result<&Queue> {
    let lacking = || Error::config("this runner has no workers; get one from Cluster::runner");
    runner.queue.as_ref().ok_or_else(lacking)
}

/// Of a run that is out of this process's hands, and so may write at any time.
fn facts_of_queued(id: &str) -> RunFacts {
    RunFacts { id: Some(id.into()), wrote: true, ..RunFacts::default() }
}

pub(crate) async fn wake_a_worker(runner: &Runner, id: &str) -> Result<()> {
    queue_of(runner)?(id.into()).await.map_err(|error| {
        let message = format!("run {id} is recorded, and the workers were not told: {error}");
        Error::new(ErrorKind::Source, message)
            .with_remedy(Remedy::Resume(id.into()))
            .of_run(facts_of_queued(id))
    })
}

/// Stores a run as queued, lets go of it, and gives its id.
pub(crate) async fn hand_over(runner: &Runner, run: &OpenRun, order: Order) -> Result<String> {
    queue_of(runner)?;
    let queue = move |log: &mut Log| {
        let dry_run = order.dry_run || log.state().is_dry();
        log.store_last(Entry::Queued(Order { dry_run, ..order }))
    };
    let stored = run.with(queue).await;
    run.close().await;
    stored?;
    let id = run.log().id();
    wake_a_worker(runner, id).await?;
    Ok(id.into())
}

/// What an execution does, by way of the workers.
pub(crate) async fn run_elsewhere(runner: &Runner, run: &OpenRun) -> Result<Run> {
    let start = Instant::now();
    let id = hand_over(runner, run, order_of(runner)).await?;
    runner.listeners.tell(RunEvent::Started);
    let done = outcome(runner, &id).await;
    let error = done.as_ref().err().map(Error::kind);
    runner.listeners.tell(RunEvent::Finished { error, time: start.elapsed() });
    done
}

pub(crate) async fn outcome(runner: &Runner, id: &str) -> Result<Run> {
    let mut approved_methods = HashSet::new();
    loop {
        let log = wait_until_stopped(runner, id).await?;
        reopen::expect_user(runner, &log)?;
        let is_paused = log.state().status() == RunStatus::Paused;
        let is_for_approver = is_paused && log.state().unmatched().is_empty();
        let Some(approver) = runner.approver.as_ref().filter(|_| is_for_approver) else {
            return outcome_of(&log);
        };
        let waiting = log.state().waiting();
        let decision = if waiting.iter().all(|call| approved_methods.contains(&call.method)) {
            Decision::Approve
        } else {
            (approver.ask)(waiting.clone()).await
        };
        match decision {
            Decision::Later => return outcome_of(&log),
            Decision::Deny => {
                let journal = runner.own_journal()?.clone();
                let id = id.to_owned();
                let by = approver.name.clone();
                blocking(move || journal.deny(&id, &by)).await?;
                continue;
            }
            Decision::ApproveMethods => {
                approved_methods.extend(waiting.into_iter().map(|it| it.method))
            }
            Decision::Approve => {}
        }
        let run = reopen::approved(runner, id, log.state().revision, &approver.name).await?;
        hand_over(runner, &run, order_of(runner)).await?;
    }
}

async fn wait_until_stopped(runner: &Runner, id: &str) -> Result<Log> {
    let start = Instant::now();
    while start.elapsed() < runner.sandbox.limits.time.saturating_add(PATIENCE) {
        let journal = runner.own_journal()?.clone();
        let id = id.to_owned();
        let read_if_stopped = move || {
            // The run goes on through an outage of the journal, so the wait does too.
            let Ok(summary) = journal.database()?.summary(&id) else { return Ok(None) };
            let summary = summary.and_then(|text| serde_json::from_str::<RunSummary>(&text).ok());
            match summary.map(|run| run.status) {
                Some(RunStatus::Queued | RunStatus::Running) => Ok(None),
                _ => Log::read(&journal, &id).map(Some),
            }
        };
        if let Some(log) = blocking(read_if_stopped).await? {
            return Ok(log);
        }
        let pause =
            (start.elapsed() / 8).clamp(Duration::from_millis(15), Duration::from_millis(500));
        tokio::time::sleep(pause).await;
    }
    let message = format!("no worker has finished run {id} yet, and one still may");
    Err(Error::new(ErrorKind::Source, message)
        .with_remedy(Remedy::StartWorker(id.into()))
        .of_run(facts_of_queued(id)))
}

fn outcome_of(log: &Log) -> Result<Run> {
    let state = log.state();
    let end = state.end.as_ref().or_else(|| state.plan.as_ref()?.end.as_ref());
    let end = end.cloned().unwrap_or_default();
    let record = log.record();
    let error = match (state.status(), record.error) {
        (RunStatus::UnknownOutcome, _) => {
            log.unknown_outcome("the run has sent a write that may or may not have happened")
        }
        (_, Some((kind, message))) => {
            Error::new(kind, message).with_remedy(record.remedy).at(end.place).private()
        }
        (RunStatus::Ok | RunStatus::Planned, None) => {
            let run = Run::new(end.value, record.logs, end.warnings);
            return Ok(Run {
                is_dry: state.is_dry(),
                facts: log.facts(),
                evidence: end.evidence,
                altered: end.altered,
                ..run
            });
        }
        (RunStatus::Paused, None) => {
            let method = record.waiting.first().map_or("", |call| &call.method);
            Error::new(ErrorKind::Paused, format!("api.{method} waits for approval"))
        }
        _ => Error::because(Reason::Conflict, format!("run {} has moved on", log.id))
            .with_remedy(Remedy::ShowRun(log.id.clone())),
    };
    Err(error.with_output(record.logs, record.warnings).of_run(log.facts()))
}
