//! What a real run gives.

use serde_json::Value;

use crate::error::RunFacts;
use crate::{ApiCall, Evidence, Private, ReadResult, Unmatched};

/// A real run that ended well. All that it holds is [`Private`].
#[derive(Clone)]
pub struct Run {
    pub(crate) value: Value,
    pub(crate) logs: Vec<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) is_dry: bool,
    pub(crate) facts: RunFacts,
    pub(crate) evidence: Evidence,
    pub(crate) reads: Vec<ReadResult>,
    /// The first part of the value that could not leave the sandbox as it was.
    pub(crate) altered: Option<String>,
}

impl Run {
    pub(crate) fn new(value: Value, logs: Vec<String>, warnings: Vec<String>) -> Self {
        Self {
            value,
            logs,
            warnings,
            is_dry: false,
            facts: RunFacts::default(),
            evidence: Evidence::default(),
            reads: Vec::new(),
            altered: None,
        }
    }

    /// What the script returned; null if nothing.
    pub fn value(&self) -> Private<&Value> {
        Private::new(&self.value)
    }

    /// The same, without a copy.
    pub fn into_value(self) -> Private<Value> {
        Private::new(self.value)
    }

    /// One line for each `console` call.
    pub fn logs(&self) -> Private<&[String]> {
        Private::new(&self.logs)
    }

    /// Its id, if it is in a journal.
    pub fn id(&self) -> Option<&str> {
        self.facts.id.as_deref()
    }

    /// The writes that it applied, before any pause too, in their order.
    pub fn made(&self) -> Private<&[ApiCall]> {
        Private::new(&self.facts.made)
    }

    /// After a [dry run](crate::Runner::dry_run): the calls that it would have made.
    pub fn planned(&self) -> Option<Private<&[ApiCall]>> {
        self.is_dry.then(|| Private::new(&*self.facts.waiting))
    }

    /// The revision at which that plan waits for approval.
    pub fn revision(&self) -> Option<usize> {
        self.facts.revision
    }

    /// The terms that the script looked for and that matched nothing. Each is also a warning.
    pub fn unmatched(&self) -> Private<&[Unmatched]> {
        Private::new(&self.facts.unmatched)
    }

    /// What the value rests on: what was read, and how each term was matched.
    pub fn evidence(&self) -> Private<&Evidence> {
        Private::new(&self.evidence)
    }

    /// Each read with its result, in the order of the calls. It is empty without [`keep_reads`](crate::Runner::keep_reads).
    pub fn reads(&self) -> Private<&[ReadResult]> {
        Private::new(&self.reads)
    }

    /// Reasons to doubt the value. Show them beside it.
    pub fn warnings(&self) -> Private<&[String]> {
        Private::new(&self.warnings)
    }
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Run")
            .field("id", &self.id())
            .field("value", &self.value())
            .finish_non_exhaustive()
    }
}
