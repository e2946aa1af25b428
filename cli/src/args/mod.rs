//! The command line.

pub mod batch;
pub mod cluster;
mod flags;
mod model;
mod sandbox;
pub mod values;

use clap::{Parser, Subcommand};

pub use flags::*;
pub use model::Authoring;
pub use sandbox::SandboxFlags;

use crate::sources::Sources;
use crate::value::Format;

const EXAMPLES: &str = "Examples:
  standin open
  standin ask \"How many orders came from Poland?\" --data orders.csv
  standin write \"Total by country\" --data orders.csv -o totals.ts
  standin run totals.ts --data orders.csv

Exit codes: 0 done, 1 the script or the model failed, 2 a source or a setting is wrong, 3 the run waits for approval.";

/// A model writes a script against your data's shape; the script runs on the data, out of the model's sight.
#[derive(Parser)]
#[command(name = "standin", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object on standard output, errors included; `chat` and `batch` print one a line
    #[arg(long, global = true)]
    pub json: bool,
    /// How a script's value is printed
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// Also show what an answer rests on: the rows that were read, and how each word was matched
    #[arg(long, global = true)]
    pub explain: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Open the page in your browser: drop in files, ask, and read the answers there
    #[command(after_help = "Examples:\n  standin open\n  standin open orders.csv customers.xlsx")]
    Open(Open),
    /// Have the model write a script, then run it on the real data
    #[command(
        after_help = "Examples:\n  standin ask \"How many orders came from Poland?\" --data orders.csv\n  standin ask \"Close the stale issues\" --openapi tracker.json --dry-run"
    )]
    Ask(Ask),
    /// Hold a conversation: one request a line
    #[command(after_help = "Examples:\n  standin chat --data orders.csv --history talk.json")]
    Chat(Chat),
    /// Have the model write a script, and save it
    #[command(
        after_help = "Examples:\n  standin write \"Total by country\" --data orders.csv -o totals.ts\n  standin write \"Leave out refunds\" --update totals.ts --data orders.csv"
    )]
    Write(Write),
    /// Run a script on the real data
    #[command(
        after_help = "Examples:\n  standin run totals.ts --data orders.csv --format csv\n  standin run report.ts --data 'orders=exports/orders-*.csv' --save report.xlsx"
    )]
    Run(Run),
    /// Show what is in each table, with no model; or say what a column holds
    #[command(
        after_help = "Examples:\n  standin describe --data orders.csv\n  standin describe orders.total \"In euros, after tax\" --data orders.csv"
    )]
    Describe(Describe),
    /// List the recorded runs, or show one with its calls
    #[command(after_help = "Examples:\n  standin runs\n  standin runs last")]
    Runs(Runs),
    /// Make the calls that a paused or planned run waits for, and carry it on
    #[command(after_help = "Examples:\n  standin approve ID --revision 3 --openapi tracker.json")]
    Approve(Approve),
    /// End a paused or planned run
    #[command(after_help = "Examples:\n  standin deny ID")]
    Deny(CarryOn),
    /// Carry on a run that was interrupted, or met a limit
    #[command(after_help = "Examples:\n  standin resume ID --openapi tracker.json")]
    Resume(CarryOn),
    /// Reverse a run's writes, newest first
    #[command(after_help = "Examples:\n  standin undo ID --dry-run")]
    Undo(CarryOn),
    /// Say what became of a write whose outcome is unknown
    #[command(after_help = "Examples:\n  standin resolve ID --not-applied")]
    Resolve(Resolve),
    /// Run a script on the mock
    #[command(after_help = "Examples:\n  standin test totals.ts --data orders.csv --seed 2")]
    Test(Test),
    /// Check scripts' types, and run their examples on the mock
    #[command(after_help = "Examples:\n  standin check scripts/ --spec api.json")]
    Check(Check),
    /// Print the API's TypeScript declarations: all that a model can learn of it
    #[command(after_help = "Examples:\n  standin types --data orders.csv")]
    Types(Sources),
    /// Print the API's documentation as Markdown
    #[command(after_help = "Examples:\n  standin docs --openapi tracker.json > api.md")]
    Docs(Sources),
    /// Print the API's shape as one JSON file, which --spec reads back
    #[command(after_help = "Examples:\n  standin spec --data orders.csv > api.json")]
    Spec(Sources),
    /// Find methods by what they do, a type by its name, or a skill's sections, as the model's `search` does
    #[command(after_help = "Examples:\n  standin search \"close an issue\" --openapi tracker.json")]
    Search(Search),
    /// Make one real read, and keep only the shape of its result
    #[command(after_help = "Examples:\n  standin learn listNotes '{}' --mcp ./notes-server")]
    Learn(Learn),
    /// Sign in to MCP servers in your browser, and keep their tokens
    #[command(after_help = "Examples:\n  standin login --mcp https://mcp.example.com/mcp")]
    Login(Login),
    /// Remove the tokens that `login` has kept
    #[command(after_help = "Examples:\n  standin logout --mcp https://mcp.example.com/mcp")]
    Logout(Login),
    /// Score a model on a file of questions whose answers are known
    #[command(after_help = "Examples:\n  standin eval questions.jsonl --model local")]
    Eval(Eval),
    /// Serve the API over HTTP: a web page, a JSON API, chat endpoints and MCP
    #[command(after_help = "Examples:\n  standin serve --data orders.csv --listen 127.0.0.1:7878")]
    Serve(Serve),
    /// Serve the API to an agent over MCP, on standard input and output, with a page where you see the answers
    #[command(after_help = "Examples:\n  standin mcp --data orders.csv")]
    Mcp(Mcp),
    /// Speak JSON-RPC on standard input and output, for the Python and TypeScript clients
    #[command(after_help = "Examples:\n  standin rpc")]
    Rpc,
    /// Carry the runs that other machines queue
    #[command(after_help = "Examples:\n  standin worker --openapi bank.json")]
    Worker(cluster::Worker),
    /// Call a function for each line of a file: here, or on the workers if there are any
    #[command(
        after_help = "Examples:\n  standin batch payout.ts claims.jsonl --data plans.csv > payouts.jsonl"
    )]
    Batch(batch::Batch),
    /// List the inputs for which two versions of a function differ. No write is made
    #[command(
        after_help = "Examples:\n  standin compare old/payout.ts payout.ts claims.jsonl --data plans.csv"
    )]
    Compare(batch::Compare),
    /// Queue a run of a function at set times
    #[command(
        after_help = "Examples:\n  standin schedule weekly report.ts --cron '0 7 * * MON'\n  standin schedule weekly --remove"
    )]
    Schedule(cluster::Schedule),
    /// Print the completions for a shell
    #[command(
        after_help = "Examples:\n  standin completions bash > ~/.local/share/bash-completion/completions/standin"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Whether it may call the real API.
    pub fn is_real(&self) -> bool {
        match self {
            Self::Ask(_)
            | Self::Chat(_)
            | Self::Run(_)
            | Self::Approve(_)
            | Self::Resume(_)
            | Self::Undo(_)
            | Self::Batch(_)
            | Self::Serve(_)
            | Self::Open(_)
            | Self::Mcp(_) => !crate::running::has_workers(),
            Self::Describe(describe) => describe.words.is_none(),
            other => {
                matches!(
                    other,
                    Self::Rpc | Self::Compare(_) | Self::Learn(_) | Self::Eval(_) | Self::Worker(_)
                )
            }
        }
    }
}

/// What is wrong with some flags, without the usage that the parser adds.
pub fn problem_of(error: &clap::Error) -> String {
    let text = error.to_string();
    text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().into()
}
