//! The messages of one request's loop, kept within a budget.
//!
//! Providers sign or encrypt a reply's reasoning, and tie it to all that came before it. So the
//! messages only ever grow. To make room they start again, with no earlier reply among them and a
//! recap of the latest steps in plain text.

use serde::Serialize;
use serde_json::json;

use super::{Prompts, Step};
use crate::Result;
use crate::model::{Message, Reply};
use crate::text::clip;

/// Bytes below which a shorter recap would free too little to matter.
const SMALLEST_RECAP: usize = 1024;

/// Bytes of reasoning that count as one. Encrypted, a single reply's can be as long as the whole budget.
const REASONING_DISCOUNT: usize = 4;

/// One thing that a reply asked for, and what it was told.
#[derive(Serialize)]
pub(super) struct Attempt {
    /// The id of its call, unless it was in the reply's text.
    #[serde(skip)]
    pub id: Option<String>,
    /// None if it could not be acted on.
    pub tool: Option<Step>,
    pub code: String,
    pub answer: String,
}

impl Attempt {
    fn message(&self) -> Message {
        match &self.id {
            Some(id) => Message::Tool { id: id.clone(), text: self.answer.clone() },
            None => Message::User(self.answer.clone()),
        }
    }
}

pub(super) struct Transcript {
    /// It ends with the request.
    opening: Vec<Message>,
    recap: Vec<Attempt>,
    /// The replies since the recap.
    replies: Vec<(Reply, Vec<Attempt>)>,
    budget: usize,
    /// Cleared once the server has failed on earlier replies.
    replays: bool,
}

fn bytes(value: &impl Serialize) -> usize {
    json!(value).to_string().len()
}

impl Transcript {
    pub fn new(opening: Vec<Message>, budget: usize) -> Self {
        Self { opening, recap: Vec::new(), replies: Vec::new(), budget, replays: true }
    }

    pub fn messages(&self, prompts: &Prompts, tools: bool) -> Result<Vec<Message>> {
        let mut messages = self.opening.clone();
        if !self.recap.is_empty()
            && let Some(Message::User(request)) = messages.last_mut()
        {
            let values = json!({ "request": request, "steps": self.recap, "tools": tools });
            *request = prompts.render("recap", &values)?;
        }
        for (reply, attempts) in &self.replies {
            messages.push(Message::Assistant(reply.clone()));
            messages.extend(attempts.iter().map(Attempt::message));
        }
        Ok(messages)
    }

    pub fn push(&mut self, mut reply: Reply, attempts: Vec<Attempt>) {
        // What a model is sent must not depend on how long it took.
        reply.usage = Default::default();
        self.replies.push((reply, attempts));
        if !self.replays || self.size() > self.budget {
            self.start_again();
        }
    }

    /// Starts again with another opening.
    pub fn reopen(&mut self, opening: Vec<Message>) {
        self.opening = opening;
        self.start_again();
    }

    /// After the server could not take the messages: makes them shorter and plainer for good,
    /// and says whether that was possible.
    pub fn shrink(&mut self) -> bool {
        let size = self.size();
        if !self.replies.is_empty() {
            self.budget = size.max(SMALLEST_RECAP).min(self.budget);
        } else if size / 2 >= SMALLEST_RECAP && size / 2 < self.budget {
            self.budget = size / 2;
        } else {
            return false;
        }
        self.replays = false;
        self.start_again();
        true
    }

    fn size(&self) -> usize {
        let exchange = |(reply, attempts): &(Reply, Vec<Attempt>)| {
            let answers: Vec<Message> = attempts.iter().map(Attempt::message).collect();
            let written = bytes(&(&reply.text, &reply.calls));
            let reasoning = reply.original.as_ref().map_or(0, bytes).saturating_sub(written);
            written + reasoning / REASONING_DISCOUNT + bytes(&answers)
        };
        self.recap.iter().map(bytes).chain(self.replies.iter().map(exchange)).sum()
    }

    /// The recap takes half the budget, to leave room to grow, or all of it for the last step alone.
    fn start_again(&mut self) {
        self.recap.extend(self.replies.drain(..).flat_map(|(_, attempts)| attempts));
        while self.recap.len() > 1 && self.size() > self.budget / 2 {
            self.recap.remove(0);
        }
        if let Some(only) = self.recap.first_mut().filter(|only| bytes(only) > self.budget) {
            // A part of a script would be taken for all of it.
            if only.code.len() > self.budget / 2 {
                only.code.clear();
            }
            only.answer = clip(&only.answer, self.budget - only.code.len());
        }
    }
}
