//! What a script's text tests have met so far.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::columns::{Columns, MAX_LENGTH, MAX_VALUES};
use super::fold::{letters, words};
use super::glossary::Meaning;
use super::report::{MethodRead, Selection, Why};
use super::{Column, Glossary, pattern, spelling};
use crate::source::{Batch, Groups};

/// The tests that are watched in one run, apart from those of `means`.
const MAX_TESTS: usize = 200;
/// The same for `means`, past which it is an error, since a write must not rest on an unwatched term.
const MAX_MEANS: usize = 10_000;
/// Values that pass a test, and are kept although it has met too many others.
const MORE_HITS: usize = 500;
/// Values that all tests keep together, apart from the first few of each.
const MAX_KEPT: usize = 100_000;
const FEW: usize = 25;

/// How a value is compared with a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Relation {
    Equals,
    Contains,
    StartsWith,
    EndsWith,
    /// The term is a regular expression's source.
    Pattern,
    Means,
    /// It equals a number that the script compares a field with.
    Number,
}

/// What the watch needs of a script's text.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Vocabulary {
    /// Its texts, regular expressions and names of fields, in their order.
    pub words: IndexSet<String>,
    /// Those of them that can be terms, by index.
    pub texts: Vec<usize>,
    /// Each field that it compares with a number.
    pub numbers: Vec<(String, f64)>,
    pub uses_means: bool,
}

/// What a real run's watch starts from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WatchSetup {
    pub glossary: Glossary,
    pub request: Option<String>,
    /// Whether the script is a function, to be called on one case after another.
    pub has_input: bool,
}

/// Which further values a test can keep.
#[derive(Clone, Copy, PartialEq)]
pub enum Room {
    ForAny,
    ForHits,
    None,
}

/// One relation with its terms, wherever in the script it is used. A list of alternatives is one test.
pub(super) struct Test {
    pub relation: Relation,
    pub terms: Vec<Term>,
    /// The place of its first term among the script's words.
    pub position: usize,
    pub met: Vec<Met>,
    pub has_more: bool,
    has_a_hit: bool,
}

pub(super) struct Term {
    pub text: String,
    pub letters: String,
    pub meaning: Meaning,
    /// Whether it can fail by itself, while its test passes through another term.
    pub stands_alone: bool,
}

/// A distinct value that a test was given.
pub(super) struct Met {
    pub text: String,
    pub letters: String,
    /// The index of the term that it counted as.
    pub hit: Option<(usize, Why)>,
    pub count: u64,
}

#[derive(Default)]
pub struct Watch {
    pub(super) setup: WatchSetup,
    pub(super) columns: Columns,
    pub(super) tests: Vec<Test>,
    pub(super) reads: IndexMap<String, MethodRead>,
    pub(super) selections: Vec<Selection>,
    pub(super) numbers: Vec<(String, f64)>,
    /// The place of each of the script's words, by its letters.
    positions: IndexSet<String>,
    /// The letters of the script's texts, and of each word in them.
    texts: FxHashSet<String>,
    kept: usize,
    means_tests: usize,
}

impl Watch {
    pub fn new(setup: WatchSetup) -> Self {
        Self { setup, ..Self::default() }
    }

    /// Takes in a script's words, or those of a saved function that it calls.
    pub fn learn(&mut self, vocabulary: Vocabulary) {
        for text in vocabulary.texts.iter().filter_map(|&index| vocabulary.words.get_index(index)) {
            self.texts.insert(letters(text));
            self.texts.extend(words(text));
        }
        self.texts.remove("");
        self.positions.extend(vocabulary.words.iter().map(|word| letters(word)));
        self.columns.names.extend(vocabulary.words);
        self.columns.with_numbers |= vocabulary.uses_means || !vocabulary.numbers.is_empty();
        self.numbers.extend(vocabulary.numbers);
    }

    pub(super) fn position(&self, word: &str) -> usize {
        self.positions.get_index_of(&letters(word)).unwrap_or(usize::MAX)
    }

    /// Whether a text is one of the script's own, however that has tidied it.
    pub fn is_own(&self, text: &str) -> bool {
        text.len() <= MAX_LENGTH && self.texts.contains(&letters(text))
    }

    /// Starts on a test, and gives its number. None if it is not worth watching, or there are too many.
    pub fn open(&mut self, relation: Relation, terms: &[String]) -> Option<usize> {
        let term = |text: &str, stands_alone| Term {
            text: text.into(),
            letters: letters(text),
            meaning: self.setup.glossary.meaning(text),
            stands_alone,
        };
        let first = terms.first()?;
        let has_room = self.tests.len() - self.means_tests < MAX_TESTS;
        let is_wanted = match relation {
            Relation::Means => self.means_tests < MAX_MEANS,
            Relation::Pattern => has_room && !pattern::words(first).is_empty(),
            Relation::Number => has_room,
            // The glossary changes what a test gives, so no limit may put it aside.
            _ => terms.iter().any(|it| has_room && self.is_own(it) || self.is_in_glossary(it)),
        };
        if !is_wanted {
            return None;
        }
        let terms = match relation {
            Relation::Pattern => {
                pattern::words(first).iter().map(|it| term(&it.text, it.is_a_branch)).collect()
            }
            _ => terms.iter().map(|text| term(text, true)).collect(),
        };
        let position = self.position(first);
        self.means_tests += usize::from(relation == Relation::Means);
        let met = Vec::new();
        self.tests.push(Test { relation, terms, position, met, has_more: false, has_a_hit: false });
        Some(self.tests.len() - 1)
    }

