//! What a script and its request look for, so that the mock can hold it. It came from the model or
//! from the user's own words, and leaks nothing.

use std::collections::HashMap;

use indexmap::IndexMap;
use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::Value;

use super::date::iso_moment;
use super::placing::{Placed, Placing};
use crate::mock::words::{plain, singular};
use crate::script::{ParsedJson, Sought, Term, Wish, milliseconds_from_now};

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

/// Terms go by the name of their field, in the singular and with no punctuation.
pub(in crate::mock) struct Hints {
    terms: HashMap<String, Vec<Wish>>,
    placing: Placing,
    /// The methods that the script reads, without their sources' names, each with whether it expects one record.
    reads: HashMap<String, bool>,
    /// The days that dates lie around.
    anchors: Vec<Date>,
    pub today: Date,
    /// The texts that the script gives to writes.
    pub written: Vec<String>,
    pub json: ParsedJson,
    /// The fields that it splits, each with the separator.
    pub separators: Vec<(String, String)>,
}

fn field_key(name: &str) -> String {
    singular(&plain(name))
}

fn own_name(method: &str) -> &str {
    method.rsplit('.').next().unwrap_or_default()
}

/// A wish with the clock's time in it made a date.
fn dated(wish: &Wish, today: Date) -> Wish {
    let fixed = |value: &Value| {
        let days =
            milliseconds_from_now(value).map(|it| (it / 86_400_000.0).clamp(-1e5, 1e5) as i64);
        let day = days.and_then(|days| today.checked_add(days.days()).ok());
        day.map_or_else(|| value.clone(), |day| day.to_string().into())
    };
    match wish {
        Wish::Equals(value) => Wish::Equals(fixed(value)),
        Wish::Above(value) => Wish::Above(fixed(value)),
        Wish::Below(value) => Wish::Below(fixed(value)),
        other => other.clone(),
    }
}

/// The days that a request names: `2024-03-15`, `March 2024` or `2024`.
fn days_in(request: &str) -> Vec<Date> {
    let request = request.to_lowercase();
    let words: Vec<&str> = request.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    let mut days = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let Some(moment) = iso_moment(word.get(..10).unwrap_or(word)) else { continue };
        let near = &words[index.saturating_sub(3)..index];
        let month = MONTHS.iter().position(|month| near.contains(month));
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
        let mut hints = Self {
            terms: HashMap::new(),
            placing: Placing::default(),
            reads: HashMap::new(),
            anchors: Vec::new(),
            today,
            written: Vec::new(),
            json: ParsedJson::default(),
            separators: Vec::new(),
        };
        let mut days = days_in(request);
        for (index, sought) in scripts.iter().enumerate() {
            hints.add(sought, &scripts[..index]);
            days.extend(sought.dates.iter().filter_map(|day| day.parse::<Date>().ok()));
        }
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
        Self { anchors, ..hints }
    }

    fn add(&mut self, sought: &Sought, earlier: &[&Sought]) {
        let terms =
            sought.terms.iter().filter(|term| !earlier.iter().any(|it| it.has_written(&term.wish)));
        let normal = |term: &Term| Term {
            field: field_key(&term.field),
            wish: dated(&term.wish, self.today),
            ..*term
        };
        let terms: Vec<Term> = terms.map(normal).collect();
        let mut groups: IndexMap<usize, Vec<&Term>> = IndexMap::new();
        for term in &terms {
            self.terms.entry(term.field.clone()).or_default().push(term.wish.clone());
            if !term.wish.is_shape() {
                groups.entry(term.group).or_default().push(term);
            }
        }
        for (group, terms) in groups {
            self.placing.add_group(&terms, sought.single_groups.contains(&group));
        }
        self.written.extend(sought.written.iter().cloned());
        self.json.texts.extend(sought.json.texts.iter().cloned());
        self.json.uses.extend(sought.json.uses.iter().cloned());
        self.separators.extend(sought.separators.iter().cloned());
        for (method, group) in &sought.reads {
            *self.reads.entry(own_name(method).into()).or_default() |=
                sought.single_groups.contains(group);
        }
    }

    /// All that is hoped of a field.
    pub fn about(&self, field: &str) -> &[Wish] {
        self.terms.get(&field_key(field)).map_or(&[], Vec::as_slice)
    }

    /// The values that are sought in a field, each with its row.
    pub fn placed(&self, field: &str) -> &[Placed] {
        if self.placing.0.is_empty() {
            return &[];
        }
        self.placing.0.get(&field_key(field)).map_or(&[], Vec::as_slice)
    }

    pub fn is_read(&self, method: &str) -> bool {
        self.reads.contains_key(own_name(method))
    }

    /// Whether the script checks that a method gives just one record.
    pub fn expects_one(&self, method: &str) -> bool {
        self.reads.get(own_name(method)) == Some(&true)
    }

    /// The day that a row's dates lie around.
    pub fn anchor(&self, row: usize) -> Date {
        self.anchors[row / super::BLOCK % self.anchors.len()]
    }
}
