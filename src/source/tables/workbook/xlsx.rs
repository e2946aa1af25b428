//! Excel's workbooks since 2007, cell by cell.

use std::io::{Cursor, Read, Seek};

use bytes::Bytes;
use calamine::{DataRef, Reader, Xlsx};

use super::sheet::Sheet;
use super::{Book, damaged};

pub(super) fn read(bytes: Bytes, book: &mut Book) -> Result<(), String> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    for name in book.choose(workbook.sheets_metadata())? {
        let mut sheet = Sheet::new(&name);
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(damaged)?;
        let mut has_voids = false;
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
            has_voids |= is_void(cell.get_value());
            let format = cells.styles().get(style).and_then(|it| it.number_format.as_ref());
            let format = format.map_or("", |it| &it.format_code);
            sheet.add(cell.get_position(), cell.get_value(), format, &mut book.room)?;
        }
        drop(cells);
        if has_voids && let Some(line) = uncalculated(&mut workbook, &name) {
            sheet.warnings.push(format!(
                "formulas such as the one on line {line} seem never to have been calculated, and are null or 0; open and save it in a spreadsheet program"
            ));
        }
        let merged = workbook.merge_cells_by_sheet_name(&name).unwrap_or_default();
        sheet.merge(&merged, &mut book.room)?;
        book.sheets.push(sheet);
    }
    Ok(())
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
