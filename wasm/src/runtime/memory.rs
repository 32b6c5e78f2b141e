//! Linear memories. Each reserves all the address space it can ever use, so it never moves; and a 32-bit one reserves
//! enough that any index plus any offset lands in it, so compiled code needs no bounds checks.

use std::cell::Cell;
use std::ptr::{self, NonNull};

use rustix::mm::{self, Advice, MapFlags, MprotectFlags, ProtFlags};

use super::bounded;
use crate::{Error, Limits, MemoryType, Result, TrapKind};

pub(crate) const PAGE_BITS: u32 = 16;
const MAX_PAGES_32: u64 = 1 << 16;
/// 64 GiB.
const MAX_PAGES_64: u64 = 1 << 20;

/// An allocator that grows by this little is about to use it all, and one request costs less than a fault a page.
const MAX_PREFAULTED_PAGES: u64 = 8;

/// Reserved address space, which is inaccessible until it is opened.
pub(crate) struct Mapping {
    pub start: NonNull<u8>,
    bytes: usize,
}

impl Mapping {
    pub fn reserve(bytes: usize) -> rustix::io::Result<Self> {
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
        // SAFETY: the kernel chooses an unused address.
        let start = unsafe { mm::mmap_anonymous(ptr::null_mut(), bytes, ProtFlags::empty(), flags) }?;
        Ok(Self { start: NonNull::new(start.cast()).expect("mappings are not at address 0"), bytes })
    }

    /// Makes a range readable and writable. It reads as zeros.
    pub fn open(&self, range: std::ops::Range<usize>) -> rustix::io::Result<()> {
        assert!(range.end <= self.bytes);
        let access = MprotectFlags::READ | MprotectFlags::WRITE;
        // SAFETY: the range is part of this mapping.
        unsafe { mm::mprotect(self.start.add(range.start).as_ptr().cast(), range.len(), access) }
    }

    /// Gives a hint that leaves the contents alone. A kernel that does not know it is only slower.
    fn advise(&self, range: std::ops::Range<usize>, advice: Advice) {
        // SAFETY: the range is part of this mapping.
        let _ = unsafe { mm::madvise(self.start.add(range.start).as_ptr().cast(), range.len(), advice) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: whatever pointed into the mapping goes away with its owner.
        let _ = unsafe { mm::munmap(self.start.as_ptr().cast(), self.bytes) };
    }
}

#[repr(C)]
pub(crate) struct MemoryData {
    pub base: NonNull<u8>,
    /// In bytes.
    pub length: Cell<u64>,
    /// Hears of each growth.
    pub listener: Cell<Option<Box<dyn Fn()>>>,
    declared: MemoryType,
    max_pages: u64,
    mapping: Mapping,
}

impl MemoryData {
    pub fn new(store: &super::Store, declared: MemoryType) -> Result<Self> {
        store.require_room(declared.limits.minimum.saturating_mul(1 << PAGE_BITS))?;
        let Limits { minimum, maximum, is_64 } = declared.limits;
        let most = if is_64 { MAX_PAGES_64 } else { MAX_PAGES_32 };
        let max_pages = maximum.map_or(most, |maximum| maximum.min(most));
        let pages = if is_64 { max_pages } else { 2 * MAX_PAGES_32 } + 1;
        let mapping = Mapping::reserve((pages << PAGE_BITS) as usize)
            .map_err(|error| Error::Limit(format!("cannot reserve address space for a memory: {error}")))?;
        mapping.advise(0..(max_pages << PAGE_BITS) as usize, Advice::LinuxHugepage);
        let memory =
            Self { base: mapping.start, length: Cell::new(0), listener: Cell::new(None), declared, max_pages, mapping };
        match memory.grow(minimum) {
            Some(_) => Ok(memory),
            None if minimum <= max_pages => {
                Err(Error::Limit(format!("the system refused a memory of {minimum} pages")))
            }
            None => Err(Error::Limit(format!("cannot make a memory of {minimum} pages; the most is {max_pages}"))),
        }
    }

    /// Every address that an access can be made at, in bounds or not.
    pub fn reservation(&self) -> std::ops::Range<usize> {
        self.base.addr().get()..self.base.addr().get() + self.mapping.bytes
    }

    pub fn pages(&self) -> u64 {
        self.length.get() >> PAGE_BITS
    }

    /// The type with the present size.
    pub fn ty(&self) -> MemoryType {
        MemoryType { limits: Limits { minimum: self.pages(), ..self.declared.limits }, ..self.declared }
    }

    /// Returns the old size in pages.
    fn grow(&self, pages: u64) -> Option<u64> {
        let old = self.pages();
        let range = bounded(old, pages, self.max_pages)?;
        if pages > 0 {
            self.mapping.open(range.start << PAGE_BITS..range.end << PAGE_BITS).ok()?;
        }
        if old > 0 && pages <= MAX_PREFAULTED_PAGES {
            self.mapping.advise(range.start << PAGE_BITS..range.end << PAGE_BITS, Advice::LinuxPopulateWrite);
        }
        self.length.set((range.end as u64) << PAGE_BITS);
        if let Some(listener) = self.listener.take() {
            listener();
            self.listener.set(Some(listener));
        }
        Some(old)
    }

    /// The address of `count` bytes from `start`.
    #[inline]
    pub fn range(&self, start: u64, count: u64) -> Result<*mut u8, TrapKind> {
        bounded(start, count, self.length.get()).ok_or(TrapKind::MemoryOutOfBounds)?;
        Ok(self.base.as_ptr().wrapping_add(start as usize))
    }

    #[inline]
    pub fn fill(&self, start: u64, value: u8, count: u64) -> Result<(), TrapKind> {
        // SAFETY: the range is checked.
        unsafe { self.range(start, count)?.write_bytes(value, count as usize) };
        Ok(())
    }

    #[inline]
    pub fn copy(&self, to: u64, source: &MemoryData, from: u64, count: u64) -> Result<(), TrapKind> {
        // SAFETY: both ranges are checked.
        unsafe { self.range(to, count)?.copy_from(source.range(from, count)?, count as usize) };
        Ok(())
    }

    pub fn write(&self, start: u64, bytes: &[u8]) -> Result<(), TrapKind> {
        // SAFETY: the range was checked.
        unsafe { self.range(start, bytes.len() as u64)?.copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }
}

impl super::Store {
    pub(crate) fn grow_memory(&self, memory: &MemoryData, pages: u64) -> Option<u64> {
        self.require_room(pages.saturating_mul(1 << PAGE_BITS)).ok()?;
        // The listener must not free the memory.
        let _pin = self.pin();
        memory.grow(pages).inspect(|_| self.add_weight((pages << PAGE_BITS) as usize))
    }
}
