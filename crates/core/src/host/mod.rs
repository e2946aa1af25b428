//! The host's side of a script: what passes between them, and how a call is validated and made.

mod backend;
mod date_bounds;
mod dispatch;
mod fault;
mod link;
mod record;
pub mod validate;

pub use backend::{Backend, Work, attempt, backend_of};
pub(crate) use backend::{Joined, Subset};
pub use dispatch::{Clock, Dispatcher};
pub use fault::{Fault, FaultParts};
pub use link::{Link, Outcome, Reply, Request};
pub use record::Record;
