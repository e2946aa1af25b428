//! `login` and `logout`, for MCP servers that have a sign-in.

use std::process::ExitCode;

use standin::Result;
use standin::source::Mcp;

use super::Sources;
use super::remote::open_browser;
use crate::args::Login;
use crate::output::{Output, remedy, warn};

impl Sources {
    /// The servers with a URL, or just the one that has this name.
    fn servers_called(&self, wanted: Option<&str>) -> Result<Vec<Mcp>> {
        let mut servers = Vec::new();
        for source in self.all(self.settings()?.sources)? {
            let is_wanted = |name: Option<&str>| {
                wanted.is_none() || name == wanted || source.name.as_deref() == wanted
            };
            let own = source.servers()?.into_iter().filter(|(name, _)| is_wanted(name.as_deref()));
            servers.extend(own.map(|(_, server)| server).filter(|it| it.name().contains("://")));
        }
        if servers.is_empty() {
            let called = wanted.map(|name| format!(" called {name}")).unwrap_or_default();
            return Err(crate::config(format!(
                "there is no MCP server{called} with a URL; give one with --mcp"
            )));
        }
        Ok(servers)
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
