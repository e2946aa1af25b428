//! An outcome as the text of a chat's reply.

use serde_json::Value;

use crate::ApiCall;

/// Clients render Markdown, in which data could pose as a link or an image.
pub(super) fn inert(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || " .,:;'\"()%+-=?".contains(c)) {
        return text.into();
    }
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}

pub(super) fn of_outcome(outcome: &Value) -> String {
    let lines = |key: &str| {
        outcome[key]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("\n")
    };
    let calls: Vec<ApiCall> = serde_json::from_value(outcome["writes"].clone()).unwrap_or_default();
    let mut parts = match (outcome["error"]["message"].as_str(), &outcome["value"]) {
        (Some(message), _) => vec!["The script failed:".into(), inert(message)],
        _ if !calls.is_empty() => {
            let advice = format!(
                "This waits for approval, on standin's page or with `standin approve {} --revision {}` and the server's sources:",
                outcome["run"].as_str().unwrap_or_default(),
                outcome["revision"]
            );
            vec![advice, list(&calls)]
        }
        (_, Value::String(text)) => vec![inert(text)],
        (_, Value::Null) if !lines("logs").is_empty() => vec![inert(&lines("logs"))],
        (_, value) => vec![inert(&format!("{value:#}"))],
    };
    let made: Vec<ApiCall> = serde_json::from_value(outcome["made"].clone()).unwrap_or_default();
    if outcome["status"] != "ok" && !made.is_empty() {
        parts.extend(["It has made these writes:".into(), list(&made)]);
    }
    with_warnings(parts.join("\n\n"), &lines("warnings"))
}

pub(super) fn with_warnings(text: String, warnings: &str) -> String {
    if warnings.is_empty() { text } else { format!("{text}\n\nWarnings:\n\n{}", inert(warnings)) }
}

fn list(calls: &[ApiCall]) -> String {
    inert(&calls.iter().map(ApiCall::text).collect::<Vec<_>>().join("\n"))
}
