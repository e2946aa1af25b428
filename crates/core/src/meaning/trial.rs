//! What is known of one test once the run is over: the columns that it was tried on, and how each term fared.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::columns::Values;
use super::fold::{fold, letters, words};
use super::report::{MatchedTerm, Unmatched, Why};
use super::request::share_a_stem;
use super::watch::{Met, Relation, Term, Test, Watch};
use super::{Column, codes};

/// Values that are offered for one term.
const MAX_OFFERED: usize = 20;

/// A test, with the columns that its values came from.
pub(super) struct Trial<'w> {
    pub test: &'w Test,
    pub sources: Vec<&'w Values>,
    met: Vec<&'w Met>,
    tested: FxHashSet<&'w str>,
}

/// One term of one test.
#[derive(Clone, Copy)]
pub(super) struct Try<'a, 'w> {
    pub trial: &'a Trial<'w>,
    pub index: usize,
    pub term: &'w Term,
    /// Whether the request has it. Without a request, every term counts as asked for.
    pub is_asked: bool,
    pub has_matched: bool,
}

impl<'w> Trial<'w> {
    pub fn new(watch: &'w Watch, test: &'w Test) -> Self {
        let tested: FxHashSet<&str> = test.met.iter().map(|met| &*met.letters).collect();
        let distance = |column: &Column| {
            let position = watch.position(&column.name);
            // A field is mostly named just before its term.
            position
                .abs_diff(test.position)
                .saturating_mul(2)
                .saturating_add((position > test.position).into())
        };
        let mut sources = watch.columns.holding(tested.iter().copied(), distance);
        if test.relation == Relation::Number {
            let is_compared = |values: &&Values| {
                let is_it = |(name, number): &(String, f64)| {
                    *name == values.column.name && number.to_string() == test.terms[0].text
                };
                watch.numbers.iter().any(is_it)
            };
            sources = watch.columns.all.iter().filter(is_compared).collect();
        }
        Self { test, sources, met: test.met.iter().collect(), tested }
    }

    /// One term may be tried on two columns that spell it differently. A match in one then says nothing
    /// of the other, which gets a trial of its own.
    pub fn split_by_spelling(mut self) -> Vec<Self> {
        let has = |values: &Values, letters: &str| values.by_letters().contains_key(letters);
        let (matched, others): (Vec<&Values>, Vec<_>) = self.sources.iter().partition(|values| {
            self.met().any(|met| met.hit.is_some() && has(values, &met.letters))
        });
        let is_exact = matches!(self.test.relation, Relation::Equals | Relation::Means);
        let is_unlike = |own: &Values, other: &Values| {
            let shared = own.by_letters().keys().filter(|it| has(other, it)).count();
            // A search often goes through several fields of one record.
            (is_exact || own.column.method != other.column.method)
                && shared * 2 < own.counts.len().min(other.counts.len())
        };
        let mut trials = Vec::new();
        for own in others {
            if !matched.is_empty() && matched.iter().all(|other| is_unlike(own, other)) {
                let met: Vec<_> = self.met.extract_if(.., |met| has(own, &met.letters)).collect();
                let tested = met.iter().map(|met| &*met.letters).collect();
                self.sources.retain(|values| values.column != own.column);
                trials.push(Self { test: self.test, sources: vec![own], met, tested });
            }
        }
        trials.insert(0, self);
        trials
    }

    pub fn met(&self) -> impl Iterator<Item = &'w Met> + Clone {
        self.met.iter().copied()
    }

    /// The values that counted as one of its terms.
    pub fn hits(&self, index: usize) -> impl Iterator<Item = (&'w Met, Why)> {
        let Test { relation, terms, .. } = self.test;
        self.met().filter_map(move |met| {
            let (term, why) = met.hit?;
            let is_spelt =
                *relation == Relation::Pattern && met.letters.contains(&terms[index].letters);
            (term == index || is_spelt).then_some((met, why))
        })
    }

    pub fn column(&self) -> Option<Column> {
        self.sources.first().map(|values| values.column.clone())
    }

    /// Whether both were tried on the same values.
    pub fn overlaps(&self, other: &Self) -> bool {
        let has = |values: &&Values| other.sources.iter().any(|it| it.column == values.column);
        match self.sources.is_empty() || other.sources.is_empty() {
            true => !self.tested.is_disjoint(&other.tested),
            false => self.sources.iter().any(has),
        }
    }

    /// How the data spells a value that was tested, and how often.
    pub fn stored(&self, met: &'w Met) -> Vec<(&'w str, u64)> {
        let mut found = Vec::new();
        for &values in &self.sources {
            let indices = values.by_letters().get(&met.letters).cloned().unwrap_or_default();
            let entries = indices.into_iter().filter_map(|index| values.counts.get_index(index));
            found.extend(entries.map(|(text, count)| (text.as_str(), *count)));
        }
        // A spelling that was tested by itself is not this value.
        let is_tested = |text: &str| self.met().any(|other| other.text == text);
        if found.len() > 1 {
            found.retain(|(text, _)| *text == met.text || !is_tested(text));
        }
        if found.is_empty() { vec![(&met.text, met.count)] } else { found }
    }

    /// All the values of its columns, or else those that it was given.
    fn all_values(&self) -> IndexMap<&'w str, u64> {
        let mut all = IndexMap::new();
        for (text, count) in self.sources.iter().flat_map(|values| &values.counts) {
            *all.entry(text.as_str()).or_default() += count;
        }
        if all.is_empty() {
            all.extend(self.met().map(|met| (met.text.as_str(), met.count)));
        }
        all.retain(|text, _| !text.trim().is_empty());
        all
    }
}

