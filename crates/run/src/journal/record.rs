//! A run's entries as its audit trail.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::RunState;
use crate::{ApiCall, ErrorKind, Remedy, Unmatched, WriteOutcome};

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunStatus {
    /// It waits for a worker.
    Queued,
    /// A process is carrying it.
    Running,
    /// Calls wait for approval.
    Paused,
    /// It was a dry run, whose plan waits for approval.
    Planned,
    /// It can be resumed.
    Interrupted,
    /// A write must be resolved before it can be resumed.
    UnknownOutcome,
    /// It ended well.
    Ok,
    /// It ended in an error, or was denied. After a limit, it can be resumed.
    Failed,
}

/// A run in a list.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunSummary {
    /// Its id.
    pub id: String,
    /// Where it stands.
    pub status: RunStatus,
    /// When it began, in ISO 8601.
    pub started: String,
    /// When it last changed. Its age is counted from then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated: Option<String>,
    /// What its script was written for.
    pub request: Option<String>,
    /// See [`Journal::owned_by`](super::Journal::owned_by).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// See [`Runner::asked_by`](crate::Runner::asked_by).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked_by: Option<String>,
    /// Whether it failed because a person or a rule denied it.
    #[serde(default)]
    pub denied: bool,
    /// How many writes it has applied.
    #[serde(default)]
    pub writes_made: usize,
    /// How many it has planned or come to, those included.
    #[serde(default)]
    pub writes_meant: usize,
    /// How many of its writes an undo has reversed.
    #[serde(default)]
    pub writes_undone: usize,
    /// If it is an undo: the run that it reverses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reverses: Option<String>,
    /// And how many of that run's writes it has reversed.
    #[serde(default)]
    pub(super) writes_reversed: usize,
    #[serde(default)]
    pub(super) has_plan: bool,
}

/// All that the journal has of a run. **It holds real data**, which `Debug` leaves out and serde does not.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct RunRecord {
    /// Its id, status and request.
    #[serde(flatten)]
    pub summary: RunSummary,
    /// It grows with every change. An approval counts only for the revision that was looked at.
    pub revision: usize,
    /// Whom it ran for; see [`Runner::for_user`](crate::Runner::for_user).
    pub user: Option<String>,
    /// The code.
    pub script: String,
    /// The texts of its request that were kept from the model.
    #[serde(skip)]
    pub hidden: Vec<String>,
    /// Its `input`.
    pub input: Option<Value>,
    /// The identities of its sources.
    pub sources: Vec<String>,
    /// Each call, in order.
    pub calls: Vec<CallRecord>,
    /// The calls that wait for approval, or those of its plan.
    pub waiting: Vec<ApiCall>,
    /// The writes that it has applied, in their order.
    pub made: Vec<ApiCall>,
    /// The writes of its plan that it stopped without coming to.
    pub unreached: Vec<ApiCall>,
    /// When it ended.
    pub ended: Option<String>,
    /// What it returned.
    pub value: Value,
    /// Why it failed, or why a worker could not carry it on.
    pub error: Option<(ErrorKind, String)>,
    /// What can be done about that.
    pub remedy: Option<Remedy>,
    /// What it logged.
    pub logs: Vec<String>,
    /// What it warned of.
    pub warnings: Vec<String>,
    /// The terms that matched nothing. A write may wait for that reason.
    pub unmatched: Vec<Unmatched>,
    /// The run that it reverses.
    pub undoes: Option<String>,
    /// The runs that were started to reverse it.
    pub undone_by: Vec<String>,
}

/// One call of a recorded run.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct CallRecord {
    /// Its number in the run.
    pub id: u64,
    /// The method and the arguments.
    #[serde(flatten)]
    pub call: ApiCall,
    /// What became of it.
    pub state: CallState,
    /// The same for a write, and none for a read.
    pub outcome: Option<WriteOutcome>,
    /// Who approved it, and when.
    pub approved: Option<(String, String)>,
    /// When a write was sent.
    pub sent: Option<String>,
    /// Who said what became of it, and when.
    pub resolved: Option<(String, String)>,
    /// A write's result, or any call's error message.
    pub result: Option<Value>,
    /// Whether an undo has reversed it.
    pub undone: bool,
}

/// What became of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallState {
    /// A write was not sent; a read was not answered.
    Pending,
    /// A write was sent, and no answer is recorded.
    Unknown,
    /// It gave a result.
    Ok,
    /// It gave an error.
    Failed,
}

impl RunRecord {
    pub(crate) fn of(id: &str, state: &RunState) -> Self {
        let begin = &state.begin;
        let end = state.end.clone().unwrap_or_default();
        Self {
            summary: RunSummary::of(id, state, state.status()),
            revision: state.revision,
            user: begin.user.clone(),
            script: begin.source.clone(),
            hidden: begin.hidden.clone(),
            // An undo's input may hold results that a hook has withheld.
            input: begin.input.first().filter(|_| begin.undoes.is_none()).cloned(),
            sources: state.sources.clone(),
            calls: state.records().cloned().collect(),
            waiting: state.waiting(),
            made: state.made(),
            unreached: state.unreached(),
            ended: state.end.is_some().then_some(end.time),
            value: end.value,
            error: if state.end.is_some() { end.error } else { state.stalled.clone() },
            remedy: end.remedy,
            logs: if end.logs.is_empty() { state.logs.clone() } else { end.logs },
            warnings: match (&state.end, state.waiting_plan().and_then(|it| it.end.as_ref())) {
                (Some(_), _) => end.warnings,
                (None, Some(dry)) if !dry.warnings.is_empty() => dry.warnings.clone(),
                (None, _) => state.unmatched().iter().map(Unmatched::warning).collect(),
            },
            unmatched: state.unmatched().to_vec(),
            undoes: begin.undoes.clone(),
            undone_by: state.undone_by.clone(),
        }
    }
}

impl RunSummary {
    pub(crate) fn of(id: &str, state: &RunState, status: RunStatus) -> Self {
        let error = state.end.as_ref().and_then(|end| end.error.as_ref());
        let mut summary = Self {
            id: id.into(),
            status,
            started: state.begin.time.clone(),
            updated: Some(state.updated.clone()),
            request: state.begin.request.clone(),
            owner: state.begin.owner.clone(),
            asked_by: state.begin.asked_by.clone().or_else(|| state.begin.user.clone()),
            denied: matches!(error, Some((ErrorKind::Denied, _))),
            writes_made: 0,
            writes_meant: 0,
            writes_undone: 0,
            reverses: state.begin.undoes.clone(),
            writes_reversed: 0,
            has_plan: state.plan.is_some(),
        };
        // One that is running stores a summary with each write, and a list reads it afresh.
        if status != RunStatus::Running {
            summary.writes_made = state.applied_writes().count();
            summary.writes_meant = state.writes_meant();
            summary.writes_reversed = state.reversed_calls().len();
        }
        summary
    }
}

impl std::fmt::Debug for RunRecord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RunRecord").field("summary", &self.summary).finish_non_exhaustive()
    }
}

impl std::fmt::Debug for CallRecord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CallRecord")
            .field("call", &self.call)
            .field("state", &self.state)
            .finish_non_exhaustive()
    }
}
