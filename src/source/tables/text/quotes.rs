//! Quoting as people write it, turned into quoting as the CSV parser reads it.
//!
//! That parser accepts anything: a quote that is never closed would swallow the rest of the file.

use std::io;

use crate::source::tables::decode::Filter;

/// Bytes in one row.
pub(super) const MAX_ROW: usize = 64 << 20;
/// DOS ends a file with this.
pub(super) const END_OF_FILE: u8 = 0x1a;

#[derive(Clone, Copy, PartialEq)]
enum State {
    RowStart,
    CellStart,
    Bare,
    Quoted,
    /// After a quote inside quotes, which may have had a backslash before it.
    Quote {
        escaped: bool,
    },
    /// After a closing quote and a space.
    Closed,
}

/// How a quote is written inside quotes.
#[derive(Clone, Copy, PartialEq, Hash, serde::Serialize, serde::Deserialize)]
pub(super) enum Quoting {
    Doubled,
    Backslash,
    /// A quote is a character like any other.
    Off,
}

pub(super) struct Quotes {
    delimiter: u8,
    quoting: Quoting,
    state: State,
    previous: u8,
    line: u64,
    opened_on: u64,
    row_bytes: usize,
    /// Backslashes in quotes that are not passed on yet.
    held: bool,
}

impl Quotes {
    /// For a text that starts on this line.
    pub fn new(delimiter: u8, quoting: Quoting, line: u64) -> Self {
        let state = State::RowStart;
        Self {
            delimiter,
            quoting,
            state,
            previous: 0,
            line,
            opened_on: line,
            row_bytes: 0,
            held: false,
        }
    }

    fn broken(&self, what: &str) -> io::Error {
        let line = self.opened_on;
        let advice = "a quote inside a quoted cell is written twice";
        io::Error::new(
            io::ErrorKind::InvalidInput,
            format!("the quote on line {line} {what}; {advice}"),
        )
    }

    /// The start of `text` that needs no change: bare cells and their delimiters, or some of a quoted cell.
    fn plain<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        if self.state == State::Quoted && !self.held {
            let stops = |byte: &u8| matches!(byte, 0 | b'"' | b'\\' | b'\n' | b'\r');
            return &text[..text.iter().position(stops).unwrap_or(text.len())];
        }
        if !matches!(self.state, State::RowStart | State::CellStart | State::Bare) {
            return &[];
        }
        let is_inside = |at: usize| at > 0 && text[at - 1] != self.delimiter;
        let stops = |at: &usize| {
            text[*at] <= b'"'
                && text[*at] != self.delimiter
                && !(text[*at] == b' ' && is_inside(*at))
        };
        &text[..(0..text.len()).find(stops).unwrap_or(text.len())]
    }

    fn step(&mut self, byte: u8, out: &mut Vec<u8>) -> io::Result<()> {
        let ends_cell = byte == self.delimiter || matches!(byte, b'\n' | b'\r');
        match (self.state, byte) {
            (_, 0) => {
                return Err(io::Error::other(format!(
                    "line {} is not text: it has a NUL byte; if the file is UTF-16 with no byte order mark, set --encoding utf-16le",
                    self.line
                )));
            }
            (State::Quoted, b'"' | b'\\') if self.held && self.quoting == Quoting::Backslash => {
                out.extend([byte, byte]);
                self.held = false;
            }
            (State::Quoted, b'"') => {
                self.state = State::Quote { escaped: std::mem::take(&mut self.held) };
            }
            (State::Quoted, _) => {
                out.extend(std::mem::replace(&mut self.held, byte == b'\\').then_some(b'\\'));
                out.extend((byte != b'\\').then_some(byte));
            }
            (State::Quote { escaped }, b'"') => {
                out.extend(escaped.then_some(b'\\'));
                out.extend(b"\"\"");
                self.state = State::Quoted;
            }
            (State::Quote { escaped: true }, _) if !ends_cell => {
                return Err(self.broken("has a backslash before another"));
            }
            (State::Quote { escaped }, _) => {
                out.extend(escaped.then_some(b'\\'));
                out.push(b'"');
                self.state = State::Closed;
                return self.step(byte, out);
            }
            (State::RowStart, b'\n') if self.previous == b'\r' => {}
            (state, b'\n' | b'\r') => {
                // The parser would skip an empty line, and miscount those after it.
                out.extend(if state == State::RowStart { &b" \n"[..] } else { b"\n" });
                self.state = State::RowStart;
                self.row_bytes = 0;
            }
            _ if ends_cell => {
                out.push(byte);
                self.state = State::CellStart;
            }
            (State::RowStart | State::CellStart | State::Closed, b' ') => {}
            (State::Closed, _) => return Err(self.broken("closes in the middle of a cell")),
            (State::RowStart | State::CellStart, b'"') if self.quoting != Quoting::Off => {
                out.push(byte);
                self.state = State::Quoted;
                self.opened_on = self.line;
            }
            (State::RowStart, END_OF_FILE) => {}
            _ => {
                out.push(byte);
                self.state = State::Bare;
            }
        }
        Ok(())
    }
}

impl Filter for Quotes {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        self.row_bytes += text.len();
        let mut rest = text;
        while let [byte, after @ ..] = rest {
            let byte = *byte;
            let plain = self.plain(rest);
            if let Some(&last) = plain.last() {
                out.extend_from_slice(plain);
                if self.state != State::Quoted {
                    self.state =
                        if last == self.delimiter { State::CellStart } else { State::Bare };
                }
                self.previous = last;
                rest = &rest[plain.len()..];
                continue;
            }
            rest = after;
            self.step(byte, out)?;
            self.line += u64::from(byte == b'\r' || byte == b'\n' && self.previous != b'\r');
            self.previous = byte;
        }
        match self.state {
            _ if self.row_bytes <= MAX_ROW => Ok(()),
            State::Quoted => Err(self.broken("is not closed within 64 MB")),
            _ => Err(io::Error::other(format!("line {} is longer than 64 MB", self.line))),
        }
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        match self.state {
            State::Quoted => Err(self.broken("is never closed")),
            State::RowStart => Ok(()),
            _ => self.step(b'\n', out),
        }
    }
}
