//! All that passes between a script and its host. It is plain data, so a pipe can carry it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Batch;
use crate::{ApiError, Error, ErrorKind};

/// The outside world, as the sandbox knows it.
pub(crate) trait Link {
    /// Starts a request. An answer that is not ready comes from [`wait`](Self::wait).
    fn start(&mut self, id: u64, request: Request) -> Option<Outcome>;

    /// The next answer, or none once the clock reaches `until` or the run must stop.
    fn wait(&mut self, until: Option<f64>) -> Option<(u64, Outcome)>;

    /// After the script has ended: starts nothing more, and lets writes under way finish.
    fn wind_down(&mut self);

    /// Milliseconds since 1970.
    fn now(&mut self) -> f64;

    fn log(&mut self, line: String) -> Result<(), Fault>;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    /// `arguments` has an empty list for `undefined` and a list of one for a value.
    Call { method: usize, arguments: Vec<Vec<Value>> },
    /// More of the rows that the call with this id gave.
    Next { rows: u64 },
    /// The script needs no more of them.
    Close { rows: u64 },
}

pub(crate) type Outcome = Result<Reply, Fault>;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    Value(Value),
    Batch(Batch),
}

/// Why a call has no answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault(pub(crate) Box<FaultParts>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FaultParts {
    pub kind: ErrorKind,
    pub message: String,
    pub code: Option<String>,
    pub status: Option<u16>,
    /// For the host alone.
    #[serde(skip)]
    pub cause: Option<String>,
}

impl Fault {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(FaultParts {
            kind,
            message: message.into(),
            code: None,
            status: None,
            cause: None,
        }))
    }

    /// Whether it ends the run, whatever the script would catch.
    pub(crate) fn is_fatal(&self) -> bool {
        !matches!(self.0.kind, ErrorKind::Api | ErrorKind::Argument | ErrorKind::Value)
    }
}

impl From<ApiError> for Fault {
    fn from(ApiError { code, message, status, cause }: ApiError) -> Self {
        let kind = if code == super::api_error::UNKNOWN_OUTCOME {
            ErrorKind::UnknownOutcome
        } else {
            ErrorKind::Api
        };
        Self(Box::new(FaultParts { kind, message, code: Some(code), status, cause }))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::new(fault.0.kind, fault.0.message)
    }
}
