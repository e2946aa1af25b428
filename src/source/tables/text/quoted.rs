//! A cell that a warning may quote. A memo keeps only its line, and the cell is read from the file again.

use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Quoted {
    pub line: u64,
    #[serde(skip)]
    pub cell: String,
}

impl Quoted {
    pub fn new(line: u64, cell: &str) -> Self {
        Self { line, cell: cell.into() }
    }
}

impl std::ops::Deref for Quoted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.cell
    }
}

impl std::fmt::Display for Quoted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.cell)
    }
}
