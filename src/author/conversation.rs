//! The exchange with a model that can take feedback: what it said, and what it is told next.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::reading::{self, Intent, Lapse};
use super::{Job, Written};
use crate::Result;
use crate::model::{Message, Reply, Request, without_thinking};
use crate::text::clip;

/// Calls in one reply that are acted on.
const MAX_CALLS: usize = 16;

impl Job<'_> {
    /// The instructions, the conversation so far, and the request as `template` puts it.
    fn opening(&self, mut values: Value, template: &str) -> Result<Vec<Message>> {
        let (prompts, mut messages) = (&self.tools.prompts, Vec::new());
        if template == "request" {
            messages.push(Message::System(prompts.render("system", &values)?));
        }
        for turn in self.history(self.author.context_budget) {
            let said = turn
                .script
                .as_ref()
                .map(|code| format!("```ts\n{code}\n```"))
                .or(turn.words.clone());
            let earlier = json!({ "request": turn.request, "shared": values["shared"], "likely": null, "examples": [], "previous": null, "problems": [], "failure": null });
            messages.push(Message::User(prompts.render("request", &earlier)?));
            messages.push(Message::Assistant(Reply::text(said.unwrap_or_else(|| "…".into()))));
            values["shared"] = turn.result.clone().into();
        }
        messages.push(Message::User(prompts.render(template, &values)?));
        Ok(messages)
    }

    /// Has the model say what the last turn's shared result means.
    pub(super) async fn put_into_words(&mut self) -> Result<String> {
        let request = Request::new(self.opening(self.tools.values(false), "wording")?);
        Ok(without_thinking(&self.ask(&request).await?.text).trim().into())
    }

    pub(super) async fn converse(&mut self, tools: bool) -> Result<Written> {
        let opening = self.opening(self.values(tools).await?, "request")?;
        let mut request = Request::new(opening.clone());
        if tools {
            request.tools = self.tools.definitions()?;
        }
        let (mut exchanges, mut last_problem) =
            (VecDeque::new(), "it was given no turn".to_owned());
        for turn in 1..=self.author.max_turns {
            let mut reply = self.ask(&request).await?;
            let mut answers = Vec::new();
            for (id, intent) in intents(&mut reply, turn) {
                let words = without_thinking(&reply.text).trim();
                if intent == Err(Lapse::NoCode)
                    && self.tools.brief.history.is_some()
                    && !words.is_empty()
                {
                    return Ok(Written::Words(words.into()));
                }
                let otherwise = match &intent {
                    Ok((step, _)) => format!("it called `{}` and never `commit`", step.name()),
                    Err(_) => format!("its reply held no whole script: {:?}", clip(words, 200)),
                };
                let is_lapse = intent.is_err();
                let answer = self.tools.judge(intent, tools, self.author.max_turns - turn).await?;
                if let Some(script) = answer.script {
                    return Ok(Written::Script(script.into()));
                }
                last_problem = answer.problem.filter(|_| !is_lapse).unwrap_or(otherwise);
                answers.push(match id {
                    Some(id) => Message::Tool { id, text: answer.text },
                    None => Message::User(answer.text),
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
