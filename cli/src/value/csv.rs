//! Rows as CSV.

use clap::ValueEnum;
use serde_json::Value;

use super::grid::plain;

/// The languages whose spreadsheets have a decimal comma, and so expect semicolons.
const COMMA_LANGUAGES: &str = "bg ca cs da de el es et fi fr hr hu id is it lt lv nb nl nn no pl pt ro ru sk sl sr sv tr uk vi";
/// Their countries that have a decimal point.
const POINT_COUNTRIES: [&str; 7] = ["CH", "LI", "MX", "US", "PR", "DO", "GT"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Style {
    /// Commas between cells, and decimal points
    Comma,
    /// Semicolons between cells, and decimal commas, as Excel has it in most of Europe
    Semicolon,
}

impl Style {
    /// What a spreadsheet program on this machine expects.
    pub fn local() -> Self {
        let locale = ["LC_ALL", "LC_NUMERIC", "LANG"]
            .into_iter()
            .find_map(crate::environment::variable)
            .unwrap_or_default();
        let mut parts = locale.split(['_', '.', '@']);
        let (language, country) =
            (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let has_commas = COMMA_LANGUAGES.split(' ').any(|it| it == language)
            && !POINT_COUNTRIES.contains(&country);
        if has_commas { Self::Semicolon } else { Self::Comma }
    }
}

pub fn text<'r>(
    rows: impl Iterator<Item = &'r Vec<Value>>,
    style: Style,
    line_end: csv::Terminator,
) -> String {
    let written = |cell: &Value| match cell {
        // A spreadsheet would run text that starts like a formula.
        Value::String(text)
            if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) =>
        {
            format!("'{text}")
        }
        Value::Number(number) if style == Style::Semicolon => number.to_string().replace('.', ","),
        _ => plain(cell),
    };
    let mut builder = csv::WriterBuilder::new();
    builder.flexible(true).delimiter(if style == Style::Semicolon { b';' } else { b',' });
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
