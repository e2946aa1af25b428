//! A run that is in the journal before it starts.

use std::sync::Arc;

use serde_json::Value;

use super::Execution;
use crate::journal::OpenRun;
use crate::sandbox::Loaded;
use crate::{Result, Run, RunStatus, Runner, Script};

/// If it is dropped, the journal has it as interrupted.
pub struct Submitted {
    runner: Runner,
    script: Script,
    loaded: Loaded,
    input: Option<Value>,
    run: Arc<OpenRun>,
}

impl Submitted {
    pub(crate) async fn new(runner: Runner, script: Script, input: Option<Value>) -> Result<Self> {
        runner.own_journal()?;
        let script = if input.is_some() { script.taking_input() } else { script };
        let loaded = runner.sandbox.load(runner.live.spec(), &script).await;
        let execution =
            Execution { runner: &runner, script: &script, loaded: &loaded, input: input.as_ref() };
        let run = execution.new_log().open();
        run.with(|log| log.store_as(RunStatus::Running)).await?;
        Ok(Self { runner, script, loaded, input, run })
    }

    pub fn id(&self) -> &str {
        self.run.log().id()
    }

    pub async fn run(self) -> Result<Run> {
        let Self { runner, script, loaded, input, run } = &self;
        Execution { runner, script, loaded, input: input.as_ref() }.run_and_close(run).await
    }
}
