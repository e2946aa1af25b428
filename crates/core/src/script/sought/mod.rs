//! What a script looks for in the data, read from its text.
//!
//! The script is walked as if it ran, with a [`Flow`] in place of each value. A call of one of its own
//! functions is followed into the body, so `same(row.status, "open")` pairs that field with that text.
//! A wrong pairing only puts an unneeded value into the mock.

mod calls;
mod flow;
mod json;
mod terms;
mod walk;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swc_core::ecma::visit::VisitWith;

use super::Parsed;
use crate::Spec;
pub use json::{JsonUse, ParsedJson};
use walk::Walker;

/// What a script looks for. It all came from the model, so a mock that holds it leaks nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sought {
    pub terms: Vec<Term>,
    /// Each text in it that begins like a date, as `YYYY-MM-DD`.
    pub dates: Vec<String>,
    /// The texts that it gives to writes. Whoever looks for one after that is looking for what was written.
    pub written: Vec<String>,
    pub json: ParsedJson,
    /// The fields that it splits, each with the separator.
    pub separators: Vec<(String, String)>,
    /// The reads that it makes, each with the group of its arguments' terms.
    pub reads: Vec<(String, usize)>,
    /// The groups that it expects exactly one record to pass.
    pub single_groups: Vec<usize>,
}

/// One thing that a script hopes of a field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub field: String,
    pub wish: Wish,
    /// Whether the script passes over the rows of which it holds.
    pub is_unwanted: bool,
    /// The terms of one filter, loop or call share this, and are meant to hold of one record.
    pub group: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wish {
    Equals(Value),
    /// It is anything else.
    Differs(Value),
    Contains(String),
    /// A regular expression finds something in it.
    Matches(String),
    Above(Value),
    Below(Value),
    /// It is null, absent or false.
    Missing,
    /// It is none of those.
    Present,
    /// A regular expression takes it apart, in every row.
    Parses(String),
    /// It is read as a number.
    Numeric,
    /// It is read as a date.
    Dated,
}

impl Sought {
    /// Whether a wish is for one of the texts that have been written.
    pub fn has_written(&self, wish: &Wish) -> bool {
        match wish {
            Wish::Equals(Value::String(text)) | Wish::Contains(text) => {
                self.written.iter().any(|written| written.eq_ignore_ascii_case(text))
            }
            _ => false,
        }
    }
}

impl Wish {
    /// Whether it is about the form of every value, and not about finding one.
    pub fn is_shape(&self) -> bool {
        matches!(self, Self::Parses(_) | Self::Numeric | Self::Dated)
    }
}

/// The value of a constant that is the clock's time, moved by some milliseconds.
fn from_now(milliseconds: f64) -> Value {
    serde_json::json!({ "fromNow": milliseconds })
}

/// The reverse of that.
pub fn milliseconds_from_now(value: &Value) -> Option<f64> {
    value.get("fromNow")?.as_f64()
}

/// The field that stands for the result of a method that gives one text.
pub fn result_field(method: &str) -> String {
    format!("result of {}", method.rsplit('.').next().unwrap_or_default())
}

pub fn sought(parsed: &Parsed, spec: &Spec) -> Sought {
    let mut walker = Walker::new(spec, parsed.undeclared());
    parsed.module.visit_with(&mut walker);
    let terms = std::mem::take(&mut walker.found.terms).into_iter().enumerate();
    let terms =
        terms.filter(|(index, term)| term.wish.is_shape() || !walker.unwanted.contains(index));
    Sought { terms: terms.map(|(_, term)| term).collect(), ..walker.found }
}
