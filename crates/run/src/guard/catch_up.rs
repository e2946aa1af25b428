//! The guard while its script catches up with the journal, and at the moment when it has.

use serde_json::Value;

use super::policy::{Hold, Verdict};
use super::replay::{Diverged, Replay};
use super::{Guard, stop};
use crate::host::{Outcome, Reply, Request};
use crate::journal::WriteAnswer;
use crate::source::Call;
use crate::{ApiError, Error, ErrorKind, lock};

impl Guard {
    /// The replay, while there is any of it left.
    pub(super) fn replay(&mut self) -> Option<&mut Replay> {
        if let Some(replay) = self.replay.take_if(|it| it.steps.is_empty() && !self.is_stopped) {
            self.take_up_unanswered(replay);
        }
        self.replay.as_mut()
    }

    pub(super) fn start_replayed(&mut self, id: u64, request: Request) -> Option<Outcome> {
        let mut call = None;
        let mut is_table = false;
        if let Request::Call { method, arguments } = &request {
            self.dispatcher.count_call();
            call = Some(self.describe(*method, arguments));
            is_table = self.settings.spec.method(*method).row().is_some();
        }
        match self.replay.as_mut()?.start(id, request, call.as_ref(), is_table) {
            Ok(outcome) => outcome,
            Err(Diverged) => {
                self.diverge();
                Some(Err(stop()))
            }
        }
    }

    fn take_up_unanswered(&mut self, Replay { open, tables, .. }: Replay) {
        for (id, table) in tables.into_iter().filter(|(id, _)| !open.contains_key(id)) {
            let method = table.method;
            let call = self.read_again(id, method, table.arguments.clone());
            let call = call.unwrap_or_else(|error| Box::pin(async { Err(error) }));
            self.dispatcher.reopen_rows(id, method, table.rest(call));
        }
        for (id, request) in open {
            let outcome = match self.recorded_answer(id, &request) {
                Some(outcome) => Some(outcome),
                None => {
                    // It was counted when it was replayed.
                    if matches!(request, Request::Call { .. }) {
                        self.dispatcher.uncount_call();
                    }
                    self.admit(id, request)
                }
            };
            let is_fatal = matches!(&outcome, Some(Err(fault)) if fault.is_fatal());
            self.ready.extend(outcome.map(|it| (id, it)));
            self.resumed.insert(id);
            if is_fatal {
                break;
            }
        }
    }

    /// The call that gave a table which the script was half-way through. The rules may have changed since.
    fn read_again(
        &mut self,
        id: u64,
        index: usize,
        given: Vec<Vec<Value>>,
    ) -> Result<Call, ApiError> {
        let method = self.settings.spec.method(index);
        let may_go = match self.verdict(index) {
            Verdict::Go | Verdict::Wait(Hold::MayLeak) => true,
            Verdict::Wait(_) => self.log.lock().state().is_approved(id),
            Verdict::Deny => false,
        };
        if !may_go {
            let message = format!("api.{} was not read on: a rule now forbids that", method.name());
            return Err(ApiError::fatal(Error::new(ErrorKind::Denied, message)));
        }
        let arguments = crate::host::validate::arguments(&self.settings.spec, index, given)
            .map_err(|breach| ApiError::fatal(Error::new(ErrorKind::Drift, breach.message)))?;
        let context = &self.dispatcher.record().context;
        self.settings.policy.routes[index].prepare(method, arguments, context, None)
    }

    /// The answer of a write that the journal has. Such a write is never sent again.
    fn recorded_answer(&self, id: u64, request: &Request) -> Option<Outcome> {
        let Request::Call { method, arguments } = request else { return None };
        let answer = self.log.lock().state().write_answer(id)?;
        Some(match answer {
            WriteAnswer::Known(outcome) => outcome,
            WriteAnswer::Lost => {
                let args = self.describe(*method, arguments).args;
                Ok(Reply::Value(self.made_up_answer(id, *method, &args)))
            }
        })
    }

    pub(super) fn diverge(&mut self) {
        lock(&self.findings).diverged = true;
        self.is_stopped = true;
    }
}
