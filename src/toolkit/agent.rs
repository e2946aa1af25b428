//! Another assistant as a method.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Toolkit, check_of, config, fetch};
use crate::model::{AnyModel, Model, Protocol, Reply, Request, Usage};
use crate::{
    ApiError, Assistant, Brief, CallContext, Effect, Error, ErrorKind, Handler, Live, Mock, Result,
    WriteOutcome,
};

/// `api.agent.ask(request)`: another assistant writes and runs a script, and this one gets its value.
///
/// **Its model is sent the request**, so unless that model and its sources are local, calls wait for
/// approval once a run has any real data. Limits hold for one run, with the agents below it in this process.
#[derive(Clone)]
pub struct Agent {
    place: Place,
    doc: String,
    result: Option<Value>,
    max_depth: u8,
    max_requests: usize,
    max_tokens: u64,
    timeout: Duration,
}

#[derive(Clone)]
enum Place {
    Here(Box<Assistant>),
    Server { url: String, token: String, writes: bool },
}

fn limit(message: String) -> ApiError {
    ApiError::new("limit", message)
}

impl Agent {
    fn of(place: Place, doc: &str) -> Self {
        Self {
            place,
            doc: doc.into(),
            result: None,
            max_depth: 3,
            max_requests: 20,
            max_tokens: 500_000,
            timeout: Duration::from_secs(600),
        }
    }

    /// One in this process. `doc` tells the calling model what it is for. Asking it is a write if its API has one.
    pub fn new(assistant: Assistant, doc: &str) -> Self {
        Self::of(Place::Here(assistant.into()), doc)
    }

    /// One behind `standin serve`. Asking it is a write.
    pub fn remote(url: &str, token: &str, doc: &str) -> Self {
        Self::of(Place::Server { url: url.into(), token: token.trim().into(), writes: true }, doc)
    }

    /// Makes asking it a read: its scripts are dry runs, and one that would write throws.
    pub fn read_only(self) -> Self {
        let place = match self.place {
            Place::Server { url, token, .. } => Place::Server { url, token, writes: false },
            Place::Here(assistant) => {
                Place::Here(assistant.with_runner(assistant.runner().clone().dry_run()).into())
            }
        };
        Self { place, ..self }
    }

    /// Gives its answers a JSON Schema. The calling model sees their type, the mock keeps to it, and
    /// the agent writes its script for it. An answer that breaks it is an error.
    pub fn result(self, schema: Value) -> Self {
        Self { result: Some(schema), ..self }
    }

    /// Limits how many agents may stand below a person, across servers too. The default is 3.
    pub fn max_depth(self, max_depth: u8) -> Self {
        Self { max_depth, ..self }
    }

    /// Limits a run's requests to agents. The default is 20.
    pub fn max_requests(self, max_requests: usize) -> Self {
        Self { max_requests, ..self }
    }

    /// Once a run's agents have used so many tokens, no more is sent to them. The default is 500,000.
    pub fn max_tokens(self, max_tokens: u64) -> Self {
        Self { max_tokens, ..self }
    }

