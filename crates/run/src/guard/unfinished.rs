//! Keeps a run from repeating a write of another that a crash or a cancellation cut off.

use std::collections::HashMap;

use crate::{
    ApiCall, Error, ErrorKind, Journal, Remedy, Result, RunStatus, RunSummary, Runner, WriteOutcome,
};

pub(crate) struct UnfinishedRuns {
    journal: Journal,
    sources: Vec<String>,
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
            sources: runner.live.binding_identities(),
            user: runner.caller.user.clone(),
            writes: None,
        })
    }

    fn read_writes(&self, own_id: &str) -> Result<HashMap<String, RunSummary>> {
        let mut writes = HashMap::new();
        for run in self.journal.unfinished()? {
            if run.summary.id == own_id || run.sources != self.sources || run.user != self.user {
                continue;
            }
            for call in run.calls.iter().filter(|it| !it.undone) {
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
            "api.{} was not called: run {id} sent the same write, and was cut off",
            write.method
        );
        Err(match earlier.status {
            RunStatus::UnknownOutcome => {
                let message = format!("{message}. Find out what became of its last write");
                Error::new(ErrorKind::Denied, message).with_remedy(Remedy::Resolve(id))
            }
            _ => Error::new(ErrorKind::Denied, message).with_remedy(Remedy::Resume(id)),
        })
    }
}
