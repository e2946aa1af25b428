//! Gets the most out of a small model. Told of its mistake, it makes the same again; so it is never
//! told. It writes several drafts, and the answer that most of them give on the mock wins.

mod examples;
mod helpers;
mod likeness;
mod lists;
mod names;
mod query;
mod script;
mod tally;

use super::gate::{Gate, Step};
use super::{Assignment, AuthorEvent, reading};
use crate::model::{Alternative, Model, Reply, Request};
use crate::script::Sought;
use crate::{Effect, Result, Script};
use query::QueryPrompt;
use script::finish;
pub use script::relevant_methods;
use tally::{Candidate, Tally};

/// Bytes of a conversation's earlier turns in a prompt.
const HISTORY: usize = 3000;
/// The likeliest drafts of one reply that are rehearsed.
const MAX_DRAFTS: usize = 8;
/// Sampled drafts that pass are often nonsense, and nonsense seldom agrees.
const SAMPLED_AGREEMENT: usize = 2;
const DISAGREE: &str = "too few of its scripts agree on the mock";

/// A script that is still to be examined.
struct Draft {
    code: String,
    /// What the model wrote, as its user is shown it.
    written: String,
    /// The code whose answers are compared with those of other drafts, if not `code` itself.
    compared: Option<String>,
    /// None for a model that does not say.
    chance: Option<f64>,
}

/// The drafts so far, and why the last did not settle the request.
#[derive(Default)]
struct Progress {
    tally: Tally,
    problem: String,
    /// What the first draft that passed looks for. A mock is made to hold that, and all are compared on one mock.
    sought: Option<Sought>,
}

