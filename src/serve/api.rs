//! What each route of the JSON API does.

use axum::body::Bytes;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::bodies::{Approving, Calling, Code, Looking, Refreshing, Starting};
use super::request::RequestContext;
use super::{config, remedy};
use crate::source::shape_of_input;
use crate::{Error, ErrorKind, Reason, Result, Run, Runner, Script};

pub(super) fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body })
        .map_err(|error| config(format!("the request's body is wrong: {error}")))
}

pub(super) fn ok(mut fields: Value) -> Result<Value> {
    fields["status"] = "ok".into();
    Ok(fields)
}

impl Code {
    pub(super) fn script(&self) -> Result<Script> {
        let mut script = Script::parse(&self.code)?;
        script.request = script.request.or(self.request.clone());
        script.input =
            script.input.or_else(|| self.input.as_ref().map(|input| shape_of_input([input])));
        Ok(script)
    }
}

pub(super) async fn answer(
    name: &'static str,
    context: RequestContext,
    id: String,
    body: Bytes,
) -> Result<Value> {
    match name {
        "sources" => ok(context.sources()),
        "previewTable" => context.preview(&id).await,
        "countRows" => context.count(&id).await,
        "columnValues" => context.values(&id, &read::<Looking>(&body)?.column).await,
        "annotateTable" => context.annotate(&id, read(&body)?).await,
        "removeFile" => context.remove_file(id).await,
        "addMeaning" => context.add_meaning(read(&body)?).await,
        "ask" => context.ask(read(&body)?).await,
        "write" => context.write(read(&body)?).await,
        "check" => context.check(read(&body)?).await,
        "test" => context.test(read(&body)?).await,
        "run" => {
            let code: Code = read(&body)?;
            context.run_and_report(&code.script()?, code.input.as_ref(), code.dry_run).await
        }
        "stop" => context.stop(&id),
        "answerRows" => context.rows(&id, read(&body)?).await,
        "answerChart" => context.chart(&id, read(&body)?).await,
        "getSent" => context.sent(&id),
        "listFunctions" => context.list_functions().await,
        "getFunction" => ok(super::functions::function(&id, &context.function(&id)?)),
        "saveFunction" => context.save(&id, read(&body)?).await,
        "changeFunction" => context.amend(id, read(&body)?).await,
        "deleteFunction" => context.delete(id).await,
        "callFunction" => {
            let Calling { input, dry_run, replaces } = read(&body)?;
            if let Some(earlier) = replaces
                && let Some(refusal) = context.supersede(&earlier).await?
            {
                return Ok(refusal);
            }
            context.run_and_report(&context.function(&id)?, input.as_ref(), dry_run).await
        }
        "listSessions" => {
            let all = context.with_sessions(|it| it.list()).await?;
            let ids: Vec<&Value> = all.iter().map(|it| &it["id"]).collect();
            ok(json!({ "sessions": ids, "conversations": all }))
        }
        "startSession" => {
            let history = read::<Starting>(&body)?.history.unwrap_or_default();
            ok(json!({ "session": context.with_sessions(move |it| it.start(history)).await? }))
        }
        "getSession" => context.get_session(id).await,
        "endSession" => context.end_session(id).await,
        "rerunQuestion" => context.rerun_question(id, read(&body)?).await,
        "refreshQuestion" => {
            context.refresh_question(id, &read::<Refreshing>(&body)?.question).await
        }
        "listRuns" => context.list_runs().await,
        "getRun" => context.get_run(&id).await,
        "approve" => context.approve(&id, read::<Approving>(&body)?.revision).await,
        "deny" => context.deny(id).await,
        "resume" => context.resume(&id).await,
        "undo" => context.undo(&id).await,
        "resolve" => context.resolve(id, read(&body)?).await,
        "rerun" => context.rerun(&id, read(&body)?).await,
        _ => Err(Error::because(Reason::NotFound, "there is no such route")),
    }
}

impl RequestContext {
    /// A fault of the request is an error, and anything that a run did is its outcome.
    pub fn outcome_unless_refused(&self, done: Result<Run>) -> Result<Value> {
        match done {
            Err(error) if error.kind() == ErrorKind::Config && error.run().is_none() => Err(error),
            done => Ok(self.outcome(done.as_ref())),
        }
    }

    pub async fn report(&self, done: Result<Run>) -> Result<Value> {
        self.present(self.outcome_unless_refused(done)?).await
    }

    pub async fn run(&self, script: &Script, input: Option<&Value>, dry_run: bool) -> Result<Run> {
        self.run_with(&self.runner(dry_run), script, input).await
    }

    pub async fn run_with(
        &self,
        runner: &Runner,
        script: &Script,
        input: Option<&Value>,
    ) -> Result<Run> {
        match input {
            Some(input) => self.unless_stopped(runner.run_with(script, input)).await,
            None => self.unless_stopped(runner.run(script)).await,
        }
    }

    async fn run_and_report(
        &self,
        script: &Script,
        input: Option<&Value>,
        dry_run: bool,
    ) -> Result<Value> {
        match self.refusal_to_repeat(script, input).await {
            Some(refusal) => Ok(refusal),
            None => self.report(self.run(script, input, dry_run).await).await,
        }
    }

    async fn check(&self, code: Code) -> Result<Value> {
        let found = self.toolbox().gate.mock.verify(&code.script()?).await;
        let status = if found.iter().any(crate::Diagnostic::is_error) { "failed" } else { "ok" };
        Ok(
            json!({ "status": status, "diagnostics": found.iter().map(remedy::diagnostic_json).collect::<Value>() }),
        )
    }

    async fn test(&self, code: Code) -> Result<Value> {
        let mock = self.toolbox().gate.mock;
        let done = match &code.input {
            Some(input) => mock.test_with(&code.script()?, input).await?,
            None => mock.test(&code.script()?).await?,
        };
        ok(
            json!({ "value": done.value(), "logs": done.logs(), "warnings": done.warnings(), "calls": done.calls(), "unreached": done.unreached() }),
        )
    }
}
