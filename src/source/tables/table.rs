//! What every kind of source is turned into, and the source that serves it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use serde_json::Value;
use standin_core::lock;

use super::input::Version;
use super::{Reading, Size};
use crate::schema::{Field, Kind, Schema};
use crate::source::{Arguments, Batch, Output, Query, Rows};
use crate::{ApiError, CallContext, Error, Method, Source, Spec};

#[derive(Clone)]
pub(super) struct Table {
    /// As its source spells it, unless that may be data.
    pub name: String,
    /// Which sheet of a workbook, or table of a database, it is.
    pub part: Option<String>,
    /// What a reading setting can call it.
    pub aliases: Vec<String>,
    /// Where it is, for messages to its user.
    pub origin: String,
    /// Its file, and the text that it is named after.
    pub key: String,
    /// Why its file can no longer be read. All else is then as it last was.
    pub failure: Option<Error>,
    /// Of one row, or of the whole document.
    pub schema: Schema,
    pub large: bool,
    pub content: Content,
    /// What was guessed in reading it. They may quote its cells.
    pub warnings: Vec<String>,
    /// The same, each with the one column that it is about.
    pub column_warnings: Vec<(String, String)>,
    pub size: Size,
    pub conventions: Conventions,
    /// Columns with no value, whose type is therefore a guess.
    pub blank_columns: Vec<String>,
}

/// How a text table writes numbers and dates.
#[derive(Clone)]
pub(super) struct Conventions {
    /// None for a sheet.
    pub delimiter: Option<u8>,
    /// The cells of its header, or else of the first row, which was read as data.
    pub header: Result<Vec<String>, Vec<String>>,
    pub spellings: HashMap<String, Spelling>,
    /// What its own cells prove.
    pub proven: Reading,
    /// Whether a column could be read in more than one way.
    pub has_doubts: bool,
}

impl Default for Conventions {
    fn default() -> Self {
        Self {
            delimiter: None,
            header: Err(Vec::new()),
            spellings: HashMap::new(),
            proven: Reading::default(),
            has_doubts: false,
        }
    }
}

/// What a column's cells have that its type does not show.
#[derive(Clone, Default)]
pub(super) struct Spelling {
    /// A currency, or `%`.
    pub unit: Option<String>,
    /// There for durations.
    pub hour_digits: Option<usize>,
    /// There for dates.
    pub has_times: Option<bool>,
}

impl Spelling {
    pub fn is_shorter_than(&self, other: &Self) -> bool {
        self.hour_digits.is_some() && self.hour_digits < other.hour_digits
            || self.has_times.is_some() && self.has_times < other.has_times
    }
}

/// What all say, if they say anything.
pub(super) fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
    votes.next().filter(|first| votes.all(|other| other == *first))
}

impl Table {
    pub fn new(name: String, origin: String, schema: Schema, content: Content) -> Self {
        Self {
            name,
            part: None,
            aliases: Vec::new(),
            key: origin.clone(),
            failure: None,
            origin,
            schema,
            large: false,
            content,
            warnings: Vec::new(),
            column_warnings: Vec::new(),
            size: Size::default(),
            conventions: Conventions::default(),
            blank_columns: Vec::new(),
        }
    }

    /// A row's columns. A document has none.
    pub fn columns(&self) -> impl Iterator<Item = (&String, &Field)> {
        let row = match (&self.content, &self.schema.kind) {
            (Content::Rows(_), Kind::Object(row)) => Some(&row.fields),
            _ => None,
        };
        row.into_iter().flatten()
    }
}

#[derive(Clone)]
pub(super) enum Content {
    Rows(Arc<dyn Reader>),
    Document(Arc<Value>),
}

pub(super) trait Reader: Send + Sync {
    /// Nothing is read, and nothing is held open, until the stream is polled.
    fn rows(self: Arc<Self>, query: Query) -> Rows;

    /// All rows, with at least this column.
    fn column(self: Arc<Self>, _name: &str) -> Rows {
        self.rows(Query::default())
    }

