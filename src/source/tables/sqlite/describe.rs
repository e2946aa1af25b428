//! A table's types. A column can hold anything, so they come from its values.

use std::collections::BTreeSet;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use indexmap::IndexMap;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode};

use super::views::Chosen;
use super::{Cast, Column, Stored, keys};
use crate::schema::{Field, Kind, Rest, Schema};
use crate::source::tables::job::Subject;
use crate::source::tables::memo::Memo;
use crate::source::tables::pin::Pinned;
use crate::source::tables::sql::quoted;
use crate::source::tables::table::{self, Content, Format, Table};
use crate::source::tables::text::is_null_marker;
use crate::source::tables::{Data, Size};

/// A view that takes longer to read counts as large.
const VIEW_TIME: Duration = Duration::from_secs(5);

/// What a column has been seen to hold.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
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
    /// The texts that stand for no value, such as `NA` and the empty one.
    markers: BTreeSet<String>,
    /// Whether any other text is a number, and whether any is not.
    numerals: [bool; 2],
    /// Whether a number that is stored as text has a fraction.
    has_fraction: bool,
}

impl Seen {
    fn see(&mut self, text: &str) {
        self.text.see(text);
        if !text.starts_with(|c: char| c.is_ascii_digit())
            && (matches!(text, "" | " ") || is_null_marker(text))
        {
            // Few texts are markers, so this cannot grow far.
            self.markers.insert(text.into());
        } else if !self.numerals[1] {
            self.numerals[usize::from(text.parse::<f64>().is_err())] = true;
            self.has_fraction |= text.contains('.');
        }
        if text.get(..10).and_then(table::date_format).is_some() {
            self.date = true;
            self.time |= text.len() > 10;
            self.offset |= text[10..].contains(['Z', '+', '-']);
        }
    }

    /// Whether it holds numbers, and text only in the place of a missing one.
    fn has_gaps_as_text(&self) -> bool {
        self.number && !self.markers.is_empty() && self.numerals == [false; 2]
    }

    fn warning(&self) -> Option<String> {
        if self.has_gaps_as_text() {
            Some(format!(
                "has the text {:?} among its numbers, which was read as null",
                self.markers.first()?
            ))
        } else if self.number && self.text != Format::Unseen {
            Some("has both numbers and text, and all text sorts after all numbers".into())
        } else {
            let is_numeric = self.numerals == [true, false] && self.has_fraction;
            is_numeric.then(|| {
                "has numbers that are stored as text, so `where` and `orderBy` put 10 before 9"
                    .into()
            })
        }
    }
}

pub(super) fn describe(
    subject: &Subject,
    connection: &Connection,
    name: &str,
    view: Option<&Chosen>,
) -> rusqlite::Result<Table> {
    let mut warnings = Vec::new();
    let is_view = view.is_some();
    let origin = &subject.origin;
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
    let (shown, withheld) =
        subject.declared_names(&shown.iter().map(String::as_str).collect::<Vec<_>>());
    warnings.extend(withheld);
    // SQLite would take the bare name of a column that has gone for a text.
    let mut expressions: Vec<String> =
        stored.iter().map(|it| format!("s.{}", quoted(it))).collect();
    let select = |expressions: &[String]| {
        let aliased = |(own, shown): (&String, &String)| format!("{own} AS {}", quoted(shown));
        let list: Vec<String> = expressions.iter().zip(&shown).map(aliased).collect();
        format!("SELECT {} FROM {} AS s", list.join(", "), quoted(name))
    };
    let (_finished, wait) = mpsc::channel::<()>();
    if is_view {
        let handle = connection.get_interrupt_handle();
        let late = move || wait.recv_timeout(VIEW_TIME) == Err(mpsc::RecvTimeoutError::Timeout);
        _ = std::thread::Builder::new().spawn(move || late().then(|| handle.interrupt()));
    }
    let data = subject.job.data;
    // A view's rows may depend on the time of day.
    let memo = Memo::of(&subject.job.input, ("sqlite", name, data.memory)).filter(|_| !is_view);
    let (seen, size, large) = Memo::or_find(memo, || {
        let mut seen = vec![Seen::default(); declared.len()];
        let mut size = Size::default();
        let large = match survey(data, connection, &select(&expressions), &mut seen, &mut size) {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::OperationInterrupted) => {
                true
            }
            other => other?,
        };
        // Among other texts they are values.
        seen.iter_mut().filter(|it| !it.has_gaps_as_text()).for_each(|it| it.markers.clear());
        Ok::<_, rusqlite::Error>((seen, size, large))
    })?;
    let mut fields = IndexMap::new();
    let mut columns = IndexMap::new();
    let mut column_warnings = Vec::new();
    for (index, ((_, kind, required), mut seen)) in declared.into_iter().zip(seen).enumerate() {
        let column = shown[index].clone();
        let is_pinned = subject.job.data.pinned(&subject.name, &column) == Some(Pinned::Text);
        if !is_pinned {
            let warning = seen.warning().map(|it| format!("{origin}: column {column:?} {it}"));
            column_warnings.extend(warning.map(|text| (column.clone(), text)));
        }
        if !is_pinned && seen.has_gaps_as_text() {
            let literal = |text: &String| format!("'{}'", text.replace('\'', "''"));
            let markers: Vec<String> = seen.markers.iter().map(literal).collect();
            let own = &expressions[index];
            expressions[index] =
                format!("CASE WHEN {own} IN ({}) THEN NULL ELSE {own} END", markers.join(", "));
            (seen.text, seen.null) = (Format::Unseen, true);
        }
        let says = |words: &str| words.split(' ').any(|word| kind.contains(word));
        let has_text = seen.text != Format::Unseen;
        let (cast, kinds) = if seen.long || is_pinned && seen.number {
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
        let mut schema = table::column(kinds, seen.text.name().filter(|_| !seen.number), nullable);
        // A column of any declared type can hold words.
        if says("DEC NUMERIC MONEY") && !seen.numerals[1] {
            schema.set_decimal();
        }
        fields.insert(column.clone(), Field { schema, optional: false });
        let has_dates = seen.date || large && !has_text;
        let uneven = seen.offset || seen.time && seen.text == Format::Mixed;
        columns.insert(column, Column { cast, has_dates, uneven });
    }
    if !is_view {
        keys::declare(connection, name, &mut fields)?;
    }
    let path = subject.job.input.path.clone();
    let content = Content::Rows(Arc::new(Stored {
        path,
        table: name.into(),
        select: select(&expressions),
        is_large: large,
        columns,
    }));
    let table = Table::new(
        subject.name.clone(),
        origin.clone(),
        Schema::object(fields, Rest::Closed),
        content,
    );
    Ok(Table { large, size, warnings, column_warnings, ..table })
}

/// Reads rows until they end or prove to be large, and says which.
fn survey(
    data: &Data,
    connection: &Connection,
    select: &str,
    seen: &mut [Seen],
    size: &mut Size,
) -> rusqlite::Result<bool> {
    let mut statement = connection.prepare(select)?;
    let mut rows = statement.query([])?;
    while !data.is_large(*size)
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
                        _ => {
                            seen.text.join(Format::All("byte"));
                            seen.numerals[1] = true;
                        }
                    }
                }
            }
        }
    }
    Ok(data.is_large(*size))
}
