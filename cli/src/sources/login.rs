//! `login` and `logout`, for MCP servers that have a sign-in.

use std::process::ExitCode;

use standin::Result;
use standin::schema::names::method_name;
use standin::source::Mcp;

use super::Sources;
use super::remote::open_browser;
use crate::args::Login;
use crate::output::{Output, remedy, warn};
use crate::settings::Source;

impl Sources {
    /// The servers with a URL, or just the one that has this name or URL.
    fn servers_called(&self, wanted: Option<&str>) -> Result<Vec<Mcp>> {
        let mut sources = self.all(self.settings()?.sources)?;
        if let Some(url) = wanted.filter(|it| it.contains("://")) {
            sources.retain(|source| source.mcp.iter().any(|own| own == url));
            let source = sources.pop().unwrap_or_default();
            let source = Source { mcp: vec![url.into()], ..source };
            return Ok(source.servers()?.into_iter().map(|(_, server)| server).collect());
        }
        let mut servers = Vec::new();
        let mut known = Vec::new();
        for source in sources {
            for (name, server) in source.servers()?.into_iter().filter(|(_, it)| it.is_url()) {
                let names: Vec<String> =
                    name.iter().chain(&source.name).map(|it| method_name(it)).collect();
                if wanted.is_none_or(|it| names.contains(&method_name(it))) {
                    servers.push(server);
                }
                known.extend(names);
            }
        }
        match wanted {
            _ if !servers.is_empty() => Ok(servers),
            Some(name) if !known.is_empty() => Err(crate::config(format!(
                "no MCP server with a URL is called {name}; there are {}",
                known.join(", ")
            ))),
            _ => Err(crate::config("there is no MCP server with a URL; give one with --mcp")),
        }
    }
}

pub async fn login(flags: Login, output: &Output) -> Result<ExitCode> {
    let mut lines = String::new();
    let mut failures = Vec::new();
    for server in flags.sources.servers_called(flags.server.as_deref())? {
        let name = server.name();
        match server.browser(open_browser).sign_in().await {
            Ok(true) => lines += &format!("signed in to {name}\n"),
            Ok(false) => lines += &format!("{name} needs no sign-in\n"),
            Err(error) => failures.push(error),
        }
    }
    let Some(last) = failures.pop() else { return Ok(output.document("text", &lines.into())) };
    lines.lines().for_each(crate::output::note);
    failures.iter().for_each(|error| warn(&remedy::message(error)));
    Err(last)
}

pub fn logout(flags: &Login, output: &Output) -> Result<ExitCode> {
    let mut lines = String::new();
    for server in flags.sources.servers_called(flags.server.as_deref())? {
        let said =
            if server.sign_out()? { "removed the tokens for" } else { "there are no tokens for" };
        lines += &format!("{said} {}\n", server.name());
    }
    Ok(output.document("text", &lines.into()))
}
