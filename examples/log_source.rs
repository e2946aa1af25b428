//! A source of your own: a log file as a table whose rows are read only as a script asks for them.
//!
//! `cargo run --example log_source`

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;

use futures_util::stream;
use standin::serde_json::{Value, json};
use standin::source::{Arguments, Output, Query, Rows};
use standin::{ApiError, CallContext, Live, Method, Runner, Script, Source, Spec};

/// One line of the log, such as `404 /about`.
#[standin::data]
struct Hit {
    status: u16,
    path: String,
}

struct AccessLog(PathBuf);

impl Source for AccessLog {
    fn spec(&self) -> Spec {
        Spec::large_table::<Hit>("hits")
    }

    async fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<Output, ApiError> {
        let query = Query::read(method, &arguments)?;
        let context = context.clone();
        let lines = BufReader::new(File::open(&self.0)?).lines();
        let rows = lines.filter_map(move |line| match line {
            Ok(line) => row(&line, &context).map(Ok),
            Err(error) => Some(Err(error.into())),
        });
        // `Rows` applies the script's `where`, `orderBy` and `limit`.
        Ok(Rows::new(query, stream::iter(rows)).into())
    }
}

fn row(line: &str, context: &CallContext) -> Option<Value> {
    let hit = line
        .split_once(' ')
        .and_then(|(status, path)| Some(Hit { status: status.parse().ok()?, path: path.into() }));
    if hit.is_none() {
        context.warn("some lines of the log have no status, and were left out");
    }
    hit.map(|hit| json!(hit))
}

const MISSING_PAGES: &str = "
const counts: Record<string, number> = {};
for await (const hit of api.hits({ where: { status: 404 } })) {
  counts[hit.path] = (counts[hit.path] ?? 0) + 1;
}
return counts;";

async fn missing_pages() -> Result<standin::Run, Box<dyn std::error::Error>> {
    let mut log = tempfile::NamedTempFile::new()?;
    write!(
        log,
        "{}restarted",
        "200 /\n404 /about\n200 /shop\n404 /blog\n404 /about\n".repeat(1000)
    )?;
    let live = Live::from_source(AccessLog(log.path().into())).identity("the access log");
    Ok(Runner::new(live).run(&Script::new(MISSING_PAGES)).await?)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let run = missing_pages().await?;
    println!("{}\nwarnings: {:?}", run.value().expose(), run.warnings().expose());
    Ok(())
}

#[tokio::test]
async fn it_counts_the_missing_pages_and_warns_of_a_stray_line() {
    let run = missing_pages().await.unwrap();
    assert_eq!(*run.value().expose(), json!({ "/about": 2000, "/blog": 1000 }));
    assert_eq!(run.warnings().expose().len(), 1);
}
