//! What a run has seen of each file, so that it changes none that someone else has changed since.

use serde::{Deserialize, Serialize};
use standin_core::text::StableHash;

use super::FileCall;
use crate::ApiError;
use crate::toolkit::folder::{Entry, FileFacts, MAX_TEXT, failed, folders_above};
use crate::toolkit::programs_run;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Seen {
    Missing,
    /// Its size, and its time in seconds and nanoseconds.
    Listed(u64, i64, i32),
    /// The hash of its bytes.
    Content(u64),
}

/// What a run knows of one path. It is stored with a paused run.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
struct Known {
    seen: Option<Seen>,
    /// The programs that the run had started by then. A later one may have changed the file for it.
    programs: u64,
    /// Whether the script has been given the whole text, which it may write back.
    is_read: bool,
    /// Whether it had changed between an earlier look and that.
    was_read_changed: bool,
    /// Whether a call has failed on it, so that the script knows to look again.
    has_failed: bool,
    /// Whether the run itself wrote what is there.
    is_own: bool,
    /// How often the run has replaced or removed what was there.
    losses: u64,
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
}

fn changed(path: &str, what: &str) -> ApiError {
    let message = format!(
        "{path:?} {what} since the run looked at it, and was left as it is; run the script again"
    );
    ApiError::new("changed", message)
}

