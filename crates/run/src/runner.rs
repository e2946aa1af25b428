//! The settings of real runs. The work is done in `execution`, `call`, `batch`, `reopen`, `undo` and `queue`.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::events::Listeners;
use crate::execution::{Execution, Submitted};
use crate::guard::Approver;
use crate::queue::Queue;
use crate::sandbox::Loaded;
use crate::source::Caller;
use crate::terms::{self, Asker};
use crate::{
    ApiCall, CallContext, CallError, Decision, Error, Glossary, Journal, Live, Meant, Result, Run,
    RunEvent, RunRecord, Sandbox, Script, Unmatched, lock, plan_first, queue, reopen, undo,
};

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
    /// Whether its API has the caller's own access.
    pub(crate) is_users_api: bool,
    pub(crate) sandbox: Sandbox,
    pub(crate) caller: Caller,
    pub(crate) allows_writes: bool,
    pub(crate) caches_reads: bool,
    pub(crate) is_dry: bool,
    pub(crate) plans_first: bool,
    pub(crate) refuses_repeats: bool,
    pub(crate) asked_by: Option<String>,
    pub(crate) records_all: bool,
    pub(crate) keeps_reads: bool,
    pub(crate) hides_causes: bool,
    pub(crate) calls_at_once: Option<usize>,
    /// The seed and the time that two runs share so that they can be compared.
    pub(crate) pinned: Option<(u64, f64)>,
    pub(crate) journal: Option<Journal>,
    /// With this, workers carry its runs.
    pub(crate) queue: Option<Queue>,
    pub(crate) approver: Option<Approver>,
    /// Clones share it, so that what one run is told holds for the next.
    pub(crate) glossary: Arc<Mutex<Glossary>>,
    pub(crate) asker: Option<Asker>,
    pub(crate) listeners: Listeners,
}

impl Runner {
    /// A runner that lets reads through. Writes wait; with no approver and no journal, they are denied.
    pub fn new(live: Live) -> Self {
        Self {
            live,
            is_users_api: false,
            sandbox: Sandbox::new(),
            caller: Caller::default(),
            allows_writes: false,
            caches_reads: false,
            is_dry: false,
            plans_first: false,
            refuses_repeats: false,
            asked_by: None,
            records_all: false,
            keeps_reads: false,
            hides_causes: false,
            calls_at_once: None,
            pinned: None,
            journal: None,
            queue: None,
            approver: None,
            glossary: Arc::default(),
            asker: None,
            listeners: Listeners::default(),
        }
    }

    /// Lets writes, and calls from one source to another, through. `#[write(approval)]`, [`Rule::Ask`](crate::Rule::Ask) and a write that rests on an [unmatched](crate::Unmatched) term still wait.
    pub fn allow_writes(self) -> Self {
        Self { allows_writes: true, ..self }
    }

    /// Records runs that write, and lets a run pause until [`approve`](Self::approve).
    pub fn journal(self, journal: Journal) -> Self {
        Self { journal: Some(journal), ..self }
    }

    /// Records every run with its value, even one that only reads.
    pub fn record_all(self) -> Self {
        Self { records_all: true, ..self }
    }

    /// Has each run keep what its reads gave, in memory, for [`Run::reads`].
    pub fn keep_reads(self) -> Self {
        Self { keeps_reads: true, ..self }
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
        let approver =
            Approver { name: name.into(), ask: Arc::new(move |calls| Box::pin(approver(calls))) };
        Self { approver: Some(approver), ..self }
    }

    /// Says which stored values terms stand for. A run keeps the glossary that it began with, across any pause.
    pub fn glossary(self, glossary: Glossary) -> Self {
        Self { glossary: Arc::new(Mutex::new(glossary)), ..self }
    }

    /// Its glossary, with the answers that [`on_unmatched`](Self::on_unmatched) has added. Store it to keep those.
    pub fn current_glossary(&self) -> Glossary {
        lock(&self.glossary).clone()
    }

