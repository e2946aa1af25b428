//! What a tool found.

use std::sync::Arc;

use serde::Serialize;

use super::Step;
use crate::mock::UnreachedWrite;
use crate::sandbox::Prepared;
use crate::text::clip;
use crate::{ApiCall, Diagnostic, Effect};

/// Findings of each kind, and lines about calls, that a model is shown.
const MAX_FINDINGS: usize = 8;
const MAX_CALLS: usize = 12;
/// The calls of one method that are shown in full, if it writes.
const WRITES_SHOWN: usize = 3;

/// The `report` template puts this into words.
#[derive(Debug, Serialize)]
pub(super) struct Report {
    pub tool: Step,
    /// What no data would cure.
    pub errors: Vec<Finding>,
    /// What may be the mock's fault.
    pub doubts: Vec<Finding>,
    pub logs: String,
    pub value: Option<String>,
    /// The calls that it made on the mock.
    pub calls: Vec<Calls>,
    /// The writes that it made in none of the mock's worlds.
    pub unreached: Vec<UnreachedWrite>,
    /// Whether it gave a value on the mock.
    pub ran: bool,
    /// How many held-out examples fail.
    pub held_out: usize,
    #[serde(skip)]
    pub prepared: Arc<Prepared>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Finding {
    pub line: Option<u32>,
    /// That line of the script.
    pub source: String,
    pub message: String,
    /// `check`, `example`, `answer`, `mock` (for the model's own data), or the mock's world: `typical`, `empty` or `nulls`.
    pub stage: &'static str,
}

impl Finding {
    pub fn new(code: &str, line: Option<u32>, message: &str, stage: &'static str) -> Self {
        let source = line
            .and_then(|line| code.lines().nth((line as usize).saturating_sub(1)))
            .unwrap_or_default();
        Self { line, source: clip(source.trim(), 160), message: clip(message, 1000), stage }
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.stage {
            "typical" => f.write_str("on the mock: ")?,
            "empty" => f.write_str("on a mock with empty lists: ")?,
            "nulls" => f.write_str("on a mock full of nulls: ")?,
            _ => {}
        }
        f.write_str(&self.message)?;
        if self.source.is_empty() { Ok(()) } else { write!(f, ", at `{}`", self.source) }
    }
}

/// A call, and how many later ones of its method are not shown.
#[derive(Debug, Serialize)]
pub(super) struct Calls {
    #[serde(skip)]
    method: String,
    text: String,
    more: usize,
}

impl Report {
    /// What the checker found in `code`.
    pub fn of_check(tool: Step, code: &str, prepared: Arc<Prepared>) -> Self {
        let found = |it: &Diagnostic| Finding::new(code, Some(it.place.line), &it.message, "check");
        let (errors, doubts): (Vec<&Diagnostic>, Vec<_>) =
            prepared.diagnostics.iter().partition(|it| it.is_error());
        Self {
            tool,
            errors: errors.into_iter().take(MAX_FINDINGS).map(found).collect(),
            doubts: doubts.into_iter().take(MAX_FINDINGS).map(found).collect(),
            logs: String::new(),
            value: None,
            calls: Vec::new(),
            unreached: Vec::new(),
            ran: false,
            held_out: 0,
            prepared,
        }
    }

    pub fn note_calls(&mut self, calls: &[ApiCall]) {
        for call in calls {
            let most = if call.effect == Effect::Read { 1 } else { WRITES_SHOWN };
            let is_full = self.calls.len() >= MAX_CALLS;
            let mut earlier: Vec<&mut Calls> =
                self.calls.iter_mut().filter(|it| it.method == call.method).collect();
            let has_enough = is_full || earlier.len() >= most;
            match earlier.pop() {
                Some(last) if has_enough => last.more += 1,
                None if is_full && call.effect == Effect::Read => {}
                _ => {
                    let text = clip(&call.text(), 300);
                    self.calls.push(Calls { method: call.method.clone(), text, more: 0 });
                }
            }
        }
    }
}
