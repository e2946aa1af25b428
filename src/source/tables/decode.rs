//! A file's bytes as UTF-8, in constant memory.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use standin_core::text::encoding_named;

use super::input::Input;
use super::memo::Memo;
use super::{Reading, unreadable};
use crate::Result;

const CHUNK: usize = 64 << 10;

#[derive(Clone)]
pub(super) struct TextFile {
    pub input: Input,
    encoding: &'static Encoding,
}

impl TextFile {
    pub fn open(input: &Input, reading: &Reading, warnings: &mut Vec<String>) -> Result<Self> {
        let stated = reading.encoding.as_deref().map(encoding_named).transpose()?;
        let name =
            Memo::or_find(Memo::of(input, ("encoding", stated.map(Encoding::name))), || {
                let found = standin_core::text::encoding_of(input.stream()?, stated);
                found.map(|it| it.name().to_owned()).map_err(|error| unreadable(&input.path, error))
            })?;
        let encoding = encoding_named(&name)?;
        if stated.is_none() && ![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) {
            warnings.push(format!(
                "{} is not UTF-8, and was read as {}; if letters look wrong, set --encoding",
                input.path.display(),
                encoding.name()
            ));
        }
        Ok(Self { input: input.clone(), encoding })
    }

    /// For what is found in its text.
    pub fn memo(&self, topic: impl std::hash::Hash) -> Option<Memo> {
        // An encoding itself is hashed by its address, which each process has elsewhere.
        Memo::of(&self.input, (self.encoding.name(), topic))
    }

    pub fn path(&self) -> &Path {
        &self.input.path
    }

    /// Its text from the start.
    pub fn text(&self) -> Result<impl Read + use<>> {
        let mut builder = DecodeReaderBytesBuilder::new();
        builder.encoding(Some(self.encoding)).bom_override(true).strip_bom(true);
        let decoder = builder.build_with_buffer(self.input.stream()?, vec![0; CHUNK]);
        decoder.map_err(|error| unreadable(self.path(), error))
    }

    /// The same, passed through `filter`.
    pub fn read<F: Filter>(&self, filter: F) -> Result<impl BufRead + use<F>> {
        let inner = BufReader::with_capacity(CHUNK, self.text()?);
        Ok(Filtered { inner, filter, out: Vec::new(), taken: 0, ended: false })
    }
}

/// Mends text on its way to a parser.
pub(super) trait Filter {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()>;
    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()>;
}

impl Filter for crate::source::lenient::Lenient {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        self.mend(text, out);
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        self.end_word(out);
        Ok(())
    }
}

struct Filtered<R, F> {
    inner: R,
    filter: F,
    out: Vec<u8>,
    taken: usize,
    ended: bool,
}

impl<R: BufRead, F: Filter> BufRead for Filtered<R, F> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.taken == self.out.len() && !self.ended {
            self.out.clear();
            self.taken = 0;
            let text = self.inner.fill_buf()?;
            let length = text.len();
            self.ended = length == 0;
            match length {
                0 => self.filter.finish(&mut self.out)?,
                _ => self.filter.feed(text, &mut self.out)?,
            }
            self.inner.consume(length);
        }
        Ok(&self.out[self.taken..])
    }

    fn consume(&mut self, count: usize) {
        self.taken += count;
    }
}

impl<R: BufRead, F: Filter> Read for Filtered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
