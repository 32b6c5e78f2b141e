//! Whether the built-ins that a fast path stands in for are still in their places.

use tierup_vm::{Accessor, Intrinsic, Value, Vm, Watchpoint, key};

/// Whether a value is the function that `owner` declares under `name`.
pub(crate) fn is_builtin(function: Option<Value>, owner: &Intrinsic, name: &str) -> bool {
    function.and_then(|function| function.as_object()?.builtin_name()) == Some((owner.name, name))
}

/// Whether `holder[name]` is the method or getter that it declares or inherits, and stays so while `watchpoint` holds.
fn gives_original(
    vm: &mut Vm,
    holder: &'static Intrinsic,
    owner: &Intrinsic,
    name: &'static str,
    watchpoint: &Watchpoint,
) -> bool {
    let found = vm.intrinsic(holder).watch_constant(vm, vm.key_for(name), watchpoint);
    let accessor = found.and_then(Accessor::from_value);
    let function = accessor.map(Accessor::getter).or(found);
    let native = function.and_then(|function| function.as_object()?.native());
    is_builtin(function, owner, name) && native.is_some_and(|native| native.prefix.is_empty() == accessor.is_none())
}

pub(crate) fn is_original(vm: &mut Vm, owner: &'static Intrinsic, name: &'static str, watchpoint: &Watchpoint) -> bool {
    gives_original(vm, owner, owner, name, watchpoint)
}

/// Whether the species of `prototype`'s plain instances is `constructor`, by the getter that `owner` declares.
pub(crate) fn keeps_species(
    vm: &mut Vm,
    prototype: &'static Intrinsic,
    constructor: &'static Intrinsic,
    owner: &Intrinsic,
    watchpoint: &Watchpoint,
) -> bool {
    let found = vm.intrinsic(prototype).watch_constant(vm, key!(vm, "constructor"), watchpoint);
    found == Some(vm.intrinsic(constructor).into()) && gives_original(vm, constructor, owner, "@@species", watchpoint)
}
