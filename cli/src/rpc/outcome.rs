//! What a request gives the client: a run, a script, diagnostics or an error.

use serde_json::{Value, json};
use standin::{Answer, Diagnostic, Error, Run, Script};

use super::wording::Naming;

/// The code of every error of standin's own. Its `data.kind` says more.
const FAILED: i64 = -32000;
const CANCELLED: i64 = -32800;

pub fn of_run(run: &Run, has_preview: bool) -> Value {
    let value = run.value().expose();
    json!({
        "value": value,
        "html": has_preview.then(|| super::preview::html(run)),
        "logs": run.logs().expose(),
        "warnings": run.warnings().expose(),
        "run": run.id(),
        "revision": run.revision(),
        "made": run.made().expose(),
        "planned": run.planned().map(|calls| calls.expose()),
        "unmatched": run.unmatched().expose(),
        "evidence": run.evidence().expose(),
    })
}

pub fn of_answer(answer: &Answer, has_preview: bool) -> Value {
    let mut fields = of_run(&answer.run, has_preview);
    fields["script"] = of_script(&answer.script);
    fields["usage"] = json!(answer.usage);
    fields["words"] = json!(answer.words.clone().map(|it| it.expose()));
    fields
}

pub fn of_script(script: &Script) -> Value {
    json!({
        "text": script.to_string(),
        "code": script.code(),
        "request": script.request(),
        "hash": script.hash(),
        "doubts": script.doubts(),
    })
}

pub fn of_diagnostics(all: &[Diagnostic], naming: Naming) -> Value {
    let one = |found: &Diagnostic| {
        json!({
            "severity": found.severity,
            "kind": found.kind,
            "message": naming.with_remedy(&found.message, found.remedy.as_ref()),
            "line": found.place.line,
            "column": found.place.column,
        })
    };
    all.iter().map(one).collect()
}

pub fn of_error(error: &Error, naming: Naming) -> Value {
    let data = json!({
        "kind": error.kind(),
        "details": naming.whole_message(error),
        "reason": error.reason(),
        "code": error.code(),
        "line": error.place().map(|it| it.line),
        "diagnostics": of_diagnostics(error.diagnostics(), naming),
        "logs": error.logs().expose(),
        "warnings": error.warnings().expose(),
        "run": error.run(),
        "revision": error.revision(),
        "made": error.made().expose(),
        "waiting": error.waiting().expose(),
        "unmatched": error.unmatched().expose(),
        "words": error.text().expose(),
        "draft": error.draft().expose().map(|it| &it.code),
    });
    json!({ "code": FAILED, "message": naming.safe_message(error), "data": data })
}

/// The same error, for a request that the client has cancelled.
pub fn cancelled(mut error: Value) -> Value {
    error["code"] = CANCELLED.into();
    error["data"]["kind"] = "cancelled".into();
    error
}
