//! The server as part of an application that has its own sign-in.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State as Shared};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;

use super::{Server, State, access, http};
use crate::{Live, Result};

/// Who a request is from, and the API that they may use. Your authentication adds it to the
/// request's extensions, for a [`Server::router`].
#[derive(Clone, Debug)]
pub struct SignedIn {
    pub(super) name: String,
    pub(super) live: Live,
    pub(super) rights: Rights,
}

/// What a caller may do besides running scripts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rights {
    approves: bool,
    saves_functions: bool,
}

impl Rights {
    /// Those of a token.
    pub const ALL: Self = Self { approves: true, saves_functions: true };

    /// Why the route of this name is refused, if it is.
    pub fn refusal(self, route: &str) -> Option<&'static str> {
        match route {
            "approve" | "resolve" if !self.approves => {
                Some("you may not approve or resolve runs here")
            }
            "saveFunction" | "changeFunction" | "deleteFunction" if !self.saves_functions => {
                Some("you may not change the saved functions here")
            }
            _ => None,
        }
    }
}

impl SignedIn {
    /// A caller who sees only their own runs and conversations. Their runs are made as by
    /// [`Runner::for_user`](crate::Runner::for_user), so the name is stored.
    pub fn new(name: &str, live: Live) -> Self {
        Self { name: name.into(), live, rights: Rights { approves: false, saves_functions: false } }
    }

    /// Lets them approve their own runs, and say what became of an unknown write.
    pub fn may_approve(mut self) -> Self {
        self.rights.approves = true;
        self
    }

    /// Lets them save and delete functions, which all callers share.
    pub fn may_save_functions(mut self) -> Self {
        self.rights.saves_functions = true;
        self
    }
}

impl Server {
    /// The JSON API, the chat endpoints and MCP as an axum router, to mount behind your own authentication.
    ///
    /// A request needs a [`SignedIn`] among its extensions, and gets 401 without one; tokens are not
    /// looked at. A run goes on to its end even if its client leaves. The page and the metrics are left out,
    /// and so are [the causes of errors](crate::Runner::hide_causes).
    ///
    /// ```no_run
    /// # async fn app(mock: standin::Mock) -> standin::Result<axum::Router> {
    /// # fn session_of(_: &axum::extract::Request) -> Option<(String, standin::Live)> { None }
    /// use axum::extract::Request;
    /// use standin::{Live, Runner, Server, SignedIn};
    ///
    /// async fn sign_in(mut request: Request) -> Request {
    ///     if let Some((user, live)) = session_of(&request) {
    ///         request.extensions_mut().insert(SignedIn::new(&user, live));
    ///     }
    ///     request
    /// }
    ///
    /// let scripts = Server::new(mock, Runner::new(Live::default())).router().await?;
    /// Ok(axum::Router::new().nest("/scripts", scripts).layer(axum::middleware::map_request(sign_in)))
    /// # }
    /// ```
    pub async fn router<S: Clone + Send + Sync + 'static>(self) -> Result<Router<S>> {
        let state =
            Self { is_mounted: true, runner: self.runner.hide_causes(), ..self }.start().await?;
        Ok(http::mounted(&state).with_state(()))
    }
}

pub(super) async fn admit(
    Shared(state): Shared<Arc<State>>,
    mut request: Request,
    next: Next,
) -> Response {
    match request.extensions_mut().remove::<SignedIn>() {
        Some(user) => {
            access::admit_as(&state, super::request::Caller::SignedIn(user), request, next).await
        }
        None => access::refuse(StatusCode::UNAUTHORIZED, "nobody is signed in"),
    }
}
