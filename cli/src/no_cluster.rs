//! What stands for `cluster.rs` in a build without Temporal.

use std::process::ExitCode;

use standin::{Error, ErrorKind, Result, Runner};

use crate::args::batch::Batch;
use crate::args::cluster::{Schedule, Worker};
use crate::output::Output;
use crate::sources::Api;

fn lacking<T>() -> Result<T> {
    Err(Error::new(
        ErrorKind::Config,
        "this build has no workers; install it with `--features temporal`",
    ))
}

pub async fn runner(_: &Api) -> Result<Runner> {
    lacking()
}

pub async fn worker(_: Worker) -> Result<ExitCode> {
    lacking()
}

pub async fn batch(_: Batch, _: &Output) -> Result<ExitCode> {
    lacking()
}

pub async fn schedule(_: Schedule, _: &Output) -> Result<ExitCode> {
    lacking()
}
