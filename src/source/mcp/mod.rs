//! An MCP server's tools as an API.

mod child;
mod config;
mod connect;
mod sse;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, Tool};
use serde_json::{Value, json};

use super::secrets::Secrets;
use super::{Arguments, Output};
use crate::schema::Kind;
use crate::text::clip;
use crate::web;
use crate::{
    ApiError, CallContext, Effect, Error, ErrorKind, Live, Method, Result, Source, Spec,
    WriteOutcome,
};
use connect::Connection;

/// The largest message.
const MAX_MESSAGE: usize = 64 << 20;
const MAX_PAGES: usize = 1000;
/// JSON-RPC's codes for a request that was never run. Any other may come after the tool's work.
const REFUSALS: [i32; 4] = [-32700, -32600, -32601, -32602];

/// An MCP server: a program that speaks on its standard streams, or a URL.
///
/// ```no_run
/// # async fn open() -> standin::Result<()> {
/// let live = standin::source::Mcp::command(["npx", "-y", "@modelcontextprotocol/server-filesystem", "."]).open().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Mcp {
    /// A program with its arguments, or empty.
    command: Vec<String>,
    url: String,
    only_sse: bool,
    folder: Option<PathBuf>,
    environment: Vec<(String, String)>,
    headers: Vec<(String, String)>,
    reads: Vec<String>,
    timeout: Duration,
}

impl Mcp {
    /// A program and its arguments. It is stopped, with all that it started, when the API is dropped or this process ends.
    pub fn command(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { command: words.into_iter().map(Into::into).collect(), ..Self::url("") }
    }

    /// A server that speaks streamable HTTP, or the older SSE transport.
    pub fn url(url: impl Into<String>) -> Self {
        Self {
            command: Default::default(),
            url: url.into(),
            only_sse: Default::default(),
            folder: Default::default(),
            environment: Default::default(),
            headers: Default::default(),
            reads: Default::default(),
            timeout: Duration::from_secs(60),
        }
    }

    /// Gives the program a variable. Of this process's own, it gets only `PATH`, `HOME`, `TMPDIR` and `LANG`.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Sends a header with every request to a URL.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Says that the tools which [match](crate::Method::matches) only read, though they do not say so.
    pub fn reads(mut self, pattern: impl Into<String>) -> Self {
        self.reads.push(pattern.into());
        self
    }

    /// Limits the wait for the server's start, and for one call. The default is 60 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// What messages call it. Arguments and queries may hold credentials.
    fn name(&self) -> String {
        self.command
            .first()
            .cloned()
            .or_else(|| Some(web::public(&web::url(&self.url)?)))
            .unwrap_or_default()
    }

    /// Connects, and lists the tools. None is called.
    pub async fn open(self) -> Result<Live> {
        let mut secrets = Secrets::default();
        self.environment.iter().for_each(|(name, value)| secrets.consider(name, value));
        let headers = secrets.headers(&self.headers)?;
        let failed = |why: String| {
            Error::new(
                ErrorKind::Source,
                secrets.hide(&format!("cannot use the MCP server {}: {why}", self.name())),
            )
        };
        let connection = Connection::open(&self, headers).await.map_err(failed)?;
        let listed = tokio::time::timeout(
            self.timeout,
            connection.service.list_all_tools_with_max_pages(MAX_PAGES),
        )
        .await;
        let listed =
            listed.map_err(|_| failed(format!("it listed no tools within {:?}", self.timeout)))?;
        let tools = listed.map_err(|error| failed(connection.explain(error)))?.items;
        let spec = self.spec(&json!(tools))?;
        let name_of_tool =
            |(method, tool): (&Method, &Tool)| (method.name().into(), tool.name.to_string());
        let names = spec.methods().zip(&tools).map(name_of_tool).collect();
        let tools = Tools { spec, names, connection, secrets, timeout: self.timeout };
        // The arguments say which server it is, and may hold a credential.
        let mark = web::mark(self.command.iter().skip(1).flat_map(|it| it.bytes()));
        Ok(Live::from_source(tools).identity(&format!("{} #{mark:04x}", self.name())).remote())
    }

