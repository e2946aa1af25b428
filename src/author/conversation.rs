//! The exchange with a model that can take feedback: what it said, and what it is told next.

use std::collections::VecDeque;

use serde_json::json;

use super::gate::{Gate, Report, Step};
use super::reading::{self, Intent};
use super::{AuthorEvent, Job};
use crate::model::{Message, Reply, Request, Tool};
use crate::text::clip;
use crate::{Result, Script};

/// Calls in one reply that are acted on.
const MAX_CALLS: usize = 16;

enum Verdict {
    Committed(Script),
    /// What the model is told, and what its user is told if that was the last turn.
    Feedback(String, String),
}

impl Job<'_> {
    pub(super) async fn converse(&mut self, tools: bool) -> Result<Script> {
        let (prompts, values) = (&self.author.prompts, self.values(tools));
        let opening = [
            Message::System(prompts.render("system", &values)?),
            Message::User(prompts.render("request", &values)?),
        ];
        let mut request = Request::new(opening.to_vec());
        if tools {
            request.tools = Step::ALL
                .into_iter()
                .map(|step| step.tool(prompts))
                .collect::<Result<Vec<Tool>>>()?;
        }
        let (mut gate, mut exchanges) = (Gate::new(self.mock), VecDeque::new());
        let mut last_problem = "it was given no turn".to_owned();
        for turn in 1..=self.author.max_turns {
            let mut reply = self.ask(&request).await?;
            let mut answers = Vec::new();
            for (id, intent) in intents(&mut reply, turn) {
                let turns_left = self.author.max_turns - turn;
                let text = match self.judge(&mut gate, intent, &reply, tools, turns_left).await? {
                    Verdict::Committed(script) => return Ok(script),
                    Verdict::Feedback(text, problem) => {
                        last_problem = problem;
                        text
                    }
                };
                answers.push(match id {
                    Some(id) => Message::Tool { id, text },
                    None => Message::User(text),
                });
            }
            exchanges.push_back((Reply { usage: Default::default(), ..reply }, answers));
            trim(&mut exchanges, self.author.context_budget);
            let said = exchanges.iter().cloned().flat_map(|(reply, answers)| {
                [Message::Assistant(reply)].into_iter().chain(answers)
            });
            request.messages = opening.iter().cloned().chain(said).collect();
        }
        Err(self.give_up(&last_problem))
    }

    async fn judge(
        &self,
        gate: &mut Gate<'_>,
        intent: Intent,
        reply: &Reply,
        tools: bool,
        turns_left: usize,
    ) -> Result<Verdict> {
        let prompts = &self.author.prompts;
        let (step, code) = match intent {
            Ok(intent) => intent,
            Err(lapse) => {
                let problem =
                    format!("its reply held no whole script: {:?}", clip(reply.text.trim(), 200));
                let values = json!({ "lapse": lapse, "tools": tools, "turns_left": turns_left });
                return Ok(Verdict::Feedback(prompts.render("notice", &values)?, problem));
            }
        };
        let code = gate.unescaped(code).await;
        let report = gate.examine(step, &code, self.author.rehearses).await?;
        let passes = passes(gate, &report, turns_left);
        let problem = report
            .errors
            .first()
            .or(report.doubts.first())
            .filter(|_| !passes)
            .map(ToString::to_string);
        self.author.tell(AuthorEvent::Examined { step, code: &code, problem: problem.as_deref() });
        if passes && step == Step::Commit {
            return Ok(Verdict::Committed(self.script(&code, &report)));
        }
        let problem =
            problem.unwrap_or_else(|| format!("it called `{}` and never `commit`", step.name()));
        let mut values = json!(report);
        (values["tools"], values["turns_left"]) = (tools.into(), turns_left.into());
        Ok(Verdict::Feedback(prompts.render("report", &values)?, problem))
    }
}

/// What a reply asks for, each with the id of its call. Missing and repeated ids are replaced.
fn intents(reply: &mut Reply, turn: usize) -> Vec<(Option<String>, Intent)> {
    reply.calls.truncate(MAX_CALLS);
    for index in 0..reply.calls.len() {
        let id = &reply.calls[index].id;
        if id.is_empty() || reply.calls[..index].iter().any(|earlier| earlier.id == *id) {
            reply.calls[index].id = format!("call{turn:03}{index:02}");
        }
    }
    match reply.calls.as_slice() {
        [] => vec![(None, reading::of_text(reply))],
        calls => calls
            .iter()
            .map(|call| (Some(call.id.clone()), reading::of_call(call, reply.cut_off)))
            .collect(),
    }
}

fn passes(gate: &mut Gate, report: &Report, turns_left: usize) -> bool {
    // On the last turn no word would reach the model, so a doubt is the user's to weigh.
    report.errors.is_empty()
        && (gate.knew_of(&report.doubts) || turns_left == 0 && report.value.is_some())
}

/// Forgets the oldest exchanges, each whole, since servers refuse a call without its answer.
fn trim(exchanges: &mut VecDeque<(Reply, Vec<Message>)>, budget: usize) {
    let size = |(reply, answers): &(Reply, Vec<Message>)| {
        reply.original.as_ref().map_or_else(|| json!(reply), Clone::clone).to_string().len()
            + json!(answers).to_string().len()
    };
    while exchanges.len() > 1 && exchanges.iter().map(size).sum::<usize>() > budget {
        exchanges.pop_front();
    }
    if let Some(only) = exchanges.front_mut().filter(|only| size(only) > budget) {
        let said = only.1.iter().filter_map(|answer| match answer {
            Message::Tool { text, .. } | Message::User(text) => Some(text.as_str()),
            _ => None,
        });
        let feedback = clip(&said.collect::<Vec<_>>().join("\n"), budget);
        *only = (Reply::text("…"), vec![Message::User(feedback)]);
    }
}
