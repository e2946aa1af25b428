//! Finds the transport and the handshake that a server takes.

use std::time::Duration;

use reqwest::header::HeaderMap;
use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
};

use super::child::Process;
use super::sse::Sse;
use super::{MAX_MESSAGE, Mcp};
use crate::web;

pub(super) struct Connection {
    pub service: RunningService<RoleClient, ()>,
    process: Option<Process>,
    /// A URL's query may hold a key, and errors quote URLs.
    query: Option<String>,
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

impl Connection {
    pub async fn open(server: &Mcp, headers: HeaderMap) -> Result<Self, String> {
        let late = || format!("it did not answer within {:?}", server.timeout);
        if server.command.is_empty() {
            let url = web::url(&server.url)
                .ok_or("give a command, or a URL that starts with http:// or https://")?;
            let query = url.query().map(str::to_owned);
            let service =
                tokio::time::timeout(server.timeout, over_http(url, headers, server.only_sse))
                    .await
                    .map_err(|_| late())?;
            return Ok(Self {
                service: service.map_err(|why| without(query.as_deref(), why))?,
                process: None,
                query,
            });
        }
        let mut first = None;
        for handshake in handshakes() {
            let (process, output, input) = Process::start(server)?;
            let transport =
                AsyncRwTransport::new_client(output, input).with_max_line_length(MAX_MESSAGE);
            let (why, refused) = match tokio::time::timeout(
                server.timeout,
                ().serve_with_lifecycle(transport, handshake),
            )
            .await
            {
                Ok(Ok(service)) => {
                    return Ok(Self { service, process: Some(process), query: None });
                }
                Ok(Err(
                    ClientInitializeError::ConnectionClosed(_)
                    | ClientInitializeError::TransportError { .. },
                )) => ("it ended at once".into(), false),
                Ok(Err(error)) => (error.to_string(), true),
                Err(_) => (late(), false),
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

    pub fn explain(&self, error: rmcp::ServiceError) -> String {
        without(self.query.as_deref(), error.to_string())
            + &self.process.as_ref().map(Process::last_words).unwrap_or_default()
    }
}

async fn over_http(
    url: url::Url,
    headers: HeaderMap,
    only_sse: bool,
) -> Result<RunningService<RoleClient, ()>, String> {
    let client = web::client().map_err(|error| error.to_string())?;
    let mut first = None;
    for handshake in handshakes().into_iter().filter(|_| !only_sse) {
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .custom_headers(
                headers.iter().map(|(name, value)| (name.clone(), value.clone())).collect(),
            )
            .max_sse_event_size(MAX_MESSAGE)
            .max_json_response_size(MAX_MESSAGE);
        match ()
            .serve_with_lifecycle(
                StreamableHttpClientTransport::with_client(client.clone(), config),
                handshake,
            )
            .await
        {
            Ok(service) => return Ok(service),
            Err(error) if error.is_authorization_required() => {
                return Err("it wants credentials; give them as a header".into());
            }
            Err(ClientInitializeError::TransportError { error, .. }) => {
                first.get_or_insert(error.error.to_string())
            }
            Err(error) => first.get_or_insert(error.to_string()),
        };
    }
    let transport = Sse::open(client, url, headers).await.map_err(|why| first.unwrap_or(why))?;
    ().serve_with_lifecycle(transport, ClientLifecycleMode::Initialize)
        .await
        .map_err(|error| error.to_string())
}
