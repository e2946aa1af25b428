//! Drives runs through random pauses, approvals, failures, limits and crashes.
//!
//! Whatever happens: nobody is paid twice or without consent, the journal agrees with the bank, and
//! a run that has ended for good never changes.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use standin::RunStatus::{self, Failed, Interrupted, Paused, Planned, UnknownOutcome};
use standin::{
    ApiCall, ApiError, CallContext, Effect, ErrorKind, Handler, Journal, Limits, Live, Reason,
    Resolution, RunRecord, Runner, Sandbox, Script, WriteOutcome,
};

use super::storage::Memory;

const PAYEES: u64 = 6;
/// Pays in pairs that are started together, and tries again whenever it is allowed to.
const SCRIPT: &str = "const pay = async (to: number) => {
  for (;;) {
    try { return await api.pay(to); } catch { await api.rate(); }
  }
};
for (const first of [0, 2, 4]) await Promise.all([pay(first), pay(first + 1)]);
return 'done';";

struct Bank {
    rng: fastrand::Rng,
    paid: Vec<u64>,
    consents: HashSet<u64>,
    without_consent: usize,
}

impl Bank {
    fn pay(&mut self, to: u64) -> Result<u64, ApiError> {
        self.without_consent += usize::from(!self.consents.contains(&to));
        let fate = self.rng.u8(..10);
        if fate > 1 {
            self.paid.push(to);
        }
        match fate {
            0 => Err(ApiError::new("busy", "try again")),
            1 | 2 => Err(ApiError::new("http", "no word").with_status(500)),
            _ => Ok(to),
        }
    }
}

struct Trial {
    rng: fastrand::Rng,
    bank: Arc<Mutex<Bank>>,
    store: Memory,
    journal: Journal,
    live: Live,
}

fn payee(call: &ApiCall) -> u64 {
    call.args[0].as_u64().unwrap()
}

fn has_met_a_limit(run: &RunRecord) -> bool {
    matches!(run.error, Some((ErrorKind::Limit, _)))
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let bank = Bank {
            rng: rng.fork(),
            paid: Vec::new(),
            consents: HashSet::new(),
            without_consent: 0,
        };
        let bank = Arc::new(Mutex::new(bank));
        let own = bank.clone();
        let pay = Handler::with_context("pay", Effect::Write, move |to, _: CallContext| {
            std::future::ready(own.lock().unwrap().pay(to))
        });
        let rate = Handler::new("rate", Effect::Read, async |(): ()| Ok(1));
        let store = Memory::default();
        let live = Live::from_handlers([pay, rate]).unwrap();
        Self { rng, bank, journal: Journal::new(store.clone()), store, live }
    }

    /// Another process, which may have a low limit, and may crash.
    fn process(&mut self) -> Runner {
        let mut limits = Limits::default();
        if self.rng.u8(..5) == 0 {
            limits.calls = self.rng.usize(1..8);
        }
        self.store.0.lock().unwrap().appends_left =
            (self.rng.u8(..4) == 0).then(|| self.rng.usize(..5));
        Runner::new(self.live.clone())
            .journal(self.journal.clone())
            .sandbox(Sandbox::new().limits(limits))
    }

    fn consent(&self, payees: impl IntoIterator<Item = u64>) {
        self.bank.lock().unwrap().consents.extend(payees);
    }

    async fn begin(&mut self) -> RunRecord {
        loop {
            let runner = self.process();
            let runner = if self.rng.u8(..4) == 0 { runner.dry_run() } else { runner };
            _ = runner.run(&Script::new(SCRIPT)).await;
            if let Some(run) = self.journal.runs().unwrap().first() {
                return self.journal.run(&run.id).unwrap();
            }
        }
    }

    /// Does what an operator might, whether or not the run's status allows it.
    async fn act(&mut self, run: &RunRecord, earlier: &RunRecord) {
        let id = &run.summary.id;
        let runner = self.process();
        match self.rng.u8(..40) {
            0 => _ = self.journal.deny(id, "Ada"),
            1..3 => {
                self.consent(0..PAYEES);
                _ = runner.allow_writes().resume(id).await;
            }
            3..7 if earlier.revision != run.revision => {
                let error = runner.approve(earlier, "Ada").await.unwrap_err();
                assert!(
                    error.reason() == Some(Reason::Conflict)
                        || error.kind() == ErrorKind::UnknownOutcome
                );
            }
            3..20 => {
                self.consent(run.waiting.iter().map(payee));
                _ = runner.approve(run, "Ada").await;
            }
            20..30 => _ = runner.resume(id).await,
            _ => {
                let unknown = run.calls.iter().find(|it| it.outcome == Some(WriteOutcome::Unknown));
                let was_paid = unknown
                    .is_some_and(|it| self.bank.lock().unwrap().paid.contains(&payee(&it.call)));
                let found = if was_paid {
                    Resolution::Applied(Some(0.into()))
                } else {
                    Resolution::NotApplied
                };
                _ = self.journal.resolve(
                    id,
                    Some(unknown.map_or(u64::MAX, |it| it.id)),
                    found,
                    "Ada",
                );
            }
        }
    }

    fn check(&self, run: &RunRecord) {
        let bank = self.bank.lock().unwrap();
        let paid: HashSet<u64> = bank.paid.iter().copied().collect();
        assert_eq!((paid.len(), bank.without_consent), (bank.paid.len(), 0), "{:?}", bank.paid);
        let made: HashSet<u64> = run.made.iter().map(payee).collect();
        let unknown = run.calls.iter().filter(|it| it.outcome == Some(WriteOutcome::Unknown));
        let unknown: HashSet<u64> = unknown.map(|it| payee(&it.call)).collect();
        assert!(
            made.is_subset(&paid) && paid.is_subset(&(&made | &unknown)),
            "{made:?} {unknown:?} {paid:?}"
        );
        assert_eq!(run.summary.status == UnknownOutcome, !unknown.is_empty());
        assert_eq!(run.summary.status, self.journal.runs().unwrap()[0].status);
        if run.summary.status == RunStatus::Ok {
            assert_eq!((paid.len() as u64, run.value.as_str()), (PAYEES, Some("done")));
        }
    }
}

#[tokio::test]
async fn no_sequence_of_events_pays_twice_or_loses_a_payment() {
    let mut changes = HashSet::new();
    for seed in 0..60 {
        println!("seed {seed}");
        let mut trial = Trial::new(seed);
        let mut run = trial.begin().await;
        let mut earlier = run.clone();
        let mut steps_after_the_end = 0..3;
        for step in 0.. {
            assert!(step < 500, "it is stuck as {:?}", run.summary.status);
            trial.act(&run, &earlier).await;
            let next = trial.journal.run(&run.summary.id).unwrap();
            trial.check(&next);
            changes.insert(format!("{:?}", (run.summary.status, next.summary.status)));
            if matches!(run.summary.status, RunStatus::Ok | Failed) && !has_met_a_limit(&run) {
                assert_eq!(next.revision, run.revision);
                if steps_after_the_end.next().is_none() {
                    break;
                }
            }
            assert!(next.summary.status != Planned || run.summary.status == Planned);
            earlier = std::mem::replace(&mut run, next);
        }
    }
    for change in [
        (Planned, Paused),
        (Paused, RunStatus::Ok),
        (Paused, Failed),
        (Paused, UnknownOutcome),
        (Paused, Interrupted),
        (UnknownOutcome, Interrupted),
        (Interrupted, Paused),
        (Failed, Paused),
    ] {
        assert!(changes.contains(&format!("{change:?}")), "no trial went {change:?}");
    }
}
