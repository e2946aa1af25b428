//! Tables whose cells are text: CSV, TSV and sheets. One pass finds their shape, and each call makes another.

mod cells;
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
use cells::{Cells, Line, cell, cells, filled, is_blank, length, repeats};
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

/// The same for a row that has not been copied.
pub(super) type VisitCells<'a> = dyn FnMut(u64, &Line) -> bool + 'a;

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
    /// The same, and faster.
    fn cells_in(&self, _block: &Block, _visit: &mut VisitCells) -> Result<bool> {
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

/// A grid with all settled that is needed to turn its rows into values.
struct Typed<G> {
    grid: G,
    header: StringRecord,
    lines: std::ops::Range<u64>,
    /// Each column's position in a row.
    columns: Vec<(usize, Reader)>,
}

impl<G> Typed<G> {
    /// Turns a record into values, and passes over any other row.
    fn give(
        &self,
        line: u64,
        row: &impl Cells,
        columns: &[usize],
        values: &mut Vec<Value>,
        visit: &mut Visit,
    ) -> bool {
        if !self.lines.contains(&line) || is_blank(row) || repeats(&self.header, row) {
            return true;
        }
        values.clear();
        for place in columns {
            let (index, reader) = self.columns[*place];
            values.push(reader.value(row.cell(index)));
        }
        visit(values)
    }
}

impl<G: Grid> Scan for Typed<G> {
    fn scan(&self, columns: &[usize], _: &Query, visit: &mut Visit) -> Result<()> {
        let mut values = Vec::new();
        self.grid.rows(&mut |line, row| self.give(line, row, columns, &mut values, visit))
    }

    fn blocks(&self) -> Option<Result<Blocks>> {
        self.grid.blocks()
    }

    fn scan_block(&self, block: &Block, columns: &[usize], visit: &mut Visit) -> Result<()> {
        // What follows the table may be another, and is not even parsed.
        if block.line < self.lines.end {
            let mut values = Vec::new();
            self.grid.cells_in(block, &mut |line, row| {
                self.give(line, row, columns, &mut values, visit)
            })?;
        }
        Ok(())
    }
}
