//! OpenAI's chat API, and the many servers that speak it.

use std::time::Duration;

use async_openai::Client;
use async_openai::config::Config;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use secrecy::SecretString;
use serde_json::{Value, json};

use super::choose::variable;
use super::http::{self, Endpoint, Failure};
use super::{Message, Model, Reply, Request, ToolCall, Usage};
use crate::{Error, ErrorKind, Result};

const OPENAI: &str = "https://api.openai.com/v1";

/// A model behind OpenAI's chat API, or any server that speaks it.
///
/// ```
/// let model = standin::model::OpenAi::new("qwen3:8b")?.base_url("http://localhost:11434/v1")?;
/// # Ok::<(), standin::Error>(())
/// ```
#[derive(Clone)]
pub struct OpenAi {
    model: String,
    endpoint: Endpoint,
    http: reqwest::Client,
}

impl OpenAi {
    /// A model at OpenAI, with no key yet. The environment is not read.
    pub fn new(model: impl Into<String>) -> Result<Self> {
        Ok(Self {
            model: model.into(),
            endpoint: Endpoint::new(OPENAI, "OPENAI_API_KEY")?,
            http: http::client()?,
        })
    }

    pub(super) fn from_env(model: Option<&str>) -> Result<Self> {
        let name = model.map(str::to_owned).or_else(|| variable("OPENAI_API_MODEL"));
        let mut model = Self::new(name.unwrap_or_else(|| "gpt-5-mini".into()))?;
        model.endpoint.key = variable("OPENAI_API_KEY");
        match variable("OPENAI_API_BASE_URL").or_else(|| variable("OPENAI_BASE_URL")) {
            Some(url) => model.base_url(&url),
            None if model.endpoint.key.is_some() => Ok(model),
            None => Err(Error::new(
                ErrorKind::Config,
                "OPENAI_API_KEY is not set; set it, or set OPENAI_API_BASE_URL to a server that needs no key",
            )),
        }
    }

    /// Uses another server. The URL usually ends in `/v1`.
    pub fn base_url(mut self, url: &str) -> Result<Self> {
        self.endpoint.url = Endpoint::new(url, "")?.url;
        Ok(self)
    }

    /// Sets the key.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.endpoint.key = Some(key.into());
        self
    }

    /// Limits the wait for one reply. The default is 5 minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.endpoint.timeout = timeout;
        self
    }

    /// Limits the further tries after a rate limit, a server error or a lost connection. The default is 3.
    pub fn retries(mut self, retries: u32) -> Self {
        self.endpoint.retries = retries;
        self
    }

    fn json(&self, request: &Request) -> Value {
        let messages: Vec<Value> = request.messages.iter().map(message).collect();
        let mut body = json!({ "model": self.model, "messages": messages });
        if !request.tools.is_empty() {
            let function = |tool| json!({ "type": "function", "function": tool });
            body["tools"] = request.tools.iter().map(function).collect();
        }
        body
    }

    async fn post(&self, body: &Value) -> Result<Value, Failure> {
        // In place of the crate's retry layer, which obeys any Retry-After and loses statuses.
        let client = self.http.clone();
        let service = tower::service_fn(move |request: HttpRequestFactory| {
            let client = client.clone();
            async move {
                let failed = |failure: Failure| OpenAIError::Boxed(Box::new(failure));
                let response = client
                    .execute(request.build().await?)
                    .await
                    .map_err(|error| failed(error.into()))?;
                let json = http::read(response).await.map_err(failed)?;
                Ok::<reqwest::Response, OpenAIError>(::http::Response::new(json.to_string()).into())
            }
        });
        let server = Server(self.endpoint.clone(), SecretString::default());
        let client = Client::build(self.http.clone(), server).with_http_service(service);
        client.chat().create_byot(body).await.map_err(|error| match error {
            OpenAIError::Boxed(error) => error
                .downcast()
                .map_or_else(|other| Failure::Unreachable(other.to_string()), |own| *own),
            other => Failure::Unreachable(other.to_string()),
        })
    }
}

