//! Which of a grid's first rows are titles, and whether the next is a header. In doubt it is data.

use csv::StringRecord;

use super::{cell, cells, column, is_blank};
use crate::spec::names;

/// Rows that are looked at.
pub(super) const SAMPLE: usize = 200;
const MAX_TITLES: usize = 30;

pub(super) struct Start {
    /// Empty if there is none.
    pub header: StringRecord,
    /// The first line that may hold data.
    pub line: u64,
    /// Why the first row was not taken for a header, or what was skipped.
    pub doubt: Option<String>,
}

fn filled(row: &StringRecord) -> usize {
    cells(row).filter(|cell| !cell.is_empty()).count()
}

/// A number, a date, an address or an id: what no column is called.
fn is_value(cell: &str) -> bool {
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    let address = cell.split_once('@').is_some_and(|(user, host)| {
        !user.is_empty() && !user.ends_with(' ') && host.contains('.') && !host.contains(' ')
    });
    column::is_number_or_date(cell)
        || address
        || cell.contains("://")
        || digits >= 3 && !cell.contains(char::is_alphabetic)
        || digits >= 9 && digits * 2 > cell.len()
}

pub(super) fn find(sample: &[(u64, StringRecord)], given: Option<u64>) -> Option<Start> {
    let rows: Vec<&(u64, StringRecord)> = sample.iter().filter(|(_, row)| !is_blank(row)).collect();
    let (first_line, _) = rows.first()?;
    let none = StringRecord::new();
    if let Some(line) = given {
        let header = sample.iter().find(|(at, _)| *at == line).map_or(none, |it| it.1.clone());
        return Some(Start { header, line: line + 1, doubt: None });
    }
    let index = first_after_titles(&rows);
    let ((line, first), below) = (rows[index], &rows[index + 1..]);
    let why = match cells(first).position(is_value) {
        Some(column) => Some(format!("its cell {} looks like a value", column + 1)),
        None => recurs(first, below).then(|| "its cells recur below it".into()),
    };
    let skipped = format!("what stands above line {line} was skipped as a title");
    Some(match why {
        Some(why) => {
            let also = if index > 0 { format!(", and {skipped}") } else { String::new() };
            let doubt = format!(
                "line {line} was read as data, since {why}{also}; if there is a header, give its line with --header-row"
            );
            Start { header: none, line: *line, doubt: Some(doubt) }
        }
        None => {
            let doubt = (line != first_line)
                .then(|| format!("{skipped}; --header-row sets the header's line"));
            match below.split_first().filter(|((_, row), rest)| is_units(row, rest)) {
                Some(((line, _), _)) => {
                    let doubt = Some(format!(
                        "line {line} was skipped as a row of units; with --header-row it is kept"
                    ));
                    Start { header: first.clone(), line: line + 1, doubt }
                }
                None => Start { header: first.clone(), line: line + 1, doubt },
            }
        }
    })
}

fn first_after_titles(rows: &[&(u64, StringRecord)]) -> usize {
    let widest = rows.iter().map(|(_, row)| filled(row)).max().unwrap_or(0);
    let is_lone = |index: usize| {
        let row = &rows[index].1;
        // A series that was saved with its index has one name over two columns.
        let indexed = row.len() == 2 && cell(row, 0).is_empty();
        match widest {
            1 => cell(row, 0).contains(": ") || cell(row, 0).starts_with('#'),
            _ => filled(row) == 1 && !indexed || cell(row, 0).starts_with("# "),
        }
    };
    let last = MAX_TITLES.min(rows.len() - 1);
    let start = (0..last).find(|&index| !is_lone(index)).unwrap_or(last);
    // A later row is the header if it is a whole one, and all before it is plainly less.
    let better = (start + 1..=last).find(|&index| {
        let ((line, row), above) = (rows[index], &rows[start..index]);
        let apart = rows[index - 1].0 + 1 < *line;
        let typed = names_values(row, &rows[index + 1..]);
        let whole = filled(row) == widest && !cells(row).any(is_value);
        let less = |(_, title): &&(u64, StringRecord)| {
            let labelled = cell(title, 0).ends_with(':');
            let narrow = title.len() < row.len() || filled(title) * 2 <= filled(row);
            match typed {
                true => labelled || apart || narrow && !names_values(title, &rows[index..]),
                false => whole && (labelled || apart && narrow),
            }
        };
        above.iter().all(less)
    });
    better.unwrap_or(start)
}

fn holds_values(column: usize, rows: &[&(u64, StringRecord)]) -> bool {
    let cells = rows.iter().take(20).map(|(_, row)| cell(row, column));
    let mut present = cells.filter(|cell| !cell.is_empty()).peekable();
    present.peek().is_some() && present.all(is_value)
}

fn is_name(cell: &str) -> bool {
    !cell.is_empty() && !column::is_null_marker(cell) && !is_value(cell)
}

/// Whether `row` has only names, and one over each column of numbers or dates, of which there is some.
fn names_values(row: &StringRecord, below: &[&(u64, StringRecord)]) -> bool {
    let width = below.iter().map(|(_, row)| row.len()).max().unwrap_or(0);
    let mut columns = (0..width).filter(|&column| holds_values(column, below)).peekable();
    !cells(row).any(is_value)
        && columns.peek().is_some()
        && columns.all(|it| is_name(cell(row, it)))
}

/// Whether `row` has gaps, and short words that all stand over numbers or dates.
fn is_units(row: &StringRecord, below: &[&(u64, StringRecord)]) -> bool {
    let fits = |(column, text): (usize, &str)| {
        text.is_empty()
            || (text == "-" || text.len() <= 12 && is_name(text)) && holds_values(column, below)
    };
    filled(row) < row.len() && cells(row).enumerate().all(fits)
}

/// In a table of text alone, a "name" that is also a value of its column is a value.
fn recurs(first: &StringRecord, below: &[&(u64, StringRecord)]) -> bool {
    let same = |row: &StringRecord| {
        let equal = cells(first).zip(cells(row)).any(|(a, b)| a == b && !a.is_empty());
        equal && !super::repeats(first, row)
    };
    !names_values(first, below) && below.iter().any(|(_, row)| same(row))
}

/// Names for the columns at these positions. Missing ones are `column3`, and repeated ones `name_2`.
pub(super) fn column_names(header: &StringRecord, positions: &[usize]) -> Vec<String> {
    let written: std::collections::HashSet<&str> = cells(header).collect();
    let mut names = indexmap::IndexSet::new();
    for &index in positions {
        let (own, numbered) = (cell(header, index), format!("column{}", index + 1));
        let wanted = if own.is_empty() { &numbered } else { own };
        let taken = |name: &str| names.contains(name) || name != own && written.contains(name);
        let name = match taken(wanted) {
            true => names::unique(&format!("{wanted}_"), |name| name.ends_with('_') || taken(name)),
            false => wanted.to_owned(),
        };
        names.insert(name);
    }
    names.into_iter().collect()
}
