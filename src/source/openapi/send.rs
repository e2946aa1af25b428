//! One request on the wire: credentials, redirects, retries and limits.

use std::sync::OnceLock;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::{CONTENT_TYPE, COOKIE, HeaderMap, LOCATION};
use reqwest::{Method as Verb, StatusCode};
use serde_json::Value;
use url::Url;

use super::OpenApi;
use super::operation::{is_json, is_text};
use super::request::Request;
use crate::source::secrets::Secrets;
use crate::text::clip;
use crate::web;
use crate::{ApiError, CallContext, Result, WriteOutcome};

const RETRIES: u32 = 2;
const REDIRECTS: usize = 5;
/// A server that asks for a longer wait is not waited for.
const MAX_WAIT: Duration = Duration::from_secs(10);

pub(super) struct Client {
    /// Made at the first call, since loading the certificates is slow.
    http: OnceLock<Result<reqwest::Client>>,
    headers: HeaderMap,
    query_key: Option<(String, String)>,
    secrets: Secrets,
    timeout: Duration,
    pub max_reply: usize,
}

pub(super) struct Response {
    status: StatusCode,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

enum SendError {
    /// Nothing reached the server.
    Unsent(String),
    Unanswered(String),
    TooLarge,
}

impl Client {
    pub fn new(
        source: &OpenApi,
        query_key: Option<(String, String)>,
        mut secrets: Secrets,
    ) -> Result<Self> {
        let headers = secrets.headers(&source.headers)?;
        Ok(Self {
            http: OnceLock::new(),
            headers,
            query_key,
            secrets,
            timeout: source.timeout,
            max_reply: source.max_reply,
        })
    }

    pub async fn download(&self, url: Url) -> Result<Vec<u8>, ApiError> {
        let request = Request { verb: Verb::GET, url, headers: HeaderMap::new(), body: None };
        Ok(self.send(request, true).await?.bytes)
    }

    /// A successful response. Only a read is ever sent twice.
    pub async fn send(&self, mut request: Request, reads: bool) -> Result<Response, ApiError> {
        let home = request.url.origin();
        let mut tries = 0;
        let mut redirects = 0..REDIRECTS;
        let mut is_write = !reads;
        loop {
            let outcome = self.once(&request, request.url.origin() == home).await;
            if let Ok(Response { status, headers, .. }) = &outcome
                && let Some(target) =
                    headers.get(LOCATION).and_then(|it| request.url.join(it.to_str().ok()?).ok())
                && (status.is_redirection() && !is_write || *status == StatusCode::SEE_OTHER)
                && redirects.next().is_some()
            {
                if *status == StatusCode::SEE_OTHER || target.origin() != home {
                    request.verb = Verb::GET;
                    request.body = None;
                    request.headers.remove(CONTENT_TYPE);
                }
                request.url = target;
                is_write = false;
                continue;
            }
            let backoff = Duration::from_millis(200 << tries);
            let wait = match &outcome {
                Ok(it) if matches!(it.status.as_u16(), 429 | 500 | 502..=504) => {
                    Some(web::retry_after(&it.headers).unwrap_or(backoff))
                }
                Err(SendError::Unsent(_) | SendError::Unanswered(_)) => Some(backoff),
                _ => None,
            };
            match wait.filter(|wait| !is_write && tries < RETRIES && *wait <= MAX_WAIT) {
                Some(wait) => tokio::time::sleep(wait).await,
                // A write that has pointed to its result may have happened, whatever came next.
                None if !reads && !is_write => {
                    return self.conclude(outcome).map_err(|error| {
                        ApiError::unknown_outcome(format!(
                            "the reply that it pointed to could not be read: {}",
                            error.message()
                        ))
                    });
                }
                None => return self.conclude(outcome),
            }
            tries += 1;
        }
    }

    fn conclude(&self, outcome: Result<Response, SendError>) -> Result<Response, ApiError> {
        let unanswered =
            |why| ApiError::new("network", format!("no answer came from the server: {why}"));
        Err(match outcome {
            Ok(response) if response.status.is_success() => return Ok(response),
            Ok(Response { status, bytes, .. }) => {
                let said = clip(self.secrets.hide(&String::from_utf8_lossy(&bytes)).trim(), 1000);
                ApiError::new("http", format!("{status}: {said}")).with_status(status.as_u16())
            }
            Err(SendError::TooLarge) => {
                let most = self.max_reply >> 20;
                let message =
                    format!("the reply is larger than {most} MB; ask for less, or raise max_reply");
                ApiError::new("too_large", message).with_outcome(WriteOutcome::Unknown)
            }
            Err(SendError::Unanswered(why)) => unanswered(why).with_outcome(WriteOutcome::Unknown),
            Err(SendError::Unsent(why)) => unanswered(why).with_outcome(WriteOutcome::NotSent),
        })
    }

    async fn once(&self, request: &Request, is_home: bool) -> Result<Response, SendError> {
        let http = self
            .http
            .get_or_init(web::client)
            .as_ref()
            .map_err(|error| SendError::Unsent(error.to_string()))?;
        let Request { verb, mut url, mut headers, body } = request.clone();
        if is_home {
            for (name, value) in &self.headers {
                _ = if name == COOKIE {
                    headers.append(name, value.clone())
                } else {
                    headers.insert(name, value.clone()).is_some()
                };
            }
            if let Some((name, key)) = self
                .query_key
                .as_ref()
                .filter(|(name, _)| url.query_pairs().all(|(own, _)| own != **name))
            {
                url.query_pairs_mut().append_pair(name, key);
            }
        } else {
            headers.remove(COOKIE);
        }
        // Some servers refuse a POST that states no length.
        let body = body.or_else(|| (!verb.is_safe()).then(Vec::new));
        let builder = http.request(verb, url).headers(headers).timeout(self.timeout);
        let failed = |error: reqwest::Error| match error.is_connect() || error.is_builder() {
            true => SendError::Unsent(web::cause(error)),
            false => SendError::Unanswered(web::cause(error)),
        };
        let mut response = body
            .into_iter()
            .fold(builder, reqwest::RequestBuilder::body)
            .send()
            .await
            .map_err(failed)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > self.max_reply {
                return Err(SendError::TooLarge);
            }
        }
        Ok(Response { status: response.status(), headers: response.headers().clone(), bytes })
    }

    /// JSON as it is, text as text, and anything else in base64. `expected` is what the document promises.
    pub fn value(
        &self,
        response: &Response,
        expected: Option<&str>,
        context: &CallContext,
    ) -> Value {
        let media = response
            .headers
            .get(CONTENT_TYPE)
            .and_then(|it| it.to_str().ok())
            .unwrap_or("text/plain")
            .to_lowercase();
        let bytes = response.bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&response.bytes);
        let mislabelled = expected.is_none_or(is_json)
            && bytes.trim_ascii_start().first().is_some_and(|it| b"{[".contains(it));
        let mut value = match (is_json(&media) || mislabelled)
            .then(|| serde_json::from_slice(bytes).ok())
            .flatten()
        {
            Some(json) => json,
            None if bytes.is_empty() => Value::Null,
            None if is_text(&media) => {
                standin_core::text::decode_reply(&response.bytes, &media).into()
            }
            None => BASE64_STANDARD.encode(&response.bytes).into(),
        };
        self.secrets.hide_in(&mut value, context);
        value
    }
}
