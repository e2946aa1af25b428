//! What is done for a small model.

mod agreement;
mod oracle;
mod queries;
mod scripts;
mod unconstrained;

use std::sync::{Arc, Mutex};

use serde_json::Value;
use standin::model::{Alternative, Constraint, Fit, Message, Model, Protocol, Reply, Request};
use standin::{Answer, Assistant, Author, Live, Mock, Runner};

/// Offers those of its replies that a request's constraint lets through, letter by letter.
#[derive(Clone)]
struct Constrained {
    replies: Vec<Alternative>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Constrained {
    fn offering(replies: &[(&str, f64)]) -> Self {
        let replies = replies.iter().map(|(text, chance)| Alternative::new(*text, *chance));
        Self { replies: replies.collect(), requests: Arc::default() }
    }

    fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The last message of its first request.
    fn question(&self) -> String {
        match self.requests()[0].messages.last() {
            Some(Message::User(text)) => text.clone(),
            other => panic!("{other:?}"),
        }
    }

    fn assistant(&self, live: &Live) -> Assistant {
        let author = Author::new(self.clone(), Mock::generated(live.spec().clone())).max_turns(2);
        Assistant::new(author, Runner::new(live.clone()))
    }

    async fn ask(&self, live: &Live) -> Answer {
        let answer = self.assistant(live).ask("What is it?").await;
        answer.unwrap_or_else(|it| panic!("{:?}: {}", self.replies, it.message().expose()))
    }
}

impl Model for Constrained {
    async fn reply(&self, request: &Request) -> standin::Result<Reply> {
        self.requests.lock().unwrap().push(request.clone());
        let is_allowed = |reply: &&Alternative| {
            let constraint = request.constraint.as_ref();
            constraint.is_some_and(|it| stop(it, &reply.text) == (Fit::Whole, &*reply.text))
        };
        let allowed: Vec<_> = self.replies.iter().filter(is_allowed).cloned().collect();
        let mut reply = Reply::text(allowed.first().map_or("", |it| &it.text));
        reply.alternatives = allowed;
        Ok(reply)
    }

    fn protocol(&self) -> Protocol {
        Protocol::Prefill
    }

    fn follows_constraints(&self) -> bool {
        true
    }
}

/// The first start of `text` that is whole or wrong, or else all of it.
fn stop<'t>(constraint: &Constraint, text: &'t str) -> (Fit, &'t str) {
    let starts = text.char_indices().map(|(at, letter)| &text[..at + letter.len_utf8()]);
    let mut fits = starts.map(|start| (constraint.fit(start), start));
    fits.find(|(fit, _)| *fit != Fit::Start).unwrap_or((Fit::Start, text))
}

/// The constraint of the first request about this API.
async fn constraint_of(live: &Live) -> Constraint {
    let model = Constrained::offering(&[]);
    model.assistant(live).ask("What is it?").await.unwrap_err();
    model.requests()[0].constraint.clone().unwrap()
}

/// The answer when a model is certain of this query and this form.
async fn value_of(live: &Live, query: &str, form: &str) -> Value {
    let model = Constrained::offering(&[(query, 1.0), (&format!(" {form}."), 1.0)]);
    let run = model.ask(live).await.run;
    assert!(run.unmatched().expose().is_empty(), "{query}: {:?}", run.warnings().expose());
    run.into_value().expose()
}
