//! Codes such as `1.10`, which read as numbers would lose a digit.

use std::collections::HashMap;

/// Cells of a column that are compared with each other.
const MAX_COMPARED: usize = 10_000;

#[derive(Clone, Default)]
pub(super) struct Codes {
    /// How many digits each number had after its point, by its shortest form.
    spellings: HashMap<String, usize>,
    compared: usize,
    /// A cell that is the same number as another, and is written differently.
    pub twin: Option<String>,
    /// Whether a cell ends in a zero that is no mere `.0`.
    pub has_last_zero: bool,
}

impl Codes {
    /// Takes a cell that is a number.
    pub fn see(&mut self, cell: &str) {
        if self.compared == MAX_COMPARED || !cell.starts_with(|c: char| c.is_ascii_digit()) {
            return;
        }
        self.compared += 1;
        let Some((_, fraction)) = cell.split_once('.') else { return };
        let shortest = cell.trim_end_matches('0');
        if shortest.ends_with('.') || !fraction.bytes().all(|it| it.is_ascii_digit()) {
            return;
        }
        self.has_last_zero |= shortest.len() < cell.len();
        if *self.spellings.entry(shortest.into()).or_insert(fraction.len()) != fraction.len() {
            self.twin.get_or_insert_with(|| cell.into());
        }
    }
}
