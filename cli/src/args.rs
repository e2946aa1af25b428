//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use serde_json::Value;
use standin::model::Prices;
use standin::{Error, ErrorKind, Isolation, Limits, Result, Sandbox, Workers};

use crate::sources::Sources;
use crate::value::Format;

const EXAMPLES: &str = "Examples:
  standin ask \"How many orders came from Poland?\" --data orders.csv
  standin write \"Total by country\" --data orders.csv -o totals.ts
  standin run totals.ts --data orders.csv

Exit codes: 0 done, 1 the script or the model failed, 2 a source or a setting is wrong.";

/// A model writes a script against your data's shape; the script runs on the data, out of the model's sight.
#[derive(Parser)]
#[command(name = "standin", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object on standard output, errors included
    #[arg(long, global = true)]
    pub json: bool,
    /// How a script's value is printed
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Subcommand)]
pub enum Command {
    /// Have the model write a script, then run it on the real data
    Ask(Ask),
    /// Have the model write a script, and save it
    Write(Write),
    /// Run a script on the real data
    Run(Run),
    /// Run a script on the mock
    Test(Test),
    /// Check scripts' types
    Check(Check),
    /// Print the API's TypeScript declarations: all that a model can learn of it
    Types(Sources),
    /// Print the API's documentation as Markdown
    Docs(Sources),
    /// Print the API's shape as one JSON file, which --spec reads back
    Spec(Sources),
    /// Score a model on a file of questions whose answers are known
    Eval(Eval),
}

