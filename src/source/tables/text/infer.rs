//! The pass over a grid that finds its columns, their types, and where its data ends.

use csv::StringRecord;

use super::column::{Column, Habit, Reader};
use super::header::{self, Start};
use super::{Grid, Typed, cell, cells, is_blank, number, repeats};
use crate::source::tables::scan::Scanned;
use crate::source::tables::table::{Content, Table};
use crate::source::tables::{Data, Size};
use crate::source::{DateOrder, Decimal};
use crate::spec::{Field, Rest, Schema};
use crate::{Error, ErrorKind, Result};

const MAX_COLUMNS: usize = 16_384;
/// Rows at the end that may be totals or notes.
const MAX_FOOTER: usize = 12;
const MAX_WARNINGS: usize = 8;
const TOTALS: &str = "total,totals,grand total,sum,summe,gesamt,gesamtsumme,somme,suma,合計";

/// None if the grid has no cell.
pub(in crate::source::tables) fn table<G: Grid>(
    data: &Data,
    name: String,
    grid: G,
    warnings: &mut Vec<String>,
) -> Result<Option<Table>> {
    let label = grid.label();
    let refuse = |why: String| Error::new(ErrorKind::Source, format!("cannot read {label}: {why}"));
    let (mut sample, mut filled, given) = (Vec::new(), 0, data.reading.header_row);
    grid.rows(&mut |line, row| {
        if !is_blank(row) && given.is_none_or(|given| line >= given) {
            sample.push((line, row.clone()));
            filled += 1;
        }
        filled < header::SAMPLE
    })?;
    let Some(Start { header, line: first, doubt }) = header::find(&sample, given) else {
        return Ok(None);
    };
    if let Some(line @ 1..) = given.filter(|_| header.is_empty()) {
        return Err(refuse(format!("--header-row names line {line}, where no row starts")));
    }
    let mut pass = Pass { header, is_sheet: grid.delimiter().is_none(), ..Pass::default() };
    pass.notes.extend(doubt);
    grid.rows(&mut |line, row| line < first || pass.take(line, row))?;
    let end = pass.settle_footer();
    if let Some(why) = pass.failure {
        return Err(refuse(why));
    }
    let Pass { header, mut columns, rows, mut notes, .. } = pass;
    columns.resize(columns.len().max(header.len()), Column::default());
    let used = |&index: &usize| columns[index].bytes > 0 || !cell(&header, index).is_empty();
    let positions: Vec<usize> = (0..columns.len()).filter(used).collect();
    if positions.len() > MAX_COLUMNS {
        return Err(refuse(format!("it has over {MAX_COLUMNS} columns")));
    }
    let names = header::column_names(&header, &positions);
    let (mut fields, mut readers) = (indexmap::IndexMap::new(), Vec::new());
    let mut size = Size { rows, cells: rows * names.len() as u64, ..Size::default() };
    let (decimal, dates) = habits(data, &columns, grid.delimiter());
    for (index, column_name) in positions.into_iter().zip(&names) {
        let column = &columns[index];
        let plain = column.has_plain_fractions() && matches!(grid.delimiter(), None | Some(b','));
        let decimal = if plain && data.reading.decimal.is_none() {
            Habit(Decimal::Point, true)
        } else {
            decimal
        };
        let (reader, note) =
            column.reader(column_name, data.pinned(&name, column_name), decimal, dates);
        notes.extend(note.map(|note| format!("column {column_name:?} {note}")));
        if matches!(reader, Reader::Text | Reader::Date { .. }) {
            size.texts += column.values;
            size.text_bytes += column.bytes;
        }
        fields.insert(
            column_name.clone(),
            Field { schema: column.schema(reader, rows), optional: false },
        );
        readers.push((index, reader));
    }
    if notes.len() > MAX_WARNINGS {
        let more = format!("{} more warnings are left out", notes.len() - MAX_WARNINGS);
        notes.splice(MAX_WARNINGS.., [more]);
    }
    warnings.extend(notes.into_iter().map(|note| format!("{label}: {note}")));
    let typed = Typed { grid, header, lines: first..end, columns: readers };
    let content = Content::Rows(Scanned::new(typed, names, size));
    let schema = Schema::object(fields, Rest::Closed);
    Ok(Some(Table { name, schema, large: data.is_large(size), content }))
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
    let orders = columns.iter().filter_map(|column| column.dates.settled()).collect();
    (
        choose(data.reading.decimal, marks, [Decimal::Point, Decimal::Comma], continental),
        choose(data.reading.dates, orders, [DateOrder::Mdy, DateOrder::Dmy], continental),
    )
}

