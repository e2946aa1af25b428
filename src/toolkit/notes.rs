//! A scratchpad that lasts from one script to the next.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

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
pub struct Notes(Option<PathBuf>);

#[derive(Default, Serialize, Deserialize)]
struct Pads {
    standin_notes: u64,
    #[serde(default)]
    pads: IndexMap<String, Map<String, Value>>,
}

impl Notes {
    /// Notes in memory.
    pub fn new() -> Self {
        Self(None)
    }

    /// Starts from this file if it exists, and saves every change there. **It holds real data.**
    pub fn checkpoint(self, file: impl Into<PathBuf>) -> Self {
        Self(Some(file.into()))
    }

    /// Reads the checkpoint.
    pub fn open(self) -> Result<Toolkit> {
        self.0.as_deref().map(Pads::load).transpose()?;
        let identity = self.0.as_ref().map_or(IN_MEMORY.into(), |file| {
            format!("the notes {}", std::path::absolute(file).unwrap_or(file.clone()).display())
        });
        let live = Live::new(PadApi, Real { file: self.0, pads: Mutex::default() })
            .rule("*", Rule::Allow)
            .identity(&identity);
        Ok(Toolkit { mock: Mock::new(PadApi, Real::default), ..Toolkit::new("notes", live) })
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
    file: Option<PathBuf>,
    pads: Mutex<Pads>,
}

/// The checkpoint is replaced whole or not at all.
fn unchanged(error: Error) -> ApiError {
    ApiError::from(error).with_outcome(WriteOutcome::NotSent)
}

impl Real {
    /// The checkpoint is read each time, since another process may have changed it.
    fn current(&self, context: &CallContext) -> Result<MutexGuard<'_, Pads>, ApiError> {
        let mut pads = self.pads.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = &self.file {
            *pads = Pads::load(file).map_err(unchanged)?;
        }
        // A run that another process began finds at least its own notes.
        if let Some(written) = context.earlier_writes().filter(|_| self.file.is_none()) {
            let own = written.filter_map(|call| {
                Some((call.args.first()?.as_str()?.to_owned(), call.args.get(1)?.clone()))
            });
            pads.pads.entry(context.session().into()).or_insert_with(|| {
                context.warn("any notes of earlier scripts were in another process's memory; keep them with a checkpoint");
                Map::from_iter(own).into_iter().filter(|(_, value)| !value.is_null()).collect()
            });
        }
        Ok(pads)
    }
}

impl Pad for Real {
    fn get(&self, context: &CallContext, key: String) -> Result<Value, ApiError> {
        Ok(self
            .current(context)?
            .pads
            .get(context.session())
            .and_then(|pad| pad.get(&key))
            .cloned()
            .unwrap_or_default())
    }

    fn keys(&self, context: &CallContext) -> Result<Vec<String>, ApiError> {
        Ok(self
            .current(context)?
            .pads
            .get(context.session())
            .into_iter()
            .flat_map(Map::keys)
            .cloned()
            .collect())
    }

    fn set(&self, context: &CallContext, key: String, value: Value) -> Result<Value, ApiError> {
        let mut all = self.current(context)?;
        let session = context.session().to_owned();
        let mut pad = all.pads.get(&session).cloned().unwrap_or_default();
        let before = if value.is_null() { pad.shift_remove(&key) } else { pad.insert(key, value) };
        let text = serde_json::to_string(&pad)?;
        // The checkpoint must stay within the nesting that can be read back.
        if text.len() > MAX_PAD || serde_json::from_str::<Value>(&format!("[[{text}]]")).is_err() {
            return Err(too_much("the notes may have 4 MB in all, and 120 levels; remove some"));
        }
        all.pads.shift_remove(&session);
        all.pads.insert(session, pad);
        let excess = all.pads.len().saturating_sub(MAX_PADS);
        all.pads.drain(..excess);
        if let Some(file) = &self.file {
            all.standin_notes = VERSION;
            crate::text::write_private(file, &serde_json::to_string(&*all)?).map_err(unchanged)?;
        }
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
