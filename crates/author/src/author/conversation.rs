//! The exchange with a model that can take feedback: what it said, and what it is told next.

use serde_json::{Value, json};

use super::reading::{self, Intent, Lapse, Use};
use super::transcript::{Attempt, Transcript};
use super::{Assignment, Step, Written};
use crate::Result;
use crate::model::{Message, Reply, Request, Tool, without_thinking};
use crate::text::clip;

/// Calls in one reply that are acted on.
const MAX_CALLS: usize = 16;

impl Assignment<'_> {
    /// The instructions, the conversation so far, and the request as `template` puts it.
    fn opening(&self, mut values: Value, template: &str) -> Result<Vec<Message>> {
        let prompts = &self.tools.prompts;
        let mut messages = Vec::new();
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
        self.hide_in_brief().await?;
        let request = Request::new(self.opening(self.tools.values(false), "wording")?);
        let reply = self.ask(&request).await?;
        Ok(self.tools.gate.placeholders.restore_in_words(without_thinking(&reply.text).trim()))
    }

    pub(super) async fn converse(&mut self, tools: bool) -> Result<Written> {
        let opening = self.opening(self.values(tools).await?, "request")?;
        let mut transcript = Transcript::new(opening, self.author.context_budget);
        let definitions = if tools { self.tools.definitions()? } else { Vec::new() };
        let mut last_problem = "it was given no turn".to_owned();
        let mut last_was_words = false;
        for turn in 1..=self.author.max_turns {
            let turns_left = self.author.max_turns - turn;
            let Some(mut reply) = self.next_reply(&mut transcript, &definitions).await? else {
                last_problem = "the prompt did not fit its context".into();
                continue;
            };
            let intents = intents(&mut reply, turn, self.tools.gate.spec.scope().api_name());
            let words = without_thinking(&reply.text).trim();
            let is_words = intents[0].1 == Err(Lapse::NoCode) && !words.is_empty();
            let is_chat = self.tools.brief.history.is_some();
            // Before any draft, a question or a conversation's words are for the user. Other words get one
            // reminder: they may announce a script, or pass off the mock's result as the answer.
            let is_for_the_user = self.draft.is_none() && (is_chat || reading::is_question(words));
            if is_words && (is_for_the_user || last_was_words) {
                if is_chat {
                    let restored = |text| self.tools.gate.placeholders.restore_in_words(text);
                    return Ok(Written::Words {
                        words: restored(words),
                        hidden: self
                            .tools
                            .gate
                            .placeholders
                            .texts_in(&restored(&self.tools.brief.request)),
                        warnings: self.warnings_on_words(),
                    });
                }
                self.ask_user(words, turns_left)?;
                transcript.reopen(self.opening(self.values(tools).await?, "request")?);
                last_was_words = false;
                continue;
            }
            last_was_words = is_words;
            let mut attempts = Vec::new();
            for (id, intent) in intents {
                let answer = self.tools.judge(intent.clone(), tools, turns_left).await?;
                if let Some(script) = answer.script {
                    return Ok(Written::Script(script.into()));
                }
                last_problem = problem(&intent, answer.problem, words);
                let (tool, code) = intent.ok().map(|it| (it.step, it.code)).unzip();
                let code = code.unwrap_or_default();
                if tool.is_some_and(|tool| tool != Step::Search) {
                    self.keep_draft(&code, &last_problem).await;
                }
                attempts.push(Attempt { id, tool, code, answer: answer.text });
            }
            transcript.push(reply, attempts);
        }
        Err(self.give_up(&last_problem))
    }

    fn warnings_on_words(&self) -> Vec<String> {
        let mut warnings = self.notes.clone();
        if self.draft.is_some() {
            warnings.push("nothing ran on your data; the model tried a script only on the mock, whose values are made up".into());
        }
        warnings
    }

    /// None if the reply must be asked for again, since its model may not have seen the request.
    async fn next_reply(
        &mut self,
        transcript: &mut Transcript,
        tools: &[Tool],
    ) -> Result<Option<Reply>> {
        loop {
            let messages = transcript.messages(&self.tools.prompts, !tools.is_empty())?;
            let request = Request { tools: tools.to_vec(), ..Request::new(messages) };
            match self.ask(&request).await {
                Err(error) if error.is_about_transcript() && transcript.shrink() => {}
                Ok(reply) if reply.prompt_cut && transcript.shrink() => return Ok(None),
                answer => return answer.map(Some),
            }
        }
    }

    /// Adds the model's question and the user's answer to the request. With no answer, the work ends.
    fn ask_user(&mut self, question: &str, turns_left: usize) -> Result<()> {
        let listener = self.author.on_question.as_ref().filter(|_| turns_left > 0);
        let restored = self.tools.gate.placeholders.restore_in_words(question);
        let answer = listener.and_then(|listener| listener(&restored));
        let Some(answer) = answer.filter(|answer| !answer.trim().is_empty()) else {
            return Err(Written::no_script(&restored));
        };
        let answer = self.hide_in_answer(&answer)?;
        let values =
            json!({ "request": self.tools.brief.request, "question": question, "answer": answer });
        self.tools.brief.request = self.tools.prompts.render("clarified", &values)?;
        Ok(())
    }
}

/// For the user: why one thing that a reply asked for gave no script.
fn problem(intent: &Intent, found: Option<String>, words: &str) -> String {
    match intent {
        Ok(Use { step, .. }) => found.unwrap_or_else(|| format!("it called `{}` and never `commit`", step.name())),
        Err(Lapse::CutOff) => "its reply was cut off before it held a whole script; raise `max_tokens` in the model's options, or the server's context".into(),
        Err(_) => format!("its reply held no whole script: {:?}", clip(words, 200)),
    }
}

/// What a reply asks for, each with the id of its call. Missing and repeated ids are replaced.
fn intents(reply: &mut Reply, turn: usize, api: &str) -> Vec<(Option<String>, Intent)> {
    reply.calls.truncate(MAX_CALLS);
    for index in 0..reply.calls.len() {
        let id = &reply.calls[index].id;
        if id.is_empty() || reply.calls[..index].iter().any(|earlier| earlier.id == *id) {
            reply.calls[index].id = format!("call{turn:03}{index:02}");
        }
    }
    match reply.calls.as_slice() {
        [] => vec![(None, reading::of_text(reply, api))],
        calls => calls
            .iter()
            .map(|call| (Some(call.id.clone()), reading::of_call(call, reply.cut_off)))
            .collect(),
    }
}
