//! The network of the Llama and Qwen families.
//!
//! candle has these too, but their memory of a prompt cannot be rewound to a shared prefix.
//! All arithmetic stays inside candle's operations, which are optimised in a dev build too.

use candle_core::quantized::QMatMul;
use candle_core::{DType, Device, Module, Tensor};
use candle_nn::ops::rms_norm;

use super::attention::{Memory, Positions};
use super::config::{Config, Family};
use super::generation::Generation;
use super::gguf::Gguf;
use super::unreadable;
use crate::Result;

const EMBEDDING: &str = "token_embd.weight";
const OUTPUT: &str = "output.weight";

pub(super) struct Transformer {
    config: Config,
    embedding: QMatMul,
    layers: Vec<Layer>,
    norm: Tensor,
    output: QMatMul,
}

impl Transformer {
    pub fn load(gguf: &Gguf, config: Config, generation: &Generation) -> Result<Self> {
        let words = gguf.shape(EMBEDDING).and_then(|shape| shape.first().copied());
        let words = words.unwrap_or_default().clamp(1, 1 << 24);
        let embedding = gguf.matrix(EMBEDDING, words, config.width)?;
        let output = match gguf.shape(OUTPUT) {
            Some(_) => gguf.matrix(OUTPUT, words, config.width)?,
            None => embedding.clone(),
        };
        let norm = gguf.vector("output_norm.weight", config.width)?;
        let layers =
            generation.in_parallel(config.layers, |index| Layer::load(gguf, index, &config))?;
        Ok(Self { config, embedding, layers, norm, output })
    }

    /// Reads `tokens` as following the first `start` that it has read, and forgets any others.
    /// Gives the state after each, for [`logits`](Self::logits).
    pub fn read(&mut self, tokens: &[u32], start: usize) -> candle_core::Result<Tensor> {
        let at = Positions::new(start..start + tokens.len(), &self.config)?;
        let mut x = self.embedding.embedding(&Tensor::new(tokens, &Device::Cpu)?)?;
        for layer in &mut self.layers {
            x = layer.forward(&x, &at, &self.config)?;
        }
        Ok(x)
    }

    /// How likely each token is to come after the last of these states.
    pub fn logits(&self, states: &Tensor) -> candle_core::Result<Tensor> {
        let state = states.narrow(0, states.dim(0)? - 1, 1)?;
        self.output.forward(&rms_norm(&state, &self.norm, self.config.epsilon)?)?.squeeze(0)
    }
}

struct Layer {
    attention_norm: Tensor,
    query: Linear,
    key: Linear,
    value: Linear,
    query_norm: Option<Tensor>,
    key_norm: Option<Tensor>,
    output: Linear,
    feed_forward_norm: Tensor,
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
            output: linear("attn_output", heads * head_width, width)?,
            feed_forward_norm: norm("ffn_norm", width)?,
            gate: linear("ffn_gate", width, feed_forward)?,
            up: linear("ffn_up", width, feed_forward)?,
            down: linear("ffn_down", feed_forward, width)?,
            memory: Memory::default(),
        })
    }

    fn forward(
        &mut self,
        x: &Tensor,
        at: &Positions,
        config: &Config,
    ) -> candle_core::Result<Tensor> {
        let input = rms_norm(x, &self.attention_norm, config.epsilon)?;
        let heads = |linear: &Linear, norm: Option<&Tensor>| {
            let mut heads = linear.forward(&input)?.reshape((x.dim(0)?, (), config.head_width))?;
            if let Some(norm) = norm {
                heads = rms_norm(&heads, norm, config.epsilon)?;
            }
            heads.transpose(0, 1)?.contiguous()
        };
        let query = heads(&self.query, self.query_norm.as_ref())?;
        let key = heads(&self.key, self.key_norm.as_ref())?;
        let value = heads(&self.value, None)?;
        let x = (x + self.output.forward(&self.memory.attend([query, key, value], at)?)?)?;

        let input = rms_norm(&x, &self.feed_forward_norm, config.epsilon)?;
        let gated = (self.gate.forward(&input)?.silu()? * self.up.forward(&input)?)?;
        x + self.down.forward(&gated)?
    }
}

struct Linear {
    weight: QMatMul,
    bias: Option<Tensor>,
}

impl Linear {
    fn load(gguf: &Gguf, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let weight = gguf.matrix(&format!("{name}.weight"), outputs, inputs)?;
        // candle repacks a matrix, on one core, when it first meets a batch. Here all are at work.
        Tensor::zeros((4, inputs), DType::F32, &Device::Cpu)
            .and_then(|batch| weight.forward(&batch))
            .map_err(|error| unreadable(gguf.path(), error))?;
        Ok(Self { weight, bias: gguf.optional_vector(&format!("{name}.bias"), outputs)? })
    }

    fn forward(&self, x: &Tensor) -> candle_core::Result<Tensor> {
        let y = self.weight.forward(x)?;
        match &self.bias {
            Some(bias) => y.broadcast_add(bias),
            None => Ok(y),
        }
    }
}
