//! `Object`.
//!
//! <https://tc39.es/ecma262/#sec-object-objects>

mod enumerate;
mod integrity;
mod prototype;

use tierup_vm::ops::{self, IteratorRecord};
use tierup_vm::{Call, Descriptor, Intrinsic, JsResult, Kind, List, Member, Object, PropertyKey, Value, Vm};

pub(crate) use enumerate::{Keys, enumerable_keys, for_each_enumerable, is_described_by_shape, own_keys_array};
use integrity::Level;
pub use prototype::PROTOTYPE;
pub(crate) use prototype::tagged_string;

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Object", &CONSTRUCTOR)];

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Object",
    1,
    construct,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("assign", 2, enumerate::assign),
        Member::method("getOwnPropertyDescriptor", 2, |vm, call| {
            let (object, key) = (call.arg(0).to_object(vm)?, call.arg(1).to_property_key(vm)?);
            describe_property(vm, object, key)
        }),
        Member::method("getOwnPropertyDescriptors", 1, get_own_property_descriptors),
        Member::method("getOwnPropertyNames", 1, |vm, call| {
            let object = call.arg(0).to_object(vm)?;
            own_keys_array(vm, object, |key| key.as_symbol().is_none())
        }),
        Member::method("getOwnPropertySymbols", 1, |vm, call| {
            let object = call.arg(0).to_object(vm)?;
            own_keys_array(vm, object, |key| key.as_symbol().is_some())
        }),
        Member::method("hasOwn", 2, |vm, call| {
            let (object, key) = (call.arg(0).to_object(vm)?, call.arg(1).to_property_key(vm)?);
            Ok(object.has_own_property(vm, key)?.into())
        }),
        Member::method("is", 2, |_, call| Ok(ops::same_value(call.arg(0), call.arg(1)).into())),
        Member::method("preventExtensions", 1, |vm, call| integrity::restrict(vm, call.arg(0), Level::Closed)),
        Member::method("seal", 1, |vm, call| integrity::restrict(vm, call.arg(0), Level::Sealed)),
        Member::method("create", 2, create),
        Member::method("defineProperties", 2, |vm, call| {
            let object = call.object_arg(vm, 0)?;
            define_properties(vm, object, call.arg(1))
        }),
        Member::method("defineProperty", 3, define_property),
        Member::method("freeze", 1, |vm, call| integrity::restrict(vm, call.arg(0), Level::Frozen)),
        Member::method("getPrototypeOf", 1, |vm, call| prototype_of(vm, call.arg(0))),
        Member::method("setPrototypeOf", 2, set_prototype_of),
        Member::method("isExtensible", 1, |vm, call| Ok((!integrity::test(vm, call.arg(0), Level::Closed)?).into())),
        Member::method("isFrozen", 1, |vm, call| Ok(integrity::test(vm, call.arg(0), Level::Frozen)?.into())),
        Member::method("isSealed", 1, |vm, call| Ok(integrity::test(vm, call.arg(0), Level::Sealed)?.into())),
        Member::method("keys", 1, enumerate::keys),
        Member::method("entries", 1, enumerate::entries),
        Member::method("fromEntries", 1, from_entries),
        Member::method("values", 1, enumerate::values),
        Member::method("groupBy", 2, group_by),
    ],
);

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = match call.new_target {
        Some(target) if target != call.callee => {
            vm.create_from_constructor(Some(target), &PROTOTYPE, Kind::Object, &[])?
        }
        _ if call.arg(0).is_nullish() => Object::new(vm),
        _ => call.arg(0).to_object(vm)?,
    };
    Ok(object.into())
}

/// An empty object with no prototype.
pub(crate) fn new_bare(vm: &Vm) -> Object {
    Object::from_shape(vm, tierup_vm::Shape::root(vm, Kind::Object, None, Object::DEFAULT_CAPACITY))
}

pub(crate) fn to_prototype(vm: &mut Vm, value: Value) -> JsResult<Option<Object>> {
    match value.is_object() || value.is_null() {
        true => Ok(value.as_object()),
        false => Err(vm.type_error(format!("Object prototype may only be an Object or null: {value}"))),
    }
}

pub(crate) fn prototype_of(vm: &mut Vm, value: Value) -> JsResult<Value> {
    Ok(value.to_object(vm)?.get_prototype_of(vm)?.map_or(Value::NULL, Value::from))
}

/// An own property's descriptor as an object, or `undefined`.
pub(crate) fn describe_property(vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<Value> {
    let property = object.get_own_property(vm, key)?;
    Ok(property.map_or(Value::UNDEFINED, |property| Descriptor::from(property).to_object(vm).into()))
}

fn create(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = match to_prototype(vm, call.arg(0))? {
        None => new_bare(vm),
        prototype => Object::with_prototype(vm, Kind::Object, prototype, &[]),
    };
    if call.arg(1).is_undefined() { Ok(object.into()) } else { define_properties(vm, object, call.arg(1)) }
}

fn define_property(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, key) = (call.object_arg(vm, 0)?, call.arg(1).to_property_key(vm)?);
    let descriptor = Descriptor::from_value(vm, call.arg(2))?;
    object.define_or_throw(vm, key, descriptor)?;
    Ok(object.into())
}

