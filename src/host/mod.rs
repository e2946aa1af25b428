//! The host's side of a call: validate its arguments, dispatch it, and hand back the answer.

mod api_call;
mod api_error;
mod batch;
pub(crate) mod declare;
mod dispatch;
mod finite;
mod handler;
mod lenient;
mod link;
pub(crate) mod notes;
mod query;
mod record;
pub(crate) mod validate;

use std::marker::PhantomData;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

pub use api_call::ApiCall;
pub use api_error::ApiError;
pub use batch::Batch;
pub(crate) use batch::Rows;
pub(crate) use dispatch::{Clock, Dispatcher};
pub use handler::Handler;
pub(crate) use handler::Handlers;
pub use link::Fault;
pub(crate) use link::{Link, Outcome, Reply, Request};
pub(crate) use query::{Query, Test, compare};
pub(crate) use record::Record;

use crate::Spec;

/// A call's arguments by name. One that the script left out is absent.
pub type Arguments = Map<String, Value>;

/// A call that does nothing until it is polled.
pub type Call = BoxFuture<'static, Result<Answer, Fault>>;

/// What a method gives.
pub enum Answer {
    /// One value.
    Value(Value),
    /// Rows, read only as the script asks for them.
    Rows(Rows),
}

/// Whatever answers an API's calls. Its arguments have been checked against the spec.
pub(crate) trait Backend: Send + Sync {
    fn call(&self, method: usize, arguments: Arguments) -> Result<Call, Fault>;

    /// Whether a method gives stored data, which the host may read for its own checks.
    fn is_data(&self, _method: usize) -> bool {
        false
    }
}

/// An API that `Service` implements. [`#[standin::api]`](macro@crate::api) writes this for you.
#[diagnostic::on_unimplemented(
    message = "`{Service}` does not implement the trait behind `{Self}`",
    note = "it must implement that trait, and be `Send + Sync + 'static`"
)]
pub trait Api<Service>: 'static {
    #[doc(hidden)]
    fn shape(&self) -> Spec;

    #[doc(hidden)]
    fn dispatch(service: &Arc<Service>, method: usize, arguments: Arguments)
    -> Result<Call, Fault>;
}

/// A user's implementation of a trait.
pub(crate) struct Implementation<A, Service>(Arc<Service>, PhantomData<fn(A)>);

impl<A, Service> Implementation<A, Service> {
    pub fn new(service: Service) -> Self {
        Self(Arc::new(service), PhantomData)
    }
}

impl<A: Api<Service>, Service: Send + Sync> Backend for Implementation<A, Service> {
    fn call(&self, method: usize, arguments: Arguments) -> Result<Call, Fault> {
        A::dispatch(&self.0, method, arguments)
    }
}

/// The backends of two specs that were merged: the second's methods follow the first's.
pub(crate) struct Joined {
    pub first: Arc<dyn Backend>,
    pub first_methods: usize,
    pub second: Arc<dyn Backend>,
}

impl Joined {
    fn owner(&self, method: usize) -> (&dyn Backend, usize) {
        method
            .checked_sub(self.first_methods)
            .map_or((&*self.first, method), |own| (&*self.second, own))
    }
}

impl Backend for Joined {
    fn call(&self, method: usize, arguments: Arguments) -> Result<Call, Fault> {
        let (owner, method) = self.owner(method);
        owner.call(method, arguments)
    }

    fn is_data(&self, method: usize) -> bool {
        let (owner, method) = self.owner(method);
        owner.is_data(method)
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
    fn call(&self, method: usize, arguments: Arguments) -> Result<Call, Fault> {
        self.inner.call(self.kept[method], arguments)
    }

    fn is_data(&self, method: usize) -> bool {
        self.kept.get(method).is_some_and(|&method| self.inner.is_data(method))
    }
}
