//! Answers queries by going through a file's rows, or through those that are kept of it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use standin_core::lock;
use standin_core::source::{Fold, Summary};

use super::blocks::{Block, Blocks};
use super::job::Job;
use super::kept::{Allowance, Kept};
use super::sink::{BATCH_ROWS, Cells, Sink, on_thread};
use super::table::{Reader, group_columns, needed_places};
use super::{Size, parallel};
use crate::source::{Query, Rows};
use crate::{ApiError, Result};

/// A file with less than this is kept in memory after its first reading.
const SMALL_CELLS: u64 = 1_000_000;
const SMALL_BYTES: u64 = 32 << 20;
/// A larger one is kept once its lookups have gone through it so many times. Keeping it costs about as much.
const PASSES_BEFORE_KEEPING: u64 = 3;

/// Takes a row, and says whether more are wanted. It may empty the row.
pub(super) type Visit<'a> = dyn FnMut(&mut Vec<Value>) -> bool + 'a;

/// A file's rows, in order. Each has a cell for each of `columns`, which are places among the file's.
pub(super) trait Scan: Send + Sync + 'static {
    /// It may pass over rows that fail the query's tests.
    fn scan(&self, columns: &[usize], query: &Query, visit: &mut Visit) -> Result<()>;

    /// None unless parts of it can be read side by side.
    fn blocks(&self) -> Option<Result<Blocks>> {
        None
    }

    fn scan_block(&self, _block: &Block, _columns: &[usize], _visit: &mut Visit) -> Result<()> {
        Ok(())
    }
}

/// Some of a table's columns. With none, a row is one cell that holds it whole.
#[derive(Clone)]
pub(super) struct Selection {
    pub places: Vec<usize>,
    pub names: Vec<String>,
}

impl Selection {
    pub fn cell<'r>(&self, row: &'r [Value], column: &str) -> &'r Value {
        match self.names.iter().position(|name| name == column) {
            Some(index) => &row[index],
            None => &row[0][column],
        }
    }

    pub fn width(&self) -> usize {
        self.names.len().max(1)
    }
}

/// What is made of the matching rows of one part of a table.
trait Gather: Send {
    /// Says whether it has room for more.
    fn add(&mut self, row: &mut Vec<Value>) -> bool;
}

impl Gather for Cells {
    fn add(&mut self, row: &mut Vec<Value>) -> bool {
        self.push(row)
    }
}

impl Gather for Result<Fold<'_>, ApiError> {
    fn add(&mut self, row: &mut Vec<Value>) -> bool {
        if let Ok(Err(error)) = self.as_mut().map(|fold| fold.add(row)) {
            *self = Err(error);
        }
        true
    }
}

/// Rows after which a part ends, so that a search that finds nothing can be stopped.
const PART_ROWS: usize = 16 * BATCH_ROWS;

/// Gathers the rows that `scan` gives and the query accepts, and hands them over in parts. Gives the number that it met.
fn gather<G: Gather>(
    scan: impl FnOnce(&mut Visit) -> Result<()>,
    accepts: impl Fn(&[Value]) -> bool,
    new: impl Fn() -> G,
    mut take: impl FnMut(G) -> bool,
) -> Result<u64> {
    let mut part = new();
    let mut met = 0;
    let mut is_wanted = true;
    scan(&mut |row| {
        met += 1;
        let has_room = !accepts(row) || part.add(row);
        if !has_room || met % PART_ROWS == 0 {
            is_wanted = take(std::mem::replace(&mut part, new()));
        }
        is_wanted
    })?;
    if is_wanted {
        take(part);
    }
    Ok(met as u64)
}

pub(super) struct Scanned {
    file: Box<dyn Scan>,
    columns: Vec<String>,
    size: Size,
    is_small: bool,
    allowance: Allowance,
    /// The rows that queries with tests have gone through in the file.
    searched: AtomicU64,
    kept: Mutex<Option<Arc<Kept>>>,
}

impl Scanned {
    pub fn new(job: &Job, file: impl Scan, columns: Vec<String>, size: Size) -> Arc<Self> {
        Arc::new(Self {
            file: Box::new(file),
            columns,
            size,
            is_small: size.cells <= SMALL_CELLS
                && size.text_bytes <= SMALL_BYTES
                && !job.agreed.are_large,
            allowance: job.data.allowance(),
            searched: AtomicU64::new(0),
            kept: Mutex::default(),
        })
    }

    fn select(&self, query: &Query, wanted: Option<&[String]>) -> Selection {
        let places = needed_places(self.columns.iter(), query, wanted);
        let names = places.iter().map(|&place| self.columns[place].clone()).collect();
        Selection { places, names }
    }

