//! The network of the Llama family and its relatives.
//!
//! candle has these too, but their memory of a prompt can neither be rewound nor be shared by
//! several replies. All arithmetic is in `standin_kernels`, which a dev build optimises too.

use standin_kernels::{Heads, Matrix, Memory, Sight, add_scaled, gate, normalised, rotate};

use super::config::{Config, Family};
use super::generation::Generation;
use super::gguf::Gguf;
use crate::Result;

const EMBEDDING: &str = "token_embd.weight";
const OUTPUT: &str = "output.weight";

pub(super) struct Transformer {
    config: Config,
    embedding: Matrix,
    layers: Vec<Layer>,
    norm: Vec<f32>,
    /// None where the embedding does this too.
    output: Option<Matrix>,
}

/// Where a batch of tokens stands. All layers share it.
struct Batch<'s> {
    first_slot: usize,
    sights: &'s [Sight],
    /// For each token, the sine and cosine that each pair of a head's values is turned by.
    turns: Vec<Vec<(f32, f32)>>,
}

impl Transformer {
    pub fn load(gguf: &Gguf, config: Config, generation: &Generation) -> Result<Self> {
        let words = gguf.shape(EMBEDDING).and_then(|shape| shape.first().copied());
        let words = words.unwrap_or_default().clamp(1, 1 << 24);
        let embedding = gguf.matrix(EMBEDDING, words, config.width)?;
        let output = gguf.shape(OUTPUT).map(|_| gguf.matrix(OUTPUT, words, config.width));
        let output = output.transpose()?;
        let norm = gguf.vector("output_norm.weight", config.width)?;
        let layers =
            generation.in_parallel(config.layers, |index| Layer::load(gguf, index, &config))?;
        Ok(Self { config, embedding, layers, norm, output })
    }

    /// Reads `tokens` as following the first `start` that it has read, and forgets any others.
    /// Gives the state after each, for [`logits`](Self::logits).
    pub fn read(&mut self, tokens: &[u32], start: usize) -> candle_core::Result<Vec<Vec<f32>>> {
        let sight = |slot| Sight { shared: slot + 1, own: Vec::new() };
        let sights: Vec<_> = (start..start + tokens.len()).map(sight).collect();
        self.read_seeing(tokens, start, &sights)
    }

    /// The same for tokens that need not follow each other, since each has its own text before it.
    pub fn read_seeing(
        &mut self,
        tokens: &[u32],
        first_slot: usize,
        sights: &[Sight],
    ) -> candle_core::Result<Vec<Vec<f32>>> {
        let speeds = self.config.stretched_frequencies();
        let turns = |sight: &Sight| {
            speeds.iter().map(|speed| (sight.position() as f32 * speed).sin_cos()).collect()
        };
        let batch = Batch { first_slot, sights, turns: sights.iter().map(turns).collect() };
        let mut states = vec![0.0; tokens.len() * self.config.width];
        add_scaled(&mut states, &self.embedding.rows(tokens)?, self.config.scales.embedding);
        for layer in &mut self.layers {
            layer.forward(&mut states, &batch, &self.config)?;
        }
        Ok(states.chunks(self.config.width).map(<[f32]>::to_vec).collect())
    }

    /// How likely each token is to come after each of these states.
    pub fn logits(&self, states: &[Vec<f32>]) -> candle_core::Result<Vec<Vec<f32>>> {
        let norm: Vec<f32> = self.norm.iter().map(|it| it / self.config.scales.logits).collect();
        let output = self.output.as_ref().unwrap_or(&self.embedding);
        let logits = output.times(&normalised(&states.concat(), &norm, self.config.epsilon))?;
        Ok(logits.chunks(logits.len() / states.len()).map(<[f32]>::to_vec).collect())
    }
}

struct Layer {
    attention_norm: Vec<f32>,
    query: Linear,
    key: Linear,
    value: Linear,
    query_norm: Option<Vec<f32>>,
    key_norm: Option<Vec<f32>>,
    rotates: bool,
    output: Linear,
    feed_forward_norm: Vec<f32>,
    gate: Linear,
    up: Linear,
    down: Linear,
    memory: Memory,
}

impl Layer {
    fn load(gguf: &Gguf, index: usize, config: &Config) -> Result<Self> {
        let &Config { width, feed_forward, heads, kv_heads, head_width, .. } = config;
        let linear = |name, inputs, outputs| {
            Linear::load(gguf, &format!("blk.{index}.{name}"), inputs, outputs)
        };
        let norm = |name, width| gguf.vector(&format!("blk.{index}.{name}.weight"), width);
        let head_norm =
            |name| (config.family == Family::Qwen3).then(|| norm(name, head_width)).transpose();
        Ok(Self {
            attention_norm: norm("attn_norm", width)?,
            query: linear("attn_q", width, heads * head_width)?,
            key: linear("attn_k", width, kv_heads * head_width)?,
            value: linear("attn_v", width, kv_heads * head_width)?,
            query_norm: head_norm("attn_q_norm")?,
            key_norm: head_norm("attn_k_norm")?,
            rotates: config.family.rotates_in(index),
            output: linear("attn_output", heads * head_width, width)?,
            feed_forward_norm: norm("ffn_norm", width)?,
            gate: linear("ffn_gate", width, feed_forward)?,
            up: linear("ffn_up", width, feed_forward)?,
            down: linear("ffn_down", feed_forward, width)?,
            memory: Memory::new(Heads {
                count: kv_heads,
                group: heads / kv_heads,
                width: head_width,
                scale: config.scales.attention.unwrap_or(1.0 / (head_width as f32).sqrt()),
            }),
        })
    }

    fn forward(
        &mut self,
        states: &mut [f32],
        batch: &Batch,
        config: &Config,
    ) -> candle_core::Result<()> {
        let input = normalised(states, &self.attention_norm, config.epsilon);
        let placed = |linear: &Linear, norm: &Option<Vec<f32>>| {
            let mut heads = linear.forward(&input)?;
            if let Some(norm) = norm {
                heads = normalised(&heads, norm, config.epsilon);
            }
            if self.rotates {
                rotate(&mut heads, &batch.turns, config.family.pairs_neighbours());
            }
            candle_core::Result::Ok(heads)
        };
        let queries = placed(&self.query, &self.query_norm)?;
        let keys = placed(&self.key, &self.key_norm)?;
        self.memory.store(batch.first_slot, &keys, &self.value.forward(&input)?);
        let found = self.memory.attend(&queries, batch.sights);
        add_scaled(states, &self.output.forward(&found)?, config.scales.residual);

        let input = normalised(states, &self.feed_forward_norm, config.epsilon);
        let mut inner = self.up.forward(&input)?;
        gate(&mut inner, &self.gate.forward(&input)?);
        add_scaled(states, &self.down.forward(&inner)?, config.scales.residual);
        Ok(())
    }
}

struct Linear {
    weight: Matrix,
    bias: Option<Vec<f32>>,
}

impl Linear {
    fn load(gguf: &Gguf, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let weight = gguf.matrix(&format!("{name}.weight"), outputs, inputs)?;
        Ok(Self { weight, bias: gguf.optional_vector(&format!("{name}.bias"), outputs)? })
    }

    fn forward(&self, inputs: &[f32]) -> candle_core::Result<Vec<f32>> {
        let mut outputs = self.weight.times(inputs)?;
        if let Some(bias) = &self.bias {
            add_scaled(&mut outputs, bias, 1.0);
        }
        Ok(outputs)
    }
}
