//! The data's side: real runs. Nothing here knows of a model.

mod cache;
mod caller;
mod carry;
mod events;
pub(crate) mod functions;
mod hooks;
mod journal;
mod live;
mod past;
mod policy;
mod queued;
mod recorded;
mod replay;
mod steward;
mod survey;
mod taken;

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use caller::Caller;
pub use events::RunEvent;
pub(crate) use journal::Shelves;
pub use journal::{
    CallRecord, CallState, Journal, JournalStore, Resolution, RunRecord, RunStatus, RunSummary,
};
pub use live::Live;
pub use policy::{Decision, Rule};
pub(crate) use queued::Queue;

use crate::host::declare::json_of;
use crate::isolate::Loaded;
use crate::{ApiCall, Error, ErrorKind, Function, Private, Result, Sandbox, Script};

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
    pub(crate) caller: Caller,
    allow_writes: bool,
    cache_reads: bool,
    pub(crate) dry_run: bool,
    records_all: bool,
    pub(crate) journal: Option<Journal>,
    /// With this, workers carry its runs.
    pub(crate) queue: Option<Queue>,
    approver: Option<policy::Approver>,
    listeners: events::Listeners,
}

/// A real run that ended well. All that it holds is [`Private`].
#[derive(Clone, Debug)]
pub struct Run {
    value: Private<Value>,
    logs: Private<Vec<String>>,
    warnings: Private<Vec<String>>,
    id: Option<String>,
    planned: Option<Vec<ApiCall>>,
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

    /// Its id, if it is in a journal.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// After a [dry run](Runner::dry_run): the calls that it would have made.
    pub fn planned(&self) -> Option<Private<&[ApiCall]>> {
        self.planned.as_deref().map(Private::new)
    }

    /// Reasons to doubt the value. Show them beside it.
    pub fn warnings(&self) -> Private<&[String]> {
        self.warnings.as_ref().map(Vec::as_slice)
    }
}

impl Runner {
    /// A runner that lets reads through. Writes wait; with no approver and no journal, they are denied.
    pub fn new(live: Live) -> Self {
        Self {
            live,
            sandbox: Sandbox::new(),
            caller: Caller::default(),
            allow_writes: false,
            cache_reads: false,
            dry_run: false,
            records_all: false,
            journal: None,
            queue: None,
            approver: None,
            listeners: Default::default(),
        }
    }

    /// Lets writes, and calls from one source to another, through. `#[write(approval)]` and [`Rule::Ask`] still wait.
    pub fn allow_writes(self) -> Self {
        Self { allow_writes: true, ..self }
    }

    /// Records runs that write, and lets a run pause until [`approve`](Self::approve).
    pub fn journal(self, journal: Journal) -> Self {
        Self { journal: Some(journal), ..self }
    }

    /// Records every run with its value, even one that only reads.
    pub fn record_all(self) -> Self {
        Self { records_all: true, ..self }
    }

    /// Puts calls that must wait to `approver`; those that were started together come together.
    ///
    /// `name` goes into the audit trail. The run's time limit does not count the wait.
    pub fn on_approval<F>(
        self,
        name: &str,
        approver: impl Fn(Vec<ApiCall>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Decision> + Send + 'static,
    {
        Self {
            approver: Some(policy::Approver {
                name: name.into(),
                ask: Arc::new(move |calls| Box::pin(approver(calls))),
            }),
            ..self
        }
    }

    /// Makes no write: each is answered with made-up data, and listed in [`Run::planned`]. Reads are real.
    pub fn dry_run(self) -> Self {
        Self { dry_run: true, ..self }
    }

    pub(crate) fn metered(mut self, bytes: Arc<std::sync::atomic::AtomicU64>) -> Self {
        self.listeners.1 = Some(bytes);
        self
    }

    fn can_wait(&self) -> bool {
        self.journal.is_some() || self.approver.is_some()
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
        carry::Carrier { runner: self, script, loaded, input }.carry(None).await
    }
}

impl std::fmt::Debug for Runner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runner").finish_non_exhaustive()
    }
}
