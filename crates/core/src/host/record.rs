//! What the host knows of a run. It outlives a sandbox that has to be abandoned.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use indexmap::IndexMap;
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::task::AbortHandle;

use crate::source::RunContext;
use crate::{Effect, Spec, lock};

#[derive(Default)]
pub struct Record {
    pub context: Arc<RunContext>,
    /// Whether a failed call's cause stays out of the run's error.
    pub(super) hides_causes: bool,
    closed: AtomicBool,
    transcript: Mutex<Transcript>,
    /// Each write that is under way holds it for reading.
    writing: Arc<RwLock<()>>,
}

#[derive(Default)]
pub(crate) struct Transcript {
    pub logs: Vec<String>,
    pub warnings: Vec<String>,
    /// The first call whose arguments had the wrong shape, even if the script caught that.
    pub misshapen: Option<String>,
    /// The host's part of each failed call, by its id.
    pub causes: HashMap<u64, String>,
    pub(super) in_flight: IndexMap<u64, InFlight>,
}

pub(super) struct InFlight {
    pub method: usize,
    pub task: AbortHandle,
}

impl Record {
    pub fn new(context: RunContext) -> Self {
        Self { context: Arc::new(context), ..Self::default() }
    }

    pub fn hiding_causes(self, hides_causes: bool) -> Self {
        Self { hides_causes, ..self }
    }

    pub(super) fn transcript(&self) -> MutexGuard<'_, Transcript> {
        lock(&self.transcript)
    }

    /// Whether the run has lost its API.
    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Acquire)
    }

    /// Takes the API away from the run.
    pub(crate) fn seal(&self) {
        self.closed.store(true, Ordering::Release);
    }

    /// Counts a write as under way until the result is dropped. None if the run is over.
    pub(super) fn begin_write(&self) -> Option<OwnedRwLockReadGuard<()>> {
        self.writing.clone().try_read_owned().ok()
    }

    /// Waits until no write is under way.
    pub(crate) async fn writes_finished(&self) {
        drop(self.writing.write().await);
    }

    /// Seals it and cancels the reads in flight. Writes go on, since cancelling one would lose its outcome.
    pub(crate) fn cancel(&self, spec: &Spec) {
        self.seal();
        for call in self.transcript().in_flight.values() {
            if spec.method(call.method).effect == Effect::Read {
                call.task.abort();
            }
        }
    }

    /// Seals it, cancels all that is in flight, and says so.
    pub(crate) fn close(&self, spec: &Spec) -> Transcript {
        self.seal();
        let writes_finished = self.writing.try_write().is_ok();
        let mut transcript = std::mem::take(&mut *self.transcript());
        transcript.warnings.extend(self.context.take_warnings());
        let mut cancelled: IndexMap<usize, usize> = IndexMap::new();
        for (_, call) in transcript.in_flight.drain(..) {
            let is_write = spec.method(call.method).effect != Effect::Read;
            if !(is_write && (writes_finished || call.task.is_finished())) {
                call.task.abort();
                *cancelled.entry(call.method).or_default() += 1;
            }
        }
        transcript.warnings.extend(cancelled.into_iter().map(|(method, count)| {
            let method = spec.method(method);
            let calls = if count == 1 { "1 call".into() } else { format!("{count} calls") };
            let doubt = match method.effect() {
                Effect::Read => "",
                _ => "; it writes, so find out whether that happened",
            };
            format!("the run ended with {calls} of api.{} unanswered{doubt}", method.name())
        }));
        transcript
    }
}
