//! A summary of rows that pass by one at a time. Two folds of parts of a table can be joined.

use std::cmp::Ordering;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;

use super::groups::text_bytes;
use super::{Group, Measure, Summary, no_number, not_plain};
use crate::ApiError;
use crate::source::Batch;
use crate::source::query::ascending;

/// What a set takes for a value, besides the value's own bytes.
const ENTRY_BYTES: usize = 48;

/// A sum that carries what each addition rounds off (Neumaier's), so that the order of rows hardly matters.
#[derive(Clone, Copy, Default)]
struct Total {
    sum: f64,
    lost: f64,
    count: u64,
}

impl Total {
    fn add(&mut self, other: Self) {
        let (own, more) = (self.sum, other.sum);
        self.sum += more;
        let (larger, smaller) = if own.abs() >= more.abs() { (own, more) } else { (more, own) };
        self.lost += larger - self.sum + smaller + other.lost;
        self.count += other.count;
    }
}

/// What one measure has made of a group's rows so far.
enum Figure {
    Total(Total),
    /// The value that lies furthest on this side.
    Extreme(Ordering, Value),
    Distinct(FxHashSet<Box<[u8]>>),
}

impl Figure {
    fn new(measure: Measure) -> Self {
        match measure {
            Measure::Sum | Measure::Mean => Self::Total(Total::default()),
            Measure::Min => Self::Extreme(Ordering::Less, Value::Null),
            Measure::Max => Self::Extreme(Ordering::Greater, Value::Null),
            Measure::Distinct => Self::Distinct(FxHashSet::default()),
        }
    }

    /// Gives the bytes by which it has grown.
    fn join(&mut self, other: Self) -> isize {
        match (self, other) {
            (Self::Total(own), Self::Total(more)) => own.add(more),
            (Self::Extreme(side, own), Self::Extreme(_, value)) => {
                return keep_extreme(*side, own, &value);
            }
            (Self::Distinct(own), Self::Distinct(more)) => {
                let added =
                    |value: Box<[u8]>| (ENTRY_BYTES + value.len()) * usize::from(own.insert(value));
                return more.into_iter().map(added).sum::<usize>() as isize;
            }
            _ => {}
        }
        0
    }

    fn finish(self, (measure, column): &(Measure, String)) -> Result<Value, ApiError> {
        match self {
            Self::Total(total) if total.count == 0 => Ok(Value::Null),
            Self::Total(Total { sum, lost, count }) if (sum + lost).is_finite() => {
                let divisor = if *measure == Measure::Mean { count as f64 } else { 1.0 };
                Ok(((sum + lost) / divisor).into())
            }
            Self::Total(_) => Err(ApiError::unfit_data(format!(
                "the sum of `{column}` is too large for a number"
            ))),
            Self::Extreme(_, value) => Ok(value),
            Self::Distinct(values) => Ok(values.len().into()),
        }
    }
}

/// Gives the bytes by which `own` has grown.
fn keep_extreme(side: Ordering, own: &mut Value, cell: &Value) -> isize {
    let before = text_bytes(own);
    if !cell.is_null() && (own.is_null() || ascending(cell, own) == side) {
        own.clone_from(cell);
    }
    text_bytes(own) as isize - before as isize
}

fn encode_text(text: &str, bytes: &mut Vec<u8>) {
    bytes.push(b't');
    bytes.extend_from_slice(text.as_bytes());
    // UTF-8 never has this byte.
    bytes.push(0xff);
}

/// Bytes that are the same just for equal cells.
fn encode(cell: &Value, column: &str, bytes: &mut Vec<u8>) -> Result<(), ApiError> {
    match cell {
        Value::Null => bytes.push(b'-'),
        Value::Bool(flag) => bytes.push(u8::from(*flag)),
        Value::String(text) => encode_text(text, bytes),
        Value::Number(number) => match number.as_i128().filter(|it| it.abs() > 1 << 53) {
            Some(long) => {
                bytes.push(b'l');
                bytes.extend_from_slice(&long.to_le_bytes());
            }
            None => {
                bytes.push(b'n');
                // Adding 0 makes 0 of -0.
                bytes.extend_from_slice(&(number.as_f64().unwrap_or(0.0) + 0.0).to_le_bytes());
            }
        },
        _ => return Err(ApiError::unfit_data(not_plain(column))),
    }
    Ok(())
}

struct Gathered {
    keys: Vec<Value>,
    rows: u64,
    figures: Vec<Figure>,
}

impl Gathered {
    fn new(summary: &Summary, keys: Vec<Value>) -> Self {
        let figures = summary.measures.iter().map(|(measure, _)| Figure::new(*measure)).collect();
        Self { keys, rows: 0, figures }
    }

    /// Those of a new one.
    fn bytes(&self) -> usize {
        let texts: usize = self.keys.iter().map(text_bytes).sum();
        Group::bytes_of(self.keys.len(), self.figures.len()) + 2 * texts
    }
}

