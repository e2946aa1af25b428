//! Decides which terms to report. An alarm on a right answer teaches people to skip alarms.

use rustc_hash::FxHashSet;

use super::fold::fold;
use super::report::{Evidence, Report, Unmatched};
use super::request::Request;
use super::spellings;
use super::trial::{Trial, Try};
use super::watch::{Met, Relation, Term, Test, Watch};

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

struct Judge<'a, 'w> {
    watch: &'w Watch,
    request: Option<Request<'w>>,
    tries: Vec<Try<'a, 'w>>,
}

impl<'a, 'w> Judge<'a, 'w> {
    fn new(watch: &'w Watch, trials: &'a [Trial<'w>]) -> Self {
        let request = watch.setup.request.as_deref().map(Request::new);
        let mut tries = Vec::new();
        for trial in trials {
            for (index, term) in trial.test.terms.iter().enumerate() {
                let is_asked = request.as_ref().is_none_or(|request| request.has(&term.text));
                let has_matched = trial.hits(index).next().is_some();
                tries.push(Try { trial, index, term, is_asked, has_matched });
            }
        }
        Self { watch, request, tries }
    }

    /// The terms that were tried on the same values as this one.
    fn beside(&self, own: Try<'a, 'w>) -> impl Iterator<Item = Try<'a, 'w>> {
        self.tries.iter().copied().filter(move |other| {
            let is_same_test = std::ptr::eq(own.trial, other.trial);
            if is_same_test { own.index != other.index } else { own.trial.overlaps(other.trial) }
        })
    }

    fn has_matched_nothing(&self, own: Try<'a, 'w>) -> bool {
        let is_found =
            |other: Try| own.is_same_thing(&other) && (other.has_matched || other.is_settled());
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
            let are_one_phrase =
                |request: &Request| request.has_side_by_side(&own.term.text, &other.term.text);
            return self.request.as_ref().map_or(is_same_test(&own), are_one_phrase);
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
        meant.is_some_and(|meant| meant.resembles(&own) || own.has_the_words_of(&meant))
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
        // In `/^(grand )?total/`, a word that nobody asked for is part of the guard.
        let guards = |term: &Term| GUARDS.contains(&&*term.letters);
        let is_guard = guards(term) || !own.is_asked && trial.test.terms.iter().any(guards);
        if !term.letters.is_empty() && !is_guard && trial.met().any(is_missed) {
            return true;
        }
        if self.beside(own).any(|other| other.has_matched && self.stands_in_for(other, own)) {
            return false;
        }
        // Of several guesses that all failed, the request's own word is the one to ask about.
        let is_earlier = |other: &Try| {
            (other.trial.test.position, other.index) < (trial.test.position, own.index)
        };
        let goes_first = |other: Try| match own.is_asked {
            true => is_earlier(&other) && !other.has_matched && own.is_same_thing(&other),
            false => other.is_asked || is_earlier(&other),
        };
        if self.beside(own).any(goes_first) {
            return false;
        }
        trial.test.relation == Relation::Means || !is_guard && self.is_a_filter(own)
    }

    /// Whether another test of the script passes a value that this one did not.
    pub fn is_taken(&self, own: Try<'a, 'w>, value: &Met) -> bool {
        let is_it = |met: &Met| met.hit.is_some() && met.text == value.text;
        value.hit.is_some() || self.beside(own).any(|other| other.trial.met().any(is_it))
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
        let is_of_data = own.trial.met().any(|met| !self.watch.is_own(&met.text));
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
        tests
            .into_iter()
            .take(MAX_JUDGED)
            .flat_map(|test| Trial::new(self, test).split_by_spelling())
            .collect()
    }

    /// The terms of `means` that a write would rest on, and that have matched nothing.
    pub fn doubts(&self) -> Vec<Unmatched> {
        let trials = self.trials();
        let judge = Judge::new(self, &trials);
        let of_means = judge.tries.iter().filter(|it| it.trial.test.relation == Relation::Means);
        once_each(of_means.filter(|it| judge.has_matched_nothing(**it)).map(|it| it.unmatched()))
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
                judge.tries.iter().filter(|it| judge.is_reported(**it)).map(|it| it.unmatched()),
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
