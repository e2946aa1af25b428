//! The data's side: real runs. Nothing here knows of a model.

mod live;
mod policy;
mod survey;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

pub use live::Live;

use crate::host::Clock;
use crate::isolate::{Execution, Stage};
use crate::{ErrorKind, Private, Result, Sandbox, Script};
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
#[derive(Clone, Debug)]
pub struct Runner {
    pub(crate) live: Live,
    pub(crate) sandbox: Sandbox,
    allow_writes: bool,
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
        Self { live, sandbox: Sandbox::new(), allow_writes: false }
    }

    /// Lets `#[write]` methods through. `#[write(approval)]` ones are still denied.
    pub fn allow_writes(self) -> Self {
        Self { allow_writes: true, ..self }
    }

    /// Sets the limits and the time zone of runs.
    pub fn sandbox(self, sandbox: Sandbox) -> Self {
        Self { sandbox, ..self }
    }

    /// Checks a script and runs it. Dropping the future cancels the run.
    pub async fn run(&self, script: &Script) -> Result<Run> {
        let (spec, code) = (&self.live.spec, script.source());
        let prepared = self.sandbox.prepare(spec, code).await;
        let wrote = Arc::<AtomicBool>::default();
        let guarded = Guarded {
            wrote: wrote.clone(),
            spec: spec.clone(),
            inner: self.live.backend.clone(),
            allow_writes: self.allow_writes,
        };
        let stage = Stage {
            spec,
            backend: Arc::new(guarded),
            input: None,
            clock: Clock::Real,
            seed: fastrand::u64(..),
        };
        let Execution { result, logs, mut warnings, .. } =
            self.sandbox.execute(code, &prepared, stage).await;
        let known = self.live.warnings().expose().iter().chain(script.doubts()).cloned();
        warnings.splice(0..0, prepared.warnings().chain(known));
        if result.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Exception) {
            warnings.extend(survey::absent_values(&self.live, &prepared).await);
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
