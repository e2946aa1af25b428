//! Ctrl-C or SIGTERM in a run that writes: the command says what was made before it exits.

use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use standin::{Error, ErrorKind, Journal, Remedy, Result, RunEvent, RunRecord, RunStatus};
use tokio::sync::Notify;

use crate::output::{Output, note};

/// How long a write that is under way is waited for.
const PATIENCE: Duration = Duration::from_secs(5);
pub const EXIT_CODE: u8 = 130;

/// The run that has begun to write. Until there is one, a signal ends the process as usual.
static WRITING: OnceLock<String> = OnceLock::new();
static BEGAN: Notify = Notify::const_new();

pub fn watch(event: &RunEvent) {
    if let RunEvent::Recorded { run, .. } = event {
        _ = WRITING.set(run.clone());
        BEGAN.notify_one();
    }
}

pub fn writing_run() -> Option<String> {
    WRITING.get().cloned()
}

/// Gives what `command` does, unless a signal stops it after it has begun to write.
pub async fn unless_stopped(
    command: impl Future<Output = Result<ExitCode>>,
    output: &Output,
) -> Result<ExitCode> {
    let stopped = async {
        BEGAN.notified().await;
        signal().await;
    };
    tokio::select! {
        done = command => return done,
        () = stopped => {}
    }
    note("stopping after any write that is under way");
    let id = writing_run().unwrap_or_default();
    let (error, record) = once_stopped(&crate::running::journal()?, &id).await?;
    output.failure_of_run(&error, Some(&id), &record.made);
    Ok(ExitCode::from(EXIT_CODE))
}

/// Waits for a cancelled run to record its last write. The error says how it can go on.
pub async fn once_stopped(journal: &Journal, id: &str) -> Result<(Error, RunRecord)> {
    let start = Instant::now();
    let record = loop {
        let id = id.to_owned();
        let journal = journal.clone();
        let read = tokio::task::spawn_blocking(move || journal.run(&id));
        let record = read.await.map_err(|error| crate::config(error.to_string()))??;
        if record.summary.status != RunStatus::Running || start.elapsed() > PATIENCE {
            break record;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    };
    let error = match record.summary.status {
        RunStatus::Running | RunStatus::UnknownOutcome => {
            let message =
                "the run was stopped, and a write was not answered. Find out whether it happened";
            Error::new(ErrorKind::UnknownOutcome, message)
                .with_remedy(Remedy::Resolve(id.to_owned()))
        }
        RunStatus::Interrupted => {
            let message = "the run was stopped, and running it again would repeat its writes";
            Error::new(ErrorKind::Denied, message).with_remedy(Remedy::Resume(id.to_owned()))
        }
        _ => Error::new(ErrorKind::Denied, "the run was stopped")
            .with_remedy(Remedy::ShowRun(id.to_owned())),
    };
    Ok((error, record))
}

/// Ready at Ctrl-C or SIGTERM. The latter is listened for from this call on.
pub fn signal() -> impl Future<Output = ()> + Send + use<> {
    #[cfg(unix)]
    let mut terminate =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()).ok();
    async move {
        #[cfg(unix)]
        let terminated = async { terminate.as_mut()?.recv().await };
        #[cfg(not(unix))]
        let terminated = std::future::pending::<Option<()>>();
        tokio::select! {
            _ = tokio::signal::ctrl_c() => {}
            Some(()) = terminated => {}
        }
    }
}
