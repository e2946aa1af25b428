//! One request of the client, from its start to its response.

use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use standin::model::ToolCall;
use standin::{
    Assistant, Author, Error, ErrorKind, History, Resolution, Response, Result, Run, RunEvent,
    Runner, Script, Session,
};
use tokio::sync::oneshot;

use super::callbacks::Client;
use super::engine::Engine;
use super::outcome;
use super::params::Params;

pub struct Request {
    engine: Arc<Engine>,
    client: Client,
    params: Params,
    /// The id of its run, once that has begun to write.
    writing: Arc<OnceLock<String>>,
    /// A turn that fails or is cancelled may still belong to the conversation.
    conversation: Option<Session>,
}

impl Request {
    pub fn new(engine: Arc<Engine>, client: Client, params: Params) -> Self {
        Self { engine, client, params, writing: Arc::default(), conversation: None }
    }

    /// It is cancelled when the sender of `cancel` is dropped.
    pub async fn answer(
        mut self,
        method: &str,
        cancel: oneshot::Receiver<()>,
    ) -> Result<Value, Value> {
        let done = tokio::select! {
            done = Box::pin(self.dispatch(method)) => Some(done),
            _ = cancel => None,
        };
        let history = json!(self.conversation.as_ref().map(Session::history));
        let mut error = match done {
            Some(Ok(mut result)) => {
                if !history.is_null() {
                    result["history"] = history;
                }
                return Ok(result);
            }
            Some(Err(error)) => outcome::of_error(&error, self.engine.naming),
            None => outcome::cancelled(self.what_was_left().await),
        };
        error["data"]["history"] = history;
        Err(error)
    }

    async fn what_was_left(&self) -> Value {
        let naming = self.engine.naming;
        let Some(id) = self.writing.get() else {
            return outcome::of_error(&crate::config("the request was cancelled"), naming);
        };
        let mut error = match crate::interrupt::once_stopped(&self.engine.journal, id).await {
            Ok((error, record)) => {
                let mut error = outcome::of_error(&error, naming);
                error["data"]["made"] = json!(record.made);
                error
            }
            Err(error) => outcome::of_error(&error, naming),
        };
        error["data"]["run"] = id.as_str().into();
        error
    }

    async fn dispatch(&mut self, method: &str) -> Result<Value> {
        let engine = self.engine.clone();
        match method {
            "ping" => Ok(true.into()),
            "types" => Ok(engine.api.seen().typescript().into()),
            "load" => Ok(outcome::of_script(&Script::load(&self.params.file)?)),
            "check" => {
                let found = engine.api.mock().verify(&self.params.script()?).await;
                Ok(outcome::of_diagnostics(&found, engine.naming))
            }
            "test" => self.test().await,
            "tools" => {
                let tools = engine.tools.clone().brief(self.params.brief()?);
                Ok(json!({ "instructions": tools.instructions()?, "tools": tools.definitions()? }))
            }
            "tool" => self.use_tool().await,
            "write" => Ok(outcome::of_script(&self.author()?.write(self.brief()?).await?)),
            "ask" => self.ask().await,
            "say" => self.say().await,
            "run" | "call" | "approve" | "resume" | "undo" => {
                Ok(outcome::of_run(&self.run(method).await?, engine.has_previews))
            }
            "runs" | "record" | "deny" | "resolve" => {
                tokio::task::block_in_place(|| self.use_journal(method))
            }
            _ => Err(crate::config(format!("there is no method {method:?}"))),
        }
    }

    fn brief(&self) -> Result<standin::Brief> {
        let brief = self.params.brief()?;
        if brief.input.is_none() {
            self.expect_an_api()?;
        }
        Ok(brief)
    }

    fn expect_an_api(&self) -> Result<()> {
        self.engine.api.expect_something().map_err(|_| {
            crate::config("there is no API; give functions as `api`, or --data, --openapi or --mcp")
        })
    }

    fn author(&self) -> Result<Author> {
        if self.params.request.trim().is_empty() {
            return Err(crate::config("the request is empty; say what the script is to do"));
        }
        let author = self.engine.author(&self.client)?;
        let client = self.client.clone();
        Ok(match self.params.on_event {
            true => author.on_event(move |event| client.tell_of_author(event)),
            false => author,
        })
    }

