//! What a request must pass before it is read: its host, its origin, its token, and the queue.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State as Shared};
use axum::http::header::{
    AUTHORIZATION, CONTENT_LENGTH, HOST, ORIGIN, RETRY_AFTER, WWW_AUTHENTICATE,
};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::State;
use super::request::{Caller, RequestContext};

pub(super) const MAX_BODY: usize = 4 << 20;
const BODY_TIME: Duration = Duration::from_secs(30);

/// An error in a shape that the OpenAI and Anthropic clients read too.
pub(super) fn refuse(status: StatusCode, message: &str) -> Response {
    refuse_with(status, json!({ "kind": crate::ErrorKind::Config, "message": message }))
}

pub(super) fn refuse_with(status: StatusCode, mut error: Value) -> Response {
    let class = match status.as_u16() {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    error["type"] = class.into();
    let mut response =
        (status, axum::Json(json!({ "status": "failed", "type": "error", "error": error })))
            .into_response();
    match status {
        StatusCode::UNAUTHORIZED => {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
        }
        StatusCode::TOO_MANY_REQUESTS => {
            response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("1"))
        }
        _ => None,
    };
    response
}

fn header(headers: &HeaderMap, name: impl axum::http::header::AsHeaderName) -> Option<&str> {
    Some(headers.get(name)?.to_str().unwrap_or_default())
}

/// A page on another site can reach loopback through a name of its own, or send a request from its own origin.
pub(super) async fn check_origin(
    Shared(state): Shared<Arc<State>>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let hosts = &state.server.hosts;
    let host = header(headers, HOST).unwrap_or_default();
    let is_known =
        match url::Url::parse(&format!("http://{host}")).ok().as_ref().and_then(url::Url::host) {
            Some(url::Host::Domain(name)) => {
                name == "localhost" || hosts.iter().any(|it| it == name)
            }
            other => other.is_some(),
        };
    let is_own = |origin: &str| {
        let listed = url::Url::parse(origin)
            .is_ok_and(|url| hosts.iter().any(|it| Some(it.as_str()) == url.host_str()));
        listed
            || origin
                .split_once("://")
                .is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
    };
    let mut response = if !is_known && !state.server.is_mounted {
        refuse(
            StatusCode::FORBIDDEN,
            "this host name is not known; whoever runs this server can add it to its hosts",
        )
    } else if !header(headers, ORIGIN).is_none_or(is_own) {
        refuse(StatusCode::FORBIDDEN, "requests from other origins are refused")
    } else {
        next.run(request).await
    };
    state.metrics.of_response(response.status().as_u16());
    for (name, value) in [
        ("cache-control", "no-store"),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "no-referrer"),
        (
            "content-security-policy",
            "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        ),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// The name of the request's token, if it has a right one.
pub(super) fn owner(state: &State, headers: &HeaderMap) -> Option<Option<String>> {
    let bearer = header(headers, AUTHORIZATION)
        .and_then(|it| it.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let given = || bearer.map(|(_, token)| token).into_iter().chain(header(headers, "x-api-key"));
    let is_given =
        |secret: &str| given().any(|it| it.trim().as_bytes().ct_eq(secret.as_bytes()).into());
    state.server.tokens.iter().find(|(secret, _)| is_given(secret)).map(|(_, name)| name.clone())
}

pub(super) fn unauthorised() -> Response {
    refuse(
        StatusCode::UNAUTHORIZED,
        "send the server's token as `Authorization: Bearer …` or `x-api-key`",
    )
}

/// Lets the request in, with its [`RequestContext`] and its whole body.
pub(super) async fn admit(
    Shared(state): Shared<Arc<State>>,
    request: Request,
    next: Next,
) -> Response {
    let Some(owner) = owner(&state, request.headers()) else { return unauthorised() };
    admit_as(&state, Caller::Token(owner), request, next).await
}

pub(super) async fn admit_as(
    state: &Arc<State>,
    caller: Caller,
    request: Request,
    next: Next,
) -> Response {
    let too_large = || refuse(StatusCode::PAYLOAD_TOO_LARGE, "a request may have 4 MB");
    // A data file goes to disk as it comes, under a limit of its own.
    let is_a_file =
        request.method() == Method::PUT && request.uri().path().starts_with("/api/files/");
    if !is_a_file
        && header(request.headers(), CONTENT_LENGTH)
            .and_then(|it| it.parse::<usize>().ok())
            .is_some_and(|it| it > MAX_BODY)
    {
        return too_large();
    }
    let Some(context) = RequestContext::admit(state, caller).await else {
        return refuse(StatusCode::TOO_MANY_REQUESTS, "the queue is full; try again in a moment");
    };
    let (mut parts, body) = request.into_parts();
    parts.extensions.insert(context);
    if is_a_file {
        return next.run(Request::from_parts(parts, body)).await;
    }
    match tokio::time::timeout(BODY_TIME, axum::body::to_bytes(body, MAX_BODY)).await {
        Ok(Ok(bytes)) => next.run(Request::from_parts(parts, Body::from(bytes))).await,
        Ok(Err(_)) => too_large(),
        Err(_) => {
            refuse(StatusCode::REQUEST_TIMEOUT, "the request's body took more than 30 seconds")
        }
    }
}
