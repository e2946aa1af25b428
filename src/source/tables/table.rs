//! What every kind of source is turned into, and the source that serves it.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use crate::schema::{Kind, Schema};
use crate::source::{Arguments, Batch, Output, Query, Rows};
use crate::{ApiError, CallContext, Method, Source, Spec};

pub(super) struct Table {
    /// As its source spells it.
    pub name: String,
    /// Where it is, for messages to its user.
    pub origin: String,
    /// Of one row, or of the whole document.
    pub schema: Schema,
    pub large: bool,
    pub content: Content,
    /// What was guessed in reading it. They may quote its cells.
    pub warnings: Vec<String>,
    /// The same, each with the one column that it is about.
    pub column_warnings: Vec<(String, String)>,
}

#[derive(Clone)]
pub(super) enum Content {
    Rows(Arc<dyn Reader>),
    Document(Arc<Value>),
}

pub(super) trait Reader: Send + Sync {
    /// Nothing is read, and nothing is held open, until the stream is polled.
    fn rows(self: Arc<Self>, query: Query) -> Rows;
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
    pub contents: IndexMap<String, Content>,
}

impl Source for Tables {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    async fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        _: &CallContext,
    ) -> Result<Output, ApiError> {
        Ok(match &self.contents[method.name()] {
            Content::Rows(reader) => reader.clone().rows(Query::read(method, &arguments)?).into(),
            Content::Document(value) => Value::clone(value).into(),
        })
    }

    fn is_stored_data(&self) -> bool {
        true
    }
}
