//! The last part of the way to a source: hooks, caches, and the call itself.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};

use futures_util::FutureExt;

use super::Rule;
use super::cache::{Cache, Key};
use super::hooks::{After, Before, Hooks};
use crate::host::{Backend, backend_of};
use crate::renewal::Version;
use crate::source::{Arguments, Call, RunContext};
use crate::{ApiCall, ApiError, Effect, Error, Method, Source, Spec};

/// One method of the real API, with all that has been said about it.
#[derive(Clone)]
pub(crate) struct Route {
    /// Nothing outside the guard can reach it.
    backend: Arc<dyn Backend>,
    /// The method's index in the source's own spec.
    own_index: usize,
    is_stored_data: bool,
    pub source: SourceId,
    pub identity: Arc<str>,
    /// Whether the identity was given, and is not just the name of a type.
    pub has_own_identity: bool,
    /// Whether a paused run can do without its source, unless its script names it.
    pub is_optional: bool,
    /// Remote, and not trusted with what other sources gave.
    pub is_remote: bool,
    /// A model, which must get neither the run's input nor its own source's answers.
    pub is_model: bool,
    /// Whether its source takes a dry run's writes, and changes nothing.
    pub previews_writes: bool,
    pub rule: Option<Rule>,
    /// The newest is asked first.
    pub before: Vec<Arc<Before>>,
    pub after: Vec<Arc<After>>,
    pub caches: Vec<Arc<Cache>>,
    /// What was noticed in its data. They may quote it, so they are subject to the rule.
    pub warnings: Vec<Notice>,
    /// There if its source is opened afresh when it changes.
    pub version: Option<Arc<Version>>,
    /// Why that has failed.
    pub failure: Option<Error>,
}

/// Something that had to be guessed or left out when a method's data was read.
#[derive(Clone)]
pub(crate) struct Notice {
    /// None if it is about all of the data.
    pub column: Option<String>,
    pub text: String,
}

/// Tells one source object from every other. Its upper half stands for the process that made it.
#[derive(
    Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct SourceId(pub u64);

static PROCESS: LazyLock<u64> = LazyLock::new(|| crate::journal::random() >> 32);

impl SourceId {
    fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(*PROCESS << 32 | u64::from(NEXT.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn is_of_this_process(self) -> bool {
        self.0 >> 32 == *PROCESS
    }
}

impl Route {
    /// One for each method of `spec`, which is the source's own.
    pub fn all(spec: &Spec, source: impl Source, identity: &str) -> Arc<[Self]> {
        let first = Self {
            own_index: 0,
            is_stored_data: source.is_stored_data(),
            backend: backend_of(spec.clone(), source),
            source: SourceId::new(),
            identity: identity.into(),
            has_own_identity: false,
            is_optional: false,
            is_remote: false,
            is_model: false,
            previews_writes: false,
            rule: None,
            before: Vec::new(),
            after: Vec::new(),
            caches: Vec::new(),
            warnings: Vec::new(),
            version: None,
            failure: None,
        };
        (0..spec.methods().len()).map(|own_index| Self { own_index, ..first.clone() }).collect()
    }

    /// The method's name in the version of its source that it has.
    pub fn own_name(&self) -> Option<&str> {
        Some(self.version.as_ref()?.opened.spec().method(self.own_index).name())
    }

    /// The same method of another version of its source, with all that has been said about it.
    pub fn moved_to(&self, new: &Arc<Version>) -> Self {
        let index = self.own_name().and_then(|name| new.opened.spec().find(name));
        let Some((old, index)) = self.version.as_ref().zip(index) else { return self.clone() };
        let fresh = &new.opened.routes[index];
        let added = &self.warnings[old.opened.routes[self.own_index].warnings.len()..];
        Self {
            backend: fresh.backend.clone(),
            own_index: index,
            warnings: [&fresh.warnings, added].concat(),
            version: Some(new.clone()),
            failure: None,
            ..self.clone()
        }
    }

    pub fn is_same_source(&self, other: &Self) -> bool {
        self.source == other.source && self.identity == other.identity
    }

    pub async fn check_credentials(&self) -> crate::Result<()> {
        self.backend.check_credentials(self.own_index).await
    }

    /// Whether the host may read it again for a warning. Hooks would see calls that no script made.
    pub(super) fn is_plain_data(&self) -> bool {
        self.is_stored_data && !self.is_remote && !self.has_hooks()
    }

    fn has_hooks(&self) -> bool {
        !self.before.is_empty() || !self.after.is_empty()
    }

    /// A hook may guard what a preview would show, and must not be shown a call that is not made.
    pub(super) fn can_preview(&self) -> bool {
        self.previews_writes && !self.has_hooks()
    }

    /// Has the source validate the arguments. Hooks, caches and the source see the call only once it is polled.
    pub(super) fn prepare(
        &self,
        method: &Method,
        arguments: Arguments,
        run: &Arc<RunContext>,
        idempotency_key: Option<String>,
    ) -> Result<Call, ApiError> {
        if let Some(failure) = &self.failure {
            return Err(ApiError::fatal(failure.clone()));
        }
        let context = run.for_call(self.source.0, idempotency_key);
        let hooks = self.has_hooks().then(|| Hooks {
            before: self.before.clone(),
            after: self.after.clone(),
            shown: ApiCall::new(method, &arguments),
            context: context.clone(),
        });
        // Each version of a source has answers of its own.
        let opened = self.version.as_ref().map_or(self, |it| &it.opened.routes[self.own_index]);
        // What only a dry run has written must be neither hidden by a cache nor kept in one.
        let sees_previews = self.previews_writes && run.has_previewed();
        let key = (!self.caches.is_empty() && !sees_previews)
            .then(|| Key::new(opened.source, self.own_index, &run.caller, &arguments));
        let mut call = self.backend.prepare(self.own_index, arguments, context)?;
        if let Some(key) = key.filter(|_| method.row().is_none()) {
            for cache in &self.caches {
                call = match method.effect {
                    Effect::Read => cache.clone().read(key.clone(), call),
                    _ => cache.clone().write(call),
                };
            }
        }
        Ok(match hooks {
            Some(hooks) => hooks.around(call).boxed(),
            None => call,
        })
    }

    /// The same for a write of a dry run, which no cache is to see.
    pub(super) fn prepare_preview(
        &self,
        arguments: Arguments,
        run: &Arc<RunContext>,
    ) -> Result<Call, ApiError> {
        self.backend.prepare(self.own_index, arguments, run.for_call(self.source.0, None))
    }
}

impl Notice {
    /// The first few of one method's, and how many more there are.
    pub fn texts<'n>(mut notices: impl Iterator<Item = &'n Self>) -> Vec<String> {
        const SHOWN: usize = 8;
        let mut texts: Vec<String> =
            notices.by_ref().take(SHOWN).map(|it| it.text.clone()).collect();
        if let more @ 1.. = notices.count() {
            texts.push(format!("{more} more warnings are left out"));
        }
        texts
    }
}
