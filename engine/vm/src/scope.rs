//! Heap scopes, which hold the variables that closures capture.

use tierup_heap::{CellPtr, Header, Scan};

use crate::store::store_in;
use crate::value::cell_wrapper;
use crate::{Kind, Value, Vm};

/// A cell with a parent and slots. Its header's tag is the number of slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Scope(pub(crate) CellPtr);
cell_wrapper!(Scope);

impl Scope {
    pub const PARENT_OFFSET: usize = 8;
    pub const SLOTS_OFFSET: usize = 16;

    pub const fn header(size: u32) -> Header {
        Header::new(size, Kind::Scope as u8, 0, Scan::words_from(1))
    }

    /// A scope whose first `undefined` slots hold `undefined`, and whose others are empty.
    #[inline(always)]
    pub fn new(vm: &Vm, parent: Value, size: u32, undefined: u32) -> Scope {
        let scope = Scope(vm.heap.allocate(Scope::header(size), Self::SLOTS_OFFSET + size as usize * 8));
        // SAFETY: the cell is fresh and has room for these words.
        unsafe {
            scope.0.as_ptr::<Value>().add(1).write(parent);
            // Volatile keeps this short loop from being unrolled and vectorized.
            (0..undefined.min(size)).for_each(|slot| scope.slot(slot).write_volatile(Value::UNDEFINED));
        }
        scope
    }

    pub fn from_value(value: Value) -> Option<Scope> {
        value.as_cell().filter(|cell| cell.kind() == Kind::Scope as u8).map(Scope)
    }

    pub fn duplicate(self, vm: &Vm) -> Scope {
        let copy = Scope::new(vm, self.parent(), self.size(), 0);
        // SAFETY: the scopes have the same size, and the copy is young.
        unsafe { copy.slot(0).copy_from_nonoverlapping(self.slot(0), self.size() as usize) };
        copy
    }

    #[inline(always)]
    pub fn size(self) -> u32 {
        self.0.tag()
    }

    /// The enclosing scope, or `undefined`.
    #[inline(always)]
    pub fn parent(self) -> Value {
        // SAFETY: every scope has a parent word.
        unsafe { *self.0.as_ptr::<Value>().add(1) }
    }

    #[inline(always)]
    pub(crate) fn slot(self, slot: u32) -> *mut Value {
        (self.0.address() + Self::SLOTS_OFFSET + slot as usize * 8) as *mut Value
    }

    #[inline]
    pub fn get(self, slot: u32) -> Value {
        assert!(slot < self.size());
        // SAFETY: the slot is in bounds.
        unsafe { *self.slot(slot) }
    }

    #[inline]
    pub fn set(self, slot: u32, value: Value) {
        assert!(slot < self.size());
        // SAFETY: the slot is in bounds.
        unsafe { store_in(self.0, self.slot(slot), value) }
    }
}
