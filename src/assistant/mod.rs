//! Joins the model's side to the data's. Only a [`Script`] crosses, and nothing comes back.

use crate::{Author, Result, Run, Runner, Script};

/// Answers questions: the author writes a script, and the runner runs it out of the model's sight.
#[derive(Clone, Debug)]
pub struct Assistant {
    author: Author,
    runner: Runner,
}

/// A question's answer, with the script that found it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// What the model committed.
    pub script: Script,
    /// What came of running it.
    pub run: Run,
}

impl Assistant {
    /// Joins the two sides.
    pub fn new(author: Author, runner: Runner) -> Self {
        Self { author, runner }
    }

    /// Has a script written for `request`, and runs it on the real API.
    pub async fn ask(&self, request: &str) -> Result<Answer> {
        let script = self.author.write(request).await?;
        let run = self.runner.run(&script).await?;
        Ok(Answer { script, run })
    }
}
