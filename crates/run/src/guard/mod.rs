//! The one door to the real API. Every call of a real run passes it, in this order:
//!
//! ```text
//! script ─► replay ─► validate ─► policy ─► approval ─► journal ─► hooks, cache ─► Source
//! ```
//!
//! A source is private to [`Route`], and only this module can call one.

mod cache;
mod catch_up;
mod hooks;
mod made_up;
mod plan;
mod policy;
mod reads;
mod repeats;
mod replay;
mod route;
mod survey;
mod unfinished;
mod write;

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, Weak};

use futures_util::FutureExt;
use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::to_raw_value;

pub(crate) use cache::Cache;
pub(crate) use hooks::{After, Before};
use policy::Verdict;
pub(crate) use policy::{Approver, Hold, Policy};
pub use policy::{Decision, Rule};
pub use reads::ReadResult;
pub(crate) use reads::Reads;
use replay::{Diverged, Replay};
pub(crate) use route::{Notice, Route, SourceId};
pub(crate) use survey::Survey;
pub(crate) use unfinished::UnfinishedRuns;
use write::Write;

use crate::events::Listeners;
use crate::host::{Dispatcher, Fault, Link, Outcome, Request, attempt};
use crate::journal::entry::{Entry, Step, now};
use crate::journal::{OpenRun, SharedLog};
use crate::source::Call;
use crate::{ApiCall, Effect, Error, ErrorKind, Spec, Unmatched, lock};

/// What the guard has to tell once the script has stopped.
#[derive(Default)]
pub(crate) struct Findings {
    /// The calls that it paused at.
    pub held: Vec<HeldCall>,
    /// Whether the script did not do what the journal says that it did.
    pub diverged: bool,
    /// The terms that a write would have rested on.
    pub held_for: Vec<Unmatched>,
    /// In a dry run: the calls that were not made, and the readings of the clock.
    pub plan: Vec<ApiCall>,
    pub clock: Vec<(f64, u64)>,
    pub remembered_for_plan: IndexMap<String, String>,
    /// There if the runner keeps them.
    pub reads: Option<Reads>,
}

#[derive(Clone)]
pub(crate) struct HeldCall {
    pub id: u64,
    pub call: ApiCall,
    pub hold: Hold,
}

/// Methods that an approver has let through for the rest of a run.
#[derive(Clone, Default)]
pub(crate) struct ApprovedMethods {
    pub methods: HashSet<String>,
    pub by: String,
}

pub(crate) struct GuardSettings {
    pub spec: Spec,
    pub policy: Policy,
    pub is_dry: bool,
    pub keeps_reads: bool,
    /// Whether a call that must wait has anyone or anything to wait for.
    pub can_wait: bool,
    pub approved: ApprovedMethods,
    /// There if the runner refuses to repeat their writes.
    pub unfinished: Option<UnfinishedRuns>,
    pub listeners: Listeners,
    pub span: tracing::Span,
}

/// It lives on the sandbox's thread, so it may block on the log.
pub(crate) struct Guard {
    settings: GuardSettings,
    dispatcher: Dispatcher,
    run: Weak<OpenRun>,
    log: SharedLog,
    findings: Arc<Mutex<Findings>>,
    /// None once the script has caught up with the journal.
    replay: Option<Replay>,
    /// What the clock read in the dry run whose plan this run follows.
    planned_clock: VecDeque<(f64, u64)>,
    /// How far the real clock is ahead of the plan's.
    ahead: f64,
    /// The requests that the script waits for, with the method of each call.
    pending: IndexMap<u64, Option<usize>>,
    held: Vec<HeldCall>,
    /// Answers to requests from before a pause.
    ready: VecDeque<(u64, Outcome)>,
    /// Those requests. They are answered before any timer, which is long overdue.
    resumed: HashSet<u64>,
    outwaited: repeats::Outwaited,
    made_up: made_up::MadeUp,
    /// The terms of `means` that have matched nothing so far.
    doubts: Vec<Unmatched>,
    has_written: bool,
    is_stopped: bool,
}

fn stop() -> Fault {
    Fault::new(ErrorKind::Paused, "the run stops here")
}

