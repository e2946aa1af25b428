//! Where a file waits for an undo if the journal cannot hold it as text.

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::FileCall;
use crate::ApiError;
use crate::toolkit::folder::{Content, Entry, FileFacts, file_name};

/// It is hidden, so no script can reach it. It has a folder for each day, and in that one for each file.
pub(super) const TRASH: &str = ".standin-trash";
/// As long as a journal keeps a run by default.
const DAYS_KEPT: i32 = 90;

impl FileCall<'_> {
    /// Gives the file's path in the trash.
    pub(super) fn move_to_trash(&self, path: &str) -> Result<String, ApiError> {
        self.trash(path, |place| self.tree.rename(path, place))
    }

    pub(super) fn copy_to_trash(&self, path: &str, file: FileFacts) -> Result<String, ApiError> {
        let content = Content::CopyOf(path);
        self.trash(path, |place| self.tree.put(place, content, file.mode, Some(file.modified)))
    }

    fn trash(
        &self,
        path: &str,
        put: impl FnOnce(&str) -> Result<(), ApiError>,
    ) -> Result<String, ApiError> {
        let today = self.tree.now().to_zoned_datetime(TimeZone::UTC).date();
        let is_old =
            |name: &str| name.parse::<Date>().is_ok_and(|day| (today - day).get_days() > DAYS_KEPT);
        self.tree.sweep(TRASH, &is_old);
        // Not random, since a model may see the mock's results.
        let mut number = crate::text::stable_hash(&format!("{} {path}", self.tree.now()));
        let folder = |number: u64| format!("{TRASH}/{today}/{number:016x}");
        while !matches!(self.tree.entry(&folder(number))?, Entry::Missing) {
            number = number.wrapping_add(1);
        }
        let place = format!("{}/{}", folder(number), file_name(path));
        self.with_folders(&place, || put(&place))?;
        self.warn([format!(
            "so that an undo can bring it back, a removed file that is not text stays in {} for {DAYS_KEPT} days",
            self.root.join(TRASH).display()
        )]);
        Ok(place)
    }
}