#[derive(Args)]
pub struct Ask {
    /// What you want to know or have done
    pub request: String,
    /// Also save the script here
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// After a failed run that wrote nothing, tell the model the error's kind and place, at most N times
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "2")]
    pub repair: Option<usize>,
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
pub struct Write {
    /// What the script should do
    pub request: String,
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
    /// The scripts, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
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
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub authoring: Authoring,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Running {
    /// Let the script's writes through
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct Authoring {
    /// local, local:REPO, local:PATH, or PROVIDER:NAME with openai, anthropic, azure, gemini, groq, deepseek, openrouter, ollama, llamacpp or vllm [default: from the environment]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The most replies that the model gets for one request
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    pub max_turns: u16,
    /// How many of the embedded model's drafts must agree on the mock
    #[arg(long, value_name = "N", value_parser = positive, hide_short_help = true)]
    pub agreement: Option<usize>,
    /// More fields for each request to a server, such as '{"temperature": 0}'
    #[arg(long, value_name = "JSON", value_parser = json, hide_short_help = true)]
    pub model_options: Option<Value>,
    /// The wait for one reply of a server [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, hide_short_help = true)]
    pub model_timeout: Option<Duration>,
    /// Further tries after a rate limit, a server error or a lost connection
    #[arg(long, value_name = "N", default_value_t = 3, hide_short_help = true)]
    pub model_retries: u32,
    /// Ask a server's model for fenced code, in place of tool calls
    #[arg(long, hide_short_help = true)]
    pub no_tools: bool,
    /// The most of earlier drafts and feedback that a request holds
    #[arg(long, value_name = "KB", default_value_t = 32, value_parser = positive, hide_short_help = true)]
    pub context_budget: usize,
    /// The prices of a million tokens, to report what a request cost
    #[arg(long, value_name = "IN,OUT[,CACHED]", value_parser = prices, hide_short_help = true)]
    pub prices: Option<Prices>,
    /// A folder of .tera files that replace the built-in prompts
    #[arg(long, value_name = "FOLDER")]
    pub prompts: Option<PathBuf>,
    /// Write every request to the model into this file, byte for byte, one a line
    #[arg(long, value_name = "FILE")]
    pub show_prompts: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Sandbox")]
pub struct SandboxFlags {
    /// The time limit of one run [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The memory limit of one run [default: 1024]
    #[arg(long, value_name = "MB", value_parser = positive)]
    memory: Option<usize>,
    /// The most calls of the API in one run [default: 100000]
    #[arg(long, value_name = "N")]
    max_calls: Option<usize>,
    /// The most calls that run side by side; the others wait their turn [default: 16]
    #[arg(long, value_name = "N", value_parser = positive, hide_short_help = true)]
    concurrency: Option<usize>,
    /// The most calls that are started and not yet answered [default: 10000]
    #[arg(long, value_name = "N", value_parser = positive, hide_short_help = true)]
    max_in_flight: Option<usize>,
    /// The script's call stack, at most 16384 [default: 4096]
    #[arg(long, value_name = "KB", value_parser = positive, hide_short_help = true)]
    stack: Option<usize>,
    /// The longest script [default: 512]
    #[arg(long, value_name = "KB", value_parser = positive, hide_short_help = true)]
    max_script: Option<usize>,
    /// The deepest nesting in a script [default: 500]
    #[arg(long, value_name = "N", value_parser = positive, hide_short_help = true)]
    max_depth: Option<usize>,
    /// The most console output [default: 4]
    #[arg(long, value_name = "MB", value_parser = positive, hide_short_help = true)]
    max_logs: Option<usize>,
    /// The largest result, as JSON [default: 128]
    #[arg(long, value_name = "MB", value_parser = positive, hide_short_help = true)]
    max_result: Option<usize>,
    /// The time zone of scripts, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "NAME")]
    timezone: Option<String>,
    /// Where scripts are parsed and run
    #[arg(long, value_enum, default_value_t)]
    isolation: Place,
    /// The command that starts a worker process, such as 'docker run -i --rm IMAGE standin'
    #[arg(long, value_name = "COMMAND", hide_short_help = true)]
    worker: Option<String>,
    /// A variable of this environment that the worker's command keeps (repeats)
    #[arg(long, value_name = "NAME", requires = "worker", hide_short_help = true)]
    worker_env: Vec<String>,
    /// Who checks scripts
    #[arg(long, value_enum, default_value_t)]
    checker: Checker,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Checker {
    /// The built-in checker
    #[default]
    Builtin,
    /// The built-in checker and the TypeScript compiler, from node_modules or PATH
    Tsc,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Place {
    /// On a thread of this process
    #[default]
    Thread,
    /// In a worker process with no environment, files or network, killed at the deadline
    Process,
}

impl SandboxFlags {
    fn isolation(&self) -> Result<Isolation> {
        let Some(command) = &self.worker else {
            return match self.isolation {
                Place::Thread => Ok(Isolation::Thread),
                Place::Process => Workers::this_program().map(Isolation::Process),
            };
        };
        let unreadable =
            || Error::new(ErrorKind::Config, "--worker has a quote that is not closed");
        let workers = Workers::command(shlex::split(command).ok_or_else(unreadable)?);
        let kept = self.worker_env.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        Ok(Isolation::Process(
            kept.fold(workers, |workers, (name, value)| workers.env(name, value)),
        ))
    }

    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.time = self.timeout.unwrap_or(limits.time);
        limits.calls = self.max_calls.unwrap_or(limits.calls);
        for (limit, given, unit) in [
            (&mut limits.memory, self.memory, 1 << 20),
            (&mut limits.concurrency, self.concurrency, 1),
            (&mut limits.calls_in_flight, self.max_in_flight, 1),
            (&mut limits.stack, self.stack, 1 << 10),
            (&mut limits.script_size, self.max_script, 1 << 10),
            (&mut limits.script_depth, self.max_depth, 1),
            (&mut limits.log_size, self.max_logs, 1 << 20),
            (&mut limits.result_size, self.max_result, 1 << 20),
        ] {
            *limit = given.map_or(*limit, |given| given.saturating_mul(unit));
        }
        limits
    }

    pub fn sandbox(&self) -> Result<Sandbox> {
        let sandbox = Sandbox::new().limits(self.limits()).isolation(self.isolation()?);
        let sandbox = self.timezone.iter().try_fold(sandbox, |it, name| it.timezone(name))?;
        match self.checker {
            Checker::Builtin => Ok(sandbox),
            Checker::Tsc => {
                sandbox.clone().tsc("./node_modules/.bin/tsc").or_else(|_| sandbox.tsc("tsc"))
            }
        }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|time| !time.is_zero()).ok_or("give a number of seconds above zero")
}

fn positive(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&number| number > 0).ok_or("give a whole number above zero")
}

fn json(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))
}

fn prices(text: &str) -> Result<Prices, &'static str> {
    let price =
        |text: &str| text.trim().parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    match text.split(',').map(price).collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[input, output]) => Ok(Prices::new(input, output)),
        Some(&[input, output, cached]) => Ok(Prices::new(input, output).cached(cached)),
        _ => Err("give two or three numbers, such as 0.25,2"),
    }
}