impl Guard {
    /// `tape` is what the script and its host have said to each other so far.
    pub fn new(
        settings: GuardSettings,
        dispatcher: Dispatcher,
        run: &Arc<OpenRun>,
        tape: Vec<Step>,
        planned_clock: Vec<(f64, u64)>,
        findings: Arc<Mutex<Findings>>,
    ) -> Self {
        // No source is asked again for what is replayed, so none would warn again.
        for step in &tape {
            if let Step::Answer { warnings, .. } = step {
                dispatcher.record().context.restore(warnings);
            }
        }
        Self {
            settings,
            dispatcher,
            run: Arc::downgrade(run),
            log: run.log().clone(),
            findings,
            replay: Some(Replay::new(tape.into())),
            planned_clock: planned_clock.into(),
            ahead: 0.0,
            pending: IndexMap::new(),
            held: Vec::new(),
            ready: VecDeque::new(),
            resumed: HashSet::new(),
            outwaited: Default::default(),
            made_up: Default::default(),
            doubts: Vec::new(),
            has_written: false,
            is_stopped: false,
        }
    }

    /// A call as people and the journal see it.
    fn describe(&self, method: usize, given: &[Vec<Value>]) -> ApiCall {
        let count = given.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1);
        let args = given[..count].iter().map(|it| it.first().cloned().unwrap_or_default());
        ApiCall::positional(self.settings.spec.method(method), args.collect())
    }

    /// Starts a request that is not replayed, if it may go.
    fn admit(&mut self, id: u64, request: Request) -> Option<Outcome> {
        match request {
            Request::Call { method, arguments } => self
                .admit_call(id, method, arguments)
                .unwrap_or_else(|fault| Some(self.dispatcher.refuse(id, fault))),
            // Evidence has whole rows.
            Request::Next { rows, columns } => {
                self.dispatcher.next_batch(id, rows, columns.filter(|_| !self.settings.keeps_reads))
            }
            Request::Summarize { rows, summary } => self.dispatcher.summarize(id, rows, &summary),
            Request::Close { rows } => Some(self.dispatcher.close_rows(rows)),
        }
    }

    fn admit_call(
        &mut self,
        id: u64,
        index: usize,
        given: Vec<Vec<Value>>,
    ) -> Result<Option<Outcome>, Fault> {
        let spec = self.settings.spec.clone();
        let method = spec.method(index);
        let is_write = method.effect != Effect::Read;
        let verdict = self.verdict(index);
        let shown = (is_write || verdict != Verdict::Go).then(|| self.describe(index, &given));
        if let Some(write) = shown.as_ref().filter(|it| it.effect != Effect::Read) {
            self.check_repeat(id, write)?;
            if let Some(unfinished) = &mut self.settings.unfinished {
                unfinished.expect_new(write, self.log.id())?;
            }
        }
        let mut arguments = self.dispatcher.validate(index, given)?;
        if let Some(input) = self.dispatcher.answer_if_function(index, &mut arguments) {
            return Ok(Some(input));
        }
        let key = is_write.then(|| format!("{}-{id}", self.log.id()));
        let context = &self.dispatcher.record().context;
        let route = &self.settings.policy.routes[index];
        let is_previewed = self.settings.is_dry && is_write && route.can_preview();
        let prepared = match is_previewed {
            true => route.prepare_preview(arguments, context),
            false => route.prepare(method, arguments, context, key.clone()),
        };
        let call = prepared.map_err(|error| Fault::of_call(method, error))?;
        let denied = |why: &str| {
            Error::new(ErrorKind::Denied, format!("api.{} was not called: {why}", method.name()))
        };
        let is_approved =
            |hold, call: &ApiCall| !self.settings.is_dry && self.is_approved(id, call, hold);
        let verdict = match (verdict, &shown) {
            (Verdict::Wait(hold), Some(call)) if is_approved(hold, call) => Verdict::Go,
            _ => verdict,
        };
        let is_planned = || self.log.lock().state().calls.get(&id).is_some_and(|it| it.is_planned);
        if let Some(key) = key.filter(|_| is_planned()) {
            context.note_planned_write(key);
        }
        if verdict == Verdict::Wait(Hold::Unmatched) {
            lock(&self.findings).held_for = self.open_doubts();
        }
        match (verdict, shown) {
            (Verdict::Go, _) => {}
            (Verdict::Wait(_), Some(shown)) if self.settings.is_dry => {
                return Ok(self.plan(id, index, shown, is_previewed.then_some(call)));
            }
            (Verdict::Wait(hold), Some(call)) if self.settings.can_wait => {
                self.held.push(HeldCall { id, call, hold });
                return Ok(None);
            }
            (Verdict::Wait(hold), _) => {
                let error = denied(&format!("there is no one to ask, and {}", hold.why()));
                return Err(error.with_remedy(hold.remedy()).into());
            }
            (Verdict::Deny, _) => return Err(denied("a rule denies it").into()),
        }
        Ok(self.send(id, index, call))
    }

    fn verdict(&self, index: usize) -> Verdict {
        let GuardSettings { spec, policy, is_dry, .. } = &self.settings;
        // A saved function has no route: the calls that it makes are judged.
        let Some(route) = policy.routes.get(index) else { return Verdict::Go };
        let method = spec.method(index);
        let follows_a_plan = || *is_dry || self.log.lock().state().approved_plan().is_some();
        match policy.verdict(route, method) {
            Verdict::Deny => Verdict::Deny,
            _ if method.effect != Effect::Read && !self.open_doubts().is_empty() => {
                Verdict::Wait(Hold::Unmatched)
            }
            Verdict::Go if method.effect != Effect::Read && follows_a_plan() => {
                Verdict::Wait(Hold::NotPlanned)
            }
            verdict => verdict,
        }
    }

    /// The unmatched terms that no person has accepted.
    fn open_doubts(&self) -> Vec<Unmatched> {
        let is_open = |it: &&Unmatched| !self.log.lock().state().accepted_terms.contains(&it.term);
        self.doubts.iter().filter(is_open).cloned().collect()
    }

    /// Whether a person has agreed to this call. If that was to a plan or to its method, it is noted now.
    fn is_approved(&self, id: u64, call: &ApiCall, hold: Hold) -> bool {
        let mut log = self.log.lock();
        if log.state().is_approved(id) {
            return true;
        }
        let ApprovedMethods { methods, by } = &self.settings.approved;
        let (by, planned) = match log.state().unused_in_plan(call) {
            Some((by, index)) => (by.to_owned(), Some(index)),
            None if methods.contains(&call.method) && hold != Hold::Unmatched => (by.clone(), None),
            None => return false,
        };
        log.push(Entry::Approved { call: id, by, time: now(), planned });
        true
    }

    fn send(&mut self, id: u64, index: usize, call: Call) -> Option<Outcome> {
        let GuardSettings { spec, listeners, span, .. } = &self.settings;
        let method = spec.method(index);
        let work = listeners.observe_errors(method, attempt(spec, index, call));
        let mut work = listeners.observe(method, work, span);
        if method.effect != Effect::Read {
            let write = Write {
                id,
                run: self.run.clone(),
                record: self.dispatcher.record().clone(),
                out_of_time: self.dispatcher.out_of_time(),
                announce_to: (!self.has_written).then(|| listeners.clone()),
            };
            self.has_written = true;
            work = write.make(work).boxed();
        }
        self.dispatcher.start(id, index, work)
    }

    /// Notes a request that is not replayed.
    fn tape_request(&self, id: u64, request: &Request) {
        let mut log = self.log.lock();
        match request {
            Request::Call { method, arguments } => {
                let describe = || self.describe(*method, arguments);
                let own = self.settings.spec.method(*method);
                // The audit trail needs these, whether or not there is a tape.
                if own.effect != Effect::Read && own.javascript.is_none() {
                    return log.push(Entry::Step(Step::Call { id, call: describe() }));
                }
                log.tape(|| {
                    let call = describe();
                    let size = call.text().len();
                    (Step::Call { id, call }, size)
                });
            }
            &Request::Next { rows, .. } => log.tape(|| (Step::Next { id, rows }, 0)),
            Request::Summarize { rows, summary } => log.tape(|| {
                let step = Step::Summarize { id, rows: *rows, summary: summary.clone() };
                (step, crate::events::size(summary))
            }),
            &Request::Close { rows } => log.tape(|| (Step::Close { id, rows }, 0)),
        }
    }

    /// Notes an answer that the script is about to get.
    fn deliver(&mut self, id: u64, outcome: &Outcome, at_once: bool) {
        self.resumed.remove(&id);
        if self.settings.keeps_reads {
            lock(&self.findings).reads.get_or_insert_default().note_answer(id, outcome);
        }
        if let Some(Some(method)) = self.pending.shift_remove(&id) {
            self.settings.policy.hear(method);
        }
        if matches!(outcome, Err(fault) if fault.is_fatal()) {
            self.is_stopped = true;
        } else if self.replay.is_none() {
            let context = &self.dispatcher.record().context;
            self.log.lock().tape(|| {
                let outcome = to_raw_value(outcome).unwrap_or_default();
                let warnings = context.take_changes();
                let remembered = context.take_remembered();
                let kept: usize = remembered.iter().map(|(key, text)| key.len() + text.len()).sum();
                let size = outcome.get().len() + kept;
                (Step::Answer { id, outcome, at_once, warnings, remembered }, size)
            });
        }
    }

    fn next_answer(&mut self, until: Option<f64>) -> Option<(u64, Outcome)> {
        match self.replay().map(Replay::wait) {
            Some(Ok(answer)) => return answer,
            Some(Err(Diverged)) => self.diverge(),
            None if !self.ready.is_empty() => return self.ready.pop_front(),
            None if self.held.is_empty() || !self.dispatcher.is_idle() => {
                // A timer must not let the script give up on a call that waits for a person.
                let until = until.filter(|_| self.held.is_empty() && self.resumed.is_empty());
                let answer = self.dispatcher.wait(until.map(|it| it + self.ahead));
                if answer.is_none() && until.is_some() && !self.dispatcher.record().is_closed() {
                    self.log.lock().tape(|| (Step::Timer, 0));
                }
                return answer;
            }
            None => lock(&self.findings).held = self.held.clone(),
        }
        self.halt()
    }

    /// Fails the latest request, which is the one that a blocked script waits for.
    fn halt(&mut self) -> Option<(u64, Outcome)> {
        Some((*self.pending.last()?.0, Err(stop())))
    }

    /// What the clock read at this point of the dry run.
    fn next_planned_reading(&mut self) -> Option<f64> {
        let (now, times) = self.planned_clock.pop_front()?;
        if times > 1 {
            self.planned_clock.push_front((now, times - 1));
        }
        Some(now)
    }
}

