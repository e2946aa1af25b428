//! Removes old runs: on request, and now and then by itself.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::{Journal, Log, RunStatus, RunSummary};
use crate::{Result, lock};

/// Runs that are removed in one transaction, and so claimed at once.
const BATCH: usize = 100;
const SWEEP_EVERY: Duration = Duration::from_secs(3600);
/// How long a run that has ended waits for a sweep. A program that exits then leaves the rest to the next.
const SWEEP_WAIT: Duration = Duration::from_millis(300);

/// When a journal was last swept. Its clones share it.
pub(super) type LastSweep = Mutex<Option<Instant>>;

fn has_ended(run: &RunSummary) -> bool {
    matches!(run.status, RunStatus::Ok | RunStatus::Failed)
}

pub(super) fn is_older(time: &str, age: Duration) -> bool {
    let since = |time: jiff::Timestamp| time.duration_until(jiff::Timestamp::now()).as_secs_f64();
    time.parse().is_ok_and(|time| since(time) >= age.as_secs_f64())
}

impl Journal {
    /// Removes the runs that have ended and have not changed for `age`, and counts them.
    ///
    /// One that waits for an approval, a worker, a `resume` or a `resolve` stays however old it is,
    /// since it may be half done. So does one that a limit stopped after a write. [`deny`](Self::deny) ends it.
    pub fn prune(&self, age: Duration) -> Result<usize> {
        let summaries = self.stored_summaries()?.into_iter().rev().flatten();
        let candidates: Vec<RunSummary> = summaries
            .filter(|run| self.can_see(&run.owner) && has_ended(run))
            .filter(|run| is_older(run.updated.as_ref().unwrap_or(&run.started), age))
            .collect();
        let mut count = 0;
        for batch in candidates.chunks(BATCH) {
            let mut claims = Vec::new();
            let mut expired = Vec::new();
            for run in batch {
                let Some(claim) = self.store.claim(&run.id)? else { continue };
                claims.push(claim);
                if self.has_expired(run, age, &expired) {
                    expired.push(run.id.clone());
                }
            }
            self.store.remove_all(&expired)?;
            count += expired.len();
        }
        Ok(count)
    }

    /// It is read again under its claim: it may have been resumed since, and an old summary has no `updated`.
    fn has_expired(&self, listed: &RunSummary, age: Duration, expired: &[String]) -> bool {
        // Damaged entries cannot say more than their summary has.
        let Ok(log) = Log::read(self, &listed.id) else {
            return self.store.entries(&listed.id).is_ok();
        };
        let state = log.state();
        let is_half_done =
            state.was_stopped_by_a_limit() && state.applied_writes().next().is_some();
        // Without its undo, a run's writes would be reversed again.
        let is_needed = state.begin.undoes.as_ref().is_some_and(|original| {
            !expired.contains(original)
                && !self.store.entries(original).is_ok_and(|it| it.is_empty())
        });
        state.end.is_some() && is_older(&state.updated, age) && !is_half_done && !is_needed
    }

    /// Prunes on a thread of its own, at most once an hour. It is for after a run, whose time it must not use.
    pub(crate) async fn sweep(&self) {
        {
            let mut last = lock(&self.last_sweep);
            if last.is_some_and(|it| it.elapsed() < SWEEP_EVERY) {
                return;
            }
            *last = Some(Instant::now());
        }
        let journal = Self { owner: None, ..self.clone() };
        let (done, finished) = tokio::sync::oneshot::channel();
        let sweep = move || {
            if let Err(error) = journal.prune(journal.keep) {
                tracing::warn!("old runs were not removed: {error}");
            }
            _ = done.send(());
        };
        _ = std::thread::Builder::new().name("standin-expiry".into()).spawn(sweep);
        _ = tokio::time::timeout(SWEEP_WAIT, finished).await;
    }
}
