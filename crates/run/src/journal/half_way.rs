//! Runs that made only some of their writes, which a later run must not repeat unawares.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde_json::Value;

use super::expiry::is_older;
use super::{Journal, RunRecord, RunState, RunStatus, RunSummary};
use crate::{ApiCall, Effect, Remedy, Result, Script, WriteOutcome};

const REMEMBERED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const MAX_RUNS: usize = 50;

impl RunState {
    /// The writes that it has planned or come to. A write that was tried again counts once.
    pub(super) fn writes_meant(&self) -> usize {
        let planned = self.plan.iter().flat_map(|plan| &plan.calls);
        let planned = planned.filter(|call| call.effect != Effect::Read).count();
        let mut made = 0;
        let mut unmade = HashSet::new();
        for record in self.records() {
            match record.outcome {
                Some(WriteOutcome::Applied) => {
                    made += 1;
                    if !unmade.is_empty() {
                        unmade.remove(&record.call.text());
                    }
                }
                Some(_) => _ = unmade.insert(record.call.text()),
                None => {}
            }
        }
        planned.max(made + unmade.len())
    }

    /// The writes of its plan that it stopped without coming to.
    pub(super) fn unreached(&self) -> Vec<ApiCall> {
        let waits = matches!(self.status(), RunStatus::Planned | RunStatus::Paused);
        let Some(plan) = self.plan.as_ref().filter(|_| !waits) else {
            return Vec::new();
        };
        let mut reached = HashMap::<String, usize>::new();
        for record in self.records().filter(|it| it.outcome.is_some()) {
            *reached.entry(record.call.text()).or_default() += 1;
        }
        // A planned write that was made with other arguments is not missing.
        let missing = self.writes_meant().saturating_sub(reached.values().sum());
        let mut left = Vec::new();
        for call in plan.calls.iter().filter(|it| it.effect != Effect::Read) {
            match reached.get_mut(&call.text()) {
                Some(count @ 1..) => *count -= 1,
                _ => left.push(call.clone()),
            }
        }
        left.split_off(left.len().saturating_sub(missing))
    }

    /// In an undo: the calls of the other run that it has reversed.
    pub(crate) fn reversed_calls(&self) -> HashSet<u64> {
        self.applied_writes().filter_map(|write| write.reverses).collect()
    }
}

impl RunSummary {
    /// Whether it has made writes that still stand, and stopped before it had done all that it set out to.
    pub fn is_half_way(&self) -> bool {
        let is_whole = self.status == RunStatus::Ok && self.writes_made >= self.writes_meant;
        self.writes_made > self.writes_undone && !is_whole
    }

    /// How far it has come, as in "1 of 3 writes was made".
    pub fn progress(&self) -> String {
        let (made, meant) = (self.writes_made, self.writes_meant);
        let noun = if meant == 1 { "write" } else { "writes" };
        let verb = if made == 1 || meant == 1 { "was" } else { "were" };
        // Without a plan, nobody knows what the rest of the script would have written.
        match self.has_plan || self.status == RunStatus::Ok {
            true => format!("{made} of {meant} {noun} {verb} made"),
            false if made == meant => format!("{made} {noun} {verb} made"),
            false => format!("{made} of at least {meant} {noun} {verb} made"),
        }
    }
}

impl RunRecord {
    /// Whether it has made this very write, or may have, and that has not been undone.
    pub fn has_made(&self, write: &ApiCall) -> bool {
        self.calls.iter().any(|it| {
            let has_left =
                matches!(it.outcome, Some(WriteOutcome::Applied | WriteOutcome::Unknown));
            has_left && !it.undone && it.call == *write
        })
    }

    /// Whether it ran this script with this input.
    #[doc(hidden)]
    pub fn is_run_of(&self, script: &Script, input: Option<&Value>) -> bool {
        self.script == script.source() && self.input.as_ref() == input
    }

    /// A warning, if it has made any of these writes already.
    pub fn warning_of_repeats(&self, writes: &[ApiCall]) -> Option<String> {
        let count = writes.iter().filter(|write| self.has_made(write)).count();
        let summary = &self.summary;
        let day = summary.started.get(..10).unwrap_or_default();
        let verb = if count == 1 { "repeats" } else { "repeat" };
        let certainty = if summary.status == RunStatus::UnknownOutcome { "sent" } else { "made" };
        (count > 0).then(|| {
            format!(
                "{count} of these writes {verb} what run {} {certainty} on {day}, before it stopped half-way ({})",
                summary.id,
                summary.progress()
            )
        })
    }
}

impl Journal {
    /// The runs that have written, or may have, and can still be carried on. Newest first.
    ///
    /// A crash, a cancellation, a pause or a limit leaves a run so, until it is carried on or denied.
    pub fn unfinished(&self) -> Result<Vec<RunRecord>> {
        use RunStatus::{Failed, Interrupted, Paused, Running, UnknownOutcome};
        // Nearly all have ended well, and parsing each of those would slow every run that writes.
        let texts =
            self.store.summaries()?.into_iter().filter(|it| !it.contains(r#""status":"ok""#));
        let summaries = texts.filter_map(|text| serde_json::from_str::<RunSummary>(&text).ok());
        let may_have_written = |run: &RunSummary| {
            run.writes_made > 0 && !run.denied || matches!(run.status, Running | UnknownOutcome)
        };
        let mut unfinished = Vec::new();
        for stored in summaries.filter(|it| self.can_see(&it.owner)).filter(may_have_written) {
            // A damaged record can be neither carried on nor denied, and would block writes for good.
            let Ok(record) = self.run(&stored.id) else { continue };
            let is_unfinished = match record.summary.status {
                UnknownOutcome => true,
                Interrupted | Paused => record.summary.writes_made > 0,
                Failed => matches!(record.remedy, Some(Remedy::RaiseAndResume { .. })),
                // A cancelled run is held until its last write is answered.
                Running => stored.status != Running,
                _ => false,
            };
            unfinished.extend(is_unfinished.then_some(record));
        }
        Ok(unfinished)
    }

    /// The latest 50 runs of the last 30 days that [stopped half-way](RunSummary::is_half_way), or have a write whose outcome is unknown.
    pub fn stopped_half_way(&self) -> Result<Vec<RunRecord>> {
        let is_recent = |run: &RunSummary| {
            !is_older(run.updated.as_ref().unwrap_or(&run.started), REMEMBERED_FOR)
        };
        let runs = self.runs()?.into_iter();
        let runs = runs.filter(|run| run.is_half_way() || run.status == RunStatus::UnknownOutcome);
        Ok(runs.filter(is_recent).take(MAX_RUNS).filter_map(|run| self.run(&run.id).ok()).collect())
    }
}
