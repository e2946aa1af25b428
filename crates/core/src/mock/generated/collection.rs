//! One resource's records in one test.
//!
//! A call that would find nothing has records *planted* for it: unseen ones are changed to pass, or
//! more are added. That is never done where an earlier answer would then have been untrue.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::condition::{Condition, Matching, pass_all};
use super::paging::longest_page;
use super::plant::{choices, identify, plant};
use super::record::{Origin, Presence, Record};
use super::view::View;
use crate::json::text_of;
use crate::mock::World;
use crate::mock::values::{BLOCK, Values};

/// Past either, nothing more is planted, so that a script of many calls stays quick.
const MAX_RECORDS: usize = 2000;
const MAX_QUESTIONS: usize = 300;
/// The different lists of one resource that are made longer than a page. Later ones are short,
/// since a script that asks for one list for each record of another would multiply them.
const LONG_LISTS: usize = 2;

#[derive(Default)]
pub(super) struct Collection {
    pub records: Vec<Record>,
    /// The conditions of each list that has been answered, by their text.
    questions: IndexMap<String, Vec<Condition>>,
    /// The keys that were given or chosen, which a record that is added must not have too.
    chosen_keys: FxHashSet<String>,
    /// Whether its lists hold only what was given or created.
    is_closed: bool,
    /// Whether a script has written to it.
    pub is_changed: bool,
    /// Whether a script has asked for a page of it with the number 0.
    pub has_page_zero: bool,
    /// The size of the longest page that the script will ask for, if it reads pages of it.
    pub longest_page: Option<usize>,
    /// The row of the next record that is added, once one has been.
    next_row: Option<usize>,
}

pub(super) enum Found {
    Record(usize),
    Deleted,
    Nothing,
}

/// How many records a list should have.
#[derive(Clone, Copy)]
pub(super) enum Length {
    One,
    Few,
    /// More than a page of this size.
    Pages(usize),
}

/// Short pages come in threes, so that a script which stops at the second shows.
fn more_than_a_page(size: usize) -> usize {
    let pages = if size <= 2 * BLOCK { 2 } else { 1 };
    pages * size + BLOCK / 2
}

impl Collection {
    /// It has enough for the script's pages from the start, since it cannot grow once it has been counted.
    pub fn made_up(values: &Values, resource: usize) -> Self {
        let lists = values.catalogue().resources[resource]
            .lists
            .iter()
            .map(|&index| values.spec.method(index));
        let read = lists.filter(|method| values.hints.is_read(method.name()));
        let longest_page = read.filter_map(|method| longest_page(values, method)).max();
        let rows = match values.world {
            World::Typical => longest_page.map_or(0, more_than_a_page).max(3 * BLOCK),
            World::Nulls => BLOCK,
            World::Empty => 0,
        };
        let records = (0..rows).map(Record::made_up).collect();
        Self { records, longest_page, is_closed: rows == 0, ..Self::default() }
    }

    pub fn given() -> Self {
        Self { is_closed: true, ..Self::default() }
    }

