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

use super::gate::Step;
use super::{Assignment, AuthorEvent, reading};
use crate::model::{Alternative, Model, Reply, Request};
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

impl Assignment<'_> {
    pub(super) async fn draft(&mut self) -> Result<Script> {
        let values = self.values(false).await?;
        let constrained = self.author.model.follows_constraints();
        let mut query = if constrained { self.query_prompt(values.clone())? } else { None };
        let mut request = self.script_request(values)?;
        let mut tally = Tally::default();
        let mut problem = "it was given no turn".to_owned();
        while (self.usage.turns as usize) < self.author.max_turns {
            let mut agreement = 1;
            let drafts = match query.take() {
                Some(prompt) => self.queries(&prompt).await?,
                None => {
                    agreement = if request.resample.is_some() { SAMPLED_AGREEMENT } else { 1 };
                    let drafts = self.scripts(&request).await?;
                    // The same search would find the same drafts again.
                    request.constraint = None;
                    request.resample = Some(self.usage.turns.into());
                    drafts
                }
            };
            if drafts.is_empty() {
                problem = "its reply held no whole script".into();
            }
            // The likeliest is last, so that it is the one that a failure tells of.
            for draft in drafts.into_iter().take(MAX_DRAFTS).rev() {
                let (code, chance) = (draft.code.clone(), draft.chance);
                problem = match self.examine(draft).await? {
                    Ok(candidate) => {
                        tally.add(candidate);
                        DISAGREE.into()
                    }
                    Err(problem) => {
                        tally.add_failure(chance);
                        problem
                    }
                };
                self.keep_draft(&code, &problem).await;
            }
            if let Some(script) = tally.winner(self.author.agreement.unwrap_or(agreement)) {
                return Ok(script);
            }
        }
        let best = tally.winner(self.author.agreement.unwrap_or(1));
        best.ok_or_else(|| self.give_up(&problem))
    }

    /// What tables and methods are chosen by: the request, and the one that it may follow on from.
    fn subject(&self) -> String {
        let earlier = self.history(HISTORY).last().map(|it| &*it.request).unwrap_or_default();
        format!("{} {earlier}", self.tools.brief.request)
    }

    async fn queries(&mut self, prompt: &QueryPrompt) -> Result<Vec<Draft>> {
        let reply = self.ask(&prompt.request).await?;
        let drafts = whole_texts(reply).filter_map(|(text, chance)| {
            let made = prompt.translate(&text)?;
            Some(Draft {
                code: made.script,
                written: made.query,
                compared: Some(made.bare_rows),
                chance,
            })
        });
        Ok(drafts.collect())
    }

    async fn scripts(&mut self, request: &Request) -> Result<Vec<Draft>> {
        let reply = self.ask(request).await?;
        let spec = &self.tools.gate.spec;
        let start = request.prefill.as_deref().unwrap_or_default();
        let drafts = whole_texts(reply).filter_map(|(text, chance)| {
            let reply = Reply::text(format!("{start}{text}"));
            let mut code = reading::of_text(&reply, spec.scope().api_name()).ok()?.code;
            if !self.tools.gate.mock.sandbox.unchecked {
                code = finish::mended(&code, spec);
            }
            Some(Draft { code: finish::with_helpers(&code), written: code, compared: None, chance })
        });
        Ok(drafts.collect())
    }

    /// The draft with its answers, or what is wrong with it.
    async fn examine(&self, draft: Draft) -> Result<Result<Candidate, String>> {
        let gate = &self.tools.gate;
        let brief = &self.tools.brief;
        let mut report = gate.examine(Step::Commit, &draft.code).await?;
        // It would not mend the others, and its user can do nothing about them.
        report.doubts.retain(|doubt| matches!(doubt.stage, "typical" | "answer"));
        let script = self.tools.script(&draft.code, &report);
        let mut problem = report.errors.first().or(report.doubts.first()).map(ToString::to_string);
        if brief.failure.is_some()
            && brief.previous.as_ref().map(Script::code) == Some(script.code())
        {
            problem = Some("it wrote the script that is to be replaced".into());
        }
        let code = draft.compared.unwrap_or(draft.code);
        let mut answers = Vec::new();
        if problem.is_none() && gate.rehearses {
            let prepared = gate.mock.sandbox.prepare(&gate.spec, &code).await;
            answers = gate.mock.answers(gate.trial(&code, &prepared)).await;
        }
        self.tools.tell(|| AuthorEvent::Examined {
            step: Step::Commit,
            code: draft.written.clone(),
            problem: problem.clone(),
        });
        let mut methods = report.prepared.methods.iter().filter_map(|name| gate.spec.get(name));
        let writes = methods.any(|it| it.effect != Effect::Read);
        let Draft { written, chance, .. } = draft;
        Ok(problem.map_or(Ok(Candidate { script, written, code, answers, writes, chance }), Err))
    }
}

/// What a reply offers, likeliest first, each with its chance if the model gives one.
fn whole_texts(reply: Reply) -> impl Iterator<Item = (String, Option<f64>)> {
    let only = (reply.alternatives.is_empty() && !reply.cut_off).then_some((reply.text, None));
    let found = reply.alternatives.into_iter();
    found.map(|Alternative { text, chance }| (text, Some(chance))).chain(only)
}
