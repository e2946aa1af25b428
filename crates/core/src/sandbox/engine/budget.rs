//! Time and memory: what stops a script that will not stop.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::Limits;
use crate::limits::Limit;

/// Room to build the error that reports a limit.
const RESERVE: usize = 256 << 10;

/// Stops a run from another thread.
#[derive(Clone, Debug, Default)]
pub struct Halt(Arc<AtomicBool>);

impl Halt {
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub(super) struct Budget {
    deadline: Option<Instant>,
    halt: Halt,
    memory: usize,
    used: Cell<usize>,
    /// Set for good: a script that catches the error is stopped all the same.
    spent: Cell<Option<Limit>>,
}

impl Budget {
    pub fn new(limits: &Limits, halt: Halt) -> Rc<Self> {
        let deadline = Instant::now().checked_add(limits.time);
        Rc::new(Self {
            deadline,
            halt,
            memory: limits.memory,
            used: Default::default(),
            spent: Default::default(),
        })
    }

    /// The limit that has been reached, if any.
    pub fn spent(&self) -> Option<Limit> {
        let late =
            || self.halt.is_raised() || self.deadline.is_some_and(|end| Instant::now() >= end);
        if self.spent.get().is_none() && late() {
            self.spent.set(Some(Limit::Time));
        }
        self.spent.get()
    }

    /// Takes `bytes` of the memory limit, or says that they are not there.
    pub fn charge(&self, bytes: usize) -> bool {
        let total = self.used.get().saturating_add(bytes);
        if total > self.memory {
            let reporting =
                self.spent.get().is_some() && total <= self.memory.saturating_add(RESERVE);
            self.spent.set(self.spent.get().or(Some(Limit::Memory)));
            if !reporting {
                return false;
            }
        }
        self.used.set(total);
        true
    }

    /// The same for a block of the engine's. Once the run is halted it gets no large ones, since the
    /// interrupt can take seconds to reach a loop over a heavy built-in.
    pub fn grant(&self, bytes: usize) -> bool {
        !(bytes > 8192 && self.halt.is_raised()) && self.charge(bytes)
    }

    pub fn used(&self) -> usize {
        self.used.get()
    }

    pub fn refund(&self, bytes: usize) {
        self.used.set(self.used.get().saturating_sub(bytes));
    }
}
