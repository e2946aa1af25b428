//! From a request to tokens, and from tokens to text.

use std::path::{Path, PathBuf};
use std::{fs, io};

use candle_core::quantized::gguf_file::Value;
use candle_core::quantized::tokenizer::TokenizerFromGguf;
use tokenizers::pre_tokenizers::{byte_level::ByteLevel, digits::Digits, sequence::Sequence};
use tokenizers::{AddedToken, Tokenizer};

use super::chat::{ENDS, Format, Piece};
use super::gguf::Gguf;
use super::{failure, first_line, unreadable};
use crate::Result;
use crate::model::Request;

pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(super) const TEMPLATE: &str = "chat_template.jinja";

pub(super) const TOKENIZER_KEY: &str = "tokenizer.huggingface.json";
const TEMPLATE_KEY: &str = "tokenizer.chat_template";
const SPLITTER_KEY: &str = "tokenizer.ggml.pre";

/// The texts that a [`Vocabulary`] is made from.
pub(super) struct Sources {
    file: PathBuf,
    tokenizer: String,
    pub template: Option<String>,
}

impl Sources {
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let file = folder.join(TOKENIZER);
        let tokenizer = fs::read_to_string(&file).map_err(|error| unreadable(&file, error))?;
        Ok(Self { file, tokenizer, template: template_in(folder)? })
    }

    pub fn into_gguf_metadata(self) -> impl Iterator<Item = (String, Value)> {
        [(TOKENIZER_KEY, Some(self.tokenizer)), (TEMPLATE_KEY, self.template)]
            .into_iter()
            .filter_map(|(key, text)| Some((key.into(), Value::String(text?))))
    }
}

pub(super) struct Vocabulary {
    tokenizer: Tokenizer,
    format: Format,
    ends: Vec<u32>,
}

impl Vocabulary {
    pub fn new(sources: &Sources) -> Result<Self> {
        let tokenizer = parse(&sources.tokenizer, &sources.file)?;
        Self::with(tokenizer, sources.template.as_deref())
    }

    /// The file's own tokenizer comes first: one beside it may belong to another model.
    pub fn in_gguf(gguf: &mut Gguf) -> Result<Self> {
        let beside = gguf.path().with_file_name(TOKENIZER);
        let tokenizer = match gguf.text(TOKENIZER_KEY) {
            Some(json) => parse(json, gguf.path())?,
            None => from_metadata(gguf).or_else(|cause| match read_optional(&beside)? {
                Some(json) => parse(&json, &beside),
                None => Err(failure(format!(
                    "cannot use the tokenizer in {}: {cause}. Put the model's {TOKENIZER} beside it",
                    gguf.path().display()
                ))),
            })?,
        };
        Self::with(tokenizer, gguf.text(TEMPLATE_KEY))
    }

    fn with(mut tokenizer: Tokenizer, template: Option<&str>) -> Result<Self> {
        // Qwen does not mark `<think>` and `<tool_call>` as special.
        let markers: Vec<_> = (tokenizer.get_added_tokens_decoder().into_values())
            .filter(|token| !token.special && token.content.starts_with('<'))
            .map(|token| AddedToken::from(token.content, true))
            .collect();
        tokenizer.add_special_tokens(markers).map_err(broken)?;
        // Despite its name, this makes a marker in text ordinary text.
        tokenizer.set_encode_special_tokens(true);
        tokenizer.with_padding(None).with_truncation(None).map_err(broken)?;

        let format = Format::detect(template, |token| tokenizer.token_to_id(token).is_some())?;
        let ends = ENDS.iter().filter_map(|end| tokenizer.token_to_id(end)).collect();
        Ok(Self { tokenizer, format, ends })
    }

    pub fn prompt(&self, request: &Request) -> Result<Vec<u32>> {
        let mut tokens = Vec::new();
        for piece in self.format.render(request) {
            match piece {
                Piece::Marker(marker) => tokens.push(
                    (self.tokenizer.token_to_id(marker))
                        .ok_or_else(|| broken(format!("it lacks {marker}").into()))?,
                ),
                Piece::Text(text) => tokens
                    .extend(self.tokenizer.encode_fast(text, false).map_err(broken)?.get_ids()),
            }
        }
        Ok(tokens)
    }

    pub fn text(&self, tokens: &[u32]) -> Result<String> {
        self.tokenizer.decode(tokens, true).map_err(broken)
    }

    /// Whether a token stands for no text.
    pub fn is_marker(&self, token: u32) -> bool {
        self.text(&[token]).is_ok_and(|text| text.is_empty())
    }

    pub fn ends_reply(&self, token: u32) -> bool {
        self.ends.contains(&token)
    }
}

/// candle takes a splitter that it does not know for GPT-2's, which gives other tokens.
fn from_metadata(gguf: &mut Gguf) -> Result<Tokenizer, String> {
    let splitter = gguf.text(SPLITTER_KEY).unwrap_or("unknown").to_owned();
    match &*splitter {
        "llama-bpe" | "llama3" => gguf.content.metadata.extend([
            (SPLITTER_KEY.into(), Value::String("llama3".into())),
            ("tokenizer.ggml.ignore_merges".into(), Value::Bool(true)),
        ]),
        "qwen2" | "smollm" | "refact" | "smaug-bpe" => {}
        other => return Err(format!("its kind is `{other}`")),
    }
    let mut tokenizer = Tokenizer::from_gguf(&gguf.content).map_err(first_line)?;
    if matches!(&*splitter, "smollm" | "refact") {
        let steps = vec![Digits::new(true).into(), ByteLevel::new(false, true, true).into()];
        tokenizer.with_pre_tokenizer(Some(Sequence::new(steps)));
    }
    Ok(tokenizer)
}

fn parse(json: &str, file: &Path) -> Result<Tokenizer> {
    json.parse().map_err(|error| unreadable(file, error))
}

fn template_in(folder: &Path) -> Result<Option<String>> {
    if let Some(template) = read_optional(&folder.join(TEMPLATE))? {
        return Ok(Some(template));
    }
    let path = folder.join(TOKENIZER_CONFIG);
    let Some(text) = read_optional(&path)? else { return Ok(None) };
    let config: serde_json::Value =
        serde_json::from_str(&text).map_err(|error| unreadable(&path, error))?;
    let template = &config["chat_template"];
    Ok(template.as_str().or(template[0]["template"].as_str()).map(Into::into))
}

fn read_optional(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(unreadable(path, error)),
    }
}

fn broken(cause: tokenizers::Error) -> crate::Error {
    failure(format!("the model's tokenizer failed: {cause}. Check that it belongs to this model"))
}
