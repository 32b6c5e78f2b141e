//! The ordered hash table behind `Map` and `Set`. All of it is in the heap.
//!
//! The entries lie in a store in the order in which they were added, and a deleted one leaves an empty key. When the
//! store is full, the live entries move to a new one, and the old one points to it so that a [`Cursor`] can follow.
//! A table of more than a few entries also has an open-addressed index of their positions.

use tierup_heap::{Header, Scan};
use tierup_vm::{JsResult, Kind, Object, Store, Value, Vm, ops};

// The fields of the object.
const ENTRIES: usize = 0;
const SIZE: usize = 1;
const INDEX: usize = 2;

// The values of the store.
const USED: usize = 0;
/// The position of the first live entry, or the store that replaced this one.
const FIRST: usize = 1;
const KEYS: usize = 2;

/// Up to this many entries are searched one by one.
const LINEAR_LIMIT: usize = 8;
const MAX_CAPACITY: usize = 1 << 26;
/// A bucket is 0, this, or the high bits of a key's hash above its position plus one.
const TOMBSTONE: u32 = u32::MAX;

/// A view of a `Map`, whose entries are `WIDTH` 2 values, or of a `Set`, whose entries are 1.
#[derive(Clone, Copy)]
pub struct Table<const WIDTH: usize>(pub Object);
pub type MapTable = Table<2>;
pub type SetTable = Table<1>;

#[inline(always)]
fn count(value: Value) -> usize {
    value.bits() as u32 as usize
}

/// The one representation that a key is kept in.
#[inline(always)]
pub(super) fn canonical(key: Value) -> Value {
    match key.as_number() {
        Some(number) if !key.is_int32() => Value::number(number + 0.0),
        _ => key,
    }
}

/// A key that is being looked for.
#[derive(Clone, Copy)]
struct Probe {
    key: Value,
    hash: u32,
    /// Another cell may be equal to it.
    by_content: bool,
}