impl<'a, 'w> Try<'a, 'w> {
    pub fn hits(&self) -> impl Iterator<Item = (&'w Met, Why)> + use<'a, 'w> {
        self.trial.hits(self.index)
    }

    /// Whether a value is the term, if case, accents and spacing are put aside.
    pub fn would_pass(&self, value: &str) -> bool {
        let Term { letters: own, meaning, .. } = self.term;
        match self.trial.test.relation {
            Relation::Means => meaning.why(value).is_some(),
            Relation::Equals | Relation::Number => fold(value) == meaning.folded,
            Relation::Contains | Relation::Pattern => letters(value).contains(own),
            Relation::StartsWith => letters(value).starts_with(own),
            Relation::EndsWith => letters(value).ends_with(own),
        }
    }

    /// Whether the column has it in a row that the test was not given, which an earlier filter dropped
    /// or a loop has yet to reach. Then the spelling is right.
    pub fn is_in_an_untested_row(&self) -> bool {
        let mut values = self.trial.sources.iter().flat_map(|values| values.counts.keys());
        values.any(|value| {
            (self.would_pass(value) || self.term.meaning.is_in_glossary(value))
                && !self.trial.tested.contains(&*letters(value))
        })
    }

    /// Whether the user has said that it may match none of these values.
    pub fn is_settled(&self) -> bool {
        let Term { meaning, .. } = self.term;
        let values = self.trial.all_values();
        meaning.may_be_absent
            || !values.is_empty() && values.keys().all(|value| meaning.refuses(value))
    }

    pub fn is_same_thing(&self, other: &Self) -> bool {
        let is_exact =
            |it: &Self| matches!(it.trial.test.relation, Relation::Equals | Relation::Means);
        // `C++` is not `C#`, and a text that has a word is not that word.
        if self.trial.test.relation == Relation::Means {
            return is_exact(other)
                && (self.term.meaning.folded == other.term.meaning.folded
                    || codes::are_one(&self.term.text, &other.term.text));
        }
        self.term.letters == other.term.letters || codes::are_one(&self.term.text, &other.term.text)
    }

    pub fn resembles(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.term.letters, &other.term.letters);
        self.is_same_thing(other)
            || own.starts_with(theirs)
            || theirs.starts_with(own)
            || share_a_stem(own, theirs)
            || self.has_the_words_of(other) && other.has_the_words_of(self)
    }

    pub fn has_the_words_of(&self, other: &Self) -> bool {
        let own = words(&self.term.text);
        words(&other.term.text).iter().all(|word| own.contains(word))
    }

    pub fn unmatched(&self) -> Unmatched {
        let mut values: Vec<_> = self.trial.all_values().into_iter().collect();
        let wanted = &self.term.letters;
        let distance = |value: &str| match (value.parse::<f64>(), self.term.text.parse::<f64>()) {
            (Ok(value), Ok(wanted)) => (value - wanted).abs(),
            _ if self.term.meaning.why(value).is_some() => 0.0,
            _ => Some(1.0 - strsim::jaro_winkler(&letters(value), wanted))
                .filter(|it| *it < 0.2)
                .unwrap_or(f64::MAX),
        };
        values.sort_by_cached_key(|(value, count)| (distance(value).to_bits(), Reverse(*count)));
        let Trial { test, sources, .. } = self.trial;
        let has_more =
            values.len() > MAX_OFFERED || test.has_more || sources.iter().any(|it| it.has_more);
        values.truncate(MAX_OFFERED);
        Unmatched {
            term: self.term.text.clone(),
            values: values.iter().map(|(value, _)| (*value).to_owned()).collect(),
            counts: values.iter().map(|(_, count)| *count).collect(),
            has_more,
            column: self.trial.column(),
            test: test.relation,
        }
    }

    pub fn matched(&self) -> MatchedTerm {
        let mut hits: Vec<_> = self.hits().collect();
        hits.sort_by_key(|(met, _)| Reverse(met.count));
        let spelt = |&(met, why): &(&'w Met, Why)| {
            self.trial
                .stored(met)
                .into_iter()
                .map(move |(text, count)| (text.to_owned(), count, why))
        };
        MatchedTerm {
            term: self.term.text.clone(),
            column: self.trial.column(),
            values: hits.iter().flat_map(spelt).take(MAX_OFFERED).collect(),
            has_more: hits.len() > MAX_OFFERED,
        }
    }
}
