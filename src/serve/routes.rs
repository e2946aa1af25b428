//! The JSON API's routes and bodies, and the OpenAPI document that is made from them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use standin_core::source::declare::schema_of;

pub(super) struct Route {
    pub method: &'static str,
    pub path: &'static str,
    pub name: &'static str,
    summary: &'static str,
    body: Option<fn(bool) -> Value>,
    /// Whether it answers with a run's outcome.
    runs: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Asking {
    pub request: String,
    /// The script's `input`. The model sees only its type.
    pub input: Option<Value>,
    /// The conversation that this is a turn of.
    pub session: Option<String>,
    pub model: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
    /// How many agents stand between this request and a person.
    #[serde(default)]
    pub depth: u8,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Writing {
    pub request: String,
    /// A sample of the script's `input`. The model sees only its type.
    pub input: Option<Value>,
    /// Each has `input` and `output`, and perhaps `held_out`.
    #[serde(default)]
    #[schemars(with = "Vec<Value>")]
    pub examples: Vec<crate::Example>,
    pub model: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Code {
    /// TypeScript, or a saved script with its header.
    pub code: String,
    pub input: Option<Value>,
    /// What it is for, unless its header says.
    pub request: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
    /// Lets a function be saved over another.
    #[serde(default)]
    pub replace: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Calling {
    pub input: Option<Value>,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Starting {
    /// A conversation to carry on, as an earlier session gave it.
    #[schemars(with = "Option<Value>")]
    pub history: Option<crate::History>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Approving {
    /// That of the outcome or the record whose calls were looked at.
    pub revision: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Resolving {
    pub applied: bool,
    /// What an applied write gave.
    pub result: Option<Value>,
    /// Needed if several calls are unknown.
    pub call: Option<u64>,
}

const fn route(
    method: &'static str,
    path: &'static str,
    name: &'static str,
    summary: &'static str,
    body: Option<fn(bool) -> Value>,
    runs: bool,
) -> Route {
    Route { method, path, name, summary, body, runs }
}

#[rustfmt::skip]
pub(super) static ROUTES: [Route; 22] = [
    route("GET", "/api/sources", "sources", "The types, the sources with their health, and the models", None, false),
    route("POST", "/api/ask", "ask", "Has a script written, and runs it", Some(schema_of::<Asking>), true),
    route("POST", "/api/write", "write", "Has a script written", Some(schema_of::<Writing>), false),
    route("POST", "/api/check", "check", "Checks a script, and runs its examples", Some(schema_of::<Code>), false),
    route("POST", "/api/test", "test", "Runs a script on the mock", Some(schema_of::<Code>), true),
    route("POST", "/api/run", "run", "Runs a script on the real API", Some(schema_of::<Code>), true),
    route("GET", "/api/functions", "listFunctions", "The saved functions", None, false),
    route("GET", "/api/functions/{id}", "getFunction", "A saved function", None, false),
    route("PUT", "/api/functions/{id}", "saveFunction", "Saves a script that checks", Some(schema_of::<Code>), false),
    route("DELETE", "/api/functions/{id}", "deleteFunction", "Deletes a function that was saved here", None, false),
    route("POST", "/api/functions/{id}/call", "callFunction", "Runs a saved function", Some(schema_of::<Calling>), true),
    route("GET", "/api/sessions", "listSessions", "This token's conversations", None, false),
    route("POST", "/api/sessions", "startSession", "Starts a conversation", Some(schema_of::<Starting>), false),
    route("GET", "/api/sessions/{id}", "getSession", "A conversation's history", None, false),
    route("DELETE", "/api/sessions/{id}", "endSession", "Forgets a conversation", None, false),
    route("GET", "/api/runs", "listRuns", "The latest 500 recorded runs", None, false),
    route("GET", "/api/runs/{id}", "getRun", "A run with its calls", None, false),
    route("POST", "/api/runs/{id}/approve", "approve", "Makes the calls that a run waits for", Some(schema_of::<Approving>), true),
    route("POST", "/api/runs/{id}/deny", "deny", "Ends a run that waits", None, true),
    route("POST", "/api/runs/{id}/resume", "resume", "Carries on a run that was interrupted or met a limit", None, true),
    route("POST", "/api/runs/{id}/undo", "undo", "Reverses a run's writes", None, true),
    route("POST", "/api/runs/{id}/resolve", "resolve", "Says what became of a write", Some(schema_of::<Resolving>), false),
];

pub(super) fn document() -> Value {
    let text = json!({ "type": "string" });
    let mut paths = json!({});
    let texts = json!({ "type": "array", "items": text });
    let calls = json!({ "type": "array", "items": { "properties": { "method": text, "args": { "type": "array" } } } });
    let outcome = json!({ "type": "object", "required": ["status"], "additionalProperties": true, "properties": {
        "status": { "enum": ["ok", "failed", "paused", "planned"] }, "value": {}, "logs": texts, "warnings": texts,
        "script": text, "text": text, "run": text, "revision": { "type": "integer" }, "bytes_read": { "type": "integer" },
        "writes": calls, "made": calls, "calls": calls,
        "unreached": { "type": "array", "items": { "properties": { "method": text, "line": { "type": "integer" } } } },
        "unmatched": { "type": "array", "items": { "properties": { "term": text, "values": texts } } },
        "evidence": { "properties": { "reads": { "type": "array" }, "terms": { "type": "array" } } },
        "draft": { "properties": { "code": text, "problem": text } },
        "error": { "properties": { "kind": text, "message": text, "reason": text, "problem": text, "remedy": { "type": "object" }, "line": { "type": "integer" }, "column": { "type": "integer" } } },
    } });
    for Route { method, path, name, summary, body, runs } in &ROUTES {
        let schema = if *runs {
            json!({ "$ref": "#/components/schemas/Outcome" })
        } else {
            json!({ "type": "object" })
        };
        let mut operation = json!({ "operationId": name, "summary": summary, "responses": {
            "200": { "description": "Its `status` says how it went.", "content": { "application/json": { "schema": schema }, "text/event-stream": {} } },
            "4XX": { "description": "Refused: `error.message` says why. 429 means that the queue is full." },
        } });
        if path.contains("{id}") {
            operation["parameters"] =
                json!([{ "name": "id", "in": "path", "required": true, "schema": text }]);
        }
        if let Some(schema) = body {
            operation["requestBody"] = json!({ "required": true, "content": { "application/json": { "schema": schema(false) } } });
        }
        paths[path][method.to_lowercase()] = operation;
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "standin", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": { "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } }, "schemas": { "Outcome": outcome } },
    })
}
