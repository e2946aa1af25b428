//! A second model, which reads real text for a script. It has no tools, and only the script hears it.

use serde_json::{Value, json};

use super::{Toolkit, too_much};
use crate::model::{AnyModel, Message, Model, Reply, Request, lenient_json, without_thinking};
use crate::schema::{Importer, SchemaCheck};
use crate::{ApiError, CallContext, Live, Mock, Prompts, Result, Script, Spec};

const MAX_TEXT: usize = 512 << 10;
const TRIES: u64 = 3;

/// `api.ai`: `classify`, `extract` and `summarise`. **Its model is sent real text**, so unless it is the
/// embedded one, calls wait for approval once a run has any real data.
#[derive(Clone, Debug)]
pub struct Ai {
    model: AnyModel,
    prompts: Prompts,
}

impl Ai {
    /// With this model, which need not be the author's.
    pub fn new(model: impl Model) -> Self {
        Self { model: AnyModel::new(model), prompts: Prompts::default() }
    }

    /// Replaces the template `ai`.
    pub fn prompts(self, prompts: Prompts) -> Self {
        Self { prompts, ..self }
    }

    /// Nothing is sent yet.
    pub fn open(self) -> Result<Toolkit> {
        let is_remote = self.model.is_remote();
        let identity = format!("the model {}", self.model.name());
        let live = Live::new(ReaderApi, Real(self)).identity(&identity);
        let live = if is_remote { live.remote_model() } else { live };
        Ok(Toolkit { mock: Mock::new(ReaderApi, || MadeUp), ..Toolkit::new("ai", live) })
    }
}

#[standin::api]
trait Reader {
    /// Has a language model choose the label that fits a text best. Slow: use code where code will do.
    #[read]
    async fn classify(
        &self,
        #[context] context: &CallContext,
        text: String,
        #[validate(length(min = 1, max = 200))] labels: Vec<String>,
    ) -> Result<String, ApiError>;

    /// Has it find facts in a text, as a value that keeps to a JSON Schema.
    #[read]
    async fn extract(
        &self,
        #[context] context: &CallContext,
        text: String,
        schema: Value,
    ) -> Result<Value, ApiError>;

    /// Has it summarise a text, in about 60 words unless `words` says otherwise.
    #[read]
    async fn summarise(
        &self,
        #[context] context: &CallContext,
        text: String,
        #[validate(range(min = 1))] words: Option<u16>,
    ) -> Result<String, ApiError>;
}

fn bad_schema() -> ApiError {
    ApiError::new(
        "schema",
        r#"give a JSON Schema, such as { type: "object", properties: { name: { type: "string" } }, required: ["name"] }"#,
    )
}

/// A sample in place of the schema would let anything through.
fn expecting(schema: &Value) -> Result<SchemaCheck, ApiError> {
    let is_schema = ["type", "properties", "enum", "anyOf", "oneOf", "$ref"]
        .iter()
        .any(|key| schema.get(key).is_some());
    let (schema, types) = Importer::whole(schema);
    let check = Spec::new(None, Vec::new(), types).schema_check(&schema);
    check.filter(|_| is_schema).ok_or_else(bad_schema)
}

/// The label that a reply is, or else the only one that it names.
fn label_in(reply: &str, labels: &[String]) -> Option<String> {
    let words = |text: &str| {
        format!(
            " {} ",
            Vec::from_iter(
                text.to_lowercase()
                    .split(|c: char| !c.is_alphanumeric())
                    .filter(|it| !it.is_empty())
            )
            .join(" ")
        )
    };
    let said = words(reply);
    let mut named = labels.iter().filter(|it| said.contains(&words(it)));
    let exact = labels
        .iter()
        .find(|it| *it == reply)
        .or_else(|| labels.iter().find(|it| words(it) == said));
    exact.or_else(|| named.next().filter(|_| named.next().is_none())).cloned()
}

