//! The flags that describe an API.

mod api;
mod data;
mod learn;
mod login;
mod open;
mod remote;
mod reuse;
mod toolkits;

use std::path::{Path, PathBuf};

use clap::Args;
use standin::schema::names;
use standin::source::Reading;
use standin::{Error, ErrorKind, Result};

pub use api::{Api, Table};
pub use data::{from_home, name_and_path};
pub use learn::learn;
pub use login::{login, logout};
pub use reuse::{Additions, Opened};

use crate::settings::{Settings, Source};

/// The API of a program that has the command for its own. It has a `Live` only for commands that need one.
pub static OWN: std::sync::OnceLock<(standin::Mock, Option<standin::Live>)> =
    std::sync::OnceLock::new();

/// What a client in another language adds to the sources. It reads no settings file that it has not named.
#[derive(Clone, Default)]
pub struct Program {
    /// Its functions.
    pub lives: Vec<standin::Live>,
    /// For those that have a mock of their own.
    pub mock: Option<standin::Mock>,
    /// Each function that has one, with its `undo`.
    pub undo: Vec<(String, String)>,
    /// Each with its name and its file's content.
    pub tables: Vec<(String, std::sync::Arc<[u8]>)>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Sources")]
pub struct Sources {
    /// A CSV, TSV, JSON, JSON Lines, xlsx, xls, ods, Parquet or SQLite file, a folder of them, or a postgres:// URL. NAME=PATH makes one table of that name from a file, from the files that fit a pattern, or from - for standard input (repeats)
    #[arg(long, value_name = "[NAME=]PATH")]
    pub data: Vec<PathBuf>,
    /// Share a column's distinct values with the model. It takes lists and patterns: orders.status,country or '*.status' (repeats)
    #[arg(long, value_name = "METHOD.COLUMN")]
    pub reveal: Vec<String>,
    /// An OpenAPI or Swagger document: a JSON or YAML file, or a URL
    #[arg(long, value_name = "FILE")]
    openapi: Option<String>,
    /// Replaces the document's server, base path included
    #[arg(long, value_name = "URL", requires = "openapi")]
    base_url: Option<String>,
    /// An MCP server: a command, a URL, or an mcpServers JSON file (repeats)
    #[arg(long, value_name = "COMMAND")]
    mcp: Vec<String>,
    /// A variable that an MCP server's command gets: NAME from this environment, or NAME=VALUE (repeats)
    #[arg(long, value_name = "NAME", requires = "mcp", hide_short_help = true)]
    mcp_env: Vec<String>,
    /// A header for the OpenAPI or MCP server. ${NAME} is filled in from the environment (repeats)
    #[arg(long, value_name = "'NAME: VALUE'")]
    header: Vec<String>,
    /// Only the methods that fit a pattern such as 'issues*' (repeats)
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    /// Leave out the methods that fit (repeats)
    #[arg(long, value_name = "PATTERN", hide_short_help = true)]
    exclude: Vec<String>,
    /// Leave out every method that writes
    #[arg(long)]
    read_only: bool,
    /// Remote methods that only read, though their source does not say so (repeats)
    #[arg(long, value_name = "PATTERN", hide_short_help = true)]
    reads: Vec<String>,
    /// Where `learn` keeps the shapes of results [default: standin.shapes.json]
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    shapes: Option<PathBuf>,
    /// A shape: a spec file, an MCP tools/list result or an OpenAI tools array. Beside --data, it pins types (repeats)
    #[arg(long, value_name = "FILE")]
    spec: Vec<PathBuf>,
    /// A JSON object from a method's name to what it returns on the mock. The model can see it (repeats)
    #[arg(long, value_name = "FILE")]
    mock: Vec<PathBuf>,
    /// Markdown for the model: rules and worked examples (repeats)
    #[arg(long, value_name = "FILE")]
    guide: Vec<PathBuf>,
    /// A folder of SKILL.md guides, which the model looks up when it needs them (repeats)
    #[arg(long, value_name = "FOLDER", hide_short_help = true)]
    skills: Vec<PathBuf>,
    /// A folder of saved functions, which scripts can call as api.NAME(input) (repeats)
    #[arg(long, value_name = "FOLDER")]
    functions: Vec<PathBuf>,
    /// A JSON file that is public: the model is shown it, and scripts get it as a global named after it (repeats)
    #[arg(long, value_name = "FILE")]
    context: Vec<PathBuf>,
    /// A TypeScript file whose functions every script can call (repeats)
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    helpers: Vec<PathBuf>,
    /// Another name for the global `api`
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    api_name: Option<String>,
    /// The script that is being revised, which must not call itself as a saved function.
    #[arg(skip)]
    pub revised: Option<PathBuf>,
    #[arg(skip)]
    pub program: Option<Program>,
    /// A settings file [default: standin.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    reading: data::ReadingFlags,
}

impl Sources {
    /// The settings file, whether or not it is there.
    pub fn settings_file(&self) -> PathBuf {
        self.config.clone().unwrap_or_else(|| crate::settings::USUAL.into())
    }

