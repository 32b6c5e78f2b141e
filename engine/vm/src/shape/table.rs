//! The table of a shape's keys and attributes, in the order in which they were added.
//!
//! A property's position in the table is its slot in the object. A chain of shapes shares one table, each seeing as
//! many entries as it has properties. The table lives in the heap, so a huge one is scanned by cards.

use tierup_heap::{CellPtr, Header, Scan};

use crate::{Attributes, Kind, PropertyKey, Store, Value, Vm};

/// Up to this many entries are searched one by one.
const LINEAR_LIMIT: usize = 8;
const USED: usize = 0;
const INDEX: usize = 1;
const ENTRIES: usize = 2;

/// A store of the number of entries, the hash index, then pairs of key and attributes. A deleted key is empty.
#[derive(Clone, Copy)]
pub(crate) struct Table(pub Store);
tierup_heap::trace_fields!(Table { 0 });

impl Table {
    pub fn none() -> Table {
        Table(Store::empty())
    }

    fn capacity(self) -> usize {
        self.0.capacity().saturating_sub(ENTRIES) / 2
    }

    #[inline(always)]
    pub fn entry(self, position: usize) -> (PropertyKey, Attributes) {
        let pair = &self.0.values()[ENTRIES + 2 * position..][..2];
        (PropertyKey::from_raw(pair[0]), Attributes::from_bits_retain(pair[1].bits() as u8))
    }

    pub fn set_attributes(self, position: usize, attributes: Attributes) {
        self.0.set(ENTRIES + 2 * position + 1, Value::int32(attributes.bits().into()));
    }

    pub fn erase(self, position: usize) {
        self.0.set(ENTRIES + 2 * position, Value::EMPTY);
    }

    /// The open-addressed positions, each plus one. The cell's tag is their number, a power of two.
    #[inline(always)]
    fn buckets<'a>(index: CellPtr) -> &'a mut [u32] {
        // SAFETY: the cell was allocated with that many buckets.
        unsafe { std::slice::from_raw_parts_mut(index.as_ptr::<u32>().add(2), index.tag() as usize) }
    }

    /// The position of `key` among the first `count` entries.
    #[inline(always)]
    pub fn find(self, key: PropertyKey, count: usize) -> Option<usize> {
        // SAFETY: every position that is asked for is below the number of entries.
        let key_at = |position: usize| unsafe { *self.0.as_ptr().add(ENTRIES + 2 * position) };
        if count <= LINEAR_LIMIT {
            return (0..count).find(|&position| key_at(position) == key.raw());
        }
        let buckets = Table::buckets(self.0.get(INDEX).as_cell()?);
        let mut bucket = key.hash_code() as usize;
        loop {
            let position = (buckets[bucket & (buckets.len() - 1)] as usize).checked_sub(1)?;
            if key_at(position) == key.raw() {
                return (position < count).then_some(position);
            }
            bucket += 1;
        }
    }

    /// A table with this one's first `count` entries and then the new one: this same table, if it can be extended.
    pub fn append(self, vm: &Vm, count: usize, key: PropertyKey, attributes: Attributes) -> Table {
        let in_place = count < self.capacity() && self.0.get(USED).bits() as u32 as usize == count;
        let table = if in_place { self } else { self.copy(vm, count, (2 * count).max(4)) };
        table.put(count, key, attributes);
        table
    }

    pub fn copy(self, vm: &Vm, count: usize, capacity: usize) -> Table {
        let table = Table(Store::new(vm, ENTRIES + 2 * capacity));
        if table.capacity() > LINEAR_LIMIT {
            let buckets = (table.capacity() * 3 / 2).next_power_of_two();
            let header = Header::new(buckets as u32, Kind::Bytes as u8, 0, Scan::NOTHING);
            table.0.set(INDEX, vm.heap.allocate(header, 8 + 4 * buckets).into());
        }
        for position in 0..count {
            let (key, attributes) = self.entry(position);
            table.put(position, key, attributes);
        }
        table
    }

    fn put(self, position: usize, key: PropertyKey, attributes: Attributes) {
        self.0.set(USED, Value::int32(position as i32 + 1));
        self.0.set(ENTRIES + 2 * position, key.raw());
        self.set_attributes(position, attributes);
        if let Some(index) = self.0.get(INDEX).as_cell().filter(|_| !key.raw().is_empty()) {
            let buckets = Table::buckets(index);
            let mask = buckets.len() - 1;
            let mut bucket = key.hash_code() as usize & mask;
            while buckets[bucket] != 0 {
                bucket = (bucket + 1) & mask;
            }
            buckets[bucket] = position as u32 + 1;
        }
    }
}
