//! Stands between a script and the real API: it replays what has happened, holds what must wait, and
//! records each write before it is sent.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::to_raw_value;

use super::journal::RunStatus;
use super::journal::entry::{Entry, Step, now};
use super::journal::log::Shared;
use super::past::Past;
use super::policy::{Policy, Verdict};
use super::recorded::REVERSING;
use super::replay::{Diverged, Replay};
use crate::host::{Answer, Call, Dispatcher, Fault, Link, Outcome, Reply, Request, notes};
use crate::{ApiCall, Effect, ErrorKind, Spec};

/// What the runner must know when the script has stopped.
#[derive(Default)]
pub(super) struct Findings {
    /// The calls that it paused at, each with why it waits.
    pub held: Vec<(u64, ApiCall, &'static str)>,
    pub diverged: bool,
    /// In a dry run: the calls that were not made, and the readings of the clock.
    pub plan: Vec<ApiCall>,
    pub clock: Vec<(f64, u64)>,
}

pub(super) struct Steward {
    pub host: Dispatcher,
    pub spec: Spec,
    pub policy: Policy,
    pub log: Shared,
    pub past: Past,
    pub dry_run: bool,
    /// Whether a call that must wait has anyone or anything to wait for.
    pub can_wait: bool,
    pub findings: Arc<Mutex<Findings>>,
    pub state: State,
}

#[derive(Default)]
pub(super) struct State {
    pub replay: Option<Replay>,
    /// The requests that the script waits for, with the method of each call.
    pending: IndexMap<u64, Option<usize>>,
    held: Vec<(u64, ApiCall, &'static str)>,
    ready: VecDeque<(u64, Outcome)>,
    /// Requests from before the pause. They are answered before any timer, which is long overdue.
    resumed: HashSet<u64>,
    /// How far the real clock is ahead of the plan's.
    ahead: f64,
    stopped: bool,
}

fn stop() -> Fault {
    Fault::new(ErrorKind::Paused, "the run stops here")
}

impl Steward {
    fn findings(&self) -> std::sync::MutexGuard<'_, Findings> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn describe(&self, request: &Request) -> Option<(usize, ApiCall)> {
        let Request::Call { method: index, arguments } = request else { return None };
        let method = self.spec.methods().nth(*index)?;
        let count = arguments.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1);
        let args =
            arguments[..count].iter().map(|it| it.first().cloned().unwrap_or_default()).collect();
        let effect = if method.javascript.is_some() { Effect::Read } else { method.effect };
        Some((
            *index,
            ApiCall { method: method.name.clone(), effect, args, route: method.route.clone() },
        ))
    }

    /// The replay, while there is any of it left. At its end, all that was unanswered is taken up again.
    fn replay(&mut self) -> Option<&mut Replay> {
        if let Some(Replay { open, tables, .. }) =
            self.state.replay.take_if(|it| it.steps.is_empty() && !self.state.stopped)
        {
            for (id, table) in tables.into_iter().filter(|(id, _)| !open.contains_key(id)) {
                let (method, call) =
                    (table.method, self.host.call(table.method, table.arguments.clone()));
                self.host.reopen(id, method, table.rest(call));
            }
            for (id, request) in open {
                let outcome = self.past.outcomes.remove(&id).or_else(|| self.admit(id, request));
                let is_fatal = matches!(&outcome, Some(Err(fault)) if fault.is_fatal());
                self.state.ready.extend(outcome.map(|it| (id, it)));
                self.state.resumed.insert(id);
                if is_fatal {
                    break;
                }
            }
        }
        self.state.replay.as_mut()
    }

    fn diverge(&mut self) {
        (self.findings().diverged, self.state.stopped) = (true, true);
    }

