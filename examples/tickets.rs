//! Sorts a folder of made-up support tickets by topic, and writes a report.
//!
//! The author, which the environment chooses, never sees a ticket. The embedded model reads them on
//! this machine: `cargo run --example tickets`.

use std::path::Path;
use std::time::Duration;

use standin::model::{self, Model};
use standin::toolkit::{Ai, Files};
use standin::{Assistant, Author, Limits, Runner, Sandbox, Script};

const REQUEST: &str = "Classify each file in `inbox` as billing, delivery or login, and move it to the folder of that name. \
    Then write `report.md`, with a heading for each topic and its files below.";

/// What runs when no author is set up, since the request is beyond the embedded model.
const SAVED: &str = include_str!("tickets.ts");

const TICKETS: [(&str, &str); 4] = [
    ("101.txt", "My card was charged twice for the March invoice."),
    ("102.txt", "The parcel was due on Monday, and the courier still has not come."),
    ("103.txt", "I forgot my password and cannot sign in to my account."),
    ("104.txt", "Please refund the fee of 12 euros on my last bill."),
];

type Failure = Box<dyn std::error::Error>;

async fn sort(
    folder: &Path,
    author: Option<impl Model>,
    reader: impl Model,
) -> Result<String, Failure> {
    std::fs::create_dir(folder.join("inbox"))?;
    TICKETS
        .iter()
        .try_for_each(|(name, text)| std::fs::write(folder.join("inbox").join(name), text))?;

    let kit = Files::new(folder).open()?.merge(Ai::new(reader).open()?)?;
    let mut limits = Limits::default();
    limits.time = Duration::from_secs(1800);
    // Only writes of files are let through: a reader that is not local would still be refused.
    let runner = Runner::new(kit.live().rule("files.*", standin::Rule::Allow))
        .sandbox(Sandbox::new().limits(limits));
    match author {
        Some(model) => {
            Assistant::new(Author::new(model, kit.mock()), runner).ask(REQUEST).await?.run
        }
        None => runner.run(&Script::new(SAVED)).await?,
    };
    Ok(std::fs::read_to_string(folder.join("report.md"))?)
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let author = model::name_from_env().map(|name| model::named(&name)).transpose()?;
    if author.is_none() {
        eprintln!("No author is set up, so examples/tickets.ts runs as it is.");
    }
    println!("{}", sort(tempfile::tempdir()?.path(), author, model::named("local")?).await?);
    Ok(())
}

#[tokio::test]
async fn toolkits_sort_the_tickets_and_the_author_sees_none() {
    use model::{Reply, Scripted};
    use standin::serde_json::json;

    let author =
        Scripted::new(["test", "commit"].map(|tool| Reply::call(tool, json!({ "code": SAVED }))));
    let (folder, reader) = (
        tempfile::tempdir().unwrap(),
        Scripted::new(["billing", "delivery", "login", "billing"].map(Reply::text)),
    );
    let report = sort(folder.path(), Some(author.clone()), reader.clone()).await.unwrap();
    assert_eq!(
        report,
        "# billing\n- 101.txt\n- 104.txt\n\n# delivery\n- 102.txt\n\n# login\n- 103.txt\n"
    );
    assert!(
        folder.path().join("login/103.txt").exists()
            && !folder.path().join("inbox/103.txt").exists()
    );
    let [written, read] = [author, reader].map(|model| json!(model.requests()).to_string());
    assert!(written.contains("Result on the mock"));
    for (name, text) in TICKETS {
        assert!(read.contains(text) && !written.contains(text) && !written.contains(name));
    }
}
