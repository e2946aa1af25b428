//! The record of runs that write or pause: what carries them on later, and their audit trail.

#[cfg(feature = "encryption")]
mod cipher;
#[cfg(feature = "encryption")]
mod encrypted;
pub(crate) mod entry;
mod expiry;
mod functions;
mod half_way;
mod key_value;
mod log;
mod open;
#[cfg(feature = "postgres")]
mod postgres;
mod record;
#[cfg(feature = "sqlite")]
mod sqlite;
mod state;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use entry::{Entry, now};
pub use functions::SharedFunctions;
pub use key_value::KeyValueStore;
pub(crate) use log::{Log, random};
pub use open::blocking;
pub(crate) use open::{Cancellation, OpenRun, SharedLog};
pub use record::{CallRecord, CallState, RunRecord, RunStatus, RunSummary};
pub(crate) use state::{RunState, WriteAnswer};

use crate::{Error, ErrorKind, Remedy, Result, Setting};

/// Where a [`Journal`] keeps its runs. Entries and summaries are JSON text, which it need not read.
///
/// Its methods may block: a runner never calls them on the async runtime's threads.
pub trait JournalStore: Send + Sync + 'static {
    /// If the run has exactly `after` entries: adds these, replaces its summary, and makes both durable
    /// before it returns. Otherwise it changes nothing, and gives false.
    fn append(&self, run: &str, after: usize, entries: &[String], summary: &str) -> Result<bool>;

    /// A run's entries, in order; none if there is no such run.
    fn entries(&self, run: &str) -> Result<Vec<String>>;

    /// The summaries of all runs, newest first.
    fn summaries(&self) -> Result<Vec<String>>;

    /// Forgets a run.
    fn remove(&self, run: &str) -> Result<()>;

    /// Forgets several runs. A store may do that faster than one by one.
    fn remove_all(&self, runs: &[String]) -> Result<()> {
        runs.iter().try_for_each(|run| self.remove(run))
    }

    /// Claims a run until the claim is dropped or its process ends; none if another has it.
    fn claim(&self, run: &str) -> Result<Option<Box<dyn Send>>>;
}

/// The runs that wrote or paused. A run that only reads leaves nothing here.
///
/// Its methods block. In async code, call them through `tokio::task::spawn_blocking`.
#[derive(Clone)]
pub struct Journal {
    store: Arc<dyn JournalStore>,
    database: Option<Arc<dyn key_value::Database>>,
    /// What those two keep their texts in.
    #[cfg(feature = "encryption")]
    unencrypted: (Arc<dyn JournalStore>, Option<Arc<dyn key_value::Database>>),
    pub(super) owner: Option<String>,
    keep: Duration,
    last_sweep: Arc<expiry::LastSweep>,
}

impl Journal {
    /// A journal in a store of your own.
    pub fn new(store: impl JournalStore) -> Self {
        Self::of(Arc::new(store), None)
    }

    fn of(store: Arc<dyn JournalStore>, database: Option<Arc<dyn key_value::Database>>) -> Self {
        let journal = Self {
            #[cfg(feature = "encryption")]
            unencrypted: (store.clone(), database.clone()),
            store,
            database,
            owner: None,
            keep: Duration::from_secs(90 * 24 * 3600),
            last_sweep: Arc::default(),
        };
        #[cfg(feature = "encryption")]
        let journal = journal.with_keys(Default::default());
        journal
    }

    /// A journal in a SQLite file, which is made at its first use and only its owner can read.
    #[cfg(feature = "sqlite")]
    pub fn sqlite(path: impl Into<std::path::PathBuf>) -> Self {
        Self::in_database(sqlite::Sqlite::new(path.into()))
    }

    /// A journal that many machines share. Its tables are made or migrated at its first use.
    ///
    /// Claims are advisory locks, so a pooler before the server must be in session mode.
    #[cfg(feature = "postgres")]
    pub fn postgres(url: &str) -> Result<Self> {
        postgres::Postgres::new(url).map(Self::in_database)
    }

    /// Sets how long after its last change a run that has ended is [pruned](Self::prune). The default is 90 days.
    pub fn keep_for(self, keep: Duration) -> Self {
        Self { keep, ..self }
    }

    /// The same journal, in which only this owner's runs can be seen, and new ones are theirs.
    pub fn owned_by(&self, owner: &str) -> Self {
        Self { owner: Some(owner.into()), ..self.clone() }
    }

    fn can_see(&self, owner: &Option<String>) -> bool {
        self.owner.is_none() || self.owner == *owner
    }

    /// None stands for one that cannot be read.
    fn stored_summaries(&self) -> Result<Vec<Option<RunSummary>>> {
        Ok(self.store.summaries()?.iter().map(|text| serde_json::from_str(text).ok()).collect())
    }

