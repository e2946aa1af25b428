//! One run's entries in memory, and how many of them the journal has.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::entry::{Begin, Entry, Order, Step, VERSION};
use super::{Journal, RunRecord, RunStatus, RunSummary, refuse};
use crate::{Error, ErrorKind, Result};

/// Bytes of results that a run may have read and still write or pause.
const MAX_TAPE: usize = 256 << 20;

pub(in crate::run) struct Log {
    pub id: String,
    pub begin: Box<Begin>,
    pub entries: Vec<Entry>,
    journal: Option<Journal>,
    stored: usize,
    claim: Option<Box<dyn Send>>,
    /// None if answers are not kept, since the run will never be replayed.
    room: Option<usize>,
    /// Its runner has gone, so nothing more may be sent.
    closed: bool,
}

/// The log, between a runner, the sandbox's thread and the calls in flight.
#[derive(Clone)]
pub(in crate::run) struct Shared(Arc<Mutex<Log>>);

impl Shared {
    pub fn new(log: Log) -> Self {
        Self(Arc::new(Mutex::new(log)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lets go of the run when its runner does, even if a stuck thread still has the log.
pub(in crate::run) struct Carried(pub Shared);

impl Drop for Carried {
    fn drop(&mut self) {
        let mut log = self.0.lock();
        (log.claim, log.closed) = (None, true);
    }
}

impl Log {
    pub fn new(begin: Begin, journal: Option<Journal>, replayable: bool) -> Self {
        let id = format!("{:016x}", getrandom::u64().unwrap_or_else(|_| fastrand::u64(..)));
        let (begin, room) = (Box::new(begin), replayable.then_some(MAX_TAPE));
        Self {
            id,
            entries: vec![Entry::Begin(begin.clone())],
            begin,
            journal,
            stored: 0,
            claim: None,
            room,
            closed: false,
        }
    }

    pub fn read(journal: &Journal, id: &str) -> Result<Self> {
        let absent = || refuse(format!("there is no run {id:?}; `standin runs` lists them"));
        let damaged = || {
            Error::new(
                ErrorKind::Source,
                format!("the record of run {id} is damaged; nothing more of it is sent"),
            )
        };
        let texts = journal.store.entries(id)?;
        let first: serde_json::Value =
            serde_json::from_str(texts.first().ok_or_else(absent)?).map_err(|_| damaged())?;
        if let Some(version) = first["begin"]["standin_run"].as_u64().filter(|it| *it != VERSION) {
            return Err(Error::new(
                ErrorKind::Source,
                format!(
                    "run {id} has format {version}, and this standin reads format {VERSION}; upgrade standin"
                ),
            ));
        }
        let entries: Vec<Entry> = texts
            .iter()
            .map(|it| serde_json::from_str(it))
            .collect::<Result<_, _>>()
            .map_err(|_| damaged())?;
        let Some(Entry::Begin(mut begin)) = entries.first().cloned() else { return Err(damaged()) };
        // Whoever queued it may not know its sources.
        if let Some(Entry::Taken { sources, .. }) =
            entries.iter().find(|it| matches!(it, Entry::Taken { .. }))
        {
            begin.sources.clone_from(sources);
        }
        if !journal.can_see(&begin.owner) {
            return Err(absent());
        }
        let room = Some(MAX_TAPE.saturating_sub(texts.iter().map(String::len).sum()));
        Ok(Self {
            id: id.into(),
            begin,
            stored: entries.len(),
            entries,
            journal: Some(journal.clone()),
            claim: None,
            room,
            closed: false,
        })
    }

    /// Reads a run in order to change it.
    pub fn claim(journal: &Journal, id: &str) -> Result<Self> {
        Self::read(journal, id)?;
        // Someone who only looks at a run holds it for a moment too.
        for wait in 1..=20 {
            if let Some(claim) = journal.store.claim(id)? {
                return Ok(Self { claim: Some(claim), ..Self::read(journal, id)? });
            }
            std::thread::sleep(Duration::from_millis(wait));
        }
        Err(refuse(format!("another process is carrying run {id} on; see `standin runs {id}`")))
    }

    pub fn record(&self) -> RunRecord {
        RunRecord::of(&self.id, &self.begin, &self.entries)
    }

    /// The record, if the run has one of these statuses.
    pub fn expect(&self, statuses: &[RunStatus]) -> Result<RunRecord> {
        let (record, id) = (self.record(), &self.id);
        let message = match record.summary.status {
            status if statuses.contains(&status) => return Ok(record),
            RunStatus::UnknownOutcome => {
                return Err(self.unknown_outcome(
                    "a write of this run was sent, and its answer never recorded",
                ));
            }
            RunStatus::Paused | RunStatus::Planned => {
                format!("run {id} waits for `standin approve {id}` or `standin deny {id}`")
            }
            RunStatus::Queued => {
                format!("run {id} waits for a worker; `standin deny {id}` ends it")
            }
            RunStatus::Interrupted => {
                format!("nothing of run {id} waits; `standin resume {id}` carries it on")
            }
            _ => format!("run {id} has ended; `standin runs {id}` shows how"),
        };
        Err(refuse(message))
    }

    pub fn unknown_outcome(&self, why: &str) -> Error {
        let calls =
            self.record().calls.into_iter().filter(|it| it.state == super::CallState::Unknown);
        let names: indexmap::IndexSet<String> =
            calls.map(|it| format!("api.{}", it.call.method)).collect();
        let advice = match self.stored_id() {
            Some(id) => format!(
                " (`standin runs {id}` shows it), then say so with `standin resolve {id} --applied` or `--not-applied`"
            ),
            None => String::new(),
        };
        let message = format!(
            "{why}. Find out whether {} happened{advice}",
            Vec::from_iter(names).join(" and ")
        );
        Error::new(ErrorKind::UnknownOutcome, message)
            .of_run(self.stored_id(), Vec::new())
            .after_writes(true)
    }

    pub fn stored_id(&self) -> Option<String> {
        (self.stored > 0).then(|| self.id.clone())
    }

    pub fn has_journal(&self) -> bool {
        self.journal.is_some()
    }

    pub fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Adds a step of about `size` bytes, unless it will never be replayed.
    pub fn tape(&mut self, step: impl FnOnce() -> (Step, usize)) {
        let Some(room @ 1..) = &mut self.room else { return };
        let is_fresh = self.entries.len() > self.stored;
        match (step(), self.entries.last_mut()) {
            ((Step::Now(now, _), _), Some(Entry::Step(Step::Now(last, times))))
                if now == *last && is_fresh =>
            {
                *times += 1
            }
            ((step, size), _) => {
                *room = room.saturating_sub(size + size_of::<Entry>());
                self.entries.push(Entry::Step(step));
            }
        }
    }

    /// For a run that will never be replayed.
    pub fn stop_taping(&mut self) {
        self.room = None;
    }

    /// That of the last time that it was handed to the workers.
    pub fn order(&self) -> Option<Order> {
        self.entries
            .iter()
            .rev()
            .find_map(|entry| if let Entry::Queued(order) = entry { Some(*order) } else { None })
    }

    /// Whether it was queued as a dry run, whose plan nobody has approved. Resuming it must not make it real.
    pub fn is_dry(&self) -> bool {
        self.order().is_some_and(|it| it.dry_run)
            && !self.entries.iter().any(|it| matches!(it, Entry::PlanApproved { .. }))
    }

    /// Fails if the run could not be carried on from here.
    pub fn check_room(&self) -> Result<()> {
        let message = "the run has read more than 256 MB, which is too much to record, so it cannot write or pause; read less";
        if self.room == Some(0) { Err(Error::new(ErrorKind::Limit, message)) } else { Ok(()) }
    }

    /// Makes all entries durable. If that fails, the last is taken back.
    pub fn store(&mut self, status: RunStatus) -> Result<()> {
        let stored = self.try_store(status);
        self.journal
            .iter()
            .filter(|_| stored.is_err())
            .for_each(|it| it.faltered.store(true, std::sync::atomic::Ordering::Relaxed));
        stored.inspect_err(|_| self.entries.truncate((self.entries.len() - 1).max(self.stored)))
    }

    fn try_store(&mut self, status: RunStatus) -> Result<()> {
        if self.closed {
            return Err(refuse("the run was cancelled".into()));
        }
        let Some(journal) = &self.journal else { return Ok(()) };
        if self.stored == 0
            && serde_json::from_str::<serde_json::Value>(
                &serde_json::json!(self.entries.first()).to_string(),
            )
            .is_err()
        {
            return Err(Error::new(
                ErrorKind::Limit,
                "the input nests more than 120 deep, which the journal could not read back",
            ));
        }
        if self.claim.is_none() {
            journal.sweep();
            self.claim = journal.store.claim(&self.id)?;
        }
        let texts = self.entries[self.stored..]
            .iter()
            .map(serde_json::to_string)
            .collect::<Result<Vec<_>, _>>();
        let summary = serde_json::json!(RunSummary::of(&self.id, &self.begin, status)).to_string();
        if !journal.store.append(
            &self.id,
            self.stored,
            &texts.map_err(|error| refuse(error.to_string()))?,
            &summary,
        )? {
            return Err(refuse(format!("another process has changed run {}", self.id)));
        }
        self.stored = self.entries.len();
        Ok(())
    }
}
