//! Conversations, in memory or in the journal's database. Each token has its own.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::request::RequestContext;
use super::{KeyValueStore, blocking, new_id};
use crate::{Error, ErrorKind, History, Reason, Result, Turn};

/// For each token. Past this, the one that has been idle longest is forgotten.
const MAX_SESSIONS: u32 = 1000;
const KEPT_FOR: jiff::SignedDuration = jiff::SignedDuration::from_hours(90 * 24);

/// It is stored as its history, with fields beside that which an older reader ignores.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Conversation {
    /// What the model is reminded of.
    #[serde(flatten)]
    pub history: History,
    #[serde(default)]
    pub questions: Vec<Question>,
    #[serde(default)]
    updated: Option<String>,
}

/// What a user asked and how it went. It holds nothing that a real run gave.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Question {
    pub id: String,
    pub request: String,
    /// The texts of the request that were kept from the model.
    pub hidden: Vec<String>,
    /// The id of the request that is answering it. One that is left here was cut off.
    pub working: Option<String>,
    /// The code that was run last, which a person may have edited.
    pub script: Option<String>,
    pub is_edited: bool,
    /// What the mock found doubtful in the model's script.
    pub doubts: Vec<String>,
    pub was_stopped: bool,
    /// Whether the server ended while it was being answered.
    pub was_cut_off: bool,
    /// What the model said in place of a script.
    pub words: Option<String>,
    /// Why no script came, and the model's last draft.
    pub problem: Option<String>,
    pub draft: Option<String>,
    pub run: Option<String>,
    /// Those before it that made writes.
    pub earlier_runs: Vec<String>,
    /// The facts of what was sent.
    pub sent: Value,
}

impl Conversation {
    pub fn of(history: History) -> Self {
        let question = |turn: &Turn| Question {
            id: new_id(),
            request: turn.request.clone(),
            script: turn.script.clone(),
            words: turn.words.clone(),
            ..Question::default()
        };
        Self { questions: history.turns().iter().map(question).collect(), history, updated: None }
    }

    pub fn question(&mut self, id: &str) -> Result<&mut Question> {
        let absent =
            || Error::because(Reason::NotFound, format!("this session has no question {id:?}"));
        self.questions.iter_mut().find(|it| it.id == id).ok_or_else(absent)
    }

    fn has_expired(&self) -> bool {
        let updated = self.updated.as_ref().and_then(|it| it.parse::<jiff::Timestamp>().ok());
        updated.is_some_and(|it| it.duration_until(jiff::Timestamp::now()) > KEPT_FOR)
    }
}

/// Its methods block.
pub(super) struct Sessions {
    store: Arc<dyn KeyValueStore>,
    namespace: String,
}

impl RequestContext {
    pub async fn with_sessions<T: Send + 'static>(
        &self,
        work: impl FnOnce(Sessions) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let sessions = self.sessions();
        blocking(move || work(sessions)).await
    }

    pub fn sessions(&self) -> Sessions {
        Sessions { store: self.state.conversations.clone(), namespace: self.namespace("sessions") }
    }
}

impl Sessions {
    pub fn start(&self, history: History) -> Result<String> {
        let id = new_id();
        self.save(&id, Conversation::of(history)).map(|()| id)
    }

    pub fn save(&self, id: &str, mut conversation: Conversation) -> Result<()> {
        conversation.updated = Some(format!("{:.0}", jiff::Timestamp::now()));
        self.store.put(&self.namespace, id, &json!(conversation).to_string(), MAX_SESSIONS)
    }

    pub fn get(&self, id: &str) -> Result<Conversation> {
        let absent = || Error::because(Reason::NotFound, format!("there is no session {id:?}"));
        let text = self.store.get(&self.namespace, id)?.ok_or_else(absent)?;
        let stored: Conversation = serde_json::from_str(&text).map_err(|error| {
            Error::new(ErrorKind::Source, format!("cannot read session {id}: {error}"))
        })?;
        if stored.has_expired() {
            self.store.delete(&self.namespace, id)?;
            return Err(absent());
        }
        if stored.updated.is_some() {
            return Ok(stored);
        }
        // A bare history has no ids for its questions, and they must be the same at each reading.
        let mut whole = Conversation::of(stored.history);
        for (index, question) in whole.questions.iter_mut().enumerate() {
            question.id = format!("{id}-{index}");
        }
        Ok(whole)
    }

    fn claim(&self, id: &str) -> Result<Box<dyn Send>> {
        let busy = || Error::because(Reason::Conflict, "this session is in the middle of a turn");
        self.store.lock(&format!("session {id}"))?.ok_or_else(busy)
    }

    /// It, and a claim to keep for the length of a turn. Dropping that blocks too.
    pub fn take_turn(&self, id: &str) -> Result<(Conversation, Box<dyn Send>)> {
        self.get(id)?;
        let claim = self.claim(id)?;
        Ok((self.get(id)?, claim))
    }

    /// Whether any process is answering in it.
    pub fn is_busy(&self, id: &str) -> bool {
        self.claim(id).is_err()
    }

    /// Latest first, each with its id and its first request. One that cannot be read has only its id.
    pub fn list(&self) -> Result<Vec<Value>> {
        let listed = |(id, _): (String, i64)| match self.get(&id) {
            Ok(Conversation { questions, updated, .. }) => {
                let title = questions.first().map(|it| crate::text::clip(&it.request, 200));
                Some(json!({ "id": id, "title": title, "updated": updated }))
            }
            Err(error) if error.reason() == Some(Reason::NotFound) => None,
            Err(_) => Some(json!({ "id": id })),
        };
        Ok(self.store.keys(&self.namespace)?.into_iter().filter_map(listed).collect())
    }

    /// Gives the questions that it had.
    pub fn end(&self, id: &str) -> Result<Vec<Question>> {
        let (conversation, _turn) = self.take_turn(id)?;
        self.store.delete(&self.namespace, id)?;
        Ok(conversation.questions)
    }
}
