//! The model's side: the loop over `check`, `test` and `commit`. Nothing here can reach a real API.

mod conversation;
mod gate;
mod job;
mod prompts;
mod reading;
mod small;

use std::sync::Arc;

pub use gate::Step;
pub use prompts::Prompts;

use crate::model::{AnyModel, Model, Prices, Reply, Request, Usage};
use crate::{Mock, Result, Script};
pub(crate) use job::Brief;
use job::Job;
pub(crate) use small::relevant_methods;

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
    /// The work on a request is over, whether or not a script came of it.
    #[non_exhaustive]
    Finished {
        /// What all its turns cost.
        usage: Usage,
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
    pub(crate) model: AnyModel,
    pub(crate) mock: Mock,
    pub(crate) prompts: Prompts,
    guide: String,
    pub(crate) max_turns: usize,
    context_budget: usize,
    agreement: Option<usize>,
    pub(crate) prices: Option<Prices>,
    /// Off only to measure what the mock adds.
    pub(crate) rehearses: bool,
    listeners: Vec<Arc<Listener>>,
}

impl Author {
    /// An author with the built-in prompts and a limit of 10 turns.
    pub fn new(model: impl Model, mock: Mock) -> Self {
        let (prompts, guide, agreement, prices, listeners) = Default::default();
        let (model, max_turns, context_budget) = (AnyModel::new(model), 10, 32 << 10);
        Self {
            model,
            mock,
            prompts,
            guide,
            max_turns,
            context_budget,
            agreement,
            prices,
            rehearses: true,
            listeners,
        }
    }

    /// Limits the bytes of earlier drafts and feedback in a request; the oldest go first. The default is 32 KB.
    pub fn context_budget(self, context_budget: usize) -> Self {
        Self { context_budget, ..self }
    }

    /// How many of a [small model](crate::model::Protocol::Prefill)'s drafts must agree on the mock.
    pub fn agreement(self, drafts: usize) -> Self {
        Self { agreement: Some(drafts), ..self }
    }

    /// Has usage reported with its cost.
    pub fn prices(self, prices: Prices) -> Self {
        Self { prices: Some(prices), ..self }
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
        self.work(&Brief { request: request.into(), ..Brief::default() }).await.0
    }

    pub(crate) async fn work(&self, brief: &Brief) -> (Result<Script>, Usage) {
        let mut job = Job {
            author: self,
            brief,
            mock: &self.mock,
            usage: Usage::default(),
            notes: Vec::new(),
        };
        let script = job.run().await;
        self.tell(AuthorEvent::Finished { usage: job.usage });
        (script, job.usage)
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
