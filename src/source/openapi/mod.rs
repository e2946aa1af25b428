//! An OpenAPI document as an API.

mod document;
mod operation;
mod paging;
mod request;
mod send;
mod style;

use std::collections::HashMap;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::secrets::Secrets;
use super::{Arguments, Output};
use crate::schema::Kind;
use crate::{
    ApiError, CallContext, Error, ErrorKind, Live, Method, Remedy, Result, Setting, Source, Spec,
};
use operation::{Operation, Reader};
use send::Client;

/// An OpenAPI 3.0, 3.1 or Swagger 2 document, as JSON or YAML, in a file or at a URL.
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
    api_key: Option<String>,
    secrets: Secrets,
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
            api_key: Default::default(),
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
    pub fn bearer(self, token: &str) -> Self {
        self.header("Authorization", format!("Bearer {token}"))
    }

    /// Sends a user's name and password.
    pub fn basic(mut self, user: &str, password: &str) -> Self {
        // Some APIs take the key as the user, with no password.
        self.secrets.add(if password.is_empty() { user } else { password });
        self.header(
            "Authorization",
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))),
        )
    }

    /// Sends a key in the header, query or cookie that the document's first `apiKey` scheme names.
    pub fn api_key(self, key: impl Into<String>) -> Self {
        Self { api_key: Some(key.into()), ..self }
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
    pub async fn open(mut self) -> Result<Live> {
        let not_a_url = || {
            Error::new(ErrorKind::Config, "the server's URL must start with http:// or https://")
                .with_remedy(Remedy::Set(Setting::BaseUrl))
        };
        let base = self
            .base_url
            .as_deref()
            .map(|it| crate::web::url(it).ok_or_else(not_a_url))
            .transpose()?;
        let document = document::load(&self).await?;
        let mut secrets = self.secrets.clone();
        let query_key = self.place_key(&document, &mut secrets)?;
        let (spec, operations, warnings) = Reader::new(&self, &document, base).read();
        let client = Client::new(&self, query_key, secrets)?;
        // Freeing a large document takes as long as checking a script against it.
        std::thread::spawn(move || drop(document));
        let identity = operations
            .iter()
            .find_map(|it| it.server.as_ref())
            .map(crate::web::public)
            .unwrap_or_default();
        let operations =
            spec.methods().map(|method| method.name().into()).zip(operations).collect();
        let live = Live::from_source(Operations { spec, operations, client });
        Ok(warnings.into_iter().fold(live, Live::warning).identity(&identity).remote())
    }

    /// Turns the key into a header, or gives it as a pair for the query.
    fn place_key(
        &mut self,
        document: &Value,
        secrets: &mut Secrets,
    ) -> Result<Option<(String, String)>> {
        let Some(key) = self.api_key.take() else { return Ok(None) };
        let nowhere = || {
            Error::new(
                ErrorKind::Config,
                "the document has no `apiKey` scheme; give the key as a header or a bearer token",
            )
        };
        let (place, name) = document::key_schemes(document).next().ok_or_else(nowhere)?;
        secrets.add(&key);
        match place {
            "query" => return Ok(Some((name.into(), key))),
            "cookie" => self.headers.push(("Cookie".into(), format!("{name}={key}"))),
            _ => self.headers.push((name.into(), key)),
        }
        Ok(None)
    }
}

impl std::fmt::Debug for OpenApi {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OpenApi").finish_non_exhaustive()
    }
}

struct Operations {
    spec: Spec,
    /// By the name of their method.
    operations: HashMap<String, Operation>,
    client: Client,
}

impl Source for Operations {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn validate(&self, method: &Method, arguments: &Arguments) -> Result<(), ApiError> {
        let fields = arguments.get("args").and_then(Value::as_object);
        request::build(&self.operations[method.name()], fields.unwrap_or(&Arguments::new()))
            .map(drop)
    }

    async fn call(
        &self,
        method: &Method,
        mut arguments: Arguments,
        context: &CallContext,
    ) -> Result<Output, ApiError> {
        let fields = match arguments.remove("args") {
            Some(Value::Object(fields)) => fields,
            _ => Arguments::new(),
        };
        let name = method.name();
        let value =
            paging::fetch(&self.client, &self.operations[name], name, fields, context).await?;
        if !value.is_null() && method.result().kind != Kind::Null {
            self.spec.warn_of_result(name, &value, context);
        }
        Ok(value.into())
    }
}
