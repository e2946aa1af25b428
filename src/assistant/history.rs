//! What a conversation remembers.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Result};
use standin_author::author::Earlier;

const VERSION: u64 = 1;

/// A conversation's requests and scripts. It holds results only if they were shared.
///
/// It is stored as JSON with a version, through [`save`](Self::save) or serde.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct History {
    pub(super) id: Option<String>,
    pub(super) turns: Vec<Turn>,
}

/// One request, and what the model made of it. Later turns send it to the model, but for [hidden](crate::Author::hide) text.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    /// What the user said.
    pub request: String,
    /// The code that was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// What the model said in place of a script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<String>,
    /// Sent only while results are shared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) result: Option<String>,
    /// Whether its script was written after the model had seen a real error's message.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) informed: bool,
    /// Texts of the request that stay hidden from the model in later turns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) hidden: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    standin_history: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    turns: Vec<Turn>,
}

impl Turn {
    /// None if even its script may hold real data.
    #[cfg(feature = "serve")]
    pub(crate) fn without_data(self) -> Option<Self> {
        (!self.informed).then_some(Self { result: None, ..self })
    }

    /// A request that a script answered.
    pub fn script(request: &str, code: &str) -> Self {
        Self {
            request: request.into(),
            script: Some(code.into()),
            words: None,
            result: None,
            informed: false,
            hidden: Vec::new(),
        }
    }

    /// A request that the model answered in words, which may be empty.
    pub fn words(request: &str, words: &str) -> Self {
        Self {
            request: request.into(),
            script: None,
            words: Some(words.into()).filter(|_| !words.is_empty()),
            result: None,
            informed: false,
            hidden: Vec::new(),
        }
    }
}

impl History {
    /// The same with a random id, unless it has one. The id is saved with it, so that what belongs to
    /// the conversation and is kept elsewhere, such as its notes, is found again.
    pub fn with_id(mut self) -> Self {
        self.id.get_or_insert_with(|| format!("{:032x}", fastrand::u128(..)));
        self
    }

    /// Its turns, oldest first.
    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    /// Adds a turn.
    pub fn push(&mut self, turn: Turn) {
        self.turns.push(turn);
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = |error| {
            Error::new(
                ErrorKind::Source,
                format!("{} is no saved conversation: {error}", path.display()),
            )
        };
        serde_json::from_str(&standin_core::text::read(path)?).map_err(unreadable)
    }

    /// Saves it. The file is replaced whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        standin_core::text::write(path.as_ref(), &format!("{:#}\n", serde_json::json!(self)))
    }

    /// What a model is told. What it wrote after it had seen a result may quote that, so it counts as one.
    pub(super) fn shown(&self, shares: bool) -> Vec<Earlier> {
        let mut has_seen = false;
        let shown = |turn: &Turn| {
            let Turn { request, script, words, result, informed, hidden } = turn.clone();
            has_seen |= informed;
            let is_clean = shares || !has_seen;
            has_seen |= result.is_some();
            Earlier {
                request,
                script: script.filter(|_| is_clean),
                words: words.filter(|_| is_clean),
                result: result.filter(|_| shares),
                hidden,
            }
        };
        self.turns.iter().map(shown).collect()
    }
}

impl FromIterator<Turn> for History {
    fn from_iter<T: IntoIterator<Item = Turn>>(turns: T) -> Self {
        Self { id: None, turns: turns.into_iter().collect() }
    }
}

impl From<History> for Stored {
    fn from(history: History) -> Self {
        Self { standin_history: VERSION, id: history.id, turns: history.turns }
    }
}

impl TryFrom<Stored> for History {
    type Error = String;

    fn try_from(Stored { standin_history, id, turns }: Stored) -> Result<Self, String> {
        match standin_history {
            VERSION => Ok(Self { id, turns }),
            other => Err(format!(
                "it has format {other}, and this standin reads format {VERSION}; upgrade standin"
            )),
        }
    }
}

impl std::fmt::Debug for Turn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Turn").field("request", &self.request).finish_non_exhaustive()
    }
}
