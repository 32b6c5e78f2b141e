//! A collection from start to end: roots, marking, weak references, and sorting blocks by what survived.

use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use crate::barrier::card_of;
use crate::blocks::{BLOCK_SIZE, BlockIndex};
use crate::size_class::{self, MAX_SMALL_SIZE};
use crate::state::{Bump, CARD_SIZE, Config, State};
use crate::{CellPtr, Roots, Scan, Trace, Tracer, boxed, stack};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectionKind {
    /// Frees only cells allocated since the last collection.
    Minor,
    Major,
}

/// What a collection did.
#[derive(Clone, Copy, Debug)]
pub struct Collection {
    pub kind: CollectionKind,
    pub started: Instant,
    pub pause: Duration,
    pub live_bytes: usize,
}

thread_local! {
    static IS_COLLECTING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Whether this thread is in a collection. A signal handler may ask.
pub fn is_collecting() -> bool {
    IS_COLLECTING.get()
}

/// The size of the old generation at which the next full collection starts.
pub(crate) fn major_threshold(live: usize, config: &Config) -> usize {
    (2 * live).max(live + (24 << 20)).min(config.max_bytes.max(live + live / 8))
}

/// A heap smaller than this is not worth a full collection only to give memory back.
const SPIKE_BYTES: usize = 32 << 20;
/// A larger one gets that after this many times its size has been allocated, or, while the program waits, after this
/// many nanoseconds for each of its bytes. Both double each time that little is found.
const TURNOVER: usize = 16;
const IDLE_NANOSECONDS: u64 = 8;

impl State {
    pub fn used_bytes(&self) -> usize {
        self.old_bytes + self.young_bytes + self.external_bytes
    }

    pub fn is_major_due(&self) -> bool {
        let old = self.old_bytes + self.external_bytes;
        old >= self.major_threshold
            || old >= SPIKE_BYTES && self.bytes_since_major >> self.fruitless_majors >= TURNOVER * old
    }

    pub fn idle_collection_time(&self) -> Option<Instant> {
        let used = self.used_bytes();
        let patience = Duration::from_nanos((used as u64 * IDLE_NANOSECONDS) << self.fruitless_majors);
        (used >= SPIKE_BYTES).then(|| self.last_major + patience)
    }

    #[inline(never)]
    pub fn collect(&mut self, kind: CollectionKind) {
        IS_COLLECTING.set(true);
        let (started, before) = (Instant::now(), self.old_bytes + self.external_bytes);
        let was_full = before >= self.major_threshold;
        let roots: Vec<_> = self.roots.iter().filter_map(Weak::upgrade).collect();

        // Telling a cell from a dead one takes the marks, so this comes before they are cleared.
        let mut suspects = Vec::new();
        self.scan_stacks(&roots, 0, &mut suspects);

        let mut tracer = Tracer::new(self.base(), kind, std::mem::take(&mut self.mark_stack));
        match kind {
            CollectionKind::Minor => self.scan_remembered(&mut tracer),
            CollectionKind::Major => self.clear_marks(),
        }
        suspects.trace(&mut tracer);
        roots.iter().for_each(|roots| roots.trace(&mut tracer));
        tracer.finish_marking(self);
        tracer.deferred.iter().for_each(|&cell| boxed::payload(cell).sweep(&tracer));
        roots.iter().for_each(|roots| roots.sweep(&tracer));
        self.drop_dead(&tracer);
        if self.config.verify {
            self.verify(kind);
        }
        self.sort_blocks(kind);
        self.bytes_since_major += std::mem::take(&mut self.young_bytes);
        self.mark_stack = tracer.pending;
        if kind == CollectionKind::Major {
            self.external_bytes =
                tracer.external_bytes + roots.iter().map(|roots| roots.external_bytes()).sum::<usize>();
            self.major_threshold = major_threshold(self.old_bytes + self.external_bytes, &self.config);
            self.give_back(&roots, before.saturating_sub(self.used_bytes()));
            let is_fruitless = !was_full && self.used_bytes() > before / 4 * 3;
            self.fruitless_majors = if is_fruitless { (self.fruitless_majors + 1).min(4) } else { 0 };
            (self.allocations_since_major, self.bytes_since_major, self.last_major) = (0, 0, Instant::now());
        }
        tracer.being_edited.iter().for_each(|cell| cell.remember());

        let live_bytes = self.old_bytes + self.external_bytes;
        IS_COLLECTING.set(false);
        let collection = Collection { kind, started, pause: started.elapsed(), live_bytes };
        roots.iter().for_each(|roots| roots.collected(&collection));
        if kind == CollectionKind::Major && live_bytes > self.config.max_bytes {
            roots.iter().for_each(|roots| roots.over_limit());
        }
    }

    /// After a full collection: compacts, and returns to the system what will not be needed before the next one.
    fn give_back(&mut self, roots: &[Rc<dyn Roots>], freed: usize) {
        let room = self.major_threshold - self.used_bytes() + self.config.nursery_bytes;
        if self.compact(room, roots) {
            self.unsort_blocks();
            if self.config.verify {
                self.verify(CollectionKind::Major);
            }
            self.sort_blocks(CollectionKind::Major);
        }
        self.blocks.trim(room);
        if freed > 2 * room {
            (self.mark_stack, self.remembered) = Default::default();
            self.droppable.shrink_to_fit();
            // SAFETY: it only releases pages that the allocator holds free.
            #[cfg(target_env = "gnu")]
            unsafe {
                libc::malloc_trim(0)
            };
        }
    }

    /// Finds the cell that each word of each stack points into, once `back` has been taken off it.
    pub fn scan_stacks(&self, roots: &[Rc<dyn Roots>], back: usize, found: &mut Vec<CellPtr>) {
        stack::with_registers_on_stack(|bottom| self.find_cells(bottom..self.stack_top, back, found));
        roots.iter().for_each(|roots| self.find_cells(roots.conservative_range(), back, found));
    }

    fn find_cells(&self, words: std::ops::Range<usize>, back: usize, found: &mut Vec<CellPtr>) {
        // SAFETY: the range is a stack. The read is volatile since some of its words were never written.
        let read = |address| unsafe { (address as *const usize).read_volatile() };
        found.extend(words.step_by(8).filter_map(|address| self.cell_containing(read(address).wrapping_sub(back))));
    }

    /// The allocated cell that `address` points into, if there is one.
    pub fn cell_containing(&self, address: usize) -> Option<CellPtr> {
        let mut index = self.blocks.find(address)?;
        index.0 -= self.blocks[index].distance_to_start;
        let (block, start) = (&self.blocks[index], self.blocks.address(index));
        let offset = (address - start).checked_div(block.cell_size)? * block.cell_size;
        if offset > 0 && offset + block.cell_size > BLOCK_SIZE {
            return None;
        }
        let marked = self.blocks.marks(index)[offset / 512] >> (offset / 8 % 64) & 1 != 0;
        // SAFETY: the address is that of a cell; one that was handed out but not yet used is all zero.
        let cell = unsafe { CellPtr::from_address(start + offset) };
        (marked || offset < block.handed_out as usize && cell.kind() != 0).then_some(cell)
    }

    fn scan_remembered(&mut self, tracer: &mut Tracer) {
        for index in 0..self.remembered.len() {
            tracer.scan(self.remembered[index], self);
        }
        for &card in &self.dirty_cards {
            let Some(cell) = self.cell_containing(card) else { continue };
            let first_word = match cell.header().scan() {
                Scan::WORDS_AND_TAG => 1,
                Scan(first_word) => usize::from(first_word),
            };
            let start = card.max(cell.address() + first_word * 8);
            tracer.visit_words(start, (card + CARD_SIZE).min(cell.address() + cell.size()));
        }
        self.forget_remembered();
    }

    fn forget_remembered(&mut self) {
        self.remembered.clear();
        // SAFETY: the card table covers the whole region.
        self.dirty_cards.drain(..).for_each(|card| unsafe { card_of(card).write(false) });
    }

    fn clear_marks(&mut self) {
        self.forget_remembered();
        self.old_droppable = 0;
        self.unsort_blocks();
        self.young_blocks.iter().for_each(|&index| self.blocks.marks(index).fill(0));
    }

    /// Makes every block one that [`State::sort_blocks`] will count afresh.
    fn unsort_blocks(&mut self) {
        self.old_bytes = 0;
        self.young_blocks.clear();
        self.supplies.iter_mut().for_each(|supply| supply.recycled.clear());
        for index in self.blocks.indices().rev() {
            let block = &mut self.blocks[index];
            if block.cell_size != 0 && block.distance_to_start == 0 {
                block.survivors = 0;
                self.young_blocks.push(index);
            }
        }
    }

    fn drop_dead(&mut self, tracer: &Tracer) {
        let is_dead = |cell: &mut CellPtr| !tracer.is_live(cell.address() as u64);
        for cell in self.droppable.extract_if(self.old_droppable.., is_dead) {
            // SAFETY: nothing reaches the cell.
            unsafe { boxed::drop_payload(cell) };
        }
        self.old_droppable = self.droppable.len();
    }

    /// Frees each collected block that is empty, and offers the holes of the others for reuse.
    fn sort_blocks(&mut self, kind: CollectionKind) {
        self.bumps.fill(Bump::default());
        self.supplies.iter_mut().for_each(|supply| supply.current = None);
        let mut collected = std::mem::take(&mut self.young_blocks);
        collected.drain(..).for_each(|index| self.sort_block(index, kind));
        self.young_blocks = collected;
    }

    fn sort_block(&mut self, index: BlockIndex, kind: CollectionKind) {
        let survivors: u32 = self.blocks.marks(index).iter().map(|marks| marks.count_ones()).sum();
        let block = &mut self.blocks[index];
        let size = block.cell_size;
        self.old_bytes += (survivors - block.survivors) as usize * size;
        (block.survivors, block.handed_out, block.dirty) = (survivors, 0, true);
        // Short holes are slow to allocate from, so a crowded block waits until a full collection has thinned it.
        let crowded = if kind == CollectionKind::Major { BLOCK_SIZE / 8 * 7 } else { BLOCK_SIZE / 2 };
        if survivors == 0 {
            self.blocks.release(index);
        } else if size <= MAX_SMALL_SIZE && survivors as usize * size <= crowded {
            self.supplies[size_class::index_of(size)].recycled.push(index);
        }
    }
}
