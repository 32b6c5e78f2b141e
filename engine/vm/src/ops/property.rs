//! Property access on any value, without a cache.

use crate::{Attributes, JsResult, Kind, Object, ObjectFlags, PropertyKey, Value, Vm, key};

/// The first object from `object` on that has a name, with its slot and attributes. Gives `Err` at an object that has
/// its own way of answering.
#[inline(always)]
fn find_name(mut object: Object, key: PropertyKey) -> Result<Option<(Object, usize, Attributes)>, ()> {
    while !object.kind().is_exotic() {
        let shape = object.shape();
        match (shape.find(key), shape.prototype) {
            (Some((slot, attributes)), _) => return Ok(Some((object, slot, attributes))),
            (None, Some(prototype)) => object = prototype,
            (None, None) => return Ok(None),
        }
    }
    Err(())
}

#[inline]
pub fn get_property(vm: &mut Vm, target: Value, key: PropertyKey) -> JsResult<Value> {
    match target.as_object().filter(|_| key.as_index().is_none()).map(|object| find_name(object, key)) {
        Some(Ok(None)) => Ok(Value::UNDEFINED),
        Some(Ok(Some((holder, slot, attributes)))) if !attributes.contains(Attributes::ACCESSOR) => {
            Ok(holder.slot_value(vm, slot, attributes))
        }
        _ => target.get(vm, key),
    }
}

pub fn get_element(vm: &mut Vm, target: Value, key: Value) -> JsResult<Value> {
    // A missing base is reported before an object used as the key is converted.
    let key = if target.is_nullish() && key.is_object() { key!(vm, "#<Object>") } else { key.to_property_key(vm)? };
    get_property(vm, target, key)
}

/// Assigns where the outcome is plain to see. Says whether it was.
#[inline]
fn try_plain_set(vm: &mut Vm, object: Object, key: PropertyKey, value: Value) -> bool {
    if key.as_index().is_some() {
        let is_plain = (object.flags() - ObjectFlags::ODD_PROTOTYPE).is_empty() && !object.kind().is_exotic();
        return (is_plain && object.has_plain_holes(vm))
            .then(|| object.put(vm, key, value, Attributes::PLAIN))
            .is_some();
    }
    match find_name(object, key) {
        Ok(Some((_, _, attributes))) if !attributes.contains(Attributes::WRITABLE) => return false,
        Ok(Some((holder, 0, _))) if holder == object && object.kind() == Kind::Array => {
            return matches!(value.as_int32(), Some(length @ 0..) if object.resize_array(vm, length as u32));
        }
        Ok(Some((holder, slot, _))) if holder == object => object.set_slot(slot, value),
        Ok(_) if object.shape().extensible => object.add_computed_property(vm, key, value),
        _ => return false,
    }
    true
}

/// <https://tc39.es/ecma262/#sec-putvalue>
pub fn set_property(vm: &mut Vm, target: Value, key: PropertyKey, value: Value, strict: bool) -> JsResult<()> {
    let object = match target.as_object() {
        Some(object) if try_plain_set(vm, object, key, value) => return Ok(()),
        None if target.is_nullish() => {
            return Err(vm.type_error(format!("Cannot set properties of {target} (setting '{key}')")));
        }
        _ => target.to_object(vm)?,
    };
    if object.set_with(vm, key, value, target)? || !strict { Ok(()) } else { Err(vm.refused_assignment(target, key)) }
}

pub fn set_element(vm: &mut Vm, target: Value, key: Value, value: Value, strict: bool) -> JsResult<()> {
    let key = if target.is_nullish() && key.is_object() { key!(vm, "#<Object>") } else { key.to_property_key(vm)? };
    set_property(vm, target, key, value, strict)
}

/// `key in target`. The key may be a private name.
pub fn has_element(vm: &mut Vm, key: Value, target: Value) -> JsResult<bool> {
    let Some(object) = target.as_object() else {
        return Err(vm.type_error(format!("Cannot use 'in' operator to search for {key} in {target}")));
    };
    match key.to_property_key(vm)? {
        key if key.as_index().is_some_and(|index| object.dense_element(index as usize).is_some()) => Ok(true),
        key if key.is_private() => Ok(object.shape().find(key).is_some()),
        key => match key.as_index().is_none().then(|| find_name(object, key)) {
            Some(Ok(found)) => Ok(found.is_some()),
            _ => object.has_property(vm, key),
        },
    }
}
