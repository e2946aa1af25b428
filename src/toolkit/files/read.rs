//! Lists, reads and searches.

use super::seen::{Seen, hash_of};
use super::{FileCall, FileHit, FileInfo};
use crate::ApiError;
use crate::text::clip;
use crate::toolkit::folder::{
    Assumed, Entry, Listed, MAX_TEXT, StoredText, below, joined, not_found, plain_path,
};
use crate::toolkit::left_out::LeftOut;
use crate::toolkit::too_much;

const MAX_HITS: usize = 10_000;
/// Bytes of a line that a hit quotes.
const QUOTED: usize = 1000;

pub(super) fn not_text(path: &str) -> ApiError {
    ApiError::new("not_text", format!("{path:?} is not text; it can be moved, copied or removed"))
}

impl Listed {
    fn real_path(&self) -> &str {
        self.target.as_deref().unwrap_or(&self.path)
    }
}

impl FileCall<'_> {
    /// In order, with paths that begin as the script spelt the folder, even if that is a link.
    fn walk(&self, given: &str, left_out: &mut LeftOut) -> Result<Vec<Listed>, ApiError> {
        let folder = self.tree.resolve(given)?;
        self.tree.assume(&folder, Assumed::Folder);
        let mut files = match self.tree.entry(&folder)? {
            Entry::Folder => self.tree.walk(&folder, left_out)?,
            Entry::Missing => return Err(not_found(given)),
            Entry::File(_) => {
                return Err(ApiError::new("failed", format!("{given:?} is a file; name a folder")));
            }
        };
        let spelt = plain_path(given)?;
        if spelt != folder {
            for file in &mut files {
                let shown = joined(&spelt, below(&folder, &file.path).unwrap_or_default());
                let real = std::mem::replace(&mut file.path, shown);
                file.target.get_or_insert(real);
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    pub(super) fn list(&self, folder: &str) -> Result<Vec<FileInfo>, ApiError> {
        let mut left_out = LeftOut::default();
        let files = self.walk(folder, &mut left_out)?;
        self.warn(left_out.warnings());
        for file in &files {
            self.note_look(file.real_path(), Seen::listed(file.facts));
        }
        self.note_listed_folder(&self.tree.resolve(folder)?);
        let describe = |file: Listed| {
            let modified = format!("{:.0}", file.facts.modified);
            FileInfo { path: file.path, bytes: file.facts.bytes, modified }
        };
        Ok(files.into_iter().map(describe).collect())
    }

    pub(super) fn read(&self, given: &str) -> Result<String, ApiError> {
        let path = self.tree.resolve(given)?;
        self.tree.assume(&path, Assumed::File);
        if let Entry::Missing = self.tree.entry(&path)? {
            self.note_read(&path, Seen::Missing);
        }
        let bytes = self.tree.read(&path, MAX_TEXT)?;
        self.note_read(&path, Seen::Content(hash_of(&bytes)));
        let stored = StoredText::of(&bytes, self.encoding).ok_or_else(|| not_text(given))?;
        self.warn(stored.doubt(given));
        Ok(stored.text().into())
    }

    /// Or why it cannot be searched.
    fn text_to_search(&self, file: &Listed) -> Result<(Vec<u8>, StoredText), &'static str> {
        let bytes =
            self.tree.read(file.real_path(), MAX_TEXT).map_err(|error| match error.code() {
                "too_large" => "it is larger than 16 MB, so it was not searched",
                _ => "it cannot be read",
            })?;
        let stored = StoredText::of(&bytes, self.encoding)
            .ok_or("it is not text, so it was not searched")?;
        Ok((bytes, stored))
    }

    pub(super) fn search(&self, text: &str, folder: &str) -> Result<Vec<FileHit>, ApiError> {
        let wanted = text.to_lowercase();
        let mut left_out = LeftOut::default();
        let mut hits = Vec::new();
        for file in self.walk(folder, &mut left_out)? {
            let (bytes, stored) = match self.text_to_search(&file) {
                Ok(read) => read,
                Err(why) => {
                    left_out.add(&file.path, why);
                    continue;
                }
            };
            let before = hits.len();
            let lines = stored.text().lines().zip(1..);
            let found = lines.filter(|(text, _)| text.to_lowercase().contains(&wanted));
            let hit =
                |(text, line)| FileHit { path: file.path.clone(), line, text: clip(text, QUOTED) };
            hits.extend(found.take(MAX_HITS + 1).map(hit));
            if hits.len() > MAX_HITS {
                return Err(too_much(
                    "more than 10,000 lines hold that; search for more text, or in a smaller folder",
                ));
            }
            if hits.len() > before {
                self.note_look(file.real_path(), Seen::Content(hash_of(&bytes)));
                self.warn(stored.doubt(&file.path));
            }
        }
        self.warn(left_out.warnings());
        Ok(hits)
    }
}
