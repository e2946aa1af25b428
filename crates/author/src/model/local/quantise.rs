//! Turns a folder of safetensors into one GGUF file that holds its tokenizer too.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Mutex;

use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};

use super::cache::unwritable;
use super::config::{Config, ROPE_FACTORS};
use super::generation::{Generation, LocalProgress};
use super::safetensors::{self, Stored};
use super::unreadable;
use super::vocabulary::{Sources, Vocabulary};
use crate::Result;

pub(super) fn run(folder: &Path, target: &Path, generation: &Generation) -> Result<()> {
    let config = Config::in_folder(folder)?;
    let sources = Sources::in_folder(folder)?;
    Vocabulary::new(&sources)?;
    let stored: Vec<_> = (safetensors::list(folder)?.into_iter())
        .filter_map(|tensor| Some((gguf_name(&tensor.name)?, tensor)))
        .collect();

    let total = stored.iter().map(|(_, tensor)| tensor.weights()).sum();
    let done = Mutex::new(0);
    generation.report(LocalProgress::Quantising { done: 0, total });
    let mut tensors = generation.in_parallel(stored.len(), |index| {
        let (name, tensor) = &stored[index];
        let quantised = quantise(name, tensor, &config)
            .map_err(|error| unreadable(&tensor.file, format_args!("{}: {error}", tensor.name)))?;
        let mut done = crate::lock(&done);
        *done += tensor.weights();
        generation.report(LocalProgress::Quantising { done: *done, total });
        Ok((name.as_str(), quantised))
    })?;
    if let Some(factors) = &config.rope_factors {
        let factors = Tensor::new(factors.as_slice(), &Device::Cpu)
            .and_then(|factors| QTensor::quantize(&factors, GgmlDType::F32))
            .map_err(|error| unreadable(folder, error))?;
        tensors.push((ROPE_FACTORS, factors));
    }

    let mut metadata = config.gguf_metadata();
    metadata.extend(sources.into_gguf_metadata());
    write(target, &metadata, &tensors).map_err(|error| unwritable(target, error))
}

fn quantise(name: &str, stored: &Stored, config: &Config) -> candle_core::Result<QTensor> {
    let mut tensor = stored.read()?;
    if config.family.pairs_neighbours() && (name.contains(".attn_q.") || name.contains(".attn_k."))
    {
        tensor = interleave_halves(&tensor, config.head_width)?;
    }
    // A model too narrow for Q6K's blocks is also too small to bear its error.
    let fitting = [GgmlDType::Q6K, GgmlDType::Q8_0].into_iter().find(|dtype| {
        let fits = |width: usize| width.is_multiple_of(dtype.block_size());
        matches!(stored.shape[..], [_, columns] if fits(columns) && fits(config.width))
    });
    QTensor::quantize(&tensor, fitting.unwrap_or(GgmlDType::F32))
}

/// Safetensors pair a head's row `i` with row `i + half`; a Llama GGUF pairs neighbours.
fn interleave_halves(tensor: &Tensor, head_width: usize) -> candle_core::Result<Tensor> {
    let rows = tensor.dim(0)?;
    let halves = tensor.reshape((rows / head_width, 2, head_width / 2, tensor.elem_count() / rows));
    halves?.transpose(1, 2)?.reshape(tensor.shape())
}

/// `None` for a tensor that is not needed to run the model.
fn gguf_name(name: &str) -> Option<String> {
    let (module, kind) = name.strip_prefix("model.").unwrap_or(name).rsplit_once('.')?;
    let Some(in_layer) = module.strip_prefix("layers.") else {
        let module = match module {
            "embed_tokens" => "token_embd",
            "norm" => "output_norm",
            "lm_head" => "output",
            _ => return None,
        };
        return Some(format!("{module}.{kind}"));
    };
    let (layer, module) = in_layer.split_once('.')?;
    let module = match module {
        "input_layernorm" => "attn_norm",
        "self_attn.q_proj" => "attn_q",
        "self_attn.k_proj" => "attn_k",
        "self_attn.v_proj" => "attn_v",
        "self_attn.o_proj" => "attn_output",
        "self_attn.q_norm" => "attn_q_norm",
        "self_attn.k_norm" => "attn_k_norm",
        "post_attention_layernorm" => "ffn_norm",
        "mlp.gate_proj" => "ffn_gate",
        "mlp.up_proj" => "ffn_up",
        "mlp.down_proj" => "ffn_down",
        _ => return None,
    };
    Some(format!("blk.{layer}.{module}.{kind}"))
}

pub(super) fn write(
    target: &Path,
    metadata: &[(String, Value)],
    tensors: &[(&str, QTensor)],
) -> candle_core::Result<()> {
    let metadata: Vec<_> = metadata.iter().map(|(key, value)| (key.as_str(), value)).collect();
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (*name, tensor)).collect();
    let mut file = BufWriter::new(File::create(target)?);
    gguf_file::write(&mut file, &metadata, &tensors)?;
    Ok(file.flush()?)
}
