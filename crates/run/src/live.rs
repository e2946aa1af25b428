//! The real API.

use std::collections::BTreeSet;
use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use crate::guard::{After, Before, Cache, Notice, Route, Rule, SourceId};
use crate::source::{Handlers, Implementation};
use crate::{Api, ApiCall, ApiError, CallContext, Handler, Method, Private, Result, Source, Spec};

/// The real API: some sources, and the rules on their methods. Only a [`Runner`](crate::Runner)
/// takes one, and a runner takes no model.
///
/// Clones share the implementation.
#[derive(Clone)]
pub struct Live {
    pub(crate) spec: Spec,
    /// One for each method.
    pub(crate) routes: Arc<[Route]>,
    /// Only workers have it, so its identity is not known here.
    pub(crate) is_elsewhere: bool,
    /// Those that are about no one method.
    pub(crate) general_warnings: Vec<String>,
    /// Those, and the warnings about methods that anyone may call.
    warnings: Vec<String>,
}

impl Live {
    /// Your real implementation of a trait.
    pub fn new<A: Api<Service>, Service: Send + Sync + 'static>(api: A, service: Service) -> Self {
        Self::from_arc(api, Arc::new(service))
    }

    /// The same for an `Arc<T>` or an `Arc<dyn Trait>` that the rest of your program has too.
    pub fn from_arc<A: Api<Service>, Service: Send + Sync + ?Sized + 'static>(
        api: A,
        service: Arc<Service>,
    ) -> Self {
        let name = std::any::type_name::<A>().rsplit("::").next().unwrap_or_default();
        Self::of(Implementation::<A, _>::new(api.shape(), service), name)
    }

    /// Methods from closures. A name that two have is an error.
    pub fn from_handlers(handlers: impl IntoIterator<Item = Handler>) -> Result<Self> {
        Ok(Self::from_source(Handlers::new(handlers.into_iter().collect())?))
    }

    /// Any source. Give it an [`identity`](Self::identity) if its runs may pause.
    pub fn from_source(source: impl Source) -> Self {
        Self::of(source, "")
    }

    fn of(source: impl Source, identity: &str) -> Self {
        let spec = source.spec();
        Self {
            routes: Route::all(&spec, source, identity),
            spec,
            is_elsewhere: false,
            general_warnings: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Only the methods that `keep` accepts.
    pub fn only(self, keep: impl FnMut(&Method) -> bool) -> Self {
        let spec = self.spec.only(keep);
        let kept = spec.methods().filter_map(|method| self.spec.find(method.name()));
        let routes = kept.map(|index| self.routes[index].clone()).collect();
        Self { routes, spec, ..self }.with_warnings_gathered()
    }

    /// Only the methods that read, and ask no other party for that. Calling those again does no harm.
    #[doc(hidden)]
    pub fn only_local_reads(&self) -> Self {
        self.clone().only(|method| {
            let route = self.spec.find(method.name()).map(|index| &self.routes[index]);
            method.effect == crate::Effect::Read
                && route.is_some_and(|it| !it.is_remote && !it.is_model)
        })
    }

    /// The same with a JSON Schema for what a method gives, as for an MCP tool that declares none.
    pub fn with_result(self, method: &str, schema: &Value) -> Self {
        Self { spec: self.spec.with_result(method, schema), ..self }
    }

    /// The same methods under `api.<name>`.
    pub fn named(self, name: &str) -> Self {
        Self { spec: self.spec.named(name), ..self }
    }

    /// Says which API this is, such as which database. A paused run is carried on only against the
    /// same. It is stored, so keep credentials out.
    ///
    /// For an API with one user's access, [`Runner::for_user`](crate::Runner::for_user) does that and more.
    pub fn identity(self, identity: &str) -> Self {
        let identity = Arc::<str>::from(identity);
        self.with_routes(|route| {
            route.identity = identity.clone();
            route.has_own_identity = true;
        })
    }

    /// Says that a call sends its arguments elsewhere: once a run has used another source, calls here wait like writes.
    ///
    /// OpenAPI and MCP sources are remote from the start.
    pub fn remote(self) -> Self {
        self.with_routes(|route| route.is_remote = true)
    }

    /// Says that a call sends its arguments to a model elsewhere: calls wait once a run has an `input` or any answer, even from here.
    pub fn remote_model(self) -> Self {
        self.remote().with_routes(|route| route.is_model = true)
    }

    /// Lets a run send what it has read elsewhere to this remote source, without approval.
    pub fn trusted(self) -> Self {
        self.with_routes(|route| route.is_remote = false)
    }

    /// Has a dry run call its writes too, in place of making up their answers. **Each must then change nothing**
    /// if [`CallContext::is_dry_run`], and say what would happen. Keep what later reads are to show in [`CallContext::state`].
    ///
    /// Call it before you [`merge`](Self::merge), since it holds for every method that is here. A method with a hook is not previewed.
    pub fn previews_writes(self) -> Self {
        self.with_routes(|route| route.previews_writes = true)
    }

    /// Allows, asks about or denies the methods that [match](Method::matches), reads too. A later rule replaces an earlier one.
    ///
    /// A pattern that fits no method protects nothing, so it is added to the [`warnings`](Self::warnings).
    pub fn rule(mut self, pattern: &str, rule: Rule) -> Self {
        for (route, method) in Arc::make_mut(&mut self.routes).iter_mut().zip(self.spec.methods()) {
            if method.matches(pattern) {
                route.rule = Some(rule);
            }
        }
        self.expecting_a_match("rule", pattern).with_warnings_gathered()
    }

    /// Says what reverses the methods that match: an expression over `api`, the call's `args` and its `result`.
    pub fn undo(self, pattern: &str, typescript: &str) -> Self {
        let mut methods: Vec<Method> = self.spec.methods().cloned().collect();
        for method in methods.iter_mut().filter(|method| method.matches(pattern)) {
            method.undo = Some(typescript.into());
        }
        Self { spec: self.spec.with_methods(methods), ..self }.expecting_a_match("undo", pattern)
    }

    fn expecting_a_match(self, what: &str, pattern: &str) -> Self {
        if self.spec.methods().any(|method| method.matches(pattern)) {
            return self;
        }
        let names = self.spec.methods().map(Method::name);
        let advice = crate::spec::names::nearest(pattern, names)
            .map(|nearest| format!("; did you mean {nearest:?}?"))
            .unwrap_or_default();
        let warning =
            format!("the {what} for {pattern:?} fits no method, and does nothing{advice}");
        tracing::warn!("{warning}");
        self.warning(warning)
    }

    /// Shows `hook` each call once, just before it is made: never one that is denied, planned or replayed.
    ///
    /// Its error is thrown in the script, in place of the call.
    pub fn before_call(
        self,
        hook: impl Fn(&ApiCall) -> Result<(), ApiError> + Send + Sync + 'static,
    ) -> Self {
        self.with_before(Arc::new(move |call, _| ready(hook(call)).boxed()))
    }

    /// The same for a hook that waits, as for a database, or that needs to know who calls.
    pub fn before_call_async<F>(
        self,
        hook: impl Fn(ApiCall, CallContext) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), ApiError>> + Send + 'static,
    {
        self.with_before(Arc::new(move |call, context| hook(call.clone(), context.clone()).boxed()))
    }

    fn with_before(self, hook: Arc<Before>) -> Self {
        self.with_routes(|route| route.before.push(hook.clone()))
    }

    /// Lets `hook` change or refuse each result. A table's rows come as arrays, a batch at a time.
    /// A write has happened by then, so refusing its result ends the run.
    ///
    /// A table's `where` and `orderBy` work on the rows before the hook has seen them: to hide a
    /// column, also refuse queries that name it in [`before_call`](Self::before_call).
    pub fn after_call(
        self,
        hook: impl Fn(&ApiCall, &mut Value) -> Result<(), ApiError> + Send + Sync + 'static,
    ) -> Self {
        self.with_after(Arc::new(move |call, mut value, _| {
            ready(hook(call, &mut value).map(|()| value)).boxed()
        }))
    }

    /// The same for a hook that waits, or that needs to know who calls. It gives back the result that the script is to get.
    pub fn after_call_async<F>(
        self,
        hook: impl Fn(ApiCall, Value, CallContext) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Value, ApiError>> + Send + 'static,
    {
        self.with_after(Arc::new(move |call, value, context| {
            hook(call.clone(), value, context.clone()).boxed()
        }))
    }

    fn with_after(self, hook: Arc<After>) -> Self {
        self.with_routes(|route| route.after.push(hook.clone()))
    }

    /// Answers a read from memory for this long after an identical one. Clones share the memory,
    /// and each user and each conversation has its own part of it.
    ///
    /// Any write through this `Live` empties it. Errors and tables are never kept.
    pub fn cache_reads(self, time: Duration) -> Self {
        let cache = Arc::new(Cache::new(time));
        self.with_routes(|route| route.caches.push(cache.clone()))
    }

    /// Adds something that had to be guessed or left out. It must quote no data.
    pub fn warning(mut self, text: impl Into<String>) -> Self {
        self.general_warnings.push(text.into());
        self.with_warnings_gathered()
    }

    /// The same for a text that may quote a method's data. Only a run that reads from that method shows it.
    pub fn warning_about(self, method: &str, text: impl Into<String>) -> Self {
        self.with_notice(method, Notice { column: None, text: text.into() })
    }

    /// The same for one field of the method's records. Only a run that uses that field shows it.
    pub fn warning_about_column(self, method: &str, column: &str, text: impl Into<String>) -> Self {
        self.with_notice(method, Notice { column: Some(column.into()), text: text.into() })
    }

    fn with_notice(mut self, method: &str, notice: Notice) -> Self {
        if let Some(index) = self.spec.find(method) {
            Arc::make_mut(&mut self.routes)[index].warnings.push(notice);
        }
        self.with_warnings_gathered()
    }

    /// What had to be guessed or left out when its sources were read, and the rules that fit nothing. A run repeats those that concern it.
    pub fn warnings(&self) -> Private<&[String]> {
        Private::new(&self.warnings)
    }

    pub(crate) fn with_warnings_gathered(mut self) -> Self {
        let open = self.routes.iter().filter(|it| matches!(it.rule, None | Some(Rule::Allow)));
        let of_methods = open.flat_map(|route| Notice::texts(route.warnings.iter()));
        let all: IndexSet<String> =
            self.general_warnings.iter().cloned().chain(of_methods).collect();
        self.warnings = all.into_iter().collect();
        self
    }

    /// The warnings about a method, for a run that has read from it.
    pub(crate) fn warnings_of(&self, method: &str) -> &[Notice] {
        self.spec.find(method).map_or(&[], |index| &self.routes[index].warnings)
    }

    /// The methods of both on one `api`. A name that both have is an error.
    pub fn merge(self, other: Live) -> Result<Self> {
        let merged = Self {
            spec: self.spec.merge(&other.spec)?,
            routes: self.routes.iter().chain(&*other.routes).cloned().collect(),
            is_elsewhere: false,
            general_warnings: [self.general_warnings, other.general_warnings].concat(),
            warnings: Vec::new(),
        };
        Ok(merged.with_warnings_gathered())
    }

    /// The API's shape, which is safe to give to a model.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Whether any of its sources is [remote](Self::remote) and not trusted.
    pub fn is_remote(&self) -> bool {
        self.routes.iter().any(|route| route.is_remote)
    }

    /// The [identities](Self::identity) of its sources, sorted.
    pub fn identities(&self) -> Vec<String> {
        let all: BTreeSet<&str> = self.routes.iter().map(|route| &*route.identity).collect();
        all.into_iter().map(str::to_owned).collect()
    }

    /// Those that a run needs to be carried on.
    pub(crate) fn binding_identities(&self) -> Vec<String> {
        let binding = self.routes.iter().filter(|route| !route.is_optional);
        let all: BTreeSet<&str> = binding.map(|route| &*route.identity).collect();
        all.into_iter().map(str::to_owned).collect()
    }

    /// For files that come and go: a run is carried on with or without them, as long as its script still checks.
    #[doc(hidden)]
    pub fn optional(self) -> Self {
        self.with_routes(|route| route.is_optional = true)
    }

    /// Whether any method passes its arguments to a model elsewhere.
    #[doc(hidden)]
    pub fn has_remote_model(&self) -> bool {
        self.routes.iter().any(|route| route.is_model)
    }

    /// The identity of a method's source.
    #[doc(hidden)]
    pub fn identity_of(&self, method: &str) -> &str {
        self.spec.find(method).map_or("", |index| &self.routes[index].identity)
    }

    pub(crate) fn source_of(&self, method: &str) -> Option<SourceId> {
        Some(self.routes[self.spec.find(method)?].source)
    }

    /// The sources whose identity does not tell them from others of their type.
    pub(crate) fn anonymous_sources(&self) -> BTreeSet<SourceId> {
        self.routes.iter().filter(|it| !it.has_own_identity).map(|it| it.source).collect()
    }

    pub(crate) fn rules(&self) -> IndexMap<String, Option<Rule>> {
        let all = self.spec.methods().zip(&*self.routes);
        all.map(|(method, route)| (method.name().to_owned(), route.rule)).collect()
    }

    /// Denies what another's rules deny or lack, and asks where they ask. With none, nothing changes.
    pub(crate) fn held_to(mut self, rules: &IndexMap<String, Option<Rule>>) -> Self {
        if rules.is_empty() {
            return self;
        }
        for (route, method) in Arc::make_mut(&mut self.routes).iter_mut().zip(self.spec.methods()) {
            route.rule = match (rules.get(method.name()), route.rule) {
                (None | Some(Some(Rule::Deny)), _) | (_, Some(Rule::Deny)) => Some(Rule::Deny),
                (Some(Some(Rule::Ask)), _) => Some(Rule::Ask),
                (_, own) => own,
            };
        }
        self.with_warnings_gathered()
    }

    pub(crate) fn with_routes(mut self, change: impl FnMut(&mut Route)) -> Self {
        Arc::make_mut(&mut self.routes).iter_mut().for_each(change);
        self
    }
}

/// An API with no methods, for scripts that only compute.
impl Default for Live {
    fn default() -> Self {
        static EMPTY: std::sync::LazyLock<Spec> = std::sync::LazyLock::new(Spec::default);
        Self::from_source(Handlers { spec: EMPTY.clone(), list: Vec::new() })
    }
}

impl std::fmt::Debug for Live {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Live").finish_non_exhaustive()
    }
}
