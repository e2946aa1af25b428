//! What each route of the JSON API does.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::functions::function;
use super::request::{RequestContext, failure};
use super::routes::{Approving, Asking, Calling, Code, Resolving, Starting, Writing};
use super::sessions::Sessions;
use super::{config, lock, remedy};
use crate::model::{Model, Usage};
use crate::source::shape_of_input;
use crate::{
    AuthorEvent, Brief, Error, ErrorKind, Reason, Resolution, Response, Result, Run, Script,
};

const MAX_TURNS: usize = 500;

fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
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
        "ask" => context.clone().ask(read(&body)?).await,
        "write" => context.write(read(&body)?).await,
        "check" => {
            let found = context.toolbox().gate.mock.verify(&read::<Code>(&body)?.script()?).await;
            let status =
                if found.iter().any(crate::Diagnostic::is_error) { "failed" } else { "ok" };
            Ok(
                json!({ "status": status, "diagnostics": found.iter().map(remedy::diagnostic_json).collect::<Value>() }),
            )
        }
        "test" => {
            let code = read::<Code>(&body)?;
            let mock = context.toolbox().gate.mock;
            let done = match &code.input {
                Some(input) => mock.test_with(&code.script()?, input).await?,
                None => mock.test(&code.script()?).await?,
            };
            ok(
                json!({ "value": done.value(), "logs": done.logs(), "warnings": done.warnings(), "calls": done.calls(), "unreached": done.unreached() }),
            )
        }
        "run" => {
            let code: Code = read(&body)?;
            context.report(context.run(&code.script()?, code.input.as_ref(), code.dry_run).await)
        }
        "listFunctions" => ok(
            json!({ "functions": context.sandbox.saved().map(|(name, it)| function(name, it)).collect::<Value>() }),
        ),
        "getFunction" => ok(function(&id, &context.function(&id)?)),
        "saveFunction" => context.save(&id, read(&body)?).await,
        "deleteFunction" => context.delete(id).await,
        "callFunction" => {
            let Calling { input, dry_run } = read(&body)?;
            context.report(context.run(&context.function(&id)?, input.as_ref(), dry_run).await)
        }
        "listSessions" => ok(json!({ "sessions": context.with_sessions(|it| it.ids()).await? })),
        "startSession" => {
            let history = read::<Starting>(&body)?.history.unwrap_or_default();
            ok(json!({ "session": context.with_sessions(move |it| it.start(&history)).await? }))
        }
        "getSession" => {
            ok(json!({ "history": context.with_sessions(move |it| it.get(&id)).await? }))
        }
        "endSession" => {
            context.with_sessions(move |it| it.end(&id)).await?;
            ok(json!({}))
        }
        "listRuns" => {
            let mut runs = context.with_journal(|it| it.runs()).await?;
            runs.truncate(500);
            ok(json!({ "runs": runs }))
        }
        "getRun" => ok(json!({ "run": context.with_journal(move |it| it.run(&id)).await? })),
        "approve" => {
            let mut seen = context.with_journal(move |it| it.run(&id)).await?;
            seen.revision = read::<Approving>(&body)?.revision;
            context.report(context.runner(false).approve(&seen, context.name()).await)
        }
        "deny" => {
            let by = context.name().to_owned();
            let record = context.with_journal(move |it| it.deny(&id, &by)).await?;
            let mut fields =
                failure(&Error::new(ErrorKind::Denied, "denied; nothing more of the run is sent"));
            fields["run"] = record.summary.id.into();
            fields["made"] = json!(record.made);
            Ok(fields)
        }
        "resume" => context.report(context.runner(false).resume(&id).await),
        "undo" => context.report(context.runner(false).undo(&id, context.name()).await),
        "resolve" => {
            let Resolving { applied, result, call } = read(&body)?;
            let resolution =
                if applied { Resolution::Applied(result) } else { Resolution::NotApplied };
            let by = context.name().to_owned();
            let record = context.with_journal(move |it| it.resolve(&id, call, resolution, &by));
            ok(json!({ "run": record.await? }))
        }
        _ => Err(Error::because(Reason::NotFound, "there is no such route")),
    }
}

impl RequestContext {
    /// A fault of the request is an error, and anything that a run did is its outcome.
    fn report(&self, done: Result<Run>) -> Result<Value> {
        match done {
            Err(error) if error.kind() == ErrorKind::Config && error.run().is_none() => Err(error),
            done => Ok(self.outcome(done.as_ref())),
        }
    }

    pub async fn run(&self, script: &Script, input: Option<&Value>, dry_run: bool) -> Result<Run> {
        match input {
            Some(input) => self.runner(dry_run).run_with(script, input).await,
            None => self.runner(dry_run).run(script).await,
        }
    }

