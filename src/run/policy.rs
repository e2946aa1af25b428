//! Which calls go through, which wait, and who says.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use crate::{ApiCall, Effect, Method};

/// What becomes of the calls of a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// They go through, unless the method is marked `#[write(approval)]`.
    Allow,
    /// They wait for approval, even if the runner allows writes.
    Ask,
    /// They end the run.
    Deny,
}

/// What an approver says of the calls that it was shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// Makes these.
    Approve,
    /// Makes these, and the run's later calls of the same methods.
    ApproveMethods,
    /// Ends the run.
    Deny,
    /// Pauses the run, if there is a journal.
    Later,
}

#[derive(Clone)]
pub(super) struct Approver {
    pub name: String,
    pub ask: Arc<dyn Fn(Vec<ApiCall>) -> BoxFuture<'static, Decision> + Send + Sync>,
}

/// One source. Two methods are of the same one if they share the allocation.
#[derive(Clone, Default)]
pub(super) struct Origin {
    pub identity: String,
    /// Remote, and not trusted with what other sources gave.
    pub guarded: bool,
    /// A model, which must get neither the run's input nor its own source's answers.
    pub is_model: bool,
}

#[derive(Clone)]
pub(super) struct Standing {
    pub origin: Arc<Origin>,
    pub rule: Option<Rule>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Go,
    /// With why, and what would allow it.
    Wait(&'static str),
    Deny,
}

/// The rules for one run.
pub(super) struct Policy {
    pub standings: Arc<[Standing]>,
    pub allow_writes: bool,
    pub has_input: bool,
    /// The sources that have answered the script.
    pub heard: Vec<Arc<Origin>>,
}

impl Policy {
    /// Whether every call would go through, and none writes.
    pub fn is_moot(&self, spec: &crate::Spec) -> bool {
        let plain = |(standing, method): (&Standing, &Method)| {
            method.effect == Effect::Read && matches!(standing.rule, None | Some(Rule::Allow))
        };
        let several =
            self.standings.windows(2).any(|pair| !Arc::ptr_eq(&pair[0].origin, &pair[1].origin));
        self.standings.iter().zip(spec.methods()).all(plain)
            && !self.standings.iter().any(|it| it.origin.guarded && (several || it.origin.is_model))
    }

    pub fn hear(&mut self, method: usize) {
        let origin = self.standings.get(method).map(|it| &it.origin);
        self.heard.extend(
            origin.filter(|origin| !self.heard.iter().any(|it| Arc::ptr_eq(it, origin))).cloned(),
        );
    }

    pub fn verdict(&self, index: usize, method: &Method) -> Verdict {
        // A saved function has none: the calls that it makes are judged.
        let Some(Standing { origin, rule }) = self.standings.get(index) else { return Verdict::Go };
        let is_private = |other| origin.is_model || !Arc::ptr_eq(other, origin);
        let leaks = origin.guarded
            && (self.heard.iter().any(is_private) || origin.is_model && self.has_input);
        match (rule, method.effect) {
            (Some(Rule::Deny), _) => Verdict::Deny,
            (Some(Rule::Ask), _) | (_, Effect::WriteWithApproval) => {
                Verdict::Wait("it needs a person's approval")
            }
            _ if self.allow_writes => Verdict::Go,
            _ if leaks => Verdict::Wait(
                "it could send private data away; if that is fine, set `trusted` for its source (Live::trusted)",
            ),
            (None, Effect::Write) => {
                Verdict::Wait("it writes; allow writes with --yes (Runner::allow_writes)")
            }
            _ => Verdict::Go,
        }
    }
}
