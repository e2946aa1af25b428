//! An HTML table's cells, set out in rows and columns.

use std::collections::HashSet;

use html5ever::tokenizer::Tag;

use crate::toolkit::markdown_table::{self, MAX_COLUMNS};

/// Of one table, with those that a span or a short row adds. A larger one is given as paragraphs.
const MAX_CELLS: usize = 200_000;
/// Bytes of a cell that is repeated in each row that it spans.
const MAX_REPEATED: usize = 200;

pub(super) struct Cell {
    /// As the first pass has written it.
    pub html: String,
    is_header: bool,
    columns: usize,
    /// Up to its group's end, if the page says 0.
    rows: usize,
}

#[derive(Default)]
pub(super) struct Table {
    /// Its caption, and any other text outside its cells.
    pub loose: String,
    rows: Vec<Vec<Cell>>,
    is_in_head: bool,
    /// The first row of each head, body and foot. No cell spans into it.
    group_starts: HashSet<usize>,
    pub is_in_cell: bool,
    /// Whether it only arranges a page, as one does that has other tables or headings in it.
    pub is_layout: bool,
    has_open_row: bool,
    /// Whether its first row has header cells, and no other cell with anything in it.
    has_header: bool,
    has_data_in_first_row: bool,
    /// Of all that it has been given.
    pub bytes: usize,
}

pub(super) fn attribute<'t>(tag: &'t Tag, name: &str) -> Option<&'t str> {
    tag.attrs.iter().find(|it| &*it.name.local == name).map(|it| it.value.trim())
}

impl Table {
    /// A single header cell above other rows may be the banner of a page.
    pub fn has_headed_columns(&self) -> bool {
        self.has_header
            && self.rows.first().is_some_and(|first| self.rows.len() == 1 || first.len() > 1)
    }

    /// Even an empty row ends a span, unless it is the first.
    pub fn start_row(&mut self) {
        self.has_open_row = !self.rows.is_empty();
        if self.has_open_row {
            self.rows.push(Vec::new());
        }
    }

    pub fn end_row(&mut self) {
        self.has_open_row = false;
    }

    pub fn start_group(&mut self, is_head: bool) {
        self.end_row();
        self.is_in_head = is_head;
        self.group_starts.insert(self.rows.len());
    }

    pub fn start_cell(&mut self, tag: &Tag) {
        let span = |name| attribute(tag, name).and_then(|it| it.parse().ok()).unwrap_or(1_usize);
        if !std::mem::replace(&mut self.has_open_row, true) {
            self.rows.push(Vec::new());
        }
        let cell = Cell {
            html: String::new(),
            is_header: self.is_in_head || &*tag.name == "th",
            columns: span("colspan").clamp(1, MAX_COLUMNS),
            rows: Some(span("rowspan")).filter(|rows| *rows > 0).unwrap_or(usize::MAX),
        };
        self.has_header |= self.rows.len() == 1 && cell.is_header && !self.has_data_in_first_row;
        if let Some(row) = self.rows.last_mut() {
            row.push(cell);
        }
        self.is_in_cell = true;
    }

    /// Takes what has been written since its last tag.
    pub fn add(&mut self, html: &str) {
        self.bytes += html.len();
        let is_first_row = self.rows.len() == 1;
        let cell = self.rows.last_mut().and_then(|row| row.last_mut());
        match cell.filter(|_| self.is_in_cell) {
            Some(cell) => {
                cell.html += html;
                if is_first_row && !cell.is_header && !html.trim().is_empty() {
                    self.has_data_in_first_row = true;
                    self.has_header = false;
                }
            }
            None => self.loose += html,
        }
        self.is_in_cell = false;
    }

    /// Each cell as a block of its own.
    pub fn as_blocks(&self) -> String {
        self.rows.iter().flatten().map(|cell| format!("{}<div></div>", cell.html)).collect()
    }

    /// None if it is no table of data, or too large.
    pub fn as_markdown(&self, convert: impl Fn(&str) -> Option<String>) -> Option<String> {
        if self.is_layout {
            return None;
        }
        let mut grid: Vec<Vec<String>> = Vec::new();
        // For each column: the text that reaches down from above, and the row at which it stops.
        let mut spans: Vec<(String, usize)> = Vec::new();
        for (index, cells) in self.rows.iter().enumerate() {
            if self.group_starts.contains(&index) {
                spans.fill(Default::default());
            }
            if cells.is_empty() {
                continue;
            }
            let mut row = Vec::new();
            let fill = |row: &mut Vec<String>, spans: &[(String, usize)]| {
                while let Some((text, _)) = spans.get(row.len()).filter(|(_, end)| *end > index) {
                    row.push(text.clone());
                }
            };
            for cell in cells {
                fill(&mut row, &spans);
                let mut text = convert(&cell.html)?;
                for _ in 0..cell.columns {
                    let repeated =
                        if text.len() <= MAX_REPEATED { text.clone() } else { String::new() };
                    spans.resize(spans.len().max(row.len() + 1), Default::default());
                    spans[row.len()] = (repeated, index.saturating_add(cell.rows));
                    row.push(std::mem::take(&mut text));
                }
                if spans.len().saturating_mul(self.rows.len()) > MAX_CELLS {
                    return None;
                }
            }
            while row.len() < spans.len() {
                fill(&mut row, &spans);
                row.extend((row.len() < spans.len()).then(String::new));
            }
            grid.push(row);
        }
        (self.has_header || spans.len() > 1).then(|| markdown_table::table(&grid, self.has_header))
    }
}
