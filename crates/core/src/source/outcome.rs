//! What became of a write.

use serde::{Deserialize, Serialize};

use crate::ApiError;

/// What became of a write. A script can catch the error of one that was not sent or was rejected,
/// and try again. Any other error ends its run, since trying again could do it twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WriteOutcome {
    /// It never left.
    NotSent,
    /// It was refused, and changed nothing.
    Rejected,
    /// It happened, whether or not its answer can be used.
    Applied,
    /// It may or may not have happened.
    Unknown,
}

impl WriteOutcome {
    /// The outcome of a write that gave this error. The first of these that fits decides:
    ///
    /// | The error | Outcome |
    /// |---|---|
    /// | has [`with_outcome`](ApiError::with_outcome) | that one |
    /// | has the status 307, 308, or 4xx but for 408 and 499 | rejected |
    /// | has any other status | unknown |
    /// | was made with [`ApiError::new`] | rejected |
    /// | was converted from another error, as `?` does | unknown |
    pub fn of_error(error: &ApiError) -> Self {
        match (error.0.outcome, error.0.status) {
            (Some(outcome), _) => outcome,
            // Someone gave up waiting, which says nothing of the work itself.
            (None, Some(408 | 499)) => Self::Unknown,
            (None, Some(307 | 308 | 400..=499)) => Self::Rejected,
            (None, Some(_)) => Self::Unknown,
            (None, None) if error.0.is_converted => Self::Unknown,
            (None, None) => Self::Rejected,
        }
    }
}
