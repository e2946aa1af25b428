//! What the host knows of a run. It outlives a sandbox that has to be abandoned.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use tokio::task::AbortHandle;

#[derive(Default)]
pub(crate) struct Record {
    closed: AtomicBool,
    transcript: Mutex<Transcript>,
}

#[derive(Default)]
pub(crate) struct Transcript {
    pub logs: Vec<String>,
    pub warnings: Vec<String>,
    /// The first call whose arguments had the wrong shape, even if the script caught that.
    pub misshapen: Option<String>,
    /// The host's part of each failed call, by its id.
    pub causes: HashMap<u64, String>,
    /// Warnings by what they are about. A settled one is none.
    pub(super) notes: IndexMap<String, Option<String>>,
    pub(super) in_flight: IndexMap<u64, InFlight>,
}

pub(super) struct InFlight {
    pub method: usize,
    pub task: AbortHandle,
}

impl Record {
    pub(super) fn transcript(&self) -> MutexGuard<'_, Transcript> {
        self.transcript.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Acquire)
    }

    /// Takes the API away from the run.
    pub fn seal(&self) {
        self.closed.store(true, Ordering::Release);
    }

    /// Seals it, cancels what is in flight, and says so.
    pub fn close(&self, spec: &crate::Spec) -> Transcript {
        self.seal();
        let mut transcript = std::mem::take(&mut *self.transcript());
        let notes: indexmap::IndexSet<String> =
            transcript.notes.drain(..).filter_map(|(_, text)| text).collect();
        transcript.warnings.extend(notes.into_iter().take(20));
        let mut cancelled: IndexMap<usize, usize> = IndexMap::new();
        for (_, call) in transcript.in_flight.drain(..) {
            call.task.abort();
            *cancelled.entry(call.method).or_default() += 1;
        }
        transcript.warnings.extend(cancelled.into_iter().map(|(method, count)| {
            let method = spec.method(method);
            let calls = if count == 1 { "1 call".into() } else { format!("{count} calls") };
            let doubt = match method.effect() {
                crate::Effect::Read => "",
                _ => "; it writes, so find out whether that happened",
            };
            format!("the run ended with {calls} of api.{} unanswered{doubt}", method.name())
        }));
        transcript
    }
}
