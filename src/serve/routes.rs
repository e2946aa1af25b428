//! The JSON API's routes, and the OpenAPI document that is made from them.

use serde_json::{Value, json};

use standin_core::source::declare::schema_of;

use super::bodies::*;

pub(super) struct Route {
    pub method: &'static str,
    pub path: &'static str,
    pub name: &'static str,
    summary: &'static str,
    body: Option<fn(bool) -> Value>,
    /// Whether it answers with a run's outcome.
    runs: bool,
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

/// The routes whose request or reply is a file, and no JSON.
pub(super) const ADD_FILE: &str = "addFile";
pub(super) const ANSWER_FILE: &str = "answerFile";

#[rustfmt::skip]
pub(super) static ROUTES: [Route; 38] = [
    route("GET", "/api/sources", "sources", "The types, the sources with their health, and the models", None, false),
    route("GET", "/api/tables/{id}", "previewTable", "A table's first rows, or the start of a document", None, false),
    route("GET", "/api/tables/{id}/count", "countRows", "How many rows a table has, if they can be read in 10 seconds", None, false),
    route("PATCH", "/api/tables/{id}", "annotateTable", "Describes a table or a column, or reveals a column", Some(schema_of::<Annotating>), false),
    route("POST", "/api/tables/{id}/values", "columnValues", "The values that revealing a column would send", Some(schema_of::<Looking>), false),
    route("PUT", "/api/files/{id}", ADD_FILE, "Loads the body as a data file of this name", None, false),
    route("DELETE", "/api/files/{id}", "removeFile", "Unloads and deletes a file that was added here", None, false),
    route("POST", "/api/meanings", "addMeaning", "Says which values an unmatched term stands for", Some(schema_of::<Meaning>), false),
    route("POST", "/api/ask", "ask", "Has a script written, and runs it", Some(schema_of::<Asking>), true),
    route("POST", "/api/write", "write", "Has a script written", Some(schema_of::<Writing>), false),
    route("POST", "/api/check", "check", "Checks a script, and runs its examples", Some(schema_of::<Code>), false),
    route("POST", "/api/test", "test", "Runs a script on the mock", Some(schema_of::<Code>), true),
    route("POST", "/api/run", "run", "Runs a script on the real API", Some(schema_of::<Code>), true),
    route("POST", "/api/requests/{id}/stop", "stop", "Stops the request that was sent with this ?id=", None, false),
    route("POST", "/api/answers/{id}/rows", "answerRows", "A page of the rows of an answer that was asked for with ?page=true", Some(schema_of::<Paging>), false),
    route("POST", "/api/answers/{id}/chart", "answerChart", "Such an answer as a chart", Some(schema_of::<Charting>), false),
    route("POST", "/api/answers/{id}/file", ANSWER_FILE, "Such an answer as a CSV or xlsx file", Some(schema_of::<Downloading>), false),
    route("GET", "/api/sent/{id}", "getSent", "What a model was sent for such a question", None, false),
    route("GET", "/api/functions", "listFunctions", "The saved functions", None, false),
    route("GET", "/api/functions/{id}", "getFunction", "A saved function", None, false),
    route("PUT", "/api/functions/{id}", "saveFunction", "Saves a script that checks", Some(schema_of::<Code>), false),
    route("PATCH", "/api/functions/{id}", "changeFunction", "Renames or describes a function that was saved here", Some(schema_of::<Amending>), false),
    route("DELETE", "/api/functions/{id}", "deleteFunction", "Deletes a function that was saved here", None, false),
    route("POST", "/api/functions/{id}/call", "callFunction", "Runs a saved function", Some(schema_of::<Calling>), true),
    route("GET", "/api/sessions", "listSessions", "This token's conversations", None, false),
    route("POST", "/api/sessions", "startSession", "Starts a conversation", Some(schema_of::<Starting>), false),
    route("GET", "/api/sessions/{id}", "getSession", "A conversation's history and questions", None, false),
    route("DELETE", "/api/sessions/{id}", "endSession", "Forgets a conversation", None, false),
    route("POST", "/api/sessions/{id}/rerun", "rerunQuestion", "Runs a question's script again, or an edit of it", Some(schema_of::<Rerunning>), true),
    route("POST", "/api/sessions/{id}/refresh", "refreshQuestion", "The same with only the methods that read on this machine", Some(schema_of::<Refreshing>), true),
    route("POST", "/api/runs/{id}/rerun", "rerun", "Runs a run's script anew, or an edit of it, and ends the run if it waits", Some(schema_of::<Rerunning>), true),
    route("GET", "/api/runs", "listRuns", "The latest 500 recorded runs, and any that have not ended", None, false),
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
        let file = json!({ "application/octet-stream": { "schema": { "type": "string", "format": "binary" } } });
        match *name {
            ADD_FILE => operation["requestBody"] = json!({ "required": true, "content": file }),
            ANSWER_FILE => {
                operation["responses"]["200"] =
                    json!({ "description": "The file.", "content": file })
            }
            _ => {}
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
