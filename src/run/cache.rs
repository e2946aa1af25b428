//! Answers identical reads once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::host::{Answer, Arguments, Backend, Call, Fault};
use crate::{Effect, Live, Spec};

/// Past this many answers, the oldest half are forgotten.
const MAX_ENTRIES: usize = 10_000;

type Entries = IndexMap<(usize, String), (Instant, Arc<OnceCell<Value>>)>;

struct Cached {
    spec: Spec,
    inner: Arc<dyn Backend>,
    time: Duration,
    entries: Arc<Mutex<Entries>>,
}

impl Live {
    /// Answers a read from memory for this long after an identical one. Clones share the memory.
    ///
    /// Any write through this `Live` empties it. Errors and tables are never kept.
    pub fn cache_reads(mut self, time: Duration) -> Self {
        self.backend = Arc::new(Cached {
            spec: self.spec.clone(),
            inner: self.backend,
            time,
            entries: Arc::default(),
        });
        self
    }
}

fn lock(entries: &Mutex<Entries>) -> MutexGuard<'_, Entries> {
    entries.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Empties the cache when a write ends, however it ends.
struct Stale(Arc<Mutex<Entries>>);

impl Drop for Stale {
    fn drop(&mut self) {
        lock(&self.0).clear();
    }
}

impl Backend for Cached {
    fn call(&self, index: usize, arguments: Arguments) -> Result<Call, Fault> {
        let method = self.spec.method(index);
        if method.row().is_some() {
            return self.inner.call(index, arguments);
        }
        let mut sorted = Value::Object(arguments.clone());
        sorted.sort_all_objects();
        let call = self.inner.call(index, arguments)?;
        if method.effect != Effect::Read {
            let stale = Stale(self.entries.clone());
            return Ok(Box::pin(async move { (call.await, stale).0 }));
        }
        let mut entries = lock(&self.entries);
        if entries.len() >= MAX_ENTRIES {
            entries.drain(..MAX_ENTRIES / 2);
        }
        let entry = entries
            .entry((index, sorted.to_string()))
            .or_insert_with(|| (Instant::now(), Arc::default()));
        if entry.0.elapsed() > self.time {
            *entry = (Instant::now(), Arc::default());
        }
        let cell = entry.1.clone();
        Ok(Box::pin(async move {
            let value = async || match call.await? {
                Answer::Value(value) => Ok::<_, Fault>(value),
                Answer::Rows(_) => Ok(Value::Null),
            };
            Ok(Answer::Value(cell.get_or_try_init(value).await?.clone()))
        }))
    }

    fn is_data(&self, method: usize) -> bool {
        self.inner.is_data(method)
    }
}
