//! Going through an object's own properties: `keys`, `values`, `entries` and `assign`.

use tierup_vm::{Attributes, Call, JsResult, List, Object, ObjectFlags, PropertyKey, Value, Vm, ops};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keys {
    Strings,
    All,
}

/// Whether the shape lists every property, and will not change in place.
pub(crate) fn is_described_by_shape(object: Object) -> bool {
    !object.kind().is_exotic()
        && object.elements().capacity() == 0
        && !object.flags().contains(ObjectFlags::SPARSE)
        && !object.shape().is_dictionary
}

/// The value of an own property, if it is there and enumerable.
fn enumerable_value(vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<Option<Value>> {
    vm.check_stack()?;
    let property = object.get_own_property(vm, key)?.filter(|property| property.is_enumerable());
    let is_exotic = object.kind().is_exotic();
    property.map(|property| if is_exotic { object.get(vm, key) } else { property.read(vm, object.into()) }).transpose()
}

/// Calls `visit` with each own enumerable property, in the language's order. It may change the object.
#[inline]
pub(crate) fn for_each_enumerable(
    vm: &mut Vm,
    object: Object,
    keys: Keys,
    mut visit: impl FnMut(&mut Vm, PropertyKey, Value) -> JsResult<()>,
) -> JsResult<()> {
    let shape = object.shape();
    if is_described_by_shape(object) && shape.properties().all(|(_, key, _)| key.as_string().is_some()) {
        for (slot, key, attributes) in shape.properties() {
            let value = match object.shape() == shape && !attributes.contains(Attributes::ACCESSOR) {
                true => attributes.contains(Attributes::ENUMERABLE).then(|| object.slot_value(vm, slot, attributes)),
                false => enumerable_value(vm, object, key)?,
            };
            value.map(|value| visit(vm, key, value)).transpose()?;
        }
        return Ok(());
    }

    for key in object.own_keys(vm)?.iter().map(|&raw| PropertyKey::from_raw(raw)) {
        if (keys == Keys::All || key.as_symbol().is_none())
            && let Some(value) = enumerable_value(vm, object, key)?
        {
            visit(vm, key, value)?;
        }
    }
    Ok(())
}

/// The own enumerable string keys, in their raw form.
pub(crate) fn enumerable_keys(vm: &mut Vm, object: Object) -> JsResult<List> {
    if let Some(keys) = cached_keys(vm, object) {
        return Ok(List::from_slice(vm, keys));
    }
    let mut keys = List::new();
    for key in object.own_keys(vm)?.iter().map(|&raw| PropertyKey::from_raw(raw)) {
        vm.check_stack()?;
        if key.as_symbol().is_none() && object.get_own_property(vm, key)?.is_some_and(|found| found.is_enumerable()) {
            keys.push(vm, key.raw());
        }
    }
    Ok(keys)
}

fn cached_keys<'a>(vm: &Vm, object: Object) -> Option<&'a [Value]> {
    let keys = &object.cached_enumerable_keys(vm)?.values()[1..];
    Some(&keys[..keys.iter().rposition(|key| !key.is_empty()).map_or(0, |last| last + 1)])
}

/// An array of the raw keys that are `wanted`, as programs see them.
fn keys_array(vm: &mut Vm, keys: &[Value], wanted: impl Fn(PropertyKey) -> bool) -> JsResult<Value> {
    let mut values = List::with_capacity(vm, keys.len());
    for key in keys.iter().map(|&raw| PropertyKey::from_raw(raw)).filter(|&key| wanted(key)) {
        vm.check_stack()?;
        values.push(vm, key.to_value(vm));
    }
    Ok(Object::array_from_list(vm, values).into())
}

pub(crate) fn own_keys_array(vm: &mut Vm, object: Object, wanted: impl Fn(PropertyKey) -> bool) -> JsResult<Value> {
    let keys = object.own_keys(vm)?;
    keys_array(vm, &keys, wanted)
}

pub(super) fn keys(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = call.arg(0).to_object(vm)?;
    if let Some(keys) = cached_keys(vm, object) {
        return Ok(Object::new_array(vm, keys).into());
    }
    let keys = enumerable_keys(vm, object)?;
    keys_array(vm, &keys, |_| true)
}

fn collect(vm: &mut Vm, source: Value, item: impl Fn(&mut Vm, PropertyKey, Value) -> Value) -> JsResult<Value> {
    let object = source.to_object(vm)?;
    let mut items = List::with_capacity(vm, object.shape().slot_count());
    for_each_enumerable(vm, object, Keys::Strings, |vm, key, value| {
        let item = item(vm, key, value);
        items.push(vm, item);
        Ok(())
    })?;
    Ok(Object::array_from_list(vm, items).into())
}

pub(super) fn values(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    collect(vm, call.arg(0), |_, _, value| value)
}

pub(super) fn entries(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    collect(vm, call.arg(0), |vm, key, value| Object::new_array(vm, &[key.to_value(vm), value]).into())
}

pub(super) fn assign(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = call.arg(0).to_object(vm)?;
    let target = object.into();
    for source in call.rest(1).iter().filter(|source| !source.is_nullish()) {
        let source = source.to_object(vm)?;
        // Assigning is just adding, where the only prototype has none of the keys.
        let prototype = object.prototype();
        if prototype.is_none_or(|prototype| prototype.prototype().is_none() && !prototype.kind().is_exotic())
            && object
                .try_add_all(vm, source, |key| prototype.is_none_or(|prototype| prototype.shape().find(key).is_none()))
        {
            continue;
        }
        for_each_enumerable(vm, source, Keys::All, |vm, key, value| ops::set_property(vm, target, key, value, true))?;
    }
    Ok(target)
}
