//! A model's architecture and sizes, as `config.json` and GGUF metadata give them.

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;

use candle_core::quantized::gguf_file::Value;
use serde_json::Value as Json;

use super::gguf::Gguf;
use super::{unreadable, unsupported};
use crate::Result;

pub(super) const CONFIG: &str = "config.json";
/// The tensor that holds [`Config::rope_factors`] in a GGUF file.
pub(super) const ROPE_FACTORS: &str = "rope_freqs.weight";

const ARCHITECTURE: &str = "general.architecture";
const LAYERS: &str = "block_count";
const WIDTH: &str = "embedding_length";
const FEED_FORWARD: &str = "feed_forward_length";
const HEADS: &str = "attention.head_count";
const KV_HEADS: &str = "attention.head_count_kv";
const HEAD_WIDTH: &str = "attention.key_length";
const CONTEXT: &str = "context_length";
const EPSILON: &str = "attention.layer_norm_rms_epsilon";
const ROPE_BASE: &str = "rope.freq_base";
const EMBEDDING_SCALE: &str = "embedding_scale";
const ATTENTION_SCALE: &str = "attention.scale";
const RESIDUAL_SCALE: &str = "residual_scale";
const LOGIT_SCALE: &str = "logit_scale";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Family {
    Granite,
    Llama,
    Qwen2,
    Qwen3,
    SmolLm3,
}

impl Family {
    fn parse(name: &str) -> Result<Self> {
        let known = [Self::Granite, Self::Llama, Self::Qwen2, Self::Qwen3, Self::SmolLm3];
        let family = known.into_iter().find(|family| family.name() == name);
        family.ok_or_else(|| unsupported(format_args!("the architecture `{name}`")))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Granite => "granite",
            Self::Llama => "llama",
            Self::Qwen2 => "qwen2",
            Self::Qwen3 => "qwen3",
            Self::SmolLm3 => "smollm3",
        }
    }

    /// Whether its GGUF files turn a head's values in pairs of neighbours.
    pub fn pairs_neighbours(self) -> bool {
        !matches!(self, Self::Qwen2 | Self::Qwen3)
    }

    /// Whether this layer is told the tokens' positions. A GGUF file does not say.
    pub fn rotates_in(self, layer: usize) -> bool {
        self != Self::SmolLm3 || layer % 4 != 3
    }
}

/// The factors by which Granite differs from Llama.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scales {
    pub embedding: f32,
    /// None for the usual one over the root of a head's width.
    pub attention: Option<f32>,
    pub residual: f32,
    /// A divisor.
    pub logits: f32,
}

