//! A run's state: one fold over its entries. Whatever asks where a run stands asks this.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

use super::entry::{Begin, End, Entry, Functions, Order, Step};
use super::{CallRecord, CallState, RunStatus};
use crate::host::{Outcome, Reply};
use crate::{ApiCall, Effect, ErrorKind, Unmatched, WriteOutcome};

pub(crate) struct RunState {
    pub begin: Box<Begin>,
    /// The identities of its sources. Whoever queued it may not have known them.
    pub sources: Vec<String>,
    /// The saved functions as they were when it first ran.
    pub functions: Option<Functions>,
    pub calls: IndexMap<u64, Call>,
    pub plan: Option<Plan>,
    pub end: Option<End>,
    /// The settings of whoever last handed it to the workers.
    pub order: Option<Order>,
    /// Whether a worker is to carry it on. One that was resolved or has stalled waits to be resumed.
    pub is_due: bool,
    /// Why a worker could not carry it on.
    pub stalled: Option<(ErrorKind, String)>,
    /// What it had logged when it last stopped short of its end.
    pub logs: Vec<String>,
    pub undone_by: Vec<String>,
    /// Whether a process has ever taken it from the journal.
    pub was_claimed: bool,
    /// Whether its script has called, waited or read the clock.
    pub has_steps: bool,
    /// The number of its entries.
    pub revision: usize,
    /// The time of the last entry that has one.
    pub updated: String,
    /// The writes that have been resolved since anything else happened. A person may still correct those.
    pub just_resolved: Vec<u64>,
    /// The calls that it last paused at.
    held: Vec<u64>,
    /// The terms that those wait for.
    held_for: Vec<Unmatched>,
    /// The terms that a person has let writes rest on.
    pub accepted_terms: HashSet<String>,
    /// What its sources have asked it to remember.
    pub remembered: IndexMap<String, String>,
    is_queued: bool,
    /// In an undo: the call of the other run that it is reversing.
    reversing: Option<u64>,
}

pub(crate) struct Call {
    pub record: CallRecord,
    /// What an applied write gave, if its script was not allowed to have that.
    pub withheld: Option<Value>,
    /// In an undo: the call of the other run that this one reverses.
    pub reverses: Option<u64>,
    /// Whether it was approved as a part of the plan.
    pub is_planned: bool,
    /// A write's answer as the script gets it.
    settled: Option<Box<RawValue>>,
}

pub(crate) struct Plan {
    pub calls: Vec<ApiCall>,
    pub clock: Vec<(f64, u64)>,
    /// What the dry run gave, if a worker made it.
    pub end: Option<End>,
    pub remembered: IndexMap<String, String>,
    approved_by: Option<String>,
    /// The indices of the calls that a real one has matched.
    used: HashSet<usize>,
}

pub(crate) enum WriteAnswer {
    Known(Outcome),
    /// A person has said that it was applied, and not what it gave.
    Lost,
}

impl RunState {
    /// None unless the first entry is a beginning.
    pub fn of(entries: &[Entry]) -> Option<Self> {
        let (Entry::Begin(begin), rest) = entries.split_first()? else { return None };
        let mut state = Self::new(begin.clone());
        rest.iter().for_each(|entry| state.apply(entry));
        Some(state)
    }

    pub fn new(begin: Box<Begin>) -> Self {
        Self {
            sources: begin.sources.clone(),
            functions: begin.functions.clone(),
            updated: begin.time.clone(),
            begin,
            calls: IndexMap::new(),
            plan: None,
            end: None,
            order: None,
            is_due: false,
            stalled: None,
            logs: Vec::new(),
            undone_by: Vec::new(),
            was_claimed: false,
            has_steps: false,
            revision: 1,
            just_resolved: Vec::new(),
            held: Vec::new(),
            held_for: Vec::new(),
            accepted_terms: HashSet::new(),
            remembered: IndexMap::new(),
            is_queued: false,
            reversing: None,
        }
    }

