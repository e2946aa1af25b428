//! What a host and a worker say to each other: one JSON value a line, over the worker's stdio.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::prepare::Wanted;
use crate::Limits;
use crate::host::Request;
use crate::meaning::Unmatched;
use crate::sandbox::engine::{Ending, RunSetup};

/// The argument that makes a program a worker.
pub(super) const ARGUMENT: &str = "--standin-worker";
/// A worker's first line. The messages change between releases, so both ends must be of one.
pub(super) const GREETING: &str = concat!("standin worker ", env!("CARGO_PKG_VERSION"));

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Answered with a `Prepared`. With no spec, the last one stands.
    Prepare { spec: Option<Value>, code: String, limits: Limits, wanted: Wanted },
    /// Answered with reports, the last of which is the ending.
    Run(Box<RunSetup>),
}

/// A use of the run's `Link`, which the host answers with that method's result.
#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Start(u64, Request),
    Wait(Option<f64>),
    Now,
    Log(String),
    Mark(u64),
    Doubt(Vec<Unmatched>),
    Ended(Box<Ending>),
}

pub(super) fn send(writer: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    writer.write_all(&line)?;
    writer.flush()
}

/// Reads a message of at most `most` bytes.
pub(super) fn receive<T: DeserializeOwned>(
    reader: &mut impl BufRead,
    most: usize,
) -> io::Result<T> {
    let mut line = Vec::new();
    reader.take(most as u64).read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}
