//! The way out of an error, as data, so that each front end can word it in its own terms.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a user can do about an [`Error`](crate::Error).
///
/// `Display` names the library's items. A command would name its flags, and a page its buttons.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "action", content = "of", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Remedy {
    /// Raise this limit.
    Raise(Setting),
    /// Give or change this setting.
    Set(Setting),
    /// Resume the run with a higher limit. Starting it afresh would repeat its writes.
    RaiseAndResume {
        /// The limit.
        setting: Setting,
        /// The run's id.
        run: String,
    },
    /// Look at the list of runs.
    ListRuns,
    /// Look at the run with this id.
    ShowRun(String),
    /// Approve or deny the run with this id.
    Decide(String),
    /// Resume the run with this id.
    Resume(String),
    /// Say what became of a write of the run with this id.
    Resolve(String),
    /// Start a worker for the run with this id.
    StartWorker(String),
    /// Have a model revise the saved script.
    ReviseScript,
    /// Review a change of the API, and then put today's types in the script's header.
    AcceptTypes,
    /// Look at the API's types.
    ShowTypes,
    /// Look at the list of schedules.
    ListSchedules,
    /// Sign in to an MCP server, in a browser.
    SignIn,
    /// Give a table the name that a script knows it by.
    NameTable {
        /// The method that the script calls.
        name: String,
        /// The method of a table that fits the script.
        table: String,
    },
}

/// Something that a [`Remedy`] asks its user to change. `Display` gives its name in the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Setting {
    /// A run's time limit.
    Time,
    /// A run's memory limit.
    Memory,
    /// A run's stack limit.
    Stack,
    /// The limit on a script's length.
    ScriptSize,
    /// The limit on a script's nesting.
    ScriptDepth,
    /// The limit on a run's calls.
    Calls,
    /// The limit on calls that wait for an answer.
    CallsInFlight,
    /// The limit on what a script logs.
    LogSize,
    /// The limit on a result's size.
    ResultSize,
    /// The limit on a model's replies to one request.
    MaxTurns,
    /// How long a model is waited for.
    ModelTimeout,
    /// A server's memory for all scripts together.
    MemoryBudget,
    /// Where scripts run.
    Isolation,
    /// The permission to write.
    AllowWrites,
    /// The permission to send data to a remote source.
    Trusted,
    /// A script's `input`.
    Input,
    /// Which call of a run is meant.
    Call,
    /// The API's shape.
    Spec,
    /// An OpenAPI server's address.
    BaseUrl,
    /// A text file's encoding.
    Encoding,
    /// What stands between a text table's cells.
    Delimiter,
    /// The line of a table's header.
    HeaderRow,
    /// Which stored values a term stands for.
    Glossary,
    /// What an OpenAPI source signs in with.
    Credentials,
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Time => "Limits::time",
            Self::Memory => "Limits::memory",
            Self::Stack => "Limits::stack",
            Self::ScriptSize => "Limits::script_size",
            Self::ScriptDepth => "Limits::script_depth",
            Self::Calls => "Limits::calls",
            Self::CallsInFlight => "Limits::calls_in_flight",
            Self::LogSize => "Limits::log_size",
            Self::ResultSize => "Limits::result_size",
            Self::MaxTurns => "Author::max_turns",
            Self::ModelTimeout => "Remote::timeout",
            Self::MemoryBudget => "Server::memory_budget",
            Self::Isolation => "Isolation::Process",
            Self::AllowWrites => "Runner::allow_writes",
            Self::Trusted => "Live::trusted",
            Self::Input => "Runner::run_with",
            Self::Call => "the `call` of Journal::resolve",
            Self::Spec => "the `spec` of Cluster::runner",
            Self::BaseUrl => "OpenApi::base_url",
            Self::Encoding => "Reading::encoding",
            Self::Delimiter => "Reading::delimiter",
            Self::HeaderRow => "Reading::header_row",
            Self::Glossary => "Runner::glossary",
            Self::Credentials => "OpenApi::bearer, basic, api_key or oauth, or OpenApi::anonymous if a proxy adds them",
        })
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Raise(setting) => write!(f, "to allow more, raise {setting}"),
            Self::Set(setting) => write!(f, "use {setting}"),
            Self::RaiseAndResume { setting, run } => write!(
                f,
                "running it again would repeat its writes, so raise {setting} and give run {run} to Runner::resume"
            ),
            Self::ListRuns => f.write_str("Journal::runs lists them"),
            Self::ShowRun(_) => f.write_str("Journal::run shows it"),
            Self::Decide(_) => f.write_str("use Runner::approve or Journal::deny"),
            Self::Resume(_) => f.write_str("Runner::resume carries it on"),
            Self::Resolve(_) => f.write_str("then say so with Journal::resolve"),
            Self::StartWorker(_) => f.write_str("start one with Cluster::work"),
            Self::ReviseScript => f.write_str("Brief::revise has a model revise it"),
            Self::AcceptTypes => {
                f.write_str("review the script, and then save what Sandbox::accept_types gives")
            }
            Self::ShowTypes => f.write_str("Spec::typescript lists them"),
            Self::ListSchedules => f.write_str("Cluster::schedules lists them"),
            Self::SignIn => f.write_str(
                "sign in with Mcp::browser and Mcp::keep_tokens, or give a token with Mcp::header",
            ),
            Self::NameTable { name, table } => {
                write!(f, "api.{table} fits the script, and Data::table can name its file {name:?}")
            }
        }
    }
}
