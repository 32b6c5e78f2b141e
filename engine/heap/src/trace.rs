//! Marking: how cells and roots show their references, and the loop that follows them.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use crate::blocks::BLOCK_SIZE;
use crate::cell::{STATE_OLD, expand};
use crate::state::{MARKS_OFFSET, PINS_OFFSET, REGION_SIZE, State};
use crate::{CellPtr, Collection, CollectionKind, Scan, boxed};

/// A Rust value that may hold references to cells. None of these methods, nor `Drop`, may allocate in the heap, and
/// `Drop` may not look at other cells. A cell that they visit, or ask [`Tracer::is_live`] about, does not move. To find
/// those, a full collection that compacts calls each method a second time.
pub trait Trace {
    /// Visits each strong reference.
    fn trace(&self, tracer: &mut Tracer);

    /// For a boxed value that called [`Tracer::defer`]: gives each of its entries to [`Tracer::visit_ephemeron`]. It
    /// may be called several times.
    fn trace_ephemerons(&self, _tracer: &mut Tracer) {}

    /// For a boxed value that called [`Tracer::defer`]: forgets each weak reference that is not live.
    fn sweep(&mut self, _tracer: &Tracer) {}
}

/// References that are held outside the heap.
pub trait Roots {
    fn trace(&self, tracer: &mut Tracer);

    /// Visits the cells that a [`Scan::DELEGATED`] one keeps alive by pointing outside the heap. They must be boxed.
    fn trace_delegated(&self, _cell: CellPtr, _tracer: &mut Tracer) {}

    /// The addresses of words that may or may not be references, such as an interpreter's stack.
    fn conservative_range(&self) -> std::ops::Range<usize> {
        0..0
    }

    /// Forgets each weak reference that is not live.
    fn sweep(&self, _tracer: &Tracer) {}

    /// After a full collection has dropped what is dead: memory outside the heap that no one cell owns.
    fn external_bytes(&self) -> usize {
        0
    }

    /// Hears of each finished collection.
    fn collected(&self, _collection: &Collection) {}

    /// Hears that more is live, or is about to be, than the heap's limit allows.
    fn over_limit(&self) {}
}

pub struct Tracer {
    base: usize,
    /// The address of the marks, or of the pins.
    bitmap: usize,
    kind: CollectionKind,
    pub(crate) pending: Vec<CellPtr>,
    pub(crate) deferred: Vec<CellPtr>,
    /// Boxed cells with an open `Edit`, which must stay remembered.
    pub(crate) being_edited: Vec<CellPtr>,
    current: Option<CellPtr>,
    /// Once it is in use: the values of each ephemeron key that is not yet marked.
    waiting: Option<HashMap<u64, Vec<u64>>>,
    pub(crate) external_bytes: usize,
}

impl Tracer {
    pub(crate) fn new(base: usize, kind: CollectionKind, pending: Vec<CellPtr>) -> Tracer {
        Tracer {
            base,
            bitmap: base + MARKS_OFFSET,
            kind,
            pending,
            deferred: Vec::new(),
            being_edited: Vec::new(),
            current: None,
            waiting: None,
            external_bytes: 0,
        }
    }

    /// A tracer for after marking, which pins what it is shown.
    pub(crate) fn pinning(base: usize) -> Tracer {
        Tracer { bitmap: base + PINS_OFFSET, ..Tracer::new(base, CollectionKind::Major, Vec::new()) }
    }

    /// Whether this only looks for cells that must not move. What a visited cell refers to still may.
    #[inline]
    pub fn is_pinning(&self) -> bool {
        self.bitmap == self.base + PINS_OFFSET
    }

    pub(crate) fn has_marked(&self, cell: CellPtr) -> bool {
        // SAFETY: the bitmap covers the region.
        self.mark_bit(cell.address() as u64).is_some_and(|(marks, bit)| unsafe { *marks } & bit != 0)
    }

    pub fn kind(&self) -> CollectionKind {
        self.kind
    }

