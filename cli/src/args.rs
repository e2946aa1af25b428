//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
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
}

#[derive(Args)]
pub struct Ask {
    /// What you want to know or have done
    pub request: String,
    /// Also save the script here
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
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
pub struct Running {
    /// Let the script's writes through
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct Authoring {
    /// openai:NAME, local, local:REPO or local:PATH [default: from the environment]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The most replies that the model gets for one request
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    pub max_turns: u16,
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