/// The crate's own configuration reads the environment, and panics on an odd key.
struct Server(Endpoint, SecretString);

impl Config for Server {
    fn headers(&self) -> HeaderMap {
        let bearer =
            self.0.key.as_ref().and_then(|key| HeaderValue::try_from(format!("Bearer {key}")).ok());
        let sensitive = |mut value: HeaderValue| {
            value.set_sensitive(true);
            (AUTHORIZATION, value)
        };
        bearer.map(sensitive).into_iter().collect()
    }

    fn url(&self, path: &str) -> String {
        let mut url = self.0.url.clone();
        url.set_path(&format!(
            "{}{path}",
            self.0.url.path().trim_end_matches('/').trim_end_matches(path)
        ));
        url.into()
    }

    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    fn api_base(&self) -> &str {
        self.0.url.as_str()
    }

    fn api_key(&self) -> &SecretString {
        &self.1
    }
}

impl Model for OpenAi {
    async fn reply(&self, request: &Request) -> Result<Reply> {
        let body = self.json(request);
        reply(&self.endpoint.send(|| self.post(&body)).await?)
    }

    fn body(&self, request: &Request) -> String {
        self.json(request).to_string()
    }
}

impl std::fmt::Debug for OpenAi {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OpenAi").field("model", &self.model).finish_non_exhaustive()
    }
}

fn message(message: &Message) -> Value {
    match message {
        Message::System(text) => json!({ "role": "system", "content": text }),
        Message::User(text) => json!({ "role": "user", "content": text }),
        Message::Tool { id, text } => {
            json!({ "role": "tool", "tool_call_id": id, "content": text })
        }
        Message::Assistant(reply) => replay(reply),
    }
}

/// An earlier reply as it came, since servers need their opaque fields back, with its calls mended.
fn replay(reply: &Reply) -> Value {
    let original = reply.original.clone().filter(Value::is_object);
    let mut message = original.unwrap_or_else(|| json!({ "content": reply.text }));
    let mend = |(index, call): (usize, &ToolCall)| {
        let mut sent = Some(message["tool_calls"][index].clone())
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}));
        let arguments =
            if call.arguments.is_object() { call.arguments.to_string() } else { "{}".into() };
        (sent["id"], sent["type"]) = (call.id.as_str().into(), "function".into());
        sent["function"] = json!({ "name": call.name, "arguments": arguments });
        sent
    };
    let calls: Vec<Value> = reply.calls.iter().enumerate().map(mend).collect();
    message["role"] = "assistant".into();
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    } else if let Some(fields) = message.as_object_mut() {
        fields.shift_remove("tool_calls");
        fields.insert("content".into(), reply.text.as_str().into());
    }
    message
}

fn reply(json: &Value) -> Result<Reply> {
    let choice = &json["choices"][0];
    let message = &choice["message"];
    if !message.is_object() {
        return Err(Error::new(
            ErrorKind::Model,
            "the server's answer holds no message; check the base URL and the model's name",
        ));
    }
    let text = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().or(message["refusal"].as_str()).unwrap_or_default().to_owned(),
    };
    let call = |call: &Value| {
        let arguments = &call["function"]["arguments"];
        let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        ToolCall::new(
            text(&call["id"]),
            text(&call["function"]["name"]),
            parsed.unwrap_or_else(|| arguments.clone()),
        )
    };
    let count = |pointer| json.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    Ok(Reply {
        text,
        calls: message["tool_calls"].as_array().into_iter().flatten().map(call).collect(),
        cut_off: choice["finish_reason"] == "length",
        usage: Usage {
            input_tokens: count("/usage/prompt_tokens"),
            cached_tokens: count("/usage/prompt_tokens_details/cached_tokens"),
            output_tokens: count("/usage/completion_tokens"),
        },
        original: Some(message.clone()),
    })
}
