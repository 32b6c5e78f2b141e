//! The methods that make a new array from parts of others.

use std::ops::Range;

use tierup_vm::{Assumption, Call, JsResult, Kind, Object, Store, Value, Vm, key, ops};

use super::sparse::Indices;
use super::{PROTOTYPE, like, mutate, search};

/// Ordinary arrays inherit no `Symbol.isConcatSpreadable`.
static USUAL_SPREADING: Assumption = Assumption::new(|vm, watchpoint| {
    vm.intrinsic(&PROTOTYPE).watch_constant(vm, key!(vm, "@@isConcatSpreadable"), watchpoint) == Some(Value::UNDEFINED)
});

/// A new array, of the object's species, with the elements in `range`.
pub(super) fn sub_array(vm: &mut Vm, object: Object, range: Range<u64>) -> JsResult<Value> {
    if like::has_default_species(vm, object)
        && let Some(values) = like::readable(vm, object, range.end)
    {
        return Ok(Object::new_array(vm, &values[range.start as usize..]).into());
    }

    let count = range.end - range.start;
    let array = like::species_create(vm, object, count)?;
    like::copy_elements(vm, object, range, array, 0)?;
    like::set_length(vm, array, count)
}

pub(super) fn slice(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    let range = mutate::range_args(vm, call, 0, length)?;
    sub_array(vm, object, range)
}

/// What an item adds to a concatenation, if finding that out runs nothing.
#[inline]
fn plain_part<'a>(vm: &mut Vm, item: &'a Value) -> Option<&'a [Value]> {
    let Some(object) = item.as_object() else { return Some(std::slice::from_ref(item)) };
    let (usual, mark) = (vm.array_shape(), key!(vm, "@@isConcatSpreadable"));
    if object.shape() == usual {
        return object.array_values(vm).filter(|_| vm.holds(&USUAL_SPREADING));
    }
    let mut chain = std::iter::successors(Some(object), |object| object.prototype());
    match object.kind() {
        _ if chain.any(|object| object.kind().is_exotic() || object.shape().find(mark).is_some()) => None,
        Kind::Array => object.array_values(vm),
        _ => Some(std::slice::from_ref(item)),
    }
}

fn concat_plain<'a>(vm: &mut Vm, items: impl Iterator<Item = &'a Value>) -> Option<Object> {
    let mut parts = smallvec::SmallVec::<[_; 8]>::new();
    for item in items {
        parts.push(plain_part(vm, item)?);
    }
    let length = Some(parts.iter().map(|part| part.len()).sum()).filter(|&sum| sum <= Object::MAX_DENSE_LENGTH)?;
    if parts.spilled() || length >= Vm::LARGE_BYTES {
        return concat_many(vm, &parts, length);
    }
    Some(join_parts(vm, &parts, length))
}

#[cold]
fn concat_many(vm: &mut Vm, parts: &[&[Value]], length: usize) -> Option<Object> {
    let _still = vm.heap.hold_still();
    // The general way meets the limit a little at a time.
    vm.heap.has_room_for(length * size_of::<Value>()).then(|| join_parts(vm, parts, length))
}

#[inline]
fn join_parts(vm: &mut Vm, parts: &[&[Value]], length: usize) -> Object {
    let store = Store::new(vm, length);
    store.edit(0..length, |mut values| {
        for part in parts {
            values[..part.len()].copy_from_slice(part);
            values = &mut values[part.len()..];
        }
    });
    Object::array_from_store(vm, store, length)
}

pub(super) fn concat(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = call.this.to_object(vm)?;
    let first = [Value::from(object)];
    let items = first.iter().chain(call.args);
    if like::has_default_species(vm, object)
        && let Some(array) = concat_plain(vm, items.clone())
    {
        return Ok(array.into());
    }

    let (array, mut length) = (like::species_create(vm, object, 0)?, 0);
    for &item in items {
        let start = length;
        match item.as_object() {
            Some(source) if is_spreadable(vm, source)? => {
                let count = source.length_of_array_like(vm)?;
                length = like::checked_length(vm, start + count)?;
                like::copy_elements(vm, source, 0..count, array, start)?;
            }
            _ => {
                length = like::checked_length(vm, start + 1)?;
                like::define(vm, array, start, item)?;
            }
        }
    }
    like::set_length(vm, array, length)
}

