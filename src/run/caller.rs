//! On whose behalf a run is made, for the methods that keep something for each conversation or run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::journal::log::Log;
use super::{CallState, Live};
use crate::host::{Arguments, Backend, Call, Fault};
use crate::{ApiCall, ApiError};

tokio::task_local! {
    static CALLER: Arc<Caller>;
}

#[derive(Clone, Default)]
pub(crate) struct Caller {
    /// On a server: the token and the conversation.
    pub session: String,
    /// How many agents stand between it and a person.
    pub depth: u8,
    /// What the topmost run has spent on sub-agents. None until that run starts.
    pub spent: Option<Arc<Spent>>,
    /// Whether the run reverses another.
    pub is_undo: bool,
    /// If the run is being carried on: the writes that it has made, each with its source's identity.
    pub written: Option<Arc<[(String, ApiCall)]>>,
}

#[derive(Default)]
pub(crate) struct Spent {
    pub requests: AtomicUsize,
    pub tokens: AtomicU64,
}

impl Caller {
    /// Inside a method of a real run.
    pub fn current() -> Arc<Self> {
        CALLER.try_with(Arc::clone).unwrap_or_default()
    }

    /// For a method that would otherwise be a way round the rules on others.
    pub fn expect_undo() -> Result<(), ApiError> {
        Self::current()
            .is_undo
            .then_some(())
            .ok_or_else(|| ApiError::new("forbidden", "only `standin undo` may call this"))
    }

    pub(super) fn tell(
        &self,
        live: &Live,
        log: Option<&Log>,
        inner: Arc<dyn Backend>,
    ) -> Arc<dyn Backend> {
        let (spent, is_undo) = (
            Some(self.spent.clone().unwrap_or_default()),
            log.is_some_and(|it| it.begin.undoes.is_some()),
        );
        let written =
            log.map(|it| it.record().calls).filter(|calls| !calls.is_empty()).map(|calls| {
                let made =
                    calls.into_iter().filter(|it| it.sent.is_some() && it.state == CallState::Ok);
                made.map(|it| (live.source_of(&it.call.method).into(), it.call)).collect()
            });
        Arc::new(Told { inner, caller: Arc::new(Self { spent, is_undo, written, ..self.clone() }) })
    }
}

struct Told {
    inner: Arc<dyn Backend>,
    caller: Arc<Caller>,
}

impl Backend for Told {
    fn call(&self, method: usize, arguments: Arguments) -> Result<Call, Fault> {
        Ok(Box::pin(CALLER.scope(self.caller.clone(), self.inner.call(method, arguments)?)))
    }
}
