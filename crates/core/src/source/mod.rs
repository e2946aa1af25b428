//! What answers a script's calls. Traits, closures, tables, OpenAPI, MCP and toolkits are all a [`Source`].

mod api_call;
mod api_error;
mod context;
pub mod declare;
mod document;
mod error_codes;
mod finite;
mod handler;
mod implementation;
mod lenient;
mod long_ids;
mod outcome;
mod periods;
mod query;
pub mod returned;
mod rows;
pub(crate) mod summary;
mod table;

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

pub use api_call::ApiCall;
pub use api_error::ApiError;
pub use context::{CallContext, Caller, RunContext, RunSetup};
pub use document::{Container, Document, Piece};
pub use error_codes::{ErrorCode, ErrorCodes};
pub use handler::{Handler, Handlers};
pub use implementation::{Api, Implementation, idempotency_key};
pub(crate) use lenient::coerce;
pub(crate) use long_ids::rounded_id;
pub use long_ids::{Longest, long_id, restore_long_ids};
pub use outcome::WriteOutcome;
pub use periods::Span;
pub use query::{Choices, DateForm, Query, Test, compare};
pub use rows::{Batch, Rows, Shortcuts};
pub use summary::{DatePart, Fold, Group, Groups, Key, MAX_GROUPS, Measure, Summary};
pub use table::Table;

use crate::{Method, Spec};

/// A call's arguments by name. One that the script left out is absent.
pub type Arguments = Map<String, Value>;

/// A call that does nothing until it is polled.
pub type Call = BoxFuture<'static, Result<Output, ApiError>>;

/// An API's shape, and what answers its calls.
///
/// Implement it when the methods are known only at run time, or to stream a table's rows; otherwise
/// a trait or a [`Handler`] is shorter. Validation, rules, approval and the journal come before
/// [`call`](Self::call), so a source has only its own work to do.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// use standin::serde_json::json;
/// use standin::source::{Arguments, Output};
/// use standin::{ApiError, CallContext, Effect, Live, Method, Runner, Script, Source, Spec};
///
/// struct Settings;
///
/// impl Source for Settings {
///     fn spec(&self) -> Spec {
///         let methods = ["region", "currency"].map(|name| Method::new(name, Effect::Read));
///         Spec::new(None, methods.into(), Default::default())
///     }
///
///     async fn call(&self, method: &Method, _: Arguments, _: &CallContext) -> Result<Output, ApiError> {
///         Ok(json!(if method.name() == "region" { "EU" } else { "EUR" }).into())
///     }
/// }
///
/// let run = Runner::new(Live::from_source(Settings)).run(&Script::new("return api.currency();")).await?;
/// assert_eq!(*run.value().expose(), "EUR");
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
pub trait Source: Send + Sync + 'static {
    /// Its methods. It is asked once. **A model sees all of it**, so keep real data out.
    fn spec(&self) -> Spec;

    /// Refuses arguments that keep to the schema and still cannot be sent, before anyone is asked
    /// to approve them. It may be asked twice, and about a call that is then denied, so it must
    /// look at nothing but the arguments.
    fn validate(&self, method: &Method, arguments: &Arguments) -> Result<(), ApiError> {
        _ = (method, arguments);
        Ok(())
    }

    /// Makes one call. `method` is as [`spec`](Self::spec) has it, whatever it has been named since.
    ///
    /// The error of a write must say truly what became of it: see [`WriteOutcome`].
    fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        context: &CallContext,
    ) -> impl Future<Output = Result<Output, ApiError>> + Send;

    /// Signs in for a method if need be, so that a model is not asked for a script that could not run.
    /// It must call none of the API's methods.
    ///
    /// An error of the kind `Config` says that this method lacks credentials, and its message is what it
    /// needs, such as "a bearer token". Any other says that the source cannot be used at all.
    fn check_credentials(&self, method: &Method) -> impl Future<Output = crate::Result<()>> + Send {
        _ = method;
        std::future::ready(Ok(()))
    }

    /// Whether its reads give stored data and cost nothing else. After a run, such a source may be
    /// read again, to warn of a value that the script looked for and the data never holds.
    fn is_stored_data(&self) -> bool {
        false
    }
}

/// What a call gives.
#[non_exhaustive]
pub enum Output {
    /// One value.
    Value(Value),
    /// The rows of a [table](Spec::table), read only as the script asks for them.
    Rows(Rows),
    /// One large value.
    #[doc(hidden)]
    Document(Document),
}

impl Output {
    /// With a value in the place of a document, for whatever must look into it.
    #[doc(hidden)]
    pub fn parsed(self) -> Result<Self, ApiError> {
        let Self::Document(document) = self else { return Ok(self) };
        let unusable = |why| ApiError::unusable_result(&format!("is not JSON: {why}"));
        document.parse().map(Self::Value).map_err(unusable)
    }

    /// A Rust value. It is an error if JSON would change it, as it would a NaN.
    pub fn of<T: serde::Serialize>(result: &T) -> Result<Self, ApiError> {
        let value = serde_json::to_value(result);
        let why = match (finite::check(result), value) {
            (Ok(()), Ok(value)) => return Ok(Self::Value(value)),
            (Err(why), Ok(rest)) => return Err(ApiError::unusable_result(&why).with_result(rest)),
            (Err(why), Err(_)) => why,
            (Ok(()), Err(why)) => format!("is not JSON: {why}"),
        };
        Err(ApiError::unusable_result(&why))
    }
}

impl From<Value> for Output {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Rows> for Output {
    fn from(rows: Rows) -> Self {
        Self::Rows(rows)
    }
}

impl std::fmt::Debug for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Output").finish_non_exhaustive()
    }
}
