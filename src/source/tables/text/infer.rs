//! From a grid to a table: its columns, their types, and how to read them.

use csv::StringRecord;

use super::column::{Column, Habit, Habits};
use super::header;
use super::pass::MAX_COLUMNS;
use super::reader::Reader;
use super::records::Records;
use super::signs::Row;
use super::{Grid, Typed, cell, cells, is_blank, number};
use crate::schema::{Field, Rest, Schema};
use crate::source::tables::job::Subject;
use crate::source::tables::scan::Scanned;
use crate::source::tables::table::{Content, Conventions, Spelling, Table, unanimous};
use crate::source::tables::{Size, labels};
use crate::source::{DateOrder, Decimal, Reading};
use crate::{Error, ErrorKind, Remedy, Result, Setting};

/// None if the grid has no cell.
pub(in crate::source::tables) fn table<G: Grid>(
    subject: &Subject,
    grid: G,
) -> Result<Option<Table>> {
    let label = &subject.origin;
    let refuse = |why: String| Error::new(ErrorKind::Source, format!("cannot read {label}: {why}"));
    let given = subject.reading.header_row;
    let sample = sample(&grid, given)?;
    let Some(start) = header::find(&sample, subject, &grid) else { return Ok(None) };
    if let Some(line @ 1..) = given.filter(|_| start.header.is_empty()) {
        return Err(refuse(format!("no row starts on line {line}, where the header should be"))
            .with_remedy(Remedy::Set(Setting::HeaderRow)));
    }
    let Records { mut columns, rows, lines, notes, failure } = Records::of(&grid, &start, &sample)?;
    if let Some(why) = failure {
        return Err(refuse(why).with_remedy(Remedy::Set(Setting::Delimiter)));
    }
    let header = start.header.clone();
    let mut notes = [start.doubts.clone(), notes].concat();
    columns.resize(columns.len().max(header.len()), Column::default());
    let (labels, withheld) = match given {
        Some(_) => (header.clone(), Vec::new()),
        None => proven_names(&header, &start.unnamed, &columns, grid.delimiter().is_none()),
    };
    notes.extend(withheld.first().map(|&index| {
        let text = crate::text::clip(number::shown(cell(&header, index)), 40);
        let more = match withheld.len() - 1 {
            0 => String::new(),
            more => format!(" and {more} more of the header's cells"),
        };
        let flag = subject.header_flag(start.header_line);
        format!("{text:?}{more} may be data, and a model is not told such a name; to accept it, use {flag}")
    }));
    let used = |&index: &usize| columns[index].bytes > 0 || !cell(&labels, index).is_empty();
    let positions: Vec<usize> = (0..columns.len()).filter(used).collect();
    if positions.len() > MAX_COLUMNS {
        return Err(refuse(format!("it has over {MAX_COLUMNS} columns")));
    }
    let names = header::column_names(&labels, &positions);
    let mut fields = indexmap::IndexMap::new();
    let mut readers = Vec::new();
    let mut column_warnings = Vec::new();
    let mut blank_columns = Vec::new();
    let mut size = Size { rows, cells: rows * names.len() as u64, ..Size::default() };
    let agreed = subject.job.agreed;
    let first = sample.iter().find(|row| row.line >= start.line).map(|row| &row.cells);
    let texts = |row: &StringRecord| cells(row).map(str::to_owned).collect();
    let mut conventions = Conventions {
        delimiter: grid.delimiter(),
        header: match header.is_empty() || !withheld.is_empty() {
            true => Err(first.map(texts).unwrap_or_default()),
            false => Ok(texts(&header)),
        },
        ..conventions(&columns)
    };
    let of_siblings = agreed.proven.get(&grid.delimiter()).cloned().unwrap_or_default();
    let proven = conventions.proven.or(&of_siblings);
    let habits = habits(&subject.reading, &proven, &columns, grid.delimiter());
    for (index, name) in positions.into_iter().zip(&names) {
        let column = &columns[index];
        let pinned = subject.pinned(name);
        let (reader, note) = match pinned.is_none() && grid.has_codes(index) {
            true => (Reader::Text, Some("stays text, since it has cells like 1.1 and 1.10".into())),
            false => column.choose(name, pinned, habits),
        };
        let spelling = column.spelling(reader, grid.units(index).first());
        let reader = agreed.spellings.get(name).map_or(reader, |it| spelt(reader, &spelling, it));
        conventions.spellings.insert(name.clone(), spelling);
        let (percent, currencies): (Vec<_>, Vec<_>) =
            grid.units(index).iter().partition(|it| *it == "%");
        let mixed = (currencies.len() > 1).then(|| {
            format!("is shown in the currencies {currencies:?}, and its numbers do not say which")
        });
        let damage = column.damaged.map(|line| {
            format!("has a character that could not be decoded, on line {line}; check --encoding")
        });
        for note in [note, mixed, damage].into_iter().flatten() {
            column_warnings.push((name.clone(), format!("{label}: column {name:?} {note}")));
        }
        if matches!(reader, Reader::Text | Reader::Clock(_) | Reader::Date { .. }) {
            size.texts += column.values;
            size.text_bytes += column.bytes;
        }
        blank_columns.extend((column.values == 0 && pinned.is_none()).then(|| name.clone()));
        let doc = column.conversion(reader, !percent.is_empty()).map(str::to_owned);
        let schema = Schema { doc, ..column.schema(reader, rows) };
        fields.insert(name.clone(), Field { schema, optional: false });
        readers.push((index, reader));
    }
    let warnings = notes.into_iter().map(|note| format!("{label}: {note}")).collect();
    let typed = Typed { grid, header, lines, columns: readers };
    let content = Content::Rows(Scanned::new(subject.job, typed, names, size));
    let table = Table::new(
        subject.name.clone(),
        label.clone(),
        Schema::object(fields, Rest::Closed),
        content,
    );
    Ok(Some(Table { warnings, column_warnings, size, conventions, blank_columns, ..table }))
}

