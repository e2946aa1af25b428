//! Carries a run forward until it ends or must wait. It goes on after an approval by replay.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::journal::entry::{Begin, End, Entry, VERSION, now};
use super::journal::log::{Carried, Log, Shared};
use super::past::Past;
use super::policy::Policy;
use super::steward::{Findings, State, Steward};
use super::{CallState, Decision, Run, RunEvent, RunStatus, Runner, survey};
use crate::host::{Backend, Clock};
use crate::isolate::{Between, Execution, Loaded, Stage};
use crate::{ApiCall, Error, ErrorKind, Private, Result, Script};

/// Bytes of a run's value that the journal keeps.
const MAX_VALUE: usize = 16 << 20;

/// One run, in one process.
pub(super) struct Carrier<'a> {
    pub runner: &'a Runner,
    pub script: &'a Script,
    pub loaded: &'a Loaded,
    pub input: Option<&'a Value>,
}

impl Runner {
    /// The first entry of a new run.
    pub(super) fn begin(&self, script: &Script, input: Option<&Value>) -> Begin {
        Begin {
            standin_run: VERSION,
            time: now(),
            owner: self.journal.as_ref().and_then(|it| it.owner.clone()),
            request: script.request.clone(),
            source: script.source().into(),
            input_schema: script.input.clone(),
            output_schema: script.output.clone(),
            input: input.cloned().into_iter().collect(),
            seed: fastrand::u64(..),
            timezone: self.sandbox.timezone.clone(),
            sources: if self.queue.is_some() && self.live.is_elsewhere {
                Vec::new()
            } else {
                self.live.identities()
            },
            undoes: None,
            doubts: script.doubts.clone(),
            methods: self.queue.as_ref().map(|_| self.live.rules()).unwrap_or_default(),
            session: self.caller.session.clone(),
            depth: self.caller.depth,
        }
    }
}

