//! Gets the most out of a small model. Told of its mistake, it makes the same again; so it is never
//! told. Its next draft is begun for it as a worked example begins, and only then is it sampled afresh.

mod examples;
mod finish;
mod focus;
mod plausibility;
mod prefill;
mod words;

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::gate::Step;
use super::report::Report;
use super::{Assignment, AuthorEvent, reading};
use crate::model::{Message, Reply, Request};
use crate::{Effect, Result, Script};
use examples::Library;
use focus::Focus;
pub use focus::relevant_methods;
use plausibility::Flaw;
use prefill::Prefill;

const OPENING: &str = "```ts\nasync function main() {\n";
/// Bytes of a conversation's earlier turns in a prompt.
const HISTORY: usize = 3000;
const EXAMPLES: usize = 4;
/// Fields that are put right in one draft.
const MAX_MENDS: usize = 8;
/// Sampled drafts that pass are often nonsense, and nonsense seldom agrees.
const SAMPLED_AGREEMENT: usize = 2;
const DISAGREE: &str = "no two of its scripts agree on the mock";

/// A draft that passes the gate.
struct Candidate {
    script: Script,
    /// What it gave on several mocks.
    answers: Vec<Option<Value>>,
    votes: usize,
}

impl Assignment<'_> {
    pub(super) async fn draft(&mut self) -> Result<Script> {
        let values = self.values(false).await?;
        let failed =
            self.tools.brief.previous.clone().filter(|_| self.tools.brief.failure.is_some());
        let narrow = self.small_request(values.clone(), false)?;
        let wide = self.small_request(values, true)?;
        let mut prefills = VecDeque::from([Prefill::new(&narrow, 0)]);
        prefills.extend((wide.0 != narrow.0).then(|| Prefill::new(&wide, 0)));
        prefills.push_back(Prefill::new(&narrow, 1));
        let mut drafts = Vec::<Candidate>::new();
        let mut problem = "it was given no turn".to_owned();
        // A greedy reply is the same for any start that it begins with.
        let mut known: Vec<(Vec<Message>, String)> = Vec::new();
        while (self.usage.turns as usize) < self.author.max_turns {
            let request = match prefills.front_mut().map(Prefill::next) {
                Some(Some(request)) => request,
                Some(None) => {
                    prefills.pop_front();
                    continue;
                }
                None => Request { resample: Some(self.usage.turns.into()), ..narrow.0.clone() },
            };
            let start = request.prefill.clone().unwrap_or_default();
            let repeated = known
                .iter()
                .find(|(messages, text)| *messages == request.messages && text.starts_with(&start));
            if let (Some((_, text)), Some(prefill)) = (repeated, prefills.front_mut()) {
                prefill.saw(text, false);
                continue;
            }
            let mut reply = self.ask(&request).await?;
            reply.text.insert_str(0, &start);
            let draft = match reading::of_text(&reply, self.tools.gate.spec.scope().api_name()) {
                Ok(reading::Use { code, .. }) => {
                    let examined = self.examine(code.clone()).await?;
                    match &examined {
                        Ok(passed) => self.keep_draft(passed.script.code(), DISAGREE).await,
                        Err(flaw) => {
                            self.keep_draft(&finish::with_helpers(&code), &flaw.to_string()).await
                        }
                    }
                    examined
                }
                Err(_) => Err(Flaw::Other("its reply held no whole script".into())),
            };
            if let Some(prefill) = prefills.front_mut() {
                prefill.saw(&reply.text, matches!(draft, Err(Flaw::Unused(_))));
                if matches!(draft, Err(Flaw::NoCount)) {
                    prefill.count();
                }
            }
            known.push((request.messages, reply.text));
            match draft {
                Err(flaw) => problem = flaw.to_string(),
                Ok(draft) if failed.as_ref().map(Script::code) == Some(draft.script.code()) => {
                    problem = "it wrote the script that is to be replaced".into();
                }
                Ok(draft) => {
                    let index = drafts
                        .iter()
                        .position(|it| it.answers == draft.answers)
                        .unwrap_or(drafts.len());
                    drafts.extend((index == drafts.len()).then_some(draft));
                    drafts[index].votes += 1;
                    let usual = if request.resample.is_some() { SAMPLED_AGREEMENT } else { 1 };
                    if drafts[index].votes >= self.author.agreement.unwrap_or(usual) {
                        return Ok(drafts.swap_remove(index).script);
                    }
                    problem = DISAGREE.into();
                }
            }
        }
        Err(self.give_up(&problem))
    }

    /// The prompt, and the code of its examples, nearest first.
    fn small_request(&self, mut values: Value, widen: bool) -> Result<(Request, Vec<String>)> {
        let prompts = &self.tools.prompts;
        let history = self.history(HISTORY);
        let subject = history
            .iter()
            .rev()
            .take(1)
            .fold(self.tools.brief.request.clone(), |all, it| format!("{all} {}", it.request));
        let focus = Focus::of(&self.tools.gate.spec, &subject, widen);
        let mut messages = vec![Message::System(prompts.render("small_system", &values)?)];
        let text = prompts.render("small_examples", &values)?;
        let library = Library::read(&text);
        let examples = library.pick(&self.tools.brief.request, &focus.marks, EXAMPLES);
        let mut types = library.types(&examples);
        for example in &examples {
            let question = json!({ "types": std::mem::take(&mut types), "request": example.question, "examples": [] });
            messages.push(Message::User(prompts.render("small_request", &question)?));
            messages
                .push(Message::Assistant(Reply::text(format!("{OPENING}{}}}\n```", example.code))));
        }
        let mut types = focus.types;
        for (turn, code) in history.iter().filter_map(|turn| Some((turn, turn.script.as_ref()?))) {
            let question = json!({ "types": std::mem::take(&mut types), "request": turn.request, "examples": [] });
            let without_helpers = code.split("\n\nfunction ").next().unwrap_or_default();
            messages.push(Message::User(prompts.render("small_request", &question)?));
            messages
                .push(Message::Assistant(Reply::text(format!("```ts\n{without_helpers}\n```"))));
        }
        values["types"] = types.into();
        messages.push(Message::User(prompts.render("small_request", &values)?));
        // A line break and the indent after it are one token, so the prefill stops before both.
        let prefill = format!("{OPENING}{}", focus.loads).trim_end().to_owned();
        Ok((
            Request { prefill: Some(prefill), ..Request::new(messages) },
            examples.iter().rev().map(|it| it.code.clone()).collect(),
        ))
    }

    /// The draft, or what is wrong with it.
    async fn examine(&self, mut draft: String) -> Result<Result<Candidate, Flaw>> {
        let gate = &self.tools.gate;
        let spec = &self.tools.gate.spec;
        let errors = async |code: &str| {
            let found =
                gate.mock.sandbox.prepare(spec, &finish::with_helpers(code)).await.diagnostics;
            found.into_iter().filter(crate::Diagnostic::is_error).collect::<Vec<_>>()
        };
        for _ in 0..MAX_MENDS {
            let found = errors(&draft).await;
            let before = draft.clone();
            draft = found.iter().find_map(|it| finish::mended(&draft, it, spec)).unwrap_or(draft);
            for guess in found
                .first()
                .filter(|_| draft == before)
                .map(|it| finish::guesses(&draft, it))
                .unwrap_or_default()
            {
                if errors(&guess).await.iter().all(finish::misreads_a_group) {
                    draft = guess;
                }
            }
            if draft == before {
                break;
            }
        }
        let code = finish::with_helpers(&draft);
        let mut report = gate.examine(Step::Commit, &code).await?;
        // It would not mend these, and its user can do nothing about them.
        report.doubts.retain(|doubt| matches!(doubt.stage, "typical" | "answer"));
        let (problem, answers) = match report.errors.first().or(report.doubts.first()) {
            Some(finding) => (Some(Flaw::Other(finding.to_string())), Vec::new()),
            None => self.weigh(&draft, &code, &report).await,
        };
        self.tools.tell(|| AuthorEvent::Examined {
            step: Step::Commit,
            code: draft,
            problem: problem.as_ref().map(Flaw::to_string),
        });
        Ok(problem.map_or_else(
            || Ok(Candidate { script: self.tools.script(&code, &report), answers, votes: 0 }),
            Err,
        ))
    }

    async fn weigh(
        &self,
        draft: &str,
        code: &str,
        report: &Report,
    ) -> (Option<Flaw>, Vec<Option<Value>>) {
        let spec = &self.tools.gate.spec;
        let request = &self.tools.brief.request;
        let mut used = report.prepared.methods.iter().filter_map(|name| spec.find(name));
        let is_question = used.all(|index| spec.method(index).effect == Effect::Read)
            && spec.input().is_none()
            && self.history(HISTORY).is_empty();
        let answers = match self.tools.gate.rehearses {
            true => {
                self.tools.gate.mock.answers(self.tools.gate.trial(code, &report.prepared)).await
            }
            false => Vec::new(),
        };
        let problem = || {
            plausibility::in_code(request, draft, &report.prepared.compared_texts)
                .or_else(|| plausibility::in_answers(request, &answers))
        };
        (is_question.then(problem).flatten(), answers)
    }
}
