//! What a real run tells listeners and traces. No event holds a value.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use tracing::Instrument;

use crate::host::{Fault, Work};
use crate::source::Output;
use crate::{Effect, ErrorKind, Method, Private, WriteOutcome};

/// Something that happened in a real run. It holds no values, though which calls are made depends on them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RunEvent {
    /// The script has passed its check, and starts.
    Started,
    /// The run is in the journal, and about to write. If its process is stopped, the journal says what it made.
    #[non_exhaustive]
    Recorded {
        /// Its id.
        run: String,
    },
    /// A method is being called.
    #[non_exhaustive]
    Calling {
        /// Its name.
        method: String,
        /// What it does.
        effect: Effect,
    },
    /// It has answered.
    #[non_exhaustive]
    Called {
        /// Its name.
        method: String,
        /// Whether it gave a value.
        ok: bool,
        /// How long it took.
        time: Duration,
    },
    /// The run is over.
    #[non_exhaustive]
    Finished {
        /// Why, if it gave no value.
        error: Option<ErrorKind>,
        /// How long it took.
        time: Duration,
    },
}

/// A method's failure, whether or not the script went on to catch it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CallError {
    /// The method's name.
    pub method: String,
    /// The code that the script sees.
    pub code: String,
    /// The message that the script sees.
    pub message: Private<String>,
    /// What the script does not see, such as the text of a converted error or of a panic.
    pub cause: Private<Option<String>>,
    /// What became of the call, if it was a write.
    pub outcome: Option<WriteOutcome>,
}

type ErrorListener = dyn Fn(&CallError) + Send + Sync;
type Listener = dyn Fn(&RunEvent) + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Listeners {
    all: Vec<Arc<Listener>>,
    pub of_errors: Vec<Arc<ErrorListener>>,
    /// About how many bytes the API has answered.
    pub bytes_read: Option<Arc<AtomicU64>>,
}

impl Listeners {
    pub fn add(&mut self, listener: impl Fn(&RunEvent) + Send + Sync + 'static) {
        self.all.push(Arc::new(listener));
    }

    pub fn tell(&self, event: RunEvent) {
        for listener in &self.all {
            // A listener that fails must not cost a write its record.
            _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| listener(&event)));
        }
    }

    fn tell_error(&self, method: &str, Fault(fault): &Fault) {
        let error = CallError {
            method: method.into(),
            code: fault.code.clone().unwrap_or_default(),
            message: Private::new(fault.message.clone()),
            cause: Private::new(fault.cause.clone()),
            outcome: fault.write,
        };
        for listener in &self.of_errors {
            _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| listener(&error)));
        }
    }

    /// Tells of a call that fails, at once or among its rows.
    pub fn observe_errors(&self, method: &Method, work: Work) -> Work {
        if self.of_errors.is_empty() {
            return work;
        }
        let listeners = self.clone();
        let method = Method::new(method.name(), method.effect());
        Box::pin(async move {
            let output =
                work.await.inspect_err(|fault| listeners.tell_error(method.name(), fault))?;
            let Output::Rows(rows) = output else { return Ok(output) };
            Ok(Output::Rows(rows.observed_by(move |batch| {
                if let Err(error) = batch {
                    listeners.tell_error(method.name(), &Fault::of_call(&method, error.clone()));
                }
            })))
        })
    }

    /// Tells of a call when it starts and when it ends. `run` is the span of its run.
    pub fn observe(&self, method: &Method, work: Work, run: &tracing::Span) -> Work {
        if self.all.is_empty() && self.bytes_read.is_none() && run.is_disabled() {
            return work;
        }
        let listeners = self.clone();
        let effect = method.effect();
        let method = method.name().to_owned();
        let span = tracing::info_span!(parent: run, "execute_tool", gen_ai.operation.name = "execute_tool", gen_ai.tool.name = method);
        let observed = async move {
            let start = Instant::now();
            listeners.tell(RunEvent::Calling { method: method.clone(), effect });
            let output = work.await;
            listeners.tell(RunEvent::Called { method, ok: output.is_ok(), time: start.elapsed() });
            match listeners.bytes_read {
                Some(total) => output.map(|output| counted(output, total)),
                None => output,
            }
        };
        Box::pin(observed.instrument(span))
    }
}

fn counted(output: Output, total: Arc<AtomicU64>) -> Output {
    let add = move |bytes: usize| _ = total.fetch_add(bytes as u64, Ordering::Relaxed);
    match &output {
        Output::Value(value) => add(size(value)),
        Output::Document(document) => add(document.text().len()),
        _ => {}
    }
    let Output::Rows(rows) = output else { return output };
    Output::Rows(rows.observed_by(move |batch| {
        let Ok(batch) = batch else { return };
        let keys = batch.columns.iter().map(|name| name.len() + 3).cycle().take(batch.cells.len());
        add(batch.cells.iter().map(size).chain(keys).sum());
    }))
}

/// About its length as JSON.
pub(crate) fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 3,
        Value::Array(items) => items.iter().map(size).sum::<usize>() + 2,
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| key.len() + 3 + size(it)).sum::<usize>() + 2
        }
        _ => 5,
    }
}
