//! `batch` on this machine, and `compare`.

mod compare;
pub mod inputs;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use standin::{Error, ErrorKind, Function, Result, Runner, Script, StreamExt};

pub use compare::compare;
use inputs::Line;

use crate::args::batch::{Batch, Pace};
use crate::output::{Output, note};
use crate::running::{has_workers, journal, unattended};

const MAX_LINES: usize = 10_000_000;

/// A script's file, or a function that a server has saved.
pub fn function(name: &str) -> Result<Script> {
    if Path::new(name).is_file() {
        return Script::load(name);
    }
    let saved =
        if crate::running::shared_journal().is_some() { journal()?.function(name)? } else { None };
    saved.ok_or_else(|| crate::config(format!("{name:?} is neither a file nor a saved function")))
}

impl Pace {
    fn set(&self, runner: Runner) -> Runner {
        match self.runs {
            Some(runs) => runner.calls_at_once(runs),
            None => runner,
        }
    }
}

fn values(lines: &[Line]) -> impl Iterator<Item = Value> {
    lines.iter().filter_map(|line| line.input().ok())
}

pub async fn batch(flags: Batch, output: &Output) -> Result<ExitCode> {
    if has_workers() {
        return crate::cluster::batch(flags, output).await;
    }
    let lines = inputs::read(&flags.inputs, MAX_LINES)?;
    let script = function(&flags.function)?;
    output.about(&flags.function, &script);
    let hash = script.hash();
    let function = Function::<Value, Value>::from(script);
    let api = flags.sources.open(&flags.sandbox).await?;
    let mut runner = flags.pace.set(unattended(&api, &flags.running).await?);
    if flags.keep_reads {
        runner = runner.keep_reads();
    }
    let is_stopped = stop_flag();
    let inputs = values(&lines).take_while(|_| !is_stopped.load(Ordering::Relaxed));
    let mut outcomes = runner.batch(&function, inputs).await?;
    let mut tally = Tally::default();
    let mut unwritten = None;
    for line in &lines {
        let done = match line.input() {
            Err(error) => Err(error),
            Ok(_) => match outcomes.next().await {
                Some(done) => done,
                None => {
                    note(&format!("stopped: line {} and those after it were not run", line.number));
                    return Ok(unwritten.unwrap_or(crate::interrupt::EXIT_CODE.into()));
                }
            },
        };
        let mut more = json!({ "line": line.number, "script_hash": hash });
        if let Some(called) = done.as_ref().ok().filter(|_| flags.keep_reads) {
            more["reads"] = json!(called.run().reads().expose());
        }
        let printer = Output::line_with(more);
        let code = match &done {
            Ok(called) => printer.run(called.run()),
            Err(error) => printer.failure(error),
        };
        if done.is_ok() && code != ExitCode::SUCCESS {
            // Its outcome could not be written, so no further call is started.
            is_stopped.store(true, Ordering::Relaxed);
            unwritten = Some(code);
        }
        tally.count(done.as_ref().map(|it| !it.run().warnings().expose().is_empty()));
    }
    let code = tally.report(lines.len(), if flags.running.dry_run { "planned" } else { "ok" });
    Ok(unwritten.unwrap_or(code))
}

/// It is raised at Ctrl-C. The calls under way then end as usual, so that none is left half done.
fn stop_flag() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    let raised = flag.clone();
    let signal = crate::interrupt::signal();
    tokio::spawn(async move {
        signal.await;
        raised.store(true, Ordering::Relaxed);
        note("stopping after the calls that are under way");
        crate::interrupt::signal().await;
        note("stopped at once; `standin runs` lists any run that was left half done");
        std::process::exit(crate::interrupt::EXIT_CODE.into());
    });
    flag
}

#[derive(Default)]
struct Tally {
    failed: usize,
    paused: usize,
    warned: usize,
}

impl Tally {
    fn count(&mut self, has_warnings: Result<bool, &Error>) {
        match has_warnings {
            Ok(has_warnings) => self.warned += usize::from(has_warnings),
            Err(error) if error.kind() == ErrorKind::Paused => self.paused += 1,
            Err(_) => self.failed += 1,
        }
    }

    fn report(&self, lines: usize, success: &str) -> ExitCode {
        let Self { failed, paused, warned } = *self;
        let ok = lines - failed - paused;
        note(&format!(
            "{lines} input(s): {ok} {success} ({warned} with warnings), {failed} failed, {paused} waiting for approval"
        ));
        ExitCode::from(match (failed, paused) {
            (0, 0) => 0,
            (0, _) => 3,
            _ => 1,
        })
    }
}
