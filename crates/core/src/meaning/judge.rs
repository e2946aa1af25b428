//! Decides which terms to report. An alarm on a right answer teaches people to skip alarms.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::codes;
use super::columns::Values;
use super::fold::{fold, letters};
use super::report::{Evidence, MatchedTerm, Report, Unmatched, Why};
use super::request::{Request, share_a_stem};
use super::watch::{Met, Relation, Term, Test, Watch};
use super::{Column, spellings};

/// Values that are offered for one term.
const MAX_OFFERED: usize = 20;
/// Terms that are reported of one run, as matched and as unmatched.
const MAX_TERMS: usize = 20;
/// Tests that are compared with each other.
const MAX_JUDGED: usize = 300;
/// Rows from which a function's test is taken for a filter, and not for a rule on one case.
const FILTERED_ROWS: u64 = 20;

/// Scripts test for these in order to skip a row, and expect to find none at times.
const GUARDS: [&str; 12] = [
    "",
    "na",
    "nan",
    "null",
    "nil",
    "none",
    "undefined",
    "unknown",
    "tbd",
    "total",
    "totals",
    "subtotal",
];

/// A test, with the columns that its values came from.
pub(super) struct Trial<'w> {
    pub test: &'w Test,
    pub sources: Vec<&'w Values>,
    tested: FxHashSet<&'w str>,
}

/// One term of one test.
#[derive(Clone, Copy)]
pub(super) struct Try<'a, 'w> {
    pub trial: &'a Trial<'w>,
    index: usize,
    pub term: &'w Term,
    /// Whether the request has it. Without a request, every term counts as asked for.
    pub is_asked: bool,
    pub has_matched: bool,
}

impl<'w> Trial<'w> {
    fn new(watch: &'w Watch, test: &'w Test) -> Self {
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
        Self { test, sources, tested }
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
        let is_tested = |text: &str| self.test.met.iter().any(|other| other.text == text);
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
            all.extend(self.test.met.iter().map(|met| (met.text.as_str(), met.count)));
        }
        all.retain(|text, _| !text.trim().is_empty());
        all
    }
}

