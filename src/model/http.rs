//! What every model behind HTTP shares: timeouts, retries, and errors that say what to do.

use std::time::Duration;

use serde_json::Value;

use crate::{Error, ErrorKind, Result};

const MAX_REPLY: usize = 32 << 20;
/// A server that asks for a longer wait is not waited for.
const MAX_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(super) struct Endpoint {
    pub url: reqwest::Url,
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
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the request failed")
    }
}

impl std::error::Error for Failure {}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |&error| error.source());
        Self::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
    }
}

/// A client that follows no redirect, which could carry the key and the prompt elsewhere.
pub(super) fn client() -> Result<reqwest::Client> {
    let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    let built = builder.connect_timeout(Duration::from_secs(15)).build();
    built.map_err(|error| Error::new(ErrorKind::Config, format!("cannot set up HTTP: {error}")))
}

/// The JSON of a successful response.
pub(super) async fn read(mut response: reqwest::Response) -> Result<Value, Failure> {
    let seconds = response
        .headers()
        .get("retry-after")
        .and_then(|value| value.to_str().ok()?.trim().parse().ok());
    let retry_after =
        seconds.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::ZERO));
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
    pub fn new(url: &str, key_name: &'static str) -> Result<Self> {
        let parsed =
            reqwest::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let wrong = || {
            Error::new(
                ErrorKind::Config,
                "the model's base URL must be a URL that starts with http:// or https://",
            )
        };
        Ok(Self {
            url: parsed.ok_or_else(wrong)?,
            key: None,
            key_name,
            timeout: Duration::from_secs(300),
            retries: 3,
        })
    }

    /// Tries `attempt` until it works or is not worth another try.
    pub async fn send<F: Future<Output = Result<Value, Failure>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<Value> {
        if self.key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            let message = format!(
                "the key holds a space, a line break or a non-ASCII character; check {}",
                self.key_name
            );
            return Err(Error::new(ErrorKind::Config, message));
        }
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
                None => return Err(Error::new(ErrorKind::Model, self.explain(&failure))),
            }
            tries += 1;
        }
    }

    fn explain(&self, failure: &Failure) -> String {
        let server = self.url.origin().ascii_serialization();
        let (status, body) = match failure {
            Failure::Unreachable(why) => {
                return format!(
                    "cannot reach the model at {server}: {why}; check the address, and that the server runs"
                );
            }
            Failure::TimedOut => {
                return format!("the model at {server} did not answer within {:?}", self.timeout);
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
            if !body.contains("insufficient_quota") && !is_too_long(body) =>
        {
            Some(retry_after.unwrap_or(backoff)).filter(|wait| *wait <= MAX_WAIT)
        }
        Failure::Status { .. } | Failure::TimedOut => None,
    }
}

fn is_too_long(body: &str) -> bool {
    let body = body.to_lowercase().replace('_', " ");
    ["context length", "context size", "context window", "prompt is too long"]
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
