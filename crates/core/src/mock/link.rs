//! Joins a script to a mock. Nothing is real, so every valid call goes through.

use std::sync::Arc;

use crate::Spec;
use crate::host::{Backend, Dispatcher, Fault, Link, Outcome, Request, attempt};

pub(super) struct MockLink {
    pub spec: Spec,
    pub backend: Arc<dyn Backend>,
    pub dispatcher: Dispatcher,
}

impl Link for MockLink {
    fn start(&mut self, id: u64, request: Request) -> Option<Outcome> {
        let (method, given) = match request {
            Request::Call { method, arguments } => (method, arguments),
            // The mock's rows stay whole, since they say which fields their schema has.
            Request::Next { rows, .. } => return self.dispatcher.next_batch(id, rows, None),
            Request::Summarize { rows, summary } => {
                return self.dispatcher.summarize(id, rows, &summary);
            }
            Request::Close { rows } => return Some(self.dispatcher.close_rows(rows)),
        };
        let mut arguments = match self.dispatcher.validate(method, given) {
            Ok(arguments) => arguments,
            Err(fault) => return Some(Err(fault)),
        };
        if let Some(input) = self.dispatcher.answer_if_function(method, &mut arguments) {
            return Some(input);
        }
        let context = self.dispatcher.record().context.for_call(0, None);
        match self.backend.prepare(method, arguments, context) {
            Ok(call) => self.dispatcher.start(id, method, attempt(&self.spec, method, call)),
            Err(error) => {
                Some(self.dispatcher.refuse(id, Fault::of_call(self.spec.method(method), error)))
            }
        }
    }

    fn wait(&mut self, until: Option<f64>) -> Option<(u64, Outcome)> {
        self.dispatcher.wait(until)
    }

    fn wind_down(&mut self) {
        self.dispatcher.wind_down();
    }

    fn now(&mut self) -> f64 {
        self.dispatcher.now()
    }

    fn log(&mut self, line: String) -> Result<(), Fault> {
        self.dispatcher.log(line)
    }
}
