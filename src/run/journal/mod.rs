//! The record of runs that write or pause: what carries them on later, and their audit trail.

pub(super) mod entry;
pub(super) mod log;
#[cfg(feature = "postgres")]
mod postgres;
mod record;
mod shelf;
#[cfg(feature = "journal")]
mod sqlite;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

pub use record::{CallRecord, CallState, RunRecord, RunStatus, RunSummary};
pub(crate) use shelf::Shelves;

use crate::{Error, ErrorKind, Result};
use entry::{End, Entry, now};
use log::Log;

/// Where a [`Journal`] keeps its runs. Entries and summaries are JSON text, which it need not read.
///
/// Its methods may block for a moment.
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

    /// Claims a run until the claim is dropped or its process ends; none if another has it.
    fn claim(&self, run: &str) -> Result<Option<Box<dyn Send>>>;
}

/// The runs that wrote or paused. A run that only reads leaves nothing here.
#[derive(Clone)]
pub struct Journal {
    store: Arc<dyn JournalStore>,
    database: Option<Arc<dyn shelf::Database>>,
    /// Set when an entry could not be stored.
    pub(super) faltered: Arc<std::sync::atomic::AtomicBool>,
    pub(super) owner: Option<String>,
    keep: Duration,
    /// When expired runs were last removed.
    swept: Arc<std::sync::Mutex<Option<std::time::Instant>>>,
}

pub(super) fn refuse(message: String) -> Error {
    Error::new(ErrorKind::Config, message)
}

impl Journal {
    /// A journal in a store of your own.
    pub fn new(store: impl JournalStore) -> Self {
        Self::of(Arc::new(store))
    }

    fn of(store: Arc<dyn JournalStore>) -> Self {
        Self {
            store,
            database: None,
            faltered: Arc::default(),
            owner: None,
            keep: Duration::from_secs(90 * 24 * 3600),
            swept: Arc::default(),
        }
    }

    /// A journal in a SQLite file, which is made at its first use and only its owner can read.
    #[cfg(feature = "journal")]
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

    /// Sets how long after its start a run is [pruned](Self::prune). The default is 90 days.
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

    /// The runs, newest first.
    pub fn runs(&self) -> Result<Vec<RunSummary>> {
        let all = self
            .store
            .summaries()?
            .into_iter()
            .filter_map(|text| serde_json::from_str::<RunSummary>(&text).ok());
        // A process that was killed could not say so.
        let current = |run: RunSummary| match run.status {
            RunStatus::Running => self.run(&run.id).map_or(run, |record| record.summary),
            _ => run,
        };
        Ok(all.filter(|run| self.can_see(&run.owner)).map(current).collect())
    }

    /// One run, with its calls.
    pub fn run(&self, id: &str) -> Result<RunRecord> {
        let mut record = Log::read(self, id)?.record();
        if matches!(record.summary.status, RunStatus::Interrupted | RunStatus::UnknownOutcome)
            && self.store.claim(id)?.is_none()
        {
            record.summary.status = RunStatus::Running;
        }
        Ok(record)
    }

    /// Ends a run that is queued, paused, planned or interrupted. Nothing more of it is sent.
    pub fn deny(&self, id: &str, by: &str) -> Result<RunRecord> {
        let mut log = Log::claim(self, id)?;
        log.expect(&[
            RunStatus::Queued,
            RunStatus::Paused,
            RunStatus::Planned,
            RunStatus::Interrupted,
        ])?;
        log.push(Entry::End(
            End {
                time: now(),
                error: Some((ErrorKind::Denied, format!("{by} denied it"))),
                ..End::default()
            }
            .into(),
        ));
        log.store(RunStatus::Failed)?;
        Ok(log.record())
    }

    /// Says what became of a write whose outcome is unknown. `call` is needed only if there are several.
    ///
    /// When the run is resumed, one that was not applied is sent again, with the same idempotency key.
    pub fn resolve(
        &self,
        id: &str,
        call: Option<u64>,
        resolution: Resolution,
        by: &str,
    ) -> Result<RunRecord> {
        let mut log = Log::claim(self, id)?;
        let record = log.expect(&[RunStatus::UnknownOutcome])?;
        let unknown: Vec<u64> = record
            .calls
            .iter()
            .filter(|it| it.state == CallState::Unknown)
            .map(|it| it.id)
            .collect();
        let call = match (call, &unknown[..]) {
            (None, &[only]) => only,
            (Some(call), _) if unknown.contains(&call) => call,
            _ => {
                return Err(refuse(format!(
                    "the calls with an unknown outcome are {unknown:?}; name one with --call"
                )));
            }
        };
        let (applied, result) = match resolution {
            Resolution::Applied(result) => (true, result),
            Resolution::NotApplied => (false, None),
        };
        log.push(Entry::Resolved { call, applied, result, by: by.into(), time: now() });
        let record = log.record();
        log.store(record.summary.status)?;
        Ok(record)
    }

    /// Removes the runs that began longer ago than `age`, and counts them. One that is running or
    /// has a write of unknown outcome stays.
    pub fn prune(&self, age: Duration) -> Result<usize> {
        let is_old = |run: &RunSummary| {
            run.started.parse::<jiff::Timestamp>().is_ok_and(|it| {
                it.duration_until(jiff::Timestamp::now()).as_secs_f64() >= age.as_secs_f64()
            })
        };
        let mut count = 0;
        for run in self.runs()?.iter().filter(|it| {
            is_old(it) && !matches!(it.status, RunStatus::Running | RunStatus::UnknownOutcome)
        }) {
            if let Some(_claim) = self.store.claim(&run.id)? {
                self.store.remove(&run.id)?;
                count += 1;
            }
        }
        Ok(count)
    }

    /// Removes what has expired, at most once an hour.
    fn sweep(&self) {
        let is_due =
            |last: &Option<std::time::Instant>| last.is_none_or(|it| it.elapsed().as_secs() > 3600);
        if self
            .swept
            .lock()
            .is_ok_and(|mut last| is_due(&last) && (last.insert(std::time::Instant::now()), true).1)
        {
            _ = Self { owner: None, ..self.clone() }.prune(self.keep);
        }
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
