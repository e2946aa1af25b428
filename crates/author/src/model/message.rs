//! What goes to a model and what comes back, in no provider's dialect.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Alternative, Constraint, Usage};

/// Everything that a model is given for one reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Request {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// What it may call. Empty unless its protocol is [`Tools`](super::Protocol::Tools).
    pub tools: Vec<Tool>,
    /// The start of the reply, ending inside an open code fence. The model gives only what
    /// follows, and stops once it has closed the fence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefill: Option<String>,
    /// Set when the likeliest reply has failed: sample another, from this seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resample: Option<u64>,
    /// What may follow the prefill, for a model that [follows constraints](super::Model::follows_constraints).
    /// It also says where the reply ends, so the prefill need not open a fence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraint: Option<Constraint>,
    /// The JSON Schema of an object that the reply is to be. A server with structured output holds
    /// its model to it. Any other ignores it, so ask for the same in words, and check the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
}

impl Request {
    /// A request with no tools.
    pub fn new(messages: Vec<Message>) -> Self {
        Self { messages, ..Self::default() }
    }
}

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Message {
    /// Instructions.
    System(String),
    /// A request, or feedback on a reply that called no tool.
    User(String),
    /// An earlier reply.
    Assistant(Reply),
    /// What a tool answered.
    Tool {
        /// The [`ToolCall::id`] that it answers.
        id: String,
        /// The answer.
        text: String,
    },
}

/// A tool that a model may call.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

impl Tool {
    #[doc(hidden)]
    pub fn new(name: String, description: String, parameters: Value) -> Self {
        Self { name, description, parameters }
    }
}

/// A model's reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// What it said.
    pub text: String,
    /// What it called.
    pub calls: Vec<ToolCall>,
    /// Whether a token limit ended it early.
    pub cut_off: bool,
    /// Whether the server may have left out the start of the prompt, to fit the model's context.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prompt_cut: bool,
    /// For a request with a constraint: the whole replies that it found, likeliest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Alternative>,
    /// What it cost.
    #[serde(skip)]
    pub usage: Usage,
    /// What its user should know, such as that the server cut the prompt short.
    #[serde(skip)]
    pub warning: Option<String>,
    /// The message in the provider's own form, to be sent back with its opaque fields.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<Value>,
}

impl Reply {
    /// A reply in words.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A reply that calls one tool.
    pub fn call(name: impl Into<String>, arguments: Value) -> Self {
        Self { calls: vec![ToolCall::new("", name, arguments)], ..Self::default() }
    }
}

/// A model's call of a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// Ties the call to its answer. An empty one is filled in.
    pub id: String,
    /// The tool.
    pub name: String,
    /// Its arguments: an object, or the text as it came if that was not JSON.
    pub arguments: Value,
}

impl ToolCall {
    /// A call.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: Value) -> Self {
        Self { id: id.into(), name: name.into(), arguments }
    }
}