    #[inline(always)]
    fn mark_bit(&self, word: u64) -> Option<(*mut u64, u64)> {
        let offset = (word as usize).wrapping_sub(self.base);
        (offset < REGION_SIZE).then(|| ((self.bitmap + offset / 512 * 8) as *mut u64, 1 << (offset / 8 % 64)))
    }

    /// Visits a word that is either the address of a cell or no address in the heap.
    #[inline(always)]
    pub fn visit_word(&mut self, slot: &u64) {
        let Some((marks, bit)) = self.mark_bit(*slot) else { return };
        // SAFETY: the bitmap covers the region, and a word that points into the region points at a cell.
        unsafe {
            if *marks & bit == 0 {
                *marks |= bit;
                #[cfg(target_arch = "x86_64")]
                std::arch::x86_64::_mm_prefetch(*slot as *const i8, std::arch::x86_64::_MM_HINT_T0);
                self.pending.push(CellPtr::from_address(*slot as usize));
            }
        }
    }

    /// Visits the cell with the given [`CellPtr::compress`] form. Values below 1024 are ignored.
    #[inline(always)]
    pub fn visit_compressed(&mut self, slot: &u32) {
        if *slot >= 1024 {
            self.visit_word(&(expand(self.base, *slot) as u64));
        }
    }

    /// Whether a word survives this collection, as far as is known yet. One that is not a reference always does.
    #[inline]
    pub fn is_live(&self, word: u64) -> bool {
        // SAFETY: the bitmap covers the region.
        self.mark_bit(word).is_none_or(|(marks, bit)| unsafe {
            if self.is_pinning() {
                *marks |= bit;
            }
            *marks & bit != 0
        })
    }

    /// Asks for [`Trace::trace_ephemerons`] and [`Trace::sweep`] on the boxed value that is being traced.
    pub fn defer(&mut self) {
        self.deferred.extend(self.current.take());
    }

    /// For [`Trace::trace_ephemerons`]: keeps `value` alive if `key` is.
    #[inline]
    pub fn visit_ephemeron(&mut self, key: u64, value: &u64) {
        if self.is_live(key) {
            self.visit_word(value);
        } else if let Some(waiting) = &mut self.waiting {
            waiting.entry(key).or_default().push(*value);
        }
    }

    /// Reports memory outside the heap that the value being traced owns.
    pub fn count_external(&mut self, bytes: usize) {
        self.external_bytes += bytes;
    }

    #[inline(always)]
    pub(crate) fn visit_words(&mut self, start: usize, end: usize) {
        let mut slot = start;
        while slot < end {
            // SAFETY: the range is part of a live cell.
            self.visit_word(unsafe { &*(slot as *const u64) });
            slot += 8;
        }
    }

    #[inline(always)]
    pub(crate) fn scan(&mut self, cell: CellPtr, state: &State) {
        cell.header().state = STATE_OLD;
        let address = cell.address();
        let first_word = match cell.header().scan() {
            Scan::NOTHING => return,
            Scan::BOXED => return self.scan_boxed(cell),
            Scan::SUFFIX => return self.scan_suffix(cell, state),
            Scan::LISTED => return self.scan_listed(cell),
            Scan::DELEGATED => return self.scan_delegated(cell, state),
            Scan::WORDS_AND_TAG => {
                self.visit_compressed(&cell.header().tag);
                1
            }
            Scan(first_word) => usize::from(first_word),
        };
        self.visit_words(address + first_word * 8, address + state.blocks.at(address).cell_size);
    }

    /// Moves the mark from a suffix to the cell that it is in.
    #[cold]
    fn scan_suffix(&mut self, suffix: CellPtr, state: &State) {
        if let Some((marks, bit)) = self.mark_bit(suffix.address() as u64) {
            // SAFETY: the bitmap covers the region.
            unsafe { *marks &= !bit };
        }
        let distance = state.blocks.at(suffix.address()).distance_to_start as usize;
        self.visit_word(&(((suffix.address() / BLOCK_SIZE - distance) * BLOCK_SIZE) as u64));
    }

