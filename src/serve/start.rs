//! Starts a server, and ends it once its work is done.

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{join, select};
use rmcp::ServiceExt;
use serde_json::Value;
use standin_run::SharedFunctions;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::memory::Memory;
use super::recent::Recent;
use super::{KeyValueStore, Server, blocking, config, http, listen, mcp, metrics, sign_in, stop};
use crate::report::Part;
use crate::{Isolation, Live, Meant, Mock, Remedy, Result, Sandbox, Setting, Unmatched, Workers};

/// How long work under way is waited for at a shutdown.
const DRAIN: Duration = Duration::from_secs(30);

/// Something for each token, by its name.
type ByToken<T> = Mutex<HashMap<Option<String>, T>>;

/// A server that runs.
pub(super) struct State {
    pub server: Server,
    /// The runner's, with the functions that have been saved since.
    pub sandbox: Mutex<Sandbox>,
    /// Held while a function is saved or deleted.
    pub saving: Mutex<()>,
    /// The API, once the workspace has changed it.
    pub changed_api: Mutex<Option<(Mock, Live)>>,
    /// How often an added file has been replaced or removed.
    pub files_version: AtomicU64,
    /// Held while the workspace makes a change.
    pub changing: tokio::sync::Mutex<()>,
    pub places: Arc<Semaphore>,
    pub shared_functions: SharedFunctions,
    /// What tells the chats of OpenAI and Anthropic clients apart.
    store: Arc<dyn KeyValueStore>,
    pub conversations: Arc<dyn KeyValueStore>,
    pub answers: Recent<Vec<Part>>,
    /// How each question went, and what was sent for it.
    pub outcomes: Recent<Value>,
    pub sent: Recent<Vec<Value>>,
    pub meanings: ByToken<Vec<(Unmatched, Meant)>>,
    pub under_way: stop::UnderWay,
    pub metrics: metrics::Metrics,
    /// The page's address, if only this machine can reach it.
    pub loopback: OnceLock<String>,
    pub codes: Mutex<sign_in::Codes>,
    /// The doubts that each token's MCP client has been told of.
    pub reported: ByToken<HashSet<String>>,
    /// Each token's unseen MCP runs take turns, so that each finds what the last one wrote.
    pub turns: ByToken<Arc<tokio::sync::Mutex<()>>>,
}

impl Server {
    pub(super) async fn start(self) -> Result<Arc<State>> {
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
        let store_of = |is_stored: bool, what: &str| match self.runner.own_journal() {
            _ if !is_stored => Ok(Arc::new(Memory::default()) as Arc<dyn KeyValueStore>),
            Ok(journal) => journal.key_value_store(),
            Err(_) => Err(config(format!("{what} needs a journal; give its runner one"))),
        };
        let state = State {
            shared_functions: SharedFunctions::new(sandbox.clone()),
            sandbox: Mutex::new(sandbox),
            places: Arc::new(Semaphore::new(self.queue)),
            store: store_of(self.is_shared, "a shared server")?,
            conversations: store_of(
                self.is_shared || self.keeps_conversations,
                "a server that keeps conversations",
            )?,
            answers: Recent::new(512 << 20),
            outcomes: Recent::new(128 << 20),
            sent: Recent::new(128 << 20),
            saving: Mutex::default(),
            changed_api: Mutex::default(),
            files_version: AtomicU64::default(),
            changing: Default::default(),
            meanings: Mutex::default(),
            under_way: Mutex::default(),
            metrics: Default::default(),
            loopback: OnceLock::new(),
            codes: Mutex::default(),
            reported: Mutex::default(),
            turns: Mutex::default(),
            server: self,
        };
        // A wrong address shows now, and not at the first request.
        state.with_store(|store| store.keys("")).await?;
        Ok(Arc::new(state))
    }

    async fn start_listening(self, listener: &TcpListener) -> Result<Arc<State>> {
        if self.tokens.is_empty() || self.tokens.iter().any(|(secret, _)| secret.trim().is_empty())
        {
            return Err(config(
                "HTTP needs a token that is not empty; give one with Server::token",
            ));
        }
        let state = self.start().await?;
        if let Some(address) = listener.local_addr().ok().filter(|it| it.ip().is_loopback()) {
            _ = state.loopback.set(format!("http://{address}/"));
        }
        if state.server.opens_page {
            let state = state.clone();
            // Its opener says so itself if that fails, and the server is of use without it.
            tokio::spawn(async move { state.open_browser("").await });
        }
        Ok(state)
    }

    /// Serves the JSON API, the chat endpoints, MCP at `/mcp` and the page, until `shutdown` is ready.
    ///
    /// Work that is under way then gets 30 seconds to end.
    pub async fn http(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<()> {
        let state = self.start_listening(&listener).await?;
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
        self.start().await?.serve_stdio(None, shutdown).await
    }

    /// The same, with all that [`http`](Self::http) serves beside it. On loopback, a receipt links to its run in the page.
    pub async fn stdio_and_http(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()>,
    ) -> Result<()> {
        self.start_listening(&listener).await?.serve_stdio(Some(listener), shutdown).await
    }
}

impl State {
    async fn serve_stdio(
        self: Arc<Self>,
        listener: Option<TcpListener>,
        shutdown: impl Future<Output = ()>,
    ) -> Result<()> {
        let shutdown = shutdown.shared();
        let mut greeted = Ok(());
        let session = async {
            match mcp::Tools::new(self.clone()).serve(rmcp::transport::stdio()).await {
                Ok(service) => _ = service.waiting().await,
                Err(error) => {
                    greeted = Err(config(format!("no MCP client spoke on standard input: {error}")))
                }
            }
        };
        let (ended, has_ended) = tokio::sync::oneshot::channel::<()>();
        let stop = shutdown.clone();
        // It is large, and each future around it would hold a copy on the stack.
        let session = Box::pin(session);
        let session = async move {
            select(session, stop).await;
            drop(ended);
        };
        let page = async {
            if let Some(listener) = listener {
                let has_ended = async { _ = has_ended.await };
                listen::serve(listener, http::router(&self), self.server.idle_timeout, has_ended)
                    .await;
            }
        };
        self.finish(async { _ = join(session, page).await }, shutdown).await;
        greeted
    }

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

    pub async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn KeyValueStore) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.store.clone();
        blocking(move || work(&*store)).await
    }
}
