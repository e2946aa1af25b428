//! The router, and the JSON API's answers as JSON or as events.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Path, RawQuery};
use axum::http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, get, on, post};
use axum::{Extension, Json, Router};
use futures_util::{Stream, StreamExt, stream};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;

use super::access::{self, MAX_BODY, refuse, refuse_with};
use super::bodies::Options;
use super::request::{RequestContext, failure};
use super::routes::{self, ADD_FILE, ANSWER_FILE, ROUTES, Route};
use super::{State, api, assets, chat, mcp, metrics, mount, remedy, sign_in};
use crate::{Error, ErrorKind, Reason, Result};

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
        let handler = async move |Extension(mut context): Extension<RequestContext>,
                                  RawQuery(query),
                                  Path(mut parameters): Path<Vec<(String, String)>>,
                                  headers,
                                  body| {
            context.options = Options::read(&query.unwrap_or_default());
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
    let router = guarded_routes(state)
        .route_layer(from_fn_with_state(state.clone(), access::admit))
        .route("/metrics", get(report));
    let sign_in = Router::new()
        .route("/sign-in", get(sign_in::ways).post(sign_in::redeem))
        .route("/sign-in/open", post(sign_in::open))
        .route_layer(from_fn(sign_in::only_own_user))
        .layer(DefaultBodyLimit::max(1024))
        .with_state(state.clone());
    router
        .merge(assets::router())
        .merge(sign_in)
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

fn reply(done: Result<impl IntoResponse>) -> Response {
    match done {
        Ok(content) => content.into_response(),
        Err(error) if error.kind() == ErrorKind::Config => {
            let status = match error.reason() {
                Some(Reason::NotFound) => StatusCode::NOT_FOUND,
                _ => StatusCode::BAD_REQUEST,
            };
            refuse_with(status, remedy::error_json(&error))
        }
        Err(error) => Json(failure(&error)).into_response(),
    }
}

async fn answer(
    route: &'static Route,
    mut context: RequestContext,
    id: Option<String>,
    headers: &HeaderMap,
    body: Body,
) -> Response {
    if let Some(why) = context.rights.refusal(route.name) {
        return refuse_with(
            StatusCode::FORBIDDEN,
            remedy::error_json(&Error::because(Reason::Forbidden, why)),
        );
    }
    let id = id.unwrap_or_default();
    if route.name == ADD_FILE {
        let length = headers.get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
        let added = RequestContext::detach(async move { context.add_file(id, length, body).await });
        return reply(added.await.map(Json));
    }
    // It has been read already, within its limit.
    let body = axum::body::to_bytes(body, MAX_BODY).await.unwrap_or_default();
    if route.name == ANSWER_FILE {
        let file = async { context.file(&id, api::read(&body)?).await };
        return reply(file.await.map(|(media, bytes)| ([(CONTENT_TYPE, media)], bytes)));
    }
    context.register();
    let work = |context| RequestContext::detach(api::answer(route.name, context, id, body));
    let accepted = headers.get(ACCEPT).and_then(|it| it.to_str().ok());
    if !accepted.is_some_and(|it| it.contains("text/event-stream")) {
        return reply(work(context).await.map(Json));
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
