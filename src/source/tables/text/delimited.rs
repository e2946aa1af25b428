//! CSV and its like: which character separates cells, and the rows that gives.

use std::collections::HashMap;
use std::io::{BufRead, Read};

use csv::{ReaderBuilder, StringRecord};

use super::printed;
use super::quotes::{Quotes, Quoting};
use super::{Grid, VisitRow, is_blank};
use crate::source::tables::decode::TextFile;
use crate::source::tables::{Reading, unreadable};
use crate::{Error, ErrorKind, Remedy, Result, Setting};

const SAMPLE_BYTES: u64 = 1 << 20;
const SAMPLE_ROWS: usize = 200;
/// Lines at the top that may be the ruler of a header.
const RULER_LINES: usize = 10;

#[derive(Clone)]
pub(super) struct Delimited {
    file: TextFile,
    delimiter: u8,
    quoting: Quoting,
    /// Whether its first two lines start with a quote.
    starts_quoted: bool,
    /// Whether the first line is Excel's `sep=;`.
    announced: bool,
    /// Whether it has a ruler line near its top.
    is_ruled: bool,
    /// Where its columns start, if they are lined up with spaces.
    starts: Option<Vec<usize>>,
}

fn parser(delimiter: u8, quoting: bool) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).quoting(quoting);
    builder
}

impl Delimited {
    pub fn open(reading: &Reading, file: TextFile) -> Result<Self> {
        let mut sample = Vec::new();
        let read = file.read(())?.take(SAMPLE_BYTES).read_to_end(&mut sample);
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
        let quoting = Quoting::Doubled;
        let announced = announced.is_some();
        let mut grid =
            Self { file, delimiter, quoting, starts_quoted, announced, is_ruled, starts };
        // Tab-separated files often have no quoting at all.
        if delimiter == b'\t' {
            let fits = |quoting: &Quoting| {
                let text = grid.file.read(Quotes::new(delimiter, *quoting));
                text.is_ok_and(|mut text| std::io::copy(&mut text, &mut std::io::sink()).is_ok())
            };
            grid.quoting = [Quoting::Doubled, Quoting::Backslash]
                .into_iter()
                .find(fits)
                .unwrap_or(Quoting::Off);
        }
        Ok(grid)
    }

    pub fn has_escapes(&self) -> bool {
        self.quoting == Quoting::Backslash
    }

    pub fn with_escapes(self) -> Option<Self> {
        (self.quoting == Quoting::Doubled).then_some(Self { quoting: Quoting::Backslash, ..self })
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
        for (text, line) in self.file.read(())?.lines().zip(1..) {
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
        let text = self.file.read(Quotes::new(self.delimiter, self.quoting))?;
        let mut reader = parser(self.delimiter, self.quoting != Quoting::Off).from_reader(text);
        let mut row = StringRecord::new();
        while reader.read_record(&mut row).map_err(|error| unreadable(self.file.path(), error))? {
            let line = row.position().map_or(0, csv::Position::line);
            let is_no_row = self.announced && line == 1
                || self.is_ruled
                    && (printed::is_ruler_row(&row) || printed::is_row_count_row(&row));
            if !(is_no_row || visit(line, &row)) {
                break;
            }
        }
        Ok(())
    }

    fn delimiter(&self) -> Option<u8> {
        Some(self.delimiter)
    }

    fn may_have_row_names(&self) -> bool {
        self.starts_quoted || self.delimiter == b'\t'
    }
}
