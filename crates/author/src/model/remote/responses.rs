//! OpenAI's Responses API. Nothing is stored on the server, so reasoning travels encrypted.

use serde_json::{Map, Value, json};

use super::error::ProviderError;
use super::openai::{arguments_text, read_call};
use super::{FILLER, items, text};
use crate::model::{Message, Reply, Request, Tool, ToolCall, Usage};

pub(super) fn body(model: &str, request: &Request, encrypts: bool) -> Value {
    let mut input = Vec::new();
    for message in &request.messages {
        match message {
            Message::System(text) => input.push(said("system", text)),
            Message::User(text) => input.push(said("user", text)),
            Message::Assistant(reply) => {
                input.extend(replay(reply).unwrap_or_else(|| rewrite(reply)))
            }
            Message::Tool { id, text } => {
                input.push(json!({ "type": "function_call_output", "call_id": id, "output": text }))
            }
        }
    }
    let mut body = json!({ "model": model, "input": input, "store": false });
    if encrypts {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if !request.tools.is_empty() {
        // Left out, `strict` is on, and makes every optional argument a required one.
        let function = |tool: &Tool| json!({ "type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": false });
        body["tools"] = request.tools.iter().map(function).collect();
    }
    body
}

/// Gives options that were written for Chat Completions the names and shapes that they have here.
pub(super) fn rename_options(options: &mut Map<String, Value>) {
    for name in ["max_tokens", "max_completion_tokens"] {
        if let Some(limit) = options.shift_remove(name).filter(|limit| !limit.is_null()) {
            options.entry("max_output_tokens").or_insert(limit);
        }
    }
    for (name, inner) in [("tool_choice", "function"), ("response_format", "json_schema")] {
        if let Some(Value::Object(outer)) = options.get_mut(name)
            && let Some(Value::Object(fields)) = outer.shift_remove(inner)
        {
            outer.extend(fields);
        }
    }
    for (name, group, field) in [
        ("reasoning_effort", "reasoning", "effort"),
        ("verbosity", "text", "verbosity"),
        ("response_format", "text", "format"),
    ] {
        if let Some(value) = options.shift_remove(name).filter(|value| !value.is_null())
            && let Value::Object(group) = options.entry(group).or_insert(json!({}))
        {
            group.entry(field).or_insert(value);
        }
    }
}

fn said(role: &str, text: &str) -> Value {
    json!({ "type": "message", "role": role, "content": text })
}

fn function_call(call: &ToolCall, mut item: Value) -> Value {
    item["call_id"] = call.id.as_str().into();
    item["name"] = call.name.as_str().into();
    item["arguments"] = arguments_text(call).into();
    item
}

/// An earlier reply's items as they came, with its calls mended, if the server can read them so.
fn replay(reply: &Reply) -> Option<Vec<Value>> {
    let mut calls = reply.calls.iter();
    let mut sent = Vec::new();
    for item in reply.original.as_ref()?.as_array()? {
        match text(&item["type"]) {
            "function_call" => {
                sent.extend(calls.next().map(|call| function_call(call, item.clone())))
            }
            // Without its content it is only an id, of something that was not stored.
            "reasoning"
                if text(&item["encrypted_content"]).is_empty() && item["content"][0].is_null() =>
            {
                return None;
            }
            "reasoning" => {
                // OpenAI gives it, and some of its models refuse it.
                let mut item = item.clone();
                item.as_object_mut()?.shift_remove("status");
                sent.push(item);
            }
            "message" => sent.push(item.clone()),
            _ => return None,
        }
    }
    // Reasoning that led to nothing, as when the tokens ran out, is refused.
    while sent.pop_if(|item| item["type"] == "reasoning").is_some() {}
    (!sent.is_empty() && calls.next().is_none()).then_some(sent)
}

/// An earlier reply without the ids that would tie it to reasoning.
fn rewrite(reply: &Reply) -> Vec<Value> {
    let mut sent = Vec::new();
    if !reply.text.trim().is_empty() {
        sent.push(said("assistant", &reply.text));
    } else if reply.calls.is_empty() {
        sent.push(said("assistant", FILLER));
    }
    sent.extend(
        reply.calls.iter().map(|call| function_call(call, json!({ "type": "function_call" }))),
    );
    sent
}

pub(super) fn read(json: &Value) -> Result<Reply, ProviderError> {
    let of_type =
        |kind: &'static str| items(&json["output"]).filter(move |item| item["type"] == kind);
    let mut parts = of_type("message").flat_map(|message| items(&message["content"]));
    if let Some(refusal) = parts.find(|part| part["type"] == "refusal") {
        return Err(ProviderError::Refused(text(&refusal["refusal"]).into()));
    }
    if json["incomplete_details"]["reason"] == "content_filter" {
        return Err(ProviderError::filtered("content_filter", &json["content_filters"]));
    }
    let status = text(&json["status"]);
    if status == "failed" {
        return Err(ProviderError::of_response(
            502,
            "the response failed, and no reason was given",
            None,
        ));
    }
    if !json["output"].is_array() && status.is_empty() {
        return Err(ProviderError::NoMessage);
    }
    let words =
        |message: &Value| items(&message["content"]).map(|part| text(&part["text"])).collect();
    let count = |pointer| json["usage"].pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    Ok(Reply {
        text: of_type("message").map(words).collect::<Vec<String>>().join("\n"),
        calls: of_type("function_call").map(|item| read_call(&item["call_id"], item)).collect(),
        cut_off: !matches!(status, "" | "completed")
            || items(&json["output"]).any(|item| item["status"] == "incomplete"),
        usage: Usage {
            input_tokens: count("/input_tokens"),
            cached_tokens: count("/input_tokens_details/cached_tokens"),
            output_tokens: count("/output_tokens"),
            cost: json["usage"]["cost"].as_f64(),
            ..Usage::default()
        },
        original: Some(json["output"].clone()),
        ..Reply::default()
    })
}
