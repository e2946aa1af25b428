//! What both sides of standin share: specs, scripts, the checker, the
//! sandbox and mocks.
//!
//! Depend on `standin`, which re-exports all that is meant for users. Anything marked
//! `#[doc(hidden)]` is for its other crates, and changes without notice.

#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod emit;
#[doc(hidden)]
pub mod error;
mod events;
mod function;
#[doc(hidden)]
pub mod host;
#[doc(hidden)]
pub mod json;
mod limits;
#[doc(hidden)]
pub mod meaning;
#[doc(hidden)]
pub mod mock;
mod private;
mod remedy;
#[doc(hidden)]
pub mod sandbox;
#[doc(hidden)]
pub mod script;
#[cfg(feature = "markdown")]
#[doc(hidden)]
pub mod sections;
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod spec;
#[doc(hidden)]
pub mod text;
#[cfg(feature = "web")]
#[doc(hidden)]
pub mod web;

pub use diagnostic::{Diagnostic, Severity};
pub use error::{Draft, Error, ErrorKind, Place, Reason, Result};
pub use events::event_stream;
pub use function::Function;
pub use limits::Limits;
pub use meaning::{Column, Evidence, Glossary, MatchedTerm, MethodRead, Unmatched, Why};
pub use mock::{Mock, Rehearsal, UnreachedWrite};
pub use private::Private;
pub use remedy::{Remedy, Setting};
pub use sandbox::{Isolation, Sandbox, Workers, serve_if_worker};
pub use script::{Example, Script};
pub use source::{
    Api, ApiCall, ApiError, CallContext, ErrorCode, ErrorCodes, Handler, Source, Table,
    WriteOutcome, idempotency_key,
};
pub use spec::{Effect, Method, Spec};

/// Locks a mutex even after a panic, since one failed call must not fail every later run.
#[doc(hidden)]
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
