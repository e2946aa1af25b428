//! MCP. The client is a model too, so unless results are shared it learns nothing of a real run.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::visit::Visit;
use super::{State, config, lock};
use crate::model::ToolCall;
use crate::{ErrorKind, Result, Script, Step};

/// A receipt always takes this long. Most runs are over by then, so the user finds them ended.
const RECEIPT_TIME: Duration = Duration::from_millis(500);
/// Before the names of saved functions, which could be those of the tools.
const PREFIX: &str = "run_";

#[derive(Clone)]
pub(super) struct Tools(Arc<State>);

/// What the client is told, and whether that is an error.
type Told = (String, bool);

impl Tools {
    pub fn new(state: Arc<State>) -> Self {
        Self(state)
    }

    fn say(&self, part: &str) -> Result<String> {
        self.0
            .server
            .tools
            .prompts
            .render("mcp", &json!({ "part": part, "shares": self.0.server.shares }))
    }

    fn list(&self) -> Result<Vec<Value>> {
        let tool = |name: &str, description: &str, schema: Value, reads: bool| json!({ "name": name, "description": description, "inputSchema": schema, "annotations": { "readOnlyHint": reads } });
        let object = |fields: Value, required: &[&str]| json!({ "type": "object", "properties": fields, "required": required });
        let mut tools = vec![tool("types", &self.say("types")?, object(json!({}), &[]), true)];
        for step in Step::ALL {
            let mut own = step.tool(&self.0.server.tools.prompts)?;
            if step == Step::Commit {
                own.parameters["properties"]["request"] =
                    json!({ "type": "string", "description": self.say("request")? });
            }
            tools.push(tool(&own.name, &own.description, own.parameters, step != Step::Commit));
        }
        if !self.0.server.authors.is_empty() {
            tools.push(tool(
                "ask",
                &self.say("ask")?,
                object(json!({ "request": { "type": "string" } }), &["request"]),
                false,
            ));
        }
        for (name, script) in self.0.sandbox().saved() {
            let schema = match script.input().cloned() {
                Some(schema) if takes_an_object(script) => schema,
                Some(mut schema) => {
                    let defs = schema
                        .as_object_mut()
                        .and_then(|it| it.remove("$defs"))
                        .unwrap_or(json!({}));
                    json!({ "type": "object", "properties": { "input": schema }, "required": ["input"], "$defs": defs })
                }
                None => object(json!({}), &[]),
            };
            tools.push(tool(
                &format!("{PREFIX}{name}"),
                script.request().unwrap_or(name),
                schema,
                false,
            ));
        }
        Ok(tools)
    }

    async fn call(&self, visit: Visit, name: &str, arguments: Value) -> Result<Told> {
        let request = arguments["request"].as_str().unwrap_or_default();
        if name == "types" {
            return Ok((visit.toolbox().instructions()?, false));
        } else if name == "ask" {
            return self.run(visit.clone(), visit.author(None)?.write(request).await?, None).await;
        } else if let Some(name) = name.strip_prefix(PREFIX) {
            let script = visit.function(name)?;
            let input = script.input().map(|_| {
                if takes_an_object(&script) {
                    arguments.clone()
                } else {
                    arguments["input"].clone()
                }
            });
            let spec = crate::Spec::default().with_signature(script.input(), None);
            let breach = spec
                .input_validator()
                .zip(input.as_ref())
                .and_then(|(it, input)| crate::host::validate::check(it, input, "input").err());
            return match breach {
                Some(breach) => Ok((breach.message, true)),
                None => self.run(visit, script, input).await,
            };
        }
        let mut tools = visit.toolbox().brief(request);
        tools.gate.reported = lock(&self.0.reported)
            .remove(&visit.owner)
            .filter(|it| it.len() < 1000)
            .unwrap_or_default();
        let answer = tools.call(&ToolCall::new("", name, arguments.clone())).await?;
        match answer.script {
            Some(script) => self.run(visit, script, None).await,
            None => {
                lock(&self.0.reported).insert(visit.owner.clone(), tools.gate.reported);
                Ok((
                    answer.text,
                    answer.problem.is_some() && name == "commit"
                        || Step::ALL.iter().all(|it| it.name() != name),
                ))
            }
        }
    }

    async fn run(&self, visit: Visit, script: Script, input: Option<Value>) -> Result<Told> {
        if !self.0.server.shares {
            let no_journal = |_| {
                config(
                    "nobody could read the result: give the server's runner a journal, or share results",
                )
            };
            let (runner, state) = (
                visit.journal().map(|_| visit.runner(false).record_all()).map_err(no_journal)?,
                self.0.clone(),
            );
            tokio::spawn(async move {
                let _turn = state.turn.lock().await;
                _ = match input {
                    Some(input) => runner.run_with(&script, &input).await,
                    None => runner.run(&script).await,
                };
            });
            tokio::time::sleep(RECEIPT_TIME).await;
            return Ok((self.say("receipt")?, false));
        }
        let runner = visit.clone();
        let done =
            Visit::detach(async move { runner.run(&script, input.as_ref(), false).await }).await;
        let outcome = visit.outcome(done.as_ref()).to_string();
        Ok(match done.map_err(|error| error.kind()) {
            Err(ErrorKind::Paused) => (format!("{}\n{outcome}", self.say("paused")?), false),
            done => (outcome, done.is_err()),
        })
    }
}

fn takes_an_object(script: &Script) -> bool {
    script.input().is_some_and(|schema| schema["type"] == "object")
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        let info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        let rules = self
            .say("instructions")
            .and_then(|own| Ok(format!("{own}\n\n{}", self.0.server.tools.instructions()?)));
        info.with_server_info(Implementation::new("standin", env!("CARGO_PKG_VERSION")))
            .with_instructions(rules.unwrap_or_default())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools =
            self.list().map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(
            tools.into_iter().filter_map(|it| serde_json::from_value(it).ok()).collect(),
        ))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let visit = match context.extensions.get::<axum::http::request::Parts>() {
            Some(parts) => parts.extensions.get::<Visit>().cloned(),
            None => Visit::admit(&self.0, None),
        };
        let told = match visit {
            Some(visit) => {
                self.call(visit, &params.name, params.arguments.unwrap_or_default().into()).await
            }
            None => self.say("busy").map(|text| (text, true)),
        };
        // `Display` leaves out whatever may be real data.
        let (text, failed) = told.unwrap_or_else(|error| (error.to_string(), true));
        Ok(if failed { CallToolResult::error } else { CallToolResult::success }(vec![
            ContentBlock::text(text),
        ])
        .into())
    }
}
