//! The model's side of standin: providers, the three tools, and the loop over them.
//!
//! This crate does not depend on `standin-run`, so nothing in it can name the real API.
//! Depend on `standin`, which re-exports all that is meant for users.

#[doc(hidden)]
pub mod author;
pub mod model;

pub use author::{Author, AuthorEvent, Brief, FunctionBrief, Prompts, Step, ToolAnswer, Toolbox};
use standin_core::*;