    /// Gives its rows in memory, if they are worth that and there is room. Other queries wait while they are read.
    fn keep_if_worthwhile(&self, query: &Query) -> Result<Option<Arc<Kept>>> {
        let mut kept = lock(&self.kept);
        let is_looked_up = !query.tests.is_empty()
            && self.searched.load(Relaxed) >= self.size.rows.saturating_mul(PASSES_BEFORE_KEEPING);
        if kept.is_some() || !(self.is_small || is_looked_up) {
            return Ok(kept.clone());
        }
        let all = self.select(query, None);
        let Some(mut rows) = Kept::new(&self.allowance, all.clone(), self.size) else {
            return Ok(None);
        };
        let mut has_room = true;
        self.read_file(&Query::default(), &all, Cells::default, |part| {
            has_room = rows.add(&part.all);
            has_room
        })?;
        self.searched.store(0, Relaxed);
        *kept = has_room.then(|| Arc::new(rows));
        Ok(kept.clone())
    }

    fn read_file<G: Gather>(
        &self,
        query: &Query,
        selection: &Selection,
        new: impl Fn() -> G + Sync,
        mut take: impl FnMut(G) -> bool,
    ) -> Result<u64> {
        let accepts = |row: &[Value]| query.accepts(|column| selection.cell(row, column));
        let Some(blocks) = self.file.blocks() else {
            return gather(
                |visit| self.file.scan(&selection.places, query, visit),
                accepts,
                new,
                take,
            );
        };
        let work = |block: Result<Block>| {
            let mut parts = Vec::new();
            let scan = |visit: &mut Visit| self.file.scan_block(&block?, &selection.places, visit);
            let met = gather(scan, accepts, &new, |part| {
                parts.push(part);
                true
            })?;
            Ok((met, parts))
        };
        let mut outcome = Ok(0);
        parallel::in_order(blocks?, work, |done: Result<(u64, Vec<G>)>| match done {
            Ok((met, parts)) => {
                outcome.iter_mut().for_each(|all| *all += met);
                parts.into_iter().all(&mut take)
            }
            Err(error) => {
                outcome = Err(error);
                false
            }
        });
        outcome
    }

    /// Hands over the rows that pass the query's tests, in parts and in order.
    fn matching<G: Gather>(
        &self,
        query: &Query,
        selection: &Selection,
        new: impl Fn() -> G + Sync,
        take: impl FnMut(G) -> bool,
    ) -> Result<()> {
        if let Some(kept) = self.keep_if_worthwhile(query)? {
            let scan = |visit: &mut Visit| {
                kept.scan(query, selection, visit);
                Ok(())
            };
            let accepts = |row: &[Value]| query.accepts(|column| selection.cell(row, column));
            return gather(scan, accepts, new, take).map(drop);
        }
        let met = self.read_file(query, selection, new, take)?;
        if !query.tests.is_empty() {
            // A format that passes over rows has still gone through their tested columns.
            let passed = if query.limit.is_some() { met } else { self.size.rows };
            self.searched.fetch_add(passed, Relaxed);
        }
        Ok(())
    }

    fn answer(&self, query: &Query, selection: &Selection, sink: &mut Sink) -> Result<()> {
        let mut left = query.limit.unwrap_or(usize::MAX);
        let width = selection.width();
        if left == 0 {
            return Ok(());
        }
        if query.order.is_empty() {
            return self.matching(query, selection, Cells::default, |mut part| {
                let count = part.rows.min(left);
                part.all.truncate(count * width);
                left -= count;
                sink.send(part.all) && left > 0
            });
        }
        let mut rows: Vec<Vec<Value>> = Vec::new();
        let arrange =
            |rows: &mut Vec<Vec<Value>>| query.arrange(rows, |row, by| selection.cell(row, by));
        self.matching(query, selection, Cells::default, |part| {
            let mut cells = part.all.into_iter();
            rows.extend((0..part.rows).map(|_| cells.by_ref().take(width).collect()));
            if rows.len() > left.saturating_mul(2).max(BATCH_ROWS) {
                arrange(&mut rows);
            }
            sink.is_heard()
        })?;
        arrange(&mut rows);
        _ = rows.into_iter().all(|mut row| sink.push(&mut row));
        Ok(())
    }

    fn fold(&self, query: &Query, summary: &Summary, sink: &mut Sink) -> Result<()> {
        let selection = self.select(query, Some(&summary.columns()));
        let new = || Ok(Fold::new(summary, &selection.names));
        let mut whole = new();
        self.matching(query, &selection, new, |part| {
            if let Ok(Err(error)) = whole.as_mut().map(|whole| whole.join(part?)) {
                whole = Err(error);
            }
            whole.is_ok() && sink.is_heard()
        })?;
        match whole.and_then(Fold::finish) {
            Ok(groups) => {
                _ = groups.into_iter().all(|group| {
                    let count = std::iter::once(group.rows.into());
                    sink.push(
                        &mut group.keys.into_iter().chain(count).chain(group.measures).collect(),
                    )
                });
            }
            Err(error) => sink.fail(error),
        }
        Ok(())
    }
}

impl Reader for Scanned {
    fn rows(self: Arc<Self>, query: Query, columns: Option<&[String]>) -> Rows {
        let selection = self.select(&query, columns);
        on_thread(selection.names.clone(), move |sink| self.answer(&query, &selection, sink))
    }

    fn groups(self: Arc<Self>, query: Query, summary: Summary) -> Option<Rows> {
        Some(on_thread(group_columns(&summary), move |sink| self.fold(&query, &summary, sink)))
    }
}
