//! Making typed arrays: the constructors, `from`, `of`, `subarray`, and species.

use tierup_vm::ops::{IteratorRecord, is_fast_iterable};
use tierup_vm::{Call, JsResult, Kind, List, Object, Shape, TypedArray, Value, Vm, key};

use super::convert::{copy_elements, store_numeric};
use super::{Class, name_of, require, to_range, validate};
use crate::binary::{Buffer, View};

/// A typed array of zeros.
#[inline]
pub(in crate::binary) fn allocate(vm: &mut Vm, kind: Kind, length: usize) -> JsResult<View> {
    let shape = vm.per_realm_shape(&Class::of(kind).shape);
    allocate_with_shape(vm, shape, length)
}

fn allocate_with_shape(vm: &mut Vm, shape: Shape, length: usize) -> JsResult<View> {
    if length > Buffer::MAX_LENGTH >> shape.kind.element_shift() {
        return Err(vm.range_error(format!("Invalid typed array length: {length} would pass the limit of 8 GiB")));
    }
    let buffer = Buffer::new(vm, length << shape.kind.element_shift())?;
    Ok(View::with_shape(vm, shape, buffer, 0, Some(length)))
}

/// <https://tc39.es/ecma262/#sec-typedarray>
pub(super) fn construct(vm: &mut Vm, call: &Call<'_>, kind: Kind) -> JsResult<Value> {
    let new_target = call.expect_new(vm)?;
    let shape = |vm: &mut Vm| -> JsResult<Shape> {
        if new_target == call.callee {
            return Ok(vm.per_realm_shape(&Class::of(kind).shape));
        }
        let prototype = vm.prototype_from_constructor(call.new_target, Class::of(kind).prototype)?;
        Ok(Shape::root(vm, kind, Some(prototype), 0))
    };
    let source = call.arg(0);
    if !source.is_object() {
        let length = source.to_index(vm, "typed array length")?;
        let shape = shape(vm)?;
        return Ok(allocate_with_shape(vm, shape, length as usize)?.into());
    }
    let shape = shape(vm)?;
    let array = if let Some(buffer) = Buffer::from_value(source) {
        over_buffer(vm, shape, buffer, call.arg(1), call.arg(2))?
    } else if TypedArray::from_value(source).is_some() {
        let (source, length) = validate(vm, source)?;
        let array = allocate_with_shape(vm, shape, length)?;
        copy_elements(vm, source, 0..length, array, 0)?;
        array
    } else {
        from_items(vm, source, None, |vm, length| allocate_with_shape(vm, shape, length))?
    };
    Ok(array.into())
}

/// <https://tc39.es/ecma262/#sec-initializetypedarrayfromarraybuffer>
fn over_buffer(vm: &mut Vm, shape: Shape, buffer: Buffer, offset: Value, length: Value) -> JsResult<View> {
    let size = 1 << shape.kind.element_shift();
    let misaligned = |vm: &mut Vm, what: &str| {
        Err(vm.range_error(format!("{what} of {} should be a multiple of {size}", name_of(shape.kind))))
    };
    let offset = offset.to_index(vm, "typed array offset")? as usize;
    if !offset.is_multiple_of(size) {
        return misaligned(vm, "start offset");
    }
    let length = (!length.is_undefined()).then(|| length.to_index(vm, "typed array length")).transpose()?;
    buffer.check_attached(vm)?;
    let Some(room) = buffer.length().checked_sub(offset) else {
        return Err(vm.range_error(format!("Start offset {offset} is outside the bounds of the buffer")));
    };
    let length = match length.map(|length| length as usize) {
        Some(length) if length * size <= room => Some(length),
        Some(length) => return Err(vm.range_error(format!("Invalid typed array length: {length}"))),
        None if buffer.max_length().is_some() => None,
        None if room.is_multiple_of(size) => Some(room >> shape.kind.element_shift()),
        None => return misaligned(vm, "byte length"),
    };
    Ok(View::with_shape(vm, shape, buffer, offset, length))
}

