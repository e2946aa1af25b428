//! The user's own code before and after a call.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryStreamExt};
use serde_json::Value;

use crate::source::{Batch, Call, Output, Rows};
use crate::{ApiCall, ApiError, CallContext, Effect, WriteOutcome};

type Hooked<T> = BoxFuture<'static, Result<T, ApiError>>;
pub(crate) type Before = dyn Fn(&ApiCall, &CallContext) -> Hooked<()> + Send + Sync;
pub(crate) type After = dyn Fn(&ApiCall, Value, &CallContext) -> Hooked<Value> + Send + Sync;

/// The hooks of one call.
pub(super) struct Hooks {
    /// The newest is asked first.
    pub before: Vec<Arc<Before>>,
    pub after: Vec<Arc<After>>,
    pub shown: ApiCall,
    pub context: CallContext,
}

impl Hooks {
    pub async fn around(self, call: Call) -> Result<Output, ApiError> {
        for hook in self.before.iter().rev() {
            let asked = run_hook(|| hook(&self.shown, &self.context)).await;
            asked.map_err(|error| error.with_outcome(WriteOutcome::NotSent))?;
        }
        let output = call.await?;
        if self.after.is_empty() {
            return Ok(output);
        }
        match output.parsed()? {
            Output::Value(value) if self.shown.effect != Effect::Read => {
                let changed = self.change(value.clone()).await.map(Output::Value);
                changed
                    .map_err(|error| error.with_outcome(WriteOutcome::Applied).with_result(value))
            }
            Output::Value(value) => self.change(value).await.map(Output::Value),
            Output::Rows(rows) => {
                let hooks = Arc::new(self);
                let batches = rows.and_then(move |batch| hooks.clone().change_batch(batch));
                Ok(Output::Rows(Rows::from_batches(batches)))
            }
            _ => Err(ApiError::new("internal", "no hook can be shown this result")),
        }
    }

    async fn change(&self, mut value: Value) -> Result<Value, ApiError> {
        for hook in &self.after {
            value = run_hook(|| hook(&self.shown, value, &self.context)).await?;
        }
        Ok(value)
    }

    async fn change_batch(self: Arc<Self>, batch: Batch) -> Result<Batch, ApiError> {
        match self.change(batch.into_values().into()).await? {
            Value::Array(rows) => Ok(Batch::of(rows)),
            _ => Ok(Batch::default()),
        }
    }
}

/// A hook's panic is its own, and says nothing of the call.
async fn run_hook<T>(hook: impl FnOnce() -> Hooked<T>) -> Result<T, ApiError> {
    let done = AssertUnwindSafe(async { hook().await }).catch_unwind().await;
    done.unwrap_or_else(|_| Err(ApiError::new("panic", "a hook panicked")))
}
