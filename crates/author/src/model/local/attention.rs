//! Attention over the tokens read so far, and the keys and values that it keeps of them.

use std::ops::Range;

use candle_core::{DType, Device, Result, Tensor};
use candle_nn::ops::softmax_last_dim;
use candle_nn::rotary_emb::{rope, rope_i};

use super::config::{Config, Family};

/// Room is added for this many tokens at a time: the whole context would take gigabytes.
const GROWTH: usize = 512;

/// Where a batch of tokens stands in the text. All layers share it.
pub(super) struct Positions {
    range: Range<usize>,
    cos: Tensor,
    sin: Tensor,
    pairs_neighbours: bool,
    /// Hides later tokens from earlier ones. A single token needs none.
    mask: Option<Tensor>,
}

impl Positions {
    pub fn new(range: Range<usize>, config: &Config) -> Result<Self> {
        let factor = |pair: usize| config.rope_factors.as_ref().map_or(1.0, |all| all[pair]);
        let frequencies: Vec<_> =
            config.frequencies().enumerate().map(|(i, it)| it as f32 / factor(i)).collect();
        let places = |from: usize| Tensor::arange(from as f32, range.end as f32, &Device::Cpu);
        let rows = places(range.start)?.unsqueeze(1)?;
        let angles = rows.broadcast_mul(&Tensor::new(frequencies, &Device::Cpu)?)?;
        let mask = match range.len() {
            1 => None,
            _ => Some((rows.broadcast_lt(&places(0)?)?.to_dtype(DType::F32)? * -1e30)?),
        };
        let pairs_neighbours = config.family == Family::Llama;
        Ok(Self { range, cos: angles.cos()?, sin: angles.sin()?, pairs_neighbours, mask })
    }

    fn rotate(&self, heads: &Tensor) -> Result<Tensor> {
        let rotate = if self.pairs_neighbours { rope_i } else { rope };
        rotate(&heads.unsqueeze(0)?, &self.cos, &self.sin)?.squeeze(0)
    }
}

/// One layer's keys and values. Writing at a position forgets all that came after it.
#[derive(Default)]
pub(super) struct Memory {
    keys: Option<Tensor>,
    values: Option<Tensor>,
}

impl Memory {
    /// Takes tensors of `(heads, tokens, head width)`, and gives `(tokens, all heads' width)`.
    pub fn attend(&mut self, [q, k, v]: [Tensor; 3], at: &Positions) -> Result<Tensor> {
        let (heads, tokens, width) = q.dims3()?;
        let kv_heads = k.dim(0)?;
        let seen = at.range.end;
        let keys = store(&mut self.keys, &at.rotate(&k)?, &at.range)?;
        let values = store(&mut self.values, &v, &at.range)?;

        // Heads that share their keys are stacked, which saves copying the keys for each.
        let queries = (at.rotate(&q)? / (width as f64).sqrt())?.reshape((kv_heads, (), width))?;
        let mut scores = queries.matmul(&keys.t()?)?;
        if let Some(mask) = &at.mask {
            scores = scores.reshape((heads, tokens, seen))?.broadcast_add(mask)?;
        }
        let weights = softmax_last_dim(&scores)?.reshape((kv_heads, (), seen))?;
        let mixed = weights.matmul(&values)?.reshape((heads, tokens, width))?;
        mixed.transpose(0, 1)?.reshape((tokens, heads * width))
    }
}

/// Writes `new` at `range`, and gives everything up to its end.
fn store(slot: &mut Option<Tensor>, new: &Tensor, range: &Range<usize>) -> Result<Tensor> {
    let (heads, _, width) = new.dims3()?;
    let buffer = match &*slot {
        Some(buffer) if buffer.dim(1)? >= range.end => buffer.clone(),
        small => {
            let shape = (heads, range.end.next_multiple_of(GROWTH), width);
            let grown = Tensor::zeros(shape, DType::F32, &Device::Cpu)?;
            if let Some(small) = small {
                grown.slice_set(small, 1, 0)?;
            }
            slot.insert(grown).clone()
        }
    };
    buffer.slice_set(new, 1, range.start)?;
    buffer.narrow(1, 0, range.end)
}
