//! Why a call has no answer, as the sandbox is told and as the journal keeps it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Mistake;
use crate::{ApiError, Effect, Error, ErrorKind, Method, Remedy, WriteOutcome};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault(pub Box<FaultParts>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FaultParts {
    pub kind: ErrorKind,
    pub message: String,
    pub code: Option<String>,
    pub status: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// What became of the call, if it is a write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub write: Option<WriteOutcome>,
    #[serde(skip)]
    pub mistake: Option<Mistake>,
    /// For the host alone.
    #[serde(skip)]
    pub cause: Option<String>,
    /// What an applied write gave, and the script may not have. For the host alone.
    #[serde(skip)]
    pub result: Option<Value>,
}

impl Fault {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(FaultParts {
            kind,
            message: message.into(),
            code: None,
            status: None,
            remedy: None,
            write: None,
            mistake: None,
            cause: None,
            result: None,
        }))
    }

    pub fn of_call(method: &Method, error: ApiError) -> Self {
        let write = (method.effect != Effect::Read).then(|| WriteOutcome::of_error(&error));
        let name = method.name();
        let error = *error.0;
        let (kind, message) = match (write, error.kind) {
            (_, ErrorKind::UnknownOutcome) => (error.kind, error.message),
            (Some(WriteOutcome::Unknown), _) => {
                let message =
                    format!("api.{name} failed, perhaps after it took effect: {}", error.message);
                (ErrorKind::UnknownOutcome, message)
            }
            (Some(WriteOutcome::Applied), kind) => (kind, applied_but(name, &error.message)),
            (_, kind @ (ErrorKind::Argument | ErrorKind::Value)) => {
                (kind, format!("api.{name}: {}", error.message))
            }
            (_, kind) => (kind, error.message),
        };
        Self(Box::new(FaultParts {
            kind,
            message,
            code: Some(error.code),
            status: error.status,
            remedy: error.remedy,
            write,
            mistake: None,
            cause: error.cause,
            result: error.result,
        }))
    }

    /// For a result that cannot enter the sandbox unharmed.
    pub(crate) fn of_result(name: &str, is_write: bool, why: &str) -> Self {
        if !is_write {
            return Self::new(ErrorKind::Value, format!("api.{name}: {why}"));
        }
        let mut fault = Self::new(ErrorKind::Value, applied_but(name, why));
        fault.0.write = Some(WriteOutcome::Applied);
        fault
    }

    /// Whether it ends the run, whatever the script would catch. A script that caught the error
    /// of an applied write might try it again.
    pub fn is_fatal(&self) -> bool {
        !self.0.kind.is_catchable() || self.0.write == Some(WriteOutcome::Applied)
    }
}

fn applied_but(name: &str, why: &str) -> String {
    format!("api.{name} took effect, and its answer cannot be used: {why}")
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let mut fault = Self::new(error.kind(), error.problem().expose());
        fault.0.remedy = error.remedy().cloned();
        fault
    }
}
