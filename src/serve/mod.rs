//! The servers: MCP for agents, HTTP for apps, and a page for people.

mod access;
mod answers;
mod api;
mod asking;
mod assets;
mod bodies;
mod changes;
mod chat;
mod functions;
mod http;
mod listen;
mod mcp;
mod memory;
mod metrics;
mod mount;
mod peer;
mod present;
mod receipt;
mod recent;
mod remedy;
mod request;
mod routes;
mod runs;
mod sent;
mod sessions;
mod sign_in;
mod start;
mod stop;
mod tables;
mod turns;
pub mod workspace;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use standin_core::lock;
use standin_run::{KeyValueStore, blocking};

use crate::{Author, Error, ErrorKind, Runner, Toolbox};
use start::State;
use workspace::Workspace;

pub use mount::SignedIn;

/// Serves an API over MCP and HTTP.
///
/// Scripts run in worker processes, so `main` must begin with [`serve_if_worker`](crate::serve_if_worker).
///
/// ```no_run
/// # async fn serve(mock: standin::Mock, live: standin::Live, token: &str) -> Result<(), Box<dyn std::error::Error>> {
/// use standin::{Author, Runner, Server};
///
/// let author = Author::new(standin::model::from_env()?, mock.clone());
/// let server = Server::new(mock, Runner::new(live)).author(author).token(token);
/// server.http(tokio::net::TcpListener::bind("127.0.0.1:7878").await?, std::future::pending()).await?;
/// # Ok(()) }
/// ```
pub struct Server {
    tools: Toolbox,
    runner: Runner,
    authors: Vec<Author>,
    /// Secrets, each with its name unless it sees everything.
    tokens: Vec<(String, Option<String>)>,
    hosts: Vec<String>,
    folder: Option<PathBuf>,
    is_shared: bool,
    keeps_conversations: bool,
    workspace: Option<Box<dyn Workspace>>,
    browser: Option<Arc<sign_in::Opener>>,
    opens_page: bool,
    /// Who the audit trail names for a token that has no name.
    owner_name: String,
    /// Whether it is part of an application, which answers for its own host names.
    is_mounted: bool,
    shares: bool,
    repairs: usize,
    in_process: bool,
    queue: usize,
    memory: usize,
    idle_timeout: Duration,
}

fn config(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}

fn new_id() -> String {
    format!("{:016x}", getrandom::u64().unwrap_or_else(|_| fastrand::u64(..)))
}

impl Server {
    /// A server with no model of its own. `tools` may be a [`Mock`](crate::Mock). The runner's sandbox is used for all scripts.
    pub fn new(tools: impl Into<Toolbox>, runner: Runner) -> Self {
        Self {
            tools: tools.into(),
            runner,
            authors: Vec::new(),
            tokens: Vec::new(),
            hosts: Vec::new(),
            folder: None,
            is_shared: false,
            keeps_conversations: false,
            workspace: None,
            browser: None,
            opens_page: false,
            owner_name: "the server's owner".into(),
            is_mounted: false,
            shares: false,
            repairs: 0,
            in_process: false,
            idle_timeout: Duration::from_secs(30),
            queue: 128,
            memory: usize::try_from(8_u64 << 30).unwrap_or(usize::MAX),
        }
    }

    /// Adds a model, which requests can choose by its name. The first is the default.
    pub fn author(mut self, author: Author) -> Self {
        self.authors.push(author);
        self
    }

    /// Adds a bearer token that sees every run. HTTP needs at least one token.
    pub fn token(mut self, secret: &str) -> Self {
        self.tokens.push((secret.into(), None));
        self
    }

    /// Adds a token that sees only its own sessions and runs. The audit trail has its name.
    pub fn named_token(mut self, name: &str, secret: &str) -> Self {
        self.tokens.push((secret.into(), Some(name.into())));
        self
    }

    /// Accepts requests for a host name. `localhost` and IP addresses always are.
    pub fn host(mut self, name: &str) -> Self {
        self.hosts.push(name.to_lowercase());
        self
    }

    /// Offers the functions in a folder, and saves new ones there. All tokens share them.
    pub fn functions(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Keeps sessions and saved functions in the database of the runner's journal, so that any replica can answer any request.
    pub fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }

    /// Keeps conversations in the database of the runner's journal, so that they outlast the process.
    ///
    /// They hold requests and scripts, and no results unless those are [shared](Self::share_results).
    pub fn keep_conversations(self) -> Self {
        Self { keeps_conversations: true, ..self }
    }

    /// Lets the page add files, and describe and reveal columns.
    pub fn workspace(self, workspace: impl Workspace) -> Self {
        Self { workspace: Some(Box::new(workspace)), ..self }
    }

    /// Says how to open an address in the browser of this machine's user. On loopback, the page can then sign that user in with no token typed.
    pub fn browser(
        self,
        open: impl Fn(&str) -> std::io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { browser: Some(Arc::new(open)), ..self }
    }

    /// Opens the page in that [browser](Self::browser) as soon as it is served.
    pub fn open_page(self) -> Self {
        Self { opens_page: true, ..self }
    }

    /// Says who the audit trail names for a token that has no name, and for MCP on standard input.
    pub fn owner_name(self, name: &str) -> Self {
        Self { owner_name: name.into(), ..self }
    }

    /// **Lets models see real results**: an MCP client, and the server's own in conversations.
    pub fn share_results(self) -> Self {
        Self { shares: true, ..self }
    }

    /// As [`Assistant::repair`](crate::Assistant::repair).
    pub fn repair(self, times: usize) -> Self {
        Self { repairs: times, ..self }
    }

    /// Runs scripts on threads of this process. One that is stuck cannot then be killed, and there is no memory budget.
    pub fn without_workers(self) -> Self {
        Self { in_process: true, ..self }
    }

    /// Limits the requests that are under way or waiting. Further ones get 429. The default is 128.
    pub fn queue(self, requests: usize) -> Self {
        Self { queue: requests.clamp(1, 1 << 20), ..self }
    }

    /// Limits the memory of all scripts together: as many run at once as their limits fit in it. The default is 8 GB.
    pub fn memory_budget(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Closes a connection that has sent no request for so long. The default is 30 seconds, and the most a day.
    pub fn idle_timeout(self, timeout: Duration) -> Self {
        Self { idle_timeout: timeout.min(Duration::from_secs(24 * 3600)), ..self }
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").finish_non_exhaustive()
    }
}
