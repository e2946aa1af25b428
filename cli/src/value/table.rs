//! A grid as lined-up text.

use console::{Alignment, measure_text_width, pad_str, truncate_str};
use standin::report::{Grid, plain};

use crate::output::printable;

/// On a screen a longer cell is cut. Elsewhere it pushes its own row to the right, and not the whole column.
const MAX_CELL: usize = 60;
/// A screen gets all rows of a table that has no more than this, and else those at its ends.
const MAX_ROWS: usize = 200;
const FIRST_ROWS: usize = 30;
const LAST_ROWS: usize = 10;
const GAP: usize = 2;

struct Column {
    /// The header first.
    cells: Vec<String>,
    width: usize,
    side: Alignment,
}

fn columns(grid: &Grid, rows: &[&Vec<serde_json::Value>]) -> Vec<Column> {
    let count = grid.lines().map(Vec::len).max().unwrap_or(0);
    let column = |index: usize| {
        let text = |row: &&Vec<_>| row.get(index).map(plain).unwrap_or_default();
        let one_line = |text: String| printable(&text).replace('\n', "\\n").replace('\t', "\\t");
        let cells: Vec<String> =
            [&&grid.header].into_iter().chain(rows).map(text).map(one_line).collect();
        let width = cells.iter().map(|it| measure_text_width(it).min(MAX_CELL)).max().unwrap_or(0);
        let numeric =
            rows.iter().filter_map(|row| row.get(index)).all(|it| it.is_number() || it.is_null());
        Column { cells, width, side: if numeric { Alignment::Right } else { Alignment::Left } }
    };
    (0..count).map(column).collect()
}

fn lines(columns: &[&Column], has_header: bool) -> Vec<String> {
    let line = |cell: &dyn Fn(&Column) -> String| {
        columns.iter().map(|it| cell(it)).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    let count = columns.first().map_or(1, |it| it.cells.len());
    let row = |index: usize| line(&|it| pad_str(&it.cells[index], it.width, it.side, None).into());
    let head = has_header.then(|| [row(0), line(&|it| "-".repeat(it.width))]);
    head.into_iter().flatten().chain((1..count).map(row)).collect()
}

/// All of it, however wide or long.
pub fn whole(grid: &Grid) -> String {
    let columns = columns(grid, &grid.rows.iter().collect::<Vec<_>>());
    lines(&columns.iter().collect::<Vec<_>>(), !grid.header.is_empty()).join("\n")
}

/// For a screen of this width. Columns that do not fit go below, beside the first one again.
pub fn fitted(grid: &Grid, screen: usize) -> String {
    let count = grid.rows.len();
    let skipped = if count > MAX_ROWS { FIRST_ROWS..count - LAST_ROWS } else { count..count };
    let rows: Vec<_> = grid.rows[..skipped.start].iter().chain(&grid.rows[skipped.end..]).collect();
    let mut columns = columns(grid, &rows);
    let natural: usize = columns.iter().map(|it| it.width + GAP).sum();
    let room = (screen + GAP).saturating_sub(natural);
    let mut is_cut = false;
    for (index, column) in columns.iter_mut().enumerate().rev() {
        if natural > screen + GAP && grid.header.len() > 1 {
            column.width =
                column.width.min(if index == 0 { screen / 3 } else { screen / 2 }.max(20));
        }
        // The last column can run on into what is left of the screen.
        let most = column.width + if index + 1 == grid.header.len() { room } else { 0 };
        for cell in column.cells.iter_mut().filter(|it| measure_text_width(it) > most) {
            *cell = truncate_str(cell, most, "…").into();
            is_cut = true;
        }
    }
    let mut panels: Vec<Vec<&Column>> = Vec::new();
    for column in &columns {
        let width = |panel: &[&Column]| panel.iter().map(|it| it.width + GAP).sum::<usize>();
        match panels.last_mut() {
            Some(panel) if panel.len() < 2 || width(panel) + column.width <= screen => {
                panel.push(column)
            }
            Some(_) => panels.push(vec![&columns[0], column]),
            None => panels.push(vec![column]),
        }
    }
    let panel = |columns: &Vec<&Column>| {
        let mut lines = lines(columns, !grid.header.is_empty());
        if !skipped.is_empty() {
            lines.insert(lines.len() - LAST_ROWS, format!("… {} more rows", skipped.len()));
        }
        lines.join("\n")
    };
    let mut parts: Vec<String> = panels.iter().map(panel).collect();
    if is_cut || !skipped.is_empty() {
        parts.push(format!(
            "{count} row(s), shortened for the screen; --save FILE or a pipe gets them whole"
        ));
    }
    parts.join("\n\n")
}

#[test]
fn a_wide_and_long_table_fits_the_screen_and_keeps_every_column() {
    let row = |index: usize| {
        (0..12)
            .map(|it| (format!("column{it}"), format!("row {index}")))
            .collect::<serde_json::Value>()
    };
    let text = fitted(&Grid::of(&(0..500).map(row).collect()), 50);
    assert!(text.lines().rev().skip(1).all(|line| measure_text_width(line) <= 50), "{text}");
    assert!((0..12).all(|it| text.contains(&format!("column{it}"))));
    assert!(
        text.contains("… 460 more rows") && text.contains("row 499") && text.contains("500 row(s)")
    );
}