pub struct Fold<'s> {
    summary: &'s Summary,
    /// Those of the rows in hand, as in a [`Batch`].
    columns: Vec<String>,
    /// For each key and then each measure, its place among them.
    places: Vec<Option<usize>>,
    groups: IndexMap<Box<[u8]>, Gathered, FxBuildHasher>,
    /// About the bytes that they take.
    held: usize,
    bytes: Vec<u8>,
}

fn cell<'r>(row: &'r [Value], place: Option<usize>, column: &str) -> &'r Value {
    match place {
        Some(place) => &row[place],
        None => row.first().map_or(&Value::Null, |whole| &whole[column]),
    }
}

impl<'s> Fold<'s> {
    /// For rows that have these columns. With none, a row is one cell that holds it whole.
    pub fn new(summary: &'s Summary, columns: &[String]) -> Self {
        let mut fold = Self {
            summary,
            columns: Vec::new(),
            places: Vec::new(),
            groups: IndexMap::default(),
            held: 0,
            bytes: Vec::new(),
        };
        fold.set_columns(columns);
        fold
    }

    fn set_columns(&mut self, columns: &[String]) {
        let keys = self.summary.keys.iter().map(|key| &key.column);
        let all = keys.chain(self.summary.measures.iter().map(|(_, column)| column));
        self.places = all.map(|name| columns.iter().position(|it| it == name)).collect();
        self.columns = columns.into();
    }

    pub fn add_batch(&mut self, batch: &Batch) -> Result<(), ApiError> {
        if batch.columns != self.columns {
            self.set_columns(&batch.columns);
        }
        batch.cells.chunks_exact(batch.columns.len().max(1)).try_for_each(|row| self.add(row))
    }

    pub fn add(&mut self, row: &[Value]) -> Result<(), ApiError> {
        let index = self.group_of(row)?;
        let group = &mut self.groups[index];
        group.rows += 1;
        let places = &self.places[self.summary.keys.len()..];
        for (((measure, column), place), figure) in
            self.summary.measures.iter().zip(places).zip(&mut group.figures)
        {
            match (figure, cell(row, *place, column)) {
                (_, Value::Null) => {}
                (_, Value::Array(_) | Value::Object(_)) => {
                    return Err(ApiError::unfit_data(not_plain(column)));
                }
                (Figure::Total(total), cell) => {
                    let sum = cell
                        .as_f64()
                        .ok_or_else(|| ApiError::unfit_data(no_number(*measure, column)))?;
                    total.add(Total { sum, lost: 0.0, count: 1 });
                }
                (Figure::Extreme(side, own), cell) => {
                    self.held = self.held.saturating_add_signed(keep_extreme(*side, own, cell));
                }
                (Figure::Distinct(values), cell) => {
                    self.bytes.clear();
                    encode(cell, column, &mut self.bytes)?;
                    if !values.contains(self.bytes.as_slice()) {
                        values.insert(self.bytes.as_slice().into());
                        self.held += ENTRY_BYTES + self.bytes.len();
                    }
                }
            }
        }
        self.summary.expect_room(self.groups.len(), self.held)
    }

    fn group_of(&mut self, row: &[Value]) -> Result<usize, ApiError> {
        let keys = self.summary.keys.iter().zip(&self.places);
        let cells = keys.map(|(key, place)| (key, cell(row, *place, &key.column)));
        self.bytes.clear();
        for (key, cell) in cells.clone() {
            match key.part.map(|part| key.date_part(part, cell)).transpose()? {
                Some(part) => encode_text(part.unwrap_or_default(), &mut self.bytes),
                None => encode(cell, &key.column, &mut self.bytes)?,
            }
        }
        Ok(self.groups.get_index_of(self.bytes.as_slice()).unwrap_or_else(|| {
            let group = Gathered::new(self.summary, cells.map(|(_, cell)| cell.clone()).collect());
            self.held += group.bytes();
            self.groups.insert_full(self.bytes.as_slice().into(), group).0
        }))
    }

    /// Adds the fold of later rows.
    pub fn join(&mut self, later: Self) -> Result<(), ApiError> {
        for (bytes, Gathered { keys, rows, figures }) in later.groups {
            let own = self.groups.entry(bytes).or_insert_with(|| {
                let new = Gathered::new(self.summary, keys);
                self.held += new.bytes();
                new
            });
            own.rows += rows;
            for (own, figure) in own.figures.iter_mut().zip(figures) {
                self.held = self.held.saturating_add_signed(own.join(figure));
            }
        }
        self.summary.expect_room(self.groups.len(), self.held)
    }

    /// With no keys there is one group, even of no rows.
    pub fn finish(mut self) -> Result<Vec<Group>, ApiError> {
        if self.summary.keys.is_empty() {
            self.group_of(&[])?;
        }
        let finish = |Gathered { keys, rows, figures }| {
            let figures = figures.into_iter().zip(&self.summary.measures);
            let measures = figures.map(|(figure, measure)| figure.finish(measure));
            Ok(Group { keys, rows, measures: measures.collect::<Result<_, ApiError>>()? })
        };
        self.groups.into_values().map(finish).collect()
    }
}
