//! A header of more than one row: groups over their columns, or a second row that says what each holds.

use csv::StringRecord;

use super::signs::{self, Row, holds_values, is_name, is_value};
use super::{cell, cells, filled, length};
use crate::source::tables::labels::{is_familiar, is_wholly_familiar};

/// Rows below a header that may belong to it.
const MAX_FURTHER: usize = 3;

fn is_a_record(row: &StringRecord) -> bool {
    cells(row).any(|it| is_value(it) || signs::is_absent(it))
}

/// The one header that two rows make, if each names what the other leaves open.
pub(super) fn joined(upper: &Row, lower: &Row, below: &[Row]) -> Option<StringRecord> {
    let (top, bottom) = (&upper.cells, &lower.cells);
    let width = length(top).max(length(bottom));
    let is_year = |text: &str| text.parse::<u16>().is_ok_and(|year| (1900..2100).contains(&year));
    // A cell that is merged over both rows is in both.
    let own = |index: usize| {
        Some(cell(bottom, index)).filter(|it| *it != cell(top, index)).unwrap_or_default()
    };
    let is_full =
        |index: usize| below.iter().take(signs::BELOW).all(|it| !cell(&it.cells, index).is_empty());
    let continues = |index: usize| {
        index > 0
            && !own(index).is_empty()
            && (cell(top, index).is_empty() || cell(top, index) == cell(top, index - 1))
    };
    let named = (0..width).filter(|&it| is_name(own(it)) && holds_values(it, below)).count();
    let has_gap =
        (0..width).any(|it| own(it).is_empty() && !cell(top, it).is_empty() && is_full(it));
    let has_groups = filled(top).count() > 1 && (1..width).any(|it| continues(it) && is_full(it));
    let repeats = !signs::is_distinct(bottom);
    let is_second =
        has_gap && (named > 1 || has_groups || repeats || filled(bottom).all(is_familiar));
    // A record would have its id and its dates.
    let typed = || (0..width).filter(|&it| holds_values(it, below) && is_full(it));
    let is_bare = typed().filter(|&it| !cell(top, it).is_empty()).count() > 1
        && typed().all(|it| cell(bottom, it).is_empty())
        && cell(bottom, 0).is_empty()
        && filled(bottom).any(is_wholly_familiar);
    let fits = (is_bare || named > 0 && (is_second || has_groups && repeats))
        && !lower.apart
        && !is_a_record(bottom)
        && !cells(top).any(|it| is_value(it) && !is_year(it))
        && !signs::is_units(bottom, below);
    let mut group = "";
    let name = |index: usize| {
        let is_grouped = continues(index) || continues(index + 1);
        group = if continues(index) { group } else { cell(top, index) };
        match own(index) {
            "" => cell(top, index).to_owned(),
            // What is not needed to tell columns apart may be a title.
            own if group.is_empty() || is_grouped && !repeats => own.to_owned(),
            own if is_grouped => format!("{group} {own}"),
            _ => group.to_owned(),
        }
    };
    fits.then(|| (0..width.max(top.len())).map(name).collect())
}

/// How many rows below a header are further rows of names, as in a survey's export.
pub(super) fn further_rows(below: &[Row]) -> usize {
    let is_wordy = |row: &&Row| !is_a_record(&row.cells) && signs::is_distinct(&row.cells);
    let count = below.iter().take(MAX_FURTHER).take_while(is_wordy).count();
    let (rows, records) = below.split_at(count);
    let width = records.first().map_or(0, |it| it.cells.len());
    // One word among numbers may be a record's `unknown`.
    let typed = (0..width).filter(|&it| holds_values(it, records)).count();
    rows.iter().take_while(|row| typed > 1 && signs::names_values(&row.cells, records)).count()
}

/// How many rows below the first describe its columns, where the last of them does so in JSON.
pub(super) fn described_rows(rows: &[Row]) -> usize {
    let is_json =
        |row: &Row| filled(&row.cells).all(|it| it.starts_with("{\"") && it.ends_with('}'));
    let last = rows.iter().take(MAX_FURTHER).position(is_json).unwrap_or(0);
    let are_wordy = rows[..last].iter().all(|it| it.cells.len() > 1 && !is_a_record(&it.cells));
    if are_wordy && rows.get(last + 1).is_some_and(|it| !is_json(it)) { last } else { 0 }
}
