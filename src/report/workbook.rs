//! Grids as an xlsx workbook, with real numbers and dates. Text is never a formula.

use jiff::fmt::temporal::Pieces;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};
use serde_json::Value;

use super::grid::{Grid, plain};

const MAX_ROWS: usize = 1_048_576;
const MAX_COLUMNS: usize = 16_384;
const MAX_TEXT: usize = 32_767;
const MAX_NAME: usize = 31;
/// A spreadsheet shows no more digits of a number.
const MAX_WHOLE: u64 = 999_999_999_999_999;

/// An xlsx file with a sheet for each table. It fails on a table that no sheet can hold.
pub fn workbook(sheets: &[(Option<String>, Grid)]) -> crate::Result<Vec<u8>> {
    bytes(sheets).map_err(crate::Error::config)
}

fn bytes(sheets: &[(Option<String>, Grid)]) -> Result<Vec<u8>, String> {
    let mut book = Workbook::new();
    let mut names = Vec::new();
    for (name, grid) in sheets {
        let name = sheet_name(
            name.as_deref().unwrap_or(if sheets.len() > 1 { "Summary" } else { "Result" }),
            &names,
        );
        if grid.lines().count() > MAX_ROWS || grid.lines().any(|row| row.len() > MAX_COLUMNS) {
            return Err(format!(
                "{name:?} has over 1,048,576 rows or 16,384 columns, which no sheet holds"
            ));
        }
        let is_long =
            |cell: &Value| !cell.is_number() && plain(cell).encode_utf16().count() > MAX_TEXT;
        if grid.lines().flatten().any(is_long) {
            return Err(format!(
                "{name:?} has a text of over 32,767 characters, which no cell holds"
            ));
        }
        fill(book.add_worksheet(), &name, grid).map_err(|error| error.to_string())?;
        names.push(name);
    }
    book.save_to_buffer().map_err(|error| error.to_string())
}

/// As near to `wanted` as Excel allows.
fn sheet_name(wanted: &str, taken: &[String]) -> String {
    let allowed = wanted.replace(|c: char| c.is_control() || "[]:*?/\\".contains(c), " ");
    let is_free = |name: &String| {
        !name.is_empty()
            && !name.eq_ignore_ascii_case("history")
            && taken.iter().all(|it| it.to_lowercase() != name.to_lowercase())
    };
    let numbered = |number: usize| {
        let end = if number == 1 { String::new() } else { format!(" {number}") };
        let start: String = allowed.chars().take(MAX_NAME - end.len()).collect();
        (start + &end).trim_matches([' ', '\'']).to_owned()
    };
    (1..).map(numbered).find(is_free).unwrap_or_default()
}

fn fill(sheet: &mut Worksheet, name: &str, grid: &Grid) -> Result<(), XlsxError> {
    sheet.set_name(name)?;
    let bold = Format::new().set_bold();
    for (cell, column) in grid.header.iter().zip(0..) {
        sheet.write_string_with_format(0, column, plain(cell), &bold)?;
    }
    let first = u32::from(!grid.header.is_empty());
    for (cells, row) in grid.rows.iter().zip(first..) {
        for (cell, column) in cells.iter().zip(0..) {
            match (cell, cell.as_str().and_then(date)) {
                (Value::Null, _) => continue,
                (_, Some((date, format))) => {
                    sheet.write_datetime_with_format(row, column, date, &format)?
                }
                (Value::Bool(flag), _) => sheet.write_boolean(row, column, *flag)?,
                (Value::Number(number), _)
                    if number.as_i64().is_none_or(|it| it.unsigned_abs() <= MAX_WHOLE) =>
                {
                    sheet.write_number(row, column, number.as_f64().unwrap_or_default())?
                }
                _ => sheet.write_string(row, column, plain(cell))?,
            };
        }
    }
    sheet.set_freeze_panes(first, 0)?.autofit();
    Ok(())
}

/// ISO 8601 text as a date. A sheet has no time zones, so the format shows the offset beside the clock's time.
fn date(text: &str) -> Option<(ExcelDateTime, Format)> {
    let is_plain = text.len() >= 10 && text.as_bytes()[4] == b'-' && !text.contains('[');
    let pieces = Pieces::parse(text).ok().filter(|_| is_plain)?;
    let day = pieces.date();
    let date =
        ExcelDateTime::from_ymd(day.year().try_into().ok()?, day.month() as u8, day.day() as u8)
            .ok()?;
    let Some(time) = pieces.time() else {
        return Some((date, Format::new().set_num_format("yyyy-mm-dd")));
    };
    // `2024-01-15 10` is a date and a count as well as a time.
    text.find(':')?;
    let date = date
        .and_hms_milli(
            time.hour() as u16,
            time.minute() as u8,
            time.second() as u8,
            time.millisecond() as u16,
        )
        .ok()?;
    let zone = pieces
        .to_numeric_offset()
        .map(|it| if it.is_zero() { " \"UTC\"".into() } else { format!(" \"{it}\"") });
    Some((
        date,
        Format::new().set_num_format(format!("yyyy-mm-dd hh:mm:ss{}", zone.unwrap_or_default())),
    ))
}

#[test]
fn only_iso_dates_that_a_sheet_can_hold_become_dates() {
    let serial = |text| date(text).map(|(date, _)| date.to_excel());
    assert_eq!(serial("2024-01-15"), Some(45306.0));
    assert_eq!(serial("2024-01-15T12:00:00+01:00"), Some(45306.5));
    for text in
        ["2024-01", "20240115", "1899-12-01", "2024-02-30", "2024-01-15 10", "2024-01-15 paid"]
    {
        assert_eq!(serial(text), None, "{text}");
    }
}
