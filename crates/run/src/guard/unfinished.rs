//! Keeps a run from repeating a write of another that is unfinished.

use std::collections::HashMap;

use crate::{
    ApiCall, Error, ErrorKind, Journal, Live, Remedy, Result, RunStatus, RunSummary, Runner,
    WriteOutcome,
};

pub(crate) struct UnfinishedRuns {
    journal: Journal,
    live: Live,
    user: Option<String>,
    /// Each write as text, with its run. They are read at this run's first write.
    writes: Option<HashMap<String, RunSummary>>,
}

/// The order of an object's fields is an accident of the script.
fn text_of(write: &ApiCall) -> String {
    let mut sorted = write.clone();
    sorted.args.iter_mut().for_each(serde_json::Value::sort_all_objects);
    sorted.text()
}

impl UnfinishedRuns {
    pub fn of(runner: &Runner) -> Option<Self> {
        let journal = runner.journal.as_ref().filter(|_| runner.refuses_repeats)?;
        Some(Self {
            journal: journal.clone(),
            live: runner.live.clone(),
            user: runner.caller.user.clone(),
            writes: None,
        })
    }

    fn read_writes(&self, own_id: &str) -> Result<HashMap<String, RunSummary>> {
        let mut writes = HashMap::new();
        for run in self.journal.unfinished()? {
            if run.summary.id == own_id || run.user != self.user {
                continue;
            }
            // Its other sources may differ, as a file whose name has the date does.
            let had_our_source =
                |method: &str| run.sources.iter().any(|it| it == self.live.identity_of(method));
            for call in run.calls.iter().filter(|it| !it.undone && had_our_source(&it.call.method))
            {
                if matches!(call.outcome, Some(WriteOutcome::Applied | WriteOutcome::Unknown)) {
                    writes.insert(text_of(&call.call), run.summary.clone());
                }
            }
        }
        Ok(writes)
    }

    /// It may wait for the journal, so it is for the sandbox's thread alone.
    pub fn expect_new(&mut self, write: &ApiCall, own_id: &str) -> Result<()> {
        if self.writes.is_none() {
            self.writes = Some(self.read_writes(own_id)?);
        }
        let Some(earlier) = self.writes.as_ref().and_then(|all| all.get(&text_of(write))) else {
            return Ok(());
        };
        let id = earlier.id.clone();
        let message = format!(
            "api.{} was not called: run {id} sent the same write, and is not finished",
            write.method
        );
        Err(match earlier.status {
            RunStatus::UnknownOutcome => {
                let message = format!("{message}. Find out what became of its last write");
                Error::new(ErrorKind::Denied, message).with_remedy(Remedy::Resolve(id))
            }
            RunStatus::Paused => {
                Error::new(ErrorKind::Denied, message).with_remedy(Remedy::Decide(id))
            }
            _ => Error::new(ErrorKind::Denied, message).with_remedy(Remedy::Resume(id)),
        })
    }
}
