//! JSON-RPC 2.0 with the client, one message a line. Each side sends requests.

use std::collections::HashMap;
use std::io::{BufRead, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

/// The longest line that the client may send, in bytes.
const MAX_MESSAGE: u64 = 256 << 20;
const CANCEL: &str = "$/cancelRequest";

pub enum Incoming {
    Request { id: u64, method: String, params: Box<RawValue> },
    Cancel(u64),
}

/// Why a request to the client has no result.
pub enum NoResult {
    /// The client had gone before it.
    NotSent,
    /// The client went after it was sent.
    Lost,
    Failed(Failure),
    /// Its result cannot be read, for this reason.
    Unreadable(String),
}

/// The client's error.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub message: String,
    pub data: Value,
}

/// What is inside is read later, so that a fault there fails one request and no other.
#[derive(Deserialize)]
struct Envelope {
    id: Option<u64>,
    method: Option<String>,
    params: Option<Box<RawValue>>,
    #[serde(default, deserialize_with = "even_if_null")]
    result: Option<Box<RawValue>>,
    error: Option<Box<RawValue>>,
}

fn even_if_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(from).map(Some)
}

type Waiting = HashMap<u64, oneshot::Sender<Result<Value, NoResult>>>;

#[derive(Clone)]
pub struct Peer(Arc<Shared>);

struct Shared {
    /// None once the client has gone.
    waiting: Mutex<Option<Waiting>>,
    last_id: AtomicU64,
}

impl Peer {
    /// Starts reading standard input. The channel closes when the client has gone.
    pub fn start() -> (Self, mpsc::UnboundedReceiver<Incoming>) {
        let waiting = Mutex::new(Some(Waiting::new()));
        let peer = Self(Arc::new(Shared { waiting, last_id: AtomicU64::new(0) }));
        let (sender, incoming) = mpsc::unbounded_channel();
        let reader = peer.clone();
        std::thread::spawn(move || {
            if let Err(why) = reader.read_all(&sender) {
                crate::output::note(&format!("error: {why}"));
            }
            // Dropping each sender tells its request that the client is lost.
            reader.waiting().take();
        });
        (peer, incoming)
    }

    fn waiting(&self) -> MutexGuard<'_, Option<Waiting>> {
        self.0.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read_all(&self, incoming: &mpsc::UnboundedSender<Incoming>) -> Result<(), String> {
        let mut input = std::io::stdin().lock();
        loop {
            let mut line = Vec::new();
            let read = (&mut input).take(MAX_MESSAGE + 1).read_until(b'\n', &mut line);
            read.map_err(|error| format!("cannot read standard input: {error}"))?;
            if line.len() as u64 > MAX_MESSAGE {
                return Err(format!("a message is longer than {} MB", MAX_MESSAGE >> 20));
            }
            // A client that is killed may leave half a line.
            if !line.ends_with(b"\n") {
                return Ok(());
            }
            // The parser's own message could quote real data.
            let envelope = serde_json::from_slice(&line).or(Err(
                "a line is no JSON-RPC message with a whole number for its id; `standin rpc` is for the Python and TypeScript clients",
            ))?;
            if let Some(message) = self.take(envelope) {
                _ = incoming.send(message);
            }
        }
    }

    /// Hands a response to the request that waits for it, and gives anything else.
    fn take(&self, envelope: Envelope) -> Option<Incoming> {
        let Envelope { id, method, params, result, error } = envelope;
        if let Some(method) = method {
            if method == CANCEL {
                let params: Value = serde_json::from_str(params?.get()).ok()?;
                return params["id"].as_u64().map(Incoming::Cancel);
            }
            let params = params.or_else(|| RawValue::from_string("{}".into()).ok())?;
            return Some(Incoming::Request { id: id?, method, params });
        }
        let sender = self.waiting().as_mut()?.remove(&id?)?;
        _ = sender.send(match result.filter(|_| error.is_none()) {
            Some(result) => serde_json::from_str(result.get())
                .map_err(|error| NoResult::Unreadable(error.to_string())),
            None => {
                let failure = error.and_then(|it| serde_json::from_str(it.get()).ok());
                Err(NoResult::Failed(failure.unwrap_or_default()))
            }
        });
        None
    }

    /// Whether all of it was written.
    fn send(&self, mut message: Value) -> bool {
        message["jsonrpc"] = "2.0".into();
        let mut line = message.to_string();
        line.push('\n');
        std::io::stdout().lock().write_all(line.as_bytes()).is_ok()
    }

    pub fn respond(&self, id: u64, outcome: Result<Value, Value>) {
        let mut response = json!({ "id": id });
        match outcome {
            Ok(result) => response["result"] = result,
            Err(error) => response["error"] = error,
        }
        self.send(response);
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Dropping the future tells the client that nobody waits any more.
    pub async fn request(&self, method: &str, params: Value) -> Result<Value, NoResult> {
        let id = self.0.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, answer) = oneshot::channel();
        self.waiting().as_mut().ok_or(NoResult::NotSent)?.insert(id, sender);
        let _asked = Asked { peer: self, id };
        let mut message = json!({ "id": id, "method": method });
        message["params"] = params;
        if !self.send(message) {
            return Err(NoResult::NotSent);
        }
        answer.await.unwrap_or(Err(NoResult::Lost))
    }
}

struct Asked<'a> {
    peer: &'a Peer,
    id: u64,
}

impl Drop for Asked<'_> {
    fn drop(&mut self) {
        let unanswered = self.peer.waiting().as_mut().and_then(|all| all.remove(&self.id));
        if unanswered.is_some() {
            self.peer.notify(CANCEL, json!({ "id": self.id }));
        }
    }
}
