//! Answers identical reads once.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::SourceId;
use crate::source::{Arguments, Call, Caller, Output};
use crate::{ApiError, lock};

/// Past this many answers, the oldest half are forgotten.
const MAX_ENTRIES: usize = 10_000;

/// A source may answer each user and each conversation differently, so they are part of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    source: SourceId,
    method: usize,
    user: Option<String>,
    session: String,
    conversation: u64,
    arguments: String,
}

impl Key {
    pub fn new(source: SourceId, method: usize, caller: &Caller, arguments: &Arguments) -> Self {
        let mut sorted = Value::Object(arguments.clone());
        sorted.sort_all_objects();
        Self {
            source,
            method,
            user: caller.user.clone(),
            session: caller.session.clone(),
            conversation: caller.conversation,
            arguments: sorted.to_string(),
        }
    }
}

struct Entry {
    made: Instant,
    value: Arc<OnceCell<Value>>,
}

pub(crate) struct Cache {
    lifetime: Duration,
    entries: Mutex<IndexMap<Key, Entry>>,
}

/// Empties a cache when a write ends, however it ends.
struct ClearOnDrop(Arc<Cache>);

impl Drop for ClearOnDrop {
    fn drop(&mut self) {
        lock(&self.0.entries).clear();
    }
}

impl Cache {
    pub fn new(lifetime: Duration) -> Self {
        Self { lifetime, entries: Mutex::default() }
    }

    pub(super) fn write(self: Arc<Self>, call: Call) -> Call {
        Box::pin(async move {
            let _clear = ClearOnDrop(self);
            call.await
        })
    }

    pub(super) fn read(self: Arc<Self>, key: Key, call: Call) -> Call {
        Box::pin(async move {
            let fetch = async || match call.await?.parsed()? {
                Output::Value(value) => Ok(value),
                _ => Err(ApiError::new("internal", "it gave rows, and it is no table")),
            };
            Ok(Output::Value(self.cell(key).get_or_try_init(fetch).await?.clone()))
        })
    }

    fn cell(&self, key: Key) -> Arc<OnceCell<Value>> {
        let fresh = || Entry { made: Instant::now(), value: Arc::default() };
        let mut entries = lock(&self.entries);
        if entries.len() >= MAX_ENTRIES {
            entries.drain(..MAX_ENTRIES / 2);
        }
        let entry = entries.entry(key).or_insert_with(fresh);
        if entry.made.elapsed() > self.lifetime {
            *entry = fresh();
        }
        entry.value.clone()
    }
}
