//! A file's rows in memory, packed, with an index of each column that is looked up again and again.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use standin_core::lock;
use standin_core::source::Span;

use super::Size;
use super::scan::{Selection, Visit};
use crate::source::{Query, Test, compare};

/// Sorting a column costs about as much as going through it so many times.
const LOOKUPS_BEFORE_INDEXING: usize = 3;

/// The bytes that the tables of one source may keep together.
#[derive(Clone)]
pub(super) struct Allowance {
    pub most: usize,
    pub used: Arc<AtomicUsize>,
}

enum Cell {
    Null,
    Flag(bool),
    Whole(i64),
    Real(f64),
    /// Where it is in the table's text.
    Text(Range<u32>),
    Json(Range<u32>),
}

enum Index {
    /// How often it would have served.
    Wanted(usize),
    /// The numbers of the rows, in the order of their cells.
    Made(Arc<[u32]>),
}

pub(super) struct Kept {
    columns: Selection,
    cells: Vec<Cell>,
    text: String,
    indexes: Mutex<HashMap<String, Index>>,
    allowance: Allowance,
    /// Its part of that.
    bytes: usize,
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.allowance.used.fetch_sub(self.bytes, Relaxed);
    }
}

impl Kept {
    /// With no rows yet. None if those of this size will not fit.
    pub fn new(allowance: &Allowance, columns: Selection, size: Size) -> Option<Self> {
        let mut kept = Self {
            columns,
            cells: Vec::new(),
            text: String::new(),
            indexes: Mutex::default(),
            allowance: allowance.clone(),
            bytes: 0,
        };
        let cells = size.cells.saturating_mul(size_of::<Cell>() as u64);
        kept.claim(cells.saturating_add(size.text_bytes).try_into().ok()?).then_some(kept)
    }

    /// Makes its part at least so large, if there is room.
    fn claim(&mut self, bytes: usize) -> bool {
        let more = bytes.saturating_sub(self.bytes);
        // Rows and places in the text are counted in 32 bits.
        let most = self.allowance.most.min(u32::MAX as usize);
        let grown = |used: usize| used.checked_add(more).filter(|it| *it <= most);
        let has_room = self.allowance.used.fetch_update(Relaxed, Relaxed, grown).is_ok();
        self.bytes += if has_room { more } else { 0 };
        has_room
    }

    /// Takes the cells of some rows, and says whether there was room for them.
    pub fn add(&mut self, cells: &[Value]) -> bool {
        for value in cells {
            let cell = match value {
                Value::Null => Cell::Null,
                Value::Bool(flag) => Cell::Flag(*flag),
                Value::String(text) => Cell::Text(self.keep_text(text)),
                _ => match (value.as_i64(), value.as_f64().filter(|_| value.is_f64())) {
                    (Some(whole), _) => Cell::Whole(whole),
                    (_, Some(real)) => Cell::Real(real),
                    _ => Cell::Json(self.keep_text(&value.to_string())),
                },
            };
            self.cells.push(cell);
        }
        self.claim(self.cells.len() * size_of::<Cell>() + self.text.len())
    }

    fn keep_text(&mut self, text: &str) -> Range<u32> {
        let start = self.text.len() as u32;
        self.text += text;
        start..self.text.len() as u32
    }

    fn rows(&self) -> Range<u32> {
        0..(self.cells.len() / self.columns.width()) as u32
    }

    fn value(&self, row: u32, place: usize) -> Value {
        let text = |range: &Range<u32>| &self.text[range.start as usize..range.end as usize];
        match &self.cells[row as usize * self.columns.width() + place] {
            Cell::Null => Value::Null,
            Cell::Flag(flag) => (*flag).into(),
            Cell::Whole(whole) => (*whole).into(),
            Cell::Real(real) => (*real).into(),
            Cell::Text(range) => text(range).into(),
            Cell::Json(range) => serde_json::from_str(text(range)).unwrap_or_default(),
        }
    }

    fn cell(&self, row: u32, column: &str) -> Value {
        match self.columns.names.iter().position(|name| name == column) {
            Some(place) => self.value(row, place),
            None => self.value(row, 0).get_mut(column).map(Value::take).unwrap_or_default(),
        }
    }

    fn index(&self, column: &str) -> Option<Arc<[u32]>> {
        let mut indexes = lock(&self.indexes);
        let index = indexes.entry(column.into()).or_insert(Index::Wanted(0));
        match index {
            Index::Made(rows) => return Some(rows.clone()),
            Index::Wanted(times) if *times < LOOKUPS_BEFORE_INDEXING => {
                *times += 1;
                return None;
            }
            Index::Wanted(_) => {}
        }
        let mut keyed: Vec<(Value, u32)> =
            self.rows().map(|row| (self.cell(row, column), row)).collect();
        keyed.sort_unstable_by(|a, b| compare(&a.0, &b.0));
        let rows: Arc<[u32]> = keyed.iter().map(|(_, row)| *row).collect();
        *index = Index::Made(rows.clone());
        Some(rows)
    }

    /// The part of an index whose cells lie in a span.
    fn within(&self, index: &[u32], column: &str, [from, to]: &Span) -> Range<usize> {
        let side = |row: &u32, bound| compare(&self.cell(*row, column), bound);
        let start = from.as_ref().map(|from| index.partition_point(|row| side(row, from).is_lt()));
        let start = start.unwrap_or(0);
        let length =
            to.as_ref().map(|to| index[start..].partition_point(|row| side(row, to).is_le()));
        start..length.map_or(index.len(), |length| start + length)
    }

    /// The rows that the best index leaves, in their order. None if no index narrows them down.
    fn candidates(&self, query: &Query) -> Option<Vec<u32>> {
        let look_up = |(column, test): &(String, Test)| {
            let index = self.index(column)?;
            let parts: Vec<_> =
                test.spans().iter().map(|span| self.within(&index, column, span)).collect();
            let count: usize = parts.iter().map(Range::len).sum();
            (count < index.len()).then_some((count, index, parts))
        };
        let narrowing = query.tests.iter().filter(|(_, test)| !matches!(test, Test::Not(_)));
        let (_, index, parts) = narrowing.filter_map(look_up).min_by_key(|(count, ..)| *count)?;
        let mut rows: Vec<u32> = parts.into_iter().flat_map(|part| &index[part]).copied().collect();
        rows.sort_unstable();
        rows.dedup();
        Some(rows)
    }

    /// It passes over some rows that fail the query's tests, and not all.
    pub fn scan(&self, query: &Query, selection: &Selection, visit: &mut Visit) {
        let places = if selection.places.is_empty() { &[0] } else { selection.places.as_slice() };
        let mut cells = Vec::new();
        let give = |row: u32| {
            cells.clear();
            cells.extend(places.iter().map(|place| self.value(row, *place)));
            visit(&mut cells)
        };
        _ = match self.candidates(query) {
            Some(rows) => rows.into_iter().all(give),
            None => self.rows().all(give),
        };
    }
}