/// <https://tc39.es/ecma262/#sec-objectdefineproperties>
fn define_properties(vm: &mut Vm, object: Object, properties: Value) -> JsResult<Value> {
    let properties = properties.to_object(vm)?;
    // The collector cannot see into the vector, so the list holds the same values.
    let (mut descriptors, mut reachable, _still) = (Vec::new(), List::new(), vm.heap.hold_still());
    for_each_enumerable(vm, properties, Keys::All, |vm, key, value| {
        let descriptor = Descriptor::from_value(vm, value)?;
        let parts = [Some(key.raw()), descriptor.value, descriptor.get, descriptor.set];
        parts.into_iter().flatten().for_each(|part| reachable.push(vm, part));
        descriptors.push((key, descriptor));
        Ok(())
    })?;
    descriptors.into_iter().try_for_each(|(key, descriptor)| object.define_or_throw(vm, key, descriptor))?;
    tierup_vm::keep_alive(reachable.into_store());
    Ok(object.into())
}

fn get_own_property_descriptors(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, result) = (call.arg(0).to_object(vm)?, Object::new(vm));
    for key in object.own_keys(vm)?.iter().map(|&raw| PropertyKey::from_raw(raw)) {
        let descriptor = describe_property(vm, object, key)?;
        if !descriptor.is_undefined() {
            result.create_data_property(vm, key, descriptor)?;
        }
    }
    Ok(result.into())
}

fn set_prototype_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if call.arg(0).is_nullish() {
        return Err(vm.type_error("Object.setPrototypeOf called on null or undefined"));
    }
    let prototype = to_prototype(vm, call.arg(1))?;
    match call.arg(0).as_object() {
        Some(object) if !object.set_prototype_of(vm, prototype)? => {
            Err(vm.type_error(match object.shape().extensible {
                true => "Cannot set the prototype: it would form a cycle, or the object refuses",
                false => "Cannot set the prototype of an object that is not extensible",
            }))
        }
        _ => Ok(call.arg(0)),
    }
}

/// <https://tc39.es/ecma262/#sec-add-entries-from-iterable>
pub(crate) fn for_each_entry(
    vm: &mut Vm,
    iterable: Value,
    mut add: impl FnMut(&mut Vm, Value, Value) -> JsResult<()>,
) -> JsResult<()> {
    IteratorRecord::open(vm, iterable)?.for_each(vm, |vm, item| {
        let entry =
            item.as_object().ok_or_else(|| vm.type_error(format!("Iterator value {item} is not an entry object")))?;
        let (key, value) = (entry.get_index(vm, 0)?, entry.get_index(vm, 1)?);
        add(vm, key, value)
    })
}

/// Defines a plain property on a fresh ordinary object that is used as a map.
pub(crate) fn put_computed(vm: &Vm, object: Object, key: PropertyKey, value: Value) {
    match key.as_index().is_none() && object.shape().find(key).is_none() {
        true => object.add_computed_property(vm, key, value),
        false => object.put(vm, key, value, tierup_vm::Attributes::PLAIN),
    }
}

fn from_entries(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = Object::new(vm);
    for_each_entry(vm, call.arg(0), |vm, key, value| {
        key.to_property_key(vm).map(|key| put_computed(vm, object, key, value))
    })?;
    Ok(object.into())
}

/// <https://tc39.es/ecma262/#sec-groupby>. `group_for` finds or makes the array for a key.
pub(crate) fn group(
    vm: &mut Vm,
    call: &Call<'_>,
    mut group_for: impl FnMut(&mut Vm, Value) -> JsResult<Value>,
) -> JsResult<()> {
    let callback = call.function_arg(vm, 1)?;
    let mut index = 0_u64;
    IteratorRecord::open(vm, call.arg(0))?.for_each(vm, |vm, value| {
        let key = vm.call(callback, Value::UNDEFINED, &[value, index.into()])?;
        index += 1;
        group_for(vm, key)?.to_object(vm)?.append(vm, value)
    })
}

fn group_by(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let groups = new_bare(vm);
    group(vm, call, |vm, key| {
        let key = key.to_property_key(vm)?;
        Ok(groups.ordinary_get_own_property(vm, key).map(|property| property.value).unwrap_or_else(|| {
            let members = Object::new_array(vm, &[]).into();
            put_computed(vm, groups, key, members);
            members
        }))
    })?;
    Ok(groups.into())
}
