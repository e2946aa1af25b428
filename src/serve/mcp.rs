//! MCP. The client is a model too, so unless results are shared it learns nothing of a real run.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext as McpContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::request::RequestContext;
use super::{State, config, lock, receipt, remedy};
use crate::model::ToolCall;
use crate::{ErrorKind, Result, Script, Step};

/// A receipt always takes this long. Most runs are over by then, so the user finds them ended.
const RECEIPT_TIME: Duration = Duration::from_millis(500);
/// Before the names of saved functions, which could be those of the tools.
const PREFIX: &str = "run_";

#[derive(Clone)]
pub(super) struct Tools(Arc<State>);

/// What the client is told.
enum Told {
    Text {
        text: String,
        is_error: bool,
    },
    /// That a run has begun, and nothing of how it went.
    Receipt(String),
    /// That a run whose results are shared waits for approval.
    Paused {
        run: String,
        outcome: String,
    },
}

fn told(text: String, is_error: bool) -> Told {
    Told::Text { text, is_error }
}

impl Tools {
    pub fn new(state: Arc<State>) -> Self {
        Self(state)
    }

    fn say(&self, part: &str) -> Result<String> {
        self.say_with(part, None)
    }

    fn say_with(&self, part: &str, link: Option<&str>) -> Result<String> {
        self.0
            .server
            .tools
            .prompts
            .render("mcp", &json!({ "part": part, "shares": self.0.server.shares, "link": link }))
    }

    async fn list(&self) -> Result<Vec<Value>> {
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
        for (name, script) in self.0.sandbox().await.saved() {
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
                script.request_without_hidden_text().as_deref().unwrap_or(name),
                schema,
                false,
            ));
        }
        Ok(tools)
    }

    async fn call(&self, context: RequestContext, name: &str, arguments: Value) -> Result<Told> {
        let request = arguments["request"].as_str().unwrap_or_default();
        if name == "types" {
            return Ok(told(context.toolbox().instructions()?, false));
        } else if name == "ask" {
            return self
                .run(context.clone(), context.author(None)?.write(request).await?, None)
                .await;
        } else if let Some(name) = name.strip_prefix(PREFIX) {
            let script = context.function(name)?;
            let input = script.input().map(|_| {
                if takes_an_object(&script) {
                    arguments.clone()
                } else {
                    arguments["input"].clone()
                }
            });
            let spec = crate::Spec::default().with_signature(script.input(), None);
            let breach = spec.input_validator().zip(input.as_ref()).and_then(|(it, input)| {
                standin_core::host::validate::check(it, input, "input").err()
            });
            return match breach {
                Some(breach) => Ok(told(breach.message, true)),
                None => self.run(context, script, input).await,
            };
        }
        let mut tools = context.toolbox().brief(request);
        tools.gate.reported = lock(&self.0.reported)
            .remove(&context.owner)
            .filter(|it| it.len() < 1000)
            .unwrap_or_default();
        let answer = tools.call(&ToolCall::new("", name, arguments.clone())).await?;
        match answer.script {
            Some(script) => self.run(context, script, None).await,
            None => {
                lock(&self.0.reported).insert(context.owner.clone(), tools.gate.reported);
                Ok(told(
                    answer.text,
                    answer.problem.is_some() && name == "commit"
                        || Step::ALL.iter().all(|it| it.name() != name),
                ))
            }
        }
    }

    async fn run(
        &self,
        context: RequestContext,
        script: Script,
        input: Option<Value>,
    ) -> Result<Told> {
        if !self.0.server.shares {
            let no_journal = |_| {
                config(
                    "nobody could read the result: give the server's runner a journal, or share results",
                )
            };
            context.journal().map_err(no_journal)?;
            let receipt_time = tokio::time::sleep(RECEIPT_TIME);
            let submitted = context.runner(false).submit(script, input).await?;
            let id = submitted.id().to_owned();
            let turn = lock(&self.0.turns).entry(context.owner.clone()).or_default().clone();
            tokio::spawn(async move {
                let _turn = turn.lock().await;
                // The journal has its outcome.
                _ = submitted.run().await;
            });
            receipt_time.await;
            return Ok(Told::Receipt(id));
        }
        let runner = context.clone();
        let done =
            RequestContext::detach(async move { runner.run(&script, input.as_ref(), false).await })
                .await;
        let outcome = context.outcome(done.as_ref());
        let run = outcome["run"].as_str().unwrap_or_default().to_owned();
        let outcome = outcome.to_string();
        Ok(match done.map_err(|error| error.kind()) {
            Err(ErrorKind::Paused) => Told::Paused { run, outcome },
            done => told(outcome, done.is_err()),
        })
    }

    async fn reply(
        &self,
        told: Told,
        received: &McpContext<RoleServer>,
        may_elicit: bool,
    ) -> Result<CallToolResponse> {
        let (text, is_error) = match told {
            Told::Text { text, is_error } => (text, is_error),
            Told::Receipt(run) => {
                let link = receipt::link(&self.0, received, &run);
                if let Some(link) = link.as_deref().filter(|_| may_elicit)
                    && let Some(question) =
                        receipt::elicit(received, &self.say("open")?, link, &run).await
                {
                    return Ok(question);
                }
                (self.say_with("receipt", link.as_deref())?, false)
            }
            Told::Paused { run, outcome } => {
                let link = receipt::link(&self.0, received, &run);
                (format!("{}\n{outcome}", self.say_with("paused", link.as_deref())?), false)
            }
        };
        Ok(content(text, is_error))
    }
}

fn content(text: String, is_error: bool) -> CallToolResponse {
    let blocks = vec![ContentBlock::text(text)];
    if is_error { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) }.into()
}

fn takes_an_object(script: &Script) -> bool {
    script.input().is_some_and(|schema| schema["type"] == "object")
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        let info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        let rules = self.say("instructions").and_then(|own| match self.0.server.is_mounted {
            // Who asks is not known here, and the tool `types` gives each caller their own.
            true => Ok(own),
            false => {
                let mut tools = self.0.server.tools.clone();
                if let Some((mock, _)) = lock(&self.0.changed_api).clone() {
                    tools.gate.mock = mock;
                }
                Ok(format!("{own}\n\n{}", tools.brief("").instructions()?))
            }
        });
        info.with_server_info(Implementation::new("standin", env!("CARGO_PKG_VERSION")))
            .with_instructions(rules.unwrap_or_default())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: McpContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self
            .list()
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(
            tools.into_iter().filter_map(|it| serde_json::from_value(it).ok()).collect(),
        ))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        received: McpContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let context = match received.extensions.get::<axum::http::request::Parts>() {
            Some(parts) => parts.extensions.get::<RequestContext>().cloned(),
            None => RequestContext::admit(&self.0, super::request::Caller::Token(None)).await,
        };
        // The client sends the same call again once its user has answered, and that must not run twice.
        let answered = receipt::answered(&params);
        let may_elicit = answered.is_none();
        let told = match (answered, context) {
            (Some(run), _) => Ok(Told::Receipt(run)),
            (None, Some(mut context)) => {
                context.asker = Some(receipt::asker(context.name(), &received));
                self.call(context, &params.name, params.arguments.unwrap_or_default().into()).await
            }
            (None, None) => self.say("busy").map(|text| told(text, true)),
        };
        let reply = async { self.reply(told?, &received, may_elicit).await }.await;
        Ok(reply.unwrap_or_else(|error| content(remedy::public_message(&error), true)))
    }
}