    /// Decides on a request, and starts it if it may go.
    fn admit(&mut self, id: u64, request: Request) -> Option<Outcome> {
        let (Some((index, call)), Request::Call { arguments, .. }) =
            (self.describe(&request), &request)
        else {
            return self.host.start(id, request);
        };
        let ready = match self.host.call(index, arguments.clone()) {
            Ok(ready) => ready,
            refused => return self.host.send(id, index, refused),
        };
        let denied = |why: &str| {
            Some(Err(Fault::new(
                ErrorKind::Denied,
                format!("api.{} was not called: {why}", call.method),
            )))
        };
        let writes = call.effect != Effect::Read;
        let verdict = match self.policy.verdict(index, self.spec.method(index)) {
            Verdict::Go if writes && (self.dry_run || self.past.plan.is_some()) => {
                Verdict::Wait("it is not in the plan")
            }
            verdict => verdict,
        };
        match verdict {
            Verdict::Deny => return denied("a rule denies it"),
            Verdict::Wait(_) if self.dry_run => {
                let made_up = self.past.stand_in(&self.spec, &call, id);
                self.findings().plan.push(call);
                let answer = match (self.spec.method(index).row(), made_up) {
                    (Some(_), Value::Array(rows)) => {
                        Answer::Rows(crate::host::Batch::of(rows).into_rows())
                    }
                    (_, value) => Answer::Value(value),
                };
                return self.host.send(id, index, Ok(Box::pin(async { Ok(answer) })));
            }
            Verdict::Wait(_) if self.past.approves(id, &call, &self.log) => {}
            Verdict::Wait(why) if !self.can_wait => {
                return denied(&format!("there is no one to ask, and {why}"));
            }
            Verdict::Wait(why) => {
                self.state.held.push((id, call, why));
                return None;
            }
            Verdict::Go => {}
        }
        let ready = if writes { recorded(id, ready, self.log.clone()) } else { ready };
        self.host.send(id, index, Ok(ready))
    }

    /// Notes an answer that the script is about to get.
    fn deliver(&mut self, id: u64, outcome: &Outcome, at_once: bool) {
        self.state.resumed.remove(&id);
        if let Some(Some(method)) = self.state.pending.shift_remove(&id) {
            self.policy.hear(method);
        }
        if matches!(outcome, Err(fault) if fault.is_fatal()) {
            self.state.stopped = true;
        } else if self.state.replay.is_none() {
            self.log.lock().tape(|| {
                let outcome = to_raw_value(outcome).unwrap_or_default();
                let size = outcome.get().len();
                (Step::Answer { id, outcome, at_once }, size)
            });
        }
    }

    fn next_answer(&mut self, until: Option<f64>) -> Option<(u64, Outcome)> {
        match self.replay().map(Replay::wait) {
            Some(Ok(answer)) => return answer,
            Some(Err(Diverged)) => self.diverge(),
            None if !self.state.ready.is_empty() => return self.state.ready.pop_front(),
            None if self.state.held.is_empty() || !self.host.is_idle() => {
                // A timer must not let the script give up on a call that waits for a person.
                let until =
                    until.filter(|_| self.state.held.is_empty() && self.state.resumed.is_empty());
                let answer = self.host.wait(until.map(|it| it + self.state.ahead));
                if answer.is_none() && until.is_some() {
                    self.log.lock().tape(|| (Step::Timer, 0));
                }
                return answer;
            }
            None => self.findings().held = self.state.held.clone(),
        }
        self.halt()
    }

    /// Fails the latest request, which is the one that a blocked script waits for.
    fn halt(&mut self) -> Option<(u64, Outcome)> {
        Some((*self.state.pending.last()?.0, Err(stop())))
    }
}

