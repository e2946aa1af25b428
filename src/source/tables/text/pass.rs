//! The pass over a table's rows that finds what its columns hold, and where its data ends.

use csv::StringRecord;

use super::column::Column;
use super::skim::{Outset, Skimmed};
use super::totals::{self, Totals};
use super::{cell, cells, filled, is_blank, length, repeats, signs};

pub(super) const MAX_COLUMNS: usize = 16_384;
/// Rows at the end that may be totals or notes.
const MAX_FOOTER: usize = 12;

#[derive(Default)]
pub(super) struct Pass {
    pub header: StringRecord,
    is_sheet: bool,
    pub columns: Vec<Column>,
    pub rows: u64,
    /// The latest rows, while they may yet turn out to be a footer, each with whether a gap is before it.
    held: Vec<(u64, bool, StringRecord)>,
    after_gap: bool,
    /// Whether records have had a gap between them.
    has_gaps: bool,
    met_short_row: bool,
    pub totals: Totals,
    /// Those of the row in hand.
    numbers: Vec<Option<f64>>,
    /// The line where a second table starts.
    end: Option<u64>,
    pub notes: Vec<String>,
    pub failure: Option<String>,
}

impl Pass {
    pub fn new(header: StringRecord, is_sheet: bool) -> Self {
        Self { header, is_sheet, ..Self::default() }
    }

    /// What later blocks can be skimmed from. None while a plain record would do more than be counted.
    pub fn outset(&self) -> Option<Outset> {
        let is_calm = !self.after_gap && self.held.is_empty() && self.totals.is_past_the_start();
        is_calm.then(|| Outset {
            header: self.header.clone(),
            columns: self.columns.iter().map(Column::outset).collect(),
            narrowest: if self.met_short_row { 0 } else { length(&self.header) },
        })
    }

    /// Says whether it could. If not, nothing has changed.
    pub fn take_skimmed(&mut self, skimmed: Skimmed) -> bool {
        let fits = self.outset().is_some_and(|own| own.columns == skimmed.outset.columns)
            && self.totals.see_plain_records(&skimmed.numbers, self.columns.len());
        if fits {
            self.rows += skimmed.rows;
            self.columns
                .iter_mut()
                .zip(skimmed.columns)
                .for_each(|(own, later)| own.go_on_to(later));
        }
        fits
    }

    /// Says whether more rows are wanted.
    pub fn take(&mut self, line: u64, row: &StringRecord) -> bool {
        if is_blank(row) || repeats(&self.header, row) {
            self.after_gap = true;
            return true;
        }
        let gap = std::mem::take(&mut self.after_gap);
        let title = self.held.iter().position(|(_, gap, row)| *gap && totals::label(row).is_none());
        if (gap || title.is_some()) && self.starts_table(row) {
            self.end = Some(title.map_or(line, |title| self.held[title].0));
            self.held.truncate(title.unwrap_or(MAX_FOOTER));
            self.notes.push(format!(
                "line {line} starts another table, which was left out; --header-row {line} reads that one"
            ));
            return false;
        }
        let is_note = self.columns.len() > 1 && filled(row).nth(1).is_none();
        if (is_note || totals::label(row).is_some()) && self.held.len() < MAX_FOOTER {
            self.held.push((line, gap, row.clone()));
        } else {
            self.has_gaps |= gap && self.rows > 0;
            self.release(self.held.len());
            self.count(line, row);
        }
        self.failure.is_none()
    }

    /// Whether a row is a header. One word among numbers is not enough: a record may say `unknown`.
    fn starts_table(&self, row: &StringRecord) -> bool {
        if self.rows == 0 || self.has_gaps || self.header.is_empty() || filled(row).nth(1).is_none()
        {
            return false;
        }
        let typed = self.columns.iter().enumerate().filter(|(_, column)| column.is_typed());
        let misfits = typed.filter(|(index, _)| !cell(row, *index).is_empty()).count();
        let wider = length(row) > length(&self.header).max(self.columns.len());
        let resized = wider || !self.is_sheet && row.len() < length(&self.header);
        let signs = misfits + usize::from(resized) + usize::from(signs::is_familiar(row));
        signs > 1 && filled(row).all(signs::is_name) && signs::is_distinct(row)
    }

    fn release(&mut self, count: usize) {
        for (line, _, row) in self.held.drain(..count).collect::<Vec<_>>() {
            self.count(line, &row);
        }
    }

    fn count(&mut self, line: u64, row: &StringRecord) {
        let named = || length(&self.header);
        let width = self.header.len();
        let length = length(row);
        if !self.is_sheet && width > 0 && length > width {
            self.failure.get_or_insert(format!(
                "line {line} has {length} cells and the header has {width}; quote cells that hold the delimiter, or say which line is the header or what the delimiter is"
            ));
        }
        if !self.is_sheet && row.len() < width && !self.met_short_row && row.len() < named() {
            self.met_short_row = true;
            self.notes
                .push(format!("line {line} has fewer cells than the header; the rest are null"));
        }
        if self.columns.len() < length {
            self.columns.resize(length.min(4 * MAX_COLUMNS), Column::default());
        }
        self.rows += 1;
        self.numbers.clear();
        let seen = self.columns.iter_mut().zip(cells(row));
        self.numbers.extend(seen.map(|(column, cell)| column.see(cell, line)));
        self.totals.see(line, row, &self.numbers);
    }

    /// Returns the line before which the data ends.
    pub fn finish(&mut self) -> u64 {
        let end = self.settle_footer().or(self.end);
        self.notes.extend(self.totals.warning());
        self.columns.iter_mut().for_each(Column::finish);
        end.unwrap_or(u64::MAX)
    }

    fn settle_footer(&mut self) -> Option<u64> {
        while let Some(((line, gap, row), rest)) = self.held.split_first() {
            let text = filled(row).next().unwrap_or_default();
            let wordy = text.contains(": ")
                || text.starts_with(['#', '*', '©', '('])
                || text.split(' ').count() > 3;
            let set_off = *gap || row.len() < self.header.len() && !self.is_sheet;
            let is_lone = |row: &StringRecord| filled(row).nth(1).is_none();
            let is_total = totals::label(row).is_some_and(|label| {
                let last = label == totals::Label::Plain
                    || rest.iter().all(|it| is_lone(&it.2) || totals::label(&it.2).is_some());
                last && self.totals.adds_up(row, label)
            });
            let is_note = is_lone(row)
                && self.columns.len() > 1
                && set_off
                && (wordy || *gap && row.len() == 1 && !self.is_sheet);
            if is_total || is_note {
                let what = if is_total { "a total" } else { "a note" };
                self.notes
                    .push(format!("line {line} was left out as {what}, with any lines below it"));
                return Some(*line);
            }
            self.release(1);
        }
        None
    }
}
