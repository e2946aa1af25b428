//! All of one engine's memory, which can be put back as it once was.
//!
//! The first blocks come from one region at a fixed address, so that a copy of its bytes, pointers
//! and all, can be copied back. Further blocks come from Rust's allocator, and are listed so that
//! all can be freed at once.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::ptr::{self, null_mut};
use std::rc::Rc;

use rquickjs::allocator::Allocator;

use super::budget::Budget;

/// It holds the built-ins, and all that a small script needs.
const REGION: Layout = Layout::new::<[Header; (1 << 20) / HEADER]>();
const HEADER: usize = size_of::<Header>();

/// It stands before each block.
#[repr(C, align(16))]
struct Header {
    size: usize,
    /// Outside the region: its place in the list.
    index: usize,
}

pub(super) struct Heap {
    region: *mut u8,
    /// The bytes of the region that have been given out. None is given out twice between restores.
    top: Cell<usize>,
    outside: RefCell<Vec<*mut Header>>,
    /// The bytes of all live blocks.
    live: Cell<usize>,
    /// That of the run under way.
    budget: RefCell<Option<Rc<Budget>>>,
}

/// A heap at one moment.
pub(super) struct Image {
    /// Parts of it were never written, so they cannot be `u8`s.
    bytes: Box<[std::mem::MaybeUninit<u8>]>,
    live: usize,
}

fn layout_of(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(HEADER)?, HEADER).ok()
}

fn rounded(size: usize) -> usize {
    size.checked_next_multiple_of(HEADER).unwrap_or(usize::MAX)
}

impl Heap {
    pub fn new() -> Option<Rc<Self>> {
        // SAFETY: the layout is not empty.
        let region = unsafe { alloc::alloc(REGION) };
        (!region.is_null()).then(|| {
            Rc::new(Self {
                region,
                top: Cell::new(0),
                outside: RefCell::default(),
                live: Cell::new(0),
                budget: RefCell::default(),
            })
        })
    }

    /// Charges the live blocks to a run, and each further one. False if they are too many already.
    pub fn charge_to(&self, budget: Rc<Budget>) -> bool {
        let fits = budget.charge(self.live.get());
        self.budget.replace(Some(budget));
        fits
    }

    /// None if not all of it lies in the region.
    pub fn image(&self) -> Option<Image> {
        if !self.outside.borrow().is_empty() {
            return None;
        }
        // SAFETY: the region has `top` bytes, and nothing writes to them while they are copied.
        let bytes = unsafe { std::slice::from_raw_parts(self.region.cast(), self.top.get()) };
        Some(Image { bytes: bytes.into(), live: self.live.get() })
    }

    /// Frees every block that was made since, and undoes every change to the others.
    ///
    /// # Safety
    /// The image is of this heap, the engine is not running, and nothing will use a pointer or a
    /// reference count that it got from the engine since the image was made.
    pub unsafe fn restore(&self, image: &Image) {
        self.budget.take();
        self.free_outside();
        let length = image.bytes.len();
        // SAFETY: both ranges lie in the region, since `top` only grows from an image's length.
        unsafe {
            ptr::copy_nonoverlapping(image.bytes.as_ptr().cast(), self.region, length);
            // What one run read must not lie in the next one's fresh blocks.
            self.region.add(length).write_bytes(0, self.top.get().saturating_sub(length));
        }
        self.top.set(length);
        self.live.set(image.live);
    }

    fn free_outside(&self) {
        for header in self.outside.take() {
            // SAFETY: the list has each live block outside the region once.
            unsafe { Self::free_own_allocation(header) };
        }
    }

    /// # Safety
    /// The block is live, lies outside the region, and is no longer listed.
    unsafe fn free_own_allocation(header: *mut Header) {
        // SAFETY: this layout was made for it.
        unsafe {
            alloc::dealloc(
                header.cast(),
                Layout::from_size_align_unchecked((*header).size + HEADER, HEADER),
            )
        };
    }

    fn is_in_region(&self, header: *mut Header) -> bool {
        header.addr().wrapping_sub(self.region.addr()) < REGION.size()
    }

    fn take(&self, bytes: usize) -> bool {
        let is_granted = self.budget.borrow().as_ref().is_none_or(|budget| budget.grant(bytes));
        if is_granted {
            self.live.set(self.live.get().saturating_add(bytes));
        }
        is_granted
    }

    fn give_back(&self, bytes: usize) {
        self.live.set(self.live.get().saturating_sub(bytes));
        self.budget.borrow().iter().for_each(|budget| budget.refund(bytes));
    }

    fn allocate(&self, size: usize) -> *mut u8 {
        let size = rounded(size);
        let Some(layout) = layout_of(size).filter(|_| self.take(size)) else { return null_mut() };
        let top = self.top.get();
        let mut outside = self.outside.borrow_mut();
        let header: *mut Header = if layout.size() < REGION.size() - top {
            self.top.set(top + layout.size());
            self.region.wrapping_add(top).cast()
        } else {
            // SAFETY: a layout with a header is not empty.
            unsafe { alloc::alloc(layout).cast() }
        };
        if header.is_null() {
            self.give_back(size);
            return null_mut();
        }
        // SAFETY: it is aligned, and has room for the header and the block.
        unsafe { header.write(Header { size, index: outside.len() }) };
        if !self.is_in_region(header) {
            outside.push(header);
        }
        header.wrapping_add(1).cast()
    }

