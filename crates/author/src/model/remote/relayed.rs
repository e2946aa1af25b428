//! A model that is reached through a client of the user's own.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::error::ProviderError;
use super::format::{Format, bare_text};
use crate::model::{Model, Protocol, Reply, Request};
use crate::text::clip;
use crate::{Error, ErrorKind, Result};

/// How a [`Relayed`] model's requests and replies are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BodyFormat {
    /// As in OpenAI's Chat Completions API.
    Chat,
    /// As in OpenAI's Responses API.
    Responses,
    /// As in Anthropic's Messages API.
    Anthropic,
    /// The request is that of `Chat` with no tools, and the reply is a string with fenced code.
    Text,
}

type Relay = dyn Fn(Value) -> BoxFuture<'static, Result<Value>> + Send + Sync;

/// A model behind your own client, which has the address, the credentials and the retries.
///
/// Your function gets the body of each request, and gives the body of the reply.
///
/// ```
/// use standin::model::{BodyFormat, Relayed};
///
/// let model = Relayed::new("house-model", BodyFormat::Text, async |body| {
///     assert!(body["messages"].is_array());
///     Ok("```ts\nreturn 1;\n```".into())
/// });
/// ```
#[derive(Clone)]
pub struct Relayed {
    name: String,
    format: BodyFormat,
    relay: Arc<Relay>,
}

impl Relayed {
    /// `name` is the `model` of each body.
    pub fn new<F>(
        name: &str,
        format: BodyFormat,
        relay: impl Fn(Value) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Value>> + Send + 'static,
    {
        Self { name: name.into(), format, relay: Arc::new(move |body| Box::pin(relay(body))) }
    }

    fn format(&self) -> Format {
        match self.format {
            BodyFormat::Chat | BodyFormat::Text => Format::Chat { with_reasoning: false },
            BodyFormat::Responses => Format::Responses { encrypts: true },
            BodyFormat::Anthropic => Format::Anthropic,
        }
    }

    fn json(&self, request: &Request) -> Value {
        self.format().body(&self.name, request, Default::default())
    }

    fn read(&self, reply: &Value) -> Result<Reply, ProviderError> {
        if self.format != BodyFormat::Text {
            return self.format().read(reply);
        }
        Ok(bare_text(reply.as_str().ok_or(ProviderError::NoMessage)?.into()))
    }

    fn explain(&self, failure: &ProviderError) -> String {
        match failure {
            ProviderError::Refused(why) if why.is_empty() => "the model refused the request".into(),
            ProviderError::Refused(why) => format!("the model refused: {}", clip(why, 500)),
            ProviderError::Filtered(why) => {
                format!("a content filter stopped the model ({})", clip(why, 500))
            }
            ProviderError::Status { body, .. } => clip(body, 500),
            _ if self.format == BodyFormat::Text => {
                "the model's function must give the reply as a string".into()
            }
            _ => "the model's client gave no message; it must give the whole reply, and no stream"
                .into(),
        }
    }
}

impl Model for Relayed {
    async fn reply(&self, request: &Request) -> Result<Reply> {
        let reply = (self.relay)(self.json(request)).await?;
        self.read(&reply).map_err(|failure| {
            Error::new(ErrorKind::Model, self.explain(&failure)).with_model_fault(failure.fault())
        })
    }

    fn body(&self, request: &Request) -> String {
        self.json(request).to_string()
    }

    fn protocol(&self) -> Protocol {
        if self.format == BodyFormat::Text { Protocol::Fence } else { Protocol::Tools }
    }

    fn name(&self) -> String {
        self.name.clone()
    }
}

impl std::fmt::Debug for Relayed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Relayed").field("name", &self.name).finish_non_exhaustive()
    }
}
