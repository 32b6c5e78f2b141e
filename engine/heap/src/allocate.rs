//! Bump allocation, and finding the next hole when a bump allocator runs dry.

use std::rc::Weak;

use crate::blocks::{BLOCK_SIZE, BlockIndex};
use crate::size_class::{self, MAX_SMALL_SIZE, SIZES, rounded_size};
use crate::state::{Bump, State};
use crate::{CellPtr, CollectionKind, Header};

/// Holes are zeroed this much at a time, so that the memory is still in the first-level cache when it is used.
const CHUNK_SIZE: usize = 4096;

impl State {
    #[inline(always)]
    pub fn allocate(&mut self, header: Header, size: usize) -> CellPtr {
        let address = if size <= MAX_SMALL_SIZE {
            let class = size_class::index_of(size);
            let bump = &mut self.bumps[class];
            if bump.cursor == bump.limit {
                self.refill(class);
            }
            let address = self.bumps[class].cursor;
            self.bumps[class].cursor = address + rounded_size(size);
            address
        } else {
            self.allocate_large(rounded_size(size))
        };
        // SAFETY: the address is that of a zeroed cell that nothing else owns.
        unsafe {
            (address as *mut u64).write(header.bits());
            CellPtr::from_address(address)
        }
    }

    #[inline(never)]
    fn refill(&mut self, class: usize) {
        self.collect_if_due();
        let size = SIZES[class];
        loop {
            let supply = &mut self.supplies[class];
            let index = *supply.current.get_or_insert_with(|| {
                let index = supply.recycled.pop().unwrap_or_else(|| self.blocks.take(size));
                self.young_blocks.push(index);
                index
            });
            if let Some(hole) = self.next_hole(index, size) {
                self.young_bytes += hole.limit - hole.cursor;
                self.bumps[class] = hole;
                return;
            }
            self.supplies[class].current = None;
        }
    }

    fn next_hole(&mut self, index: BlockIndex, size: usize) -> Option<Bump> {
        let block = self.blocks[index];
        let mut start = block.handed_out as usize;
        let mut end = BLOCK_SIZE;
        if block.survivors > 0 {
            while let Some(marked) = self.blocks.next_marked(index, start) {
                if marked > start {
                    end = marked;
                    break;
                }
                start += size;
            }
        }
        if start + size > end {
            return None;
        }
        // Under stress every allocation must come back here to be counted.
        let most = if self.config.stress > 0 { size } else { CHUNK_SIZE.max(size) };
        let length = (end - start).min(most) as u32 / size as u32 * size as u32;
        let cursor = self.blocks.address(index) + start;
        if block.dirty {
            // SAFETY: the hole holds only dead cells.
            unsafe { (cursor as *mut u8).write_bytes(0, length as usize) };
        }
        self.blocks[index].handed_out = start as u32 + length;
        Some(Bump { cursor, limit: cursor + length as usize })
    }

    #[inline(never)]
    fn allocate_large(&mut self, size: usize) -> usize {
        self.collect_if_due();
        // Allocation cannot fail, but one that is far past the limit need not wait for a collection to be reported.
        // The margin is for a growing store, whose old copy is still live.
        let is_excessive =
            |state: &State| (state.used_bytes() / 2 + size) > state.config.max_bytes.saturating_add(size / 4);
        if is_excessive(self) {
            self.collect(CollectionKind::Major);
            if is_excessive(self) {
                self.roots.iter().filter_map(Weak::upgrade).for_each(|roots| roots.over_limit());
            }
        }
        let first = self.blocks.take(size);
        let address = self.blocks.address(first);
        for offset in (0..size).step_by(BLOCK_SIZE) {
            if self.blocks.at(address + offset).dirty {
                // SAFETY: the blocks were free.
                unsafe { ((address + offset) as *mut u8).write_bytes(0, BLOCK_SIZE.min(size - offset)) };
            }
        }
        self.blocks[first].handed_out = 1;
        self.young_blocks.push(first);
        self.young_bytes += size;
        address
    }

    #[inline]
    pub fn collect_if_due(&mut self) {
        let stress = self.config.stress as usize;
        self.allocations_since_major += 1;
        let stressed = stress > 0 && self.allocations_since_major.is_multiple_of(stress);
        if stressed || self.young_bytes >= self.config.nursery_bytes {
            // Stress asks for full collections too, as often as their cost stays in step with the allocation.
            let major = self.is_major_due()
                || stressed && self.allocations_since_major >= (4 * stress).max(self.old_bytes / 256);
            self.collect(if major { CollectionKind::Major } else { CollectionKind::Minor });
            if !major && self.used_bytes() > self.config.max_bytes && self.is_major_due() {
                self.collect(CollectionKind::Major);
            }
        }
    }
}
