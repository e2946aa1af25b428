//! What every model behind HTTP shares: timeouts, retries, and errors that say what to do.

use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::{Error, ErrorKind, Result};

const MAX_REPLY: usize = 32 << 20;
/// A server that asks for a longer wait is not waited for.
const MAX_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(super) struct Endpoint {
    pub url: Option<reqwest::Url>,
    pub key: Option<String>,
    /// The variable that the key is usually in.
    pub key_name: &'static str,
    pub timeout: Duration,
    pub retries: u32,
}

/// A request that got no good answer.
#[derive(Debug)]
pub(super) enum Failure {
    Status { status: u16, body: String, retry_after: Option<Duration> },
    Unreachable(String),
    TimedOut,
    NoMessage,
}

impl Failure {
    /// As Ollama, llama.cpp, vLLM, OpenRouter, DeepSeek, Groq and Gemini say it.
    pub fn lacks_tools(&self) -> bool {
        const SIGNS: [&str; 8] = [
            "not support tool",
            "--jinja",
            "--enable-auto-tool-choice",
            "that support tool use",
            "not support function calling",
            "tool calling` is not supported",
            "function calling is not enabled",
            "tools is not supported",
        ];
        matches!(self, Self::Status { body, .. } if SIGNS.iter().any(|sign| body.to_lowercase().contains(sign)))
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the request failed")
    }
}

impl std::error::Error for Failure {}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable(crate::web::cause(error))
    }
}

/// The JSON of a successful response.
pub(super) async fn read(mut response: reqwest::Response) -> Result<Value, Failure> {
    let retry_after = crate::web::retry_after(response.headers());
    let (status, mut body) = (response.status().as_u16(), Vec::new());
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY {
            return Err(Failure::Status {
                status,
                body: "its reply is larger than 32 MB".into(),
                retry_after,
            });
        }
    }
    match serde_json::from_slice::<Value>(&body) {
        Ok(json) if (200..300).contains(&status) && json.is_object() && json["error"].is_null() => {
            Ok(json)
        }
        _ => Err(Failure::Status {
            status,
            body: String::from_utf8_lossy(&body).into_owned(),
            retry_after,
        }),
    }
}

impl Endpoint {
    pub fn new(url: &str, key_name: &'static str) -> Self {
        Self {
            url: url.parse().ok(),
            key: None,
            key_name,
            timeout: Duration::from_secs(300),
            retries: 3,
        }
    }

    pub fn check(&self) -> Result<()> {
        let message = if self.url.is_none() {
            "this provider has no usual address; give yours with `base_url`".into()
        } else if self
            .key
            .as_ref()
            .is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            format!(
                "the key holds a space, a line break or a non-ASCII character; check {}",
                self.key_name
            )
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Config, message))
    }

    /// The URL of a route. The base may have a query, or end in that route already.
    pub fn at(&self, route: &str) -> String {
        let with_route = |mut url: reqwest::Url| {
            url.set_path(&format!(
                "{}{route}",
                url.path().trim_end_matches('/').trim_end_matches(route)
            ));
            url.into()
        };
        self.url.clone().map(with_route).unwrap_or_default()
    }

    /// The header that carries the key, if there is one.
    pub fn headers(&self, name: &'static str, prefix: &str) -> HeaderMap {
        let value =
            self.key.as_ref().and_then(|key| HeaderValue::try_from(format!("{prefix}{key}")).ok());
        let sensitive = |mut value: HeaderValue| {
            value.set_sensitive(true);
            (HeaderName::from_static(name), value)
        };
        value.map(sensitive).into_iter().collect()
    }

    /// Tries `attempt` until it works or is not worth another try.
    pub async fn send<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T, Failure> {
        let mut tries = 0;
        loop {
            let failure = match tokio::time::timeout(self.timeout, attempt()).await {
                Ok(Ok(json)) => return Ok(json),
                Ok(Err(failure)) => failure,
                Err(_) => Failure::TimedOut,
            };
            let backoff = Duration::from_millis(400 << tries.min(6));
            match wait_after(&failure, backoff).filter(|_| tries < self.retries) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return Err(failure),
            }
            tries += 1;
        }
    }

    pub fn explain(&self, failure: &Failure) -> String {
        let server =
            self.url.as_ref().map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        let (status, body) = match failure {
            Failure::Unreachable(why) => {
                return format!(
                    "cannot reach the model at {server}: {why}; check the address, and that the server runs"
                );
            }
            Failure::TimedOut => {
                return format!(
                    "the model at {server} did not answer within {:?}; to wait longer, raise --model-timeout (Remote::timeout)",
                    self.timeout
                );
            }
            Failure::NoMessage => {
                return format!(
                    "the answer of {server} holds no message; check the base URL and the model's name"
                );
            }
            Failure::Status { status, body, .. } => (*status, body),
        };
        let advice = match status {
            401 | 403 => format!("; check {}", self.key_name),
            404 => "; check the model's name and the base URL, which usually ends in /v1".into(),
            200..=399 => "; that is no chat reply, so check the base URL".into(),
            _ if is_too_long(body) => "; the prompt is longer than the model's context, so use fewer sources or a larger context".into(),
            _ => String::new(),
        };
        let mut said = server_message(body);
        if let Some(key) = self.key.as_ref().filter(|key| key.len() > 3) {
            said = said.replace(key, "[key]");
        }
        format!(
            "the model at {server} answered {status}: {}{advice}",
            &said[..said.floor_char_boundary(500)]
        )
    }
}

fn wait_after(failure: &Failure, backoff: Duration) -> Option<Duration> {
    match failure {
        Failure::Unreachable(_) => Some(backoff),
        Failure::Status { status: 408 | 409 | 429 | 500..=599, body, retry_after }
            if !is_spent(body) && !is_too_long(body) && !failure.lacks_tools() =>
        {
            Some(retry_after.unwrap_or(backoff)).filter(|wait| *wait <= MAX_WAIT)
        }
        Failure::Status { .. } | Failure::TimedOut | Failure::NoMessage => None,
    }
}

/// A quota that no short wait refills.
fn is_spent(body: &str) -> bool {
    ["insufficient_quota", "PerDay", "per day", "per-day", "credit balance"]
        .iter()
        .any(|words| body.contains(words))
}

fn is_too_long(body: &str) -> bool {
    let body = body.to_lowercase().replace('_', " ");
    [
        "context length",
        "context size",
        "context window",
        "prompt is too long",
        "request too large",
        "exceeds the maximum number of tokens",
    ]
    .iter()
    .any(|words| body.contains(words))
}

fn server_message(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let json = json.get(0).unwrap_or(&json);
    let message = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]];
    message
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or(body)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}
