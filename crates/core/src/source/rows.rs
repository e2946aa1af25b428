//! A table's rows on their way to a script.

use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryFutureExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Fold, Group, Groups, Query, Summary};
use crate::ApiError;

const BATCH_ROWS: usize = 1024;

/// A table's rows, as a stream of batches. Nothing is read until the script asks, and the stream
/// is dropped once the script needs no more.
pub struct Rows {
    batches: BoxStream<'static, Result<Batch, ApiError>>,
    /// None once the first batch has been asked for. Whatever changes rows, as a hook does, makes
    /// new `Rows` without them, so nothing is worked out behind its back.
    shortcuts: Option<Box<dyn Shortcuts>>,
    observers: Vec<Box<Observer>>,
}

type Observer = dyn Fn(Result<&Batch, &ApiError>) + Send;

/// What a source can do for less than the price of all its rows.
#[doc(hidden)]
pub trait Shortcuts: Send {
    /// The same rows, with at least these columns.
    fn with_columns(&self, columns: &[String]) -> Rows;

    /// None if the rows must be read for it.
    fn groups(&self, summary: &Summary)
    -> Option<BoxFuture<'static, Result<Vec<Group>, ApiError>>>;
}

impl Rows {
    /// Those of `rows` that the query asks for, in its order. Each is a JSON object.
    ///
    /// Only `orderBy` holds rows in memory, and then about twice its `limit`.
    pub fn new(
        query: Query,
        rows: impl Stream<Item = Result<Value, ApiError>> + Send + 'static,
    ) -> Self {
        let filter = query.clone();
        let chunks = rows.ready_chunks(BATCH_ROWS).flat_map(move |chunk| {
            let mut failure = None;
            let rows = chunk.into_iter().map_while(|row| row.map_err(|it| failure = Some(it)).ok());
            let kept: Vec<Value> = rows.filter(|row| filter.accepts(|name| &row[name])).collect();
            // The rows before an error are given too, however the chunks happen to fall.
            stream::iter([Ok(kept)].into_iter().chain(failure.map(Err)))
        });
        // A stream that is always ready, and never matches, must still let its run end.
        let matching = chunks.then(async |kept| {
            tokio::task::yield_now().await;
            kept
        });
        let limit = query.limit.unwrap_or(usize::MAX);
        if query.order.is_empty() {
            return Self::from_batches(first_rows(matching.boxed(), limit));
        }
        let sorted = async move {
            let mut matching = std::pin::pin!(matching);
            let mut all = Vec::new();
            while let Some(mut chunk) = matching.try_next().await? {
                all.append(&mut chunk);
                if all.len() > limit.saturating_mul(2) {
                    query.arrange(&mut all, |row, name| &row[name]);
                }
            }
            query.arrange(&mut all, |row, name| &row[name]);
            let batches = stream::iter(all).chunks(BATCH_ROWS);
            Ok(batches.map(|rows| Ok(Batch::of(rows))))
        };
        Self::from_batches(sorted.try_flatten_stream())
    }

    /// Rows as they are, for a source that has applied the whole [`Query`] itself, as a database can.
    pub fn from_batches(
        batches: impl Stream<Item = Result<Batch, ApiError>> + Send + 'static,
    ) -> Self {
        Self { batches: batches.boxed(), shortcuts: None, observers: Vec::new() }
    }

    #[doc(hidden)]
    pub fn with_shortcuts(self, shortcuts: impl Shortcuts + 'static) -> Self {
        Self { shortcuts: Some(Box::new(shortcuts)), ..self }
    }

    /// Shows `observer` each batch or error that is handed over.
    #[doc(hidden)]
    pub fn observed_by(
        mut self,
        observer: impl Fn(Result<&Batch, &ApiError>) + Send + 'static,
    ) -> Self {
        self.observers.push(Box::new(observer));
        self
    }

    /// Without the columns that are not among these.
    pub(crate) fn only(self, columns: Vec<String>) -> Self {
        let batches = self.shortcuts.map_or(self.batches, |it| it.with_columns(&columns).boxed());
        let batches = batches.map_ok(move |batch| batch.only(&columns));
        Self { observers: self.observers, ..Self::from_batches(batches) }
    }

    pub(crate) async fn summarize(self, summary: Summary) -> Result<Groups, ApiError> {
        let Self { batches, shortcuts, observers } = self;
        let groups = match shortcuts.as_ref().and_then(|it| it.groups(&summary)) {
            Some(groups) => groups.await,
            None => {
                let narrow = shortcuts.map(|it| it.with_columns(&summary.columns()).boxed());
                fold(narrow.unwrap_or(batches), &summary).await
            }
        };
        let groups = groups.and_then(|groups| summary.groups(groups));
        observers.iter().for_each(|observer| observer(groups.as_ref().map(|it| &it.batch)));
        groups
    }
}

