//! Turns the tests that the walk comes upon into terms.

use serde_json::Value;
use swc_core::ecma::ast::{BinExpr, Expr, op};
use swc_core::ecma::atoms::Atom;

use super::flow::Flow;
use super::walk::Walker;
use super::{Term, Wish};

pub(super) const MAX_TERMS: usize = 200;

/// What follows when the test in hand is true.
#[derive(Clone, Copy, Default)]
pub(super) struct Stance {
    /// The row is passed over.
    pub is_negated: bool,
    /// The test decides whether the script throws.
    pub is_guard: bool,
}

impl Walker<'_> {
    pub fn with_stance<T>(&mut self, stance: Stance, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.stance, stance);
        let result = work(self);
        self.stance = before;
        result
    }

    pub fn negated<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.with_stance(Stance { is_negated: !self.stance.is_negated, ..self.stance }, work)
    }

    /// Puts the terms that `work` finds in a group, which is a new one unless the walk is in one.
    pub fn grouped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, usize) {
        self.groups += 1;
        let before = self.group;
        let group = *self.group.get_or_insert(self.groups);
        let result = work(self);
        self.group = before;
        (result, group)
    }

    /// Notes what the script hopes of some fields. What would only make it throw is left out.
    pub fn note(&mut self, fields: &[Atom], wish: &Wish) {
        let Stance { is_negated, is_guard } = self.stance;
        if let (true, Wish::Equals(value)) = (is_negated, wish) {
            self.with_stance(Stance::default(), |this| {
                this.note(fields, &Wish::Differs(value.clone()))
            });
        }
        if is_negated && is_guard && !wish.is_shape() || self.found.has_written(wish) {
            return;
        }
        for field in fields {
            let group = self.group.unwrap_or_default();
            let term = Term {
                field: field.to_string(),
                wish: wish.clone(),
                is_unwanted: is_negated,
                group,
            };
            if self.found.terms.len() < MAX_TERMS && !self.found.terms.contains(&term) {
                self.found.terms.push(term);
            }
        }
    }

    /// Notes a test of the data in `subject` against the script's own values in `other`.
    pub fn pair(&mut self, subject: &Flow, other: &Flow, wish: impl Fn(&Value) -> Wish) {
        for constant in other.constants.iter().filter(|_| other.fields.is_empty()) {
            let words: Vec<&str> = constant.as_str().unwrap_or_default().split(' ').collect();
            // A bound for a sum says nothing of its parts.
            if constant.is_null() || subject.is_joined && !constant.is_string() {
                continue;
            } else if subject.is_joined && words.len() > 1 && words.len() == subject.fields.len() {
                for (field, word) in subject.fields.iter().zip(words) {
                    self.note(std::slice::from_ref(field), &wish(&word.into()));
                }
            } else {
                self.note(&subject.fields, &wish(constant));
            }
        }
    }

    pub fn equality(&mut self, left: &Flow, right: &Flow) {
        for (subject, other) in [(left, right), (right, left)] {
            self.note_count(subject, other);
            if other.only_constant().is_some_and(Value::is_null) {
                self.negated(|this| this.note_truth(subject));
            } else {
                self.pair(subject, other, |value| Wish::Equals(value.clone()));
            }
        }
    }

    /// `low < high`. The rows that fail it are sought too, on the other side.
    pub fn ordering(&mut self, low: &Flow, high: &Flow) {
        self.note_count(high, low);
        self.pair(low, high, |value| Wish::Below(value.clone()));
        self.pair(high, low, |value| Wish::Above(value.clone()));
        self.negated(|this| {
            this.pair(low, high, |value| Wish::Above(value.clone()));
            this.pair(high, low, |value| Wish::Below(value.clone()));
        });
    }

    /// A script that compares the length of what it found with 1 expects one.
    fn note_count(&mut self, length: &Flow, other: &Flow) {
        if length.fields.is_empty() && other.only_constant().is_some_and(|it| *it == 1) {
            for &group in &length.groups {
                if !self.found.single_groups.contains(&group) {
                    self.found.single_groups.push(group);
                }
            }
        }
    }

    /// An expression whose truth is tested.
    pub fn test(&mut self, expression: &Expr) -> Flow {
        if let Expr::Bin(BinExpr { op: op!("||"), left, right, .. }) = expression.unwrap_parens() {
            return self.nested(|this| this.test(left).or(this.test(right)));
        }
        let value = self.flow(expression);
        // The script goes on only if there is no such record, as when it skips what is done already.
        if self.stance.is_negated {
            self.unwanted.extend(value.exists.clone());
        }
        if matches!(expression.unwrap_parens(), Expr::Member(_) | Expr::OptChain(_)) {
            self.note_truth(&value);
        }
        value
    }

    fn note_truth(&mut self, value: &Flow) {
        let wish = if self.stance.is_negated { Wish::Missing } else { Wish::Present };
        self.with_stance(Stance::default(), |this| this.note(&value.fields, &wish));
    }
}