    /// Limits one request. The default is 10 minutes; the run's own time limit holds too.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Checks the settings. Nothing is sent yet.
    pub fn open(self) -> Result<Toolkit> {
        let (writes, is_remote, identity, client) = match &self.place {
            Place::Here(assistant) => {
                let runner = assistant.runner();
                let model = assistant.author().model();
                let writes = !runner.is_dry_run()
                    && runner.live().spec().methods().any(|it| it.effect() != Effect::Read);
                (
                    writes,
                    model.is_remote() || runner.live().is_remote(),
                    runner.live().identities().join(" and "),
                    None,
                )
            }
            Place::Server { url, writes, .. } => {
                let url = crate::web::url(url)
                    .ok_or_else(|| config("an agent's URL must begin with http:// or https://"))?;
                (*writes, true, crate::web::public(&url), Some(crate::web::client()?))
            }
        };
        let form = match &self.result {
            Some(schema) if check_of(schema).is_none() => {
                return Err(config(
                    r#"an agent's `result` must be a JSON Schema, such as { "type": "number" }"#,
                ));
            }
            Some(_) => "",
            None => ", and say which form the answer should have",
        };
        let doc = format!("{}\nAsk in plain words{form}.", self.doc);
        let result = self.result.clone();
        let timeout = self.timeout;
        let agent = Arc::new(self);
        let ask = Handler::with_context(
            "ask",
            if writes { Effect::Write } else { Effect::Read },
            move |request, context| agent.clone().ask(request, context, client.clone(), writes),
        );
        let ask = match result {
            Some(schema) => ask.schemas(json!({ "type": "string" }), schema),
            None => ask,
        };
        let live = Live::from_handlers([ask.doc(doc.trim()).timeout(timeout)])?
            .identity(&format!("an agent on {identity}"));
        let mock = Mock::generated(live.spec().clone());
        Ok(Toolkit::new("agent", if is_remote { live.remote_model() } else { live }, mock))
    }

    async fn ask(
        self: Arc<Self>,
        request: String,
        context: CallContext,
        client: Option<reqwest::Client>,
        writes: bool,
    ) -> Result<Value, ApiError> {
        let spent = context.shared::<Spent>();
        if context.depth() >= self.max_depth {
            return Err(limit(format!(
                "agents may stand {} deep; raise `max_depth`",
                self.max_depth
            )));
        } else if spent.requests.fetch_add(1, Relaxed) >= self.max_requests {
            return Err(limit(format!(
                "a run may ask agents {} times; raise `max_requests`",
                self.max_requests
            )));
        }
        let budget = Budget { spent, most: self.max_tokens };
        budget.check().map_err(limit)?;
        let outcome = match (&self.place, client) {
            (Place::Here(assistant), _) => {
                let brief = self.result.iter().cloned().fold(Brief::new(request), Brief::output);
                here(assistant, brief, &context, budget).await
            }
            (Place::Server { url, token, .. }, client) => {
                let mut body =
                    json!({ "request": request, "dry_run": !writes, "depth": context.depth() + 1 });
                if let Some(schema) = &self.result {
                    body["output"] = schema.clone();
                }
                let post = client
                    .unwrap_or_default()
                    .post(format!("{}/api/ask", url.trim_end_matches('/')));
                there(post.bearer_auth(token).json(&body), writes, &budget).await?
            }
        };
        let value = outcome.value(&context)?;
        if let Some(expected) = self.result.as_ref().and_then(check_of) {
            let unfit =
                |why| ApiError::unusable_result(&format!("does not keep to its schema: {why}"));
            expected.check(&value, "result").map_err(unfit)?;
        }
        Ok(value)
    }
}

/// What came of the other run.
struct Outcome {
    /// Its value, or why it has none.
    result: Result<Value, String>,
    warnings: Vec<String>,
    /// Its id, if it is recorded, and whether it has written or still may.
    run: Option<String>,
    may_write: bool,
}

impl Outcome {
    fn value(self, context: &CallContext) -> Result<Value, ApiError> {
        for warning in self.warnings {
            context.warn(format!("an agent warns: {warning}"));
        }
        let run = self.run.map(|id| format!(" (its run is {id})")).unwrap_or_default();
        self.result.map_err(|why| match format!("the agent gave no answer: {why}{run}") {
            message if self.may_write => ApiError::unknown_outcome(message),
            message => ApiError::new("agent", message),
        })
    }
}

const WOULD_WRITE: &str = "it may only read, and its script would write or wait";

