//! The steps that the generic methods are made of, on any array-like, and the tests for their fast paths.
//!
//! Each step that is not a plain access to a dense element checks for interrupts, so a loop over a huge length can be
//! stopped.

use tierup_vm::{Assumption, Call, JsResult, Kind, Object, PropertyKey, Store, Value, Vm, key, ops};

use super::sparse::Indices;
use super::{CONSTRUCTOR, PROTOTYPE};
use crate::originals::keeps_species;

const MAX_LENGTH: u64 = (1 << 53) - 1;

/// Methods that make a new array from an ordinary one make another ordinary one.
pub static DEFAULT_SPECIES: Assumption =
    Assumption::new(|vm, watchpoint| keeps_species(vm, &PROTOTYPE, &CONSTRUCTOR, &CONSTRUCTOR, watchpoint));

/// `this` as an object, and its length.
#[inline]
pub(super) fn this_and_length(vm: &mut Vm, call: &Call<'_>) -> JsResult<(Object, u64)> {
    let object = call.this.to_object(vm)?;
    Ok((object, object.length_of_array_like(vm)?))
}

pub(super) fn is_array(vm: &mut Vm, value: Value) -> JsResult<bool> {
    value.as_object().map_or(Ok(false), |object| object.is_array(vm))
}

/// The elements of an array or arguments object that has no holes.
#[inline]
pub(crate) fn packed_values<'a>(object: Object) -> Option<&'a [Value]> {
    let length = match object.kind() {
        Kind::Array => object.array_length() as usize,
        Kind::Arguments => {
            let vm = Vm::of(object.cell());
            object.named_property(vm, key!(vm, "length"))?.value.as_int32()? as usize
        }
        _ => return None,
    };
    object.elements().values().get(..length).filter(|values| !values.contains(&Value::EMPTY))
}

/// The first `length` elements, if reading them runs nothing. An empty one is a hole.
#[inline]
pub(super) fn readable<'a>(vm: &Vm, object: Object, length: u64) -> Option<&'a [Value]> {
    object.array_values(vm).or_else(|| packed_values(object))?.get(..length as usize)
}

/// The store of an array that still has the given length, and that may be changed in place.
#[inline]
pub(super) fn writable(vm: &Vm, object: Object, length: u64) -> Option<Store> {
    (object.is_fast_array(vm) && u64::from(object.array_length()) == length).then(|| object.elements())
}

/// What reading a slot of a store gives.
#[inline(always)]
pub(super) fn or_undefined(value: Value) -> Value {
    value.non_empty().unwrap_or_default()
}

#[inline]
pub(super) fn get(vm: &mut Vm, object: Object, index: u64) -> JsResult<Value> {
    object.dense_element(index as usize).map_or_else(|| vm.check_stack().and_then(|()| object.get_index(vm, index)), Ok)
}

/// `HasProperty`, and if so `Get`.
#[inline]
pub(super) fn element(vm: &mut Vm, object: Object, index: u64) -> JsResult<Option<Value>> {
    #[inline(never)]
    fn look_up(vm: &mut Vm, object: Object, index: u64) -> JsResult<Option<Value>> {
        vm.check_stack()?;
        if object.is_fast_array(vm) && index < u32::MAX.into() {
            return Ok(None);
        }
        let key = PropertyKey::from_u64(vm, index);
        object.has_property(vm, key)?.then(|| object.get(vm, key)).transpose()
    }
    object.dense_element(index as usize).map_or_else(|| look_up(vm, object, index), |value| Ok(Some(value)))
}

/// Assigns an element, or with no value deletes it.
pub(super) fn store(vm: &mut Vm, object: Object, index: u64, value: Option<Value>) -> JsResult<()> {
    vm.check_stack()?;
    let key = PropertyKey::from_u64(vm, index);
    match value {
        Some(value) => ops::set_property(vm, object.into(), key, value, true),
        None => object.delete_or_throw(vm, key),
    }
}

/// `CreateDataPropertyOrThrow`
#[inline]
pub(super) fn define(vm: &mut Vm, object: Object, index: u64, value: Value) -> JsResult<()> {
    if object.is_fast_array(vm) {
        match u64::from(object.array_length()) {
            length if index < length => {
                object.elements().set(index as usize, value);
                return Ok(());
            }
            length if index == length && length < u32::MAX.into() => return object.append(vm, value),
            _ => {}
        }
    }
    object.create_data_property_or_throw(vm, PropertyKey::from_u64(vm, index), value)
}

pub(super) fn set_length(vm: &mut Vm, object: Object, length: u64) -> JsResult<Value> {
    ops::set_property(vm, object.into(), key!(vm, "length"), length.into(), true)?;
    Ok(object.into())
}

/// Refuses a length that no array-like can have.
pub(super) fn checked_length(vm: &mut Vm, length: u64) -> JsResult<u64> {
    if length <= MAX_LENGTH { Ok(length) } else { Err(vm.type_error("The length would exceed 2**53 - 1")) }
}

/// <https://tc39.es/ecma262/#sec-arraycreate>
pub(super) fn create(vm: &mut Vm, length: u64) -> JsResult<Object> {
    if length <= 1 << 16 {
        return Ok(Object::array_from_store(vm, Store::new(vm, length as usize), length as usize));
    }
    let length = u32::try_from(length).map_err(|_| vm.range_error("Invalid array length"))?;
    let array = Object::new_array(vm, &[]);
    array.resize_array(vm, length);
    Ok(array)
}

/// Whether `ArraySpeciesCreate` would run nothing and make an ordinary array.
#[inline]
pub(super) fn has_default_species(vm: &mut Vm, object: Object) -> bool {
    if object.kind() != Kind::Array {
        return !object.kind().is_proxy();
    }
    let (shape, usual) = (object.shape(), vm.array_shape());
    (shape == usual || shape.prototype == usual.prototype && shape.find(key!(vm, "constructor")).is_none())
        && vm.holds(&DEFAULT_SPECIES)
}

/// <https://tc39.es/ecma262/#sec-arrayspeciescreate>
pub(super) fn species_create(vm: &mut Vm, original: Object, length: u64) -> JsResult<Object> {
    if has_default_species(vm, original) || !original.is_array(vm)? {
        return create(vm, length);
    }
    let mut species = original.get(vm, key!(vm, "constructor"))?;
    if let Some(constructor) = species.as_object() {
        let realm = if constructor.is_constructor() { constructor.function_realm(vm)? } else { vm.realm() };
        if realm != vm.realm() && constructor == vm.in_realm(realm, |vm| vm.intrinsic(&CONSTRUCTOR)) {
            return create(vm, length);
        }
        species =
            Some(constructor.get(vm, key!(vm, "@@species"))?).filter(|found| !found.is_null()).unwrap_or_default();
    }
    match species.as_object() {
        _ if species.is_undefined() => create(vm, length),
        Some(constructor) if constructor.is_constructor() => vm.construct(constructor, &[length.into()], None),
        _ => Err(vm.type_error("object.constructor[Symbol.species] is not a constructor")),
    }
}

/// Defines the elements of `source` that are in `range` on `target`, from `start` on. Holes are skipped.
pub(super) fn copy_elements(
    vm: &mut Vm,
    source: Object,
    range: std::ops::Range<u64>,
    target: Object,
    start: u64,
) -> JsResult<()> {
    let (first, mut indices) = (range.start, Indices::new(source, range, false));
    while let Some(from) = indices.next(vm) {
        if let Some(value) = element(vm, source, from)? {
            define(vm, target, from - first + start, value)?;
        }
    }
    Ok(())
}
