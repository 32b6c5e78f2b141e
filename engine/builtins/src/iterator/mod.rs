//! `Iterator` and its helpers.
//!
//! <https://tc39.es/ecma262/#sec-iterator-objects>

mod adapters;
mod concat;
mod consumers;
mod helper;
mod zip;

use tierup_vm::ops::{self, IteratorRecord};
use tierup_vm::{Call, Gc, Intrinsic, JsResult, Kind, Member, Object, PropertyKey, StepFn, Value, Vm, key};

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Iterator", &CONSTRUCTOR)];

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Iterator",
    0,
    construct,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("from", 1, from),
        Member::method("concat", 0, concat::concat),
        Member::method("zip", 1, zip::zip),
        Member::method("zipKeyed", 1, zip::zip_keyed),
    ],
);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "Iterator.prototype",
    &[
        Member::accessor(
            "constructor",
            |vm, _| Ok(vm.intrinsic(&CONSTRUCTOR).into()),
            |vm, call| set_own(vm, call, key!(vm, "constructor")),
        ),
        Member::method("reduce", 1, consumers::reduce),
        Member::method("toArray", 0, consumers::to_array),
        Member::method("forEach", 1, consumers::for_each),
        Member::method("some", 1, |vm, call| Ok(consumers::first_giving(vm, call, true)?.is_some().into())),
        Member::method("every", 1, |vm, call| Ok(consumers::first_giving(vm, call, false)?.is_none().into())),
        Member::method("find", 1, |vm, call| Ok(consumers::first_giving(vm, call, true)?.unwrap_or_default())),
        Member::method("includes", 1, consumers::includes),
        Member::method("join", 1, consumers::join),
        Member::method("map", 1, adapters::map),
        Member::method("filter", 1, adapters::filter),
        Member::method("take", 1, adapters::take),
        Member::method("drop", 1, adapters::drop),
        Member::method("flatMap", 1, adapters::flat_map),
        Member::method("chunks", 1, adapters::chunks),
        Member::method("windows", 1, adapters::windows),
        Member::method("@@iterator", 0, |_, call| Ok(call.this)),
        Member::method("@@dispose", 0, |vm, call| call_return(vm, call.this).map(|_| Value::UNDEFINED)),
        Member::accessor(
            "@@toStringTag",
            |vm, _| Ok(key!(vm, "Iterator").raw()),
            |vm, call| set_own(vm, call, key!(vm, "@@toStringTag")),
        ),
    ],
);

/// What `Iterator.from` makes of an iterator that does not inherit the helpers.
static WRAPPER_PROTOTYPE: Intrinsic = Intrinsic::object(
    "WrapForValidIteratorPrototype",
    &[
        Member::method("next", 0, |vm, call| {
            wrapped(vm, call).and_then(|inner| vm.call(inner.next, inner.iterator, &[]))
        }),
        Member::method("return", 0, |vm, call| {
            let iterator = wrapped(vm, call)?.iterator;
            Ok(call_return(vm, iterator)?.unwrap_or_else(|| vm.iterator_result(Value::UNDEFINED, true)))
        }),
    ],
)
.inherits(&PROTOTYPE);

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

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if call.expect_new(vm)? == call.callee {
        return Err(vm.type_error("Abstract class Iterator not directly constructable"));
    }
    Ok(vm.create_from_constructor(call.new_target, &PROTOTYPE, Kind::Object, &[])?.into())
}

/// <https://tc39.es/ecma262/#sec-SetterThatIgnoresPrototypeProperties>
fn set_own(vm: &mut Vm, call: &Call<'_>, key: PropertyKey) -> JsResult<Value> {
    match call.object_receiver(vm)? {
        home if home == vm.intrinsic(&PROTOTYPE) => return Err(vm.type_error(format!("Cannot assign to '{key}'"))),
        object if object.has_own_property(vm, key)? => object.set(vm, key, call.arg(0))?,
        object => object.create_data_property_or_throw(vm, key, call.arg(0))?,
    }
    Ok(Value::UNDEFINED)
}

fn call_return(vm: &mut Vm, iterator: Value) -> JsResult<Option<Value>> {
    iterator.get_method(vm, key!(vm, "return"))?.map(|method| vm.call(method, iterator, &[])).transpose()
}

/// <https://tc39.es/ecma262/#sec-getiteratorflattenable>
fn open_flattenable(vm: &mut Vm, value: Value, allow_strings: bool) -> JsResult<IteratorRecord> {
    if !(value.is_object() || allow_strings && value.is_string()) {
        return Err(vm.type_error(format!("{value} is not an iterable object")));
    }
    match (value.get_method(vm, key!(vm, "@@iterator"))?, value.as_object()) {
        (Some(method), _) => IteratorRecord::from_method(vm, value, method),
        (None, Some(iterator)) => IteratorRecord::direct(vm, iterator),
        (None, None) => Err(vm.type_error(format!("{value} is not iterable"))),
    }
}

/// The start of each helper: `this` as an iterator, and what `validate` makes of the arguments. If that throws, the
/// iterator is closed.
fn open_this<T>(
    vm: &mut Vm,
    call: &Call<'_>,
    validate: impl FnOnce(&mut Vm) -> JsResult<T>,
) -> JsResult<(IteratorRecord, T)> {
    let iterator = call.object_receiver(vm)?;
    let arguments = validate(vm);
    let arguments = or_close(vm, IteratorRecord { iterator: call.this, next: Value::UNDEFINED }, arguments)?;
    Ok((IteratorRecord::direct(vm, iterator)?, arguments))
}

/// IfAbruptCloseIterator
#[inline]
fn or_close<T>(vm: &mut Vm, source: IteratorRecord, result: JsResult<T>) -> JsResult<T> {
    result.or_else(|throw| source.close(vm, Err(throw)))
}

/// A number of items to pass over, from 0 to 2^53 - 1, or infinity as the largest integer.
fn to_count(vm: &mut Vm, number: f64) -> JsResult<u64> {
    match number == f64::INFINITY || number > -1.0 && number < 9_007_199_254_740_992.0 {
        true => Ok(number as u64),
        false => Err(vm.range_error(format!("{} must be a positive safe integer", Value::number(number)))),
    }
}

fn from(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let record = open_flattenable(vm, call.arg(0), true)?;
    let constructor = vm.intrinsic(&CONSTRUCTOR);
    if ops::ordinary_has_instance(vm, constructor.into(), record.iterator)? {
        return Ok(record.iterator);
    }
    let prototype = vm.intrinsic(&WRAPPER_PROTOTYPE);
    Ok(Object::new_host(vm, Some(prototype), Wrapped(record)).into())
}

struct Wrapped(IteratorRecord);
tierup_vm::trace_fields!(Wrapped { 0 });

fn wrapped(vm: &mut Vm, call: &Call<'_>) -> JsResult<IteratorRecord> {
    let wrapper: Option<Gc<Wrapped>> = call.this.as_object().and_then(Object::host_data);
    wrapper.map(|wrapper| wrapper.0).ok_or_else(|| call.wrong_receiver(vm))
}
