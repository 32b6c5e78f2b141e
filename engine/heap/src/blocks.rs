//! Blocks: what each one holds, which are free, and their mark bits.

use std::ops::{Index, IndexMut};

use rustix::mm::{Advice, madvise};

use crate::CellPtr;
use crate::state::{BLOCKS_OFFSET, MARKS_OFFSET, REGION_SIZE};

pub(crate) const BLOCK_SIZE: usize = 32 << 10;
const MAX_BLOCKS: usize = (REGION_SIZE - BLOCKS_OFFSET) / BLOCK_SIZE;
/// A program that outgrows this many blocks gets huge pages; a short script is spared the cost of zeroing one.
const SMALL_PAGE_BLOCKS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockIndex(pub u32);

#[derive(Clone, Copy, Default)]
pub(crate) struct Block {
    /// The size of each cell, or 0 in a free block.
    pub cell_size: usize,
    /// How many blocks before this one a large cell starts.
    pub distance_to_start: u32,
    /// Every unmarked cell below this offset was zeroed or allocated since the last collection.
    pub handed_out: u32,
    /// The number of marked cells after the last collection.
    pub survivors: u32,
    /// Whether the memory may be other than zero.
    pub dirty: bool,
}

pub(crate) struct Blocks {
    start: usize,
    table: Vec<Block>,
    /// No block below this index is free.
    first_free: usize,
    /// The length of the shortest run known not to exist below the index beside it.
    no_run: (usize, usize),
}

impl Blocks {
    pub fn new(start: usize) -> Blocks {
        Blocks { start, table: Vec::new(), first_free: 0, no_run: (usize::MAX, 0) }
    }

    pub fn indices(&self) -> impl DoubleEndedIterator<Item = BlockIndex> + use<> {
        (0..self.table.len() as u32).map(BlockIndex)
    }

    #[inline(always)]
    pub fn address(&self, index: BlockIndex) -> usize {
        self.start + index.0 as usize * BLOCK_SIZE
    }

    /// The block that holds `address`, if any does.
    #[inline(always)]
    pub fn find(&self, address: usize) -> Option<BlockIndex> {
        let index = address.wrapping_sub(self.start) / BLOCK_SIZE;
        (index < self.table.len()).then_some(BlockIndex(index as u32))
    }

    #[inline(always)]
    pub fn at(&self, address: usize) -> &Block {
        &self.table[(address - self.start) / BLOCK_SIZE]
    }

    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    pub fn marks(&self, index: BlockIndex) -> &mut [u64; BLOCK_SIZE / 512] {
        let base = self.start - BLOCKS_OFFSET;
        // SAFETY: the bitmap covers the whole region, and callers hold one block's marks at a time.
        unsafe { &mut *((base + MARKS_OFFSET + (self.address(index) - base) / 64) as *mut _) }
    }

    /// The offset of the first marked cell at or after `offset`.
    #[inline]
    pub fn next_marked(&self, index: BlockIndex, offset: usize) -> Option<usize> {
        let marks = self.marks(index);
        let mut word = offset / 512;
        let mut bits = marks.get(word)? & (u64::MAX << (offset / 8 % 64));
        while bits == 0 {
            word += 1;
            bits = *marks.get(word)?;
        }
        Some(word * 512 + bits.trailing_zeros() as usize * 8)
    }

    /// The marked cells of one block.
    pub fn marked_cells(&self, index: BlockIndex) -> impl Iterator<Item = CellPtr> {
        let offsets =
            std::iter::successors(self.next_marked(index, 0), move |offset| self.next_marked(index, offset + 8));
        // SAFETY: a marked address is a cell.
        offsets.map(move |offset| unsafe { CellPtr::from_address(self.address(index) + offset) })
    }

    /// All marked cells.
    pub fn marked(&self) -> impl Iterator<Item = CellPtr> {
        let holds_cells = |&index: &BlockIndex| self[index].cell_size != 0 && self[index].distance_to_start == 0;
        self.indices().filter(holds_cells).flat_map(|index| self.marked_cells(index))
    }

    #[inline]
    #[allow(clippy::mut_from_ref)]
    fn mark_of(&self, cell: CellPtr) -> (&mut u64, u64) {
        let offset = cell.address() - self.start;
        (&mut self.marks(BlockIndex((offset / BLOCK_SIZE) as u32))[offset % BLOCK_SIZE / 512], 1 << (offset / 8 % 64))
    }