async fn fold(
    mut batches: BoxStream<'static, Result<Batch, ApiError>>,
    summary: &Summary,
) -> Result<Vec<Group>, ApiError> {
    let mut fold = Fold::new(summary, &[]);
    while let Some(batch) = batches.try_next().await? {
        fold.add_batch(&batch)?;
        // A stream that is always ready must still let its run end.
        tokio::task::yield_now().await;
    }
    fold.finish()
}

/// The source is not asked for more once the limit is reached.
fn first_rows(
    chunks: BoxStream<'static, Result<Vec<Value>, ApiError>>,
    limit: usize,
) -> impl Stream<Item = Result<Batch, ApiError>> {
    stream::try_unfold((chunks, limit), async |(mut chunks, left)| {
        while left > 0
            && let Some(mut chunk) = chunks.try_next().await?
        {
            chunk.truncate(left);
            if !chunk.is_empty() {
                let left = left - chunk.len();
                return Ok(Some((Batch::of(chunk), (chunks, left))));
            }
        }
        Ok(None)
    })
}

impl Stream for Rows {
    type Item = Result<Batch, ApiError>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.shortcuts = None;
        let next = std::task::ready!(self.batches.poll_next_unpin(context));
        if let Some(batch) = &next {
            self.observers.iter().for_each(|observer| observer(batch.as_ref()));
        }
        Poll::Ready(next)
    }
}

impl From<Batch> for Rows {
    fn from(batch: Batch) -> Self {
        Self::from_batches(stream::iter([Ok(batch)]))
    }
}

impl std::fmt::Debug for Rows {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Rows").finish_non_exhaustive()
    }
}

/// Some rows of a table.
#[derive(Default, Serialize, Deserialize)]
pub struct Batch {
    /// With columns, `cells` holds each row's cells in turn. Without, each cell is a whole row.
    #[doc(hidden)]
    pub columns: Vec<String>,
    #[doc(hidden)]
    pub cells: Vec<Value>,
}

impl std::fmt::Debug for Batch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batch").finish_non_exhaustive()
    }
}

impl Batch {
    /// Rows that are each one value.
    pub fn of(rows: Vec<Value>) -> Self {
        Self { columns: Vec::new(), cells: rows }
    }

    /// The same without an object for each row, which is faster: `cells` has one for each column, row after row.
    pub fn of_cells(columns: Vec<String>, cells: Vec<Value>) -> Self {
        Self { columns, cells }
    }

    /// Each row as one value.
    pub fn into_values(self) -> Vec<Value> {
        if self.columns.is_empty() {
            return self.cells;
        }
        let row =
            |cells: &[Value]| self.columns.iter().cloned().zip(cells.iter().cloned()).collect();
        self.cells.chunks(self.columns.len()).map(row).collect()
    }

    /// Without the columns that are not among these. One always stays, for the rows to be counted by.
    fn only(mut self, wanted: &[String]) -> Self {
        if self.columns.is_empty() {
            for row in self.cells.iter_mut().filter_map(Value::as_object_mut) {
                row.retain(|name, _| wanted.contains(name));
            }
            return self;
        }
        let mut stays: Vec<bool> = self.columns.iter().map(|name| wanted.contains(name)).collect();
        stays[0] |= !stays.contains(&true);
        if stays.contains(&false) {
            let mut of_cells = stays.iter().cycle();
            self.cells.retain(|_| of_cells.next() == Some(&true));
            let mut of_columns = stays.iter();
            self.columns.retain(|_| of_columns.next() == Some(&true));
        }
        self
    }

    /// Keeps the first `most` rows that pass the query's tests, and counts them.
    pub fn keep(&mut self, query: &Query, most: usize) -> usize {
        let passes = |row: &&[Value]| {
            query.accepts(|column| match self.columns.iter().position(|name| name == column) {
                Some(index) => row.get(index).unwrap_or(&Value::Null),
                None => &row[0][column],
            })
        };
        let rows = self.cells.chunks(self.columns.len().max(1));
        let kept: Vec<&[Value]> = rows.filter(passes).take(most).collect();
        let count = kept.len();
        self.cells = kept.concat();
        count
    }

    /// Visits every text, number and boolean in a field of this name, at any depth.
    pub fn each(&self, field: &str, visit: &mut impl FnMut(&Value)) {
        let names =
            self.columns.iter().map(|name| name == field).cycle().chain(std::iter::repeat(false));
        self.cells.iter().zip(names).for_each(|(cell, named)| walk(cell, named, field, visit));
    }
}

fn walk(value: &Value, named: bool, field: &str, visit: &mut impl FnMut(&Value)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| walk(item, named, field, visit)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, inner)| walk(inner, name == field, field, visit));
        }
        _ if named && !value.is_null() => visit(value),
        _ => {}
    }
}
