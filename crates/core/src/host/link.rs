//! All that passes between a script and its host. It is plain data, so a pipe can carry it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Fault;
use crate::meaning::Unmatched;
use crate::source::{Batch, Document, Groups};

/// The outside world, as the sandbox knows it.
pub trait Link {
    /// Starts a request. An answer that is not ready comes from [`wait`](Self::wait).
    fn start(&mut self, id: u64, request: Request) -> Option<Outcome>;

    /// The next answer, or none once the clock reaches `until` or the run must stop.
    fn wait(&mut self, until: Option<f64>) -> Option<(u64, Outcome)>;

    /// After the script has ended: starts nothing more, and lets writes under way finish.
    fn wind_down(&mut self);

    /// Milliseconds since 1970.
    fn now(&mut self) -> f64;

    fn log(&mut self, line: String) -> Result<(), Fault>;

    /// A script that the host wrote says how far it has got. No other script can.
    fn mark(&mut self, _number: u64) {}

    /// The writes that follow would rest on these terms, which have matched nothing.
    fn doubt(&mut self, _terms: Vec<Unmatched>) {}
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// `arguments` has an empty list for `undefined` and a list of one for a value.
    Call { method: usize, arguments: Vec<Vec<Value>> },
    /// More of the rows that the call with this id gave. The first request may name the only columns that the script can read.
    Next { rows: u64, columns: Option<Vec<String>> },
    /// Their summary, in place of the rows.
    Summarize { rows: u64, summary: Value },
    /// The script needs no more of them.
    Close { rows: u64 },
}

pub type Outcome = Result<Reply, Fault>;

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Value(Value),
    Batch(Batch),
    Groups(Groups),
    Document(Document),
}
