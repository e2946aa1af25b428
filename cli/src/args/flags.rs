//! Each command's own flags.

use std::path::PathBuf;

use clap::Args;
use serde_json::Value;

use super::values::{self, json};
use super::{Authoring, SandboxFlags};
use crate::sources::Sources;
use crate::value::Saving;

#[derive(Args)]
pub struct Serve {
    /// The address for HTTP [default: 127.0.0.1:7878; for `mcp`, standard input and output]
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<String>,
    /// A host name that requests may be for, besides localhost and IP addresses (repeats)
    #[arg(long, value_name = "NAME")]
    pub host: Vec<String>,
    /// Let models see real results: an MCP client, and the server's own in conversations
    #[arg(long)]
    pub share_results: bool,
    /// After a failed run that wrote nothing, tell the model the error's kind and place, at most N times
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "2")]
    pub repair: Option<usize>,
    /// A further model that requests can choose (repeats)
    #[arg(long, value_name = "NAME")]
    pub also_model: Vec<String>,
    /// Where functions are saved [default: `functions` in STANDIN_HOME]
    #[arg(long, value_name = "FOLDER")]
    pub save_to: Option<PathBuf>,
    /// The most requests that are under way or waiting; further ones get 429
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = values::positive)]
    pub queue: usize,
    /// The memory of all scripts together
    #[arg(long, value_name = "MB", default_value_t = 8192, value_parser = values::positive)]
    pub memory_budget: usize,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub authoring: Authoring,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Open {
    /// Files or folders to load, as with --data
    #[arg(value_name = "PATH")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    serve: Serve,
}

impl From<Open> for Serve {
    fn from(Open { files, mut serve }: Open) -> Self {
        serve.sources.data.extend(files);
        serve
    }
}

#[derive(Args)]
pub struct Mcp {
    /// Serve no page, and so listen on no port. Read the answers with `standin runs`
    #[arg(long, conflicts_with = "listen")]
    pub no_page: bool,
    #[command(flatten)]
    pub serve: Serve,
}

#[derive(Args)]
pub struct Ask {
    /// What you want to know or have done
    pub request: String,
    /// Also save the script here
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub saving: Saving,
    #[command(flatten)]
    pub signature: Signature,
    #[command(flatten)]
    pub assisting: Assisting,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub authoring: Authoring,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Chat {
    /// Carry on the conversation in this file, and keep it there
    #[arg(long, value_name = "FILE")]
    pub history: Option<PathBuf>,
    #[command(flatten)]
    pub saving: Saving,
    #[command(flatten)]
    pub assisting: Assisting,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub authoring: Authoring,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args, Clone)]
pub struct Assisting {
    /// Show each script, and ask before running it
    #[arg(long)]
    pub review: bool,
    /// After a failed run that wrote nothing, tell the model the error's kind and place, at most N times
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "2")]
    pub repair: Option<usize>,
    /// Let the model see real results and error messages
    #[arg(long)]
    pub share_results: bool,
    /// Have the model put each result into words
    #[arg(long, requires = "share_results")]
    pub in_words: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Functions")]
pub struct Signature {
    /// The script's `input`, or @FILE. The model sees its type, and never its value
    #[arg(long, value_name = "JSON", value_parser = json, allow_hyphen_values = true)]
    pub input: Option<Value>,
    /// JSON Lines, or an array, of {"input": …, "output": …} that must pass; add "held_out": true to hide one
    #[arg(long, value_name = "FILE")]
    pub examples: Option<PathBuf>,
    /// The JSON Schema of `input`, or @FILE [default: inferred from --input and --examples]
    #[arg(long, value_name = "JSON", value_parser = json, hide_short_help = true)]
    pub input_schema: Option<Value>,
    /// The JSON Schema of the script's value, or @FILE
    #[arg(long, value_name = "JSON", value_parser = json, hide_short_help = true)]
    pub output_schema: Option<Value>,
}

