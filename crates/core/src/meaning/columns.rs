//! The distinct values of the fields that a script names, noted as they enter the sandbox.
//!
//! A script tidies a cell before it tests it, in any way that it likes. These lead from what was
//! tested back to its column, and to the spelling that is stored there.

use std::cell::{Ref, RefCell};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde_json::Value;

use super::fold::letters;
use super::{Column, spelling};
use crate::source::{Batch, Groups};

/// Distinct values that are kept of one column, and of one test.
pub(super) const MAX_VALUES: usize = 5000;
/// Bytes that are kept of one value.
pub(super) const MAX_LENGTH: usize = 200;
const MAX_COLUMNS: usize = 64;

pub(super) struct Values {
    pub column: Column,
    /// How often each was read.
    pub counts: IndexMap<String, u64, FxBuildHasher>,
    /// Whether it had more distinct values than are kept.
    pub has_more: bool,
    /// Whether it is a field of a list's records, as against one of a single answer.
    pub is_in_list: bool,
    /// The indices of the values, by their letters. It is brought up to date when asked for.
    by_letters: RefCell<(usize, FxHashMap<String, Vec<usize>>)>,
}

impl Values {
    fn see(&mut self, value: &Value, times: u64, with_numbers: bool) {
        if self.has_more || value.is_number() && !with_numbers {
            return;
        }
        let Some(text) = spelling(value) else { return };
        let text = &text[..text.floor_char_boundary(MAX_LENGTH)];
        if let Some(count) = self.counts.get_mut(text) {
            *count += times;
        } else if self.counts.len() < MAX_VALUES {
            self.counts.insert(text.into(), times);
        } else {
            self.has_more = true;
        }
    }

    pub fn by_letters(&self) -> Ref<'_, FxHashMap<String, Vec<usize>>> {
        if self.by_letters.borrow().0 < self.counts.len() {
            let (done, indices) = &mut *self.by_letters.borrow_mut();
            for (index, value) in self.counts.keys().enumerate().skip(*done) {
                indices.entry(letters(value)).or_default().push(index);
            }
            *done = self.counts.len();
        }
        Ref::map(self.by_letters.borrow(), |(_, indices)| indices)
    }

    pub fn rows(&self) -> u64 {
        self.counts.values().sum()
    }
}

#[derive(Default)]
pub(super) struct Columns {
    pub names: FxHashSet<String>,
    /// Whether numbers are kept too, which costs more than text.
    pub with_numbers: bool,
    pub all: Vec<Values>,
}

impl Columns {
    /// Its index, unless the script does not name it.
    fn find(&mut self, method: &str, name: &str) -> Option<usize> {
        self.names.get(name)?;
        let is_it = |it: &Values| it.column.name == name && it.column.method == method;
        if let Some(index) = self.all.iter().position(is_it) {
            return Some(index);
        }
        (self.all.len() < MAX_COLUMNS).then(|| {
            self.all.push(Values {
                column: Column::new(method, name),
                counts: IndexMap::default(),
                has_more: false,
                is_in_list: false,
                by_letters: RefCell::default(),
            });
            self.all.len() - 1
        })
    }

    pub fn see_batch(&mut self, method: &str, Batch { columns, cells }: &Batch) {
        if columns.is_empty() {
            return cells.iter().for_each(|row| self.walk(method, row, None, true));
        }
        for (first, name) in columns.iter().enumerate() {
            if let Some(index) = self.find(method, name) {
                for cell in cells.iter().skip(first).step_by(columns.len()) {
                    self.walk(method, cell, Some(index), true);
                }
            }
        }
    }

    /// A group's key counts once for each of its rows.
    pub fn see_groups(
        &mut self,
        method: &str,
        Groups { batch, rows }: &Groups,
        counted: &[String],
    ) {
        for (first, name) in
            batch.columns.iter().enumerate().filter(|(_, it)| !counted.contains(it))
        {
            let Some(index) = self.find(method, name) else { continue };
            self.all[index].is_in_list = true;
            let cells = batch.cells.iter().skip(first).step_by(batch.columns.len());
            for (cell, times) in cells.zip(rows) {
                self.all[index].see(cell, *times, self.with_numbers);
            }
        }
    }

    pub fn see_value(&mut self, method: &str, field: Option<&str>, value: &Value) {
        // A list of texts that has no field goes by its method's name.
        let own_name = field.or(method.rsplit('.').next()).unwrap_or_default();
        let column = value.is_array().then(|| self.find(method, own_name)).flatten();
        self.walk(method, value, column, false);
    }

    /// The value has been imported, so its depth is within the limit.
    fn walk(&mut self, method: &str, value: &Value, column: Option<usize>, is_in_list: bool) {
        match (value, column) {
            (Value::Array(items), _) => {
                items.iter().for_each(|item| self.walk(method, item, column, true));
            }
            (Value::Object(fields), _) => {
                let is_keyed = fields.values().all(Value::is_object);
                for (name, field) in fields {
                    let is_plain = !field.is_object() && !field.is_null();
                    let column = is_plain.then(|| self.find(method, name)).flatten();
                    // A lone key that the script names is a wrapper, as in `{ data: record }`.
                    let is_entry = is_keyed && (fields.len() > 1 || !self.names.contains(name));
                    self.walk(method, field, column, is_in_list || is_entry);
                }
            }
            (_, Some(index)) => {
                self.all[index].is_in_list |= is_in_list;
                self.all[index].see(value, 1, self.with_numbers);
            }
            _ => {}
        }
    }

    /// The columns that some tested values came from, given by their letters. Of two that explain
    /// as many, the one with the lower `distance` is taken.
    pub fn holding<'t>(
        &self,
        tested: impl Iterator<Item = &'t str>,
        distance: impl Fn(&Column) -> usize,
    ) -> Vec<&Values> {
        let mut left: FxHashSet<&str> = tested.filter(|it| !it.is_empty()).collect();
        let total = left.len();
        let mut found = Vec::new();
        while !left.is_empty() {
            let explained = self.all.iter().map(|values| {
                let known = values.by_letters();
                (values, left.iter().filter(|it| known.contains_key(**it)).count())
            });
            let is_enough = |&(values, count): &(&Values, usize)| {
                count > 0 && count * 2 >= total.min(values.by_letters().len())
            };
            let best = explained.filter(is_enough).min_by_key(|(values, count)| {
                (std::cmp::Reverse(*count), distance(&values.column))
            });
            let Some((values, _)) = best else { break };
            left.retain(|it| !values.by_letters().contains_key(*it));
            found.push(values);
        }
        found
    }
}
