//! The host's end of a worker's pipe. A worker may have been taken over, so nothing it says is trusted.

use std::io::{self, BufReader};
use std::process::{ChildStdin, ChildStdout};

use serde_json::Value;

use super::Prepared;
use super::prepare::Wanted;
use super::wire::{self, Order, Report};
use crate::host::{Fault, Link, Outcome, Reply};
use crate::sandbox::{Ending, Job, MAX_DEPTH};
use crate::{ErrorKind, Limits, Spec};

pub(super) struct Pipe {
    pub input: ChildStdin,
    pub output: BufReader<ChildStdout>,
    /// The spec that the worker has.
    pub spec: Option<Spec>,
}

impl Pipe {
    pub fn prepare(
        &mut self,
        spec: Spec,
        code: String,
        limits: Limits,
        wanted: Wanted,
    ) -> io::Result<Prepared> {
        let json =
            self.spec.as_ref().is_none_or(|known| !known.is_same(&spec)).then(|| spec.to_json());
        let most = code.len().saturating_mul(256).saturating_add(4 << 20);
        self.spec = Some(spec);
        wire::send(&mut self.input, &Order::Prepare { spec: json, code, limits, wanted })?;
        wire::receive(&mut self.output, most)
    }

    pub fn run(&mut self, job: Job, host: &mut dyn Link) -> io::Result<Ending> {
        // JSON can spell one byte with six.
        let most = job
            .limits
            .result_size
            .max(job.limits.log_size)
            .saturating_mul(6)
            .saturating_add(1 << 20);
        wire::send(&mut self.input, &Order::Run(job))?;
        loop {
            let input = &mut self.input;
            match wire::receive(&mut self.output, most)? {
                Report::Start(id, request) => {
                    wire::send(input, &host.start(id, request).map(portable))
                }
                Report::Wait(until) => wire::send(
                    input,
                    &host.wait(until).map(|(id, outcome)| (id, portable(outcome))),
                ),
                Report::Now => wire::send(input, &host.now()),
                Report::Log(line) => wire::send(input, &host.log(line)),
                Report::Ended(ending) => return Ok(ending),
            }?;
        }
    }
}

/// Refuses here what the engine would refuse, and the worker's JSON parser would choke on first.
fn portable(outcome: Outcome) -> Outcome {
    let values = match &outcome {
        Ok(Reply::Value(value)) => std::slice::from_ref(value),
        Ok(Reply::Batch(batch)) => &batch.cells,
        Err(_) => &[],
    };
    if values.iter().any(|value| is_deeper(value, MAX_DEPTH)) {
        return Err(Fault::new(
            ErrorKind::Value,
            format!("result nests more than {MAX_DEPTH} deep"),
        ));
    }
    outcome
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(fields) => {
            levels == 0 || fields.values().any(|field| is_deeper(field, levels - 1))
        }
        _ => false,
    }
}
