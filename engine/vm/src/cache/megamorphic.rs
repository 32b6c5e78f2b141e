//! The engine's shared cache, for sites that meet too many shapes to keep their own. It holds nothing alive.

use tierup_heap::{Heap, Tracer};

use super::CacheEntry;
use crate::{PropertyKey, ShapeId, Value};

const SIZE: usize = 4096;

struct Line {
    /// The key's bits, plus one for a store.
    tag: u64,
    entry: CacheEntry,
}

#[derive(Default)]
pub(crate) struct MegamorphicCache {
    /// Empty until the first site needs it. Each access has two neighbouring lines that it may be in.
    lines: Vec<Line>,
}

#[inline(always)]
fn place(shape: ShapeId, key: PropertyKey, hash: u16, is_store: bool) -> (usize, u64) {
    let hash = (shape.0 ^ u32::from(hash) << 12).wrapping_mul(0x9E37_79B9) >> (32 - SIZE.ilog2());
    (hash as usize & !1, key.raw().bits() | u64::from(is_store))
}

impl MegamorphicCache {
    #[inline(always)]
    pub fn find(&self, shape: ShapeId, key: PropertyKey, hash: u16, is_store: bool) -> Option<&CacheEntry> {
        let (index, tag) = place(shape, key, hash, is_store);
        let pair = self.lines.get(index..index + 2)?;
        pair.iter().find(|line| line.entry.shape == shape && line.tag == tag).map(|line| &line.entry)
    }

    pub fn insert(&mut self, key: PropertyKey, hash: u16, is_store: bool, entry: CacheEntry) {
        self.lines.resize_with(SIZE, || Line { tag: 0, entry: CacheEntry::NONE });
        let (index, tag) = place(entry.shape, key, hash, is_store);
        self.lines.swap(index, index + 1);
        self.lines[index] = Line { tag, entry };
    }

    pub fn sweep(&mut self, tracer: &Tracer, heap: &Heap) {
        for line in self.lines.iter_mut().filter(|line| line.tag != 0) {
            let shape = match line.entry.shape {
                ShapeId::STRING => Value::UNDEFINED.bits(),
                // SAFETY: only the address is used.
                ShapeId(id) => unsafe { heap.decompress(id) }.address() as u64,
            };
            if ![shape, line.tag & !1, line.entry.value.bits()].into_iter().all(|word| tracer.is_live(word)) {
                *line = Line { tag: 0, entry: CacheEntry::NONE };
            }
        }
    }
}
