//! Language models: the [`Model`] trait, and the providers that come with the library.

mod choose;
mod constraint;
#[cfg(feature = "local")]
mod local;
mod message;
#[cfg(feature = "remote")]
mod remote;
mod scripted;
mod text_calls;
mod usage;

use std::sync::Arc;

use futures_util::future::BoxFuture;

pub use choose::{from_env, name_from_env, named};
pub use constraint::{Alternative, Constraint, Fit};
#[cfg(feature = "local")]
pub use local::{Local, LocalProgress};
pub use message::{Message, Reply, Request, Tool, ToolCall};
#[cfg(feature = "remote")]
pub use remote::{BodyFormat, OpenAiApi, Relayed, Remote};
pub use scripted::Scripted;
pub use text_calls::calls_in_text;
pub use text_calls::{lenient_json, without_thinking};
pub use usage::{Prices, Usage};

use crate::Result;

/// How a model hands over code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Protocol {
    /// It calls `check`, `test` and `commit`.
    Tools,
    /// It replies with a fenced code block, which counts as a commit.
    Fence,
    /// It is small, and continues a reply that was begun for it ([`Request::prefill`]).
    Prefill,
}

/// A language model.
///
/// ```
/// use standin::model::{Model, Reply, Request};
///
/// struct AlwaysOne;
///
/// impl Model for AlwaysOne {
///     async fn reply(&self, _: &Request) -> standin::Result<Reply> {
///         Ok(Reply::text("```ts\nreturn 1;\n```"))
///     }
/// }
/// ```
pub trait Model: Send + Sync + 'static {
    /// The next message of the conversation.
    fn reply(&self, request: &Request) -> impl Future<Output = Result<Reply>> + Send;

    /// The bytes that [`reply`](Self::reply) sends for a request, for users who keep a record.
    fn body(&self, request: &Request) -> String {
        serde_json::json!(request).to_string()
    }

    /// How it hands over code. It is asked before each request.
    fn protocol(&self) -> Protocol {
        Protocol::Tools
    }

    /// Whether its replies keep to [`Request::constraint`], and come with [`Reply::alternatives`].
    /// No other model is given a constraint.
    fn follows_constraints(&self) -> bool {
        false
    }

    /// What traces and people call it.
    fn name(&self) -> String {
        "custom".into()
    }

    /// Whether requests may leave this machine. Even a server on loopback can pass them on.
    fn is_remote(&self) -> bool {
        true
    }

    /// The server that requests go to, for its user to be told.
    fn host(&self) -> Option<String> {
        None
    }
}

/// Any model, chosen at run time. Clones share it.
#[derive(Clone)]
pub struct AnyModel(Arc<dyn Erased>);

impl AnyModel {
    /// Forgets a model's type.
    pub fn new(model: impl Model) -> Self {
        Self(Arc::new(model))
    }
}

impl Model for AnyModel {
    async fn reply(&self, request: &Request) -> Result<Reply> {
        self.0.boxed_reply(request).await
    }

    fn body(&self, request: &Request) -> String {
        self.0.own_body(request)
    }

    fn protocol(&self) -> Protocol {
        self.0.own_protocol()
    }

    fn follows_constraints(&self) -> bool {
        self.0.can_be_constrained()
    }

    fn name(&self) -> String {
        self.0.own_name()
    }

    fn is_remote(&self) -> bool {
        self.0.leaves_the_machine()
    }

    fn host(&self) -> Option<String> {
        self.0.own_host()
    }
}

impl std::fmt::Debug for AnyModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("AnyModel").finish_non_exhaustive()
    }
}

trait Erased: Send + Sync {
    fn boxed_reply<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply>>;
    fn own_body(&self, request: &Request) -> String;
    fn own_protocol(&self) -> Protocol;
    fn can_be_constrained(&self) -> bool;
    fn own_name(&self) -> String;
    fn leaves_the_machine(&self) -> bool;
    fn own_host(&self) -> Option<String>;
}

impl<M: Model> Erased for M {
    fn boxed_reply<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(self.reply(request))
    }

    fn own_body(&self, request: &Request) -> String {
        self.body(request)
    }

    fn own_protocol(&self) -> Protocol {
        self.protocol()
    }

    fn can_be_constrained(&self) -> bool {
        self.follows_constraints()
    }

    fn own_name(&self) -> String {
        self.name()
    }

    fn leaves_the_machine(&self) -> bool {
        self.is_remote()
    }

    fn own_host(&self) -> Option<String> {
        self.host()
    }
}
