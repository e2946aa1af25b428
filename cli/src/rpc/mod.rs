//! `standin rpc`: the engine behind the Python and TypeScript clients. docs/protocol.md has its messages.

mod callbacks;
mod engine;
mod functions;
mod options;
mod outcome;
mod params;
mod peer;
mod preview;
mod request;
mod schemas;
mod wording;

use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use standin::Result;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{Id, JoinSet};

use callbacks::Client;
use engine::Engine;
use peer::{Incoming, Peer};
use request::Request;
use wording::Naming;

const PROTOCOL: u64 = 1;

/// The part of `open` that every version of the protocol has.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Greeting {
    protocol: u64,
    naming: Naming,
}

pub async fn serve() -> Result<ExitCode> {
    if crate::output::is_interactive() {
        return Err(crate::config(
            "`standin rpc` is started by the Python and TypeScript clients; on a terminal, use `standin chat`",
        ));
    }
    let (peer, mut incoming) = Peer::start();
    let Some(Incoming::Request { id, method, params }) = incoming.recv().await else {
        return Ok(ExitCode::from(2));
    };
    let greeting: Greeting = read(&params).unwrap_or_default();
    // Requests may follow at once, and a source that never opens must not outlive the client.
    let mut early = Vec::new();
    let mut opening = Box::pin(open(&method, &greeting, params, &peer));
    let opened = loop {
        tokio::select! {
            opened = &mut opening => break opened,
            message = incoming.recv() => match message {
                Some(message) => early.push(message),
                None => return Ok(ExitCode::SUCCESS),
            },
        }
    };
    let engine = match opened {
        Ok(engine) => Arc::new(engine),
        Err(error) => {
            peer.respond(id, Err(outcome::of_error(&error, greeting.naming)));
            return Ok(ExitCode::from(2));
        }
    };
    peer.respond(id, Ok(json!({ "version": env!("CARGO_PKG_VERSION") })));
    let mut requests =
        Requests { engine, peer: peer.clone(), tasks: JoinSet::new(), under_way: HashMap::new() };
    early.into_iter().for_each(|message| requests.take(message));
    requests.serve(incoming).await;
    Ok(ExitCode::SUCCESS)
}

fn read<T: DeserializeOwned>(params: &RawValue) -> Result<T> {
    let wrong = |error| crate::config(format!("the request cannot be read: {error}")).private();
    serde_json::from_str(params.get()).map_err(wrong)
}

async fn open(
    method: &str,
    greeting: &Greeting,
    params: Box<RawValue>,
    peer: &Peer,
) -> Result<Engine> {
    if method != "open" {
        return Err(crate::config("the first request must be `open`"));
    }
    if greeting.protocol != PROTOCOL {
        return Err(crate::config(format!(
            "the client speaks protocol {}, and this standin speaks {PROTOCOL}; use the binary of the client's own package",
            greeting.protocol
        )));
    }
    let open = read(&params)?;
    drop(params);
    Engine::open(open, peer).await
}

struct Requests {
    engine: Arc<Engine>,
    peer: Peer,
    tasks: JoinSet<()>,
    /// The id of each task's request, and what cancels it by being dropped.
    under_way: HashMap<Id, (u64, Option<oneshot::Sender<()>>)>,
}

impl Requests {
    async fn serve(mut self, mut incoming: mpsc::UnboundedReceiver<Incoming>) {
        let mut signal = Box::pin(crate::interrupt::signal());
        loop {
            tokio::select! {
                message = incoming.recv() => match message {
                    Some(message) => self.take(message),
                    None => break,
                },
                Some(ended) = self.tasks.join_next_with_id() => match ended {
                    Ok((task, ())) => _ = self.under_way.remove(&task),
                    Err(panic) => self.report_panic(panic.id()),
                },
                () = &mut signal => break,
            }
        }
        // Each is cancelled, and has a moment to record a write that is under way.
        self.under_way.clear();
        while self.tasks.join_next().await.is_some() {}
    }

    fn take(&mut self, message: Incoming) {
        match message {
            Incoming::Request { id, method, params } => self.start(id, method, params),
            Incoming::Cancel(id) => {
                let its = self.under_way.values_mut().filter(|(own, _)| *own == id);
                its.for_each(|(_, cancel)| *cancel = None);
            }
        }
    }

    fn start(&mut self, id: u64, method: String, params: Box<RawValue>) {
        let (cancel, cancelled) = oneshot::channel();
        let engine = self.engine.clone();
        let peer = self.peer.clone();
        let task = self.tasks.spawn(async move {
            let client = Client { peer: peer.clone(), request: id };
            let response: Result<Value, Value> = match read(&params) {
                Ok(params) => Request::new(engine, client, params).answer(&method, cancelled).await,
                Err(error) => Err(outcome::of_error(&error, engine.naming)),
            };
            peer.respond(id, response);
        });
        self.under_way.insert(task.id(), (id, Some(cancel)));
    }

    /// The client would otherwise wait for ever.
    fn report_panic(&mut self, task: Id) {
        let Some((id, _)) = self.under_way.remove(&task) else { return };
        let error = crate::config("standin has a bug, and this request met it; see standard error");
        self.peer.respond(id, Err(outcome::of_error(&error, self.engine.naming)));
    }
}
