//! The functions that are saved through a server, in a folder or in the journal's database.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::api::ok;
use super::bodies::{Amending, Code};
use super::request::{RequestContext, failure};
use super::{State, blocking, config, lock};
use crate::{Error, Journal, Reason, Result, Sandbox, Script};
use standin_core::diagnostic;
use standin_core::spec::names::method_name;

pub(super) fn function(name: &str, script: &Script) -> Value {
    json!({ "name": name, "request": script.request(), "input": script.input(), "output": script.output(), "code": script.source() })
}

impl State {
    fn shared_journal(&self) -> Option<&Journal> {
        self.server.runner.own_journal().ok().filter(|_| self.server.is_shared)
    }

    /// The runner's, with the functions that have been saved since. While the journal is out of reach, the last ones stay.
    pub(super) async fn sandbox(self: &Arc<Self>) -> Sandbox {
        if let Some(journal) = self.shared_journal().cloned() {
            let state = self.clone();
            if let Ok(shared) = blocking(move || state.shared_functions.current(&journal)).await {
                *lock(&self.sandbox) = shared;
            }
        }
        lock(&self.sandbox).clone()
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

fn not_saved_here(name: &str) -> Error {
    Error::because(Reason::NotFound, format!("there is no function {name:?} that was saved here"))
}

fn expect_name(name: &str) -> Result<()> {
    let fits = method_name(name) == name && name.is_ascii() && name.len() <= 64;
    fits.then_some(()).ok_or_else(|| {
        config("name a function in lowerCamelCase, with at most 64 ASCII letters and digits")
    })
}

impl RequestContext {
    pub fn function(&self, name: &str) -> Result<Script> {
        let found =
            self.sandbox.saved().find(|(own, _)| *own == name).map(|(_, script)| script.clone());
        found.ok_or_else(|| {
            Error::because(Reason::NotFound, format!("there is no function {name:?}"))
        })
    }

    pub async fn list_functions(&self) -> Result<Value> {
        let context = self.clone();
        blocking(move || {
            let listed = |(name, script): (&str, &Script)| {
                let mut fields = function(name, script);
                fields["body"] = script.code().trim_start_matches(['\r', '\n']).into();
                fields["is_saved_here"] = context.state.is_own(name).unwrap_or(false).into();
                fields["used_by"] = json!(context.callers_of(name));
                fields
            };
            ok(json!({ "functions": context.sandbox.saved().map(listed).collect::<Value>() }))
        })
        .await
    }

    fn callers_of(&self, name: &str) -> Vec<&str> {
        let call = format!(".{name}(");
        let callers = self
            .sandbox
            .saved()
            .filter(|(own, script)| *own != name && script.code().contains(&call));
        callers.map(|(own, _)| own).collect()
    }

    /// Later models are shown a function's description and what it gives on the mock, so what was kept from the first stays hidden.
    fn mark_hidden(&self, script: &mut Script, named: &[String]) {
        let request = script.request().unwrap_or_default();
        let found = self.state.server.authors.iter().flat_map(|author| author.hidden_in(request));
        let found: Vec<String> = found.chain(named.iter().cloned()).collect();
        for text in found {
            if !script.hidden.contains(&text) {
                script.hidden.push(text);
            }
        }
    }

    /// Its code and the types that it relies on stay as they are.
    pub async fn amend(
        &self,
        name: String,
        Amending { name: new_name, description }: Amending,
    ) -> Result<Value> {
        let new_name = new_name.unwrap_or_else(|| name.clone());
        expect_name(&name)?;
        expect_name(&new_name)?;
        let mut script = self.function(&name)?;
        if let Some(words) = description {
            script.request = Some(words.trim().to_owned()).filter(|it| !it.is_empty());
            self.mark_hidden(&mut script, &[]);
        }
        let callers = self.callers_of(&name).join(", ");
        if new_name != name && !callers.is_empty() {
            let message = format!(
                "{name} is used by {callers}; save it under the new name, change those, and then delete it"
            );
            return Err(Error::because(Reason::Conflict, message));
        }
        let script = Script::parse(&script.to_string())?;
        let state = self.state.clone();
        blocking(move || {
            if !state.is_own(&name)? {
                return Err(not_saved_here(&name));
            }
            let saved = state.store_function(&new_name, &script, new_name == name)?;
            if new_name != name {
                state.delete_function(&name)?;
            }
            Ok(saved)
        })
        .await
    }

    pub async fn save(&self, name: &str, code: Code) -> Result<Value> {
        expect_name(name)?;
        let mut script = code.script()?;
        if let Some(words) = &code.description {
            script.request = Some(words.trim().to_owned()).filter(|it| !it.is_empty());
        }
        self.mark_hidden(&mut script, &code.hide);
        let mock = self.toolbox().gate.mock;
        // Whoever saves it has accepted today's types.
        if let Ok(accepted) = mock.sandbox.accept_types(mock.spec(), &script).await {
            script.uses = accepted.uses;
            script.reads = accepted.reads;
        }
        if let Some(error) = diagnostic::refusal(&mock.verify(&script).await) {
            return Ok(failure(&error));
        }
        let loaded = mock.sandbox.load(mock.spec(), &script).await;
        standin_author::author::stamp(&mut script, &loaded.spec, &loaded.prepared);
        let script = Script::parse(&script.to_string())?;
        let state = self.state.clone();
        let name = name.to_owned();
        blocking(move || state.store_function(&name, &script, code.replace)).await
    }

    pub async fn delete(&self, name: String) -> Result<Value> {
        expect_name(&name)?;
        let state = self.state.clone();
        blocking(move || state.delete_function(&name)).await
    }
}

/// These block.
impl State {
    fn is_own(&self, name: &str) -> Result<bool> {
        match self.shared_journal() {
            Some(journal) => Ok(journal.function(name)?.is_some()),
            None => Ok(self.file_of(name)?.exists()),
        }
    }

    fn store_function(&self, name: &str, script: &Script, replaces: bool) -> Result<Value> {
        let journal = self.shared_journal();
        let _turn = lock(&self.saving);
        let sandbox = lock(&self.sandbox).clone();
        let is_own = self.is_own(name)?;
        let is_taken = is_own || sandbox.saved().any(|(own, _)| own == name);
        let changed = lock(&self.changed_api).clone();
        let mock = changed.as_ref().map_or(&self.server.tools.gate.mock, |(mock, _)| mock);
        if mock.spec().get(name).is_some() || is_taken && !(replaces && is_own) {
            return Err(Error::because(
                Reason::Conflict,
                format!(
                    "{name} is taken; choose another name, or send `replace` if it was saved here"
                ),
            ));
        }
        let with_it = sandbox.function(name, script.clone())?;
        if let Some(journal) = journal {
            journal.save_function(name, script)?;
        } else {
            let path = self.file_of(name)?;
            let made = path.parent().map(std::fs::create_dir_all).transpose();
            made.map_err(|error| config(format!("cannot make the folder for functions: {error}")))?;
            script.save(&path)?;
        }
        *lock(&self.sandbox) = with_it;
        ok(function(name, script))
    }

    fn delete_function(&self, name: &str) -> Result<Value> {
        let _turn = lock(&self.saving);
        let was_there = match self.shared_journal() {
            Some(journal) => journal.delete_function(name)?,
            None => std::fs::remove_file(self.file_of(name)?).is_ok(),
        };
        if !was_there {
            return Err(not_saved_here(name));
        }
        let mut sandbox = lock(&self.sandbox);
        *sandbox = sandbox.clone().without_function(name);
        ok(json!({}))
    }
}
