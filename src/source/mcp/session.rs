//! The connection to a server, which is made anew when the server has gone.

use std::sync::Arc;

use reqwest::header::{AUTHORIZATION, HeaderMap};
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, Tool};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::Mcp;
use super::connect::{ConnectError, Connection, is_unauthorized, was_turned_away};
use super::sign_in::{SignIn, Signer};
use crate::source::secrets::Secrets;
use crate::text::clip;
use crate::{ApiError, CallContext, Error, ErrorKind, Remedy, Result, WriteOutcome};

/// JSON-RPC's codes for a request that was never run. Any other may come after the tool's work.
const REFUSALS: [i32; 4] = [-32700, -32600, -32601, -32602];

/// What a connection is made with.
pub(super) struct Connector {
    server: Mcp,
    headers: HeaderMap,
    signer: Option<Signer>,
    pub secrets: Secrets,
}

pub(super) struct Session {
    pub connector: Connector,
    connection: Mutex<Arc<Connection>>,
}

impl Connector {
    pub fn new(server: Mcp) -> Result<Self> {
        let secrets = Secrets::default();
        server.environment.iter().for_each(|(name, value)| secrets.consider(name, value));
        secrets.consider_arguments(&server.command);
        server.secrets.iter().for_each(|secret| secrets.add(secret));
        let headers = secrets.headers(&server.headers)?;
        let connector = Self { server, headers, signer: None, secrets };
        match &connector.server.problem {
            Some(problem) => Err(connector.failed(problem)),
            None => Ok(connector),
        }
    }

    fn failed(&self, why: &str) -> Error {
        let message = format!("cannot use the MCP server {}: {why}", self.server.name());
        Error::new(ErrorKind::Source, clip(&self.secrets.hide(&message), 2000))
    }

    fn error_of(&self, error: ConnectError) -> Error {
        match error {
            ConnectError::Other(why) => self.failed(&why),
            _ if !self.can_sign_in() => self.failed("it refuses the credentials in its header"),
            _ if self.signer.is_some() => {
                self.failed("its sign-in has ended, or lacks a scope").with_remedy(Remedy::SignIn)
            }
            _ => self.failed("it wants credentials").with_remedy(Remedy::SignIn),
        }
    }

    fn can_sign_in(&self) -> bool {
        self.server.command.is_empty() && !self.headers.contains_key(AUTHORIZATION)
    }

    async fn connect(&self) -> Result<Connection, ConnectError> {
        Connection::open(&self.server, &self.headers, self.signer.as_ref()).await
    }

    async fn list(&self) -> Result<(Connection, Vec<Tool>), ConnectError> {
        let connection = self.connect().await?;
        let tools = connection.tools(self.server.timeout).await?;
        Ok((connection, tools))
    }

    /// Does nothing if there is no browser.
    async fn sign_in(&mut self, challenge: Option<&str>) -> Result<()> {
        let Some(browser) = &self.server.browser else { return Ok(()) };
        let signed =
            SignIn::new(&self.server, &self.secrets).in_browser(&**browser, challenge).await;
        self.signer = Some(signed.map_err(|why| self.failed(&why))?);
        Ok(())
    }

    /// Signs in whatever tokens are stored. False if the server has no sign-in.
    pub async fn sign_in_anew(mut self) -> Result<bool> {
        if !self.can_sign_in() {
            return Ok(false);
        }
        let challenge = match self.list().await {
            Err(ConnectError::Unauthorized(challenge)) => challenge,
            Err(error) => return Err(self.error_of(error)),
            // Some servers list their tools to anyone.
            Ok(_) => match SignIn::new(&self.server, &self.secrets).is_offered().await {
                Ok(true) => None,
                offered => return offered.map_err(|why| self.failed(&why)),
            },
        };
        self.sign_in(challenge.as_deref()).await?;
        self.list().await.map(|_| self.signer.is_some()).map_err(|error| self.error_of(error))
    }

