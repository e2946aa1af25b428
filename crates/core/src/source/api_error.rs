//! How a method fails.

use std::error::Error;
use std::fmt;

use serde_json::Value;

use crate::{ErrorKind, Remedy, WriteOutcome};

const UNKNOWN_OUTCOME: &str = "unknown_outcome";

/// A method's failure: a part that the script can catch, and a cause that only the host sees.
///
/// Any error converts with `?`. Its text becomes the cause, and the script sees the code
/// `internal`, so a connection string or a query in it stays out of the sandbox. Such an error does
/// not say whether a write happened, so from a write it stops the run: see [`WriteOutcome`].
///
/// ```
/// use standin::ApiError;
///
/// fn quantity(text: &str) -> Result<u32, ApiError> {
///     match text.parse()? {
///         0 => Err(ApiError::new("sold_out", "none are left")),
///         some => Ok(some),
///     }
/// }
///
/// assert_eq!(quantity("0").unwrap_err().code(), "sold_out");
/// assert_eq!(quantity("x").unwrap_err().code(), "internal");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct ApiError(pub(crate) Box<Parts>);

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Parts {
    /// What the run fails as, if the script does not catch it.
    pub kind: ErrorKind,
    pub code: String,
    pub message: String,
    pub status: Option<u16>,
    pub cause: Option<String>,
    pub remedy: Option<Remedy>,
    pub outcome: Option<WriteOutcome>,
    /// Whether it was some other error, which nobody has looked at.
    pub is_converted: bool,
    /// What an applied write gave, for its compensation alone.
    pub result: Option<Value>,
}

impl ApiError {
    /// An error that a script sees as `error.code` and `error.message`. From a write, it says that nothing changed.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        let code = code.into();
        let is_unknown = code == UNKNOWN_OUTCOME;
        Self(Box::new(Parts {
            kind: if is_unknown { ErrorKind::UnknownOutcome } else { ErrorKind::Api },
            code,
            message: message.into(),
            status: None,
            cause: None,
            remedy: None,
            outcome: is_unknown.then_some(WriteOutcome::Unknown),
            is_converted: false,
            result: None,
        }))
    }

    /// For a write that may or may not have happened. No script can catch it: the run stops until a person has found out.
    pub fn unknown_outcome(message: impl Into<String>) -> Self {
        Self::new(UNKNOWN_OUTCOME, message)
    }

    /// For arguments that cannot be sent. A script sees an `ArgumentError`.
    pub fn invalid_argument(message: impl Into<String>) -> Self {
        let mut error = Self::new("argument", message).with_outcome(WriteOutcome::NotSent);
        error.0.kind = ErrorKind::Argument;
        error
    }

    /// For a source that cannot go on, such as a file that has become unreadable. No script can
    /// catch it: the run fails with this error's message and remedy.
    pub fn fatal(cause: crate::Error) -> Self {
        let mut error = Self::new("fatal", cause.problem().expose());
        error.0.kind = if cause.kind().is_catchable() { ErrorKind::Source } else { cause.kind() };
        error.0.remedy = cause.remedy().cloned();
        error.0.is_converted = true;
        error
    }

    /// For a call that was made, and whose result cannot be used. `why` follows the words "its result".
    pub fn unusable_result(why: &str) -> Self {
        let mut error =
            Self::new("value", format!("its result {why}")).with_outcome(WriteOutcome::Applied);
        error.0.kind = ErrorKind::Value;
        error
    }

    /// For data that cannot be used as the script asks.
    pub(crate) fn unfit_data(message: String) -> Self {
        let mut error = Self::new("value", message);
        error.0.kind = ErrorKind::Value;
        error
    }

    /// Adds detail for the host. It shows in the run's error if the script does not catch this one.
    pub fn with_cause(mut self, cause: impl fmt::Display) -> Self {
        self.0.cause = Some(cause.to_string());
        self
    }

    /// Adds an HTTP status, which a script sees as `error.status`.
    pub fn with_status(mut self, status: u16) -> Self {
        self.0.status = Some(status);
        self
    }

    /// Says what became of the call, if it was a write. For a read it changes nothing.
    pub fn with_outcome(mut self, outcome: WriteOutcome) -> Self {
        self.0.outcome = Some(outcome);
        self
    }

    #[doc(hidden)]
    pub fn with_result(mut self, result: Value) -> Self {
        self.0.result = Some(result);
        self
    }

    /// The code that the script sees.
    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// The message that the script sees.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The HTTP status that the script sees, if there is one.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// What only the host sees, such as the text of a converted error.
    pub fn cause(&self) -> Option<&str> {
        self.0.cause.as_deref()
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.message(), self.code())
    }
}

impl fmt::Debug for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApiError")
            .field("code", &self.0.code)
            .field("message", &self.0.message)
            .field("status", &self.0.status)
            .field("cause", &self.0.cause)
            .finish()
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> From<E> for ApiError {
    fn from(error: E) -> Self {
        let error = error.into();
        let chain = std::iter::successors(Some(&*error as &dyn Error), |&error| error.source());
        let texts: Vec<String> = chain.take(16).map(ToString::to_string).collect();
        let mut converted = Self::new("internal", "the method failed").with_cause(texts.join(": "));
        converted.0.is_converted = true;
        converted
    }
}

impl From<ApiError> for crate::Error {
    fn from(ApiError(parts): ApiError) -> Self {
        Self::new(parts.kind, parts.message).with_remedy(parts.remedy)
    }
}