    fn spec(&self, tools: &Value) -> Result<Spec> {
        let spec = Spec::from_json(tools)?;
        let marked = |method: &Method| match self.reads.iter().any(|it| method.matches(it)) {
            true => method.clone().with_effect(Effect::Read),
            false => method.clone(),
        };
        let spec = spec.with_methods(spec.methods().map(marked).collect());
        if spec.methods().all(|method| method.result().kind != Kind::Any) {
            return Ok(spec);
        }
        spec.helpers(include_str!("untyped.ts"))
    }
}

impl std::fmt::Debug for Mcp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Mcp").field(&self.name()).finish()
    }
}

struct Tools {
    spec: Spec,
    /// The name of each method's tool.
    names: HashMap<String, String>,
    connection: Connection,
    secrets: Secrets,
    timeout: Duration,
}

/// The writes of one run that a tool has answered with an error, each with its arguments.
#[derive(Default)]
struct FailedWrites(Mutex<HashSet<String>>);

impl Tools {
    fn failed(&self, code: &str, message: &str) -> ApiError {
        ApiError::new(code, clip(&self.secrets.hide(message), 2000))
    }

    fn unanswered(&self, why: &str) -> ApiError {
        self.failed("network", &format!("no answer came from the MCP server: {why}"))
            .with_outcome(WriteOutcome::Unknown)
    }
}

impl Source for Tools {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    async fn call(
        &self,
        method: &Method,
        mut arguments: Arguments,
        context: &CallContext,
    ) -> Result<Output, ApiError> {
        let mut params = CallToolRequestParams::new(self.names[method.name()].clone());
        params.arguments = Some(match arguments.remove("args") {
            Some(Value::Object(fields)) => fields,
            _ => Arguments::new(),
        });
        // Servers give `isError` for any exception, also for one that came after the work.
        let failed_writes = context.shared::<FailedWrites>();
        let failed_writes = || failed_writes.0.lock().unwrap_or_else(PoisonError::into_inner);
        let write = (method.effect() != Effect::Read)
            .then(|| json!([params.name, params.arguments]).to_string());
        if write.as_ref().is_some_and(|write| failed_writes().contains(write)) {
            return Err(ApiError::unknown_outcome(
                "the script tried it again, and the tool's error does not say whether the first try took effect",
            ));
        }
        let call = self.connection.service.call_tool(params);
        let result = match tokio::time::timeout(self.timeout, call).await {
            Ok(Ok(result)) => json!(result),
            Ok(Err(ServiceError::McpError(error))) if REFUSALS.contains(&error.code.0) => {
                return Err(self.failed("mcp", &error.message));
            }
            Ok(Err(ServiceError::McpError(error))) => {
                return Err(self.failed("mcp", &error.message).with_outcome(WriteOutcome::Unknown));
            }
            Ok(Err(error)) => return Err(self.unanswered(&self.connection.explain(error))),
            Err(_) => return Err(self.unanswered(&format!("it took more than {:?}", self.timeout))),
        };
        let mut value = value(&result);
        if result["isError"] == true {
            failed_writes().extend(write);
            let said = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            return Err(self.failed("tool", &said));
        }
        self.secrets.hide_in(&mut value, context);
        self.spec.warn_of_result(method.name(), &value, context);
        Ok(value.into())
    }
}

/// The structured content, or else the text, or else the blocks as they came.
fn value(result: &Value) -> Value {
    if let Some(structured) = result.get("structuredContent").filter(|it| !it.is_null()) {
        return structured.clone();
    }
    let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
    let parsed = |text: &&str| {
        serde_json::from_str::<Value>(text).ok().filter(|it| it.is_object() || it.is_array())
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
