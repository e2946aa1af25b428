//! Puts a run's unmatched terms to its user, and runs the script again with the answers.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::journal::blocking;
use crate::meaning::fold;
use crate::{Error, ErrorKind, Glossary, Result, Run, Runner, Unmatched, lock};

/// What a user says of a term that matched nothing.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Meant {
    /// It stands for these values.
    Values(Vec<String>),
    /// The data has no such value, so it was right to match nothing.
    Nothing,
    /// It stays unmatched.
    Unsure,
}

impl Meant {
    /// The glossary with this answer about `term` in it.
    pub fn added_to(&self, glossary: Glossary, term: &Unmatched) -> Glossary {
        match self {
            Self::Values(values) => glossary.means(&term.term, values),
            Self::Nothing if term.is_complete() => glossary.never_means(&term.term, &term.values),
            Self::Nothing => glossary.may_be_absent(&term.term),
            Self::Unsure => glossary,
        }
    }
}

impl std::fmt::Debug for Meant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Values(_) => "Values(..)",
            Self::Nothing => "Nothing",
            Self::Unsure => "Unsure",
        })
    }
}

pub(crate) type Asker = Arc<dyn Fn(Unmatched) -> BoxFuture<'static, Meant> + Send + Sync>;

/// Asks about each term of a run that is not among `asked`, and says whether to run the script again.
pub(crate) async fn settle(
    runner: &Runner,
    done: &Result<Run>,
    asked: &mut HashSet<String>,
) -> bool {
    let Some(asker) = &runner.asker else { return false };
    let (unmatched, wrote) = match done {
        Ok(run) => (run.unmatched().expose(), run.facts.wrote),
        Err(error) => (error.unmatched().expose(), error.wrote()),
    };
    // Running it again would repeat them.
    if wrote {
        return false;
    }
    let mut has_learnt = false;
    for term in
        unmatched.iter().filter(|it| asked.insert(fold(&it.term))).cloned().collect::<Vec<_>>()
    {
        let meant = asker(term.clone()).await;
        has_learnt |= meant != Meant::Unsure;
        let glossary = &mut *lock(&runner.glossary);
        *glossary = meant.added_to(std::mem::take(glossary), &term);
    }
    has_learnt && withdraw(runner, done).await.is_ok()
}

/// Ends a run that waits for approval, so that it cannot be approved beside the one that replaces it.
async fn withdraw(runner: &Runner, done: &Result<Run>) -> Result<()> {
    let waiting = match done {
        Ok(run) => run.id().filter(|_| run.revision().is_some()),
        Err(error) => Error::run(error).filter(|_| error.kind() == ErrorKind::Paused),
    };
    let Some(id) = waiting.map(str::to_owned) else { return Ok(()) };
    let journal = runner.own_journal()?.clone();
    blocking(move || journal.deny(&id, "a later run with a fuller glossary").map(drop)).await
}
