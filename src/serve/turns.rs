//! A conversation's questions: noting how each went, showing them again, and running one's script anew.

use serde_json::{Value, json};

use super::api::ok;
use super::bodies::Rerunning;
use super::request::RequestContext;
use super::runs::edited;
use super::sessions::{Conversation, Question};
use super::{config, lock};
use crate::{Reason, Result, Script};

/// A conversation that this request alone may change.
pub(super) struct OpenTurn {
    session: String,
    pub conversation: Conversation,
    claim: Claim,
}

/// Giving up a claim may block.
struct Claim(Option<Box<dyn Send>>);

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(claim) = self.0.take() {
            tokio::task::spawn_blocking(move || drop(claim));
        }
    }
}

impl OpenTurn {
    fn put(&mut self, question: &Question) {
        match self.conversation.question(&question.id) {
            Ok(earlier) => *earlier = question.clone(),
            Err(_) => self.conversation.questions.push(question.clone()),
        }
    }
}

impl RequestContext {
    pub async fn begin_turn(&self, session: &str) -> Result<OpenTurn> {
        let id = session.to_owned();
        let (conversation, claim) = self.with_sessions(move |it| it.take_turn(&id)).await?;
        Ok(OpenTurn { session: session.into(), conversation, claim: Claim(Some(claim)) })
    }

    /// As [`supersede`](Self::supersede), for all runs of a question. It notes those whose writes it must not lose sight of.
    pub async fn supersede_runs_of(&self, question: &mut Question) -> Result<Option<Value>> {
        for run in question.earlier_runs.iter().chain(&question.run) {
            if let Some(refusal) = self.supersede(run).await? {
                return Ok(Some(refusal));
            }
        }
        if let Some(run) = question.run.take()
            && self.record(&run).await.is_ok_and(|it| !it.made.is_empty())
        {
            question.earlier_runs.push(run);
        }
        Ok(None)
    }

    /// Stores the question before the work, so that neither a reload nor a crash loses it.
    pub async fn note_start(&self, turn: &mut OpenTurn, question: &mut Question) -> Result<()> {
        self.forget_outcome(&question.id);
        for cut_off in turn.conversation.questions.iter_mut().filter(|it| it.working.is_some()) {
            cut_off.working = None;
            cut_off.was_cut_off = true;
        }
        question.working = Some(self.options.id.clone().unwrap_or_default());
        question.was_cut_off = false;
        turn.put(question);
        let sessions = self.sessions();
        let (session, mut with_run, own) =
            (turn.session.clone(), turn.conversation.clone(), question.id.clone());
        *lock(&self.work.on_recorded) = Some(Box::new(move |run| {
            if let Ok(question) = with_run.question(&own) {
                question.run = Some(run.into());
            }
            // The run is in the journal in any case.
            _ = sessions.save(&session, with_run);
        }));
        let (id, conversation) = (turn.session.clone(), turn.conversation.clone());
        self.with_sessions(move |it| it.save(&id, conversation)).await
    }

    pub async fn end_turn(
        &self,
        mut turn: OpenTurn,
        mut question: Question,
        outcome: Result<Value>,
    ) -> Result<Value> {
        let mut outcome = match outcome {
            Ok(outcome) => self.present(outcome).await,
            refused => refused,
        };
        question.working = None;
        if let Ok(outcome) = &mut outcome {
            question.run = outcome["run"].as_str().map(str::to_owned);
            question.was_stopped = outcome["error"]["reason"] == json!(Reason::Stopped);
            self.keep_outcome(&question.id, outcome);
            outcome["question"] = json!(question);
        }
        turn.put(&question);
        let OpenTurn { session, conversation, mut claim } = turn;
        let claim = claim.0.take();
        let work = self.work.clone();
        let saved = self.with_sessions(move |sessions| {
            let _claim = claim;
            lock(&work.on_recorded).take();
            sessions.save(&session, conversation)
        });
        // The run has happened, so its outcome must still be told.
        let warnings = outcome.as_mut().ok().and_then(|it| it["warnings"].as_array_mut());
        if let (Err(error), Some(warnings)) = (saved.await, warnings) {
            warnings.push(format!("this turn was not saved: {error}").into());
        }
        outcome
    }

    fn keep_outcome(&self, question: &str, outcome: &Value) {
        if self.options.for_page {
            let mut kept = outcome.clone();
            kept["files_version"] = self.files_version.into();
            self.state.outcomes.put(&self.owner, question, kept, 8 * outcome.to_string().len());
        }
    }

