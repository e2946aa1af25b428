//! The work on one request, whatever the model's protocol.

use std::time::Instant;

use serde_json::{Value, json};

use super::gate::Report;
use super::{Author, AuthorEvent};
use crate::model::{Model, Protocol, Reply, Request, Usage};
use crate::{Error, ErrorKind, Mock, Place, Result, Script};

/// All that a model is told of one request, besides the API.
#[derive(Clone, Default)]
pub(crate) struct Brief {
    pub request: String,
    /// The script that this one is to replace.
    pub previous: Option<String>,
    /// How that one failed on the real data.
    pub failure: Option<(ErrorKind, Option<Place>)>,
}

pub(super) struct Job<'a> {
    pub author: &'a Author,
    pub brief: &'a Brief,
    pub mock: &'a Mock,
    pub usage: Usage,
    /// What the user should know of the model's server.
    pub notes: Vec<String>,
}

impl Job<'_> {
    pub async fn run(&mut self) -> Result<Script> {
        if self.brief.request.trim().is_empty() {
            return Err(Error::new(
                ErrorKind::Config,
                "the request is empty; say what the script should do",
            ));
        }
        let protocol = self.author.model.protocol();
        match self.run_as(protocol).await {
            // The server has turned out to lack tools.
            Err(_) if self.author.model.protocol() != protocol => {
                self.run_as(self.author.model.protocol()).await
            }
            done => done,
        }
    }

    async fn run_as(&mut self, protocol: Protocol) -> Result<Script> {
        match protocol {
            Protocol::Prefill => self.draft().await,
            _ => self.converse(protocol == Protocol::Tools).await,
        }
    }

    pub async fn ask(&mut self, request: &Request) -> Result<Reply> {
        let (author, start) = (self.author, Instant::now());
        author.tell(AuthorEvent::Asking { turn: self.usage.turns as usize + 1, request });
        let mut reply = author.model.reply(request).await?;
        reply.usage.settle(start.elapsed(), author.prices);
        self.usage += reply.usage;
        self.notes.extend(reply.warning.clone().filter(|_| self.notes.is_empty()));
        author.tell(AuthorEvent::Replied { reply: &reply });
        Ok(reply)
    }

    /// What the opening templates are given.
    pub fn values(&self, tools: bool) -> Value {
        let (spec, brief) = (self.mock.spec(), self.brief);
        let failure = brief.failure.map(|(kind, place)| json!({ "kind": kind, "place": place }));
        json!({
            "types": spec.typescript().trim_end(),
            "request": brief.request,
            "previous": brief.previous,
            "failure": failure,
            "guide": self.author.guide.trim(),
            "today": self.mock.date().to_string(),
            "tools": tools,
            "input": spec.input().is_some(),
            "output": spec.output().is_some(),
        })
    }

    pub fn script(&self, code: &str, report: &Report) -> Script {
        let spec = self.mock.spec();
        let mut script = Script::new(crate::script::unfenced(code));
        script.request = Some(self.brief.request.clone());
        let used =
            report.prepared.methods.iter().filter_map(|name| Some(spec.method(spec.find(name)?)));
        script.uses = used.map(crate::emit::declaration).collect();
        // A run checks the script again, and gives those warnings itself.
        let doubts = report.doubts.iter().filter(|doubt| doubt.stage != "check");
        script.doubts = doubts.map(ToString::to_string).chain(self.notes.clone()).collect();
        script
    }

    pub fn give_up(&self, problem: &str) -> Error {
        let turns = self.author.max_turns;
        let message = format!(
            "the model committed nothing that passes in {turns} turn(s); reword the request, raise --max-turns (Author::max_turns) or use a stronger model. The last problem: {problem}"
        );
        Error::new(ErrorKind::Model, message).with_output(Vec::new(), self.notes.clone())
    }
}
