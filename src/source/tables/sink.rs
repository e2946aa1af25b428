//! Rows from readers that block: each has a thread, which stays one batch ahead of the script.

use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::source::{Batch, Rows};
use crate::{ApiError, Error, ErrorKind, Result};

pub(super) const BATCH_ROWS: usize = 2048;
pub(super) const BATCH_BYTES: usize = 1 << 20;

/// About the bytes that a row takes.
fn weight(row: &[Value]) -> usize {
    let of_cell = |cell: &Value| match cell {
        Value::String(text) => 32 + text.len(),
        Value::Array(_) | Value::Object(_) => 1024,
        _ => 32,
    };
    row.iter().map(of_cell).sum()
}

/// The cells of one batch, row after row.
#[derive(Default)]
pub(super) struct Cells {
    pub all: Vec<Value>,
    pub rows: usize,
    bytes: usize,
}

impl Cells {
    /// Takes a row's cells, and says whether it has room for more.
    pub fn push(&mut self, row: &mut Vec<Value>) -> bool {
        self.rows += 1;
        self.bytes += weight(row);
        self.all.append(row);
        self.rows < BATCH_ROWS && self.bytes < BATCH_BYTES
    }
}

/// Gathers rows into batches.
pub(super) struct Sink {
    sender: mpsc::Sender<Result<Batch, ApiError>>,
    columns: Vec<String>,
    cells: Cells,
}

impl Sink {
    /// Takes a row's cells, and says whether anyone still listens.
    pub fn push(&mut self, row: &mut Vec<Value>) -> bool {
        self.cells.push(row) || self.flush()
    }

    fn flush(&mut self) -> bool {
        let next = Cells { all: Vec::with_capacity(self.cells.all.len()), ..Cells::default() };
        let full = std::mem::replace(&mut self.cells, next);
        self.send(full.all)
    }

    /// The same for a whole batch, which must not follow single rows.
    pub fn send(&self, cells: Vec<Value>) -> bool {
        if cells.is_empty() {
            return self.is_heard();
        }
        self.sender.blocking_send(Ok(Batch::of_cells(self.columns.clone(), cells))).is_ok()
    }

    pub fn is_heard(&self) -> bool {
        !self.sender.is_closed()
    }

    pub fn fail(&self, error: ApiError) {
        _ = self.sender.blocking_send(Err(error));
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
        let mut sink = Sink { sender: sender.clone(), columns, cells: Cells::default() };
        let stopped = |why: &str| {
            ApiError::fatal(Error::new(ErrorKind::Source, format!("cannot read rows: {why}")))
        };
        let spawned = std::thread::Builder::new().spawn(move || {
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&mut sink))) {
                Ok(Ok(())) => _ = sink.flush(),
                Ok(Err(error)) => sink.fail(ApiError::fatal(error)),
                Err(_) => sink.fail(stopped("the reader crashed")),
            }
        });
        if let Err(error) = spawned {
            _ = sender.try_send(Err(stopped(&error.to_string())));
        }
        stream::poll_fn(move |context| receiver.poll_recv(context))
    };
    Rows::from_batches(stream::once(start).flatten())
}
