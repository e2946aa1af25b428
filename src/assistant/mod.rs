//! Joins the model's side to the data's. A [`Script`] crosses; nothing comes back but on the user's word.

pub mod eval;

use std::sync::Arc;

use crate::author::Brief;
use crate::model::Usage;
use crate::{Author, Error, ErrorKind, Result, Run, Runner, Script};

type Review = dyn Fn(&Script) -> Result<()> + Send + Sync;

/// Answers questions: the author writes a script, and the runner runs it out of the model's sight.
#[derive(Clone)]
pub struct Assistant {
    author: Author,
    runner: Runner,
    repairs: usize,
    reviews: Vec<Arc<Review>>,
}

/// A question's answer, with the script that found it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// What the model committed.
    pub script: Script,
    /// What came of running it.
    pub run: Run,
    /// What the model's work cost.
    pub usage: Usage,
}

impl Assistant {
    /// Joins the two sides.
    pub fn new(author: Author, runner: Runner) -> Self {
        Self { author, runner, repairs: 0, reviews: Vec::new() }
    }

    /// After a failed real run that wrote nothing, asks for another script, at most `times` times.
    ///
    /// **The model is told the error's kind and place.** A script that is written to fail in a
    /// chosen place learns a few bits of the data that way, each time.
    pub fn repair(self, times: usize) -> Self {
        Self { repairs: times, ..self }
    }

    /// Shows `review` each committed script before it runs. An error keeps it from running.
    pub fn on_script(
        mut self,
        review: impl Fn(&Script) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.reviews.push(Arc::new(review));
        self
    }

    /// Has a script written for `request`, and runs it on the real API.
    pub async fn ask(&self, request: &str) -> Result<Answer> {
        let mut brief = Brief { request: request.into(), ..Brief::default() };
        let (mut usage, mut repairs) = (Usage::default(), 0..self.repairs);
        loop {
            let (script, spent) = self.author.work(&brief).await;
            usage += spent;
            let script = script?;
            self.reviews.iter().try_for_each(|review| review(&script))?;
            match self.runner.run(&script).await {
                Ok(run) => return Ok(Answer { script, run, usage }),
                Err(error) if is_repairable(&error) && repairs.next().is_some() => {
                    brief.failure = Some((error.kind(), error.place()));
                    brief.previous = Some(script.code().into());
                }
                Err(error) => return Err(error),
            }
        }
    }
}

fn is_repairable(error: &Error) -> bool {
    use ErrorKind::{Api, Argument, Exception, Limit, Value};
    !error.wrote() && matches!(error.kind(), Exception | Argument | Api | Value | Limit)
}

impl std::fmt::Debug for Assistant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Assistant").field("repairs", &self.repairs).finish_non_exhaustive()
    }
}
