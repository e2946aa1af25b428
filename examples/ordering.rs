//! A restaurant takes orders by chat. The model sees the menu, and never the guest's order.
//!
//! `cargo run --example ordering` reads one message a line, and needs a model in the environment.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use standin::{
    ApiError, Assistant, Author, Live, Mock, Response, Runner, Sandbox, Session, Toolbox, model,
};

#[standin::data]
#[serde(rename_all = "lowercase")]
#[derive(Clone)]
pub enum Size {
    Small,
    Large,
}

#[standin::data]
#[derive(Clone)]
pub struct Line {
    /// As on the menu.
    dish: String,
    size: Size,
}

/// The order of the guest who is speaking.
#[standin::api]
pub trait Order {
    /// What has been ordered, oldest first.
    #[read]
    fn lines(&self) -> Vec<Line>;

    #[write]
    fn add(&self, line: Line) -> Result<(), ApiError>;

    /// Removes a line, counted from 0.
    #[write]
    fn remove(&self, index: usize) -> Result<(), ApiError>;
}

/// Cents for the small size, and for the large.
fn menu() -> BTreeMap<&'static str, [u32; 2]> {
    [("margherita", [800, 1100]), ("funghi", [900, 1250]), ("lemonade", [300, 450])].into()
}

#[derive(Default)]
struct Pad(Mutex<Vec<Line>>);

impl Pad {
    fn open(&self) -> MutexGuard<'_, Vec<Line>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Order for Pad {
    fn lines(&self) -> Vec<Line> {
        self.open().clone()
    }

    fn add(&self, line: Line) -> Result<(), ApiError> {
        if !menu().contains_key(&*line.dish) {
            return Err(ApiError::new("not_on_the_menu", "there is no such dish"));
        }
        self.open().push(line);
        Ok(())
    }

    fn remove(&self, index: usize) -> Result<(), ApiError> {
        let mut lines = self.open();
        (index < lines.len())
            .then(|| _ = lines.remove(index))
            .ok_or_else(|| ApiError::new("not_found", "there is no such line"))
    }
}

/// One guest's conversation. An empty pad is its own mock.
fn table(model: impl model::Model) -> standin::Result<Session> {
    let sandbox = Sandbox::new().api_name("order")?.global("menu", &menu())?;
    let tools = Toolbox::new(Mock::new(OrderApi, Pad::default).sandbox(sandbox.clone()))
        .guide("You are a waiter. Menu prices are in cents, small then large. Ask for a size that is missing, and return the whole order.");
    let runner = Runner::new(Live::new(OrderApi, Pad::default())).sandbox(sandbox).allow_writes();
    Ok(Assistant::new(Author::new(model, tools), runner).session())
}

async fn reply(session: &mut Session, message: &str) -> String {
    match session.say(message).await {
        Ok(Response::Words(words)) => words,
        Ok(Response::Answer(answer)) => answer.run.value().expose().to_string(),
        Ok(_) => String::new(),
        Err(error) => format!("Sorry: {}", error.message().expose()),
    }
}

#[tokio::main]
async fn main() -> standin::Result<()> {
    let mut session = table(model::from_env()?)?;
    eprintln!("What would you like?");
    for message in std::io::stdin().lines().map_while(Result::ok) {
        println!("{}", reply(&mut session, &message).await);
    }
    Ok(())
}

#[tokio::test]
async fn a_guest_orders_is_asked_for_a_size_and_changes_their_mind() {
    let commit = |code| model::Reply::call("commit", serde_json::json!({ "code": code }));
    let model = model::Scripted::new([
        model::Reply::text("Which size?"),
        commit(
            "for (const dish of ['funghi', 'lemonade']) order.add({ dish, size: 'large' });\nreturn order.lines().length;",
        ),
        commit("order.remove(1);\nreturn order.lines().map((line) => menu[line.dish][1]);"),
    ]);
    let mut session = table(model.clone()).unwrap();
    for (message, expected) in [
        ("A funghi and a lemonade", "Which size?"),
        ("Large", "2"),
        ("Remove the second one", "[1250]"),
    ] {
        assert_eq!(reply(&mut session, message).await, expected);
    }
    assert_eq!(model.requests().len(), 3, "the removal is rehearsed on a pad that has two lines");
}
