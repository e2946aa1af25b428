//! OpenAI's Chat Completions API, which most other servers speak.

use serde_json::{Value, json};

use super::error::ProviderError;
use super::openai::{arguments_text, read_call};
use super::{FILLER, has_open_fence, items, text};
use crate::model::{Message, Reply, Request, ToolCall, Usage};

/// How the `finish_reason` of a filtered reply begins. Gateways pass on other providers' own.
const FILTERED: [&str; 8] = [
    "content_filter",
    "safety",
    "prohibited_content",
    "blocklist",
    "recitation",
    "spii",
    "sensitive",
    "guardrail",
];

/// The `finish_reason`s of a reply that the model did not end itself.
const CUT_OFF: [&str; 6] =
    ["length", "max_tokens", "model_length", "insufficient_system_resource", "abort", "error"];

pub(super) fn body(model: &str, request: &Request) -> Value {
    let messages: Vec<Value> = request.messages.iter().map(message).collect();
    let mut body = json!({ "model": model, "messages": messages });
    if !request.tools.is_empty() {
        let function = |tool| json!({ "type": "function", "function": tool });
        body["tools"] = request.tools.iter().map(function).collect();
    }
    body
}

/// DeepSeek needs `reasoning_content` on every earlier reply, even one that it did not write.
pub(super) fn with_reasoning(mut body: Value) -> Value {
    for message in body["messages"].as_array_mut().into_iter().flatten() {
        if message["role"] == "assistant" && text(&message["reasoning_content"]).is_empty() {
            message["reasoning_content"] = FILLER.into();
        }
    }
    body
}

fn message(message: &Message) -> Value {
    match message {
        Message::System(text) => json!({ "role": "system", "content": text }),
        Message::User(text) => json!({ "role": "user", "content": text }),
        Message::Tool { id, text } => {
            json!({ "role": "tool", "tool_call_id": id, "content": text })
        }
        Message::Assistant(reply) => replay(reply),
    }
}

/// An earlier reply as it came, since servers need their opaque fields back, with its calls mended.
fn replay(reply: &Reply) -> Value {
    let original = reply.original.clone().filter(Value::is_object);
    let mut message = original.unwrap_or_else(|| json!({ "content": reply.text }));
    let mend = |(index, call): (usize, &ToolCall)| {
        let mut sent = Some(message["tool_calls"][index].clone())
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}));
        sent["id"] = call.id.as_str().into();
        sent["type"] = "function".into();
        sent["function"] = json!({ "name": call.name, "arguments": arguments_text(call) });
        sent
    };
    let calls: Vec<Value> = reply.calls.iter().enumerate().map(mend).collect();
    message["role"] = "assistant".into();
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    } else if let Some(fields) = message.as_object_mut() {
        let content = if reply.text.trim().is_empty() { FILLER } else { &reply.text };
        fields.shift_remove("tool_calls");
        fields.insert("content".into(), content.into());
    }
    message
}

pub(super) fn read(json: &Value) -> Result<Reply, ProviderError> {
    let choice = &json["choices"][0];
    let message = &choice["message"];
    let finish = text(&choice["finish_reason"]).to_lowercase();
    if let Some(refusal) = refusal(choice) {
        return Err(refusal);
    }
    // Gemini sends no message for a call that it could not parse, or if all tokens went on thinking.
    if !message.is_object() && finish.is_empty() {
        return Err(ProviderError::NoMessage);
    }
    let words: String = match &message["content"] {
        Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
        content => text(content).into(),
    };
    let native = text(&choice["native_finish_reason"]).to_lowercase();
    let cut_off = CUT_OFF.iter().any(|reason| *reason == finish || *reason == native)
        || finish.is_empty() && has_open_fence(&words);
    Ok(Reply {
        text: words,
        calls: items(&message["tool_calls"])
            .map(|it| read_call(&it["id"], &it["function"]))
            .collect(),
        cut_off,
        usage: usage(&json["usage"]),
        original: Some(message.clone()),
        ..Reply::default()
    })
}

fn refusal(choice: &Value) -> Option<ProviderError> {
    let message = &choice["message"];
    let mut places = items(&message["content"]).chain([message]);
    if let Some(said) = places.find(|place| !text(&place["refusal"]).trim().is_empty()) {
        return Some(ProviderError::Refused(text(&said["refusal"]).into()));
    }
    // OpenRouter may call it a plain stop, and give the provider's own reason beside that.
    ["native_finish_reason", "finish_reason"].into_iter().find_map(|field| {
        let reason = text(&choice[field]);
        let lower = reason.to_lowercase();
        if lower == "refusal" {
            return Some(ProviderError::Refused(String::new()));
        }
        let is_filtered = FILTERED.iter().any(|start| lower.starts_with(start));
        is_filtered.then(|| ProviderError::filtered(reason, &choice["content_filter_results"]))
    })
}

fn usage(usage: &Value) -> Usage {
    let count = |pointer| usage.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    let input_tokens = count("/prompt_tokens");
    // Gemini counts its thinking only in the total.
    let not_input = count("/total_tokens").saturating_sub(input_tokens);
    Usage {
        input_tokens,
        cached_tokens: count("/prompt_tokens_details/cached_tokens")
            .max(count("/prompt_cache_hit_tokens")),
        output_tokens: count("/completion_tokens").max(not_input),
        cost: usage["cost"].as_f64(),
        ..Usage::default()
    }
}
