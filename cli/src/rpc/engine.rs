//! The `open` request, and all that later requests share.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use base64::Engine as _;
use serde::Deserialize;
use serde_json::{Map, Value};
use standin::model::AnyModel;
use standin::{Author, Function, Journal, Result, Runner, Script, Toolbox};

use super::callbacks::{Client, OwnModel};
use super::functions::{self, Declared};
use super::options::Options;
use super::peer::Peer;
use super::wording::Naming;
use crate::disclosure::Record;
use crate::progress::Progress;
use crate::sources::Api;
use crate::{authoring, glossary, running};

/// The saved functions that stay checked between calls.
const MAX_FUNCTIONS: usize = 256;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Open {
    #[serde(rename = "protocol")]
    _protocol: u64,
    #[serde(default)]
    naming: Naming,
    #[serde(default)]
    options: Map<String, Value>,
    #[serde(default)]
    functions: Vec<Declared>,
    /// From a table's name to its file's content, in base64.
    #[serde(default)]
    tables: Map<String, Value>,
    model: Option<OwnModel>,
    /// Whether each run comes with HTML.
    #[serde(default)]
    previews: bool,
}

pub struct Engine {
    pub options: Options,
    pub api: Api,
    pub journal: Journal,
    pub naming: Naming,
    pub has_previews: bool,
    pub tools: Toolbox,
    /// An API that only has a shape has none, and can still be written against.
    runner: Result<Runner>,
    own_model: Option<OwnModel>,
    /// Opened at its first use, since running a script needs none.
    named_model: OnceLock<Result<AnyModel>>,
    prompts: Record,
    functions: Mutex<HashMap<String, Function<Value, Value>>>,
}

impl Engine {
    pub async fn open(open: Open, peer: &Peer) -> Result<Self> {
        let mut options = Options::read(&open.options, open.naming)?;
        let mut program = functions::program(&open.functions, &options.identity, peer)?;
        for (name, content) in open.tables {
            let text = content.as_str().unwrap_or_default();
            let bytes = base64::engine::general_purpose::STANDARD.decode(text);
            let bytes = bytes.map_err(|_| crate::config(format!("table {name} is not base64")))?;
            program.tables.push((name, bytes.into()));
        }
        options.sources.program = Some(program);
        let api = options.sources.open(&options.sandbox).await?;
        options.sources.program = None;
        let journal =
            running::journal_at(options.journal.clone().or_else(running::shared_journal))?;
        let terms =
            glossary::of(options.glossary.as_deref().filter(|it| it.exists()), &options.means)?;
        let runner = api.live().map(|live| {
            let mut runner =
                Runner::new(live).sandbox(api.sandbox.clone()).journal(journal.clone());
            runner = runner.glossary(terms).asked_by(&running::user());
            if options.cache_reads {
                runner = runner.cache_reads();
            }
            if options.allow_repeats { runner } else { runner.refuse_repeats() }
        });
        Ok(Self {
            tools: authoring::toolbox(&api, &options.authoring)?,
            prompts: authoring::record(&options.authoring)?,
            options,
            api,
            journal,
            naming: open.naming,
            has_previews: open.previews,
            runner,
            own_model: open.model,
            named_model: OnceLock::new(),
            functions: Mutex::default(),
        })
    }

    pub fn runner(&self) -> Result<Runner> {
        self.runner.clone()
    }

    pub fn author(&self, client: &Client) -> Result<Author> {
        let flags = &self.options.authoring;
        let progress = Progress::hidden();
        let open = || authoring::open_model(authoring::model_name(flags), flags, &progress);
        let model = match &self.own_model {
            Some(own) => AnyModel::new(client.model(own)),
            None => self.named_model.get_or_init(open).clone()?,
        };
        authoring::author(model, &self.api, flags, self.prompts.clone(), &progress)
    }

    /// The same text gives the same function, which is checked once.
    pub fn function(&self, text: &str) -> Result<Function<Value, Value>> {
        let mut known = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(function) = known.get(text) {
            return Ok(function.clone());
        }
        if known.len() == MAX_FUNCTIONS {
            known.clear();
        }
        let function = Function::from(Script::parse(text)?);
        known.insert(text.into(), function.clone());
        Ok(function)
    }
}
