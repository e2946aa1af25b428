//! The servers: MCP for agents, HTTP for apps, and a page for people.

mod api;
mod chat;
mod functions;
mod guard;
mod http;
mod mcp;
mod metrics;
mod routes;
mod sessions;
mod visit;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::ServiceExt;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::{Author, Error, ErrorKind, Isolation, Result, Runner, Sandbox, Toolbox, Workers};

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
    shares: bool,
    repairs: usize,
    in_process: bool,
    queue: usize,
    memory: usize,
}

/// A server that runs.
struct State {
    server: Server,
    /// The runner's, with the functions that have been saved since.
    sandbox: Mutex<Sandbox>,
    places: Arc<Semaphore>,
    following: crate::run::functions::Following,
    /// Where sessions are kept.
    shelves: Arc<dyn crate::run::Shelves>,
    metrics: metrics::Metrics,
    /// The doubts that each token's MCP client has been told of.
    reported: Mutex<HashMap<Option<String>, HashSet<String>>>,
    /// MCP's unseen runs take turns, so that each finds what the last one wrote.
    turn: tokio::sync::Mutex<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn config(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}

impl Server {
    /// A server with no model of its own. `tools` may be a [`Mock`](crate::Mock). The runner's sandbox is used for all scripts.
    pub fn new(tools: impl Into<Toolbox>, runner: Runner) -> Self {
        let (authors, tokens, hosts, folder, shares, repairs, in_process) = Default::default();
        Self {
            tools: tools.into(),
            runner,
            authors,
            tokens,
            hosts,
            folder,
            is_shared: false,
            shares,
            repairs,
            in_process,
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

    fn start(self) -> Result<Arc<State>> {
        let mut sandbox = self.runner.sandbox.clone();
        let at_once = self.memory / sandbox.limits.memory.max(1);
        if at_once == 0 {
            return Err(config(
                "the memory budget is less than one run may use; raise --memory-budget, or lower --memory",
            ));
        }
        sandbox.isolation = match sandbox.isolation {
            _ if self.in_process => Isolation::Thread,
            Isolation::Process(workers) => Isolation::Process(workers.at_most(at_once)),
            Isolation::Thread => Isolation::Process(Workers::this_program()?.at_most(at_once)),
        };
        sandbox =
            self.folder.iter().filter(|it| it.exists()).try_fold(sandbox, Sandbox::functions)?;
        let (metrics, reported, turn) = Default::default();
        let shelves: Arc<dyn crate::run::Shelves> = match &self.runner.journal {
            _ if !self.is_shared => Arc::new(sessions::Memory::default()),
            Some(journal) => journal.database()?.clone(),
            None => return Err(config("a shared server needs a journal; give its runner one")),
        };
        // A wrong address shows now, and not at the first request.
        shelves.keys("")?;
        let places = Arc::new(Semaphore::new(self.queue));
        Ok(Arc::new(State {
            server: self,
            following: crate::run::functions::Following::new(sandbox.clone()),
            sandbox: Mutex::new(sandbox),
            places,
            shelves,
            metrics,
            reported,
            turn,
        }))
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
        let (state, shutdown) = (self.start()?, futures_util::FutureExt::shared(shutdown));
        let serving =
            axum::serve(listener, http::router(&state)).with_graceful_shutdown(shutdown.clone());
        let to_the_end = async { (serving.await, state.drained().await).0 };
        let too_late = async { (shutdown.await, tokio::time::sleep(DRAIN).await, Ok(())).2 };
        let ended = futures_util::future::select(Box::pin(to_the_end), Box::pin(too_late))
            .await
            .factor_first()
            .0;
        ended.map_err(|error| config(format!("the server failed: {error}")))
    }

    /// Serves MCP on standard input and output, until the client leaves and its runs have ended.
    pub async fn stdio(self) -> Result<()> {
        let state = self.start()?;
        let serving = mcp::Tools::new(state.clone()).serve(rmcp::transport::stdio()).await;
        _ = serving
            .map_err(|error| config(format!("no MCP client spoke on standard input: {error}")))?
            .waiting()
            .await;
        state.drained().await;
        Ok(())
    }
}

impl State {
    async fn drained(&self) {
        _ = self.places.acquire_many(self.server.queue as u32).await;
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").finish_non_exhaustive()
    }
}
