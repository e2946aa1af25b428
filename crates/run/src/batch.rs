//! Many calls of a function, side by side on this machine.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::{SystemTime, UNIX_EPOCH};

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::call::input_as_json;
use crate::sandbox::Loaded;
use crate::{Called, Function, Private, Result, Run, Runner, diagnostic, json};

/// Outcomes that may wait for an earlier, slower call. No further call starts until that has ended.
const MAX_WAITING: usize = 1024;
/// Each takes a thread.
const MAX_AT_ONCE: usize = 1024;

/// What two versions of a function made of one input.
#[derive(Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The old version's dry run.
    pub old: Result<Run>,
    /// The new one's.
    pub new: Result<Run>,
}

impl Comparison {
    /// Whether their values, their planned writes or their errors differ. Binary noise in a number does not count.
    pub fn differs(&self) -> bool {
        let [old, new] = self.outcomes().expose();
        !json::same(&old, &new)
    }

    /// The old and the new as JSON: each has `writes`, and `value` or `error`.
    pub fn outcomes(&self) -> Private<[Value; 2]> {
        Private::new([&self.old, &self.new].map(|done| match done {
            Ok(run) => json!({ "value": run.value, "writes": run.facts.waiting }),
            Err(error) => {
                json!({ "error": { "kind": error.kind(), "message": error.problem().expose() }, "writes": error.waiting().expose() })
            }
        }))
    }
}

impl Runner {
    /// Sets how many calls of a batch run side by side, from 1 to 1,024. The default is two for each core.
    ///
    /// Raise it for a function that waits for its API. With 1, writes are made in the inputs' order.
    pub fn calls_at_once(self, calls: usize) -> Self {
        Self { calls_at_once: Some(calls.clamp(1, MAX_AT_ONCE)), ..self }
    }

    /// Calls a function for each input, on all cores, and gives the outcomes in the inputs' order.
    ///
    /// Each call has a fresh sandbox and its own limits, so one that fails spoils no other. A function
    /// that does not check is an error before any call. An input is taken only when its call starts, so end the
    /// iterator to stop cleanly. Dropping the stream cancels the calls under way, but for their writes.
    ///
    /// ```
    /// # tokio::runtime::Runtime::new().unwrap().block_on(async {
    /// use standin::{Function, Live, Runner, StreamExt};
    ///
    /// let double = Function::<u32, u32>::parse("return input * 2;")?;
    /// let mut outcomes = Runner::new(Live::default()).batch(&double, [1, 2, 3]).await?;
    /// let mut values = Vec::new();
    /// while let Some(called) = outcomes.next().await {
    ///     values.push(called?.into_value().expose());
    /// }
    /// assert_eq!(values, [2, 4, 6]);
    /// # Ok::<(), standin::Error>(()) }).unwrap();
    /// ```
    pub async fn batch<
        In: Serialize,
        Out: DeserializeOwned,
        Inputs: IntoIterator<Item: Borrow<In>>,
    >(
        &self,
        function: &Function<In, Out>,
        inputs: Inputs,
    ) -> Result<impl Stream<Item = Result<Called<Out>>> + Unpin + use<In, Out, Inputs>> {
        let runner = self.up_to_date().await.into_owned();
        let loaded = runner.checked(function).await?;
        let shared = Arc::new((runner, function.clone(), loaded));
        Ok(self.side_by_side(
            inputs.into_iter().map(|it| input_as_json(it.borrow())),
            move |input| {
                let shared = shared.clone();
                async move {
                    let (runner, function, loaded) = &*shared;
                    runner.call_loaded(function, loaded, &input?).await
                }
            },
        ))
    }

    /// Runs two versions of a function on each input, as a [batch](Self::batch) does.
    ///
    /// Reads are real, and no write is made or recorded. Both get the same time and random numbers.
    ///
    /// ```
    /// # tokio::runtime::Runtime::new().unwrap().block_on(async {
    /// use standin::{Function, Live, Runner, StreamExt};
    ///
    /// let old = Function::<u32, u32>::parse("return input * 2;")?;
    /// let new = Function::parse("return input + 2;")?;
    /// let comparisons = Runner::new(Live::default()).compare(&old, &new, [2, 3]).await?;
    /// assert_eq!(comparisons.map(|it| it.differs()).collect::<Vec<_>>().await, [false, true]);
    /// # Ok::<(), standin::Error>(()) }).unwrap();
    /// ```
    pub async fn compare<In: Serialize, Out, Inputs: IntoIterator<Item: Borrow<In>>>(
        &self,
        old: &Function<In, Out>,
        new: &Function<In, Out>,
        inputs: Inputs,
    ) -> Result<impl Stream<Item = Comparison> + Unpin + use<In, Out, Inputs>> {
        let now =
            SystemTime::now().duration_since(UNIX_EPOCH).map_or(0.0, |it| it.as_millis() as f64);
        let runner = Self {
            is_dry: true,
            journal: None,
            queue: None,
            approver: None,
            asker: None,
            records_all: false,
            pinned: Some((fastrand::u64(..), now)),
            ..self.up_to_date().await.into_owned()
        };
        let old = (old.script().clone(), runner.checked(old).await?);
        let new = (new.script().clone(), runner.checked(new).await?);
        let shared = Arc::new((runner, old, new));
        Ok(self.side_by_side(
            inputs.into_iter().map(|it| input_as_json(it.borrow())),
            move |input| {
                let shared = shared.clone();
                async move {
                    let (runner, old, new) = &*shared;
                    match input {
                        Ok(input) => Comparison {
                            old: runner.execute(&old.0, &old.1, Some(&input)).await,
                            new: runner.execute(&new.0, &new.1, Some(&input)).await,
                        },
                        Err(error) => Comparison { old: Err(error.clone()), new: Err(error) },
                    }
                }
            },
        ))
    }

    async fn checked<In, Out>(&self, function: &Function<In, Out>) -> Result<Arc<Loaded>> {
        let loaded = function.loaded(&self.sandbox, self.live.spec()).await;
        diagnostic::refusal(&loaded.prepared.diagnostics).map_or(Ok(loaded), Err)
    }

    /// The work is done on the sandboxes' threads, so one task can wait for all of it.
    fn side_by_side<Inputs: Iterator, F: Future, Start: Fn(Inputs::Item) -> F>(
        &self,
        inputs: Inputs,
        start: Start,
    ) -> impl Stream<Item = F::Output> + Unpin + use<Inputs, F, Start> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let at_once = self.calls_at_once.unwrap_or_else(|| 2 * cores());
        let mut inputs = inputs.fuse().enumerate();
        let mut running = FuturesUnordered::new();
        let mut finished = HashMap::new();
        let mut next = 0;
        Box::pin(stream::poll_fn(move |context| {
            loop {
                if let Some(outcome) = finished.remove(&next) {
                    next += 1;
                    return Poll::Ready(Some(outcome));
                }
                while running.len() < at_once
                    && finished.len() < MAX_WAITING
                    && let Some((index, input)) = inputs.next()
                {
                    running.push(start(input).map(move |outcome| (index, outcome)));
                }
                match ready!(running.poll_next_unpin(context)) {
                    Some((index, outcome)) => finished.insert(index, outcome),
                    None => return Poll::Ready(None),
                };
            }
        }))
    }
}
