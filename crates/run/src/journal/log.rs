//! One run's entries in memory, and how many of them the journal has. Its methods may block.

use std::time::Duration;

use super::entry::{Begin, End, Entry, Step, VERSION, now};
use super::{Journal, RunRecord, RunState, RunStatus, RunSummary};
use crate::error::RunFacts;
use crate::text::clip;
use crate::{Error, ErrorKind, Reason, Remedy, Result};

/// Bytes of results that a run may have read and still write or pause.
const MAX_TAPE: usize = 256 << 20;

pub(crate) struct Log {
    pub id: String,
    entries: Vec<Entry>,
    state: RunState,
    journal: Option<Journal>,
    /// How many of the entries the journal has.
    stored: usize,
    claim: Option<Box<dyn Send>>,
    /// Bytes left for the tape. None if it is not kept, since the run will never be replayed.
    room: Option<usize>,
    /// Its runner has gone, so nothing more may be stored or sent.
    is_closed: bool,
    /// It was cancelled, and is held only by a write that is under way.
    is_cut_off: bool,
    /// Whether the journal has failed to take an entry.
    pub has_failed_to_store: bool,
}

pub(crate) fn random() -> u64 {
    getrandom::u64().unwrap_or_else(|_| fastrand::u64(..))
}

pub(crate) fn no_such_run(id: &str) -> Error {
    Error::because(Reason::NotFound, format!("there is no run {id:?}"))
        .with_remedy(Remedy::ListRuns)
}

impl Log {
    pub fn new(begin: Begin, journal: Option<Journal>, keeps_tape: bool) -> Self {
        let begin = Box::new(begin);
        Self {
            id: format!("{:016x}", random()),
            entries: vec![Entry::Begin(begin.clone())],
            state: RunState::new(begin),
            journal,
            stored: 0,
            claim: None,
            room: keeps_tape.then_some(MAX_TAPE),
            is_cut_off: false,
            is_closed: false,
            has_failed_to_store: false,
        }
    }

    pub fn read(journal: &Journal, id: &str) -> Result<Self> {
        let unreadable = |message: String| Error::new(ErrorKind::Source, message);
        let damaged =
            || unreadable(format!("the record of run {id} is damaged; nothing more of it is sent"));
        let texts = journal.store.entries(id)?;
        let first = texts.first().ok_or_else(|| no_such_run(id))?;
        let first: serde_json::Value = serde_json::from_str(first).map_err(|_| damaged())?;
        if let Some(version) = first["begin"]["standin_run"].as_u64().filter(|it| *it != VERSION) {
            return Err(unreadable(format!(
                "run {id} has format {version}, and this standin reads format {VERSION}; upgrade standin"
            )));
        }
        let entries: Result<Vec<Entry>, _> =
            texts.iter().map(|it| serde_json::from_str(it)).collect();
        let entries = entries.map_err(|_| damaged())?;
        let state = RunState::of(&entries).ok_or_else(damaged)?;
        if !journal.can_see(&state.begin.owner) {
            return Err(no_such_run(id));
        }
        Ok(Self {
            id: id.into(),
            stored: entries.len(),
            entries,
            state,
            journal: Some(journal.clone()),
            claim: None,
            room: Some(MAX_TAPE.saturating_sub(texts.iter().map(String::len).sum())),
            is_cut_off: false,
            is_closed: false,
            has_failed_to_store: false,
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
        let message = format!("another process is carrying run {id} on");
        Err(Error::because(Reason::Conflict, message).with_remedy(Remedy::ShowRun(id.into())))
    }

    pub fn state(&self) -> &RunState {
        &self.state
    }

    pub fn record(&self) -> RunRecord {
        RunRecord::of(&self.id, &self.state)
    }

    /// What its caller is told of it, however it has stopped.
    pub fn facts(&self) -> RunFacts {
        let waits = matches!(self.state.status(), RunStatus::Paused | RunStatus::Planned);
        RunFacts {
            id: self.stored_id(),
            made: self.state.made(),
            waiting: if waits { self.state.waiting() } else { Vec::new() },
            revision: (waits && self.stored > 0).then_some(self.stored),
            wrote: self.state.has_sent_a_write(),
            unmatched: self.state.unmatched().to_vec(),
        }
    }

    /// Fails unless the run has one of these statuses.
    pub fn expect(&self, statuses: &[RunStatus]) -> Result<()> {
        let id = self.id.clone();
        let (message, remedy) = match self.state.status() {
            status if statuses.contains(&status) => return Ok(()),
            RunStatus::UnknownOutcome => {
                let why = "this run has sent a write that may or may not have happened";
                return Err(self.unknown_outcome(why).of_run(self.facts()));
            }
            RunStatus::Paused | RunStatus::Planned => {
                (format!("run {id} waits for approval"), Remedy::Decide(id))
            }
            RunStatus::Queued => (format!("run {id} waits for a worker"), Remedy::StartWorker(id)),
            RunStatus::Interrupted => (format!("nothing of run {id} waits"), Remedy::Resume(id)),
            _ if self.state.was_stopped_by_a_limit() => {
                (format!("run {id} has stopped at a limit"), Remedy::Resume(id))
            }
            _ => (format!("run {id} has ended"), Remedy::ShowRun(id)),
        };
        Err(Error::because(Reason::Conflict, message).with_remedy(remedy))
    }

    pub fn unknown_outcome(&self, why: &str) -> Error {
        let unknown: Vec<_> = self.state.unknown_writes().collect();
        let question = match &unknown[..] {
            [only] => format!("whether {} happened", clip(&only.call.text(), 200)),
            several => {
                let first = several
                    .iter()
                    .take(5)
                    .map(|it| format!("call {}, {}", it.id, clip(&it.call.text(), 200)));
                let more = if several.len() > 5 { "; and more" } else { "" };
                format!(
                    "which of {} writes happened ({}{more})",
                    several.len(),
                    Vec::from_iter(first).join("; ")
                )
            }
        };
        let message = format!("{}. Find out {question}", why.trim_end_matches([' ', '.']));
        let remedy = self.stored_id().map(Remedy::Resolve);
        Error::new(ErrorKind::UnknownOutcome, message).with_remedy(remedy).private()
    }

    pub fn stored_id(&self) -> Option<String> {
        (self.stored > 0).then(|| self.id.clone())
    }

    pub fn has_journal(&self) -> bool {
        self.journal.is_some()
    }

    pub(super) fn is_claimed(&self) -> bool {
        self.claim.is_some()
    }

    /// Lets go of the run, even if a stuck thread still has the log.
    pub(super) fn close(&mut self) {
        self.claim = None;
        self.is_closed = true;
    }

    /// Has the summary say at once that the run will not go on, however long its last write takes.
    pub(super) fn cut_off(&mut self) {
        self.is_cut_off = true;
        if self.stored > 0 && self.state.status() == RunStatus::UnknownOutcome {
            _ = self.store();
        }
    }

    pub fn push(&mut self, entry: Entry) {
        self.state.apply(&entry);
        self.entries.push(entry);
    }

    /// Ends a run on a person's word.
    pub fn push_denial(&mut self, message: String) {
        let end = End { time: now(), error: Some((ErrorKind::Denied, message)), ..End::default() };
        self.push(Entry::End(end.into()));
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
                self.push(Entry::Step(step));
            }
        }
    }

