//! Replies from the network, within a size.

use reqwest::{RequestBuilder, Response};
use serde_json::Value;

use super::too_much;
use crate::ApiError;

pub(super) const MAX_REPLY: usize = 8 << 20;

pub(super) fn unreachable(error: reqwest::Error) -> ApiError {
    let code = if error.is_timeout() { "timeout" } else { "network" };
    ApiError::new(code, format!("the request failed: {}", crate::web::cause(error)))
}

/// The body of a reply that succeeded. That of any other may repeat a key, so it is dropped.
pub(super) async fn body(mut response: Response, most: usize) -> Result<Vec<u8>, ApiError> {
    let status = response.status();
    let mut bytes = Vec::new();
    if !status.is_success() {
        return Err(ApiError::new("http", format!("the server answered {status}"))
            .with_status(status.as_u16()));
    }
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        if bytes.len() + chunk.len() > most {
            return Err(too_much(format!("the reply has more than {most} bytes")));
        }
        bytes.extend(chunk);
    }
    Ok(bytes)
}

pub(super) async fn json(request: RequestBuilder) -> Result<Value, ApiError> {
    let bytes = body(request.send().await.map_err(unreachable)?, MAX_REPLY).await?;
    serde_json::from_slice(&bytes)
        .map_err(|_| ApiError::new("network", "the reply is not JSON; check the base URL"))
}
