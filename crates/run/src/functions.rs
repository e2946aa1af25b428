//! Holds a run to the saved functions and helpers that it began with, whoever replaces them while it is paused.

use crate::journal::entry::{Functions, StoredScript};
use crate::sandbox::Loaded;
use crate::text::stable_hash;
use crate::{Result, Sandbox};

impl Functions {
    pub fn of(sandbox: &Sandbox, loaded: &Loaded) -> Self {
        let mut functions = Self { helpers: sandbox.own_helpers(), ..Self::default() };
        for (name, script) in sandbox.saved() {
            if loaded.functions.iter().any(|named| named == name) {
                functions.named.insert(name.into(), StoredScript::of(script));
            } else {
                functions.others.insert(name.into(), stable_hash(script.source()));
            }
        }
        functions
    }

    /// Today's sandbox with the functions of then. One that the script does not name, and so could
    /// reach only by a computed name, is left out if it has changed.
    pub fn restore(&self, today: &Sandbox) -> Result<Sandbox> {
        let mut sandbox = today.clone().with_helpers(&self.helpers);
        for (name, script) in today.saved() {
            if self.others.get(name) != Some(&stable_hash(script.source())) {
                sandbox = sandbox.without_function(name);
            }
        }
        for (name, stored) in &self.named {
            sandbox = sandbox.function(name, stored.script())?;
        }
        Ok(sandbox)
    }
}
