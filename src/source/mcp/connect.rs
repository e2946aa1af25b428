//! Finds the transport and the handshake that a server takes.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use rmcp::model::{ProtocolVersion, Tool};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::{RoleClient, ServiceError};
use url::Url;

use super::child::Process;
use super::sign_in::Signer;
use super::sse::Sse;
use super::{MAX_MESSAGE, Mcp};
use crate::web;

const MAX_REDIRECTS: usize = 5;
const MAX_PAGES_OF_TOOLS: usize = 1000;

type Service = RunningService<RoleClient, ()>;

pub(super) struct Connection {
    pub service: Service,
    pub process: Option<Process>,
    /// A URL's query may hold a key, and errors quote URLs.
    query: Option<String>,
    is_broken: AtomicBool,
}

pub(super) enum ConnectError {
    /// With the server's `WWW-Authenticate` header.
    Unauthorized(Option<String>),
    Other(String),
}

impl<T: Into<String>> From<T> for ConnectError {
    fn from(why: T) -> Self {
        Self::Other(why.into())
    }
}

/// The old one first: some old servers fall over at the new one, and new ones refuse the old in good order.
fn handshakes() -> [ClientLifecycleMode; 2] {
    [
        ClientLifecycleMode::Initialize,
        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] },
    ]
}

fn without(query: Option<&str>, text: String) -> String {
    query.filter(|it| !it.is_empty()).map_or(text.clone(), |query| text.replace(query, "…"))
}

fn late(server: &Mcp) -> String {
    format!("it did not answer within {:?}", server.timeout)
}

impl Connection {
    pub async fn open(
        server: &Mcp,
        headers: &HeaderMap,
        signer: Option<&Signer>,
    ) -> Result<Self, ConnectError> {
        let is_broken = AtomicBool::new(false);
        if !server.command.is_empty() {
            let (service, process) = over_pipes(server).await?;
            return Ok(Self { service, process: Some(process), query: None, is_broken });
        }
        let url = web::url(&server.url)
            .ok_or("give a command, or a URL that starts with http:// or https://")?;
        let query = url.query().map(str::to_owned);
        let connected = following_redirects(server, url, headers, signer);
        match tokio::time::timeout(server.timeout, connected).await.map_err(|_| late(server))? {
            Ok(service) => Ok(Self { service, process: None, query, is_broken }),
            Err(ConnectError::Other(why)) => Err(without(query.as_deref(), why).into()),
            Err(unauthorized) => Err(unauthorized),
        }
    }

    pub async fn tools(&self, timeout: Duration) -> Result<Vec<Tool>, ConnectError> {
        let listed = self.service.list_all_tools_with_max_pages(MAX_PAGES_OF_TOOLS);
        match tokio::time::timeout(timeout, listed).await {
            Ok(Ok(listed)) => Ok(listed.items),
            Ok(Err(error)) if is_unauthorized(&error) => {
                Err(ConnectError::Unauthorized(error.auth_challenge().map(str::to_owned)))
            }
            Ok(Err(error)) => Err(self.explain(&error).into()),
            Err(_) => Err(format!("it listed no tools within {timeout:?}").into()),
        }
    }

    pub fn explain(&self, error: &ServiceError) -> String {
        let why = match error {
            ServiceError::TransportSend(error) => error.error.to_string(),
            other => other.to_string(),
        };
        without(self.query.as_deref(), why)
            + &self.process.as_ref().map(Process::last_words).unwrap_or_default()
    }

    pub fn is_open(&self) -> bool {
        !self.is_broken.load(Ordering::Relaxed) && !self.service.is_transport_closed()
    }

    pub fn give_up(&self) {
        self.is_broken.store(true, Ordering::Relaxed);
    }
}

/// Whether a request over HTTP was refused for its credentials.
pub(super) fn is_unauthorized(error: &ServiceError) -> bool {
    let ServiceError::TransportSend(cause) = error else { return false };
    let is_denied = |it: &io::Error| it.kind() == io::ErrorKind::PermissionDenied;
    error.is_authorization_required()
        || error.auth_challenge().is_some()
        || cause.error.downcast_ref().is_some_and(is_denied)
}

/// Whether a request over HTTP failed before its server could act on it.
pub(super) fn was_turned_away(error: &ServiceError) -> bool {
    let ServiceError::TransportSend(error) = error else { return false };
    let is_refused = |it: &io::Error| it.kind() == io::ErrorKind::ConnectionRefused;
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(error)) => error.is_connect(),
        Some(StreamableHttpError::HttpStatus(error)) => error.status == 429,
        Some(StreamableHttpError::Auth(_) | StreamableHttpError::SessionExpired) => true,
        _ => error.error.downcast_ref::<io::Error>().is_some_and(is_refused),
    }
}

