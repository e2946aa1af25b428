//! Where a table starts, below any titles. Of two rows that could each be its header, the other may
//! be data; so where nothing tells them apart, neither is taken.

use csv::StringRecord;

use super::signs::{self, Row, holds_values, is_familiar, is_value, names_values, stands_out};
use super::{cell, cells, filled, length};
use crate::source::tables::words::is_common;

const MAX_TITLES: usize = 30;

/// Each has an index into the rows.
#[derive(Clone, Copy)]
pub(super) enum Top {
    /// The header, unless it looks like data.
    Row(usize),
    /// The header, though it names few columns and may be a title.
    Sparse(usize),
    /// The first row of data, where the header is in doubt.
    Data(usize),
}

fn count(row: &StringRecord) -> usize {
    filled(row).count()
}

/// `# of visits`, as opposed to a comment.
fn is_count(cell: &str) -> bool {
    match cell.split(' ').collect::<Vec<_>>().as_slice() {
        ["#"] => true,
        ["#", word] => word.chars().all(char::is_lowercase) || is_common(word),
        ["#", of, ..] => of.eq_ignore_ascii_case("of"),
        _ => false,
    }
}

/// `rows` must not be empty. A sheet's rows end at their last cell, so their widths say nothing.
pub(super) fn top(rows: &[Row], is_sheet: bool) -> Top {
    let widest = rows.iter().map(|row| count(&row.cells)).max().unwrap_or(0);
    let is_lone = |row: &StringRecord| {
        let first = cell(row, 0);
        // A series that was saved with its index has one name over two columns.
        let indexed = row.len() == 2 && first.is_empty();
        match widest {
            1 => first.contains(": ") || first.starts_with('#') && !is_count(first),
            _ => count(row) == 1 && !indexed || first.starts_with("# ") && !is_count(first),
        }
    };
    let last = MAX_TITLES.min(rows.len() - 1);
    let start = (0..last).find(|&index| !is_lone(&rows[index].cells)).unwrap_or(last);
    if let Some(found) = (start + 1..=last).find_map(|index| later(rows, start, index, widest)) {
        return found;
    }
    let first = &rows[start].cells;
    let below = &rows[start + 1..];
    let fits = |above: &StringRecord, row: &StringRecord| is_sheet || above.len() == row.len();
    if let Some(Row { cells: above, .. }) = rows[..start].last()
        && fits(above, first)
        && widest > 1
        && !(rows[start].apart || names_values(first, below) || stands_out(first, below))
    {
        let text = filled(above).next().unwrap_or_default();
        if is_familiar(above) {
            return Top::Sparse(start - 1);
        } else if !text.contains(':') && text.split(' ').count() < 4 && !is_value(text) {
            return Top::Data(start);
        }
    }
    let Some(next) = below.first() else { return Top::Row(start) };
    let half = length(first) * 2 <= count(&next.cells) && fits(first, &next.cells);
    let set_off = is_set_off(rows, start + 1) && widest > 1 && !names_values(first, below);
    match (half || set_off) && !cells(first).any(is_value) {
        true if !is_familiar(first) => Top::Data(start + 1),
        true if half => Top::Sparse(start),
        _ => Top::Row(start),
    }
}

/// Some files have a blank line after every row.
fn is_set_off(rows: &[Row], index: usize) -> bool {
    rows[index].apart && rows[index + 1..].iter().any(|row| !row.apart)
}

/// What follows from the row at `index`, if it may be a header and all from `start` to it titles.
fn later(rows: &[Row], start: usize, index: usize, widest: usize) -> Option<Top> {
    let row = &rows[index].cells;
    let above = &rows[start..index];
    let below = &rows[index + 1..];
    if cells(row).any(is_value) || super::repeats(&rows[start].cells, row) {
        return None;
    }
    let first = &above[0].cells;
    let between = &above[1..];
    let typed = names_values(row, below);
    let evident = stands_out(row, below);
    let apart = is_set_off(rows, index) || rows[index].apart && below.is_empty() && evident;
    let all = |test: &dyn Fn(&StringRecord) -> bool| above.iter().all(|it| test(&it.cells));
    let labelled = all(&|title| cell(title, 0).ends_with(':'));
    let fuller = all(&|title| cell(title, 0).ends_with(':') || count(title) < count(row));
    if is_table(above) && !labelled {
        return None;
    }
    let is_header = if labelled {
        typed || count(row) == widest
    } else if !typed {
        let narrow = all(&|it| it.len() < row.len() || count(it) * 2 <= count(row));
        // `Client,Ada` above `name,city` cannot be a header above a record.
        let plainer = index == start + 1 && is_familiar(row) && !is_familiar(first);
        count(row) == widest
            && !signs::recurs(row, below)
            && (apart && narrow || evident && !below.is_empty() && (apart || fuller || plainer))
    } else if apart
        && !fuller
        && !evident
        && names_values(first, between)
        && !is_all_values(row, below)
    {
        // `Age,41` under `Patient,Ada` looks just like a record under a header.
        return Some(Top::Data(start));
    } else {
        let open = !is_familiar(first) && !signs::is_units(row, below);
        let named = (0..row.len()).filter(|&column| holds_values(column, below)).count();
        let rival =
            open && (evident && (named > 1 || is_familiar(row)) || is_all_values(row, below));
        // A header may leave the column of its index without a name.
        let indexed = cell(first, 0).is_empty() && count(first) + 1 == count(row) && !evident;
        let record = signs::recurs(row, below)
            || !signs::is_distinct(row)
            || !evident && is_familiar(first) && names_values(first, below);
        let narrow = all(&|it| count(it) * 2 <= count(row)) && !is_familiar(first);
        let wins = apart || narrow && !indexed || (fuller && !indexed || rival) && !record;
        // One word above numbers may be a record's `unknown`, but seldom are several.
        let words = named * (index - start) > 1 && all(&|it| !cells(it).any(is_value));
        if !wins && open && words && !record && !indexed {
            return Some(Top::Data(start));
        }
        wins
    };
    is_header.then_some(Top::Row(index))
}

/// Whether it has several cells, and each stands over numbers or dates.
fn is_all_values(row: &StringRecord, below: &[Row]) -> bool {
    let fits = |(column, text): (usize, &str)| text.is_empty() || holds_values(column, below);
    count(row) > 1 && cells(row).enumerate().all(fits)
}

/// Whether these rows are a header and records, and not labels with a value beside each.
fn is_table(rows: &[Row]) -> bool {
    let [Row { cells: first, .. }, records @ ..] = rows else { return false };
    let columns: Vec<usize> = (0..first.len()).filter(|&it| !cell(first, it).is_empty()).collect();
    let paired = columns.len().is_multiple_of(2)
        && columns.iter().step_by(2).all(|&column| !holds_values(column, records));
    let fits = |row: &Row| length(&row.cells) <= length(first);
    let labels = records.iter().filter_map(|row| filled(&row.cells).next());
    let labelled = paired && labels.filter(|it| is_common(it)).count() * 2 > records.len();
    !records.is_empty()
        && !labelled
        && columns.len() > 1
        && records.iter().all(fits)
        && (is_familiar(first) || !paired && names_values(first, records))
}
