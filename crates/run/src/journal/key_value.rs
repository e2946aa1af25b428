//! Texts by key, which a journal's database keeps beside its runs: sessions, functions and schedules.

use std::sync::Arc;

use super::{Journal, JournalStore};
use crate::{Error, Result};

/// Keys are unique within a namespace. Its methods may block.
pub trait KeyValueStore: Send + Sync {
    fn get(&self, namespace: &str, key: &str) -> Result<Option<String>>;

    /// Keeps only the `most` texts of the namespace that were put last.
    fn put(&self, namespace: &str, key: &str, text: &str, most: u32) -> Result<()>;

    /// Whether it was there.
    fn delete(&self, namespace: &str, key: &str) -> Result<bool>;

    /// The keys, latest first, each with a number that changes whenever it is put.
    fn keys(&self, namespace: &str) -> Result<Vec<(String, i64)>>;

    /// The texts, in any order.
    fn values(&self, namespace: &str) -> Result<Vec<String>>;

    /// As [`JournalStore::claim`].
    fn lock(&self, name: &str) -> Result<Option<Box<dyn Send>>>;
}

/// One of the stores that come with the library.
pub(crate) trait Database: JournalStore + KeyValueStore {
    fn summary(&self, run: &str) -> Result<Option<String>>;
}

impl Journal {
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    pub(super) fn in_database(database: impl Database) -> Self {
        let database = Arc::new(database);
        Self::of(database.clone(), Some(database))
    }

    pub(crate) fn database(&self) -> Result<&Arc<dyn Database>> {
        self.database
            .as_ref()
            .ok_or_else(|| Error::config("this needs a journal in Postgres or SQLite"))
    }

    #[doc(hidden)]
    pub fn key_value_store(&self) -> Result<Arc<dyn KeyValueStore>> {
        Ok(self.database()?.clone())
    }
}
