//! The model's side: the loop over `check`, `test` and `commit`. Nothing here can reach a real API.

mod assignment;
mod brief;
mod conversation;
mod fences;
mod gate;
mod hiding;
mod prompts;
mod reading;
mod report;
#[cfg(feature = "skills")]
mod skills;
mod small;
mod toolbox;
mod transcript;

use std::sync::Arc;

use tracing::Instrument;

use assignment::Assignment;
pub use assignment::Written;
pub use brief::{Brief, FunctionBrief};
pub use brief::{Earlier, FailedRun};
pub use gate::Step;
pub use prompts::Prompts;
pub use small::relevant_methods;
pub use toolbox::stamp;
pub use toolbox::{ToolAnswer, Toolbox};

use crate::model::{AnyModel, Model, Prices, Reply, Request, Usage};
use crate::{Error, ErrorKind, Result, Script};

type QuestionListener = dyn Fn(&str) -> Option<String> + Send + Sync;

/// Something that happened while a script was written. None of it is real data, unless results are shared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AuthorEvent {
    /// A request is about to go to the model.
    #[non_exhaustive]
    Asking {
        /// Counted from 1.
        turn: usize,
        /// All that the model is given.
        request: Request,
    },
    /// The model has replied.
    #[non_exhaustive]
    Replied {
        /// What it said.
        reply: Reply,
    },
    /// A tool has looked at some code.
    #[non_exhaustive]
    Examined {
        /// The tool.
        step: Step,
        /// The code, or the words of a search.
        code: String,
        /// The first thing wrong with it.
        problem: Option<String>,
    },
    /// The work on a request is over, whether or not a script came of it.
    #[non_exhaustive]
    Finished {
        /// What all its turns cost.
        usage: Usage,
    },
}

/// Has a model write scripts against a [`Mock`](crate::Mock). It cannot be given a real API.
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
    #[doc(hidden)]
    pub model: AnyModel,
    #[doc(hidden)]
    pub tools: Toolbox,
    #[doc(hidden)]
    pub max_turns: usize,
    context_budget: usize,
    agreement: Option<usize>,
    #[doc(hidden)]
    pub prices: Option<Prices>,
    on_question: Option<Arc<QuestionListener>>,
    hiding: hiding::Hiding,
}

impl Author {
    /// An author with a limit of 10 turns. `tools` is a [`Mock`](crate::Mock), or a [`Toolbox`] with guides and prompts.
    pub fn new(model: impl Model, tools: impl Into<Toolbox>) -> Self {
        Self {
            model: AnyModel::new(model),
            tools: tools.into(),
            max_turns: 10,
            context_budget: 32 << 10,
            agreement: None,
            prices: None,
            on_question: None,
            hiding: Default::default(),
        }
    }

    /// Limits the bytes of earlier drafts and feedback in a request, and those of a conversation's
    /// earlier turns. The oldest go first. The default is 32 KB.
    pub fn context_budget(self, context_budget: usize) -> Self {
        Self { context_budget, ..self }
    }

    /// How many of a [small model](crate::model::Protocol::Prefill)'s drafts must agree on the mock.
    /// By default one greedy draft will do, or two sampled ones.
    pub fn agreement(self, drafts: usize) -> Self {
        Self { agreement: Some(drafts), ..self }
    }

    /// Has usage reported with its cost.
    pub fn prices(self, prices: Prices) -> Self {
        Self { prices: Some(prices), ..self }
    }

    /// Its model.
    pub fn model(&self) -> &AnyModel {
        &self.model
    }

    /// The same settings with another model.
    pub fn with_model(&self, model: impl Model) -> Self {
        Self { model: AnyModel::new(model), ..self.clone() }
    }

    /// The same settings with another mock, as when the API's shape has changed.
    pub fn with_mock(&self, mock: crate::Mock) -> Self {
        let mut author = self.clone();
        author.tools.gate.mock = mock;
        author
    }

    /// Limits the model's replies to one request.
    pub fn max_turns(self, max_turns: usize) -> Self {
        Self { max_turns, ..self }
    }

    /// Calls `listener` at each step.
    pub fn on_event(self, listener: impl Fn(&AuthorEvent) + Send + Sync + 'static) -> Self {
        Self { tools: self.tools.on_event(listener), ..self }
    }

    /// Has `answer` reply when the model asks a question in place of writing a script. Both become
    /// part of the request, so the model is sent the answer and the script is saved with it.
    ///
    /// With no answer the work ends, and [`Error::text`] has the question. In a
    /// [`Session`](crate::Session) a question is the turn's response instead.
    pub fn on_question(
        self,
        answer: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self { on_question: Some(Arc::new(answer)), ..self }
    }

    /// Has the model write a script for a request, until it commits one that passes.
    /// If it commits none, [`Error::draft`] has its last.
    pub async fn write(&self, request: impl Into<Brief>) -> Result<Script> {
        self.work(request.into()).await.0?.script()
    }

    #[doc(hidden)]
    pub async fn work(&self, brief: Brief) -> (Result<Written>, Usage) {
        let mut assignment = self.assignment(brief);
        if let Err(error) = assignment.hide_in_brief().await {
            return (Err(error), Usage::default());
        }
        if let Some(history) = &assignment.tools.brief.history {
            let scripts: Vec<Script> =
                history.iter().filter_map(|turn| turn.script.clone()).map(Script::new).collect();
            assignment.tools.gate.mock =
                assignment.tools.gate.mock.clone().after(scripts.into_iter()).await;
        }
        let span = tracing::info_span!(
            "invoke_agent",
            gen_ai.operation.name = "invoke_agent",
            gen_ai.agent.name = "standin"
        );
        let written = assignment.run().instrument(span).await;
        self.tools.tell(|| AuthorEvent::Finished { usage: assignment.usage });
        (written, assignment.usage)
    }

    /// Puts the shared result of a conversation's last turn into words.
    #[doc(hidden)]
    pub async fn word(&self, history: Vec<Earlier>) -> (Result<String>, Usage) {
        let mut assignment = self.assignment(Brief { history: Some(history), ..Brief::default() });
        let words = assignment.put_into_words().await;
        self.tools.tell(|| AuthorEvent::Finished { usage: assignment.usage });
        (words, assignment.usage)
    }

    fn assignment(&self, brief: Brief) -> Assignment<'_> {
        Assignment {
            author: self,
            tools: self.tools.clone().brief(brief),
            usage: Usage::default(),
            notes: Vec::new(),
            draft: None,
        }
    }
}

impl Written {
    pub fn script(self) -> Result<Script> {
        match self {
            Self::Script(script) => Ok(*script),
            Self::Words { words, .. } => Err(Self::no_script(&words)),
        }
    }

    pub fn no_script(words: &str) -> Error {
        let message = format!(
            "the model wrote no script, and said: {words}\nIf that asks for something, add it to the request and ask again."
        );
        Error::new(ErrorKind::Model, message).with_text(words)
    }
}

impl std::fmt::Debug for Author {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Author").field("max_turns", &self.max_turns).finish_non_exhaustive()
    }
}
