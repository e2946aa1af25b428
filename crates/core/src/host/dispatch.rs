//! Validates a run's calls, and runs them side by side within its limits. It has no source of its
//! own: the mock or the guard gives it the work.
//!
//! Every call starts on the sandbox's thread, in the order in which the script made it, and runs
//! there until it must wait. So a synchronous method never blocks the async runtime.

use std::collections::{HashMap, VecDeque};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt};
use serde_json::Value;
use tokio::runtime::Handle;

use super::backend::panicked;
use super::record::InFlight;
use super::{Fault, Outcome, Record, Reply, Work, validate};
use crate::limits::Limit;
use crate::source::{Arguments, Batch, Groups, Output, Rows, Summary};
use crate::spec::Delivery;
use crate::{Effect, ErrorKind, Limits, Spec};

/// How often a wait looks up to see whether the run was cancelled.
const PULSE: Duration = Duration::from_millis(50);

/// Where a run's time comes from.
#[derive(Clone, Copy, Debug)]
pub enum Clock {
    Real,
    /// Milliseconds since 1970. It jumps over every wait.
    Virtual(f64),
}

enum Done {
    Output(Output),
    /// The id of the call that gave the rows, their next batch, and the rest.
    Batch(u64, Batch, Rows),
    Groups(Groups),
}

struct Task {
    id: u64,
    method: usize,
    work: BoxFuture<'static, Result<Done, Fault>>,
}

pub struct Dispatcher {
    spec: Spec,
    limits: Limits,
    record: Arc<Record>,
    clock: Clock,
    runtime: Handle,
    /// Calls that wait their turn. One keeps its turn until the script takes its answer, which bounds what piles up.
    waiting: VecDeque<Task>,
    /// Calls that had waited, and were answered as soon as they started.
    answered: VecDeque<(u64, Outcome)>,
    sender: mpsc::Sender<(u64, Result<Done, Fault>)>,
    receiver: mpsc::Receiver<(u64, Result<Done, Fault>)>,
    /// Rows that the script may read on, with their method.
    open: HashMap<u64, (usize, Rows)>,
    calls: usize,
    logged: usize,
}

