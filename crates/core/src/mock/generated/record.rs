//! One record of the mock, apart from the shapes in which methods show it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Origin {
    #[default]
    MadeUp,
    /// It is in a result that the user or the model gave.
    Given,
    /// A script wrote it.
    Created,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Presence {
    #[default]
    Listed,
    /// It can be fetched, and is in no list.
    Unlisted,
    Deleted,
}

#[derive(Clone, Debug)]
pub(super) struct Cell {
    /// None if the field is absent.
    pub value: Option<Value>,
    /// The address of a schema that it is known to fit.
    pub fits: Option<usize>,
}

/// Its fields are made at their first use, and then stay as they are for every method.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    pub row: usize,
    pub cells: RefCell<FxHashMap<String, Cell>>,
    /// What it belongs to and has no field for, such as the repository of an issue.
    pub scope: FxHashMap<String, Value>,
    pub origin: Origin,
    pub presence: Presence,
    pub is_changed: bool,
    /// Whether an answer has rested on it, so that it must stay as it is.
    pub is_seen: bool,
}

impl Record {
    pub fn made_up(row: usize) -> Self {
        Self { row, ..Self::default() }
    }

    /// Gives a field a value, or makes it absent. A view that it does not fit shows a made-up one.
    pub fn set(&mut self, field: &str, value: Option<Value>) {
        self.cells.get_mut().insert(field.into(), Cell { value, fits: None });
    }

    /// Looks at a field, if it has been made and is a number or a text.
    pub fn with_scalar<T>(&self, field: &str, look: impl FnOnce(&Value) -> T) -> Option<T> {
        self.cells
            .borrow()
            .get(field)?
            .value
            .as_ref()
            .filter(|it| it.is_string() || it.is_number())
            .map(look)
    }

    /// Whether someone has said what it holds.
    pub fn is_written(&self) -> bool {
        self.is_changed || self.origin != Origin::MadeUp
    }
}
