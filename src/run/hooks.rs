//! The host's say before and after each real call.

use std::sync::Arc;

use futures_util::{FutureExt, StreamExt};
use serde_json::Value;

use crate::host::{Answer, Arguments, Backend, Batch, Call, Fault};
use crate::{ApiCall, ApiError, Live, Spec};

type Before = dyn Fn(&ApiCall) -> Result<(), ApiError> + Send + Sync;
type After = dyn Fn(&ApiCall, &mut Value) -> Result<(), ApiError> + Send + Sync;

enum Hook {
    Before(Box<Before>),
    After(Arc<After>),
}

/// It does not pass on `is_data`, so that the host's own look at a table cannot get round it.
struct Hooked {
    spec: Spec,
    inner: Arc<dyn Backend>,
    hook: Hook,
}

impl Live {
    /// Shows `hook` each call before it is made. Its error is thrown in the script, in place of the call.
    pub fn before_call(
        self,
        hook: impl Fn(&ApiCall) -> Result<(), ApiError> + Send + Sync + 'static,
    ) -> Self {
        self.hooked(Hook::Before(Box::new(hook)))
    }

    /// Lets `hook` change or refuse each result. A table's rows come as arrays, a batch at a time.
    ///
    /// A table's `where` and `orderBy` work on the rows before the hook has seen them: to hide a
    /// column, also refuse queries that name it in [`before_call`](Self::before_call).
    pub fn after_call(
        self,
        hook: impl Fn(&ApiCall, &mut Value) -> Result<(), ApiError> + Send + Sync + 'static,
    ) -> Self {
        self.hooked(Hook::After(Arc::new(hook)))
    }

    fn hooked(mut self, hook: Hook) -> Self {
        self.backend = Arc::new(Hooked { spec: self.spec.clone(), inner: self.backend, hook });
        self
    }
}

impl Backend for Hooked {
    fn call(&self, method: usize, arguments: Arguments) -> Result<Call, Fault> {
        let call = ApiCall::new(self.spec.method(method), &arguments);
        let hook = match &self.hook {
            Hook::Before(hook) => {
                return hook(&call)
                    .map_err(Fault::from)
                    .and_then(|()| self.inner.call(method, arguments));
            }
            Hook::After(hook) => hook.clone(),
        };
        let changed = move |mut value| hook(&call, &mut value).map(|()| value).map_err(Fault::from);
        let answered = move |answer| match answer? {
            Answer::Value(value) => changed(value).map(Answer::Value),
            Answer::Rows(rows) => {
                let each = move |batch: Result<Batch, Fault>| match changed(
                    batch?.into_values().into(),
                )? {
                    Value::Array(rows) => Ok(Batch::of(rows)),
                    _ => Ok(Batch::default()),
                };
                Ok(Answer::Rows(rows.map(each).boxed()))
            }
        };
        Ok(self.inner.call(method, arguments)?.map(answered).boxed())
    }
}
