//! CSV and its like: which character separates cells, and the rows that gives.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

use super::printed;
use super::quotes::{MAX_ROW, Quoting};
use super::split::{Dialect, parser};
use super::{Grid, Line, VisitCells, VisitRow, is_blank};
use crate::source::tables::blocks::{Block, Blocks};
use crate::source::tables::decode::TextFile;
use crate::source::tables::memo::Memo;
use crate::source::tables::{Reading, unreadable};
use crate::{Error, ErrorKind, Remedy, Result, Setting};

const SAMPLE_BYTES: u64 = 1 << 20;
const SAMPLE_ROWS: usize = 200;
/// Lines at the top that may be the ruler of a header.
const RULER_LINES: usize = 10;

#[derive(Clone)]
pub(super) struct Delimited {
    file: TextFile,
    dialect: Dialect,
    /// Whether its first two lines start with a quote.
    starts_quoted: bool,
    /// Whether the first line is Excel's `sep=;`.
    announced: bool,
    /// Whether it has a ruler line near its top.
    is_ruled: bool,
    /// Where its columns start, if they are lined up with spaces.
    starts: Option<Vec<usize>>,
}

impl Delimited {
    pub fn open(reading: &Reading, file: TextFile) -> Result<Self> {
        let mut sample = Vec::new();
        let read = file.text()?.take(SAMPLE_BYTES).read_to_end(&mut sample);
        read.map_err(|error| unreadable(file.path(), error))?;
        let text = String::from_utf8_lossy(&sample);
        if let Some(kind) = markup(&text) {
            let why = format!(
                "it is {kind}, whatever its name says; open it in a spreadsheet program, and save it as .xlsx or CSV"
            );
            return Err(unreadable(file.path(), why));
        }
        let ruler = text.lines().take(RULER_LINES).find(|line| printed::is_ruler(line));
        let is_ruled = ruler.is_some();
        let starts = ruler.and_then(printed::column_starts).filter(|_| reading.delimiter.is_none());
        let is_row = |line: &&str| !printed::is_ruler(line) && !printed::is_row_count(line);
        if is_ruled {
            sample = text
                .split_inclusive('\n')
                .filter(|it| is_row(&it.trim_end()))
                .collect::<String>()
                .into();
        }
        let announced = match sample.strip_prefix(b"\"").unwrap_or(&sample) {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', mark, b'\r' | b'\n' | b'"', ..] => {
                Some(*mark)
            }
            _ => None,
        };
        let delimiter = match reading.delimiter {
            Some(mark) if mark.is_ascii() && !matches!(mark, '"' | '\n' | '\r') => mark as u8,
            Some(_) => {
                let message =
                    "the delimiter must be one ASCII character, and no quote or line break";
                return Err(Error::new(ErrorKind::Config, message)
                    .with_remedy(Remedy::Set(Setting::Delimiter)));
            }
            None => announced.unwrap_or_else(|| guess(&sample)),
        };
        let starts_quoted =
            sample.split(|&byte| byte == b'\n').take(2).all(|it| it.starts_with(b"\""));
        let dialect = Dialect { delimiter, quoting: Quoting::Doubled };
        let announced = announced.is_some();
        let mut grid = Self { file, dialect, starts_quoted, announced, is_ruled, starts };
        // Tab-separated files often have no quoting at all.
        if delimiter == b'\t' {
            let memo = grid.file.memo("quoting");
            grid.dialect.quoting = Memo::or_find(memo, || grid.quoting_that_fits())?;
        }
        Ok(grid)
    }

    fn quoting_that_fits(&self) -> Result<Quoting> {
        for quoting in [Quoting::Doubled, Quoting::Backslash] {
            let dialect = Dialect { quoting, ..self.dialect };
            if self.blocks_in(dialect)?.all(|block| block.is_ok_and(|it| dialect.fits(&it))) {
                return Ok(quoting);
            }
        }
        Ok(Quoting::Off)
    }

    fn blocks_in(&self, dialect: Dialect) -> Result<Blocks> {
        let whole_rows = move |text: &[u8]| dialect.whole_rows(text);
        Ok(Blocks::new(self.file.path().into(), self.file.text()?, MAX_ROW, whole_rows))
    }

    pub fn has_escapes(&self) -> bool {
        self.dialect.quoting == Quoting::Backslash
    }

    pub fn with_escapes(self) -> Option<Self> {
        let dialect = Dialect { quoting: Quoting::Backslash, ..self.dialect };
        (self.dialect.quoting == Quoting::Doubled).then_some(Self { dialect, ..self })
    }
}