/// <https://tc39.es/ecma262/#sec-isconcatspreadable>
fn is_spreadable(vm: &mut Vm, object: Object) -> JsResult<bool> {
    match ops::get_property(vm, object.into(), key!(vm, "@@isConcatSpreadable"))? {
        Value::UNDEFINED => object.is_array(vm),
        mark => Ok(mark.to_boolean()),
    }
}

/// <https://tc39.es/ecma262/#sec-flattenintoarray>
struct Flattening {
    target: Object,
    length: u64,
}

impl Flattening {
    fn add(&mut self, vm: &mut Vm, value: Value, depth: u64) -> JsResult<()> {
        match value.as_object() {
            Some(source) if depth > 0 && source.is_array(vm)? => {
                vm.check_stack()?;
                let length = source.length_of_array_like(vm)?;
                self.add_elements(vm, source, length, depth - 1)
            }
            _ => {
                self.length += 1;
                like::define(vm, self.target, self.length - 1, value)
            }
        }
    }

    fn add_elements(&mut self, vm: &mut Vm, source: Object, length: u64, depth: u64) -> JsResult<()> {
        let mut indices = Indices::new(source, 0..length, false);
        while let Some(index) = indices.next(vm) {
            like::element(vm, source, index)?.map_or(Ok(()), |value| self.add(vm, value, depth))?;
        }
        Ok(())
    }
}

pub(super) fn flat(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    let depth = if call.arg(0).is_undefined() { 1 } else { call.arg(0).to_length(vm)? };
    let target = like::species_create(vm, object, 0)?;
    Flattening { target, length: 0 }.add_elements(vm, object, length, depth)?;
    Ok(target.into())
}

pub(super) fn flat_map(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let ((object, length), mapper) = (like::this_and_length(vm, call)?, call.function_arg(vm, 0)?);
    let mut flattening = Flattening { target: like::species_create(vm, object, 0)?, length: 0 };
    let mut indices = Indices::new(object, 0..length, false);
    while let Some(index) = indices.next(vm) {
        if let Some(value) = like::element(vm, object, index)? {
            let mapped = vm.call(mapper, call.arg(1), &[value, index.into(), object.into()])?;
            flattening.add(vm, mapped, 1)?;
        }
    }
    Ok(flattening.target.into())
}

/// An ordinary array with the elements that `element` gives.
fn tabulate(vm: &mut Vm, length: u64, element: impl Fn(&mut Vm, u64) -> JsResult<Value>) -> JsResult<Value> {
    let array = like::create(vm, length)?;
    (0..length).try_for_each(|index| element(vm, index).and_then(|value| like::define(vm, array, index, value)))?;
    Ok(array.into())
}

pub(super) fn to_reversed(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    tabulate(vm, length, |vm, index| like::get(vm, object, length - 1 - index))
}

pub(super) fn to_spliced(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    let (range, items) = (mutate::spliced_range(vm, call, length)?, call.rest(2));
    let end = range.start + items.len() as u64;
    tabulate(vm, length - range.end + end, |vm, index| match index {
        _ if index < range.start => like::get(vm, object, index),
        _ if index < end => Ok(items[(index - range.start) as usize]),
        _ => like::get(vm, object, index - end + range.end),
    })
}

pub(super) fn with(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    let replaced = search::existing_index(vm, call.arg(0), length)?;
    let replaced = replaced.ok_or_else(|| vm.range_error(format!("Invalid index : {}", call.arg(0))))?;
    tabulate(vm, length, |vm, index| if index == replaced { Ok(call.arg(1)) } else { like::get(vm, object, index) })
}
