//! A model behind HTTP.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Map, Value};

use super::choose::variable;
use super::http::Endpoint;
use super::providers::{Dialect, Provider};
use super::{Message, Model, Protocol, Reply, Request, anthropic, openai};
use crate::{Error, ErrorKind, Result};

/// Code and prose come to 3 or 4 visible characters a token. At this many, some were never read.
const MOST_PER_TOKEN: usize = 6;

/// A model on a server that speaks OpenAI's chat API or Anthropic's Messages API.
///
/// ```
/// use standin::model::Remote;
///
/// let model = Remote::new("ollama:qwen3:8b")?
///     .base_url("http://localhost:11434/v1")?
///     .options(serde_json::json!({ "temperature": 0 }))?;
/// # Ok::<(), standin::Error>(())
/// ```
#[derive(Clone)]
pub struct Remote {
    dialect: Dialect,
    model: String,
    endpoint: Endpoint,
    options: Map<String, Value>,
    /// Cleared once the server says that it has none.
    tools: Arc<AtomicBool>,
    /// Made at the first request, for the address that is set by then.
    http: std::sync::OnceLock<Result<reqwest::Client>>,
}

fn config(message: String) -> Error {
    Error::new(ErrorKind::Config, message)
}

impl Remote {
    /// `PROVIDER:MODEL`, at the provider's usual address and with no key. The environment is not read.
    ///
    /// The providers are `openai`, `anthropic`, `azure`, `gemini`, `groq`, `deepseek`,
    /// `openrouter`, `ollama`, `llamacpp` and `vllm`.
    pub fn new(name: &str) -> Result<Self> {
        let (provider, model) = Provider::of(name)?;
        let model = model.or(provider.model);
        let model =
            model.ok_or_else(|| config(format!("name the model too: `{}:NAME`", provider.name)))?;
        Ok(Self {
            dialect: provider.dialect,
            model: model.into(),
            endpoint: Endpoint::new(provider.url, provider.key),
            options: Map::new(),
            tools: Arc::new(true.into()),
            http: Default::default(),
        })
    }

    /// The same, with the key and the address that the provider's variables give.
    pub fn from_env(name: &str) -> Result<Self> {
        let (provider, model) = Provider::of(name)?;
        let usual = provider.model_variable.and_then(variable).filter(|_| model.is_none());
        let mut remote =
            Self::new(&usual.map_or(name.into(), |model| format!("{}:{model}", provider.name)))?;
        remote.endpoint.key = variable(provider.key);
        let Provider { key, url_variables: [url, ..], .. } = provider else { return Ok(remote) };
        match provider.url_variables.iter().find_map(|name| variable(name)) {
            Some(url) => remote.base_url(&provider.complete(&url)),
            None if provider.url.is_empty() => {
                Err(config(format!("{url} is not set; set it to your server's address")))
            }
            None if remote.endpoint.key.is_some() || provider.url.starts_with("http:") => {
                Ok(remote)
            }
            None => Err(config(format!(
                "{key} is not set; set it, or set {url} to a server that needs no key"
            ))),
        }
    }

    /// Uses another server. The URL usually ends in `/v1`, but not for Anthropic's API.
    pub fn base_url(mut self, url: &str) -> Result<Self> {
        let url = crate::web::url(url);
        let wrong = || {
            config("the model's base URL must be a URL that starts with http:// or https://".into())
        };
        (self.endpoint.url, self.http) = (Some(url.ok_or_else(wrong)?), Default::default());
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

    /// Adds the fields of a JSON object to every request. A null takes a field away.
    pub fn options(mut self, options: Value) -> Result<Self> {
        let Value::Object(options) = options else {
            return Err(config(
                r#"the model's options must be a JSON object, such as {"temperature": 0}"#.into(),
            ));
        };
        if let Some(own) = ["messages", "system", "tools", "stream"]
            .into_iter()
            .find(|it| options.contains_key(*it))
        {
            return Err(config(format!("the option `{own}` is standin's to set; leave it out")));
        }
        self.options.extend(options);
        Ok(self)
    }

    /// Asks for fenced code in place of tool calls. A server that refuses tools gets this by itself.
    pub fn without_tools(self) -> Self {
        Self { tools: Arc::new(false.into()), ..self }
    }

    fn json(&self, request: &Request) -> Value {
        let mut body = match self.dialect {
            Dialect::Anthropic => anthropic::body(&self.model, request),
            Dialect::OpenAi | Dialect::Azure => openai::body(&self.model, request),
        };
        if let Some(fields) = body.as_object_mut() {
            fields.extend(self.options.clone());
            fields.retain(|_, value| !value.is_null());
        }
        body
    }
}

impl Model for Remote {
    async fn reply(&self, request: &Request) -> Result<Reply> {
        let http = self
            .http
            .get_or_init(|| crate::web::client_for(self.endpoint.url.as_ref()))
            .as_ref()
            .map_err(Clone::clone)?;
        let (body, endpoint) = (self.json(request), &self.endpoint);
        endpoint.check()?;
        let answer = match self.dialect {
            Dialect::Anthropic => endpoint.send(|| anthropic::reply(http, endpoint, &body)).await,
            dialect => endpoint.send(|| openai::reply(http, endpoint, dialect, &body)).await,
        };
        let mut reply = answer.map_err(|failure| {
            if !request.tools.is_empty() && failure.lacks_tools() {
                self.tools.store(false, Ordering::Relaxed);
            }
            Error::new(ErrorKind::Model, endpoint.explain(&failure))
        })?;
        reply.warning = truncation(request, reply.usage.input_tokens);
        Ok(reply)
    }

    fn body(&self, request: &Request) -> String {
        self.json(request).to_string()
    }

    fn protocol(&self) -> Protocol {
        if self.tools.load(Ordering::Relaxed) { Protocol::Tools } else { Protocol::Fence }
    }

    fn name(&self) -> String {
        self.model.clone()
    }
}

/// Ollama drops the start of a prompt that does not fit, and only its count of tokens shows that.
fn truncation(request: &Request, tokens: u64) -> Option<String> {
    let visible = |message: &Message| match message {
        Message::System(text) | Message::User(text) => {
            text.chars().filter(|c| !c.is_whitespace()).count()
        }
        _ => 0,
    };
    let sent: usize = request.messages.iter().map(visible).sum();
    (tokens >= 256 && (sent / MOST_PER_TOKEN) as u64 > tokens).then(|| {
        format!(
            "the model's server counted {tokens} tokens in a prompt of {sent} characters, so it probably cut the prompt; give it a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)"
        )
    })
}

impl std::fmt::Debug for Remote {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Remote").field("model", &self.model).finish_non_exhaustive()
    }
}
