//! Finding an element by position or by value. A value is turned into bits once, and the bits are searched for.

use std::ops::Range;

use tierup_vm::ops::same_value_zero;
use tierup_vm::{Call, JsResult, Value, Vm};

use super::convert::is_float;
use super::validate;
use crate::array::{backward_end, existing_index};
use crate::binary::View;
use crate::binary::view::{Word, with_word};

pub(super) fn at(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (array, length) = validate(vm, call.this)?;
    Ok(existing_index(vm, call.arg(0), length as u64)?.map_or(Value::UNDEFINED, |index| array.get(vm, index as usize)))
}

/// The first or last word whose bits under `mask` are those of `wanted`.
fn find_word<W: Word, const BACKWARD: bool>(words: &[W], wanted: W, mask: W) -> Option<usize> {
    // A whole chunk is tested without branches, which the compiler turns into vector instructions.
    const CHUNK: usize = 32;
    let matches = |&word: &W| word & mask == wanted & mask;
    let has_match = |(_, chunk): &(usize, &[W])| chunk.iter().fold(false, |any, word| any | matches(word));
    let mut chunks = words.chunks(CHUNK).enumerate();
    let (index, chunk) = if BACKWARD { chunks.rfind(has_match) } else { chunks.find(has_match) }?;
    Some(index * CHUNK + if BACKWARD { chunk.iter().rposition(matches) } else { chunk.iter().position(matches) }?)
}

/// Looks for an element strictly equal to `wanted`, in the part of `range` that is still in bounds.
fn find<const BACKWARD: bool>(vm: &Vm, array: View, range: Range<usize>, wanted: Value) -> Option<usize> {
    let (kind, number) = (array.kind(), wanted.as_number());
    let bits = kind.encode(wanted);
    if number.is_some_and(f64::is_nan) || !same_value_zero(kind.decode(vm, bits), wanted) {
        return None;
    }
    let ignores_sign = is_float(kind) && number == Some(0.0);
    let within = range.start..range.end.min(array.length());
    let found = match kind.element_shift() {
        0 if BACKWARD => memchr::memrchr(bits as u8, array.bytes().get(within)?),
        0 => memchr::memchr(bits as u8, array.bytes().get(within)?),
        _ => with_word!(kind, W => {
            find_word::<W, BACKWARD>(array.words().get(within)?, W::truncate(bits), W::MAX >> u8::from(ignores_sign))
        }),
    };
    Some(range.start + found?)
}

/// The positions that a forward search covers.
fn range_from(vm: &mut Vm, call: &Call<'_>) -> JsResult<(View, Range<usize>)> {
    let (array, length) = validate(vm, call.this)?;
    let start = if length == 0 { 0 } else { call.arg(1).to_relative_index(vm, length as u64, 0)? };
    Ok((array, start as usize..length))
}

pub(super) fn includes(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let ((array, mut range), wanted) = (range_from(vm, call)?, call.arg(0));
    let found = if wanted.is_undefined() {
        !range.is_empty() && range.end > array.length()
    } else if wanted.as_number().is_some_and(f64::is_nan) {
        is_float(array.kind()) && range.any(|index| array.get(vm, index) == Value::NAN)
    } else {
        find::<false>(vm, array, range, wanted).is_some()
    };
    Ok(found.into())
}

pub(super) fn index_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (array, range) = range_from(vm, call)?;
    Ok(find::<false>(vm, array, range, call.arg(0)).map_or(Value::int32(-1), Value::from))
}

pub(super) fn last_index_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (array, length) = validate(vm, call.this)?;
    let end = backward_end(vm, call, length as u64)?;
    Ok(find::<true>(vm, array, 0..end as usize, call.arg(0)).map_or(Value::int32(-1), Value::from))
}
