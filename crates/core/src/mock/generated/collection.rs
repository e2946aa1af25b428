//! One resource's records in one test.
//!
//! A call that would find nothing has records *planted* for it: unseen ones are changed to pass, or
//! more are added. That is never done where an earlier answer would then have been untrue.

use super::condition::{Condition, Matching, pass_all};
use super::plant::{choices, identify, plant};
use super::view::{Origin, Presence, Record, View};
use crate::mock::World;
use crate::mock::values::BLOCK;

/// Past either, nothing more is planted, so that a script of many calls stays quick.
const MAX_RECORDS: usize = 2000;
const MAX_QUESTIONS: usize = 300;
/// The different lists of one resource that are made longer than a page. Later ones are short,
/// since a script that asks for one list for each record of another would multiply them.
const LONG_LISTS: usize = 2;

#[derive(Default)]
pub(super) struct Collection {
    pub records: Vec<Record>,
    /// The conditions of each list that has been answered, and their text.
    questions: Vec<(String, Vec<Condition>)>,
    /// Whether its lists hold only what was given or created.
    is_closed: bool,
    /// Whether a script has written to it.
    pub is_changed: bool,
    /// Whether a script has asked for a page of it with the number 0.
    pub has_page_zero: bool,
    /// The row of the next record that is added, once one has been.
    next_row: Option<usize>,
}

pub(super) enum Found {
    Record(usize),
    Deleted,
    Nothing,
}

impl Collection {
    pub fn made_up(world: World) -> Self {
        let rows = match world {
            World::Typical => 3 * BLOCK,
            World::Nulls => BLOCK,
            World::Empty => 0,
        };
        Self {
            records: (0..rows).map(Record::made_up).collect(),
            is_closed: rows == 0,
            ..Self::default()
        }
    }

    pub fn given(records: Vec<Record>) -> Self {
        Self { records, is_closed: true, ..Self::default() }
    }

    /// For a conversation's next script, which has seen no answer yet. What was written stays.
    pub fn forget_answers(&mut self) {
        self.questions.clear();
        self.records.iter_mut().for_each(|record| record.is_seen = record.is_written());
    }

