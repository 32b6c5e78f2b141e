//! The `Array` constructor, `Array.from`, `Array.fromAsync` and `Array.of`.

use tierup_vm::ops::{self, IteratorRecord};
use tierup_vm::{Call, Intrinsic, JsResult, Kind, Member, Object, PerRealm, Store, Value, Vm, key};

use super::{CONSTRUCTOR, PROTOTYPE, like};

pub(super) fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let subclass = call.new_target.filter(|&target| target != call.callee);
    let prototype = subclass.map(|_| vm.prototype_from_constructor(subclass, &PROTOTYPE)).transpose()?;
    let (values, length) = match call.arg(0).as_number().filter(|_| call.args.len() == 1) {
        Some(length) if f64::from(length as u32) == length => (&[][..], length as u32),
        Some(_) => return Err(vm.range_error("Invalid array length")),
        None => (call.args, call.args.len() as u32),
    };
    let array = match prototype {
        None if values.is_empty() => like::create(vm, length.into())?,
        None => Object::new_array(vm, values),
        Some(_) => {
            let array = Object::with_prototype(vm, Kind::Array, prototype, &[]);
            array.set_elements(Store::with_values(vm, values, 0));
            array.resize_array(vm, length);
            array
        }
    };
    Ok(array.into())
}

/// `this`, if it is a constructor other than `Array`.
fn custom_constructor(vm: &mut Vm, this: Value) -> Option<Object> {
    this.as_object().filter(|&this| this != vm.intrinsic(&CONSTRUCTOR) && this.is_constructor())
}

fn create_with(vm: &mut Vm, constructor: Option<Object>, length: Option<u64>) -> JsResult<Object> {
    match constructor {
        Some(constructor) => vm.construct(constructor, length.map(Value::from).as_slice(), None),
        None => like::create(vm, length.unwrap_or(0)),
    }
}

pub(super) fn from(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (items, constructor) = (call.arg(0), custom_constructor(vm, call.this));
    let mapper = (!call.arg(1).is_undefined()).then(|| call.function_arg(vm, 1)).transpose()?;
    let is_fast = constructor.is_none() && ops::is_fast_iterable(vm, items);
    if let Some(values) = items.as_object().filter(|_| is_fast && mapper.is_none()).and_then(like::packed_values) {
        return Ok(Object::new_array(vm, values).into());
    }

    let mut length = 0_u64;
    let mut add = |vm: &mut Vm, array: Object, value: Value| {
        let value = mapper.map_or(Ok(value), |mapper| vm.call(mapper, call.arg(2), &[value, length.into()]))?;
        length += 1;
        like::define(vm, array, length - 1, value)
    };
    let array;
    if let Some(method) = items.get_method(vm, key!(vm, "@@iterator"))? {
        array = create_with(vm, constructor, None)?;
        let iterator =
            if is_fast { IteratorRecord::open(vm, items) } else { IteratorRecord::from_method(vm, items, method) };
        iterator?.for_each(vm, |vm, value| add(vm, array, value))?;
    } else {
        let source = items.to_object(vm)?;
        let count = source.length_of_array_like(vm)?;
        array = create_with(vm, constructor, Some(count))?;
        (0..count).try_for_each(|index| like::get(vm, source, index).and_then(|value| add(vm, array, value)))?;
    }
    like::set_length(vm, array, length)
}

pub(super) fn of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (constructor, length) = (custom_constructor(vm, call.this), call.args.len() as u64);
    let array = create_with(vm, constructor, Some(length))?;
    call.args.iter().zip(0..).try_for_each(|(&value, index)| like::define(vm, array, index, value))?;
    like::set_length(vm, array, length)
}

/// The steps that `from_async.js` cannot take by itself.
static FROM_ASYNC_STEPS: Intrinsic = Intrinsic::object(
    "Array.fromAsync",
    &[
        Member::method("call", 0, |vm, call| vm.call(call.arg(0), call.arg(1), call.rest(2))),
        Member::method("create", 0, |vm, call| {
            let constructor = custom_constructor(vm, call.arg(0));
            Ok(create_with(vm, constructor, call.arg(1).as_number().map(|length| length as u64))?.into())
        }),
        Member::method("define", 0, |vm, call| {
            let (array, index) = (call.object_arg(vm, 0)?, call.arg(1).to_length(vm)?);
            like::define(vm, array, index, call.arg(2)).map(|()| Value::UNDEFINED)
        }),
        Member::method("finish", 0, |vm, call| {
            let (array, length) = (call.object_arg(vm, 0)?, call.arg(1).to_length(vm)?);
            like::set_length(vm, array, length)
        }),
        Member::method("lengthOf", 0, |vm, call| Ok(call.arg(0).to_object(vm)?.length_of_array_like(vm)?.into())),
        Member::method("method", 0, |vm, call| {
            let key = call.arg(1).to_property_key(vm)?;
            Ok(call.arg(0).get_method(vm, key)?.unwrap_or_default())
        }),
    ],
);

/// The compiled `from_async.js`, once it has been needed.
static FROM_ASYNC: PerRealm = PerRealm::new(|vm| Store::new(vm, 1).into());

pub(super) fn from_async(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let cache = Store::from_value(vm.per_realm(&FROM_ASYNC)).expect("the definition makes a store");
    if cache.get(0).is_empty() {
        cache.set(0, crate::script::instantiate(vm, include_str!("from_async.js"))?);
    }
    let symbols = Object::new_array(vm, &[key!(vm, "@@asyncIterator").raw(), key!(vm, "@@iterator").raw()]).into();
    let steps = vm.intrinsic(&FROM_ASYNC_STEPS).into();
    vm.call(cache.get(0), Value::UNDEFINED, &[call.this, call.arg(0), call.arg(1), call.arg(2), symbols, steps])
}
