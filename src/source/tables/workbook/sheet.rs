//! A sheet in memory, whatever format it came from.

use std::collections::{BTreeMap, HashMap};

use calamine::{DataRef, Dimensions};
use csv::StringRecord;

use super::cell;
use crate::Result;
use crate::source::tables::text::{Grid, NATIVE, VisitRow};

/// A workbook is held in memory. This counts its text, and 8 bytes for each cell.
pub(super) const MAX_BYTES: usize = 1 << 30;
pub(super) const FULL: &str = "it holds over 1 GB of cells; export it as CSV";
const MAX_COLUMNS: usize = 16_384;
/// The currencies of a column that are told apart.
const MAX_UNITS: usize = 5;

#[derive(Default)]
pub(super) struct Sheet {
    pub name: String,
    pub warnings: Vec<String>,
    rows: Vec<(u64, StringRecord)>,
    units: HashMap<usize, Vec<String>>,
}

impl Sheet {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Takes the next cell, with its row and column from 0 and its number format. `room` is what the workbook has left.
    pub fn add(
        &mut self,
        (line, column): (u32, u32),
        value: &DataRef,
        format: &str,
        room: &mut usize,
    ) -> Result<(), String> {
        let text = cell::text(value, format);
        let (line, column) = (u64::from(line) + 1, column as usize);
        if text.trim().is_empty() {
            return Ok(());
        }
        if let Some(unit) = cell::unit(value, format) {
            let units = self.units.entry(column).or_default();
            if units.len() < MAX_UNITS && !units.iter().any(|it| it == unit) {
                units.push(unit.into());
            }
        }
        if self.rows.last().is_none_or(|(last, _)| *last < line) {
            self.rows.push((line, StringRecord::new()));
        }
        let in_order = |(last, row): &&mut (u64, StringRecord)| {
            *last == line && (row.len()..MAX_COLUMNS).contains(&column)
        };
        let (_, row) = self
            .rows
            .last_mut()
            .filter(in_order)
            .ok_or("its cells are out of order; save it anew")?;
        *room = room.checked_sub(8 * (column + 1 - row.len()) + text.len()).ok_or(FULL)?;
        (row.len()..column).for_each(|_| row.push_field(""));
        row.push_field(&text);
        Ok(())
    }

    pub fn merge(&mut self, merged: &[Dimensions], room: &mut usize) -> Result<(), String> {
        if let Some(line) = fill_down(&mut self.rows, merged, room).ok_or(FULL)? {
            self.warnings.push(format!(
                "cells are merged over several rows, as on line {line}; text and dates are in each of those rows, and a number only in the first"
            ));
        }
        Ok(())
    }
}

impl Grid for Sheet {
    fn rows(&self, visit: &mut VisitRow) -> Result<()> {
        let blank = StringRecord::new();
        let mut last = 0;
        _ = self.rows.iter().all(|(line, row)| {
            let follows = std::mem::replace(&mut last, *line) + 1 == *line;
            (follows || visit(line - 1, &blank)) && visit(*line, row)
        });
        Ok(())
    }

    fn delimiter(&self) -> Option<u8> {
        None
    }

    fn units(&self, column: usize) -> &[String] {
        self.units.get(&column).map_or(&[], Vec::as_slice)
    }

    fn has_codes(&self, column: usize) -> bool {
        let mut spellings = HashMap::new();
        let texts = self.rows.iter().filter_map(|(_, row)| row.get(column)).map(str::trim);
        let mut numerals = texts.filter(|it| it.contains('.') && it.parse::<f64>().is_ok());
        numerals.any(|it| *spellings.entry(it.trim_end_matches('0')).or_insert(it) != it)
    }
}

/// Repeats a merged cell in the rows below its first. A number is not repeated, since it would be
/// summed twice. Gives the line of one such cell, or nothing at all once there is no room.
fn fill_down(
    rows: &mut [(u64, StringRecord)],
    merged: &[Dimensions],
    room: &mut usize,
) -> Option<Option<u64>> {
    let mut fills = BTreeMap::<usize, BTreeMap<usize, String>>::new();
    let mut example = None;
    for Dimensions { start, end } in merged {
        let line = u64::from(start.0) + 1;
        let column = start.1 as usize;
        let Ok(first) = rows.binary_search_by_key(&line, |row| row.0) else { continue };
        let Some(text) = rows[first].1.get(column).filter(|it| !it.is_empty()) else { continue };
        let below = first + 1..rows.partition_point(|row| row.0 <= u64::from(end.0) + 1);
        example = example.or((!below.is_empty()).then_some(line));
        if text.starts_with(NATIVE) || text.parse::<i64>().is_ok() && !text.starts_with('0') {
            continue;
        }
        for index in below {
            let padding = column.saturating_sub(rows[index].1.len());
            *room = room.checked_sub(128 + 8 * padding + 2 * text.len())?;
            fills.entry(index).or_default().insert(column, text.into());
        }
    }
    for (index, fills) in fills {
        let row = &mut rows[index].1;
        let width = row.len().max(fills.last_key_value().map_or(0, |(last, _)| last + 1));
        let cell = |column| fills.get(&column).map(String::as_str).or(row.get(column));
        *row = (0..width).map(|column| cell(column).unwrap_or_default()).collect();
    }
    Some(example)
}
