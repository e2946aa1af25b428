//! What a model is asked for.

use std::marker::PhantomData;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::source::declare::{json_of, schema_of};
use crate::{Author, ErrorKind, Example, Function, Place, Result, Script};

/// A request, with the signature and the examples that its script must fit. Plain text converts into one.
#[derive(Clone, Debug, Default)]
pub struct Brief {
    #[doc(hidden)]
    pub request: String,
    #[doc(hidden)]
    pub input: Option<Value>,
    #[doc(hidden)]
    pub output: Option<Value>,
    #[doc(hidden)]
    pub examples: Vec<Example>,
    /// The script that this one is to replace.
    #[doc(hidden)]
    pub previous: Option<Script>,
    /// How that one failed on the real data.
    #[doc(hidden)]
    pub failure: Option<FailedRun>,
    /// The conversation so far. In one, the model may also reply in words.
    #[doc(hidden)]
    pub history: Option<Vec<Earlier>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FailedRun {
    pub kind: ErrorKind,
    pub place: Option<Place>,
    /// Only where results are shared.
    pub message: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Earlier {
    pub request: String,
    pub script: Option<String>,
    pub words: Option<String>,
    /// Only where results are shared.
    pub result: Option<String>,
    /// Texts of its request that the model was not sent.
    #[serde(skip)]
    pub hidden: Vec<String>,
}

impl Brief {
    /// A request in words.
    pub fn new(request: impl Into<String>) -> Self {
        Self { request: request.into(), ..Self::default() }
    }

    /// Asks for a new version of a script, which keeps its signature and examples.
    ///
    /// The model is shown the script and what is wrong with it today. `change` may be empty.
    pub fn revise(script: &Script, change: &str) -> Self {
        let parts: Vec<&str> = script
            .request()
            .into_iter()
            .chain([change.trim()])
            .filter(|it| !it.is_empty())
            .collect();
        let Script { input, output, examples, .. } = script.clone();
        Self {
            input,
            output,
            examples,
            previous: Some(script.clone()),
            ..Self::new(parts.join("\n"))
        }
    }

    /// Gives the script an `input` of this JSON Schema.
    pub fn input(self, schema: Value) -> Self {
        Self { input: Some(schema), ..self }
    }

    /// Has the script return a value of this JSON Schema.
    pub fn output(self, schema: Value) -> Self {
        Self { output: Some(schema), ..self }
    }

    /// Adds an example that must pass on the mock. It replaces one with the same input.
    pub fn example(mut self, example: Example) -> Self {
        self.examples.retain(|earlier| earlier.input != example.input);
        self.examples.push(example);
        self
    }
}

impl<T: AsRef<str>> From<T> for Brief {
    fn from(request: T) -> Self {
        Self::new(request.as_ref())
    }
}

/// A typed function that is yet to be written. Await it.
#[derive(Debug)]
#[must_use = "nothing is written until this is awaited"]
pub struct FunctionBrief<'a, In, Out> {
    author: &'a Author,
    brief: Result<Brief>,
    types: PhantomData<fn(In) -> Out>,
}

impl Author {
    /// Has the model write a function from `In` to `Out`.
    ///
    /// ```
    /// # tokio::runtime::Runtime::new().unwrap().block_on(async {
    /// # let model = standin::model::Scripted::commits("return Math.max(30, Math.round(input / 50));");
    /// # let author = standin::Author::new(model, standin::Mock::generated(Default::default()));
    /// let fee = author.function::<u32, u32>("2% of the cents, at least 30").example(100, 30).held_out(5000, 100).await?;
    /// assert_eq!(fee.script().examples().len(), 2);
    /// # Ok::<(), standin::Error>(()) }).unwrap();
    /// ```
    pub fn function<In: JsonSchema, Out: JsonSchema>(
        &self,
        request: &str,
    ) -> FunctionBrief<'_, In, Out> {
        let brief =
            Brief::new(request).input(schema_of::<In>(true)).output(schema_of::<Out>(false));
        FunctionBrief { author: self, brief: Ok(brief), types: PhantomData }
    }
}

impl<In: Serialize, Out: Serialize> FunctionBrief<'_, In, Out> {
    /// Adds an example that must pass. The model is shown it, so make it up.
    pub fn example(self, input: In, output: Out) -> Self {
        self.add(input, output, false)
    }

    /// Adds one that must pass, of which the model learns only whether it does. It is saved with the script.
    pub fn held_out(self, input: In, output: Out) -> Self {
        self.add(input, output, true)
    }

    fn add(self, input: In, output: Out, held_out: bool) -> Self {
        let with = |brief: Brief| {
            let mut example =
                Example::new(json_of(&input, "an example")?, json_of(&output, "an example")?);
            example.held_out = held_out;
            Ok(brief.example(example))
        };
        Self { brief: self.brief.and_then(with), ..self }
    }
}

impl<'a, In: 'a, Out: 'a> IntoFuture for FunctionBrief<'a, In, Out> {
    type Output = Result<Function<In, Out>>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { self.author.write(self.brief?).await.map(Function::from) })
    }
}
