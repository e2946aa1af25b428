//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::http::{self, Endpoint, Failure};
use super::{Message, Reply, Request, Tool, ToolCall, Usage};

/// The API needs a limit. This one leaves room for thinking, and is low enough to need no streaming.
const MAX_TOKENS: u32 = 16_000;

fn text(text: &str) -> Value {
    // An empty block is refused.
    json!({ "type": "text", "text": if text.trim().is_empty() { "…" } else { text } })
}

pub(super) fn body(model: &str, request: &Request) -> Value {
    let (mut system, mut turns) = (Vec::new(), Vec::<(&str, Vec<Value>)>::new());
    for message in &request.messages {
        let (role, mut blocks) = match message {
            Message::System(said) => {
                system.push(text(said));
                continue;
            }
            Message::User(said) => ("user", vec![text(said)]),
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
    let call = |call: &ToolCall| {
        let input = if call.arguments.is_object() { call.arguments.clone() } else { json!({}) };
        json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": input })
    };
    let mut calls = reply.calls.iter().map(call);
    let original = reply.original.as_ref().and_then(Value::as_array).cloned();
    let mend = |block: Value| match block["type"].as_str()? {
        "tool_use" => calls.next(),
        "text" if block["text"].as_str()?.trim().is_empty() => None,
        _ => Some(block),
    };
    let mut blocks: Vec<Value> =
        original.unwrap_or_else(|| vec![text(&reply.text)]).into_iter().filter_map(mend).collect();
    blocks.extend(calls);
    if blocks.is_empty() { vec![text("")] } else { blocks }
}

pub(super) async fn reply(
    client: &reqwest::Client,
    endpoint: &Endpoint,
    body: &Value,
) -> Result<Reply, Failure> {
    let url = endpoint.at("/v1/messages").replace("/v1/v1/messages", "/v1/messages");
    let request = client
        .post(url)
        .header("anthropic-version", "2023-06-01")
        .headers(endpoint.headers("x-api-key", ""));
    let json = http::read(request.json(body).send().await?).await?;
    let blocks = json["content"].as_array().ok_or(Failure::NoMessage)?;
    let of = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
    let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let count = |name: &str| json["usage"][name].as_u64().unwrap_or(0);
    let parts =
        ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"].map(count);
    Ok(Reply {
        text: of("text").map(|block| word(&block["text"])).collect(),
        calls: of("tool_use")
            .map(|it| ToolCall::new(word(&it["id"]), word(&it["name"]), it["input"].clone()))
            .collect(),
        cut_off: matches!(
            json["stop_reason"].as_str(),
            Some("max_tokens" | "model_context_window_exceeded")
        ),
        usage: Usage {
            input_tokens: parts.into_iter().fold(0, u64::saturating_add),
            cached_tokens: parts[1],
            output_tokens: count("output_tokens"),
            ..Usage::default()
        },
        warning: None,
        original: Some(json["content"].clone()),
    })
}