fn json_in(reply: &str) -> Option<Value> {
    let bare = reply.trim_start_matches("```json").trim_matches('`').trim();
    serde_json::from_str(bare)
        .ok()
        .or_else(|| Some(lenient_json(&reply[reply.find(['{', '['])?..])?.0))
}

struct Real(Ai);

impl Real {
    /// Asks until `read` accepts a reply.
    async fn ask<T>(
        &self,
        context: &CallContext,
        text: String,
        mut task: Value,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, ApiError> {
        let Ai { model, prompts } = &self.0;
        let mut problem = String::new();
        if text.len() > MAX_TEXT {
            return Err(too_much("a text may have 512 KB; send it in parts"));
        }
        task["text"] = text.into();
        let system = prompts.render("ai", &json!({ "task": "system" }))?;
        let mut request = Request::new(vec![
            Message::System(system),
            Message::User(prompts.render("ai", &task)?),
        ]);
        for turn in 1..=TRIES {
            let failed = |error: crate::Error| {
                ApiError::new("model", "the ai toolkit's model failed")
                    .with_cause(error.message().expose())
            };
            let reply = model.reply(&request).await.map_err(failed)?;
            if let Some(warning) = reply.warning {
                context.warn_about("ai", warning);
            }
            let said = without_thinking(&reply.text).trim();
            match if reply.cut_off { Err("it is too long".into()) } else { read(said) } {
                Ok(value) => return Ok(value),
                Err(why) => problem = why,
            }
            let again = prompts.render("ai", &json!({ "task": "again", "problem": problem }))?;
            request.messages.extend([Message::Assistant(Reply::text(said)), Message::User(again)]);
            request.resample = Some(turn);
        }
        Err(ApiError::new(
            "no_answer",
            format!("none of the model's {TRIES} replies fits: {problem}"),
        ))
    }
}

impl Reader for Real {
    async fn classify(
        &self,
        context: &CallContext,
        text: String,
        labels: Vec<String>,
    ) -> Result<String, ApiError> {
        let read = |reply: &str| {
            label_in(reply, &labels)
                .ok_or_else(|| format!("it must be one of {}", labels.join(", ")))
        };
        self.ask(context, text, json!({ "task": "classify", "labels": labels }), read).await
    }

    async fn extract(
        &self,
        context: &CallContext,
        text: String,
        schema: Value,
    ) -> Result<Value, ApiError> {
        let expected = expecting(&schema)?;
        let read = |reply: &str| {
            let value = json_in(reply).ok_or("it is not JSON")?;
            expected.check(&value, "reply").map(|()| value)
        };
        self.ask(context, text, json!({ "task": "extract", "schema": schema.to_string() }), read)
            .await
    }

    async fn summarise(
        &self,
        context: &CallContext,
        text: String,
        words: Option<u16>,
    ) -> Result<String, ApiError> {
        let read = |reply: &str| {
            Some(reply.to_owned()).filter(|it| !it.is_empty()).ok_or_else(|| "it is empty".into())
        };
        self.ask(context, text, json!({ "task": "summarise", "words": words.unwrap_or(60) }), read)
            .await
    }
}

/// Its answers keep to the labels and the schema that were asked for, as a generated mock's would not.
struct MadeUp;

impl Reader for MadeUp {
    async fn classify(
        &self,
        _: &CallContext,
        text: String,
        labels: Vec<String>,
    ) -> Result<String, ApiError> {
        Ok(labels.get(text.len() % labels.len().max(1)).cloned().unwrap_or_default())
    }

    async fn extract(&self, _: &CallContext, _: String, schema: Value) -> Result<Value, ApiError> {
        expecting(&schema)?;
        let spec = Spec::from_json(
            &json!([{ "name": "made", "inputSchema": {}, "outputSchema": schema }]),
        )?;
        Ok(Mock::generated(spec)
            .test(&Script::new("return await api.made();"))
            .await?
            .value()
            .clone())
    }

    async fn summarise(
        &self,
        _: &CallContext,
        _: String,
        _: Option<u16>,
    ) -> Result<String, ApiError> {
        Ok("A made-up summary.".into())
    }
}
