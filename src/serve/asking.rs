//! Has a model write a script, alone or as a turn of a conversation.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::api::ok;
use super::bodies::{Asking, Writing};
use super::request::{RequestContext, failure};
use super::sessions::Question;
use super::{config, lock, new_id};
use crate::model::{Model, Usage};
use crate::source::shape_of_input;
use crate::{Assistant, Author, AuthorEvent, Brief, Response, Result, Script};

const MAX_QUESTIONS: usize = 500;

/// What is known of the model's work, even if the request fails.
#[derive(Default)]
struct Noted {
    script: Option<Script>,
    usage: Usage,
    /// Each request to the model, for the page.
    sent: Vec<Value>,
}

impl RequestContext {
    fn noting(&self, author: Author, dry_run: bool) -> (Assistant, Arc<Mutex<Noted>>) {
        let noted = Arc::<Mutex<Noted>>::default();
        let of_events = noted.clone();
        let model = self.options.for_page.then(|| author.model.clone());
        let author = author.on_event(move |event| match (event, &model) {
            (AuthorEvent::Finished { usage, .. }, _) => lock(&of_events).usage += *usage,
            (AuthorEvent::Asking { request, .. }, Some(model)) => {
                lock(&of_events)
                    .sent
                    .push(json!({ "request": request, "body": model.body(request) }));
            }
            _ => {}
        });
        let of_scripts = noted.clone();
        let assistant = self.assistant(author, dry_run).on_script(move |script| {
            lock(&of_scripts).script = Some(script.clone());
            Ok(())
        });
        (assistant, noted)
    }

    fn outcome_of(
        &self,
        response: Result<Response>,
        warnings: &[String],
        noted: &Noted,
    ) -> Result<Value> {
        let mut fields = match response {
            Ok(Response::Words(words)) => {
                json!({ "status": "ok", "value": null, "logs": [], "warnings": warnings, "text": words })
            }
            Ok(Response::Answer(answer)) => self.outcome(Ok(&answer.run)),
            Err(error) => self.outcome_unless_refused(Err(error))?,
        };
        if let Some(script) = &noted.script {
            fields["script"] = script.code().into();
        }
        fields["usage"] = json!(noted.usage);
        Ok(fields)
    }

    pub async fn ask(mut self, mut asking: Asking) -> Result<Value> {
        self.session = asking.session.clone().unwrap_or_default();
        self.depth = asking.depth;
        let author = self.author(asking.model.as_deref())?;
        let author = asking.hide.iter().fold(author, |author, text| author.hide(text));
        match (asking.session.take(), &asking.input) {
            (Some(_), Some(_)) => return Err(config("a turn of a session takes no `input`")),
            (Some(_), None) if asking.output.is_some() => {
                return Err(config("a turn of a session takes no `output`"));
            }
            (Some(session), None) => return self.ask_in_session(session, author, asking).await,
            (None, _) if asking.retry.is_some() => return Err(config("`retry` needs a `session`")),
            (None, _) => {}
        }
        let (assistant, noted) = self.noting(author, asking.dry_run);
        let brief = asking.output.into_iter().fold(Brief::new(asking.request), Brief::output);
        let answer = match &asking.input {
            Some(input) => {
                self.unless_stopped(assistant.ask_with(brief.input(shape_of_input([input])), input))
                    .await
            }
            None => self.unless_stopped(assistant.ask(brief)).await,
        };
        let response = answer.map(|it| Response::Answer(Box::new(it)));
        let outcome = self.outcome_of(response, &[], &lock(&noted))?;
        self.present(outcome).await
    }

    async fn ask_in_session(
        &self,
        session: String,
        mut author: Author,
        asking: Asking,
    ) -> Result<Value> {
        let mut turn = self.begin_turn(&session).await?;
        let mut question =
            Question { id: new_id(), request: asking.request, ..Question::default() };
        if let Some(id) = asking.retry {
            let earlier = turn.conversation.question(&id)?;
            if let Some(refusal) = self.supersede_runs_of(earlier).await? {
                return Ok(refusal);
            }
            author = earlier.hidden.iter().fold(author, |author, text| author.hide(text));
            question.earlier_runs.clone_from(&earlier.earlier_runs);
            question.id = id;
        } else if turn.conversation.questions.len() >= MAX_QUESTIONS {
            return Err(config(format!("a session may have {MAX_QUESTIONS} turns; start another")));
        }
        question.hidden = author.hidden_in(&question.request);
        self.note_start(&mut turn, &mut question).await?;

        let history = turn.conversation.history.clone();
        let earlier_turns = history.turns().len();
        let (assistant, noted) = self.noting(author.clone(), asking.dry_run);
        let mut talk = assistant.resume_session(history);
        let response = self.unless_stopped(talk.say(&question.request)).await;
        turn.conversation.history = talk.history().clone();

        let mut noted = std::mem::take(&mut *lock(&noted));
        let refusal = response.as_ref().err().map(failure);
        let outcome = self.outcome_of(response, talk.warnings(), &noted);
        match (&noted.script, outcome.as_ref().ok().or(refusal.as_ref())) {
            (Some(script), _) => {
                question.script = Some(script.code().into());
                question.doubts = script.doubts().to_vec();
            }
            // No script has run, so none of this comes from the data.
            (None, Some(fields)) => {
                let text = |value: &Value| value.as_str().map(str::to_owned);
                question.words = text(&fields["text"]);
                question.problem = text(&fields["error"]["message"]);
                question.draft = text(&fields["draft"]["code"]);
            }
            (None, None) => {}
        }
        if !noted.sent.is_empty() {
            question.sent = self.note_sent(
                &question.id,
                &author,
                std::mem::take(&mut noted.sent),
                earlier_turns,
            );
        }
        self.end_turn(turn, question, outcome).await
    }

    pub async fn write(
        &self,
        Writing { request, input, examples, model }: Writing,
    ) -> Result<Value> {
        let inputs: Vec<&Value> = input
            .iter()
            .chain(examples.iter().map(|it| &it.input).filter(|it| !it.is_null()))
            .collect();
        let brief = Brief {
            input: (!inputs.is_empty()).then(|| shape_of_input(inputs)),
            examples,
            ..Brief::new(request)
        };
        let author = self.author(model.as_deref())?;
        let (written, usage) = self.unless_stopped(async { Ok(author.work(brief).await) }).await?;
        let script = written?.script()?;
        ok(json!({ "script": script.to_string(), "warnings": script.doubts(), "usage": usage }))
    }
}
