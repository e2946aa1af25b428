//! Saved functions in a journal's database, which all servers and workers share.

use std::sync::{Mutex, PoisonError};

use super::Journal;
use crate::{Result, Sandbox, Script};

pub(crate) const SHELF: &str = "functions";

impl Journal {
    /// A function that a [shared](crate::Server::shared) server has saved here.
    pub fn function(&self, name: &str) -> Result<Option<Script>> {
        let stored = self.database()?.get(SHELF, name)?;
        stored
            .map(|json| Script::parse(&serde_json::from_str::<String>(&json).unwrap_or(json)))
            .transpose()
    }

    /// As a JSON string, since Postgres takes no NUL.
    pub(crate) fn save_function(&self, name: &str, script: &Script) -> Result<()> {
        self.database()?.put(
            SHELF,
            name,
            &serde_json::json!(script.to_string()).to_string(),
            u32::MAX,
        )
    }
}

/// A sandbox that follows the journal's functions.
pub(crate) struct Following {
    base: Sandbox,
    last: Mutex<(Vec<(String, i64)>, Sandbox)>,
}

impl Following {
    pub fn new(base: Sandbox) -> Self {
        Self { last: Mutex::new((Vec::new(), base.clone())), base }
    }

    pub fn current(&self, journal: &Journal) -> Result<Sandbox> {
        let keys = journal.database()?.keys(SHELF)?;
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.0 != keys {
            // A replay needs the methods in the same order.
            let names = std::collections::BTreeSet::from_iter(keys.iter().map(|it| &it.0));
            let add = |sandbox: Sandbox, name: &String| {
                journal
                    .function(name)?
                    .into_iter()
                    .try_fold(sandbox, |it, script| it.function(name, script))
            };
            last.1 = names.into_iter().try_fold(self.base.clone(), add)?;
            last.0 = keys;
        }
        Ok(last.1.clone())
    }
}