impl FileCall<'_> {
    fn key(&self, kind: &str, path: &str) -> String {
        format!("{kind} {}", self.root.join(path).display())
    }

    fn known(&self, path: &str) -> Known {
        if let Some(text) = self.context.recall(&self.key("file", path)) {
            return serde_json::from_str(&text).unwrap_or_default();
        }
        // A file that a listing lacked was seen to be missing.
        let listed = |folder| self.context.recall(&self.key("folder", folder))?.parse().ok();
        match folders_above(path).chain([""]).filter_map(listed).max() {
            Some(programs) => Known { seen: Some(Seen::Missing), programs, ..Known::default() },
            None => Known::default(),
        }
    }

    fn keep(&self, path: &str, known: Known) {
        self.context.remember(self.key("file", path), serde_json::json!(known).to_string());
    }

    pub(super) fn has_seen_content(&self, path: &str) -> bool {
        matches!(self.known(path).seen, Some(Seen::Content(_)))
    }

    /// Whether a new look takes the place of an earlier one, which the script may otherwise still work from.
    fn is_superseded(&self, known: Known) -> bool {
        known.seen.is_none()
            || known.has_failed
            || known.programs < programs_run::count(self.context)
    }

    fn keep_look(&self, path: &str, seen: Seen, known: Known) {
        let programs = programs_run::count(self.context);
        self.keep(path, Known { seen: Some(seen), programs, has_failed: false, ..known });
    }

    /// For a list, a hit or a copy.
    pub(super) fn note_look(&self, path: &str, seen: Seen) {
        let known = self.known(path);
        // The bytes tell more than the time does.
        let tells_more = || match (known.seen, seen) {
            (Some(earlier @ Seen::Listed(..)), Seen::Content(_)) => self.is_as_seen(path, earlier),
            _ => false,
        };
        if !known.is_read && (self.is_superseded(known) || tells_more()) {
            self.keep_look(path, seen, known);
        }
    }

    /// A script that goes through a list may find a file edited when it comes to it, and work on the new text.
    pub(super) fn note_read(&self, path: &str, seen: Seen) {
        let known = self.known(path);
        let is_superseded = self.is_superseded(known);
        if known.is_read && !is_superseded {
            return;
        }
        let differs = |earlier| earlier != seen && !self.is_as_seen(path, earlier);
        let was_read_changed = !is_superseded && known.seen.is_some_and(differs);
        self.keep_look(
            path,
            seen,
            Known { is_read: seen != Seen::Missing, was_read_changed, ..known },
        );
    }

    /// Call it after its files have been noted.
    pub(super) fn note_listed_folder(&self, folder: &str) {
        self.context
            .remember(self.key("folder", folder), programs_run::count(self.context).to_string());
    }

    /// Notes what the run has put in the place of whatever was at a path.
    pub(super) fn note_written(&self, path: &str, seen: Seen) {
        let losses = self.known(path).losses + 1;
        self.keep_look(path, seen, Known { is_own: true, losses, ..Known::default() });
    }

    /// A moved file is no better known than it was.
    pub(super) fn note_moved(&self, from: &str, to: &str) {
        self.keep(to, Known { losses: self.known(to).losses, ..self.current(from) });
        self.note_written(from, Seen::Missing);
    }

    /// Without what a program of the run's own may have outdated. A text that was read still counts, since the script may write it back.
    fn current(&self, path: &str) -> Known {
        let known = self.known(path);
        let is_outdated = known.programs < programs_run::count(self.context) && !known.is_read;
        if is_outdated { Known { seen: None, ..known } } else { known }
    }

    pub(super) fn hash(&self, path: &str) -> Result<u64, ApiError> {
        let mut hash = StableHash::default();
        std::io::copy(&mut self.tree.open(path)?, &mut hash).map_err(failed(path))?;
        Ok(hash.0)
    }

    /// None if the path is as it was seen.
    fn difference(&self, path: &str, seen: Seen) -> Result<Option<&'static str>, ApiError> {
        Ok(match (seen, self.tree.entry(path)?) {
            (Seen::Missing, Entry::Missing) => None,
            (Seen::Content(hash), Entry::File(_)) if self.hash(path)? == hash => None,
            (_, Entry::File(file)) if seen == Seen::listed(file) => None,
            (Seen::Missing, _) => Some("has appeared"),
            (_, Entry::Missing) => Some("has gone"),
            _ => Some("has changed"),
        })
    }

    fn is_as_seen(&self, path: &str, seen: Seen) -> bool {
        matches!(self.difference(path, seen), Ok(None))
    }

    /// The error for a changed file. After it, the script's next look counts.
    fn refuse(&self, path: &str, known: Known, what: &str) -> ApiError {
        self.keep(path, Known { has_failed: true, ..known });
        changed(path, what)
    }

    /// Fails if a file is not as the run saw it.
    pub(super) fn expect_unchanged(&self, path: &str) -> Result<(), ApiError> {
        let known = self.current(path);
        let Some(seen) = known.seen else { return Ok(()) };
        let Some(what) = self.difference(path, seen)? else { return Ok(()) };
        Err(self.refuse(path, known, what))
    }

    /// The script may have chosen a file for removal by what a list said, before it read that.
    pub(super) fn expect_as_first_seen(&self, path: &str) -> Result<(), ApiError> {
        let known = self.known(path);
        if !known.was_read_changed {
            return Ok(());
        }
        Err(self.refuse(path, known, "has changed"))
    }

    /// An approved plan reads afresh, and yet its approver agreed to lose only what the dry run found.
    fn difference_from_plan(&self, path: &str) -> Result<Option<&'static str>, ApiError> {
        let known = self.known(path);
        if known.is_own {
            return Ok(None);
        }
        let key = self.key(&format!("loss {} of", known.losses), path);
        if self.context.is_dry_run() {
            let found = match self.tree.entry(path)? {
                Entry::File(file) if file.bytes > MAX_TEXT => Seen::listed(file),
                Entry::File(_) => Seen::Content(self.hash(path)?),
                _ => Seen::Missing,
            };
            self.context.remember_for_plan(&key, serde_json::json!(found).to_string());
        }
        match self.context.recall_from_plan(&key).and_then(|it| serde_json::from_str(&it).ok()) {
            Some(planned) => self.difference(path, planned),
            None => Ok(None),
        }
    }

    /// For a path that is about to be written or removed. It fails if that would lose an edit of a
    /// file that the run has seen. For any other file, it gives the warning that is then due.
    pub(super) fn check_loss(&self, path: &str) -> Result<Option<String>, ApiError> {
        self.expect_unchanged(path)?;
        let since_the_plan = self.difference_from_plan(path)?;
        let is_seen = self.current(path).seen.is_some();
        // A dry run starts no program, so after one a file may differ from the plan's by right.
        if let Some(what) = since_the_plan
            && is_seen
            && programs_run::count(self.context) == 0
        {
            return Err(changed(path, what));
        }
        let Entry::File(file) = self.tree.entry(path)? else { return Ok(None) };
        let is_newer = self.context.waited_since().is_some_and(|began| file.modified > began);
        let is_edited = since_the_plan.is_some() || is_newer && !is_seen;
        Ok((is_edited && !programs_run::was_one_running(self.context, file.modified)).then(|| {
            format!(
                "{path:?} was changed after the run began, and has now been replaced or removed; an undo brings it back"
            )
        }))
    }
}
