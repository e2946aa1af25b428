//! QuickJS: a fresh runtime for each run, which reaches nothing but its [`Link`].

mod budget;
mod calls;
mod engine;
mod failure;
mod from_js;
mod globals;
mod to_js;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use budget::Halt;
pub(crate) use engine::run;
pub(crate) use from_js::MAX_DEPTH;
pub(crate) use to_js::DECLARED_FIELDS;

use crate::spec::Delivery;
use crate::{ErrorKind, Limits};

/// The most stack that the engine can be allowed, and so what its thread must have.
pub(crate) const STACK: usize = 16 << 20;

/// Everything that a run starts from.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub javascript: String,
    /// Its regular expressions.
    pub patterns: Vec<String>,
    /// The spec's methods, in its order.
    pub methods: Vec<(String, Delivery)>,
    /// The methods that are saved functions, by index, each as a function of its input.
    pub functions: Vec<(usize, String)>,
    pub api_name: Option<String>,
    /// `input` and the host's own.
    pub globals: Vec<(String, Value)>,
    /// Functions that define more globals.
    pub helpers: Vec<String>,
    pub limits: Limits,
    pub seed: u64,
    /// An IANA name; none for UTC.
    pub timezone: Option<String>,
    /// Whether to report reads of fields that a result's schema lacks.
    pub watch: bool,
}

/// How a run ended.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub result: Result<Value, Failure>,
    pub warnings: Vec<String>,
    /// Reads of fields that the schema lacks.
    pub strays: Vec<Stray>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub kind: ErrorKind,
    pub message: String,
    /// A line and column of the JavaScript.
    pub at: Option<(u32, u32)>,
    /// The request whose fault this is.
    pub request: Option<u64>,
    /// The regular expression whose fault this is.
    pub pattern: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stray {
    pub field: String,
    pub declared: Vec<String>,
    pub at: Option<(u32, u32)>,
}

impl Failure {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), at: None, request: None, pattern: None }
    }
}

impl From<Failure> for Ending {
    fn from(failure: Failure) -> Self {
        Self { result: Err(failure), warnings: Vec::new(), strays: Vec::new() }
    }
}