    /// Puts each term that matched nothing to `asker`. The answer is added to the glossary, and the
    /// script runs again, with no model. A run that has written is not repeated, so nothing is asked.
    pub fn on_unmatched<F>(self, asker: impl Fn(Unmatched) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Meant> + Send + 'static,
    {
        Self { asker: Some(Arc::new(move |term| Box::pin(asker(term)))), ..self }
    }

    /// Makes no write: each is answered with made-up data, and listed in [`Run::planned`]. Reads are real.
    pub fn dry_run(self) -> Self {
        Self { is_dry: true, ..self }
    }

    /// Starts a script whose writes would wait as a [dry run](Self::dry_run), so that one approval covers them all.
    ///
    /// It needs a journal. If the dry run fails after a made-up answer, the script runs as usual, and pauses at its first write.
    pub fn plan_first(self) -> Self {
        Self { plans_first: true, ..self }
    }

    /// Ends a run at a write that an [unfinished](Journal::unfinished) run has made on the same source, or may have.
    ///
    /// So a program that is started again after a crash cannot repeat its writes, whatever script it runs. It needs a journal.
    pub fn refuse_repeats(self) -> Self {
        Self { refuses_repeats: true, ..self }
    }

    /// Names who its runs are for in the audit trail. It gives no access, and is stored in clear text.
    pub fn asked_by(self, name: &str) -> Self {
        Self { asked_by: Some(name.into()), ..self }
    }

    /// Sets the limits and the time zone of runs.
    pub fn sandbox(self, sandbox: Sandbox) -> Self {
        Self { sandbox, ..self }
    }

    /// The same settings on one user's or tenant's own API.
    ///
    /// Its runs are [theirs](RunRecord::user): only a runner for the same user can approve, resume
    /// or undo one, so a run never goes on with its approver's access. The name is stored.
    pub fn for_user(&self, user: &str, live: Live) -> Self {
        // One user's answers must not change what another's terms mean.
        let mut runner =
            Self { live, is_users_api: true, ..self.clone() }.glossary(self.current_glossary());
        runner.caller.user = Some(user.into());
        runner.asked_by = None;
        runner
    }

    /// The same settings on another API. If that has one user's access, use [`for_user`](Self::for_user).
    pub fn with_live(&self, live: Live) -> Self {
        Self { live, ..self.clone() }
    }

    /// For runs that a source starts within a call: they have its session and
    /// [shared values](CallContext::shared), one level [deeper](CallContext::depth).
    pub fn below(mut self, context: &CallContext) -> Self {
        let mut caller = context.nested_caller();
        if self.is_users_api {
            caller.user = self.caller.user.take();
        }
        Self { caller, ..self }
    }

    /// Answers identical reads once in each run, until it writes. [`Live::cache_reads`] lasts across runs.
    pub fn cache_reads(self) -> Self {
        Self { caches_reads: true, ..self }
    }

    /// Calls `listener` at each step of a run.
    pub fn on_event(mut self, listener: impl Fn(&RunEvent) + Send + Sync + 'static) -> Self {
        self.listeners.add(listener);
        self
    }

    /// Calls `listener` whenever a method or a hook fails, even if the script catches that. Nothing is told twice in a replay.
    pub fn on_error(mut self, listener: impl Fn(&CallError) + Send + Sync + 'static) -> Self {
        self.listeners.of_errors.push(Arc::new(listener));
        self
    }

    /// Keeps the text of converted errors and panics out of a run's error and its record, so that
    /// those can be shown to users. [`on_error`](Self::on_error) still hears it.
    pub fn hide_causes(self) -> Self {
        Self { hides_causes: true, ..self }
    }

    /// Its API.
    pub fn live(&self) -> &Live {
        &self.live
    }

    /// Whether it has been told to [allow writes](Self::allow_writes).
    #[doc(hidden)]
    pub fn allows_writes(&self) -> bool {
        self.allows_writes
    }

    /// Whether its runs are [dry](Self::dry_run).
    pub fn is_dry_run(&self) -> bool {
        self.is_dry
    }

    /// Checks a script and runs it. Dropping the future cancels the run, but for a write that is under way.
    pub async fn run(&self, script: &Script) -> Result<Run> {
        self.load_and_execute(script, None).await
    }

    /// The same with an `input`, which is validated if the script declares its type.
    pub async fn run_with(&self, script: &Script, input: &Value) -> Result<Run> {
        self.load_and_execute(&script.clone().taking_input(), Some(input)).await
    }

    async fn load_and_execute(&self, script: &Script, input: Option<&Value>) -> Result<Run> {
        let runner = self.up_to_date().await;
        let mut loaded = runner.sandbox.load(runner.live.spec(), script).await;
        runner.sandbox.suggest_a_table(&mut loaded, script).await;
        if runner.plans_first
            && let Some(done) = Box::pin(plan_first::attempt(&runner, script, &loaded, input)).await
        {
            return done;
        }
        runner.execute(script, &loaded, input).await
    }

    /// The same with its files as they are now.
    #[doc(hidden)]
    pub async fn up_to_date(&self) -> Cow<'_, Self> {
        self.live.renewed().await.map_or(Cow::Borrowed(self), |it| Cow::Owned(self.with_live(it)))
    }

