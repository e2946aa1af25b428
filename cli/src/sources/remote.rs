//! A source's OpenAPI document and MCP servers, from its settings.

use standin::source::{Mcp, OAuth, OpenApi};
use standin::text::expand;
use standin::{Error, ErrorKind, Live, Result};

use super::open::named;
use crate::output::{note, printable, remedy, warn};
use crate::settings::Source;

fn filled(text: Option<&String>) -> Result<Option<String>> {
    text.map(|it| expand(it)).transpose()
}

/// Shows a person where to sign in.
pub(super) fn open_browser(address: &str) {
    note(&format!("To sign in, open this address:\n\n  {}\n", printable(address)));
    // A browser in the terminal would not return before its page has been answered.
    let address = address.to_owned();
    std::thread::spawn(move || webbrowser::open(&address));
}

/// On Windows a backslash is part of a path, and escapes nothing.
fn words(command: &str, is_windows: bool) -> Option<Vec<String>> {
    if !is_windows {
        return shlex::split(command);
    }
    let words = shlex::split(&command.replace('\\', "\0"))?;
    Some(words.into_iter().map(|word| word.replace('\0', "\\")).collect())
}

impl Source {
    fn headers(&self) -> Result<Vec<(String, String)>> {
        self.headers.iter().map(|(name, value)| Ok((name.clone(), expand(value)?))).collect()
    }

    fn oauth(&self) -> Result<Option<OAuth>> {
        let Some(mut client) = self.oauth.clone() else { return Ok(None) };
        let texts = [&mut client.client_id, &mut client.client_secret, &mut client.token_url];
        for text in texts
            .into_iter()
            .flatten()
            .chain(&mut client.scopes)
            .chain(client.parameters.values_mut())
        {
            *text = expand(text)?;
        }
        Ok(Some(client))
    }

    pub(super) fn openapi(&self, document: &str) -> Result<OpenApi> {
        let mut api = self.reads.iter().fold(OpenApi::new(document), OpenApi::reads);
        if let Some(url) = filled(self.base_url.as_ref())? {
            api = api.base_url(url);
        }
        if let Some(token) = filled(self.bearer.as_ref())? {
            api = api.bearer(&token);
        }
        if let Some(both) = filled(self.basic.as_ref())? {
            let (user, password) = both.split_once(':').unwrap_or((&both, ""));
            api = api.basic(user, password);
        }
        if let Some(key) = filled(self.api_key.as_ref())? {
            api = api.api_key(key);
        }
        for (scheme, key) in &self.api_keys {
            api = api.api_key_for(scheme, expand(key)?);
        }
        if let Some(client) = self.oauth()? {
            api = api.oauth(client);
        }
        if self.anonymous {
            api = api.anonymous();
        }
        api = self.headers()?.into_iter().fold(api, |api, (name, value)| api.header(name, value));
        api = self.variables.iter().fold(api, |api, (name, value)| api.variable(name, value));
        api = self.paging.iter().fold(api, |api, (pattern, it)| api.paging(pattern, it.clone()));
        if let Some(bytes) = self.max_reply() {
            api = api.max_reply(bytes);
        }
        if let Some(timeout) = self.timeout()? {
            api = api.timeout(timeout);
        }
        Ok(api)
    }

    fn server_at(&self, url: &str) -> Result<Mcp> {
        let bearer = filled(self.bearer.as_ref())?
            .map(|token| ("Authorization".into(), format!("Bearer {token}")));
        let headers = self.headers()?.into_iter().chain(bearer);
        let server = headers.fold(Mcp::url(url), |it, (name, value)| it.header(name, value));
        Ok(self.oauth()?.into_iter().fold(server, Mcp::oauth))
    }

    fn server_of(&self, command: &str) -> Result<Mcp> {
        let unclosed = || Error::new(ErrorKind::Config, "--mcp has a quote that is not closed");
        let server = Mcp::command(words(command, cfg!(windows)).ok_or_else(unclosed)?);
        self.env
            .iter()
            .try_fold(server, |server, (name, value)| Ok(server.env(name, expand(value)?)))
    }

