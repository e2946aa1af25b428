//! What a model's work cost.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What one reply cost, or all the replies to a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Replies.
    pub turns: u32,
    /// Tokens read, cached ones included.
    pub input_tokens: u64,
    /// Tokens read from a cache.
    pub cached_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
    /// The wait for the model.
    pub seconds: f64,
    /// In the currency of the [`Prices`], or as the server reports it.
    pub cost: Option<f64>,
}

/// Prices of a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prices {
    input: f64,
    cached: f64,
    output: f64,
}

impl Prices {
    /// With no discount for cached tokens.
    pub fn new(input: f64, output: f64) -> Self {
        Self { input, cached: input, output }
    }

    /// Sets the price of cached tokens.
    pub fn cached(self, cached: f64) -> Self {
        Self { cached, ..self }
    }
}

impl Usage {
    /// Adds what a model need not know of its own reply.
    #[doc(hidden)]
    pub fn settle(&mut self, time: Duration, prices: Option<Prices>) {
        self.turns = 1;
        if self.seconds == 0.0 {
            self.seconds = time.as_secs_f64();
        }
        let fresh = self.input_tokens.saturating_sub(self.cached_tokens) as f64;
        let cost = |it: Prices| {
            (fresh * it.input
                + self.cached_tokens as f64 * it.cached
                + self.output_tokens as f64 * it.output)
                / 1e6
        };
        self.cost = prices.map(cost).or(self.cost);
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.turns = self.turns.saturating_add(other.turns);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.seconds += other.seconds;
        self.cost = self.cost.into_iter().chain(other.cost).reduce(|a, b| a + b);
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { turns, input_tokens, cached_tokens, output_tokens, seconds, cost } = self;
        write!(
            f,
            "{turns} turn(s), {input_tokens} tokens in ({cached_tokens} cached), {output_tokens} out, {seconds:.1} s"
        )?;
        cost.map_or(Ok(()), |cost| write!(f, ", cost {cost:.4}"))
    }
}
