//! What standin is measured against: plain tool calling, with every result in the model's context.

use std::time::Instant;

use serde_json::{Value, json};

use crate::model::{
    Message, Model, Protocol, Request, Tool, ToolCall, Usage, lenient_json, without_thinking,
};
use crate::{Author, Effect, Error, ErrorKind, Result, Runner, Script};

pub(super) async fn answer(
    author: &Author,
    runner: &Runner,
    question: &str,
    usage: &mut Usage,
) -> Result<Value> {
    let spec = runner.live().spec().only(|method| method.effect == Effect::Read);
    let mut request =
        Request::new(vec![Message::System(author.tools.prompts.render("baseline", &json!({}))?)]);
    let mut opening = String::new();
    if author.model.protocol() == Protocol::Tools {
        let tool = |json: &Value| {
            let function = &json["function"];
            let text = |it: &Value| it.as_str().unwrap_or_default().to_owned();
            Tool::new(
                text(&function["name"]),
                text(&function["description"]),
                function["parameters"].clone(),
            )
        };
        request.tools = spec.openai_tools().as_array().into_iter().flatten().map(tool).collect();
    } else {
        // It cannot call tools, so it is given the results that a small model's script would fetch.
        for name in standin_author::author::relevant_methods(&spec, question) {
            opening += &format!(
                "{name}: {}\n",
                result(runner, &ToolCall::new("", &name, json!({}))).await
            );
        }
    }
    request.messages.push(Message::User(opening + question));
    for turn in 0..author.max_turns {
        let start = Instant::now();
        let mut reply = author.model.reply(&request).await.map_err(Error::private)?;
        reply.usage.settle(start.elapsed(), author.prices);
        *usage += reply.usage;
        if reply.calls.is_empty() {
            let text = without_thinking(&reply.text)
                .trim()
                .trim_start_matches("```json")
                .trim_matches('`')
                .trim();
            let json = serde_json::from_str(text)
                .ok()
                .or_else(|| Some(lenient_json(&text[text.find('{')?..])?.0));
            let json = json.unwrap_or_else(|| Value::from(text));
            return Ok(json.get("answer").unwrap_or(&json).clone());
        }
        let mut results = Vec::new();
        for (index, call) in reply.calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = format!("call{turn:03}{index:02}");
            }
            results.push(Message::Tool { id: call.id.clone(), text: result(runner, call).await });
        }
        request.messages.push(Message::Assistant(reply));
        request.messages.append(&mut results);
    }
    Err(Error::new(
        ErrorKind::Model,
        format!("the model gave no answer in {} turn(s)", author.max_turns),
    ))
}

/// Makes the call through a script of one line, so that it is validated and limited as any other.
async fn result(runner: &Runner, call: &ToolCall) -> String {
    let spec = runner.live().spec();
    let Some(method) = spec.find(&call.name.replace("__", ".")).map(|index| spec.method(index))
    else {
        return json!({ "error": "unknown tool" }).to_string();
    };
    let given = |name| call.arguments.get(name).map_or("undefined".into(), Value::to_string);
    let arguments: Vec<String> = match spec.lone_object(method) {
        Some(_) => vec![call.arguments.to_string()],
        None => method.params.fields.keys().map(given).collect(),
    };
    let code = format!("return await api.{}({});", method.name, arguments.join(", "));
    match runner.run(&Script::new(code)).await {
        Ok(run) => run.value().expose().to_string(),
        Err(error) => json!({ "error": error.message().expose() }).to_string(),
    }
}
