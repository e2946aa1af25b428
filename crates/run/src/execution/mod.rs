//! Takes a run forward in this process, until it ends or must wait. After an approval it goes on by replay.

mod begin;
mod ending;
mod notices;
mod submitted;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;
use serde_json::Value;

use ending::Stop;
pub use submitted::Submitted;

use crate::guard::{
    ApprovedMethods, Findings, Guard, GuardSettings, Hold, Policy, Survey, UnfinishedRuns,
};
use crate::host::{Clock, Dispatcher, Record};
use crate::journal::entry::{Entry, Step, now};
use crate::journal::{Cancellation, Log, OpenRun, RunState};
use crate::meaning::{Report, WatchSetup};
use crate::sandbox::{Executed, Loaded, Purpose, Stage};
use crate::source::{RunContext, RunSetup};
use crate::{
    ApiCall, Decision, Effect, Error, ErrorKind, Glossary, Live, Result, Run, RunEvent, RunStatus,
    Runner, Script, Unmatched, lock, queue,
};

/// One run, in one process.
pub(crate) struct Execution<'a> {
    pub runner: &'a Runner,
    pub script: &'a Script,
    pub loaded: &'a Loaded,
    pub input: Option<&'a Value>,
}

/// What the guard needs of a run's past.
struct Past {
    tape: Vec<Step>,
    planned_clock: Vec<(f64, u64)>,
    seed: u64,
    glossary: Glossary,
    is_undo: bool,
    /// None if the run has made no call yet.
    made: Option<Vec<ApiCall>>,
    /// The writes whose answer a person gave, or could not give.
    resolved: Vec<(String, Option<Value>)>,
    waited_since: Option<Timestamp>,
    remembered: IndexMap<String, String>,
    remembered_for_plan: IndexMap<String, String>,
}

impl Past {
    fn of(log: &Log) -> Self {
        let state: &RunState = log.state();
        let resolved =
            state.resolved_writes().map(|it| (it.call.method.clone(), it.result.clone()));
        Self {
            tape: log.steps(),
            planned_clock: state.plan.as_ref().map(|plan| plan.clock.clone()).unwrap_or_default(),
            seed: state.begin.seed,
            glossary: state.begin.glossary.clone(),
            is_undo: state.begin.undoes.is_some(),
            made: (!state.calls.is_empty()).then(|| state.made()),
            resolved: resolved.collect(),
            waited_since: state.has_waited().then(|| state.begin.time.parse().ok()).flatten(),
            remembered: state.remembered.clone(),
            remembered_for_plan: state
                .plan
                .as_ref()
                .map(|it| it.remembered.clone())
                .unwrap_or_default(),
        }
    }
}

