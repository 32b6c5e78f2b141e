//! The Rust functions that compiled code calls, on values rather than frames. Each is a thin door to the VM's own
//! operation. One that can throw returns the exception sentinel, and needs the top frame's site to be up to date.

use tierup_backend::helper_table;
use tierup_heap::remember_slot;
use tierup_vm::{Store, Value, Vm};

helper_table! {
    pub struct Helpers;

    /// A cell whose header the caller replaces at once.
    fn allocate(vm: &mut Vm, size: usize) -> Value { vm.heap.allocate(Store::header(0), size).into() }
    fn remember(cell: Value, slot: usize) { cell.as_cell().into_iter().for_each(|cell| remember_slot(cell, slot)) }
    fn serve_limit(vm: &mut Vm) -> Value { Value::from_result(vm.serve_limit().map(|()| Value::UNDEFINED)) }
    fn float_remainder(lhs: f64, rhs: f64) -> f64 { tierup_vm::ops::remainder(lhs, rhs) }
    fn to_boolean(value: Value) -> bool { value.to_boolean() }
}