/// The reader that gives a column's values the form that they have in the other files of a stack.
fn spelt(reader: Reader, own: &Spelling, fullest: &Spelling) -> Reader {
    match (reader, fullest.hour_digits) {
        _ if !own.is_shorter_than(fullest) => reader,
        (Reader::Date { order, latest, .. }, _) => Reader::Date { order, with_time: true, latest },
        (_, digits) => digits.map_or(reader, Reader::Clock),
    }
}

fn sample(grid: &impl Grid, from: Option<u64>) -> Result<Vec<Row>> {
    let mut sample = Vec::new();
    let mut apart = false;
    grid.rows(&mut |line, row| {
        if !is_blank(row) && from.is_none_or(|from| line >= from) {
            sample.push(Row { line, apart, cells: row.clone() });
        }
        apart = is_blank(row);
        sample.len() < header::SAMPLE
    })?;
    Ok(sample)
}

/// The header less the cells that may be data, and the positions of those.
fn proven_names(
    header: &StringRecord,
    unnamed: &[usize],
    columns: &[Column],
    is_sheet: bool,
) -> (StringRecord, Vec<usize>) {
    let last_with_data = columns.iter().rposition(|it| it.bytes > 0);
    // People put notes just beside a sheet's table, and exports end in columns that are empty this month.
    let is_label = if is_sheet { labels::is_label_by_itself } else { labels::reads_like_a_label };
    let is_withheld = |&index: &usize| match number::shown(cell(header, index)) {
        "" => false,
        text if last_with_data.is_some_and(|last| index > last) && !is_label(text) => true,
        text => unnamed.contains(&index) || labels::why_no_name(text).is_some(),
    };
    let withheld: Vec<usize> = (0..header.len()).filter(is_withheld).collect();
    let kept =
        |index| if withheld.binary_search(&index).is_ok() { "" } else { cell(header, index) };
    ((0..header.len()).map(kept).collect(), withheld)
}

fn conventions(columns: &[Column]) -> Conventions {
    let marks = columns.iter().filter_map(|column| column.numbers.settled());
    let proven = Reading {
        decimal: unanimous(marks).map(|index| [Decimal::Point, Decimal::Comma][index]),
        dates: unanimous(columns.iter().filter_map(Column::proven_order)),
        ..Reading::default()
    };
    let has_doubts = columns.iter().any(Column::has_doubts);
    Conventions { proven, has_doubts, ..Conventions::default() }
}

/// A setting decides, then the columns that leave no doubt, and last the delimiter.
fn habits(given: &Reading, proven: &Reading, columns: &[Column], delimiter: Option<u8>) -> Habits {
    fn habit<T>(known: Option<T>, usual: T) -> Habit<T> {
        known.map_or(Habit(usual, false), |it| Habit(it, true))
    }
    let (mark, order) = match delimiter {
        Some(b';') => (Decimal::Comma, DateOrder::Dmy),
        _ => (Decimal::Point, DateOrder::Mdy),
    };
    let is_pointed = matches!(delimiter, None | Some(b','));
    let has_commas = columns.iter().any(|column| column.numbers.settled() == Some(1));
    Habits {
        decimal: habit(given.decimal.or(proven.decimal), mark),
        dates: habit(given.dates.or(proven.dates), order),
        is_order_given: given.dates.is_some(),
        expects_points: (is_pointed && given.decimal.is_none()).then_some(!has_commas),
    }
}