    /// # Safety
    /// The block is a live one of this heap.
    unsafe fn free(&self, block: *mut u8) {
        let header = header_of(block);
        // SAFETY: a live block has its header, and so has each that is listed.
        unsafe {
            self.give_back((*header).size);
            if !self.is_in_region(header) {
                let mut outside = self.outside.borrow_mut();
                let index = (*header).index;
                outside.swap_remove(index);
                if let Some(&moved) = outside.get(index) {
                    (*moved).index = index;
                }
                Self::free_own_allocation(header);
            }
        }
    }

    /// If it fails, the block stays as it was.
    ///
    /// # Safety
    /// The block is a live one of this heap.
    unsafe fn resize(&self, block: *mut u8, size: usize) -> *mut u8 {
        let header = header_of(block);
        // SAFETY: a live block has its header.
        let Header { size: before, index } = unsafe { header.read() };
        let size = rounded(size);
        if self.is_in_region(header) {
            if size <= before {
                return block;
            }
            let moved = self.allocate(size);
            if !moved.is_null() {
                // SAFETY: they are two live blocks, of which the new one is the larger.
                unsafe {
                    ptr::copy_nonoverlapping(block, moved, before);
                    self.free(block);
                }
            }
            return moved;
        }
        let growth = size.saturating_sub(before);
        let Some((old, new)) = layout_of(before).zip(layout_of(size)).filter(|_| self.take(growth))
        else {
            return null_mut();
        };
        // SAFETY: it was allocated with `old`, and `new` is a valid layout of the same alignment.
        let moved: *mut Header = unsafe { alloc::realloc(header.cast(), old, new.size()).cast() };
        if moved.is_null() {
            self.give_back(growth);
            return null_mut();
        }
        self.give_back(before.saturating_sub(size));
        self.outside.borrow_mut()[index] = moved;
        // SAFETY: the header has moved with the block.
        unsafe { (*moved).size = size };
        moved.wrapping_add(1).cast()
    }
}

fn header_of(block: *mut u8) -> *mut Header {
    block.cast::<Header>().wrapping_sub(1)
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.free_outside();
        // SAFETY: it was allocated with this layout, and the runtime, which owns a share of the heap, has gone.
        unsafe { alloc::dealloc(self.region, REGION) };
    }
}

pub(super) struct HeapAllocator(pub Rc<Heap>);

// SAFETY: each block is aligned to 16 bytes, has at least the size that was asked for, and is given
// out once. The callers of the unsafe methods pass live blocks of this allocator.
unsafe impl Allocator for HeapAllocator {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.0.allocate(size)
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        let size = count.saturating_mul(size);
        let block = self.0.allocate(size);
        if !block.is_null() {
            // SAFETY: the block has this size.
            unsafe { block.write_bytes(0, size) };
        }
        block
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: see above.
        unsafe { self.0.free(block) }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        // SAFETY: see above.
        if block.is_null() { self.0.allocate(size) } else { unsafe { self.0.resize(block, size) } }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: see above.
        unsafe { (*header_of(block)).size }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each block is filled with its own byte, so any overlap shows.
    #[test]
    fn blocks_keep_their_bytes_and_a_restore_brings_the_first_ones_back() {
        let heap = Heap::new().unwrap();
        let mut allocator = HeapAllocator(heap.clone());
        let mut random = fastrand::Rng::with_seed(1);
        let holds = |&(block, size, byte): &(*mut u8, usize, u8)| unsafe {
            std::slice::from_raw_parts(block, size).iter().all(|it| *it == byte)
        };
        let mut first = Vec::new();
        for byte in 1..20 {
            let block = allocator.alloc(100);
            unsafe { block.write_bytes(byte, 100) };
            first.push((block, 100, byte));
        }
        let image = heap.image().unwrap();
        for _ in 0..5 {
            let mut blocks = first.clone();
            for _ in 0..600 {
                let (size, byte) = (random.usize(1..20_000), random.u8(..));
                let old = (random.bool() && !blocks.is_empty())
                    .then(|| blocks.swap_remove(random.usize(..blocks.len())));
                let block = match old {
                    Some((block, ..)) if random.bool() => {
                        unsafe { allocator.dealloc(block) };
                        continue;
                    }
                    Some((block, before, kept)) => {
                        let moved = unsafe { allocator.realloc(block, size) };
                        assert!(holds(&(moved, before.min(size), kept)));
                        moved
                    }
                    None => allocator.calloc(1, size),
                };
                assert!(
                    block.addr().is_multiple_of(16) && (old.is_some() || holds(&(block, size, 0)))
                );
                unsafe { block.write_bytes(byte, size) };
                blocks.push((block, size, byte));
            }
            assert!(blocks.iter().all(holds) && heap.image().is_none());
            let sizes = blocks.iter().map(|it| unsafe { HeapAllocator::usable_size(it.0) });
            assert_eq!(heap.live.get(), sizes.sum::<usize>());
            unsafe { heap.restore(&image) };
            assert!(first.iter().all(holds) && heap.outside.borrow().is_empty());
        }
        assert!(allocator.alloc(usize::MAX).is_null() && allocator.calloc(usize::MAX, 2).is_null());
    }
}