impl Carrier<'_> {
    pub fn policy(&self) -> Policy {
        Policy {
            standings: self.runner.live.standings.clone(),
            allow_writes: self.runner.allow_writes,
            has_input: self.input.is_some(),
            heard: Vec::new(),
        }
    }

    /// The log of a new run.
    pub fn log(&self) -> Log {
        let (runner, begin) = (self.runner, self.runner.begin(self.script, self.input));
        Log::new(
            begin,
            runner.journal.clone(),
            !runner.dry_run && runner.can_wait() && !self.policy().is_moot(&self.loaded.spec),
        )
    }

    /// With no log, it is a new run.
    pub async fn carry(&self, log: Option<Log>) -> Result<Run> {
        if self.runner.queue.is_some() {
            return Box::pin(self.runner.have_carried(log.unwrap_or_else(|| self.log()))).await;
        }
        let (runner, Loaded { spec, prepared }, start) = (self.runner, self.loaded, Instant::now());
        let span = tracing::info_span!("run", "error.type" = tracing::field::Empty);
        let live = if runner.cache_reads {
            runner.live.clone().cache_reads(Duration::MAX)
        } else {
            runner.live.clone()
        };
        let backend = runner.listeners.observe(
            spec,
            runner.caller.tell(&runner.live, log.as_ref(), live.backend),
            &span,
        );
        if prepared.program.is_some() {
            runner.listeners.tell(RunEvent::Started);
        }
        let needs_log = runner.records_all || !self.policy().is_moot(spec);
        let done = match log.or_else(|| needs_log.then(|| self.log())) {
            Some(log) if prepared.program.is_some() || runner.records_all => {
                self.with_log(backend, &Carried(Shared::new(log)).0).await
            }
            _ => self.conclude(self.execute(backend, fastrand::u64(..), None).await).await,
        };
        let error = done.as_ref().err().map(Error::kind);
        span.record("error.type", error.map(tracing::field::debug));
        runner.listeners.tell(RunEvent::Finished { error, time: start.elapsed() });
        // A script that was refused never met the data.
        done.map_err(|error| {
            if prepared.program.is_some() && error.kind() != ErrorKind::Paused {
                error.private()
            } else {
                error
            }
        })
    }

    async fn execute(
        &self,
        backend: Arc<dyn Backend>,
        seed: u64,
        between: Option<Between>,
    ) -> Execution {
        let stage = Stage {
            spec: &self.loaded.spec,
            backend,
            input: self.input,
            clock: Clock::Real,
            seed,
            between,
        };
        self.runner.sandbox.execute(self.script.source(), &self.loaded.prepared, stage).await
    }

    async fn conclude(
        &self,
        Execution { result, logs, mut warnings, .. }: Execution,
    ) -> Result<Run> {
        let (live, prepared) = (&self.runner.live, &self.loaded.prepared);
        let known = live.warnings().expose().iter().chain(self.script.doubts()).cloned();
        warnings.splice(0..0, prepared.warnings().chain(known));
        if result.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Exception) {
            warnings.extend(survey::absent_values(live, prepared).await);
        }
        let planned = self.runner.dry_run.then(Vec::new);
        match result {
            Ok(value) => Ok(Run {
                value: Private::new(value),
                logs: Private::new(logs),
                warnings: Private::new(warnings),
                id: None,
                planned,
            }),
            Err(error) if prepared.program.is_none() => Err(error),
            Err(error) => Err(error.with_output(logs, warnings)),
        }
    }

    /// Runs the script from its start, up to its end or its next pause.
    async fn stretch(
        &self,
        backend: Arc<dyn Backend>,
        log: &Shared,
        blanket: &HashSet<String>,
    ) -> (Execution, Findings) {
        let (runner, spec, findings) =
            (self.runner, self.loaded.spec.clone(), Arc::<Mutex<Findings>>::default());
        let (mut past, seed) =
            Some(log.lock()).map(|log| (Past::of(&log, &spec), log.begin.seed)).unwrap_or_default();
        past.blanket = (
            blanket.clone(),
            runner.approver.as_ref().map(|it| it.name.clone()).unwrap_or_default(),
        );
        let (state, warnings) =
            (State::replaying(std::mem::take(&mut past.steps)), std::mem::take(&mut past.warnings));
        let (policy, log, dry_run, can_wait, found) =
            (self.policy(), log.clone(), runner.dry_run, runner.can_wait(), findings.clone());
        let between: Between = Box::new(move |host| {
            Box::new(Steward {
                host,
                spec,
                policy,
                log,
                past,
                dry_run,
                can_wait,
                findings: found,
                state,
            })
        });
        let mut execution = self.execute(backend, seed, Some(between)).await;
        let findings =
            std::mem::take(&mut *findings.lock().unwrap_or_else(PoisonError::into_inner));
        let held_read = findings.plan.iter().find(|call| call.effect == crate::Effect::Read).map(|call| {
            format!("api.{} waits for approval, so it gave made-up data and the plan may lack writes; allow it, or set `trusted` for its source", call.method)
        });
        execution.warnings.extend(warnings.into_iter().chain(held_read));
        (execution, findings)
    }

    async fn with_log(&self, backend: Arc<dyn Backend>, log: &Shared) -> Result<Run> {
        if self.runner.records_all {
            log.lock().store(RunStatus::Running)?;
        }
        let (mut blanket, mut warnings) = (HashSet::new(), indexmap::IndexSet::new());
        loop {
            let (mut execution, findings) = self.stretch(backend.clone(), log, &blanket).await;
            warnings.extend(execution.warnings);
            execution.warnings = warnings.iter().cloned().collect();
            if findings.held.is_empty() {
                let done = self.conclude(execution).await;
                return finish(&mut log.lock(), done, findings, self.runner.records_all);
            }
            let (ids, calls): (Vec<u64>, Vec<ApiCall>) =
                findings.held.iter().map(|(id, call, _)| (*id, call.clone())).unzip();
            let paused =
                Entry::Paused { calls: ids.clone(), logs: execution.logs.clone(), time: now() };
            let stored = Some(log.lock()).map_or(Ok(()), |mut log| {
                log.check_room().and_then(|()| (log.push(paused), log.store(RunStatus::Paused)).1)
            });
            let decision = match self.runner.approver.as_ref().filter(|_| stored.is_ok()) {
                Some(approver) => (approver.ask)(calls.clone()).await,
                None => Decision::Later,
            };
            let by = self.runner.approver.as_ref().map_or("", |it| &it.name);
            let (name, why) = (&calls[0].method, findings.held[0].2);
            let error = match (stored, decision) {
                (Err(error), _) => {
                    Error::new(error.kind(), format!("api.{name} was not called: {error}"))
                }
                (_, Decision::Later) if log.lock().has_journal() => {
                    Error::new(ErrorKind::Paused, format!("api.{name} waits for approval: {why}"))
                        .of_run(None, calls)
                }
                (_, Decision::Deny | Decision::Later) => Error::new(
                    ErrorKind::Denied,
                    format!("api.{name} was not called: {by} denied it"),
                ),
                (_, Decision::Approve | Decision::ApproveMethods) => {
                    ids.into_iter().for_each(|call| {
                        log.lock().push(Entry::Approved {
                            call,
                            by: by.into(),
                            time: now(),
                            planned: None,
                        })
                    });
                    blanket.extend(
                        calls
                            .into_iter()
                            .map(|it| it.method)
                            .filter(|_| decision == Decision::ApproveMethods),
                    );
                    continue;
                }
            };
            let place = execution.result.as_ref().err().and_then(Error::place);
            let done = self.conclude(Execution { result: Err(error.at(place)), ..execution }).await;
            return finish(&mut log.lock(), done, findings, self.runner.records_all);
        }
    }
}

