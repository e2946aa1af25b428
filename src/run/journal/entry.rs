//! The stored format: a run is a list of entries, which only grows.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{ApiCall, ErrorKind, Script};

pub(in crate::run) const VERSION: u64 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::run) enum Entry {
    Begin(Box<Begin>),
    /// What the script and its host said to each other, in order. A replay follows these.
    Step(Step),
    Paused {
        calls: Vec<u64>,
        logs: Vec<String>,
        time: String,
    },
    Approved {
        call: u64,
        by: String,
        time: String,
        /// The call of the plan that it used up.
        planned: Option<usize>,
    },
    /// It is stored before the write is sent.
    Intent {
        call: u64,
        time: String,
    },
    /// A write's answer, stored before the script gets it.
    Settled {
        call: u64,
        outcome: Box<RawValue>,
    },
    Resolved {
        call: u64,
        applied: bool,
        result: Option<Value>,
        by: String,
        time: String,
    },
    Plan {
        calls: Vec<ApiCall>,
        clock: Vec<(f64, u64)>,
        logs: Vec<String>,
        /// What the dry run gave, if a worker made it.
        #[serde(default)]
        end: Option<Box<End>>,
    },
    PlanApproved {
        by: String,
        time: String,
    },
    End(Box<End>),
    /// In an undo: the writes that follow reverse this call of the other run.
    Reversing {
        call: u64,
    },
    /// It is handed to the workers.
    Queued(Order),
    /// A worker with these sources is carrying it.
    Taken {
        sources: Vec<String>,
        time: String,
    },
    /// A worker could not carry it on, and it waits to be resumed.
    Stalled(ErrorKind, String),
    /// Another run was started to reverse this one.
    Undo {
        run: String,
    },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::run) enum Step {
    Call {
        id: u64,
        call: ApiCall,
    },
    Next {
        id: u64,
        rows: u64,
    },
    Close {
        id: u64,
        rows: u64,
    },
    Answer {
        id: u64,
        outcome: Box<RawValue>,
        at_once: bool,
    },
    Timer,
    /// So many readings of the clock gave this millisecond.
    Now(f64, u64),
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::run) struct Begin {
    pub standin_run: u64,
    pub time: String,
    pub owner: Option<String>,
    pub request: Option<String>,
    /// The text whose lines errors count.
    pub source: String,
    pub input_schema: Option<Value>,
    pub output_schema: Option<Value>,
    /// Empty if there is none, since null is an input too.
    pub input: Vec<Value>,
    pub seed: u64,
    pub timezone: Option<String>,
    pub sources: Vec<String>,
    pub undoes: Option<String>,
    #[serde(default)]
    pub session: String,
    #[serde(default)]
    pub depth: u8,
    #[serde(default)]
    pub doubts: Vec<String>,
    /// The methods that whoever queued it has, with their rules. A worker is at least as strict.
    #[serde(default)]
    pub methods: indexmap::IndexMap<String, Option<crate::Rule>>,
}

/// The settings of whoever handed a run over.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::run) struct Order {
    pub dry_run: bool,
    pub allow_writes: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::run) struct End {
    pub time: String,
    pub value: Value,
    pub error: Option<(ErrorKind, String)>,
    #[serde(default)]
    pub place: Option<crate::Place>,
    pub logs: Vec<String>,
    pub warnings: Vec<String>,
}

impl Begin {
    pub fn script(&self) -> Script {
        let mut script = Script::new(&self.source);
        (script.request, script.input, script.output) =
            (self.request.clone(), self.input_schema.clone(), self.output_schema.clone());
        script.doubts.clone_from(&self.doubts);
        script
    }
}

pub(in crate::run) fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
