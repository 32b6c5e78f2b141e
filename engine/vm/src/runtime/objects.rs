//! `delete`, and the spread and rest of objects.

use crate::{Attributes, JsResult, Kind, List, Object, PropertyKey, Value, Vm};

pub fn delete(vm: &mut Vm, target: Value, key: Value, strict: bool) -> JsResult<bool> {
    let (object, key) = (target.to_object(vm)?, key.to_property_key(vm)?);
    if strict { object.delete_or_throw(vm, key).map(|()| true) } else { object.delete(vm, key) }
}

/// `{ ...source }`. The copy of an object that a literal could have made shares its shape.
pub fn clone(vm: &mut Vm, source: Value) -> JsResult<Object> {
    if let Some((source, shape)) = source.as_object().map(|source| (source, source.shape()))
        && !shape.is_dictionary
        && shape.extensible
        && shape.prototype == vm.realm().object_shape().prototype
        && has_only_plain_names(source, Attributes::PLAIN)
    {
        let values: smallvec::SmallVec<[Value; 16]> = (0..shape.slot_count()).map(|slot| source.slot(slot)).collect();
        let _still = values.spilled().then(|| vm.heap.hold_still());
        let copy = Object::with_values(vm, shape, &values);
        // The values may be in a buffer that the collector cannot see.
        crate::keep_alive(source);
        return Ok(copy);
    }
    let copy = Object::new(vm);
    copy_properties(vm, copy, source, &[]).map(|()| copy)
}

/// <https://tc39.es/ecma262/#sec-copydataproperties>, into an object that a literal or a pattern is still building.
pub fn copy_properties(vm: &mut Vm, target: Object, source: Value, excluded: &[Value]) -> JsResult<()> {
    if source.is_nullish() {
        return Ok(());
    }
    let source = source.to_object(vm)?;
    if excluded.is_empty() && target.try_add_all(vm, source, |_| true) {
        return Ok(());
    }
    let mut skipped = List::new();
    for key in excluded {
        let key = key.to_property_key(vm)?;
        skipped.push(vm, key.raw());
    }
    if has_only_plain_names(source, Attributes::ENUMERABLE) {
        for (slot, key, _) in source.shape().properties().filter(|(_, key, _)| !skipped.contains(&key.raw())) {
            target.put(vm, key, source.slot(slot), Attributes::PLAIN);
        }
        return Ok(());
    }
    let keys = source.own_keys(vm)?;
    for key in keys.iter().filter(|key| !skipped.contains(key)).map(|&key| PropertyKey::from_raw(key)) {
        if source.get_own_property(vm, key)?.is_some_and(|property| property.is_enumerable()) {
            let value = source.get(vm, key)?;
            target.put(vm, key, value, Attributes::PLAIN);
        }
    }
    Ok(())
}

/// Whether the object's slots, in order, are just what enumerating and reading it would give, and are all `required`.
fn has_only_plain_names(object: Object, required: Attributes) -> bool {
    object.kind() == Kind::Object
        && object.elements().capacity() == 0
        && object.shape().properties().all(|(_, key, attributes)| {
            key.as_string().is_some() && attributes & (required | Attributes::ACCESSOR | Attributes::LAZY) == required
        })
}
