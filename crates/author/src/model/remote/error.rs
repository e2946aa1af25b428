//! A request that got no good answer: what the server meant, and what to tell the user.
//!
//! Servers share no error codes, so their words are read here, and nowhere else.

use std::time::Duration;

use serde_json::Value;

use super::endpoint::Endpoint;
use super::providers::Dialect;
use super::{items, text};
use crate::error::ModelFault;
use crate::text::clip;

/// A server that asks for a longer wait is not waited for.
const MAX_WAIT: Duration = Duration::from_secs(60);
/// Bytes of a server's words that a message quotes.
const QUOTED: usize = 500;

#[derive(Debug)]
pub(super) enum ProviderError {
    Status {
        status: u16,
        body: String,
        retry_after: Option<Duration>,
    },
    /// The model declined, for this reason. Nothing else in its reply may be used.
    Refused(String),
    /// The same, by the server's filter.
    Filtered(String),
    Unreachable(String),
    TimedOut,
    NoMessage,
}

/// An error's JSON. Gemini puts it in a list.
fn parse(body: &str) -> Value {
    match serde_json::from_str(body).unwrap_or_default() {
        Value::Array(list) => list.into_iter().next().unwrap_or_default(),
        json => json,
    }
}

impl ProviderError {
    /// Reads an error, which may have come with a 200 if the server had sent that before it failed.
    pub fn of_response(status: u16, body: &str, retry_after: Option<Duration>) -> Self {
        let json = parse(body);
        let error = &json["error"];
        if is_filter_error(error) {
            return Self::filtered(&server_message(body), error);
        }
        let stated = match &error["code"] {
            Value::Number(code) => code.as_u64().and_then(|code| code.try_into().ok()),
            code if code == "server_error" => Some(500),
            code if code == "rate_limit_exceeded" => Some(429),
            _ => None,
        };
        let stated = stated.filter(|code| (400..600).contains(code) && status < 300);
        Self::Status {
            status: stated.unwrap_or(status),
            body: body.into(),
            retry_after: retry_after.or_else(|| retry_delay(error)),
        }
    }

    /// `details` is searched for the categories that Azure or OpenRouter name.
    pub fn filtered(reason: &str, details: &Value) -> Self {
        let mut categories = Vec::new();
        filter_categories(details, &mut categories);
        match categories.is_empty() {
            true => Self::Filtered(reason.into()),
            false => Self::Filtered(format!("{}: {reason}", categories.join(", "))),
        }
    }

    fn status(&self) -> u16 {
        if let Self::Status { status, .. } = self { *status } else { 0 }
    }

    /// Whether the body has one of these, in any case and with `_` read as a space.
    fn says(&self, signs: &[&str]) -> bool {
        let Self::Status { body, .. } = self else { return false };
        let body = body.to_lowercase().replace('_', " ");
        signs.iter().any(|sign| body.contains(sign))
    }

    /// As Ollama, llama.cpp, vLLM, OpenRouter, DeepSeek, Groq and Gemini say it.
    pub fn lacks_tools(&self) -> bool {
        self.says(&[
            "not support tool",
            "--jinja",
            "--enable-auto-tool-choice",
            "that support tool use",
            "not support function calling",
            "tool calling` is not supported",
            "function calling is not enabled",
            "tools is not supported",
        ])
    }

    /// For a request to Chat Completions.
    pub fn wants_responses(&self) -> bool {
        self.says(&[
            "/responses",
            "responses api",
            "responses endpoint",
            "not a chat model",
            "chatcompletion operation does not work",
            "unsupported api for model",
        ]) && matches!(self.status(), 400 | 404 | 405 | 500)
    }

    /// For a request to Responses. Azure serves some models, and some regions, only the older API.
    pub fn lacks_responses(&self) -> bool {
        match self.status() {
            404 | 405 | 501 => {
                !self.says(&["model not found", "deploymentnotfound"]) && !self.rejects_replay()
            }
            400 => self.says(&[
                "not supported with the responses",
                "not supported by responses",
                "model not supported",
                "operationnotsupported",
                "operation is unsupported",
                "api version not supported",
            ]),
            _ => false,
        }
    }

    /// For a request with a schema. Servers word this in too many ways to go by their words.
    pub fn may_be_about_the_schema(&self) -> bool {
        matches!(self.status(), 400 | 404 | 422 | 500 | 501) && !self.is_too_long()
    }

    pub fn lacks_encryption(&self) -> bool {
        self.status() == 400 && self.says(&["encrypted content is not supported"])
    }

    pub fn wants_reasoning_content(&self) -> bool {
        self.status() == 400
            && self.says(&["reasoning content"])
            && self.says(&["passed back", "missing"])
    }

    pub fn is_too_long(&self) -> bool {
        self.says(&[
            "context length",
            "context size",
            "context window",
            "prompt is too long",
            "request too large",
            "exceeds the maximum number of tokens",
            // Ollama, after it has dropped the request to make room.
            "no user query found",
        ])
    }

    /// Whether the signed or encrypted reasoning of an earlier reply was not accepted, as
    /// happens behind a gateway that edits requests or spreads them over accounts.
    fn rejects_replay(&self) -> bool {
        matches!(self.status(), 400 | 404)
            && self.says(&[
                "thinking` block",
                "thinking block",
                "thought signature",
                "encrypted content",
                "'reasoning' item",
                "type 'reasoning'",
                "items are not persisted",
                "input[",
            ])
    }

    pub fn fault(&self) -> Option<ModelFault> {
        match self {
            Self::Refused(_) | Self::Filtered(_) => Some(ModelFault::Refusal),
            _ if self.is_too_long() || self.rejects_replay() => Some(ModelFault::Transcript),
            _ => None,
        }
    }

