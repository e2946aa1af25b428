//! APIs that need no trait.

#[cfg(feature = "mcp")]
mod mcp;
#[cfg(feature = "openapi")]
mod openapi;
#[cfg(any(feature = "mcp", feature = "openapi"))]
mod secrets;
#[cfg(feature = "data")]
mod tables;

#[cfg(feature = "mcp")]
pub use mcp::Mcp;
#[cfg(feature = "openapi")]
pub use openapi::OpenApi;
#[cfg(feature = "data")]
pub use tables::{Data, DateOrder, Decimal, Loading, Reading, shape_of, shape_of_input};
