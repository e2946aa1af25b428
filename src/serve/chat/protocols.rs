//! The replies of OpenAI's and Anthropic's chat endpoints, whole or streamed.

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::sse::Event;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::Chat;
use super::markdown::inert;
use crate::model::{Model, Usage};
use crate::serve::access::refuse_with;
use crate::serve::http::events;
use crate::serve::remedy;
use crate::serve::request::RequestContext;
use crate::{Error, ErrorKind, Remedy, Setting};

pub async fn models(Extension(context): Extension<RequestContext>) -> Json<Value> {
    let names = ["standin".to_owned()]
        .into_iter()
        .chain(context.state.server.authors.iter().map(|it| it.model.name()));
    Json(
        json!({ "object": "list", "data": names.map(|id| json!({ "id": id, "object": "model", "created": 0, "owned_by": "standin" })).collect::<Value>() }),
    )
}

fn refusal(error: &Error) -> Response {
    let status = match error.kind() {
        ErrorKind::Config => StatusCode::BAD_REQUEST,
        // Clients try a 5xx again.
        _ if error.is_refusal() => StatusCode::BAD_REQUEST,
        _ if error.remedy() == Some(&Remedy::Raise(Setting::MaxTurns)) => {
            StatusCode::UNPROCESSABLE_ENTITY
        }
        _ => StatusCode::BAD_GATEWAY,
    };
    let kind = if error.kind() == ErrorKind::Config { ErrorKind::Config } else { ErrorKind::Model };
    refuse_with(status, json!({ "kind": kind, "message": error_text(error) }))
}

/// These protocols have no field for a draft.
fn error_text(error: &Error) -> String {
    let message = remedy::message(error);
    match error.draft().expose() {
        Some(draft) => format!("{message}\n\nThe model's last draft:\n\n{}", inert(&draft.code)),
        None => message,
    }
}

/// Opens with `first` at once, and sends the rest when the answer is there.
fn streamed(first: Event, rest: impl Future<Output = Vec<Event>> + Send + 'static) -> Response {
    events(stream::iter([first]).chain(stream::once(rest).flat_map(stream::iter)))
}

fn stream_error(error: &Error) -> Value {
    json!({ "type": "error", "error": { "type": "api_error", "message": error_text(error) } })
}

pub async fn openai(Extension(context): Extension<RequestContext>, body: Bytes) -> Response {
    let (chat, json) = match Chat::read(&context, &body) {
        Ok(read) => read,
        Err(error) => return refusal(&error),
    };
    let id = format!("chatcmpl-{:016x}", fastrand::u64(..));
    let created = jiff::Timestamp::now().as_second();
    let wants_usage = json["stream_options"]["include_usage"] == true;
    let model = json["model"].as_str().unwrap_or("standin").to_owned();
    let envelope = move |object: &str, choices: Value, usage: Option<Usage>| {
        let usage = usage.map(|it| json!({ "prompt_tokens": it.input_tokens, "completion_tokens": it.output_tokens, "total_tokens": it.input_tokens.saturating_add(it.output_tokens) }));
        json!({ "id": id, "object": object, "created": created, "model": model, "choices": choices, "usage": usage })
    };
    let streams = chat.streams;
    let answer = RequestContext::detach(chat.answer(context));
    if !streams {
        let whole = |(text, usage)| {
            envelope(
                "chat.completion",
                json!([{ "index": 0, "message": { "role": "assistant", "content": text }, "finish_reason": "stop" }]),
                Some(usage),
            )
        };
        return answer.await.map_or_else(
            |error| refusal(&error),
            |it: (String, Usage)| Json(whole(it)).into_response(),
        );
    }
    let event = move |choices, usage| {
        Event::default().data(envelope("chat.completion.chunk", choices, usage).to_string())
    };
    let delta = |delta: Value, reason: Option<&str>| json!([{ "index": 0, "delta": delta, "finish_reason": reason }]);
    streamed(event(delta(json!({ "role": "assistant", "content": "" }), None), None), async move {
        match answer.await {
            Err(error) => vec![Event::default().data(stream_error(&error).to_string())],
            Ok((text, usage)) => {
                let chunks = [
                    event(delta(json!({ "content": text }), None), None),
                    event(delta(json!({}), Some("stop")), None),
                ];
                chunks
                    .into_iter()
                    .chain(wants_usage.then(|| event(json!([]), Some(usage))))
                    .chain([Event::default().data("[DONE]")])
                    .collect()
            }
        }
    })
}

pub async fn anthropic(Extension(context): Extension<RequestContext>, body: Bytes) -> Response {
    let (chat, json) = match Chat::read(&context, &body) {
        Ok(read) => read,
        Err(error) => return refusal(&error),
    };
    let tokens = |usage: Usage| json!({ "input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens });
    let message = |content: Value, reason: Option<&str>, usage| {
        let id = format!("msg_{:016x}", fastrand::u64(..));
        let model = json["model"].as_str().unwrap_or("standin");
        json!({ "id": id, "type": "message", "role": "assistant", "model": model, "content": content, "stop_reason": reason, "stop_sequence": null, "usage": tokens(usage) })
    };
    let streams = chat.streams;
    let answer = RequestContext::detach(chat.answer(context));
    if !streams {
        let whole = |(text, usage): (String, Usage)| {
            Json(message(json!([{ "type": "text", "text": text }]), Some("end_turn"), usage))
                .into_response()
        };
        return answer.await.map_or_else(|error| refusal(&error), whole);
    }
    let event = |data: Value| {
        Event::default().event(data["type"].as_str().unwrap_or_default()).data(data.to_string())
    };
    streamed(
        event(
            json!({ "type": "message_start", "message": message(json!([]), None, Usage::default()) }),
        ),
        async move {
            match answer.await {
            Err(error) => vec![event(stream_error(&error))],
            Ok((text, usage)) => Vec::from(
                [
                    json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "text", "text": "" } }),
                    json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "text_delta", "text": text } }),
                    json!({ "type": "content_block_stop", "index": 0 }),
                    json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn", "stop_sequence": null }, "usage": tokens(usage) }),
                    json!({ "type": "message_stop" }),
                ]
                .map(event),
            ),
        }
        },
    )
}
