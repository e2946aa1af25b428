//! JSON as programs and people write it, turned into JSON that parses without harm: comments and
//! trailing commas go, NaN becomes null, and a whole number that would be rounded becomes text.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::source::tables::decode::Filter;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Between,
    Text,
    Escape,
    Slash,
    LineComment,
    Comment,
    CommentStar,
}

#[derive(Default)]
pub(super) struct Lenient {
    state: State,
    /// A number or a bare word, while it lasts.
    word: Vec<u8>,
    /// Whether a comma waits to see what follows it.
    comma: bool,
    after_return: bool,
    changed: Arc<[AtomicBool; 2]>,
}

impl Lenient {
    pub fn new(changed: Arc<[AtomicBool; 2]>) -> Self {
        Self { changed, ..Self::default() }
    }

    fn end_word(&mut self, out: &mut Vec<u8>) {
        let digits = self.word.strip_prefix(b"-").unwrap_or(&self.word);
        let too_long = (digits.len(), digits) > (16, &b"9007199254740991"[..]);
        if too_long && digits.iter().all(u8::is_ascii_digit) {
            self.changed[0].store(true, Relaxed);
            out.extend([b"\"", &self.word[..], b"\""].concat());
        } else if matches!(digits, b"NaN" | b"Infinity") {
            self.changed[1].store(true, Relaxed);
            out.extend(b"null");
        } else {
            out.extend(&self.word);
        }
        self.word.clear();
    }

    fn between(&mut self, byte: u8, out: &mut Vec<u8>) {
        let after_return = std::mem::replace(&mut self.after_return, byte == b'\r');
        let in_word = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.');
        if !self.word.is_empty() && (!in_word || self.word.len() > 4096) {
            self.end_word(out);
        }
        if !byte.is_ascii_whitespace() && byte != b'/' {
            let comma = std::mem::take(&mut self.comma);
            out.extend((comma && !matches!(byte, b']' | b'}')).then_some(b','));
        }
        match byte {
            _ if in_word => self.word.push(byte),
            b',' => self.comma = true,
            b'\r' => out.push(b'\n'),
            b'\n' if after_return => {}
            b'/' => self.state = State::Slash,
            b'"' => {
                self.state = State::Text;
                out.push(byte);
            }
            _ => out.push(byte),
        }
    }
}

impl Filter for Lenient {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        for &byte in text {
            // Line breaks are kept, so that errors name the right line.
            if matches!(self.state, State::Text | State::Escape)
                || byte == b'\n' && self.state != State::Between
            {
                out.push(byte);
            }
            self.state = match (self.state, byte) {
                (State::Between, _) => {
                    self.between(byte, out);
                    continue;
                }
                (State::Text, b'"') | (State::LineComment, b'\n') | (State::CommentStar, b'/') => {
                    State::Between
                }
                (State::Text, b'\\') => State::Escape,
                (State::Text | State::Escape, _) => State::Text,
                (State::Slash, b'/') | (State::LineComment, _) => State::LineComment,
                (State::Slash, b'*') => State::Comment,
                (State::Slash, _) => {
                    out.push(b'/');
                    State::Between
                }
                (State::Comment | State::CommentStar, b'*') => State::CommentStar,
                (State::Comment | State::CommentStar, _) => State::Comment,
            };
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        self.end_word(out);
        Ok(())
    }
}
