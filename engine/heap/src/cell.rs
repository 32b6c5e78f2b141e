//! The header that every cell starts with, and untyped pointers to cells.

use std::mem::offset_of;
use std::ptr::NonNull;

use crate::state::{REGION_SIZE, State};

pub(crate) const STATE_YOUNG: u8 = 0;
pub(crate) const STATE_REMEMBERED: u8 = 1;
/// The state of a cell that needs the write barrier.
pub const STATE_OLD: u8 = 2;

/// Which words of a cell the collector follows. A word that does not point into the heap is ignored, and one that
/// does must point at the start of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Scan(pub(crate) u8);

impl Scan {
    pub const NOTHING: Scan = Scan(0);
    /// Every word after the header, and the cell whose [`CellPtr::compress`] form is the header's tag.
    pub const WORDS_AND_TAG: Scan = Scan(127);
    pub(crate) const BOXED: Scan = Scan(126);
    /// Not a cell, but a header inside a large one. See [`CellPtr::suffix`].
    pub(crate) const SUFFIX: Scan = Scan(125);
    /// The words at the byte offsets that word 1 leads to: it points at a `&'static [u32]`. Such a cell is remembered
    /// whole, with [`CellPtr::write_barrier`].
    pub const LISTED: Scan = Scan(124);
    /// Like [`Scan::LISTED`], for a cell that also points outside the heap. A full collection shows it to the
    /// [delegate](crate::Heap::set_delegate).
    pub const DELEGATED: Scan = Scan(123);
    /// Set once the cell's address has served as its hash, so that it may never move.
    pub(crate) const PINNED: u8 = 128;

    /// Every word from `index` on, where the header is word 0. `index` is from 1 to 122.
    #[inline(always)]
    pub const fn words_from(index: u8) -> Scan {
        assert!(index >= 1 && index < Self::DELEGATED.0);
        Scan(index)
    }
}

/// The first word of a cell. `tag`, `kind` and `flags` belong to whoever allocated it.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct Header {
    pub tag: u32,
    /// Never 0.
    pub kind: u8,
    pub flags: u8,
    pub(crate) scan: u8,
    pub(crate) state: u8,
}

impl Header {
    pub const TAG_OFFSET: usize = offset_of!(Header, tag);
    pub const KIND_OFFSET: usize = offset_of!(Header, kind);
    pub const FLAGS_OFFSET: usize = offset_of!(Header, flags);
    pub const STATE_OFFSET: usize = offset_of!(Header, state);

    #[inline(always)]
    pub const fn new(tag: u32, kind: u8, flags: u8, scan: Scan) -> Header {
        Header { tag, kind, flags, scan: scan.0, state: STATE_YOUNG }
    }

    /// The header as the word that generated code stores.
    #[inline(always)]
    pub const fn bits(self) -> u64 {
        // SAFETY: the header is eight bytes of integers with no padding.
        unsafe { std::mem::transmute(self) }
    }

    #[inline(always)]
    pub(crate) fn scan(&self) -> Scan {
        Scan(self.scan & !Scan::PINNED)
    }
}

/// A pointer to a cell of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct CellPtr(NonNull<Header>);

impl CellPtr {
    /// # Safety
    /// `address` is the start of a live cell.
    #[inline(always)]
    pub const unsafe fn from_address(address: usize) -> CellPtr {
        // SAFETY: no cell is at address 0.
        CellPtr(unsafe { NonNull::new_unchecked(address as *mut Header) })
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    pub fn as_ptr<T>(self) -> *mut T {
        self.0.as_ptr().cast()
    }

    #[inline(always)]
    pub fn tag(self) -> u32 {
        self.header().tag
    }

    #[inline(always)]
    pub fn kind(self) -> u8 {
        self.header().kind
    }

    #[inline(always)]
    pub fn flags(self) -> u8 {
        self.header().flags
    }

    #[inline(always)]
    pub fn set_tag(self, tag: u32) {
        self.header().tag = tag;
    }

    #[inline(always)]
    pub fn set_flags(self, flags: u8) {
        self.header().flags = flags;
    }

    #[inline(always)]
    pub(crate) fn header<'a>(self) -> &'a mut Header {
        // SAFETY: the cell is live, and callers let the reference go before they do anything else.
        unsafe { &mut *self.0.as_ptr() }
    }

    /// The cell's size in bytes, which may be more than was asked for.
    #[inline]
    pub fn size(self) -> usize {
        self.heap().blocks.at(self.address()).cell_size
    }

    /// If this is a large cell, or a suffix of one: overwrites the word at `offset` with a header, and gives a pointer
    /// that stands for the rest of the cell from there on, and keeps all of it alive. That lets an array drop its first
    /// elements without moving the others. Stores through it must use the barrier that names a slot or a range.
    ///
    /// # Safety
    /// `offset` is that of a word in the cell, and nothing uses the words up to it afterwards.
    pub unsafe fn suffix(self, offset: usize, header: Header) -> Option<CellPtr> {
        // SAFETY: the caller's promise. The header looks old, so that every store marks its card.
        (self.size() > crate::MAX_SMALL_SIZE).then(|| unsafe {
            let suffix = CellPtr::from_address(self.address() + offset);
            *suffix.header() = Header { scan: Scan::SUFFIX.0, state: STATE_OLD, ..header };
            suffix
        })
    }

    /// For a suffix: the large cell that it is in.
    pub fn whole(self) -> Option<CellPtr> {
        (self.header().scan() == Scan::SUFFIX).then(|| self.heap().cell_containing(self.address()))?
    }

    /// For a cell that is scanned as [`Scan::LISTED`].
    #[inline(always)]
    pub(crate) fn listed_offsets(self) -> &'static [u32] {
        // SAFETY: that is what word 1 of such a cell holds.
        unsafe { **((self.address() + 8) as *const *const &'static [u32]) }
    }

    /// The cell's place in its heap, in 32 bits. Values below 1024 never occur.
    #[inline(always)]
    pub fn compress(self) -> u32 {
        ((self.address() & (REGION_SIZE - 1)) >> 3) as u32
    }

    /// The cell of this cell's heap that has the given compressed form.
    ///
    /// # Safety
    /// `compressed` names a live cell.
    #[inline(always)]
    pub unsafe fn decompress(self, compressed: u32) -> CellPtr {
        // SAFETY: the caller's promise.
        unsafe { CellPtr::from_address(expand(self.address() & !(REGION_SIZE - 1), compressed)) }
    }

    /// A number that stays the same for the cell's life, and that no other live cell has. It pins the cell.
    #[inline]
    pub fn identity(self) -> u32 {
        self.header().scan |= Scan::PINNED;
        self.compress()
    }

    /// The pointer given to `Heap::set_owner`.
    #[inline(always)]
    pub fn owner(self) -> *mut () {
        self.heap().owner
    }

    #[inline(always)]
    pub(crate) fn heap<'a>(self) -> &'a mut State {
        // SAFETY: the region is aligned to its size and starts with its state.
        unsafe { &mut *((self.address() & !(REGION_SIZE - 1)) as *mut State) }
    }
}

/// The address that a [`CellPtr::compress`] form stands for in the heap at `base`.
#[inline(always)]
pub(crate) fn expand(base: usize, compressed: u32) -> usize {
    base | (compressed as usize) << 3
}
