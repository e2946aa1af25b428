//! What one run may use.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Remedy, Setting};

const MB: usize = 1 << 20;

/// What one run may use. Going past a limit gives a `limit` error that names it.
///
/// ```
/// let mut limits = standin::Limits::default();
/// limits.time = std::time::Duration::from_secs(5);
/// limits.memory = 64 << 20;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Limits {
    /// From start to end, waiting included. 60 seconds.
    pub time: Duration,
    /// Bytes for the script's values and for their copies on the way to the host. 1024 MB.
    pub memory: usize,
    /// Bytes of call stack, at most 16 MB. 4 MB, which is several thousand calls deep.
    pub stack: usize,
    /// Bytes of source. 512 KB.
    pub script_size: usize,
    /// Levels of nesting in the source; each link of a chain such as `a + b + c` is one. 500.
    pub script_depth: usize,
    /// Calls of the API. 100,000.
    pub calls: usize,
    /// Calls that run side by side; the others wait their turn, which is no error. 16.
    pub concurrency: usize,
    /// Calls that are started and not yet answered. 10,000.
    pub calls_in_flight: usize,
    /// Bytes of `console` output. 4 MB.
    pub log_size: usize,
    /// Bytes of the result, or of one call's arguments, as JSON. 128 MB.
    pub result_size: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(60),
            memory: 1024 * MB,
            stack: 4 * MB,
            script_size: MB / 2,
            script_depth: 500,
            calls: 100_000,
            concurrency: 16,
            calls_in_flight: 10_000,
            log_size: 4 * MB,
            result_size: 128 * MB,
        }
    }
}

/// A limit that was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Time,
    Memory,
    Stack,
    ScriptSize,
    ScriptDepth,
    Calls,
    CallsInFlight,
    LogSize,
    ResultSize,
}

impl Limits {
    /// What happened, and the setting that allows more.
    pub(crate) fn reached(&self, limit: Limit) -> Error {
        let (setting, what) = match limit {
            Limit::Time => (Setting::Time, format!("ran for more than {:?}", self.time)),
            Limit::Memory => {
                (Setting::Memory, format!("needs more than {} of memory", size(self.memory)))
            }
            Limit::Stack => (
                Setting::Stack,
                format!("overflowed its {} stack, perhaps by endless recursion", size(self.stack)),
            ),
            Limit::ScriptSize => {
                (Setting::ScriptSize, format!("is longer than {}", size(self.script_size)))
            }
            Limit::ScriptDepth => {
                (Setting::ScriptDepth, format!("nests more than {} deep", self.script_depth))
            }
            Limit::Calls => (Setting::Calls, format!("made more than {} calls", self.calls)),
            Limit::CallsInFlight => (
                Setting::CallsInFlight,
                format!("had more than {} calls in flight", self.calls_in_flight),
            ),
            Limit::LogSize => {
                (Setting::LogSize, format!("logged more than {}", size(self.log_size)))
            }
            Limit::ResultSize => (
                Setting::ResultSize,
                format!("sent out a value of more than {}", size(self.result_size)),
            ),
        };
        Error::new(ErrorKind::Limit, format!("the script {what}"))
            .with_remedy(Remedy::Raise(setting))
    }
}

fn size(bytes: usize) -> String {
    match bytes {
        MB.. => format!("{} MB", bytes / MB),
        1024.. => format!("{} KB", bytes / 1024),
        _ => format!("{bytes} bytes"),
    }
}
