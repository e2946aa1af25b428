//! A script's text: parsed, stripped of its types, and saved.

mod columns;
pub mod depth;
mod ending;
mod header;
mod helpers;
mod literals;
mod parse;
mod saved;
mod shape;
mod sought;
mod spread;
mod strip;
mod watched;

pub use columns::columns_read;
pub use ending::{ends_in_log, returns_a_literal};
pub use helpers::{compile_function, compile_helpers};
pub use literals::{Literal, literals};
pub use parse::unfenced;
pub use parse::{Parsed, Problem, parse, parse_declarations, place, with_parser};
pub use saved::{Example, Script};
pub use sought::{
    JsonUse, ParsedJson, Sought, Term, Wish, milliseconds_from_now, result_field, sought,
};
pub use strip::{Program, strip};
pub use watched::names_in;