impl Execution<'_> {
    fn policy(&self, live: &Live) -> Policy {
        Policy::new(live.routes.clone(), self.runner.allows_writes, self.input.is_some())
    }

    pub fn only_reads_freely(&self) -> bool {
        self.policy(&self.runner.live).only_reads_freely(&self.loaded.spec)
    }

    pub fn names_a_write_that_waits(&self) -> bool {
        let policy = self.policy(&self.runner.live);
        let Loaded { spec, prepared, functions } = self.loaded;
        let waits = |index: usize| policy.holds(index, spec.method(index));
        let is_a_function_that_writes = |name: &String| {
            spec.get(name).is_some_and(|it| it.javascript.is_some() && it.effect != Effect::Read)
        };
        // Which write a saved function makes is not known, so any that waits counts.
        let mut all = self.runner.live.spec().methods().enumerate();
        prepared.writes.iter().any(|write| waits(write.method))
            || functions.iter().any(is_a_function_that_writes)
                && all.any(|(index, method)| method.effect != Effect::Read && waits(index))
    }

    /// Has the run taken forward, here or by the workers, and then lets go of it.
    pub async fn run_and_close(&self, run: &Arc<OpenRun>) -> Result<Run> {
        if self.runner.queue.is_some() && self.runner.keeps_reads {
            return Err(Error::config(
                "a worker does not hand its reads back; leave out Runner::keep_reads, or run the script here",
            ));
        }
        if self.runner.queue.is_some() {
            return Box::pin(queue::run_elsewhere(self.runner, run)).await;
        }
        let done = self.run(run).await;
        run.close().await;
        let is_recorded = done.as_ref().map_or_else(Error::run, Run::id).is_some();
        if let Some(journal) = self.runner.journal.as_ref().filter(|_| is_recorded) {
            journal.sweep().await;
        }
        done
    }

    pub async fn run(&self, run: &Arc<OpenRun>) -> Result<Run> {
        let listeners = &self.runner.listeners;
        let start = Instant::now();
        let span = tracing::info_span!("run", "error.type" = tracing::field::Empty);
        let passes_check = self.loaded.prepared.program.is_some();
        if passes_check {
            listeners.tell(RunEvent::Started);
        }
        let cancellation = self.runner.refuses_repeats.then(|| run.note_if_dropped());
        let done = self.run_through_approvals(run, &span).await;
        cancellation.into_iter().for_each(Cancellation::dismiss);
        let error = done.as_ref().err().map(Error::kind);
        span.record("error.type", error.map(tracing::field::debug));
        listeners.tell(RunEvent::Finished { error, time: start.elapsed() });
        // A script that was refused never met the data.
        let may_quote_data = passes_check && error != Some(ErrorKind::Paused);
        done.map_err(|error| if may_quote_data { error.private() } else { error })
    }

    async fn run_through_approvals(&self, run: &Arc<OpenRun>, span: &tracing::Span) -> Result<Run> {
        let runner = self.runner;
        if runner.records_all {
            run.with(|log| log.store_as(RunStatus::Running)).await?;
        }
        let cached = runner.caches_reads.then(|| runner.live.clone().cache_reads(Duration::MAX));
        let live = cached.as_ref().unwrap_or(&runner.live);
        let by = runner.approver.as_ref().map(|it| it.name.clone()).unwrap_or_default();
        let mut approved = ApprovedMethods { by, ..ApprovedMethods::default() };
        let mut warnings = IndexSet::new();
        // Only a run that has yet to write can start again with what its user says of a term.
        let mut can_ask_of_terms = runner.asker.is_some()
            && runner.journal.is_some()
            && run.with(|log| Ok(!log.state().has_steps)).await?;
        loop {
            let (mut executed, findings) = self.run_until_pause(live, run, &approved, span).await?;
            warnings.extend(std::mem::take(&mut executed.warnings));
            if !findings.held.is_empty() {
                let place = executed.result.as_ref().err().and_then(Error::place);
                let terms_go_first =
                    std::mem::take(&mut can_ask_of_terms) && !executed.watched.unmatched.is_empty();
                match self.ask(run, &findings, &executed.logs, terms_go_first, &mut approved).await
                {
                    Ok(()) => continue,
                    Err(error) => executed.result = Err(error.at(place)),
                }
            }
            let wrote = !findings.plan.is_empty() || !self.loaded.prepared.writes.is_empty();
            let of_readers = self.warnings_of_readers(&executed, wrote);
            // Only the last execution has seen all of the run.
            let Report { mut unmatched, warnings: of_spellings, evidence, .. } = executed.watched;
            unmatched.retain(|it| findings.held_for.iter().all(|held| held.term != it.term));
            unmatched.splice(0..0, findings.held_for.iter().cloned());
            warnings.extend(unmatched.iter().map(Unmatched::warning).chain(of_spellings));
            let has_reached_a_limit =
                executed.result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit);
            let known = self.known_warnings(has_reached_a_limit);
            let stop = Stop {
                result: executed.result,
                altered: executed.altered,
                logs: executed.logs,
                warnings: known.chain(of_readers).chain(warnings).collect(),
                unmatched,
                evidence,
                findings,
                passes_check: self.loaded.prepared.program.is_some(),
                is_dry: runner.is_dry,
                records_all: runner.records_all,
            };
            return run.with(|log| ending::finish(log, stop)).await;
        }
    }

    /// Runs the script from its start, up to its end or its next pause.
    async fn run_until_pause(
        &self,
        live: &Live,
        run: &Arc<OpenRun>,
        approved: &ApprovedMethods,
        span: &tracing::Span,
    ) -> Result<(Executed, Findings)> {
        let runner = self.runner;
        let Loaded { spec, prepared, .. } = self.loaded;
        let past = run.with(|log| Ok(Past::of(log))).await?;
        let with_source = |call: ApiCall| Some((live.source_of(&call.method)?.0, call));
        let made = past.made.map(|calls| calls.into_iter().filter_map(with_source).collect());
        let run_setup = RunSetup {
            is_undo: past.is_undo,
            is_dry: runner.is_dry,
            earlier_writes: made,
            waited_since: past.waited_since,
            remembered: past.remembered,
            remembered_for_plan: past.remembered_for_plan,
        };
        let context = RunContext::new(runner.caller.clone(), run_setup);
        let record = Arc::new(Record::new(context).hiding_causes(runner.hides_causes));
        let settings = GuardSettings {
            spec: spec.clone(),
            policy: self.policy(live),
            is_dry: runner.is_dry,
            keeps_reads: runner.keeps_reads,
            can_wait: runner.can_wait(),
            approved: approved.clone(),
            unfinished: UnfinishedRuns::of(runner),
            listeners: runner.listeners.clone(),
            span: span.clone(),
        };
        let clock = runner.pinned.map_or(Clock::Real, |(_, now)| Clock::Virtual(now));
        let dispatcher =
            Dispatcher::new(spec.clone(), runner.sandbox.limits, clock, record.clone());
        let findings = Arc::new(Mutex::new(Findings::default()));
        let guard =
            Guard::new(settings, dispatcher, run, past.tape, past.planned_clock, findings.clone());
        let setup = WatchSetup {
            glossary: past.glossary,
            request: self.script.request.clone(),
            has_input: self.input.is_some(),
        };
        let stage = Stage {
            spec,
            link: Box::new(guard),
            record: record.clone(),
            input: self.input,
            seed: past.seed,
            purpose: if past.is_undo { Purpose::Undo } else { Purpose::Real },
            meaning: (!past.is_undo).then(|| setup.clone()),
        };
        let mut executed = runner.sandbox.execute(self.script.source(), prepared, stage).await;
        let mut findings = std::mem::take(&mut *lock(&findings));
        findings.remembered_for_plan = record.context.take_remembered_for_plan();

        let warnings = &mut executed.warnings;
        warnings.extend(
            past.resolved
                .iter()
                .filter_map(|(method, result)| self.doubt_of(method, result.as_ref())),
        );
        warnings.extend(findings.reads.as_ref().and_then(|reads| reads.warning()));
        if let Some(read) = findings.plan.iter().find(|call| call.effect == Effect::Read) {
            warnings.push(format!(
                "api.{} waits for approval, so it gave made-up data and the plan may lack writes; allow it, or set `trusted` for its source",
                read.method
            ));
        }
        if executed.result.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Exception) {
            let policy = self.policy(&runner.live);
            let survey = Survey { spec, policy: &policy, context: &record.context, setup: &setup };
            survey.complete(&mut executed.watched).await;
        }
        executed.watched.unmatched.retain(|it| !it.is_declared_in(spec));
        Ok((executed, findings))
    }

    /// What is doubtful about the answer that a person gave for a write.
    fn doubt_of(&self, method: &str, result: Option<&Value>) -> Option<String> {
        let spec = &self.loaded.spec;
        match result {
            Some(result) => {
                let why = spec.check_result(method, result).err()?;
                Some(format!("what `resolve` was given does not fit its method: {why}"))
            }
            None if spec.get(method)?.result().kind == crate::spec::Kind::Null => None,
            None => Some(format!(
                "the answer of a call of api.{method} was lost, and the script got a made-up one"
            )),
        }
    }

    /// Those that were known before the script ran.
    fn known_warnings(&self, has_reached_a_limit: bool) -> impl Iterator<Item = String> {
        let of_sources = &self.runner.live.general_warnings;
        self.loaded
            .prepared
            .warnings_after(has_reached_a_limit)
            .chain(of_sources.iter().chain(self.script.doubts()).cloned())
    }

    /// Records a pause, and puts its calls to the approver. It fails unless they are approved now.
    async fn ask(
        &self,
        run: &OpenRun,
        Findings { held, held_for, .. }: &Findings,
        logs: &[String],
        terms_go_first: bool,
        approved: &mut ApprovedMethods,
    ) -> Result<()> {
        let ids: Vec<u64> = held.iter().map(|it| it.id).collect();
        let name = &held[0].call.method;
        let not_called =
            |kind, why: &str| Error::new(kind, format!("api.{name} was not called: {why}"));
        let paused = Entry::Paused {
            calls: ids.clone(),
            logs: logs.to_vec(),
            time: now(),
            unmatched: held_for.clone(),
        };
        let stored = run.with(|log| log.check_room().and_then(|()| log.store_last(paused))).await;
        stored.map_err(|error| not_called(error.kind(), error.problem().expose()))?;
        // An approver is shown calls, and they look the same whether or not their term was right.
        if terms_go_first || !held_for.is_empty() {
            // The term may be a cell, and this message is public. A warning names it.
            let why = Hold::Unmatched.why();
            let error = match self.runner.journal {
                Some(_) => {
                    Error::new(ErrorKind::Paused, format!("api.{name} waits for approval: {why}"))
                }
                None => not_called(ErrorKind::Denied, why).with_remedy(Hold::Unmatched.remedy()),
            };
            return Err(error);
        }
        let decision = match &self.runner.approver {
            Some(approver) => (approver.ask)(held.iter().map(|it| it.call.clone()).collect()).await,
            None => Decision::Later,
        };
        match decision {
            Decision::Later if self.runner.journal.is_some() => {
                let hold = held[0].hold;
                let message = format!("api.{name} waits for approval: {}", hold.why());
                return Err(Error::new(ErrorKind::Paused, message).with_remedy(hold.remedy()));
            }
            Decision::Later | Decision::Deny => {
                return Err(not_called(ErrorKind::Denied, &format!("{} denied it", approved.by)));
            }
            Decision::ApproveMethods => {
                approved.methods.extend(held.iter().map(|it| it.call.method.clone()));
            }
            Decision::Approve => {}
        }
        let by = approved.by.clone();
        run.with(move |log| {
            for call in ids {
                log.push(Entry::Approved { call, by: by.clone(), time: now(), planned: None });
            }
            Ok(())
        })
        .await
    }
}