/// A write, between its intent and its answer.
fn recorded(id: u64, call: Call, log: Shared) -> Call {
    Box::pin(async move {
        let key = {
            let mut log = log.lock();
            let stored = log.check_room().and_then(|()| {
                log.push(Entry::Intent { call: id, time: now() });
                log.store(RunStatus::Running)
            });
            stored.map_err(|error| {
                Fault::new(error.kind(), format!("a write was not sent: {error}"))
            })?;
            format!("{}-{id}", log.id)
        };
        let outcome = match notes::KEY.scope(key, call).await {
            Err(fault) if fault.0.kind == ErrorKind::UnknownOutcome => return Err(fault),
            Ok(Answer::Value(value)) => Ok(Reply::Value(value)),
            Ok(Answer::Rows(_)) => Ok(Reply::Value(Value::Null)),
            Err(fault) => Err(fault),
        };
        let mut log = log.lock();
        log.push(Entry::Settled { call: id, outcome: to_raw_value(&outcome).unwrap_or_default() });
        let lost = |error| {
            Fault::new(
                ErrorKind::UnknownOutcome,
                format!("a write was answered, and that could not be recorded: {error}"),
            )
        };
        log.store(RunStatus::Running).map_err(lost)?;
        outcome.map(|reply| {
            Answer::Value(if let Reply::Value(value) = reply { value } else { Value::Null })
        })
    })
}

impl Link for Steward {
    fn start(&mut self, id: u64, request: Request) -> Option<Outcome> {
        if self.state.stopped {
            return Some(Err(stop()));
        }
        let (method, call) = self.describe(&request).unzip();
        let is_table = method.is_some_and(|it| self.spec.method(it).row().is_some());
        self.state.pending.insert(id, method);
        let outcome = if let Some(replay) = self.replay() {
            let outcome = replay.start(id, request, call.as_ref(), is_table);
            method.inspect(|_| self.host.count_call());
            outcome.unwrap_or_else(|Diverged| (self.diverge(), Some(Err(stop()))).1)
        } else {
            let mut log = self.log.lock();
            match (&request, call) {
                // The audit trail needs these, whether or not there is a tape.
                (_, Some(call)) if call.effect != Effect::Read => {
                    log.push(Entry::Step(Step::Call { id, call }))
                }
                (_, Some(call)) => {
                    log.tape(|| (Step::Call { id, call: call.clone() }, call.text().len()))
                }
                (&Request::Next { rows }, _) => log.tape(|| (Step::Next { id, rows }, 0)),
                (&Request::Close { rows }, _) => log.tape(|| (Step::Close { id, rows }, 0)),
                _ => {}
            }
            drop(log);
            self.admit(id, request)
        };
        outcome.inspect(|outcome| self.deliver(id, outcome, true))
    }

    fn wait(&mut self, until: Option<f64>) -> Option<(u64, Outcome)> {
        let answer = if self.state.stopped { self.halt() } else { self.next_answer(until) };
        answer.inspect(|(id, outcome)| self.deliver(*id, outcome, false))
    }

    fn wind_down(&mut self) {
        self.findings().diverged |=
            self.state.replay.as_ref().is_some_and(|it| !it.steps.is_empty());
        self.host.wind_down();
    }

    fn now(&mut self) -> f64 {
        let (real, planned) = (self.host.now().floor(), self.past.next_reading());
        let now = match self.replay().map(Replay::now) {
            Some(Ok(now)) => return now,
            Some(Err(Diverged)) => return (self.diverge(), real).1,
            None => planned.unwrap_or(real),
        };
        self.state.ahead = real - now;
        self.log.lock().tape(|| (Step::Now(now, 1), 0));
        if self.dry_run {
            let clock = &mut self.findings().clock;
            match clock.last_mut() {
                Some((last, times)) if *last == now => *times += 1,
                _ => clock.push((now, 1)),
            }
        }
        now
    }

    fn log(&mut self, line: String) -> Result<(), Fault> {
        let is_new =
            self.state.replay.as_ref().is_none_or(|it| it.steps.is_empty()) && !self.dry_run;
        if let Some(call) = line
            .strip_prefix(REVERSING)
            .and_then(|it| it.parse().ok())
            .filter(|_| self.log.lock().begin.undoes.is_some())
        {
            self.log.lock().entries.extend(is_new.then_some(Entry::Reversing { call }));
            return Ok(());
        }
        self.host.log(line)
    }
}

impl State {
    pub fn replaying(steps: VecDeque<Step>) -> Self {
        Self { replay: Some(Replay::new(steps)), ..Self::default() }
    }
}
