//! The memory behind buffers, which is outside the heap, zeroed, and aligned for any element.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

pub(super) struct Block {
    data: NonNull<u64>,
    layout: Layout,
}

// SAFETY: a block is plain bytes with one owner. Programs that race on shared bytes get unspecified values, as the
// language says they do.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    /// Gives nothing if the system refuses.
    #[inline]
    pub(super) fn zeroed(size: usize) -> Option<Block> {
        let layout = Layout::from_size_align(size, align_of::<u64>()).ok()?;
        if size == 0 {
            return Some(Block { data: NonNull::dangling(), layout });
        }
        // SAFETY: the size is not zero.
        Some(Block { data: NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?.cast(), layout })
    }

    pub(super) fn data(&self) -> *mut u8 {
        self.data.as_ptr().cast()
    }

    pub(super) fn size(&self) -> usize {
        self.layout.size()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.size() > 0 {
            // SAFETY: the block was allocated with this layout.
            unsafe { alloc::dealloc(self.data(), self.layout) };
        }
    }
}

struct Shared {
    /// As large as the memory may grow, so that it never moves. Pages that are not touched cost nothing.
    block: Block,
    length: AtomicUsize,
    is_growable: bool,
}

/// The memory of a `SharedArrayBuffer`, which can be sent to another thread's engine.
#[derive(Clone)]
pub struct SharedMemory(Arc<Shared>);

impl SharedMemory {
    pub(super) fn new(length: usize, max_length: Option<usize>) -> Option<SharedMemory> {
        let block = Block::zeroed(max_length.unwrap_or(length))?;
        Some(SharedMemory(Arc::new(Shared { block, length: length.into(), is_growable: max_length.is_some() })))
    }

    pub(super) fn data(&self) -> *mut u8 {
        self.0.block.data()
    }

    pub(super) fn length(&self) -> usize {
        self.0.length.load(SeqCst)
    }

    pub(super) fn max_length(&self) -> Option<usize> {
        self.0.is_growable.then(|| self.0.block.size())
    }

    pub(super) fn has_other_holders(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// Fails if the memory is already longer, or cannot be so long.
    pub(super) fn grow(&self, length: usize) -> bool {
        length <= self.0.block.size() && self.0.length.fetch_max(length, SeqCst) <= length
    }
}