async fn over_pipes(server: &Mcp) -> Result<(Service, Process), String> {
    let mut first = None;
    for handshake in handshakes() {
        let (process, output, input) = Process::start(server)?;
        let transport =
            AsyncRwTransport::new_client(output, input).with_max_line_length(MAX_MESSAGE);
        let served =
            tokio::time::timeout(server.timeout, ().serve_with_lifecycle(transport, handshake));
        let (why, refused) = match served.await {
            Ok(Ok(service)) => return Ok((service, process)),
            Ok(Err(
                ClientInitializeError::ConnectionClosed(_)
                | ClientInitializeError::TransportError { .. },
            )) => ("it ended at once".into(), false),
            Ok(Err(error)) => (error.to_string(), true),
            Err(_) => (late(server), false),
        };
        // Its last words may still be in their pipe.
        tokio::time::sleep(Duration::from_millis(100)).await;
        first.get_or_insert(why + &process.last_words());
        if !refused {
            break;
        }
    }
    Err(first.unwrap_or_default())
}

/// A 307 or 308 is followed as it comes. After any other, a POST would become a GET, so the handshake begins anew.
async fn following_redirects(
    server: &Mcp,
    mut url: Url,
    headers: &HeaderMap,
    signer: Option<&Signer>,
) -> Result<Service, ConnectError> {
    let moved_to = Arc::new(Mutex::new(None));
    let noted = moved_to.clone();
    let home = url.origin();
    let policy = Policy::custom(move |attempt| {
        let keeps_request = matches!(
            attempt.status(),
            StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
        );
        if keeps_request
            && attempt.url().origin() == home
            && attempt.previous().len() <= MAX_REDIRECTS
        {
            return attempt.follow();
        }
        *noted.lock().unwrap_or_else(PoisonError::into_inner) = Some(attempt.url().clone());
        attempt.stop()
    });
    let client = web::built(web::builder().redirect(policy)).map_err(|error| error.to_string())?;
    for _ in 0..MAX_REDIRECTS {
        let connected = over_http(&client, &url, headers, signer, server.only_sse).await;
        let moved_to = moved_to.lock().unwrap_or_else(PoisonError::into_inner).take();
        match (connected, moved_to) {
            (Err(ConnectError::Other(_)), Some(target)) if target.origin() == url.origin() => {
                url = target
            }
            (Err(ConnectError::Other(_)), Some(target)) => {
                let target = web::public(&target);
                return Err(format!("it redirects to {target}, which is another server; give that URL if you trust it").into());
            }
            (connected, _) => return connected,
        }
    }
    Err(format!("it redirects more than {MAX_REDIRECTS} times").into())
}

async fn over_http(
    client: &reqwest::Client,
    url: &Url,
    headers: &HeaderMap,
    signer: Option<&Signer>,
    only_sse: bool,
) -> Result<Service, ConnectError> {
    let mut first = None;
    for handshake in handshakes().into_iter().filter(|_| !only_sse) {
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .custom_headers(
                headers.iter().map(|(name, value)| (name.clone(), value.clone())).collect(),
            )
            .max_sse_event_size(MAX_MESSAGE)
            .max_json_response_size(MAX_MESSAGE);
        let served = match signer {
            Some(signer) => {
                let mut signing = signer.clone();
                signing.http_client = client.clone();
                ().serve_with_lifecycle(
                    StreamableHttpClientTransport::with_client(signing, config),
                    handshake,
                )
                .await
            }
            None => {
                let transport = StreamableHttpClientTransport::with_client(client.clone(), config);
                ().serve_with_lifecycle(transport, handshake).await
            }
        };
        match served {
            Ok(service) => return Ok(service),
            Err(error) if error.is_authorization_required() || error.auth_challenge().is_some() => {
                return Err(ConnectError::Unauthorized(error.auth_challenge().map(str::to_owned)));
            }
            Err(ClientInitializeError::TransportError { error, .. }) => {
                first.get_or_insert(error.error.to_string())
            }
            Err(error) => first.get_or_insert(error.to_string()),
        };
    }
    let transport =
        match Sse::open(client.clone(), url.clone(), headers.clone(), signer.cloned()).await {
            Err(ConnectError::Other(why)) => return Err(first.unwrap_or(why).into()),
            // No token could be had, and the first try has said why.
            Err(_) if let Some(why) = first.filter(|_| signer.is_some()) => return Err(why.into()),
            opened => opened?,
        };
    let served = ().serve_with_lifecycle(transport, ClientLifecycleMode::Initialize).await;
    served.map_err(|error| error.to_string().into())
}
