//! What a dry run does with a call that would wait: it notes it for the plan, and answers in its place.

use futures_util::{FutureExt, TryFutureExt};
use serde_json::Value;

use super::Guard;
use crate::host::{Outcome, attempt};
use crate::source::{Batch, Call, Output};
use crate::text::clip;
use crate::{ApiCall, ApiError, lock};

impl Guard {
    /// The answer is the `preview` of a source that gives one, and otherwise made up.
    pub(super) fn plan(
        &mut self,
        id: u64,
        index: usize,
        call: ApiCall,
        preview: Option<Call>,
    ) -> Option<Outcome> {
        let answer = match preview {
            Some(preview) => self.previewed(&call, preview),
            None => self.made_up(id, index, &call),
        };
        lock(&self.findings).plan.push(call);
        self.dispatcher.start(id, index, attempt(&self.settings.spec, index, answer))
    }

    fn previewed(&self, call: &ApiCall, preview: Call) -> Call {
        let context = self.dispatcher.record().context.clone();
        context.note_preview();
        // It stays in the plan, since a script that catches the error makes the call again.
        let shown = clip(&call.text(), 200);
        let warn = move |error: &ApiError| {
            context.warn(format!("{shown} would fail: {}", error.message()))
        };
        preview.inspect_err(warn).boxed()
    }

    fn made_up(&mut self, id: u64, index: usize, call: &ApiCall) -> Call {
        let made_up = self.made_up_answer(id, index, &call.args);
        if self.log.lock().state().begin.undoes.is_none() {
            self.note_made_up(call, &made_up);
        }
        let output = match (self.settings.spec.method(index).row(), made_up) {
            (Some(_), Value::Array(rows)) => Output::Rows(Batch::of(rows).into()),
            (_, value) => Output::Value(value),
        };
        Box::pin(async { Ok(output) })
    }

    pub(super) fn made_up_answer(&self, id: u64, index: usize, args: &[Value]) -> Value {
        let seed = self.log.lock().state().begin.seed.wrapping_add(id);
        crate::mock::stand_in(&self.settings.spec, index, args, seed)
    }
}
