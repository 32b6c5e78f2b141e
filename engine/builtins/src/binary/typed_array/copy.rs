//! The methods that move elements within an array, into it, or to a new one.

use tierup_vm::{Call, JsResult, TypedArray, Value, Vm};

use super::construct::{allocate, create_species};
use super::convert::{copy_elements, store_numeric};
use super::{require, to_range, validate};
use crate::binary::View;
use crate::binary::view::{Word, with_word};

pub(super) fn copy_within(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (array, length) = validate(vm, call.this)?;
    let to = call.arg(0).to_relative_index(vm, length as u64, 0)? as usize;
    let from = to_range(vm, call.arg(1), call.arg(2), length)?;
    if !from.is_empty() && to < length {
        let length = array.checked_length(vm)?.min(length);
        if let Some(room) = length.checked_sub(to.max(from.start)) {
            copy_elements(vm, array, from.start..from.start + from.len().min(room), array, to)?;
        }
    }
    Ok(call.this)
}

pub(super) fn fill(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (array, length) = validate(vm, call.this)?;
    let bits = array.kind().encode(array.kind().to_element(vm, call.arg(0))?);
    let range = to_range(vm, call.arg(1), call.arg(2), length)?;
    let length = array.checked_length(vm)?;
    let range = range.start.min(length)..range.end.min(length);
    with_word!(array.kind(), W => match bits {
        // The system fills bytes faster than a loop does.
        0 => array.words::<W>()[range].fill(0),
        _ => array.words::<W>()[range].fill(W::truncate(bits)),
    });
    Ok(call.this)
}

pub(super) fn reverse(array: View) -> Value {
    with_word!(array.kind(), W => array.words::<W>().reverse());
    array.into()
}

/// A copy of the same kind, whatever the array's species.
pub(super) fn duplicate(vm: &mut Vm, array: View) -> JsResult<View> {
    let length = array.length();
    let copy = allocate(vm, array.kind(), length)?;
    copy_elements(vm, array, 0..length, copy, 0)?;
    Ok(copy)
}

pub(super) fn to_reversed(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (array, _) = validate(vm, call.this)?;
    Ok(reverse(duplicate(vm, array)?))
}

pub(super) fn with(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (array, length) = validate(vm, call.this)?;
    let relative = call.arg(0).to_integer_or_infinity(vm)?;
    let index = if relative < 0.0 { length as f64 + relative } else { relative };
    let element = array.kind().to_element(vm, call.arg(1))?;
    if index < 0.0 || index as usize >= array.length() {
        return Err(vm.range_error("Invalid typed array index"));
    }
    let copy = allocate(vm, array.kind(), length)?;
    let kept = length.min(array.length());
    copy_elements(vm, array, 0..kept, copy, 0)?;
    (kept..length).try_for_each(|lost| copy.set(vm, lost, Value::UNDEFINED))?;
    copy.set(vm, index as usize, element)?;
    Ok(copy.into())
}

pub(super) fn slice(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (array, length) = validate(vm, call.this)?;
    let range = to_range(vm, call.arg(0), call.arg(1), length)?;
    let result = create_species(vm, array, range.len())?;
    if range.is_empty() {
        return Ok(result.into());
    }
    let length = array.checked_length(vm)?;
    let range = range.start.min(length)..range.end.min(length);
    if result.buffer() == array.buffer() {
        // A species may overlap its source, and then sees the elements being copied one by one.
        range.enumerate().try_for_each(|(to, from)| result.set(vm, to, array.get(vm, from)))?;
    } else {
        copy_elements(vm, array, range, result, 0)?;
    }
    Ok(result.into())
}

/// <https://tc39.es/ecma262/#sec-%typedarray%.prototype.set>
pub(super) fn set(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let target = require(vm, call.this)?;
    let offset = call.arg(1).to_integer_or_infinity(vm)?;
    let out_of_bounds = |vm: &mut Vm| Err(vm.range_error("offset is out of bounds"));
    if offset < 0.0 {
        return out_of_bounds(vm);
    }
    let (offset, room) = (offset as usize, target.checked_length(vm)?);
    let source = call.arg(0).to_object(vm)?;
    let typed = TypedArray::from_value(source.into()).map(|_| View(source));
    let length = match typed {
        Some(source) => source.checked_length(vm)?,
        None => source.length_of_array_like(vm)? as usize,
    };
    if offset.saturating_add(length) > room {
        return out_of_bounds(vm);
    }
    if let Some(source) = typed {
        copy_elements(vm, source, 0..length, target, offset)?;
        return Ok(Value::UNDEFINED);
    }
    let done = source.array_values(vm).map_or(0, |values| store_numeric(values, target, offset));
    for index in done..length {
        vm.check_stack()?;
        let value = source.get_index(vm, index as u64)?;
        target.set(vm, offset + index, value)?;
    }
    Ok(Value::UNDEFINED)
}
