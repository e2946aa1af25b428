//! The programs that a run has started. Each may have changed any file, which is then no one else's edit.

use jiff::{SignedDuration, Timestamp};

use crate::CallContext;

const COUNT: &str = "programs run";
/// A file system's clock may be this far behind the process's.
const CLOCK_TICK: SignedDuration = SignedDuration::from_millis(20);

/// In a dry run, those that it would have started.
pub(super) fn count(context: &CallContext) -> u64 {
    context.recall(COUNT).and_then(|it| it.parse().ok()).unwrap_or(0)
}

/// Gives the program's number.
pub(super) fn note_start(context: &CallContext) -> u64 {
    let number = count(context);
    context.remember(COUNT, (number + 1).to_string());
    context.remember(format!("start of program {number}"), Timestamp::now().to_string());
    number
}

pub(super) fn note_end(context: &CallContext, number: u64) {
    context.remember(format!("end of program {number}"), Timestamp::now().to_string());
}

pub(super) fn was_one_running(context: &CallContext, time: Timestamp) -> bool {
    let moment = |edge: &str, number: u64| {
        context.recall(&format!("{edge} of program {number}"))?.parse::<Timestamp>().ok()
    };
    (0..count(context)).any(|number| {
        let had_begun =
            moment("start", number).is_some_and(|it| it.duration_since(time) <= CLOCK_TICK);
        had_begun && moment("end", number).is_some_and(|end| time <= end)
    })
}
