//! Asks a question of personal data, and prints all that the model saw.
//!
//! `cargo run --example patients` uses the model that the environment sets up, or else the
//! embedded one.

use std::sync::{Arc, Mutex};

use standin::model::{self, Message, Model};
use standin::{Answer, Assistant, Author, AuthorEvent, Live, Mock, Runner};

#[standin::data]
pub struct Patient {
    name: String,
    #[validate(email)]
    email: String,
    age: u8,
    diagnosis: String,
}

#[standin::api]
pub trait Clinic {
    /// Every patient.
    #[read]
    async fn patients(&self) -> Vec<Patient>;
}

const RECORDS: [(&str, &str, u8, &str); 3] = [
    ("Oriel Thackeray", "oriel.t@example.org", 71, "glaucoma"),
    ("Bastien Okonkwo", "b.okonkwo@example.org", 34, "psoriasis"),
    ("Ximena Lindqvist", "ximena@example.org", 58, "tinnitus"),
];

struct Records;

impl Clinic for Records {
    async fn patients(&self) -> Vec<Patient> {
        let patient = |(name, email, age, diagnosis): (&str, &str, u8, &str)| Patient {
            name: name.into(),
            email: email.into(),
            age,
            diagnosis: diagnosis.into(),
        };
        RECORDS.map(patient).into()
    }
}

/// The answer, and the last request to the model, which repeats all the earlier ones.
async fn ask(model: impl Model) -> standin::Result<(Answer, String)> {
    let seen = Arc::new(Mutex::new(String::new()));
    let record = seen.clone();
    let author = Author::new(model, Mock::generated(ClinicApi::spec())).on_event(move |event| {
        if let (AuthorEvent::Asking { request, .. }, Ok(mut seen)) = (event, record.lock()) {
            *seen = request.messages.iter().map(show).collect();
        }
    });
    let assistant = Assistant::new(author, Runner::new(Live::new(ClinicApi, Records)));
    let answer = assistant.ask("What are the names of the patients older than 50?").await?;
    Ok((answer, seen.lock().map(|seen| seen.clone()).unwrap_or_default()))
}

fn show(message: &Message) -> String {
    match message {
        Message::System(text) | Message::User(text) | Message::Tool { text, .. } => {
            format!("{text}\n\n")
        }
        Message::Assistant(reply) if reply.calls.is_empty() => format!("{}\n\n", reply.text),
        other => format!("{other:?}\n\n"),
    }
}

#[tokio::main]
async fn main() -> standin::Result<()> {
    let name = model::name_from_env().unwrap_or_else(|| "local".into());
    eprintln!("Asking the model `{name}`.");
    let (answer, seen) = ask(model::named(&name)?).await?;
    println!("=== All that the model saw\n\n{seen}=== What it wrote\n\n{}\n", answer.script.code());
    println!("=== The answer, which it never sees\n\n{}", answer.run.value().expose());
    Ok(())
}

#[tokio::test]
async fn the_model_sees_no_patient() {
    let code = "return (await api.patients()).filter((it) => it.age > 50).map((it) => it.name);";
    let call = |tool| model::Reply::call(tool, standin::serde_json::json!({ "code": code }));
    let (answer, seen) = ask(model::Scripted::new([call("test"), call("commit")])).await.unwrap();
    assert_eq!(
        answer.run.value().expose().to_string(),
        r#"["Oriel Thackeray","Ximena Lindqvist"]"#
    );
    assert!(seen.contains("Result on the mock"), "{seen}");
    for (name, email, _, diagnosis) in RECORDS {
        assert!(![name, email, diagnosis].iter().any(|secret| seen.contains(secret)));
    }
    standin::testing::assert_api_files(&ClinicApi::spec(), "api-defs/patients");
}
