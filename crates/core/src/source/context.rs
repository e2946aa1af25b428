//! What a source is told about the call that it is in, and how it warns the run's user.

use std::any::{Any, TypeId};
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;

use crate::{ApiCall, lock};

/// The topics of warnings that one run keeps track of.
const MAX_TOPICS: usize = 10_000;
/// The warnings that its user is shown.
const MAX_WARNINGS: usize = 20;

/// Who a call is made for, and a way to warn them.
///
/// A [`Source`](crate::Source) is given it with each call. A trait's method gets it with an argument
/// marked `#[context]`, and a closure through [`Handler::with_context`](crate::Handler::with_context).
///
/// ```
/// use standin::CallContext;
///
/// #[standin::api]
/// trait Bank {
///     #[write]
///     async fn pay(&self, #[context] context: &CallContext, to: String, cents: u64);
/// }
///
/// assert!(BankApi::spec().typescript().contains("pay(to: string, cents: number)"));
/// ```
#[derive(Clone, Default)]
pub struct CallContext {
    run: Arc<RunContext>,
    /// Tells the sources of a run apart.
    source: u64,
    idempotency_key: Option<String>,
}

/// On whose behalf a run is made.
#[derive(Clone, Default)]
pub struct Caller {
    pub user: Option<String>,
    /// On a server: the token and the conversation.
    pub session: String,
    /// Keeps apart the cached reads of conversations that have no `session`.
    pub conversation: u64,
    /// The id of the conversation's saved history.
    pub history: Option<String>,
    pub depth: u8,
    /// For a source in another process: the request of that process which began the run.
    pub request: u64,
    /// That of the run above, if there is one.
    shared: Option<Arc<SharedValues>>,
}

/// By their source, unless all have the same one, and their type.
type SharedValues = Mutex<HashMap<(Option<u64>, TypeId), Arc<dyn Any + Send + Sync>>>;

fn value_in<T: Default + Send + Sync + 'static>(
    values: &SharedValues,
    source: Option<u64>,
) -> Arc<T> {
    let mut values = lock(values);
    let value = values.entry((source, TypeId::of::<T>())).or_insert_with(|| Arc::new(T::default()));
    value.clone().downcast().unwrap_or_default()
}

/// What all calls of one run have in common.
#[derive(Default)]
pub struct RunContext {
    pub caller: Caller,
    setup: RunSetup,
    shared: Arc<SharedValues>,
    own: SharedValues,
    warnings: Mutex<Warnings>,
    memory: Mutex<Memory>,
    has_previewed: AtomicBool,
}

/// What kind of run it is, and what the journal has of it.
#[derive(Default)]
pub struct RunSetup {
    pub is_undo: bool,
    pub is_dry: bool,
    /// If the run is being carried on: its applied writes, each with its source.
    pub earlier_writes: Option<Vec<(u64, ApiCall)>>,
    /// If it has waited for an approval: when it began.
    pub waited_since: Option<Timestamp>,
    pub remembered: IndexMap<String, String>,
    /// If it follows a plan: what the dry run remembered for that.
    pub remembered_for_plan: IndexMap<String, String>,
}

/// What sources have asked a run to remember.
#[derive(Default)]
struct Memory {
    by_key: IndexMap<String, String>,
    /// The keys that the journal does not have yet, by their index.
    changed: IndexSet<usize>,
    for_plan: IndexMap<String, String>,
    /// The idempotency keys of the writes that the plan has let through.
    planned_writes: HashSet<String>,
}

#[derive(Default)]
struct Warnings {
    /// A settled one is none.
    by_topic: IndexMap<String, Option<String>>,
    /// The topics that the journal does not have yet, by their index.
    changed: IndexSet<usize>,
}

impl Warnings {
    fn set(&mut self, topic: String, text: Option<String>) {
        let is_known = self.by_topic.contains_key(&topic);
        let may_change = if is_known { text.is_none() } else { self.by_topic.len() < MAX_TOPICS };
        if may_change {
            self.changed.insert(self.by_topic.insert_full(topic, text).0);
        }
    }
}

impl RunContext {
    pub fn new(caller: Caller, mut setup: RunSetup) -> Self {
        let shared = caller.shared.clone().unwrap_or_default();
        let memory = Memory {
            by_key: std::mem::take(&mut setup.remembered),
            for_plan: std::mem::take(&mut setup.remembered_for_plan),
            ..Memory::default()
        };
        Self { caller, setup, shared, memory: memory.into(), ..Self::default() }
    }

    /// From now on, a read may show a write that has not happened.
    pub fn note_preview(&self) {
        self.has_previewed.store(true, Ordering::Relaxed);
    }

    pub fn has_previewed(&self) -> bool {
        self.has_previewed.load(Ordering::Relaxed)
    }

    pub fn note_planned_write(&self, idempotency_key: String) {
        lock(&self.memory).planned_writes.insert(idempotency_key);
    }

    pub fn take_remembered_for_plan(&self) -> IndexMap<String, String> {
        std::mem::take(&mut lock(&self.memory).for_plan)
    }

