//! Arrays of values in the heap: the fixed [`Store`] behind properties and elements, and the growable [`List`] that
//! Rust code uses wherever it would use a `Vec<Value>`, which the collector could not see.

use std::ops::{Deref, Range};

use tierup_heap::{CellPtr, Header, Scan, Trace, Tracer, rounded_size};

use crate::value::cell_wrapper;
use crate::{Kind, Value, Vm};

/// A cell of values, all empty at first. Its header's tag is its capacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Store(pub(crate) CellPtr);
cell_wrapper!(Store);

static EMPTY_STORE: Header = Store::header(0);

impl Store {
    pub const CAPACITY_OFFSET: usize = Header::TAG_OFFSET;
    pub const VALUES_OFFSET: usize = 8;

    pub const fn header(capacity: u32) -> Header {
        Header::new(capacity, Kind::Store as u8, 0, Scan::words_from(1))
    }

    /// The one store with no capacity. It is outside the heap.
    #[inline(always)]
    pub fn empty() -> Store {
        // SAFETY: nothing writes to a store with no capacity, and the collector ignores addresses outside the heap.
        Store(unsafe { CellPtr::from_address(&raw const EMPTY_STORE as usize) })
    }

    /// A store with at least the given capacity.
    #[inline]
    pub fn new(vm: &Vm, capacity: usize) -> Store {
        if capacity == 0 {
            return Store::empty();
        }
        let size = rounded_size(Self::VALUES_OFFSET + capacity * 8);
        Store(vm.heap.allocate(Store::header((size / 8 - 1) as u32), size))
    }

    /// A store with at least the given capacity that starts with `values`.
    #[inline]
    pub fn with_values(vm: &Vm, values: &[Value], capacity: usize) -> Store {
        let store = Store::new(vm, capacity.max(values.len()));
        // SAFETY: the store is large enough, and young, so it needs no barrier.
        unsafe { store.as_ptr().copy_from_nonoverlapping(values.as_ptr(), values.len()) };
        store
    }

    #[inline(always)]
    pub fn from_value(value: Value) -> Option<Store> {
        value.as_cell().filter(|cell| cell.kind() == Kind::Store as u8).map(Store)
    }

