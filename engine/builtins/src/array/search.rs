//! `at`, `includes`, `indexOf` and `lastIndexOf`.

use std::ops::Range;

use tierup_vm::{Call, JsResult, Kind, Object, Value, Vm, ops};

use super::like;
use super::sparse::Indices;

const NOT_FOUND: Value = Value::int32(-1);

/// The position that an argument names, counting a negative one from the end, if it is below `length`.
pub(crate) fn existing_index(vm: &mut Vm, position: Value, length: u64) -> JsResult<Option<u64>> {
    let relative = position.to_integer_or_infinity(vm)?;
    let index = if relative < 0.0 { length as f64 + relative } else { relative };
    Ok((0.0..length as f64).contains(&index).then_some(index as u64))
}

pub(super) fn at(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    existing_index(vm, call.arg(0), length)?.map_or(Ok(Value::UNDEFINED), |index| object.get_index(vm, index))
}

/// Comparing a huge value with each of many is slow enough that it must be possible to interrupt.
#[inline]
fn is_quick_to_compare(value: Value) -> bool {
    let bytes = value.as_string().map(|string| string.len()).or_else(|| Some(size_of_val(value.as_bigint()?.digits())));
    bytes.is_none_or(|bytes| bytes < 1024)
}

/// Where the first value is that is strictly equal to `wanted`.
fn position(values: &[Value], wanted: Value) -> Option<usize> {
    // A number has at most three representations, and any other value but a string or a big integer has one.
    let forms = match (wanted.as_number(), wanted.kind()) {
        (Some(number), _) if number.is_nan() => return None,
        (Some(0.0), _) => [Value::int32(0), Value::double(0.0), Value::double(-0.0)],
        (Some(number), _) => [Value::number(number), Value::double(number), wanted],
        (_, Some(Kind::String | Kind::BigInt)) => {
            return values.iter().position(|&value| ops::strict_equals(wanted, value));
        }
        _ => return scan(values, |value| value == wanted),
    };
    scan(values, |value| (value == forms[0]) | (value == forms[1]) | (value == forms[2]))
}

/// Like `position`, but with no branch within a group of values.
#[inline(always)]
fn scan(values: &[Value], matches: impl Fn(Value) -> bool) -> Option<usize> {
    let misses = |group: &&[Value; 8]| !group.iter().fold(false, |found, &value| found | matches(value));
    let skipped = 8 * values.as_chunks().0.iter().take_while(misses).count();
    values[skipped..].iter().position(|&value| matches(value)).map(|offset| skipped + offset)
}

pub(super) fn includes(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let ((object, length), wanted) = (like::this_and_length(vm, call)?, call.arg(0));
    let start = if length == 0 { 0 } else { call.arg(1).to_relative_index(vm, length, 0)? };
    if let Some(values) = like::readable(vm, object, length)
        .filter(|_| is_quick_to_compare(wanted))
        .map(|values| &values[start as usize..])
    {
        let found = match wanted.is_undefined() || wanted.as_number().is_some_and(f64::is_nan) {
            true => values.iter().any(|&value| ops::same_value_zero(wanted, like::or_undefined(value))),
            false => position(values, wanted).is_some(),
        };
        return Ok(found.into());
    }

    // A search for `undefined` ends at the first hole, before any is skipped.
    let mut indices = Indices::new(object, start..length, false);
    let mut all = start..length;
    while let Some(index) = if wanted.is_undefined() { all.next() } else { indices.next(vm) } {
        vm.check_stack()?;
        if ops::same_value_zero(wanted, like::get(vm, object, index)?) {
            return Ok(Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}

pub(super) fn index_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    let start = if length == 0 { 0 } else { call.arg(1).to_relative_index(vm, length, 0)? };
    if let Some(values) = like::readable(vm, object, length).filter(|_| is_quick_to_compare(call.arg(0))) {
        return Ok(
            position(&values[start as usize..], call.arg(0)).map_or(NOT_FOUND, |at| (start as usize + at).into())
        );
    }

    first_equal(vm, object, start..length, false, call.arg(0))
}

/// Where the range that `lastIndexOf` searches ends.
pub(crate) fn backward_end(vm: &mut Vm, call: &Call<'_>, length: u64) -> JsResult<u64> {
    let last = if length == 0 || call.args.len() < 2 { -1.0 } else { call.arg(1).to_integer_or_infinity(vm)? };
    Ok(if last < 0.0 { (length as f64 + last + 1.0) as u64 } else { length.min((last + 1.0) as u64) })
}

pub(super) fn last_index_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    let end = backward_end(vm, call, length)?;
    first_equal(vm, object, 0..end, true, call.arg(0))
}

fn first_equal(vm: &mut Vm, object: Object, range: Range<u64>, backwards: bool, wanted: Value) -> JsResult<Value> {
    let mut indices = Indices::new(object, range, backwards);
    while let Some(index) = indices.next(vm) {
        vm.check_stack()?;
        if like::element(vm, object, index)?.is_some_and(|value| ops::strict_equals(wanted, value)) {
            return Ok(index.into());
        }
    }
    Ok(NOT_FOUND)
}
