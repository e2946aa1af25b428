//! One request: whose it is, the author and the runner that work for it, and what it is told.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};
use tokio::sync::OwnedSemaphorePermit;
use tokio::sync::mpsc::UnboundedSender;

use super::bodies::Options;
use super::mount::Rights;
use super::stop::Work;
use super::{SignedIn, State, blocking, config, lock, remedy};
use crate::model::Model;
use crate::{
    Assistant, Author, AuthorEvent, Effect, Error, ErrorKind, Journal, Meant, Mock, Reason, Result,
    Run, RunEvent, Runner, Sandbox, Toolbox,
};

/// Calls of one request that are told one by one.
const MAX_CALLS: usize = 500;

/// Whose request it is.
pub(super) enum Caller {
    /// With its name, unless it sees everything.
    Token(Option<String>),
    SignedIn(SignedIn),
}

/// It holds its place in the queue until its last clone is dropped.
#[derive(Clone)]
pub(super) struct RequestContext {
    pub state: Arc<State>,
    /// The caller's name, unless it is a token that sees everything.
    pub owner: Option<String>,
    pub rights: Rights,
    /// Who the audit trail says has asked, if that is more than the name.
    pub asker: Option<String>,
    /// The server's runner, with the caller's own API if they have one.
    base: Arc<Runner>,
    pub events: Option<UnboundedSender<(&'static str, Value)>>,
    /// The conversation that it belongs to, and how many agents stand above it.
    pub session: String,
    pub depth: u8,
    /// With the saved functions as they were when it came.
    pub sandbox: Sandbox,
    /// The same with the files as they were when it came.
    pub current: Arc<Runner>,
    /// In place of the server's own, once the workspace has changed the API.
    mock: Option<Mock>,
    pub files_version: u64,
    pub options: Options,
    pub work: Arc<Work>,
    bytes: Arc<AtomicU64>,
    _place: Arc<OwnedSemaphorePermit>,
}

impl RequestContext {
    /// None if the queue is full.
    pub async fn admit(state: &Arc<State>, caller: Caller) -> Option<Self> {
        let place = Arc::new(state.places.clone().try_acquire_owned().ok()?);
        let files_version = state.files_version.load(Relaxed);
        let (mock, live) = lock(&state.changed_api).clone().unzip();
        let runner = &state.server.runner;
        let (owner, rights, base) = match caller {
            Caller::Token(owner) => {
                (owner, Rights::ALL, live.map_or_else(|| runner.clone(), |it| runner.with_live(it)))
            }

            Caller::SignedIn(user) => {
                (Some(user.name.clone()), user.rights, runner.for_user(&user.name, user.live))
            }
        };
        let base = match lock(&state.meanings).get(&owner) {
            Some(answers) => {
                let add = |glossary, (term, meant): &(_, Meant)| meant.added_to(glossary, term);
                let glossary = answers.iter().fold(base.current_glossary(), add);
                base.glossary(glossary)
            }
            None => base,
        };
        Some(Self {
            state: state.clone(),
            owner,
            rights,
            asker: None,
            events: None,
            session: String::new(),
            depth: 0,
            sandbox: state.sandbox().await,
            current: Arc::new(base.up_to_date().await.into_owned()),
            base: Arc::new(base),
            mock,
            files_version,
            options: Options::default(),
            work: Arc::default(),
            bytes: Arc::default(),
            _place: place,
        })
    }

    /// Work that goes on if the client leaves, since cancelling a write would lose its outcome.
    pub async fn detach<T: Send + 'static>(
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        tokio::spawn(work).await.unwrap_or_else(|_| {
            Err(Error::new(ErrorKind::Exception, "the server failed on this request"))
        })
    }

    pub fn name(&self) -> &str {
        self.owner.as_deref().unwrap_or(&self.state.server.owner_name)
    }

    pub fn tell(&self, name: &'static str, data: impl FnOnce() -> Value) {
        *lock(&self.work.step) = name;
        if let Some(events) = &self.events {
            let mut data = data();
            data["ms"] = json!(self.work.start.elapsed().as_millis());
            _ = events.send((name, data));
        }
    }

    /// The part of the key-value store that has this token's things of one kind.
    pub fn namespace(&self, kind: &str) -> String {
        format!("{kind} of {}", json!(self.owner))
    }

    pub fn toolbox(&self) -> Toolbox {
        let mut tools = self.state.server.tools.clone();
        tools.gate.mock = self.up_to_date(tools.gate.mock);
        tools.brief("")
    }

    /// With this request's functions, and the shape that the files have for it.
    fn up_to_date(&self, mock: Mock) -> Mock {
        let now = self.current.live().spec();
        let mut mock = self.mock.clone().unwrap_or(mock).following(self.base.live().spec(), now);
        // A model is not shown the methods that this caller's API lacks.
        if self.state.server.is_mounted
            && mock.spec().methods().any(|it| now.get(it.name()).is_none())
        {
            mock = mock.only(|it| now.get(it.name()).is_some());
        }
        mock.sandbox(self.sandbox.clone())
    }

    pub fn journal(&self) -> Result<Journal> {
        let journal = self
            .state
            .server
            .runner
            .own_journal()
            .map_err(|_| config("this server keeps no runs; give its runner a journal"))?;
        Ok(self.owner.as_ref().map_or_else(|| journal.clone(), |owner| journal.owned_by(owner)))
    }

