//! Queues runs whose script only a worker checks: those of a batch, and those of a schedule.

use serde_json::Value;

use crate::journal::entry::{Begin, Order, now};
use crate::journal::{Log, blocking};
use crate::{Error, Result, Runner, Script, queue};

fn begin(runner: &Runner, script: &Script, input: Option<&Value>) -> Begin {
    let script = if input.is_some() { script.clone().taking_input() } else { script.clone() };
    Begin::new(runner, &script, input)
}

pub(crate) async fn enqueue(
    runner: &Runner,
    script: &Script,
    input: Option<&Value>,
) -> Result<String> {
    let log = Log::new(begin(runner, script, input), runner.journal.clone(), false);
    queue::hand_over(runner, &log.open(), queue::order_of(runner)).await
}

/// A run that has yet to begin, as text.
pub(super) fn template(runner: &Runner, script: &Script, input: Option<&Value>) -> String {
    serde_json::json!((begin(runner, script, input), queue::order_of(runner))).to_string()
}

/// Queues a template under this id, unless that has been done.
pub(super) async fn enqueue_template(runner: &Runner, template: &str, id: &str) -> Result<()> {
    let (begin, order): (Begin, Order) =
        serde_json::from_str(template).map_err(|_| Error::config("a schedule is damaged"))?;
    let database = runner.own_journal()?.database()?.clone();
    let wanted = id.to_owned();
    if blocking(move || database.summary(&wanted)).await?.is_some() {
        return queue::wake_a_worker(runner, id).await;
    }
    let begin = Begin { time: now(), seed: fastrand::u64(..), ..begin };
    let mut log = Log::new(begin, runner.journal.clone(), false);
    log.id = id.into();
    queue::hand_over(runner, &log.open(), order).await.map(drop)
}
