//! The commands that call a function for each line of a file.

use std::path::PathBuf;

use clap::Args;

use super::values::positive;
use super::{Running, SandboxFlags};
use crate::sources::Sources;

#[derive(Args)]
pub struct Batch {
    /// A script's file, or the name of a function that a server has saved
    pub function: String,
    /// JSON Lines: one `input` a line
    pub inputs: PathBuf,
    /// With workers: wait, and print each run's outcome in place of its id. Without, it always does
    #[arg(long)]
    pub wait: bool,
    /// Add each read and its result to the outcomes
    #[arg(long)]
    pub keep_reads: bool,
    #[command(flatten)]
    pub pace: Pace,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Pace {
    /// The calls that run side by side; with 1, they run in the file's order [default: two for each core]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub runs: Option<usize>,
}

#[derive(Args)]
pub struct Compare {
    /// The function as it was
    pub old: String,
    /// The function as it is to be
    pub new: String,
    /// JSON Lines: one `input` a line
    pub inputs: PathBuf,
    #[command(flatten)]
    pub pace: Pace,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}
