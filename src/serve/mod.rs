//! The servers: MCP for agents, HTTP for apps, and a page for people.

mod access;
mod api;
mod chat;
mod functions;

mod http;
mod listen;
mod mcp;
mod memory;
mod metrics;
mod mount;
mod remedy;
mod request;
mod routes;
mod sessions;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::select;
use rmcp::ServiceExt;
use standin_core::lock;
use standin_run::{KeyValueStore, SharedFunctions, blocking};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::{
    Author, Error, ErrorKind, Isolation, Remedy, Result, Runner, Sandbox, Setting, Toolbox, Workers,
};

pub use mount::SignedIn;

/// How long work under way is waited for at a shutdown.
const DRAIN: Duration = Duration::from_secs(30);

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
    /// Whether it is part of an application, which answers for its own host names.
    is_mounted: bool,
    shares: bool,
    repairs: usize,
    in_process: bool,
    queue: usize,
    memory: usize,
    idle_timeout: Duration,
}

/// A server that runs.
struct State {
    server: Server,
    /// The runner's, with the functions that have been saved since.
    sandbox: Mutex<Sandbox>,
    /// Held while a function is saved or deleted.
    saving: Mutex<()>,
    places: Arc<Semaphore>,
    shared_functions: SharedFunctions,
    /// Where sessions are kept.
    store: Arc<dyn KeyValueStore>,
    metrics: metrics::Metrics,
    /// The doubts that each token's MCP client has been told of.
    reported: Mutex<HashMap<Option<String>, HashSet<String>>>,
    /// Each token's unseen MCP runs take turns, so that each finds what the last one wrote.
    turns: Mutex<HashMap<Option<String>, Arc<tokio::sync::Mutex<()>>>>,
}

fn config(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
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

    async fn start(self) -> Result<Arc<State>> {
        let mut sandbox = self.runner.own_sandbox().clone();
        let at_once = self.memory / sandbox.limits.memory.max(1);
        if at_once == 0 {
            return Err(config("the memory budget is less than one run may use")
                .with_remedy(Remedy::Raise(Setting::MemoryBudget)));
        }
        sandbox.isolation = match sandbox.isolation {
            _ if self.in_process => Isolation::Thread,
            Isolation::Process(workers) => Isolation::Process(workers.at_most(at_once)),
            _ => Isolation::Process(Workers::this_program()?.at_most(at_once)),
        };
        if let Some(folder) = self.folder.as_ref().filter(|it| it.exists()) {
            sandbox = sandbox.functions(folder)?;
        }
        let store = match self.runner.own_journal() {
            _ if !self.is_shared => Arc::new(memory::Memory::default()),
            Ok(journal) => journal.key_value_store()?,
            Err(_) => return Err(config("a shared server needs a journal; give its runner one")),
        };
        let state = State {
            shared_functions: SharedFunctions::new(sandbox.clone()),
            sandbox: Mutex::new(sandbox),
            places: Arc::new(Semaphore::new(self.queue)),
            store,
            saving: Mutex::default(),
            metrics: Default::default(),
            reported: Mutex::default(),
            turns: Mutex::default(),
            server: self,
        };
        // A wrong address shows now, and not at the first request.
        state.with_store(|store| store.keys("")).await?;
        Ok(Arc::new(state))
    }

    /// Serves the JSON API, the chat endpoints, MCP at `/mcp` and the page, until `shutdown` is ready.
    ///
    /// Work that is under way then gets 30 seconds to end.
    pub async fn http(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<()> {
        if self.tokens.is_empty() || self.tokens.iter().any(|(secret, _)| secret.trim().is_empty())
        {
            return Err(config(
                "HTTP needs a token that is not empty; give one with Server::token",
            ));
        }
        let state = self.start().await?;
        let shutdown = shutdown.shared();
        let serving = listen::serve(
            listener,
            http::router(&state),
            state.server.idle_timeout,
            shutdown.clone(),
        );
        state.finish(serving, shutdown).await;
        Ok(())
    }

    /// Serves MCP on standard input and output, until the client leaves and its runs have ended.
    pub async fn stdio(self) -> Result<()> {
        self.stdio_until(std::future::pending()).await
    }

    /// The same, or until `shutdown` is ready. Work that is under way then gets 30 seconds to end.
    pub async fn stdio_until(self, shutdown: impl Future<Output = ()>) -> Result<()> {
        let state = self.start().await?;
        let shutdown = shutdown.shared();
        let mut greeted = Ok(());
        let session = async {
            match mcp::Tools::new(state.clone()).serve(rmcp::transport::stdio()).await {
                Ok(service) => _ = service.waiting().await,
                Err(error) => {
                    greeted = Err(config(format!("no MCP client spoke on standard input: {error}")))
                }
            }
        };
        let serving = select(Box::pin(session), shutdown.clone()).map(drop);
        state.finish(serving, shutdown).await;
        greeted
    }
}

impl State {
    /// Waits for `serving`, and then for the work that it has started, but not for long after `shutdown`.
    async fn finish(&self, serving: impl Future<Output = ()>, shutdown: impl Future<Output = ()>) {
        let to_the_end = async {
            serving.await;
            _ = self.places.acquire_many(self.server.queue as u32).await;
        };
        let too_late = async {
            shutdown.await;
            tokio::time::sleep(DRAIN).await;
        };
        select(pin!(to_the_end), pin!(too_late)).await;
    }

    async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn KeyValueStore) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.store.clone();
        blocking(move || work(&*store)).await
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").finish_non_exhaustive()
    }
}
