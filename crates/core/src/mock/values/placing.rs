//! Which rows hold what a script looks for.

use std::collections::HashMap;

use serde_json::Value;

use super::BLOCK;
use crate::json::text_of;
use crate::script::{Term, Wish};

/// The first row for what a script passes over, so that the rows before it can pass all its tests.
const FIRST_UNWANTED: usize = 2;
/// The rows of each block that hold what is looked for. The others hold something else.
const SOUGHT_ROWS: usize = 4;

/// A term, and the row that it holds of.
#[derive(Clone, Debug)]
pub(in crate::mock) struct Placed {
    pub wish: Wish,
    pub is_unwanted: bool,
    pub row: usize,
    /// Whether it holds of no other row.
    pub is_single: bool,
}

/// By the name of their field.
#[derive(Default)]
pub(super) struct Placing(pub HashMap<String, Vec<Placed>>);

/// Whether one value would do for both.
fn agree(first: &Wish, second: &Wish) -> bool {
    let text = |wish: &Wish| match wish {
        Wish::Equals(value) => Some(text_of(value).to_lowercase()),
        Wish::Contains(text) => Some(text.to_lowercase()),
        _ => None,
    };
    match (first, second) {
        (Wish::Present, other) | (other, Wish::Present) => *other != Wish::Missing,
        (Wish::Differs(value), other) | (other, Wish::Differs(value)) => {
            matches!(other, Wish::Differs(_)) || !agree(&Wish::Equals(value.clone()), other)
        }
        _ => first == second || text(first).is_some() && text(first) == text(second),
    }
}

fn is_value(wish: &Wish) -> bool {
    !matches!(wish, Wish::Present | Wish::Differs(_))
}

impl Placed {
    /// Whether it says that a row must not have this value.
    pub fn forbids(&self, row: usize, value: &Value) -> bool {
        let is_about_row = self.row == row || self.row == row % BLOCK;
        is_about_row
            && matches!(self.wish, Wish::Differs(_))
            && !agree(&self.wish, &Wish::Equals(value.clone()))
    }
}

impl Placing {
    fn of(&self, term: &Term) -> &[Placed] {
        self.0.get(&term.field).map_or(&[], Vec::as_slice)
    }

    /// Gives a group's terms one row. Those that rule each other out, as in `a || b`, get rows of their own.
    pub fn add_group(&mut self, terms: &[&Term], is_single: bool) {
        let mut together: Vec<&Term> = Vec::new();
        let mut apart = Vec::new();
        for &term in terms {
            let clashes =
                together.iter().any(|it| it.field == term.field && !agree(&it.wish, &term.wish));
            if clashes || term.is_unwanted { apart.push(term) } else { together.push(term) }
        }
        self.add_row(&together, is_single);
        for term in apart {
            // Where one record is expected, the alternative to what it has must be in none.
            if !is_single || term.is_unwanted {
                self.add_row(&[term], false);
            }
        }
    }

    fn add_row(&mut self, terms: &[&Term], is_single: bool) {
        let has_room = |row: &usize| {
            terms.iter().all(|term| {
                self.of(term).iter().all(|it| it.row != *row || agree(&it.wish, &term.wish))
            })
        };
        // A value that has a row already stays there, since it may be a name that no other row can have.
        let is_same = |term: &Term, it: &Placed| {
            is_value(&term.wish) && is_value(&it.wish) && agree(&it.wish, &term.wish)
        };
        let shared = terms
            .iter()
            .flat_map(|term| self.of(term).iter().filter(|it| is_same(term, it)).map(|it| it.row));
        let first = if terms.iter().all(|term| term.is_unwanted) { FIRST_UNWANTED } else { 0 };
        let Some(row) = shared.chain(first..3 * BLOCK).find(has_room) else { return };
        for term in terms {
            let placed = self.0.entry(term.field.clone()).or_default();
            placed
                .iter_mut()
                .filter(|it| is_same(term, it))
                .for_each(|it| it.is_single |= is_single);
            let is_single = is_single || placed.iter().any(|it| it.is_single && is_same(term, it));
            if !placed.iter().any(|it| it.row == row && it.wish == term.wish) {
                placed.push(Placed {
                    wish: term.wish.clone(),
                    is_unwanted: term.is_unwanted,
                    row,
                    is_single,
                });
            }
        }
    }
}

/// Which of a field's terms holds of a row, if any. Beside its own row, one that is not single
/// holds of a few in each block. `chance` is a random number.
pub(super) fn held_by<T>(
    terms: &[T],
    placed: impl Fn(&T) -> &Placed,
    row: usize,
    chance: usize,
) -> Option<&T> {
    let slot = row % BLOCK;
    let repeated: Vec<&T> = terms.iter().filter(|it| !placed(it).is_single).collect();
    let own = terms.iter().find(|it| placed(it).row == row);
    own.or_else(|| repeated.iter().copied().find(|it| placed(it).row == slot)).or_else(
        || match slot {
            0 | 1 => repeated.iter().copied().find(|it| !placed(it).is_unwanted),
            2..SOUGHT_ROWS => repeated.get(chance % repeated.len().max(1)).copied(),
            _ => None,
        },
    )
}
