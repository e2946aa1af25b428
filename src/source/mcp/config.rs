//! The servers files of editors and other clients.

use std::path::{Path, PathBuf};

use heck::ToShoutySnakeCase;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use standin_core::json::text_of;

use super::Mcp;
use super::env_file::variables_in;
use crate::source::json::read_leniently;
use crate::text::expand;
use crate::{Error, ErrorKind, Result};

/// Where clients keep the servers in their files.
const PLACES: [&str; 4] = ["/mcpServers", "/servers", "/mcp/servers", "/context_servers"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    command: Option<String>,
    args: Vec<Value>,
    env: Option<IndexMap<String, Value>>,
    env_file: Option<String>,
    cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: IndexMap<String, String>,
    #[serde(rename = "type")]
    transport: String,
    #[serde(alias = "disabled_tools")]
    disabled_tools: Vec<String>,
    exclude_tools: Vec<String>,
    #[serde(alias = "enabled_tools", alias = "includeTools")]
    enabled_tools: Option<Vec<String>>,
    /// A list of the tools that are enabled, for some clients.
    tools: Value,
    oauth: Value,
}

/// What an editor fills in.
struct Workspace {
    /// The folder that it has open.
    folder: PathBuf,
    /// What it asks its user for.
    inputs: Vec<Value>,
}

impl Mcp {
    /// The servers of an `mcpServers` (or `servers`) JSON file that are not disabled, with their names.
    ///
    /// The file may have comments, `${NAME}`, `${env:NAME}`, `${NAME:-default}`, `${workspaceFolder}`,
    /// `envFile` and disabled tools. An entry that cannot be read fails when it is [opened](Self::open).
    pub fn from_file(path: impl AsRef<Path>) -> Result<Vec<(String, Mcp)>> {
        let path = path.as_ref();
        let unreadable = |why: String| {
            Error::new(ErrorKind::Source, format!("cannot read {}: {why}", path.display()))
        };
        let file = read_leniently(&crate::text::read(path)?)
            .map_err(|error| unreadable(format!("it is not JSON: {error}")))?;
        let servers = PLACES.iter().find_map(|place| file.pointer(place)?.as_object());
        let servers = servers
            .ok_or_else(|| unreadable("it has no object `mcpServers` or `servers`".into()))?;
        let workspace =
            Workspace::of(path, &file).map_err(|error| unreadable(error.to_string()))?;
        let enabled =
            servers.iter().filter(|(_, it)| it["disabled"] != true && it["enabled"] != false);
        let server = |(name, entry): (&String, &Value)| {
            let unusable = |why| Mcp {
                problem: Some(format!("in {}, {why}", path.display())),
                ..Mcp::command([name])
            };
            (name.clone(), workspace.server(entry).unwrap_or_else(unusable))
        };
        Ok(enabled.map(server).collect())
    }
}

impl Workspace {
    /// Editors keep the file in a hidden folder of the workspace, such as `.vscode`.
    fn of(file: &Path, content: &Value) -> std::io::Result<Self> {
        let mut folder = std::path::absolute(file)?;
        folder.pop();
        if folder.file_name().is_some_and(|it| it.to_string_lossy().starts_with('.')) {
            folder.pop();
        }
        let inputs =
            [&content["inputs"], &content["mcp"]["inputs"]].into_iter().find_map(Value::as_array);
        Ok(Self { folder, inputs: inputs.cloned().unwrap_or_default() })
    }

    /// Nobody is asked here, so it comes from a variable.
    fn input(&self, id: &str) -> Result<String, String> {
        let variable = id.to_shouty_snake_case();
        let usual =
            self.inputs.iter().find(|it| it["id"] == id).and_then(|it| it["default"].as_str());
        let given = std::env::var(&variable).ok().or(usual.map(str::to_owned));
        given.ok_or_else(|| {
            format!("an editor would ask you for {id:?}; set the variable {variable} to it")
        })
    }

    fn passwords(&self) -> Vec<String> {
        let marked = self.inputs.iter().filter(|it| it["password"] == true);
        marked.filter_map(|it| self.input(it["id"].as_str()?).ok()).collect()
    }

    fn fill(&self, text: &str) -> Result<String, String> {
        let folder = self.folder.to_string_lossy();
        let home = std::env::home_dir().unwrap_or_default();
        let known = [
            ("workspaceFolder", &*folder),
            ("workspaceRoot", &*folder),
            (
                "workspaceFolderBasename",
                &*self.folder.file_name().unwrap_or_default().to_string_lossy(),
            ),
            ("userHome", &*home.to_string_lossy()),
            ("pathSeparator", std::path::MAIN_SEPARATOR_STR),
            ("/", std::path::MAIN_SEPARATOR_STR),
        ]
        .map(|(name, value)| (name, value.to_owned()));
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_once('}').ok_or("a `${` is not closed")?;
            filled +=
                &match (known.iter().find(|(own, _)| *own == name), name.strip_prefix("input:")) {
                    (Some((_, value)), _) => value.clone(),
                    (_, Some(id)) => self.input(id)?,
                    _ => expand(&format!("${{{}}}", name.trim_start_matches("env:")))
                        .map_err(|error| error.to_string())?,
                };
            filled += rest;
        }
        Ok(filled)
    }

    fn server(&self, entry: &Value) -> Result<Mcp, String> {
        // The parser's message could quote a key.
        let misfit = |_| "its entry has a field of the wrong type, such as `args` that is no list";
        let entry = Entry::deserialize(entry).map_err(misfit)?;
        let mut server = match (&entry.command, &entry.url) {
            (Some(program), _) => {
                let words = [program.clone()].into_iter().chain(entry.args.iter().map(text_of));
                Mcp::command(words.map(|it| self.fill(&it)).collect::<Result<Vec<_>, _>>()?)
            }
            (_, Some(url)) => Mcp::url(self.fill(url)?),
            _ => return Err("it has neither a `command` nor a `url`".into()),
        };
        if let Some(file) = &entry.env_file {
            server.environment = variables_in(&self.folder.join(self.fill(file)?))?;
        }
        for (variable, value) in entry.env.iter().flatten().filter(|(_, it)| !it.is_null()) {
            server = server.env(variable, self.fill(&text_of(value))?);
        }
        for (header, value) in &entry.headers {
            server = server.header(header, self.fill(value)?);
        }
        let oauth = |key: &str| entry.oauth[key].as_str().map(|it| self.fill(it)).transpose();
        server.oauth.client_id = oauth("clientId")?;
        server.oauth.client_secret = oauth("clientSecret")?;
        server.oauth.scopes = Vec::deserialize(&entry.oauth["scopes"]).unwrap_or_default();
        server.oauth.port = u16::deserialize(&entry.oauth["callbackPort"]).ok();
        Ok(Mcp {
            only_sse: entry.transport == "sse",
            folder: entry.cwd.map(|it| self.fill(&it).map(PathBuf::from)).transpose()?,
            disabled_tools: [entry.disabled_tools, entry.exclude_tools].concat(),
            enabled_tools: entry.enabled_tools.or(Vec::deserialize(&entry.tools).ok()),
            secrets: self.passwords(),
            ..server
        })
    }
}
