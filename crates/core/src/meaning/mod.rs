//! What a script's words mean in data that its author never saw.
//!
//! A *term* is a text that a script looks for. `means` decides whether a value is that term, and the
//! watch notes every text test as it runs, so that a term which matched nothing can be reported.

mod codes;
mod columns;
mod declared;
mod fold;
mod glossary;
mod judge;
mod pattern;
mod report;
mod request;
mod spellings;
mod trial;
mod watch;

pub use fold::{fold, plain};
pub use glossary::Glossary;
pub use report::{Column, Evidence, MatchedTerm, MethodRead, Report, Selection, Unmatched, Why};
pub use watch::{Relation, Room, Vocabulary, Watch, WatchSetup};

/// A text, number or boolean as text. Anything else has no spelling.
pub fn spelling(value: &serde_json::Value) -> Option<std::borrow::Cow<'_, str>> {
    use serde_json::Value;
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(number) if number.is_f64() => Some(number.as_f64()?.to_string().into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}