    /// Those of a file have names.
    pub(super) fn servers(&self) -> Result<Vec<(Option<String>, Mcp)>> {
        let mut servers = Vec::new();
        for given in &self.mcp {
            let given = expand(given)?;
            let file = self.folder.join(&given);
            let is_json = [".json", ".jsonc"].iter().any(|end| given.to_lowercase().ends_with(end));
            if given.starts_with("http://") || given.starts_with("https://") {
                servers.push((None, self.server_at(&given)?));
            } else if is_json && (file.is_file() || !given.contains(' ')) {
                servers.extend(
                    Mcp::from_file(file)?.into_iter().map(|(name, server)| (Some(name), server)),
                );
            } else {
                servers.push((None, self.server_of(&given)?));
            }
        }
        let timeout = self.timeout()?;
        let set_up = |(name, server): (Option<String>, Mcp)| {
            let mut server = server.keep_tokens(crate::environment::home().join("tokens"));
            server = self.reads.iter().fold(server, Mcp::reads);
            server = timeout.into_iter().fold(server, Mcp::timeout);
            for (pattern, paging) in &self.paging {
                // In a file, each server has the patterns that start with its name.
                let own = match &name {
                    Some(name) => pattern.strip_prefix(&format!("{name}.")),
                    None => Some(pattern.as_str()),
                };
                server = own.into_iter().fold(server, |it, own| it.paging(own, paging.clone()));
            }
            (name, server)
        };
        let servers: Vec<_> = servers.into_iter().map(set_up).collect();
        let is_for = |pattern: &str, name: &Option<String>| {
            name.as_ref().is_none_or(|it| pattern.starts_with(&format!("{it}.")))
        };
        let is_unused = |pattern: &&String| {
            self.openapi.is_none() && !servers.iter().any(|(name, _)| is_for(pattern, name))
        };
        match self.paging.keys().find(is_unused) {
            Some(pattern) => Err(crate::config(format!(
                "the `paging` of {pattern:?} is for no server; for one of a file, write \"SERVER.TOOL\""
            ))),
            None => Ok(servers),
        }
    }

    /// The second part names the servers of a file that are left out. It is an error if all are.
    pub(super) async fn open_servers(&self) -> Result<(Vec<Live>, Vec<String>)> {
        let mut openings = Vec::new();
        for (name, mut server) in self.servers()? {
            // One sign-in that nobody wants must not hold up a whole file's servers.
            if self.has_person && name.is_none() {
                server = server.browser(open_browser);
            }
            openings.push((name, tokio::spawn(server.open())));
        }
        let mut lives = Vec::new();
        let mut left_out = Vec::new();
        let mut reasons = Vec::new();
        for (name, opening) in openings {
            let opened = opening.await.map_err(|error| crate::config(error.to_string()))?;
            match (opened, name) {
                (Ok(live), name) => lives.push(named(live, name.as_deref())),
                (Err(error), Some(name)) if error.kind() == ErrorKind::Source => {
                    reasons.push(format!("{name} is left out: {}", remedy::message(&error)));
                    left_out.push(name);
                }
                (Err(error), _) => return Err(error),
            }
        }
        if lives.is_empty() && !left_out.is_empty() {
            return Err(Error::new(ErrorKind::Source, reasons.join("\n")));
        }
        // A reason quotes the server, so it is for this terminal, and not for a run's record.
        reasons.iter().for_each(|it| warn(it));
        Ok((lives, left_out))
    }
}

#[test]
fn a_command_keeps_its_backslashes_on_windows() {
    let command = r#"C:\tools\node.exe "C:\Program Files\x\" '\\host\share' a\ b"#;
    let expected = [r"C:\tools\node.exe", r"C:\Program Files\x\", r"\\host\share", r"a\", "b"];
    assert_eq!(words(command, true).unwrap(), expected);
    assert_eq!(words(r"a\ b 'c d'", false).unwrap(), ["a b", "c d"]);
}
