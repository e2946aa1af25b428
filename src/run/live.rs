//! The real API.

use std::sync::Arc;

use crate::host::{Backend, Implementation, Joined};
use crate::{Api, Private, Result, Spec};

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

impl std::fmt::Debug for Live {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Live").finish_non_exhaustive()
    }
}
