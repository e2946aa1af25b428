//! The specs that were made from one spec. A server puts the same API together for each request,
//! and so gets the very same spec each time, with its validators built and its functions checked.

use std::sync::{Arc, Mutex, Weak};

use super::{Parts, Spec};
use crate::lock;

const MAX_KEPT: usize = 16;

/// How a spec was made from another.
pub(super) enum Step {
    Named(String),
    /// For each method, whether it was kept.
    Only(Vec<bool>),
    MergedWith(Weak<Parts>),
}

impl Step {
    pub fn merged_with(other: &Spec) -> Self {
        Self::MergedWith(Arc::downgrade(&other.0))
    }

    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Named(own), Self::Named(other)) => own == other,
            (Self::Only(own), Self::Only(other)) => own == other,
            (Self::MergedWith(own), Self::MergedWith(other)) => own.ptr_eq(other),
            _ => false,
        }
    }

    /// Whether it can be taken again.
    fn is_possible(&self) -> bool {
        !matches!(self, Self::MergedWith(other) if other.strong_count() == 0)
    }
}

#[derive(Default)]
pub(super) struct Derived(Mutex<Vec<(Step, Spec)>>);

impl Derived {
    pub fn get(&self, step: &Step) -> Option<Spec> {
        lock(&self.0).iter().find(|(own, _)| own.is(step)).map(|(_, spec)| spec.clone())
    }

    pub fn keep(&self, step: Step, spec: Spec) -> Spec {
        let mut kept = lock(&self.0);
        kept.retain(|(step, _)| step.is_possible());
        kept.truncate(MAX_KEPT - 1);
        kept.insert(0, (step, spec.clone()));
        spec
    }
}

/// A copy is about to be changed, so nothing has been made from it.
impl Clone for Derived {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl std::fmt::Debug for Derived {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Derived").finish_non_exhaustive()
    }
}
