//! Rows that a trait's method gives, for a script to query.

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};

use super::Query;
use crate::ApiError;

type Open<Row> = dyn FnOnce(Query) -> BoxStream<'static, Result<Row, ApiError>> + Send;

/// What a `#[read]` method returns to be a table: scripts get an array, and may pass `where`,
/// `orderBy` and `limit` after the method's own arguments. standin applies those.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// use standin::{Live, Runner, Script, Table};
///
/// #[standin::data]
/// struct Visit {
///     day: u32,
/// }
///
/// #[standin::api]
/// trait Clinic {
///     #[read]
///     fn visits(&self, patient: u32) -> Table<Visit>;
/// }
///
/// struct Records;
///
/// impl Clinic for Records {
///     fn visits(&self, patient: u32) -> Table<Visit> {
///         Table::new((1..=9).map(move |day| Visit { day: day * patient }))
///     }
/// }
///
/// let script = Script::new("return api.visits(2, { where: { day: { gt: 10 } } }).length;");
/// let run = Runner::new(Live::new(ClinicApi, Records)).run(&script).await?;
/// assert_eq!(*run.value().expose(), 4);
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
pub struct Table<Row>(pub(super) Box<Open<Row>>);

impl<Row: Send + 'static> Table<Row> {
    /// A table of these rows.
    pub fn new(rows: impl IntoIterator<Item = Row, IntoIter: Send + 'static>) -> Self {
        let rows = stream::iter(rows).map(Ok);
        Self::from_query(move |_| rows)
    }

    /// A table that is read once the script's query is known, so that a database can use its indexes.
    ///
    /// The stream may have more rows than were asked for, in any order, since the query is applied
    /// to it again. Obey its `limit` only if you obey all the rest.
    pub fn from_query<S>(read: impl FnOnce(Query) -> S + Send + 'static) -> Self
    where
        S: Stream<Item = Result<Row, ApiError>> + Send + 'static,
    {
        Self(Box::new(|query| read(query).boxed()))
    }
}

impl<Row> std::fmt::Debug for Table<Row> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Table").finish_non_exhaustive()
    }
}
