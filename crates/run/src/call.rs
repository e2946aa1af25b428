//! One call of a saved function.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sandbox::Loaded;
use crate::source::declare::json_of;
use crate::{Error, ErrorKind, Function, Private, Result, Run, Runner};

/// A function's value, with all that says how it came about.
pub struct Called<Out> {
    value: Out,
    script_hash: Arc<str>,
    run: Run,
}

impl<Out> Called<Out> {
    /// What the function gave.
    pub fn value(&self) -> Private<&Out> {
        Private::new(&self.value)
    }

    /// The same, without the rest.
    pub fn into_value(self) -> Private<Out> {
        Private::new(self.value)
    }

    /// Which version of the function it was: its [`Script::hash`](crate::Script::hash).
    pub fn script_hash(&self) -> &str {
        &self.script_hash
    }

    /// Its logs, warnings, id, reads and writes.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Fails if the value could not leave the sandbox as it was, as a NaN cannot.
    pub fn expect_unaltered(self) -> Result<Self> {
        match self.run.altered.clone() {
            Some(change) => Err(self.run.into_error(change)),
            None => Ok(self),
        }
    }
}

impl<Out> std::fmt::Debug for Called<Out> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Called")
            .field("script_hash", &self.script_hash)
            .field("run", &self.run)
            .finish_non_exhaustive()
    }
}

impl Runner {
    /// Calls a function in a fresh sandbox. Its input and its value are validated.
    ///
    /// It has no way to give warnings. So a value that could not leave the sandbox as it was, such as
    /// a NaN, is an error, and other warnings are counted in a `tracing` event.
    /// [`call_with_evidence`](Self::call_with_evidence) gives them all.
    pub async fn call<In: Serialize, Out: DeserializeOwned>(
        &self,
        function: &Function<In, Out>,
        input: &In,
    ) -> Result<Private<Out>> {
        let Called { value, run, script_hash } =
            self.call_with_evidence(function, input).await?.expect_unaltered()?;
        if let count @ 1.. = run.warnings.len() {
            // Their texts may quote real data.
            tracing::warn!(
                script_hash = &*script_hash,
                "a function's call had {count} warning(s); Runner::call_with_evidence gives them"
            );
        }
        Ok(Private::new(value))
    }

    /// The same with its logs, its warnings, its run's id and its script's hash. With
    /// [`keep_reads`](Self::keep_reads) it has each read's result too.
    ///
    /// ```
    /// # tokio::runtime::Runtime::new().unwrap().block_on(async {
    /// use standin::{Function, Live, Runner};
    ///
    /// let share = Function::<u32, Option<f64>>::parse("console.log('of', input); return 0 / input;")?;
    /// let called = Runner::new(Live::default()).call_with_evidence(&share, &0).await?;
    /// assert_eq!(called.run().logs().expose(), ["of 0"]);
    /// assert_eq!(called.run().warnings().expose(), ["result is NaN, which became null"]);
    /// # Ok::<(), standin::Error>(()) }).unwrap();
    /// ```
    pub async fn call_with_evidence<In: Serialize, Out: DeserializeOwned>(
        &self,
        function: &Function<In, Out>,
        input: &In,
    ) -> Result<Called<Out>> {
        let input = input_as_json(input)?;
        let runner = self.up_to_date().await;
        let loaded = function.loaded(&runner.sandbox, runner.live.spec()).await;
        runner.call_loaded(function, &loaded, &input).await
    }

    pub(crate) async fn call_loaded<In, Out: DeserializeOwned>(
        &self,
        function: &Function<In, Out>,
        loaded: &Loaded,
        input: &serde_json::Value,
    ) -> Result<Called<Out>> {
        let run = self.execute(function.script(), loaded, Some(input)).await?;
        match serde_path_to_error::deserialize(&run.value) {
            Ok(value) => Ok(Called { value, script_hash: function.script_hash().clone(), run }),
            Err(error) => {
                Err(run.into_error(format!("the result does not fit its Rust type: {error}")))
            }
        }
    }
}

pub(crate) fn input_as_json(input: &impl Serialize) -> Result<serde_json::Value> {
    json_of(input, "the input").map_err(Error::private)
}

impl Run {
    /// For a value that its caller cannot use. The run has happened, so the error has its writes.
    fn into_error(self, message: String) -> Error {
        Error::new(ErrorKind::Value, message)
            .with_output(self.logs, self.warnings)
            .of_run(self.facts)
            .private()
    }
}
