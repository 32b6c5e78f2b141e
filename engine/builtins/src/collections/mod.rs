//! `Map`, `Set`, and everything that holds its contents weakly.

mod finalization;
mod keyed;
mod set_operations;
mod table;
mod weak;
mod weak_ref;

use tierup_vm::ops::IteratorRecord;
use tierup_vm::{Call, JsResult, Kind, Member, Object, Value, Vm, key};

pub use finalization::run_next_finalizer;
pub use table::{MapTable, SetTable, Table};
pub use weak_ref::clear_kept_objects;

pub(crate) static GLOBALS: [Member; 6] = [
    Member::intrinsic("Map", &keyed::MAP),
    Member::intrinsic("Set", &keyed::SET),
    Member::intrinsic("WeakMap", &weak::WEAK_MAP),
    Member::intrinsic("WeakSet", &weak::WEAK_SET),
    Member::intrinsic("WeakRef", &weak_ref::CONSTRUCTOR),
    Member::intrinsic("FinalizationRegistry", &finalization::CONSTRUCTOR),
];

/// The method that a constructor adds the items of its argument with, if it has an argument.
fn adder(vm: &mut Vm, call: &Call<'_>, collection: Object) -> JsResult<Option<Value>> {
    let name = if matches!(collection.kind(), Kind::Map | Kind::WeakMap) { key!(vm, "set") } else { key!(vm, "add") };
    (!call.arg(0).is_nullish()).then(|| collection.get(vm, name)?.require_callable(vm)).transpose()
}

fn add_all(vm: &mut Vm, collection: Object, adder: Value, iterable: Value) -> JsResult<()> {
    let this = collection.into();
    if matches!(collection.kind(), Kind::Map | Kind::WeakMap) {
        crate::object::for_each_entry(vm, iterable, |vm, key, value| vm.call(adder, this, &[key, value]).map(drop))
    } else {
        IteratorRecord::open(vm, iterable)?.for_each(vm, |vm, value| vm.call(adder, this, &[value]).map(drop))
    }
}
