//! A script's text: parsed, stripped of its types, and saved.

pub(crate) mod depth;
mod parse;
mod saved;
mod shape;
mod strip;

pub(crate) use parse::unfenced;
pub(crate) use parse::{Parsed, Problem, parse, parse_declarations, place, with_parser};
pub use saved::Script;
pub(crate) use strip::{Program, strip};
