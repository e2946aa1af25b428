//! The real API.

use std::sync::Arc;

use indexmap::IndexMap;

use super::policy::{Origin, Rule, Standing};
use crate::host::{Backend, Handlers, Implementation, Joined, Subset};
use crate::{Api, Handler, Method, Private, Result, Spec};

/// The real API. Only a [`Runner`](crate::Runner) takes one, and a runner takes no model.
///
/// Clones share the implementation.
#[derive(Clone)]
pub struct Live {
    pub(super) spec: Spec,
    pub(super) backend: Arc<dyn Backend>,
    /// One for each method.
    pub(super) standings: Arc<[Standing]>,
    /// Only workers have it, so its identity is not known here.
    pub(crate) is_elsewhere: bool,
    warnings: Vec<String>,
}

impl Live {
    /// Your real implementation of a trait.
    pub fn new<A: Api<Service>, Service: Send + Sync + 'static>(api: A, service: Service) -> Self {
        let name = std::any::type_name::<A>().rsplit("::").next().unwrap_or_default();
        Self::of(api.shape(), Implementation::<A, _>::new(service)).identity(name)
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
        let standings = kept.iter().map(|&index| self.standings[index].clone()).collect();
        Self { standings, backend: Arc::new(Subset { inner: self.backend, kept }), spec, ..self }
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
        let standing = Standing { origin: Arc::new(Origin::default()), rule: None };
        let standings = vec![standing; spec.methods().len()].into();
        Self {
            standings,
            spec,
            backend: Arc::new(backend),
            is_elsewhere: false,
            warnings: Vec::new(),
        }
    }

    /// Says whose API this is, such as which tenant's. A paused run is carried on only against the same. It is stored, so keep credentials out.
    pub fn identity(self, identity: &str) -> Self {
        self.with_origin(|origin| origin.identity = identity.into())
    }

    /// Says that a call sends its arguments elsewhere: once a run has used another source, calls here wait like writes.
    ///
    /// OpenAPI and MCP sources are remote from the start.
    pub fn remote(self) -> Self {
        self.with_origin(|origin| origin.guarded = true)
    }

    /// Says that a call sends its arguments to a model elsewhere: calls wait once a run has an `input` or any answer, even from here.
    pub fn remote_model(self) -> Self {
        self.with_origin(|origin| (origin.guarded, origin.is_model) = (true, true))
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.standings.iter().any(|it| it.origin.guarded)
    }

    /// Lets a run send what it has read elsewhere to this remote source, without approval.
    pub fn trusted(self) -> Self {
        self.with_origin(|origin| origin.guarded = false)
    }

    /// Sources that were merged stay apart.
    fn with_origin(mut self, change: impl Fn(&mut Origin)) -> Self {
        let mut changed = std::collections::HashMap::new();
        for standing in Arc::make_mut(&mut self.standings) {
            let fresh = || {
                let mut origin = Origin::clone(&standing.origin);
                change(&mut origin);
                (Arc::new(origin), standing.origin.clone())
            };
            standing.origin =
                changed.entry(Arc::as_ptr(&standing.origin)).or_insert_with(fresh).0.clone();
        }
        self
    }

    /// Allows, asks about or denies the methods that [match](Method::matches), reads too. A later rule replaces an earlier one.
    pub fn rule(mut self, pattern: &str, rule: Rule) -> Self {
        let all = Arc::make_mut(&mut self.standings).iter_mut().zip(self.spec.methods());
        all.filter(|(_, method)| method.matches(pattern))
            .for_each(|(standing, _)| standing.rule = Some(rule));
        self
    }

    pub(super) fn rules(&self) -> IndexMap<String, Option<Rule>> {
        self.spec
            .methods()
            .zip(&*self.standings)
            .map(|(method, it)| (method.name.clone(), it.rule))
            .collect()
    }

    /// Denies what another's rules deny or lack, and asks where they ask. With none, nothing changes.
    pub(super) fn held_to(mut self, rules: &IndexMap<String, Option<Rule>>) -> Self {
        let all = Arc::make_mut(&mut self.standings).iter_mut().zip(self.spec.methods());
        for (standing, method) in all.filter(|_| !rules.is_empty()) {
            standing.rule = match (rules.get(&method.name), standing.rule) {
                (None | Some(Some(Rule::Deny)), _) | (_, Some(Rule::Deny)) => Some(Rule::Deny),
                (Some(Some(Rule::Ask)), _) => Some(Rule::Ask),
                (_, own) => own,
            };
        }
        self
    }

    /// Says what reverses the methods that match: an expression over `api`, the call's `args` and its `result`.
    pub fn undo(self, pattern: &str, typescript: &str) -> Self {
        let with = |it: &Method| Method {
            undo: it.matches(pattern).then(|| typescript.into()).or(it.undo.clone()),
            ..it.clone()
        };
        Self { spec: self.spec.with_methods(self.spec.methods().map(with).collect()), ..self }
    }

    /// The identity of a method's source.
    pub(crate) fn source_of(&self, method: &str) -> &str {
        self.spec.find(method).map_or("", |index| &self.standings[index].origin.identity)
    }

    /// The identities of its sources.
    pub(crate) fn identities(&self) -> Vec<String> {
        let all: std::collections::BTreeSet<&String> =
            self.standings.iter().map(|it| &it.origin.identity).collect();
        all.into_iter().cloned().collect()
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
        let standings = self.standings.iter().chain(&*other.standings).cloned().collect();
        let warnings = [self.warnings, other.warnings].concat();
        Ok(Self {
            spec: self.spec.merge(&other.spec)?,
            backend: Arc::new(joined),
            standings,
            is_elsewhere: false,
            warnings,
        })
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
