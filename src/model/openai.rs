//! OpenAI's chat API, and the many servers that speak it.

use async_openai::Client;
use async_openai::config::Config;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use reqwest::header::HeaderMap;
use secrecy::SecretString;
use serde_json::{Value, json};

use super::http::{self, Endpoint, Failure};
use super::providers::Dialect;
use super::{Message, Reply, Request, ToolCall, Usage};

pub(super) fn body(model: &str, request: &Request) -> Value {
    let messages: Vec<Value> = request.messages.iter().map(message).collect();
    let mut body = json!({ "model": model, "messages": messages });
    if !request.tools.is_empty() {
        let function = |tool| json!({ "type": "function", "function": tool });
        body["tools"] = request.tools.iter().map(function).collect();
    }
    body
}

pub(super) async fn reply(
    client: &reqwest::Client,
    endpoint: &Endpoint,
    dialect: Dialect,
    body: &Value,
) -> Result<Reply, Failure> {
    let headers = match dialect {
        Dialect::Azure => endpoint.headers("api-key", ""),
        _ => endpoint.headers("authorization", "Bearer "),
    };
    match post(client, Server(endpoint.clone(), headers, SecretString::default()), body).await {
        Ok(json) => read(&json),
        Err(failure) => unparsed_call(&failure).ok_or(failure),
    }
}

/// Groq answers 400 to a call that it cannot parse, and quotes it. That can often be healed.
fn unparsed_call(failure: &Failure) -> Option<Reply> {
    let Failure::Status { status: 400, body, .. } = failure else { return None };
    let json: Value = serde_json::from_str(body).ok()?;
    json["error"]["failed_generation"].as_str().map(Reply::text)
}

async fn post(client: &reqwest::Client, server: Server, body: &Value) -> Result<Value, Failure> {
    // In place of the crate's retry layer, which obeys any Retry-After and loses statuses.
    let sender = client.clone();
    let service = tower::service_fn(move |request: HttpRequestFactory| {
        let client = sender.clone();
        async move {
            let failed = |failure: Failure| OpenAIError::Boxed(Box::new(failure));
            let response = client
                .execute(request.build().await?)
                .await
                .map_err(|error| failed(error.into()))?;
            let json = http::read(response).await.map_err(failed)?;
            Ok::<reqwest::Response, OpenAIError>(::http::Response::new(json.to_string()).into())
        }
    });
    let client = Client::build(client.clone(), server).with_http_service(service);
    client.chat().create_byot(body).await.map_err(|error| match error {
        OpenAIError::Boxed(error) => error
            .downcast()
            .map_or_else(|other| Failure::Unreachable(other.to_string()), |own| *own),
        other => Failure::Unreachable(other.to_string()),
    })
}

/// The crate's own configuration reads the environment, and panics on an odd key.
struct Server(Endpoint, HeaderMap, SecretString);

impl Config for Server {
    fn headers(&self) -> HeaderMap {
        self.1.clone()
    }

    fn url(&self, path: &str) -> String {
        self.0.at(path)
    }

    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    fn api_base(&self) -> &str {
        self.0.url.as_ref().map_or("", reqwest::Url::as_str)
    }

    fn api_key(&self) -> &SecretString {
        &self.2
    }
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
        let arguments =
            if call.arguments.is_object() { call.arguments.to_string() } else { "{}".into() };
        (sent["id"], sent["type"]) = (call.id.as_str().into(), "function".into());
        sent["function"] = json!({ "name": call.name, "arguments": arguments });
        sent
    };
    let calls: Vec<Value> = reply.calls.iter().enumerate().map(mend).collect();
    message["role"] = "assistant".into();
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    } else if let Some(fields) = message.as_object_mut() {
        fields.shift_remove("tool_calls");
        fields.insert("content".into(), reply.text.as_str().into());
    }
    message
}

fn read(json: &Value) -> Result<Reply, Failure> {
    let choice = &json["choices"][0];
    let message = &choice["message"];
    // OpenRouter has sent its 200 by the time that the provider behind it fails.
    if choice["error"].is_object() {
        return Err(Failure::Status { status: 502, body: choice.to_string(), retry_after: None });
    }
    if !message.is_object() {
        return Err(Failure::NoMessage);
    }
    let text = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().or(message["refusal"].as_str()).unwrap_or_default().to_owned(),
    };
    let call = |call: &Value| {
        let arguments = &call["function"]["arguments"];
        let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        ToolCall::new(
            text(&call["id"]),
            text(&call["function"]["name"]),
            parsed.unwrap_or_else(|| arguments.clone()),
        )
    };
    let count = |pointer| json.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    Ok(Reply {
        text,
        calls: message["tool_calls"].as_array().into_iter().flatten().map(call).collect(),
        cut_off: matches!(
            choice["finish_reason"].as_str(),
            Some("length" | "content_filter" | "insufficient_system_resource")
        ),
        usage: Usage {
            input_tokens: count("/usage/prompt_tokens"),
            cached_tokens: count("/usage/prompt_tokens_details/cached_tokens")
                .max(count("/usage/prompt_cache_hit_tokens")),
            cost: json["usage"]["cost"].as_f64(),
            output_tokens: count("/usage/completion_tokens"),
            ..Usage::default()
        },
        warning: None,
        original: Some(message.clone()),
    })
}
