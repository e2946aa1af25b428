//! Which calls go through, which wait, and who says.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::Route;
use crate::{ApiCall, Effect, Method, Remedy, Setting, Spec};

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
pub(crate) struct Approver {
    pub name: String,
    pub ask: Arc<dyn Fn(Vec<ApiCall>) -> BoxFuture<'static, Decision> + Send + Sync>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Go,
    Wait(Hold),
    Deny,
}

/// Why a call waits.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hold {
    NeedsApproval,
    MayLeak,
    Writes,
    NotPlanned,
    Unmatched,
}

impl Hold {
    pub fn why(self) -> &'static str {
        match self {
            Self::NeedsApproval => "it needs a person's approval",
            Self::MayLeak => "it could send private data away, and its source is not trusted",
            Self::Writes => "it writes, and writes are not allowed",
            Self::NotPlanned => "it is not in the plan",
            Self::Unmatched => "it rests on a term that has matched nothing",
        }
    }

    /// What would let such calls through.
    pub fn remedy(self) -> Option<Remedy> {
        match self {
            Self::MayLeak => Some(Remedy::Set(Setting::Trusted)),
            Self::Writes => Some(Remedy::Set(Setting::AllowWrites)),
            Self::Unmatched => Some(Remedy::Set(Setting::Glossary)),
            Self::NeedsApproval | Self::NotPlanned => None,
        }
    }
}

/// The rules for one run.
pub(crate) struct Policy {
    pub(super) routes: Arc<[Route]>,
    allows_writes: bool,
    has_input: bool,
    /// One method of each source that has answered the script.
    heard: Vec<usize>,
}

impl Policy {
    pub fn new(routes: Arc<[Route]>, allows_writes: bool, has_input: bool) -> Self {
        Self { routes, allows_writes, has_input, heard: Vec::new() }
    }

    /// Whether every call would go through, and none writes. Such a run needs no journal.
    pub fn only_reads_freely(&self, spec: &Spec) -> bool {
        let is_free = |(route, method): (&Route, &Method)| {
            method.effect == Effect::Read && matches!(route.rule, None | Some(Rule::Allow))
        };
        let has_several = self.routes.windows(2).any(|pair| !pair[0].is_same_source(&pair[1]));
        self.routes.iter().zip(spec.methods()).all(is_free)
            && !self.routes.iter().any(|it| it.is_remote && (has_several || it.is_model))
    }

    /// Whether a call of this method would wait, if it were the run's first.
    pub fn holds(&self, index: usize, method: &Method) -> bool {
        self.routes
            .get(index)
            .is_some_and(|it| matches!(self.verdict(it, method), Verdict::Wait(_)))
    }

    /// Notes that a method has answered.
    pub(super) fn hear(&mut self, method: usize) {
        // A saved function has no route: the calls that it makes are heard.
        let Some(route) = self.routes.get(method) else { return };
        if !self.heard.iter().any(|&known| self.routes[known].is_same_source(route)) {
            self.heard.push(method);
        }
    }

    pub(super) fn verdict(&self, route: &Route, method: &Method) -> Verdict {
        let is_private =
            |&heard: &usize| route.is_model || !self.routes[heard].is_same_source(route);
        let may_leak = route.is_remote
            && (self.heard.iter().any(is_private) || route.is_model && self.has_input);
        match (route.rule, method.effect) {
            (Some(Rule::Deny), _) => Verdict::Deny,
            (Some(Rule::Ask), _) | (_, Effect::WriteWithApproval) => {
                Verdict::Wait(Hold::NeedsApproval)
            }
            _ if self.allows_writes => Verdict::Go,
            _ if may_leak => Verdict::Wait(Hold::MayLeak),
            (None, Effect::Write) => Verdict::Wait(Hold::Writes),
            _ => Verdict::Go,
        }
    }
}
