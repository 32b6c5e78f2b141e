//! The write barrier, which finds references from old cells to young ones.
//!
//! It runs after a reference is stored, with no allocation in between. A small cell is remembered whole, once per
//! collection; a large one has the card around the slot marked.

use crate::CellPtr;
use crate::cell::{STATE_OLD, STATE_REMEMBERED};
use crate::size_class::MAX_SMALL_SIZE;
use crate::state::{CARD_SIZE, CARDS_OFFSET, REGION_SIZE};

impl CellPtr {
    /// Records that references were stored anywhere in this cell.
    #[inline(always)]
    pub fn write_barrier(self) {
        if self.header().state == STATE_OLD {
            self.remember();
        }
    }

    /// Records that a reference was stored in the word at address `slot` of this cell.
    #[inline(always)]
    pub fn write_barrier_at(self, slot: usize) {
        if self.header().state == STATE_OLD {
            remember_slot(self, slot);
        }
    }

    /// Records that references were stored in the given addresses of this cell.
    #[inline]
    pub fn write_barrier_range(self, slots: std::ops::Range<usize>) {
        let mut slot = slots.start;
        while slot < slots.end && self.header().state == STATE_OLD {
            remember_slot(self, slot);
            slot = (slot + 1).next_multiple_of(CARD_SIZE);
        }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn remember(self) {
        self.header().state = STATE_REMEMBERED;
        self.heap().remembered.push(self);
    }
}

/// The barrier's slow path, which generated code calls when `cell` is in [`STATE_OLD`]. It never collects.
#[cold]
#[inline(never)]
pub extern "C" fn remember_slot(cell: CellPtr, slot: usize) {
    if cell.size() <= MAX_SMALL_SIZE {
        return cell.remember();
    }
    // SAFETY: the card table covers the whole region.
    if !unsafe { card_of(slot).replace(true) } {
        cell.heap().dirty_cards.push(slot & !(CARD_SIZE - 1));
    }
}

pub(crate) fn card_of(address: usize) -> *mut bool {
    ((address & !(REGION_SIZE - 1)) + CARDS_OFFSET + (address & (REGION_SIZE - 1)) / CARD_SIZE) as *mut bool
}
