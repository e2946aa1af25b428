//! Files and databases as an API. Only names, types and nullability go into its spec.

mod assemble;
mod blocks;
mod decode;
mod find;
mod input;
mod job;
mod json;
mod kept;
mod labels;
mod memo;
mod packed;
mod parallel;
#[cfg(feature = "parquet")]
mod parquet;
mod pin;
mod place;
#[cfg(feature = "postgres")]
mod postgres;
mod reading;
mod renew;
mod reveal;
mod scan;
mod sink;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
#[cfg(feature = "sqlite")]
mod sqlite;
mod stack;
mod table;
mod text;
mod words;
#[cfg(feature = "xlsx")]
mod workbook;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use crate::{Error, ErrorKind, Limits, Live, Result, Spec};
pub use json::{shape_of, shape_of_input};
use place::Place;
pub use reading::{DateOrder, Decimal, Reading};
use table::Table;

/// CSV, TSV, JSON, JSON Lines, xlsx, xls, ods, Parquet and SQLite files, folders of them, and Postgres databases.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// let live = standin::source::Data::new("examples/data/sales.csv").open().await?;
/// assert!(live.spec().typescript().contains("sales(query?: Query<Sale>): Rows<Sale>;"));
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
#[derive(Clone)]
pub struct Data {
    places: Vec<Place>,
    name: Option<String>,
    reading: Reading,
    /// Each for the files or sheets of one name.
    own_readings: Vec<(String, Reading)>,
    reveal: Vec<String>,
    never_reveal: Vec<String>,
    pins: Vec<Spec>,
    memory: usize,
    /// The bytes of rows that its tables hold in memory.
    kept: Arc<AtomicUsize>,
    memos: Option<Arc<Path>>,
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

impl Data {
    /// A file, a folder, a pattern such as `in/*.csv`, or a `postgres://` URL. `book.xlsx#Orders` is one sheet.
    pub fn new(place: impl AsRef<Path>) -> Self {
        Self::of(Place::at(None, place.as_ref()))
    }

    /// One table, `api.<name>()`, whatever its file is called.
    ///
    /// The files of a pattern or a folder are stacked in order of name. Their columns are matched by
    /// name, and `sourceFile` has the name of each row's file.
    ///
    /// ```
    /// # tokio::runtime::Runtime::new().unwrap().block_on(async {
    /// let live = standin::source::Data::table("orders", "examples/monthly/orders-*.csv").open().await?;
    /// assert!(live.spec().typescript().contains("sourceFile: string;"));
    /// # Ok::<(), standin::Error>(()) }).unwrap();
    /// ```
    pub fn table(name: &str, place: impl AsRef<Path>) -> Self {
        Self::of(Place::at(Some(name), place.as_ref()))
    }

    /// The same for a file's content, such as an upload. It can be in any format but SQLite.
    pub fn table_in(name: &str, content: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self::of(Place::in_memory(name, bytes::Bytes::from_owner(content)))
    }

    fn of(place: Place) -> Self {
        Self {
            places: vec![place],
            name: Default::default(),
            reading: Default::default(),
            own_readings: Default::default(),
            reveal: Default::default(),
            never_reveal: Default::default(),
            pins: Default::default(),
            memory: Limits::default().memory,
            kept: Default::default(),
            memos: Default::default(),
            progress: Default::default(),
        }
    }

    /// One more, with the same settings.
    pub fn and(self, place: impl AsRef<Path>) -> Self {
        self.and_those_of(Self::new(place))
    }

    /// The files and tables of `other` too, with this one's settings.
    pub fn and_those_of(mut self, other: Data) -> Self {
        self.places.extend(other.places);
        self
    }

    /// Whether it reads this file, or would once the file is there.
    pub fn includes(&self, file: impl AsRef<Path>) -> bool {
        self.places.iter().any(|place| place.includes(file.as_ref()))
    }

    /// Puts its methods under `api.<name>`.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(crate::schema::names::method_name(name)), ..self }
    }

    /// Settles what a text table leaves open.
    pub fn reading(self, reading: Reading) -> Self {
        Self { reading, ..self }
    }

    /// The same for one file or sheet, over what [`reading`](Self::reading) says.
    ///
    /// `table` is the name of a file, a sheet or a method, and `*` in it stands for any text. It is an error if nothing has it.
    pub fn reading_for(mut self, table: impl Into<String>, reading: Reading) -> Self {
        self.own_readings.push((table.into(), reading));
        self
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

    /// The limits that scripts will run under. They decide which tables are too large for an array,
    /// and the tables that are kept in memory for lookups take no more than one script may.
    pub fn limits(self, limits: &Limits) -> Self {
        Self { memory: limits.memory, ..self }
    }

    /// Keeps the shape of each file of 1 MB or more in this folder, so that the next process need not
    /// go through the file to find it. No value is kept, and the folder can be emptied at any time.
    pub fn cache_shapes_in(self, folder: impl AsRef<Path>) -> Self {
        Self { memos: Some(folder.as_ref().into()), ..self }
    }

    /// Calls `listener` now and then while a file is read.
    pub fn on_progress(self, listener: impl Fn(Loading<'_>) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(listener)), ..self }
    }

    /// Reads its shape. [`Live::warnings`] has what had to be guessed.
    ///
    /// Each run has the files as they are when it begins: once one has changed, they are read afresh.
    pub async fn open(&self) -> Result<Live> {
        let identities: Vec<String> = self.places.iter().map(Place::identity).collect();
        Ok(renew::open(self).await?.identity(&identities.join(", ")))
    }

    /// The method that a file, sheet or table of this name gets.
    fn method_name(&self, table: &str) -> String {
        let name = crate::schema::names::method_name(table);
        self.name.as_ref().map_or(name.clone(), |group| format!("{group}.{name}"))
    }

    /// Whether its rows would not fit in a script's memory.
    fn is_large(&self, size: Size) -> bool {
        size.in_sandbox() > self.memory as u64 / 10 * 7
    }

    /// Whether they would leave no room for a copy, such as `map` and `sort` make.
    fn is_crowding(&self, size: Size) -> bool {
        size.in_sandbox() > self.memory as u64 / 10 * 4
    }

    fn allowance(&self) -> kept::Allowance {
        kept::Allowance { most: self.memory, used: self.kept.clone() }
    }
}

/// How much a table holds.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
struct Size {
    rows: u64,
    cells: u64,
    texts: u64,
    text_bytes: u64,
}

impl Size {
    /// The bytes that its rows take in the engine.
    fn in_sandbox(self) -> u64 {
        [(self.rows, 96), (self.cells, 16), (self.texts, 32), (self.text_bytes, 1)]
            .iter()
            .fold(0, |sum, (count, each)| sum.saturating_add(count.saturating_mul(*each)))
    }

    fn add(&mut self, other: Self) {
        self.rows = self.rows.saturating_add(other.rows);
        self.cells = self.cells.saturating_add(other.cells);
        self.texts = self.texts.saturating_add(other.texts);
        self.text_bytes = self.text_bytes.saturating_add(other.text_bytes);
    }
}

/// What a place holds, and what its user should know of how it was read.
#[derive(Clone, Default)]
struct Found {
    tables: Vec<Table>,
    warnings: Vec<String>,
}

impl Found {
    fn of(table: Table) -> Self {
        Self { tables: vec![table], warnings: Vec::new() }
    }

    fn add(&mut self, other: Self) {
        self.tables.extend(other.tables);
        self.warnings.extend(other.warnings);
    }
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
