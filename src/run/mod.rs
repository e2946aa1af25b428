//! The data's side: real runs. Nothing here knows of a model.

mod cache;
mod events;
mod hooks;
mod live;
mod policy;
mod survey;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use events::RunEvent;
pub use live::Live;

use crate::host::Clock;
use crate::host::declare::json_of;
use crate::isolate::{Execution, Loaded, Stage};
use crate::{Error, ErrorKind, Function, Private, Result, Sandbox, Script};
use policy::Guarded;

/// Runs scripts against the real API, each in a fresh sandbox.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// use standin::{Live, Runner, Script};
///
/// #[standin::api]
/// trait Payroll {
///     #[read]
///     fn salaries(&self) -> Vec<u32>;
/// }
///
/// struct Ledger;
///
/// impl Payroll for Ledger {
///     fn salaries(&self) -> Vec<u32> {
///         vec![52_000, 91_000]
///     }
/// }
///
/// let runner = Runner::new(Live::new(PayrollApi, Ledger));
/// let run = runner.run(&Script::new("return Math.max(...api.salaries());")).await?;
/// assert_eq!(*run.value().expose(), 91_000);
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
#[derive(Clone)]
pub struct Runner {
    pub(crate) live: Live,
    pub(crate) sandbox: Sandbox,
    allow_writes: bool,
    cache_reads: bool,
    listeners: events::Listeners,
}

/// A real run that ended well. All that it holds is [`Private`].
#[derive(Clone, Debug)]
pub struct Run {
    value: Private<Value>,
    logs: Private<Vec<String>>,
    warnings: Private<Vec<String>>,
}

impl Run {
    /// What the script returned; null if nothing.
    pub fn value(&self) -> Private<&Value> {
        self.value.as_ref()
    }

    /// The same, without a copy.
    pub fn into_value(self) -> Private<Value> {
        self.value
    }

    /// One line for each `console` call.
    pub fn logs(&self) -> Private<&[String]> {
        self.logs.as_ref().map(Vec::as_slice)
    }

    /// Reasons to doubt the value. Show them beside it.
    pub fn warnings(&self) -> Private<&[String]> {
        self.warnings.as_ref().map(Vec::as_slice)
    }
}

impl Runner {
    /// A runner that lets reads through and denies writes.
    pub fn new(live: Live) -> Self {
        Self {
            live,
            sandbox: Sandbox::new(),
            allow_writes: false,
            cache_reads: false,
            listeners: Default::default(),
        }
    }

    /// Lets `#[write]` methods through. `#[write(approval)]` ones are still denied.
    pub fn allow_writes(self) -> Self {
        Self { allow_writes: true, ..self }
    }

    /// Sets the limits and the time zone of runs.
    pub fn sandbox(self, sandbox: Sandbox) -> Self {
        Self { sandbox, ..self }
    }

    /// The same settings on another implementation, such as one tenant's.
    pub fn with_live(&self, live: Live) -> Self {
        Self { live, ..self.clone() }
    }

    /// Answers identical reads once in each run, until it writes. [`Live::cache_reads`] lasts across runs.
    pub fn cache_reads(self) -> Self {
        Self { cache_reads: true, ..self }
    }

    /// Calls `listener` at each step of a run.
    pub fn on_event(mut self, listener: impl Fn(&RunEvent) + Send + Sync + 'static) -> Self {
        self.listeners.0.push(Arc::new(listener));
        self
    }

    /// Checks a script and runs it. Dropping the future cancels the run.
    pub async fn run(&self, script: &Script) -> Result<Run> {
        self.execute(script, &self.sandbox.load(&self.live.spec, script).await, None).await
    }

    /// The same with an `input`, which is validated if the script declares its type.
    pub async fn run_with(&self, script: &Script, input: &Value) -> Result<Run> {
        let script = script.clone().taking_input();
        self.execute(&script, &self.sandbox.load(&self.live.spec, &script).await, Some(input)).await
    }

    /// Calls a function in a fresh sandbox. Its input and its value are validated.
    pub async fn call<In: Serialize, Out: DeserializeOwned>(
        &self,
        function: &Function<In, Out>,
        input: &In,
    ) -> Result<Private<Out>> {
        let input = json_of(input, "the input").map_err(Error::private)?;
        let loaded = function.loaded(&self.sandbox, &self.live.spec).await;
        let value =
            self.execute(function.script(), &loaded, Some(&input)).await?.into_value().expose();
        let misfit = |error| {
            Error::new(ErrorKind::Value, format!("the result does not fit its Rust type: {error}"))
                .private()
        };
        serde_path_to_error::deserialize(value).map(Private::new).map_err(misfit)
    }

    async fn execute(
        &self,
        script: &Script,
        loaded: &Loaded,
        input: Option<&Value>,
    ) -> Result<Run> {
        let (Loaded { spec, prepared }, code, start) = (loaded, script.source(), Instant::now());
        let span = tracing::info_span!("run", "error.type" = tracing::field::Empty);
        let live = if self.cache_reads {
            self.live.clone().cache_reads(Duration::MAX)
        } else {
            self.live.clone()
        };
        if prepared.program.is_some() {
            self.listeners.tell(RunEvent::Started);
        }
        let wrote = Arc::<AtomicBool>::default();
        let guarded = Guarded {
            wrote: wrote.clone(),
            spec: spec.clone(),
            inner: self.listeners.observe(spec, live.backend, &span),
            allow_writes: self.allow_writes,
        };
        let stage = Stage {
            spec,
            backend: Arc::new(guarded),
            input,
            clock: Clock::Real,
            seed: fastrand::u64(..),
        };
        let Execution { result, logs, mut warnings, .. } =
            self.sandbox.execute(code, prepared, stage).await;
        let error = result.as_ref().err().map(Error::kind);
        span.record("error.type", error.map(tracing::field::debug));
        self.listeners.tell(RunEvent::Finished { error, time: start.elapsed() });
        let known = self.live.warnings().expose().iter().chain(script.doubts()).cloned();
        warnings.splice(0..0, prepared.warnings().chain(known));
        if result.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Exception) {
            warnings.extend(survey::absent_values(&self.live, prepared).await);
        }
        match result {
            Ok(value) => Ok(Run {
                value: Private::new(value),
                logs: Private::new(logs),
                warnings: Private::new(warnings),
            }),
            // A script that was refused never met the data.
            Err(error) if prepared.program.is_none() => Err(error),
            Err(error) => Err(error
                .with_output(logs, warnings)
                .after_writes(wrote.load(Ordering::Relaxed))
                .private()),
        }
    }
}

impl std::fmt::Debug for Runner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runner").finish_non_exhaustive()
    }
}