    pub fn apply(&mut self, entry: &Entry) {
        self.revision += 1;
        self.is_queued = matches!(entry, Entry::Queued(_));
        match entry {
            Entry::Resolved { call, .. } if self.just_resolved.contains(call) => {}
            Entry::Resolved { call, .. } => self.just_resolved.push(*call),
            _ => self.just_resolved.clear(),
        }
        if let Some(time) = entry.time() {
            time.clone_into(&mut self.updated);
        }
        match entry {
            Entry::Begin(_) => {}
            Entry::Step(step) => self.apply_step(step),
            Entry::Paused { calls, logs, unmatched, .. } => {
                self.held.clone_from(calls);
                self.held_for.clone_from(unmatched);
                self.logs.clone_from(logs);
            }
            Entry::Approved { call, by, time, planned } => {
                if self.held.contains(call) {
                    self.accepted_terms.extend(self.held_for.drain(..).map(|it| it.term));
                }
                if let Some(call) = self.calls.get_mut(call) {
                    call.record.approved = Some((by.clone(), time.clone()));
                    call.is_planned = planned.is_some();
                }
                if let Some((plan, index)) = self.plan.as_mut().zip(*planned) {
                    plan.used.insert(index);
                }
            }
            Entry::Intent { call, time } => {
                if let Some(Call { record, .. }) = self.calls.get_mut(call) {
                    record.sent = Some(time.clone());
                    record.set(CallState::Unknown, WriteOutcome::Unknown);
                }
            }
            Entry::Settled { call, outcome, withheld, remembered } => {
                self.remembered.extend(remembered.iter().cloned());
                if let Some(call) = self.calls.get_mut(call) {
                    call.record.settle(outcome);
                    call.settled = Some(outcome.clone());
                    call.withheld.clone_from(withheld);
                }
            }
            Entry::Resolved { call, applied, result, by, time } => {
                self.is_due = false;
                if let Some(Call { record, .. }) = self.calls.get_mut(call) {
                    match applied {
                        true => record.set(CallState::Ok, WriteOutcome::Applied),
                        false => record.set(CallState::Pending, WriteOutcome::NotSent),
                    }
                    record.result.clone_from(result);
                    record.resolved = Some((by.clone(), time.clone()));
                }
            }
            Entry::Plan { calls, clock, logs, end, remembered } => {
                self.logs.clone_from(logs);
                self.plan = Some(Plan {
                    calls: calls.clone(),
                    clock: clock.clone(),
                    end: end.as_deref().cloned(),
                    remembered: remembered.clone(),
                    approved_by: None,
                    used: HashSet::new(),
                });
            }
            Entry::PlanApproved { by, .. } => {
                if let Some(plan) = &mut self.plan {
                    plan.approved_by = Some(by.clone());
                }
            }
            Entry::End(end) => self.end = Some(End::clone(end)),
            Entry::Reversing { call } => self.reversing = Some(*call),
            Entry::Queued(order) => {
                self.order = Some(*order);
                self.is_due = true;
                self.stalled = None;
                self.take_back_a_limit();
            }
            Entry::Claimed { sources, functions, .. } => {
                if !self.was_claimed {
                    self.sources.clone_from(sources);
                }
                self.was_claimed = true;
                if self.functions.is_none() {
                    self.functions.clone_from(functions);
                }
                self.take_back_a_limit();
            }
            Entry::Stalled(kind, message) => {
                self.is_due = false;
                self.stalled = Some((*kind, message.clone()));
            }
            Entry::Undo { run } => self.undone_by.push(run.clone()),
        }
    }

    fn apply_step(&mut self, step: &Step) {
        self.has_steps = true;
        match step {
            Step::Call { id, call } => {
                let record = CallRecord::new(*id, call.clone());
                let call = Call {
                    record,
                    withheld: None,
                    reverses: self.reversing,
                    is_planned: false,
                    settled: None,
                };
                self.calls.insert(*id, call);
            }
            Step::Answer { id, outcome, remembered, .. } => {
                self.remembered.extend(remembered.iter().cloned());
                if let Some(Call { record, .. }) = self.calls.get_mut(id)
                    && record.state == CallState::Pending
                {
                    record.answer_unsent(outcome);
                }
            }
            _ => {}
        }
    }

    /// The one end that is not final.
    fn take_back_a_limit(&mut self) {
        if self.was_stopped_by_a_limit() {
            self.end = None;
        }
    }

    /// Whether it ended at a limit, and can go on from there.
    pub fn was_stopped_by_a_limit(&self) -> bool {
        let is_limit =
            |end: &End| matches!(end.error, Some((ErrorKind::Limit, _))) && !end.is_final;
        self.end.as_ref().is_some_and(is_limit) && self.undone_by.is_empty()
    }

    /// Where it stands if no process is carrying it.
    pub fn status(&self) -> RunStatus {
        match &self.end {
            Some(End { error: Some(_), .. }) => RunStatus::Failed,
            Some(_) => RunStatus::Ok,
            None if self.unknown_writes().next().is_some() => RunStatus::UnknownOutcome,
            None if self.is_queued => RunStatus::Queued,
            None if self.waiting_plan().is_some() => RunStatus::Planned,
            None if self.held_calls().next().is_some() => RunStatus::Paused,
            None => RunStatus::Interrupted,
        }
    }

    pub fn records(&self) -> impl DoubleEndedIterator<Item = &CallRecord> {
        self.calls.values().map(|call| &call.record)
    }

    pub fn unknown_writes(&self) -> impl Iterator<Item = &CallRecord> {
        self.records().filter(|it| it.outcome == Some(WriteOutcome::Unknown))
    }

    pub fn applied_writes(&self) -> impl DoubleEndedIterator<Item = &Call> {
        self.calls.values().filter(|it| it.record.outcome == Some(WriteOutcome::Applied))
    }

    pub fn made(&self) -> Vec<ApiCall> {
        self.applied_writes().map(|it| it.record.call.clone()).collect()
    }

