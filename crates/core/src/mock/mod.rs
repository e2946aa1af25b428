//! Stand-ins for an API: the user's own implementation, or data generated from the spec.

mod context;
mod generated;
mod given;
mod link;
mod pages;
mod parsed_json;
mod rehearse;
mod values;
mod verify;
mod watch;
mod words;

use std::sync::Arc;

use serde_json::Value;

use crate::host::{Backend, Joined, Subset, backend_of};
use crate::sandbox::Loaded;
use crate::source::{Handlers, Implementation, Output, Source};
use crate::{Api, Error, Handler, Method, Result, Sandbox, Script, Spec};
pub use context::MockContext;
use generated::Generated;
pub(crate) use generated::Inferred;
use given::{Given, Overridden};
use pages::Pages;
pub use rehearse::{Rehearsal, Rehearsed, Trial, UnreachedWrite};
use values::hints::Hints;

/// What kind of data a generated mock holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum World {
    Typical,
    /// Every list that may be empty is.
    Empty,
    /// Everything that may be null or absent is.
    Nulls,
}

/// What the state of one test is made from.
#[derive(Clone)]
struct Setup {
    world: World,
    seed: u64,
    hints: Arc<Hints>,
    given: Given,
    pages: Arc<Pages>,
}

impl Setup {
    /// The same for a spec in which the methods have other indices, or none.
    fn moved(&self, to: impl Fn(usize) -> Option<usize>) -> Self {
        Self { given: self.given.moved(to), ..self.clone() }
    }
}

type Factory = dyn Fn(Setup) -> Arc<dyn Backend> + Send + Sync;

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

