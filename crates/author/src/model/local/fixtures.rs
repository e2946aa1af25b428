//! Tiny models with made-up weights, and a hub that serves them.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};

use candle_core::quantized::gguf_file::Value;
use candle_core::{Device, Tensor};
use serde_json::{Value as Json, json};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

use super::gguf::Gguf;
use super::quantise;
use super::vocabulary::TOKENIZER_KEY;

/// Not a multiple of any block, so the weights stay exact.
const WIDTH: usize = 48;
const WORDS: usize = 264;

/// Writes a model of the `granite`, `llama`, `qwen2`, `qwen3` or `smollm3` architecture, in two shards.
pub fn write_model(folder: &Path, family: &str) {
    let head_width = if family == "qwen3" { 16 } else { WIDTH / 4 };
    let mut config = json!({
        "model_type": family, "hidden_size": WIDTH, "intermediate_size": 80, "vocab_size": WORDS,
        "num_hidden_layers": layers(family), "num_attention_heads": 4, "num_key_value_heads": 2,
        "head_dim": head_width, "max_position_embeddings": 1024, "rms_norm_eps": 1e-6,
        "rope_theta": 50000.0, "tie_word_embeddings": family == "qwen3",
    });
    let mut markers = vec!["<|im_start|>", "<|im_end|>", "<think>", "</think>"];
    if family == "llama" {
        markers =
            vec!["<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"];
        config["rope_scaling"] = json!({
            "rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
            "original_max_position_embeddings": 64,
        });
    }
    if family == "granite" {
        markers = vec!["<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>"];
        config["embedding_multiplier"] = 3.into();
        config["attention_multiplier"] = 0.125.into();
        config["residual_multiplier"] = 0.25.into();
        config["logits_scaling"] = 2.into();
    }
    let template = match family {
        "qwen3" => markers.concat() + "enable_thinking",
        "smollm3" => markers.concat() + "Reasoning Mode: ",
        _ => markers.concat(),
    };

    fs::create_dir_all(folder).unwrap();
    let write = |name: &str, json: Json| fs::write(folder.join(name), json.to_string()).unwrap();
    let tensors = tensors(family, head_width);
    let mut index = HashMap::new();
    for (number, shard) in tensors.chunks(tensors.len().div_ceil(2)).enumerate() {
        let file = format!("model-{number}.safetensors");
        let shard: HashMap<_, _> = shard.iter().cloned().collect();
        candle_core::safetensors::save(&shard, folder.join(&file)).unwrap();
        index.extend(shard.into_keys().map(|name| (name, file.clone())));
    }
    write("model.safetensors.index.json", json!({ "weight_map": index }));
    write("config.json", config);
    write("tokenizer.json", tokenizer(&markers));
    write("tokenizer_config.json", json!({ "chat_template": template }));
}

/// SmolLM3's fourth layer is the first that differs from Llama's.
fn layers(family: &str) -> usize {
    if family == "smollm3" { 4 } else { 2 }
}

fn tensors(family: &str, head_width: usize) -> Vec<(String, Tensor)> {
    let queries = 4 * head_width;
    let keys = 2 * head_width;
    let mut in_layer = vec![
        ("input_layernorm.weight", vec![WIDTH]),
        ("self_attn.q_proj.weight", vec![queries, WIDTH]),
        ("self_attn.k_proj.weight", vec![keys, WIDTH]),
        ("self_attn.v_proj.weight", vec![keys, WIDTH]),
        ("self_attn.o_proj.weight", vec![WIDTH, queries]),
        ("post_attention_layernorm.weight", vec![WIDTH]),
        ("mlp.gate_proj.weight", vec![80, WIDTH]),
        ("mlp.up_proj.weight", vec![80, WIDTH]),
        ("mlp.down_proj.weight", vec![WIDTH, 80]),
    ];
    let mut shapes = vec![
        ("model.embed_tokens.weight".to_owned(), vec![WORDS, WIDTH]),
        ("model.norm.weight".to_owned(), vec![WIDTH]),
    ];
    if family == "qwen2" {
        in_layer.push(("self_attn.q_proj.bias", vec![queries]));
        in_layer.push(("self_attn.k_proj.bias", vec![keys]));
        in_layer.push(("self_attn.v_proj.bias", vec![keys]));
    }
    if family == "qwen3" {
        in_layer.push(("self_attn.q_norm.weight", vec![head_width]));
        in_layer.push(("self_attn.k_norm.weight", vec![head_width]));
    } else {
        shapes.push(("lm_head.weight".to_owned(), vec![WORDS, WIDTH]));
    }
    for layer in 0..layers(family) {
        let named = in_layer.iter().cloned();
        shapes.extend(named.map(|(name, shape)| (format!("model.layers.{layer}.{name}"), shape)));
    }

    // A generator of our own, because tests hold results computed from these very numbers.
    let mut state = 1u32;
    let mut noise = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as f32 / (1 << 24) as f32 - 0.5
    };
    let filled = shapes.into_iter().map(|(name, shape)| {
        let centre = if name.contains("norm") { 1.0 } else { 0.0 };
        let values = (0..shape.iter().product()).map(|_| centre + noise()).collect();
        (name, Tensor::from_vec(values, shape, &Device::Cpu).unwrap())
    });
    filled.collect()
}

