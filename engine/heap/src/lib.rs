//! The generational collector, for JavaScript values and WebAssembly objects alike.
//!
//! Cells are bump-allocated, already zeroed, from the holes of blocks that each hold one size of cell, so there is
//! nothing to sweep. Mark bits are sticky: a marked cell is old, and a minor collection traces only from the roots and
//! from old cells that the write barrier has remembered. Only a full collection moves cells; see `compact`.
//!
//! Native stacks are scanned conservatively, interior pointers included. Three rules keep that sound:
//!
//! - A reference held only in Rust's own heap (a `Vec`, a `Box`) is invisible, unless its owner is traced.
//! - A cell that something else keeps alive may still move from under such a reference, unless [`Heap::hold_still`].
//! - Memory that a cell owns outside the heap is freed with it, so the cell must be kept alive ([`keep_alive`]) past
//!   the last use of a pointer to that memory.

mod allocate;
mod barrier;
mod blocks;
mod boxed;
mod cell;
mod collect;
mod compact;
mod size_class;
mod stack;
mod state;
mod trace;
mod verify;

use std::ptr::NonNull;
use std::rc::{Rc, Weak};

pub use barrier::remember_slot;
pub use boxed::{BOXED_KIND, Edit, Gc};
pub use cell::{CellPtr, Header, STATE_OLD, Scan};
pub use collect::{Collection, CollectionKind, is_collecting};
pub use compact::Stillness;
pub use size_class::{MAX_SMALL_SIZE, rounded_size};
pub use stack::{native_stack, native_stack_words};
pub use state::{Bump, Config, REGION_SIZE};
pub use trace::{Roots, Trace, Tracer};

use state::{Region, State};

/// Keeps a cell reachable from the stack up to this point.
#[inline(always)]
pub fn keep_alive<T: Copy>(reference: T) {
    std::hint::black_box(reference);
}

/// A handle to one heap. The heap and all its cells go away with the last handle.
#[derive(Clone)]
pub struct Heap {
    state: NonNull<State>,
    _region: Rc<Region>,
}

impl Heap {
    /// Reserves address space for a heap that belongs to the calling thread.
    pub fn new(config: Config) -> std::io::Result<Heap> {
        let region = Region::reserve(config)?;
        Ok(Heap { state: region.state(), _region: Rc::new(region) })
    }

    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    fn state(&self) -> &mut State {
        // SAFETY: the heap belongs to one thread, and `State` is `!Unpin`, so re-entry through a hook may alias it.
        unsafe { &mut *self.state.as_ptr() }
    }

    /// Allocates a zeroed cell of at least `size` bytes, header included. May collect.
    #[inline(always)]
    pub fn allocate(&self, header: Header, size: usize) -> CellPtr {
        self.state().allocate(header, size)
    }

    /// The allocator for cells of `size` bytes, at most [`MAX_SMALL_SIZE`]. Generated code allocates by taking
    /// `cursor` if it differs from `limit`, adding [`rounded_size`] to it, and writing a header.
    pub fn bump(&self, size: usize) -> *mut Bump {
        &raw mut self.state().bumps[size_class::index_of(size)]
    }

    /// Adds a source of roots, for as long as it lives.
    pub fn add_roots(&self, roots: Weak<dyn Roots>) {
        let all = &mut self.state().roots;
        all.retain(|roots| roots.strong_count() > 0);
        all.push(roots);
    }

    /// Chooses who is shown the cells that are scanned as [`Scan::DELEGATED`].
    pub fn set_delegate(&self, delegate: Weak<dyn Roots>) {
        self.state().delegate = Some(delegate);
    }

    pub fn collect(&self, kind: CollectionKind) {
        self.state().collect(kind);
    }

    /// For code that has called [`Heap::add_external`] and may never allocate a cell.
    pub fn collect_if_due(&self) {
        self.state().collect_if_due();
    }

    /// When a program that is waiting should make a full collection, to free what a spike may have left behind.
    pub fn idle_collection_time(&self) -> Option<std::time::Instant> {
        self.state().idle_collection_time()
    }

    /// Counts memory that a new cell owns outside the heap towards the next collection. The cell's `trace` reports
    /// it again with [`Tracer::count_external`].
    pub fn add_external(&self, bytes: usize) {
        let state = self.state();
        state.young_bytes = state.young_bytes.saturating_add(bytes);
        state.external_bytes = state.external_bytes.saturating_add(bytes);
    }

    /// An upper bound on the bytes in use, those outside the heap included.
    pub fn used_bytes(&self) -> usize {
        self.state().used_bytes()
    }

    /// Whether `bytes` more fit under the heap's limit, after a full collection if need be.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        let limit = self.state().config.max_bytes;
        let fits = || self.used_bytes().saturating_add(bytes) <= limit;
        if !fits() && bytes <= limit {
            self.collect(CollectionKind::Major);
        }
        fits()
    }

    /// The address that [`CellPtr::compress`] counts from.
    pub fn base(&self) -> usize {
        self.state.as_ptr() as usize
    }

    /// The cell that has the given [`CellPtr::compress`] form.
    ///
    /// # Safety
    /// `compressed` names a cell, which is live for as long as the result is followed.
    #[inline(always)]
    pub unsafe fn decompress(&self, compressed: u32) -> CellPtr {
        // SAFETY: the caller's promise.
        unsafe { CellPtr::from_address(cell::expand(self.base(), compressed)) }
    }

    /// Stores a pointer that [`CellPtr::owner`] gives back from any cell.
    pub fn set_owner(&self, owner: *mut ()) {
        self.state().owner = owner;
    }
}