    #[inline(always)]
    pub fn capacity(self) -> usize {
        self.0.tag() as usize
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *mut Value {
        (self.0.address() + Self::VALUES_OFFSET) as *mut Value
    }

    /// All the values. Do not keep the slice across anything that could write to the store.
    #[inline(always)]
    pub fn values<'a>(self) -> &'a [Value] {
        // SAFETY: the slice points into the cell, which keeps it alive.
        unsafe { std::slice::from_raw_parts(self.as_ptr(), self.capacity()) }
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        self.values()[index]
    }

    #[inline(always)]
    pub fn set(self, index: usize, value: Value) {
        assert!(index < self.capacity());
        // SAFETY: the index is in bounds.
        unsafe { store_in(self.0, self.as_ptr().add(index), value) };
    }

    /// Puts `count` empty values before the `length` in use. Like `drop_front`, it takes constant time on average
    /// in a large store, and the result replaces this store.
    pub fn grow_front(self, vm: &Vm, count: usize, length: usize) -> Store {
        let whole = self.0.whole().map(Store);
        if let Some(whole) = whole.filter(|whole| whole.0.address() + 8 * count < self.0.address()) {
            let (offset, header) =
                (self.0.address() - whole.0.address(), Store::header((self.capacity() + count) as u32));
            // SAFETY: the words before a suffix are unused, and its old header is emptied with them.
            let grown = Store(unsafe { whole.0.suffix(offset - 8 * count, header) }.expect("the cell is large"));
            grown.edit(0..count, |values| values.fill(Value::EMPTY));
            return grown;
        }
        let is_large = 8 * length > tierup_heap::MAX_SMALL_SIZE;
        let spare = if is_large { length / 2 } else { 0 };
        let is_roomy = !is_large && count + length <= self.capacity();
        let store = if is_roomy { self } else { Store::new(vm, spare + count + length + length / 2) };
        // SAFETY: both stores have these values, and `copy_from` allows an overlap.
        store.edit(0..spare + count + length, |values| unsafe {
            values.as_mut_ptr().add(spare + count).copy_from(self.as_ptr(), length);
            values[spare..spare + count].fill(Value::EMPTY);
        });
        store.drop_front(spare, spare + count + length)
    }

    /// Removes the first `count` of the `length` values in use, in a time that does not grow with a large store. The
    /// result replaces this store.
    pub fn drop_front(self, count: usize, length: usize) -> Store {
        if count == 0 {
            return self;
        }
        self.edit(0..count, |values| values.fill(Value::EMPTY));
        // SAFETY: the new header takes the place of the last value that goes.
        let suffix = unsafe { self.0.suffix(8 * count, Store::header((self.capacity() - count) as u32)) };
        suffix.map(Store).unwrap_or_else(|| {
            self.edit(0..length, |values| {
                values.copy_within(count.., 0);
                values[length - count..].fill(Value::EMPTY);
            });
            self
        })
    }

    /// Changes a range of values in bulk. `change` must not allocate in the heap.
    #[inline]
    pub fn edit<R>(self, range: Range<usize>, change: impl FnOnce(&mut [Value]) -> R) -> R {
        // SAFETY: no other slice of the store is in use, by the rule of `values`.
        let values = &mut unsafe { std::slice::from_raw_parts_mut(self.as_ptr(), self.capacity()) }[range];
        let result = change(values);
        let slots = values.as_ptr_range();
        self.0.write_barrier_range(slots.start as usize..slots.end as usize);
        result
    }
}

/// Stores a value with the write barrier.
///
/// # Safety
/// `slot` is a word of `cell`.
#[inline(always)]
pub(crate) unsafe fn store_in(cell: CellPtr, slot: *mut Value, value: Value) {
    // SAFETY: the caller's promise.
    unsafe { slot.write(value) };
    if value.is_cell() {
        cell.write_barrier_at(slot as usize);
    }
}

/// A growable list of values. It is safe on the stack, and in anything that traces it.
pub struct List {
    store: Store,
    length: usize,
}

impl List {
    #[inline]
    pub fn new() -> List {
        List { store: Store::empty(), length: 0 }
    }

    #[inline]
    pub fn with_capacity(vm: &Vm, capacity: usize) -> List {
        List { store: Store::new(vm, capacity), length: 0 }
    }

    pub fn from_slice(vm: &Vm, values: &[Value]) -> List {
        List { store: Store::with_values(vm, values, 0), length: values.len() }
    }

    #[inline]
    pub fn push(&mut self, vm: &Vm, value: impl Into<Value>) {
        let value = value.into();
        if self.length == self.store.capacity() {
            self.store = Store::with_values(vm, self, (2 * self.length).max(7));
        }
        self.store.set(self.length, value);
        self.length += 1;
    }

    pub fn extend(&mut self, vm: &Vm, values: &[Value]) {
        values.iter().for_each(|&value| self.push(vm, value));
    }

    pub fn pop(&mut self) -> Option<Value> {
        let last = *self.last()?;
        self.truncate(self.length - 1);
        Some(last)
    }

    pub fn truncate(&mut self, length: usize) {
        if length < self.length {
            self.store.edit(length..self.length, |values| values.fill(Value::EMPTY));
            self.length = length;
        }
    }

    #[inline]
    pub fn set(&mut self, index: usize, value: Value) {
        assert!(index < self.length);
        self.store.set(index, value);
    }

    /// Changes the values in bulk. `change` must not allocate in the heap.
    pub fn edit<R>(&mut self, change: impl FnOnce(&mut [Value]) -> R) -> R {
        self.store.edit(0..self.length, change)
    }

    /// The store behind the list, whose values past the list's length are empty.
    pub fn into_store(self) -> Store {
        self.store
    }
}

impl Default for List {
    fn default() -> List {
        List::new()
    }
}

impl Deref for List {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        // SAFETY: the length never passes the capacity.
        unsafe { std::slice::from_raw_parts(self.store.as_ptr(), self.length) }
    }
}

impl Trace for List {
    fn trace(&self, tracer: &mut Tracer) {
        self.store.trace(tracer);
        // The owner may have given the values' addresses to compiled code.
        if tracer.is_pinning() {
            self[..].trace(tracer);
        }
    }
}