    pub(crate) async fn execute(
        &self,
        script: &Script,
        loaded: &Loaded,
        input: Option<&Value>,
    ) -> Result<Run> {
        let execution = Execution { runner: self, script, loaded, input };
        let mut asked = HashSet::new();
        loop {
            let done = execution.run_and_close(&execution.new_log().open()).await;
            if !terms::settle(self, &done, &mut asked).await {
                return done;
            }
        }
    }

    /// Makes the calls that a paused or planned run waits for, and carries it on.
    ///
    /// `seen` is the record that `by` looked at. If the run has moved on since, nothing is approved.
    pub async fn approve(&self, seen: &RunRecord, by: &str) -> Result<Run> {
        let run = reopen::approved(self, &seen.summary.id, seen.revision, by).await?;
        reopen::carry_on_and_close(self, &run).await
    }

    /// Carries on a run that was interrupted, resolved or stopped by a limit. No write is made twice.
    ///
    /// In a paused one, this runner's rules and approver decide anew.
    pub async fn resume(&self, id: &str) -> Result<Run> {
        let run = reopen::resumed(self, id).await?;
        reopen::carry_on_and_close(self, &run).await
    }

    /// Reverses a run's writes, newest first, in a run of its own that is approved and recorded like any other.
    ///
    /// Its warnings list the writes that have no compensation. What an earlier undo reversed is left out.
    pub async fn undo(&self, id: &str, by: &str) -> Result<Run> {
        undo::undo(&*self.up_to_date().await, id, by).await
    }

    /// Waits until a worker's run ends or must wait, and gives what [`run`](Self::run) would have.
    ///
    /// It gives up two minutes after the time limit. That, or dropping the future, does not stop the run.
    pub async fn outcome(&self, id: &str) -> Result<Run> {
        queue::outcome(self, id).await
    }

    /// Hands a run to the workers of a [`Cluster`](crate::Cluster), and gives its id without waiting.
    #[cfg(feature = "temporal")]
    pub async fn enqueue(&self, script: &Script, input: Option<&Value>) -> Result<String> {
        crate::cluster::enqueue(self, script, input).await
    }

    /// Puts a run in the journal now, to be run later. If this process ends first, it can be resumed.
    #[doc(hidden)]
    pub async fn submit(&self, script: Script, input: Option<Value>) -> Result<Submitted> {
        Submitted::new(self.up_to_date().await.into_owned().record_all(), script, input).await
    }

    /// Has runs add to `bytes` about how many the API has answered.
    #[doc(hidden)]
    pub fn count_bytes(mut self, bytes: Arc<AtomicU64>) -> Self {
        self.listeners.bytes_read = Some(bytes);
        self
    }

    #[doc(hidden)]
    pub fn caller_mut(&mut self) -> &mut Caller {
        &mut self.caller
    }

    #[doc(hidden)]
    pub fn own_sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    #[doc(hidden)]
    pub fn own_journal(&self) -> Result<&Journal> {
        let lacking =
            || Error::config("this runner has no journal; give it one with Runner::journal");
        self.journal.as_ref().ok_or_else(lacking)
    }

    /// Whether a call that must wait has anyone or anything to wait for.
    pub(crate) fn can_wait(&self) -> bool {
        self.journal.is_some() || self.approver.is_some()
    }
}

impl std::fmt::Debug for Runner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runner").finish_non_exhaustive()
    }
}
