//! A worker's part: carries a queued run until it ends or must wait. It may be asked twice.

use std::sync::Arc;

use crate::journal::entry::Entry;
use crate::journal::{Log, OpenRun, blocking};
use crate::{Error, ErrorKind, Result, RunStatus, Runner, reopen};

enum Found {
    /// It is claimed, and this worker's to carry.
    Due(Arc<OpenRun>, Box<Runner>),
    Stopped(RunStatus),
}

/// Where the run stands afterwards. After an error, it is to be tried again.
pub(super) async fn carry(runner: Runner, id: String) -> Result<RunStatus> {
    let journal = runner.own_journal()?.clone();
    let (run, runner) = match blocking(move || claim(runner, &id)).await? {
        Found::Due(run, runner) => (run, *runner),
        Found::Stopped(status) => return Ok(status),
    };
    let failure = reopen::carry_on(runner, &run).await.err();
    let status = run.with(move |log| after_carrying(log, failure)).await;
    run.close().await;
    journal.sweep().await;
    status
}

/// Whether it is queued, or was when its worker was lost.
fn is_due(log: &Log) -> bool {
    log.state().is_due && matches!(log.state().status(), RunStatus::Queued | RunStatus::Interrupted)
}

fn claim(mut runner: Runner, id: &str) -> Result<Found> {
    let journal = runner.own_journal()?;
    if journal.database()?.summary(id)?.is_none() {
        return Ok(Found::Stopped(RunStatus::Failed));
    }
    let mut log = match Log::claim(journal, id) {
        // Trying again at once would not cure a record that cannot be read.
        Err(error)
            if error.kind() == ErrorKind::Source && journal.database()?.summary(id).is_ok() =>
        {
            return Ok(Found::Stopped(RunStatus::Interrupted));
        }
        claimed => claimed?,
    };
    let Some(order) = log.state().order.filter(|_| is_due(&log)) else {
        return store_status(&mut log).map(Found::Stopped);
    };
    let may_carry =
        reopen::expect_user(&runner, &log).and_then(|()| reopen::expect_sources(&runner, &log));
    if let Err(error) = may_carry {
        return stall(&mut log, &error).map(Found::Stopped);
    }
    runner.allows_writes |= order.allow_writes;
    runner.records_all = true;
    Ok(Found::Due(log.open(), runner.into()))
}

fn after_carrying(log: &mut Log, failure: Option<Error>) -> Result<RunStatus> {
    if log.has_failed_to_store {
        return Err(Error::new(ErrorKind::Source, "the journal failed"));
    }
    log.drop_unstored();
    match failure {
        Some(error) if is_due(log) => stall(log, &error),
        _ => Ok(log.state().status()),
    }
}

/// The run waits to be resumed.
fn stall(log: &mut Log, error: &Error) -> Result<RunStatus> {
    log.push(Entry::Stalled(error.kind(), error.problem().expose().into()));
    store_status(log)
}

/// A lost worker left its summary as `running`.
fn store_status(log: &mut Log) -> Result<RunStatus> {
    log.store()?;
    Ok(log.state().status())
}
