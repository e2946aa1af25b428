//! A server's tokens, in a file that only its owner can read, or else in memory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rmcp::transport::auth::{
    AuthError, CredentialRefreshGuard, CredentialStore, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::source::secrets::Secrets;
use crate::{Error, Result, text};

const VERSION: u64 = 1;

/// A client, and the authorization server that knows it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Registration {
    /// The MCP server's URL, without its query.
    pub server: String,
    /// What tokens are asked for.
    pub resource: String,
    /// The authorization server's metadata, as it publishes it.
    pub metadata: Value,
    pub client_id: String,
    /// Only one that the server made up. Its user's own is in the settings.
    pub client_secret: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    standin_tokens: u64,
    #[serde(flatten)]
    registration: Registration,
    issuer: Option<String>,
    scopes: Vec<String>,
    access_token: String,
    refresh_token: Option<String>,
    /// In seconds, from `received_at`, which counts from 1970.
    expires_in: Option<u64>,
    received_at: Option<u64>,
}

#[derive(Clone)]
pub(super) struct TokenFile {
    path: Option<PathBuf>,
    secrets: Secrets,
    /// What the next tokens are saved with.
    registration: Arc<Mutex<Registration>>,
    in_memory: Arc<Mutex<Option<Stored>>>,
}

fn read(path: &Path) -> Result<Option<Stored>> {
    if !path.exists() {
        return Ok(None);
    }
    // The parser's message could quote a token.
    let damaged =
        |_| Error::config(format!("{} is damaged; remove it, and sign in again", path.display()));
    let json: Value = serde_json::from_str(&text::read(path)?).map_err(damaged)?;
    if let Some(newer) = json["standin_tokens"].as_u64().filter(|it| *it > VERSION) {
        return Err(Error::config(format!(
            "{} has format {newer}, and this standin reads format {VERSION}; upgrade standin",
            path.display()
        )));
    }
    serde_json::from_value(json).map(Some).map_err(damaged)
}

impl TokenFile {
    pub fn new(path: Option<PathBuf>, secrets: Secrets) -> Self {
        Self { path, secrets, registration: Arc::default(), in_memory: Arc::default() }
    }

    /// That of the stored tokens, if there are any.
    pub fn registration(&self) -> Result<Option<Registration>> {
        Ok(self.stored()?.map(|it| it.registration))
    }

    pub fn register(&self, registration: Registration) {
        *self.registration.lock().unwrap_or_else(PoisonError::into_inner) = registration;
    }

    /// Whether there was anything to remove.
    pub fn remove(&self) -> Result<bool> {
        let Some(path) = self.path.as_ref().filter(|it| it.exists()) else { return Ok(false) };
        let failed = |error| Error::config(format!("cannot remove {}: {error}", path.display()));
        std::fs::remove_file(path).map(|()| true).map_err(failed)
    }

    fn stored(&self) -> Result<Option<Stored>> {
        let stored = match &self.path {
            Some(path) => read(path)?,
            None => self.in_memory.lock().unwrap_or_else(PoisonError::into_inner).clone(),
        };
        stored.iter().for_each(|it| self.hide(it));
        Ok(stored)
    }

    fn hide(&self, stored: &Stored) {
        let others = stored.refresh_token.iter().chain(&stored.registration.client_secret);
        others.chain([&stored.access_token]).for_each(|secret| self.secrets.add(secret));
    }

    /// It also makes the folder.
    fn lock_file(&self) -> std::io::Result<Option<std::fs::File>> {
        self.path.as_ref().map(|path| text::private_file(&path.with_extension("lock"))).transpose()
    }
}

fn failed(error: impl ToString) -> AuthError {
    AuthError::CredentialStoreError(error.to_string())
}

#[async_trait::async_trait]
impl CredentialStore for TokenFile {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        let Some(stored) = self.stored().map_err(failed)? else { return Ok(None) };
        let Stored { access_token, refresh_token, expires_in, .. } = stored;
        let reply = json!({ "token_type": "bearer", "access_token": access_token, "refresh_token": refresh_token, "expires_in": expires_in });
        let reply = serde_json::from_value(reply).map_err(|_| failed("a token cannot be read"))?;
        let client = stored.registration.client_id;
        let credentials =
            StoredCredentials::new(client, Some(reply), stored.scopes, stored.received_at);
        Ok(Some(credentials.with_issuer(stored.issuer)))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let reply = json!(credentials.token_response);
        let text = |key: &str| reply[key].as_str().map(str::to_owned);
        let stored = Stored {
            standin_tokens: VERSION,
            registration: self.registration.lock().unwrap_or_else(PoisonError::into_inner).clone(),
            issuer: credentials.issuer,
            scopes: credentials.granted_scopes,
            access_token: text("access_token").unwrap_or_default(),
            refresh_token: text("refresh_token"),
            expires_in: reply["expires_in"].as_u64(),
            received_at: credentials.token_received_at,
        };
        self.hide(&stored);
        let Some(path) = &self.path else {
            *self.in_memory.lock().unwrap_or_else(PoisonError::into_inner) = Some(stored);
            return Ok(());
        };
        self.lock_file().map_err(failed)?;
        text::write_private(path, &format!("{:#}\n", json!(stored))).map_err(failed)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.remove().map(drop).map_err(failed)
    }

    /// A refresh token may be good for one use, so two processes must not both spend it.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let Some(file) = self.lock_file().map_err(failed)? else { return Ok(None) };
        let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await;
        Ok(Some(CredentialRefreshGuard::new(locked.map_err(failed)?.map_err(failed)?)))
    }
}
