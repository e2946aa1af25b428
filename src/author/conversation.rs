//! The exchange over one request: what the model said, and what it is told next.

use serde_json::json;

use super::gate::{Gate, Report, Step};
use super::reading::{self, Intent};
use super::{Author, AuthorEvent};
use crate::model::{Message, Model, Protocol, Reply, Request};
use crate::text::clip;
use crate::{Error, ErrorKind, Result, Script, Spec};

/// Calls in one reply that are acted on.
const MAX_CALLS: usize = 16;

pub(super) struct Conversation<'a> {
    author: &'a Author,
    gate: Gate<'a>,
    task: &'a str,
    protocol: Protocol,
    request: Request,
    last_problem: String,
}

enum Verdict {
    Committed(Script),
    Feedback(String),
}

impl<'a> Conversation<'a> {
    pub fn open(author: &'a Author, spec: &'a Spec, task: &'a str) -> Result<Self> {
        let protocol = author.model.protocol();
        let request = author.opening(spec, task, protocol)?;
        let gate = Gate::new(&author.mock, spec);
        Ok(Self {
            author,
            gate,
            task,
            protocol,
            request,
            last_problem: "it was given no turn".into(),
        })
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Acts on a reply. Unless that commits a script, the next request is ready afterwards.
    pub async fn answer(&mut self, mut reply: Reply, turn: usize) -> Result<Option<Script>> {
        reply.text.insert_str(0, self.request.prefill.as_deref().unwrap_or_default());
        reply.calls.truncate(MAX_CALLS);
        for index in 0..reply.calls.len() {
            let id = &reply.calls[index].id;
            if id.is_empty() || reply.calls[..index].iter().any(|earlier| earlier.id == *id) {
                reply.calls[index].id = format!("call{turn:03}{index:02}");
            }
        }
        let mut intents: Vec<_> = reply
            .calls
            .iter()
            .map(|call| (Some(call.id.clone()), reading::of_call(call)))
            .collect();
        if intents.is_empty() {
            intents.push((None, reading::of_text(&reply)));
        }
        let mut answers = Vec::new();
        for (id, intent) in intents {
            let text = match self.judge(intent, &reply, turn).await? {
                Verdict::Committed(script) => return Ok(Some(script)),
                Verdict::Feedback(text) => text,
            };
            answers.push(match id {
                Some(id) => Message::Tool { id, text },
                None => Message::User(text),
            });
        }
        if self.protocol == Protocol::Prefill {
            // Shown its mistake, a small model makes it again; a fresh sample does better.
            self.request.resample = Some(turn as u64);
        } else {
            self.request.messages.push(Message::Assistant(reply));
            self.request.messages.append(&mut answers);
        }
        Ok(None)
    }

    async fn judge(&mut self, intent: Intent, reply: &Reply, turn: usize) -> Result<Verdict> {
        let (prompts, tools) = (&self.author.prompts, self.protocol == Protocol::Tools);
        let turns_left = self.author.max_turns - turn;
        let (step, code) = match intent {
            Ok(intent) => intent,
            Err(lapse) => {
                self.last_problem =
                    format!("its reply held no whole script: {:?}", clip(reply.text.trim(), 200));
                let values = json!({ "lapse": lapse, "tools": tools, "turns_left": turns_left });
                return prompts.render("notice", &values).map(Verdict::Feedback);
            }
        };
        let report = self.gate.examine(step, &code).await?;
        let passes = self.passes(&report, turns_left);
        let problem = report
            .errors
            .first()
            .or(report.doubts.first())
            .filter(|_| !passes)
            .map(ToString::to_string);
        self.author.tell(AuthorEvent::Examined { step, code: &code, problem: problem.as_deref() });
        if passes && step == Step::Commit {
            return Ok(Verdict::Committed(self.script(&code, &report)));
        }
        self.last_problem =
            problem.unwrap_or_else(|| format!("it called `{}` and never `commit`", step.name()));
        let mut values = json!(report);
        (values["tools"], values["turns_left"]) = (tools.into(), turns_left.into());
        prompts.render("report", &values).map(Verdict::Feedback)
    }

    fn passes(&mut self, report: &Report, turns_left: usize) -> bool {
        if !report.errors.is_empty() {
            return false;
        }
        let knew = self.gate.knew_of(&report.doubts);
        let ran = report.value.is_some();
        // Where no word would reach the model, a doubt is the user's to weigh.
        let unheard = turns_left == 0 || self.protocol == Protocol::Prefill;
        let clean = report.doubts.iter().all(|doubt| doubt.stage != "typical");
        knew || unheard && ran && (clean || turns_left == 0)
    }

    fn script(&self, code: &str, report: &Report) -> Script {
        let spec = self.gate.spec;
        let mut script = Script::new(crate::script::unfenced(code));
        script.request = Some(self.task.to_owned());
        let used = report.methods.iter().filter_map(|name| Some(spec.method(spec.find(name)?)));
        script.uses = used.map(crate::emit::declaration).collect();
        // A run checks the script again, and gives those warnings itself.
        script.doubts = report
            .doubts
            .iter()
            .filter(|doubt| doubt.stage != "check")
            .map(ToString::to_string)
            .collect();
        script
    }

    pub fn give_up(self) -> Error {
        let (turns, problem) = (self.author.max_turns, self.last_problem);
        Error::new(
            ErrorKind::Model,
            format!(
                "the model committed nothing that passes in {turns} turn(s); reword the request, raise --max-turns (Author::max_turns) or use a stronger model. The last problem: {problem}"
            ),
        )
    }
}