    fn runner(&self) -> Result<Runner> {
        let Self { engine, params, .. } = self;
        let mut runner = engine.runner()?;
        if let Some(user) = &params.user {
            runner = runner.for_user(user, runner.live().clone());
        }
        runner.caller_mut().request = self.client.request;
        let client = self.client.clone();
        let writing = self.writing.clone();
        let tells_all = params.on_event;
        runner = runner.on_event(move |event| match event {
            // The client needs it to name the run if this process is killed.
            RunEvent::Recorded { run, .. } => {
                _ = writing.set(run.clone());
                client.tell(json!({ "type": "recorded", "run": run }));
            }
            _ if tells_all => client.tell_of_run(event),
            _ => {}
        });
        if params.allow_writes {
            runner = runner.allow_writes();
        }
        if params.dry_run {
            runner = runner.dry_run();
        }
        if params.on_approval {
            let client = self.client.clone();
            let journal = engine.journal.clone();
            let writing = self.writing.clone();
            runner = runner.on_approval(&params.by(), move |calls| {
                client.clone().decide(calls, journal.clone(), writing.get().cloned())
            });
        }
        if params.on_unmatched {
            let client = self.client.clone();
            // One user's answer must not change what another's terms mean.
            let file = engine.options.glossary.clone().filter(|_| params.user.is_none());
            runner = runner.on_unmatched(move |term| client.clone().explain(term, file.clone()));
        }
        Ok(runner)
    }

    fn assistant(&self) -> Result<Assistant> {
        let options = &self.engine.options;
        let assisting = crate::args::Assisting {
            review: false,
            repair: options.repair,
            share_results: options.share_results,
            in_words: options.in_words,
        };
        Ok(assisting.apply(Assistant::new(self.author()?, self.runner()?)))
    }

    async fn ask(&self) -> Result<Value> {
        let brief = self.brief()?;
        let answer = match &self.params.input {
            Some(input) => self.assistant()?.ask_with(brief, input).await?,
            None => self.assistant()?.ask(brief).await?,
        };
        Ok(outcome::of_answer(&answer, self.engine.has_previews))
    }

    async fn say(&mut self) -> Result<Value> {
        self.expect_an_api()?;
        let history: History = self.params.history.clone().unwrap_or_default();
        let conversation = self.conversation.insert(self.assistant()?.resume_session(history));
        match conversation.say(&self.params.request).await? {
            Response::Answer(answer) => Ok(outcome::of_answer(&answer, self.engine.has_previews)),
            Response::Words(words) => {
                Ok(json!({ "words": words, "warnings": conversation.warnings() }))
            }
            _ => Err(Error::new(ErrorKind::Model, "the model gave neither words nor a script")),
        }
    }

    async fn run(&self, method: &str) -> Result<Run> {
        let Self { engine, params, .. } = self;
        let runner = self.runner()?;
        if params.dry_run && matches!(method, "approve" | "resume") {
            return Err(crate::config("a run that has begun has no dry run"));
        }
        match (method, &params.input) {
            ("approve", _) => {
                let mut seen = tokio::task::block_in_place(|| engine.journal.run(&params.run))?;
                let lacking = || crate::config("give the `revision` of the calls that were seen");
                seen.revision = params.revision.ok_or_else(lacking)?;
                runner.approve(&seen, &params.by()).await
            }
            ("resume", _) => runner.resume(&params.run).await,
            ("undo", _) => runner.undo(&params.run, &params.by()).await,
            ("call", input) => {
                let function = engine.function(&params.script)?;
                let input = input.as_ref().unwrap_or(&Value::Null);
                let called = runner.call_with_evidence(&function, input).await?;
                Ok(called.expect_unaltered()?.run().clone())
            }
            (_, Some(input)) => runner.run_with(&params.script()?, input).await,
            (_, None) => runner.run(&params.script()?).await,
        }
    }

    async fn test(&self) -> Result<Value> {
        let script = self.params.script()?;
        let mock = self.engine.api.mock().seed(self.params.seed.unwrap_or(1));
        let rehearsal = match &self.params.input {
            Some(input) => mock.test_with(&script, input).await?,
            None => mock.test(&script).await?,
        };
        Ok(json!({
            "value": rehearsal.value(), "logs": rehearsal.logs(),
            "warnings": rehearsal.warnings(), "calls": rehearsal.calls(),
        }))
    }

    async fn use_tool(&self) -> Result<Value> {
        let Params { tool, arguments, reported, .. } = &self.params;
        let mut tools = self.engine.tools.clone().brief(self.params.brief()?);
        tools.gate.reported.clone_from(reported);
        // OpenAI's SDK gives them as text.
        let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
        let call = ToolCall::new("", tool, parsed.unwrap_or_else(|| arguments.clone()));
        let answer = tools.call(&call).await?;
        Ok(json!({
            "text": answer.text,
            "script": answer.script.as_ref().map(outcome::of_script),
            "reported": tools.gate.reported,
        }))
    }

    fn use_journal(&self, method: &str) -> Result<Value> {
        let Self { engine, params, .. } = self;
        let journal = &engine.journal;
        let record = match method {
            "runs" => return Ok(json!(journal.runs()?)),
            "deny" => journal.deny(&params.run, &params.by())?,
            "resolve" => {
                let resolution = match params.applied {
                    Some(true) => Resolution::Applied(params.result.clone()),
                    Some(false) => Resolution::NotApplied,
                    None => return Err(crate::config("say whether the write was `applied`")),
                };
                journal.resolve(&params.run, params.call, resolution, &params.by())?
            }
            _ => journal.run(&params.run)?,
        };
        Ok(json!(record))
    }
}
