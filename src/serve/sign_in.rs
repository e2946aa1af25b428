//! Signs in the browser of this machine's user, with no token in any link that a model could see.
//!
//! The server opens that browser itself, on an address with a code that works once. Whoever asks for that learns nothing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::{Request, State as Shared};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::access::refuse;
use super::peer::Connection;
use super::{State, blocking, config, lock};
use crate::Result;

const CODE_LASTS: Duration = Duration::from_secs(120);
/// Anything on this machine can ask for a tab, so it cannot have many.
const BETWEEN_TABS: Duration = Duration::from_secs(3);

pub(super) type Opener = dyn Fn(&str) -> std::io::Result<()> + Send + Sync;

/// Those that have been made lately. One that has been used is none.
pub(super) type Codes = Vec<(Option<String>, Instant)>;

impl State {
    fn owners_token(&self) -> Option<&str> {
        self.server.tokens.iter().find(|(_, name)| name.is_none()).map(|(secret, _)| &**secret)
    }

    fn can_open_browser(&self) -> bool {
        self.server.browser.is_some()
            && self.loopback.get().is_some()
            && self.owners_token().is_some()
    }

    /// `place` is an address within the page, such as `/runs/ID`.
    pub(super) async fn open_browser(&self, place: &str) -> Result<()> {
        let (Some(open), Some(page), true) =
            (self.server.browser.clone(), self.loopback.get(), self.can_open_browser())
        else {
            return Err(config("this server cannot open a browser; give its token"));
        };
        let random =
            || getrandom::u64().map_err(|error| config(format!("cannot make a code: {error}")));
        let code = format!("{:016x}{:016x}", random()?, random()?);
        {
            let mut codes = lock(&self.codes);
            if codes.last().is_some_and(|(_, made)| made.elapsed() < BETWEEN_TABS) {
                return Err(config(
                    "a tab has just been opened; look there, or try again in a moment",
                ));
            }
            codes.retain(|(_, made)| made.elapsed() < CODE_LASTS);
            codes.push((Some(code.clone()), Instant::now()));
        }
        let is_plain =
            place.len() <= 100 && place.chars().all(|c| c.is_ascii_alphanumeric() || c == '/');
        let address = format!("{page}#code={code}&place={}", if is_plain { place } else { "" });
        blocking(move || {
            open(&address).map_err(|error| {
                config(format!(
                    "no browser could be opened ({error}); use a token, which STANDIN_TOKEN sets"
                ))
            })
        })
        .await
    }
}

fn text_in(body: &[u8], field: &str) -> String {
    let fields: Value = serde_json::from_slice(body).unwrap_or_default();
    fields[field].as_str().unwrap_or_default().into()
}

pub(super) async fn only_own_user(
    Extension(connection): Extension<Connection>,
    request: Request,
    next: Next,
) -> Response {
    match blocking(move || Ok(connection.is_another_users())).await {
        Ok(false) => next.run(request).await,
        _ => refuse(
            StatusCode::FORBIDDEN,
            "standin was started by another user of this machine; give its token",
        ),
    }
}

pub(super) async fn ways(Shared(state): Shared<Arc<State>>) -> Json<Value> {
    Json(json!({ "status": "ok", "can_open": state.can_open_browser() }))
}

pub(super) async fn open(Shared(state): Shared<Arc<State>>, body: Bytes) -> Response {
    match state.open_browser(&text_in(&body, "place")).await {
        Ok(()) => Json(json!({ "status": "ok" })).into_response(),
        Err(error) => refuse(StatusCode::BAD_REQUEST, &error.to_string()),
    }
}

pub(super) async fn redeem(Shared(state): Shared<Arc<State>>, body: Bytes) -> Response {
    let given = text_in(&body, "code");
    let used = lock(&state.codes).iter_mut().find_map(|(code, made)| {
        code.take_if(|it| {
            made.elapsed() < CODE_LASTS && it.as_bytes().ct_eq(given.as_bytes()).into()
        })
    });
    match used.and(state.owners_token()) {
        Some(token) => Json(json!({ "status": "ok", "token": token })).into_response(),
        None => refuse(StatusCode::UNAUTHORIZED, "this sign-in link has been used, or is too old"),
    }
}
