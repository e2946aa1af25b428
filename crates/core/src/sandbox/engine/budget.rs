//! Time and memory: what stops a script that will not stop.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use rquickjs::allocator::{Allocator, RustAllocator};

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

    pub fn refund(&self, bytes: usize) {
        self.used.set(self.used.get().saturating_sub(bytes));
    }
}

/// Counts the engine's memory. Once the run is halted it gives no large blocks, since the
/// interrupt can take seconds to reach a loop over a heavy built-in.
pub(super) struct Metered(pub Rc<Budget>);

impl Metered {
    fn grant(&self, bytes: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        if bytes > 8192 && self.0.halt.is_raised() || !self.0.charge(bytes) {
            return std::ptr::null_mut();
        }
        self.0.refund(bytes);
        let block = allocate();
        if !block.is_null() {
            // SAFETY: `RustAllocator` has just returned this block.
            self.0.used.set(self.0.used.get() + unsafe { RustAllocator::usable_size(block) });
        }
        block
    }
}

// SAFETY: every block comes from `RustAllocator` and goes back to it; this only counts them.
unsafe impl Allocator for Metered {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.grant(size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.grant(count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller passes a live block of this allocator.
        unsafe {
            self.0.refund(RustAllocator::usable_size(block));
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        // SAFETY: the caller passes a live block of this allocator.
        let before = unsafe { RustAllocator::usable_size(block) };
        // SAFETY: as above; the block stays live if this fails.
        let moved = self
            .grant(size.saturating_sub(before), || unsafe { RustAllocator.realloc(block, size) });
        if !moved.is_null() {
            self.0.refund(before);
        }
        moved
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller passes a live block of this allocator.
        unsafe { RustAllocator::usable_size(block) }
    }
}
