//! JSON as programs and people write it, turned into JSON that parses without harm: comments and
//! trailing commas go, NaN becomes null, a whole number that would be rounded becomes text, and
//! half of a surrogate pair becomes U+FFFD.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// What each of the flags that `Lenient::new` is given stands for.
pub(super) const CHANGES: [&str; 3] = [
    "whole numbers past 2^53 are text, since JavaScript would round them",
    "NaN and Infinity are not JSON, and were read as null",
    "some text has half of a character, as where it was cut short, which was read as \u{fffd}",
];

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
    /// The part of a text that may yet prove to be an escape of half a character.
    escape: Vec<u8>,
    changed: Arc<[AtomicBool; 3]>,
}

impl Lenient {
    #[cfg(feature = "data")]
    pub fn new(changed: Arc<[AtomicBool; 3]>) -> Self {
        Self { changed, ..Self::default() }
    }

    /// Also for the end of the input.
    pub fn end_word(&mut self, out: &mut Vec<u8>) {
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

    /// Passes on a byte of a text. `starts_escape` is whether it is a backslash that is not itself escaped.
    fn in_text(&mut self, byte: u8, starts_escape: bool, out: &mut Vec<u8>) {
        if self.escape.is_empty() && !starts_escape {
            return out.push(byte);
        }
        self.escape.push(byte);
        let half = |escape: &[u8]| match escape {
            [b'\\', b'u', b'd' | b'D', digit, _, _] => {
                char::from(*digit).to_digit(16).filter(|&it| it >= 8)
            }
            _ => None,
        };
        let is_open = |escape: &[u8]| match escape {
            [] | [b'\\'] => true,
            [b'\\', b'u', digits @ ..] => {
                digits.len() < 4 && digits.iter().all(u8::is_ascii_hexdigit)
            }
            _ => false,
        };
        while !is_open(&self.escape) {
            let (first, rest) = self.escape.split_at(self.escape.len().min(6));
            match (half(first), half(rest)) {
                (Some(..12), _) if is_open(rest) => return,
                (Some(..12), Some(12..)) | (None, _) => out.append(&mut self.escape),
                (Some(_), _) => {
                    self.changed[2].store(true, Relaxed);
                    out.extend(b"\\ufffd");
                    self.escape.drain(..6);
                }
            }
        }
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

    pub fn mend(&mut self, text: &[u8], out: &mut Vec<u8>) {
        for &byte in text {
            if matches!(self.state, State::Text | State::Escape) {
                self.in_text(byte, self.state == State::Text && byte == b'\\', out);
            } else if byte == b'\n' && self.state != State::Between {
                // Line breaks are kept, so that errors name the right line.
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
    }
}
