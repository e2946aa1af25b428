//! Where the rows of a delimited file end, and the cells of a block of them.

use std::io;

use csv::{ReaderBuilder, StringRecord};
use memchr::{memchr, memchr_iter, memchr2, memchr3, memrchr2};

use super::quotes::{END_OF_FILE, MAX_ROW, Quotes, Quoting};
use super::{Cells, Line, VisitCells, VisitRow};
use crate::source::tables::blocks::Block;
use crate::source::tables::decode::Filter;

pub(super) fn parser(delimiter: u8, quoting: bool) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).quoting(quoting);
    builder
}

/// How a file writes its cells.
#[derive(Clone, Copy, Hash)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub quoting: Quoting,
}

impl Dialect {
    /// The length of the whole rows at the start of a text. It must agree with [`Quotes`] on where quotes open and close.
    pub fn whole_rows(self, text: &[u8]) -> Option<usize> {
        // A last CR may be half of a CRLF.
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        let mut unquoted = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let opening = self.opening_quote(text, at).unwrap_or(text.len());
            unquoted.push(at..opening);
            at = self.closing_quote(text, opening + 1).map_or(text.len(), |closing| closing + 1);
        }
        let row_end = |part: std::ops::Range<usize>| {
            memrchr2(b'\n', b'\r', &text[part.clone()]).map(|at| part.start + at + 1)
        };
        unquoted.into_iter().rev().find_map(row_end)
    }

    fn opening_quote(self, text: &[u8], from: usize) -> Option<usize> {
        let starts_a_cell = |at: &usize| {
            let is_passed_over =
                |it: &&u8| **it != self.delimiter && matches!(**it, b' ' | END_OF_FILE);
            let passed = text[..*at].iter().rev().take_while(is_passed_over).count();
            match text[..at - passed].last() {
                None | Some(b'\n' | b'\r') => true,
                Some(last) => {
                    *last == self.delimiter && !text[at - passed..*at].contains(&END_OF_FILE)
                }
            }
        };
        let quotes = memchr_iter(b'"', &text[from..]).map(|at| from + at);
        quotes.take_while(|_| self.quoting != Quoting::Off).find(starts_a_cell)
    }

    fn closing_quote(self, text: &[u8], mut from: usize) -> Option<usize> {
        let escape = if self.quoting == Quoting::Backslash { b'\\' } else { b'"' };
        loop {
            let at = from + memchr2(b'"', escape, text.get(from..)?)?;
            from = match (text[at], text.get(at + 1)) {
                (b'"', Some(b'"')) | (b'\\', Some(b'"' | b'\\')) => at + 2,
                (b'"', _) => return Some(at),
                _ => at + 1,
            };
        }
    }

    /// Whether each line is a row, and each delimiter ends a cell.
    fn is_plain(self, text: &[u8]) -> bool {
        let quote = if self.quoting == Quoting::Off { 0 } else { b'"' };
        text.len() <= MAX_ROW
            && self.delimiter != b' '
            && memchr3(quote, 0, END_OF_FILE, text).is_none()
            && (memchr(b'\r', text).is_none()
                || memchr_iter(b'\r', text).all(|at| text.get(at + 1) == Some(&b'\n')))
    }

    pub fn plain_text(self, block: &Block) -> Option<&str> {
        self.is_plain(&block.text).then(|| str::from_utf8(&block.text).ok()).flatten()
    }

    /// The block as the CSV parser reads it.
    pub fn mended(self, block: &Block) -> io::Result<Vec<u8>> {
        let mut quotes = Quotes::new(self.delimiter, self.quoting, block.line);
        let mut text = Vec::with_capacity(block.text.len() + 64);
        quotes.feed(&block.text, &mut text)?;
        quotes.finish(&mut text)?;
        Ok(text)
    }

    pub fn fits(self, block: &Block) -> bool {
        self.is_plain(&block.text) || self.mended(block).is_ok()
    }

    /// Says whether it got to the block's end.
    pub fn rows(self, block: &Block, visit: &mut VisitRow) -> io::Result<bool> {
        let mut row = StringRecord::new();
        if let Some(text) = self.plain_text(block) {
            return Ok(self.plain_rows(text, block.line, &mut |line, cells| {
                row.clear();
                row.extend(
                    (0..cells.count()).map(|it| cells.untrimmed(it).trim_start_matches(' ')),
                );
                visit(line, &row)
            }));
        }
        // The parser takes a byte order mark off the start of whatever it is given, so it is given a row before that.
        let mended = self.mended(block)?;
        let text = io::Read::chain(&b" \n"[..], mended.as_slice());
        let mut reader = parser(self.delimiter, self.quoting != Quoting::Off).from_reader(text);
        reader.read_record(&mut row)?;
        while reader.read_record(&mut row)? {
            if !visit(block.line + row.position().map_or(2, csv::Position::line) - 2, &row) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The rows of a plain text. Says whether it got to its end.
    pub fn plain_rows(self, text: &str, mut line: u64, visit: &mut VisitCells) -> bool {
        let bytes = text.as_bytes();
        let mut starts = vec![0];
        let mut end_row = |starts: &mut Vec<usize>, end: usize| {
            starts.push(end + 1 - usize::from(bytes[..end].ends_with(b"\r")));
            let wants_more = visit(line, &Line { text, starts });
            starts.clear();
            starts.push(end + 1);
            line += 1;
            wants_more
        };
        for (chunk, first) in bytes.chunks(64).zip((0..).step_by(64)) {
            let mut ends = places_of([self.delimiter, b'\n'], chunk);
            while ends != 0 {
                let end = first + ends.trailing_zeros() as usize;
                ends &= ends - 1;
                if bytes[end] != b'\n' {
                    starts.push(end + 1);
                } else if !end_row(&mut starts, end) {
                    return false;
                }
            }
        }
        text.ends_with('\n') || end_row(&mut starts, text.len())
    }
}

/// A bit for each of up to 64 bytes that is one of the two. Cells are too short for a search for each to pay.
fn places_of(wanted: [u8; 2], chunk: &[u8]) -> u64 {
    let mut flags = [0_u8; 64];
    for (flag, byte) in flags.iter_mut().zip(chunk) {
        *flag = u8::from(*byte == wanted[0]) | u8::from(*byte == wanted[1]);
    }
    // The product gathers the lowest bits of eight bytes in its highest byte.
    let packed =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | packed(eight))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::tables::text::{cells, is_blank};

    type Rows = Vec<(u64, Vec<String>)>;

    fn collect(rows: &mut Rows) -> impl FnMut(u64, &StringRecord) -> bool {
        |line, row| {
            rows.extend((!is_blank(row)).then(|| (line, cells(row).map(str::to_owned).collect())));
            true
        }
    }

    /// By the parser alone, in one piece.
    fn expected(dialect: Dialect, text: &[u8]) -> Option<Rows> {
        let mended = dialect.mended(&Block { text: text.into(), line: 1 }).ok()?;
        let quoting = dialect.quoting != Quoting::Off;
        let mut rows = Vec::new();
        for row in parser(dialect.delimiter, quoting).from_reader(mended.as_slice()).records() {
            let row = row.unwrap();
            collect(&mut rows)(row.position().unwrap().line(), &row);
        }
        Some(rows)
    }

    #[test]
    fn a_text_that_is_cut_at_any_place_gives_the_rows_of_the_whole() {
        let mut random = fastrand::Rng::with_seed(25);
        let pieces = [
            "a",
            "é",
            " ",
            ",",
            ",",
            "\n",
            "\r\n",
            "\"",
            "\"x,\n\"",
            "\\",
            "\u{1a}",
            "b\u{feff}",
            "\n\u{feff}",
        ];
        let mut readable = 0;
        for _ in 0..20_000 {
            let kinds = random.usize(7..=pieces.len());
            let text: String =
                (0..random.usize(1..14)).map(|_| pieces[random.usize(..kinds)]).collect();
            let quoting = [Quoting::Doubled, Quoting::Backslash, Quoting::Off][random.usize(..3)];
            let dialect = Dialect { delimiter: b',', quoting };
            let Some(wanted) = expected(dialect, text.as_bytes()) else { continue };
            readable += 1;
            let cut =
                dialect.whole_rows(&text.as_bytes()[..random.usize(..=text.len())]).unwrap_or(0);
            let mut rows = Vec::new();
            for (part, line) in
                [(&text[..cut], 1), (&text[cut..], 1 + text[..cut].matches('\n').count())]
            {
                let block = Block { text: part.into(), line: line as u64 };
                dialect.rows(&block, &mut collect(&mut rows)).unwrap();
            }
            assert_eq!(rows, wanted, "{text:?} at {cut}");
        }
        assert!(readable > 10_000);
    }
}
