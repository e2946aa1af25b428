//! What one run has read of its lists, and which warnings a later call can withdraw.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Mutex, PoisonError};

use serde_json::Value;
use standin_core::json::text_of;

use super::signs::Count;
use crate::CallContext;

const MAX_OPEN: usize = 1000;

/// It does not last over a pause.
#[derive(Default)]
pub struct Ledger {
    /// By the topic of their list.
    counts: HashMap<String, Count>,
    /// The topics of the pages that are counted.
    pages: HashSet<String>,
    open: VecDeque<Open>,
}

/// Records that are left. A call goes on to them if it passes a value that their page pointed to.
pub struct Open {
    /// That of their warning.
    pub topic: String,
    /// The list that such a call adds to.
    pub list: Option<String>,
    pub values: Vec<String>,
    /// What that call's method has in its plain name.
    pub method_part: String,
    /// Whether the value must be in an argument that chooses a page.
    pub is_position: bool,
}

/// What a call passes.
pub struct Passed<'p> {
    /// Its plain name.
    pub method: &'p str,
    pub values: &'p [String],
    pub positions: &'p [String],
}

impl Ledger {
    pub fn with<T>(context: &CallContext, work: impl FnOnce(&mut Self) -> T) -> T {
        let ledger = context.shared::<Mutex<Self>>();
        let mut ledger = ledger.lock().unwrap_or_else(PoisonError::into_inner);
        work(&mut ledger)
    }

    pub fn has_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn add(&mut self, open: Open) {
        self.open.push_front(open);
        self.open.truncate(MAX_OPEN);
    }

    /// Counts a page, unless it has been read before.
    pub fn count(&mut self, list: &str, page: &str, records: usize) -> Count {
        let count = self.counts.entry(list.into()).or_default();
        if records > 0 && self.pages.insert(format!("{page} {records}")) {
            count.records += records as u64;
            count.pages += 1;
        }
        *count
    }

    /// Settles what a call goes on to, and gives the list of that.
    pub fn go_on(&mut self, call: &Passed, context: &CallContext) -> Option<String> {
        let mut list = None;
        self.open.retain(|open| {
            let passed = if open.is_position { call.positions } else { call.values };
            let is_continued = call.method.contains(&open.method_part)
                && open.values.iter().any(|it| passed.contains(it));
            if is_continued {
                context.settle(&open.topic);
                list = list.take().or(open.list.clone());
            }
            !is_continued
        });
        list
    }

    /// Withdraws every warning about a list.
    pub fn close(&self, list: &str, context: &CallContext) {
        let its = self.open.iter().filter(|it| it.list.as_deref() == Some(list));
        its.for_each(|open| context.settle(&open.topic));
        context.settle(list);
    }
}

/// The texts and numbers among some values, and in their objects.
pub fn scalars<'v>(values: impl IntoIterator<Item = &'v Value>) -> Vec<String> {
    let mut found = Vec::new();
    let mut pending: Vec<&Value> = values.into_iter().collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::Object(fields) => pending.extend(fields.values()),
            Value::String(_) | Value::Number(_) => found.push(text_of(value)),
            _ => {}
        }
    }
    found
}
