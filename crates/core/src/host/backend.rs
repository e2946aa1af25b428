//! A source whose type is forgotten, and whose methods go by their index in its spec.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::Fault;
use crate::source::{Arguments, Call, Output, Source};
use crate::{ApiError, CallContext, Method, Spec, WriteOutcome};

/// A call whose failure has been judged. It does nothing until it is polled.
pub type Work = BoxFuture<'static, Result<Output, Fault>>;

pub trait Backend: Send + Sync {
    /// Runs [`Source::validate`]. The call itself does nothing until it is polled.
    fn prepare(
        &self,
        method: usize,
        arguments: Arguments,
        context: CallContext,
    ) -> Result<Call, ApiError>;

    /// Runs [`Source::check_credentials`].
    fn check_credentials(&self, method: usize) -> BoxFuture<'_, crate::Result<()>> {
        _ = method;
        Box::pin(std::future::ready(Ok(())))
    }
}

struct Erased<S> {
    spec: Spec,
    source: Arc<S>,
}

/// `spec` is the source's own.
pub fn backend_of(spec: Spec, source: impl Source) -> Arc<dyn Backend> {
    Arc::new(Erased { spec, source: Arc::new(source) })
}

impl<S: Source> Backend for Erased<S> {
    fn prepare(
        &self,
        method: usize,
        arguments: Arguments,
        context: CallContext,
    ) -> Result<Call, ApiError> {
        let validate = || self.source.validate(self.spec.method(method), &arguments);
        std::panic::catch_unwind(AssertUnwindSafe(validate))
            .unwrap_or_else(|panic| Err(panicked(&*panic)))
            .map_err(|error| error.with_outcome(WriteOutcome::NotSent))?;
        let spec = self.spec.clone();
        let source = self.source.clone();
        Ok(Box::pin(async move { source.call(spec.method(method), arguments, &context).await }))
    }

    fn check_credentials(&self, method: usize) -> BoxFuture<'_, crate::Result<()>> {
        Box::pin(self.source.check_credentials(self.spec.method(method)))
    }
}

/// Makes a call within its method's timeout, and turns an error or a panic into a fault.
pub fn attempt(spec: &Spec, method: usize, call: Call) -> Work {
    let spec = spec.clone();
    Box::pin(async move {
        let method = spec.method(method);
        within_timeout(method, call).await.map_err(|error| Fault::of_call(method, error))
    })
}

async fn within_timeout(method: &Method, call: Call) -> Result<Output, ApiError> {
    let call = AssertUnwindSafe(call).catch_unwind();
    let finished = match method.timeout {
        None => call.await,
        Some(timeout) => tokio::time::timeout(timeout, call).await.map_err(|_| {
            ApiError::new("timeout", format!("no answer within {timeout:?}"))
                .with_outcome(WriteOutcome::Unknown)
        })?,
    };
    match finished.unwrap_or_else(|panic| Err(panicked(&*panic)))? {
        // The sandbox would take the value for the id of some rows.
        Output::Value(_) | Output::Document(_) if method.row().is_some() => {
            Err(ApiError::unusable_result("is one value, and a table must give rows"))
        }
        Output::Rows(_) if method.row().is_none() => {
            Err(ApiError::unusable_result("is rows, and only a table can give those"))
        }
        output => Ok(output),
    }
}

pub(super) fn panicked(panic: &(dyn std::any::Any + Send)) -> ApiError {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    ApiError::new("panic", "the method panicked")
        .with_cause(text)
        .with_outcome(WriteOutcome::Unknown)
}

/// The backends of two specs that were merged: the second's methods follow the first's.
pub(crate) struct Joined {
    pub first: Arc<dyn Backend>,
    pub first_methods: usize,
    pub second: Arc<dyn Backend>,
}

impl Backend for Joined {
    fn prepare(
        &self,
        method: usize,
        arguments: Arguments,
        context: CallContext,
    ) -> Result<Call, ApiError> {
        match method.checked_sub(self.first_methods) {
            None => self.first.prepare(method, arguments, context),
            Some(own) => self.second.prepare(own, arguments, context),
        }
    }
}

/// Some of a backend's methods.
pub(crate) struct Subset {
    pub inner: Arc<dyn Backend>,
    /// The index there of each method here.
    pub kept: Arc<[usize]>,
}

impl Subset {
    pub fn indices(whole: &Spec, part: &Spec) -> Arc<[usize]> {
        part.methods().filter_map(|method| whole.find(method.name())).collect()
    }
}

impl Backend for Subset {
    fn prepare(
        &self,
        method: usize,
        arguments: Arguments,
        context: CallContext,
    ) -> Result<Call, ApiError> {
        self.inner.prepare(self.kept[method], arguments, context)
    }
}
