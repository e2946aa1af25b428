//! A user's implementation of a trait, as a source.

use std::marker::PhantomData;
use std::sync::Arc;

use super::{Arguments, Call, Output, Source};
use crate::{ApiError, CallContext, Effect, Method, Spec};

/// An API that `Service` implements. `#[standin::api]` writes this for you.
#[diagnostic::on_unimplemented(
    message = "`{Service}` does not implement the trait behind `{Self}`",
    note = "it must implement that trait, and be `Send + Sync + 'static`",
    note = "for an `Arc<T>` or an `Arc<dyn Trait>`, use `from_arc` in place of `new`"
)]
pub trait Api<Service: ?Sized>: 'static {
    #[doc(hidden)]
    fn shape(&self) -> Spec;

    /// Gives the arguments their Rust types. The method is called only when the result is polled.
    #[doc(hidden)]
    fn dispatch(
        service: &Arc<Service>,
        method: &Method,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<Call, ApiError>;
}

pub struct Implementation<A, Service: ?Sized> {
    spec: Spec,
    service: Arc<Service>,
    api: PhantomData<fn(A)>,
}

impl<A: Api<Service>, Service: ?Sized> Implementation<A, Service> {
    pub fn new(spec: Spec, service: Arc<Service>) -> Self {
        Self { spec, service, api: PhantomData }
    }
}

impl<A: Api<Service>, Service: Send + Sync + ?Sized + 'static> Source
    for Implementation<A, Service>
{
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn validate(&self, method: &Method, arguments: &Arguments) -> Result<(), ApiError> {
        // `call` refuses them too, and reads are too many to convert twice.
        if method.effect == Effect::Read {
            return Ok(());
        }
        A::dispatch(&self.service, method, arguments.clone(), &CallContext::default()).map(drop)
    }

    async fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<Output, ApiError> {
        with_key_in_scope(A::dispatch(&self.service, method, arguments, context)?, context).await
    }
}

tokio::task_local! {
    static KEY: Option<String>;
}

/// Inside a trait's method or a closure: [`CallContext::idempotency_key`], without the argument.
///
/// A task that the method spawns does not have it, so prefer to take the context.
pub fn idempotency_key() -> Option<String> {
    KEY.try_with(Clone::clone).ok().flatten()
}

/// Only [`idempotency_key`] reads it, for methods that take no context.
pub(super) async fn with_key_in_scope(
    call: Call,
    context: &CallContext,
) -> Result<Output, ApiError> {
    KEY.scope(context.idempotency_key().map(str::to_owned), call).await
}
