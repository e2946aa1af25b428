//! APIs that need no trait.

mod tables;

pub use tables::{Data, DateOrder, Decimal, Loading, Reading, shape_of};
