//! Postgres databases: their shape from the catalogue, and their rows in read-only transactions.

mod column;
mod connect;
mod summary;

use std::pin::Pin;
use std::sync::Arc;

use futures_util::{TryStreamExt, stream};
use indexmap::IndexMap;
use serde_json::Value;
use standin_core::source::Summary;
use tokio_postgres::RowStream;

use super::pin::Pinned;
use super::sink::{BATCH_BYTES, BATCH_ROWS};
use super::sql::{self, quoted};
use super::table::{Content, Reader, Table, needed_places};
use super::{Data, Found, Size};
use crate::postgres::failed;
use crate::schema::{Field, Rest, Schema};
use crate::source::{Batch, Query, Rows};
use crate::{ApiError, Error, ErrorKind, Result};
use column::{Column, Statement};
use connect::{Server, Transaction};

/// Rows of a large table that are searched for numbers that JavaScript would round.
const SAMPLE: u64 = 10_000;

/// Every column that the user may read. A domain counts as its base type.
const CATALOGUE: &str = "
    SELECT n.nspname::text, c.relname::text, pg_table_is_visible(c.oid), c.reltuples::float8,
        a.attname::text, a.attnotnull, b.typname::text, e.typname::text
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid
    JOIN pg_type b ON b.oid = CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.oid END
    LEFT JOIN pg_type e ON e.oid = b.typelem AND b.typcategory = 'A'
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
        AND n.nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
        AND has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY 3 DESC, n.nspname, c.relname, a.attnum";

/// Each column of a primary or a foreign key, with the table and the column that the latter refers to.
const KEYS: &str = "
    SELECT n.nspname::text, c.relname::text, a.attname::text,
        CASE WHEN pg_table_is_visible(f.oid) THEN f.relname::text ELSE fn.nspname || ' ' || f.relname END,
        fa.attname::text
    FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
    CROSS JOIN LATERAL unnest(k.conkey, k.confkey) AS pair(own, other)
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = pair.own
    LEFT JOIN pg_class f ON f.oid = k.confrelid LEFT JOIN pg_namespace fn ON fn.oid = f.relnamespace
    LEFT JOIN pg_attribute fa ON fa.attrelid = f.oid AND fa.attnum = pair.other
    WHERE k.contype IN ('p', 'f') AND k.conparentid = 0 AND n.nspname !~ '^(pg_|information_schema$)'
    ORDER BY k.conname";

/// A column of a key. A foreign key has the table and the column that it refers to.
struct Key {
    /// That of its [`Relation`].
    path: String,
    column: String,
    target: Option<(String, String)>,
}

impl Key {
    fn read(row: &tokio_postgres::Row) -> Result<Self, tokio_postgres::Error> {
        let path = format!("{}.{}", quoted(row.try_get(0)?), quoted(row.try_get(1)?));
        let table: Option<String> = row.try_get(3)?;
        Ok(Self { path, column: row.try_get(2)?, target: table.zip(row.try_get(4)?) })
    }
}

struct Relation {
    server: Arc<Server>,
    /// Quoted, with its schema.
    path: String,
    columns: IndexMap<String, Column>,
}

/// A query, with its parameters.
struct Select {
    sql: String,
    values: Vec<Vec<String>>,
    /// The values of a row that are wanted: the place of each, its column, and its type.
    cells: Vec<(usize, String, Column)>,
}

