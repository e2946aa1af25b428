//! A worker's part: carries a queued run until it ends or must wait. It may be asked twice.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::journal::entry::Entry;
use super::journal::log::Log;
use super::{RunStatus, Runner};
use crate::{Error, ErrorKind, Result};

/// Whether it is queued, or was when its worker was lost. One that was resolved or has stalled waits to be resumed.
fn is_due(log: &Log) -> bool {
    let last =
        log.entries.iter().rev().find(|it| {
            matches!(it, Entry::Queued(_) | Entry::Resolved { .. } | Entry::Stalled(..))
        });
    matches!(log.record().summary.status, RunStatus::Queued | RunStatus::Interrupted)
        && matches!(last, Some(Entry::Queued(_)))
}

impl Runner {
    /// Where the run stands afterwards. After an error, it is to be tried again.
    pub(crate) async fn take(mut self, id: &str) -> Result<RunStatus> {
        let mut journal = self.own_journal()?.clone();
        if journal.database()?.summary(id)?.is_none() {
            return Ok(RunStatus::Failed);
        }
        journal.faltered = Arc::default();
        let log = match Log::claim(&journal, id) {
            // Trying again at once would not cure a record that cannot be read.
            Err(error)
                if error.kind() == ErrorKind::Source && journal.database()?.summary(id).is_ok() =>
            {
                return Ok(RunStatus::Interrupted);
            }
            claimed => claimed?,
        };
        let Some(order) = log.order().filter(|_| is_due(&log)) else { return at_rest(log) };
        if let Err(error) = self.expect_sources(&log) {
            return stall(log, &error);
        }
        (self.dry_run, self.allow_writes, self.records_all) =
            (log.is_dry(), self.allow_writes || order.allow_writes, true);
        let before = log.entries.iter().filter(|it| matches!(it, Entry::Queued(_))).count();
        let done = self.take_up(log).await;
        let error = match (done, journal.faltered.load(Relaxed)) {
            (_, true) => return Err(Error::new(ErrorKind::Source, "the journal failed")),
            (Ok(run), _) if run.planned.as_ref().is_some_and(|it| !it.is_empty()) => {
                return Ok(RunStatus::Planned);
            }
            (Ok(_), _) => return Ok(RunStatus::Ok),
            (Err(error), _) if error.kind() == ErrorKind::Paused => return Ok(RunStatus::Paused),
            (Err(error), _) => error,
        };
        let log = Log::claim(&journal, id)?;
        let is_same =
            log.entries.iter().filter(|it| matches!(it, Entry::Queued(_))).count() == before;
        if is_same && is_due(&log) { stall(log, &error) } else { at_rest(log) }
    }
}

fn stall(mut log: Log, error: &Error) -> Result<RunStatus> {
    log.push(Entry::Stalled(error.kind(), error.message().expose().into()));
    at_rest(log)
}

/// A lost worker left its summary as `running`.
fn at_rest(mut log: Log) -> Result<RunStatus> {
    let status = log.record().summary.status;
    log.store(status).map(|()| status)
}
