//! The pages of one list, as they are put together.

use std::collections::HashSet;

use serde_json::Value;
use standin_core::text::stable_hash;

use super::Page;
use super::list::{self, List, id_of, is_same_record};
use super::next::{Next, Way};
use super::signs::Count;

#[derive(Default)]
pub struct Gathered {
    pub whole: Value,
    pub list: Option<List>,
    pub count: Count,
    pub bytes: usize,
    /// The length of the longest page, and of the last.
    pub longest: u64,
    pub last: u64,
    /// Whether a record has come on two pages, and was left out of the second.
    pub has_dropped: bool,
    /// Hashes of whole pages, of their lists, and of the records that have an id.
    pages: HashSet<u64>,
    lists: HashSet<u64>,
    records: HashSet<u64>,
    /// Whether one page has had an id twice, which then tells no record from another.
    has_shared_ids: bool,
}

fn hash(value: &impl serde::Serialize) -> u64 {
    stable_hash(&serde_json::to_string(value).unwrap_or_default())
}

impl Gathered {
    /// Whether a page is an earlier one again.
    pub fn is_repeat(&self, page: &Page, records: &[&Value], by: &Next) -> bool {
        if records.is_empty() && self.list.is_some() {
            return false;
        }
        if !by.is_guess && by.way != Way::NumberOne {
            return self.pages.contains(&hash(&page.value));
        }
        let all = self.list.as_ref().map(|it| it.records(&self.whole)).unwrap_or_default();
        let last_page = &all[all.len().saturating_sub(self.last as usize)..];
        let known = records.iter().filter(|it| last_page.iter().any(|old| is_same_record(it, old)));
        // A cursor that includes its own record ends so.
        if by.way == Way::AfterRecord && records.len() == 1 && records.first() == all.last() {
            return true;
        }
        // A record may have come or gone between two requests for the first page.
        let enough =
            if by.way == Way::NumberOne { records.len() / 2 + 1 } else { records.len().max(1) };
        self.lists.contains(&hash(&records)) || !self.has_shared_ids && known.count() >= enough
    }

    pub fn add(&mut self, mut page: Page, way: Option<Way>) {
        if let Some(list) = self.list.as_ref().filter(|_| way == Some(Way::AfterRecord))
            && let Some(records) = list.records_mut(&mut page.value)
            && !records.is_empty()
            && records.first() == list.records(&self.whole).last().copied()
        {
            records.remove(0);
        }
        self.pages.insert(hash(&page.value));
        self.bytes += page.bytes;
        let records = self.list.as_ref().map(|it| it.records(&page.value)).unwrap_or_default();
        self.lists.insert(hash(&records));
        self.last = records.len() as u64;
        self.longest = self.longest.max(self.last);
        let mut ids = HashSet::new();
        self.has_shared_ids |= !records.into_iter().filter_map(id_of).all(|id| ids.insert(id));
        let mut kept = self.last;
        let records = self.list.as_ref().and_then(|it| it.records_mut(&mut page.value));
        if let Some(records) = records.filter(|_| !self.has_shared_ids) {
            records.retain(|it| id_of(it).is_none() || self.records.insert(hash(it)));
            kept = records.len() as u64;
        }
        self.has_dropped |= kept != self.last;
        self.count.records += kept;
        self.count.pages += u64::from(self.last > 0);
        list::join(&mut self.whole, page.value, self.list.as_ref().map(|it| &*it.path));
    }
}
