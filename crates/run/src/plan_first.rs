//! Lets a person see all of a script's writes at once, where it would pause at each in turn.

use serde_json::Value;

use crate::execution::Execution;
use crate::sandbox::Loaded;
use crate::{Result, Run, Runner, Script};

/// The outcome of a dry run, if that can stand for the run. None if the script is to run as usual.
pub(crate) async fn attempt(
    runner: &Runner,
    script: &Script,
    loaded: &Loaded,
    input: Option<&Value>,
) -> Option<Result<Run>> {
    let execution = Execution { runner, script, loaded, input };
    if runner.is_dry || runner.journal.is_none() || !execution.names_a_write_that_waits() {
        return None;
    }
    let dry = Runner { is_dry: true, records_all: false, ..runner.clone() };
    match dry.execute(script, loaded, input).await {
        Ok(run) if !run.facts.waiting.is_empty() => Some(Ok(run)),
        _ if runner.records_all => None,
        // It came to no write, so all that it saw was real.
        Ok(run) => Some(Ok(Run { is_dry: false, ..run })),
        Err(error) if error.waiting().expose().is_empty() => Some(Err(error)),
        // A made-up answer may be what it failed on.
        Err(_) => None,
    }
}
