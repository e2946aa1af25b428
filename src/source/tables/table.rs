//! What every kind of source is turned into, and the source that serves it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use standin_core::lock;
use standin_core::source::{Document, Group, Shortcuts, Summary};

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
    Document(Document),
}

pub(super) trait Reader: Send + Sync {
    /// Nothing is read, and nothing is held open, until the stream is polled.
    ///
    /// Its rows have at least these columns, and with none given they have all.
    fn rows(self: Arc<Self>, query: Query, columns: Option<&[String]>) -> Rows;

    /// A row for each group: its keys, its count and its measures. The query has only tests.
    /// None if the rows must be read for that.
    fn groups(self: Arc<Self>, _query: Query, _summary: Summary) -> Option<Rows> {
        None
    }

    /// There if a call can find it changed since the run began, and still be answered.
    fn changing_file(&self) -> Option<&Path> {
        None
    }
}

/// Whether a reading needs this column, to give it or to choose and sort the rows.
pub(super) fn is_needed(column: &str, query: &Query, wanted: Option<&[String]>) -> bool {
    wanted.is_none_or(|wanted| wanted.iter().any(|it| it == column))
        || query.tests.iter().any(|(tested, _)| tested == column)
        || query.order.iter().any(|(sorted, _)| sorted == column)
}

/// The places of those columns. There is at least one, for the rows to be counted by.
pub(super) fn needed_places<'c>(
    all: impl ExactSizeIterator<Item = &'c String>,
    query: &Query,
    wanted: Option<&[String]>,
) -> Vec<usize> {
    let first = 0..all.len().min(1);
    let needed = all.enumerate().filter(|(_, name)| is_needed(name, query, wanted));
    let places: Vec<usize> = needed.map(|(place, _)| place).collect();
    if places.is_empty() { first.collect() } else { places }
}

/// Those of [`Reader::groups`]. Their names mean nothing.
pub(super) fn group_columns(summary: &Summary) -> Vec<String> {
    vec![String::new(); summary.keys.len() + 1 + summary.measures.len()]
}

/// One call of a table's method.
struct Asked {
    reader: Arc<dyn Reader>,
    query: Query,
}

impl Shortcuts for Asked {
    fn with_columns(&self, columns: &[String]) -> Rows {
        self.reader.clone().rows(self.query.clone(), Some(columns))
    }

    fn groups(
        &self,
        summary: &Summary,
    ) -> Option<BoxFuture<'static, Result<Vec<Group>, ApiError>>> {
        let mut query = Some(self.query.clone()).filter(|it| it.limit.is_none())?;
        query.order.clear();
        let mut rows = self.reader.clone().groups(query, summary.clone())?;
        let summary = summary.clone();
        Some(Box::pin(async move {
            let mut groups = Vec::new();
            let mut bytes = 0;
            while let Some(batch) = rows.next().await {
                let mut cells = batch?.cells.into_iter();
                while cells.len() > 0 {
                    let group = Group {
                        keys: cells.by_ref().take(summary.keys.len()).collect(),
                        rows: cells.next().and_then(|count| count.as_u64()).unwrap_or(0),
                        measures: cells.by_ref().take(summary.measures.len()).collect(),
                    };
                    bytes += group.bytes();
                    groups.push(group);
                }
                summary.expect_room(groups.len(), bytes)?;
            }
            Ok(groups)
        }))
    }
}

impl Content {
    /// All of it. A document comes as one row.
    pub fn whole(&self) -> Rows {
        match self {
            Self::Rows(reader) => reader.clone().rows(Query::default(), None),
            Self::Document(document) => {
                let row = document.parse().map(|value| Batch::of(vec![value]));
                let unusable = |why| ApiError::unusable_result(&format!("is not JSON: {why}"));
                Rows::from_batches(stream::iter([row.map_err(unusable)]))
            }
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
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(into = "Option<&str>")]
pub(super) enum Format {
    #[default]
    Unseen,
    All(&'static str),
    Mixed,
}

impl From<Format> for Option<&str> {
    fn from(format: Format) -> Self {
        (format != Format::Unseen).then(|| format.name().unwrap_or_default())
    }
}

impl<'de> Deserialize<'de> for Format {
    fn deserialize<D: serde::Deserializer<'de>>(stored: D) -> Result<Self, D::Error> {
        const ALL: [&str; 5] = ["byte", "date", "date-time", "partial-date-time", "sql-date-time"];
        let known =
            |name: String| ALL.into_iter().find(|it| *it == name).map_or(Self::Mixed, Self::All);
        Ok(Option::deserialize(stored)?.map_or(Self::Unseen, known))
    }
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
                let query = Query::read(method, &arguments)?;
                let rows = reader.clone().rows(query.clone(), None);
                rows.with_shortcuts(Asked { reader: reader.clone(), query }).into()
            }
            Content::Document(document) => match document.container() {
                Some(_) => Output::Document(document.clone()),
                None => Output::Document(document.clone()).parsed()?,
            },
        })
    }

    fn is_stored_data(&self) -> bool {
        true
    }
}
