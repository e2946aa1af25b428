//! The inside of a worker process.

use std::io::{self, stdin, stdout};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::wire::{self, Order, Report};
use super::{PARSE_TIME, Prepared, prepare, threads};
use crate::Spec;
use crate::host::{Fault, Link, Outcome, Request};
use crate::meaning::Unmatched;
use crate::sandbox::engine::{self, Halt};
use crate::script::{Problem, depth};

/// How long after a deadline a worker ends itself. A kill may not reach it through `ssh`.
const LAST_RESORT: Duration = Duration::from_secs(2);

/// If this process was started as a worker, serves its host and then exits. Otherwise it returns at once.
///
/// Make it the first line of `main` to use [`Workers::this_program`](crate::Workers::this_program).
pub fn serve_if_worker() {
    if std::env::args_os().nth(1).is_none_or(|first| first != wire::ARGUMENT) {
        return;
    }
    #[cfg(target_os = "linux")]
    match super::lockdown::apply() {
        Ok(()) => {
            std::thread::spawn(|| {
                super::lockdown::wait_for_hangup();
                std::process::exit(0)
            });
        }
        Err(error) => {
            eprintln!("the worker cannot give up files and network: {error}");
            std::process::exit(2);
        }
    }
    // It ends when the host closes the pipe.
    _ = serve();
    std::process::exit(0);
}

fn serve() -> io::Result<()> {
    wire::send(&mut stdout(), &wire::GREETING)?;
    let mut spec = Spec::default();
    loop {
        let order = wire::receive(&mut stdin().lock(), usize::MAX)?;
        let (done, ended) = mpsc::channel();
        let halt = Halt::default();
        let (time, _running) = match order {
            Order::Prepare { spec: json, code, limits, wanted } => {
                if let Some(json) = json {
                    spec = Spec::from_json(&json).map_err(io::Error::other)?;
                }
                let spec = spec.clone();
                let text = code.clone();
                let work = move || {
                    _ = done.send(wire::send(
                        &mut stdout(),
                        &prepare::prepare(&text, &spec, &limits, wanted),
                    ))
                };
                match threads::spawn(depth::stack_needed(&code), work) {
                    Ok(running) => (PARSE_TIME, running),
                    Err(error) => {
                        wire::send(
                            &mut stdout(),
                            &Prepared::refused(Problem::of(&error, 0), &code),
                        )?;
                        continue;
                    }
                }
            }
            Order::Run(job) => {
                let time = job.limits.time;
                let halt = halt.clone();
                let finish = move |ending| {
                    _ = done.send(wire::send(&mut stdout(), &Report::Ended(Box::new(ending))))
                };
                let work = move || engine::run(*job, Box::new(Remote), halt, finish);
                (time, threads::spawn(engine::STACK, work).map_err(io::Error::other)?)
            }
        };
        let sent = ended.recv_timeout(time).or_else(|_: RecvTimeoutError| {
            halt.raise();
            ended.recv_timeout(LAST_RESORT)
        });
        sent.map_err(io::Error::other)??;
    }
}

/// The host, at the other end of the pipe.
struct Remote;

fn ask<T: DeserializeOwned>(report: &Report) -> T {
    let answer = wire::send(&mut stdout(), report)
        .and_then(|()| wire::receive(&mut stdin().lock(), usize::MAX));
    answer.unwrap_or_else(|_| std::process::exit(1))
}

impl Link for Remote {
    fn start(&mut self, id: u64, request: Request) -> Option<Outcome> {
        ask(&Report::Start(id, request))
    }

    fn wait(&mut self, until: Option<f64>) -> Option<(u64, Outcome)> {
        ask(&Report::Wait(until))
    }

    /// The host does that once it has the ending.
    fn wind_down(&mut self) {}

    fn now(&mut self) -> f64 {
        ask(&Report::Now)
    }

    fn log(&mut self, line: String) -> Result<(), Fault> {
        ask(&Report::Log(line))
    }

    fn mark(&mut self, number: u64) {
        ask(&Report::Mark(number))
    }

    fn doubt(&mut self, terms: Vec<Unmatched>) {
        ask(&Report::Doubt(terms))
    }
}
