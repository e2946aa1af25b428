//! What a script and its request look for, so that the mock can hold it. It came from the model or
//! from the user's own words, and leaks nothing.

use std::collections::HashMap;

use jiff::civil::Date;

use super::date::iso_moment;
use crate::mock::words::{is_among, plain};
use crate::script::{Sought, Term};

const MAX_ANCHORS: usize = 4;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

pub(in crate::mock) struct Hints {
    /// By the plain name of their field. Those that the script wants come first.
    terms: HashMap<String, Vec<Term>>,
    /// The days that dates lie around.
    anchors: Vec<Date>,
    pub today: Date,
}

/// The days that a request names: `2024-03-15`, `March 2024` or `2024`.
fn days_in(request: &str) -> Vec<Date> {
    let request = request.to_lowercase();
    let words: Vec<&str> = request.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    let mut days = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let Some(moment) = iso_moment(word.get(..10).unwrap_or(word)) else { continue };
        let near = &words[index.saturating_sub(3)..index];
        let month = MONTHS.iter().position(|month| near.iter().any(|word| is_among(word, month)));
        days.extend(match word.len() {
            4 => Date::new(moment.year(), month.map_or(7, |month| month as i8 + 1), 15).ok(),
            7 => Date::new(moment.year(), moment.month(), 15).ok(),
            _ => Some(moment.date()),
        });
    }
    days
}

impl Hints {
    /// `scripts` are those of a conversation, in their order.
    pub fn new(scripts: &[&Sought], request: &str, today: Date) -> Self {
        let mut terms: HashMap<String, Vec<Term>> = HashMap::new();
        let mut days = days_in(request);
        for (index, sought) in scripts.iter().enumerate() {
            let is_written =
                |term: &Term| scripts[..index].iter().any(|it| it.has_written(&term.wish));
            for term in sought.terms.iter().filter(|term| !is_written(term)) {
                terms.entry(plain(&term.field)).or_default().push(term.clone());
            }
            days.extend(sought.dates.iter().filter_map(|day| day.parse::<Date>().ok()));
        }
        terms.values_mut().for_each(|terms| terms.sort_by_key(|term| term.is_unwanted));
        // Others stand for "always" or "never", or are amounts that look like years.
        let likely = 1971..=today.year().saturating_add(10);
        let mut anchors = Vec::new();
        for day in days.into_iter().filter(|day| likely.contains(&day.year())) {
            if anchors.len() < MAX_ANCHORS && !anchors.contains(&day) {
                anchors.push(day);
            }
        }
        if anchors.is_empty() {
            anchors.push(today);
        }
        Self { terms, anchors, today }
    }

    pub fn about(&self, field: &str) -> &[Term] {
        self.terms.get(&plain(field)).map_or(&[], Vec::as_slice)
    }

    /// The day that a row's dates lie around.
    pub fn anchor(&self, row: usize) -> Date {
        self.anchors[row / super::BLOCK % self.anchors.len()]
    }
}