impl Assignment<'_> {
    pub(super) async fn draft(&mut self) -> Result<Script> {
        let values = self.values(false).await?;
        let mut progress =
            Progress { problem: "it was given no turn".into(), ..Progress::default() };
        if self.author.model.follows_constraints()
            && self.has_a_turn()
            && let Some(prompt) = self.query_prompt(values.clone())?
        {
            let drafts = self.queries(&prompt).await?;
            self.count(drafts, &mut progress).await?;
            if let Some(winner) = progress.tally.winner(self.author.agreement.unwrap_or(1)) {
                return self.in_its_form(&prompt, winner).await;
            }
        }
        let mut request = self.script_request(values)?;
        while self.has_a_turn() {
            let drafts = self.scripts(&request).await?;
            self.count(drafts, &mut progress).await?;
            let usual = if request.resample.is_some() { SAMPLED_AGREEMENT } else { 1 };
            if let Some(winner) = progress.tally.winner(self.author.agreement.unwrap_or(usual)) {
                return Ok(winner.script);
            }
            // The same search would find the same drafts again.
            request.constraint = None;
            request.resample = Some(self.usage.turns.into());
        }
        // Unless its user has said how many must agree, an unsure answer is better than none.
        let best = progress.tally.unconfirmed().filter(|_| self.author.agreement.is_none());
        best.map(|it| it.script).ok_or_else(|| self.give_up(&progress.problem))
    }

    fn has_a_turn(&self) -> bool {
        (self.usage.turns as usize) < self.author.max_turns
    }

    /// Examines the drafts of one reply, and adds them to the tally.
    async fn count(&mut self, drafts: Vec<Draft>, progress: &mut Progress) -> Result<()> {
        if drafts.is_empty() {
            progress.problem = "its reply held no whole script".into();
        }
        for (rank, draft) in drafts.into_iter().enumerate() {
            let mut problem = DISAGREE.to_owned();
            match self.examine(&draft).await? {
                Ok(script) => {
                    let candidate = self.candidate(&draft, script, &mut progress.sought).await;
                    progress.tally.add(candidate);
                }
                Err(found) => {
                    progress.tally.add_failure(draft.chance);
                    problem = found;
                }
            }
            if rank == 0 {
                self.keep_draft(&draft.code, &problem).await;
                progress.problem = problem;
            }
        }
        Ok(())
    }

    /// The script of the winning query, with its answer in the form that the model chooses.
    async fn in_its_form(&mut self, prompt: &QueryPrompt, winner: Candidate) -> Result<Script> {
        let Some(request) = prompt.form_request(&winner.written).filter(|_| self.has_a_turn())
        else {
            return Ok(winner.script);
        };
        let form = self.ask(&request).await?.text;
        let code = prompt.script(&winner.written, Some(&form));
        let Some(code) = code.filter(|it| it != winner.script.code()) else {
            return Ok(winner.script);
        };
        let draft = Draft { code, written: winner.written, compared: None, chance: None };
        Ok(match self.examine(&draft).await? {
            Ok(mut script) => {
                script.doubts = winner.script.doubts;
                script
            }
            Err(_) => winner.script,
        })
    }

    /// What tables and methods are chosen by: the request, and the one that it may follow on from.
    fn subject(&self) -> String {
        let earlier = self.history(HISTORY).last().map(|it| &*it.request).unwrap_or_default();
        format!("{} {earlier}", self.tools.brief.request)
    }

    async fn queries(&mut self, prompt: &QueryPrompt) -> Result<Vec<Draft>> {
        let reply = self.ask(&prompt.request).await?;
        let drafts = whole_texts(reply).filter_map(|(text, chance)| {
            let code = prompt.script(&text, None)?;
            Some(Draft { code, compared: prompt.rows_script(&text), written: text, chance })
        });
        Ok(drafts.collect())
    }

    async fn scripts(&mut self, request: &Request) -> Result<Vec<Draft>> {
        let reply = self.ask(request).await?;
        let Gate { spec, mock, .. } = &self.tools.gate;
        let start = request.prefill.as_deref().unwrap_or_default();
        let check =
            |code: String| async move { mock.sandbox.prepare(spec, &code).await.diagnostics };
        let mut drafts = Vec::new();
        for (text, chance) in whole_texts(reply) {
            let reply = Reply::text(format!("{start}{text}"));
            if let Ok(found) = reading::of_text(&reply, spec.scope().api_name()) {
                let written = finish::mended(found.code, check).await;
                drafts.push(Draft {
                    code: finish::with_helpers(&written),
                    written,
                    compared: None,
                    chance,
                });
            }
        }
        Ok(drafts)
    }

    /// The draft as a script, or what is wrong with it.
    async fn examine(&self, draft: &Draft) -> Result<Result<Script, String>> {
        let brief = &self.tools.brief;
        let mut report = self.tools.gate.examine(Step::Commit, &draft.code).await?;
        // It would not mend the others, and its user can do nothing about them.
        report.doubts.retain(|doubt| matches!(doubt.stage, "typical" | "answer"));
        let script = self.tools.script(&draft.code, &report);
        let mut problem = report.errors.first().or(report.doubts.first()).map(ToString::to_string);
        if brief.failure.is_some()
            && brief.previous.as_ref().map(Script::code) == Some(script.code())
        {
            problem = Some("it wrote the script that is to be replaced".into());
        }
        self.tools.tell(|| AuthorEvent::Examined {
            step: Step::Commit,
            code: draft.written.clone(),
            problem: problem.clone(),
        });
        Ok(problem.map_or(Ok(script), Err))
    }

    async fn candidate(
        &self,
        draft: &Draft,
        script: Script,
        sought: &mut Option<Sought>,
    ) -> Candidate {
        let gate = &self.tools.gate;
        let code = draft.compared.as_ref().unwrap_or(&draft.code).clone();
        let mut prepared = gate.mock.sandbox.prepare(&gate.spec, &code).await;
        prepared.sought = sought.get_or_insert(prepared.sought).clone();
        let mut answers = Vec::new();
        if gate.rehearses {
            answers = gate.mock.answers(gate.trial(&code, &prepared)).await;
        }
        let mut methods = prepared.methods.iter().filter_map(|name| gate.spec.get(name));
        let writes = methods.any(|it| it.effect != Effect::Read);
        Candidate {
            script,
            written: draft.written.clone(),
            code,
            answers,
            writes,
            chance: draft.chance,
        }
    }
}

/// What a reply offers, likeliest first, each with its chance if the model gives one.
fn whole_texts(reply: Reply) -> impl Iterator<Item = (String, Option<f64>)> {
    let only = (reply.alternatives.is_empty() && !reply.cut_off).then_some((reply.text, None));
    let found = reply.alternatives.into_iter().take(MAX_DRAFTS);
    found.map(|Alternative { text, chance }| (text, Some(chance))).chain(only)
}
