//! What a request asks or tells the client while it is under way.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use standin::model::{BodyFormat, Relayed};
use standin::{
    ApiCall, AuthorEvent, Decision, Error, ErrorKind, Journal, Meant, RunEvent, Unmatched,
};

use super::peer::{NoResult, Peer};
use crate::output::{printable, show_call};
use crate::repeats::Earlier;

/// The client's own model.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnModel {
    name: String,
    format: BodyFormat,
}

/// The client, as one of its requests reaches it.
#[derive(Clone)]
pub struct Client {
    pub peer: Peer,
    pub request: u64,
}

impl Client {
    async fn ask(&self, method: &str, mut params: Value) -> Result<Value, NoResult> {
        params["request"] = self.request.into();
        self.peer.request(method, params).await
    }

    pub fn model(&self, model: &OwnModel) -> Relayed {
        let client = self.clone();
        Relayed::new(&model.name, model.format, move |body| client.clone().reply(body))
    }

    async fn reply(self, body: Value) -> standin::Result<Value> {
        self.ask("model", json!({ "body": body })).await.map_err(|why| {
            let why = match why {
                NoResult::Failed(failure) => standin::text::clip(&failure.message, 1000),
                NoResult::Unreadable(why) => format!("its reply cannot be read: {why}"),
                NoResult::NotSent | NoResult::Lost => "the program stopped".into(),
            };
            Error::new(ErrorKind::Model, format!("the model's client failed: {why}"))
        })
    }

    /// Anything but a clear answer leaves the run waiting. `run` has the calls.
    pub async fn decide(
        self,
        calls: Vec<ApiCall>,
        journal: Journal,
        run: Option<String>,
    ) -> Decision {
        let params = tokio::task::spawn_blocking(move || {
            let warnings = Earlier::in_journal(&journal, run.as_deref()).warnings(&calls);
            let lines = calls.iter().map(show_call).chain(warnings.iter().map(|it| printable(it)));
            let text = lines.collect::<Vec<_>>().join("\n");
            json!({ "calls": calls, "warnings": warnings, "text": text })
        });
        let Ok(params) = params.await else { return Decision::Later };
        match self.ask("approval", params).await.ok().as_ref().and_then(Value::as_str) {
            Some("approve") => Decision::Approve,
            Some("all") => Decision::ApproveMethods,
            Some("deny") => Decision::Deny,
            _ => Decision::Later,
        }
    }

    /// The answer is also kept in the `glossary` file.
    pub async fn explain(self, term: Unmatched, glossary: Option<PathBuf>) -> Meant {
        let answer = self.ask("unmatched", json!({ "term": term })).await.unwrap_or_default();
        let meant = match serde_json::from_value::<Vec<String>>(answer) {
            Ok(values) if values.is_empty() => Meant::Nothing,
            Ok(values) => Meant::Values(values),
            Err(_) => return Meant::Unsure,
        };
        if let Some(Err(error)) = glossary.map(|file| crate::glossary::keep(&file, &term, &meant)) {
            crate::output::warn(&format!("{error}; the answer holds only until the program ends"));
        }
        meant
    }

    pub fn tell(&self, event: Value) {
        self.peer.notify("event", json!({ "request": self.request, "event": event }));
    }

    pub fn tell_of_author(&self, event: &AuthorEvent) {
        self.tell(match event {
            AuthorEvent::Asking { turn, .. } => json!({ "type": "asking", "turn": turn }),
            AuthorEvent::Replied { .. } => json!({ "type": "replied" }),
            AuthorEvent::Examined { step, problem, .. } => {
                json!({ "type": "examined", "tool": step, "ok": problem.is_none() })
            }
            AuthorEvent::Finished { usage, .. } => json!({ "type": "written", "usage": usage }),
            _ => return,
        });
    }

    pub fn tell_of_run(&self, event: &RunEvent) {
        self.tell(match event {
            RunEvent::Started => json!({ "type": "started" }),
            RunEvent::Calling { method, .. } => json!({ "type": "calling", "method": method }),
            RunEvent::Called { method, ok, time, .. } => {
                json!({ "type": "called", "method": method, "ok": ok, "seconds": time.as_secs_f64() })
            }
            RunEvent::Finished { error, time, .. } => {
                json!({ "type": "finished", "ok": error.is_none(), "seconds": time.as_secs_f64() })
            }
            _ => return,
        });
    }
}