/// Fills the array that `create` makes from an iterable or an array-like, through a function and its `this`, if any.
fn from_items(
    vm: &mut Vm,
    source: Value,
    mapper: Option<(Value, Value)>,
    create: impl FnOnce(&mut Vm, usize) -> JsResult<View>,
) -> JsResult<View> {
    let dense = source.as_object().filter(|_| is_fast_iterable(vm, source)).and_then(|array| array.array_values(vm));
    let items = match dense {
        Some(values) => Some(List::from_slice(vm, values)),
        None => match source.get_method(vm, key!(vm, "@@iterator"))? {
            Some(method) => Some(IteratorRecord::from_method(vm, source, method)?.to_list(vm)?),
            None => None,
        },
    };
    let source = source.to_object(vm)?;
    let length = match &items {
        Some(items) => items.len(),
        None => source.length_of_array_like(vm)? as usize,
    };
    let array = create(vm, length)?;
    let done = items.as_ref().filter(|_| mapper.is_none()).map_or(0, |items| store_numeric(items, array, 0));
    for index in done..length {
        vm.check_stack()?;
        let mut item = match &items {
            Some(items) => items[index].non_empty().unwrap_or_default(),
            None => source.get_index(vm, index as u64)?,
        };
        if let Some((function, this)) = mapper {
            item = vm.call(function, this, &[item, index.into()])?;
        }
        array.set(vm, index, item)?;
    }
    Ok(array)
}

fn this_constructor(vm: &mut Vm, call: &Call<'_>) -> JsResult<Object> {
    call.this.as_object().filter(|object| object.is_constructor()).ok_or_else(|| vm.not_a_constructor(call.this))
}

pub(super) fn from(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let constructor = this_constructor(vm, call)?;
    let mapper = match call.arg(1) {
        Value::UNDEFINED => None,
        function => Some((function.require_callable(vm)?, call.arg(2))),
    };
    Ok(from_items(vm, call.arg(0), mapper, |vm, length| create_with(vm, constructor, length))?.into())
}

pub(super) fn of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let constructor = this_constructor(vm, call)?;
    let array = create_with(vm, constructor, call.args.len())?;
    call.args.iter().enumerate().try_for_each(|(index, &item)| array.set(vm, index, item))?;
    Ok(array.into())
}

/// <https://tc39.es/ecma262/#sec-typedarraycreatefromctor>
fn create_with(vm: &mut Vm, constructor: Object, length: usize) -> JsResult<View> {
    let made = vm.construct(constructor, &[length.into()], None)?;
    match validate(vm, made.into())? {
        (array, actual) if actual >= length => Ok(array),
        _ => Err(vm.type_error("Derived TypedArray constructor created an array which was too small")),
    }
}

/// The species of an array, or nothing for its own built-in class.
#[inline]
fn species_of(vm: &mut Vm, array: View) -> JsResult<Option<Object>> {
    let class = Class::of(array.kind());
    if array.0.shape() == vm.per_realm_shape(&class.shape) && vm.holds(&class.keeps_species) {
        return Ok(None);
    }
    array.0.species_constructor(vm)
}

pub(super) fn check_same_content(vm: &mut Vm, one: View, other: View) -> JsResult<()> {
    match one.kind().holds_bigints() == other.kind().holds_bigints() {
        true => Ok(()),
        false => Err(vm.type_error("Cannot mix BigInt and other types, use explicit conversions")),
    }
}

/// <https://tc39.es/ecma262/#typedarray-species-create>
pub(super) fn create_species(vm: &mut Vm, exemplar: View, length: usize) -> JsResult<View> {
    let Some(constructor) = species_of(vm, exemplar)? else { return allocate(vm, exemplar.kind(), length) };
    let array = create_with(vm, constructor, length)?;
    check_same_content(vm, exemplar, array)?;
    Ok(array)
}

pub(super) fn subarray(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let array = require(vm, call.this)?;
    let range = to_range(vm, call.arg(0), call.arg(1), array.length())?;
    let offset = (array.byte_offset() + (range.start << array.kind().element_shift())).into();
    let tracks_length = array.fixed_length().is_none() && call.arg(1).is_undefined();
    let length = if tracks_length { Value::UNDEFINED } else { range.len().into() };
    let Some(constructor) = species_of(vm, array)? else {
        let shape = vm.per_realm_shape(&Class::of(array.kind()).shape);
        return Ok(over_buffer(vm, shape, array.buffer(), offset, length)?.into());
    };
    let args = [array.buffer().0.into(), offset, length];
    let made = vm.construct(constructor, &args[..if tracks_length { 2 } else { 3 }], None)?;
    let (result, _) = validate(vm, made.into())?;
    check_same_content(vm, array, result)?;
    Ok(result.into())
}
