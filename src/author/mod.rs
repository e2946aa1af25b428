//! The model's side: the loop over `check`, `test` and `commit`. Nothing here can reach a real API.

mod conversation;
mod gate;
mod opening;
mod prompts;
mod reading;

use std::sync::Arc;

pub use gate::Step;
pub use prompts::Prompts;

use crate::model::{AnyModel, Model, Reply, Request};
use crate::{Error, ErrorKind, Mock, Result, Script};
use conversation::Conversation;

/// Something that happened while a script was written. None of it is real data.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum AuthorEvent<'a> {
    /// A request is about to go to the model.
    #[non_exhaustive]
    Asking {
        /// Counted from 1.
        turn: usize,
        /// All that the model is given.
        request: &'a Request,
    },
    /// The model has replied.
    #[non_exhaustive]
    Replied {
        /// What it said.
        reply: &'a Reply,
    },
    /// A tool has looked at some code.
    #[non_exhaustive]
    Examined {
        /// The tool.
        step: Step,
        /// The code.
        code: &'a str,
        /// The first thing wrong with it.
        problem: Option<&'a str>,
    },
}

type Listener = dyn Fn(AuthorEvent<'_>) + Send + Sync;

/// Has a model write scripts against a [`Mock`]. It cannot be given a real API.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// use standin::model::Scripted;
/// use standin::{Author, Mock};
///
/// #[standin::api]
/// trait Shop {
///     #[read]
///     async fn totals(&self) -> Vec<f64>;
/// }
///
/// // In earnest: `standin::model::from_env()?`.
/// let model = Scripted::commits("return (await api.totals()).length;");
/// let author = Author::new(model, Mock::generated(ShopApi::spec()));
/// let script = author.write("How many orders are there?").await?;
/// assert_eq!(script.request(), Some("How many orders are there?"));
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
#[derive(Clone)]
pub struct Author {
    model: AnyModel,
    mock: Mock,
    prompts: Prompts,
    guide: String,
    max_turns: usize,
    listeners: Vec<Arc<Listener>>,
}

impl Author {
    /// An author with the built-in prompts and a limit of 10 turns.
    pub fn new(model: impl Model, mock: Mock) -> Self {
        let (prompts, guide, listeners) = Default::default();
        Self { model: AnyModel::new(model), mock, prompts, guide, max_turns: 10, listeners }
    }

    /// Limits the model's replies to one request.
    pub fn max_turns(self, max_turns: usize) -> Self {
        Self { max_turns, ..self }
    }

    /// Adds Markdown for the model: rules and worked examples. It is sent as it is.
    pub fn guide(mut self, guide: &str) -> Self {
        self.guide = format!("{}\n\n{guide}", self.guide);
        self
    }

    /// Replaces the prompts' templates.
    pub fn prompts(self, prompts: Prompts) -> Self {
        Self { prompts, ..self }
    }

    /// Calls `listener` at each step.
    pub fn on_event(mut self, listener: impl Fn(AuthorEvent<'_>) + Send + Sync + 'static) -> Self {
        self.listeners.push(Arc::new(listener));
        self
    }

    /// Has the model write a script for `request`, until it commits one that passes.
    pub async fn write(&self, request: &str) -> Result<Script> {
        if request.trim().is_empty() {
            return Err(Error::new(
                ErrorKind::Config,
                "the request is empty; say what the script should do",
            ));
        }
        let mut conversation = Conversation::open(self, self.mock.spec(), request)?;
        for turn in 1..=self.max_turns {
            self.tell(AuthorEvent::Asking { turn, request: conversation.request() });
            let reply = self.model.reply(conversation.request()).await?;
            self.tell(AuthorEvent::Replied { reply: &reply });
            if let Some(script) = conversation.answer(reply, turn).await? {
                return Ok(script);
            }
        }
        Err(conversation.give_up())
    }

    fn tell(&self, event: AuthorEvent<'_>) {
        self.listeners.iter().for_each(|listener| listener(event));
    }
}

impl std::fmt::Debug for Author {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Author").field("max_turns", &self.max_turns).finish_non_exhaustive()
    }
}
