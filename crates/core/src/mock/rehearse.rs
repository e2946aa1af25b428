//! Runs scripts on a mock.

use std::sync::Arc;

use serde_json::Value;

use super::link::MockLink;
use super::pages::Pages;
use super::values::Values;
use super::values::hints::Hints;
use super::watch::Watched;
use super::{Mock, Setup, World};
use crate::check::WriteCall;
use crate::host::{Backend, Clock, Dispatcher, Record};
use crate::sandbox::{Executed, Loaded, Prepared, Purpose, Stage};
use crate::{ApiCall, Effect, Result, Script, Spec};

/// A script's run on a mock.
#[derive(Clone, Debug)]
pub struct Rehearsal {
    value: Value,
    logs: Vec<String>,
    warnings: Vec<String>,
    calls: Vec<ApiCall>,
    unreached: Vec<UnreachedWrite>,
}

/// A place in a script that calls a method which writes, and that a run did not come to.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct UnreachedWrite {
    /// The method's name on `api`.
    pub method: String,
    /// The line of the call, from 1.
    pub line: u32,
}

impl Rehearsal {
    /// What the script returned.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// One line for each `console` call.
    pub fn logs(&self) -> &[String] {
        &self.logs
    }

    /// The first 1,000 calls that it made.
    pub fn calls(&self) -> &[ApiCall] {
        &self.calls
    }

    /// The script's writes that were not made, and so have not been tried.
    pub fn unreached(&self) -> &[UnreachedWrite] {
        &self.unreached
    }

    /// What may be wrong.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// A script that is ready to run on a mock.
#[derive(Clone, Copy)]
pub struct Trial<'t> {
    /// The mock's, perhaps with an input and an output.
    pub spec: &'t Spec,
    pub code: &'t str,
    pub prepared: &'t Prepared,
    /// What the script was written for. A generated mock's dates lie around those in it.
    pub request: &'t str,
    /// With none, a script that takes an `input` gets a made-up one.
    pub input: Option<&'t Value>,
}

/// What came of a [`Trial`] in one world.
pub struct Rehearsed {
    pub run: Executed,
    pub calls: Vec<ApiCall>,
    pages: Arc<Pages>,
}

impl Trial<'_> {
    /// Its writes that were made at none of `sites`, which are those of its runs.
    pub fn unreached(&self, sites: &[(usize, Option<usize>)]) -> Vec<UnreachedWrite> {
        let writes = &self.prepared.writes;
        let is_at = |write: &WriteCall, method: usize, offset: Option<usize>| {
            write.method == method && offset.is_some_and(|offset| write.span.contains(&offset))
        };
        // A call whose place is unknown may have been any of its method's.
        let is_reached = |write: &&WriteCall| {
            sites.iter().any(|&(method, offset)| {
                is_at(write, method, offset)
                    || write.method == method && !writes.iter().any(|it| is_at(it, method, offset))
            })
        };
        let told = |write: &WriteCall| UnreachedWrite {
            method: self.spec.method(write.method).name.clone(),
            line: crate::script::place(self.code, write.span.start).line,
        };
        let mut unreached: Vec<UnreachedWrite> =
            writes.iter().filter(|it| !is_reached(it)).map(told).collect();
        unreached.sort_by_key(|write| write.line);
        unreached.dedup();
        unreached
    }
}

impl Rehearsed {
    /// What the script gave and wrote, whatever the order of its writes.
    fn outcome(&self) -> Option<(&Value, Vec<String>)> {
        let writes = self.calls.iter().filter(|call| call.effect != Effect::Read);
        let mut writes: Vec<String> = writes.map(ApiCall::text).collect();
        writes.sort();
        Some((self.run.result.as_ref().ok()?, writes))
    }
}

impl Mock {
    /// Checks a script and runs it here. Time is virtual, so waiting costs nothing.
    ///
    /// A script that takes an `input` gets that of its first example, or a made-up one.
    pub async fn test(&self, script: &Script) -> Result<Rehearsal> {
        self.try_out(script, script.examples.first().map(|it| &it.input)).await
    }

    /// The same with this `input`.
    pub async fn test_with(&self, script: &Script, input: &Value) -> Result<Rehearsal> {
        self.try_out(&script.clone().taking_input(), Some(input)).await
    }

    async fn try_out(&self, script: &Script, input: Option<&Value>) -> Result<Rehearsal> {
        let Loaded { spec, prepared, .. } = self.sandbox.load(&self.spec, script).await;
        let request = script.request().unwrap_or_default();
        let trial =
            Trial { spec: &spec, code: script.source(), prepared: &prepared, request, input };
        let rehearsed = self.rehearse(trial, World::Typical).await;
        let unread = self.unread_pages(trial, &rehearsed).await;
        let Executed { result, logs, mut warnings, mistakes, write_sites, .. } = rehearsed.run;
        warnings.splice(0..0, prepared.warnings());
        warnings.extend(unread);
        match mistakes.into_iter().next().map_or(result, Err) {
            Ok(value) => Ok(Rehearsal {
                value,
                logs,
                warnings,
                calls: rehearsed.calls,
                unreached: trial.unreached(&write_sites),
            }),
            Err(error) => Err(error.with_output(logs, warnings)),
        }
    }

