//! The client's own functions as a source, and its stand-ins for them as a mock.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use serde::Deserialize;
use serde_json::{Value, json};
use standin::schema::{Field, Types};
use standin::source::{Arguments, Output};
use standin::{
    ApiError, CallContext, Effect, Error, ErrorKind, Live, Method, Mock, Result, Source, Spec,
    WriteOutcome,
};

use super::peer::{Failure, NoResult, Peer};
use crate::sources::Program;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    name: String,
    doc: Option<String>,
    effect: Effect,
    #[serde(default)]
    params: Vec<Parameter>,
    #[serde(default)]
    result: Value,
    undo: Option<String>,
    /// Whether it sends its arguments to another party.
    #[serde(default)]
    remote: bool,
    #[serde(default)]
    has_mock: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameter {
    name: String,
    schema: Value,
    #[serde(default)]
    optional: bool,
}

impl Declared {
    fn method(&self, types: &mut Types) -> Result<Method> {
        let mut import = |json: &Value| types.import(&super::schemas::for_the_model(json), "");
        let mut method = Method::new(&self.name, self.effect).with_doc(self.doc.clone());
        if method.name() != self.name {
            return Err(crate::config(format!(
                "a script cannot call a function that is named {:?}; name it {}",
                self.name,
                method.name()
            )));
        }
        for Parameter { name, schema, optional } in &self.params {
            method = method.with_param(name, Field { schema: import(schema), optional: *optional });
        }
        Ok(method.with_result(import(&self.result)))
    }
}

fn spec_of(functions: &[Declared]) -> Result<Spec> {
    let mut types = Types::default();
    let methods: Vec<Method> =
        functions.iter().map(|it| it.method(&mut types)).collect::<Result<_>>()?;
    Ok(Spec::new(None, methods, types))
}

/// `identity` is what the journal knows the functions by.
pub fn program(functions: &[Declared], identity: &str, peer: &Peer) -> Result<Program> {
    let mut names = HashSet::new();
    if let Some(twice) = functions.iter().find(|it| !names.insert(&it.name)) {
        return Err(crate::config(format!("two functions are named {}; rename one", twice.name)));
    }
    let mut program = Program::default();
    let all = spec_of(functions)?;
    let those = |is_wanted: &dyn Fn(&Declared) -> bool| {
        let wanted: HashSet<&str> =
            functions.iter().filter(|it| is_wanted(it)).map(|it| &*it.name).collect();
        (!wanted.is_empty()).then(|| all.only(|method| wanted.contains(method.name())))
    };
    for is_remote in [false, true] {
        let Some(spec) = those(&|it| it.remote == is_remote) else { continue };
        let mut live = Live::from_source(Real { spec, peer: peer.clone() }).identity(identity);
        for function in functions.iter().filter(|it| it.remote == is_remote) {
            if let Some(undo) = &function.undo {
                live = live.undo(&function.name, undo);
            }
        }
        program.lives.push(if is_remote { live.remote() } else { live });
    }
    program.undo =
        functions.iter().filter_map(|it| Some((it.name.clone(), it.undo.clone()?))).collect();
    if let Some(spec) = those(&|it| it.has_mock) {
        let peer = peer.clone();
        let made = AtomicU64::new(0);
        program.mock = Some(Mock::from_source(move || StandIn {
            spec: spec.clone(),
            peer: peer.clone(),
            instance: made.fetch_add(1, Ordering::Relaxed),
            was_called: AtomicBool::new(false),
        }));
    }
    Ok(program)
}

struct Real {
    spec: Spec,
    peer: Peer,
}

impl Source for Real {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    async fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<Output, ApiError> {
        let params = json!({
            "request": context.caller().request, "name": method.name(), "arguments": arguments,
            "idempotency_key": context.idempotency_key(), "user": context.user(),
        });
        let result = self.peer.request("function", params).await;
        let value = result.map_err(|why| error_of(why, method))?;
        self.spec.warn_of_result(method.name(), &value, context);
        Ok(value.into())
    }
}

/// The mock of one test. The client keeps its state until it is dropped.
struct StandIn {
    spec: Spec,
    peer: Peer,
    instance: u64,
    was_called: AtomicBool,
}

impl Source for StandIn {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    async fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        _: &CallContext,
    ) -> Result<Output, ApiError> {
        self.was_called.store(true, Ordering::Relaxed);
        let params =
            json!({ "instance": self.instance, "name": method.name(), "arguments": arguments });
        match self.peer.request("mock", params).await {
            Ok(value) => Ok(value.into()),
            Err(why) => Err(error_of(why, method)),
        }
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        if *self.was_called.get_mut() {
            self.peer.notify("mock_ended", json!({ "instance": self.instance }));
        }
    }
}

fn error_of(why: NoResult, method: &Method) -> ApiError {
    let stopped = |what: &str| {
        let message = format!("the program stopped {what} api.{}", method.name());
        ApiError::fatal(Error::new(ErrorKind::Source, message))
    };
    let not_sent = || stopped("before it called").with_outcome(WriteOutcome::NotSent);
    let Failure { message, data } = match why {
        NoResult::NotSent => return not_sent(),
        NoResult::Lost => return stopped("during"),
        NoResult::Unreadable(why) => {
            return ApiError::unusable_result(&format!("cannot be read: {why}"));
        }
        NoResult::Failed(failure) => failure,
    };
    match data["kind"].as_str() {
        Some("refused") => ApiError::new(data["code"].as_str().unwrap_or("refused"), message),
        Some("argument") => ApiError::invalid_argument(message),
        Some("value") => ApiError::unusable_result(&message),
        Some("not_sent") => not_sent(),
        // Nobody has said whether a write happened, or that the script may see the text.
        _ => message.into(),
    }
}
