//! The flags that set up the sandbox.

use std::time::Duration;

use clap::{Args, ValueEnum};
use standin::{Error, ErrorKind, Isolation, Limits, Result, Sandbox, Workers};

use super::values::{positive, seconds};

#[derive(Args, Clone, Default)]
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
    /// Where scripts are parsed and run [default: thread; for servers, process]
    #[arg(long, value_enum)]
    isolation: Option<Place>,
    /// The command that starts a worker process, such as 'docker run -i --rm IMAGE standin'
    #[arg(long, value_name = "COMMAND", hide_short_help = true)]
    worker: Option<String>,
    /// A variable of this environment that the worker's command keeps (repeats)
    #[arg(long, value_name = "NAME", requires = "worker", hide_short_help = true)]
    worker_env: Vec<String>,
    /// Refuse a saved script once any type of a method that it uses has changed
    #[arg(long)]
    strict: bool,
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
            return match self.isolation.unwrap_or_default() {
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

    pub fn asks_for_threads(&self) -> bool {
        matches!(self.isolation, Some(Place::Thread))
    }

    #[cfg(feature = "temporal")]
    pub fn names_a_place(&self) -> bool {
        self.isolation.is_some() || self.worker.is_some()
    }

    pub fn sets_limits(&self) -> bool {
        self.timeout.is_some() || self.memory.is_some() || self.max_calls.is_some()
    }

    pub fn is_strict(&self) -> bool {
        self.strict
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
        let mut sandbox = Sandbox::new().limits(self.limits()).isolation(self.isolation()?);
        if let Some(name) = &self.timezone {
            sandbox = sandbox.timezone(name)?;
        }
        if self.strict {
            sandbox = sandbox.strict();
        }
        match self.checker {
            Checker::Builtin => Ok(sandbox),
            Checker::Tsc => {
                sandbox.clone().tsc("./node_modules/.bin/tsc").or_else(|_| sandbox.tsc("tsc"))
            }
        }
    }
}