async fn here(
    assistant: &Assistant,
    brief: Brief,
    context: &CallContext,
    budget: Budget,
) -> Outcome {
    let author = assistant.author();
    let assistant = assistant
        .with_author(author.with_model(Metered(author.model().clone(), budget)))
        .with_runner(assistant.runner().clone().below(context));
    match assistant.ask(brief).await.map(|answer| answer.run) {
        Ok(run) => {
            let warnings = run.warnings().expose().to_vec();
            let planned = run.planned().is_some_and(|it| !it.expose().is_empty());
            Outcome {
                result: if planned {
                    Err(WOULD_WRITE.into())
                } else {
                    Ok(run.into_value().expose())
                },
                warnings,
                run: None,
                may_write: false,
            }
        }
        Err(error) => Outcome {
            result: Err(error.problem().expose().into()),
            warnings: Vec::new(),
            run: error.run().map(Into::into),
            may_write: error.wrote()
                || error.waiting().expose().iter().any(|it| it.effect != Effect::Read),
        },
    }
}

async fn there(
    request: reqwest::RequestBuilder,
    writes: bool,
    budget: &Budget,
) -> Result<Outcome, ApiError> {
    let lost = |error: ApiError| error.with_outcome(WriteOutcome::Unknown);
    let response = request.send().await.map_err(|error| {
        let was_sent = !error.is_connect() && !error.is_builder();
        if was_sent { lost(fetch::unreachable(error)) } else { fetch::unreachable(error) }
    })?;
    // Otherwise the status says what became of it.
    let was_accepted = response.status().is_success();
    let bytes = fetch::body(response, 128 << 20).await;
    let bytes = bytes.map_err(|error| if was_accepted { lost(error) } else { error })?;
    let mut reply: Value = serde_json::from_slice(&bytes).map_err(|_| {
        lost(ApiError::new("network", "the reply is not JSON; check the agent's URL"))
    })?;
    budget.spend(serde_json::from_value(reply["usage"].clone()).unwrap_or_default());
    let run = reply["run"].as_str().map(String::from);
    let result = match reply["status"].as_str() {
        Some("ok") => Ok(reply["value"].take()),
        Some("planned") if reply["writes"] == json!([]) => Ok(reply["value"].take()),
        Some("planned") => Err(WOULD_WRITE.into()),
        Some("paused") => Err("it waits for approval on its server".into()),
        _ => Err(reply["error"]["message"].as_str().unwrap_or("it gave no reason").into()),
    };
    Ok(Outcome {
        result,
        warnings: serde_json::from_value(reply["warnings"].clone()).unwrap_or_default(),
        may_write: writes && (run.is_some() || !says_nothing_ran(&reply)),
        run,
    })
}

/// Whether a server's failure came before any write. A run with no journal has no id, and may have written.
fn says_nothing_ran(reply: &Value) -> bool {
    let came_before_the_run =
        matches!(reply["error"]["kind"].as_str(), Some("model" | "syntax" | "type"));
    came_before_the_run || reply["made"] == json!([]) && reply["error"]["kind"] != "unknown_outcome"
}

/// What a run's agents have used, with those below them.
#[derive(Default)]
struct Spent {
    requests: AtomicUsize,
    tokens: AtomicU64,
}

struct Budget {
    spent: Arc<Spent>,
    most: u64,
}

impl Budget {
    fn check(&self) -> Result<(), String> {
        match self.spent.tokens.load(Relaxed) >= self.most {
            true => Err(format!("a run's agents may use {} tokens; raise `max_tokens`", self.most)),
            false => Ok(()),
        }
    }

    fn spend(&self, usage: Usage) {
        let tokens = usage.input_tokens.saturating_add(usage.output_tokens).min(u32::MAX.into());
        self.spent.tokens.fetch_add(tokens, Relaxed);
    }
}

/// A model that stops when its budget is spent.
struct Metered(AnyModel, Budget);

impl Model for Metered {
    async fn reply(&self, request: &Request) -> Result<Reply> {
        self.1.check().map_err(|why| Error::new(ErrorKind::Limit, why))?;
        self.0.reply(request).await.inspect(|reply| self.1.spend(reply.usage))
    }

    fn protocol(&self) -> Protocol {
        self.0.protocol()
    }

    fn follows_constraints(&self) -> bool {
        self.0.follows_constraints()
    }

    fn name(&self) -> String {
        self.0.name()
    }
}

impl std::fmt::Debug for Agent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Agent").finish_non_exhaustive()
    }
}
