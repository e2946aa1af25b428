//! The HTTP side: sign-in, the service's own routes, and standin's mounted beside them.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};
use standin::{Error, ErrorKind, Function, Journal, Live, Reason, Runner, Server, SignedIn};

use crate::service::{Claims, ClaimsApi, Database, MemberAccess};

/// Stands for a real sign-in: tokens, each with its user.
const TOKENS: [(&str, &str); 3] =
    [("ada-token", "ada"), ("bo-token", "bo"), ("audit-token", SUPERVISOR)];
const SUPERVISOR: &str = "supervisor";

#[derive(Clone)]
struct User(&'static str);

#[derive(Clone)]
struct App {
    database: Arc<Database>,
    runner: Runner,
    journal: Journal,
    settle: Function<u32, Value>,
}

impl App {
    fn claims_of(&self, member: &str) -> Arc<dyn Claims> {
        Arc::new(MemberAccess { database: self.database.clone(), member: member.into() })
    }

    fn live_of(&self, member: &str) -> Live {
        Live::from_arc(ClaimsApi, self.claims_of(member))
    }

    fn runner_of(&self, member: &str) -> Runner {
        self.runner.for_user(member, self.live_of(member))
    }
}

pub async fn router(database: Arc<Database>, journal: Journal) -> standin::Result<Router> {
    let runner = Runner::new(Live::default())
        .sandbox(crate::sandbox()?)
        .journal(journal.clone())
        .keep_reads()
        .hide_causes()
        .on_error(|error| eprintln!("api.{} failed with {}", error.method, error.code));
    // A public server would keep its worker processes, and begin `main` with `serve_if_worker`.
    let scripts = Server::new(crate::mock()?, runner.clone()).without_workers().router().await?;
    let settle = Function::parse(include_str!("functions/settle.ts"))?;
    let app = App { database, runner, journal, settle };
    Ok(Router::new()
        .route("/claims/{id}/settle", post(settle_claim))
        .route("/runs/{id}/approve/{revision}", post(approve))
        .nest("/scripts", scripts)
        .layer(from_fn_with_state(app.clone(), sign_in))
        .route(
            "/health",
            get(async |State(app): State<App>| Json(app.claims_of("").is_healthy().await)),
        )
        .with_state(app))
}

async fn sign_in(State(app): State<App>, mut request: Request, next: Next) -> Response {
    let given = request
        .headers()
        .get("authorization")
        .and_then(|it| it.to_str().ok()?.strip_prefix("Bearer "));
    let Some((_, user)) = TOKENS.into_iter().find(|(token, _)| Some(*token) == given) else {
        return StatusCode::UNAUTHORIZED.into_response();
    };
    request.extensions_mut().insert(User(user));
    request.extensions_mut().insert(SignedIn::new(user, app.live_of(user)));
    next.run(request).await
}

/// axum drops a handler whose client has left, and that would stop a script between two writes.
async fn to_the_end(
    work: impl Future<Output = standin::Result<Value>> + Send + 'static,
) -> Response {
    match tokio::spawn(work).await {
        Ok(Ok(answer)) => Json(answer).into_response(),
        Ok(Err(error)) => refusal(&error),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

fn refusal(error: &Error) -> Response {
    if error.kind() == ErrorKind::Paused {
        let waiting = json!({ "run": error.run(), "revision": error.revision(), "waiting": error.waiting().expose() });
        return (StatusCode::ACCEPTED, Json(waiting)).into_response();
    }
    let status = match (error.code(), error.reason()) {
        (Some("not_found"), _) | (_, Some(Reason::NotFound)) => StatusCode::NOT_FOUND,
        (Some("already_paid"), _) | (_, Some(Reason::Conflict)) => StatusCode::CONFLICT,
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    };
    (status, Json(json!({ "error": error.problem().expose() }))).into_response()
}

async fn settle_claim(
    State(app): State<App>,
    Extension(User(member)): Extension<User>,
    Path(id): Path<u32>,
) -> Response {
    to_the_end(async move {
        let called = app.runner_of(member).call_with_evidence(&app.settle, &id).await?;
        Ok(json!({ "value": called.value().expose(), "reads": called.run().reads().expose(), "script": called.script_hash() }))
    })
    .await
}

async fn approve(
    State(app): State<App>,
    Extension(User(user)): Extension<User>,
    Path((id, revision)): Path<(String, usize)>,
) -> Response {
    if user != SUPERVISOR {
        return StatusCode::FORBIDDEN.into_response();
    }
    to_the_end(async move {
        let journal = app.journal.clone();
        let read = tokio::task::spawn_blocking(move || journal.run(&id)).await;
        let mut record = read.map_err(|error| Error::config(error.to_string()))??;
        // The approval is for the calls that the supervisor was shown.
        record.revision = revision;
        // The run goes on with the member's access, and never with the supervisor's.
        let member = record.user.clone().unwrap_or_default();
        let run = app.runner_of(&member).approve(&record, user).await?;
        Ok(json!({ "value": run.value().expose(), "reads": run.reads().expose() }))
    })
    .await
}
