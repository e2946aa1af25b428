//! A second model, which reads real text for a script. It has no tools, and only the script hears it.

mod label;

use std::sync::Mutex;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::{Toolkit, check_of, too_much};
use crate::model::{AnyModel, Message, Model, Reply, Request, lenient_json, without_thinking};
use crate::schema::SchemaCheck;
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
        Ok(Toolkit::new("ai", live, Mock::new(ReaderApi, MadeUp::default)))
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

fn expecting(schema: &Value) -> Result<SchemaCheck, ApiError> {
    check_of(schema).ok_or_else(bad_schema)
}

fn expect_short(text: &str) -> Result<(), ApiError> {
    if text.len() > MAX_TEXT {
        Err(too_much("a text may have 512 KB; send it in parts"))
    } else {
        Ok(())
    }
}

fn json_in(reply: &str) -> Option<Value> {
    let bare = reply.trim_start_matches("```json").trim_matches('`').trim();
    serde_json::from_str(bare)
        .ok()
        .or_else(|| Some(lenient_json(&reply[reply.find(['{', '['])?..])?.0))
}

struct Real(Ai);

impl Real {
    /// Asks until `read` accepts a reply. `form` has what holds the model to a form, and no messages.
    async fn ask<T>(
        &self,
        context: &CallContext,
        text: String,
        mut task: Value,
        form: Request,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, ApiError> {
        let Ai { model, prompts } = &self.0;
        let mut problem = String::new();
        expect_short(&text)?;
        task["text"] = text.into();
        let system = prompts.render("ai", &json!({ "task": "system" }))?;
        let mut request = form;
        request.messages =
            vec![Message::System(system), Message::User(prompts.render("ai", &task)?)];
        for turn in 1..=TRIES {
            let failed = |error: crate::Error| {
                ApiError::new("model", "the ai toolkit's model failed")
                    .with_cause(error.message().expose())
            };
            let reply = model.reply(&request).await.map_err(failed)?;
            if let Some(warning) = reply.warning {
                context.warn_about("ai", warning);
            }
            // A search within a constraint would find the same again.
            request.constraint = None;
            let whole = request.prefill.take().unwrap_or_default() + &reply.text;
            let said = without_thinking(&whole).trim();
            match if reply.cut_off { Err("a token limit cut it off".into()) } else { read(said) } {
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
            label::read(reply, &labels)
                .ok_or_else(|| format!("it must be exactly one of {}", json!(labels)))
        };
        let form = label::form(&labels, self.0.model.follows_constraints());
        self.ask(context, text, json!({ "task": "classify", "labels": labels }), form, read).await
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
        let task = json!({ "task": "extract", "schema": schema.to_string() });
        let mut form = Request::default();
        // Servers take nothing but an object with named fields.
        let is_object = schema["type"] == "object" && schema["properties"].is_object();
        form.schema = is_object.then_some(schema);
        self.ask(context, text, task, form, read).await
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
        let task = json!({ "task": "summarise", "words": words.unwrap_or(60) });
        self.ask(context, text, task, Request::default(), read).await
    }
}

/// Its answers keep to the labels and the schema that were asked for, as a generated mock's would not.
#[derive(Default)]
struct MadeUp {
    /// New texts get the labels in turn, so that each branch of a script is taken.
    classified: Mutex<IndexSet<String>>,
}

impl Reader for MadeUp {
    async fn classify(
        &self,
        _: &CallContext,
        text: String,
        labels: Vec<String>,
    ) -> Result<String, ApiError> {
        expect_short(&text)?;
        let (turn, _) = standin_core::lock(&self.classified).insert_full(text);
        Ok(labels.get(turn % labels.len().max(1)).cloned().unwrap_or_default())
    }

    async fn extract(
        &self,
        _: &CallContext,
        text: String,
        schema: Value,
    ) -> Result<Value, ApiError> {
        expect_short(&text)?;
        expecting(&schema)?;
        let spec = Spec::from_json(
            &json!([{ "name": "made", "inputSchema": {}, "outputSchema": schema }]),
        )?;
        // Two texts must not give the same facts, as a script may name files by them.
        Ok(Mock::generated(spec)
            .seed(crate::text::stable_hash(&text))
            .test(&Script::new("return await api.made();"))
            .await?
            .value()
            .clone())
    }

    async fn summarise(
        &self,
        _: &CallContext,
        text: String,
        _: Option<u16>,
    ) -> Result<String, ApiError> {
        expect_short(&text)?;
        Ok("A made-up summary.".into())
    }
}