impl<'w> Try<'_, 'w> {
    pub fn hits(&self) -> impl Iterator<Item = (&'w Met, Why)> + use<'w> {
        hits(self.trial.test, self.index)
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
    fn is_in_an_untested_row(&self) -> bool {
        let mut values = self.trial.sources.iter().flat_map(|values| values.counts.keys());
        values.any(|value| {
            (self.would_pass(value) || self.term.meaning.is_in_glossary(value))
                && !self.trial.tested.contains(&*letters(value))
        })
    }

    /// Whether the user has said that it may match none of these values.
    fn is_settled(&self) -> bool {
        let Term { meaning, .. } = self.term;
        let values = self.trial.all_values();
        meaning.may_be_absent
            || !values.is_empty() && values.keys().all(|value| meaning.refuses(value))
    }

    fn is_same_thing(&self, other: &Self) -> bool {
        self.term.letters == other.term.letters || codes::are_one(&self.term.text, &other.term.text)
    }

    fn resembles(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.term.letters, &other.term.letters);
        self.is_same_thing(other)
            || own.starts_with(theirs)
            || theirs.starts_with(own)
            || share_a_stem(own, theirs)
    }

    fn unmatched(&self) -> Unmatched {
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

    fn matched(&self) -> MatchedTerm {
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

fn hits(test: &Test, index: usize) -> impl Iterator<Item = (&Met, Why)> {
    test.met.iter().filter_map(move |met| {
        let (term, why) = met.hit?;
        let is_spelt =
            test.relation == Relation::Pattern && met.letters.contains(&test.terms[index].letters);
        (term == index || is_spelt).then_some((met, why))
    })
}

struct Judge<'a, 'w> {
    watch: &'w Watch,
    tries: Vec<Try<'a, 'w>>,
}

impl<'a, 'w> Judge<'a, 'w> {
    fn new(watch: &'w Watch, trials: &'a [Trial<'w>]) -> Self {
        let request = watch.setup.request.as_deref().map(Request::new);
        let mut tries = Vec::new();
        for trial in trials {
            for (index, term) in trial.test.terms.iter().enumerate() {
                let is_asked = request.as_ref().is_none_or(|request| request.has(&term.text));
                let has_matched = hits(trial.test, index).next().is_some();
                tries.push(Try { trial, index, term, is_asked, has_matched });
            }
        }
        Self { watch, tries }
    }

    /// The terms that were tried on the same values as this one.
    fn beside(&self, own: Try<'a, 'w>) -> impl Iterator<Item = Try<'a, 'w>> {
        self.tries.iter().copied().filter(move |other| {
            let is_same_test = std::ptr::eq(own.trial, other.trial);
            if is_same_test { own.index != other.index } else { own.trial.overlaps(other.trial) }
        })
    }

    fn has_matched_nothing(&self, own: Try<'a, 'w>) -> bool {
        let is_found = |other: Try| other.has_matched && own.is_same_thing(&other);
        !own.has_matched
            && !own.is_settled()
            && !own.is_in_an_untested_row()
            && !self.beside(own).any(is_found)
    }

    /// Whether `other`, which has matched, is the script's second guess at `own`.
    fn stands_in_for(&self, other: Try<'a, 'w>, own: Try<'a, 'w>) -> bool {
        let is_same_test = |it: &Try| std::ptr::eq(it.trial, other.trial);
        if !own.is_asked || own.resembles(&other) || !own.term.stands_alone && is_same_test(&own) {
            return true;
        }
        if other.is_asked {
            return self.watch.setup.request.is_none() && is_same_test(&own);
        }
        // It is a guess at the term that it resembles, or else at the one that was written before it.
        let place = |it: &Try| (it.trial.test.position, it.index);
        let rank = |it: &Try| {
            let gap = (
                it.trial.test.position.abs_diff(other.trial.test.position),
                it.index.abs_diff(other.index),
            );
            (!it.resembles(&other), !is_same_test(it), place(it) > place(&other), gap)
        };
        let meant = self.beside(other).filter(|it| it.is_asked).min_by_key(rank);
        meant.is_some_and(|meant| meant.resembles(&own))
    }

    fn is_reported(&self, own: Try<'a, 'w>) -> bool {
        let Try { trial, term, .. } = own;
        if !self.has_matched_nothing(own) {
            return false;
        }
        let is_missed = |met: &Met| {
            let is_it = term.meaning.why(&met.text).is_some()
                || trial.test.relation != Relation::Pattern
                    && term.letters.len() > 2
                    && own.would_pass(&met.text);
            is_it && !self.is_taken(own, met)
        };
        let is_guard = GUARDS.contains(&&*term.letters);
        if !term.letters.is_empty() && !is_guard && trial.test.met.iter().any(is_missed) {
            return true;
        }
        if self.beside(own).any(|other| other.has_matched && self.stands_in_for(other, own)) {
            return false;
        }
        // Of several guesses that all failed, the request's own word is the one to ask about.
        if !own.is_asked
            && self.beside(own).any(|other| {
                other.is_asked
                    || other.trial.test.position < trial.test.position
                    || std::ptr::eq(other.trial, trial) && other.index < own.index
            })
        {
            return false;
        }
        trial.test.relation == Relation::Means || !is_guard && self.is_a_filter(own)
    }

    /// Whether another test of the script passes a value that this one did not.
    pub fn is_taken(&self, own: Try<'a, 'w>, value: &Met) -> bool {
        let is_it = |met: &Met| met.hit.is_some() && met.text == value.text;
        value.hit.is_some() || self.beside(own).any(|other| other.trial.test.met.iter().any(is_it))
    }

    /// A test of one record, or of the script's own texts, may well be false.
    fn is_a_filter(&self, own: Try<'a, 'w>) -> bool {
        let Trial { test, sources, .. } = own.trial;
        if self.watch.setup.has_input {
            return sources.iter().any(|it| it.has_more || it.rows() >= FILTERED_ROWS);
        }
        if !sources.is_empty() {
            return sources.iter().any(|it| it.is_in_list);
        }
        let is_in_request = own.is_asked && self.watch.setup.request.is_some();
        let is_of_data = test.met.iter().any(|met| !self.watch.is_own(&met.text));
        is_in_request
            && is_of_data
            && test.relation != Relation::Number
            && !self.watch.reads.is_empty()
    }
}

fn once_each(tries: impl Iterator<Item = Unmatched>) -> Vec<Unmatched> {
    let mut seen = FxHashSet::default();
    tries.filter(|it| seen.insert(fold(&it.term))).take(MAX_TERMS).collect()
}

impl Watch {
    /// Those that matched nothing come first, so that no limit hides them.
    fn trials(&self) -> Vec<Trial<'_>> {
        let mut tests: Vec<&Test> = self
            .tests
            .iter()
            .filter(|it| !it.met.is_empty() || it.relation == Relation::Means)
            .collect();
        if tests.len() > MAX_JUDGED {
            tests.sort_by_key(|test| test.met.iter().any(|met| met.hit.is_some()));
        }
        tests.into_iter().take(MAX_JUDGED).map(|test| Trial::new(self, test)).collect()
    }

    /// The terms of `means` that a write would rest on, and that have matched nothing.
    pub fn doubts(&self) -> Vec<Unmatched> {
        let trials = self.trials();
        let judge = Judge::new(self, &trials);
        let of_means = judge.tries.iter().filter(|it| it.trial.test.relation == Relation::Means);
        once_each(of_means.filter(|it| judge.has_matched_nothing(**it)).map(Try::unmatched))
    }

    pub fn report(&self) -> Report {
        let trials = self.trials();
        let judge = Judge::new(self, &trials);
        let matched = || judge.tries.iter().copied().filter(|it| it.has_matched);
        let is_of_data = |it: &Try| it.is_asked || !it.trial.sources.is_empty();
        let mut warnings = Vec::new();
        for own in matched().filter(is_of_data).take(MAX_TERMS) {
            warnings.extend(spellings::left_out(own, |met| judge.is_taken(own, met)));
            warnings.extend(spellings::taken_in(own));
        }
        warnings.dedup();
        let is_shown = |it: &Try| {
            !it.trial.sources.is_empty()
                || it.trial.test.relation == Relation::Means
                || it.is_asked && self.setup.request.is_some()
        };
        Report {
            unmatched: once_each(
                judge.tries.iter().filter(|it| judge.is_reported(**it)).map(Try::unmatched),
            ),
            warnings,
            evidence: Evidence {
                reads: self.reads.values().cloned().collect(),
                terms: matched().filter(is_shown).take(MAX_TERMS).map(|it| it.matched()).collect(),
            },
            selections: self.selections.clone(),
        }
    }
}
