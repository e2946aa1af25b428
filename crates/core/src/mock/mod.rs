//! Stand-ins for an API: the user's own implementation, or data generated from the spec.

mod generate;
mod hints;
mod link;
mod pattern;
mod scalars;
mod table;
mod verify;
mod watch;

use std::sync::Arc;

use serde_json::Value;

use crate::host::{Backend, Clock, Dispatcher, Joined, Record, Subset, backend_of};
use crate::sandbox::{Executed, Loaded, Prepared, Purpose, Stage};
use crate::source::{Handlers, Implementation, Source};
use crate::{Api, ApiCall, Error, Handler, Method, Result, Sandbox, Script, Spec};
use generate::Generated;
pub use generate::World;
use hints::Hints;
use link::MockLink;
use watch::Watched;

type Factory = dyn Fn(World, u64, &Arc<Hints>) -> Arc<dyn Backend> + Send + Sync;

/// A stand-in for an API. A model sees all that it does, so it must hold no real data.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// #[standin::api]
/// trait Stock {
///     #[read]
///     async fn count(&self, sku: String) -> u8;
/// }
///
/// let mock = standin::Mock::generated(StockApi::spec());
/// let rehearsal = mock.test(&standin::Script::new("return api.count('A-1');")).await?;
/// assert!(rehearsal.value().is_u64());
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
#[derive(Clone)]
pub struct Mock {
    spec: Spec,
    /// Makes the fresh state of one test.
    factory: Arc<Factory>,
    generated: bool,
    seed: u64,
    today: Option<jiff::civil::Date>,
    #[doc(hidden)]
    pub sandbox: Sandbox,
    /// A conversation's scripts so far, which are run first so that their writes show.
    earlier: Arc<[(Script, Loaded)]>,
}

/// A script's run on a mock.
#[derive(Clone, Debug)]
pub struct Rehearsal {
    value: Value,
    logs: Vec<String>,
    warnings: Vec<String>,
    calls: Vec<ApiCall>,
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