#[derive(Args)]
pub struct Write {
    /// What the script should do; with --update, what should change
    #[arg(required_unless_present = "update")]
    pub request: Option<String>,
    /// Revise this saved script in place, and show the difference
    #[arg(long, value_name = "FILE")]
    pub update: Option<PathBuf>,
    #[command(flatten)]
    pub signature: Signature,
    /// Where to save the script [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub authoring: Authoring,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Run {
    /// The script, or - for standard input
    pub file: PathBuf,
    /// The script's `input`, or @FILE
    #[arg(long, value_name = "JSON", value_parser = json, allow_hyphen_values = true)]
    pub input: Option<Value>,
    #[command(flatten)]
    pub saving: Saving,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Test {
    /// The script, or - for standard input
    pub file: PathBuf,
    /// The script's `input`, or @FILE
    #[arg(long, value_name = "JSON", value_parser = json, allow_hyphen_values = true)]
    pub input: Option<Value>,
    /// Seeds the mock's data
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Check {
    /// The scripts, folders of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Write today's types into the header of each script that passes, once you have reviewed a change of the API
    #[arg(long, conflicts_with_all = ["strict", "input"])]
    pub accept: bool,
    /// The script's `input`, or @FILE
    #[arg(long, value_name = "JSON", value_parser = json, allow_hyphen_values = true)]
    pub input: Option<Value>,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Runs {
    /// The run to show, or `last`. With --format json, csv or table, only its value is printed
    pub id: Option<String>,
    /// Print every run whole, as JSON Lines
    #[arg(long, conflicts_with = "id")]
    pub export: bool,
    /// Remove the runs that ended more than this many days ago
    #[arg(long, value_name = "DAYS", conflicts_with_all = ["id", "export"])]
    pub prune: Option<u32>,
}

#[derive(Args)]
pub struct Approve {
    /// Fail unless the calls that wait are still those that were shown under this number
    #[arg(long, value_name = "N")]
    pub revision: Option<usize>,
    #[command(flatten)]
    pub run: CarryOn,
}

#[derive(Args)]
pub struct CarryOn {
    /// The run
    pub id: String,
    #[command(flatten)]
    pub saving: Saving,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("outcome").required(true))]
pub struct Resolve {
    /// The run
    pub id: String,
    /// The write happened
    #[arg(long, group = "outcome")]
    pub applied: bool,
    /// It did not happen, so `resume` sends it
    #[arg(long, group = "outcome")]
    pub not_applied: bool,
    /// What it gave [default: made-up data, with a warning]
    #[arg(long, value_name = "JSON", value_parser = json, conflicts_with = "not_applied")]
    pub result: Option<Value>,
    /// The call's number, if several are unknown
    #[arg(long, value_name = "N")]
    pub call: Option<u64>,
    /// Accepted so that one set of flags serves every command.
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Args)]
pub struct Describe {
    /// Only this table or column
    #[arg(value_name = "METHOD[.COLUMN]")]
    pub subject: Option<String>,
    /// What it holds, in your words. They are kept in standin.toml, and the model sees them; '' removes them
    pub words: Option<String>,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Search {
    /// Some words, or a name
    pub query: String,
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Args)]
pub struct Learn {
    /// A method that reads
    pub method: String,
    /// Its argument, as JSON or @FILE
    #[arg(value_parser = json)]
    pub args: Option<Value>,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Eval {
    /// JSON Lines, each with `request` and `expected`, and perhaps `id`, `level` and `data`
    pub tasks: PathBuf,
    /// Only the tasks with these ids or levels
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Leave out the type check
    #[arg(long)]
    pub no_check: bool,
    /// Leave out the run on the mock
    #[arg(long)]
    pub no_mock: bool,
    /// Use plain tool calls and no script. This sends the real data to the model
    #[arg(long, conflicts_with_all = ["no_check", "no_mock"])]
    pub baseline: bool,
    /// Keep the model's replies in this file, and reuse them for equal requests
    #[arg(long, value_name = "FILE")]
    pub replies: Option<PathBuf>,
    /// Score the `script` of each task, and ask no model
    #[arg(long, conflicts_with_all = ["no_check", "no_mock", "baseline", "replies"])]
    pub scripts: bool,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub authoring: Authoring,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args, Clone, Default)]
pub struct Running {
    /// Let every write through, unless a rule denies it
    #[arg(short, long)]
    pub yes: bool,
    /// Hold every write, and list them
    #[arg(long, conflicts_with = "yes")]
    pub dry_run: bool,
    /// Answer identical reads once in each run
    #[arg(long, hide_short_help = true)]
    pub cache_reads: bool,
    /// A stored value that a word stands for; TERM= says that it may match nothing. No model sees it (repeats)
    #[arg(long, value_name = "TERM=VALUE", value_parser = values::meaning)]
    pub means: Vec<(String, String)>,
    /// Where the meanings of words are kept [default: standin.glossary.toml]
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub glossary: Option<PathBuf>,
}

#[derive(Args)]
pub struct Login {
    /// Only one server: its URL, the name of its source, or its name in a servers file
    pub server: Option<String>,
    #[command(flatten)]
    pub sources: Sources,
}