    /// Adds a record for each of these values of a field that none has.
    pub fn include<'k>(
        &mut self,
        view: &View,
        field: &str,
        values: impl IntoIterator<Item = &'k Value>,
    ) {
        let known = self.records.iter().filter_map(|record| view.cell(record, field));
        let known: FxHashSet<String> = known.map(|value| text_of(&value)).collect();
        for value in values.into_iter().filter(|it| !known.contains(&text_of(it))).take(MAX_RECORDS)
        {
            let mut record = self.blank(view);
            record.set(field, Some(value.clone()));
            record.is_seen = true;
            self.reserve_key(view, &record);
            self.add(record);
        }
    }

    /// Keeps a record's key from being made up for another, and says whether it was still free.
    pub fn reserve_key(&mut self, view: &View, record: &Record) -> bool {
        let key = view.key.and_then(|key| view.cell(record, key)).filter(|key| !key.is_null());
        key.is_none_or(|key| self.chosen_keys.insert(text_of(&key)))
    }

    /// For a conversation's next script, which has seen no answer yet. What was written stays.
    pub fn forget_answers(&mut self) {
        self.questions.clear();
        self.records.iter_mut().for_each(|record| record.is_seen = record.is_written());
    }

    /// A record that is not in the collection yet, and whose key no other has.
    pub fn blank(&mut self, view: &View) -> Record {
        let first = self.next_row.unwrap_or(self.records.len().next_multiple_of(BLOCK));
        let is_free = |row: &usize| {
            let key = view.key.and_then(|key| view.cell(&Record::made_up(*row), key));
            key.is_none_or(|key| !self.chosen_keys.contains(&text_of(&key)))
        };
        // A schema may allow so few keys that none is free.
        let tries = self.chosen_keys.len().min(MAX_RECORDS);
        let row = (first..first + tries).find(is_free).unwrap_or(first + tries);
        self.next_row = Some(row + 1);
        Record::made_up(row)
    }

    pub fn add(&mut self, record: Record) -> usize {
        self.records.push(record);
        self.records.len() - 1
    }

    fn matching(
        &self,
        view: &View,
        conditions: &[Condition],
        presence: Presence,
        matching: Matching,
    ) -> Vec<usize> {
        let passes = |record: &Record| {
            record.presence == presence && pass_all(conditions, view, record, matching)
        };
        (0..self.records.len()).filter(|&index| passes(&self.records[index])).collect()
    }

    /// The records of a list.
    pub fn list(&mut self, view: &View, conditions: &[Condition], length: Length) -> Vec<usize> {
        let found = self.look(view, conditions, length);
        self.note_answer(conditions, &found);
        found
    }

    /// Notes that the script knows these to be all the records that pass.
    pub fn note_answer(&mut self, conditions: &[Condition], found: &[usize]) {
        if self.questions.len() < MAX_QUESTIONS {
            self.questions.entry(format!("{conditions:?}")).or_insert_with(|| conditions.to_vec());
        }
        found.iter().for_each(|&index| self.records[index].is_seen = true);
    }

    /// The records of a list, of which the script may be shown only some.
    pub fn look(&mut self, view: &View, conditions: &[Condition], length: Length) -> Vec<usize> {
        let listed =
            |this: &Self, matching| this.matching(view, conditions, Presence::Listed, matching);
        let mut found = listed(self, Matching::WholeWords);
        let lacking =
            self.wanted(view, conditions, length, found.len()).saturating_sub(found.len());
        if lacking > 0 && self.may_plant(view, conditions, &found) {
            self.plant_some(view, conditions, lacking);
            found = listed(self, Matching::WholeWords);
        }
        if found.is_empty() && conditions.iter().any(|it| matches!(it, Condition::Holds { .. })) {
            found = listed(self, Matching::AnyPart);
        }
        found
    }

    /// The fewest records that a list should have, where `found` pass already.
    fn wanted(&self, view: &View, conditions: &[Condition], length: Length, found: usize) -> usize {
        let is_early = self.questions.len() < LONG_LISTS;
        let is_lookup =
            identify(conditions, view) || matches!(length, Length::One) && !conditions.is_empty();
        match length {
            Length::Pages(size)
                if !is_lookup && is_early && view.values.world == World::Typical =>
            {
                more_than_a_page(size.max(self.longest_page.unwrap_or(0)))
            }
            _ if found > 0 => found,
            _ if is_lookup => choices(conditions).min(BLOCK),
            _ if is_early => BLOCK,
            _ => BLOCK / 2,
        }
    }

    /// A script that looks for what it has written or deleted is to find just that.
    fn may_plant(&self, view: &View, conditions: &[Condition], found: &[usize]) -> bool {
        !self.is_closed
            && self.questions.len() < MAX_QUESTIONS
            && !found.iter().any(|&index| self.records[index].is_written())
            && self.matching(view, conditions, Presence::Deleted, Matching::WholeWords).is_empty()
    }

    /// Whether every list so far would have been the same with `after` in place of `before`.
    fn keeps_answers(&self, view: &View, before: Option<&Record>, after: &Record) -> bool {
        self.questions.values().all(|conditions| {
            let passes = |record| pass_all(conditions, view, record, Matching::WholeWords);
            before.is_some_and(passes) == passes(after)
        })
    }

    /// Changes records to pass, and then adds more. Says which was the last.
    fn plant_some(&mut self, view: &View, conditions: &[Condition], count: usize) -> Option<usize> {
        // Other records refer to a key, so no record's is changed.
        let names_key = |it: &Condition| {
            matches!(it, Condition::Identity { .. })
                || view.key.is_some_and(|key| it.fields() == [key])
        };
        let changeable = if conditions.iter().any(names_key) { 0 } else { self.records.len() };
        let mut planted = Vec::new();
        for index in 0..changeable {
            let record = &self.records[index];
            if planted.len() == count || !can_be_changed(record, view, conditions) {
                continue;
            }
            let mut changed = record.clone();
            if plant(conditions, view, &mut changed, planted.len())
                && self.keeps_answers(view, Some(record), &changed)
            {
                self.records[index] = changed;
                planted.push(index);
            }
        }
        let mut misses = 0;
        while planted.len() < count
            && misses < BLOCK.min(2 * count)
            && self.records.len() < MAX_RECORDS
        {
            let mut record = self.blank(view);
            if plant(conditions, view, &mut record, planted.len())
                && self.keeps_answers(view, None, &record)
            {
                self.reserve_key(view, &record);
                planted.push(self.add(record));
            } else {
                misses += 1;
            }
        }
        planted.pop()
    }

    /// The record that a call names. What a script wrote last comes first.
    pub fn find(&mut self, view: &View, conditions: &[Condition]) -> Found {
        let records = &self.records;
        let passes =
            |&index: &usize| pass_all(conditions, view, &records[index], Matching::WholeWords);
        let is_there = |&index: &usize| records[index].presence != Presence::Deleted;
        let (written, made_up): (Vec<usize>, Vec<usize>) =
            (0..records.len()).partition(|&it| records[it].is_written());
        let written = written.into_iter().rev().filter(passes).min_by_key(|index| !is_there(index));
        match written.or_else(|| made_up.into_iter().find(passes)) {
            Some(index) if is_there(&index) => {
                self.records[index].is_seen = true;
                Found::Record(index)
            }
            Some(_) => Found::Deleted,
            None => Found::Nothing,
        }
    }

    /// Makes the record that [`find`](Self::find) did not. If a list should have had it, it is in none.
    pub fn supply(&mut self, view: &View, conditions: &[Condition]) -> usize {
        let planted = if self.is_closed { None } else { self.plant_some(view, conditions, 1) };
        let index = planted.unwrap_or_else(|| {
            let mut record = self.blank(view);
            record.presence = Presence::Unlisted;
            plant(conditions, view, &mut record, 0);
            let is_spare = |it: &Record| it.presence == Presence::Unlisted && !it.is_written();
            if self.records.len() > MAX_RECORDS && self.records.last().is_some_and(is_spare) {
                self.records.pop();
            }
            self.add(record)
        });
        self.records[index].is_seen = true;
        index
    }
}

/// Whether a record that does not pass may be made to.
fn can_be_changed(record: &Record, view: &View, conditions: &[Condition]) -> bool {
    if record.origin != Origin::MadeUp || record.presence != Presence::Listed {
        return false;
    }
    let mut failed =
        conditions.iter().filter(|it| !it.passes(view, record, Matching::WholeWords)).peekable();
    failed.peek().is_some()
        && failed.all(|condition| match condition {
            // A scope does not show, so a record that has been seen can still be given one.
            Condition::Scope { name, .. } => !record.scope.contains_key(name),
            _ => !record.is_seen,
        })
}
