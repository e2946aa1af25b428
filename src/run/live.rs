//! The real API.

use std::sync::Arc;

use crate::host::{Backend, Handlers, Implementation, Joined, Subset};
use crate::{Api, Handler, Method, Private, Result, Spec};

/// The real API. Only a [`Runner`](crate::Runner) takes one, and a runner takes no model.
///
/// Clones share the implementation.
#[derive(Clone)]
pub struct Live {
    pub(super) spec: Spec,
    pub(super) backend: Arc<dyn Backend>,
    warnings: Vec<String>,
}

impl Live {
    /// Your real implementation of a trait.
    pub fn new<A: Api<Service>, Service: Send + Sync + 'static>(api: A, service: Service) -> Self {
        Self::of(api.shape(), Implementation::<A, _>::new(service))
    }

    /// Methods from closures. A name that two have is an error.
    pub fn from_handlers(handlers: impl IntoIterator<Item = Handler>) -> Result<Self> {
        let handlers = Handlers::new(handlers.into_iter().collect())?;
        Ok(Self::of(handlers.spec.clone(), handlers))
    }

    /// Only the methods that `keep` accepts.
    pub fn only(self, keep: impl FnMut(&Method) -> bool) -> Self {
        let spec = self.spec.only(keep);
        let kept = Subset::indices(&self.spec, &spec);
        Self { backend: Arc::new(Subset { inner: self.backend, kept }), spec, ..self }
    }

    /// The same with a JSON Schema for what a method gives, as for an MCP tool that declares none.
    pub fn with_result(self, method: &str, schema: &serde_json::Value) -> Self {
        Self { spec: self.spec.with_result(method, schema), ..self }
    }

    /// The same methods under `api.<name>`.
    pub fn named(self, name: &str) -> Self {
        Self { spec: self.spec.named(name), ..self }
    }

    pub(crate) fn of(spec: Spec, backend: impl Backend + 'static) -> Self {
        Self { spec, backend: Arc::new(backend), warnings: Vec::new() }
    }

    pub(crate) fn warned(self, warnings: Vec<String>) -> Self {
        Self { warnings, ..self }
    }

    /// What had to be guessed or left out when its sources were read. Each run repeats these.
    pub fn warnings(&self) -> Private<&[String]> {
        Private::new(&self.warnings)
    }

    /// The methods of both on one `api`. A name that both have is an error.
    pub fn merge(self, other: Live) -> Result<Self> {
        let joined = Joined {
            first_methods: self.spec.methods().len(),
            first: self.backend,
            second: other.backend,
        };
        Ok(Self::of(self.spec.merge(&other.spec)?, joined)
            .warned([self.warnings, other.warnings].concat()))
    }

    /// The API's shape, which is safe to give to a model.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }
}

/// An API with no methods, for scripts that only compute.
impl Default for Live {
    fn default() -> Self {
        static EMPTY: std::sync::LazyLock<Spec> = std::sync::LazyLock::new(Spec::default);
        Self::of(EMPTY.clone(), Handlers { spec: EMPTY.clone(), list: Vec::new() })
    }
}

impl std::fmt::Debug for Live {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Live").finish_non_exhaustive()
    }
}