/// One token for each byte, and the markers.
fn tokenizer(markers: &[&str]) -> Json {
    let mut bytes: Vec<_> = ByteLevel::alphabet().into_iter().map(String::from).collect();
    bytes.sort();
    let vocab: HashMap<_, _> = bytes.into_iter().zip(0..).collect();
    let added = markers.iter().zip(256..).map(|(marker, id)| {
        json!({
            "id": id, "content": marker, "special": marker.starts_with("<|"),
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let level = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false });
    json!({
        "added_tokens": added.collect::<Vec<_>>(), "pre_tokenizer": level, "decoder": level,
        "model": { "type": "BPE", "vocab": vocab, "merges": [] },
    })
}

/// Copies a quantised model with its tokenizer laid out as llama.cpp does it.
pub fn write_plain_gguf(from: &Path, to: &Path, splitter: &str) {
    let gguf = Gguf::open(from).unwrap();
    let tokenizer: Json = serde_json::from_str(gguf.text(TOKENIZER_KEY).unwrap()).unwrap();
    let text = |text: &str| Value::String(text.into());

    let mut tokens = std::collections::BTreeMap::new();
    for (token, id) in tokenizer["model"]["vocab"].as_object().unwrap() {
        tokens.insert(id.as_u64(), (text(token), Value::I32(1)));
    }
    for added in tokenizer["added_tokens"].as_array().unwrap() {
        let token = text(added["content"].as_str().unwrap());
        tokens.insert(added["id"].as_u64(), (token, Value::I32(3)));
    }
    let (tokens, types) = tokens.into_values().unzip();
    let merges = tokenizer["model"]["merges"].as_array().unwrap().iter().map(|merge| {
        let pair = || format!("{} {}", merge[0].as_str().unwrap(), merge[1].as_str().unwrap());
        Value::String(merge.as_str().map_or_else(pair, Into::into))
    });
    let own = [
        ("model", text("gpt2")),
        ("pre", text(splitter)),
        ("tokens", Value::Array(tokens)),
        ("token_type", Value::Array(types)),
        ("merges", Value::Array(merges.collect())),
    ];
    let metadata: Vec<_> = (gguf.content.metadata.clone().into_iter())
        .filter(|(key, _)| key != TOKENIZER_KEY)
        .chain(own.map(|(key, value)| (format!("tokenizer.ggml.{key}"), value)))
        .collect();

    let mut file = fs::File::open(from).unwrap();
    let tensors: Vec<_> = (gguf.content.tensor_infos.keys())
        .map(|name| (name.as_str(), gguf.content.tensor(&mut file, name, &Device::Cpu).unwrap()))
        .collect();
    quantise::write(to, &metadata, &tensors).unwrap();
}

/// Serves the files of a folder as the repository `test/tiny`.
pub struct FakeHub {
    pub endpoint: String,
    pub state: Arc<Mutex<HubState>>,
}

#[derive(Default)]
pub struct HubState {
    /// The files that were sent.
    pub sent: Vec<String>,
    /// A file whose connection drops halfway, once.
    pub breaks: Option<&'static str>,
}

impl FakeHub {
    pub fn serve(folder: &Path) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<HubState>>::default();
        let folder = folder.to_owned();
        let shared = state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                respond(stream.unwrap(), &folder, &mut shared.lock().unwrap());
            }
        });
        Self { endpoint, state }
    }
}

fn respond(mut stream: TcpStream, folder: &Path, state: &mut HubState) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let [method, path, ..] = head[0].split(' ').collect::<Vec<_>>()[..] else { return };
    let file = path.strip_prefix("/test/tiny/resolve/main/");
    let (status, body) = match file {
        Some(file) => fs::read(folder.join(file)).map_or((404, Vec::new()), |body| (200, body)),
        None if path.starts_with("/api/models/test/tiny/tree/") => {
            let files = fs::read_dir(folder).unwrap().map(|entry| {
                let path = entry.unwrap().file_name().into_string().unwrap();
                json!({ "type": "file", "oid": "0", "size": 1, "path": path })
            });
            (200, Json::from_iter(files).to_string().into_bytes())
        }
        None => (401, Vec::new()),
    };
    let length = body.len();
    write!(stream, "HTTP/1.1 {status} -\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n")
        .ok();
    if method == "GET" && status == 200 {
        let breaks = state.breaks.take_if(|name| Some(*name) == file).is_some();
        state.sent.extend(file.map(String::from));
        stream.write_all(&body[..if breaks { length / 2 } else { length }]).ok();
    }
}
