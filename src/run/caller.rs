//! On whose behalf a run is made, for the methods that keep something for each conversation or run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crate::host::{Arguments, Backend, Call, Fault};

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

    pub(super) fn tell(&self, inner: Arc<dyn Backend>) -> Arc<dyn Backend> {
        let spent = Some(self.spent.clone().unwrap_or_default());
        Arc::new(Told { inner, caller: Arc::new(Self { spent, ..self.clone() }) })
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
