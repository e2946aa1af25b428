//! The OpenAI client, against a server on loopback.

use serde_json::{Value, json};
use standin::model::OpenAi;
use standin::{Author, ErrorKind, Script};

use crate::fixture::generated;
use crate::server::{Canned, Server, completion, tool_call};

async fn write(replies: Vec<Canned>) -> (standin::Result<Script>, Vec<(String, String)>) {
    let server = Server::start(replies);
    let model = OpenAi::new("small")
        .unwrap()
        .base_url(&format!("{}/v1/", server.url))
        .unwrap()
        .key("sk-hidden");
    (Author::new(model, generated()).write("One").await, server.requests())
}

#[tokio::test]
async fn a_reply_is_sent_back_with_its_opaque_fields_and_mended_calls() {
    let cut = json!({ "function": { "name": "check", "arguments": "{\"code\": \"ret" }, "signature": "s1" });
    let first = completion(json!({ "reasoning_content": "hm", "tool_calls": [cut] }));
    let (script, requests) = write(vec![first, tool_call("commit", "return 1;")]).await;
    assert_eq!(script.unwrap().code(), "return 1;");
    let (head, body) = &requests[1];
    assert!(
        head.starts_with("POST /v1/chat/completions ") && head.contains("Bearer sk-hidden"),
        "{head}"
    );
    let messages = &serde_json::from_str::<Value>(body).unwrap()["messages"];
    let call = &messages[2]["tool_calls"][0];
    assert_eq!(
        json!([messages[2]["reasoning_content"], call["signature"], call["function"]["arguments"]]),
        json!(["hm", "s1", "{}"])
    );
    assert_eq!(messages[3]["tool_call_id"].as_str().unwrap(), call["id"]);
}

#[tokio::test]
async fn a_passing_fault_is_retried() {
    let busy = |status| (status, "Retry-After: 0\r\n", "<html>busy</html>".to_owned());
    assert_eq!(write(vec![busy(429), busy(503), tool_call("commit", "1")]).await.1.len(), 3);
    let (script, requests) = write(vec![busy(500)]).await;
    assert_eq!((script.unwrap_err().kind(), requests.len()), (ErrorKind::Model, 4));
}

#[tokio::test]
async fn a_lasting_fault_is_explained_at_once_and_without_the_key() {
    for (reply, words) in [
        ((401, "", r#"{"error":{"message":"Bad key sk-hidden"}}"#), "OPENAI_API_KEY"),
        ((429, "", r#"{"error":{"code":"insufficient_quota","message":"Pay up"}}"#), "Pay up"),
        ((429, "Retry-After: 9999\r\n", "later"), "later"),
        ((400, "", r#"{"error":{"code":"context_length_exceeded","message":"x"}}"#), "context"),
        ((200, "", "<html>a home page</html>"), "base URL"),
        ((200, "", "{}"), "no message"),
    ] {
        let (script, requests) = write(vec![(reply.0, reply.1, reply.2.into())]).await;
        let message = script.unwrap_err().to_string();
        assert!(
            requests.len() == 1 && message.contains(words) && !message.contains("sk-hidden"),
            "{message}"
        );
    }
}

#[tokio::test]
async fn an_odd_key_is_an_error_and_no_panic() {
    let server = Server::start(vec![tool_call("commit", "1")]);
    let model = OpenAi::new("small").unwrap().base_url(&server.url).unwrap().key("a\nb");
    assert_eq!(
        Author::new(model, generated()).write("One").await.unwrap_err().kind(),
        ErrorKind::Config
    );
}
