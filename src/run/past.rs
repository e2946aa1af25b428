//! What a run's entries say about the calls that it has yet to make or hear from.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;

use super::journal::entry::{Entry, Step, now};
use super::journal::log::{Log, Shared};
use crate::host::{Outcome, Reply};
use crate::{ApiCall, Spec};

#[derive(Default)]
pub(super) struct Past {
    pub steps: VecDeque<Step>,
    /// The answers of writes. Such a write is never sent again.
    pub outcomes: HashMap<u64, Outcome>,
    approved: HashSet<u64>,
    /// Methods that the approver has let through for the rest of the run, and its name.
    pub blanket: (HashSet<String>, String),
    /// An approved plan's calls, of which those that are used up are none, and who approved it.
    pub plan: Option<(Vec<Option<ApiCall>>, String)>,
    clock: VecDeque<(f64, u64)>,
    seed: u64,
    pub warnings: Vec<String>,
}

impl Past {
    pub fn of(log: &Log, spec: &Spec) -> Self {
        let mut past = Self { seed: log.begin.seed, ..Self::default() };
        let (mut calls, mut planned) = (HashMap::new(), Vec::new());
        for entry in &log.entries {
            match entry {
                Entry::Step(step) => {
                    if let Step::Call { id, call } = step {
                        calls.insert(*id, call);
                    }
                    past.steps.push_back(step.clone());
                }
                Entry::Approved { call, planned, .. } => {
                    past.approved.insert(*call);
                    planned
                        .zip(past.plan.as_mut())
                        .and_then(|(index, (plan, _))| plan.get_mut(index)?.take());
                }
                Entry::Settled { call, outcome } => {
                    // Whatever the record says, it must not read as a write that was never sent.
                    let outcome = serde_json::from_str(outcome.get())
                        .unwrap_or(Ok(Reply::Value(Value::Null)));
                    past.outcomes.insert(*call, outcome);
                }
                Entry::Resolved { call: id, applied: true, result, .. } => {
                    let misfit = calls.get(id).zip(result.as_ref()).and_then(|(call, result)| {
                        crate::host::validate::check(
                            spec.result_validator(spec.find(&call.method)?)?,
                            result,
                            "result",
                        )
                        .err()
                    });
                    past.warnings.extend(misfit.map(|it| {
                        format!("what `resolve` was given does not fit its method: {}", it.message)
                    }));
                    let lost = calls
                        .get(id)
                        .filter(|_| result.is_none())
                        .map(|call| (past.stand_in(spec, call, *id), &call.method));
                    let said = |name| {
                        format!(
                            "the answer of a call of api.{name} was lost, and the script got a made-up one"
                        )
                    };
                    past.warnings.extend(
                        lost.as_ref()
                            .filter(|(value, _)| !value.is_null())
                            .map(|(_, name)| said(name)),
                    );
                    past.outcomes.insert(
                        *id,
                        Ok(Reply::Value(
                            result.clone().or(lost.map(|it| it.0)).unwrap_or_default(),
                        )),
                    );
                }
                Entry::Plan { calls, clock, .. } => {
                    (planned, past.clock) = (calls.clone(), clock.clone().into())
                }
                Entry::PlanApproved { by, .. } => {
                    past.plan = Some((planned.drain(..).map(Some).collect(), by.clone()))
                }
                _ => {}
            }
        }
        past
    }

    pub fn stand_in(&self, spec: &Spec, call: &ApiCall, id: u64) -> Value {
        let made = |index| {
            crate::mock::stand_in(spec, spec.method(index), &call.args, self.seed.wrapping_add(id))
        };
        spec.find(&call.method).map(made).unwrap_or_default()
    }

    /// Whether a person has agreed to this call. If that was to a plan or to its method, it is noted now.
    pub fn approves(&mut self, id: u64, call: &ApiCall, log: &Shared) -> bool {
        if self.approved.contains(&id) {
            return true;
        }
        let in_plan = self.plan.as_mut().and_then(|(calls, by)| {
            let index = calls.iter().position(|it| it.as_ref() == Some(call))?;
            calls[index] = None;
            Some((by.clone(), Some(index)))
        });
        let given = in_plan.or_else(|| {
            self.blanket.0.contains(&call.method).then(|| (self.blanket.1.clone(), None))
        });
        given
            .map(|(by, planned)| {
                log.lock().push(Entry::Approved { call: id, by, time: now(), planned })
            })
            .is_some()
    }

    /// What the clock read at this point of the dry run.
    pub fn next_reading(&mut self) -> Option<f64> {
        let (now, times) = self.clock.pop_front()?;
        if times > 1 {
            self.clock.push_front((now, times - 1));
        }
        Some(now)
    }
}