    /// What a replay follows.
    pub fn steps(&self) -> Vec<Step> {
        let step =
            |entry: &Entry| if let Entry::Step(step) = entry { Some(step.clone()) } else { None };
        self.entries.iter().filter_map(step).collect()
    }

    /// For a run that will never be replayed.
    pub fn stop_taping(&mut self) {
        self.room = None;
    }

    /// A plan is not replayed, so the steps of its dry run are dropped.
    pub fn drop_unstored_steps(&mut self) {
        let unstored = self.entries.split_off(self.stored);
        self.entries.extend(unstored.into_iter().filter(|it| !matches!(it, Entry::Step(_))));
        self.fold_again();
    }

    /// Goes back to what the journal has.
    pub fn drop_unstored(&mut self) {
        self.entries.truncate(self.stored.max(1));
        self.fold_again();
    }

    fn fold_again(&mut self) {
        if let Some(state) = RunState::of(&self.entries) {
            self.state = state;
        }
    }

    /// Fails if the run could not be carried on from here.
    pub fn check_room(&self) -> Result<()> {
        let message = "the run has read more than 256 MB, which is too much to record, so it cannot write or pause; read less";
        if self.room == Some(0) { Err(Error::new(ErrorKind::Limit, message)) } else { Ok(()) }
    }

    /// Records that a write is about to be sent, and gives the run's id if that is in a journal.
    pub fn store_intent(&mut self, call: u64) -> Result<Option<String>> {
        self.check_room()?;
        self.store_running(Entry::Intent { call, time: now() })?;
        Ok(self.stored_id())
    }

    /// Adds an entry to a run that goes on, and makes all durable. If that fails, it is taken back.
    pub fn store_running(&mut self, entry: Entry) -> Result<()> {
        self.push(entry);
        let status = if self.is_cut_off { self.state.status() } else { RunStatus::Running };
        self.store_as(status).inspect_err(|_| self.take_back())
    }

    /// The same for an entry after which the run stops.
    pub fn store_last(&mut self, entry: Entry) -> Result<()> {
        self.push(entry);
        self.store().inspect_err(|_| self.take_back())
    }

    fn take_back(&mut self) {
        self.entries.pop();
        self.fold_again();
    }

    /// Makes all entries durable, of a run that has stopped.
    pub fn store(&mut self) -> Result<()> {
        self.store_as(self.state.status())
    }

    pub fn store_as(&mut self, status: RunStatus) -> Result<()> {
        self.append(status).inspect_err(|_| self.has_failed_to_store = true)
    }

    fn append(&mut self, status: RunStatus) -> Result<()> {
        if self.is_closed {
            return Err(Error::config("the run was cancelled"));
        }
        let Some(journal) = &self.journal else { return Ok(()) };
        let texts: Result<Vec<String>, _> =
            self.entries[self.stored..].iter().map(serde_json::to_string).collect();
        let texts = texts.map_err(|error| Error::config(error.to_string()))?;
        let is_unreadable =
            |text: &String| serde_json::from_str::<serde_json::Value>(text).is_err();
        if self.stored == 0 && texts.first().is_some_and(is_unreadable) {
            let message =
                "the input nests more than 120 deep, which the journal could not read back";
            return Err(Error::new(ErrorKind::Limit, message));
        }
        if self.claim.is_none() {
            self.claim = journal.store.claim(&self.id)?;
        }
        let summary =
            RunSummary { updated: Some(now()), ..RunSummary::of(&self.id, &self.state, status) };
        if !journal.store.append(
            &self.id,
            self.stored,
            &texts,
            &serde_json::json!(summary).to_string(),
        )? {
            let message = format!("another process has changed run {}", self.id);
            return Err(Error::because(Reason::Conflict, message));
        }
        self.stored = self.entries.len();
        Ok(())
    }
}
