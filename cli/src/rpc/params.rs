//! What a request can say. Each method reads the fields that it needs.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use standin::{Brief, Example, History, Result, Script};

use super::schemas::for_the_model;
use crate::signature::Declared;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Params {
    pub request: String,
    /// The text of a script's file.
    pub script: String,
    /// The same, of a script that is to be changed.
    revise: Option<String>,
    pub file: PathBuf,
    pub input: Option<Value>,
    input_schema: Option<Value>,
    output_schema: Option<Value>,
    examples: Vec<Example>,
    pub seed: Option<u64>,
    pub history: Option<History>,

    pub allow_writes: bool,
    pub dry_run: bool,
    pub on_approval: bool,
    pub on_unmatched: bool,
    pub on_event: bool,

    pub run: String,
    pub revision: Option<usize>,
    pub call: Option<u64>,
    pub applied: Option<bool>,
    pub result: Option<Value>,
    /// Whose run it is.
    pub user: Option<String>,
    /// Who the audit trail names.
    pub by: Option<String>,

    pub tool: String,
    pub arguments: Value,
    /// The doubts that the model has been told of already.
    pub reported: HashSet<String>,
}

impl Params {
    pub fn script(&self) -> Result<Script> {
        if self.script.ends_with(".ts") && !self.script.contains(['\n', ';', '(', '=']) {
            return Err(crate::config(
                "a script that is given as a string is its code; to read a file, use load() first",
            ));
        }
        Ok(crate::signature::typed(Script::parse(&self.script)?, self.input.as_ref()))
    }

    pub fn brief(&self) -> Result<Brief> {
        let old = self.revise.as_deref().map(Script::parse).transpose()?;
        let brief = match &old {
            Some(old) => Brief::revise(old, &self.request),
            None => Brief::new(&self.request),
        };
        let declared = Declared {
            input: self.input.as_ref(),
            input_schema: self.input_schema.as_ref().map(for_the_model),
            output_schema: self.output_schema.as_ref().map(for_the_model),
            examples: self.examples.clone(),
        };
        Ok(declared.added_to(brief, old.as_ref()))
    }

    pub fn by(&self) -> String {
        self.by.clone().or(self.user.clone()).unwrap_or_else(crate::running::user)
    }
}