#[derive(Default)]
struct Pass {
    header: StringRecord,
    is_sheet: bool,
    columns: Vec<Column>,
    rows: u64,
    /// The latest rows, while they may yet turn out to be a footer, each with whether a gap is before it.
    held: Vec<(u64, bool, StringRecord)>,
    after_gap: bool,
    met_short_row: bool,
    notes: Vec<String>,
    failure: Option<String>,
}

fn filled(row: &StringRecord) -> impl Iterator<Item = &str> {
    cells(row).filter(|cell| !cell.is_empty())
}

fn is_total(row: &StringRecord) -> bool {
    let label = filled(row).next().filter(|it| it.len() <= 12).unwrap_or_default();
    TOTALS.split(',').any(|word| word.eq_ignore_ascii_case(label.trim_end_matches(':')))
}

impl Pass {
    fn take(&mut self, line: u64, row: &StringRecord) -> bool {
        if is_blank(row) || repeats(&self.header, row) {
            self.after_gap = true;
            return true;
        }
        let gap = std::mem::take(&mut self.after_gap);
        let is_note = self.columns.len() > 1 && filled(row).nth(1).is_none();
        if (is_note || is_total(row)) && self.held.len() < MAX_FOOTER {
            self.held.push((line, gap, row.clone()));
        } else {
            self.release(self.held.len());
            self.count(line, row);
        }
        self.failure.is_none()
    }

    fn release(&mut self, count: usize) {
        for (line, _, row) in self.held.drain(..count).collect::<Vec<_>>() {
            self.count(line, &row);
        }
    }

    fn count(&mut self, line: u64, row: &StringRecord) {
        let (width, length) = (
            self.header.len(),
            cells(row).rposition(|it| !it.is_empty()).map_or(0, |last| last + 1),
        );
        if !self.is_sheet && width > 0 && length > width {
            self.failure.get_or_insert(format!(
                "line {line} has {length} cells and the header has {width}; quote cells that hold the delimiter, or set --delimiter or --header-row"
            ));
        }
        let named =
            || cells(&self.header).rposition(|it| !it.is_empty()).map_or(0, |last| last + 1);
        if !self.is_sheet && row.len() < width && !self.met_short_row && row.len() < named() {
            self.met_short_row = true;
            self.notes
                .push(format!("line {line} has fewer cells than the header; the rest are null"));
        }
        if self.columns.len() < length {
            self.columns.resize(length.min(4 * MAX_COLUMNS), Column::default());
        }
        self.rows += 1;
        for (column, cell) in self.columns.iter_mut().zip(cells(row)) {
            column.see(cell, line);
        }
    }

    /// Whether a cell of the row is the sum of its column.
    fn adds_up(&self, row: &StringRecord) -> bool {
        self.columns.iter().zip(cells(row)).any(|(column, cell)| {
            let mut readings =
                [b'.', b','].into_iter().filter_map(|mark| number::parse(cell, mark));
            column.sum != 0.0
                && readings
                    .any(|it| (it.value - column.sum).abs() <= 0.0051 + column.sum.abs() * 1e-9)
        })
    }

    /// Returns the line before which the data ends.
    fn settle_footer(&mut self) -> u64 {
        while let Some((line, gap, row)) = self.held.first() {
            let text = filled(row).next().unwrap_or_default();
            let wordy = text.contains(": ")
                || text.starts_with(['#', '*', '©'])
                || text.split(' ').count() > 3;
            let set_off = *gap || row.len() < self.header.len() && !self.is_sheet;
            let what = match is_total(row) {
                true if self.adds_up(row) => "a total",
                false if set_off && (wordy || *gap && row.len() == 1 && !self.is_sheet) => "a note",
                total => {
                    let doubt = format!(
                        "line {line} looks like a total, and was kept; remove it if it is one"
                    );
                    self.notes.extend(total.then_some(doubt));
                    self.release(1);
                    continue;
                }
            };
            self.notes.push(format!("line {line} was left out as {what}, with any lines below it"));
            return *line;
        }
        u64::MAX
    }
}
