//! The router, and the JSON API's answers as JSON or as events.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path};
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, get, on, post};
use axum::{Extension, Json, Router};
use futures_util::{Stream, StreamExt, stream};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;

use super::access::{self, MAX_BODY, refuse, refuse_with};
use super::request::{RequestContext, failure};
use super::routes::{self, ROUTES, Route};
use super::{State, api, chat, mcp, metrics, mount, remedy};
use crate::{Error, ErrorKind, Reason};

macro_rules! page {
    ($($name:literal),*) => { [$((concat!("/", $name), include_str!(concat!("page/", $name)))),*] };
}

const PAGE: [(&str, &str); 10] = page![
    "index.html",
    "style.css",
    "app.js",
    "dom.js",
    "editor.js",
    "inspect.js",
    "outcome.js",
    "server.js",
    "value.js",
    "views.js"
];

/// The routes that need a [`RequestContext`].
fn guarded_routes(state: &Arc<State>) -> Router {
    // Hosts and origins are checked for every route alike.
    let settings = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .disable_allowed_origins();
    let tools = mcp::Tools::new(state.clone());
    let mut router = Router::new()
        .route_service(
            "/mcp",
            StreamableHttpService::new(
                move || Ok(tools.clone()),
                Arc::new(NeverSessionManager::default()),
                settings.with_max_request_body_bytes(MAX_BODY),
            ),
        )
        .route("/v1/models", get(chat::models))
        .route("/v1/chat/completions", post(chat::openai))
        .route("/v1/messages", post(chat::anthropic));
    for route in &ROUTES {
        let method = route
            .method
            .parse::<axum::http::Method>()
            .ok()
            .and_then(|it| MethodFilter::try_from(it).ok())
            .unwrap_or(MethodFilter::POST);
        // The path that it is mounted at may have parameters too, which come first.
        let handler = async move |Extension(context),
                                  Path(mut parameters): Path<Vec<(String, String)>>,
                                  headers,
                                  body| {
            answer(route, context, parameters.pop().map(|(_, id)| id), &headers, body).await
        };
        router = router.route(route.path, on(method, handler));
    }
    router
}

/// For an application with its own sign-in.
pub(super) fn mounted(state: &Arc<State>) -> Router {
    guarded_routes(state)
        .route("/openapi.json", get(async || Json(routes::document())))
        .route_layer(from_fn_with_state(state.clone(), mount::admit))
        .layer(DefaultBodyLimit::disable())
        .route_layer(from_fn_with_state(state.clone(), access::check_origin))
}

pub(super) fn router(state: &Arc<State>) -> Router {
    // The metrics must be there when the queue is full.
    let counted = state.clone();
    let report = async move |headers: HeaderMap| {
        access::owner(&counted, &headers)
            .map_or_else(access::unauthorised, |_| metrics::text(&counted).into_response())
    };
    let mut router = guarded_routes(state)
        .route_layer(from_fn_with_state(state.clone(), access::admit))
        .route("/metrics", get(report));
    for (path, text) in PAGE {
        let media = format!(
            "text/{}; charset=utf-8",
            path.rsplit('.').next().unwrap_or_default().replace("js", "javascript")
        );
        router = router.route(
            path.trim_end_matches("index.html"),
            get(async move || ([(CONTENT_TYPE, media)], text)),
        );
    }
    router
        .route("/openapi.json", get(async || Json(routes::document())))
        .fallback(async || {
            refuse(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them")
        })
        .layer(DefaultBodyLimit::disable())
        .layer(from_fn_with_state(state.clone(), access::check_origin))
        .route("/healthz", get(async || "ok"))
}

pub(super) fn events(events: impl Stream<Item = Event> + Send + 'static) -> Response {
    Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()).into_response()
}

async fn answer(
    route: &'static Route,
    mut context: RequestContext,
    id: Option<String>,
    headers: &HeaderMap,
    body: Bytes,
) -> Response {
    if let Some(why) = context.rights.refusal(route.name) {
        return refuse_with(
            StatusCode::FORBIDDEN,
            remedy::error_json(&Error::because(Reason::Forbidden, why)),
        );
    }
    let work = |context| {
        RequestContext::detach(api::answer(route.name, context, id.unwrap_or_default(), body))
    };
    if !headers
        .get(ACCEPT)
        .and_then(|it| it.to_str().ok())
        .is_some_and(|it| it.contains("text/event-stream"))
    {
        return match work(context).await {
            Ok(fields) => Json(fields).into_response(),
            Err(error) if error.kind() == ErrorKind::Config => {
                let status = match error.reason() {
                    Some(Reason::NotFound) => StatusCode::NOT_FOUND,
                    _ => StatusCode::BAD_REQUEST,
                };
                refuse_with(status, remedy::error_json(&error))
            }
            Err(error) => Json(failure(&error)).into_response(),
        };
    }
    let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel::<(&str, Value)>();
    context.events = Some(sender.clone());
    let work = work(context);
    tokio::spawn(async move {
        sender.send(("result", work.await.unwrap_or_else(|error| failure(&error))))
    });
    let until_result = stream::poll_fn(move |task| {
        let polled = receiver.poll_recv(task);
        // A stuck script may hold a sender for ever.
        if matches!(polled, std::task::Poll::Ready(Some(("result", _)))) {
            receiver.close();
        }
        polled
    });
    events(until_result.map(|(name, data)| Event::default().event(name).data(data.to_string())))
}
