//! The routes on recorded runs, and the care that running a script again needs.

use serde_json::{Value, json};

use super::api::ok;
use super::bodies::{Rerunning, Resolving};
use super::lock;
use super::request::{RequestContext, failure};
use crate::{Error, ErrorKind, Reason, Resolution, Result, RunRecord, RunStatus, Runner, Script};

const MAX_LISTED: usize = 500;

impl RequestContext {
    pub async fn list_runs(&self) -> Result<Value> {
        let runs = self.with_journal(|it| it.runs()).await?;
        // However old it is, one that needs somebody must be found.
        let has_ended = |status| matches!(status, RunStatus::Ok | RunStatus::Failed);
        let listed = runs
            .iter()
            .enumerate()
            .filter(|(index, run)| *index < MAX_LISTED || !has_ended(run.status));
        let with_progress = |(_, run): (usize, &crate::RunSummary)| {
            let mut fields = json!(run);
            fields["progress"] = run.progress().into();
            fields["is_half_way"] = run.is_half_way().into();
            fields
        };
        ok(json!({ "runs": listed.map(with_progress).collect::<Value>() }))
    }

    pub async fn record(&self, id: &str) -> Result<RunRecord> {
        let id = id.to_owned();
        self.with_journal(move |it| it.run(&id)).await
    }

    pub async fn get_run(&self, id: &str) -> Result<Value> {
        self.reply_with(self.record(id).await?).await
    }

    async fn reply_with(&self, record: RunRecord) -> Result<Value> {
        if self.options.for_page {
            self.present_record(record).await
        } else {
            ok(json!({ "run": record }))
        }
    }

    /// For a run that is carried on, whose writes a stop must report.
    fn runner_for(&self, id: &str) -> Runner {
        *lock(&self.work.run) = Some(id.into());
        self.runner(false)
    }

    pub async fn approve(&self, id: &str, revision: usize) -> Result<Value> {
        let mut seen = self.record(id).await?;
        seen.revision = revision;
        self.report(self.unless_stopped(self.runner_for(id).approve(&seen, self.name())).await)
            .await
    }

    pub async fn resume(&self, id: &str) -> Result<Value> {
        let runner = self.runner_for(id);
        self.report(self.unless_stopped(runner.resume(id)).await).await
    }

    /// The page gets all that it would reverse as one plan.
    pub async fn undo(&self, id: &str) -> Result<Value> {
        let runner = self.runner_for(id);
        let runner = if self.options.plans_first { runner.dry_run() } else { runner };
        self.report(self.unless_stopped(runner.undo(id, self.name())).await).await
    }

    pub async fn deny(&self, id: String) -> Result<Value> {
        let by = self.name().to_owned();
        let record = self.with_journal(move |it| it.deny(&id, &by)).await?;
        if self.options.for_page {
            return self.present_record(record).await;
        }
        let mut fields =
            failure(&Error::new(ErrorKind::Denied, "denied; nothing more of the run is sent"));
        fields["run"] = record.summary.id.into();
        fields["made"] = json!(record.made);
        Ok(fields)
    }

    pub async fn resolve(
        &self,
        id: String,
        Resolving { applied, result, call }: Resolving,
    ) -> Result<Value> {
        let resolution = if applied { Resolution::Applied(result) } else { Resolution::NotApplied };
        let by = self.name().to_owned();
        let record = self.with_journal(move |it| it.resolve(&id, call, resolution, &by)).await?;
        self.reply_with(record).await
    }

    /// Runs a recorded run's script anew, or an edit of it, as a run that is recorded too.
    pub async fn rerun(
        &self,
        id: &str,
        Rerunning { code, dry_run, .. }: Rerunning,
    ) -> Result<Value> {
        let record = self.record(id).await?;
        if record.undoes.is_some() {
            return Err(Error::because(
                Reason::Conflict,
                "an undo is not run again; undo the first run once more",
            ));
        }
        let mut script = Script::parse(code.as_ref().unwrap_or(&record.script))?;
        script.hidden = record.hidden;
        let is_edited = script.source() != record.script;
        script.request = record.summary.request.map(|it| if is_edited { edited(&it) } else { it });
        if let Some(refusal) = self.supersede(id).await? {
            return Ok(refusal);
        }
        let runner = self.runner(dry_run).record_all();
        self.report(self.run_with(&runner, &script, record.input.as_ref()).await).await
    }

    /// Before a run that takes the place of run `id`: ends that one if it waits, so that nobody approves both.
    ///
    /// Gives a refusal instead if it has made writes, and the request does not say to repeat them.
    pub async fn supersede(&self, id: &str) -> Result<Option<Value>> {
        let summary = match self.record(id).await {
            Err(error) if error.reason() == Some(Reason::NotFound) => return Ok(None),
            record => record?.summary,
        };
        if matches!(summary.status, RunStatus::Running | RunStatus::UnknownOutcome) {
            let message = "its last run is still under way, or has a write whose outcome is unknown; settle that first";
            return Err(Error::because(Reason::Conflict, message));
        }
        if summary.writes_made > summary.writes_undone && !self.options.repeats {
            return Ok(Some(would_repeat(&summary)));
        }
        if !matches!(summary.status, RunStatus::Ok | RunStatus::Failed) {
            let by = format!("{}, by running it anew,", self.name());
            self.with_journal(move |it| it.deny(&summary.id, &by)).await?;
        }
        Ok(None)
    }

    /// The same refusal for a script that has stopped half-way before, with this input. Only the page gets it.
    pub async fn refusal_to_repeat(&self, script: &Script, input: Option<&Value>) -> Option<Value> {
        if !self.options.for_page || self.options.repeats {
            return None;
        }
        let earlier = self.with_journal(|it| it.stopped_half_way()).await.ok()?;
        let same = earlier.iter().find(|run| run.is_run_of(script, input))?;
        Some(would_repeat(&same.summary))
    }
}

/// The request of a script that a person has changed, which may no longer do what was asked.
pub(super) fn edited(request: &str) -> String {
    const MARK: &str = " (script edited)";
    format!("{}{MARK}", request.trim_end_matches(MARK))
}

fn would_repeat(earlier: &crate::RunSummary) -> Value {
    let progress = earlier.progress();
    let message = format!(
        "in run {}, {progress}; to run it again all the same, add ?repeat=true",
        earlier.id
    );
    let mut refusal = failure(&Error::because(Reason::Conflict, message));
    refusal["would_repeat"] = progress.into();
    refusal
}
