//! Ready-made sources for files, databases, OpenAPI and MCP, and what a [`Source`] of your own needs.
//!
//! The ready-made ones reach a run only through that same trait.

#[cfg(any(feature = "mcp", feature = "openapi"))]
mod json;
#[cfg(any(feature = "data", feature = "mcp", feature = "openapi"))]
mod lenient;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(any(feature = "mcp", feature = "openapi"))]
mod oauth;
#[cfg(feature = "openapi")]
mod openapi;
#[cfg(any(feature = "mcp", feature = "openapi"))]
mod paging;
#[cfg(any(feature = "mcp", feature = "openapi"))]
mod secrets;
#[cfg(feature = "data")]
mod tables;

#[cfg(feature = "mcp")]
pub use mcp::Mcp;
#[cfg(feature = "openapi")]
pub use openapi::OpenApi;
pub use standin_core::source::{
    Arguments, Batch, Choices, Output, Query, Rows, Source, Test, compare,
};
#[cfg(feature = "data")]
pub use tables::{Data, DateOrder, Decimal, Loading, Reading, shape_of, shape_of_input};
#[cfg(any(feature = "mcp", feature = "openapi"))]
pub use {oauth::OAuth, paging::Paging};
