//! Checks for tests: that no live cell refers to a dead one, and that nothing goes on using a dead one.

use crate::blocks::BLOCK_SIZE;
use crate::state::State;
use crate::{CollectionKind, Scan, Tracer};

/// Fills dead cells. As a pointer it faults, and as a header it has no valid kind.
const POISON: u64 = 0x0000_00DB_DBDB_DBD8;

impl State {
    /// Runs after marking. A reference to an unmarked cell means that a store went without the write barrier.
    pub fn verify(&self, kind: CollectionKind) {
        let mut tracer = Tracer::new(self.base(), kind, Vec::new());
        for cell in self.blocks.marked() {
            let offset = cell.address() % BLOCK_SIZE;
            assert!(offset.is_multiple_of(cell.size()), "a reference points into the middle of a cell");
            // SAFETY: a marked address is a cell.
            assert!(cell.kind() != 0 && unsafe { *cell.as_ptr::<u64>() } != POISON, "a dead cell was reached");
            tracer.scan(cell, self);
            while let Some(reached) = tracer.pending.pop() {
                let (holder, header) = (cell.header(), reached.header());
                assert!(header.scan() == Scan::SUFFIX, "a live cell {holder:?} refers to the dead cell {header:?}");
                tracer.scan(reached, self);
            }
        }
        for &index in &self.young_blocks {
            let size = self.blocks[index].cell_size;
            let end = if kind == CollectionKind::Major { BLOCK_SIZE } else { self.blocks[index].handed_out as usize };
            for offset in (0..end).step_by(size).filter(|offset| *offset == 0 || offset + size <= BLOCK_SIZE) {
                let address = self.blocks.address(index) + offset;
                if !tracer.is_live(address as u64) {
                    // SAFETY: the cell is dead.
                    unsafe { std::slice::from_raw_parts_mut(address as *mut u64, size / 8) }.fill(POISON);
                }
            }
        }
    }
}
