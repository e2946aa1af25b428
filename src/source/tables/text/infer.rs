//! From a grid to a table: its columns, their types, and how to read them.

use super::column::{Column, Habit, Reader};
use super::header::{self, Start};
use super::pass::{MAX_COLUMNS, Pass};
use super::signs::Row;
use super::{Grid, Typed, cell, is_blank};
use crate::schema::{Field, Rest, Schema};
use crate::source::tables::scan::Scanned;
use crate::source::tables::table::{Content, Table};
use crate::source::tables::{Data, Size};
use crate::source::{DateOrder, Decimal};
use crate::{Error, ErrorKind, Remedy, Result, Setting};

/// None if the grid has no cell.
pub(in crate::source::tables) fn table<G: Grid>(
    data: &Data,
    name: String,
    grid: G,
    warnings: &mut Vec<String>,
) -> Result<Option<Table>> {
    let label = grid.label();
    let refuse = |why: String| Error::new(ErrorKind::Source, format!("cannot read {label}: {why}"));
    let mut sample = Vec::new();
    let mut apart = false;
    let given = data.reading.header_row;
    grid.rows(&mut |line, row| {
        if !is_blank(row) && given.is_none_or(|given| line >= given) {
            sample.push(Row { line, apart, cells: row.clone() });
        }
        apart = is_blank(row);
        sample.len() < header::SAMPLE
    })?;
    let Some(Start { header, line: first, doubts }) = header::find(&sample, given, &grid) else {
        return Ok(None);
    };
    if let Some(line @ 1..) = given.filter(|_| header.is_empty()) {
        return Err(refuse(format!("no row starts on line {line}, where the header should be"))
            .with_remedy(Remedy::Set(Setting::HeaderRow)));
    }
    let mut pass = Pass::new(header, grid.delimiter().is_none(), doubts);
    grid.rows(&mut |line, row| line < first || pass.take(line, row))?;
    let end = pass.finish();
    if let Some(why) = pass.failure {
        return Err(refuse(why).with_remedy(Remedy::Set(Setting::Delimiter)));
    }
    let Pass { header, mut columns, rows, notes, .. } = pass;
    columns.resize(columns.len().max(header.len()), Column::default());
    let used = |&index: &usize| columns[index].bytes > 0 || !cell(&header, index).is_empty();
    let positions: Vec<usize> = (0..columns.len()).filter(used).collect();
    if positions.len() > MAX_COLUMNS {
        return Err(refuse(format!("it has over {MAX_COLUMNS} columns")));
    }
    let names = header::column_names(&header, &positions);
    let mut fields = indexmap::IndexMap::new();
    let mut readers = Vec::new();
    let mut column_warnings = Vec::new();
    let mut size = Size { rows, cells: rows * names.len() as u64, ..Size::default() };
    let (decimal, dates) = habits(data, &columns, grid.delimiter());
    let commas = columns.iter().any(|column| column.numbers.settled() == Some(1));
    for (index, column_name) in positions.into_iter().zip(&names) {
        let column = &columns[index];
        let plain = column.has_plain_fractions() && matches!(grid.delimiter(), None | Some(b','));
        let decimal = match decimal {
            _ if !plain || data.reading.decimal.is_some() => decimal,
            // Where the other columns make `1.234` a thousand, the user should hear of it.
            Habit(mark, _) => Habit(mark, !commas),
        };
        let pinned = data.pinned(&name, column_name);
        let (reader, note) = match pinned.is_none() && grid.has_codes(index) {
            true => (Reader::Text, Some("stays text, since it has cells like 1.1 and 1.10".into())),
            false => {
                column.reader(column_name, pinned, decimal, dates, data.reading.dates.is_some())
            }
        };
        let warning = note.map(|note| format!("{label}: column {column_name:?} {note}"));
        column_warnings.extend(warning.map(|text| (column_name.clone(), text)));
        if matches!(reader, Reader::Text | Reader::Date { .. }) {
            size.texts += column.values;
            size.text_bytes += column.bytes;
        }
        let doc = column.conversion(reader, grid.shows_percent(index)).map(str::to_owned);
        let schema = Schema { doc, ..column.schema(reader, rows) };
        fields.insert(column_name.clone(), Field { schema, optional: false });
        readers.push((index, reader));
    }
    warnings.extend(notes.into_iter().map(|note| format!("{label}: {note}")));
    let typed = Typed { grid, header, lines: first..end, columns: readers };
    let content = Content::Rows(Scanned::new(typed, names, size));
    let schema = Schema::object(fields, Rest::Closed);
    Ok(Some(Table {
        name,
        origin: label,
        schema,
        large: data.is_large(size),
        content,
        warnings: Vec::new(),
        column_warnings,
    }))
}

/// A setting decides, then the columns that leave no doubt, and last the delimiter.
fn habits(
    data: &Data,
    columns: &[Column],
    delimiter: Option<u8>,
) -> (Habit<Decimal>, Habit<DateOrder>) {
    fn choose<T: Copy>(given: Option<T>, seen: Vec<usize>, ways: [T; 2], usual: usize) -> Habit<T> {
        let agreed = seen.first().filter(|first| seen.iter().all(|other| other == *first));
        given
            .or(agreed.map(|&index| ways[index]))
            .map_or(Habit(ways[usual], false), |it| Habit(it, true))
    }
    let continental = usize::from(delimiter == Some(b';'));
    let marks = columns.iter().filter_map(|column| column.numbers.settled()).collect();
    let orders = columns
        .iter()
        .filter(|it| it.plain_date)
        .filter_map(|column| column.dates.settled())
        .collect();
    (
        choose(data.reading.decimal, marks, [Decimal::Point, Decimal::Comma], continental),
        choose(data.reading.dates, orders, [DateOrder::Mdy, DateOrder::Dmy], continental),
    )
}