    fn scan_listed(&mut self, cell: CellPtr) {
        let slots = cell.listed_offsets().iter().map(|&offset| cell.address() + offset as usize);
        slots.for_each(|slot| self.visit_words(slot, slot + 8));
    }

    #[inline(never)]
    fn scan_delegated(&mut self, cell: CellPtr, state: &State) {
        self.scan_listed(cell);
        if self.kind == CollectionKind::Major
            && let Some(delegate) = state.delegate.as_ref().and_then(std::rc::Weak::upgrade)
        {
            delegate.trace_delegated(cell, self);
        }
    }

    #[inline(never)]
    pub(crate) fn scan_boxed(&mut self, cell: CellPtr) {
        if cell.tag() > 0 {
            self.being_edited.push(cell);
        }
        self.current = Some(cell);
        boxed::payload(cell).trace(self);
    }

    /// Marks all that is reachable, through ephemerons too. A few passes over them are usually enough, but a chain
    /// would take one for each link, so after that they are indexed by key and woken as their keys are reached.
    pub(crate) fn finish_marking(&mut self, state: &State) {
        const PASSES: usize = 6;
        let mut indexed = 0;
        for pass in 1.. {
            while self.waiting.is_some()
                && let Some(cell) = self.pending.pop()
            {
                self.scan(cell, state);
                let woken = self.waiting.as_mut().and_then(|waiting| waiting.remove(&(cell.address() as u64)));
                woken.iter().flatten().for_each(|value| self.visit_word(value));
            }
            self.drain(state);
            if pass == PASSES {
                self.waiting = Some(HashMap::new());
            }
            (indexed..self.deferred.len())
                .for_each(|index| boxed::payload(self.deferred[index]).trace_ephemerons(self));
            if self.pending.is_empty() {
                return;
            }
            indexed = if self.waiting.is_some() { self.deferred.len() } else { 0 };
        }
    }

    /// Follows references until none is left. Cells wait in a short queue, which gives their prefetch time to land.
    pub(crate) fn drain(&mut self, state: &State) {
        const QUEUE: usize = 8;
        let mut queue = [None; QUEUE];
        let (mut next, mut waiting) = (0, 0);
        while waiting > 0 || !self.pending.is_empty() {
            let incoming = self.pending.pop();
            waiting += usize::from(incoming.is_some());
            if let Some(cell) = std::mem::replace(&mut queue[next % QUEUE], incoming) {
                waiting -= 1;
                self.scan(cell, state);
            }
            next += 1;
        }
        self.current = None;
    }
}

impl Trace for CellPtr {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: a cell pointer is one word.
        tracer.visit_word(unsafe { &*std::ptr::from_ref(self).cast() });
    }
}

impl<T: Trace> Trace for Option<T> {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        self.iter().for_each(|item| item.trace(tracer));
    }
}

impl<T: Trace> Trace for [T] {
    fn trace(&self, tracer: &mut Tracer) {
        self.iter().for_each(|item| item.trace(tracer));
    }
}

impl<T: Trace> Trace for Vec<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.as_slice().trace(tracer);
    }
}

impl<T: Trace> Trace for std::collections::VecDeque<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.iter().for_each(|item| item.trace(tracer));
    }
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
        self.1.trace(tracer);
    }
}

impl<T: Trace + Copy> Trace for Cell<T> {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: the program is stopped, so nothing writes the cell meanwhile.
        unsafe { &*self.as_ptr() }.trace(tracer);
    }
}

impl<T: Trace> Trace for RefCell<T> {
    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: the program is stopped. It may hold a borrow, from which it called the allocator.
        unsafe { &*self.as_ptr() }.trace(tracer);
    }
}

/// Implements [`Trace`] for a struct by naming the fields that hold references.
#[macro_export]
macro_rules! trace_fields {
    ($ty:ty { $($field:tt),* $(,)? }) => {
        impl $crate::Trace for $ty {
            fn trace(&self, _tracer: &mut $crate::Tracer) {
                $($crate::Trace::trace(&self.$field, _tracer);)*
            }
        }
    };
}
