//! An OpenAPI document as an API.

mod body;
mod call;
mod document;
mod encode;
mod files;
mod media;
mod operation;
mod operations;
mod request;
mod scheme;
mod security;
mod send;
mod style;
mod tokens;
mod yaml;

use std::collections::HashMap;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::paging::Statements;
use super::{OAuth, Paging};
use crate::{Error, ErrorKind, Live, Remedy, Result, Setting};
use operation::Reader;
use operations::Operations;
use security::Credentials;

/// An OpenAPI 3.0 to 3.2 or Swagger 2 document, as JSON or YAML, in a file or at a URL.
///
/// ```no_run
/// # async fn open(token: &str) -> standin::Result<()> {
/// let live = standin::source::OpenApi::new("github.json").bearer(token).open().await?;
/// let live = live.only(|method| method.matches("issues*"));
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct OpenApi {
    location: String,
    base_url: Option<String>,
    variables: HashMap<String, String>,
    headers: Vec<(String, String)>,
    credentials: Credentials,
    /// What is hidden wherever a reply quotes it.
    secrets: Vec<String>,
    paging: Statements,
    reads: Vec<String>,
    timeout: Duration,
    max_reply: usize,
}

impl OpenApi {
    /// The document at a path or a URL.
    pub fn new(location: impl Into<String>) -> Self {
        Self {
            location: location.into(),
            base_url: Default::default(),
            variables: Default::default(),
            headers: Default::default(),
            credentials: Default::default(),
            paging: Default::default(),
            secrets: Default::default(),
            reads: Default::default(),
            timeout: Duration::from_secs(30),
            max_reply: 64 << 20,
        }
    }

    /// Replaces every server that the document names, with its base path.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Self { base_url: Some(url.into()), ..self }
    }

    /// Sets a variable of the document's server URL.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Sends a header with every call. Scripts no longer see a parameter of that name.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sends a bearer token.
    pub fn bearer(mut self, token: &str) -> Self {
        self.secrets.push(token.trim().into());
        self.credentials.bearer = Some(format!("Bearer {token}"));
        self
    }

    /// Sends a user's name and password. Beside a bearer token, each goes where the document asks for it.
    pub fn basic(mut self, user: &str, password: &str) -> Self {
        let both = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.credentials.basic = Some(format!("Basic {both}"));
        // Some APIs take the key as the user, with no password.
        self.secrets.extend([both, if password.is_empty() { user } else { password }.into()]);
        self
    }

    /// Sends a key in the header, cookie or query that each operation's `security` names.
    pub fn api_key(mut self, key: impl Into<String>) -> Self {
        self.credentials.key = Some(key.into());
        self.secrets.extend(self.credentials.key.clone());
        self
    }

    /// The same for one of several `apiKey` schemes, by its name in the document.
    pub fn api_key_for(mut self, scheme: impl Into<String>, key: impl Into<String>) -> Self {
        let key = key.into();
        self.secrets.push(key.clone());
        self.credentials.keys.insert(scheme.into(), key);
        self
    }

    /// Gets tokens with OAuth 2 client credentials, and new ones when they expire. They stay in memory.
    pub fn oauth(mut self, client: OAuth) -> Self {
        self.secrets.extend(client.client_secret.clone());
        self.credentials.oauth = Some(client);
        self
    }

    /// Says that calls need no credentials from here, whatever the document asks for, as behind a proxy that adds them.
    pub fn anonymous(mut self) -> Self {
        self.credentials.is_anonymous = true;
        self
    }

    /// States how the lists of the methods that [match](crate::Method::matches) come in pages.
    pub fn paging(mut self, pattern: impl Into<String>, paging: Paging) -> Self {
        self.paging.0.push((pattern.into(), paging));
        self
    }

    /// Says that the methods which [match](crate::Method::matches) only read, though they are not `GET`.
    pub fn reads(mut self, pattern: impl Into<String>) -> Self {
        self.reads.push(pattern.into());
        self
    }

    /// Limits the wait for one request. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Limits the bytes of a reply, or of all its pages. The default is 64 MB.
    pub fn max_reply(self, max_reply: usize) -> Self {
        Self { max_reply, ..self }
    }

    /// Reads the document. No operation is called.
    pub async fn open(self) -> Result<Live> {
        let not_a_url = || {
            Error::new(ErrorKind::Config, "the server's URL must start with http:// or https://")
                .with_remedy(Remedy::Set(Setting::BaseUrl))
        };
        let base = self
            .base_url
            .as_deref()
            .map(|it| crate::web::url(it).ok_or_else(not_a_url))
            .transpose()?;
        let (document, about_files) = document::load(&self).await?;
        let mut described = Reader::new(&self, &document, base)?.read()?;
        let warnings = [std::mem::take(&mut described.warnings), about_files].concat();
        let title = document::prose(document["info"]["title"].as_str());
        // Freeing a large document takes as long as checking a script against it.
        std::thread::spawn(move || drop(document));
        let server = described.operations.iter().find_map(|(_, it)| it.server.as_ref());
        let identity = server.map(crate::web::public).unwrap_or_default();
        let live = Live::from_source(Operations::new(&self, &identity, title, described)?);
        Ok(warnings.into_iter().fold(live, Live::warning).identity(&identity).remote())
    }
}

impl std::fmt::Debug for OpenApi {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OpenApi").finish_non_exhaustive()
    }
}