impl Probe {
    #[inline(always)]
    fn new(key: Value) -> Probe {
        let key = canonical(key);
        let mix = |bits: u64| ((bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
        let (hash, by_content) = match (key.as_cell(), key.as_string(), key.as_bigint()) {
            (None, ..) => (mix(key.bits()), false),
            (_, Some(string), _) => (string.hash(), true),
            (.., Some(big)) => (big.digits().iter().fold(0, |hash, &digit| mix(digit ^ u64::from(hash))), true),
            (Some(cell), ..) => (mix(cell.identity().into()), false),
        };
        Probe { key, hash, by_content }
    }

    #[inline(always)]
    fn matches(self, other: Value) -> bool {
        other == self.key || self.by_content && self.equals(other)
    }

    #[inline]
    fn equals(self, other: Value) -> bool {
        match (self.key.as_string(), other.as_string()) {
            (Some(string), Some(other)) => other.hash() == self.hash && string.equals(other),
            _ => ops::strict_equals(self.key, other),
        }
    }
}

impl<const WIDTH: usize> Table<WIDTH> {
    pub const KIND: Kind = if WIDTH == 2 { Kind::Map } else { Kind::Set };

    pub fn new(vm: &Vm, prototype: Object) -> Self {
        Table(Object::with_prototype(vm, Self::KIND, Some(prototype), &[Value::EMPTY, Value::int32(0)]))
    }

    #[inline(always)]
    fn entries(self) -> Store {
        Store::from_value(self.0.field(ENTRIES)).unwrap_or(Store::empty())
    }

    #[inline(always)]
    fn used(entries: Store) -> usize {
        entries.values().get(USED).map_or(0, |&used| count(used))
    }

    #[inline(always)]
    fn key_at(entries: Store, position: usize) -> Value {
        entries.get(KEYS + WIDTH * position)
    }

    fn capacity(entries: Store) -> usize {
        entries.capacity().saturating_sub(KEYS) / WIDTH
    }

    /// The index, whose length is a power of two.
    #[inline(always)]
    fn buckets<'a>(self) -> Option<&'a mut [u32]> {
        let cell = self.0.field(INDEX).as_cell()?;
        // SAFETY: `rebuild` allocated the cell with as many buckets as its tag says, and no slice outlives its caller.
        Some(unsafe { std::slice::from_raw_parts_mut(cell.as_ptr::<u32>().add(2), cell.tag() as usize) })
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        count(self.0.field(SIZE))
    }

    /// The position of a key, and its bucket if there is an index.
    #[inline(always)]
    fn find(self, probe: Probe) -> Option<(usize, usize)> {
        let entries = self.entries();
        let Some(buckets) = self.buckets() else {
            return (0..Self::used(entries)).find(|&at| probe.matches(Self::key_at(entries, at))).map(|at| (at, 0));
        };
        let mask = buckets.len() - 1;
        let mut bucket = probe.hash as usize & mask;
        while buckets[bucket] != 0 {
            // The hash's bits cancel out only if they agree. Positions stop short of the mask, so tombstones fail too.
            let position = ((buckets[bucket] ^ probe.hash & !(mask as u32)) as usize).wrapping_sub(1);
            if position < mask - 1 && probe.matches(Self::key_at(entries, position)) {
                return Some((position, bucket));
            }
            bucket = (bucket + 1) & mask;
        }
        None
    }

    #[inline(always)]
    fn index(buckets: &mut [u32], hash: u32, position: usize) {
        let mask = buckets.len() - 1;
        let mut bucket = hash as usize & mask;
        while buckets[bucket] != 0 && buckets[bucket] != TOMBSTONE {
            bucket = (bucket + 1) & mask;
        }
        buckets[bucket] = hash & !(mask as u32) | (position as u32 + 1);
    }

    /// A map's value for a key, or a set's own copy of it.
    #[inline]
    pub fn get(self, key: Value) -> Option<Value> {
        self.find(Probe::new(key)).map(|(position, _)| self.entries().get(KEYS + WIDTH * position + WIDTH - 1))
    }

    #[inline]
    pub fn has(self, key: Value) -> bool {
        self.find(Probe::new(key)).is_some()
    }

    /// Adds or replaces an entry. A set ignores the value.
    #[inline]
    pub fn set(self, vm: &mut Vm, key: Value, value: Value) -> JsResult<()> {
        let probe = Probe::new(key);
        let position = self.find(probe).map_or_else(|| self.append(vm, probe), |(position, _)| Ok(position))?;
        if WIDTH == 2 {
            self.entries().set(KEYS + WIDTH * position + 1, value);
        }
        Ok(())
    }

    #[inline(always)]
    fn append(self, vm: &mut Vm, probe: Probe) -> JsResult<usize> {
        if Self::used(self.entries()) == Self::capacity(self.entries()) {
            if self.size() >= MAX_CAPACITY {
                return Err(vm.range_error(format!("{:?} maximum size exceeded", Self::KIND)));
            }
            self.rebuild(vm, 2 * self.size());
        }
        let entries = self.entries();
        let position = Self::used(entries);
        entries.set(KEYS + WIDTH * position, probe.key);
        entries.set(USED, Value::int32(position as i32 + 1));
        self.0.set_field(SIZE, self.size() as i32 + 1);
        self.buckets().into_iter().for_each(|buckets| Self::index(buckets, probe.hash, position));
        Ok(position)
    }

    pub fn delete(self, vm: &Vm, key: Value) -> bool {
        let Some((position, bucket)) = self.find(Probe::new(key)) else { return false };
        let (entries, size) = (self.entries(), self.size() - 1);
        (0..WIDTH).for_each(|part| entries.set(KEYS + WIDTH * position + part, Value::EMPTY));
        self.buckets().into_iter().for_each(|buckets| buckets[bucket] = TOMBSTONE);
        self.0.set_field(SIZE, size as i32);
        // A queue or cache keeps asking for its oldest entry, which must not mean stepping over all that went before.
        if count(entries.get(FIRST)) == position {
            entries.set(FIRST, Self::next_live(entries, position).unwrap_or(Self::used(entries)).into());
        }
        if Self::capacity(entries) > 8 * size + 32 {
            self.rebuild(vm, 2 * size);
        }
        true
    }

    pub fn clear(self, vm: &Vm) {
        if self.size() > 0 {
            self.entries().set(USED, Value::int32(0));
            self.0.set_field(SIZE, 0);
            self.rebuild(vm, 0);
        }
    }

    /// Gives this empty table the entries of another.
    pub(super) fn copy_from(self, vm: &Vm, other: Self) {
        if other.size() > 0 {
            self.0.set_field(SIZE, other.size() as i32);
            self.fill(vm, other.entries(), other.size());
        }
    }

    #[inline(never)]
    fn rebuild(self, vm: &Vm, capacity: usize) {
        let old = self.entries();
        self.fill(vm, old, capacity);
        if old.capacity() > 0 {
            old.set(FIRST, self.entries().into());
        }
    }

    /// Moves to a new store with the live entries of `source`.
    fn fill(self, vm: &Vm, source: Store, capacity: usize) {
        let entries = Store::new(vm, KEYS + WIDTH * capacity.max(4));
        let mut index = Value::EMPTY;
        if Self::capacity(entries) > LINEAR_LIMIT {
            let buckets = (Self::capacity(entries) * 3 / 2).next_power_of_two();
            index = vm
                .heap
                .allocate(Header::new(buckets as u32, Kind::Bytes as u8, 0, Scan::NOTHING), 8 + 4 * buckets)
                .into();
        }
        self.0.set_field(ENTRIES, entries);
        self.0.set_field(INDEX, index);
        let old = source.values().get(KEYS..KEYS + WIDTH * Self::used(source)).unwrap_or_default();
        let live = old.as_chunks::<WIDTH>().0.iter().filter(|entry| !entry[0].is_empty());
        entries.edit(0..KEYS + WIDTH * self.size(), |values| {
            (values[USED], values[FIRST]) = (self.size().into(), Value::int32(0));
            values[KEYS..].as_chunks_mut().0.iter_mut().zip(live).for_each(|(slot, entry)| *slot = *entry);
        });
        if let Some(buckets) = self.buckets() {
            (0..self.size()).for_each(|at| Self::index(buckets, Probe::new(Self::key_at(entries, at)).hash, at));
        }
    }

    #[inline(always)]
    fn next_live(entries: Store, from: usize) -> Option<usize> {
        (from..Self::used(entries)).find(|&position| !Self::key_at(entries, position).is_empty())
    }

    /// Goes through the keys and values, of which a set's are its keys. The table may change meanwhile.
    pub fn iter(self) -> Cursor<WIDTH> {
        Cursor { table: self, entries: Store::empty(), position: 0 }
    }
}

pub struct Cursor<const WIDTH: usize> {
    pub(super) table: Table<WIDTH>,
    /// The store that `position` counts in. It is the empty one before the first step.
    pub(super) entries: Store,
    pub(super) position: usize,
}

impl<const WIDTH: usize> Cursor<WIDTH> {
    fn catch_up(&mut self) {
        while let Some(next) = self.entries.values().get(FIRST).and_then(|&first| Store::from_value(first)) {
            let passed = 0..self.position.min(Table::<WIDTH>::used(self.entries));
            self.position = passed.filter(|&at| !Table::<WIDTH>::key_at(self.entries, at).is_empty()).count();
            self.entries = next;
        }
        self.entries = self.table.entries();
        self.position = self.position.max(self.entries.values().get(FIRST).map_or(0, |&first| count(first)));
    }
}

impl<const WIDTH: usize> Iterator for Cursor<WIDTH> {
    type Item = (Value, Value);

    #[inline]
    fn next(&mut self) -> Option<(Value, Value)> {
        if self.entries != self.table.entries() {
            self.catch_up();
        }
        let position = Table::<WIDTH>::next_live(self.entries, self.position)?;
        self.position = position + 1;
        let entry = &self.entries.values()[KEYS + WIDTH * position..][..WIDTH];
        Some((entry[0], entry[WIDTH - 1]))
    }
}
