//! How a method fails.

use std::error::Error;
use std::fmt;

pub(super) const UNKNOWN_OUTCOME: &str = "unknown_outcome";

/// A method's failure: a part that the script can catch, and a cause that only the host sees.
///
/// Any error converts with `?`. Its text becomes the cause, and the script sees the code
/// `internal`, so a connection string or a query in it stays out of the sandbox.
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiError {
    pub(super) code: String,
    pub(super) message: String,
    pub(super) status: Option<u16>,
    pub(super) cause: Option<String>,
}

impl ApiError {
    /// An error that a script sees as `error.code` and `error.message`.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), status: None, cause: None }
    }

    /// For a write that may or may not have happened. No script can catch it: the run stops until a person has found out.
    pub fn unknown_outcome(message: impl Into<String>) -> Self {
        Self::new(UNKNOWN_OUTCOME, message)
    }

    /// Adds detail for the host. It shows in the run's error if the script does not catch this one.
    pub fn with_cause(mut self, cause: impl fmt::Display) -> Self {
        self.cause = Some(cause.to_string());
        self
    }

    /// Adds an HTTP status, which a script sees as `error.status`.
    pub fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }

    /// The code that the script sees.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// The message that the script sees.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.message, self.code)
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> From<E> for ApiError {
    fn from(error: E) -> Self {
        let error = error.into();
        let chain = std::iter::successors(Some(&*error as &dyn Error), |&error| error.source());
        let texts: Vec<String> = chain.take(16).map(ToString::to_string).collect();
        Self::new("internal", "the method failed").with_cause(texts.join(": "))
    }
}