    fn sources(&self) -> Value {
        let server = &self.state.server;
        let live = self.current.live();
        let source = |identity: &String| {
            let methods =
                live.spec().methods().filter(|it| live.identity_of(it.name()) == identity);
            let methods: Value =
                methods.map(|it| json!({ "name": it.name(), "effect": it.effect() })).collect();
            // It counts the calls of all users.
            let health = (!server.is_mounted).then(|| self.state.metrics.health(identity));
            json!({ "identity": identity, "methods": methods, "health": health })
        };
        let models: Value = server
            .authors
            .iter()
            .map(|it| json!({ "name": it.model.name(), "remote": it.model.is_remote() }))
            .collect();
        let spec = self.sandbox.spec(live.spec());
        let types = if standin_core::emit::is_large(&spec, 1 << 18) {
            standin_core::emit::outline(&spec)
        } else {
            spec.typescript()
        };
        let sources: Value = live.identities().iter().map(source).collect();
        json!({ "types": types, "sources": sources, "warnings": live.warnings().expose(), "models": models, "shares_results": server.shares })
    }

    async fn ask(
        mut self,
        Asking { request, input, session, model, dry_run, depth }: Asking,
    ) -> Result<Value> {
        self.session = session.clone().unwrap_or_default();
        self.depth = depth;
        // A failure has its script and its cost too.
        let known = Arc::<Mutex<(Option<String>, Usage)>>::default();
        let scripts = known.clone();
        let costs = known.clone();
        let author = self.author(model.as_deref())?.on_event(move |event| {
            if let AuthorEvent::Finished { usage, .. } = event {
                lock(&costs).1 += *usage;
            }
        });
        let assistant = self.assistant(author, dry_run).on_script(move |script| {
            lock(&scripts).0 = Some(script.code().into());
            Ok(())
        });
        let answered = |answer: Result<_>| answer.map(|it| Response::Answer(Box::new(it)));
        let mut unsaved = None;
        let mut warnings = Vec::new();
        let response = match (session, input) {
            (Some(_), Some(_)) => return Err(config("a turn of a session takes no `input`")),
            (None, Some(input)) => answered(
                assistant
                    .ask_with(Brief::new(request).input(shape_of_input([&input])), &input)
                    .await,
            ),
            (None, None) => answered(assistant.ask(request).await),
            (Some(id), None) => {
                let wanted = id.clone();
                let take_turn = move |sessions: Sessions<'_>| {
                    let (history, turn) = sessions.take_turn(&wanted)?;
                    if history.turns().len() >= MAX_TURNS {
                        return Err(config(format!(
                            "a session may have {MAX_TURNS} turns; start another"
                        )));
                    }
                    Ok((history, turn))
                };
                let (history, turn) = self.with_sessions(take_turn).await?;
                let mut session = assistant.resume_session(history);
                let response = session.say(&request).await;
                warnings = session.warnings().to_vec();
                // The run has happened, so its outcome must still be told.
                let history = session.history().clone();
                let save = move |sessions: Sessions<'_>| {
                    let _turn = turn;
                    sessions.save(&id, &history)
                };
                unsaved = self.with_sessions(save).await.err();
                response
            }
        };
        let mut fields = match response {
            Ok(Response::Words(words)) => {
                json!({ "status": "ok", "value": null, "logs": [], "warnings": warnings, "text": words })
            }
            Ok(Response::Answer(answer)) => self.outcome(Ok(&answer.run)),
            Err(error) => self.report(Err(error))?,
        };
        let (script, usage) = lock(&known).clone();
        if let Some(script) = script {
            fields["script"] = script.into();
        }
        fields["usage"] = json!(usage);
        if let (Some(error), Some(warnings)) = (unsaved, fields["warnings"].as_array_mut()) {
            warnings.push(format!("this turn was not saved: {error}").into());
        }
        Ok(fields)
    }

    async fn write(&self, Writing { request, input, examples, model }: Writing) -> Result<Value> {
        let inputs: Vec<&Value> = input
            .iter()
            .chain(examples.iter().map(|it| &it.input).filter(|it| !it.is_null()))
            .collect();
        let brief = Brief {
            input: (!inputs.is_empty()).then(|| shape_of_input(inputs)),
            examples,
            ..Brief::new(request)
        };
        let (written, usage) = self.author(model.as_deref())?.work(brief).await;
        let script = written?.script()?;
        ok(json!({ "script": script.to_string(), "warnings": script.doubts(), "usage": usage }))
    }
}
