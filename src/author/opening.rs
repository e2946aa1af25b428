//! The first request of a conversation: instructions, the API's types and the user's words.

use serde_json::json;

use super::Author;
use super::gate::Step;
use crate::model::{Message, Protocol, Reply, Request, Tool};
use crate::{Result, Spec};

/// Where a small model's reply is begun for it.
const PREFILL: &str = "```ts\nasync function main() {\n";

impl Author {
    pub(super) fn opening(
        &self,
        spec: &Spec,
        request: &str,
        protocol: Protocol,
    ) -> Result<Request> {
        let mut values = json!({
            "types": spec.typescript().trim_end(),
            "request": request,
            "guide": self.guide.trim(),
            "today": self.mock.date().to_string(),
            "tools": protocol == Protocol::Tools,
            "input": spec.input().is_some(),
            "output": spec.output().is_some(),
        });
        if protocol != Protocol::Prefill {
            let system = Message::System(self.prompts.render("system", &values)?);
            let mut opening =
                Request::new(vec![system, Message::User(self.prompts.render("request", &values)?)]);
            if protocol == Protocol::Tools {
                opening.tools =
                    Step::ALL.into_iter().map(|step| self.tool(step)).collect::<Result<_>>()?;
            }
            return Ok(opening);
        }
        let mut messages = vec![Message::System(self.prompts.render("small_system", &values)?)];
        values["part"] = "request".into();
        messages.push(Message::User(self.prompts.render("small_example", &values)?));
        values["part"] = "reply".into();
        messages
            .push(Message::Assistant(Reply::text(self.prompts.render("small_example", &values)?)));
        messages.push(Message::User(self.prompts.render("small_request", &values)?));
        Ok(Request { prefill: Some(PREFILL.into()), ..Request::new(messages) })
    }

    fn tool(&self, step: Step) -> Result<Tool> {
        Ok(Tool {
            name: step.name().into(),
            description: self.prompts.render("tool", &json!({ "tool": step }))?,
            parameters: json!({
                "type": "object",
                "properties": { "code": { "type": "string" } },
                "required": ["code"],
            }),
        })
    }
}
