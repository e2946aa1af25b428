//! The `mcpServers` file of other clients.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use super::Mcp;
use crate::text::expand;
use crate::{Error, ErrorKind, Result};

#[derive(Deserialize)]
struct File {
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: IndexMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    command: Option<String>,
    args: Vec<String>,
    env: IndexMap<String, serde_json::Value>,
    cwd: Option<PathBuf>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: IndexMap<String, String>,
    #[serde(rename = "type")]
    transport: String,
    disabled: bool,
}

impl Mcp {
    /// The servers of an `mcpServers` (or `servers`) JSON file that are not disabled, with their names.
    ///
    /// `${NAME}`, `${env:NAME}` and `${NAME:-default}` are filled in from the environment.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Vec<(String, Mcp)>> {
        let path = path.as_ref();
        let unreadable = |why: String| {
            Error::new(ErrorKind::Source, format!("cannot read {}: {why}", path.display()))
        };
        let file: File = serde_json::from_str(&crate::text::read(path)?)
            .map_err(|error| unreadable(error.to_string()))?;
        let server = |(name, entry): (String, Entry)| {
            let fill = |text: &String| {
                expand(text).map_err(|error| unreadable(format!("{name}: {error}")))
            };
            let mut server = match (&entry.command, &entry.url) {
                (Some(program), _) => Mcp::command(
                    [program]
                        .into_iter()
                        .chain(&entry.args)
                        .map(fill)
                        .collect::<Result<Vec<_>>>()?,
                ),
                (_, Some(url)) => Mcp::url(fill(url)?),
                _ => return Err(unreadable(format!("{name} has neither a `command` nor a `url`"))),
            };
            for (variable, value) in entry.env {
                server = server.env(
                    variable,
                    fill(&value.as_str().map_or_else(|| value.to_string(), str::to_owned))?,
                );
            }
            for (header, value) in entry.headers {
                server = server.header(header, fill(&value)?);
            }
            Ok((name, Mcp { only_sse: entry.transport == "sse", folder: entry.cwd, ..server }))
        };
        file.servers.into_iter().filter(|(_, entry)| !entry.disabled).map(server).collect()
    }
}
