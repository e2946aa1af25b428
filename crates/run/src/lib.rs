//! The data's side of standin: the real API, the guard before it, the journal and the cluster.
//!
//! This crate does not depend on `standin-author`, so nothing in it can name a model.
//! Depend on `standin`, which re-exports all that is meant for users.

mod batch;
mod call;
#[cfg(feature = "temporal")]
mod cluster;
mod credentials;
mod events;
mod execution;
mod functions;
mod guard;
mod journal;
mod live;
mod plan_first;
#[cfg(feature = "postgres")]
#[doc(hidden)]
pub mod postgres;
mod queue;
mod renewal;
mod reopen;
mod run;
mod runner;
mod terms;
mod undo;

pub use batch::Comparison;
pub use call::Called;
#[cfg(feature = "temporal")]
pub use cluster::Cluster;
pub use events::{CallError, RunEvent};
pub use guard::{Decision, ReadResult, Rule};
pub use journal::{
    CallRecord, CallState, Journal, JournalStore, Resolution, RunRecord, RunStatus, RunSummary,
};
pub use live::Live;
pub use run::Run;
pub use runner::Runner;
use standin_core::*;
pub use terms::Meant;
#[doc(hidden)]
pub use {
    execution::Submitted,
    journal::{KeyValueStore, SharedFunctions, blocking},
};
