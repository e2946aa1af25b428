//! Tables whose cells are text: CSV, TSV and sheets. One pass finds their shape, and each call makes another.

mod clock;
mod codes;
mod column;
mod date;
mod delimited;
mod evidence;
mod header;
mod infer;
mod number;
mod pass;
mod periods;
mod printed;
mod quoted;
mod quotes;
mod reader;
mod records;
mod second_row;
mod signs;
mod skim;
mod split;
mod titles;
mod totals;
mod zone;

use csv::StringRecord;
use serde_json::Value;

use super::blocks::{Block, Blocks};
use super::decode::TextFile;
use super::job::Job;
use super::memo::Memo;
use super::scan::{Scan, Visit};
use super::{Found, unreadable};
use crate::Result;
use crate::source::Query;
#[cfg(feature = "sqlite")]
pub(super) use column::is_null_marker;
use delimited::Delimited;
pub(super) use infer::table;
#[cfg(feature = "xlsx")]
pub(super) use number::{NATIVE, is_currency};
use reader::Reader;
#[cfg(any(feature = "parquet", feature = "sqlite"))]
pub(super) use signs::is_value;

/// Takes a row with its line, and says whether more are wanted.
pub(super) type VisitRow<'a> = dyn FnMut(u64, &StringRecord) -> bool + 'a;

/// Rows of text, empty ones too.
pub(super) trait Grid: Send + Sync + 'static {
    fn rows(&self, visit: &mut VisitRow) -> Result<()>;
    /// None unless parts of it can be read side by side.
    fn blocks(&self) -> Option<Result<Blocks>> {
        None
    }
    /// Says whether it got to the block's end.
    fn rows_in(&self, _block: &Block, _visit: &mut VisitRow) -> Result<bool> {
        Ok(true)
    }
    /// For what its rows hold, given where they start.
    fn memo(&self, _start: (u64, u64, usize)) -> Option<Memo> {
        None
    }
    /// None for a sheet.
    fn delimiter(&self) -> Option<u8>;
    /// Whether a cell more than the header has cannot come from a stray delimiter.
    fn may_have_row_names(&self) -> bool {
        false
    }
    /// Whether a column is stored as text, and has cells that would be one number.
    fn has_codes(&self, _column: usize) -> bool {
        false
    }
    /// What a column's formats show beside its numbers: `%` and currencies.
    fn units(&self, _column: usize) -> &[String] {
        &[]
    }
}

pub(super) fn open(job: &Job) -> Result<Found> {
    let (subject, path) = (job.subject(), &job.input.path);
    let mut warnings = Vec::new();
    let file = TextFile::open(&job.input, &subject.reading, &mut warnings)?;
    let grid = Delimited::open(&subject.reading, file)?;
    let read = |grid| table(&subject, grid);
    // A backslash before a quote may end a Windows path, so it is an escape only if it has to be.
    let (table, escaped) = match read(grid.clone()) {
        Ok(table) => (table, grid.has_escapes()),
        Err(error) => (grid.with_escapes().and_then(|it| read(it).ok()).ok_or(error)?, true),
    };
    warnings.extend(escaped.then(|| {
        format!("{}: \\\" was read as a quote, and other backslashes were kept", path.display())
    }));
    let mut table = table.ok_or_else(|| unreadable(path, "it is empty"))?;
    table.warnings.splice(0..0, warnings);
    Ok(Found::of(subject.finish(table)))
}

/// A cell's text. `="007"` is how exports keep a spreadsheet from dropping the zeros.
fn cell(row: &StringRecord, index: usize) -> &str {
    let text = row.get(index).unwrap_or_default();
    if let [b'!'..=b'<' | b'>'..=b'~', .., b'!'..=b'~'] = text.as_bytes() {
        return text;
    }
    let text = text.trim();
    text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}

fn cells(row: &StringRecord) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
    (0..row.len()).map(|index| cell(row, index))
}

fn filled(row: &StringRecord) -> impl Iterator<Item = &str> {
    cells(row).filter(|cell| !cell.is_empty())
}

/// Its cells, less the empty ones at its end.
fn length(row: &StringRecord) -> usize {
    cells(row).rposition(|it| !it.is_empty()).map_or(0, |last| last + 1)
}

fn is_blank(row: &StringRecord) -> bool {
    // A table copied from a chat has a code fence around it.
    cells(row).all(str::is_empty) || row.len() == 1 && cell(row, 0).starts_with("```")
}

/// Files that were joined end to end repeat their header.
fn repeats(header: &StringRecord, row: &StringRecord) -> bool {
    let plain = |text| str::trim_start_matches(text, '\u{feff}');
    header.len() > 1 && cells(header).eq(cells(row).map(plain))
}

/// A grid with all settled that is needed to turn its rows into values.
struct Typed<G> {
    grid: G,
    header: StringRecord,
    lines: std::ops::Range<u64>,
    /// Each column's position in a row.
    columns: Vec<(usize, Reader)>,
}

impl<G> Typed<G> {
    fn as_values<'v>(
        &'v self,
        columns: &'v [usize],
        visit: &'v mut Visit,
    ) -> impl FnMut(u64, &StringRecord) -> bool + 'v {
        let mut values: Vec<Value> = Vec::new();
        move |line, row| {
            if !self.lines.contains(&line) || is_blank(row) || repeats(&self.header, row) {
                return true;
            }
            let readers = columns.iter().map(|place| self.columns[*place]);
            values.clear();
            values.extend(readers.map(|(index, reader)| reader.value(cell(row, index))));
            visit(&mut values)
        }
    }
}

impl<G: Grid> Scan for Typed<G> {
    fn scan(&self, columns: &[usize], _: &Query, visit: &mut Visit) -> Result<()> {
        self.grid.rows(&mut self.as_values(columns, visit))
    }

    fn blocks(&self) -> Option<Result<Blocks>> {
        self.grid.blocks()
    }

    fn scan_block(&self, block: &Block, columns: &[usize], visit: &mut Visit) -> Result<()> {
        // What follows the table may be another, and is not even parsed.
        if block.line < self.lines.end {
            self.grid.rows_in(block, &mut self.as_values(columns, visit))?;
        }
        Ok(())
    }
}