    fn forget_outcome(&self, question: &str) {
        let outcome = self.state.outcomes.remove(&self.owner, question);
        if let Some(answer) = outcome.as_ref().and_then(|it| it["answer"]["id"].as_str()) {
            self.state.answers.remove(&self.owner, answer);
        }
    }

    pub async fn get_session(&self, id: String) -> Result<Value> {
        let session = id.clone();
        let Conversation { history, questions, .. } =
            self.with_sessions(move |it| it.get(&id)).await?;
        let mut shown = Vec::new();
        for question in &questions {
            let mut fields = json!(question);
            if let Some(request) = &question.working {
                let session = session.clone();
                fields["progress"] = match self.work_of(request) {
                    Some(work) => {
                        json!({ "step": *lock(&work.step), "ms": work.start.elapsed().as_millis() })
                    }
                    None if self.with_sessions(move |it| Ok(it.is_busy(&session))).await? => {
                        json!({})
                    }
                    None => Value::Null,
                };
            }
            let has_its_answer = |outcome: &Value| {
                outcome["answer"]["id"]
                    .as_str()
                    .is_none_or(|id| self.state.answers.get(&self.owner, id).is_some())
            };
            let outcome = self
                .state
                .outcomes
                .get(&self.owner, &question.id)
                .filter(|_| self.options.for_page);
            if let Some(outcome) = outcome.filter(|it| has_its_answer(it)) {
                fields["outcome"] = Value::clone(&outcome);
                fields["outcome"]["is_stale"] =
                    (outcome["files_version"] != self.files_version).into();
            }
            shown.push(fields);
        }
        ok(json!({ "history": history, "questions": shown }))
    }

    pub async fn end_session(&self, id: String) -> Result<Value> {
        for question in self.with_sessions(move |it| it.end(&id)).await? {
            self.forget_outcome(&question.id);
            self.state.sent.remove(&self.owner, &question.id);
        }
        ok(json!({}))
    }

    /// Runs a question's script again, or an edit of it, with no model. The model is not told of an edit, which may hold real values.
    pub async fn rerun_question(mut self, session: String, rerunning: Rerunning) -> Result<Value> {
        let Rerunning { question, code, dry_run } = rerunning;
        let id = question.ok_or_else(|| config("name the `question` to run again"))?;
        self.session.clone_from(&session);
        let mut turn = self.begin_turn(&session).await?;
        let mut question = turn.conversation.question(&id)?.clone();
        if let Some(code) = code.filter(|it| Some(it) != question.script.as_ref()) {
            question = Question {
                script: Some(code),
                is_edited: true,
                doubts: Vec::new(),
                words: None,
                problem: None,
                draft: None,
                ..question
            };
        }
        let script = script_of(&question)?;
        if let Some(refusal) = self.supersede_runs_of(&mut question).await? {
            return Ok(refusal);
        }
        self.note_start(&mut turn, &mut question).await?;
        let done = self.run(&script, None, dry_run).await;
        self.end_turn(turn, question, self.outcome_unless_refused(done)).await
    }

    /// Works out an answer that is no longer in memory. It cannot write or ask another party, so it needs nobody's word.
    pub async fn refresh_question(mut self, session: String, id: &str) -> Result<Value> {
        self.session.clone_from(&session);
        let mut conversation = self.with_sessions(move |it| it.get(&session)).await?;
        let script = script_of(conversation.question(id)?)?;
        let runner = self.runner(false);
        let reader = runner.with_live(self.current.live().only_local_reads());
        let done = self.run_with(&reader, &script, None).await;
        let is_ok = done.is_ok();
        let mut outcome = self.report(done).await?;
        if is_ok {
            outcome["refreshed"] = format!("{:.0}", jiff::Timestamp::now()).into();
            self.keep_outcome(id, &outcome);
        }
        Ok(outcome)
    }
}

fn script_of(question: &Question) -> Result<Script> {
    let code = question
        .script
        .as_ref()
        .ok_or_else(|| config("this question has no script; ask it again"))?;
    let mut script = Script::parse(code)?;
    script.request =
        Some(if question.is_edited { edited(&question.request) } else { question.request.clone() });
    script.doubts.clone_from(&question.doubts);
    script.hidden.clone_from(&question.hidden);
    Ok(script)
}
