//! What the rows below a header hold: from a memo, or from a pass over them on every core.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use standin_core::lock;

use super::column::Column;
use super::header::Start;
use super::pass::Pass;
use super::signs::Row;
use super::skim::Outset;
use super::{Grid, cell, length, totals};
use crate::Result;
use crate::source::tables::blocks::Block;
use crate::source::tables::parallel;

#[derive(Serialize, Deserialize)]
pub(super) struct Records {
    pub columns: Vec<Column>,
    pub rows: u64,
    /// The lines that they are on.
    pub lines: Range<u64>,
    /// These and the failure name lines, and no cell.
    pub notes: Vec<String>,
    pub failure: Option<String>,
}

impl Records {
    pub fn of(grid: &impl Grid, start: &Start, sample: &[Row]) -> Result<Self> {
        let memo = grid.memo((start.line, start.header_line, start.header.len()));
        if let Some(mut known) = memo.as_ref().and_then(|it| it.load::<Self>()) {
            known.read_quoted_cells(grid)?;
            return Ok(known);
        }
        let (pass, lines) = find(grid, start, sample)?;
        let Pass { columns, rows, notes, failure, .. } = pass;
        let found = Self { columns, rows, lines, notes, failure };
        memo.iter().for_each(|memo| memo.store(&found));
        Ok(found)
    }

    fn read_quoted_cells(&mut self, grid: &impl Grid) -> Result<()> {
        let mut by_line = BTreeMap::<u64, Vec<_>>::new();
        for (index, column) in self.columns.iter_mut().enumerate() {
            column
                .quoted_cells()
                .for_each(|it| by_line.entry(it.line).or_default().push((index, it)));
        }
        grid.rows(&mut |line, row| {
            for (index, quoted) in by_line.remove(&line).into_iter().flatten() {
                quoted.cell = cell(row, index).into();
            }
            !by_line.is_empty()
        })
    }
}

fn find(grid: &impl Grid, start: &Start, sample: &[Row]) -> Result<(Pass, Range<u64>)> {
    let from = |first: u64| {
        let mut pass = Pass::new(start.header.clone(), grid.delimiter().is_none());
        go_through(grid, first, &mut pass)?;
        let end = pass.finish();
        Ok((pass, first..end))
    };
    let first = sample.iter().find(|row| row.line >= start.line);
    if let Some(Row { line, cells, .. }) = first.filter(|row| totals::may_lead(&row.cells)) {
        let (mut pass, lines) = from(line + 1)?;
        let is_marked = length(cells) > length(&start.header) && totals::is_named_so(cells);
        if is_marked || pass.totals.are_summed_in(cells) {
            pass.notes.push(format!("line {line} was left out as the total of the rows below it"));
            return Ok((pass, lines));
        }
    }
    from(start.line)
}

/// Other threads skim the blocks ahead. Where that does not settle a block, the pass takes its rows itself.
fn go_through(grid: &impl Grid, first: u64, pass: &mut Pass) -> Result<()> {
    let Some(blocks) = grid.blocks() else {
        return grid.rows(&mut |line, row| line < first || pass.take(line, row));
    };
    let latest = Mutex::new(None::<Arc<Outset>>);
    let skim = |block: Result<Block>| {
        let outset = lock(&latest).clone();
        block.map(|block| (outset.and_then(|it| it.skim(grid, &block)), block))
    };
    let mut outcome = Ok(true);
    parallel::in_order(blocks?, skim, |done| {
        outcome = done.and_then(|(skimmed, block)| {
            let is_taken = skimmed.is_some_and(|it| pass.take_skimmed(it));
            let wants_more = is_taken
                || grid.rows_in(&block, &mut |line, row| line < first || pass.take(line, row))?;
            *lock(&latest) = pass.outset().map(Arc::new);
            Ok(wants_more)
        });
        matches!(outcome, Ok(true))
    });
    outcome.map(drop)
}
