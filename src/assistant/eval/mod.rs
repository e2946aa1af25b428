//! Scores a model on questions whose answers are known.

mod baseline;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Assistant;
use crate::model::Usage;
use crate::{Error, ErrorKind, Private, Result, Script};
use standin_author::author::Brief;

/// A question, and its right answer.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Task {
    /// Its name in reports.
    #[serde(default)]
    pub id: String,
    /// The group that it is counted in.
    #[serde(default)]
    pub level: String,
    /// The files that it is about.
    #[serde(default)]
    pub data: Vec<PathBuf>,
    /// The question.
    pub request: String,
    /// The answer. Numbers may differ by one part in a million.
    pub expected: Value,
}

impl Task {
    /// Reads a file with one task a line. Its paths count from its own folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        let mut tasks = Vec::new();
        let unreadable = |why: String| {
            Error::new(ErrorKind::Source, format!("cannot read {}: {why}", path.display()))
        };
        let text = standin_core::text::read(path)?;
        for (line, number) in text
            .split(if text.contains('\n') { '\n' } else { '\r' })
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty())
        {
            let mut task: Self = serde_json::from_str(line).map_err(|error| {
                unreadable(format!("line {number}: {}", error.to_string().replace(" line 1 ", " ")))
            })?;
            for file in task.data.iter_mut().filter(|file| !file.to_string_lossy().contains("://"))
            {
                *file = path.parent().unwrap_or(path).join(&file);
            }
            if task.id.is_empty() {
                task.id = number.to_string();
            }
            tasks.push(task);
        }
        if tasks.is_empty() { Err(unreadable("it has no tasks".into())) } else { Ok(tasks) }
    }
}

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
        let runner = crate::Runner::new(self.runner.live().clone()).sandbox(sandbox);
        author.tools.gate.rehearses = !mode.no_mock;
        let mut script = None;
        let mut usage = Usage::default();
        let answer = match mode.baseline {
            true => baseline::answer(&author, &runner, &task.request, &mut usage).await,
            false => {
                let written;
                (written, usage) = author.work(Brief::new(&task.request)).await;
                match written.and_then(standin_author::author::Written::script) {
                    Ok(written) => runner
                        .run(script.insert(written))
                        .await
                        .map(|run| run.into_value().expose()),
                    Err(error) => Err(error),
                }
            }
        };
        let verdict = match &answer {
            Ok(value) if standin_core::json::similar(value, &task.expected) => Verdict::Right,
            Ok(_) => Verdict::Wrong,
            Err(_) => Verdict::Failed,
        };
        Score { verdict, answer: answer.map(Private::new), script, usage }
    }
}
