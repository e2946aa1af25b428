//! A scratchpad that lasts from one script to the next.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use standin_core::lock;

use super::{Toolkit, expect_undo, too_much};
use crate::{ApiError, CallContext, Error, ErrorKind, Live, Mock, Result, Rule, WriteOutcome};

const VERSION: u64 = 1;
const IN_MEMORY: &str = "notes";
/// Bytes of one pad, as JSON.
const MAX_PAD: usize = 4 << 20;
/// On a server. Past this, the pad that was written longest ago is forgotten.
const MAX_PADS: usize = 1000;

/// `api.notes`: values by key, for a conversation's later scripts. Its writes need no approval.
///
/// Open one for each conversation. A [server](crate::Server) keeps each token's and session's notes apart itself.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    checkpoint: Option<PathBuf>,
    of_histories: Option<PathBuf>,
}

type Entries = Map<String, Value>;

#[derive(Default, Serialize, Deserialize)]
struct Pads {
    standin_notes: u64,
    #[serde(default)]
    pads: IndexMap<String, Entries>,
}

impl Notes {
    /// Notes in memory.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts from this file if it exists, and saves every change there. **It holds real data.**
    pub fn checkpoint(self, file: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(file.into()), ..self }
    }

    /// With no checkpoint, saves in this folder the notes of each conversation whose history has an
    /// [id](crate::History::with_id), so that they last as long as that does. **They hold real data.**
    pub fn keep_for_histories(self, folder: impl Into<PathBuf>) -> Self {
        Self { of_histories: Some(folder.into()), ..self }
    }

    /// Reads the checkpoint.
    pub fn open(self) -> Result<Toolkit> {
        self.checkpoint.as_deref().map(Pads::load).transpose()?;
        let identity = self.checkpoint.as_ref().map_or(IN_MEMORY.into(), |file| {
            format!("the notes {}", std::path::absolute(file).unwrap_or(file.clone()).display())
        });
        let live = Live::new(PadApi, Real { notes: self, in_memory: Mutex::default() })
            .rule("*", Rule::Allow)
            .identity(&identity)
            .previews_writes();
        Ok(Toolkit::new("notes", live, Mock::new(PadApi, Real::default)))
    }
}

impl Pads {
    fn load(file: &Path) -> Result<Self> {
        if !file.exists() {
            return Ok(Self::default());
        }
        let wrong = |why: String| {
            Error::new(
                ErrorKind::Source,
                format!("cannot read notes from {}: {why}", file.display()),
            )
        };
        let json: Value = serde_json::from_str(&crate::text::read(file)?).unwrap_or_default();
        match json["standin_notes"].as_u64() {
            Some(VERSION) => {
                serde_json::from_value(json).map_err(|_| wrong("it is damaged".into()))
            }
            Some(other) => Err(wrong(format!(
                "it has format {other}, and this standin reads format {VERSION}; upgrade standin"
            ))),
            None => Err(wrong("it is no checkpoint; name another file".into())),
        }
    }
}