    /// This mock as these scripts would leave it.
    #[doc(hidden)]
    pub async fn after(mut self, scripts: impl Iterator<Item = Script>) -> Self {
        let mut earlier = Vec::new();
        // What only reads leaves no trace.
        let writes = self.spec.methods().any(|method| method.effect != Effect::Read);
        for script in scripts.filter(|_| writes) {
            let loaded = self.sandbox.load(&self.spec, &script).await;
            earlier.push((script, loaded));
        }
        self.earlier = earlier.into();
        self
    }

    /// What a script gives on several sets of made-up data, of which the last is empty.
    #[doc(hidden)]
    pub async fn answers(&self, trial: Trial<'_>) -> Vec<Option<Value>> {
        let worlds =
            [(0, World::Typical), (1, World::Typical), (2, World::Typical), (0, World::Empty)];
        let mut answers = Vec::new();
        for (more, world) in worlds.into_iter().take(if self.generated { 4 } else { 1 }) {
            let mock = self.clone().seed(self.seed.wrapping_add(more));
            answers.push(mock.rehearse(trial, world).await.run.result.ok());
        }
        answers
    }

    /// What is wrong, if a run in the typical world rests on only some pages of a list. That shows
    /// when the script, given each such list in one page, comes to another outcome.
    #[doc(hidden)]
    pub async fn unread_pages(&self, trial: Trial<'_>, paged: &Rehearsed) -> Option<String> {
        let (value, writes) = paged.outcome()?;
        let suspicion = paged.pages.suspicion(trial.request)?;
        let unpaged = self.rehearse_with(trial, World::Typical, suspicion.unpaged).await;
        let (true_value, true_writes) = unpaged.outcome()?;
        let differs =
            !crate::json::similar(value, true_value) || !suspicion.has_all && writes != true_writes;
        differs.then_some(suspicion.message)
    }

    #[doc(hidden)]
    pub async fn rehearse(&self, trial: Trial<'_>, world: World) -> Rehearsed {
        self.rehearse_with(trial, world, Pages::default()).await
    }

    async fn rehearse_with(&self, trial: Trial<'_>, world: World, pages: Pages) -> Rehearsed {
        let Trial { spec, code, prepared, request, input } = trial;
        // An earlier script must find what it found then, or it would not write what it wrote.
        let earlier = self
            .earlier
            .iter()
            .map(|(_, loaded)| &loaded.prepared)
            .filter(|it| !it.writes.is_empty());
        let sought: Vec<_> = earlier.chain([prepared]).map(|it| &it.sought).collect();
        let hints = Arc::new(Hints::new(&sought, request, self.date()));
        let pages = Arc::new(pages);
        let setup = Setup {
            world,
            seed: self.seed,
            hints: hints.clone(),
            given: Default::default(),
            pages: pages.clone(),
        };
        let state = (self.factory)(setup);
        let made_up =
            |schema| Values::new(spec.clone(), world, self.seed, hints).whole("input", schema);
        let input = spec.input().map(|schema| input.cloned().unwrap_or_else(|| made_up(schema)));
        // Only the date may show in what a model is sent, so the clock always starts at noon.
        let noon = self.date().at(12, 0, 0, 0).to_zoned_datetime(self.sandbox.zone());
        let clock =
            Clock::Virtual(noon.map_or(0.0, |noon| noon.timestamp().as_millisecond() as f64));
        for (script, Loaded { spec, prepared, .. }) in self.earlier.iter() {
            let stage = self.stage(spec, state.clone(), None, clock);
            self.sandbox.execute(script.source(), prepared, stage).await;
            pages.start_next_script();
        }
        let watched =
            Arc::new(Watched { spec: spec.clone(), inner: state, calls: Default::default() });
        let stage = self.stage(spec, watched.clone(), input.as_ref(), clock);
        let run = self.sandbox.execute(code, prepared, stage).await;
        Rehearsed { run, calls: watched.take_calls(), pages }
    }

    fn stage<'a>(
        &self,
        spec: &'a Spec,
        backend: Arc<dyn Backend>,
        input: Option<&'a Value>,
        clock: Clock,
    ) -> Stage<'a> {
        let record = Arc::new(Record::default());
        let dispatcher = Dispatcher::new(spec.clone(), self.sandbox.limits, clock, record.clone());
        let link = Box::new(MockLink { spec: spec.clone(), backend, dispatcher });
        Stage { spec, link, record, input, seed: self.seed, purpose: Purpose::Test, meaning: None }
    }
}
