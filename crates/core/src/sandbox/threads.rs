//! Threads with large stacks, kept between jobs, and abandoned when a job will not end.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};

use crate::{Error, ErrorKind, Remedy, Result, Setting, lock};

/// Only what a job touches of it is real memory.
const STACK: usize = 64 << 20;
/// What a job's own frames may take, beside what it asks for.
const SLACK: usize = 8 << 20;
const MAX_STACK: usize = 2 << 30;
const IDLE: Duration = Duration::from_secs(20);
/// Each stuck thread burns a core until the process ends.
const MAX_STUCK: usize = 4;
/// A cancelled job that is still there after this long is stuck.
const PATIENCE: Duration = Duration::from_secs(2);

type Work = Box<dyn FnOnce() + Send>;

static SPARE: Mutex<Vec<(usize, mpsc::Sender<Work>)>> = Mutex::new(Vec::new());
static ABANDONED: Mutex<Vec<(Instant, Arc<OnceLock<()>>)>> = Mutex::new(Vec::new());

/// A job under way. Dropping it before the job ends abandons the thread.
pub(super) struct Running(Arc<OnceLock<()>>);

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.get().is_none() {
            lock(&ABANDONED).push((Instant::now(), self.0.clone()));
        }
    }
}

/// Starts `work` on a thread that has `stack` bytes to spare.
pub(super) fn spawn(stack: usize, work: impl FnOnce() + Send + 'static) -> Result<Running> {
    let refuse = |message: String| Error::new(ErrorKind::Limit, message);
    let mut abandoned = lock(&ABANDONED);
    abandoned.retain(|(_, ended)| ended.get().is_none());
    if abandoned.iter().filter(|(since, _)| since.elapsed() > PATIENCE).count() >= MAX_STUCK {
        return Err(refuse(format!(
            "{MAX_STUCK} earlier scripts are stuck in the engine; restart, and run scripts in processes, which can be killed"
        )).with_remedy(Remedy::Set(Setting::Isolation)));
    }
    drop(abandoned);
    if stack > MAX_STACK {
        return Err(refuse(
            "the script has too many brackets and operators to parse safely; split it".into(),
        ));
    }
    let ended = Arc::new(OnceLock::new());
    let running = Running(ended.clone());
    let work: Work = Box::new(move || {
        // A panic drops the job's channel, which its caller reports.
        _ = catch_unwind(AssertUnwindSafe(work));
        _ = ended.set(());
    });
    let thread = std::thread::Builder::new().name("standin-sandbox".into());
    let started = if stack + SLACK > STACK {
        thread.stack_size(stack + SLACK).spawn(work).map(drop)
    } else if let Some((_, spare)) = lock(&SPARE).pop() {
        spare.send(work).map_err(|_| std::io::ErrorKind::BrokenPipe.into())
    } else {
        thread.stack_size(STACK).spawn(move || serve(work)).map(drop)
    };
    started.map_err(|error| {
        _ = running.0.set(());
        refuse(format!("cannot start a sandbox thread: {error}"))
    })?;
    Ok(running)
}

fn serve(mut work: Work) {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let id = NEXT.fetch_add(1, Ordering::Relaxed);
    let (sender, receiver) = mpsc::channel();
    loop {
        work();
        lock(&SPARE).push((id, sender.clone()));
        work = loop {
            if let Ok(next) = receiver.recv_timeout(IDLE) {
                break next;
            }
            // If it is no longer listed, a job is on its way.
            if lock(&SPARE).extract_if(.., |(own, _)| *own == id).count() > 0 {
                return;
            }
        };
    }
}
