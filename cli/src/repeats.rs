//! Warns before a run makes again what an earlier one made before it stopped half-way.

use standin::{ApiCall, Error, ErrorKind, Journal, Result, RunRecord, Script};

use crate::output::{confirm, is_interactive, warn};

/// The runs that stopped half-way, but for the one that is being looked at.
#[derive(Default)]
pub struct Earlier(Vec<RunRecord>);

impl Earlier {
    /// A journal that cannot be read gives no warning here, since it lets no write through either.
    pub fn besides(own: Option<&str>) -> Self {
        crate::running::journal().map(|it| Self::in_journal(&it, own)).unwrap_or_default()
    }

    pub fn in_journal(journal: &Journal, own: Option<&str>) -> Self {
        let all = journal.stopped_half_way().unwrap_or_default();
        Self(all.into_iter().filter(|run| Some(&*run.summary.id) != own).collect())
    }

    pub fn made_each(&self, calls: &[ApiCall]) -> Vec<bool> {
        calls.iter().map(|call| self.0.iter().any(|run| run.has_made(call))).collect()
    }

    pub fn warnings(&self, calls: &[ApiCall]) -> Vec<String> {
        self.0.iter().filter_map(|run| run.warning_of_repeats(calls)).collect()
    }
}

/// With `--yes` or a rule that allows them nobody is shown the writes, so the script itself is looked for. A person at a terminal can still stop it.
pub fn before_running(script: &Script, input: Option<&serde_json::Value>) -> Result<()> {
    let Earlier(runs) = Earlier::besides(None);
    let is_same = |run: &&RunRecord| run.is_run_of(script, input);
    let Some(RunRecord { summary, .. }) = runs.iter().find(is_same) else { return Ok(()) };
    warn(&format!(
        "this script stopped half-way as run {}: {}. Running it again repeats that; `standin runs {0}` shows it",
        summary.id,
        summary.progress()
    ));
    if is_interactive() && !confirm("Run it all the same?", false) {
        return Err(Error::new(ErrorKind::Denied, "the script was not run"));
    }
    Ok(())
}
