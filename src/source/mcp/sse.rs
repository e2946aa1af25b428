//! The transport of 2024: one stream of events from the server, and a POST for each message to it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, WWW_AUTHENTICATE};
use reqwest::{RequestBuilder, Response, StatusCode};
use rmcp::RoleClient;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use url::Url;

use super::connect::ConnectError;
use super::sign_in::Signer;
use crate::web;

pub(super) struct Sse {
    client: reqwest::Client,
    headers: HeaderMap,
    signer: Option<Signer>,
    endpoint: Url,
    events: BoxStream<'static, sse_stream::Sse>,
}

/// A token that is refused is renewed once. With none to be had it goes without, and the server says what it wants.
async fn send_signed(
    request: RequestBuilder,
    signer: Option<&Signer>,
) -> reqwest::Result<Response> {
    let (Some(signer), Some(again)) = (signer, request.try_clone()) else {
        return request.send().await;
    };
    let token = signer.get_access_token().await;
    let response = token.into_iter().fold(request, RequestBuilder::bearer_auth).send().await?;
    if response.status() != StatusCode::UNAUTHORIZED {
        return Ok(response);
    }
    let renewed = signer.auth_manager.lock().await.refresh_token().await.is_ok();
    match signer.get_access_token().await {
        Ok(token) if renewed => again.bearer_auth(token).send().await,
        _ => Ok(response),
    }
}

/// Its kind says whether the server turned the message away.
fn unsent(error: reqwest::Error) -> io::Error {
    let kind = match error.status().map(|it| it.as_u16()) {
        Some(401) => io::ErrorKind::PermissionDenied,
        Some(403 | 404 | 429) => io::ErrorKind::ConnectionRefused,
        _ if error.is_connect() => io::ErrorKind::ConnectionRefused,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, web::cause(error))
}

impl Sse {
    pub async fn open(
        client: reqwest::Client,
        url: Url,
        headers: HeaderMap,
        signer: Option<Signer>,
    ) -> Result<Self, ConnectError> {
        let request =
            client.get(url.clone()).headers(headers.clone()).header(ACCEPT, "text/event-stream");
        let response = send_signed(request, signer.as_ref()).await.map_err(web::cause)?;
        if response.status() == StatusCode::UNAUTHORIZED {
            let challenge =
                response.headers().get(WWW_AUTHENTICATE).and_then(|it| it.to_str().ok());
            return Err(ConnectError::Unauthorized(challenge.map(str::to_owned)));
        }
        let response = response.error_for_status().map_err(web::cause)?;
        let pending = Arc::new(AtomicUsize::new(0));
        let counted = pending.clone();
        let bytes = response.bytes_stream().map_err(io::Error::other).map(move |chunk| {
            chunk.and_then(|it| {
                if counted.fetch_add(it.len(), Relaxed) > super::MAX_MESSAGE {
                    Err(io::ErrorKind::FileTooLarge.into())
                } else {
                    Ok(it)
                }
            })
        });
        let events = sse_stream::SseStream::from_bytes_stream(bytes)
            .inspect(move |_| pending.store(0, Relaxed));
        let mut events = events.scan((), |(), event| std::future::ready(event.ok())).boxed();
        while let Some(event) = events.next().await {
            if event.event.as_deref() == Some("endpoint") {
                let endpoint = url
                    .join(event.data.unwrap_or_default().trim())
                    .ok()
                    .filter(|it| it.origin() == url.origin());
                return Ok(Self {
                    client,
                    headers,
                    signer,
                    endpoint: endpoint.ok_or("it wants its messages sent to another host")?,
                    events,
                });
            }
        }
        Err("it does not answer as an MCP server".into())
    }
}

impl Transport<RoleClient> for Sse {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleClient>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let request = self
            .client
            .post(self.endpoint.clone())
            .headers(self.headers.clone())
            .header(CONTENT_TYPE, "application/json");
        let signer = self.signer.clone();
        async move {
            let response =
                send_signed(request.body(serde_json::to_vec(&message)?), signer.as_ref()).await;
            response.and_then(Response::error_for_status).map(drop).map_err(unsent)
        }
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleClient>> {
        loop {
            if let Ok(message) =
                serde_json::from_str(&self.events.next().await?.data.unwrap_or_default())
            {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
