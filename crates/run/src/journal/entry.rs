//! The stored format: a run is a list of entries, which only grows.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::guard::SourceId;
use crate::spec::Helpers;
use crate::{ApiCall, ErrorKind, Evidence, Glossary, Remedy, Script, Unmatched};

/// A field that an older reader may ignore needs no new version.
pub(crate) const VERSION: u64 = 1;
/// In an undo's script: tells the guard which write is reversed next.
pub(crate) const UNDO_MARK: &str = "(globalThis as any).standinMark(id);";
/// What stands in its place in some stored undos.
const LOGGED_UNDO_MARK: &str = r#"console.log("reversing call " + id);"#;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    Begin(Box<Begin>),
    /// What the script and its host said to each other, in order. A replay follows these.
    Step(Step),
    Paused {
        calls: Vec<u64>,
        logs: Vec<String>,
        time: String,
        /// The terms that its writes wait for. Approving those accepts these for the rest of the run.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        unmatched: Vec<Unmatched>,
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
        /// The result of an applied write that its script did not get. An undo needs it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        withheld: Option<Value>,
        /// As in [`Step::Answer`], which a crash may keep from being stored.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        remembered: Vec<(String, String)>,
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
        /// What the dry run gave, if a worker made it. Otherwise only its unmatched terms and its warnings.
        #[serde(default)]
        end: Option<Box<End>>,
        /// What sources want to know when its writes are made, by key.
        #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
        remembered: IndexMap<String, String>,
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
    /// A process with these sources is carrying it on.
    #[serde(rename = "taken")]
    Claimed {
        sources: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        functions: Option<Functions>,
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
pub(crate) enum Step {
    Call {
        id: u64,
        call: ApiCall,
    },
    Next {
        id: u64,
        rows: u64,
    },
    Summarize {
        id: u64,
        rows: u64,
        summary: Value,
    },
    Close {
        id: u64,
        rows: u64,
    },
    Answer {
        id: u64,
        outcome: Box<RawValue>,
        at_once: bool,
        /// What sources have warned of or settled since the last answer, by topic.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        warnings: Vec<(String, Option<String>)>,
        /// What they have asked the run to remember since then, by key.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        remembered: Vec<(String, String)>,
    },
    Timer,
    /// So many readings of the clock gave this millisecond.
    Now(f64, u64),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Begin {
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
    /// The id of its conversation's saved history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<String>,
    #[serde(default)]
    pub depth: u8,
    #[serde(default)]
    pub doubts: Vec<String>,
    /// The methods that whoever queued it has, with their rules. A worker is at least as strict.
    #[serde(default)]
    pub methods: IndexMap<String, Option<crate::Rule>>,
    #[serde(default)]
    pub user: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked_by: Option<String>,
    /// The texts of its request that were kept from the model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden: Vec<String>,
    /// Whether its API had that user's own access, so that no other may carry it on.
    #[serde(default)]
    pub is_users_api: bool,
    #[serde(default)]
    pub anonymous_sources: BTreeSet<SourceId>,
    #[serde(default)]
    pub dry_run: bool,
    #[serde(default)]
    pub functions: Option<Functions>,
    #[serde(default, skip_serializing_if = "Glossary::is_empty")]
    pub glossary: Glossary,
}

/// The saved functions and helpers that a run began with.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Functions {
    /// Those that its script names, and those that they name.
    pub named: IndexMap<String, StoredScript>,
    /// A fingerprint of each of the rest.
    pub others: IndexMap<String, u64>,
    pub helpers: Vec<Helpers>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredScript {
    source: String,
    input_schema: Option<Value>,
    output_schema: Option<Value>,
}

/// The settings of whoever handed a run over.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Order {
    pub dry_run: bool,
    pub allow_writes: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct End {
    pub time: String,
    pub value: Value,
    pub error: Option<(ErrorKind, String)>,
    #[serde(default)]
    pub place: Option<crate::Place>,
    /// One that a later release has added is dropped.
    #[serde(default, deserialize_with = "known_remedy")]
    pub remedy: Option<Remedy>,
    /// Whether it cannot be resumed, even though a limit ended it.
    #[serde(default)]
    pub is_final: bool,
    pub logs: Vec<String>,
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmatched: Vec<Unmatched>,
    #[serde(default)]
    pub evidence: Evidence,
    /// The first part of the value that could not leave the sandbox as it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub altered: Option<String>,
}

fn known_remedy<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Remedy>, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(from)?).ok())
}

impl Entry {
    pub fn time(&self) -> Option<&str> {
        match self {
            Self::Begin(begin) => Some(&begin.time),
            Self::End(end) => Some(&end.time),
            Self::Paused { time, .. }
            | Self::Approved { time, .. }
            | Self::Intent { time, .. }
            | Self::Resolved { time, .. }
            | Self::PlanApproved { time, .. }
            | Self::Claimed { time, .. } => Some(time),
            _ => None,
        }
    }
}

impl Begin {
    pub fn script(&self) -> Script {
        let mut script = match self.undoes {
            Some(_) => Script::new(self.source.replacen(LOGGED_UNDO_MARK, UNDO_MARK, 1)),
            None => Script::new(&self.source),
        };
        script.request.clone_from(&self.request);
        script.input.clone_from(&self.input_schema);
        script.output.clone_from(&self.output_schema);
        script.doubts.clone_from(&self.doubts);
        // A worker may have another API than the one that the script was written for.
        if let Ok(saved) = Script::parse(&self.source) {
            script.uses = saved.uses;
            script.reads = saved.reads;
        }
        script
    }
}

impl StoredScript {
    pub fn of(script: &Script) -> Self {
        Self {
            source: script.source().into(),
            input_schema: script.input.clone(),
            output_schema: script.output.clone(),
        }
    }

    pub fn script(&self) -> Script {
        let mut script = Script::new(&self.source);
        script.input.clone_from(&self.input_schema);
        script.output.clone_from(&self.output_schema);
        script
    }
}

pub(crate) fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
