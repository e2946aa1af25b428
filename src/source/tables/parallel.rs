//! Work on the parts of a file, on every core.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, mpsc};

use standin_core::lock;

/// More would only wait for the one thread that reads the file.
const MAX_THREADS: usize = 12;
/// Readings that have threads of their own. A script can keep thousands open, and the others do without.
const MAX_READINGS: usize = 16;

static THREADS: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));
static READINGS: AtomicUsize = AtomicUsize::new(0);

struct Reading;

impl Reading {
    fn begin() -> Option<Self> {
        let has_room = READINGS.fetch_add(1, Relaxed) < MAX_READINGS;
        // It is made either way, since dropping it takes the count back.
        Some(Self).filter(|_| has_room && *THREADS > 1)
    }
}

impl Drop for Reading {
    fn drop(&mut self) {
        READINGS.fetch_sub(1, Relaxed);
    }
}

/// Gives `take` the result of `work` for each part, in their order, until it wants no more.
/// Only a few parts are in hand at a time.
pub(super) fn in_order<Part: Send, Done: Send>(
    parts: impl Iterator<Item = Part>,
    work: impl Fn(Part) -> Done + Sync,
    mut take: impl FnMut(Done) -> bool,
) {
    let mut parts = parts.peekable();
    // Most files have one part, and many queries need no more.
    if !parts.next().is_some_and(|first| take(work(first))) || parts.peek().is_none() {
        return;
    }
    let reading = Reading::begin();
    let (sender, receiver) = mpsc::channel::<(Part, mpsc::SyncSender<Done>)>();
    let receiver = Mutex::new(receiver);
    let next_job = || lock(&receiver).recv().ok();
    let worker = || {
        while let Some((part, answer)) = next_job() {
            _ = answer.send(work(part));
        }
    };
    std::thread::scope(|scope| {
        // Moved here, so that the workers end with this closure.
        let sender = sender;
        let start = |_: &usize| std::thread::Builder::new().spawn_scoped(scope, worker).is_ok();
        let workers = (0..*THREADS).filter(|_| reading.is_some()).take_while(start).count();
        if workers == 0 {
            _ = parts.all(|part| take(work(part)));
            return;
        }
        let mut answers = VecDeque::new();
        loop {
            for part in parts.by_ref().take(2 * workers + 1 - answers.len()) {
                let (answer, awaited) = mpsc::sync_channel(1);
                _ = sender.send((part, answer));
                answers.push_back(awaited);
            }
            // An answer is lost only in a panic, which the scope passes on.
            if !answers.pop_front().and_then(|it| it.recv().ok()).is_some_and(&mut take) {
                return;
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::in_order;

    #[test]
    fn results_come_in_order_and_stop_when_no_more_are_wanted() {
        let mut taken = Vec::new();
        in_order(
            0_u64..,
            |part| part * 2,
            |done| {
                taken.push(done);
                taken.len() < 500
            },
        );
        assert_eq!(taken, Vec::from_iter((0..500).map(|it| it * 2)));
    }

    #[test]
    fn a_panic_in_one_part_is_not_taken_for_the_end() {
        let work = |part| assert_ne!(part, 7);
        assert!(std::panic::catch_unwind(|| in_order(0..100, work, |()| true)).is_err());
    }
}
