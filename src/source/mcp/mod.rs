//! An MCP server's tools as an API.

mod child;
mod config;
mod connect;
mod env_file;
mod session;
mod sign_in;
mod sse;
mod token_file;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::paging::Statements;
use super::secrets::Secrets;
use super::{OAuth, Paging};
use crate::schema::names::fits_pattern;
use crate::{Live, Result, web};
use session::Connector;
use sign_in::{Browser, SignIn};
use tools::Tools;

/// The largest message, and the most that all pages of a list may have.
const MAX_MESSAGE: usize = 64 << 20;

/// An MCP server: a program that speaks on its standard streams, or a URL.
///
/// ```no_run
/// # async fn open() -> standin::Result<()> {
/// let live = standin::source::Mcp::command(["npx", "-y", "@modelcontextprotocol/server-filesystem", "."]).open().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Mcp {
    /// A program with its arguments, or empty.
    command: Vec<String>,
    url: String,
    only_sse: bool,
    folder: Option<PathBuf>,
    environment: Vec<(String, String)>,
    headers: Vec<(String, String)>,
    reads: Vec<String>,
    timeout: Duration,
    paging: Statements,
    /// Patterns for the tools' own names.
    enabled_tools: Option<Vec<String>>,
    disabled_tools: Vec<String>,
    oauth: OAuth,
    browser: Option<Arc<Browser>>,
    token_folder: Option<PathBuf>,
    /// What its servers file marks as a password.
    secrets: Vec<String>,
    /// Why its entry in a servers file cannot be used.
    problem: Option<String>,
}

impl Mcp {
    /// A program and its arguments. It is stopped, with all that it started, when the API is dropped or this process ends.
    pub fn command(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { command: words.into_iter().map(Into::into).collect(), ..Self::url("") }
    }

    /// A server that speaks streamable HTTP, or the older SSE transport.
    pub fn url(url: impl Into<String>) -> Self {
        Self {
            command: Default::default(),
            url: url.into(),
            only_sse: Default::default(),
            folder: Default::default(),
            environment: Default::default(),
            headers: Default::default(),
            reads: Default::default(),
            timeout: Duration::from_secs(60),
            paging: Default::default(),
            enabled_tools: None,
            disabled_tools: Vec::new(),
            oauth: OAuth::default(),
            browser: None,
            token_folder: None,
            secrets: Vec::new(),
            problem: None,
        }
    }

    /// Gives the program a variable. Of this process's own, it gets only `PATH`, `HOME`, `TMPDIR`
    /// and `LANG`, and on Windows those that programs need to start.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Sends a header with every request to a URL.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Says that the tools which [match](crate::Method::matches) only read, though they do not say so.
    pub fn reads(mut self, pattern: impl Into<String>) -> Self {
        self.reads.push(pattern.into());
        self
    }

    /// Limits the wait for the server's start, and for one call. The default is 60 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// States how the lists of the tools that [match](crate::Method::matches) come in pages.
    pub fn paging(mut self, pattern: impl Into<String>, paging: Paging) -> Self {
        self.paging.0.push((pattern.into(), paging));
        self
    }

    /// Lets a server that asks for it have its user sign in. `open` is given the address to show them.
    pub fn browser(self, open: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { browser: Some(Arc::new(open)), ..self }
    }

    /// Keeps the tokens of a sign-in in this folder, private to its owner. Otherwise they last as long as the API.
    pub fn keep_tokens(self, folder: impl Into<PathBuf>) -> Self {
        Self { token_folder: Some(folder.into()), ..self }
    }

    /// Signs in as a client that you have registered, or with scopes of your choice.
    pub fn oauth(self, oauth: OAuth) -> Self {
        Self { oauth, ..self }
    }

    /// What messages call it: its program, or its URL. It lacks arguments and queries, which may hold credentials.
    pub fn name(&self) -> String {
        self.command
            .first()
            .cloned()
            .or_else(|| Some(web::public(&web::url(&self.url)?)))
            .unwrap_or_default()
    }

    /// Whether it is a URL, and no program.
    pub fn is_url(&self) -> bool {
        self.command.is_empty()
    }

    fn is_enabled(&self, tool: &str) -> bool {
        let has = |patterns: &Vec<String>| patterns.iter().any(|it| fits_pattern(it, tool));
        self.enabled_tools.as_ref().is_none_or(has) && !has(&self.disabled_tools)
    }

    /// Signs in with the [browser](Self::browser), whatever tokens are kept. It gives false if the server has no sign-in.
    pub async fn sign_in(self) -> Result<bool> {
        Connector::new(self)?.sign_in_anew().await
    }

    /// Removes the tokens that are [kept](Self::keep_tokens) for it, and says whether there were any. The server is not told.
    pub fn sign_out(&self) -> Result<bool> {
        SignIn::new(self, &Secrets::default()).sign_out()
    }

    /// Connects, and lists the tools. None is called.
    pub async fn open(self) -> Result<Live> {
        let (session, listed) = Connector::new(self.clone())?.open().await?;
        // The arguments say which server it is, and may hold a credential.
        let mark = web::mark(self.command.iter().skip(1).flat_map(|it| it.bytes()));
        let identity = format!("{} #{mark:04x}", self.name());
        let tools = Tools::new(&self, &identity, session, &listed)?;
        Ok(Live::from_source(tools).identity(&identity).remote())
    }
}

impl std::fmt::Debug for Mcp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Mcp").field(&self.name()).finish()
    }
}
