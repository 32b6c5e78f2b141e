//! The heap's address range and its bookkeeping.
//!
//! A heap is one region, aligned to its size: the [`State`], then marks, pins, cards and blocks. So a cell's address
//! alone leads to all of them, and one comparison tells whether a word is a reference.

use std::marker::PhantomPinned;
use std::ptr::{self, NonNull};
use std::rc::Weak;
use std::time::Instant;

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

use crate::blocks::{BlockIndex, Blocks};
use crate::{CellPtr, Roots, boxed, size_class};

pub const REGION_SIZE: usize = 1 << 35;
pub(crate) const CARD_SIZE: usize = 512;
/// One mark bit for each word of the region.
pub(crate) const MARKS_OFFSET: usize = 1 << 21;
/// The same again for pins, which are all clear between compactions.
pub(crate) const PINS_OFFSET: usize = MARKS_OFFSET + REGION_SIZE / 64;
pub(crate) const CARDS_OFFSET: usize = PINS_OFFSET + REGION_SIZE / 64;
pub(crate) const BLOCKS_OFFSET: usize = CARDS_OFFSET + REGION_SIZE / CARD_SIZE;

#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// How much is allocated between minor collections.
    pub nursery_bytes: usize,
    /// The most that may be live. Going past it is reported to [`Roots::over_limit`].
    pub max_bytes: usize,
    /// Collects at every Nth allocation, unless 0.
    pub stress: u32,
    /// Checks the heap after each collection, and overwrites dead cells.
    pub verify: bool,
    /// Moves every cell that is not pinned at every full collection.
    pub move_everything: bool,
}

impl Default for Config {
    fn default() -> Config {
        Config { nursery_bytes: 8 << 20, max_bytes: 4 << 30, stress: 0, verify: false, move_everything: false }
    }
}

/// Zeroed memory that holds a whole number of cells of one size.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Bump {
    pub cursor: usize,
    pub limit: usize,
}

/// Where one size class finds its next hole.
#[derive(Default)]
pub(crate) struct Supply {
    pub current: Option<BlockIndex>,
    /// Blocks with old cells and enough holes to be worth a visit.
    pub recycled: Vec<BlockIndex>,
}

#[repr(C)]
pub(crate) struct State {
    pub bumps: [Bump; size_class::COUNT],
    pub owner: *mut (),
    pub supplies: [Supply; size_class::COUNT],
    pub blocks: Blocks,
    /// The blocks allocated from since the last collection.
    pub young_blocks: Vec<BlockIndex>,
    pub remembered: Vec<CellPtr>,
    pub dirty_cards: Vec<usize>,
    pub mark_stack: Vec<CellPtr>,
    /// Boxed cells that need dropping. Those before `old_droppable` are old.
    pub droppable: Vec<CellPtr>,
    pub old_droppable: usize,
    pub roots: Vec<Weak<dyn Roots>>,
    pub delegate: Option<Weak<dyn Roots>>,
    pub young_bytes: usize,
    pub old_bytes: usize,
    pub external_bytes: usize,
    pub major_threshold: usize,
    pub allocations_since_major: usize,
    /// The bytes allocated since the last full collection, and when that ended.
    pub bytes_since_major: usize,
    pub last_major: Instant,
    /// How many full collections in a row have found little garbage.
    pub fruitless_majors: u32,
    /// The free bytes in sparse blocks that the last compaction could not empty.
    pub pinned_waste: usize,
    /// How many [`Stillness`](crate::Stillness) guards there are.
    pub stillness: usize,
    /// For each kind, the offset of its interior pointer, or 0.
    pub interior_pointers: [u8; 256],
    pub stack_top: usize,
    pub config: Config,
    _aliased: PhantomPinned,
}

impl State {
    #[inline(always)]
    pub fn base(&self) -> usize {
        ptr::from_ref(self) as usize
    }
}

pub(crate) struct Region(NonNull<State>);

impl Region {
    pub fn reserve(config: Config) -> std::io::Result<Region> {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a fresh anonymous mapping, trimmed to an aligned range that nothing else uses.
        unsafe {
            let start =
                mmap_anonymous(ptr::null_mut(), 2 * REGION_SIZE, access, MapFlags::PRIVATE | MapFlags::NORESERVE)?
                    as usize;
            let base = start.next_multiple_of(REGION_SIZE);
            if base > start {
                munmap(start as _, base - start)?;
            }
            munmap((base + REGION_SIZE) as _, start + REGION_SIZE - base)?;
            let state = base as *mut State;
            state.write(State {
                bumps: [Bump::default(); size_class::COUNT],
                owner: ptr::null_mut(),
                supplies: std::array::from_fn(|_| Supply::default()),
                blocks: Blocks::new(base + BLOCKS_OFFSET),
                young_blocks: Vec::new(),
                remembered: Vec::new(),
                dirty_cards: Vec::new(),
                mark_stack: Vec::new(),
                droppable: Vec::new(),
                old_droppable: 0,
                roots: Vec::new(),
                delegate: None,
                young_bytes: 0,
                old_bytes: 0,
                external_bytes: 0,
                major_threshold: crate::collect::major_threshold(0, &config),
                allocations_since_major: 0,
                bytes_since_major: 0,
                last_major: Instant::now(),
                fruitless_majors: 0,
                pinned_waste: 0,
                stillness: 0,
                interior_pointers: [0; 256],
                stack_top: crate::native_stack().end,
                config,
                _aliased: PhantomPinned,
            });
            Ok(Region(NonNull::new_unchecked(state)))
        }
    }

    pub fn state(&self) -> NonNull<State> {
        self.0
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: the last handle is gone, so nothing can reach a cell any more.
        unsafe {
            let state = self.0.as_ptr();
            std::mem::take(&mut (*state).droppable).into_iter().for_each(|cell| boxed::drop_payload(cell));
            state.drop_in_place();
            // Failing to unmap only leaks address space.
            let _ = munmap(state.cast(), REGION_SIZE);
        }
    }
}
