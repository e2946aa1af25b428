//! Joins the model's side to the data's. A [`Script`] crosses; nothing comes back but on the user's word.

pub mod eval;
mod history;
mod session;

use std::sync::Arc;

use serde_json::Value;

pub use history::{History, Turn};
pub use session::{Response, Session};

use crate::model::Usage;
use crate::{Author, Brief, Error, ErrorKind, Live, Private, Result, Run, Runner, Script};
use standin_author::author::{FailedRun, Written};
use standin_core::text::clip;

/// Bytes of a shared result that a model is sent.
const SHARED: usize = 8 << 10;

type Review = dyn Fn(&Script) -> Result<()> + Send + Sync;

/// Answers questions: the author writes a script, and the runner runs it out of the model's sight.
#[derive(Clone)]
pub struct Assistant {
    pub(crate) author: Author,
    pub(crate) runner: Runner,
    repairs: usize,
    reviews: Vec<Arc<Review>>,
    shares: bool,
    words: bool,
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
    /// The value in the model's words, with [`Assistant::in_words`].
    pub words: Option<Private<String>>,
}

impl Assistant {
    /// Joins the two sides.
    pub fn new(author: Author, runner: Runner) -> Self {
        Self { author, runner, repairs: 0, reviews: Vec::new(), shares: false, words: false }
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

    /// **Lets the model see real results and error messages**: in a conversation's later turns, and in repairs.
    pub fn share_results(self) -> Self {
        Self { shares: true, ..self }
    }

    /// **Shares results**, and has the model put each into words, at the cost of one more request.
    pub fn in_words(self) -> Self {
        Self { shares: true, words: true, ..self }
    }

    /// The same settings on one user's or tenant's own API; see [`Runner::for_user`].
    pub fn for_user(&self, user: &str, live: Live) -> Self {
        self.with_runner(self.runner.for_user(user, live))
    }

    /// The same settings on another API. If that has one user's access, use [`for_user`](Self::for_user).
    pub fn with_live(&self, live: Live) -> Self {
        self.with_runner(self.runner.with_live(live))
    }

    /// The same settings with another runner.
    pub fn with_runner(&self, runner: Runner) -> Self {
        Self { runner, ..self.clone() }
    }

    /// The same settings with another author.
    pub fn with_author(&self, author: Author) -> Self {
        Self { author, ..self.clone() }
    }

    /// Its side that has the model.
    pub fn author(&self) -> &Author {
        &self.author
    }

    /// Its side that has the data.
    pub fn runner(&self) -> &Runner {
        &self.runner
    }

    /// Has a script written for a request, and runs it on the real API.
    pub async fn ask(&self, request: impl Into<Brief>) -> Result<Answer> {
        self.respond(request.into(), None, &mut History::default(), &mut Vec::new()).await?.answer()
    }

    /// The same with an `input`, of which the model sees only the type that the brief gives.
    pub async fn ask_with(&self, brief: Brief, input: &Value) -> Result<Answer> {
        let brief = Brief { input: brief.input.clone().or(Some(serde_json::json!({}))), ..brief };
        self.respond(brief, Some(input), &mut History::default(), &mut Vec::new()).await?.answer()
    }

    async fn respond(
        &self,
        mut brief: Brief,
        input: Option<&Value>,
        history: &mut History,
        warnings_on_words: &mut Vec<String>,
    ) -> Result<Response> {
        self.runner.live().check_credentials().await?;
        let mut usage = Usage::default();
        let mut repairs = 0..self.repairs;
        let before = history.turns.len();
        // A text may have been named for hiding only after its turn.
        for turn in &mut history.turns {
            let mut found = self.author.hidden_in(&turn.request);
            found.retain(|text| !turn.hidden.contains(text));
            turn.hidden.extend(found);
        }
        loop {
            let (written, spent) = self.author.work(brief.clone()).await;
            usage += spent;
            let script = match written
                .map_err(|error| if self.shares { error.private() } else { error })?
            {
                Written::Script(script) => *script,
                Written::Words { words, warnings, hidden } => {
                    *warnings_on_words = warnings;
                    let informed = brief.failure.is_some_and(|it| it.message.is_some());
                    history.push(Turn { informed, hidden, ..Turn::words(&brief.request, &words) });
                    return Ok(Response::Words(words));
                }
            };
            self.reviews.iter().try_for_each(|review| review(&script))?;
            // Before the run, which may be cancelled after it has written.
            history.turns.truncate(before);
            let informed = brief.failure.as_ref().is_some_and(|it| it.message.is_some());
            let hidden = script.hidden.clone();
            history.push(Turn { informed, hidden, ..Turn::script(&brief.request, script.code()) });
            let run = match input {
                Some(input) => self.runner.run_with(&script, input).await,
                None => self.runner.run(&script).await,
            };
            let shared = self.shares.then(|| match &run {
                Ok(run) => clip(&run.value().expose().to_string(), SHARED),
                Err(error) => clip(&format!("an error: {}", error.problem().expose()), SHARED),
            });
            history.turns[before].result.clone_from(&shared);
            match run {
                Ok(run) => {
                    let mut answer = Answer { script, run, usage, words: None };
                    self.add_words(&mut answer, history).await;
                    return Ok(Response::Answer(answer.into()));
                }
                Err(error) if is_repairable(&error) && repairs.next().is_some() => {
                    brief.failure = Some(FailedRun {
                        kind: error.kind(),
                        place: error.place(),
                        message: shared,
                    });
                    // With the answers to the model's questions.
                    brief.request = script.request().unwrap_or_default().into();
                    brief.previous = Some(script);
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// The run has happened, so a model that fails now costs only the words.
    async fn add_words(&self, answer: &mut Answer, history: &History) {
        if self.words {
            let (words, spent) = self.author.word(history.shown(true)).await;
            answer.usage += spent;
            answer.words = words.ok().filter(|words| !words.is_empty()).map(Private::new);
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
