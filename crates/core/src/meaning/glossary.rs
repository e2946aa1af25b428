//! The user's word on what a term means.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::codes::{self, Entry};
use super::fold::fold;
use super::report::Why;

/// Which stored values a term stands for. It stays on the data's side, and no model sees it.
///
/// Terms and values are compared without case, accents and spacing.
///
/// ```
/// let glossary = standin::Glossary::new().means("active", ["A", "P"]);
/// assert!(glossary.matches("a", "Active") && !glossary.matches("I", "active"));
/// assert!(glossary.matches("DE", "Germany"));
/// ```
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Glossary {
    /// All three are folded.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    means: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    never_means: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    may_be_absent: Vec<String>,
}

fn add(list: &mut Vec<String>, texts: impl IntoIterator<Item = impl AsRef<str>>) {
    list.extend(texts.into_iter().map(|text| fold(text.as_ref())));
    list.sort();
    list.dedup();
}

impl Glossary {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says that `term` stands for these values too.
    pub fn means(mut self, term: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let meant = self.means.entry(fold(term)).or_default();
        let mut added = Vec::new();
        add(&mut added, values);
        add(meant, &added);
        if let Some(refused) = self.never_means.get_mut(&fold(term)) {
            refused.retain(|value| !added.contains(value));
        }
        self
    }

    /// Says that `term` does not stand for these values, whatever a code list says.
    ///
    /// A term that meets only such values is not reported for having matched nothing.
    pub fn never_means(
        mut self,
        term: &str,
        values: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        add(self.never_means.entry(fold(term)).or_default(), values);
        self
    }

    /// Says that it is no mistake if `term` matches nothing. It is then not reported, and holds no write.
    pub fn may_be_absent(mut self, term: &str) -> Self {
        add(&mut self.may_be_absent, [term]);
        self
    }

    /// Whether `means(value, term)` is true in a script.
    pub fn matches(&self, value: &str, term: &str) -> bool {
        self.meaning(term).why(value).is_some()
    }

    /// Whether it says nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it gives `term` a value that `earlier` does not.
    #[doc(hidden)]
    pub fn has_learnt(&self, term: &str, earlier: &Self) -> bool {
        let known = earlier.meaning(term).meant;
        self.meaning(term).meant.iter().any(|value| !known.contains(value))
    }

    pub(super) fn meaning(&self, term: &str) -> Meaning {
        let folded = fold(term);
        Meaning {
            entries: codes::named_by(term),
            meant: self.means.get(&folded).cloned().unwrap_or_default(),
            refused: self.never_means.get(&folded).cloned().unwrap_or_default(),
            may_be_absent: self.may_be_absent.contains(&folded),
            folded,
        }
    }
}

impl std::fmt::Debug for Glossary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Glossary").finish_non_exhaustive()
    }
}

/// All that is known of one term.
pub(super) struct Meaning {
    pub folded: String,
    entries: Vec<Entry>,
    meant: Vec<String>,
    refused: Vec<String>,
    pub may_be_absent: bool,
}

impl Meaning {
    /// Why a value is the term, if it is.
    pub fn why(&self, value: &str) -> Option<Why> {
        let folded = fold(value);
        if folded == self.folded {
            Some(Why::Spelling)
        } else if self.refused.contains(&folded) {
            None
        } else if self.meant.contains(&folded) {
            Some(Why::Glossary)
        } else {
            codes::is_one_of(value, &self.entries).then_some(Why::CodeList)
        }
    }

    pub fn has_glossary_values(&self) -> bool {
        !self.meant.is_empty()
    }

    pub fn is_in_glossary(&self, value: &str) -> bool {
        self.has_glossary_values() && self.meant.contains(&fold(value)) && !self.refuses(value)
    }

    /// Whether the user has said that the value is not the term.
    pub fn refuses(&self, value: &str) -> bool {
        !self.refused.is_empty() && self.refused.contains(&fold(value))
    }
}
