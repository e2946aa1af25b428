//! SQLite files, opened read-only.

mod describe;
mod keys;
mod statement;
mod views;

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use base64::Engine;
use futures_util::StreamExt;
use indexmap::IndexMap;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, InterruptHandle, OpenFlags};
use serde_json::Value;
use standin_core::source::Summary;

use super::job::Job;
use super::sink::{Sink, on_thread};
use super::sql;
use super::table::{Reader, needed_places};
use super::{Found, unreadable};
use crate::Result;
use crate::source::{Query, Rows};
use describe::describe;
use statement::Select;
use views::Chosen;

/// How a column's values are handed over.
#[derive(Clone, Copy, PartialEq)]
enum Cast {
    AsStored,
    Text,
    Boolean,
}

struct Column {
    cast: Cast,
    has_dates: bool,
    /// Whether its times are out of order as text.
    uneven: bool,
}

struct Stored {
    path: PathBuf,
    table: String,
    /// A query that gives the columns the names that scripts know.
    select: String,
    is_large: bool,
    columns: IndexMap<String, Column>,
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    // SQLite would take a relative name that starts with `file:` for a URI.
    let error = match connect_with(Path::new(".").join(path), "") {
        Ok(connection) => return Ok(connection),
        Err(error) => error,
    };
    // In WAL mode even a reader makes files beside the database, which a read-only folder refuses.
    let is_refused =
        matches!(error.sqlite_error_code(), Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly));
    let whole = path.canonicalize().ok().filter(|_| is_refused);
    let Some((whole, uri)) =
        whole.and_then(|it| Some((it.clone(), url::Url::from_file_path(it).ok()?)))
    else {
        return Err(error);
    };
    let has_beside = |end: &str| {
        Path::new(&format!("{}{end}", whole.display())).metadata().is_ok_and(|it| it.len() > 0)
    };
    if has_beside("-journal") {
        // A write was cut short, and the file is not whole until that is undone.
        Err(error)
    } else if has_beside("-wal") {
        // The log has the newest rows. This builds its index in memory.
        let without_locks = if cfg!(windows) { "win32-none" } else { "unix-none" };
        connect_with(format!("{uri}?vfs={without_locks}"), "PRAGMA locking_mode = EXCLUSIVE")
    } else {
        connect_with(format!("{uri}?immutable=1"), "")
    }
}

fn connect_with(name: impl AsRef<Path>, pragma: &str) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_NO_MUTEX
        | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(name, flags)?;
    connection.execute_batch(&format!("{pragma}; PRAGMA trusted_schema = OFF"))?;
    // The file is not touched before something is read.
    connection.query_row("PRAGMA schema_version", [], |_| Ok(()))?;
    Ok(connection)
}

pub(super) fn open(job: &Job) -> Result<Found> {
    let path = &job.input.path;
    if !job.input.is_plain_file() {
        return Err(unreadable(
            path,
            "a SQLite database is read only from its own file; unpack or save it first",
        ));
    }
    let connection = connect(path).map_err(|error| unreadable(path, error))?;
    let list =
        "SELECT l.name, l.type = 'view' FROM pragma_table_list l JOIN sqlite_master m USING (name)
        WHERE l.schema = 'main' AND l.type != 'shadow' AND m.type IN ('table', 'view')
        AND l.name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY 2, 1";
    let listed: rusqlite::Result<Vec<(String, bool)>> = connection
        .prepare(list)
        .and_then(|mut it| it.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect());
    let mut found = Found::default();
    let listed = listed.map_err(|error| unreadable(path, error))?;
    let tables: Vec<&str> = listed.iter().filter(|it| !it.1).map(|it| &*it.0).collect();
    let chosen = Chosen::read(&connection, &tables).map_err(|error| unreadable(path, error))?;
    if let Some(part) = job.part.filter(|_| !listed.iter().any(|it| job.wants(&it.0))) {
        return Err(unreadable(
            path,
            format!("it has no table {part:?}; its tables are {tables:?}"),
        ));
    }
    for (name, is_view) in listed.iter().filter(|it| job.wants(&it.0)) {
        let subject = job.subject_in(format!("{name:?} of {}", path.display()), Some(name), name);
        match describe(&subject, &connection, name, is_view.then_some(&chosen)) {
            Ok(table) => found.tables.push(subject.finish(table)),
            Err(error) => {
                found.warnings.push(format!("{}: {name:?} is left out: {error}", path.display()))
            }
        }
    }
    if found.tables.is_empty() {
        return Err(unreadable(path, found.warnings.pop().unwrap_or("it has no tables".into())));
    }
    Ok(found)
}

/// Stops a query that nothing waits for any more.
struct Interrupt(InterruptHandle);

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.interrupt();
    }
}

impl Stored {
    fn read(&self, connection: &Connection, select: Select, sink: &mut Sink) -> Result<()> {
        let failed = |error| unreadable(&self.path, format!("{:?}: {error}", self.table));
        let mut statement = connection.prepare(&select.sql).map_err(failed)?;
        let mut rows =
            statement.query(rusqlite::params_from_iter(select.values)).map_err(failed)?;
        let mut cells = Vec::new();
        while let Some(row) = rows.next().map_err(failed)? {
            for (index, name, cast) in &select.cells {
                let harmed = |what| {
                    unreadable(&self.path, format!("{name:?} of {:?} holds {what}", self.table))
                };
                cells.push(match row.get_ref(*index).map_err(failed)? {
                    ValueRef::Null => Value::Null,
                    ValueRef::Integer(number) if *cast == Cast::Boolean => (number != 0).into(),
                    ValueRef::Integer(number) => number.into(),
                    ValueRef::Real(number) if number.is_finite() => number.into(),
                    ValueRef::Real(_) => {
                        return Err(harmed("an infinite number; pin it as a string"));
                    }
                    ValueRef::Text(bytes) => {
                        str::from_utf8(bytes).map_err(|_| harmed("text that is not UTF-8"))?.into()
                    }
                    ValueRef::Blob(bytes) => base64::prelude::BASE64_STANDARD.encode(bytes).into(),
                });
            }
            if !sink.push(&mut cells) {
                break;
            }
        }
        Ok(())
    }
}

impl Reader for Stored {
    fn rows(self: Arc<Self>, query: Query, columns: Option<&[String]>) -> Rows {
        let places = needed_places(self.columns.keys(), &query, columns);
        let has_dates = |name: &str| self.columns.get(name).is_some_and(|it| it.has_dates);
        sql::with_exact_dates(query, has_dates, |query| {
            self.clone().stream(self.rows_query(&query, &places))
        })
    }

    fn groups(self: Arc<Self>, query: Query, summary: Summary) -> Option<Rows> {
        let select = self.groups_query(&query, &summary)?;
        Some(self.stream(select))
    }

    fn changing_file(&self) -> Option<&Path> {
        Some(&self.path)
    }
}

impl Stored {
    fn stream(self: Arc<Self>, select: Select) -> Rows {
        // The stream owns this end, so dropping the stream drops the interrupt that is sent to it.
        let (sender, receiver) = mpsc::channel();
        let columns = select.cells.iter().map(|(_, name, _)| name.clone()).collect();
        let rows = on_thread(columns, move |sink| {
            let connection = connect(&self.path).map_err(|error| unreadable(&self.path, error))?;
            match sender.send(Interrupt(connection.get_interrupt_handle())) {
                Ok(()) => self.read(&connection, select, sink),
                Err(_) => Ok(()),
            }
        });
        Rows::from_batches(rows.inspect(move |_| _ = &receiver))
    }
}