    /// A record that is not in the collection yet, and whose key no other has.
    pub fn blank(&mut self, view: &View) -> Record {
        loop {
            let row = self.next_row.unwrap_or(self.records.len().next_multiple_of(BLOCK));
            self.next_row = Some(row + 1);
            let record = Record::made_up(row);
            let key = view.key.and_then(|key| Some((key, view.cell(&record, key)?)));
            let mut chosen = self
                .records
                .iter()
                .filter(|it| it.is_written() || it.scope.contains_key(super::condition::ALIAS));
            // A schema may allow only a few keys.
            let has_tried_enough = row > self.records.len() + MAX_RECORDS;
            if has_tried_enough
                || !key.is_some_and(|(key, own)| {
                    chosen.any(|it| view.cell(it, key).as_ref() == Some(&own))
                })
            {
                return Record::made_up(row);
            }
        }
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

    /// The records of a list. If it comes in pages of `page` records, it is made longer than one.
    pub fn list(
        &mut self,
        view: &View,
        conditions: &[Condition],
        page: Option<usize>,
    ) -> Vec<usize> {
        let found = self.look(view, conditions, page);
        let text = format!("{conditions:?}");
        if self.questions.len() < MAX_QUESTIONS
            && self.questions.iter().all(|(known, _)| *known != text)
        {
            self.questions.push((text, conditions.to_vec()));
        }
        found.iter().for_each(|&index| self.records[index].is_seen = true);
        found
    }

    /// The same, for an answer that shows only some of them and does not say how many there are.
    pub fn look(
        &mut self,
        view: &View,
        conditions: &[Condition],
        page: Option<usize>,
    ) -> Vec<usize> {
        let mut found = self.matching(view, conditions, Presence::Listed, Matching::WholeWords);
        let is_early = self.questions.len() < LONG_LISTS;
        let wanted = match page.filter(|_| is_early && view.values.world == World::Typical) {
            _ if identify(conditions, view) => {
                if found.is_empty() {
                    choices(conditions).min(BLOCK)
                } else {
                    0
                }
            }
            // Short pages come in threes, so that a script which stops at the second shows.
            Some(size) if size <= 2 * BLOCK => 2 * size + BLOCK / 2,
            Some(size) => size + BLOCK / 2,
            None if !found.is_empty() => 0,
            None if is_early => BLOCK,
            None => BLOCK / 2,
        };
        let is_written = |&index: &usize| self.records[index].is_written();
        let may_plant =
            wanted > found.len() && !self.is_closed && self.questions.len() < MAX_QUESTIONS;
        if may_plant
            && !found.iter().any(is_written)
            && self.matching(view, conditions, Presence::Deleted, Matching::WholeWords).is_empty()
        {
            self.plant_some(view, conditions, wanted - found.len());
            found = self.matching(view, conditions, Presence::Listed, Matching::WholeWords);
        }
        if found.is_empty() && conditions.iter().any(|it| matches!(it, Condition::Holds { .. })) {
            found = self.matching(view, conditions, Presence::Listed, Matching::AnyPart);
        }
        found
    }

    /// Whether every list so far would have been the same with `after` in place of `before`.
    fn keeps_answers(&self, view: &View, before: Option<&Record>, after: &Record) -> bool {
        self.questions.iter().all(|(_, conditions)| {
            let passes = |record| pass_all(conditions, view, record, Matching::WholeWords);
            before.is_some_and(passes) == passes(after)
        })
    }

    /// Says which record was the last.
    fn plant_some(&mut self, view: &View, conditions: &[Condition], count: usize) -> Option<usize> {
        // Other records refer to a key, so no record's is changed.
        let needs_own_key = conditions.iter().any(|it| {
            matches!(it, Condition::Identity { .. })
                || view.key.is_some_and(|key| it.fields() == [key])
        });
        let (scopes, tests): (Vec<&Condition>, Vec<&Condition>) =
            conditions.iter().partition(|it| matches!(it, Condition::Scope { .. }));
        let mut planted = Vec::new();
        for index in (0..self.records.len()).filter(|_| !needs_own_key) {
            let record = &self.records[index];
            // A scope does not show, so a record that has been seen can still be given one.
            let lacks_only_scope = || {
                !scopes.is_empty()
                    && tests.iter().all(|it| it.passes(view, record, Matching::WholeWords))
            };
            let is_free = record.origin == Origin::MadeUp
                && record.presence == Presence::Listed
                && (!record.is_seen || lacks_only_scope());
            let has_other_scope = scopes.iter().any(|it| matches!(it, Condition::Scope { name, .. } if record.scope.contains_key(name) && !it.passes(view, record, Matching::WholeWords)));
            if planted.len() == count
                || !is_free
                || has_other_scope
                || pass_all(conditions, view, record, Matching::WholeWords)
            {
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
        while planted.len() < count && misses < BLOCK && self.records.len() < MAX_RECORDS {
            let mut record = self.blank(view);
            if plant(conditions, view, &mut record, planted.len())
                && self.keeps_answers(view, None, &record)
            {
                planted.push(self.add(record));
            } else {
                misses += 1;
            }
        }
        planted.pop()
    }

    /// The record that a call names. What a script wrote last comes first.
    pub fn find(&mut self, view: &View, conditions: &[Condition]) -> Found {
        let passes =
            |&index: &usize| pass_all(conditions, view, &self.records[index], Matching::WholeWords);
        let is_written = |&index: &usize| self.records[index].is_written();
        let is_there = |&index: &usize| self.records[index].presence != Presence::Deleted;
        let all = 0..self.records.len();
        let written = all.clone().rev().filter(is_written);
        let found =
            written.clone().filter(is_there).find(passes).or_else(|| written.clone().find(passes));
        match found.or_else(|| all.clone().find(passes)) {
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