impl Mock {
    /// Your own stand-in. `make` is called for each test, so that none sees what another wrote.
    pub fn new<A: Api<Service>, Service: Send + Sync + 'static>(
        api: A,
        make: impl Fn() -> Service + Send + Sync + 'static,
    ) -> Self {
        Self::from_arc(api, move || Arc::new(make()))
    }

    /// The same for an `Arc<T>` or an `Arc<dyn Trait>`. If `make` gives one `Arc` each time, tests share its state.
    pub fn from_arc<A: Api<Service>, Service: Send + Sync + ?Sized + 'static>(
        api: A,
        make: impl Fn() -> Arc<Service> + Send + Sync + 'static,
    ) -> Self {
        let spec = api.shape();
        Self::of_source(spec.clone(), move || Implementation::<A, _>::new(spec.clone(), make()))
    }

    /// The same for a [`Source`]. `make` must give the same methods each time.
    pub fn from_source<S: Source>(make: impl Fn() -> S + Send + Sync + 'static) -> Self {
        Self::of_source(make().spec(), make)
    }

    fn of_source<S: Source>(spec: Spec, make: impl Fn() -> S + Send + Sync + 'static) -> Self {
        Self { generated: false, ..Self::varying(spec, move |_| make()) }
    }

    /// A source that makes up its data, and so is tried in every world.
    #[doc(hidden)]
    pub fn varying<S: Source>(
        spec: Spec,
        make: impl Fn(MockContext) -> S + Send + Sync + 'static,
    ) -> Self {
        let shape = spec.clone();
        let factory = move |setup: Setup| -> Arc<dyn Backend> {
            let inner = backend_of(shape.clone(), make(MockContext(setup.clone())));
            Arc::new(Overridden { spec: shape.clone(), given: setup.given, inner })
        };
        Self::of(spec, Arc::new(factory), true)
    }

    /// The same for methods from closures. `make` must give the same methods each time.
    pub fn from_handlers<H: IntoIterator<Item = Handler>>(
        make: impl Fn() -> H + Send + Sync + 'static,
    ) -> Result<Self> {
        let spec = Handlers::new(make().into_iter().collect())?.spec;
        let handlers = move |spec| Handlers { spec, list: make().into_iter().collect() };
        Ok(Self::of_source(spec.clone(), move || handlers(spec.clone())))
    }

    /// A stand-in that is inferred from the spec: seeded, plausible records, which reads filter and
    /// page, and which writes change. Each test starts afresh.
    pub fn generated(spec: Spec) -> Self {
        let shape = spec.clone();
        let factory =
            move |setup| -> Arc<dyn Backend> { Arc::new(Generated::new(shape.clone(), setup)) };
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
        let factory = move |setup: Setup| -> Arc<dyn Backend> {
            Arc::new(Joined {
                first: first(setup.moved(|index| (index < first_methods).then_some(index))),
                first_methods,
                second: second(setup.moved(|index| index.checked_sub(first_methods))),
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
        let factory = move |setup: Setup| -> Arc<dyn Backend> {
            Arc::new(Subset {
                inner: whole(setup.moved(|index| kept.get(index).copied())),
                kept: kept.clone(),
            })
        };
        Self { spec, factory: Arc::new(factory), ..self }
    }

    /// The same for an API whose tables have been read afresh. What has changed from `old` to `new` gets a generated mock.
    #[doc(hidden)]
    pub fn following(self, old: &Spec, new: &Spec) -> Self {
        if old.is_same(new) {
            return self;
        }
        let form = |spec: &Spec, name: &str| Some(spec.standalone(spec.get(name)?.result()));
        let has_changed = |it: &Method| form(old, it.name()) != form(new, it.name());
        let changed = new.only(|it| has_changed(it) && self.spec.get(it.name()).is_some());
        let generated = Self::generated(changed.described_like(&self.spec));
        self.clone().only(|it| !has_changed(it)).merge(generated).unwrap_or(self)
    }

    /// Says what some methods return: `results` is a JSON object from a method's name to its result.
    /// **The model can see them.** A name that is no method, or a result that breaks its type, is an error.
    ///
    /// A table's rows are held to each call's query. Any other result is given as it is, whatever the arguments.
    ///
    /// ```
    /// # tokio::runtime::Runtime::new().unwrap().block_on(async {
    /// # #[standin::api]
    /// # trait Stock { #[read] async fn count(&self, sku: String) -> u8; }
    /// let mock = standin::Mock::generated(StockApi::spec()).returning(&serde_json::json!({ "count": 3 }))?;
    /// let rehearsal = mock.test(&standin::Script::new("return 2 * await api.count('A-1');")).await?;
    /// assert_eq!(*rehearsal.value(), 6);
    /// # Ok::<(), standin::Error>(()) }).unwrap();
    /// ```
    pub fn returning(self, results: &Value) -> Result<Self> {
        let own = Given::read(&self.spec, results)?;
        let inner = self.factory.clone();
        let factory = move |setup: Setup| inner(Setup { given: setup.given.over(&own), ..setup });
        Ok(Self { factory: Arc::new(factory), ..self })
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

    /// The worlds that a script is tried in before it is committed.
    #[doc(hidden)]
    pub fn worlds(&self) -> &'static [World] {
        if self.generated {
            &[World::Typical, World::Empty, World::Nulls]
        } else {
            &[World::Typical]
        }
    }

    #[doc(hidden)]
    pub fn date(&self) -> jiff::civil::Date {
        self.today
            .unwrap_or_else(|| jiff::Timestamp::now().to_zoned_datetime(self.sandbox.zone()).date())
    }
}

/// A made-up answer to a real call that was not made, or whose answer was lost.
pub fn stand_in(spec: &Spec, index: usize, args: &[Value], seed: u64) -> Value {
    let method = spec.method(index);
    let today = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).date();
    let hints = Arc::new(Hints::new(&[], "", today));
    let setup = Setup {
        world: World::Typical,
        seed,
        hints: hints.clone(),
        given: Given::default(),
        pages: Arc::default(),
    };
    let arguments = method.params.fields.keys().cloned().zip(args.iter().cloned()).collect();
    match Generated::new(spec.clone(), setup).answer(index, &arguments) {
        Ok(Output::Value(value)) => value,
        _ => values::Values::new(spec.clone(), World::Typical, seed, hints)
            .whole(method.name(), &method.result),
    }
}

impl std::fmt::Debug for Mock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mock").field("generated", &self.generated).finish_non_exhaustive()
    }
}
