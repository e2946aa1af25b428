//! APIs that need no trait.

mod data;

pub use data::Data;
