//! A user's own error type, with codes that scripts can tell apart.

use crate::ApiError;

/// An error whose variants have codes. Derive it, and return the error from a trait's methods as before.
///
/// | On a variant | A script sees | From a write |
/// |---|---|---|
/// | `#[code]` | the variant's name in snake_case as `error.code`, and its `Display` as `error.message` | nothing has changed |
/// | `#[code("gone")]` | that code | nothing has changed |
/// | `#[code(unknown_outcome)]`, `#[code("timeout", unknown_outcome)]` | the code, from a read | the run stops until a person has found out |
/// | `#[code(transparent)]` | what its one field says, which has `ErrorCodes` too | the same |
/// | nothing | the code `internal`, and none of its text | the run stops until a person has found out |
///
/// The codes are in the `.d.ts`, each with its variant's doc comment.
///
/// ```
/// #[derive(Debug, standin::ErrorCodes)]
/// enum PayError {
///     /// The account has been closed.
///     #[code]
///     AccountClosed,
///     /// The bank did not answer.
///     #[code(unknown_outcome)]
///     NoAnswer,
/// }
/// # impl std::fmt::Display for PayError {
/// #     fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { write!(f, "{self:?}") }
/// # }
///
/// #[standin::api]
/// trait Bank {
///     #[write]
///     async fn pay(&self, cents: u64) -> Result<(), PayError>;
/// }
///
/// assert!(BankApi::spec().typescript().contains("account_closed"));
/// ```
pub trait ErrorCodes {
    /// All that it can have.
    fn codes() -> Vec<ErrorCode>;

    /// What a script is told. A trait's methods use this unasked; in a closure, `?` would lose the code.
    fn into_api_error(self) -> ApiError;
}

impl<E: ErrorCodes> ErrorCodes for Box<E> {
    fn codes() -> Vec<ErrorCode> {
        E::codes()
    }

    fn into_api_error(self) -> ApiError {
        (*self).into_api_error()
    }
}

/// One code of an [`ErrorCodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ErrorCode {
    code: &'static str,
    doc: &'static str,
    is_unknown_outcome: bool,
}

impl ErrorCode {
    /// A code, and what it means. **A model sees both.**
    pub const fn new(code: &'static str, doc: &'static str) -> Self {
        Self { code, doc, is_unknown_outcome: false }
    }

    /// Says that a write which fails with it may still have happened.
    pub const fn unknown_outcome(self) -> Self {
        Self { is_unknown_outcome: true, ..self }
    }

    /// An error with this code. A script sees the message.
    pub fn error(&self, message: impl Into<String>) -> ApiError {
        let error = ApiError::new(self.code, message);
        match self.is_unknown_outcome {
            true => error.with_outcome(crate::WriteOutcome::Unknown),
            false => error,
        }
    }

    pub(crate) fn tag(code: &str) -> String {
        format!("@throws {{code: {code:?}}}")
    }

    /// Its line in a method's doc.
    pub(super) fn line(&self, is_write: bool) -> String {
        let mut words = vec![Self::tag(self.code)];
        words.extend(self.doc.split_whitespace().map(str::to_owned));
        if is_write && self.is_unknown_outcome {
            words.push("(outcome unknown: it ends the run, and cannot be caught)".into());
        }
        words.join(" ")
    }
}
