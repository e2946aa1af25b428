//! A block of plain records, gone through ahead of the pass and on another thread.
//!
//! What a pass makes of a row depends on all rows before it. But after the first few thousand,
//! little changes besides counts. So a block is skimmed from a recent state of the pass, and the
//! result is used only if the pass is still in that state when it gets there. It therefore always
//! finds what it would have found alone.

use std::sync::Arc;

use csv::StringRecord;

use super::column::Column;
use super::{Cells, Grid, Line, filled, is_blank, length, repeats, totals};
use crate::source::tables::blocks::Block;

/// A state of a pass, without its counts.
pub(super) struct Outset {
    pub header: StringRecord,
    pub columns: Vec<Column>,
    /// The fewest cells of a row that needs no note.
    pub narrowest: usize,
}

pub(super) struct Skimmed {
    pub outset: Arc<Outset>,
    pub columns: Vec<Column>,
    pub rows: u64,
    /// That of each cell, row after row.
    pub numbers: Vec<Option<f64>>,
}

impl Outset {
    /// Whether a pass would do nothing with it but count it.
    fn is_plain_record(&self, row: &Line) -> bool {
        row.count() >= self.narrowest
            && (row.count() <= self.columns.len() || length(row) <= self.columns.len())
            && (self.columns.len() == 1 || filled(row).nth(1).is_some())
            && !is_blank(row)
            && !repeats(&self.header, row)
            && totals::label(row).is_none()
    }

    /// None if the block has anything else.
    pub fn skim(self: Arc<Self>, grid: &impl Grid, block: &Block) -> Option<Skimmed> {
        let mut columns = self.columns.clone();
        let mut settled: Vec<_> = columns.iter().map(Column::settled).collect();
        let mut rows = 0;
        let mut numbers = Vec::with_capacity(block.text.len() / 4);
        let is_plain = grid.cells_in(block, &mut |line, row| {
            rows += 1;
            for (index, (column, settled)) in columns.iter_mut().zip(&mut settled).enumerate() {
                numbers.push(column.see_settled(settled, row.cell(index), line));
            }
            self.is_plain_record(row)
        });
        is_plain.ok()?.then_some(Skimmed { outset: self, columns, rows, numbers })
    }
}
