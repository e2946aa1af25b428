//! Carries a run's requests to its backend, within the run's limits.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt};
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::record::InFlight;
use super::{Answer, Backend, Batch, Fault, Link, Outcome, Record, Reply, Request, Rows, validate};
use crate::limits::Limit;
use crate::spec::Delivery;
use crate::{ApiError, Effect, ErrorKind, Limits, Spec};

/// How often a wait looks up to see whether the run was cancelled.
const PULSE: Duration = Duration::from_millis(50);

/// Where a run's time comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Clock {
    Real,
    /// Milliseconds since 1970. It jumps over every wait.
    Virtual(f64),
}

enum Done {
    Answer(Answer),
    Batch(u64, Batch, Rows),
}

/// A finished request. It keeps its turn until the script takes it, which bounds what piles up.
struct Finished(u64, Result<Done, Fault>, Option<OwnedSemaphorePermit>);

pub(crate) struct Dispatcher {
    spec: Spec,
    backend: Arc<dyn Backend>,
    limits: Limits,
    record: Arc<Record>,
    clock: Clock,
    runtime: Handle,
    turns: Arc<Semaphore>,
    sender: mpsc::Sender<Finished>,
    receiver: mpsc::Receiver<Finished>,
    /// Rows that the script may read on, with their method.
    open: HashMap<u64, (usize, Rows)>,
    calls: usize,
    logged: usize,
}

impl Dispatcher {
    pub fn new(
        spec: Spec,
        backend: Arc<dyn Backend>,
        limits: Limits,
        clock: Clock,
        record: Arc<Record>,
        runtime: Handle,
    ) -> Self {
        let (sender, receiver) = mpsc::channel();
        let turns = Arc::new(Semaphore::new(limits.concurrency.clamp(1, Semaphore::MAX_PERMITS)));
        let (open, calls, logged) = Default::default();
        Self {
            spec,
            backend,
            limits,
            record,
            clock,
            runtime,
            turns,
            sender,
            receiver,
            open,
            calls,
            logged,
        }
    }

    fn limit(&self, limit: Limit) -> Fault {
        Fault::new(ErrorKind::Limit, self.limits.explain(limit))
    }

    /// Validates a call and makes it ready. Nothing is sent until it is launched.
    pub fn call(&mut self, index: usize, arguments: Vec<Vec<Value>>) -> Result<super::Call, Fault> {
        self.calls += 1;
        if self.calls > self.limits.calls {
            return Err(self.limit(Limit::Calls));
        }
        let mut arguments =
            validate::arguments(&self.spec, index, arguments).map_err(|breach| {
                if breach.shape {
                    self.record
                        .transcript()
                        .misshapen
                        .get_or_insert_with(|| breach.message.clone());
                }
                Fault::new(ErrorKind::Argument, breach.message)
            })?;
        if self.spec.method(index).javascript.is_some() {
            let input = arguments.remove("input").unwrap_or_default();
            return Ok(Box::pin(async { Ok(Answer::Value(input)) }));
        }
        let call = catch_unwind(AssertUnwindSafe(|| self.backend.call(index, arguments)));
        let call = call.unwrap_or_else(|panic| Err(panicked(&*panic)))?;
        let method = self.spec.method(index);
        let (timeout, writes) = (method.timeout, method.effect != Effect::Read);
        if timeout.is_none() && !writes {
            return Ok(call);
        }
        Ok(Box::pin(async move {
            let call = AssertUnwindSafe(call).catch_unwind();
            let done = match timeout {
                Some(timeout) => tokio::time::timeout(timeout, call).await.map_err(|_| timeout),
                None => Ok(call.await),
            };
            let mut fault: Fault = match done {
                Ok(Ok(answer)) => return answer,
                Ok(Err(panic)) => panicked(&*panic),
                Err(timeout) => {
                    ApiError::new("timeout", format!("no answer within {timeout:?}")).into()
                }
            };
            fault.0.kind = if writes { ErrorKind::UnknownOutcome } else { fault.0.kind };
            Err(fault)
        }))
    }

    /// Starts a call that is ready, or passes on why it is not.
    pub fn send(
        &mut self,
        id: u64,
        method: usize,
        call: Result<super::Call, Fault>,
    ) -> Option<Outcome> {
        match call {
            _ if self.record.is_closed() => Some(Err(self.limit(Limit::Time))),
            Ok(call) => self.launch(id, method, call.map(|done| done.map(Done::Answer)).boxed()),
            Err(fault) => Some(self.deliver(id, method, Err(fault))),
        }
    }

    /// Lets the script read on in rows that an earlier process opened.
    pub fn reopen(&mut self, id: u64, method: usize, rows: Rows) {
        self.open.insert(id, (method, rows));
    }

    /// Counts a call that an earlier process made.
    pub fn count_call(&mut self) {
        self.calls += 1;
    }

    pub fn is_idle(&self) -> bool {
        self.record.transcript().in_flight.is_empty()
    }

