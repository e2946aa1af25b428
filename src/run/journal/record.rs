//! A run's entries as its audit trail.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::entry::{Begin, Entry, Step};
use crate::host::{Outcome, Reply};
use crate::{ApiCall, ErrorKind};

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
    /// It ended in an error, or was denied.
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
    /// What its script was written for.
    pub request: Option<String>,
    /// See [`Journal::owned_by`](super::Journal::owned_by).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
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
    /// The code.
    pub script: String,
    /// Its `input`.
    pub input: Option<Value>,
    /// The identities of its sources.
    pub sources: Vec<String>,
    /// Each call, in order.
    pub calls: Vec<CallRecord>,
    /// The calls that wait for approval, or those of its plan.
    pub waiting: Vec<ApiCall>,
    /// When it ended.
    pub ended: Option<String>,
    /// What it returned.
    pub value: Value,
    /// Why it failed, or why a worker could not carry it on.
    pub error: Option<(ErrorKind, String)>,
    /// What it logged.
    pub logs: Vec<String>,
    /// What it warned of.
    pub warnings: Vec<String>,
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
    /// Who approved it, and when.
    pub approved: Option<(String, String)>,
    /// When a write was sent.
    pub sent: Option<String>,
    /// Who said what became of it, and when.
    pub resolved: Option<(String, String)>,
    /// A write's result, or any call's error message.
    pub result: Option<Value>,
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

impl CallRecord {
    fn answer(&mut self, outcome: &RawValue) {
        // A read's result is for the replay alone, and can be large.
        if self.sent.is_none() && outcome.get().starts_with(r#"{"Ok""#) {
            self.state = CallState::Ok;
            return;
        }
        (self.state, self.result) = match serde_json::from_str::<Outcome>(outcome.get()) {
            Ok(Ok(Reply::Value(value))) => (CallState::Ok, Some(value)),
            Ok(Err(fault)) => (CallState::Failed, Some(fault.0.message.into())),
            _ => (CallState::Ok, None),
        };
    }
}

impl RunRecord {
    pub(in crate::run) fn of(id: &str, begin: &Begin, entries: &[Entry]) -> Self {
        let mut calls = IndexMap::<u64, CallRecord>::new();
        let (mut held, mut plan, mut end) = (Vec::new(), None, None);
        let (mut logs, mut undone_by, mut stalled) = (Vec::new(), Vec::new(), None);
        for entry in entries {
            match entry {
                Entry::Step(Step::Call { id, call }) => {
                    let (approved, sent, resolved, result) = Default::default();
                    calls.insert(
                        *id,
                        CallRecord {
                            id: *id,
                            call: call.clone(),
                            state: CallState::Pending,
                            approved,
                            sent,
                            resolved,
                            result,
                        },
                    );
                }
                Entry::Step(Step::Answer { id: call, outcome, .. })
                | Entry::Settled { call, outcome } => {
                    calls
                        .get_mut(call)
                        .into_iter()
                        .filter(|it| matches!(it.state, CallState::Pending | CallState::Unknown))
                        .for_each(|it| it.answer(outcome));
                }
                Entry::Paused { calls, logs: so_far, .. } => {
                    (held, logs) = (calls.clone(), so_far.clone())
                }
                Entry::Approved { call, by, time, .. } => {
                    _ = calls
                        .entry(*call)
                        .and_modify(|it| it.approved = Some((by.clone(), time.clone())))
                }
                Entry::Intent { call, time } => {
                    _ = calls.entry(*call).and_modify(|it| {
                        (it.state, it.sent) = (CallState::Unknown, Some(time.clone()))
                    })
                }
                Entry::Resolved { call, applied, result, by, time } => {
                    let state = if *applied { CallState::Ok } else { CallState::Pending };
                    calls.entry(*call).and_modify(|it| {
                        (it.state, it.result, it.resolved) =
                            (state, result.clone(), Some((by.clone(), time.clone())))
                    });
                }
                Entry::Plan { calls, logs: so_far, .. } => {
                    (plan, logs) = (Some(calls), so_far.clone())
                }
                Entry::PlanApproved { .. } => plan = None,
                Entry::End(ending) => end = Some(&**ending),
                Entry::Undo { run } => undone_by.push(run.clone()),
                Entry::Stalled(kind, message) => stalled = Some((*kind, message.clone())),
                Entry::Queued(_) => stalled = None,
                Entry::Begin(_)
                | Entry::Step(_)
                | Entry::Reversing { .. }
                | Entry::Taken { .. } => {}
            }
        }
        let undecided = held
            .iter()
            .filter_map(|id| calls.get(id))
            .filter(|it| it.approved.is_none() && it.state == CallState::Pending);
        let waiting: Vec<ApiCall> =
            plan.cloned().unwrap_or_else(|| undecided.map(|it| it.call.clone()).collect());
        let status = match end {
            Some(end) => {
                if end.error.is_some() {
                    RunStatus::Failed
                } else {
                    RunStatus::Ok
                }
            }
            None if calls.values().any(|it| it.state == CallState::Unknown) => {
                RunStatus::UnknownOutcome
            }
            None if matches!(entries.last(), Some(Entry::Queued(_))) => RunStatus::Queued,
            None if plan.is_some() => RunStatus::Planned,
            None if waiting.is_empty() => RunStatus::Interrupted,
            None => RunStatus::Paused,
        };
        let ending = end.cloned().unwrap_or_default();
        Self {
            summary: RunSummary::of(id, begin, status),
            revision: entries.len(),
            script: begin.source.clone(),
            input: begin.input.first().cloned(),
            sources: begin.sources.clone(),
            calls: calls.into_values().collect(),
            waiting: if end.is_some() { Vec::new() } else { waiting },
            ended: end.map(|it| it.time.clone()),
            value: ending.value,
            error: if end.is_some() { ending.error } else { stalled },
            logs: if ending.logs.is_empty() { logs } else { ending.logs },
            warnings: ending.warnings,
            undoes: begin.undoes.clone(),
            undone_by,
        }
    }
}

impl RunSummary {
    pub(in crate::run) fn of(id: &str, begin: &Begin, status: RunStatus) -> Self {
        Self {
            id: id.into(),
            status,
            started: begin.time.clone(),
            request: begin.request.clone(),
            owner: begin.owner.clone(),
        }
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
