//! Rows as CSV.

use serde_json::Value;

use super::Grid;
use super::grid::plain;

/// How cells and decimals are marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CsvStyle {
    /// Commas between cells, and decimal points.
    Comma,
    /// Semicolons between cells, and decimal commas.
    Semicolon,
}

/// A table for another program to read.
pub fn csv_text(grid: &Grid) -> String {
    text(grid.lines(), CsvStyle::Comma, csv::Terminator::Any(b'\n'))
}

/// Tables as a file for a spreadsheet: one below another, each under its title if there are several.
pub fn csv_file(tables: &[(Option<String>, Grid)], style: CsvStyle) -> Vec<u8> {
    let one = |(title, grid): &(Option<String>, Grid)| {
        let title = title.as_deref().filter(|_| tables.len() > 1).map(|it| vec![it.into()]);
        text(title.iter().chain(grid.lines()), style, csv::Terminator::CRLF)
    };
    // Excel takes a file for UTF-8 only if it has this mark.
    format!("\u{feff}{}", tables.iter().map(one).collect::<Vec<_>>().join("\r\n")).into_bytes()
}

fn text<'r>(
    rows: impl Iterator<Item = &'r Vec<Value>>,
    style: CsvStyle,
    line_end: csv::Terminator,
) -> String {
    let written = |cell: &Value| match cell {
        // A spreadsheet would run text that starts like a formula.
        Value::String(text)
            if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) =>
        {
            format!("'{text}")
        }
        Value::Number(number) if style == CsvStyle::Semicolon => {
            number.to_string().replace('.', ",")
        }
        _ => plain(cell),
    };
    let mut builder = csv::WriterBuilder::new();
    builder.flexible(true).delimiter(if style == CsvStyle::Semicolon { b';' } else { b',' });
    let mut writer = builder.terminator(line_end).from_writer(Vec::new());
    rows.for_each(|row| _ = writer.write_record(row.iter().map(written)));
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// Whether a spreadsheet would open this text as a number, and change it.
pub fn would_be_changed(cell: &Value) -> bool {
    cell.as_str().is_some_and(|text| {
        let is_numeral =
            !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit() || it == b'.');
        is_numeral
            && text.parse::<f64>().is_ok_and(|number| number.to_string() != text || text.len() > 15)
    })
}
