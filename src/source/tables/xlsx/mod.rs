//! Excel workbooks. Each sheet is read as a text table, so titles and footers are found the same way.

mod cell;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{Read, Seek};
use std::path::Path;

use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use csv::StringRecord;

use super::table::Table;
use super::text::{self, Grid, NATIVE, VisitRow};
use super::{Data, Found, find, unreadable};
use crate::Result;

/// A workbook is held in memory. This counts its text, and 8 bytes for each cell.
const MAX_BYTES: usize = 1 << 30;
const MAX_COLUMNS: usize = 16_384;

struct Sheet {
    label: String,
    rows: Vec<(u64, StringRecord)>,
    percent_columns: HashSet<usize>,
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

    fn label(&self) -> String {
        self.label.clone()
    }

    fn delimiter(&self) -> Option<u8> {
        None
    }

    fn shows_percent(&self, column: usize) -> bool {
        self.percent_columns.contains(&column)
    }

    fn has_codes(&self, column: usize) -> bool {
        let mut spellings = HashMap::new();
        let texts = self.rows.iter().filter_map(|(_, row)| row.get(column)).map(str::trim);
        let mut numerals = texts.filter(|it| it.contains('.') && it.parse::<f64>().is_ok());
        numerals.any(|it| *spellings.entry(it.trim_end_matches('0')).or_insert(it) != it)
    }
}

pub(super) fn open(data: &Data, path: &Path) -> Result<Found> {
    let broken = |error: XlsxError| {
        unreadable(
            path,
            format!("it is no xlsx workbook, or is damaged ({error}); save it as .xlsx"),
        )
    };
    let full = || unreadable(path, "it holds over 1 GB of cells; export it as CSV");
    let mut workbook: Xlsx<_> = calamine::open_workbook(path).map_err(broken)?;
    let mut found = Found::default();
    let mut sheets = Vec::new();
    let mut room = MAX_BYTES;
    for about in workbook.sheets_metadata().to_vec() {
        let label = format!("{}, sheet {:?}", path.display(), about.name);
        if about.visible != SheetVisible::Visible {
            found.warnings.push(format!("{label} is hidden, and is left out"));
        } else if about.typ == SheetType::WorkSheet {
            let mut cells = workbook.worksheet_cells_reader(&about.name).map_err(broken)?;
            let mut rows: Vec<(u64, StringRecord)> = Vec::new();
            let mut has_voids = false;
            let mut percent_columns = HashSet::new();
            let mut warnings = Vec::new();
            while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(broken)? {
                has_voids |= is_void(cell.get_value());
                let format = cells.styles().get(style).and_then(|it| it.number_format.as_ref());
                let format = format.map_or("", |it| &it.format_code);
                let text = cell::text(cell.get_value(), format);
                let (line, column) = cell.get_position();
                let line = u64::from(line) + 1;
                let column = column as usize;
                if text.trim().is_empty() {
                    continue;
                }
                if cell::is_percentage(cell.get_value(), format) {
                    percent_columns.insert(column);
                }
                if rows.last().is_none_or(|(last, _)| *last < line) {
                    rows.push((line, StringRecord::new()));
                }
                let in_order = |(last, row): &&mut (u64, StringRecord)| {
                    *last == line && (row.len()..MAX_COLUMNS).contains(&column)
                };
                let disordered = || unreadable(path, "its cells are out of order; save it anew");
                let (_, row) = rows.last_mut().filter(in_order).ok_or_else(disordered)?;
                room =
                    room.checked_sub(8 * (column + 1 - row.len()) + text.len()).ok_or_else(full)?;
                (row.len()..column).for_each(|_| row.push_field(""));
                row.push_field(&text);
            }
            drop(cells);
            if has_voids && let Some(line) = uncalculated(&mut workbook, &about.name) {
                warnings.push(format!(
                    "{label}: formulas such as the one on line {line} seem never to have been calculated, and are null or 0; open and save it in a spreadsheet program"
                ));
            }
            let merged = workbook.merge_cells_by_sheet_name(&about.name).unwrap_or_default();
            if let Some(line) = fill_down(&mut rows, &merged, &mut room).ok_or_else(full)? {
                warnings.push(format!(
                    "{label}: cells are merged over several rows, as on line {line}; text and dates are in each of those rows, and a number only in the first"
                ));
            }
            if rows.is_empty() {
                found.warnings.append(&mut warnings);
            } else {
                sheets.push((about.name, Sheet { label, rows, percent_columns }, warnings));
            }
        }
    }
    if let [(name, ..)] = sheets.as_mut_slice() {
        *name = find::stem(path);
    }
    for (name, sheet, mut warnings) in sheets {
        let table = text::table(data, name, sheet, &mut warnings)?;
        found.tables.extend(table.map(|table| Table { warnings, ..table }));
    }
    if found.tables.is_empty() { Err(unreadable(path, "its sheets are empty")) } else { Ok(found) }
}

/// What programs that write formulas, and cannot calculate them, leave as their result.
fn is_void(cell: &DataRef) -> bool {
    matches!(cell, DataRef::Empty | DataRef::Int(0) | DataRef::Float(0.0))
}

/// The line of a formula that has no result, or of the first if all are 0.
fn uncalculated(workbook: &mut Xlsx<impl Read + Seek>, sheet: &str) -> Option<u64> {
    let mut cells = workbook.worksheet_cells_reader(sheet).ok()?;
    let mut first = None;
    let mut calculated = false;
    while let Some(cell) = cells.next_cell_with_formula_metadata().ok()? {
        if cell.formula.is_some() {
            let line = u64::from(cell.pos.0) + 1;
            if cell.value == DataRef::Empty {
                return Some(line);
            }
            first = first.or(Some(line));
            calculated |= !is_void(&cell.value);
        }
    }
    first.filter(|_| !calculated)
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
