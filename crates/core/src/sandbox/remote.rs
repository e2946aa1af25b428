//! The host's end of a worker's pipe. A worker may have been taken over, so nothing it says is trusted.

use std::collections::HashMap;
use std::io::{self, BufReader};
use std::process::{ChildStdin, ChildStdout};

use serde_json::Value;

use super::Prepared;
use super::prepare::Wanted;
use super::wire::{self, Order, Report};
use crate::host::{Fault, Link, Outcome, Reply, Request};
use crate::sandbox::engine::{Ending, MAX_DEPTH, MethodSetup, RunSetup};
use crate::spec::Delivery;
use crate::{Limits, Spec};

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

    pub fn run(&mut self, setup: RunSetup, host: &mut dyn Link) -> io::Result<Ending> {
        // JSON can spell one byte with six.
        let most = setup
            .limits
            .result_size
            .max(setup.limits.log_size)
            .saturating_mul(6)
            .saturating_add(1 << 20);
        let methods = setup.methods.clone();
        wire::send(&mut self.input, &Order::Run(setup.into()))?;
        // The method of each call that has no answer yet, and of each table that is open.
        let mut calls = HashMap::new();
        let mut rows_of = HashMap::new();
        loop {
            let input = &mut self.input;
            match wire::receive(&mut self.output, most)? {
                Report::Start(id, request) => {
                    let method = match &request {
                        Request::Call { method, .. } => methods.get(*method),
                        Request::Next { rows, .. } => rows_of.get(rows).copied(),
                        Request::Close { rows } | Request::Summarize { rows, .. } => {
                            rows_of.remove(rows)
                        }
                    };
                    if let (Request::Call { .. }, Some(method)) = (&request, method)
                        && matches!(method.delivery, Delivery::Rows | Delivery::Stream)
                    {
                        rows_of.insert(id, method);
                    }
                    let answer = host.start(id, request);
                    if answer.is_none() {
                        calls.insert(id, method);
                    }
                    wire::send(input, &answer.map(|outcome| portable(outcome, method)))
                }
                Report::Wait(until) => {
                    let answer = host.wait(until);
                    let answer = answer
                        .map(|(id, outcome)| (id, portable(outcome, calls.remove(&id).flatten())));
                    wire::send(input, &answer)
                }
                Report::Now => wire::send(input, &host.now()),
                Report::Log(line) => wire::send(input, &host.log(line)),
                Report::Mark(number) => {
                    host.mark(number);
                    wire::send(input, &())
                }
                Report::Doubt(terms) => {
                    host.doubt(terms);
                    wire::send(input, &())
                }
                Report::Ended(ending) => return Ok(*ending),
            }?;
        }
    }
}

/// Refuses here what the engine would refuse, and the worker's JSON parser would choke on first.
fn portable(outcome: Outcome, method: Option<&MethodSetup>) -> Outcome {
    let values = match &outcome {
        Ok(Reply::Value(value)) => std::slice::from_ref(value),
        Ok(Reply::Batch(batch)) => &batch.cells,
        _ => &[],
    };
    if let Some(method) = method
        && values.iter().any(|value| is_deeper(value, MAX_DEPTH))
    {
        let why = format!("result nests more than {MAX_DEPTH} deep");
        return Err(Fault::of_result(&method.name, method.is_write, &why));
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
