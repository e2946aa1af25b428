//! A run that this process is carrying, and the rule that keeps the journal off the async runtime:
//! async code reaches a log only through [`OpenRun::with`], and a store only through [`blocking`].

use std::sync::{Arc, Mutex, MutexGuard};

use super::Log;
use crate::{Error, ErrorKind, Result, lock};

/// Runs `work` on a thread that may block.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let crashed = |_| Error::new(ErrorKind::Source, "the journal's store crashed");
    tokio::task::spawn_blocking(work).await.map_err(crashed)?
}

/// The log, between a runner, the sandbox's thread and the writes in flight.
#[derive(Clone)]
pub(crate) struct SharedLog {
    id: Arc<str>,
    log: Arc<Mutex<Log>>,
}

impl SharedLog {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// It may wait for the journal, so it is for the sandbox's thread alone.
    pub fn lock(&self) -> MutexGuard<'_, Log> {
        lock(&self.log)
    }
}

/// The run is let go when this is closed, or when its last owner drops it.
pub(crate) struct OpenRun {
    log: SharedLog,
    has_journal: bool,
}

impl Log {
    pub fn open(self) -> Arc<OpenRun> {
        let has_journal = self.has_journal();
        let log = SharedLog { id: self.id.as_str().into(), log: Arc::new(Mutex::new(self)) };
        Arc::new(OpenRun { log, has_journal })
    }
}

impl OpenRun {
    pub fn log(&self) -> &SharedLog {
        &self.log
    }

    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Log) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if !self.has_journal {
            return work(&mut self.log.lock());
        }
        let log = self.log.clone();
        blocking(move || work(&mut log.lock())).await
    }

    pub fn note_if_dropped(&self) -> Cancellation {
        Cancellation(Some(self.log.clone()))
    }

    pub async fn close(&self) {
        let close = |log: &mut Log| {
            log.close();
            Ok(())
        };
        _ = self.with(close).await;
    }
}

/// Unless it is dismissed, dropping it tells the journal that its run was cut off.
pub(crate) struct Cancellation(Option<SharedLog>);

impl Cancellation {
    pub fn dismiss(mut self) {
        self.0 = None;
    }
}

impl Drop for Cancellation {
    fn drop(&mut self) {
        if let Some(log) = self.0.take() {
            _ = std::thread::Builder::new().spawn(move || log.lock().cut_off());
        }
    }
}

impl Drop for OpenRun {
    fn drop(&mut self) {
        if let Ok(mut log) = self.log.log.try_lock()
            && !log.is_claimed()
        {
            return log.close();
        }
        // Giving up a claim may block, and this may be the runtime's thread.
        let log = self.log.clone();
        if std::thread::Builder::new().spawn(move || log.lock().close()).is_err() {
            self.log.lock().close();
        }
    }
}
