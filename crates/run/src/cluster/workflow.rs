//! What Temporal runs. **Only ids and states pass through here**, since its history keeps them all.
//!
//! Workflows that are under way replay this code, so their steps and names must stay as they are.

use std::sync::Arc;
use std::time::Duration;

use temporalio_common::RetryPolicy;
use temporalio_macros::{activities, workflow, workflow_methods};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{
    ActivityOptions, ApplicationFailure, SyncWorkflowContext, WorkflowContext, WorkflowResult,
};

use super::{enqueue, with_store, worker};
use crate::journal::{SharedFunctions, blocking};
use crate::{Error, RunStatus, Runner};

pub(super) const SCHEDULES: &str = "schedules";
pub(super) const HEARTBEAT: Duration = Duration::from_secs(2);
/// After so much silence, a worker counts as lost.
const SILENCE: Duration = Duration::from_secs(10);
const DAY: Duration = Duration::from_secs(24 * 3600);

fn persistently() -> ActivityOptions {
    let retries = RetryPolicy::builder().maximum_interval(Duration::from_secs(10)).build();
    ActivityOptions::with_start_to_close_timeout(DAY)
        .heartbeat_timeout(SILENCE)
        .retry_policy(retries)
        .build()
}

/// One run, from its start to its end.
#[workflow]
#[derive(Default)]
pub(super) struct RunFlow {
    signalled: bool,
}

#[workflow_methods]
impl RunFlow {
    #[run(name = "standin-run")]
    pub async fn run(context: &mut WorkflowContext<Self>, id: String) -> WorkflowResult<RunStatus> {
        // A run that is denied or pruned sends no signal, so it is looked at now and then.
        let mut rest = Duration::from_secs(60);
        loop {
            context.state_mut(|it| it.signalled = false);
            let status = context.execute_activity(Work::carry, id.clone(), persistently()).await?;
            // A run that a limit has ended may have been resumed since.
            let has_ended = matches!(status, RunStatus::Ok | RunStatus::Failed);
            if has_ended && !context.state(|it| it.signalled) {
                return Ok(status);
            }
            temporalio_sdk::workflows::select! {
                _ = context.timer(rest) => rest = (rest * 4).min(DAY),
                signalled = context.wait_condition(|it: &Self| it.signalled) => signalled?,
            }
        }
    }

    /// The journal has an approval, or says that the run is to be resumed.
    #[signal(name = "carry-on")]
    pub fn carry_on(&mut self, _context: &mut SyncWorkflowContext<Self>) {
        self.signalled = true;
    }
}

/// One firing of a schedule.
#[workflow]
#[derive(Default)]
pub(super) struct Firing;

#[workflow_methods]
impl Firing {
    #[run(name = "standin-schedule")]
    pub async fn run(
        context: &mut WorkflowContext<Self>,
        schedule: String,
    ) -> WorkflowResult<Option<String>> {
        Ok(context.execute_activity(Work::begin, schedule, persistently()).await?)
    }
}

pub struct Work {
    /// It has the real API.
    pub runner: Runner,
    pub(super) functions: SharedFunctions,
    /// It hands runs to any worker.
    pub sender: Runner,
}

/// Of an error, only the kind may be told.
fn again(error: Error) -> ActivityError {
    ApplicationFailure::new(format!(
        "{}; the journal may be out of reach, or another worker has the run",
        error.kind().summary()
    ))
    .into()
}

#[activities]
impl Work {
    #[activity(name = "standin-carry")]
    pub async fn carry(
        self: Arc<Self>,
        context: ActivityContext,
        id: String,
    ) -> Result<RunStatus, ActivityError> {
        // Cancelling a write would lose its outcome, so the run goes on whatever Temporal says.
        let mut work = tokio::spawn(async move {
            let runner = blocking(move || {
                let sandbox = self.functions.current(self.runner.own_journal()?)?;
                Ok(self.runner.clone().sandbox(sandbox))
            });
            worker::carry(runner.await?, id).await
        });
        loop {
            match tokio::time::timeout(HEARTBEAT, &mut work).await {
                Ok(Ok(done)) => return done.map_err(again),
                Ok(Err(_)) => return Err(ApplicationFailure::new("the worker failed").into()),
                Err(_) => _ = context.record_heartbeat(()).await,
            }
        }
    }

    /// Gives the id of the run that it queues, unless the schedule is gone.
    #[activity(name = "standin-begin")]
    pub async fn begin(
        self: Arc<Self>,
        context: ActivityContext,
        schedule: String,
    ) -> Result<Option<String>, ActivityError> {
        let journal = self.sender.own_journal().map_err(again)?;
        let stored = with_store(journal, move |store| store.get(SCHEDULES, &schedule)).await;
        let Some(template) = stored.map_err(again)? else { return Ok(None) };
        // A second try gets the same id, and so starts no second run.
        let id = context.info().workflow_run_id.clone().unwrap_or_default().replace('-', "");
        enqueue::enqueue_template(&self.sender, &template, &id).await.map_err(again)?;
        Ok(Some(id))
    }
}
