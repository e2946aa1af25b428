//! What a run has seen of each file, so that it changes none that someone else has changed since.

use serde::{Deserialize, Serialize};
use standin_core::text::StableHash;

use super::FileCall;
use crate::ApiError;
use crate::toolkit::folder::{Entry, FileFacts, failed};

/// It is stored with a paused run.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Seen {
    Missing,
    /// Its size, and its time in seconds and nanoseconds.
    Listed(u64, i64, i32),
    /// The hash of its bytes.
    Content(u64),
}

pub(super) fn hash_of(bytes: &[u8]) -> u64 {
    let mut hash = StableHash::default();
    hash.add(bytes);
    hash.0
}

impl Seen {
    pub fn listed(file: FileFacts) -> Self {
        Self::Listed(file.bytes, file.modified.as_second(), file.modified.subsec_nanosecond())
    }

    fn text(self) -> String {
        serde_json::json!(self).to_string()
    }
}

impl FileCall<'_> {
    fn key(&self, path: &str) -> String {
        format!("file {}", self.root.join(path).display())
    }

    pub(super) fn seen(&self, path: &str) -> Option<Seen> {
        serde_json::from_str(&self.context.recall(&self.key(path))?).ok()
    }

    pub(super) fn note(&self, path: &str, seen: Seen) {
        self.context.remember(self.key(path), seen.text());
    }

    /// A listing does not bring the script a text that has changed since it was read.
    pub(super) fn note_listed(&self, path: &str, file: FileFacts) {
        if !matches!(self.seen(path), Some(Seen::Content(_))) {
            self.note(path, Seen::listed(file));
        }
    }

    pub(super) fn hash(&self, path: &str) -> Result<u64, ApiError> {
        let mut hash = StableHash::default();
        std::io::copy(&mut self.tree.open(path)?, &mut hash).map_err(failed(path))?;
        Ok(hash.0)
    }

    fn expect_as(&self, path: &str, seen: Option<Seen>) -> Result<(), ApiError> {
        let what = match (seen, self.tree.entry(path)?) {
            (None, _) | (Some(Seen::Missing | Seen::Listed(..)), Entry::Missing) => return Ok(()),
            (Some(Seen::Content(hash)), Entry::File(_)) if self.hash(path)? == hash => {
                return Ok(());
            }
            (Some(seen), Entry::File(file)) if seen == Seen::listed(file) => return Ok(()),
            (Some(Seen::Missing), _) => "has appeared",
            (_, Entry::Missing) => "has gone",
            _ => "has changed",
        };
        let message = format!(
            "{path:?} {what} since the run looked at it, and was left as it is; run the script again"
        );
        Err(ApiError::new("changed", message))
    }

    /// Fails if a file is not as the run last saw it.
    pub(super) fn expect_unchanged(&self, path: &str) -> Result<(), ApiError> {
        self.expect_as(path, self.seen(path))
    }

    /// The same for a file whose content is about to be lost. An approved plan reads afresh, and
    /// yet its approver agreed to lose only what the dry run saw.
    pub(super) fn expect_nothing_new(&self, path: &str) -> Result<(), ApiError> {
        let key = self.key(path);
        let is_own = self.context.recall(&format!("own {key}")).is_some();
        self.expect_unchanged(path)?;
        if is_own {
            return Ok(());
        }
        let seen = self.seen(path);
        if let Some(seen) = seen.filter(|_| self.context.is_dry_run()) {
            self.context.remember_for_plan(&key, seen.text());
        }
        let planned = self.context.recall_from_plan(&key);
        self.expect_as(path, planned.and_then(|it| serde_json::from_str(&it).ok()))
    }

    /// Notes what the run itself has left at a path.
    pub(super) fn note_own(&self, path: &str, seen: Seen) {
        self.note(path, seen);
        self.context.remember(format!("own {}", self.key(path)), "");
    }

    /// For a file that the run has replaced or removed, and had never looked at.
    pub(super) fn warn_if_unseen_edit(&self, path: &str, file: FileFacts) {
        let was_edited = self.context.waited_since().is_some_and(|began| file.modified > began);
        if was_edited && self.seen(path).is_none() {
            self.context.warn(format!(
                "{path:?} was changed while the run waited, and the run has now replaced or removed it unread; an undo brings it back"
            ));
        }
    }
}
