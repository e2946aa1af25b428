//! The requests that are under way, so that a user can see how far one has come, and stop it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, Either, FutureExt, Shared, select};
use serde_json::{Value, json};
use standin_core::error::RunFacts;
use tokio::sync::oneshot;

use super::api::ok;
use super::lock;
use super::request::RequestContext;
use crate::{Error, ErrorKind, Reason, Remedy, Result, RunStatus};

/// How long a stopped request waits for a write that is under way, before it says where its run stands.
const PATIENCE: Duration = Duration::from_secs(10);

/// By the owner's name and the id that the client gave.
pub(super) type UnderWay = Mutex<HashMap<(Option<String>, String), Weak<Work>>>;

type OnRecorded = Box<dyn FnOnce(&str) + Send>;

pub(super) struct Work {
    pub start: Instant,
    /// None once it has been used.
    stop: Mutex<Option<oneshot::Sender<()>>>,
    stopped: Shared<oneshot::Receiver<()>>,
    /// The name of its last event.
    pub step: Mutex<&'static str>,
    /// Its run, once that may write.
    pub run: Mutex<Option<String>>,
    pub has_begun_to_write: AtomicBool,
    /// Stores the id of that run with its question. It blocks, and is called before the first write is sent.
    pub on_recorded: Mutex<Option<OnRecorded>>,
}

impl Default for Work {
    fn default() -> Self {
        let (stop, stopped) = oneshot::channel();
        Self {
            start: Instant::now(),
            stop: Mutex::new(Some(stop)),
            stopped: stopped.shared(),
            step: Mutex::default(),
            run: Mutex::default(),
            has_begun_to_write: AtomicBool::default(),
            on_recorded: Mutex::default(),
        }
    }
}

impl Work {
    pub fn note_run(&self, run: &str) {
        *lock(&self.run) = Some(run.into());
        // The lock is held to the end, so that the end of the turn is stored after this.
        let mut on_recorded = lock(&self.on_recorded);
        if let Some(store) = on_recorded.take() {
            store(run);
        }
    }
}

impl RequestContext {
    /// Lets the same token find this request by the id in its options.
    pub fn register(&self) {
        let Some(id) = &self.options.id else { return };
        let mut all = lock(&self.state.under_way);
        all.retain(|_, work| work.strong_count() > 0);
        all.insert((self.owner.clone(), id.clone()), Arc::downgrade(&self.work));
    }

    pub fn work_of(&self, id: &str) -> Option<Arc<Work>> {
        lock(&self.state.under_way).get(&(self.owner.clone(), id.to_owned()))?.upgrade()
    }

    pub fn stop(&self, id: &str) -> Result<Value> {
        let absent = || Error::because(Reason::NotFound, format!("no request {id:?} is under way"));
        let work = self.work_of(id).ok_or_else(absent)?;
        if let Some(stop) = lock(&work.stop).take() {
            _ = stop.send(());
        }
        ok(json!({}))
    }

    /// Dropping `work` ends a model's reply and a script, but lets a write that is under way finish.
    pub fn unless_stopped<'w, T: Send + 'w>(
        &'w self,
        work: impl Future<Output = Result<T>> + Send + 'w,
    ) -> impl Future<Output = Result<T>> + Send + 'w {
        // It is large, and each future around it would hold a copy on the stack.
        self.race_with_stop(Box::pin(work))
    }

    async fn race_with_stop<T>(&self, work: BoxFuture<'_, Result<T>>) -> Result<T> {
        if let Either::Right((done, _)) = select(self.work.stopped.clone(), work).await {
            return done;
        }
        let error =
            Error::new(ErrorKind::Denied, "the request was stopped").with_reason(Reason::Stopped);
        let Some(id) = lock(&self.work.run).clone() else {
            if self.work.has_begun_to_write.load(Relaxed) {
                let message = "the request was stopped after it had begun to write, and this server keeps no runs; look in the other system for what was made";
                return Err(Error::new(ErrorKind::UnknownOutcome, message));
            }
            return Err(error);
        };
        let start = Instant::now();
        let made = loop {
            let Ok(record) = self.record(&id).await else {
                break Vec::new();
            };
            if record.summary.status != RunStatus::Running || start.elapsed() > PATIENCE {
                break record.made;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        };
        let facts =
            RunFacts { id: Some(id.clone()), wrote: !made.is_empty(), made, ..RunFacts::default() };
        Err(error.with_remedy(Remedy::ShowRun(id)).of_run(facts))
    }
}
