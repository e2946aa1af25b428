//! QuickJS: a pristine engine for each run, which reaches nothing but its [`Link`].

mod budget;
mod bytecode;
mod calls;
mod document;
mod failure;
mod from_js;
mod functions;
mod globals;
mod heap;
mod pristine;
mod runtime;
mod to_js;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use budget::Halt;
pub use from_js::MAX_DEPTH;
pub use runtime::run;
pub use to_js::DECLARED_FIELDS;

use crate::error::Mistake;
use crate::meaning::{Report, WatchSetup};
use crate::spec::Delivery;
use crate::{Error, ErrorKind, Limits, Remedy};

/// The most stack that the engine can be allowed, and so what its thread must have.
pub const STACK: usize = 16 << 20;

/// Everything that a run starts from.
#[derive(Debug, Serialize, Deserialize)]
pub struct RunSetup {
    pub javascript: String,
    /// Its regular expressions.
    pub patterns: Vec<String>,
    /// The spec's methods, in its order.
    pub methods: Vec<MethodSetup>,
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
    /// Whether the script has the global `standinMark`, which calls [`Link::mark`](crate::host::Link::mark).
    pub marks: bool,
    /// For a real run, whose text tests are watched.
    pub meaning: Option<WatchSetup>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodSetup {
    pub name: String,
    pub delivery: Delivery,
    pub is_write: bool,
    /// For a table: how many arguments come before its query.
    #[serde(default)]
    pub query_index: usize,
    /// For a table: the only columns that the script can read, if that is certain.
    pub columns: Option<Vec<String>>,
}

/// How a run ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ending {
    pub result: Result<Value, ScriptError>,
    /// The first part of the result that could not leave as it was.
    #[serde(default)]
    pub altered: Option<String>,
    pub warnings: Vec<String>,
    /// Reads of fields that the schema lacks.
    pub strays: Vec<Stray>,
    pub write_sites: Vec<WriteSite>,
    pub watched: Report,
}

/// Where a script on the mock called a method that writes.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WriteSite {
    pub method: usize,
    pub at: Option<(u32, u32)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptError {
    pub kind: ErrorKind,
    pub message: String,
    /// A line and column of the JavaScript.
    pub at: Option<(u32, u32)>,
    /// The request whose fault this is.
    pub request: Option<u64>,
    /// The regular expression whose fault this is.
    pub pattern: Option<usize>,
    pub remedy: Option<Box<Remedy>>,
    /// That of the method's error which the script did not catch.
    #[serde(default)]
    pub code: Option<String>,
    pub mistake: Option<Mistake>,
    /// Whether the script raised it with a `throw` of its own.
    pub is_deliberate: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Stray {
    pub field: String,
    pub declared: Vec<String>,
    pub at: Option<(u32, u32)>,
}

impl ScriptError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            at: None,
            request: None,
            pattern: None,
            remedy: None,
            code: None,
            mistake: None,
            is_deliberate: false,
        }
    }
}

impl From<Error> for ScriptError {
    fn from(error: Error) -> Self {
        Self {
            remedy: error.remedy().cloned().map(Box::new),
            ..Self::new(error.kind(), error.problem().expose())
        }
    }
}

impl From<ScriptError> for Ending {
    fn from(failure: ScriptError) -> Self {
        Self {
            result: Err(failure),
            altered: None,
            warnings: Vec::new(),
            strays: Vec::new(),
            write_sites: Vec::new(),
            watched: Report::default(),
        }
    }
}