    fn settings(&self) -> Result<Settings> {
        match (&self.config, &self.program) {
            (None, Some(_)) => Ok(Settings::default()),
            (file, _) => Settings::load(file.as_deref()),
        }
    }

    /// A number that is the same whenever these sources are given, from whatever folder.
    pub fn fingerprint(&self) -> u64 {
        let whole = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let settings = Some(self.settings_file()).filter(|file| crate::settings::has_sources(file));
        let named = self.openapi.iter().chain(&self.mcp).map(PathBuf::from);
        let mut given: Vec<PathBuf> =
            self.data.iter().cloned().chain(named).chain(settings).map(|it| whole(&it)).collect();
        // A name with a path or a pattern after it counts from this folder, and with no source the folder is all there is.
        if given.is_empty() || self.data.iter().any(|it| name_and_path(it, Path::new("")).is_some())
        {
            given.push(whole(Path::new(".")));
        }
        given.sort();
        let lines: Vec<_> = given.iter().map(|it| it.to_string_lossy()).collect();
        standin::text::stable_hash(&lines.join("\n"))
    }

    /// For a command that reads `what` from standard input.
    pub fn expect_free_input(&self, what: &str) -> Result<()> {
        if self.data.iter().any(|it| data::takes_standard_input(it)) {
            return Err(crate::config(format!(
                "standard input cannot have both {what} and a table; save one as a file"
            )));
        }
        Ok(())
    }

    /// Those of the settings, and then those of the flags.
    fn all(&self, mut all: Vec<Source>) -> Result<Vec<Source>> {
        for source in &mut all {
            if let Some(group) =
                source.name.as_ref().map(|name| format!("{}.", names::method_name(name)))
            {
                let bare = source.reveal.iter_mut().filter(|column| !column.starts_with(&group));
                bare.for_each(|column| column.insert_str(0, &group));
            }
        }
        let Self { data, spec, guide, openapi, base_url, mcp, reads, .. } = self.clone();
        let (general, reading) = self.reading.readings();
        let Reading { encoding, delimiter, decimal, dates, header_row, .. } = general;
        // A setting for one file finds it in the settings too, if no flag gives any data.
        if let Some(source) =
            all.iter_mut().rfind(|it| !it.data.is_empty()).filter(|_| data.is_empty())
        {
            source.reading.extend(reading.clone());
        }
        let mut own = Source {
            data,
            spec,
            guide,
            encoding,
            delimiter,
            decimal,
            dates,
            header_row,
            reading,
            openapi,
            base_url,
            mcp,
            reads,
            tables_in_memory: self.program.iter().flat_map(|it| it.tables.clone()).collect(),
            ..Source::default()
        };
        if all
            .iter()
            .chain([&own])
            .flat_map(|it| &it.data)
            .filter(|it| data::takes_standard_input(it))
            .count()
            > 1
        {
            return Err(crate::config("standard input can be only one table"));
        }
        let servers = own.openapi.iter().count()
            + own
                .mcp
                .iter()
                .filter(|it| it.starts_with("http://") || it.starts_with("https://"))
                .count();
        let wrong = |message: &str| Error::new(ErrorKind::Config, message);
        if servers != 1 && !self.header.is_empty() {
            return Err(wrong(
                "--header needs exactly one --openapi or --mcp URL; give each server its own `headers` in standin.toml",
            ));
        }
        for header in &self.header {
            let (name, value) =
                header.split_once(':').ok_or_else(|| wrong("write --header as 'NAME: VALUE'"))?;
            own.headers.insert(name.trim().into(), value.trim().into());
        }
        for variable in &self.mcp_env {
            let (name, value) = variable
                .split_once('=')
                .map_or((&**variable, format!("${{{variable}}}")), |(name, value)| {
                    (name, value.into())
                });
            own.env.insert(name.into(), value);
        }
        all.push(own);
        for column in &self.reveal {
            let named = |it: &Source| {
                it.name.as_ref().is_some_and(|name| column.starts_with(&format!("{name}.")))
            };
            let unnamed = || all.iter().rposition(|it| it.name.is_none() && it.has_data());
            let owner = all.iter().position(named).or_else(unnamed).ok_or_else(|| {
                Error::new(
                    ErrorKind::Config,
                    format!("cannot reveal {column}: no --data has that method"),
                )
            })?;
            all[owner].reveal.push(column.clone());
        }
        Ok(all)
    }
}
