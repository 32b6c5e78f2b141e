//! Compaction: after a full collection has marked, the cells of sparse blocks move together into fresh ones.
//!
//! Only a cell that nothing but the words of other cells refers to can move, since those are all that can be
//! rewritten. Any other is *pinned*: one that a stack, a root or a boxed value refers to, strongly or weakly, one whose
//! address has served as its hash, and every boxed or large cell. Pins are found by tracing the roots and the boxed
//! values once more into a second bitmap, so marking itself pays nothing for them.
//!
//! A cell that has moved loses its mark, and its old header's tag is the compressed form of its new place.

use std::rc::Rc;

use crate::blocks::{BLOCK_SIZE, BlockIndex};
use crate::size_class::{self, MAX_SMALL_SIZE};
use crate::state::{PINS_OFFSET, State};
use crate::{CellPtr, Heap, Roots, Scan, Trace, Tracer, boxed};

/// No cell moves while one of these lives. It is for code that keeps references in Rust's own heap, untraced, and
/// relies on something else to keep their cells alive.
pub struct Stillness(Heap);

impl Heap {
    #[inline]
    #[must_use]
    pub fn hold_still(&self) -> Stillness {
        self.state().stillness += 1;
        Stillness(self.clone())
    }

    /// Says that in cells of `kind`, the word at `offset` is null or points into a cell that they keep alive.
    pub fn declare_interior_pointer(&self, kind: u8, offset: u8) {
        self.state().interior_pointers[usize::from(kind)] = offset;
    }
}

impl Drop for Stillness {
    #[inline]
    fn drop(&mut self) {
        self.0.state().stillness -= 1;
    }
}

impl State {
    /// Compacts if that would free more than `room` bytes, which the program is about to fill anyway. The blocks
    /// must have been sorted, and must be sorted again if this says that it did anything.
    pub fn compact(&mut self, room: usize, roots: &[Rc<dyn Roots>]) -> bool {
        let everything = self.config.move_everything;
        let used = |state: &State, index| state.blocks[index].survivors as usize * state.blocks[index].cell_size;
        let is_sparse = |&index: &BlockIndex| {
            (1..=MAX_SMALL_SIZE).contains(&self.blocks[index].cell_size)
                && (everything || used(self, index) <= BLOCK_SIZE / 2)
        };
        let sparse: Vec<_> = self.blocks.indices().filter(is_sparse).collect();
        let waste: usize = sparse.iter().map(|&index| BLOCK_SIZE - used(self, index)).sum();
        self.pinned_waste = self.pinned_waste.min(waste);
        if self.stillness > 0 || !everything && waste <= self.pinned_waste + room {
            return false;
        }

        let pins = self.find_pins(roots);
        let is_movable = |cell: CellPtr| {
            cell.header().scan & Scan::PINNED == 0 && cell.header().scan() != Scan::BOXED && !pins.has_marked(cell)
        };
        let mut targets = [(0, 0); size_class::COUNT];
        self.pinned_waste = 0;
        for index in sparse {
            let cells: Vec<_> = self.blocks.marked_cells(index).filter(|&cell| is_movable(cell)).collect();
            if everything || cells.len() == self.blocks[index].survivors as usize {
                let target = &mut targets[size_class::index_of(self.blocks[index].cell_size)];
                cells.into_iter().for_each(|cell| self.evacuate(cell, target));
            } else {
                self.pinned_waste += BLOCK_SIZE - used(self, index);
            }
        }
        self.blocks.marked().for_each(|cell| self.rewrite(cell));
        self.blocks.clear_bitmap(PINS_OFFSET);
        true
    }

    fn find_pins(&self, roots: &[Rc<dyn Roots>]) -> Tracer {
        let (mut pins, mut suspects) = (Tracer::pinning(self.base()), Vec::new());
        // A loop over a cell's words may keep only their end, and count up to it.
        [0, 1].into_iter().for_each(|back| self.scan_stacks(roots, back, &mut suspects));
        suspects.trace(&mut pins);
        for roots in roots {
            roots.trace(&mut pins);
            roots.sweep(&pins);
        }
        for cell in self.blocks.marked().filter(|cell| cell.header().scan() == Scan::BOXED) {
            pins.scan_boxed(cell);
            if pins.deferred.pop().is_some() {
                boxed::payload(cell).trace_ephemerons(&mut pins);
                boxed::payload(cell).sweep(&pins);
            }
        }
        // Whoever holds a pinned cell may have read its interior pointer.
        while let Some(cell) = pins.pending.pop() {
            // SAFETY: the word is in a live cell.
            self.interior_pointer(cell).and_then(|slot| self.cell_containing(unsafe { *slot })).trace(&mut pins);
        }
        pins
    }

    fn interior_pointer(&self, cell: CellPtr) -> Option<*mut usize> {
        let offset = usize::from(self.interior_pointers[usize::from(cell.kind())]);
        (offset > 0).then_some((cell.address() + offset) as *mut usize)
    }

    /// `target` is the free part of the block that cells of this size are moving to.
    fn evacuate(&mut self, cell: CellPtr, (next, end): &mut (usize, usize)) {
        let size = cell.size();
        if *next + size > *end {
            let index = self.blocks.take(size);
            *next = self.blocks.address(index);
            *end = *next + BLOCK_SIZE;
        }
        // SAFETY: the place is free, and as large as the cell.
        let copy = unsafe {
            (*next as *mut u8).copy_from_nonoverlapping(cell.as_ptr(), size);
            CellPtr::from_address(*next)
        };
        *next += size;
        self.blocks.flip_mark(cell);
        self.blocks.flip_mark(copy);
        cell.set_tag(copy.compress());
    }

    /// The new address of a cell that has moved out of a block of small cells. `address` may point inside it.
    #[inline]
    fn forwarded(&self, address: usize, is_interior: bool) -> Option<usize> {
        let size = Some(self.blocks[self.blocks.find(address)?].cell_size).filter(|&size| size <= MAX_SMALL_SIZE)?;
        let within = if is_interior { address % BLOCK_SIZE % size } else { 0 };
        // SAFETY: a live cell refers only to cells that were live, and the tag of one that has moved names its copy.
        unsafe {
            let old = CellPtr::from_address(address - within);
            (!self.blocks.is_marked(old)).then(|| old.decompress(old.tag()).address() + within)
        }
    }

    fn rewrite(&self, cell: CellPtr) {
        // SAFETY: each slot is a word of the live cell.
        let follow = |slot: *mut usize, is_interior| unsafe {
            if let Some(moved) = self.forwarded(*slot, is_interior) {
                *slot = moved;
            }
        };
        let word = |offset: usize| (cell.address() + offset) as *mut usize;
        let words_from = |first: usize| (8 * first..cell.size()).step_by(8).for_each(|at| follow(word(at), false));
        match cell.header().scan() {
            Scan::NOTHING | Scan::BOXED => {}
            Scan::LISTED | Scan::DELEGATED => {
                cell.listed_offsets().iter().for_each(|&offset| follow(word(offset as usize), false))
            }
            Scan::WORDS_AND_TAG => words_from(1),
            Scan(first) => words_from(first.into()),
        }
        self.interior_pointer(cell).into_iter().for_each(|slot| follow(slot, true));
    }
}