impl Dispatcher {
    /// Needs to be in a tokio runtime, on which calls that must wait go on.
    pub fn new(spec: Spec, limits: Limits, clock: Clock, record: Arc<Record>) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            spec,
            limits,
            record,
            clock,
            runtime: Handle::current(),
            waiting: VecDeque::new(),
            answered: VecDeque::new(),
            sender,
            receiver,
            open: HashMap::new(),
            calls: 0,
            logged: 0,
        }
    }

    pub fn record(&self) -> &Arc<Record> {
        &self.record
    }

    /// The fault of a call that comes after the deadline.
    pub fn out_of_time(&self) -> Fault {
        self.limit(Limit::Time)
    }

    fn limit(&self, limit: Limit) -> Fault {
        self.limits.reached(limit).into()
    }

    /// Counts a call, names its arguments and checks them against their schema.
    pub fn validate(&mut self, method: usize, given: Vec<Vec<Value>>) -> Result<Arguments, Fault> {
        if self.record.is_closed() {
            return Err(self.out_of_time());
        }
        self.count_call();
        if self.calls > self.limits.calls {
            return Err(self.limit(Limit::Calls));
        }
        if method >= self.spec.methods().len() {
            return Err(Fault::new(ErrorKind::Argument, "there is no such method"));
        }
        validate::arguments(&self.spec, method, given).map_err(|breach| {
            if breach.shape {
                self.record.transcript().misshapen.get_or_insert_with(|| breach.message.clone());
            }
            Fault::new(ErrorKind::Argument, breach.message)
        })
    }

    /// For a call that is replayed, and so not validated.
    pub fn count_call(&mut self) {
        self.calls += 1;
    }

    pub fn uncount_call(&mut self) {
        self.calls = self.calls.saturating_sub(1);
    }

    /// A saved function runs inside the sandbox, which only wants its input back once that is validated.
    pub fn answer_if_function(&self, method: usize, arguments: &mut Arguments) -> Option<Outcome> {
        self.spec.method(method).javascript.as_ref()?;
        Some(Ok(Reply::Value(arguments.remove("input").unwrap_or_default())))
    }

    /// Starts a call. An answer that is not ready comes from [`wait`](Self::wait).
    pub fn start(&mut self, id: u64, method: usize, work: Work) -> Option<Outcome> {
        let work = work.map(|done| done.map(Done::Output)).boxed();
        self.schedule(Task { id, method, work })
    }

    /// Starts on the next batch of the rows that the call `rows` gave. Null is their end.
    pub fn next_batch(
        &mut self,
        id: u64,
        rows: u64,
        columns: Option<Vec<String>>,
    ) -> Option<Outcome> {
        let Some((method, mut stream)) = self.open.remove(&rows) else {
            return Some(Ok(Reply::Value(Value::Null)));
        };
        if let Some(columns) = columns {
            stream = stream.only(columns);
        }
        let spec = self.spec.clone();
        let work = async move {
            let next = AssertUnwindSafe(stream.next()).catch_unwind().await;
            match next.unwrap_or_else(|panic| Some(Err(panicked(&*panic)))) {
                Some(Ok(batch)) => Ok(Done::Batch(rows, batch, stream)),
                Some(Err(error)) => Err(Fault::of_call(spec.method(method), error)),
                None => Ok(Done::Output(Output::Value(Value::Null))),
            }
        };
        self.schedule(Task { id, method, work: work.boxed() })
    }

    /// Starts on the summary of those rows, which uses them up.
    pub fn summarize(&mut self, id: u64, rows: u64, wanted: &Value) -> Option<Outcome> {
        let Some((method, stream)) = self.open.remove(&rows) else {
            return Some(Err(Fault::new(ErrorKind::Argument, "these rows have been read")));
        };
        let spec = self.spec.clone();
        let summary = Summary::read(wanted, &self.limits).and_then(|summary| {
            let row = spec.method(method).row();
            row.map_or(Ok(()), |row| summary.expect_fit(row, spec.types())).map(|()| summary)
        });
        let summary = match summary {
            Ok(summary) => summary,
            Err(why) => {
                let message = format!("api.{}: {why}", spec.method(method).name());
                self.record.transcript().misshapen.get_or_insert_with(|| message.clone());
                return Some(Err(Fault::new(ErrorKind::Argument, message)));
            }
        };
        let work = async move {
            let groups = AssertUnwindSafe(stream.summarize(summary)).catch_unwind().await;
            let groups = groups.unwrap_or_else(|panic| Err(panicked(&*panic)));
            groups.map(Done::Groups).map_err(|error| Fault::of_call(spec.method(method), error))
        };
        self.schedule(Task { id, method, work: work.boxed() })
    }

    pub fn close_rows(&mut self, rows: u64) -> Outcome {
        self.open.remove(&rows);
        Ok(Reply::Value(Value::Null))
    }

    /// Lets the script read on in rows that an earlier process opened.
    pub fn reopen_rows(&mut self, id: u64, method: usize, rows: Rows) {
        self.open.insert(id, (method, rows));
    }

    /// Answers a call that was refused before it started.
    pub fn refuse(&mut self, id: u64, mut fault: Fault) -> Outcome {
        if let Some(cause) = fault.0.cause.take().filter(|_| !self.record.hides_causes) {
            self.record.transcript().causes.insert(id, cause);
        }
        Err(fault)
    }

    pub fn is_idle(&self) -> bool {
        self.turns_taken() == 0 && self.waiting.is_empty()
    }

    fn turns_taken(&self) -> usize {
        self.record.transcript().in_flight.len() + self.answered.len()
    }

    fn has_a_free_turn(&self) -> bool {
        self.turns_taken() < self.limits.concurrency.max(1)
    }

    fn schedule(&mut self, task: Task) -> Option<Outcome> {
        // The script is blocked on a synchronous call, so that one needs no turn.
        if self.spec.method(task.method).delivery == Delivery::Value {
            return self.run(task);
        }
        if self.turns_taken() + self.waiting.len() >= self.limits.calls_in_flight {
            return Some(Err(self.limit(Limit::CallsInFlight)));
        }
        if self.waiting.is_empty() && self.has_a_free_turn() {
            return self.run(task);
        }
        self.waiting.push_back(task);
        None
    }

    fn start_waiting_calls(&mut self) {
        while self.has_a_free_turn()
            && !self.answered.iter().any(|(_, outcome)| is_fatal(outcome))
            && let Some(task) = self.waiting.pop_front()
        {
            let id = task.id;
            if let Some(outcome) = self.run(task) {
                self.answered.push_back((id, outcome));
            }
        }
    }

    fn run(&mut self, Task { id, method, mut work }: Task) -> Option<Outcome> {
        let is_write = self.spec.method(method).effect != Effect::Read;
        let under_way = if is_write { self.record.begin_write() } else { None };
        if self.record.is_closed() {
            return Some(Err(self.out_of_time()));
        }
        let at_once = {
            let _in_runtime = self.runtime.enter();
            (&mut work).now_or_never()
        };
        if let Some(done) = at_once {
            return Some(self.deliver(id, method, done));
        }
        let mut transcript = self.record.transcript();
        if self.record.is_closed() && !is_write {
            return Some(Err(self.out_of_time()));
        }
        let sender = self.sender.clone();
        // A write outlives a run that is cancelled, but not for ever.
        let patience = self.limits.time.saturating_add(crate::sandbox::WRITE_GRACE);
        let task = self.runtime.spawn(async move {
            if let Ok(done) = tokio::time::timeout(patience, work).await {
                drop(under_way);
                _ = sender.send((id, done));
            }
        });
        transcript.in_flight.insert(id, InFlight { method, task: task.abort_handle() });
        None
    }

    fn deliver(&mut self, id: u64, method: usize, done: Result<Done, Fault>) -> Outcome {
        match done {
            Ok(Done::Output(Output::Rows(_))) if self.open.len() >= self.limits.calls_in_flight => {
                Err(self.limit(Limit::CallsInFlight))
            }
            Ok(Done::Output(Output::Rows(rows))) => {
                self.open.insert(id, (method, rows));
                Ok(Reply::Value(id.into()))
            }
            Ok(Done::Output(Output::Value(value))) => Ok(Reply::Value(value)),
            Ok(Done::Output(Output::Document(document))) => Ok(Reply::Document(document)),
            Ok(Done::Groups(groups)) => Ok(Reply::Groups(groups)),
            Ok(Done::Batch(call, batch, rest)) => {
                self.open.insert(call, (method, rest));
                Ok(Reply::Batch(batch))
            }
            Err(fault) => self.refuse(id, fault),
        }
    }

    fn receive(&mut self, until: Option<Instant>) -> Option<(u64, Result<Done, Fault>)> {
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

    /// As [`Link::wait`](super::Link::wait).
    pub fn wait(&mut self, until: Option<f64>) -> Option<(u64, Outcome)> {
        let (id, outcome) = match self.answered.pop_front() {
            Some(answered) => answered,
            None => self.wait_for_task(until)?,
        };
        if !is_fatal(&outcome) {
            self.start_waiting_calls();
        }
        Some((id, outcome))
    }

    fn wait_for_task(&mut self, until: Option<f64>) -> Option<(u64, Outcome)> {
        let is_idle = self.is_idle();
        let until = match (&mut self.clock, until) {
            (Clock::Virtual(now), Some(until)) if is_idle => {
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
        let (id, done) = self.receive(until)?;
        let method = self.record.transcript().in_flight.swap_remove(&id)?.method;
        Some((id, self.deliver(id, method, done)))
    }

    /// As [`Link::wind_down`](super::Link::wind_down).
    pub fn wind_down(&mut self) {
        let unsent = std::mem::take(&mut self.waiting).len();
        if unsent > 0 {
            let warning = format!("{unsent} calls were waiting their turn and were never made");
            self.record.transcript().warnings.push(warning);
        }
        while self.has_a_write_in_flight()
            && let Some((id, _)) = self.receive(None)
        {
            self.record.transcript().in_flight.swap_remove(&id);
        }
    }

    fn has_a_write_in_flight(&self) -> bool {
        let is_write = |call: &InFlight| self.spec.method(call.method).effect != Effect::Read;
        self.record.transcript().in_flight.values().any(is_write)
    }

    /// Milliseconds since 1970.
    pub fn now(&mut self) -> f64 {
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

    pub fn log(&mut self, line: String) -> Result<(), Fault> {
        // An empty line costs the host its header.
        self.logged += line.len().max(size_of::<String>());
        if self.logged > self.limits.log_size {
            return Err(self.limit(Limit::LogSize));
        }
        self.record.transcript().logs.push(line);
        Ok(())
    }
}

fn is_fatal(outcome: &Outcome) -> bool {
    outcome.as_ref().is_err_and(Fault::is_fatal)
}
