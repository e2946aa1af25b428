//! Files and databases as an API. Only names, types and nullability go into its spec.

mod assemble;
mod decode;
mod find;
mod json;
mod pin;
#[cfg(feature = "postgres")]
mod postgres;
mod reveal;
mod scan;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
#[cfg(feature = "sqlite")]
mod sqlite;
mod table;
mod text;
mod words;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::{Error, ErrorKind, Limits, Live, Result, Spec};
pub use json::{shape_of, shape_of_input};
use table::Table;

/// CSV, TSV, JSON, JSON Lines, xlsx and SQLite files, folders of them, and Postgres databases.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// let live = standin::source::Data::new("examples/data/sales.csv").open().await?;
/// assert!(live.spec().typescript().contains("sales(query?: Query<Sale>): Rows<Sale>;"));
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
#[derive(Clone)]
pub struct Data {
    places: Vec<PathBuf>,
    name: Option<String>,
    reading: Reading,
    reveal: Vec<String>,
    never_reveal: Vec<String>,
    pins: Vec<Spec>,
    memory: usize,
    progress: Option<Arc<Progress>>,
}

type Progress = dyn Fn(Loading<'_>) + Send + Sync;

/// How far the reading of a shape has got.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Loading<'a> {
    /// The file.
    pub path: &'a Path,
    /// Bytes read.
    pub done: u64,
    /// Its size.
    pub total: u64,
}

/// How text tables are read. What is not set is worked out from the file.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Reading {
    /// A label such as `utf-8`, `windows-1252` or `shift_jis`.
    pub encoding: Option<String>,
    /// What stands between cells.
    pub delimiter: Option<char>,
    /// What stands before a number's fraction.
    pub decimal: Option<Decimal>,
    /// How `03/04/2024` is read.
    pub dates: Option<DateOrder>,
    /// The line of the header, from 1, or 0 if there is none.
    pub header_row: Option<u64>,
}

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decimal {
    /// `1,200.50`
    Point,
    /// `1.200,50`
    Comma,
}

/// The order of a date's day and month.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DateOrder {
    /// Day first.
    Dmy,
    /// Month first.
    Mdy,
}

impl Data {
    /// A file, a folder, or a `postgres://` URL.
    pub fn new(place: impl AsRef<Path>) -> Self {
        let places = vec![place.as_ref().to_owned()];
        let memory = Limits::default().memory;
        Self {
            places,
            name: Default::default(),
            reading: Default::default(),
            reveal: Default::default(),
            never_reveal: Default::default(),
            pins: Default::default(),
            memory,
            progress: Default::default(),
        }
    }

    /// One more, with the same settings.
    pub fn and(mut self, place: impl AsRef<Path>) -> Self {
        self.places.push(place.as_ref().to_owned());
        self
    }

    /// Puts its methods under `api.<name>`.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(crate::schema::names::method_name(name)), ..self }
    }

    /// Settles what a text table leaves open.
    pub fn reading(self, reading: Reading) -> Self {
        Self { reading, ..self }
    }

    /// Puts the distinct values of `METHOD.COLUMN` into the spec, **where a model sees them**.
    ///
    /// It takes lists and patterns too: `orders.status,country`, `*.status`.
    pub fn reveal(mut self, column: impl Into<String>) -> Self {
        self.reveal.push(column.into());
        self
    }

    /// Makes it an error to [reveal](Self::reveal) a column of the tables whose methods fit this pattern.
    pub fn never_reveal(mut self, methods: impl Into<String>) -> Self {
        self.never_reveal.push(methods.into());
        self
    }

    /// Takes types and descriptions from the methods of `spec` that have the same names.
    pub fn pin(mut self, spec: Spec) -> Self {
        self.pins.push(spec);
        self
    }

    /// The limits that scripts will run under. They decide which tables are too large for an array.
    pub fn limits(self, limits: &Limits) -> Self {
        Self { memory: limits.memory, ..self }
    }

    /// Calls `listener` now and then while a file is read.
    pub fn on_progress(self, listener: impl Fn(Loading<'_>) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(listener)), ..self }
    }

    /// Reads its shape. [`Live::warnings`] has what had to be guessed.
    pub async fn open(&self) -> Result<Live> {
        let mut tables = Vec::new();
        let mut warnings = Vec::new();
        for place in &self.places {
            let mut found = find::tables(self, place).await?;
            tables.append(&mut found.tables);
            warnings.append(&mut found.warnings);
        }
        let identity = |place: &PathBuf| match url::Url::parse(&place.to_string_lossy())
            .ok()
            .filter(url::Url::has_host)
        {
            Some(url) => {
                format!("{}://{}{}", url.scheme(), url.host_str().unwrap_or_default(), url.path())
            }
            None => place
                .canonicalize()
                .map_or_else(|_| "a database".into(), |it| it.display().to_string()),
        };
        let identity = self.places.iter().map(identity).collect::<Vec<_>>().join(", ");
        Ok(assemble::live(self, tables, warnings).await?.identity(&identity))
    }

    /// The method that a file, sheet or table of this name gets.
    fn method_name(&self, table: &str) -> String {
        let name = crate::schema::names::method_name(table);
        self.name.as_ref().map_or(name.clone(), |group| format!("{group}.{name}"))
    }

    /// Whether rows would crowd a script out of its memory. The sizes are the engine's.
    fn is_large(&self, size: Size) -> bool {
        let bytes = size.rows * 96 + size.cells * 16 + size.texts * 32 + size.text_bytes;
        bytes > self.memory as u64 / 10 * 7
    }
}

/// How much a table holds.
#[derive(Clone, Copy, Default)]
struct Size {
    rows: u64,
    cells: u64,
    texts: u64,
    text_bytes: u64,
}

/// What a place holds, and what its user should know of how it was read.
#[derive(Default)]
struct Found {
    tables: Vec<Table>,
    warnings: Vec<String>,
}

/// Its message names lines and columns, and never a value.
fn unreadable(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Source, format!("cannot read {}: {why}", path.display()))
}

impl std::fmt::Debug for Data {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // A place may be a URL with a password.
        f.debug_struct("Data").field("name", &self.name).finish_non_exhaustive()
    }
}
