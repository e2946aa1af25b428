//! What the watch tells a run's user. All of it may quote real data.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Relation;
use crate::text::clip;

/// The values that a warning quotes.
const QUOTED_VALUES: usize = 5;

/// A field of what a method gives.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    /// The method's name on `api`.
    pub method: String,
    /// The field's name.
    pub name: String,
}

impl Column {
    #[doc(hidden)]
    pub fn new(method: &str, name: &str) -> Self {
        Self { method: method.into(), name: name.into() }
    }
}

impl std::fmt::Display for Column {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` of api.{}", self.name, self.method)
    }
}

/// A text that a script looked for, and that none of the values which it met was.
///
/// **It holds real data**, which `Debug` leaves out and serde does not.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unmatched {
    /// As the script has it.
    pub term: String,
    /// Up to 20 of the values that it met: those that resemble it, and then the commonest.
    pub values: Vec<String>,
    /// How often each of those was read.
    pub counts: Vec<u64>,
    /// Whether it met other values too.
    pub has_more: bool,
    /// Where the values came from, if that is known.
    pub column: Option<Column>,
    #[doc(hidden)]
    pub test: Relation,
}

impl std::fmt::Debug for Unmatched {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Unmatched").finish_non_exhaustive()
    }
}

pub(super) fn quoted(text: &str) -> String {
    Value::from(clip(text, 80)).to_string()
}

/// `"A" (40), "I" (15)`
pub(super) fn listed<'v>(
    values: impl IntoIterator<Item = (&'v str, u64)>,
    has_more: bool,
) -> String {
    let mut values = values.into_iter();
    let shown = values.by_ref().take(QUOTED_VALUES);
    let shown: Vec<String> =
        shown.map(|(value, count)| format!("{} ({count})", quoted(value))).collect();
    shown.join(", ") + if has_more || values.next().is_some() { " and others" } else { "" }
}

impl Unmatched {
    /// Whether it met any values, and [`values`](Self::values) has them all.
    pub fn is_complete(&self) -> bool {
        !self.has_more && !self.values.is_empty()
    }

    /// The sentence that is also among its run's warnings.
    pub fn warning(&self) -> String {
        let subject =
            self.column.as_ref().map_or("the text that was tested".into(), Column::to_string);
        let verb = match self.test {
            Relation::Means => "never means",
            Relation::Contains => "never contains",
            Relation::StartsWith => "never starts with",
            Relation::EndsWith => "never ends with",
            Relation::Pattern => "never matches",
            Relation::Equals | Relation::Number => "is never",
        };
        let term =
            if self.test == Relation::Number { self.term.clone() } else { quoted(&self.term) };
        let values = self.values.iter().map(String::as_str).zip(self.counts.iter().copied());
        if self.values.is_empty() {
            return format!("the script looks for {term}, and had no value to try it on");
        }
        let values = listed(values, self.has_more);
        format!("{subject} {verb} {term}, which the script looks for; its values are {values}")
    }
}

/// Why a value counted as a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Why {
    /// The script's own test passed.
    Test,
    /// It is the same text but for case, accents and spacing.
    Spelling,
    /// A public code list has both for one thing.
    CodeList,
    /// The glossary says so.
    Glossary,
}

/// What an answer rests on. **It holds real data**, which `Debug` leaves out and serde does not.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// Each method that the script read from.
    pub reads: Vec<MethodRead>,
    /// Each term that matched something.
    pub terms: Vec<MatchedTerm>,
}

impl std::fmt::Debug for Evidence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Evidence").finish_non_exhaustive()
    }
}

/// How much one method gave a script.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MethodRead {
    /// Its name on `api`.
    pub method: String,
    /// The calls that it answered.
    pub calls: u64,
    /// The rows of a table, the items of a list, or one for any other answer.
    pub rows: u64,
}

/// A term, and the values that counted as it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MatchedTerm {
    /// As the script has it.
    pub term: String,
    /// Where the values came from, if that is known.
    pub column: Option<Column>,
    /// The 20 commonest, each with how often it was read and why it counted.
    pub values: Vec<(String, u64, Why)>,
    /// Whether other values counted too.
    pub has_more: bool,
}

/// Values that a table's `where` asked for. The source did that test, so the watch saw no other value.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub column: Column,
    pub values: Vec<Value>,
}

/// All that the watch has to say of one execution.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub unmatched: Vec<Unmatched>,
    /// About spellings that a match left out, or took in by mistake.
    pub warnings: Vec<String>,
    pub evidence: Evidence,
    pub selections: Vec<Selection>,
}

impl std::fmt::Debug for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Report").finish_non_exhaustive()
    }
}