    pub async fn with_journal<T: Send + 'static>(
        &self,
        work: impl FnOnce(Journal) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let journal = self.journal()?;
        blocking(move || work(journal)).await
    }

    pub fn runner(&self, dry_run: bool) -> Runner {
        let context = self.clone();
        let calls = AtomicUsize::new(0);
        let mut runner =
            Runner::clone(&self.base).sandbox(self.sandbox.clone()).count_bytes(self.bytes.clone());
        if let Ok(journal) = self.journal() {
            runner = runner.journal(journal);
        }
        runner = runner.asked_by(self.asker.as_deref().unwrap_or(self.name()));
        if self.options.plans_first {
            runner = runner.plan_first();
        }
        let caller = runner.caller_mut();
        caller.depth = self.depth;
        if caller.user.is_none() {
            caller.user.clone_from(&self.owner);
        }
        if self.owner.is_some() || !self.session.is_empty() {
            caller.session = json!([self.owner, self.session]).to_string();
        }
        let runner = runner.on_event(move |event| {
            context.state.metrics.of_run(event, context.base.live());
            match event {
                RunEvent::Started => context.tell("running", || json!({})),
                RunEvent::Calling { effect, .. } if *effect != Effect::Read => {
                    context.work.has_begun_to_write.store(true, Relaxed)
                }
                RunEvent::Recorded { run, .. } => context.work.note_run(run),
                RunEvent::Called { method, ok, time, .. }
                    if calls.fetch_add(1, Relaxed) < MAX_CALLS =>
                {
                    context.tell(
                        "called",
                        || json!({ "method": method, "ok": ok, "seconds": time.as_secs_f64() }),
                    );
                }
                _ => {}
            }
        });
        if dry_run { runner.dry_run() } else { runner }
    }

    pub fn author(&self, model: Option<&str>) -> Result<Author> {
        let authors = &self.state.server.authors;
        let mut author = match (
            authors.iter().find(|it| model.is_none_or(|name| it.model.name() == name)),
            model,
        ) {
            (Some(author), _) => author.clone(),
            (None, Some(name)) if !authors.is_empty() => {
                return Err(Error::because(
                    Reason::NotFound,
                    format!("there is no model {name:?}; /v1/models lists them"),
                ));
            }
            (None, _) => {
                return Err(config("this server has no model; whoever runs it can give it one"));
            }
        };
        author.tools.gate.mock = self.up_to_date(author.tools.gate.mock);
        let context = self.clone();
        Ok(author.on_event(move |event| match event {
            AuthorEvent::Asking { turn, .. } if context.options.for_page => {
                context.tell("asking", || json!({ "turn": turn }))
            }
            AuthorEvent::Asking { turn, request, .. } => {
                context.tell("asking", || json!({ "turn": turn, "request": request }))
            }
            AuthorEvent::Replied { reply, .. } => {
                context.state.metrics.of_reply(reply.usage);
                context.tell("replied", || json!({ "usage": reply.usage }));
            }
            AuthorEvent::Examined { step, problem, .. } => {
                context.tell("examined", || json!({ "tool": step, "problem": problem }))
            }
            _ => {}
        }))
    }

    pub fn assistant(&self, author: Author, dry_run: bool) -> Assistant {
        let context = self.clone();
        let assistant = Assistant::new(author, self.runner(dry_run))
            .repair(self.state.server.repairs)
            .on_script(move |script| {
                context.tell("committed", || json!({ "script": script.code() }));
                Ok(())
            });
        if self.state.server.shares { assistant.share_results() } else { assistant }
    }

    /// A real run as the command's `--json` has it.
    pub fn outcome(&self, done: Result<&Run, &Error>) -> Value {
        let (mut fields, id, made, revision) = match done {
            Ok(run) => (success(run), run.id(), run.made(), run.revision()),
            Err(error) => (failure(error), error.run(), error.made(), error.revision()),
        };
        if let Some(id) = id {
            fields["run"] = id.into();
        }
        if let Some(revision) = revision {
            fields["revision"] = revision.into();
        }
        fields["made"] = json!(made.expose());
        fields["bytes_read"] = self.bytes.load(Relaxed).into();
        fields
    }
}

fn success(run: &Run) -> Value {
    let mut fields = json!({ "status": "ok", "value": run.value().expose(), "logs": run.logs().expose(), "warnings": run.warnings().expose() });
    fields["unmatched"] = json!(run.unmatched().expose());
    fields["evidence"] = json!(run.evidence().expose());
    if let Some(calls) = run.planned() {
        fields["status"] = "planned".into();
        fields["writes"] = json!(calls.expose());
    }
    fields
}

pub(super) fn failure(error: &Error) -> Value {
    let mut fields = json!({ "status": "failed", "value": null, "logs": error.logs().expose(), "warnings": error.warnings().expose() });
    fields["unmatched"] = json!(error.unmatched().expose());
    if error.kind() == ErrorKind::Paused {
        fields["status"] = "paused".into();
        fields["writes"] = json!(error.waiting().expose());
        return fields;
    }
    fields["error"] = remedy::error_json(error);
    if let Some(text) = error.text().expose() {
        fields["text"] = text.into();
    }
    if let Some(draft) = error.draft().expose() {
        fields["draft"] = json!(draft);
    }
    fields
}
