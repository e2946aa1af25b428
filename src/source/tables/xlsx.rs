//! Excel workbooks. Each sheet is read as a text table, so titles and footers are found the same way.

use std::path::Path;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use csv::StringRecord;

use super::text::{self, Grid, VisitRow};
use super::{Data, Found, find, unreadable};
use crate::Result;

/// A workbook is held in memory. This counts its text, and 8 bytes for each cell.
const MAX_BYTES: usize = 1 << 30;
const MAX_COLUMNS: usize = 16_384;

struct Sheet {
    label: String,
    rows: Vec<(u64, StringRecord)>,
}

impl Grid for Sheet {
    fn rows(&self, visit: &mut VisitRow) -> Result<()> {
        let (blank, mut last) = (StringRecord::new(), 0);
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
}

pub(super) fn open(data: &Data, path: &Path) -> Result<Found> {
    let broken = |error: XlsxError| {
        unreadable(
            path,
            format!("it is no xlsx workbook, or is damaged ({error}); save it as .xlsx"),
        )
    };
    let mut workbook: Xlsx<_> = calamine::open_workbook(path).map_err(broken)?;
    let (mut found, mut sheets, mut room) = (Found::default(), Vec::new(), MAX_BYTES);
    for about in workbook.sheets_metadata().to_vec() {
        let label = format!("{}, sheet {:?}", path.display(), about.name);
        if about.visible != SheetVisible::Visible {
            found.warnings.push(format!("{label} is hidden, and is left out"));
        } else if about.typ == SheetType::WorkSheet {
            let mut cells = workbook.worksheet_cells_reader(&about.name).map_err(broken)?;
            let mut rows: Vec<(u64, StringRecord)> = Vec::new();
            while let Some(cell) = cells.next_cell().map_err(broken)? {
                let (line, column) = cell.get_position();
                let (line, column, text) =
                    (u64::from(line) + 1, column as usize, text(cell.get_value()));
                if text.trim().is_empty() {
                    continue;
                }
                if rows.last().is_none_or(|(last, _)| *last < line) {
                    rows.push((line, StringRecord::new()));
                }
                let in_order = |(last, row): &&mut (u64, StringRecord)| {
                    *last == line && (row.len()..MAX_COLUMNS).contains(&column)
                };
                let disordered = || unreadable(path, "its cells are out of order; save it anew");
                let (_, row) = rows.last_mut().filter(in_order).ok_or_else(disordered)?;
                let full = || unreadable(path, "it holds over 1 GB of cells; export it as CSV");
                room =
                    room.checked_sub(8 * (column + 1 - row.len()) + text.len()).ok_or_else(full)?;
                (row.len()..column).for_each(|_| row.push_field(""));
                row.push_field(&text);
            }
            sheets.extend((!rows.is_empty()).then_some((about.name, Sheet { label, rows })));
        }
    }
    if let [(name, _)] = sheets.as_mut_slice() {
        *name = find::stem(path);
    }
    for (name, sheet) in sheets {
        found.tables.extend(text::table(data, name, sheet, &mut found.warnings)?);
    }
    if found.tables.is_empty() { Err(unreadable(path, "its sheets are empty")) } else { Ok(found) }
}

fn text(cell: &DataRef) -> String {
    match cell {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        // Written out, these would pass for ids.
        DataRef::Float(number) if number.abs() >= 9e15 => format!("{number:.16e}"),
        DataRef::Float(number) if *number != 0.0 && number.abs() < 1e-20 => format!("{number:e}"),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Error(_) => "#N/A".into(),
        DataRef::DateTime(moment) if !(0.0..2_958_466.0).contains(&moment.as_f64()) => {
            moment.as_f64().to_string()
        }
        DataRef::DateTime(moment) if moment.is_duration() || moment.as_f64() < 1.0 => {
            let seconds = (moment.as_f64() * 86_400.0).round() as u64;
            format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        DataRef::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, milli) => {
                format!(
                    "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}"
                )
            }
        },
    }
}
