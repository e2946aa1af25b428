//! A file's text in blocks of whole rows, each of which can be parsed by itself.

use std::io::Read;
use std::path::PathBuf;

use super::unreadable;
use crate::Result;

const BLOCK_BYTES: usize = 256 << 10;

pub(super) struct Block {
    pub text: Vec<u8>,
    /// That of its start, from 1.
    pub line: u64,
}

/// The length of the whole rows at the start of a text, if it has any.
type WholeRows = dyn Fn(&[u8]) -> Option<usize>;

pub(super) struct Blocks {
    path: PathBuf,
    /// None at its end.
    text: Option<Box<dyn Read>>,
    whole_rows: Box<WholeRows>,
    /// Past so many bytes a row is handed over unfinished, for its parser to refuse.
    longest_row: usize,
    rest: Vec<u8>,
    line: u64,
}

impl Blocks {
    pub fn new(
        path: PathBuf,
        text: impl Read + 'static,
        longest_row: usize,
        whole_rows: impl Fn(&[u8]) -> Option<usize> + 'static,
    ) -> Self {
        let whole_rows = Box::new(whole_rows);
        Self {
            path,
            text: Some(Box::new(text)),
            whole_rows,
            longest_row,
            rest: Vec::new(),
            line: 1,
        }
    }

    /// Reads on until it has a whole row, and gives the length of the next block.
    fn fill(&mut self) -> std::io::Result<usize> {
        while self.rest.len() <= self.longest_row
            && let Some(text) = &mut self.text
        {
            let held = self.rest.len();
            let wanted = BLOCK_BYTES.max(held).min(self.longest_row + 1 - held);
            self.rest.reserve(wanted);
            if text.take(wanted as u64).read_to_end(&mut self.rest)? < wanted {
                break;
            }
            if let Some(length) = (self.whole_rows)(&self.rest) {
                return Ok(length);
            }
        }
        self.text = None;
        Ok(self.rest.len())
    }
}

fn line_breaks(text: &[u8]) -> u64 {
    let lone_returns =
        memchr::memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', text).count() + lone_returns.count()) as u64
}

impl Iterator for Blocks {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Result<Block>> {
        match self.fill() {
            Ok(0) => None,
            Ok(length) => {
                let rest = self.rest.split_off(length);
                let block =
                    Block { text: std::mem::replace(&mut self.rest, rest), line: self.line };
                self.line += line_breaks(&block.text);
                Some(Ok(block))
            }
            Err(error) => {
                self.text = None;
                self.rest.clear();
                Some(Err(unreadable(&self.path, error)))
            }
        }
    }
}
