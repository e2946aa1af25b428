//! Saved functions in a journal's database, which all servers and workers share.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::Journal;
use crate::{Result, Sandbox, Script, lock};

const NAMESPACE: &str = "functions";

impl Journal {
    /// A function that a shared server has saved here.
    pub fn function(&self, name: &str) -> Result<Option<Script>> {
        let stored = self.database()?.get(NAMESPACE, name)?;
        stored
            .map(|json| Script::parse(&serde_json::from_str::<String>(&json).unwrap_or(json)))
            .transpose()
    }

    /// As a JSON string, since Postgres takes no NUL.
    #[doc(hidden)]
    pub fn save_function(&self, name: &str, script: &Script) -> Result<()> {
        let json = serde_json::json!(script.to_string()).to_string();
        self.database()?.put(NAMESPACE, name, &json, u32::MAX)
    }

    /// Whether it was there.
    #[doc(hidden)]
    pub fn delete_function(&self, name: &str) -> Result<bool> {
        self.database()?.delete(NAMESPACE, name)
    }
}

/// A sandbox that follows the journal's functions.
pub struct SharedFunctions {
    base: Sandbox,
    latest: Mutex<Snapshot>,
}

struct Snapshot {
    keys: Vec<(String, i64)>,
    sandbox: Sandbox,
}

impl SharedFunctions {
    pub fn new(base: Sandbox) -> Self {
        Self { latest: Mutex::new(Snapshot { keys: Vec::new(), sandbox: base.clone() }), base }
    }

    /// It blocks.
    pub fn current(&self, journal: &Journal) -> Result<Sandbox> {
        let keys = journal.database()?.keys(NAMESPACE)?;
        let mut latest = lock(&self.latest);
        if latest.keys != keys {
            let mut sandbox = self.base.clone();
            // A replay needs the methods in the same order.
            for name in BTreeSet::from_iter(keys.iter().map(|(name, _)| name)) {
                if let Some(script) = journal.function(name)? {
                    sandbox = sandbox.function(name, script)?;
                }
            }
            *latest = Snapshot { keys, sandbox };
        }
        Ok(latest.sandbox.clone())
    }
}
