//! Warnings that a method raises about the run that called it.

use std::sync::Arc;

use super::Record;

/// Each run keeps track of this many.
const MAX_NOTES: usize = 10_000;

tokio::task_local! {
    pub(super) static RUN: Arc<Record>;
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