#[standin::api]
trait Pad {
    /// What a script of this conversation has kept under a key, or null.
    #[read]
    fn get(&self, #[context] context: &CallContext, key: String) -> Result<Value, ApiError>;

    /// The keys that have a value.
    #[read]
    fn keys(&self, #[context] context: &CallContext) -> Result<Vec<String>, ApiError>;

    /// Keeps a value for later scripts, and gives the one that it replaces. Null removes the key.
    #[write(undo = restore)]
    fn set(
        &self,
        #[context] context: &CallContext,
        key: String,
        value: Value,
    ) -> Result<Value, ApiError>;

    /// Not for scripts: only an undo may call it.
    #[write]
    fn restore(
        &self,
        #[context] context: &CallContext,
        key: String,
        result: Option<Value>,
    ) -> Result<(), ApiError>;
}

#[derive(Default)]
struct Real {
    notes: Notes,
    /// Writes to a file take turns with this too.
    in_memory: Mutex<Pads>,
}

/// The pad as a dry run has left it, once that has set a value.
#[derive(Default)]
struct Preview(Mutex<Option<Entries>>);

/// The checkpoint is replaced whole or not at all.
fn unchanged(error: Error) -> ApiError {
    ApiError::from(error).with_outcome(WriteOutcome::NotSent)
}

impl Pads {
    fn put(&mut self, session: &str, pad: Entries) {
        self.pads.shift_remove(session);
        self.pads.insert(session.into(), pad);
        let excess = self.pads.len().saturating_sub(MAX_PADS);
        self.pads.drain(..excess);
    }
}

impl Real {
    fn file(&self, context: &CallContext) -> Option<PathBuf> {
        let of_history = || {
            // The id comes from a file that anyone can edit, so it is no name as it is.
            let name = crate::text::stable_hash(context.caller().history.as_ref()?);
            Some(self.notes.of_histories.as_ref()?.join(format!("{name:016x}.json")))
        };
        self.notes.checkpoint.clone().or_else(of_history)
    }

    /// A file is read each time, since another process may have changed it.
    fn pad(&self, in_memory: &mut Pads, context: &CallContext) -> Result<Entries, ApiError> {
        let session = context.session();
        if let Some(preview) = lock(&context.state::<Preview>().0).clone() {
            return Ok(preview);
        }
        if let Some(file) = self.file(context) {
            return Ok(Pads::load(&file)
                .map_err(unchanged)?
                .pads
                .swap_remove(session)
                .unwrap_or_default());
        }
        // A run that another process began finds at least its own notes.
        if let Some(written) = context.earlier_writes() {
            let own = written.filter_map(|call| {
                Some((call.args.first()?.as_str()?.to_owned(), call.args.get(1)?.clone()))
            });
            in_memory.pads.entry(session.into()).or_insert_with(|| {
                context.warn("any notes of earlier scripts were in another process's memory; keep them with a checkpoint");
                Map::from_iter(own).into_iter().filter(|(_, value)| !value.is_null()).collect()
            });
        }
        Ok(in_memory.pads.get(session).cloned().unwrap_or_default())
    }

    fn keep(
        &self,
        in_memory: &mut Pads,
        context: &CallContext,
        pad: Entries,
    ) -> Result<(), ApiError> {
        if context.is_dry_run() {
            *lock(&context.state::<Preview>().0) = Some(pad);
        } else if let Some(file) = self.file(context) {
            let mut all = Pads { standin_notes: VERSION, ..Pads::load(&file).map_err(unchanged)? };
            all.put(context.session(), pad);
            crate::text::write_private(&file, &serde_json::to_string(&all)?).map_err(unchanged)?;
        } else {
            in_memory.put(context.session(), pad);
        }
        Ok(())
    }
}

impl Pad for Real {
    fn get(&self, context: &CallContext, key: String) -> Result<Value, ApiError> {
        Ok(self.pad(&mut lock(&self.in_memory), context)?.swap_remove(&key).unwrap_or_default())
    }

    fn keys(&self, context: &CallContext) -> Result<Vec<String>, ApiError> {
        Ok(self.pad(&mut lock(&self.in_memory), context)?.into_iter().map(|(key, _)| key).collect())
    }

    fn set(&self, context: &CallContext, key: String, value: Value) -> Result<Value, ApiError> {
        let in_memory = &mut lock(&self.in_memory);
        let mut pad = self.pad(in_memory, context)?;
        let before = if value.is_null() { pad.shift_remove(&key) } else { pad.insert(key, value) };
        let text = serde_json::to_string(&pad)?;
        // The checkpoint must stay within the nesting that can be read back.
        if text.len() > MAX_PAD || serde_json::from_str::<Value>(&format!("[[{text}]]")).is_err() {
            return Err(too_much("the notes may have 4 MB in all, and 120 levels; remove some"));
        }
        self.keep(in_memory, context, pad)?;
        Ok(before.unwrap_or_default())
    }

    fn restore(
        &self,
        context: &CallContext,
        key: String,
        result: Option<Value>,
    ) -> Result<(), ApiError> {
        expect_undo(context)?;
        self.set(context, key, result.unwrap_or_default()).map(drop)
    }
}