    pub async fn open(mut self) -> Result<(Session, Vec<Tool>)> {
        if self.can_sign_in() {
            let restored = SignIn::new(&self.server, &self.secrets).restore().await;
            self.signer = restored.map_err(|why| self.failed(&why))?;
        }
        let mut listed = self.list().await;
        if let Err(ConnectError::Unauthorized(challenge)) = &listed
            && self.can_sign_in()
            && self.server.browser.is_some()
        {
            self.sign_in(challenge.as_deref()).await?;
            listed = self.list().await;
        }
        let (connection, tools) = listed.map_err(|error| self.error_of(error))?;
        Ok((Session { connector: self, connection: Mutex::new(Arc::new(connection)) }, tools))
    }
}

impl Session {
    pub fn failed(&self, code: &str, message: &str) -> ApiError {
        ApiError::new(code, clip(&self.connector.secrets.hide(message), 2000))
    }

    fn unanswered(&self, why: &str, outcome: WriteOutcome) -> ApiError {
        self.failed("network", &format!("no answer came from the MCP server: {why}"))
            .with_outcome(outcome)
    }

    fn unauthorized(&self) -> ApiError {
        let error = self.connector.error_of(ConnectError::Unauthorized(None));
        // It never reached a tool, so the run can be resumed from this call.
        ApiError::fatal(error).with_outcome(WriteOutcome::NotSent)
    }

    async fn connection(&self, context: &CallContext) -> Result<Arc<Connection>, ApiError> {
        let mut connection = self.connection.lock().await;
        if !connection.is_open() {
            *connection =
                Arc::new(self.connector.connect().await.map_err(|error| match error {
                    ConnectError::Other(why) => {
                        self.unanswered(&format!("it has gone, and {why}"), WriteOutcome::NotSent)
                    }
                    ConnectError::Unauthorized(_) => self.unauthorized(),
                })?);
            if connection.process.is_some() {
                context.warn(format!(
                    "the MCP server {} had ended and was started again, without whatever it held in memory",
                    self.connector.server.name()
                ));
            }
        }
        Ok(connection.clone())
    }

    /// A tool's result. If the connection is lost, a read is sent once more, and so is a write that never left.
    pub async fn call(
        &self,
        params: CallToolRequestParams,
        reads: bool,
        context: &CallContext,
    ) -> Result<Value, ApiError> {
        let timeout = self.connector.server.timeout;
        let mut retries = 0..1;
        loop {
            let connection = self.connection(context).await?;
            let written = connection.process.as_ref().map_or(0, |it| it.bytes_written());
            let error =
                match tokio::time::timeout(timeout, connection.service.call_tool(params.clone()))
                    .await
                {
                    Ok(Ok(result)) => return Ok(json!(result)),
                    Ok(Err(error)) => error,
                    Err(_) => {
                        return Err(self.unanswered(
                            &format!("it took more than {timeout:?}"),
                            WriteOutcome::Unknown,
                        ));
                    }
                };
            match &error {
                ServiceError::McpError(said) if REFUSALS.contains(&said.code.0) => {
                    return Err(self.failed("mcp", &said.message));
                }
                ServiceError::McpError(said) => {
                    return Err(self
                        .failed("mcp", &said.message)
                        .with_outcome(WriteOutcome::Unknown));
                }
                _ if is_unauthorized(&error) => {
                    return Err(self.unauthorized());
                }
                ServiceError::TransportClosed | ServiceError::TransportSend(_) => {}
                _ => {
                    return Err(self.unanswered(&connection.explain(&error), WriteOutcome::Unknown));
                }
            }
            // A session over HTTP outlasts one failed request, and may hold state.
            if connection.process.is_some() || matches!(error, ServiceError::TransportClosed) {
                connection.give_up();
            }
            let never_left = match &connection.process {
                Some(process) => process.has_ended_before(written).await,
                None => was_turned_away(&error),
            };
            if !(reads || never_left) || retries.next().is_none() {
                let outcome =
                    if never_left { WriteOutcome::NotSent } else { WriteOutcome::Unknown };
                return Err(self.unanswered(&connection.explain(&error), outcome));
            }
        }
    }
}