    /// Whether a test can pass a value that the script's own code does not.
    pub fn decides(&self, test: usize) -> bool {
        self.tests.get(test).is_some_and(|test| {
            test.relation == Relation::Means
                || test.terms.iter().any(|term| term.meaning.has_glossary_values())
        })
    }

    /// Notes a value that a test has not met before. `found` is the term that the script's own code
    /// took it for. Gives the term that it counts as, and whether it was kept.
    pub fn meet(
        &mut self,
        test: usize,
        value: &str,
        found: Option<usize>,
    ) -> (Option<usize>, bool) {
        let room = self.room(test);
        let Some(test) = self.tests.get_mut(test) else { return (found, false) };
        let hit = test.hit(value, found);
        let is_kept = room == Room::ForAny || room == Room::ForHits && hit.is_some();
        test.has_more |= !is_kept;
        test.has_a_hit |= hit.is_some();
        if is_kept {
            let text = &value[..value.floor_char_boundary(MAX_LENGTH)];
            test.met.push(Met { text: text.into(), letters: letters(text), hit, count: 1 });
            self.kept += 1;
        }
        (hit.map(|(term, _)| term), is_kept)
    }

    pub fn room(&self, test: usize) -> Room {
        let Some(test) = self.tests.get(test) else { return Room::None };
        let most = if self.kept < MAX_KEPT { MAX_VALUES } else { FEW };
        if test.met.len() < most {
            Room::ForAny
        } else if test.met.len() < most + MORE_HITS || !test.has_a_hit {
            Room::ForHits
        } else {
            Room::None
        }
    }

    /// Says how often a test has met each of the values that it kept.
    pub fn set_counts(&mut self, test: usize, counts: impl Iterator<Item = u64>) {
        for (met, count) in
            self.tests.get_mut(test).into_iter().flat_map(|it| &mut it.met).zip(counts)
        {
            met.count = count;
        }
    }

    pub fn has_used_means(&self) -> bool {
        self.means_tests > 0
    }

    /// Whether the glossary gives values for a term.
    pub fn is_in_glossary(&self, term: &str) -> bool {
        !self.setup.glossary.is_empty() && self.setup.glossary.meaning(term).has_glossary_values()
    }

    pub fn select(&mut self, column: Column, mut values: Vec<Value>) {
        values.retain(|value| spelling(value).is_some_and(|text| self.is_own(&text)));
        let selection = Selection { column, values };
        let is_new = !selection.values.is_empty() && !self.selections.contains(&selection);
        if is_new && self.selections.len() < FEW {
            self.selections.push(selection);
        }
    }

    fn reading(&mut self, method: &str) -> &mut MethodRead {
        if !self.reads.contains_key(method) {
            self.reads
                .insert(method.into(), MethodRead { method: method.into(), calls: 0, rows: 0 });
        }
        &mut self.reads[method]
    }

    /// Notes that a table was opened.
    pub fn see_table(&mut self, method: &str) {
        self.reading(method).calls += 1;
    }

    pub fn see_batch(&mut self, method: &str, batch: &Batch) {
        self.reading(method).rows += (batch.cells.len() / batch.columns.len().max(1)) as u64;
        if !self.columns.names.is_empty() {
            self.columns.see_batch(method, batch);
        }
    }

    /// If their rows have been shown before, `counted` has the columns that were.
    pub fn see_groups(&mut self, method: &str, groups: &Groups, counted: &[String]) {
        if counted.is_empty() {
            self.reading(method).rows += groups.rows.iter().sum::<u64>();
        }
        self.columns.see_groups(method, groups, counted);
    }

    /// Some members of a large array or object, which lies in this field.
    pub fn see_piece(&mut self, method: &str, field: Option<&str>, members: &Value) {
        self.reading(method).rows += match members {
            Value::Object(fields) if !fields.values().all(Value::is_object) => 0,
            _ => rows_in(members) as u64,
        };
        if !self.columns.names.is_empty() {
            self.columns.see_value(method, field, members);
        }
    }

    pub fn see_value(&mut self, method: &str, value: &Value) {
        let reading = self.reading(method);
        reading.calls += 1;
        reading.rows += rows_in(value) as u64;
        if !self.columns.names.is_empty() {
            self.columns.see_value(method, None, value);
        }
    }
}

/// A page counts as its one list of records.
fn rows_in(value: &Value) -> usize {
    match value {
        Value::Null => 0,
        Value::Array(items) => items.len(),
        Value::Object(fields) => {
            let mut lists = fields.values().filter_map(Value::as_array);
            match (lists.next(), lists.next()) {
                (Some(list), None) if !fields.contains_key("id") => list.len(),
                _ if fields.values().all(Value::is_object) => fields.len(),
                _ => 1,
            }
        }
        _ => 1,
    }
}

impl Test {
    fn hit(&self, value: &str, found: Option<usize>) -> Option<(usize, Why)> {
        match (self.relation, found) {
            (Relation::Means, _) => Some((0, self.terms[0].meaning.why(value)?)),
            (Relation::Pattern, Some(_)) => {
                let bare = letters(value);
                let spelt = self.terms.iter().position(|term| bare.contains(&term.letters));
                Some((spelt.unwrap_or_default(), Why::Test))
            }
            (_, Some(term)) => Some((term.min(self.terms.len() - 1), Why::Test)),
            (_, None) => {
                let term = self.terms.iter().position(|term| term.meaning.is_in_glossary(value));
                Some((term?, Why::Glossary))
            }
        }
    }
}
