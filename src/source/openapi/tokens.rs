//! Access tokens from OAuth 2 client credentials. They are kept in memory only.

use std::collections::HashMap;
use std::io;
use std::time::{Duration, SystemTime};

use oauth2::basic::{BasicClient, BasicErrorResponseType, BasicTokenResponse};
use oauth2::{
    AuthType, ClientId, ClientSecret, HttpRequest, HttpResponse, RequestTokenError, Scope,
    TokenResponse, TokenUrl,
};
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use super::send::{Client, read_body};
use crate::source::OAuth;
use crate::text::clip;
use crate::web;

/// A token is renewed this long before it expires, or after half its life if that is later.
const MARGIN: Duration = Duration::from_secs(30);
/// After a refusal, so that a wrong secret does not get its client locked out.
const PAUSE: Duration = Duration::from_secs(10);
const MAX_REPLY: usize = 1 << 20;

/// What a token is asked for with.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Grant {
    pub url: Url,
    /// Whether `url` is that of an OpenID configuration, which names the token endpoint.
    pub is_discovery: bool,
    pub scopes: Vec<String>,
}

pub(super) struct Tokens {
    client: OAuth,
    /// Held while a token is fetched, so that calls side by side share it.
    known: Mutex<HashMap<Grant, Answer>>,
}

struct Answer {
    token: Result<String, Refusal>,
    renew_at: Option<SystemTime>,
}

#[derive(Clone)]
pub(super) struct Refusal {
    pub message: String,
    /// The client is known, and may not have these scopes.
    pub is_about_scopes: bool,
}

impl Tokens {
    pub fn new(client: OAuth) -> Self {
        Self { client, known: Mutex::default() }
    }

    /// `rejected` is a token that the API has just refused.
    pub async fn get(
        &self,
        http: &Client,
        grant: &Grant,
        rejected: Option<&str>,
    ) -> Result<String, Refusal> {
        let mut known = self.known.lock().await;
        let is_fresh = |answer: &&Answer| {
            let is_rejected = answer.token.as_deref().is_ok_and(|it| Some(it) == rejected);
            !is_rejected && answer.renew_at.is_none_or(|at| SystemTime::now() < at)
        };
        if let Some(answer) = known.get(grant).filter(is_fresh) {
            return answer.token.clone();
        }
        let (token, life) = match self.fetch(http, grant).await {
            Ok(reply) => {
                let token = reply.access_token().secret().clone();
                http.secrets.add(&token);
                (Ok(token), reply.expires_in().map(|life| life - MARGIN.min(life / 2)))
            }
            Err(refusal) => {
                let message =
                    format!("cannot sign in at {}: {}", web::public(&grant.url), refusal.message);
                (
                    Err(Refusal { message: clip(&http.secrets.hide(&message), 1000), ..refusal }),
                    Some(PAUSE),
                )
            }
        };
        let renew_at = life.and_then(|life| SystemTime::now().checked_add(life));
        known.insert(grant.clone(), Answer { token: token.clone(), renew_at });
        token
    }

    async fn fetch(&self, http: &Client, grant: &Grant) -> Result<BasicTokenResponse, Refusal> {
        let failed = |message: String| Refusal { message, is_about_scopes: false };
        let url = match grant.is_discovery {
            true => token_endpoint(http, &grant.url).await.map_err(failed)?,
            false => grant.url.clone(),
        };
        // Servers must take the secret in a header, and many take it only in the form.
        let in_header = self.ask(http, &url, grant, AuthType::BasicAuth).await;
        match in_header {
            Err(refusal) if !refusal.is_about_scopes => {
                self.ask(http, &url, grant, AuthType::RequestBody).await
            }
            answered => answered,
        }
    }

    async fn ask(
        &self,
        http: &Client,
        url: &Url,
        grant: &Grant,
        place: AuthType,
    ) -> Result<BasicTokenResponse, Refusal> {
        let OAuth { client_id, client_secret, parameters, .. } = self.client.clone();
        let client = BasicClient::new(ClientId::new(client_id.unwrap_or_default()))
            .set_client_secret(ClientSecret::new(client_secret.unwrap_or_default()))
            .set_auth_type(place)
            .set_token_uri(TokenUrl::from_url(url.clone()));
        let mut request = client.exchange_client_credentials();
        request = request.add_scopes(grant.scopes.iter().cloned().map(Scope::new));
        for (name, value) in parameters {
            request = request.add_extra_param(name, value);
        }
        request.request_async(&Sender(http)).await.map_err(|error| match error {
            RequestTokenError::ServerResponse(said) => Refusal {
                is_about_scopes: *said.error() == BasicErrorResponseType::InvalidScope,
                message: format!("{said}; check the client's id, secret and scopes"),
            },
            RequestTokenError::Request(why) => {
                Refusal { message: why.to_string(), is_about_scopes: false }
            }
            // What could not be read may hold a token, so it is not quoted.
            _ => Refusal {
                message: "its reply is no token; check `token_url`".into(),
                is_about_scopes: false,
            },
        })
    }
}

async fn token_endpoint(http: &Client, configuration: &Url) -> Result<Url, String> {
    let text = http.download(configuration.clone(), None).await;
    let said: Value = serde_json::from_str(&text.map_err(|error| error.message().to_owned())?)
        .unwrap_or_default();
    let url = said["token_endpoint"].as_str().and_then(web::url);
    url.filter(|url| {
        url.scheme() == "https"
            || url.host() == configuration.host() && configuration.scheme() == "http"
    })
    .ok_or_else(|| "it names no `token_endpoint` with https; give `token_url`".into())
}

struct Sender<'c>(&'c Client);

impl<'c> oauth2::AsyncHttpClient<'c> for Sender<'_> {
    type Error = io::Error;
    type Future = futures_util::future::BoxFuture<'c, io::Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let failed = |error| io::Error::other(web::cause(error));
            let mut request = reqwest::Request::try_from(request).map_err(failed)?;
            *request.timeout_mut() = Some(self.0.timeout);
            let http = self.0.http().map_err(io::Error::other)?;
            let mut response = http.execute(request).await.map_err(failed)?;
            let status = response.status();
            let bytes =
                read_body(&mut response, MAX_REPLY).await.map_err(failed)?.unwrap_or_default();
            let said: Value = serde_json::from_slice(&bytes).unwrap_or_default();
            if !status.is_success() && !said["error"].is_string() {
                let text = String::from_utf8_lossy(&bytes);
                return Err(io::Error::other(format!("{status}: {}", text.trim())));
            }
            let mut reply = HttpResponse::new(to_the_letter(&said).to_string().into());
            if said["error"].is_string() {
                *reply.status_mut() = reqwest::StatusCode::BAD_REQUEST;
            }
            Ok(reply)
        })
    }
}

/// Real servers leave out `token_type`, write `expires_in` as text, and give `scope` as a list.
fn to_the_letter(said: &Value) -> Value {
    let life = &said["expires_in"];
    let seconds = life.as_f64().or_else(|| life.as_str()?.parse().ok()).filter(|it| *it > 0.0);
    serde_json::json!({
        "access_token": said["access_token"],
        "token_type": "bearer",
        "expires_in": seconds.map(|it| it as u64),
        "error": said["error"],
        "error_description": said["error_description"].as_str(),
    })
}
