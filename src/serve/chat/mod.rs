//! OpenAI's and Anthropic's chat endpoints, so that their clients need only another base URL.
//!
//! Of a client's messages only the user's and the system's go to the model. The others hold earlier
//! answers, which are real data.

mod markdown;
mod pasted;
mod protocols;
mod threads;

use serde_json::Value;

use markdown::with_warnings;
use pasted::{AnswerMarks, EarlierAnswers};
pub(super) use protocols::{anthropic, models, openai};
use threads::{Client, Exchange, Thread};

use super::config;
use super::request::RequestContext;
use crate::model::{Model, Usage};
use crate::{ErrorKind, Response, Result};

const NOT_SENT: &str = "This message repeats an earlier answer, which is private, so it was not sent to the model. Ask again without it, or name what you need from it in a sentence of your own.";
const SYSTEM_NOT_SENT: &str =
    "the system message repeats an earlier answer, so it was not sent to the model";

/// The text blocks of a message. A `tool_result` is no text.
fn text_of(content: &Value) -> String {
    let blocks = content
        .as_array()
        .into_iter()
        .flatten()
        .filter(|it| it["type"] == "text" || it["type"] == "input_text");
    content
        .as_str()
        .into_iter()
        .chain(blocks.filter_map(|it| it["text"].as_str()))
        .collect::<Vec<_>>()
        .join("\n")
}

struct Chat {
    model: Option<String>,
    system: String,
    /// Who the client says is talking.
    user: Option<String>,
    earlier: Vec<Exchange>,
    request: String,
    streams: bool,
}

impl Chat {
    fn read(context: &RequestContext, body: &[u8]) -> Result<(Self, Value)> {
        let json: Value = serde_json::from_slice(body)
            .map_err(|error| config(format!("the request is not JSON: {error}")))?;
        let messages = json["messages"].as_array().map_or(&[][..], Vec::as_slice);
        let last = messages.split_last().filter(|(last, _)| last["role"] == "user");
        let (request, before) =
            last.map(|(last, before)| (text_of(&last["content"]), before)).unwrap_or_default();
        if request.trim().is_empty() {
            return Err(config("`messages` must end with the user's text"));
        }
        let mut system = Vec::new();
        let mut earlier: Vec<Exchange> = Vec::new();
        for message in before {
            let text = text_of(&message["content"]);
            match (message["role"].as_str(), earlier.last_mut()) {
                _ if text.trim().is_empty() => {}
                (Some("system" | "developer"), _) => system.push(text),
                (Some("user"), _) => {
                    earlier.push(Exchange { request: text, answer: String::new() })
                }
                (Some("assistant"), Some(exchange)) => exchange.answer += &text,
                _ => {}
            }
        }
        system.push(text_of(&json["system"]));
        let is_known =
            |name: &&str| context.state.server.authors.iter().any(|it| it.model.name() == *name);
        let model = json["model"].as_str().filter(is_known);
        context.author(model)?;
        let chat = Self {
            model: model.map(Into::into),
            system: system.join("\n\n"),
            user: json["user"].as_str().or(json["metadata"]["user_id"].as_str()).map(Into::into),
            earlier,
            request,
            streams: json["stream"] == true,
        };
        Ok((chat, json))
    }

    /// Takes pasted answers out of what goes to the model, and says whether the request itself may go.
    fn leave_out_pasted(&mut self, answers: &EarlierAnswers, warnings: &mut Vec<String>) -> bool {
        let in_this_chat = self.earlier.iter().map(|it| it.answer.as_str());
        if answers.are_in_request(&self.request, self.earlier.is_empty())
            || pasted::quotes_a_selection(&self.request, in_this_chat)
        {
            return false;
        }
        if answers.are_in(&self.system) {
            self.system.clear();
            warnings.push(SYSTEM_NOT_SENT.into());
        }
        let not_sent = pasted::mark_of(NOT_SENT);
        self.earlier.retain(|it| pasted::mark_of(&it.answer) != not_sent);
        true
    }

    async fn answer(mut self, mut context: RequestContext) -> Result<(String, Usage)> {
        let shares = context.state.server.shares;
        let mut warnings = Vec::new();
        let answers = if shares { None } else { Some(EarlierAnswers::load(&context).await?) };
        if answers.as_ref().is_some_and(|it| !self.leave_out_pasted(it, &mut warnings)) {
            return Ok((NOT_SENT.into(), Usage::default()));
        }
        let client = Client { user: self.user, system: pasted::mark_of(&self.system) };
        let thread = Thread::find(&context, client, &self.earlier, &self.request).await;
        let history = thread.history(&self.earlier, |request| {
            answers.as_ref().is_none_or(|it| !it.are_in_request(request, true))
        });
        let known_turns = history.turns().len();
        context.session.clone_from(&thread.session);
        let author = context.author(self.model.as_deref())?.instructed(&self.system);
        let mut session = context.assistant(author, false).resume_session(history);
        let mut usage = Usage::default();
        let response = session.say(&self.request).await;
        let turn = session.history().turns().get(known_turns).cloned();
        let outcome = match response {
            Ok(Response::Words(words)) => {
                warnings.extend_from_slice(session.warnings());
                let text = with_warnings(words, &warnings.join("\n"));
                thread.note_answer(&context, &text, turn).await;
                return Ok((text, usage));
            }
            Ok(Response::Answer(answer)) => {
                usage = answer.usage;
                context.outcome(Ok(&answer.run))
            }
            // A client tries a failed request again, which is safe only while nothing has run.
            Err(error)
                if matches!(error.kind(), ErrorKind::Model | ErrorKind::Config)
                    && !error.wrote() =>
            {
                thread.give_back(&context).await;
                return Err(error);
            }
            Err(error) => context.outcome(Err(&error)),
        };
        let text = markdown::of_outcome(&outcome);
        if !shares {
            let code = turn.as_ref().and_then(|it| it.script.as_deref()).unwrap_or_default();
            let marks = AnswerMarks::of(&text, &format!("{} {code}", self.request));
            if marks.save(&context).await.is_err() {
                warnings.push("this answer was not noted, so a copy of it in a later message may reach the model".into());
            }
        }
        let text = with_warnings(text, &warnings.join("\n"));
        thread.note_answer(&context, &text, turn).await;
        Ok((text, usage))
    }
}