    /// Whether the list of models is worth a look.
    pub fn may_be_about_the_model(&self) -> bool {
        let has_other_cause = self.fault().is_some() || self.lacks_tools();
        match self.status() {
            404 | 410 => !has_other_cause,
            400 | 403 | 422 | 500 | 503 => {
                let is_absent = self.says(&[
                    "not found",
                    "not exist",
                    "no such",
                    "unknown",
                    "invalid model",
                    "valid model",
                    "supported api model",
                    "decommissioned",
                    "deprecated",
                    "retired",
                    "no longer",
                    "access to",
                ]);
                is_absent && self.says(&["model"]) && !has_other_cause
            }
            _ => false,
        }
    }

    /// Groq answers 400 to a call that it cannot parse, and quotes it. That can often be healed.
    pub fn unparsed_call(&self) -> Option<String> {
        let Self::Status { status: 400, body, .. } = self else { return None };
        parse(body)["error"]["failed_generation"].as_str().map(Into::into)
    }

    /// How long to wait before another try, if one is worth it.
    pub fn wait(&self, backoff: Duration) -> Option<Duration> {
        let is_spent =
            self.says(&["insufficient quota", "perday", "per day", "per-day", "credit balance"]);
        let would_recur =
            is_spent || self.is_too_long() || self.lacks_tools() || self.wants_responses();
        match self {
            Self::Unreachable(_) => Some(backoff),
            Self::Status { status: 408 | 409 | 429 | 500..=599, retry_after, .. }
                if !would_recur =>
            {
                Some(retry_after.unwrap_or(backoff)).filter(|wait| *wait <= MAX_WAIT)
            }
            _ => None,
        }
    }

    /// `advice` replaces the usual advice for the status.
    pub fn explain(&self, endpoint: &Endpoint, advice: Option<String>) -> String {
        let server = endpoint.origin();
        let quote = |said: &str| {
            let line = endpoint.redact(said).split_whitespace().collect::<Vec<_>>().join(" ");
            clip(line.trim_end_matches('.'), QUOTED)
        };
        let unused = "nothing in its reply was used; reword the request, or use another model";
        match self {
            Self::Unreachable(why) => format!(
                "cannot reach the model at {server}: {why}; check the address, and that the server runs"
            ),
            Self::TimedOut => {
                format!("the model at {server} did not answer within {:?}", endpoint.timeout)
            }
            Self::NoMessage => format!(
                "the answer of {server} holds no message; check the base URL and the model's name"
            ),
            Self::Refused(reason) if reason.trim().is_empty() => {
                format!("the model at {server} refused, and gave no reason; {unused}")
            }
            Self::Refused(reason) => {
                format!("the model at {server} refused ({}); {unused}", quote(reason))
            }
            Self::Filtered(reason) => {
                format!(
                    "a content filter at {server} stopped the model ({}); {unused}",
                    quote(reason)
                )
            }
            Self::Status { status, body, .. } => {
                let advice = advice.or_else(|| self.advice(endpoint));
                let advice = advice.map(|advice| format!("; {advice}")).unwrap_or_default();
                format!(
                    "the model at {server} answered {status}: {}{advice}",
                    quote(&server_message(body))
                )
            }
        }
    }

    fn advice(&self, endpoint: &Endpoint) -> Option<String> {
        let Self::Status { status, body, retry_after } = self else { return None };
        Some(match (status, retry_after) {
            (401 | 403, _) => format!("check {}", endpoint.provider.credential_variables()),
            (404, _) if endpoint.provider.dialect == Dialect::Anthropic => {
                "check the model's name and the base URL".into()
            }
            (404, _) => "check the model's name and the base URL, which usually ends in /v1".into(),
            _ if self.is_too_long() => "the prompt is longer than the model's context, so use fewer sources or a larger context".into(),
            (200..=399, _) if !parse(body)["error"].is_object() => {
                "that is no chat reply, so check the base URL".into()
            }
            (_, Some(wait)) if *wait > MAX_WAIT => {
                format!("it asks for a wait of {} s, so try again then", wait.as_secs())
            }
            _ => return None,
        })
    }
}

/// Gemini's wait, which it states only in the body.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = items(&error["details"]).find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

fn is_filter_error(error: &Value) -> bool {
    let code = text(&error["code"]);
    let message = text(&error["message"]);
    code == "content_filter"
        // OpenRouter gives that code to a malformed request too.
        || code == "invalid_prompt" && ["flagged", "policy", "safety"].iter().any(|word| message.contains(word))
        || code.ends_with("_policy")
        || code.ends_with("_policy_violation")
        || error["metadata"]["flagged_input"].is_string()
        || message.contains("content filtering policy")
}

/// The names of the objects in `details` that say `"filtered": true`, and any `reasons`.
fn filter_categories(details: &Value, found: &mut Vec<String>) {
    items(details).for_each(|item| filter_categories(item, found));
    for (name, value) in details.as_object().into_iter().flatten() {
        if value["filtered"] == true {
            found.push(name.clone());
        } else if name == "reasons" {
            found.extend(items(value).filter_map(Value::as_str).map(String::from));
        } else {
            filter_categories(value, found);
        }
    }
}

fn server_message(body: &str) -> String {
    let json = parse(body);
    let places = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]];
    places.into_iter().find_map(Value::as_str).unwrap_or(body).into()
}

impl std::fmt::Display for ProviderError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the request failed")
    }
}

impl std::error::Error for ProviderError {}

impl From<reqwest::Error> for ProviderError {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable(crate::web::cause(error))
    }
}