pub(super) async fn open(data: &Data, url: &str) -> Result<Found> {
    let server = Server::new(url)?;
    let transaction = server.begin().await?;
    let catalogue =
        transaction.client.query(CATALOGUE, &[]).await.map_err(|error| failed(&error))?;
    let keys = transaction.client.query(KEYS, &[]).await;
    let keys: Result<Vec<Key>, _> = keys.and_then(|rows| rows.iter().map(Key::read).collect());
    let keys = keys.map_err(|error| failed(&error))?;
    transaction.end().await;
    let mut relations: IndexMap<String, (String, f64, Relation)> = IndexMap::new();
    for row in catalogue {
        let mut read = || -> Result<(), tokio_postgres::Error> {
            let (space, name): (&str, &str) = (row.try_get(0)?, row.try_get(1)?);
            let path = format!("{}.{}", quoted(space), quoted(name));
            let name = if row.try_get(2)? { name.to_owned() } else { format!("{space} {name}") };
            let column: String = row.try_get(4)?;
            let mut kind = Column::new(row.try_get(6)?, row.try_get(7)?, row.try_get(5)?);
            if data.pinned(&name, &column) == Some(Pinned::Text) {
                kind.make_text();
            }
            let relation =
                Relation { server: server.clone(), path: path.clone(), columns: IndexMap::new() };
            let entry = relations.entry(path).or_insert((name, row.try_get(3)?, relation));
            entry.2.columns.insert(column, kind);
            Ok(())
        };
        read().map_err(|error| failed(&error))?;
    }
    let mut found = Found::default();
    for (name, estimate, mut relation) in relations.into_values() {
        match relation.measure(data, estimate).await {
            Ok((large, size)) => {
                let field = |(name, column): (&String, &Column)| {
                    let mut schema = column.schema();
                    for key in
                        keys.iter().filter(|it| it.path == relation.path && it.column == *name)
                    {
                        match &key.target {
                            Some((table, column)) => schema.set_references(table, column),
                            None => schema.set_primary_key(),
                        }
                    }
                    (name.clone(), Field { schema, optional: false })
                };
                let schema =
                    Schema::object(relation.columns.iter().map(field).collect(), Rest::Closed);
                let origin = format!("{} in Postgres", relation.path);
                let table = Table::new(name, origin, schema, Content::Rows(Arc::new(relation)));
                found.tables.push(Table { part: Some(table.name.clone()), large, size, ..table });
            }
            Err(error) => found.warnings.push(format!("{name:?} is left out: {error}")),
        }
    }
    if found.tables.is_empty() {
        let message = "the Postgres database has no table that this user may read";
        return Err(Error::new(ErrorKind::Source, found.warnings.pop().unwrap_or(message.into())));
    }
    Ok(found)
}

