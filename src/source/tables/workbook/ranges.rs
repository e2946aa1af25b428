//! The formats that calamine reads a sheet at a time: xls, and OpenDocument.

use std::io::Cursor;

use bytes::Bytes;
use calamine::{Data, DataRef, Ods, OdsError, Range, Reader, Xls, XlsError, XlsOptions};

use super::layout::{self, Layout, MAX_CELLS};
use super::sheet::Sheet;
use super::{Book, damaged};

const LOCKED: &str = "it has a password, or is no workbook; save it as .xlsx with no password";

pub(super) fn read_xls(bytes: Bytes, book: &mut Book) -> Result<(), String> {
    let mut options = XlsOptions::default();
    options.max_cells = MAX_CELLS;
    let mut workbook =
        Xls::new_with_options(Cursor::new(bytes), options).map_err(|error| match error {
            XlsError::Password | XlsError::Cfb(_) => format!("{LOCKED} ({error})"),
            other => damaged(other),
        })?;
    for name in book.choose(workbook.sheets_metadata())? {
        let range = workbook.worksheet_range(&name).map_err(damaged)?;
        let merged = workbook.merge_cells_by_sheet_name(&name).unwrap_or_default();
        add(&name, &range, &Layout::of_merged(merged), book)?;
    }
    Ok(())
}

pub(super) fn read_ods(bytes: Bytes, book: &mut Book) -> Result<(), String> {
    let mut layouts = layout::of_ods(bytes.clone())?;
    let mut workbook = Ods::new(Cursor::new(bytes)).map_err(|error| match error {
        OdsError::Password => LOCKED.into(),
        other => damaged(other),
    })?;
    for name in book.choose(workbook.sheets_metadata())? {
        let range = workbook.worksheet_range(&name).map_err(damaged)?;
        add(&name, &range, &layouts.remove(&name).unwrap_or_default(), book)?;
    }
    Ok(())
}

fn add(name: &str, range: &Range<Data>, layout: &Layout, book: &mut Book) -> Result<(), String> {
    let mut sheet = Sheet::new(name);
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        let position = (top + row as u32, left + column as u32);
        let value = match value {
            Data::Int(number) => DataRef::Int(*number),
            Data::Float(number) => DataRef::Float(*number),
            Data::String(text) => DataRef::SharedString(text),
            Data::Bool(flag) => DataRef::Bool(*flag),
            Data::DateTime(moment) => DataRef::DateTime(*moment),
            Data::DateTimeIso(text) => DataRef::DateTimeIso(text.clone()),
            Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
            Data::Error(error) => DataRef::Error(error.clone()),
            Data::Empty => DataRef::Empty,
        };
        sheet.add(position, &value, layout.format(position), &mut book.room)?;
    }
    sheet.merge(&layout.merged, &mut book.room)?;
    book.sheets.push(sheet);
    Ok(())
}
