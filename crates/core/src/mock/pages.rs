//! Which pages a script has read, to notice one whose result rests on only some of a list.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::lock;

/// A script that asks for fewer records than this, once, is taken to want only those.
const FEW: usize = 10;
const MAX_LISTS: usize = 1000;

/// What one call gave of a list. Records go by their index in their collection.
pub(super) struct Delivered<'d> {
    pub matching: &'d [usize],
    pub shown: &'d [usize],
    pub is_first: bool,
    /// Whether the script has written to its records.
    pub is_changed: bool,
    pub asked_size: Option<usize>,
}

#[derive(Default)]
struct List {
    method: String,
    /// The argument that leads past the first page.
    way_on: String,
    matching: BTreeSet<usize>,
    shown: BTreeSet<usize>,
    /// Records in all the pages, with repeats.
    count: usize,
    has_later_page: bool,
    /// Whether the script wrote to its records between two pages.
    was_changed: bool,
    asked_size: Option<usize>,
}

/// Shared by the generated mocks of one test.
#[derive(Default)]
pub(super) struct Pages {
    /// By their method and their conditions.
    lists: Mutex<BTreeMap<String, List>>,
    /// The lists that come whole in their first page.
    whole: BTreeSet<String>,
    /// Counts the scripts of a conversation.
    script: AtomicUsize,
}

/// Lists that had more than one page.
pub(super) struct Suspicion {
    /// What to say of the first, if the script's result turns out to depend on it.
    pub message: String,
    /// Whether the script got every record. It may then rightly make one write for each page.
    pub has_all: bool,
    /// For a second run, in which they have one page.
    pub unpaged: Pages,
}

impl Pages {
    pub fn script(&self) -> usize {
        self.script.load(Ordering::Relaxed)
    }

    pub fn start_next_script(&self) {
        self.script.fetch_add(1, Ordering::Relaxed);
        lock(&self.lists).clear();
    }

    pub fn is_whole(&self, list: &str) -> bool {
        self.whole.contains(list)
    }

    pub fn note(&self, key: String, method: &str, way_on: &str, delivered: Delivered) {
        let mut lists = lock(&self.lists);
        if lists.len() >= MAX_LISTS {
            return;
        }
        let list = lists.entry(key).or_insert_with(|| List {
            method: method.into(),
            way_on: way_on.into(),
            ..List::default()
        });
        list.matching.extend(delivered.matching);
        list.shown.extend(delivered.shown);
        list.count += delivered.shown.len();
        list.has_later_page |= !delivered.is_first;
        list.was_changed |= delivered.is_changed && !delivered.is_first;
        list.asked_size = list.asked_size.max(delivered.asked_size);
    }

    /// `request` may name the number of records that are wanted.
    pub fn suspicion(&self, request: &str) -> Option<Suspicion> {
        let is_requested = |size: usize| {
            request
                .split_whitespace()
                .any(|word| word.trim_end_matches([',', '.', '?']).parse() == Ok(size))
        };
        let is_suspect = |list: &List| {
            let wants_few = list.asked_size.is_some_and(|size| size < FEW || is_requested(size));
            list.has_later_page || !list.has_all() && !wants_few
        };
        let lists = lock(&self.lists);
        let suspects: Vec<(&String, &List)> =
            lists.iter().filter(|(_, list)| is_suspect(list)).collect();
        let (_, worst) = suspects.iter().min_by_key(|(_, list)| list.has_all())?;
        let whole = suspects.iter().map(|(key, _)| String::clone(key)).collect();
        Some(Suspicion {
            message: worst.problem(),
            has_all: worst.has_all(),
            unpaged: Self { whole, ..Self::default() },
        })
    }
}

impl List {
    fn has_all(&self) -> bool {
        self.shown.len() == self.matching.len()
    }

    fn problem(&self) -> String {
        let Self { method, way_on, .. } = self;
        let advice = match way_on.as_str() {
            _ if self.was_changed => {
                "its writes move the records between pages, so read all the pages first".to_owned()
            }
            "allPages" => "pass `allPages: true`".to_owned(),
            _ => format!("follow `{way_on}` from the first page to the last"),
        };
        let read = self.shown.len();
        let all = self.matching.len();
        let problem = if read < all {
            format!(
                "reads {read} of the {all} records of api.{method}, and its outcome depends on the rest"
            )
        } else if self.count > read {
            format!("reads some records of api.{method} twice, since its pages overlap")
        } else {
            format!(
                "gives another result when api.{method} has just one page, as if it dropped the first or the last"
            )
        };
        format!("the script {problem}; {advice}")
    }
}
