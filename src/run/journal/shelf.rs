//! Texts by key, which a journal's database keeps beside its runs: sessions, functions and schedules.

use std::sync::Arc;

use super::{Journal, JournalStore, refuse};
use crate::Result;

pub(crate) trait Shelves: Send + Sync {
    fn get(&self, shelf: &str, key: &str) -> Result<Option<String>>;

    /// Keeps only the `most` texts of the shelf that were put last.
    fn put(&self, shelf: &str, key: &str, text: &str, most: u32) -> Result<()>;

    /// Whether it was there.
    fn take(&self, shelf: &str, key: &str) -> Result<bool>;

    /// The keys, latest first, each with a number that changes whenever it is put.
    fn keys(&self, shelf: &str) -> Result<Vec<(String, i64)>>;

    /// As [`JournalStore::claim`].
    fn hold(&self, name: &str) -> Result<Option<Box<dyn Send>>>;
}

/// One of the stores that come with the library.
pub(crate) trait Database: JournalStore + Shelves {
    fn summary(&self, run: &str) -> Result<Option<String>>;
}

impl Journal {
    pub(super) fn in_database(database: impl Database) -> Self {
        let database = Arc::new(database);
        Self { database: Some(database.clone()), ..Self::of(database) }
    }

    pub(crate) fn database(&self) -> Result<&Arc<dyn Database>> {
        self.database
            .as_ref()
            .ok_or_else(|| refuse("this needs a journal in Postgres or SQLite".into()))
    }
}
