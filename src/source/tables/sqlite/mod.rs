//! SQLite files, opened read-only. A column can hold anything, so its type comes from its values.

mod keys;
mod views;

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use base64::Engine;
use futures_util::StreamExt;
use indexmap::IndexMap;
use rusqlite::types::{Value as Sql, ValueRef};
use rusqlite::{Connection, InterruptHandle, OpenFlags};
use serde_json::Value;

use super::pin::Pinned;
use super::scan::{self, Sink};
use super::sql::{self, Dialect, quoted};
use super::table::{self, Content, Format, Reader, Table};
use super::{Data, Found, Size, unreadable};
use crate::Result;
use crate::schema::{Field, Kind, Rest, Schema};
use crate::source::{Query, Rows};
use views::Chosen;

/// A view that takes longer to read counts as large.
const VIEW_TIME: Duration = Duration::from_secs(5);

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
    columns: IndexMap<String, Column>,
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    // SQLite would take a relative name that starts with `file:` for a URI.
    let path = Path::new(".").join(path);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.execute_batch("PRAGMA trusted_schema = OFF")?;
    Ok(connection)
}

pub(super) fn open(data: &Data, path: &Path) -> Result<Found> {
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
    for (name, is_view) in listed {
        let view = is_view.then_some(&chosen);
        match describe(data, path, &connection, &name, view) {
            Ok(table) => found.tables.push(table),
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

/// What a column has been seen to hold.
#[derive(Clone, Default)]
struct Seen {
    null: bool,
    number: bool,
    /// A number other than 0 and 1.
    counts: bool,
    /// A whole number that JavaScript would round.
    long: bool,
    text: Format,
    date: bool,
    time: bool,
    offset: bool,
}

impl Seen {
    fn see(&mut self, text: &str) {
        self.text.see(text);
        if text.get(..10).and_then(table::date_format).is_some() {
            self.date = true;
            self.time |= text.len() > 10;
            self.offset |= text[10..].contains(['Z', '+', '-']);
        }
    }
}

fn describe(
    data: &Data,
    path: &Path,
    connection: &Connection,
    name: &str,
    view: Option<&Chosen>,
) -> rusqlite::Result<Table> {
    let mut warnings = Vec::new();
    let is_view = view.is_some();
    let origin = format!("{name:?} of {}", path.display());
    let about =
        "SELECT name, upper(type), \"notnull\" OR pk FROM pragma_table_xinfo(?) WHERE hidden != 1";
    let declared: Vec<(String, String, bool)> = connection
        .prepare(about)?
        .query_map([name], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?
        .collect::<Result<_, _>>()?;
    let stored: Vec<&str> = declared.iter().map(|(column, ..)| &**column).collect();
    let shown =
        view.map_or_else(|| stored.iter().map(|&it| it.into()).collect(), |it| it.names(&stored));
    if let Some((renamed, _)) = shown.iter().zip(&stored).find(|(shown, stored)| shown != stored) {
        warnings.push(format!(
            "{origin}: an expression may hold data, so one with no alias has a name like {renamed}; name it with AS"
        ));
    }
    let aliased =
        |(stored, shown): (&&str, &String)| format!("{} AS {}", quoted(stored), quoted(shown));
    let list: Vec<String> = stored.iter().zip(&shown).map(aliased).collect();
    let select = format!("SELECT {} FROM {}", list.join(", "), quoted(name));
    let mut seen = vec![Seen::default(); declared.len()];
    let (_finished, wait) = mpsc::channel::<()>();
    if is_view {
        let handle = connection.get_interrupt_handle();
        let late = move || wait.recv_timeout(VIEW_TIME) == Err(mpsc::RecvTimeoutError::Timeout);
        _ = std::thread::Builder::new().spawn(move || late().then(|| handle.interrupt()));
    }
    let large = match survey(data, connection, &select, &mut seen) {
        Err(error)
            if error.sqlite_error_code() == Some(rusqlite::ErrorCode::OperationInterrupted) =>
        {
            true
        }
        other => other?,
    };
    let mut fields = IndexMap::new();
    let mut columns = IndexMap::new();
    for (((_, kind, required), column), seen) in declared.into_iter().zip(shown).zip(seen) {
        let says = |words: &str| words.split(' ').any(|word| kind.contains(word));
        let has_text = seen.text != Format::Unseen;
        let (cast, kinds) =
            if seen.long || data.pinned(name, &column) == Some(Pinned::Text) && seen.number {
                (Cast::Text, vec![Kind::String])
            } else if says("BOOL") && !has_text && !seen.counts {
                (Cast::Boolean, vec![Kind::Boolean])
            } else if seen.number && has_text {
                (Cast::AsStored, vec![Kind::Number, Kind::String])
            } else if seen.number || !has_text && says("INT REAL FLOA DOUB NUM DEC") {
                (Cast::AsStored, vec![Kind::Number])
            } else {
                (Cast::AsStored, vec![Kind::String])
            };
        let nullable = seen.null || !required && (large || !is_view);
        let schema = table::column(kinds, seen.text.name().filter(|_| !seen.number), nullable);
        fields.insert(column.clone(), Field { schema, optional: false });
        let has_dates = seen.date || large && !has_text;
        let uneven = seen.offset || seen.time && seen.text == Format::Mixed;
        columns.insert(column, Column { cast, has_dates, uneven });
    }
    if !is_view {
        keys::declare(connection, name, &mut fields)?;
    }
    let content =
        Content::Rows(Arc::new(Stored { path: path.into(), table: name.into(), select, columns }));
    Ok(Table {
        name: name.into(),
        origin,
        schema: Schema::object(fields, Rest::Closed),
        large,
        content,
        warnings,
        column_warnings: Vec::new(),
    })
}

/// Reads rows until they end or prove to be large, and says which.
fn survey(
    data: &Data,
    connection: &Connection,
    select: &str,
    seen: &mut [Seen],
) -> rusqlite::Result<bool> {
    let mut statement = connection.prepare(select)?;
    let mut size = Size::default();
    let mut rows = statement.query([])?;
    while !data.is_large(size)
        && let Some(row) = rows.next()?
    {
        size.rows += 1;
        size.cells += seen.len() as u64;
        for (index, seen) in seen.iter_mut().enumerate() {
            match row.get_ref(index)? {
                ValueRef::Null => seen.null = true,
                ValueRef::Integer(number) => {
                    seen.number = true;
                    seen.counts |= !matches!(number, 0 | 1);
                    seen.long |= number.unsigned_abs() >= 1 << 53;
                }
                ValueRef::Real(_) => (seen.number, seen.counts) = (true, true),
                value @ (ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => {
                    size.texts += 1;
                    size.text_bytes += bytes.len() as u64;
                    match value {
                        ValueRef::Text(_) => seen.see(&String::from_utf8_lossy(bytes)),
                        _ => seen.text.join(Format::All("byte")),
                    }
                }
            }
        }
    }
    Ok(data.is_large(size))
}

struct Statement<'a>(&'a Stored, Vec<Sql>);

impl Statement<'_> {
    fn bind(&mut self, value: &Value) -> &'static str {
        self.1.push(match value {
            Value::Bool(flag) => Sql::Integer((*flag).into()),
            Value::Number(number) => number
                .as_i64()
                .map_or_else(|| Sql::Real(number.as_f64().unwrap_or(0.0)), Sql::Integer),
            other => other.as_str().map_or(Sql::Null, |text| Sql::Text(text.into())),
        });
        "?"
    }

    fn column(&self, name: &str) -> String {
        match self.0.columns.get(name).map(|column| column.cast) {
            Some(Cast::Text) => format!("CAST(t.{} AS TEXT)", quoted(name)),
            _ => format!("t.{}", quoted(name)),
        }
    }

    fn exact(&self, name: &str) -> String {
        format!("{} COLLATE BINARY", self.column(name))
    }

    /// SQLite turns text into numbers and back to compare them, and puts all text above all numbers.
    fn same_kind(&self, name: &str, value: &Value) -> String {
        let kinds = if value.is_string() { "'text'" } else { "'integer', 'real'" };
        format!("typeof({}) IN ({kinds})", self.column(name))
    }
}

impl Dialect for Statement<'_> {
    fn one_of(&mut self, column: &str, values: &[Value]) -> String {
        let listed = |values: &[Value]| {
            let marks: Vec<&str> = values.iter().map(|value| self.bind(value)).collect();
            let kind = self.same_kind(column, &values[0]);
            format!("{kind} AND {} IN ({})", self.exact(column), marks.join(", "))
        };
        let kinds = values.chunk_by(|a, b| a.is_string() == b.is_string());
        kinds.map(listed).collect::<Vec<_>>().join(" OR ")
    }

    fn beyond(&mut self, column: &str, operator: &str, value: &Value) -> String {
        // Beside a DATE column, SQLite would turn "2024" into a number. A plus sign stops that.
        let numeral = value.as_str().is_some_and(|text| text.trim().parse::<f64>().is_ok());
        let plus = if numeral { "+" } else { "" };
        let kind = self.same_kind(column, value);
        format!("{kind} AND {plus}{} {operator} {}", self.exact(column), self.bind(value))
    }

    fn sorted(&self, column: &str) -> String {
        if !self.0.columns.get(column).is_some_and(|it| it.uneven) {
            return self.exact(column);
        }
        let own = self.column(column);
        let utc = format!("strftime('%Y-%m-%dT%H:%M:%f', {own})");
        format!(
            "coalesce(CASE WHEN {own} GLOB '????-??-???*' THEN {utc} END, {own}) COLLATE BINARY"
        )
    }
}

/// Stops a query that nothing waits for any more.
struct Interrupt(InterruptHandle);

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.interrupt();
    }
}