impl Scales {
    fn read(keys: [&str; 4], value: impl Fn(&str) -> Option<f32>) -> Self {
        let [embedding, attention, residual, logits] = keys.map(value);
        Self {
            embedding: embedding.unwrap_or(1.0),
            attention,
            residual: residual.unwrap_or(1.0),
            logits: logits.unwrap_or(1.0),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Config {
    pub family: Family,
    pub layers: usize,
    pub width: usize,
    pub feed_forward: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_width: usize,
    pub context: usize,
    pub epsilon: f32,
    pub rope_base: f64,
    /// What each rotary frequency is divided by, in a model stretched to a longer context.
    pub rope_factors: Option<Vec<f32>>,
    pub scales: Scales,
}

impl Config {
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let path = folder.join(CONFIG);
        let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
        let json: Json = serde_json::from_str(&text).map_err(|error| unreadable(&path, error))?;
        let family = Family::parse(json["model_type"].as_str().unwrap_or("unknown"))?;
        if !json["quantization_config"].is_null() {
            return Err(unsupported("safetensors that are already quantised (GGUF files work)"));
        }
        let size = |key: &str| size(json[key].as_u64(), key, &path);
        let rope = json.get("rope_parameters").unwrap_or(&json["rope_scaling"]);
        let width = size("hidden_size")?;
        let heads = size("num_attention_heads")?;
        let mut config = Self {
            family,
            layers: size("num_hidden_layers")?,
            width,
            feed_forward: size("intermediate_size")?,
            heads,
            kv_heads: size("num_key_value_heads").unwrap_or(heads),
            head_width: size("head_dim").unwrap_or(width / heads),
            context: size("max_position_embeddings")?,
            epsilon: json["rms_norm_eps"].as_f64().unwrap_or(1e-6) as f32,
            rope_base: json["rope_theta"].as_f64().or(rope["rope_theta"].as_f64()).unwrap_or(1e4),
            rope_factors: None,
            scales: Scales::read(
                [
                    "embedding_multiplier",
                    "attention_multiplier",
                    "residual_multiplier",
                    "logits_scaling",
                ],
                |key| json[key].as_f64().map(|it| it as f32),
            ),
        }
        .checked(&path)?;
        let mut rotations = json["no_rope_layers"].as_array().into_iter().flatten().enumerate();
        if rotations.any(|(layer, rotates)| (rotates == 1) != family.rotates_in(layer)) {
            return Err(unsupported("these `no_rope_layers`"));
        }
        config.rope_factors = match rope["rope_type"].as_str().or(rope["type"].as_str()) {
            None | Some("default") => None,
            Some("llama3") => Some(
                (config.llama3_factors(rope))
                    .ok_or_else(|| unreadable(&path, "its rope scaling is incomplete"))?,
            ),
            Some(other) => return Err(unsupported(format_args!("`{other}` rope scaling"))),
        };
        Ok(config)
    }

    pub fn in_gguf(gguf: &Gguf) -> Result<Self> {
        let family = Family::parse(gguf.text(ARCHITECTURE).unwrap_or("unknown"))?;
        let key = |key: &str| format!("{}.{key}", family.name());
        let number = |name: &str| gguf.value(&key(name)).and_then(|value| value.to_u64().ok());
        let float = |name: &str| gguf.value(&key(name)).and_then(|value| value.to_f32().ok());
        let size = |name: &str| size(number(name), &key(name), gguf.path());
        if number("expert_count").is_some_and(|experts| experts > 1) {
            return Err(unsupported("a mixture of experts"));
        }
        if let Some(kind) = gguf.text(&key("rope.scaling.type")).filter(|&kind| kind != "none") {
            return Err(unsupported(format_args!("`{kind}` rope scaling")));
        }
        let width = size(WIDTH)?;
        let heads = size(HEADS)?;
        let mut config = Self {
            family,
            layers: size(LAYERS)?,
            width,
            feed_forward: size(FEED_FORWARD)?,
            heads,
            kv_heads: size(KV_HEADS).unwrap_or(heads),
            head_width: size(HEAD_WIDTH).unwrap_or(width / heads),
            context: size(CONTEXT)?,
            epsilon: float(EPSILON).unwrap_or(1e-6),
            rope_base: float(ROPE_BASE).unwrap_or(1e4).into(),
            rope_factors: None,
            scales: Scales::read(
                [EMBEDDING_SCALE, ATTENTION_SCALE, RESIDUAL_SCALE, LOGIT_SCALE],
                float,
            ),
        }
        .checked(gguf.path())?;
        config.rope_factors = gguf.optional_vector(ROPE_FACTORS, config.head_width / 2)?;
        Ok(config)
    }

    pub fn gguf_metadata(&self) -> Vec<(String, Value)> {
        let size = |size: usize| Value::U32(size as u32);
        let mut values = vec![
            (LAYERS, size(self.layers)),
            (WIDTH, size(self.width)),
            (FEED_FORWARD, size(self.feed_forward)),
            (HEADS, size(self.heads)),
            (KV_HEADS, size(self.kv_heads)),
            (HEAD_WIDTH, size(self.head_width)),
            (CONTEXT, size(self.context)),
            (EPSILON, Value::F32(self.epsilon)),
            (ROPE_BASE, Value::F32(self.rope_base as f32)),
        ];
        if let Scales { embedding, attention: Some(attention), residual, logits } = self.scales {
            values.extend([
                (EMBEDDING_SCALE, Value::F32(embedding)),
                (ATTENTION_SCALE, Value::F32(attention)),
                (RESIDUAL_SCALE, Value::F32(residual)),
                (LOGIT_SCALE, Value::F32(logits)),
            ]);
        }
        let family = self.family.name();
        let values = values.into_iter().map(|(key, value)| (format!("{family}.{key}"), value));
        [(ARCHITECTURE.into(), Value::String(family.into()))].into_iter().chain(values).collect()
    }

    /// How fast each pair of a head's values turns, in radians a token.
    pub fn stretched_frequencies(&self) -> Vec<f32> {
        let factor = |pair: usize| self.rope_factors.as_ref().map_or(1.0, |all| all[pair]);
        self.frequencies().enumerate().map(|(pair, it)| it as f32 / factor(pair)).collect()
    }

    fn frequencies(&self) -> impl Iterator<Item = f64> {
        let pairs = self.head_width / 2;
        (0..pairs).map(move |pair| self.rope_base.powf(-(pair as f64) / pairs as f64))
    }

    /// Slow frequencies are stretched, fast ones are kept, and those between are blended.
    fn llama3_factors(&self, rope: &Json) -> Option<Vec<f32>> {
        let factor = rope["factor"].as_f64()?;
        let low = rope["low_freq_factor"].as_f64()?;
        let high = rope["high_freq_factor"].as_f64()?;
        let context = rope["original_max_position_embeddings"].as_f64()?;
        let factors = self.frequencies().map(|frequency| {
            let kept = ((context * frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
            (1.0 / ((1.0 - kept) / factor + kept)) as f32
        });
        Some(factors.collect())
    }

    fn checked(self, file: &Path) -> Result<Self> {
        let fits = self.heads.is_multiple_of(self.kv_heads)
            && self.head_width.is_multiple_of(2)
            && (2..=1024).contains(&self.head_width);
        if fits { Ok(self) } else { Err(unreadable(file, "its attention heads do not add up")) }
    }
}

fn size(value: Option<u64>, key: &str, file: &Path) -> Result<usize> {
    let size = value.filter(|size| (1..=1 << 24).contains(size)).map(|size| size as usize);
    size.ok_or_else(|| unreadable(file, format_args!("`{key}` is missing or out of range")))
}
