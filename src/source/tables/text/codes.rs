//! Codes such as `1.10`, which read as numbers would lose a digit.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::quoted::Quoted;

/// Cells of a column that are compared with each other.
const MAX_COMPARED: usize = 10_000;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Codes {
    /// How many digits each number had after its point, by its shortest form.
    #[serde(skip)]
    spellings: HashMap<String, usize>,
    compared: usize,
    /// There while a block is skimmed: its cells, which are compared once its turn comes.
    #[serde(skip)]
    put_off: Option<Vec<Quoted>>,
    /// A cell that is the same number as another, and is written differently.
    pub twin: Option<Quoted>,
    /// Whether a cell ends in a zero that is no mere `.0`.
    pub has_last_zero: bool,
}

impl Codes {
    /// Whether it looks at no more cells.
    pub fn is_full(&self) -> bool {
        self.compared == MAX_COMPARED
    }

    #[cfg(test)]
    pub fn fill(&mut self) {
        self.compared = MAX_COMPARED;
    }

    /// What a block is skimmed from.
    pub fn outset(&self) -> Self {
        let compared = if self.is_full() { MAX_COMPARED } else { 0 };
        Self { compared, put_off: Some(Vec::new()), ..Self::default() }
    }

    pub fn go_on_to(&mut self, later: Self) {
        later.put_off.iter().flatten().for_each(|it| self.see(it, it.line));
    }

    /// Takes a cell that is a number.
    pub fn see(&mut self, cell: &str, line: u64) {
        if self.is_full() || !cell.starts_with(|c: char| c.is_ascii_digit()) {
            return;
        }
        if let Some(put_off) = &mut self.put_off {
            return put_off.push(Quoted::new(line, cell));
        }
        self.compared += 1;
        self.compare(cell, line);
        if self.is_full() {
            self.spellings = HashMap::new();
        }
    }

    fn compare(&mut self, cell: &str, line: u64) {
        let Some((_, fraction)) = cell.split_once('.') else { return };
        let shortest = cell.trim_end_matches('0');
        if shortest.ends_with('.') || !fraction.bytes().all(|it| it.is_ascii_digit()) {
            return;
        }
        self.has_last_zero |= shortest.len() < cell.len();
        if *self.spellings.entry(shortest.into()).or_insert(fraction.len()) != fraction.len() {
            self.twin.get_or_insert_with(|| Quoted::new(line, cell));
        }
    }
}