/// Many programs save a web page under the name of a workbook.
fn markup(text: &str) -> Option<&'static str> {
    let start = text.trim_start();
    let is_tagged = start.starts_with('<') && start.contains("</") || start.starts_with("<!");
    match start {
        _ if start.starts_with("<?xml") && !start.contains("<html") => Some("XML"),
        _ if is_tagged || start.starts_with("MIME-Version:") => Some("HTML"),
        _ => start.starts_with("{\\rtf").then_some("RTF"),
    }
}

/// The character that splits the most rows into the same number of cells.
fn guess(sample: &[u8]) -> u8 {
    let score = |&delimiter: &u8| {
        let mut reader = parser(delimiter, true).from_reader(sample);
        let rows = reader.records().take(SAMPLE_ROWS).flatten().filter(|row| !is_blank(row));
        let widths: Vec<usize> = rows.map(|row| row.len()).collect();
        let mut counts: HashMap<usize, usize> = HashMap::new();
        widths
            .iter()
            .filter(|&&width| width > 1)
            .for_each(|&it| *counts.entry(it).or_default() += 1);
        let count = counts.into_values().max().unwrap_or(0);
        let start = widths.iter().position(|&width| width > 1).unwrap_or(0);
        let split = widths.iter().filter(|&&width| width > 1).count();
        // Otherwise it is one column, with that character in some of its cells.
        let holds = split * 2 > widths.len() - start && (start == 0 || count > 1);
        if holds { count } else { 0 }
    };
    let text = String::from_utf8_lossy(sample);
    let mut lines = text.lines().take(SAMPLE_ROWS).filter(|line| !line.trim().is_empty());
    let is_amount = |line: &str| super::number::parse(line.trim(), b',').is_some();
    if lines.next().is_some_and(|header| !header.contains([',', ';', '\t', '|']))
        && lines.all(is_amount)
    {
        return b';';
    }
    // Of equals the last wins, and a comma is the likeliest to be part of a cell.
    let best = [b',', b'|', b';', b'\t'].into_iter().max_by_key(score);
    best.filter(|best| score(best) > 0).unwrap_or(b',')
}

impl Delimited {
    fn lined_up_rows(&self, starts: &[usize], visit: &mut VisitRow) -> Result<()> {
        let failed = |why: String| unreadable(self.file.path(), why);
        for (text, line) in BufReader::new(self.file.text()?).lines().zip(1..) {
            let text = text.map_err(|error| failed(error.to_string()))?;
            if printed::is_ruler(&text) || printed::is_row_count(&text) {
                continue;
            }
            let row = printed::cut(&text, starts).ok_or_else(|| {
                failed(format!(
                    "line {line} does not keep to the columns of the ruler line; export it as CSV"
                ))
            })?;
            if !visit(line, &row) {
                break;
            }
        }
        Ok(())
    }
}

impl Grid for Delimited {
    fn rows(&self, visit: &mut VisitRow) -> Result<()> {
        if let Some(starts) = &self.starts {
            return self.lined_up_rows(starts, visit);
        }
        for block in self.blocks_in(self.dialect)? {
            if !self.rows_in(&block?, visit)? {
                break;
            }
        }
        Ok(())
    }

    fn blocks(&self) -> Option<Result<Blocks>> {
        self.starts.is_none().then(|| self.blocks_in(self.dialect))
    }

    fn rows_in(&self, block: &Block, visit: &mut VisitRow) -> Result<bool> {
        let read = self.dialect.rows(block, &mut |line, row| {
            let is_no_row = self.announced && line == 1
                || self.is_ruled && (printed::is_ruler_row(row) || printed::is_row_count_row(row));
            is_no_row || visit(line, row)
        });
        read.map_err(|error| unreadable(self.file.path(), error))
    }

    fn cells_in(&self, block: &Block, visit: &mut VisitCells) -> Result<bool> {
        let plain = self.dialect.plain_text(block).filter(|_| !self.announced && !self.is_ruled);
        if let Some(text) = plain {
            return Ok(self.dialect.plain_rows(text, block.line, visit));
        }
        let mut text = String::new();
        let mut starts = Vec::new();
        self.rows_in(block, &mut |line, row| {
            text.clear();
            starts.clear();
            starts.push(0);
            for cell in row {
                text.extend([cell, ","]);
                starts.push(text.len());
            }
            visit(line, &Line { text: &text, starts: &starts })
        })
    }

    fn memo(&self, start: (u64, u64, usize)) -> Option<Memo> {
        self.file.memo((self.dialect, &self.starts, start))
    }

    fn delimiter(&self) -> Option<u8> {
        Some(self.dialect.delimiter)
    }

    fn may_have_row_names(&self) -> bool {
        self.starts_quoted || self.dialect.delimiter == b'\t'
    }
}
