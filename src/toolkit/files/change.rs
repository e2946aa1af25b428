//! Writes, moves, copies and removes. Each gives what its undo needs.

use super::read::not_text;
use super::seen::{Seen, hash_of};
use super::undo::Reversal;
use super::{FileCall, FileChange};
use crate::ApiError;
use crate::toolkit::folder::{
    Assumed, Content, Entry, FileFacts, MAX_TEXT, StoredText, file_name, folders_above,
    is_a_folder, plain_path,
};
use crate::toolkit::programs_run;
use crate::toolkit::too_much;

/// A file that is about to be replaced or removed.
struct Outgoing {
    facts: FileFacts,
    /// There if its bytes can be made again from that.
    text: Option<StoredText>,
    /// Whether it is known not to be text.
    is_binary: bool,
}

impl FileCall<'_> {
    fn outgoing(&self, path: &str, facts: FileFacts) -> Result<Outgoing, ApiError> {
        if facts.bytes > MAX_TEXT {
            return Ok(Outgoing { facts, text: None, is_binary: false });
        }
        let bytes = self.tree.read(path, MAX_TEXT)?;
        let text = StoredText::of(&bytes, self.encoding);
        Ok(Outgoing {
            facts,
            is_binary: text.is_none(),
            text: text.filter(|it| it.is_exactly(&bytes)),
        })
    }

    /// The old text goes into the journal with the call's result.
    fn change_of(
        &self,
        path: &str,
        old: Outgoing,
        reversal: Reversal,
    ) -> Result<FileChange, ApiError> {
        let reversal = Reversal {
            encoding: old.text.as_ref().map(|it| it.encoding.name().into()),
            modified: Some(old.facts.modified.to_string()),
            ..reversal
        };
        // Nobody has approved a dry run's write, and a rule may forbid reading the file.
        let shown =
            |text: StoredText| if self.context.is_dry_run() { String::new() } else { text.whole };
        Ok(FileChange {
            before: old.text.map(shown),
            mode: old.facts.mode,
            ..reversal.of_new_file(path)?
        })
    }

    /// Makes the folders above a path, and then a change. Gives the outermost folder that it made.
    pub(super) fn with_folders(
        &self,
        path: &str,
        change: impl FnOnce() -> Result<(), ApiError>,
    ) -> Result<Option<String>, ApiError> {
        let mut outermost = None;
        let make = |folder: &str| match self.tree.entry(folder)? {
            Entry::Folder => Ok(()),
            Entry::Missing => {
                outermost.get_or_insert_with(|| folder.to_owned());
                self.tree.make_folder(folder)
            }
            Entry::File(_) => Err(ApiError::new(
                "failed",
                format!("{folder:?} is a file, so nothing can be put inside it"),
            )),
        };
        let done = folders_above(path).try_for_each(make).and_then(|()| change());
        if done.is_err() {
            self.remove_empty_folders(path, outermost.as_deref());
        }
        done.map(|()| outermost)
    }

    /// Those above a path, up to and with `outermost`.
    pub(super) fn remove_empty_folders(&self, path: &str, outermost: Option<&str>) {
        let Some(outermost) = outermost else { return };
        for folder in folders_above(path).rev().take_while(|it| it.len() >= outermost.len()) {
            self.tree.remove_empty_folder(folder);
        }
    }

    /// A file that the run has read keeps its encoding and its byte order mark, which the script never saw.
    fn bytes_to_write(&self, path: &str, text: &str, old: &Outgoing) -> Result<Vec<u8>, ApiError> {
        if !self.has_seen_content(path) {
            return Ok(text.into());
        }
        let why = match &old.text {
            Some(stored) => match stored.encode_alike(text) {
                Some(bytes) => return Ok(bytes),
                None => format!(
                    "is in {}, which lacks some of the new text's characters",
                    stored.encoding.name()
                ),
            },
            None => "has bytes that were not read as they are".into(),
        };
        let message =
            format!("{path:?} {why}; write to another path, or remove it first, to get UTF-8");
        Err(ApiError::new("encoding", message))
    }

    pub(super) fn write(&self, given: &str, text: &str) -> Result<FileChange, ApiError> {
        if text.len() as u64 > MAX_TEXT {
            return Err(too_much("a file may have 16 MB"));
        }
        let path = &self.tree.resolve(given)?;
        let old = match self.tree.entry(path)? {
            Entry::File(facts) if !given.ends_with('/') => Some(self.outgoing(path, facts)?),
            Entry::Missing if !given.ends_with('/') => None,
            _ => return Err(is_a_folder(given)),
        };
        let warning = self.check_loss(path)?;
        let Some(old) = old else {
            let put = || self.tree.put(path, Content::Bytes(text.as_bytes()), None, None);
            let made_folder = self.with_folders(path, put)?;
            let hash = hash_of(text.as_bytes());
            self.note_written(path, Seen::Content(hash));
            return Reversal { hash: Some(hash), made_folder, ..Reversal::default() }
                .of_new_file(given);
        };
        if old.is_binary {
            return Err(not_text(given));
        }
        let bytes = self.bytes_to_write(path, text, &old)?;
        let trashed = match old.text {
            Some(_) => None,
            None => Some(self.copy_to_trash(path, old.facts)?),
        };
        self.tree.put(path, Content::Bytes(&bytes), old.facts.mode, None)?;
        self.warn(warning);
        let hash = hash_of(&bytes);
        self.note_written(path, Seen::Content(hash));
        self.change_of(given, old, Reversal { hash: Some(hash), trashed, ..Reversal::default() })
    }

    /// The file that a move, a copy or a removal is about.
    fn source(&self, given: &str) -> Result<(String, FileFacts), ApiError> {
        let path = self.tree.resolve(given)?;
        self.tree.assume(&path, Assumed::File);
        // A program that the dry run has not started may be about to make it.
        let may_come = self.context.is_dry_run() && programs_run::count(self.context) > 0;
        if may_come && matches!(self.tree.entry(&path)?, Entry::Missing) {
            self.with_folders(&path, || self.tree.put(&path, Content::Bytes(b""), None, None))?;
            self.note_written(&path, Seen::Content(hash_of(b"")));
        }
        let facts = self.tree.file(&path)?;
        Ok((path, facts))
    }

    /// The same for a file that is to leave its place.
    fn source_that_is_no_link(&self, given: &str) -> Result<(String, FileFacts), ApiError> {
        match self.source(given) {
            Err(error) if error.code() == "forbidden" => Err(error),
            _ if self.tree.is_link(given) => {
                let message =
                    format!("{given:?} is a link, which can be neither moved nor removed");
                Err(ApiError::new("failed", message))
            }
            found => found,
        }
    }

    pub(super) fn remove(&self, given: &str) -> Result<FileChange, ApiError> {
        let (path, facts) = self.source_that_is_no_link(given)?;
        self.expect_as_first_seen(&path)?;
        let warning = self.check_loss(&path)?;
        let old = self.outgoing(&path, facts)?;
        let mut trashed = None;
        match old.text {
            Some(_) => self.tree.remove(&path)?,
            None => trashed = Some(self.move_to_trash(&path)?),
        }
        self.warn(warning);
        self.note_written(&path, Seen::Missing);
        self.change_of(given, old, Reversal { trashed, ..Reversal::default() })
    }

    fn expect_free(&self, path: &str) -> Result<(), ApiError> {
        let message = match self.tree.entry(path)? {
            Entry::Missing => return Ok(()),
            Entry::File(_) => format!(
                "{path:?} exists, and is never replaced; choose another name, or remove it first"
            ),
            Entry::Folder => format!("{path:?} is a folder; give the file's whole new path"),
        };
        Err(ApiError::new("exists", message))
    }

    pub(super) fn move_file(&self, from: &str, to: &str) -> Result<FileChange, ApiError> {
        let shown = destination(from, to)?;
        let to = self.tree.resolve(&shown)?;
        let (from, _) = self.source_that_is_no_link(from)?;
        let mut made_folder = None;
        // A script that sorts a folder twice finds its files in place.
        if from != to {
            self.expect_unchanged(&from)?;
            self.expect_free(&to)?;
            made_folder = self.with_folders(&to, || self.tree.rename(&from, &to))?;
            self.note_moved(&from, &to);
        }
        Reversal { moved_from: Some(from), made_folder, ..Reversal::default() }.of_new_file(&shown)
    }

    pub(super) fn copy(&self, from: &str, to: &str) -> Result<FileChange, ApiError> {
        let shown = destination(from, to)?;
        let to = self.tree.resolve(&shown)?;
        let (from, facts) = self.source(from)?;
        self.expect_free(&to)?;
        let hash = self.hash(&from)?;
        let put = || self.tree.put(&to, Content::CopyOf(&from), facts.mode, Some(facts.modified));
        let made_folder = self.with_folders(&to, put)?;
        self.note_look(&from, Seen::Content(hash));
        self.note_written(&to, Seen::Content(hash));
        Reversal { hash: Some(hash), made_folder, ..Reversal::default() }.of_new_file(&shown)
    }
}

/// A path that ends in `/` is a folder, in which the file keeps its name.
fn destination(from: &str, to: &str) -> Result<String, ApiError> {
    match to.ends_with('/') {
        true => plain_path(&format!("{to}{}", file_name(&plain_path(from)?))),
        false => plain_path(to),
    }
}
