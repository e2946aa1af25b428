//! Reads a GGUF file. Shapes are checked here, because candle's kernels trust them.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use candle_core::Device;
use candle_core::quantized::QTensor;
use candle_core::quantized::gguf_file::{Content, Value};
use standin_kernels::Matrix;

use super::{unreadable, unsupported};
use crate::Result;

pub(super) struct Gguf {
    path: PathBuf,
    pub content: Content,
}

impl Gguf {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = BufReader::new(File::open(path).map_err(|error| unreadable(path, error))?);
        let mut magic = [0; 4];
        if file.read_exact(&mut magic).and_then(|()| file.rewind()).is_err() || &magic != b"GGUF" {
            return Err(unreadable(path, "it is not a GGUF file"));
        }
        // candle divides by the file's alignment without looking at it.
        let content = catch_unwind(AssertUnwindSafe(|| Content::read(&mut file)))
            .map_err(|_| unreadable(path, "its header is damaged"))?
            .map_err(|error| match error.to_string() {
                cause if cause.contains("unknown dtype") => unsupported(format_args!(
                    "the quantisation of {} (Q6_K, Q4_K_M and Q8_0 work)",
                    path.display()
                )),
                cause => unreadable(path, cause),
            })?;
        let gguf = Self { path: path.into(), content };
        match gguf.value("split.count").and_then(|count| count.to_u64().ok()) {
            Some(2..) => Err(unsupported("a GGUF file that is split into parts")),
            _ => Ok(gguf),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn value(&self, key: &str) -> Option<&Value> {
        self.content.metadata.get(key)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        Some(self.value(key)?.to_string().ok()?)
    }

    pub fn shape(&self, name: &str) -> Option<&[usize]> {
        Some(self.content.tensor_infos.get(name)?.shape.dims())
    }

    pub fn matrix(&self, name: &str, rows: usize, columns: usize) -> Result<Matrix> {
        Matrix::new(self.tensor(name, &[rows, columns])?)
            .map_err(|error| unreadable(&self.path, error))
    }

    pub fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        let vector = self.tensor(name, &[length])?;
        vector
            .dequantize(&Device::Cpu)
            .and_then(|it| it.to_vec1())
            .map_err(|error| unreadable(&self.path, error))
    }

    pub fn optional_vector(&self, name: &str, length: usize) -> Result<Option<Vec<f32>>> {
        self.shape(name).map(|_| self.vector(name, length)).transpose()
    }

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<QTensor> {
        let cause = match self.shape(name) {
            None => format!("it lacks the tensor {name}"),
            Some(found) if found != shape => format!("{name} is {found:?}, and not {shape:?}"),
            Some(_) => {
                // Opened anew each time, so that threads do not share a position.
                let file = File::open(&self.path).map_err(candle_core::Error::from);
                match file.and_then(|mut file| self.content.tensor(&mut file, name, &Device::Cpu)) {
                    Ok(tensor) => return Ok(tensor),
                    Err(error) => error.to_string(),
                }
            }
        };
        Err(unreadable(&self.path, cause))
    }
}
