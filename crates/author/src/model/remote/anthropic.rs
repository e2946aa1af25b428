//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::endpoint::{self, Endpoint};
use super::error::ProviderError;
use super::{FILLER, text};
use crate::model::{Message, Reply, Request, Tool, ToolCall, Usage};

/// The API needs a limit. This one leaves room for thinking, and is low enough to need no streaming.
const MAX_TOKENS: u32 = 16_000;

fn text_block(text: &str) -> Value {
    // An empty block is refused.
    json!({ "type": "text", "text": if text.trim().is_empty() { FILLER } else { text } })
}

pub(super) fn body(model: &str, request: &Request) -> Value {
    let mut system = Vec::new();
    let mut turns = Vec::<(&str, Vec<Value>)>::new();
    for message in &request.messages {
        let (role, mut blocks) = match message {
            Message::System(said) => {
                system.push(text_block(said));
                continue;
            }
            Message::User(said) => ("user", vec![text_block(said)]),
            Message::Tool { id, text } => {
                ("user", vec![json!({ "type": "tool_result", "tool_use_id": id, "content": text })])
            }
            Message::Assistant(reply) => ("assistant", replay(reply)),
        };
        match turns.last_mut() {
            Some((last, earlier)) if *last == role => earlier.append(&mut blocks),
            _ => turns.push((role, blocks)),
        }
    }
    // The first mark serves other requests about this API, and the second this one's next turn.
    for block in system
        .last_mut()
        .into_iter()
        .chain(turns.last_mut().and_then(|(_, blocks)| blocks.last_mut()))
    {
        block["cache_control"] = json!({ "type": "ephemeral" });
    }
    let tool = |it: &Tool| json!({ "name": it.name, "description": it.description, "input_schema": it.parameters });
    let tools: Vec<Value> = request.tools.iter().map(tool).collect();
    let messages: Vec<Value> = turns
        .into_iter()
        .map(|(role, content)| json!({ "role": role, "content": content }))
        .collect();
    let some = |list: Vec<Value>| Some(list).filter(|list| !list.is_empty());
    json!({ "model": model, "max_tokens": MAX_TOKENS, "system": some(system), "tools": some(tools), "messages": messages })
}

/// An earlier reply as it came, since its thinking is signed, with its calls mended.
fn replay(reply: &Reply) -> Vec<Value> {
    let tool_use = |call: &ToolCall, mut block: Value| {
        block["id"] = call.id.as_str().into();
        block["name"] = call.name.as_str().into();
        block["input"] =
            if call.arguments.is_object() { call.arguments.clone() } else { json!({}) };
        block
    };
    let mut calls = reply.calls.iter();
    let original = reply.original.as_ref().and_then(Value::as_array).cloned();
    let mend = |block: Value| match block["type"].as_str()? {
        "tool_use" => Some(tool_use(calls.next()?, block)),
        "text" if block["text"].as_str()?.trim().is_empty() => None,
        _ => Some(block),
    };
    let mut blocks: Vec<Value> = original
        .unwrap_or_else(|| vec![text_block(&reply.text)])
        .into_iter()
        .filter_map(mend)
        .collect();
    blocks.extend(calls.map(|call| tool_use(call, json!({ "type": "tool_use" }))));
    // A message may not end in thinking, as one does whose tokens ran out there.
    while blocks.pop_if(|block| text(&block["type"]).ends_with("thinking")).is_some() {}
    if blocks.is_empty() { vec![text_block("")] } else { blocks }
}

pub(super) async fn post(
    http: &reqwest::Client,
    endpoint: &Endpoint,
    body: &Value,
) -> Result<Value, ProviderError> {
    let request = http.post(endpoint.at("/v1/messages")).headers(endpoint.headers());
    endpoint::read(request.json(body).send().await?).await
}

pub(super) fn read(json: &Value) -> Result<Reply, ProviderError> {
    let stop = text(&json["stop_reason"]);
    if stop == "refusal" {
        let details = ["category", "explanation"].map(|name| json["stop_details"][name].as_str());
        let details: Vec<&str> = details.into_iter().flatten().collect();
        return Err(ProviderError::Refused(details.join(": ")));
    }
    let blocks = json["content"].as_array().ok_or(ProviderError::NoMessage)?;
    let of_type = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
    let count = |name: &str| json["usage"][name].as_u64().unwrap_or(0);
    let cached_tokens = count("cache_read_input_tokens");
    let uncached = count("input_tokens").saturating_add(count("cache_creation_input_tokens"));
    Ok(Reply {
        text: of_type("text").map(|block| text(&block["text"])).collect(),
        calls: of_type("tool_use")
            .map(|it| ToolCall::new(text(&it["id"]), text(&it["name"]), it["input"].clone()))
            .collect(),
        cut_off: matches!(
            stop,
            "max_tokens"
                | "model_context_window_exceeded"
                | "pause_turn"
                | "schema_enforcement_failed"
        ),
        usage: Usage {
            input_tokens: uncached.saturating_add(cached_tokens),
            cached_tokens,
            output_tokens: count("output_tokens"),
            ..Usage::default()
        },
        original: Some(json["content"].clone()),
        ..Reply::default()
    })
}