    /// There if a call can find it changed since the run began, and still be answered.
    fn changing_file(&self) -> Option<&Path> {
        None
    }
}

impl Content {
    /// All of it. A document comes as one row.
    pub fn whole(&self) -> Rows {
        match self {
            Self::Rows(reader) => reader.clone().rows(Query::default()),
            Self::Document(value) => Batch::of(vec![Value::clone(value)]).into(),
        }
    }
}

/// The first `most` rows that pass a query's tests.
pub(super) fn passing(rows: Rows, query: Query, most: usize) -> Rows {
    let step = |(mut rows, query, mut left): (Rows, Query, usize)| async move {
        let batch = if left > 0 { rows.next().await? } else { return None };
        let batch = batch.map(|mut batch| {
            left -= batch.keep(&query, left);
            batch
        });
        Some((batch, (rows, query, left)))
    };
    Rows::from_batches(stream::unfold((rows, query, most), step))
}

/// A column's type.
pub(super) fn column(kinds: Vec<Kind>, format: Option<&str>, nullable: bool) -> Schema {
    let mut members: Vec<Schema> = kinds.into_iter().map(Schema::from).collect();
    for text in members.iter_mut().filter(|member| member.kind == Kind::String) {
        text.rules.extend(format.map(|format| ("format".into(), format.into())));
    }
    Schema::union(members.into_iter().chain(nullable.then(|| Kind::Null.into())))
}

/// The format of text that is an ISO date, or a date and a time.
pub(super) fn date_format(text: &str) -> Option<&'static str> {
    let fits = |pattern: &[u8]| {
        let same =
            |(want, have): (&u8, u8)| *want == have || *want == b'0' && have.is_ascii_digit();
        text.len() >= pattern.len() && pattern.iter().zip(text.bytes()).all(same)
    };
    match text.len() {
        10 => fits(b"0000-00-00").then_some("date"),
        19..=35 if fits(b"0000-00-00 00:00:00") => Some("sql-date-time"),
        19..=35 if fits(b"0000-00-00T00:00:00") => {
            let zoned = text[19..].contains(['Z', '+', '-']);
            Some(if zoned { "date-time" } else { "partial-date-time" })
        }
        _ => None,
    }
}

/// The format that all of a column's texts have had so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Format {
    #[default]
    Unseen,
    All(&'static str),
    Mixed,
}

impl Format {
    pub fn see(&mut self, text: &str) {
        if *self != Self::Mixed {
            self.join(date_format(text).map_or(Self::Mixed, Self::All));
        }
    }

    pub fn join(&mut self, other: Self) {
        *self = match (*self, other) {
            (Self::Unseen, known) | (known, Self::Unseen) => known,
            (own, other) if own == other => own,
            _ => Self::Mixed,
        };
    }

    pub fn name(self) -> Option<&'static str> {
        if let Self::All(name) = self { Some(name) } else { None }
    }
}

pub(super) struct Tables {
    pub spec: Spec,
    /// By the name of their method.
    pub contents: IndexMap<String, Result<Content, Error>>,
}

/// Each database's file, as a run first met it.
#[derive(Default)]
struct FirstVersions(Mutex<HashMap<PathBuf, Version>>);

impl FirstVersions {
    fn compare(&self, path: &Path, context: &CallContext) {
        let version = Version::of(path);
        if *lock(&self.0).entry(path.into()).or_insert(version) != version {
            context.warn(format!(
                "{} was written to during this run, so its reads may not agree with each other",
                path.display()
            ));
        }
    }
}

impl Source for Tables {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    async fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<Output, ApiError> {
        let content = self.contents[method.name()].as_ref();
        Ok(match content.map_err(|error| ApiError::fatal(error.clone()))? {
            Content::Rows(reader) => {
                if let Some(path) = reader.changing_file() {
                    context.shared::<FirstVersions>().compare(path, context);
                }
                reader.clone().rows(Query::read(method, &arguments)?).into()
            }
            Content::Document(value) => Value::clone(value).into(),
        })
    }

    fn is_stored_data(&self) -> bool {
        true
    }
}
