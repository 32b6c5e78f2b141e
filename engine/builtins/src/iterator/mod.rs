//! `Iterator`.

use tierup_vm::{Call, Intrinsic, JsResult, Kind, Member, Object, StepFn, Value, Vm};

pub(crate) static GLOBALS: [Member; 0] = [];
pub static PROTOTYPE: Intrinsic =
    Intrinsic::object("Iterator.prototype", &[Member::method("@@iterator", 0, |_, call| Ok(call.this))]);

/// The `next` method of a built-in iterator, given how it steps.
#[inline]
pub fn step_result(vm: &mut Vm, call: &Call<'_>, step: StepFn) -> JsResult<Value> {
    let value = step(vm, call.this)?;
    Ok(vm.iterator_result(value.unwrap_or_default(), value.is_none()))
}

/// The receiver of a built-in iterator's `next`.
#[inline]
pub fn of_kind(vm: &mut Vm, this: Value, kind: Kind) -> JsResult<Object> {
    this.as_kind(kind).ok_or_else(|| vm.type_error(format!("next method called on incompatible receiver {this}")))
}
