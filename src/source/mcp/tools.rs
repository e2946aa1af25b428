//! A server's tools as a [`Source`].

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use rmcp::model::{CallToolRequestParams, Tool};
use serde_json::{Value, json};

use super::session::Session;
use super::{MAX_MESSAGE, Mcp};
use crate::schema::Kind;
use crate::source::json::{read_reply, with_long_ids_as_numbers, with_long_ids_as_text};
use crate::source::paging::{Fetch, Known, Page, Pager};
use crate::source::{Arguments, Output};
use crate::{ApiError, CallContext, Effect, Method, Result, Source, Spec};

pub(super) struct Tools {
    spec: Spec,
    /// By the name of their method: each tool's own name, and its paging.
    tools: HashMap<String, (String, Pager)>,
    session: Session,
}

/// The writes of one run that a tool has answered with an error, each with its arguments.
#[derive(Default)]
struct FailedWrites(Mutex<HashSet<String>>);

impl Tools {
    pub fn new(server: &Mcp, identity: &str, session: Session, listed: &[Tool]) -> Result<Self> {
        // Disabled tools are named too, so that disabling one renames no other.
        let mut described = json!(listed);
        session.connector.secrets.hide_in_schemas(&mut described);
        let spec = Spec::from_json(&described)?;
        let known = Known { source: identity, max_bytes: MAX_MESSAGE, ..Known::default() };
        let mut methods = Vec::new();
        let mut tools = HashMap::new();
        for (method, tool) in
            spec.methods().zip(listed).filter(|(_, it)| server.is_enabled(&it.name))
        {
            let mut method = method.clone();
            method.is_imported = true;
            if server.reads.iter().any(|it| method.matches(it)) {
                method = method.with_effect(Effect::Read);
            }
            let pager = Pager::new(&mut method, spec.types(), &server.paging, &known)?;
            tools.insert(method.name().into(), (tool.name.to_string(), pager));
            methods.push(method);
        }
        server.paging.expect_to_fit(&methods)?;
        let mut spec = spec.with_methods(methods);
        if spec.methods().any(|method| method.result().kind == Kind::Any) {
            spec = spec.helpers(include_str!("untyped.ts"))?;
        }
        Ok(Self { spec, tools, session })
    }
}

impl Source for Tools {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    async fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<Output, ApiError> {
        let (tool, pager) = &self.tools[method.name()];
        let value = pager
            .call(&mut Call { tools: self, tool, method, context }, arguments, context)
            .await?;
        self.spec.warn_of_result(method.name(), &value, context);
        Ok(value.into())
    }
}

struct Call<'c> {
    tools: &'c Tools,
    tool: &'c str,
    method: &'c Method,
    context: &'c CallContext,
}

impl Fetch for Call<'_> {
    const FOLLOWS_LINKS: bool = false;

    async fn page(&mut self, arguments: &Arguments, _: Option<&str>) -> Result<Page, ApiError> {
        let Self { tools: Tools { spec, session, .. }, tool, method, context } = *self;
        let mut params = CallToolRequestParams::new(tool.to_owned());
        params.arguments = Some(with_long_ids_as_numbers(arguments, method, spec));
        // Servers give `isError` for any exception, also for one that came after the work.
        let failed_writes = context.shared::<FailedWrites>();
        let failed_writes = || failed_writes.0.lock().unwrap_or_else(PoisonError::into_inner);
        let reads = method.effect() == Effect::Read;
        let write = (!reads).then(|| json!([params.name, params.arguments]).to_string());
        if write.as_ref().is_some_and(|write| failed_writes().contains(write)) {
            return Err(ApiError::unknown_outcome(
                "the script tried it again, and the tool's error does not say whether the first try took effect",
            ));
        }
        let result = session.call(params, reads, context).await?;
        let mut value = value_of(&result, context);
        if result["isError"] == true {
            failed_writes().extend(write);
            return Err(session.failed("tool", &standin_core::json::text_of(&value)));
        }
        session.connector.secrets.hide_in(&mut value, context);
        Ok(Page { bytes: value.to_string().len(), value, headers: result["_meta"].clone() })
    }
}

/// The structured content, or else the text, or else the blocks as they came.
fn value_of(result: &Value, context: &CallContext) -> Value {
    if let Some(structured) = result.get("structuredContent").filter(|it| !it.is_null()) {
        return with_long_ids_as_text(structured.clone(), context);
    }
    let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
    let parsed = |text: &&str| {
        let is_object_or_array = text.trim_start().starts_with(['{', '[']);
        is_object_or_array.then(|| read_reply(text, context)).flatten()
    };
    match blocks.iter().map(|block| block["text"].as_str()).collect::<Option<Vec<_>>>().as_deref() {
        None => blocks.into(),
        Some([]) => Value::Null,
        Some([text]) => parsed(text).unwrap_or_else(|| (*text).into()),
        // The Python SDK sends a list as one block for each item.
        Some(texts) => texts
            .iter()
            .map(parsed)
            .collect::<Option<Value>>()
            .unwrap_or_else(|| texts.join("\n").into()),
    }
}
