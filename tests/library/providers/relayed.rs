//! A model behind its user's own client.

use serde_json::{Value, json};
use standin::Author;
use standin::model::{BodyFormat, Relayed};

use crate::fixture::generated;

const CODE: &str = "return (await api.orders()).length;";

async fn write(format: BodyFormat, reply: Value) -> standin::Result<standin::Script> {
    let model = Relayed::new("own", format, move |body| {
        assert_eq!(body["model"], "own");
        assert_eq!(body["tools"].is_array(), format != BodyFormat::Text);
        assert!(body.as_object().unwrap().values().all(|it| !it.is_null()));
        std::future::ready(Ok(reply.clone()))
    });
    Author::new(model, generated()).write("Count the orders").await
}

#[tokio::test]
async fn each_format_gives_a_script() {
    let input = json!({ "code": CODE });
    let call = json!({ "type": "function_call", "name": "commit", "arguments": input.to_string() });
    for (format, reply) in [
        (
            BodyFormat::Chat,
            json!({ "choices": [{ "message": { "tool_calls": [{ "function": call }] } }] }),
        ),
        (BodyFormat::Responses, json!({ "output": [call] })),
        (
            BodyFormat::Anthropic,
            json!({ "content": [{ "type": "tool_use", "name": "commit", "input": input }] }),
        ),
        (BodyFormat::Text, json!(format!("```ts\n{CODE}\n```"))),
    ] {
        assert_eq!(write(format, reply).await.unwrap().code().trim(), CODE);
    }
}

#[tokio::test]
async fn a_refusal_and_a_reply_of_the_wrong_form_are_named() {
    let refused = write(BodyFormat::Anthropic, json!({ "stop_reason": "refusal" })).await;
    assert!(refused.unwrap_err().is_refusal());
    let wrong = write(BodyFormat::Text, json!({ "text": "…" })).await.unwrap_err();
    assert!(wrong.to_string().contains("as a string"), "{wrong}");
}
