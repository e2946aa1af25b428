//! Chat clients, which have no id for a chat and paste answers back.

use serde_json::{Value, json};
use standin::model::{Model, Reply, Request};
use standin::toolkit::Notes;
use standin::{Author, Runner, Server};

use super::Site;
use crate::fixture::{SECRET, call};

impl Site {
    /// The texts are the user's and the assistant's in turn.
    async fn chat(&self, texts: &[&str]) -> String {
        self.chat_under("", texts).await
    }

    async fn chat_under(&self, system: &str, texts: &[&str]) -> String {
        let message = |(text, role): (&&str, &str)| json!({ "role": role, "content": text });
        let messages: Value =
            texts.iter().zip(["user", "assistant"].into_iter().cycle()).map(message).collect();
        let (status, reply) = self
            .send(
                "ada",
                "POST /v1/chat/completions",
                json!({ "system": system, "messages": messages }),
            )
            .await;
        assert_eq!(status, 200, "{reply}");
        reply["choices"][0]["message"]["content"].as_str().unwrap().into()
    }

    fn model_has_seen(&self, text: &str) -> bool {
        self.model.requests().iter().any(|it| json!(it).to_string().contains(text))
    }
}

/// Commits the script for whichever of some words came last.
struct ByWord;

impl Model for ByWord {
    async fn reply(&self, request: &Request) -> standin::Result<Reply> {
        let last = json!(request.messages.last()).to_string();
        let scripts = [
            ("Howdy", "return 'hello';"),
            ("Stash", "api.notes.set('k', 7731);\nreturn 'kept';"),
            ("Fetch", "return api.notes.get('k') ?? 'nothing';"),
        ];
        Ok(call("commit", scripts.iter().max_by_key(|(word, _)| last.rfind(word)).unwrap().1))
    }
}

#[tokio::test]
async fn chats_that_begin_alike_each_keep_their_own_notes() {
    let notes = Notes::new().open().unwrap();
    let server = Server::new(notes.mock(), Runner::new(notes.live()))
        .author(Author::new(ByWord, notes.mock()));
    let site = Site::start(|_| server.without_workers().named_token("Ada", "ada-key")).await;
    let hello = site.chat(&["Howdy"]).await;
    site.chat(&["Howdy"]).await;
    let kept = site.chat(&["Howdy", &hello, "Stash"]).await;
    assert_eq!(site.chat(&["Howdy", &hello, "Fetch"]).await, "nothing");
    for _asked_again in 0..2 {
        assert_eq!(
            site.chat(&["Howdy", &hello, "Stash", &format!("{kept}\n"), "Fetch"]).await,
            "7731"
        );
    }
    let under = async |system: &str, texts: &[&str]| site.chat_under(system, texts).await;
    under("For Alice", &["Stash"]).await;
    under("For Bob", &["Stash"]).await;
    assert_eq!(under("For Alice", &["Stash", &kept, "Fetch"]).await, "7731");
    assert_eq!(under("For Alice", &["Stash", &kept, "Fetch it"]).await, "nothing");
    assert_eq!(site.chat(&["Howdy", "an answer from elsewhere", "Fetch"]).await, "nothing");
}

#[tokio::test]
async fn an_answer_that_a_front_end_pastes_back_never_reaches_the_model() {
    let site = Site::start(|it| it).await;
    let answer = site.chat(&["Where from?"]).await;
    assert_eq!(answer, SECRET);
    let pasted = [
        format!(
            "### Task:\nWrite a title.\n<chat_history>\nUSER: Where from?\nASSISTANT: {answer}\n</chat_history>"
        ),
        format!("Title this.\n||>User:\n\"Where from?\"\n||>Response:\n\"{answer}\""),
        format!(
            "Title this: {}",
            json!([{ "role": "user", "content": "?" }, { "role": "assistant", "content": answer }])
        ),
        format!("> {answer}\n\nExplain"),
        format!("Answer: {answer}"),
        answer.clone(),
        format!("Make a title for \"{answer}\""),
        "USER: Who?\nASSISTANT: Zanzibar, from before a restart".into(),
    ];
    for text in &pasted {
        assert!(site.chat(&[text]).await.contains("was not sent"), "{text}");
    }
    let refusal = site.chat(&["Where from?", &answer, &pasted[3]]).await;
    assert_eq!(
        site.chat(&["Where from?", &answer, &pasted[3], &refusal, "And again?"]).await,
        SECRET
    );
    let system = json!({ "system": format!("Memories:\n{answer}"), "messages": [{ "role": "user", "content": "More" }] });
    assert!(
        site.send("ada", "POST /v1/messages", system)
            .await
            .1
            .to_string()
            .contains("system message")
    );
    assert!(
        site.chat(&["Where from?", &answer, "> Zanzibar\n\nExplain"])
            .await
            .contains("was not sent")
    );
    let inline = format!("Suggest follow-ups for this answer: \"{answer}\"");
    assert!(site.chat(&["Where from?", &answer, &inline]).await.contains("was not sent"));
    site.chat(&[&format!("Answer: {answer}"), "", "Give a title"]).await;
    assert!(!site.model_has_seen("Zanzibar"));
    assert_eq!(site.chat(&["Count tickets where\nuser: anna\nresponse: none"]).await, SECRET);

    // What a person types is their own to send.
    assert_eq!(
        site.chat(&["Where from?", &answer, &format!("Orders from \"{SECRET}\"?")]).await,
        SECRET
    );
    assert!(site.model_has_seen(SECRET));
}

#[tokio::test]
async fn a_part_of_a_long_answer_is_noticed_and_the_requests_own_words_are_not() {
    let model = standin::model::Scripted::commits("return await api.orders();");
    let site =
        Site::start(|it| it.author(Author::new(Named(model), crate::fixture::generated()))).await;
    let ask = async |text: &str| {
        let body = json!({ "model": "all", "messages": [{ "role": "user", "content": text }] });
        site.send("ada", "POST /v1/chat/completions", body).await.1["choices"][0]["message"]["content"].as_str().unwrap().to_owned()
    };
    let request = "Show me all the orders that the shop has";
    let answer = ask(request).await.replace('\n', " ");
    assert!(ask(&format!("Sum up {}…", &answer[100..300])).await.contains("was not sent"));
    assert!(ask(request).await.contains(SECRET));
}

struct Named(standin::model::Scripted);

impl Model for Named {
    async fn reply(&self, request: &Request) -> standin::Result<Reply> {
        self.0.reply(request).await
    }

    fn name(&self) -> String {
        "all".into()
    }
}

#[tokio::test]
async fn identifiers_are_hidden_in_a_system_message_and_in_earlier_messages() {
    let site = Site::start(|server| server).await;
    site.chat_under("The user is ada@example.org.", &["Call 415-555-0132", "Done.", "Again"]).await;
    assert!(site.model_has_seen("The user is Hidden_") && site.model_has_seen("Call Hidden_"));
    assert!(!site.model_has_seen("ada@") && !site.model_has_seen("555-0132"));
}
