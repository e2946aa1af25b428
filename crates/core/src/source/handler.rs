//! Methods from closures, for an API with no trait.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::declare::{no_such_method, schema_of};
use super::implementation::with_key_in_scope;
use super::{Arguments, Call, Output, Source, lenient};
use crate::spec::Kind;
use crate::{ApiError, CallContext, Effect, Method, Result, Spec};

/// One method, made from a closure. It takes one argument, or none for `()`, and returns a promise.
///
/// ```
/// use standin::{ApiError, Effect, Handler, Live};
///
/// #[standin::data]
/// struct Place {
///     city: String,
/// }
///
/// let forecast = Handler::new("forecast", Effect::Read, async |place: Place| match &*place.city {
///     "Oslo" => Ok(4.5),
///     _ => Err(ApiError::new("not_found", "no such city")),
/// });
/// let live = Live::from_handlers([forecast.doc("Tomorrow's temperature.")])?;
/// assert!(live.spec().typescript().contains("Promise<number>"));
/// # Ok::<(), standin::Error>(())
/// ```
#[derive(Clone)]
pub struct Handler {
    /// As MCP describes a tool.
    tool: Value,
    effect: Effect,
    timeout: Option<Duration>,
    coerces: bool,
    work: Arc<Work>,
}

/// Gives the argument its Rust type. The closure is called only when the result is polled.
type Work = dyn Fn(Value, CallContext) -> Result<Call, ApiError> + Send + Sync;

impl Handler {
    /// A method whose signature is that of the closure. Its name becomes lowerCamelCase.
    pub fn new<A, R, F>(
        name: &str,
        effect: Effect,
        work: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + Send + 'static,
        R: Serialize + JsonSchema,
        F: Future<Output = Result<R, ApiError>> + Send + 'static,
    {
        Self::with_context(name, effect, move |argument, _| work(argument))
    }

    /// The same for a closure that also takes the call's context.
    pub fn with_context<A, R, F>(
        name: &str,
        effect: Effect,
        work: impl Fn(A, CallContext) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + Send + 'static,
        R: Serialize + JsonSchema,
        F: Future<Output = Result<R, ApiError>> + Send + 'static,
    {
        let work = Arc::new(work);
        let work = move |argument: Value, context: CallContext| -> Result<Call, ApiError> {
            let argument = serde_path_to_error::deserialize(argument)
                .map_err(|error| ApiError::invalid_argument(error.to_string()))?;
            let work = work.clone();
            Ok(Box::pin(async move {
                let result = work(argument, context).await?;
                Output::of(&result)
            }))
        };
        let tool = json!({ "name": name, "inputSchema": schema_of::<A>(false), "outputSchema": schema_of::<R>(true) });
        Self { tool, effect, timeout: None, coerces: false, work: Arc::new(work) }
    }

    /// Gives it a signature in JSON Schema, as for a closure that takes and gives a `Value`.
    pub fn schemas(mut self, argument: Value, result: Value) -> Self {
        self.tool["inputSchema"] = argument;
        self.tool["outputSchema"] = result;
        self
    }

    /// Describes it for the model.
    pub fn doc(mut self, doc: &str) -> Self {
        self.tool["description"] = doc.into();
        self
    }

    /// Fails a call that takes longer.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Accepts `"5"` for 5, `"true"` for true, and the other way round.
    pub fn coerce(self) -> Self {
        Self { coerces: true, ..self }
    }

    fn spec(&self) -> Result<Spec> {
        let spec = Spec::from_json(&json!([self.tool]))?;
        let own = |method: &Method| {
            let mut method = Method {
                effect: self.effect,
                timeout: self.timeout,
                coerces: self.coerces,
                ..method.clone()
            };
            method.params.fields.retain(|_, param| param.schema.kind != Kind::Null);
            method
        };
        Ok(spec.with_methods(spec.methods().map(own).collect()))
    }
}

impl std::fmt::Debug for Handler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Handler").field("name", &self.tool["name"]).finish_non_exhaustive()
    }
}

pub struct Handlers {
    pub spec: Spec,
    pub list: Vec<Handler>,
}

impl Handlers {
    pub fn new(list: Vec<Handler>) -> Result<Self> {
        let spec =
            list.iter().try_fold(Spec::default(), |spec, handler| spec.merge(&handler.spec()?))?;
        Ok(Self { spec, list })
    }

    fn dispatch(
        &self,
        method: &Method,
        mut arguments: Arguments,
        context: CallContext,
    ) -> Result<Call, ApiError> {
        let index = self.spec.find(method.name());
        let handler = index.and_then(|index| self.list.get(index)).ok_or_else(no_such_method)?;
        let Some(param) = method.params.fields.get("args") else {
            return (handler.work)(Value::Null, context);
        };
        let mut argument = arguments.remove("args").unwrap_or_else(|| json!({}));
        lenient::fill_defaults(&mut argument, &param.schema, self.spec.types());
        (handler.work)(argument, context)
    }
}

impl Source for Handlers {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn validate(&self, method: &Method, arguments: &Arguments) -> Result<(), ApiError> {
        // `call` refuses them too, and reads are too many to convert twice.
        if method.effect == Effect::Read {
            return Ok(());
        }
        self.dispatch(method, arguments.clone(), CallContext::default()).map(drop)
    }

    async fn call(
        &self,
        method: &Method,
        arguments: Arguments,
        context: &CallContext,
    ) -> Result<Output, ApiError> {
        with_key_in_scope(self.dispatch(method, arguments, context.clone())?, context).await
    }
}
