//! What a real run tells listeners and traces. None of it is a value.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt};
use serde_json::Value;
use tracing::Instrument;

use crate::host::{Answer, Arguments, Backend, Call, Fault};
use crate::{Effect, ErrorKind, Spec};

/// Something that happened in a real run. It holds no values, though which calls are made depends on them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RunEvent {
    /// The script has passed its check, and starts.
    Started,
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

type Listener = dyn Fn(&RunEvent) + Send + Sync;

/// With a count of about how many bytes the API has answered.
#[derive(Clone, Default)]
pub(super) struct Listeners(pub Vec<Arc<Listener>>, pub Option<Arc<AtomicU64>>);

impl Listeners {
    pub fn tell(&self, event: RunEvent) {
        self.0.iter().for_each(|listener| listener(&event));
    }

    pub fn observe(
        &self,
        spec: &Spec,
        inner: Arc<dyn Backend>,
        span: &tracing::Span,
    ) -> Arc<dyn Backend> {
        if self.0.is_empty() && span.is_disabled() {
            return inner;
        }
        Arc::new(Observed {
            spec: spec.clone(),
            inner,
            listeners: self.clone(),
            span: span.clone(),
        })
    }
}

struct Observed {
    spec: Spec,
    inner: Arc<dyn Backend>,
    listeners: Listeners,
    span: tracing::Span,
}

impl Backend for Observed {
    fn call(&self, index: usize, arguments: Arguments) -> Result<Call, Fault> {
        let (call, listeners) = (self.inner.call(index, arguments)?, self.listeners.clone());
        let (method, effect) =
            (self.spec.method(index).name.clone(), self.spec.method(index).effect);
        let span = tracing::info_span!(parent: &self.span, "execute_tool", gen_ai.operation.name = "execute_tool", gen_ai.tool.name = method);
        let observed = async move {
            let start = Instant::now();
            listeners.tell(RunEvent::Calling { method: method.clone(), effect });
            let answer = call.await;
            listeners.tell(RunEvent::Called { method, ok: answer.is_ok(), time: start.elapsed() });
            match listeners.1 {
                Some(meter) => answer.map(|answer| metered(answer, meter)),
                None => answer,
            }
        };
        Ok(Box::pin(observed.instrument(span)))
    }
}

fn metered(answer: Answer, meter: Arc<AtomicU64>) -> Answer {
    let add = move |bytes: usize| _ = meter.fetch_add(bytes as u64, Ordering::Relaxed);
    match answer {
        Answer::Value(value) => (add(size(&value)), Answer::Value(value)).1,
        Answer::Rows(rows) => Answer::Rows(
            rows.inspect_ok(move |batch| {
                let keys =
                    batch.columns.iter().map(|name| name.len() + 3).cycle().take(batch.cells.len());
                add(batch.cells.iter().map(size).chain(keys).sum());
            })
            .boxed(),
        ),
    }
}

/// About its length as JSON.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 3,
        Value::Array(items) => items.iter().map(size).sum::<usize>() + 2,
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| key.len() + 3 + size(it)).sum::<usize>() + 2
        }
        _ => 5,
    }
}
