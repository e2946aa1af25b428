//! The rows of several files, one file after another.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use crate::source::tables::table::{self, Reader};
use crate::source::{Batch, Query, Rows};

pub(super) struct Stacked {
    /// Each with its file's name.
    pub parts: Vec<(Value, Arc<dyn Reader>)>,
    /// The last holds the file's name.
    pub columns: Vec<String>,
    /// Those that some file lacks.
    pub lacking: Vec<String>,
}

impl Stacked {
    fn file_column(&self) -> &str {
        self.columns.last().map_or("", String::as_str)
    }

    /// A file's rows with these columns, of which the last is that of its name.
    fn widened(
        &self,
        Batch { columns, mut cells }: Batch,
        file: &Value,
        wanted: &[String],
    ) -> Batch {
        if columns.is_empty() {
            for row in cells.iter_mut().filter_map(Value::as_object_mut) {
                self.lacking.iter().for_each(|name| _ = row.entry(name).or_insert(Value::Null));
                row.insert(self.file_column().into(), file.clone());
            }
            return Batch::of(cells);
        }
        let shared = &wanted[..wanted.len() - 1];
        let places: Vec<_> =
            shared.iter().map(|name| columns.iter().position(|it| it == name)).collect();
        let mut wide = Vec::with_capacity(cells.len() / columns.len() * wanted.len());
        for row in cells.chunks_mut(columns.len()) {
            wide.extend(places.iter().map(|place| place.map_or(Value::Null, |at| row[at].take())));
            wide.push(file.clone());
        }
        Batch::of_cells(wanted.into(), wide)
    }
}

impl Reader for Stacked {
    fn rows(self: Arc<Self>, query: Query, columns: Option<&[String]>) -> Rows {
        let is_wanted =
            |name: &&String| table::is_needed(name, &query, columns) || *name == self.file_column();
        let wanted: Arc<[String]> = self.columns.iter().filter(is_wanted).cloned().collect();
        let (mut of_files, mut of_rows, mut rest) = (Query::default(), Query::default(), query);
        for (column, test) in std::mem::take(&mut rest.tests) {
            let asked = match column {
                _ if column == self.file_column() => &mut of_files,
                _ if self.lacking.contains(&column) => &mut rest,
                _ => &mut of_rows,
            };
            asked.tests.push((column, test));
        }
        let mut parts = self.parts.clone();
        parts.retain(|(file, _)| of_files.accepts(|_| file));
        let all = stream::iter(parts).flat_map(move |(file, reader)| {
            let rows = reader.rows(of_rows.clone(), Some(&wanted));
            let stack = self.clone();
            let wanted = wanted.clone();
            rows.map_ok(move |batch| stack.widened(batch, &file, &wanted))
        });
        match rest.limit {
            _ if !rest.order.is_empty() => {
                let each = all.map_ok(|batch| stream::iter(batch.into_values()).map(Ok));
                Rows::new(rest, each.try_flatten())
            }
            None if rest.tests.is_empty() => Rows::from_batches(all),
            limit => table::passing(Rows::from_batches(all), rest, limit.unwrap_or(usize::MAX)),
        }
    }
}
