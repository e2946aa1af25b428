//! One conversation.

use super::{Answer, Assistant, History};
use crate::{Brief, Result};
use standin_author::author::Written;

/// A conversation. The model remembers requests and scripts, and no results unless they are shared.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// use standin::model::{Reply, Scripted};
/// use standin::{Assistant, Author, Live, Mock, Response, Runner};
///
/// let author = Author::new(Scripted::new([Reply::text("Which size?")]), Mock::generated(Default::default()));
/// let mut session = Assistant::new(author, Runner::new(Live::default())).session();
/// assert!(matches!(session.say("A pizza, please").await?, Response::Words(words) if words == "Which size?"));
/// assert_eq!(session.history().turns().len(), 1);
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
#[derive(Clone, Debug)]
pub struct Session {
    assistant: Assistant,
    history: History,
    warnings: Vec<String>,
}

/// What a turn of a conversation gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Response {
    /// The model answered in words, or asks a question. Nothing was run.
    Words(String),
    /// A script was written and run.
    Answer(Box<Answer>),
}

impl Response {
    pub(super) fn answer(self) -> Result<Answer> {
        match self {
            Self::Answer(answer) => Ok(*answer),
            Self::Words(words) => Err(Written::no_script(&words)),
        }
    }
}

impl Assistant {
    /// Starts a conversation. Use [`for_user`](Self::for_user) first to give it its own real API.
    pub fn session(&self) -> Session {
        self.resume_session(History::default())
    }

    /// Carries on a conversation.
    pub fn resume_session(&self, history: History) -> Session {
        let mut assistant = self.clone();
        let caller = assistant.runner.caller_mut();
        caller.history.clone_from(&history.id);
        if caller.session.is_empty() {
            caller.conversation = fastrand::u64(1..);
        }
        Session { assistant, history, warnings: Vec::new() }
    }
}

impl Session {
    /// Takes one turn. Dropping the future stops it, and the conversation can go on.
    pub async fn say(&mut self, request: &str) -> Result<Response> {
        let brief = Brief {
            history: Some(self.history.shown(self.assistant.shares)),
            ..Brief::new(request)
        };
        self.warnings.clear();
        self.assistant.respond(brief, None, &mut self.history, &mut self.warnings).await
    }

    /// What its user should know of the last turn, if that gave [`Response::Words`]. An answer and an error have their own.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Has another author take the later turns.
    pub fn set_author(&mut self, author: crate::Author) {
        self.assistant.author = author;
    }

    /// The turns so far.
    pub fn history(&self) -> &History {
        &self.history
    }
}
