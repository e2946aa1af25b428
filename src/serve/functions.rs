//! The functions that are saved through a server, in a folder or in the journal's database.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::api::ok;
use super::routes::Code;
use super::visit::{Visit, failure};
use super::{State, config, lock};
use crate::run::functions::SHELF;
use crate::spec::names::method_name;
use crate::{Journal, Result, Sandbox, Script, diagnostic};

pub(super) fn function(name: &str, script: &Script) -> Value {
    json!({ "name": name, "request": script.request(), "input": script.input(), "output": script.output(), "code": script.source() })
}

impl State {
    fn shared_journal(&self) -> Option<&Journal> {
        self.server.runner.journal.as_ref().filter(|_| self.server.is_shared)
    }

    /// The runner's, with the functions that have been saved since. While the journal is out of reach, the last ones stay.
    pub(super) fn sandbox(&self) -> Sandbox {
        let shared = self.shared_journal().and_then(|journal| self.following.current(journal).ok());
        let mut own = lock(&self.sandbox);
        shared.into_iter().for_each(|it| *own = it);
        own.clone()
    }

    fn file_of(&self, name: &str) -> Result<PathBuf> {
        let folder = self
            .server
            .folder
            .as_ref()
            .ok_or_else(|| config("this server has no folder for functions"))?;
        Ok(folder.join(name).with_extension("ts"))
    }
}

fn expect_name(name: &str) -> Result<()> {
    let fits = method_name(name) == name && name.is_ascii() && name.len() <= 64;
    fits.then_some(()).ok_or_else(|| {
        config("name a function in lowerCamelCase, with at most 64 ASCII letters and digits")
    })
}

impl Visit {
    pub fn function(&self, name: &str) -> Result<Script> {
        let found =
            self.sandbox().saved().find(|(own, _)| *own == name).map(|(_, script)| script.clone());
        found.ok_or_else(|| config(format!("there is no function {name:?}")))
    }

    pub async fn save(&self, name: &str, code: Code) -> Result<Value> {
        expect_name(name)?;
        let (mut script, mock, journal) =
            (code.script()?, self.toolbox().gate.mock, self.state.shared_journal());
        if let Some(error) = diagnostic::refusal(&mock.verify(&script).await) {
            return Ok(failure(&error));
        }
        let loaded = mock.sandbox.load(mock.spec(), &script).await;
        crate::author::stamp(&mut script, &loaded.spec, &loaded.prepared);
        let script = Script::parse(&script.to_string())?;
        let mut sandbox = lock(&self.state.sandbox);
        let is_own = match journal {
            Some(journal) => journal.function(name)?.is_some(),
            None => self.state.file_of(name)?.exists(),
        };
        let is_taken = is_own || sandbox.saved().any(|(own, _)| own == name);
        if mock.spec().find(name).is_some() || is_taken && !(code.replace && is_own) {
            return Err(config(format!(
                "{name} is taken; choose another name, or send `replace` if it was saved here"
            )));
        }
        let with_it = sandbox.clone().function(name, script.clone())?;
        if let Some(journal) = journal {
            journal.save_function(name, &script)?;
        } else {
            let path = self.state.file_of(name)?;
            let made = path.parent().map(std::fs::create_dir_all).transpose();
            made.map_err(|error| config(format!("cannot make the folder for functions: {error}")))?;
            script.save(&path)?;
        }
        *sandbox = with_it;
        ok(function(name, &script))
    }

    pub fn delete(&self, name: &str) -> Result<Value> {
        expect_name(name)?;
        let mut sandbox = lock(&self.state.sandbox);
        let was_there = match self.state.shared_journal() {
            Some(journal) => journal.database()?.take(SHELF, name)?,
            None => std::fs::remove_file(self.state.file_of(name)?).is_ok(),
        };
        if !was_there {
            return Err(config(format!("there is no function {name:?} that was saved here")));
        }
        *sandbox = sandbox.clone().without_function(name);
        ok(json!({}))
    }
}
