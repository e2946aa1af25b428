//! Requests for which a small model writes TypeScript: those that need more than tables.

mod constraint;
pub(super) mod finish;
mod focus;

use serde_json::{Value, json};

use super::super::Assignment;
use super::examples::{Example, Library};
use super::{HISTORY, likeness};
use crate::Result;
use crate::model::{Message, Model, Reply, Request};
use focus::Focus;
pub use focus::relevant_methods;

const FENCE: &str = "```ts\n";
const OPENING: &str = "async function main() {\n";
const EXAMPLES: usize = 5;

impl Assignment<'_> {
    pub(super) fn script_request(&self, mut values: Value) -> Result<Request> {
        let prompts = &self.tools.prompts;
        let gate = &self.tools.gate;
        let focus = Focus::of(&gate.spec, &self.subject());
        let mut messages = vec![Message::System(prompts.render("small_system", &values)?)];
        let mut add_turn = |types: &mut String, request: &str, code: &str| -> Result<()> {
            let question =
                json!({ "types": std::mem::take(types), "request": request, "examples": [] });
            messages.push(Message::User(prompts.render("small_request", &question)?));
            messages.push(Message::Assistant(Reply::text(format!("{FENCE}{code}\n```"))));
            Ok(())
        };
        let text = prompts.render("small_examples", &values)?;
        let library = Library::read(&text);
        let examples = likest(&library, &self.tools.brief.request, &focus.marks);
        let mut types = library.types(|name| {
            examples.iter().flat_map(|it| &it.lines).any(|it| it.contains(&format!("api.{name}(")))
        });
        for example in &examples {
            let body: String = example.lines.iter().map(|line| format!("  {line}\n")).collect();
            add_turn(&mut types, example.question, &format!("{OPENING}{body}}}"))?;
        }
        let mut types = focus.types;
        for turn in self.history(HISTORY) {
            if let Some(code) = turn.script.as_ref().and_then(|it| it.split("\n\nfunction ").next())
            {
                add_turn(&mut types, &turn.request, code)?;
            }
        }
        values["types"] = types.into();
        messages.push(Message::User(prompts.render("small_request", &values)?));
        // A line break and the indent after it are one token, so the prefill stops before both.
        let start = format!("{OPENING}{}", focus.loads).trim_end().to_owned();
        let prefill = Some(format!("{FENCE}{start}"));
        let constraint =
            self.author.model.follows_constraints().then(|| constraint::of(gate, start));
        Ok(Request { prefill, constraint, ..Request::new(messages) })
    }
}

/// The examples that suit the API and are most like the request, with one at least for each mark.
/// The likest is last, where a model heeds it most.
fn likest<'l, 't>(library: &'l Library<'t>, request: &str, marks: &[&str]) -> Vec<&'l Example<'t>> {
    let order = likeness::ranked(request, library.examples.iter().map(|it| it.question.into()));
    let ranked = order.into_iter().map(|index| &library.examples[index]);
    let mut chosen: Vec<&Example> = Vec::new();
    let mut room = EXAMPLES.saturating_sub(marks.len());
    for example in ranked.filter(|it| marks.contains(&it.mark)) {
        let is_first_of_its_kind = chosen.iter().all(|it| it.mark != example.mark);
        if is_first_of_its_kind || room > 0 {
            room -= usize::from(!is_first_of_its_kind);
            chosen.push(example);
        }
    }
    chosen.reverse();
    chosen
}
