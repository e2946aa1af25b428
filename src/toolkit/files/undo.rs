//! Reverses one change.

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};

use super::trash::TRASH;
use super::{FileCall, FileChange};
use crate::ApiError;
use crate::toolkit::folder::{Content, Entry, below, encoded};

/// What an undo needs besides a change's `before` and `mode`. It is stored in the journal, as the change's `stamp`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reversal {
    /// Of the bytes that the change left. None after a removal or a move.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// The old file's path in the trash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trashed: Option<String>,
    /// The outermost folder that the change made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub made_folder: Option<String>,
    /// Of `before`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// The old file's time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modified: Option<String>,
}

fn damaged() -> ApiError {
    ApiError::new("failed", "the record of this change is damaged, so nothing was put back")
}

fn left_alone(path: &str, what: &str) -> ApiError {
    let message =
        format!("{path:?} {what} since, and was left as it is; move it aside, and undo again");
    ApiError::new("changed", message)
}

impl Reversal {
    /// The change that it reverses, if no text was at the path before.
    pub fn of_new_file(self, path: &str) -> Result<FileChange, ApiError> {
        let stamp = serde_json::to_string(&self)?;
        Ok(FileChange { path: path.into(), before: None, mode: None, stamp })
    }

    /// A journal may also have a stamp that is only the hash, in hexadecimal, or empty for a removal.
    fn of_stamp(stamp: &str) -> Option<Self> {
        if stamp.starts_with('{') {
            return serde_json::from_str(stamp).ok();
        }
        let hash = (!stamp.is_empty()).then(|| u64::from_str_radix(stamp, 16)).transpose().ok()?;
        Some(Self { hash, ..Self::default() })
    }
}

impl FileCall<'_> {
    pub(super) fn restore(&self, change: FileChange) -> Result<(), ApiError> {
        let reversal = Reversal::of_stamp(&change.stamp).ok_or_else(damaged)?;
        let path = &self.tree.resolve(&change.path)?;
        match &reversal.moved_from {
            Some(from) => self.move_back(path, &self.tree.resolve(from)?)?,
            None => self.put_back(path, change, &reversal)?,
        }
        self.remove_empty_folders(path, reversal.made_folder.as_deref());
        Ok(())
    }

    /// It takes any edits with it, so nothing is lost.
    fn move_back(&self, path: &str, from: &str) -> Result<(), ApiError> {
        match (self.tree.entry(path)?, self.tree.entry(from)?) {
            _ if path == from => Ok(()),
            (Entry::File(_), Entry::Missing) => {
                self.with_folders(from, || self.tree.rename(path, from)).map(drop)
            }
            (Entry::File(_), _) => Err(left_alone(from, "has appeared")),
            // Nothing that the user could do would mend it, so the rest of the undo goes on.
            _ => {
                self.warn([format!(
                    "not undone: {path:?} has gone, so it cannot go back to {from:?}"
                )]);
                Ok(())
            }
        }
    }

    fn put_back(
        &self,
        path: &str,
        change: FileChange,
        reversal: &Reversal,
    ) -> Result<(), ApiError> {
        let hash = match self.tree.entry(path)? {
            Entry::File(_) => Some(self.hash(path)?),
            Entry::Missing => None,
            Entry::Folder => return Err(left_alone(path, "has changed")),
        };
        let was_new = change.before.is_none() && reversal.trashed.is_none();
        if was_new && hash.is_none() {
            return Ok(());
        } else if hash.is_some() && hash != reversal.hash {
            return Err(left_alone(path, "has changed"));
        }
        if let Some(trashed) = &reversal.trashed {
            return self.take_from_trash(trashed, path);
        }
        let Some(before) = change.before else { return self.tree.remove(path) };
        let encoding = reversal.encoding.as_ref().and_then(|it| Encoding::for_label(it.as_bytes()));
        let bytes = encoded(&before, encoding.unwrap_or(UTF_8)).ok_or_else(damaged)?;
        let modified = reversal.modified.as_ref().and_then(|it| it.parse().ok());
        let put = || self.tree.put(path, Content::Bytes(&bytes), change.mode, modified);
        self.with_folders(path, put).map(drop)
    }

    fn take_from_trash(&self, trashed: &str, path: &str) -> Result<(), ApiError> {
        below(TRASH, trashed).and_then(|it| self.tree.resolve(it).ok()).ok_or_else(damaged)?;
        if let Entry::Missing = self.tree.entry(trashed)? {
            self.warn([format!("not undone: {path:?} is no longer in {TRASH}")]);
            return Ok(());
        }
        self.with_folders(path, || self.tree.rename(trashed, path))?;
        self.remove_empty_folders(trashed, Some(TRASH));
        Ok(())
    }
}

#[test]
fn toolkits_read_a_stamp_that_is_only_a_hash() {
    let stamp = format!("{:016x}", crate::text::stable_hash("new"));
    assert_eq!(Reversal::of_stamp(&stamp).unwrap().hash, Some(super::seen::hash_of(b"new")));
    assert_eq!(Reversal::of_stamp("").unwrap().hash, None);
    assert!(Reversal::of_stamp("other").is_none());
}
