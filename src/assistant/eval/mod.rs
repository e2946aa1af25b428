//! Scores a model on questions whose answers are known.

mod baseline;
mod matching;
mod task;

use serde::Serialize;
use serde_json::Value;

use super::Assistant;
use crate::model::Usage;
use crate::{Private, Result, Runner, Script};
use standin_author::author::Brief;
pub use task::Task;

/// What to leave out, to see what it adds.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Mode {
    /// No type errors, before the commit or after it.
    pub no_check: bool,
    /// No run on the mock.
    pub no_mock: bool,
    /// No script at all: the API's methods are tools, and **the model sees their real results**.
    pub baseline: bool,
}

/// How a task went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It gave the expected answer.
    Right,
    /// It gave another, and no error.
    Wrong,
    /// It gave an error.
    Failed,
}

/// One task's result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Score {
    /// How it went.
    pub verdict: Verdict,
    /// What came of it.
    pub answer: Result<Private<Value>>,
    /// What its user would have been warned of, but for what is said of the data whatever the question.
    pub warnings: Private<Vec<String>>,
    /// What the model committed.
    pub script: Option<Script>,
    /// What that cost.
    pub usage: Usage,
}

impl Assistant {
    /// Tries one task on this assistant's API. Writes are never allowed.
    pub async fn score(&self, task: &Task, mode: Mode) -> Score {
        let mut author = self.author.clone();
        let mut sandbox = self.runner.own_sandbox().clone();
        author.tools.gate.mock.sandbox.unchecked = mode.no_check;
        sandbox.unchecked = mode.no_check;
        let runner = Runner::new(self.runner.live().clone()).sandbox(sandbox);
        author.tools.gate.rehearses = !mode.no_mock;
        if mode.baseline {
            let mut usage = Usage::default();
            let answer = baseline::answer(&author, &runner, &task.request, &mut usage).await;
            return Score { usage, ..task.score_of(answer) };
        }
        let (written, usage) = author.work(Brief::new(&task.request)).await;
        let score = match written.and_then(standin_author::author::Written::script) {
            Ok(script) => task.score(script, &runner).await,
            Err(error) => task.score_of(Err(error)),
        };
        Score { usage, ..score }
    }
}

impl Task {
    /// Runs a script that was written for this task. No model is asked, and writes are never allowed.
    pub async fn score_script(&self, script: Script, runner: &Runner) -> Score {
        let runner = Runner::new(runner.live().clone()).sandbox(runner.own_sandbox().clone());
        self.score(script, &runner).await
    }

    async fn score(&self, script: Script, runner: &Runner) -> Score {
        let run = runner.run(&script).await;
        let mut warnings =
            run.as_ref().map(|it| it.warnings().expose().to_vec()).unwrap_or_default();
        warnings.retain(|it| !runner.live().warnings().expose().contains(it));
        let score = self.score_of(run.map(|run| run.into_value().expose()));
        Score { warnings: Private::new(warnings), script: Some(script), ..score }
    }

    fn score_of(&self, answer: Result<Value>) -> Score {
        let verdict = match &answer {
            Ok(value) if self.is_right(value) => Verdict::Right,
            Ok(_) => Verdict::Wrong,
            Err(_) => Verdict::Failed,
        };
        let warnings = Private::new(Vec::new());
        Score {
            verdict,
            answer: answer.map(Private::new),
            warnings,
            script: None,
            usage: Usage::default(),
        }
    }
}
