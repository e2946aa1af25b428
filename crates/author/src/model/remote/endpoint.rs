//! A model's server: its address, its credentials, and how long it is waited for.

use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::config;
use super::error::ProviderError;
use super::providers::{Dialect, Provider};
use crate::Result;
use crate::model::choose::variable;

const MAX_REPLY: usize = 32 << 20;
/// For what is only looked up beside a reply, such as the list of models.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);
/// Routes that a base URL may end in already.
const ROUTES: [&str; 3] = ["/chat/completions", "/responses", "/v1/messages"];

#[derive(Clone)]
pub(super) struct Endpoint {
    pub provider: &'static Provider,
    pub url: Option<Url>,
    pub key: Option<String>,
    /// The user's own.
    headers: HeaderMap,
    pub timeout: Duration,
    pub retries: u32,
}

/// The JSON of a successful response.
pub(super) async fn read(mut response: reqwest::Response) -> Result<Value, ProviderError> {
    let retry_after = crate::web::retry_after(response.headers());
    let status = response.status().as_u16();
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY {
            return Err(ProviderError::of_response(
                status,
                "its reply is larger than 32 MB",
                retry_after,
            ));
        }
    }
    match serde_json::from_slice::<Value>(&body) {
        // OpenRouter has sent its 200 by the time that the provider behind it fails.
        Ok(json) if json["choices"][0]["error"].is_object() => {
            let choice = &json["choices"][0];
            let status = if choice["error"]["code"].is_u64() { status } else { 502 };
            Err(ProviderError::of_response(status, &choice.to_string(), retry_after))
        }
        Ok(json) if (200..300).contains(&status) && json.is_object() && json["error"].is_null() => {
            Ok(json)
        }
        _ => Err(ProviderError::of_response(status, &String::from_utf8_lossy(&body), retry_after)),
    }
}

impl Endpoint {
    pub fn new(provider: &'static Provider) -> Self {
        Self {
            provider,
            url: provider.url.parse().ok(),
            key: None,
            headers: HeaderMap::new(),
            timeout: Duration::from_secs(300),
            retries: 3,
        }
    }

    /// Takes the key, the token and the headers from the provider's variables.
    pub fn read_env(&mut self) -> Result<()> {
        let provider = self.provider;
        self.key = variable(provider.key);
        if let Some(name) = provider.token
            && let Some(token) = variable(name)
        {
            self.set_header("authorization", &format!("Bearer {token}"), name)?;
        }
        let name = provider.headers_variable();
        let lines = variable(&name).unwrap_or_default();
        for line in lines.lines().filter(|line| !line.trim().is_empty()) {
            let wrong = || config(format!("write {name} as `NAME: VALUE`, one header a line"));
            let (header, value) = line.split_once(':').ok_or_else(wrong)?;
            self.set_header(header, value, &name)?;
        }
        Ok(())
    }

    /// A bad header is not quoted, since any part of it may be a secret; `origin` names it.
    pub fn set_header(&mut self, name: &str, value: &str, origin: &str) -> Result<()> {
        let (Ok(name), Ok(mut value)) =
            (HeaderName::try_from(name.trim()), HeaderValue::try_from(value.trim()))
        else {
            return Err(config(format!(
                "{origin} holds a character that HTTP does not allow, such as a line break, or a space in a header's name"
            )));
        };
        value.set_sensitive(true);
        self.headers.insert(name, value);
        Ok(())
    }

    pub fn has_credential(&self) -> bool {
        let is_given = |name: &&str| self.headers.contains_key(*name);
        self.key.is_some() || ["authorization", self.key_header().0].iter().any(is_given)
    }

    pub fn check(&self) -> Result<()> {
        if self.url.is_none() {
            return Err(config("this provider has no usual address; give yours with `base_url`"));
        }
        if self.key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(config(format!(
                "the key holds a space, a line break or a non-ASCII character; check {}",
                self.provider.key
            )));
        }
        Ok(())
    }

    /// What messages call it. The rest of a URL may hold a credential.
    pub fn origin(&self) -> String {
        self.url.as_ref().map(|url| url.origin().ascii_serialization()).unwrap_or_default()
    }

    /// The URL of a route. The base may have a query, or end in a route already.
    pub fn at(&self, route: &str) -> String {
        let Some(mut url) = self.url.clone() else { return String::new() };
        let path = url.path().trim_end_matches('/').to_owned();
        let mut base = ROUTES.iter().find_map(|known| path.strip_suffix(known)).unwrap_or(&path);
        if route.starts_with("/v1/") || route.starts_with("/api/") {
            base = base.strip_suffix("/v1").unwrap_or(base);
        }
        match base.split_once("/openai/deployments/") {
            // Azure's older URLs, one for each deployment, serve only Chat Completions.
            Some((resource, _)) if route != "/chat/completions" => {
                url.set_path(&format!("{resource}/openai/v1{route}"));
                url.set_query(None);
            }
            _ => url.set_path(&format!("{base}{route}")),
        }
        url.into()
    }

    /// The header that carries the key, and what goes before the key.
    fn key_header(&self) -> (&'static str, &'static str) {
        match self.provider.dialect {
            Dialect::Anthropic => ("x-api-key", ""),
            Dialect::Azure => ("api-key", ""),
            _ => ("authorization", "Bearer "),
        }
    }

    pub fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if self.provider.dialect == Dialect::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        let (name, prefix) = self.key_header();
        if let Some(key) = &self.key
            && let Ok(mut value) = HeaderValue::try_from(format!("{prefix}{key}"))
        {
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        headers.extend(self.headers.clone());
        headers
    }

    /// A server's words without the key or any header's value, which servers like to quote.
    pub fn redact(&self, text: &str) -> String {
        let values = self.headers.values().filter_map(|value| value.to_str().ok());
        // Such as a token after its scheme, or one of several cookies. Shorter ones, such as `true`, are no secrets.
        let parts = values.flat_map(|value| value.split([' ', ';', ',', '=']));
        let mut secrets: Vec<&str> =
            parts.filter(|part| part.len() > 5 && *part != "Bearer").collect();
        secrets.extend(self.key.as_deref().filter(|key| key.len() > 3));
        // One may be a part of another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[key]"))
    }

    /// What a route answers, if it answers well and soon.
    pub async fn look_up(&self, http: &reqwest::Client, route: &str) -> Option<Value> {
        let request = http.get(self.at(route)).headers(self.headers());
        read(request.timeout(LOOKUP_TIMEOUT.min(self.timeout)).send().await.ok()?).await.ok()
    }

    /// Tries `attempt` until it works or is not worth another try.
    pub async fn retrying<T, F: Future<Output = Result<T, ProviderError>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T, ProviderError> {
        let mut tries = 0;
        loop {
            let failure = match tokio::time::timeout(self.timeout, attempt()).await {
                Ok(Ok(json)) => return Ok(json),
                Ok(Err(failure)) => failure,
                Err(_) => ProviderError::TimedOut,
            };
            let backoff = Duration::from_millis(400 << tries.min(6));
            match failure.wait(backoff).filter(|_| tries < self.retries) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return Err(failure),
            }
            tries += 1;
        }
    }
}