impl Link for Guard {
    fn start(&mut self, id: u64, request: Request) -> Option<Outcome> {
        let method = match request {
            Request::Call { method, .. } => Some(method),
            _ => None,
        };
        // Only a worker that has been taken over would name a method that is not there.
        if self.is_stopped || method.is_some_and(|it| it >= self.settings.spec.methods().len()) {
            return Some(Err(stop()));
        }
        self.pending.insert(id, method);
        if self.settings.keeps_reads {
            self.keep_request(id, &request);
        }
        let outcome = if self.replay().is_some() {
            self.start_replayed(id, request)
        } else {
            self.tape_request(id, &request);
            self.admit(id, request)
        };
        outcome.inspect(|outcome| self.deliver(id, outcome, true))
    }

    fn wait(&mut self, until: Option<f64>) -> Option<(u64, Outcome)> {
        let answer = if self.is_stopped { self.halt() } else { self.next_answer(until) };
        match &answer {
            Some((id, outcome)) => self.deliver(*id, outcome, false),
            None => self.note_timer(),
        }
        answer
    }

    fn wind_down(&mut self) {
        if self.replay.as_ref().is_some_and(|it| !it.steps.is_empty()) {
            self.diverge();
        }
        self.dispatcher.wind_down();
    }

    fn now(&mut self) -> f64 {
        let real = self.dispatcher.now().floor();
        let planned = self.next_planned_reading();
        let now = match self.replay().map(Replay::now) {
            Some(Ok(now)) => return now,
            Some(Err(Diverged)) => {
                self.diverge();
                return real;
            }
            None => planned.unwrap_or(real),
        };
        self.ahead = real - now;
        self.log.lock().tape(|| (Step::Now(now, 1), 0));
        if self.settings.is_dry {
            let clock = &mut lock(&self.findings).clock;
            match clock.last_mut() {
                Some((last, times)) if *last == now => *times += 1,
                _ => clock.push((now, 1)),
            }
        }
        now
    }

    fn log(&mut self, line: String) -> Result<(), Fault> {
        self.dispatcher.log(line)
    }

    fn doubt(&mut self, mut terms: Vec<Unmatched>) {
        terms.retain(|it| !it.is_declared_in(&self.settings.spec));
        self.doubts = terms;
    }

    fn mark(&mut self, call: u64) {
        let is_replayed = self.replay.as_ref().is_some_and(|it| !it.steps.is_empty());
        if !is_replayed && !self.settings.is_dry {
            self.log.lock().push(Entry::Reversing { call });
        }
    }
}
