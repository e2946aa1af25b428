//! Whether a table's first row is its header. In doubt it is data.

use csv::StringRecord;

use super::signs::{self, Row};
use super::titles::{self, Top};
use super::{Grid, cell, cells, evidence, number, periods, repeats, second_row};
use crate::schema::names;
use crate::source::tables::job::Subject;

/// Rows that are looked at.
pub(super) const SAMPLE: usize = 200;

pub(super) struct Start {
    /// Empty if there is none.
    pub header: StringRecord,
    pub header_line: u64,
    /// The first line that may hold data.
    pub line: u64,
    /// The columns in which nothing shows that the header has a name.
    pub unnamed: Vec<usize>,
    /// Why the first row was not taken for a header, or what was skipped.
    pub doubts: Vec<String>,
}

pub(super) fn find(rows: &[Row], subject: &Subject, grid: &impl Grid) -> Option<Start> {
    let given = subject.reading.header_row;
    let (first, below) = rows.split_first()?;
    if given.is_none_or(|line| line == first.line)
        && grid.may_have_row_names()
        && lacks_row_names(&first.cells, below, given.is_some())
    {
        let header = std::iter::once("").chain(&first.cells).collect();
        let doubt = "every row has a cell more than the header, so the first is its name, column1";
        return Some(Start {
            header,
            header_line: first.line,
            line: first.line + 1,
            unnamed: Vec::new(),
            doubts: vec![doubt.into()],
        });
    }
    if let Some(line) = given {
        let header = rows.iter().find(|row| row.line == line).map(|row| row.cells.clone());
        return Some(Start {
            header: header.unwrap_or_default(),
            header_line: line,
            line: line.saturating_add(1),
            unnamed: Vec::new(),
            doubts: Vec::new(),
        });
    }
    let described = second_row::described_rows(rows);
    let top = match described {
        0 => titles::top(rows, grid.delimiter().is_none()),
        _ => Top::Row(0),
    };
    let (Top::Row(chosen) | Top::Sparse(chosen) | Top::Data(chosen)) = top;
    let joined = [Some(chosen), chosen.checked_sub(1)].into_iter().flatten().find_map(|upper| {
        let header = second_row::joined(&rows[upper], rows.get(upper + 1)?, &rows[upper + 2..])?;
        Some((upper, header))
    });
    let index = joined.as_ref().map_or(chosen, |(upper, _)| *upper);
    let line = rows[index].line;
    let row = joined.as_ref().map_or(&rows[index].cells, |(_, header)| header);
    let mut below = rows[index + 1 + described.max(usize::from(joined.is_some()))..].to_vec();
    below.retain(|it| !repeats(row, &it.cells));
    let mut below = &below[..];
    let mut doubts = Vec::from_iter((index > 0).then(|| {
        format!(
            "what stands above line {line} was skipped as a title; if it is a header or another table, give its line with --header-row"
        )
    }));
    let doubtful = (matches!(top, Top::Data(_)) && joined.is_none())
        .then(|| "more than one line could be the header".into());
    let is_proven_elsewhere = subject.job.agreed.headers.iter().any(|it| cells(row).eq(it));
    let unnamed = match why_data(row, below).or(doubtful) {
        _ if is_proven_elsewhere || periods::are_named_in(row, below) => Ok(Vec::new()),
        Some(why) => Err(why),
        None => evidence::unnamed_columns(row, below)
            .ok_or("nothing shows that its cells are names".into()),
    };
    let unnamed = match unnamed {
        Ok(columns) => columns,
        Err(why) => {
            let flag = subject.header_flag(line);
            doubts.push(format!("line {line} was read as data, since {why}; if it is the header, accept it with {flag}"));
            return Some(Start {
                header: StringRecord::new(),
                header_line: 0,
                line,
                unnamed: Vec::new(),
                doubts,
            });
        }
    };
    let mut last = line;
    if joined.is_some() {
        last = rows[index + 1].line;
        doubts.push(format!(
            "lines {line} and {last} were read as one header; --header-row takes one line alone"
        ));
    } else if matches!(top, Top::Sparse(_)) {
        doubts.push(format!(
            "line {line} was read as the header, though it names few columns; if it is a title, give the header's line with --header-row"
        ));
    }
    if let Some((units, rest)) =
        below.split_first().filter(|(row, rest)| signs::is_units(&row.cells, rest))
    {
        (last, below) = (units.line, rest);
        doubts.push(format!(
            "line {last} was skipped as a row of units; with --header-row it is kept"
        ));
    }
    for row in rows[1..=described].iter().chain(&below[..second_row::further_rows(below)]) {
        last = last.max(row.line);
        doubts.push(format!(
            "line {} was skipped as a further header; with --header-row it is kept",
            row.line
        ));
    }
    Some(Start { header: row.clone(), header_line: line, line: last + 1, unnamed, doubts })
}

fn why_data(row: &StringRecord, below: &[Row]) -> Option<String> {
    match cells(row).position(signs::is_value).or_else(|| signs::patterned(row, below)) {
        Some(column) => Some(format!("its cell {} looks like a value", column + 1)),
        None => (!signs::names_values(row, below) && signs::recurs(row, below))
            .then(|| "its cells recur below it".into()),
    }
}

/// R starts each row with a name of its own, and gives that column no cell in the header.
fn lacks_row_names(header: &StringRecord, rows: &[Row], is_given: bool) -> bool {
    let Some(next) = rows.first() else { return false };
    let names: StringRecord = rows.iter().map(|row| cell(&row.cells, 0)).collect();
    let numbered = cells(&names).zip(1..).all(|(name, count)| name.parse() == Ok(count));
    let is_no_title = cells(&next.cells).any(signs::is_value)
        && (numbered || header.len() > 2 || signs::is_familiar(header));
    rows.iter().all(|row| row.cells.len() == header.len() + 1 && !row.apart)
        && rows.iter().any(|row| !cell(&row.cells, header.len()).is_empty())
        && cells(header).all(signs::is_name)
        && signs::is_distinct(&names)
        && (is_given || is_no_title)
}

/// Names for the columns at these positions. Missing ones are `column3`, and repeated ones `name_2`.
pub(super) fn column_names(header: &StringRecord, positions: &[usize]) -> Vec<String> {
    let written: std::collections::HashSet<&str> = cells(header).collect();
    let mut names = indexmap::IndexSet::new();
    for &index in positions {
        let own = number::shown(cell(header, index));
        let numbered = format!("column{}", index + 1);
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