    /// What has been remembered since this was last asked.
    pub fn take_remembered(&self) -> Vec<(String, String)> {
        let Memory { by_key, changed, .. } = &mut *lock(&self.memory);
        let entries = changed.drain(..).filter_map(|index| by_key.get_index(index));
        entries.map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    pub fn for_call(self: &Arc<Self>, source: u64, idempotency_key: Option<String>) -> CallContext {
        CallContext { run: self.clone(), source, idempotency_key }
    }

    /// As [`CallContext::warn`].
    pub fn warn(&self, text: String) {
        lock(&self.warnings).set(text.clone(), Some(text));
    }

    /// The topics that have changed since this was last asked.
    pub fn take_changes(&self) -> Vec<(String, Option<String>)> {
        let Warnings { by_topic, changed } = &mut *lock(&self.warnings);
        let topics = changed.drain(..).filter_map(|index| by_topic.get_index(index));
        topics.map(|(topic, text)| (topic.clone(), text.clone())).collect()
    }

    pub fn restore(&self, changes: &[(String, Option<String>)]) {
        lock(&self.warnings).by_topic.extend(changes.iter().cloned());
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        let all = std::mem::take(&mut *lock(&self.warnings)).by_topic;
        let distinct: IndexSet<String> = all.into_values().flatten().collect();
        distinct.into_iter().take(MAX_WARNINGS).collect()
    }
}

impl CallContext {
    /// The user that was given to `Runner::for_user`, or on a server the name of the request's token.
    pub fn user(&self) -> Option<&str> {
        self.run.caller.user.as_deref()
    }

    /// On a server: a text that all runs of one conversation share, and no other has. Otherwise it is empty.
    pub fn session(&self) -> &str {
        &self.run.caller.session
    }

    /// How many runs stand between this one and a person.
    pub fn depth(&self) -> u8 {
        self.run.caller.depth
    }

    /// For a write of a real run: a key that is this write's alone, and stays the same if it is
    /// sent again after a `resolve`. Pass it to whatever can refuse a repeat.
    pub fn idempotency_key(&self) -> Option<&str> {
        self.idempotency_key.as_deref()
    }

    /// Whether the run reverses another.
    pub fn is_undo(&self) -> bool {
        self.run.setup.is_undo
    }

    /// Whether the run is a dry one. Its writes reach only a source with `Live::previews_writes`, which must then change nothing.
    pub fn is_dry_run(&self) -> bool {
        self.run.setup.is_dry
    }

    /// Keeps a text for the rest of the run, over a pause too, such as the version of a record that
    /// was read. No script sees it. All sources of the run share the keys, so begin them with a name of your own.
    pub fn remember(&self, key: impl Into<String>, text: impl Into<String>) {
        let text = text.into();
        let mut memory = lock(&self.run.memory);
        let (index, before) = memory.by_key.insert_full(key.into(), text.clone());
        if before != Some(text) {
            memory.changed.insert(index);
        }
    }

    /// What the run last [remembered](Self::remember) under a key.
    pub fn recall(&self, key: &str) -> Option<String> {
        lock(&self.run.memory).by_key.get(key).cloned()
    }

    /// In a dry run: keeps a text with the plan, for the run that an approval starts. A key's first text stays.
    pub fn remember_for_plan(&self, key: impl Into<String>, text: impl Into<String>) {
        lock(&self.run.memory).for_plan.entry(key.into()).or_insert_with(|| text.into());
    }

    /// That text, if this call is a write that was approved as a part of the plan.
    pub fn recall_from_plan(&self, key: &str) -> Option<String> {
        let memory = lock(&self.run.memory);
        let is_planned = memory.planned_writes.contains(self.idempotency_key()?);
        memory.for_plan.get(key).filter(|_| is_planned).cloned()
    }

    /// The one `T` that this source has for this run, such as what a dry run has changed. It is not kept over a pause.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        value_in(&self.run.own, Some(self.source))
    }

    /// If the run has waited for an approval: when it began.
    #[doc(hidden)]
    pub fn waited_since(&self) -> Option<Timestamp> {
        self.run.setup.waited_since
    }

    /// If the run is being carried on from the journal: the writes that this source had applied for
    /// it until then. They are not sent again, so a source that lives in memory may have lost them.
    pub fn earlier_writes(&self) -> Option<impl Iterator<Item = &ApiCall>> {
        let all = self.run.setup.earlier_writes.as_ref()?;
        Some(all.iter().filter(|(source, _)| *source == self.source).map(|(_, call)| call))
    }

    /// The one `T` that this run shares with the runs below it, such as a budget. It is not kept over a pause.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        value_in(&self.run.shared, None)
    }

    /// Gives the run's user a reason to doubt its value. A model never sees it. A run shows the first 20.
    pub fn warn(&self, text: impl Into<String>) {
        self.run.warn(text.into());
    }

    /// The same, once for each topic, and not at all if the topic is [settled](Self::settle).
    pub fn warn_about(&self, topic: impl Into<String>, text: impl Into<String>) {
        lock(&self.run.warnings).set(topic.into(), Some(text.into()));
    }

    /// Withdraws the warning about a topic, as when a page that was unread has now been read.
    pub fn settle(&self, topic: impl Into<String>) {
        lock(&self.run.warnings).set(topic.into(), None);
    }

    #[doc(hidden)]
    pub fn caller(&self) -> &Caller {
        &self.run.caller
    }

    /// The caller of a run that this call starts.
    #[doc(hidden)]
    pub fn nested_caller(&self) -> Caller {
        Caller {
            depth: self.depth().saturating_add(1),
            shared: Some(self.run.shared.clone()),
            ..self.run.caller.clone()
        }
    }
}

impl std::fmt::Debug for CallContext {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CallContext").finish_non_exhaustive()
    }
}
