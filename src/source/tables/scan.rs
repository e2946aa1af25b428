//! Rows from readers that block: each scan has a thread, which stays one batch ahead of the script.

use std::sync::{Arc, OnceLock};

use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::sync::mpsc;

use super::Size;
use super::job::Job;
use super::table::Reader;
use crate::source::{Batch, Query, Rows};
use crate::{ApiError, Error, ErrorKind, Result};

const BATCH_ROWS: usize = 2048;
const BATCH_BYTES: usize = 1 << 20;
/// A file with less than this is kept in memory after its first reading, for lookups in a loop.
const KEPT_CELLS: u64 = 1_000_000;
const KEPT_BYTES: u64 = 32 << 20;

/// Takes a row, and says whether more are wanted. It may empty the row.
pub(super) type Visit<'a> = dyn FnMut(&mut Vec<Value>) -> bool + 'a;

/// Gathers rows into batches.
pub(super) struct Sink {
    sender: mpsc::Sender<Result<Batch, ApiError>>,
    columns: Vec<String>,
    cells: Vec<Value>,
    rows: usize,
    bytes: usize,
}

impl Sink {
    /// Takes a row's cells, and says whether anyone still listens.
    pub fn push(&mut self, row: &mut Vec<Value>) -> bool {
        let weight = |cell: &Value| match cell {
            Value::String(text) => 32 + text.len(),
            Value::Array(_) | Value::Object(_) => 1024,
            _ => 32,
        };
        self.bytes += row.iter().map(weight).sum::<usize>();
        self.rows += 1;
        self.cells.append(row);
        self.rows < BATCH_ROWS && self.bytes < BATCH_BYTES || self.flush()
    }

    fn flush(&mut self) -> bool {
        let room = Vec::with_capacity(self.cells.len());
        let cells = std::mem::replace(&mut self.cells, room);
        self.rows = 0;
        self.bytes = 0;
        let columns = self.columns.clone();
        cells.is_empty() || self.sender.blocking_send(Ok(Batch::of_cells(columns, cells))).is_ok()
    }
}

/// Runs `work` on a thread of its own from the first poll. In a pool, scans that wait for their
/// script could keep out the one that the script waits for.
pub(super) fn on_thread(
    columns: Vec<String>,
    work: impl FnOnce(&mut Sink) -> Result<()> + Send + 'static,
) -> Rows {
    let start = async move {
        let (sender, mut receiver) = mpsc::channel(1);
        let mut sink =
            Sink { sender: sender.clone(), columns, cells: Vec::new(), rows: 0, bytes: 0 };
        let stopped = |why: &str| {
            ApiError::fatal(Error::new(ErrorKind::Source, format!("cannot read rows: {why}")))
        };
        let spawned = std::thread::Builder::new().spawn(move || {
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&mut sink))) {
                Ok(Ok(())) => _ = sink.flush(),
                Ok(Err(error)) => _ = sink.sender.blocking_send(Err(ApiError::fatal(error))),
                Err(_) => _ = sink.sender.blocking_send(Err(stopped("the reader crashed"))),
            }
        });
        if let Err(error) = spawned {
            _ = sender.try_send(Err(stopped(&error.to_string())));
        }
        stream::poll_fn(move |context| receiver.poll_recv(context))
    };
    Rows::from_batches(stream::once(start).flatten())
}

/// A file's rows, in order.
pub(super) trait Scan: Send + Sync + 'static {
    fn scan(&self, visit: &mut Visit) -> Result<()>;

    /// The same, but it may pass over rows that fail the query's tests.
    fn scan_for(&self, _query: &Query, visit: &mut Visit) -> Result<()> {
        self.scan(visit)
    }

    /// The same, but all other columns may be null.
    fn scan_column(&self, _index: usize, visit: &mut Visit) -> Result<()> {
        self.scan(visit)
    }
}

/// Answers queries by reading every row.
pub(super) struct Scanned {
    file: Box<dyn Scan>,
    /// With none, a row is one cell that holds it whole.
    columns: Vec<String>,
    kept: Option<OnceLock<Vec<Vec<Value>>>>,
}

impl Scanned {
    pub fn new(job: &Job, file: impl Scan, columns: Vec<String>, size: Size) -> Arc<Self> {
        let small =
            size.cells <= KEPT_CELLS && size.text_bytes <= KEPT_BYTES && !job.agreed.are_large;
        Arc::new(Self { file: Box::new(file), columns, kept: small.then(OnceLock::new) })
    }

    fn cell<'r>(&self, row: &'r [Value], column: &str) -> &'r Value {
        match self.columns.iter().position(|name| name == column) {
            Some(index) => &row[index],
            None => &row[0][column],
        }
    }

    fn matching(
        &self,
        query: &Query,
        listening: impl Fn() -> bool,
        visit: &mut Visit,
    ) -> Result<()> {
        let accepts = |row: &[Value]| query.accepts(|column| self.cell(row, column));
        let Some(kept) = &self.kept else {
            return self
                .file
                .scan_for(query, &mut |row| listening() && (!accepts(row) || visit(row)));
        };
        if kept.get().is_none() {
            let mut rows = Vec::new();
            self.file.scan(&mut |row| {
                rows.push(std::mem::take(row));
                true
            })?;
            _ = kept.set(rows);
        }
        let rows = kept.get().into_iter().flatten();
        _ = rows.filter(|row| accepts(row)).all(|row| visit(&mut row.clone()));
        Ok(())
    }

    fn answer(&self, query: &Query, sink: &mut Sink) -> Result<()> {
        let mut left = query.limit.unwrap_or(usize::MAX);
        let sender = sink.sender.clone();
        let listening = || !sender.is_closed();
        if left == 0 {
            return Ok(());
        }
        if query.order.is_empty() {
            return self.matching(query, listening, &mut |row| {
                left -= 1;
                sink.push(row) && left > 0
            });
        }
        let mut rows: Vec<Vec<Value>> = Vec::new();
        let arrange =
            |rows: &mut Vec<Vec<Value>>| query.arrange(rows, |row, by| self.cell(row, by));
        self.matching(query, listening, &mut |row| {
            rows.push(std::mem::take(row));
            if rows.len() > left.saturating_mul(2).max(BATCH_ROWS) {
                arrange(&mut rows);
            }
            true
        })?;
        arrange(&mut rows);
        _ = rows.into_iter().all(|mut row| sink.push(&mut row));
        Ok(())
    }
}

impl Reader for Scanned {
    fn rows(self: Arc<Self>, query: Query) -> Rows {
        on_thread(self.columns.clone(), move |sink| self.answer(&query, sink))
    }

    fn column(self: Arc<Self>, name: &str) -> Rows {
        let Some(index) = self.columns.iter().position(|it| it == name) else {
            return self.rows(Query::default());
        };
        on_thread(self.columns.clone(), move |sink| {
            self.file.scan_column(index, &mut |row| sink.push(row))
        })
    }
}
