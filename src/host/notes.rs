//! What a method knows of the call that it is in, and what it tells the run.

use std::sync::Arc;

use super::Record;

/// Each run keeps track of this many.
const MAX_NOTES: usize = 10_000;

tokio::task_local! {
    pub(super) static RUN: Arc<Record>;
    pub(crate) static KEY: String;
}

/// Inside a method that writes, on a real run: a key that is this write's alone, and stays the same
/// if the run is carried on. Pass it to whatever can refuse a repeat.
///
/// A task that the method spawns does not have it.
pub fn idempotency_key() -> Option<String> {
    KEY.try_with(Clone::clone).ok()
}

/// Has the run warn its user, unless the matter that `key` names is settled before it ends.
pub(crate) fn warn(key: String, text: String) {
    _ = RUN.try_with(|record| {
        let notes = &mut record.transcript().notes;
        if notes.len() < MAX_NOTES {
            notes.entry(key).or_insert(Some(text));
        }
    });
}

pub(crate) fn settle(key: String) {
    _ = RUN.try_with(|record| {
        let notes = &mut record.transcript().notes;
        if notes.len() < MAX_NOTES || notes.contains_key(&key) {
            notes.insert(key, None);
        }
    });
}
