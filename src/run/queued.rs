//! Hands a run to the workers, and reads its outcome from the journal. The queue is told only its id.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::journal::entry::{Begin, Entry, Order, now};
use super::journal::log::Log;
use super::journal::refuse;
use super::{Decision, Run, RunEvent, RunStatus, RunSummary, Runner};
use crate::{Error, ErrorKind, Private, Result, Script};

/// How much longer than a run's time limit its outcome is waited for.
const PATIENCE: Duration = Duration::from_secs(120);

/// Has a worker look at the run with this id.
pub(crate) type Queue = Arc<dyn Fn(String) -> BoxFuture<'static, Result<()>> + Send + Sync>;

impl Runner {
    fn order(&self) -> Order {
        Order { dry_run: self.dry_run, allow_writes: self.allow_writes }
    }

    /// The worker checks the script, so nothing is parsed here.
    fn begin_unchecked(&self, script: &Script, input: Option<&Value>) -> Begin {
        let script = if input.is_some() { script.clone().taking_input() } else { script.clone() };
        self.begin(&script, input)
    }

    /// Hands a run to the workers of a [`Cluster`](crate::Cluster), and gives its id without waiting.
    #[cfg(feature = "temporal")]
    pub async fn enqueue(&self, script: &Script, input: Option<&Value>) -> Result<String> {
        self.hand_over(
            Log::new(self.begin_unchecked(script, input), self.journal.clone(), false),
            self.order(),
        )
        .await
    }

    /// A run that has yet to begin, as text.
    pub(crate) fn template(&self, script: &Script, input: Option<&Value>) -> String {
        serde_json::json!((self.begin_unchecked(script, input), self.order())).to_string()
    }

    /// Queues a template under this id, unless that has been done.
    pub(crate) async fn begin_from(&self, template: &str, id: &str) -> Result<()> {
        let (begin, order): (Begin, _) =
            serde_json::from_str(template).map_err(|_| refuse("a schedule is damaged".into()))?;
        if self.own_journal()?.database()?.summary(id)?.is_some() {
            return self.wake(id).await;
        }
        let mut log = Log::new(
            Begin { time: now(), seed: fastrand::u64(..), ..begin },
            self.journal.clone(),
            false,
        );
        log.id = id.into();
        self.hand_over(log, order).await.map(drop)
    }

    fn own_queue(&self) -> Result<&Queue> {
        self.queue.as_ref().ok_or_else(|| {
            refuse("this runner has no workers; get one from Cluster::runner".into())
        })
    }

    async fn wake(&self, id: &str) -> Result<()> {
        self.own_queue()?(id.into()).await.map_err(|error| {
            let message = format!("run {id} is recorded, and the workers were not told: {error}; `standin resume {id}` tells them");
            Error::new(ErrorKind::Source, message).of_run(Some(id.into()), Vec::new())
        })
    }

    async fn hand_over(&self, mut log: Log, order: Order) -> Result<String> {
        self.own_queue()?;
        log.push(Entry::Queued(Order { dry_run: order.dry_run || log.is_dry(), ..order }));
        log.store(RunStatus::Queued)?;
        let id = log.id.clone();
        drop(log);
        self.wake(&id).await.map(|()| id)
    }

    /// What `carry` does, by way of the workers.
    pub(super) async fn have_carried(&self, log: Log) -> Result<Run> {
        let (start, id) = (Instant::now(), self.hand_over(log, self.order()).await?);
        self.listeners.tell(RunEvent::Started);
        let done = self.outcome(&id).await;
        self.listeners.tell(RunEvent::Finished {
            error: done.as_ref().err().map(Error::kind),
            time: start.elapsed(),
        });
        done
    }

    /// Waits until a worker's run ends or must wait, and gives what [`run`](Self::run) would have.
    ///
    /// It gives up two minutes after the time limit. That, or dropping the future, does not stop the run.
    pub async fn outcome(&self, id: &str) -> Result<Run> {
        let (journal, mut blanket) = (self.own_journal()?, HashSet::new());
        loop {
            let log = self.at_rest(id).await?;
            let record = log.record();
            let Some(approver) =
                self.approver.as_ref().filter(|_| record.summary.status == RunStatus::Paused)
            else {
                return outcome_of(&log);
            };
            let methods = record.waiting.iter().map(|it| it.method.clone());
            let is_settled = methods.clone().all(|it| blanket.contains(&it));
            match if is_settled {
                Decision::Approve
            } else {
                (approver.ask)(record.waiting.clone()).await
            } {
                Decision::Later => return outcome_of(&log),
                Decision::Deny => _ = journal.deny(id, &approver.name)?,
                decision => {
                    blanket.extend(methods.filter(|_| decision == Decision::ApproveMethods));
                    self.hand_over(self.approved(&record, &approver.name)?, self.order()).await?;
                }
            }
        }
    }

    async fn at_rest(&self, id: &str) -> Result<Log> {
        let (journal, start) = (self.own_journal()?, Instant::now());
        while start.elapsed() < self.sandbox.limits.time.saturating_add(PATIENCE) {
            // The run goes on through an outage of the journal, so the wait does too.
            let summary = journal
                .database()?
                .summary(id)
                .map(|it| serde_json::from_str::<RunSummary>(&it?).ok());
            if summary.is_ok_and(|it| {
                it.is_none_or(|run| !matches!(run.status, RunStatus::Queued | RunStatus::Running))
            }) {
                return Log::read(journal, id);
            }
            tokio::time::sleep(
                (start.elapsed() / 8).clamp(Duration::from_millis(15), Duration::from_millis(500)),
            )
            .await;
        }
        let message = format!(
            "no worker has finished run {id} yet, and one still may; start `standin worker`, and see `standin runs {id}`"
        );
        Err(Error::new(ErrorKind::Source, message)
            .of_run(Some(id.into()), Vec::new())
            .after_writes(true))
    }
}

fn outcome_of(log: &Log) -> Result<Run> {
    let (record, id) = (log.record(), &log.id);
    let end = log.entries.iter().rev().find_map(|entry| match entry {
        Entry::End(end) | Entry::Plan { end: Some(end), .. } => Some((**end).clone()),
        _ => None,
    });
    let (end, status) = (end.unwrap_or_default(), record.summary.status);
    let error = match (status, record.error) {
        (RunStatus::UnknownOutcome, _) => {
            log.unknown_outcome("a write was sent, and its answer never recorded")
        }
        (_, Some((kind, message))) => Error::new(kind, message).at(end.place).private(),
        (RunStatus::Ok | RunStatus::Planned, None) => {
            let planned = (status == RunStatus::Planned || log.is_dry()).then_some(record.waiting);
            return Ok(Run {
                value: Private::new(end.value),
                logs: Private::new(record.logs),
                warnings: Private::new(end.warnings),
                id: Some(id.clone()),
                planned,
            });
        }
        (RunStatus::Paused, None) => Error::new(
            ErrorKind::Paused,
            format!(
                "api.{} waits for approval",
                record.waiting.first().map_or("", |it| &it.method)
            ),
        ),
        _ => refuse(format!("run {id} has moved on; see `standin runs {id}`")),
    };
    let wrote = record.calls.iter().any(|it| it.sent.is_some());
    Err(error
        .with_output(record.logs, record.warnings)
        .of_run(Some(id.clone()), record.waiting)
        .after_writes(wrote))
}
