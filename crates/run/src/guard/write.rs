//! A write between its two entries in the journal: its intent, and its outcome.

use std::sync::{Arc, Weak};

use serde_json::Value;
use serde_json::value::to_raw_value;

use crate::events::Listeners;
use crate::host::{Fault, Outcome, Record, Reply, Work};
use crate::journal::OpenRun;
use crate::journal::entry::{Entry, now};
use crate::source::Output;
use crate::{Error, ErrorKind, RunEvent, WriteOutcome};

pub(super) struct Write {
    pub id: u64,
    /// A stuck sandbox must not keep its run claimed. A write that is under way does.
    pub run: Weak<OpenRun>,
    pub record: Arc<Record>,
    pub out_of_time: Fault,
    /// For the first write of an execution.
    pub announce_to: Option<Listeners>,
}

impl Write {
    /// The dispatcher starts it on the sandbox's thread, so storing its intent may block.
    pub async fn make(self, work: Work) -> Result<Output, Fault> {
        let id = self.id;
        let Some(run) = self.run.upgrade() else { return Err(self.out_of_time) };
        let stored_id = run.log().lock().store_intent(id).map_err(|error| {
            let message = format!("a write was not sent: {}", error.problem().expose());
            Fault::new(error.kind(), message)
        })?;
        if let Some((listeners, run)) = self.announce_to.zip(stored_id) {
            listeners.tell(RunEvent::Recorded { run });
        }
        // The journal may have been slow, and past its deadline a run sends nothing.
        if self.record.is_closed() {
            _ = run.log().lock().store_running(not_sent(id));
            return Err(self.out_of_time);
        }
        let (outcome, withheld): (Outcome, _) = match work.await {
            // Its intent stands alone, which is what an unknown outcome is in the journal.
            Err(fault) if fault.0.write == Some(WriteOutcome::Unknown) => return Err(fault),
            // The source could take no more calls. Once it can, the run is resumed from this one.
            Err(fault)
                if fault.0.write == Some(WriteOutcome::NotSent)
                    && fault.0.kind == ErrorKind::Source =>
            {
                run.with(move |log| log.store_running(not_sent(id))).await.map_err(not_recorded)?;
                return Err(fault);
            }
            Err(mut fault) => {
                let withheld = fault.0.result.take();
                (Err(fault), withheld)
            }
            Ok(Output::Value(value)) => (Ok(Reply::Value(value)), None),
            Ok(_) => (Ok(Reply::Value(Value::Null)), None),
        };
        let settled = Entry::Settled {
            call: id,
            outcome: to_raw_value(&outcome).unwrap_or_default(),
            withheld,
            remembered: self.record.context.take_remembered(),
        };
        run.with(move |log| log.store_running(settled)).await.map_err(not_recorded)?;
        match outcome? {
            Reply::Value(value) => Ok(Output::Value(value)),
            _ => Ok(Output::Value(Value::Null)),
        }
    }
}

/// Takes an intent back, so that the write is sent if the run is resumed.
fn not_sent(call: u64) -> Entry {
    Entry::Resolved { call, applied: false, result: None, by: "standin".into(), time: now() }
}

fn not_recorded(error: Error) -> Fault {
    let why = error.problem().expose();
    Fault::new(
        ErrorKind::UnknownOutcome,
        format!("a write was answered, and that could not be recorded: {why}"),
    )
}