    /// Runs `work` here for as long as it need not wait, which spares most calls two thread switches.
    fn launch(
        &mut self,
        id: u64,
        method: usize,
        work: BoxFuture<'static, Result<Done, Fault>>,
    ) -> Option<Outcome> {
        let synchronous = self.spec.method(method).delivery == Delivery::Value;
        let mut work = AssertUnwindSafe(super::notes::RUN.scope(self.record.clone(), work).boxed())
            .catch_unwind()
            .map(|done| done.unwrap_or_else(|panic| Err(panicked(&*panic))));
        let turn = self.turns.clone().try_acquire_owned().ok();
        if turn.is_some() || synchronous {
            let runtime = self.runtime.clone();
            let _inside = runtime.enter();
            if let Some(done) = (&mut work).now_or_never() {
                return Some(self.deliver(id, method, done));
            }
        }
        let mut transcript = self.record.transcript();
        if self.record.is_closed() {
            return Some(Err(self.limit(Limit::Time)));
        }
        if transcript.in_flight.len() >= self.limits.calls_in_flight {
            return Some(Err(self.limit(Limit::CallsInFlight)));
        }
        // Asking now, not in the task, keeps the calls in the order in which they were made.
        let mut waiting = Box::pin(self.turns.clone().acquire_owned());
        let turn = turn.or_else(|| (&mut waiting).now_or_never()?.ok());
        let (sender, never) = (self.sender.clone(), self.limit(Limit::Time));
        let task = self.runtime.spawn(async move {
            let turn = match turn {
                Some(turn) => Some(turn),
                None => waiting.await.ok(),
            };
            let done = if turn.is_some() { work.await } else { Err(never) };
            _ = sender.send(Finished(id, done, turn));
        });
        transcript.in_flight.insert(id, InFlight { method, task: task.abort_handle() });
        None
    }

    fn deliver(&mut self, id: u64, method: usize, done: Result<Done, Fault>) -> Outcome {
        match done {
            Ok(Done::Answer(Answer::Value(value))) => Ok(Reply::Value(value)),
            Ok(Done::Answer(Answer::Rows(_))) if self.open.len() >= self.limits.calls_in_flight => {
                Err(self.limit(Limit::CallsInFlight))
            }
            Ok(Done::Answer(Answer::Rows(rows))) => {
                self.open.insert(id, (method, rows));
                Ok(Reply::Value(id.into()))
            }
            Ok(Done::Batch(key, batch, rows)) => {
                self.open.insert(key, (method, rows));
                Ok(Reply::Batch(batch))
            }
            Err(mut fault) => {
                if let Some(cause) = fault.0.cause.take() {
                    self.record.transcript().causes.insert(id, cause);
                }
                Err(fault)
            }
        }
    }

    fn receive(&mut self, until: Option<Instant>) -> Option<Finished> {
        while !self.record.is_closed() {
            let left = until.map_or(PULSE, |until| until.saturating_duration_since(Instant::now()));
            match self.receiver.recv_timeout(left.min(PULSE)) {
                Ok(finished) => return Some(finished),
                Err(_) if left < PULSE => break,
                Err(_) => {}
            }
        }
        None
    }
}

impl Link for Dispatcher {
    fn start(&mut self, id: u64, request: Request) -> Option<Outcome> {
        if self.record.is_closed() {
            return Some(Err(self.limit(Limit::Time)));
        }
        let nothing = Some(Ok(Reply::Value(Value::Null)));
        match request {
            Request::Call { method, .. } if method >= self.spec.methods().len() => {
                Some(Err(super::declare::no_such_method()))
            }
            Request::Call { method, arguments } => {
                let call = self.call(method, arguments);
                self.send(id, method, call)
            }
            Request::Next { rows: key } => {
                let Some((method, mut rows)) = self.open.remove(&key) else { return nothing };
                let work = async move {
                    Ok(match rows.next().await {
                        Some(batch) => Done::Batch(key, batch?, rows),
                        None => Done::Answer(Answer::Value(Value::Null)),
                    })
                };
                self.launch(id, method, work.boxed())
            }
            Request::Close { rows } => {
                self.open.remove(&rows);
                nothing
            }
        }
    }

    fn wait(&mut self, until: Option<f64>) -> Option<(u64, Outcome)> {
        let idle = self.record.transcript().in_flight.is_empty();
        let until = match (&mut self.clock, until) {
            (Clock::Virtual(now), Some(until)) if idle => {
                *now = now.max(until);
                return None;
            }
            // On the mock a call takes no time, so it comes before any timer.
            (Clock::Virtual(_), _) | (_, None) => None,
            (Clock::Real, Some(until)) => {
                let left = Duration::try_from_secs_f64((until - self.now()).max(0.0) / 1000.0);
                left.ok().and_then(|left| Instant::now().checked_add(left))
            }
        };
        let Finished(id, done, _turn) = self.receive(until)?;
        let method = self.record.transcript().in_flight.swap_remove(&id)?.method;
        Some((id, self.deliver(id, method, done)))
    }

    fn wind_down(&mut self) {
        self.turns.close();
        let writing = |this: &Self| {
            let writes = |call: &InFlight| this.spec.method(call.method).effect() != Effect::Read;
            this.record.transcript().in_flight.values().any(writes)
        };
        let mut unsent = 0;
        while writing(self) {
            let Some(Finished(id, _, turn)) = self.receive(None) else { break };
            self.record.transcript().in_flight.swap_remove(&id);
            unsent += usize::from(turn.is_none());
        }
        if unsent > 0 {
            let warning = format!("{unsent} calls were waiting their turn and were never made");
            self.record.transcript().warnings.push(warning);
        }
    }

    fn now(&mut self) -> f64 {
        match &mut self.clock {
            Clock::Real => SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .map_or(0.0, |since| since.as_secs_f64() * 1000.0),
            Clock::Virtual(now) => {
                // A script that spins until the clock moves must end too.
                *now += 1.0 / 64.0;
                *now
            }
        }
    }

    fn log(&mut self, line: String) -> Result<(), Fault> {
        // An empty line costs the host its header.
        self.logged += line.len().max(size_of::<String>());
        if self.logged > self.limits.log_size {
            return Err(self.limit(Limit::LogSize));
        }
        self.record.transcript().logs.push(line);
        Ok(())
    }
}

fn panicked(panic: &(dyn std::any::Any + Send)) -> Fault {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    ApiError::new("panic", "the method panicked").with_cause(text).into()
}