    /// The runs, newest first.
    pub fn runs(&self) -> Result<Vec<RunSummary>> {
        let all = self.stored_summaries()?.into_iter().flatten();
        // A process that was killed could not say so.
        let current = |run: RunSummary| match run.status {
            RunStatus::Running => self.run(&run.id).map_or(run, |record| record.summary),
            _ => run,
        };
        let all: Vec<RunSummary> = all.collect();
        let mut undone = HashMap::<String, usize>::new();
        for run in &all {
            if let Some(original) = &run.reverses {
                *undone.entry(original.clone()).or_default() += run.writes_reversed;
            }
        }
        let with_undone = |run: RunSummary| RunSummary {
            writes_undone: undone.get(&run.id).copied().unwrap_or_default(),
            ..run
        };
        let visible = all.into_iter().filter(|run| self.can_see(&run.owner));
        Ok(visible.map(with_undone).map(current).collect())
    }

    /// Every run in full, oldest first. One that cannot be read is an error in its place, and the rest follow.
    pub fn export(&self) -> Result<impl Iterator<Item = Result<RunRecord>> + '_> {
        let is_visible = |run: &Option<RunSummary>| {
            self.can_see(&run.as_ref().and_then(|summary| summary.owner.clone()))
        };
        let read = |run: Option<RunSummary>| match run {
            Some(summary) => self.run(&summary.id),
            None => Err(Error::new(ErrorKind::Source, "the summary of a run is damaged")),
        };
        Ok(self.stored_summaries()?.into_iter().rev().filter(is_visible).map(read))
    }

    /// One run, with its calls.
    pub fn run(&self, id: &str) -> Result<RunRecord> {
        let mut record = Log::read(self, id)?.record();
        if matches!(record.summary.status, RunStatus::Interrupted | RunStatus::UnknownOutcome)
            && self.store.claim(id)?.is_none()
        {
            record.summary.status = RunStatus::Running;
        }
        // An undo may be another's, such as a supervisor's.
        let whole = Self { owner: None, ..self.clone() };
        let undos = record.undone_by.iter().filter_map(|undo| Log::read(&whole, undo).ok());
        let undone: HashSet<u64> = undos.flat_map(|undo| undo.state().reversed_calls()).collect();
        for call in &mut record.calls {
            call.undone = undone.contains(&call.id);
        }
        record.summary.writes_undone = undone.len();
        Ok(record)
    }

    /// Ends a run that is queued, paused, planned, interrupted or stopped by a limit. Nothing more of it is sent.
    pub fn deny(&self, id: &str, by: &str) -> Result<RunRecord> {
        use RunStatus::{Interrupted, Paused, Planned, Queued};
        let mut log = Log::claim(self, id)?;
        if !log.state().was_stopped_by_a_limit() {
            log.expect(&[Queued, Paused, Planned, Interrupted])?;
        }
        log.push_denial(format!("{by} denied it"));
        log.store()?;
        Ok(log.record())
    }

    /// Says what became of a write whose outcome is unknown. `call` is needed only if there are several.
    ///
    /// When the run is resumed, one that was not applied is sent again, with the same idempotency key.
    /// Until then, another `resolve` corrects this one.
    pub fn resolve(
        &self,
        id: &str,
        call: Option<u64>,
        resolution: Resolution,
        by: &str,
    ) -> Result<RunRecord> {
        let mut log = Log::claim(self, id)?;
        let resolved = &log.state().just_resolved;
        if resolved.is_empty() {
            log.expect(&[RunStatus::UnknownOutcome])?;
        }
        let mut unknown: Vec<u64> = log.state().unknown_writes().map(|it| it.id).collect();
        if unknown.is_empty() {
            unknown.clone_from(resolved);
        }
        let call = match (call, &unknown[..]) {
            (None, &[only]) => only,
            (Some(call), _) if unknown.contains(&call) || resolved.contains(&call) => call,
            _ => {
                let message = format!("the calls with an unknown outcome are {unknown:?}");
                return Err(Error::config(message).with_remedy(Remedy::Set(Setting::Call)));
            }
        };
        let (applied, result) = match resolution {
            Resolution::Applied(result) => (true, result),
            Resolution::NotApplied => (false, None),
        };
        log.store_last(Entry::Resolved { call, applied, result, by: by.into(), time: now() })?;
        Ok(log.record())
    }
}

/// What a person has found out about a write.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Resolution {
    /// It happened, and gave this. With no result, the script gets a made-up one, and its run warns.
    Applied(Option<Value>),
    /// It did not happen.
    NotApplied,
}

impl std::fmt::Debug for Journal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Journal").field("owner", &self.owner).finish_non_exhaustive()
    }
}