impl Relation {
    /// Makes text of the columns whose numbers would be rounded, and says whether it is large, and how large if not.
    async fn measure(&mut self, data: &Data, estimate: f64) -> Result<(bool, Size)> {
        let width = self.columns.len() as u64;
        let size = |rows, text_bytes| Size {
            rows,
            cells: rows * width,
            texts: rows * width / 2,
            text_bytes,
        };
        let known = data.is_large(size(estimate.clamp(0.0, 1e12) as u64, 0));
        let most = if known { SAMPLE } else { data.memory as u64 / (96 + 32 * width) + 1 };
        let mut list = Vec::new();
        let mut long = Vec::new();
        let mut bytes = Vec::new();
        for (name, column) in &self.columns {
            let name = quoted(name);
            long.push(column.too_long(&name).map_or("false".into(), |it| format!("bool_or({it})")));
            bytes.extend(
                column.is_text().then(|| format!("coalesce(sum(octet_length({name}::text)), 0)")),
            );
            list.push(name);
        }
        let sql = format!(
            "SELECT count(*), (0 {})::int8, ARRAY[{}] FROM (SELECT {} FROM {} LIMIT {most}) t",
            bytes.iter().map(|term| format!("+ {term}")).collect::<String>(),
            long.join(", "),
            list.join(", "),
            self.path
        );
        let transaction = self.server.begin().await?;
        let measured = async {
            transaction.client.batch_execute("SET LOCAL statement_timeout = '5s'").await?;
            let row = transaction.client.query_one(&sql, &[]).await?;
            Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?))
        };
        let measured: Result<(i64, i64, Vec<Option<bool>>), tokio_postgres::Error> = measured.await;
        transaction.end().await;
        match measured {
            Ok((rows, bytes, long)) => {
                let columns = self.columns.values_mut().zip(long);
                columns.filter(|(_, long)| *long == Some(true)).for_each(|(it, _)| it.make_text());
                let size = size(rows as u64, bytes as u64);
                Ok((known || data.is_large(size), size))
            }
            Err(error)
                if error.code() == Some(&tokio_postgres::error::SqlState::QUERY_CANCELED) =>
            {
                Ok((true, Size::default()))
            }
            Err(error) => Err(failed(&error)),
        }
    }

    /// The query for the columns in these places. It selects all: with fewer, Postgres may read an index instead, in another order.
    fn rows_query(&self, query: &Query, places: &[usize]) -> Select {
        let mut parts = Statement { columns: &self.columns, values: Vec::new() };
        let all = self.columns.iter().enumerate().filter(|(place, _)| places.contains(place));
        let cells = all.map(|(place, (name, column))| (place, name.clone(), *column)).collect();
        let list: Vec<String> =
            self.columns.iter().map(|(name, column)| column.selected(name)).collect();
        let clauses = sql::clauses(query, &mut parts);
        let sql = format!("SELECT {} FROM {} AS t{clauses}", list.join(", "), self.path);
        Select { sql, values: parts.values, cells }
    }

    /// The next rows, and whether they are the last.
    async fn batch(
        &self,
        columns: &[(usize, String, Column)],
        rows: &mut Pin<Box<RowStream>>,
    ) -> Result<(Batch, bool)> {
        let batch = |cells| Batch::of_cells(columns.iter().map(|it| it.1.clone()).collect(), cells);
        let mut cells = Vec::new();
        let mut bytes = 0;
        while cells.len() < BATCH_ROWS * columns.len() && bytes < BATCH_BYTES {
            let Some(row) = rows.try_next().await.map_err(|error| failed(&error))? else {
                return Ok((batch(cells), true));
            };
            for (index, name, column) in columns {
                let text: Option<&str> = row.try_get(*index).map_err(|error| failed(&error))?;
                bytes += text.map_or(0, str::len);
                let harmed = || {
                    let why = "holds a value that JavaScript cannot; pin it as a string";
                    Error::new(ErrorKind::Source, format!("{name:?} of {} {why}", self.path))
                };
                cells.push(
                    text.map_or(Some(Value::Null), |it| column.value(it)).ok_or_else(harmed)?,
                );
            }
        }
        Ok((batch(cells), false))
    }
}

impl Reader for Relation {
    fn rows(self: Arc<Self>, query: Query, columns: Option<&[String]>) -> Rows {
        let places = needed_places(self.columns.keys(), &query, columns);
        let has_dates = |name: &str| self.columns.get(name).is_some_and(Column::is_date);
        sql::with_exact_dates(query, has_dates, |query| {
            self.clone().select(self.rows_query(&query, &places))
        })
    }

    fn groups(self: Arc<Self>, query: Query, summary: Summary) -> Option<Rows> {
        let select = self.groups_query(&query, &summary)?;
        Some(self.select(select))
    }
}

impl Relation {
    fn select(self: Arc<Self>, Select { sql, values, cells }: Select) -> Rows {
        let start = async move {
            let transaction = self.server.begin().await?;
            let rows = transaction.client.query_raw(&sql, values).await;
            let open = (transaction, Box::pin(rows.map_err(|error| failed(&error))?));
            let step = |(this, cells, open): (Arc<Self>, Vec<_>, Option<(Transaction, _)>)| async move {
                let Some((transaction, mut rows)) = open else { return Ok(None) };
                let (batch, ended) = this.batch(&cells, &mut rows).await?;
                if !ended {
                    return Ok(Some((batch, (this, cells, Some((transaction, rows))))));
                }
                transaction.end().await;
                Ok::<_, Error>(Some((batch, (this, cells, None))))
            };
            Ok::<_, Error>(stream::try_unfold((self, cells, Some(open)), step))
        };
        Rows::from_batches(stream::once(start).try_flatten().map_err(ApiError::fatal))
    }
}