impl Stored {
    fn read(&self, connection: &Connection, query: &Query, sink: &mut Sink) -> Result<()> {
        let failed = |error| unreadable(&self.path, format!("{:?}: {error}", self.table));
        let mut parts = Statement(self, Vec::new());
        let list: Vec<String> = self.columns.keys().map(|name| parts.column(name)).collect();
        let clauses = sql::clauses(query, &mut parts);
        let sql = format!("SELECT {} FROM ({}) AS t{clauses}", list.join(", "), self.select);
        let mut statement = connection.prepare(&sql).map_err(failed)?;
        let mut rows = statement.query(rusqlite::params_from_iter(parts.1)).map_err(failed)?;
        let mut cells = Vec::new();
        while let Some(row) = rows.next().map_err(failed)? {
            for (index, (name, Column { cast, .. })) in self.columns.iter().enumerate() {
                let harmed = |what| {
                    unreadable(&self.path, format!("{name:?} of {:?} holds {what}", self.table))
                };
                cells.push(match row.get_ref(index).map_err(failed)? {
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
    fn rows(self: Arc<Self>, query: Query) -> Rows {
        let has_dates = |name: &str| self.columns.get(name).is_some_and(|it| it.has_dates);
        sql::with_exact_dates(query, has_dates, |query| self.clone().stream(query))
    }
}

impl Stored {
    fn stream(self: Arc<Self>, query: Query) -> Rows {
        // The stream owns this end, so dropping the stream drops the interrupt that is sent to it.
        let (sender, receiver) = mpsc::channel();
        let rows = scan::on_thread(self.columns.keys().cloned().collect(), move |sink| {
            let connection = connect(&self.path).map_err(|error| unreadable(&self.path, error))?;
            match sender.send(Interrupt(connection.get_interrupt_handle())) {
                Ok(()) => self.read(&connection, &query, sink),
                Err(_) => Ok(()),
            }
        });
        Rows::from_batches(rows.inspect(move |_| _ = &receiver))
    }
}