    /// Whether a write has left, whatever became of it.
    pub fn has_sent_a_write(&self) -> bool {
        self.records().any(|it| it.outcome.is_some_and(|it| it != WriteOutcome::NotSent))
    }

    /// The calls that it paused at, and that nobody has decided on.
    pub fn held_calls(&self) -> impl Iterator<Item = &CallRecord> {
        let held = self.held.iter().filter_map(|id| Some(&self.calls.get(id)?.record));
        held.filter(|it| it.approved.is_none() && it.state == CallState::Pending)
    }

    /// The terms that had matched nothing when it last stopped.
    pub fn unmatched(&self) -> &[Unmatched] {
        let end = self.end.as_ref().or_else(|| self.waiting_plan()?.end.as_ref());
        end.map_or(&self.held_for, |end| &end.unmatched)
    }

    /// What an approval would let through.
    pub fn waiting(&self) -> Vec<ApiCall> {
        match (&self.end, self.waiting_plan()) {
            (Some(_), _) => Vec::new(),
            (None, Some(plan)) => plan.calls.clone(),
            (None, None) => self.held_calls().map(|it| it.call.clone()).collect(),
        }
    }

    pub(super) fn waiting_plan(&self) -> Option<&Plan> {
        self.plan.as_ref().filter(|plan| plan.approved_by.is_none())
    }

    pub fn approved_plan(&self) -> Option<&Plan> {
        self.plan.as_ref().filter(|plan| plan.approved_by.is_some())
    }

    /// Who approved the plan, and the index in it of a call like this one that is still to be made.
    pub fn unused_in_plan(&self, call: &ApiCall) -> Option<(&str, usize)> {
        let plan = self.plan.as_ref()?;
        let is_free = |&index: &usize| plan.calls[index] == *call && !plan.used.contains(&index);
        Some((plan.approved_by.as_deref()?, (0..plan.calls.len()).find(is_free)?))
    }

    /// Whether it has stopped for a person, at a call or with a plan.
    pub fn has_waited(&self) -> bool {
        self.plan.is_some() || !self.held.is_empty()
    }

    pub fn is_approved(&self, call: u64) -> bool {
        self.calls.get(&call).is_some_and(|it| it.record.approved.is_some())
    }

    /// Whether it is a dry run whose plan nobody has approved. Resuming it must not make it real.
    pub fn is_dry(&self) -> bool {
        (self.begin.dry_run || self.order.is_some_and(|it| it.dry_run))
            && self.approved_plan().is_none()
    }

    pub fn write_answer(&self, call: u64) -> Option<WriteAnswer> {
        let Call { record, settled, .. } = self.calls.get(&call)?;
        if let Some(settled) = settled {
            // Whatever the record says, it must not read as a write that was never sent.
            let outcome = serde_json::from_str(settled.get());
            return Some(WriteAnswer::Known(outcome.unwrap_or(Ok(Reply::Value(Value::Null)))));
        }
        (record.outcome == Some(WriteOutcome::Applied)).then(|| match &record.result {
            Some(result) => WriteAnswer::Known(Ok(Reply::Value(result.clone()))),
            None => WriteAnswer::Lost,
        })
    }

    /// The applied writes whose answer a person gave, or could not give.
    pub fn resolved_writes(&self) -> impl Iterator<Item = &CallRecord> {
        self.applied_writes().filter(|it| it.settled.is_none()).map(|it| &it.record)
    }
}

impl CallRecord {
    fn new(id: u64, call: ApiCall) -> Self {
        Self {
            id,
            state: CallState::Pending,
            outcome: (call.effect != Effect::Read).then_some(WriteOutcome::NotSent),
            call,
            approved: None,
            sent: None,
            resolved: None,
            result: None,
            undone: false,
        }
    }

    fn set(&mut self, state: CallState, outcome: WriteOutcome) {
        self.state = state;
        self.outcome = Some(outcome);
    }

    /// The answer of a write that was sent.
    fn settle(&mut self, outcome: &RawValue) {
        self.set(CallState::Ok, WriteOutcome::Applied);
        match serde_json::from_str::<Outcome>(outcome.get()) {
            Ok(Ok(Reply::Value(value))) => self.result = Some(value),
            Ok(Err(fault)) if fault.0.write != Some(WriteOutcome::Applied) => {
                self.set(CallState::Failed, fault.0.write.unwrap_or(WriteOutcome::Rejected));
                self.result = Some(fault.0.message.into());
            }
            _ => {}
        }
    }

    /// The answer of a read, or the refusal of a write's arguments.
    fn answer_unsent(&mut self, outcome: &RawValue) {
        // A read's result is for the replay alone, and can be too large to parse for nothing.
        if outcome.get().starts_with(r#"{"Ok""#) {
            self.state = CallState::Ok;
        } else if let Ok(Err(fault)) = serde_json::from_str::<Outcome>(outcome.get()) {
            self.state = CallState::Failed;
            self.result = Some(fault.0.message.into());
        }
    }
}