    #[inline]
    pub fn is_marked(&self, cell: CellPtr) -> bool {
        let (marks, bit) = self.mark_of(cell);
        *marks & bit != 0
    }

    #[inline]
    pub fn flip_mark(&mut self, cell: CellPtr) {
        let (marks, bit) = self.mark_of(cell);
        *marks ^= bit;
    }

    /// Clears the bitmap that is at `offset` in the region, and gives its memory back.
    pub fn clear_bitmap(&self, offset: usize) {
        let (start, length) =
            (self.start - BLOCKS_OFFSET + offset + BLOCKS_OFFSET / 64, self.table.len() * BLOCK_SIZE / 64);
        // SAFETY: the range is the part of the bitmap that stands for blocks.
        unsafe {
            if madvise(start as _, length, Advice::LinuxDontNeed).is_err() {
                (start as *mut u8).write_bytes(0, length);
            }
        }
    }

    /// Takes the lowest run of free blocks that holds a cell of `cell_size` bytes.
    pub fn take(&mut self, cell_size: usize) -> BlockIndex {
        let count = cell_size.div_ceil(BLOCK_SIZE);
        while self.table.get(self.first_free).is_some_and(|block| block.cell_size != 0) {
            self.first_free += 1;
        }
        let mut first = if count >= self.no_run.0 { self.no_run.1.max(self.first_free) } else { self.first_free };
        let mut next = first;
        while next < first + count && next < self.table.len() {
            next += 1;
            if self.table[next - 1].cell_size != 0 {
                first = next;
            }
        }
        if count > 1 {
            self.no_run = (count, first);
        }
        if first + count > self.table.len() {
            self.grow(first + count);
        }
        for (distance, block) in self.table[first..first + count].iter_mut().enumerate() {
            *block = Block { cell_size, distance_to_start: distance as u32, dirty: block.dirty, ..Block::default() };
        }
        BlockIndex(first as u32)
    }

    fn grow(&mut self, count: usize) {
        if count > MAX_BLOCKS {
            eprintln!("tierup: the heap has outgrown its {} GiB of address space", REGION_SIZE >> 30);
            std::process::exit(1);
        }
        if self.table.len() <= SMALL_PAGE_BLOCKS && count > SMALL_PAGE_BLOCKS {
            self.advise(SMALL_PAGE_BLOCKS, MAX_BLOCKS, Advice::LinuxHugepage);
        }
        self.table.resize(count, Block::default());
    }

    /// Frees a block, or all the blocks of the large cell that starts in it.
    pub fn release(&mut self, index: BlockIndex) {
        let first = index.0 as usize;
        let count = self.table[first].cell_size.div_ceil(BLOCK_SIZE);
        self.table[first..first + count].fill(Block { dirty: true, ..Block::default() });
        self.first_free = self.first_free.min(first);
        self.no_run = (usize::MAX, 0);
    }

    /// Gives the memory of free blocks back to the system, except for the lowest `keep` bytes of them.
    pub fn trim(&mut self, keep: usize) {
        let idle = |block: &Block| block.cell_size == 0 && block.dirty;
        let mut candidates = self.table.iter().enumerate().filter(|(_, block)| idle(block));
        let Some((mut first, _)) = candidates.nth(keep / BLOCK_SIZE) else { return };
        while first < self.table.len() {
            let end = first + self.table[first..].iter().take_while(|block| idle(block)).count();
            if end > first && self.advise(first, end, Advice::LinuxDontNeed) {
                self.table[first..end].fill(Block::default());
            }
            first = end + 1;
        }
    }

    fn advise(&self, first: usize, end: usize, advice: Advice) -> bool {
        // SAFETY: the range is inside the region, and holds no live cell when the advice discards it.
        unsafe { madvise((self.start + first * BLOCK_SIZE) as _, (end - first) * BLOCK_SIZE, advice).is_ok() }
    }
}

impl Index<BlockIndex> for Blocks {
    type Output = Block;

    #[inline(always)]
    fn index(&self, index: BlockIndex) -> &Block {
        &self.table[index.0 as usize]
    }
}

impl IndexMut<BlockIndex> for Blocks {
    #[inline(always)]
    fn index_mut(&mut self, index: BlockIndex) -> &mut Block {
        &mut self.table[index.0 as usize]
    }
}
