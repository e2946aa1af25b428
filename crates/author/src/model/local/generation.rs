//! The work on one reply: its progress, its cancellation and its threads.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread;

use super::failure;
use crate::Result;

/// Each thread holds a whole tensor, unquantised, so more of them cost memory.
const MAX_THREADS: usize = 8;

/// What the embedded model is busy with.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LocalProgress {
    /// Another process is downloading or quantising the same model.
    Waiting,
    /// Downloading one of the model's files.
    Downloading {
        /// Its name in the repository.
        file: String,
        /// Bytes so far.
        done: u64,
        /// Its size in bytes, or 0 if the server does not say.
        total: u64,
    },
    /// Shrinking the weights, which is done once.
    Quantising {
        /// Weights so far.
        done: u64,
        /// All weights.
        total: u64,
    },
    /// Reading the weights into memory.
    Loading,
    /// Reading the part of the prompt that it does not remember.
    Reading {
        /// Tokens so far.
        done: u64,
        /// Tokens to read.
        total: u64,
    },
    /// Writing the reply.
    Writing {
        /// Tokens so far.
        tokens: u64,
    },
}

pub(super) type Listener = Arc<dyn Fn(LocalProgress) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Generation {
    listener: Listener,
    wanted: Weak<()>,
}

impl Generation {
    /// A generation, and the handle whose drop cancels it.
    pub fn new(listener: Listener) -> (Self, Arc<()>) {
        let handle = Arc::new(());
        (Self { listener, wanted: Arc::downgrade(&handle) }, handle)
    }

    pub fn report(&self, progress: LocalProgress) {
        if self.is_wanted() {
            (self.listener)(progress);
        }
    }

    /// Fails once nobody waits for the reply.
    pub fn proceed(&self) -> Result<()> {
        if self.is_wanted() { Ok(()) } else { Err(failure("the reply was cancelled")) }
    }

    /// Runs `work` for `0..count` on several cores, until one fails or the generation is cancelled.
    pub fn in_parallel<T: Send>(
        &self,
        count: usize,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        let failed = AtomicBool::new(false);
        let worker = || {
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|&index| index < count && !failed.load(Relaxed))
                .map(|index| (index, self.proceed().and_then(|()| work(index))))
                .inspect(|(_, result)| _ = failed.fetch_or(result.is_err(), Relaxed))
                .collect::<Vec<_>>()
        };
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let mut results: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
            let joined = workers.into_iter().map(|worker| worker.join());
            joined.flat_map(|done| done.unwrap_or_else(|panic| resume_unwind(panic))).collect()
        });
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn is_wanted(&self) -> bool {
        self.wanted.strong_count() > 0
    }
}
