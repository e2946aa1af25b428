//! Notices a script that gives up on a write after a timer, and makes the same write again.
//!
//! A timer cancels nothing, so both would take effect.

use std::collections::HashMap;

use super::Guard;
use crate::host::Fault;
use crate::{ApiCall, Effect, ErrorKind, WriteOutcome};

/// The writes that were unanswered when a timer fired.
#[derive(Default)]
pub(super) struct Outwaited {
    /// Their ids, by their text.
    writes: HashMap<String, u64>,
    /// Requests below this id have been looked at.
    next_id: u64,
}

impl Guard {
    pub(super) fn note_timer(&mut self) {
        let log = self.log.lock();
        let next_id = self.outwaited.next_id;
        for &id in self.pending.keys().rev().take_while(|&&id| id >= next_id) {
            let call = log.state().calls.get(&id).map(|it| &it.record.call);
            if let Some(write) = call.filter(|call| call.effect != Effect::Read) {
                self.outwaited.writes.insert(write.text(), id);
            }
            self.outwaited.next_id = self.outwaited.next_id.max(id + 1);
        }
    }

    /// Fails if the first is still unanswered. Once it has been applied, a second may be meant, and only warns.
    pub(super) fn check_repeat(&self, id: u64, write: &ApiCall) -> Result<(), Fault> {
        let Some(&first) = self.outwaited.writes.get(&write.text()).filter(|&&first| first < id)
        else {
            return Ok(());
        };
        let name = &write.method;
        if self.pending.contains_key(&first) {
            let message = format!(
                "api.{name} was not called again: the same write is still unanswered, and a timer does not cancel it; wait for writes without a timeout"
            );
            return Err(Fault::new(ErrorKind::Denied, message));
        }
        let outcome = self.log.lock().state().calls.get(&first).and_then(|it| it.record.outcome);
        if outcome == Some(WriteOutcome::Applied) {
            self.dispatcher.record().context.warn(format!(
                "the script repeated a call of api.{name} that had outlasted a timer and then succeeded; if that was a retry, it has happened twice"
            ));
        }
        Ok(())
    }
}
