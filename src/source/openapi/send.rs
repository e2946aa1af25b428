//! One request on the wire: credentials, redirects, retries and limits.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, COOKIE, HeaderMap, LOCATION};
use reqwest::{Method as Verb, StatusCode};
use url::Url;

use super::OpenApi;
use super::request::Request;
use super::scheme::Place;
use super::security::{Authorization, Signature};
use super::tokens::Tokens;
use crate::source::secrets::Secrets;
use crate::text::clip;
use crate::web;
use crate::{ApiError, Result, WriteOutcome};

const RETRIES: u32 = 2;
const REDIRECTS: usize = 5;
/// A server that asks for a longer wait is not waited for.
const MAX_WAIT: Duration = Duration::from_secs(10);

pub(super) struct Client {
    /// Made at the first call, since loading the certificates is slow.
    http: OnceLock<Result<reqwest::Client>>,
    headers: HeaderMap,
    pub tokens: Tokens,
    pub secrets: Secrets,
    pub timeout: Duration,
    max_reply: usize,
}

/// The credentials of one request.
#[derive(Default)]
pub(super) struct Signed {
    headers: HeaderMap,
    query: Vec<(String, String)>,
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

impl Response {
    pub fn media(&self) -> &str {
        self.headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or("text/plain")
    }

    pub fn text(&self) -> String {
        standin_core::text::decode_reply(&self.bytes, self.media())
    }
}

impl Client {
    pub fn new(source: &OpenApi) -> Result<Self> {
        let secrets = Secrets::default();
        source.secrets.iter().for_each(|secret| secrets.add(secret));
        Ok(Self {
            http: OnceLock::new(),
            headers: secrets.headers(&source.headers)?,
            tokens: Tokens::new(source.credentials.oauth.clone().unwrap_or_default()),
            secrets,
            timeout: source.timeout,
            max_reply: source.max_reply,
        })
    }

    pub fn http(&self) -> Result<&reqwest::Client, String> {
        self.http.get_or_init(web::client).as_ref().map_err(ToString::to_string)
    }

    /// With a signature, it is sent the source's headers too.
    pub async fn download(
        &self,
        url: Url,
        signature: Option<&Signature>,
    ) -> Result<String, ApiError> {
        let request = Request { verb: Verb::GET, url, headers: HeaderMap::new(), body: None };
        let signed = signature.map(|it| self.signed(it, None)).transpose()?;
        Ok(self.send_signed(request, true, &signed.unwrap_or_default()).await?.text())
    }

    /// A successful response. A write is sent again only with a new token, after its server has refused the old one.
    pub async fn send(
        &self,
        request: Request,
        reads: bool,
        signature: &Signature,
    ) -> Result<Response, ApiError> {
        let is_refused = |error: &ApiError| error.status() == Some(401);
        let Some(Authorization::Token(grant)) = &signature.authorization else {
            let sent = self.send_signed(request, reads, &self.signed(signature, None)?).await;
            return sent.map_err(|error| match (&signature.lacking, error.status()) {
                (Some(needs), Some(status @ (401 | 403))) => {
                    let message = format!(
                        "{}; it needs {needs}, which its source was not given",
                        error.message()
                    );
                    ApiError::new("http", message).with_status(status)
                }
                _ => error,
            });
        };
        let mut rejected = None;
        loop {
            let token = self.tokens.get(self, grant, rejected.as_deref()).await;
            let token = token.map_err(|it| {
                ApiError::new("sign_in", it.message).with_outcome(WriteOutcome::NotSent)
            })?;
            let signed = self.signed(signature, Some(&token))?;
            match self.send_signed(request.clone(), reads, &signed).await {
                Err(error) if is_refused(&error) && rejected.is_none() => rejected = Some(token),
                sent => return sent,
            }
        }
    }

    pub fn signed(&self, signature: &Signature, token: Option<&str>) -> Result<Signed, ApiError> {
        let mut headers = Vec::new();
        let mut query = Vec::new();
        let authorization = match &signature.authorization {
            Some(Authorization::Fixed(value)) => Some(value.clone()),
            _ => token.map(|token| format!("Bearer {token}")),
        };
        headers.extend(authorization.map(|value| (AUTHORIZATION.to_string(), value)));
        for key in &signature.keys {
            match key.place {
                Place::Header => headers.push((key.name.clone(), key.value.clone())),
                Place::Cookie => {
                    headers.push((COOKIE.to_string(), format!("{}={}", key.name, key.value)))
                }
                Place::Query => query.push((key.name.clone(), key.value.clone())),
            }
        }
        let unusable = |error| ApiError::fatal(error).with_outcome(WriteOutcome::NotSent);
        let mut all = self.headers.clone();
        add_headers(&mut all, &self.secrets.headers(&headers).map_err(unusable)?);
        Ok(Signed { headers: all, query })
    }

    /// Only a read is tried again.
    async fn send_signed(
        &self,
        mut request: Request,
        reads: bool,
        signed: &Signed,
    ) -> Result<Response, ApiError> {
        let home = request.url.origin();
        let mut tries = 0;
        let mut redirects = 0..REDIRECTS;
        let mut is_write = !reads;
        loop {
            let outcome =
                self.once(&request, Some(signed).filter(|_| request.url.origin() == home)).await;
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
            Ok(response @ Response { status, .. }) => {
                let said = clip(self.secrets.hide(&response.text()).trim(), 1000);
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

    /// `signed` is there only for the server that the credentials are for.
    async fn once(
        &self,
        request: &Request,
        signed: Option<&Signed>,
    ) -> Result<Response, SendError> {
        let http = self.http().map_err(SendError::Unsent)?;
        let Request { verb, mut url, mut headers, body } = request.clone();
        match signed {
            Some(signed) => {
                add_headers(&mut headers, &signed.headers);
                signed.query.iter().for_each(|(name, key)| set_in_query(&mut url, name, key));
            }
            None => _ = headers.remove(COOKIE),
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
        let bytes = read_body(&mut response, self.max_reply).await.map_err(failed)?;
        let bytes = bytes.ok_or(SendError::TooLarge)?;
        Ok(Response { status: response.status(), headers: response.headers().clone(), bytes })
    }
}

/// A header replaces one of its name, but cookies add up.
fn add_headers(headers: &mut HeaderMap, more: &HeaderMap) {
    for (name, value) in more {
        if name == COOKIE {
            headers.append(name, value.clone());
        } else {
            headers.insert(name, value.clone());
        }
    }
}

/// A link to the next page may have the key already, or the mark that hid it.
fn set_in_query(url: &mut Url, name: &str, key: &str) {
    let start = format!("{}=", super::style::encode(name));
    let pair = format!("{start}{}", super::style::encode(key));
    let others = url.query().unwrap_or_default().split('&');
    let pairs: Vec<&str> =
        others.filter(|it| !it.is_empty() && !it.starts_with(&start)).chain([&*pair]).collect();
    url.set_query(Some(&pairs.join("&")));
}

/// None if it is longer than `most`.
pub(super) async fn read_body(
    response: &mut reqwest::Response,
    most: usize,
) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > most {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}
