//! Errors in the words of a server's clients, who have routes and neither flags nor Rust.

use serde_json::{Value, json};

use crate::{Diagnostic, Error, Remedy, Setting};

/// **It may quote real data.**
pub(super) fn message(error: &Error) -> String {
    with_remedy(error.problem().expose(), error.remedy())
}

/// The same for a client that may see no real data.
pub(super) fn public_message(error: &Error) -> String {
    with_remedy(&error.clone().with_remedy(None).to_string(), error.remedy())
}

/// The `error` of a reply. A client that words remedies itself, as the page does, takes `problem` and `remedy`.
pub(super) fn error_json(error: &Error) -> Value {
    let mut fields = json!({ "kind": error.kind(), "message": message(error) });
    if let Some(reason) = error.reason() {
        fields["reason"] = json!(reason);
    }
    if let Some(remedy) = error.remedy() {
        fields["problem"] = error.problem().expose().into();
        fields["remedy"] = json!(remedy);
    }
    if let Some(place) = error.place() {
        fields["line"] = place.line.into();
        fields["column"] = place.column.into();
    }
    fields
}

pub(super) fn diagnostic_json(found: &Diagnostic) -> Value {
    let message = with_remedy(&found.message, found.remedy.as_ref());
    json!({ "line": found.place.line, "column": found.place.column, "severity": found.severity, "message": message })
}

fn with_remedy(problem: &str, remedy: Option<&Remedy>) -> String {
    match remedy.and_then(words) {
        Some(words) => format!("{problem}; {words}"),
        None => problem.into(),
    }
}

fn words(remedy: &Remedy) -> Option<String> {
    Some(match remedy {
        Remedy::Raise(_) => "whoever runs this server can allow more".into(),
        Remedy::Set(Setting::Input) => "send an `input`".into(),
        Remedy::Set(Setting::Call) => "name one as `call`".into(),
        Remedy::Set(_) => "whoever runs this server can change that".into(),
        Remedy::RaiseAndResume { run, .. } => format!(
            "running it again would repeat its writes, so have this server's limit raised, and POST /api/runs/{run}/resume"
        ),
        Remedy::ListRuns => "GET /api/runs lists them".into(),
        Remedy::ShowRun(id) => format!("GET /api/runs/{id} shows it"),
        Remedy::Decide(id) => format!("POST /api/runs/{id}/approve, or /deny"),
        Remedy::Resume(id) => format!("POST /api/runs/{id}/resume carries it on"),
        Remedy::Resolve(id) => format!("then say so with POST /api/runs/{id}/resolve"),
        Remedy::StartWorker(_) => "whoever runs this server must start one".into(),
        Remedy::SignIn => "whoever runs this server must sign in again".into(),
        Remedy::ReviseScript => "have it written anew".into(),
        Remedy::AcceptTypes => "review it, and then save it again".into(),
        Remedy::ShowTypes => "GET /api/sources lists them".into(),
        _ => return None,
    })
}
