//! The work on one request, whatever the model's protocol.

use std::time::Instant;

use serde_json::Value;
use tracing::Instrument;
use tracing::field::Empty;

use super::{Author, AuthorEvent, Earlier, Toolbox};
use crate::model::{Model, Protocol, Reply, Request, Usage};
use crate::{Draft, Error, ErrorKind, Remedy, Result, Script, Setting};

/// What a model's work on a request ends in.
pub enum Written {
    Script(Box<Script>),
    /// Only in a conversation.
    Words {
        words: String,
        warnings: Vec<String>,
        /// The texts of the request that later turns must hide too.
        hidden: Vec<String>,
    },
}

pub(super) struct Assignment<'a> {
    pub author: &'a Author,
    pub tools: Toolbox,
    pub usage: Usage,
    /// What the user should know of the model's server.
    pub notes: Vec<String>,
    /// The last script that the model wrote.
    pub draft: Option<Draft>,
}

impl Assignment<'_> {
    pub async fn run(&mut self) -> Result<Written> {
        if self.tools.brief.request.trim().is_empty() && self.tools.brief.previous.is_none() {
            return Err(Error::new(
                ErrorKind::Config,
                "the request is empty; say what the script should do",
            ));
        }
        let protocol = self.author.model.protocol();
        let written = match self.run_as(protocol).await {
            // The server has turned out to lack tools.
            Err(_) if self.author.model.protocol() != protocol => {
                self.run_as(self.author.model.protocol()).await
            }
            done => done,
        };
        let mut written = written.map_err(|error| {
            error.with_draft(self.draft.take()).with_output(Vec::new(), self.notes.clone())
        })?;
        if let Written::Script(script) = &mut written {
            script.doubts.append(&mut self.notes);
            **script = self.restored(std::mem::take(script)).await;
        }
        Ok(written)
    }

    async fn run_as(&mut self, protocol: Protocol) -> Result<Written> {
        match protocol {
            Protocol::Prefill => Ok(Written::Script(self.draft().await?.into())),
            _ => self.converse(protocol == Protocol::Tools).await,
        }
    }

    pub async fn ask(&mut self, request: &Request) -> Result<Reply> {
        let author = self.author;
        let start = Instant::now();
        self.tools.tell(|| AuthorEvent::Asking {
            turn: self.usage.turns as usize + 1,
            request: request.clone(),
        });
        let span = tracing::info_span!(
            "chat",
            gen_ai.operation.name = "chat",
            gen_ai.request.model = author.model.name(),
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
        );
        let mut reply = author.model.reply(request).instrument(span.clone()).await?;
        span.record("gen_ai.usage.input_tokens", reply.usage.input_tokens);
        span.record("gen_ai.usage.output_tokens", reply.usage.output_tokens);
        reply.usage.settle(start.elapsed(), author.prices);
        self.usage += reply.usage;
        self.notes.extend(reply.warning.clone().filter(|_| self.notes.is_empty()));
        self.tools.tell(|| AuthorEvent::Replied { reply: reply.clone() });
        Ok(reply)
    }

    /// What the opening templates are given, with what is wrong with the script that is to be replaced.
    pub async fn values(&self, tools: bool) -> Result<Value> {
        let mut values = self.tools.values(tools);
        if let Some(previous) =
            self.tools.brief.previous.as_ref().filter(|_| self.tools.brief.failure.is_none())
        {
            let report = self.tools.gate.examine(super::Step::Test, previous.code()).await?;
            values["problems"] = report.errors.iter().map(ToString::to_string).collect();
        }
        Ok(values)
    }

    /// The latest turns of the conversation that fit in `budget` bytes.
    pub fn history(&self, mut budget: usize) -> &[Earlier] {
        let all = self.tools.brief.history.as_deref().unwrap_or_default();
        let fits = |turn: &&Earlier| {
            budget
                .checked_sub(serde_json::json!(turn).to_string().len())
                .map(|left| budget = left)
                .is_some()
        };
        &all[all.len() - all.iter().rev().take_while(fits).count()..]
    }

    pub fn give_up(&self, problem: &str) -> Error {
        let turns = self.author.max_turns;
        let message = format!(
            "the model committed nothing that passes in {turns} turn(s), and the last problem was: {}. Reword the request, or use a stronger model",
            problem.trim_end_matches('.')
        );
        Error::new(ErrorKind::Model, message).with_remedy(Remedy::Raise(Setting::MaxTurns))
    }

    /// Remembers a script that was not committed, for the user to mend if no other is.
    pub async fn keep_draft(&mut self, code: &str, problem: &str) {
        let code = self.tools.gate.unescaped(code.into()).await;
        let code = self.tools.gate.restored(&crate::script::unfenced(&code)).await;
        self.draft = Some(Draft::new(code, problem.into()));
    }
}
