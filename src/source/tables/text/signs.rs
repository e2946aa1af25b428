//! Signs that a row holds names, or units, or data.

use csv::StringRecord;

use super::{cell, cells, column, filled, repeats};
use crate::source::tables::words::is_common;

/// Rows below a cell that are compared with it.
pub(super) const BELOW: usize = 20;
const UNITS: &str = "% ‰ $ € £ ¥ USD EUR GBP CHF JPY k mg g kg t lb lbs oz nm mm cm m km in ft mi \
    ha ml mL dl dL l L gal ms s sec min h hr hrs d days yr years K C F deg Pa hPa kPa bar psi mmHg \
    V mV A mA W kW MW Wh kWh MWh J kJ kcal N Hz dB bpm rpm mph ppm mol mmol pcs kB MB GB";
const ABSENT: &str = "unknown pending tbd tba missing absent blank empty unbekannt offen inconnu \
    desconocido pendiente";

/// One of a grid's first rows that is not blank.
#[derive(Clone)]
pub(super) struct Row {
    pub line: u64,
    /// Whether a blank row is before it.
    pub apart: bool,
    pub cells: StringRecord,
}

/// A number, a date, a boolean, an address or an id: what no column is called.
pub(in crate::source::tables) fn is_value(cell: &str) -> bool {
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    let address = cell.split_once('@').is_some_and(|(user, host)| {
        !user.is_empty() && !user.ends_with(' ') && host.contains('.') && !host.contains(' ')
    });
    column::is_number_or_date(cell)
        || column::boolean(cell).is_some()
        || address
        || cell.contains("://")
        || digits >= 3 && !cell.contains(char::is_alphabetic)
        || digits >= 9 && digits * 2 > cell.len()
}

pub(super) fn is_name(cell: &str) -> bool {
    !cell.is_empty() && !column::is_null_marker(cell) && !is_value(cell)
}

/// Whether it is what a record has in place of a number.
pub(super) fn is_absent(cell: &str) -> bool {
    ABSENT.split(' ').any(|it| it.eq_ignore_ascii_case(cell))
}

fn present(column: usize, rows: &[Row]) -> impl Iterator<Item = &str> {
    let cells = rows.iter().take(BELOW).map(move |row| cell(&row.cells, column));
    cells.filter(|cell| !cell.is_empty() && !column::is_null_marker(cell))
}

pub(super) fn holds_values(column: usize, rows: &[Row]) -> bool {
    present(column, rows).next().is_some() && present(column, rows).all(is_value)
}

/// Whether `row` has only names, and one over each column of numbers or dates, of which there is some.
pub(super) fn names_values(row: &StringRecord, below: &[Row]) -> bool {
    let width = below.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let mut columns = (0..width).filter(|&column| holds_values(column, below)).peekable();
    !cells(row).any(is_value)
        && columns.peek().is_some()
        && columns.all(|it| is_name(cell(row, it)))
}

/// Whether no name is there twice, as `unknown` may be in a record.
pub(super) fn is_distinct(row: &StringRecord) -> bool {
    let mut seen = std::collections::HashSet::new();
    filled(row).all(|cell| seen.insert(cell))
}

/// Whether all its cells are common names of columns.
pub(super) fn is_familiar(row: &StringRecord) -> bool {
    filled(row).all(is_common)
}

/// Whether most of its cells are common names of columns, and more than in any row below.
pub(super) fn stands_out(row: &StringRecord, below: &[Row]) -> bool {
    let common = |row: &StringRecord| filled(row).filter(|cell| is_common(cell)).count();
    let own = common(row);
    own * 2 > filled(row).count()
        && !cells(row).any(is_value)
        && below.iter().take(BELOW).all(|it| common(&it.cells) < own || repeats(row, &it.cells))
}

fn is_unit(cell: &str) -> bool {
    let inner = cell.strip_prefix(['(', '[']).and_then(|rest| rest.strip_suffix([')', ']']));
    let known = |part: &str| {
        let part = part.trim().trim_start_matches(['°', 'µ', 'μ']).trim_end_matches(['²', '³']);
        UNITS.split(' ').any(|unit| unit == part)
    };
    cell.len() <= 12
        && is_name(cell)
        && inner.map_or_else(|| cell.split('/').all(known), |it| is_name(it) && !is_absent(it))
}

/// Whether `row` has only units, all of which stand over numbers or dates.
pub(super) fn is_units(row: &StringRecord, below: &[Row]) -> bool {
    let fits = |(column, text): (usize, &str)| {
        matches!(text, "" | "-") || is_unit(text) && holds_values(column, below)
    };
    row.len() > 1 && cells(row).any(is_unit) && cells(row).enumerate().all(fits)
}

/// Whether a cell is also a value of its column.
pub(super) fn recurs(first: &StringRecord, below: &[Row]) -> bool {
    below.iter().any(|Row { cells: row, .. }| {
        cells(first).zip(cells(row)).any(|(a, b)| a == b && !a.is_empty()) && !repeats(first, row)
    })
}

/// `ORD-1001` is `A-9`.
fn pattern(cell: &str) -> Vec<char> {
    let class = |c: char| match c {
        _ if c.is_numeric() => '9',
        _ if c.is_uppercase() => 'A',
        _ if c.is_alphabetic() => 'a',
        _ => c,
    };
    let mut classes: Vec<char> = cell.chars().map(class).collect();
    classes.dedup();
    classes
}

/// The first column whose cell is an id or an answer that is built like most of those below it.
pub(super) fn patterned(row: &StringRecord, below: &[Row]) -> Option<usize> {
    let digits = |cell: &str| cell.bytes().filter(u8::is_ascii_digit).count();
    let is_answer = |cell: &str| {
        ["yes", "no", "y", "n", "t", "f", "ja", "nein"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(cell))
    };
    let is_token = |cell: &str| cell.len() >= 6 && digits(cell) > 1 && !cell.contains(' ');
    let named = names_values(row, below);
    cells(row).enumerate().position(|(column, own)| {
        // `Q1` over `A4` is a name if the cells beside it are.
        let is_id = digits(own) >= if named { 3 } else { 1 } && !is_common(own);
        let alike = |other: &&str| match is_id {
            true => {
                pattern(own) == pattern(other)
                    || own.len() == other.len() && is_token(own) && is_token(other) && !named
            }
            false => !named && is_answer(own) && is_answer(other),
        };
        present(column, below).filter(alike).count() * 2 > present(column, below).count()
    })
}
