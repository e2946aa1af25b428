//! A row's cells, and what is asked of every row.

use csv::StringRecord;

/// A cell's text. `="007"` is how exports keep a spreadsheet from dropping the zeros.
#[inline]
fn trimmed(text: &str) -> &str {
    let bytes = text.as_bytes();
    if matches!(bytes.first(), Some(b'!'..=b'<' | b'>'..=b'~'))
        && matches!(bytes.last(), Some(b'!'..=b'~'))
    {
        return text;
    }
    let text = text.trim();
    text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}

pub(super) trait Cells {
    fn count(&self) -> usize;
    /// Trimmed, and empty past the row's end.
    fn cell(&self, index: usize) -> &str;
}

impl Cells for StringRecord {
    fn count(&self) -> usize {
        self.len()
    }

    fn cell(&self, index: usize) -> &str {
        trimmed(self.get(index).unwrap_or_default())
    }
}

/// A row that still lies in its text. A cell costs nothing until it is asked for.
pub(in crate::source::tables) struct Line<'t> {
    pub text: &'t str,
    /// Where each cell starts, and where one more would. One byte stands between two cells.
    pub starts: &'t [usize],
}

impl Line<'_> {
    #[inline]
    pub fn untrimmed(&self, index: usize) -> &str {
        match self.starts.get(index..) {
            Some([start, next, ..]) => &self.text[*start..next - 1],
            _ => "",
        }
    }
}

impl Cells for Line<'_> {
    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    fn cell(&self, index: usize) -> &str {
        trimmed(self.untrimmed(index))
    }
}

pub(super) fn cell(row: &impl Cells, index: usize) -> &str {
    row.cell(index)
}

pub(super) fn cells(
    row: &impl Cells,
) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
    (0..row.count()).map(|index| row.cell(index))
}

pub(super) fn filled(row: &impl Cells) -> impl Iterator<Item = &str> {
    cells(row).filter(|cell| !cell.is_empty())
}

/// Its cells, less the empty ones at its end.
pub(super) fn length(row: &impl Cells) -> usize {
    cells(row).rposition(|it| !it.is_empty()).map_or(0, |last| last + 1)
}

pub(super) fn is_blank(row: &impl Cells) -> bool {
    // A table copied from a chat has a code fence around it.
    cells(row).all(str::is_empty) || row.count() == 1 && row.cell(0).starts_with("```")
}

/// Files that were joined end to end repeat their header.
pub(super) fn repeats(header: &StringRecord, row: &impl Cells) -> bool {
    let plain = |text| str::trim_start_matches(text, '\u{feff}');
    header.len() > 1 && cells(header).eq(cells(row).map(plain))
}
