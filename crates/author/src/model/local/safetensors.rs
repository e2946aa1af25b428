//! Reads safetensors files one tensor at a time, so that a model need not fit in memory twice.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use serde::Deserialize;

use super::name::is_plain_path;
use super::unreadable;
use crate::Result;

pub(super) const SINGLE: &str = "model.safetensors";
pub(super) const INDEX: &str = "model.safetensors.index.json";

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// A tensor on disk.
pub(super) struct Stored {
    pub name: String,
    pub file: PathBuf,
    pub shape: Vec<usize>,
    dtype: DType,
    start: u64,
    bytes: usize,
}

#[derive(Deserialize)]
struct Index {
    weight_map: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

/// The names of the files that hold a model's weights.
pub(super) fn files(folder: &Path) -> Result<BTreeSet<String>> {
    let path = folder.join(INDEX);
    if folder.join(SINGLE).is_file() || !path.is_file() {
        return Ok([SINGLE.into()].into());
    }
    let text = fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?;
    let index: Index = serde_json::from_str(&text).map_err(|error| unreadable(&path, error))?;
    match index.weight_map.values().find(|file| !is_plain_path(file)) {
        Some(file) => Err(unreadable(&path, format!("`{file}` is not a file in its folder"))),
        None => Ok(index.weight_map.into_values().collect()),
    }
}

/// Every tensor of the model in `folder`.
pub(super) fn list(folder: &Path) -> Result<Vec<Stored>> {
    let mut tensors = Vec::new();
    for file in files(folder)? {
        let file = folder.join(file);
        tensors.extend(header(&file).map_err(|error| unreadable(&file, error))?);
    }
    Ok(tensors)
}

fn header(path: &Path) -> Result<Vec<Stored>, Box<dyn Error>> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_HEADER_BYTES.min(size) {
        return Err("it is not a safetensors file".into());
    }
    let mut json = vec![0; length as usize];
    file.read_exact(&mut json)?;
    let mut entries: BTreeMap<String, serde_json::Value> = serde_json::from_slice(&json)?;
    entries.remove("__metadata__");

    let stored = entries.into_iter().map(|(name, entry)| {
        let Entry { dtype, shape, data_offsets: (offset, _) } = serde_json::from_value(entry)?;
        let dtype = match &*dtype {
            "BF16" => DType::BF16,
            "F16" => DType::F16,
            "F32" => DType::F32,
            other => return Err(format!("{name} is {other}, and not BF16, F16 or F32").into()),
        };
        let start = offset.saturating_add(8 + length);
        let bytes = shape.iter().fold(dtype.size_in_bytes(), |bytes, &n| bytes.saturating_mul(n));
        if bytes == 0 || start.saturating_add(bytes as u64) > size {
            return Err(format!("it ends before {name} does").into());
        }
        Ok(Stored { name, file: path.into(), shape, dtype, start, bytes })
    });
    stored.collect()
}

impl Stored {
    pub fn weights(&self) -> u64 {
        (self.bytes / self.dtype.size_in_bytes()) as u64
    }

    pub fn read(&self) -> candle_core::Result<Tensor> {
        let mut file = File::open(&self.file)?;
        file.seek(SeekFrom::Start(self.start))?;
        let mut bytes = vec![0; self.bytes];
        file.read_exact(&mut bytes)?;
        Tensor::from_raw_buffer(&bytes, self.dtype, &self.shape, &Device::Cpu)
    }
}
