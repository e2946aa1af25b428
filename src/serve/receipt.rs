//! How the user of an MCP client gets to a run in the page. Nothing here depends on how the run went.

use std::time::Duration;

use axum::http::header::HOST;
use axum::http::request::Parts;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ElicitRequest, ElicitRequestParams, InputRequest,
    InputRequiredResult,
};
use rmcp::service::RequestContext as McpContext;

use super::State;

/// From this version of the protocol on, a server asks by its reply, and sends no request of its own.
const ASKS_BY_REPLY: &str = "2026-07-28";
/// A receipt waits so long for the user to open the link or decline. Clients give up on a call after a minute.
const WAIT_FOR_USER: Duration = Duration::from_secs(30);

/// The address of a run in the page, if there is a page. It has no token.
pub(super) fn link(state: &State, received: &McpContext<RoleServer>, run: &str) -> Option<String> {
    let page = match received.extensions.get::<Parts>() {
        _ if state.server.is_mounted || run.is_empty() => return None,
        None => state.loopback.get()?.clone(),
        Some(request) => {
            // The host has been checked against those that this server knows.
            let host = request.headers.get(HOST)?.to_str().ok()?;
            let is_secure =
                request.headers.get("x-forwarded-proto").is_some_and(|it| it == "https");
            format!("{}://{host}/", if is_secure { "https" } else { "http" })
        }
    };
    Some(format!("{page}#/runs/{run}"))
}

/// Has a client that can do so offer the link to its user. Gives the reply that asks for that, where it takes one.
pub(super) async fn elicit(
    received: &McpContext<RoleServer>,
    message: &str,
    link: &str,
    run: &str,
) -> Option<CallToolResponse> {
    received.client_capabilities()?.elicitation.filter(|it| it.supports_url())?;
    let asks_by_reply = received.protocol_version().is_some_and(|it| it.as_str() >= ASKS_BY_REPLY);
    let question = ElicitRequestParams::UrlElicitationParams {
        meta: None,
        message: message.into(),
        url: link.into(),
        elicitation_id: if asks_by_reply { String::new() } else { run.into() },
    };
    if asks_by_reply {
        let requests =
            [("open".to_owned(), InputRequest::Elicitation(ElicitRequest::new(question)))];
        return Some(InputRequiredResult::new(Some(requests.into()), Some(run.into())).into());
    }
    // Over HTTP there is no stream to ask on. And whatever the user says, the receipt is the same.
    if received.extensions.get::<Parts>().is_none() {
        _ = received.peer.create_elicitation_with_timeout(question, Some(WAIT_FOR_USER)).await;
    }
    None
}

/// The run that a call is about, if the call only brings the user's answer. It is empty if the client has lost it.
pub(super) fn answered(call: &CallToolRequestParams) -> Option<String> {
    let is_an_id = |it: &String| it.len() <= 32 && it.bytes().all(|byte| byte.is_ascii_hexdigit());
    let has_answers = call.input_responses.as_ref().is_some_and(|it| !it.is_empty());
    (call.request_state.is_some() || has_answers)
        .then(|| call.request_state.clone().filter(is_an_id).unwrap_or_default())
}

/// Who the audit trail says has asked.
pub(super) fn asker(user: &str, received: &McpContext<RoleServer>) -> String {
    match received.client_info() {
        Some(client) => {
            format!("{user}, through the MCP client {}", crate::text::clip(&client.name, 60))
        }
        None => format!("{user}, through an MCP client"),
    }
}