/// Records how the run stopped, and gives its caller its id.
fn finish(log: &mut Log, mut done: Result<Run>, findings: Findings, always: bool) -> Result<Run> {
    let (calls, is_queued) = (log.record().calls, log.order().is_some());
    // Its caller has only the journal to read the value from.
    if is_queued
        && done.as_ref().is_ok_and(|run| run.value().expose().to_string().len() > MAX_VALUE)
    {
        done = Err(Error::new(ErrorKind::Limit, "a worker's run may return 16 MB; return less"));
    }
    let (logs, warnings) = match &done {
        Ok(run) => (run.logs().expose().to_vec(), run.warnings().expose().to_vec()),
        Err(error) => (error.logs().expose().to_vec(), error.warnings().expose().to_vec()),
    };
    let error = done.as_ref().err().map(|it| (it.kind(), it.message().expose().to_owned()));
    let status = match (&mut done, &error) {
        _ if calls.iter().any(|it| it.state == CallState::Unknown) => {
            let why = error.map_or_else(|| "a write was not answered".into(), |it| it.1);
            let place = done.err().and_then(|it| it.place());
            done = Err(log.unknown_outcome(&why).at(place).with_output(logs, warnings));
            log.push(Entry::Paused {
                calls: Vec::new(),
                logs: done.as_ref().err().map(|it| it.logs().expose().to_vec()).unwrap_or_default(),
                time: now(),
            });
            Some(RunStatus::UnknownOutcome)
        }
        // The run stays as it was, for the right API or settings to carry on.
        _ if findings.diverged => {
            let message = "the script did not do what it did before, so nothing was sent; carry it on with the sources, functions and limits that it began with";
            done = Err(Error::new(ErrorKind::Drift, message));
            None
        }
        (_, Some((ErrorKind::Paused | ErrorKind::Source | ErrorKind::Config, _)))
            if log.stored_id().is_some() =>
        {
            None
        }
        (Ok(run), _) if !findings.plan.is_empty() => {
            run.planned = Some(findings.plan.clone());
            log.entries.retain(|entry| !matches!(entry, Entry::Step(_)));
            let end = is_queued.then(|| {
                End { value: run.value().expose().clone(), warnings, ..End::default() }.into()
            });
            log.push(Entry::Plan { calls: findings.plan, clock: findings.clock, logs, end });
            Some(RunStatus::Planned)
        }
        (done, _) if always || log.stored_id().is_some() => {
            let value = done
                .as_ref()
                .ok()
                .map(|run| run.value().expose())
                .filter(|it| it.to_string().len() <= MAX_VALUE);
            log.push(Entry::End(
                End {
                    time: now(),
                    value: value.cloned().unwrap_or_default(),
                    error,
                    place: done.as_ref().err().and_then(Error::place),
                    logs,
                    warnings,
                }
                .into(),
            ));
            Some(if done.is_ok() { RunStatus::Ok } else { RunStatus::Failed })
        }
        _ => None,
    };
    if let (Some(Err(failure)), Ok(run)) = (status.map(|status| log.store(status)), &mut done) {
        let mut warnings = std::mem::take(&mut run.warnings).expose();
        warnings.push(format!("the end of the run was not recorded: {failure}"));
        run.warnings = Private::new(warnings);
    }
    match done {
        Ok(run) => Ok(Run { id: log.stored_id(), ..run }),
        Err(error) => {
            let waiting = error.waiting().expose().to_vec();
            Err(error
                .of_run(log.stored_id(), waiting)
                .after_writes(calls.iter().any(|it| it.sent.is_some())))
        }
    }
}
