//! Sends a request in the format that its server takes.

use serde_json::{Map, Value};

use super::error::ProviderError;
use super::providers::Dialect;
use super::{
    OpenAiApi, Remote, anthropic, chat, context, has_open_fence, ollama, openai, responses,
    structured,
};
use crate::model::{Reply, Request};

const MAX_REFUSED_SCHEMAS: usize = 32;

/// How a request is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Chat {
        /// Whether every earlier reply must have `reasoning_content`.
        with_reasoning: bool,
    },
    Responses {
        /// Whether to ask for encrypted reasoning, which some models do not give.
        encrypts: bool,
    },
    Anthropic,
}

impl Format {
    /// A null among the `options` takes a field away.
    pub fn body(self, model: &str, request: &Request, mut options: Map<String, Value>) -> Value {
        let mut body = match self {
            Self::Chat { with_reasoning: false } => chat::body(model, request),
            Self::Chat { with_reasoning: true } => chat::with_reasoning(chat::body(model, request)),
            Self::Anthropic => anthropic::body(model, request),
            Self::Responses { encrypts } => {
                responses::rename_options(&mut options);
                responses::body(model, request, encrypts)
            }
        };
        if let Some(fields) = body.as_object_mut() {
            fields.extend(options);
            fields.retain(|_, value| !value.is_null());
        }
        body
    }

    pub fn read(self, json: &Value) -> Result<Reply, ProviderError> {
        match self {
            Self::Anthropic => anthropic::read(json),
            Self::Responses { .. } => responses::read(json),
            Self::Chat { .. } => chat::read(json),
        }
    }
}

impl Remote {
    pub(super) fn format(&self) -> Format {
        if let Some(learnt) = *crate::lock(&self.learnt) {
            return learnt;
        }
        let usual = || openai::usual_api(self.endpoint.url.as_ref(), &self.options);
        match (self.endpoint.provider.dialect, self.api.unwrap_or_else(usual)) {
            (Dialect::Anthropic, _) => Format::Anthropic,
            (_, OpenAiApi::Responses) => Format::Responses { encrypts: true },
            (dialect, OpenAiApi::Chat) => {
                Format::Chat { with_reasoning: dialect == Dialect::DeepSeek }
            }
        }
    }

    /// The format that a failure says the server wants instead.
    fn format_after(&self, failure: &ProviderError, format: Format) -> Option<Format> {
        let may_switch = self.api.is_none();
        match format {
            Format::Chat { with_reasoning: false } if failure.wants_reasoning_content() => {
                Some(Format::Chat { with_reasoning: true })
            }
            Format::Chat { .. } if may_switch && failure.wants_responses() => {
                Some(Format::Responses { encrypts: true })
            }
            Format::Responses { encrypts: true } if failure.lacks_encryption() => {
                Some(Format::Responses { encrypts: false })
            }
            Format::Responses { .. } if may_switch && failure.lacks_responses() => {
                Some(Format::Chat { with_reasoning: false })
            }
            _ => None,
        }
    }

    pub(super) fn json(&self, request: &Request, format: Format) -> Value {
        let mut body = format.body(&self.model, request, self.options.clone());
        if let Some(schema) = request.schema.as_ref().filter(|it| !self.has_refused(it)) {
            structured::add(&mut body, format, schema, &self.options);
        }
        body
    }

    fn has_refused(&self, schema: &Value) -> bool {
        crate::lock(&self.refused_schemas).contains(schema)
    }

    async fn send(
        &self,
        http: &reqwest::Client,
        request: &Request,
        format: Format,
    ) -> Result<Reply, ProviderError> {
        let body = &self.json(request, format);
        let endpoint = &self.endpoint;
        let post = || async move {
            match format {
                Format::Anthropic => anthropic::post(http, endpoint, body).await,
                Format::Responses { .. } => {
                    openai::post(http, endpoint, OpenAiApi::Responses, body).await
                }
                Format::Chat { .. } => openai::post(http, endpoint, OpenAiApi::Chat, body).await,
            }
        };
        let json = match endpoint.retrying(post).await {
            Ok(json) => json,
            Err(failure) => return failure.unparsed_call().map(bare_text).ok_or(failure),
        };
        let mut reply = format.read(&json)?;
        // Ollama calls a response complete even when the limit ended it.
        let limit = body["max_output_tokens"].as_u64();
        reply.cut_off |= limit.is_some_and(|limit| reply.usage.output_tokens >= limit);
        if endpoint.provider.dialect == Dialect::Ollama || ollama::wrote(&json) {
            let size = ollama::context_size(http, endpoint, &self.model).await;
            context::note_overflow(request, &mut reply, size);
            let says_how_it_ended = matches!(format, Format::Chat { .. });
            reply.cut_off |= !says_how_it_ended && has_open_fence(&reply.text);
        }
        context::note_missing_tokens(request, &mut reply);
        Ok(reply)
    }

    /// Sends a request, and once more without its schema if that may be what the server refuses.
    pub(super) async fn exchange(
        &self,
        http: &reqwest::Client,
        request: &Request,
    ) -> Result<Reply, ProviderError> {
        let schema = request.schema.as_ref().filter(|it| !self.has_refused(it));
        match (self.negotiate(http, request).await, schema) {
            (Err(failure), Some(schema)) if failure.may_be_about_the_schema() => {
                let reply =
                    self.negotiate(http, &Request { schema: None, ..request.clone() }).await?;
                let mut refused = crate::lock(&self.refused_schemas);
                refused.truncate(MAX_REFUSED_SCHEMAS - 1);
                refused.insert(0, schema.clone());
                Ok(reply)
            }
            (outcome, _) => outcome,
        }
    }

    /// Sends a request in the usual format, and then in each that the server asks for.
    async fn negotiate(
        &self,
        http: &reqwest::Client,
        request: &Request,
    ) -> Result<Reply, ProviderError> {
        let mut format = self.format();
        let mut refused: Vec<(Format, ProviderError)> = Vec::new();
        loop {
            let failure = match self.send(http, request, format).await {
                Ok(reply) if refused.is_empty() => return Ok(reply),
                Ok(reply) => {
                    *crate::lock(&self.learnt) = Some(format);
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let Some(next) = self.format_after(&failure, format) else { return Err(failure) };
            // Each points at the other, so the first refusal holds the cause.
            if let Some(index) = refused.iter().position(|(tried, _)| *tried == next) {
                return Err(refused.swap_remove(index).1);
            }
            refused.push((format, failure));
            format = next;
        }
    }
}

/// A reply in words, of which nothing else says whether it is whole.
pub(super) fn bare_text(text: String) -> Reply {
    Reply { cut_off: has_open_fence(&text), ..Reply::text(text) }
}
