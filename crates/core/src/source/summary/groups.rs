//! The answer of `summarize`, from the figures that a fold or a database has worked out.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{DatePart, Key, Measure, Summary, no_date, no_number};
use crate::source::Batch;
use crate::source::query::ascending;
use crate::{ApiError, Error, ErrorKind, Remedy, Setting};

pub const MAX_GROUPS: usize = 1_000_000;

/// One group's figures.
pub struct Group {
    /// For a part of a date: any date that has it.
    pub keys: Vec<Value>,
    pub rows: u64,
    /// A sum or a mean that met anything but a number is text.
    pub measures: Vec<Value>,
}

/// Groups as a script gets them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Groups {
    pub batch: Batch,
    /// How many rows each stands for.
    pub rows: Vec<u64>,
}

/// About the bytes of a value's text.
pub(super) fn text_bytes(value: &Value) -> usize {
    value.as_str().map_or(0, str::len)
}

impl Group {
    /// About what it takes by the time that it is handed over.
    pub fn bytes(&self) -> usize {
        let texts: usize = self.keys.iter().chain(&self.measures).map(text_bytes).sum();
        Self::bytes_of(self.keys.len(), self.measures.len()) + 2 * texts
    }

    pub(super) fn bytes_of(keys: usize, measures: usize) -> usize {
        200 + 100 * keys + 250 * measures
    }
}

impl Key {
    /// What a cell counts as. Only a part of a date differs from its cell.
    fn value(&self, cell: Value) -> Result<Value, ApiError> {
        let Some(part) = self.part else { return Ok(cell) };
        Ok(match self.date_part(part, &cell)? {
            Some(year) if part == DatePart::Year => year.parse::<u16>().ok().into(),
            text => text.into(),
        })
    }

    /// None for an empty cell.
    pub(super) fn date_part<'c>(
        &self,
        part: DatePart,
        cell: &'c Value,
    ) -> Result<Option<&'c str>, ApiError> {
        if cell.is_null() || cell.as_str() == Some("") {
            return Ok(None);
        }
        let found = cell.as_str().and_then(|date| part.of(date));
        found.map(Some).ok_or_else(|| ApiError::unfit_data(no_date(part, &self.column)))
    }
}

/// As JavaScript would have it: rounded past 2^53, and 0 if there was nothing to add.
fn number(measure: Measure, column: &str, figure: Value) -> Result<Value, ApiError> {
    match figure {
        Value::Null if measure == Measure::Sum => Ok(0.into()),
        Value::Null => Ok(Value::Null),
        figure => figure
            .as_f64()
            .map(Value::from)
            .ok_or_else(|| ApiError::unfit_data(no_number(measure, column))),
    }
}

impl Summary {
    /// Fails if so many groups, which take so many bytes, are past a limit.
    pub fn expect_room(&self, groups: usize, bytes: usize) -> Result<(), ApiError> {
        const ADVICE: &str =
            "group by fewer columns, or take a part of the table at a time with `where`";
        let error = if groups > MAX_GROUPS {
            Error::new(
                ErrorKind::Limit,
                format!("`summarize` has met over {MAX_GROUPS} groups; {ADVICE}"),
            )
        } else if bytes > self.room {
            let message =
                format!("`summarize` needs more than {} MB of memory; {ADVICE}", self.room >> 20);
            Error::new(ErrorKind::Limit, message).with_remedy(Remedy::Raise(Setting::Memory))
        } else {
            return Ok(());
        };
        Err(ApiError::fatal(error))
    }

    /// In the order of their keys, with nulls last.
    pub fn groups(&self, mut groups: Vec<Group>) -> Result<Groups, ApiError> {
        for group in &mut groups {
            for (key, cell) in self.keys.iter().zip(&mut group.keys) {
                *cell = key.value(cell.take())?;
            }
        }
        // Two times with different offsets can be one instant.
        let order = |(a, b): (&Value, &Value)| ascending(a, b).then(a.as_str().cmp(&b.as_str()));
        groups.sort_by(|a, b| {
            let mut orders = a.keys.iter().zip(&b.keys).map(order);
            orders.find(|it| it.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        });
        let columns: Vec<String> = self.names().into_iter().map(str::to_owned).collect();
        let rows = groups.iter().map(|group| group.rows).collect();
        let mut cells = Vec::with_capacity(groups.len() * columns.len());
        for group in groups {
            cells.extend(group.keys);
            cells.extend(self.has_count.then(|| group.rows.into()));
            let mut figures = group.measures.into_iter();
            for same in self.measures.chunk_by(|a, b| a.0 == b.0) {
                let mut by_column = Map::with_capacity(same.len());
                for ((measure, column), mut figure) in same.iter().zip(&mut figures) {
                    if measure.needs_numbers() {
                        figure = number(*measure, column, figure)?;
                    }
                    by_column.insert(column.clone(), figure);
                }
                cells.push(by_column.into());
            }
        }
        Ok(Groups { batch: Batch::of_cells(columns, cells), rows })
    }
}
