//! A model behind HTTP.

mod anthropic;
mod chat;
mod context;
mod endpoint;
mod error;
mod format;
mod listing;
mod ollama;
mod openai;
mod providers;
mod relayed;
mod responses;
mod structured;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::{Map, Value};

use super::choose::variable;
use super::{Model, Protocol, Reply, Request};
use crate::{Error, ErrorKind, Reason, Remedy, Result, Setting};
use endpoint::Endpoint;
use error::ProviderError;
use format::Format;
pub use openai::OpenAiApi;
use providers::Provider;
pub use relayed::{BodyFormat, Relayed};

/// Stands where a server refuses empty text.
const FILLER: &str = "…";

/// A model on a server that speaks OpenAI's Responses or Chat Completions API, or Anthropic's Messages API.
///
/// ```
/// use standin::model::Remote;
///
/// let model = Remote::new("ollama:qwen3:8b")?
///     .base_url("http://localhost:11434/v1")?
///     .header("X-Team", "billing")?
///     .options(serde_json::json!({ "temperature": 0 }))?;
/// # Ok::<(), standin::Error>(())
/// ```
#[derive(Clone)]
pub struct Remote {
    model: String,
    endpoint: Endpoint,
    options: Map<String, Value>,
    /// The user's choice, which no server overrides.
    api: Option<OpenAiApi>,
    /// Cleared once the server says that it has none.
    tools: Arc<AtomicBool>,
    /// The format that the server has asked for in place of the usual one, and has answered.
    learnt: Arc<Mutex<Option<Format>>>,
    /// The latest schemas of replies that the server would not take.
    refused_schemas: Arc<Mutex<Vec<Value>>>,
    /// Made at the first request, for the address that is set by then.
    http: OnceLock<Result<reqwest::Client>>,
}

fn config(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}

/// A field's text, or none if it holds anything else.
fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

/// A field's elements, or none if it is no list.
fn items(field: &Value) -> std::slice::Iter<'_, Value> {
    field.as_array().map(|list| list.iter()).unwrap_or_default()
}

/// Where a server does not say how a reply ended, this is the only sign that it was cut off.
fn has_open_fence(text: &str) -> bool {
    text.matches("```").count() % 2 == 1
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
            model: model.into(),
            endpoint: Endpoint::new(provider),
            options: Map::new(),
            api: None,
            tools: Arc::new(true.into()),
            learnt: Arc::default(),
            refused_schemas: Arc::default(),
            http: OnceLock::new(),
        })
    }

    /// The same, with the key, the address and the headers that the provider's variables give.
    pub fn from_env(name: &str) -> Result<Self> {
        let (provider, model) = Provider::of(name)?;
        let usual = provider.model_variable.and_then(variable).filter(|_| model.is_none());
        let mut remote =
            Self::new(&usual.map_or(name.into(), |model| format!("{}:{model}", provider.name)))?;
        remote.endpoint.read_env()?;
        let Provider { key, url_variables: [url, ..], .. } = provider else { return Ok(remote) };
        match provider.url_variables.iter().find_map(|name| variable(name)) {
            Some(url) => remote.base_url(&provider.complete(&url)),
            None if provider.url.is_empty() => {
                Err(config(format!("{url} is not set; set it to your server's address")))
            }
            None if remote.endpoint.has_credential() || provider.url.starts_with("http:") => {
                Ok(remote)
            }
            None => Err(config(format!(
                "{key} is not set; set it, or set {url} to a server that needs no key"
            ))),
        }
    }

    /// Uses another server. The URL usually ends in `/v1`, but not for Anthropic's API.
    pub fn base_url(mut self, url: &str) -> Result<Self> {
        let wrong =
            || config("the model's base URL must be a URL that starts with http:// or https://");
        self.endpoint.url = Some(crate::web::url(url).ok_or_else(wrong)?);
        Ok(Self {
            learnt: Arc::default(),
            refused_schemas: Arc::default(),
            http: OnceLock::new(),
            ..self
        })
    }

    /// Sets the key.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.endpoint.key = Some(key.into());
        self
    }

    /// Sends a header with every request. It replaces any of the same name, the key's too.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self> {
        self.endpoint.set_header(name, value, "a header for the model")?;
        Ok(self)
    }

    /// Chooses between OpenAI's two APIs. It has no effect on Anthropic's.
    ///
    /// By default OpenAI's and Azure's own hosts get Responses, and any other server gets Chat
    /// Completions until it asks for Responses.
    pub fn api(self, api: OpenAiApi) -> Self {
        Self { api: Some(api), learnt: Arc::default(), ..self }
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
    ///
    /// Those of Chat Completions, such as `max_tokens`, are renamed for the Responses API.
    pub fn options(mut self, options: Value) -> Result<Self> {
        let Value::Object(options) = options else {
            return Err(config(
                r#"the model's options must be a JSON object, such as {"temperature": 0}"#,
            ));
        };
        if let Some(own) = ["messages", "input", "system", "tools", "stream"]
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
}

impl Model for Remote {
    async fn reply(&self, request: &Request) -> Result<Reply> {
        let endpoint = &self.endpoint;
        let http = self.http.get_or_init(|| crate::web::client_for(endpoint.url.as_ref()));
        let http = http.as_ref().map_err(Clone::clone)?;
        endpoint.check()?;
        let failure = match self.exchange(http, request).await {
            Ok(reply) => return Ok(reply),
            Err(failure) => failure,
        };
        if !request.tools.is_empty() && failure.lacks_tools() {
            self.tools.store(false, Ordering::Relaxed);
        }
        let mut advice = None;
        if failure.may_be_about_the_model() {
            advice = listing::advice(http, endpoint, &self.model).await;
        }
        let error = Error::new(ErrorKind::Model, failure.explain(endpoint, advice));
        let remedy = matches!(failure, ProviderError::TimedOut)
            .then_some(Remedy::Raise(Setting::ModelTimeout));
        let reason = failure.is_too_long().then_some(Reason::PromptTooLong);
        Err(error.with_model_fault(failure.fault()).with_remedy(remedy).with_reason(reason))
    }

    fn body(&self, request: &Request) -> String {
        self.json(request, self.format()).to_string()
    }

    fn protocol(&self) -> Protocol {
        if self.tools.load(Ordering::Relaxed) { Protocol::Tools } else { Protocol::Fence }
    }

    fn name(&self) -> String {
        self.model.clone()
    }

    fn host(&self) -> Option<String> {
        self.endpoint.origin().split_once("://").map(|(_, host)| host.to_owned())
    }
}

impl std::fmt::Debug for Remote {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Remote").field("model", &self.model).finish_non_exhaustive()
    }
}
