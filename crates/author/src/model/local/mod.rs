//! The embedded model: a small language model that runs in this process, on the CPU.
//!
//! `name` and `cache` turn what the user wrote into one GGUF file, with the help of `hub` and
//! `quantise`. `engine` answers requests from that file, with `vocabulary` and `transformer`,
//! and `search` answers those that have a constraint.

mod cache;
mod chat;
mod config;
mod engine;
#[cfg(test)]
mod fixtures;
mod generation;
mod gguf;
mod hub;
mod hub_client;
mod name;
mod quantise;
mod safetensors;
mod sample;
mod search;
mod stop;
#[cfg(test)]
mod tests;
mod transformer;
mod vocabulary;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use self::cache::Cache;
use self::engine::Engine;
pub use self::generation::LocalProgress;
use self::generation::{Generation, Listener};
use self::name::Source;
use super::{Model, Protocol, Reply, Request};
use crate::{Error, ErrorKind, Result};

/// A model of the Granite, Llama, SmolLM or Qwen family that runs in this process, with no key and no server.
///
/// The first reply downloads, quantises and loads it, as far as that is needed. Clones share
/// the loaded model, and their replies take turns.
///
/// ```
/// use standin::model::{Local, LocalProgress};
///
/// let model = Local::default().on_progress(|progress| {
///     if let LocalProgress::Downloading { file, done, total } = progress {
///         eprintln!("{file}: {done} of {total} bytes");
///     }
/// });
/// assert_eq!(model.name(), Local::DEFAULT);
/// ```
#[derive(Clone)]
pub struct Local {
    name: String,
    cache: Cache,
    listener: Listener,
    engine: Arc<Mutex<Option<Engine>>>,
}

impl Local {
    /// The model that [`Local::default`] runs.
    pub const DEFAULT: &str = "HuggingFaceTB/SmolLM3-3B";

    /// A model by name. Nothing is read yet, so a wrong name fails the first reply.
    ///
    /// | Name | Means |
    /// |---|---|
    /// | `OWNER/REPO` | a Hugging Face repository of safetensors or GGUF files |
    /// | `OWNER/REPO:FILE` | one of its GGUF files, by name or by a part such as `Q4_K_M` |
    /// | a path | a `.gguf` file, or a folder of safetensors or GGUF files |
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            cache: Cache::default(),
            listener: Arc::new(|_| ()),
            engine: Arc::default(),
        }
    }

    /// Reports what the model is busy with. `listener` is called on the model's own threads.
    pub fn on_progress(mut self, listener: impl Fn(LocalProgress) + Send + Sync + 'static) -> Self {
        self.listener = Arc::new(listener);
        self
    }

    /// Keeps models under `folder`, not under `STANDIN_CACHE` or the user's cache folder.
    pub fn cache_in(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache.root = Some(folder.into());
        self
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it can reply without downloading anything.
    pub fn is_cached(&self) -> bool {
        match Source::resolve(&self.name) {
            Ok(Source::Hub(repo)) => self.cache.holds(&repo),
            Ok(Source::Gguf(_) | Source::Safetensors(_)) => true,
            Err(_) => false,
        }
    }

    fn answer(&self, request: &Request, generation: &Generation) -> Result<Reply> {
        let mut slot = crate::lock(&self.engine);
        generation.proceed()?;
        // Out of its slot while it works, so that a panic leaves no half-updated engine behind.
        let mut engine = match slot.take() {
            Some(engine) => engine,
            None => self.load(generation)?,
        };
        let reply = engine.reply(request, generation);
        *slot = Some(engine);
        reply
    }

    fn load(&self, generation: &Generation) -> Result<Engine> {
        let source = Source::resolve(&self.name)?;
        let file = self.cache.prepare(&source, generation)?;
        generation.report(LocalProgress::Loading);
        Engine::load(&file, generation).map_err(|error| match (&source, file.parent()) {
            (Source::Gguf(_), _) | (_, None) => error,
            (_, Some(entry)) => {
                failure(format!("{error}. To start afresh, delete {}", entry.display()))
            }
        })
    }
}

impl Default for Local {
    fn default() -> Self {
        Self::new(Self::DEFAULT)
    }
}

impl fmt::Debug for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("name", &self.name).finish_non_exhaustive()
    }
}

impl Model for Local {
    async fn reply(&self, request: &Request) -> Result<Reply> {
        let (generation, _cancel_on_drop) = Generation::new(self.listener.clone());
        let model = self.clone();
        let request = request.clone();
        let (sender, receiver) = oneshot::channel();
        // Not `spawn_blocking`: a runtime that shuts down would wait for a whole download.
        std::thread::Builder::new()
            .name("standin-model".into())
            .spawn(move || {
                sender.send(model.answer(&request, &generation)).ok();
            })
            .map_err(|error| failure(format!("cannot start the model's thread: {error}")))?;
        receiver.await.map_err(|_| {
            failure(format!(
                "the embedded model crashed. The files of {} may be damaged: get them again",
                self.name
            ))
        })?
    }

    fn protocol(&self) -> Protocol {
        Protocol::Prefill
    }

    fn follows_constraints(&self) -> bool {
        true
    }

    fn name(&self) -> String {
        "local".into()
    }

    fn is_remote(&self) -> bool {
        false
    }
}

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Model, message)
}

fn unsupported(what: impl fmt::Display) -> Error {
    failure(format!(
        "the embedded model does not support {what}. It runs instruction-tuned models of the \
         Granite 3, Llama 3, SmolLM2, SmolLM3 and Qwen 2, 2.5 and 3 families; serve any other \
         with Ollama or llama.cpp"
    ))
}

fn unreadable(file: &Path, cause: impl fmt::Display) -> Error {
    failure(format!(
        "cannot read {}: {}. Check that the model's files are all there and whole",
        file.display(),
        first_line(cause)
    ))
}

/// With `RUST_BACKTRACE` set, candle's errors go on to print one.
fn first_line(cause: impl fmt::Display) -> String {
    cause.to_string().lines().next().unwrap_or_default().into()
}
