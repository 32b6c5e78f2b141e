//! The methods that give a part of a string.

use tierup_vm::ops::is_white_space;
use tierup_vm::{Call, JsResult, JsString, Value, Vm};

use super::{clamped, this_string, unicode};

/// `this`, and the first argument if it is an index into it.
#[inline(always)]
fn indexed(vm: &mut Vm, call: &Call<'_>, from_end: bool) -> JsResult<Option<(JsString, usize)>> {
    let string = this_string(vm, call)?;
    let index = match call.arg(0).as_int32() {
        Some(index) => index as isize,
        None => call.arg(0).to_integer_or_infinity(vm)? as isize,
    };
    let index = if from_end && index < 0 { index + string.len() as isize } else { index } as usize;
    Ok((index < string.len()).then_some((string, index)))
}

#[inline(always)]
fn unit(vm: &mut Vm, call: &Call<'_>, from_end: bool) -> JsResult<Option<u16>> {
    Ok(indexed(vm, call, from_end)?.and_then(|(string, index)| string.chars().get(index)))
}

pub fn at(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(unit(vm, call, true)?.map_or(Value::UNDEFINED, |unit| JsString::from_unit(vm, unit).into()))
}

pub fn char_at(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(unit(vm, call, false)?.map_or_else(|| JsString::empty(vm), |unit| JsString::from_unit(vm, unit)).into())
}

pub fn char_code_at(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(unit(vm, call, false)?.map_or(Value::NAN, |unit| Value::int32(unit.into())))
}

pub fn code_point_at(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let found = indexed(vm, call, false)?.and_then(|(string, index)| unicode::code_point_at(string.chars(), index));
    Ok(found.map_or(Value::UNDEFINED, |(code_point, _)| code_point.into()))
}

/// A position where a negative one counts from the end.
#[inline(always)]
fn relative(vm: &mut Vm, position: Value, length: usize, default: usize) -> JsResult<usize> {
    Ok(match position.as_int32() {
        Some(position @ ..0) => length.saturating_add_signed(position as isize),
        Some(position) => length.min(position as usize),
        None => position.to_relative_index(vm, length as u64, default as u64)? as usize,
    })
}

pub fn slice(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let string = this_string(vm, call)?;
    let start = relative(vm, call.arg(0), string.len(), 0)?;
    let end = relative(vm, call.arg(1), string.len(), string.len())?;
    Ok(string.substring(vm, start..end.max(start)).into())
}

pub fn substring(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let string = this_string(vm, call)?;
    let start = clamped(vm, call.arg(0), string.len(), 0)?;
    let end = clamped(vm, call.arg(1), string.len(), string.len())?;
    Ok(string.substring(vm, start.min(end)..start.max(end)).into())
}

pub fn substr(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let string = this_string(vm, call)?;
    let start = relative(vm, call.arg(0), string.len(), 0)?;
    let length = clamped(vm, call.arg(1), string.len() - start, string.len())?;
    Ok(string.substring(vm, start..start + length).into())
}

#[inline(always)]
pub fn trim(vm: &mut Vm, call: &Call<'_>, at_start: bool, at_end: bool) -> JsResult<Value> {
    let string = this_string(vm, call)?;
    let (chars, mut kept) = (string.chars(), 0..string.len());
    let is_space = |index| chars.get(index).is_some_and(is_white_space);
    while at_start && is_space(kept.start) {
        kept.start += 1;
    }
    while at_end && !kept.is_empty() && is_space(kept.end - 1) {
        kept.end -= 1;
    }
    Ok(string.substring(vm, kept).into())
}
