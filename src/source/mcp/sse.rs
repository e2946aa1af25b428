//! The transport of 2024: one stream of events from the server, and a POST for each message to it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap};
use rmcp::RoleClient;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use url::Url;

use crate::web;

pub(super) struct Sse {
    client: reqwest::Client,
    headers: HeaderMap,
    endpoint: Url,
    events: BoxStream<'static, sse_stream::Sse>,
}

impl Sse {
    pub async fn open(
        client: reqwest::Client,
        url: Url,
        headers: HeaderMap,
    ) -> Result<Self, String> {
        let response = client
            .get(url.clone())
            .headers(headers.clone())
            .header(ACCEPT, "text/event-stream")
            .send()
            .await;
        let response =
            response.and_then(reqwest::Response::error_for_status).map_err(web::cause)?;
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
        async move {
            let response = request.body(serde_json::to_vec(&message)?).send().await;
            response
                .and_then(reqwest::Response::error_for_status)
                .map(drop)
                .map_err(|error| io::Error::other(web::cause(error)))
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