    /// What may be wrong.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Mock {
    /// Your own stand-in. `make` is called for each test, so that none sees what another wrote.
    pub fn new<A: Api<Service>, Service: Send + Sync + 'static>(
        api: A,
        make: impl Fn() -> Service + Send + Sync + 'static,
    ) -> Self {
        let spec = api.shape();
        Self::of_source(spec.clone(), move || Implementation::<A, _>::new(spec.clone(), make()))
    }

    /// The same for a [`Source`]. `make` must give the same methods each time.
    pub fn from_source<S: Source>(make: impl Fn() -> S + Send + Sync + 'static) -> Self {
        Self::of_source(make().spec(), make)
    }

    fn of_source<S: Source>(spec: Spec, make: impl Fn() -> S + Send + Sync + 'static) -> Self {
        let shape = spec.clone();
        let factory = move |_, _, _: &Arc<Hints>| backend_of(shape.clone(), make());
        Self::of(spec, Arc::new(factory), false)
    }

    /// The same for methods from closures. `make` must give the same methods each time.
    pub fn from_handlers<H: IntoIterator<Item = Handler>>(
        make: impl Fn() -> H + Send + Sync + 'static,
    ) -> Result<Self> {
        let spec = Handlers::new(make().into_iter().collect())?.spec;
        let handlers = move |spec| Handlers { spec, list: make().into_iter().collect() };
        Ok(Self::of_source(spec.clone(), move || handlers(spec.clone())))
    }

    /// A stand-in that makes up seeded, plausible data which keeps to the spec.
    pub fn generated(spec: Spec) -> Self {
        let shape = spec.clone();
        let factory = move |world, seed, hints: &Arc<Hints>| -> Arc<dyn Backend> {
            Arc::new(Generated { spec: shape.clone(), world, seed, hints: hints.clone() })
        };
        Self::of(spec, Arc::new(factory), true)
    }

    fn of(spec: Spec, factory: Arc<Factory>, generated: bool) -> Self {
        Self {
            spec,
            factory,
            generated,
            seed: 1,
            today: None,
            sandbox: Sandbox::new(),
            earlier: Arc::default(),
        }
    }

    /// The methods of both on one `api`, with this one's settings.
    pub fn merge(self, other: Mock) -> Result<Self> {
        let spec = self.spec.merge(&other.spec)?;
        let first_methods = self.spec.methods().len();
        let generated = self.generated || other.generated;
        let first = self.factory.clone();
        let second = other.factory;
        let factory = move |world, seed, hints: &Arc<Hints>| -> Arc<dyn Backend> {
            Arc::new(Joined {
                first: first(world, seed, hints),
                first_methods,
                second: second(world, seed, hints),
            })
        };
        Ok(Self { spec, factory: Arc::new(factory), generated, ..self })
    }

    /// The same methods under `api.<name>`.
    pub fn named(self, name: &str) -> Self {
        Self { spec: self.spec.named(name), ..self }
    }

    /// Only the methods that `keep` accepts.
    pub fn only(self, keep: impl FnMut(&Method) -> bool) -> Self {
        let spec = self.spec.only(keep);
        let whole = self.factory.clone();
        let kept = Subset::indices(&self.spec, &spec);
        let factory = move |world, seed, hints: &Arc<Hints>| -> Arc<dyn Backend> {
            Arc::new(Subset { inner: whole(world, seed, hints), kept: kept.clone() })
        };
        Self { spec, factory: Arc::new(factory), ..self }
    }

    /// Seeds generated data and `Math.random`. The default is 1.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the limits and the time zone of checks and tests.
    pub fn sandbox(self, sandbox: Sandbox) -> Self {
        Self { sandbox, ..self }
    }

    /// Fixes the date that the mock's clock starts on and that a model is told, as `YYYY-MM-DD`.
    pub fn today(self, date: &str) -> Result<Self> {
        let wrong = |_| {
            Error::new(
                crate::ErrorKind::Config,
                format!("{date:?} is not a date; write YYYY-MM-DD"),
            )
        };
        Ok(Self { today: Some(date.parse().map_err(wrong)?), ..self })
    }

    /// The API's shape.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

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
        let (execution, calls) =
            self.rehearse(&spec, script.source(), &prepared, World::Typical, input).await;
        let Executed { result, logs, mut warnings, mistakes } = execution;
        warnings.splice(0..0, prepared.warnings());
        match mistakes.into_iter().next().map_or(result, Err) {
            Ok(value) => Ok(Rehearsal { value, logs, warnings, calls }),
            Err(error) => Err(error.with_output(logs, warnings)),
        }
    }

    /// This mock as these scripts would leave it.
    #[doc(hidden)]
    pub async fn after(mut self, scripts: impl Iterator<Item = Script>) -> Self {
        let mut earlier = Vec::new();
        // What only reads leaves no trace.
        let writes = self.spec.methods().any(|method| method.effect != crate::Effect::Read);
        for script in scripts.filter(|_| writes) {
            let loaded = self.sandbox.load(&self.spec, &script).await;
            earlier.push((script, loaded));
        }
        self.earlier = earlier.into();
        self
    }

    /// The worlds that a script is tried in before it is committed.
    #[doc(hidden)]
    pub fn worlds(&self) -> &'static [World] {
        if self.generated {
            &[World::Typical, World::Empty, World::Nulls]
        } else {
            &[World::Typical]
        }
    }

    /// What a script gives on several sets of made-up data, of which the last is empty.
    #[doc(hidden)]
    pub async fn answers(
        &self,
        spec: &Spec,
        code: &str,
        prepared: &Prepared,
    ) -> Vec<Option<Value>> {
        let trials =
            [(0, World::Typical), (1, World::Typical), (2, World::Typical), (0, World::Empty)];
        let mut answers = Vec::new();
        for (more, world) in trials.into_iter().take(if self.generated { 4 } else { 1 }) {
            let mock = self.clone().seed(self.seed.wrapping_add(more));
            answers.push(mock.rehearse(spec, code, prepared, world, None).await.0.result.ok());
        }
        answers
    }

    #[doc(hidden)]
    pub fn date(&self) -> jiff::civil::Date {
        self.today
            .unwrap_or_else(|| jiff::Timestamp::now().to_zoned_datetime(self.sandbox.zone()).date())
    }

    /// `spec` is this mock's, perhaps with an input and an output.
    #[doc(hidden)]
    pub async fn rehearse(
        &self,
        spec: &Spec,
        code: &str,
        prepared: &Prepared,
        world: World,
        input: Option<&Value>,
    ) -> (Executed, Vec<ApiCall>) {
        let hints = Arc::new(Hints::new(&prepared.comparisons, self.date()));
        let state = (self.factory)(world, self.seed, &hints);
        let generator = Generated { spec: spec.clone(), world, seed: self.seed, hints };
        let made_up = |schema| generator.value(schema, "input", &Default::default());
        let input = spec.input().map(|schema| input.cloned().unwrap_or_else(|| made_up(schema)));
        // Only the date may show in what a model is sent, so the clock always starts at noon.
        let noon = self.date().at(12, 0, 0, 0).to_zoned_datetime(self.sandbox.zone());
        let clock =
            Clock::Virtual(noon.map_or(0.0, |noon| noon.timestamp().as_millisecond() as f64));
        for (script, Loaded { spec, prepared, .. }) in self.earlier.iter() {
            let stage = self.stage(spec, state.clone(), None, clock);
            self.sandbox.execute(script.source(), prepared, stage).await;
        }
        let watched =
            Arc::new(Watched { spec: spec.clone(), inner: state, calls: Default::default() });
        let stage = self.stage(spec, watched.clone(), input.as_ref(), clock);
        (self.sandbox.execute(code, prepared, stage).await, watched.take_calls())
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
        Stage { spec, link, record, input, seed: self.seed, purpose: Purpose::Test }
    }
}

/// A made-up answer to a real call that was not made, or whose answer was lost.
pub fn stand_in(spec: &Spec, method: &Method, args: &[Value], seed: u64) -> Value {
    let hints = Arc::new(Hints::new(
        &[],
        jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).date(),
    ));
    let arguments = method.params.fields.keys().cloned().zip(args.iter().cloned()).collect();
    Generated { spec: spec.clone(), world: World::Typical, seed, hints }.value(
        &method.result,
        method.name(),
        &arguments,
    )
}

impl std::fmt::Debug for Mock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mock").field("generated", &self.generated).finish_non_exhaustive()
    }
}
