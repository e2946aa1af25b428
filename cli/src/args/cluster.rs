//! The commands that need workers.

use clap::Args;
use serde_json::Value;

use super::values::{json, positive};
use super::{Running, SandboxFlags};
use crate::sources::Sources;

#[derive(Args)]
pub struct Worker {
    /// The most runs that it carries at once
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = positive)]
    pub runs: usize,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct Schedule {
    /// The schedule's name. With none, they are listed
    #[arg(requires = "change")]
    pub name: Option<String>,
    /// A script's file, or the name of a function that a server has saved. It is copied as it is now
    #[arg(requires = "cron")]
    pub function: Option<String>,
    /// When it runs, such as '0 7 * * MON' (in UTC), 'CRON_TZ=Europe/Berlin 0 7 * * *' or '@every 10m'
    #[arg(long, value_name = "LINE", group = "change", requires = "function")]
    pub cron: Option<String>,
    /// Remove the schedule
    #[arg(long, group = "change", requires = "name")]
    pub remove: bool,
    /// The script's `input`, or @FILE
    #[arg(long, value_name = "JSON", value_parser = json, allow_hyphen_values = true)]
    pub input: Option<Value>,
    #[command(flatten)]
    pub running: Running,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}
