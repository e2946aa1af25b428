//! MCP's authorization flow: a browser, a code with PKCE, and then tokens that renew themselves.

use std::time::Duration;

use axum::extract::RawQuery;
use axum::http::StatusCode;
use rmcp::transport::auth::{AuthClient, AuthError, AuthorizationManager, OAuthClientConfig};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tracing::instrument::WithSubscriber;

use super::Mcp;
use super::token_file::{Registration, TokenFile};
use crate::source::secrets::Secrets;
use crate::text::stable_hash;
use crate::web;

/// How long a person has to sign in.
const PATIENCE: Duration = Duration::from_secs(300);

/// Gives a request its token, and renews that.
pub(super) type Signer = AuthClient<reqwest::Client>;
pub(super) type Browser = dyn Fn(&str) + Send + Sync;

pub(super) struct SignIn<'s> {
    server: &'s Mcp,
    file: TokenFile,
}

fn said(error: AuthError) -> String {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |&it| it.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

impl<'s> SignIn<'s> {
    pub fn new(server: &'s Mcp, secrets: &Secrets) -> Self {
        server.oauth.client_secret.iter().for_each(|secret| secrets.add(secret));
        let client = server.oauth.client_id.as_deref().unwrap_or_default();
        let name = format!("{:016x}.json", stable_hash(&format!("{} {client}", server.url)));
        let path = server.token_folder.as_ref().map(|folder| folder.join(name));
        Self { server, file: TokenFile::new(path, secrets.clone()) }
    }

    pub fn sign_out(&self) -> crate::Result<bool> {
        self.file.remove()
    }

    async fn manager(&self, url: &str) -> Result<AuthorizationManager, String> {
        let manager = match self.server.oauth.allow_private {
            true => AuthorizationManager::new_allowing_private_addresses(url).await,
            false => AuthorizationManager::new(url).await,
        };
        let mut manager = manager.map_err(said)?;
        manager.set_credential_store(self.file.clone());
        Ok(manager)
    }

    fn client(&self, id: &str, secret: Option<&String>, redirect: &str) -> OAuthClientConfig {
        let mut client = OAuthClientConfig::new(id, redirect);
        client.client_secret = self.server.oauth.client_secret.as_ref().or(secret).cloned();
        client
    }

    /// With the tokens of an earlier sign-in, if there was one.
    pub async fn restore(&self) -> Result<Option<Signer>, String> {
        let stored = self.file.registration().map_err(|error| error.to_string())?;
        let Some(stored) = stored.filter(|it| it.server == self.server.name()) else {
            return Ok(None);
        };
        let Ok(metadata) = serde_json::from_value(stored.metadata.clone()) else { return Ok(None) };
        let mut manager = self.manager(&stored.resource).await?;
        manager.set_metadata(metadata);
        let client =
            self.client(&stored.client_id, stored.client_secret.as_ref(), &stored.resource);
        manager.configure_client(client).map_err(said)?;
        self.file.register(stored);
        signer(manager).map(Some)
    }

    /// Whether the server publishes a way to sign in.
    pub async fn is_offered(&self) -> Result<bool, String> {
        let found = self.manager(&self.server.url).await?.resolve_metadata().await.map_err(said)?;
        Ok(found.source.is_discovered())
    }

    /// `challenge` is the `WWW-Authenticate` header with which the server has refused a request.
    pub async fn in_browser(
        &self,
        browser: &Browser,
        challenge: Option<&str>,
    ) -> Result<Signer, String> {
        let given = &self.server.oauth;
        let mut manager = self.manager(&self.server.url).await?;
        let found = manager.resolve_metadata_from_challenge(challenge).await.map_err(said)?;
        let metadata = json!(found.metadata);
        manager.set_metadata(found.metadata);
        let mut scopes = given.scopes.clone();
        if scopes.is_empty() {
            scopes = manager.select_initial_scopes(&[]).await;
        }
        let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();

        let no_port = |error| format!("the browser has no port to return to: {error}");
        let listener =
            TcpListener::bind(("127.0.0.1", given.port.unwrap_or(0))).await.map_err(no_port)?;
        let redirect = format!("http://{}/callback", listener.local_addr().map_err(no_port)?);
        let (client_id, client_secret) = match &given.client_id {
            Some(id) => {
                manager.configure_client(self.client(id, None, &redirect)).map_err(said)?;
                (id.clone(), None)
            }
            None => {
                let advice = match found.source.is_discovered() {
                    true => "it registers no new client; give `oauth` the `client_id` of your own",
                    false => "it wants credentials, and offers no sign-in; give them as a header",
                };
                let client = manager.register_client("standin", &redirect, &scopes).await;
                let client = client.map_err(|error| format!("{advice} ({})", said(error)))?;
                (client.client_id, client.client_secret)
            }
        };

        let address = manager.get_authorization_url(&scopes).await.map_err(said)?;
        let address = web::url(&address).ok_or("its page for signing in is no web address")?;
        let sent = address.query().unwrap_or_default();
        let resource = parameter(sent, "resource").unwrap_or(self.server.url.clone());
        let state = parameter(sent, "state").unwrap_or_default();
        let server = self.server.name();
        self.file.register(Registration { server, resource, metadata, client_id, client_secret });
        let returned = browser_returns(listener, state.clone());
        browser(address.as_str());
        let query = tokio::time::timeout(PATIENCE, returned).await;
        let query = query.ok().flatten().ok_or("nobody signed in within 5 minutes")?;
        let Some(code) = parameter(&query, "code") else {
            let why = parameter(&query, "error_description").or(parameter(&query, "error"));
            return Err(format!("the sign-in was refused: {}", why.unwrap_or_default()));
        };
        let issuer = parameter(&query, "iss");
        let exchange =
            manager.exchange_code_for_token_with_issuer(&code, &state, issuer.as_deref());
        // It would trace the code, and parts of the answer.
        exchange.with_subscriber(tracing::subscriber::NoSubscriber::new()).await.map_err(said)?;
        signer(manager)
    }
}

fn signer(manager: AuthorizationManager) -> Result<Signer, String> {
    // Each connection puts in its own client, so this one needs no certificates, which are slow to read.
    let unused =
        web::built(web::builder().tls_certs_only([])).map_err(|error| error.to_string())?;
    Ok(AuthClient::new(unused, manager))
}

fn parameter(query: &str, name: &str) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(query.as_bytes());
    pairs.find(|(own, _)| own == name).map(|(_, value)| value.into())
}

/// The query with which the browser comes back. Any request that lacks our `state` is turned away.
fn browser_returns(listener: TcpListener, state: String) -> impl Future<Output = Option<String>> {
    let (sender, mut receiver) = mpsc::channel(1);
    let callback = async move |RawQuery(query): RawQuery| {
        let query = query.unwrap_or_default();
        if parameter(&query, "state") != Some(state) {
            return (StatusCode::BAD_REQUEST, "This is not the sign-in that standin waits for.");
        }
        _ = sender.try_send(query);
        (StatusCode::OK, "You can close this tab, and go back to standin.")
    };
    let routes = axum::Router::new().route("/callback", axum::routing::get(callback));
    let (is_waiting, has_ended) = oneshot::channel::<()>();
    let server =
        axum::serve(listener, routes).with_graceful_shutdown(async { _ = has_ended.await });
    tokio::spawn(server.into_future());
    async move {
        let query = receiver.recv().await;
        drop(is_waiting);
        query
    }
}
