//! The methods that change an array in place, other than `sort`.

use std::ops::Range;

use tierup_vm::{Call, JsResult, Object, Value, Vm};

use super::{like, sparse};

/// Moves the elements in `range` so that they start at `to`, holes included.
fn move_elements(vm: &mut Vm, object: Object, range: Range<u64>, to: u64, backwards: bool) -> JsResult<()> {
    let (count, offsets) = (range.end - range.start, |index: u64| [range.start, to].map(|at| index.checked_sub(at)));
    for offset in sparse::steps(vm, object, (count, range.end.max(to + count)), backwards, &offsets) {
        let value = like::element(vm, object, range.start + offset)?;
        like::store(vm, object, to + offset, value)?;
    }
    Ok(())
}

pub(super) fn delete_elements(vm: &mut Vm, object: Object, range: Range<u64>, backwards: bool) -> JsResult<()> {
    let mut indices = sparse::Indices::new(object, range, backwards);
    while let Some(index) = indices.next(vm) {
        like::store(vm, object, index, None)?;
    }
    Ok(())
}

/// Replaces the elements in `range` with `items`, and moves those after them. Gives the new length.
fn replace(vm: &mut Vm, object: Object, length: u64, range: Range<u64>, items: &[Value]) -> JsResult<Value> {
    let end = range.start + items.len() as u64;
    let new_length = like::checked_length(vm, length - range.end + end)?;
    if like::writable(vm, object, length).is_some() && new_length <= Object::MAX_DENSE_LENGTH as u64 {
        replace_dense(vm, object, range.start as usize..range.end as usize, items);
        return Ok(new_length.into());
    }

    if end < range.end {
        move_elements(vm, object, range.end..length, end, false)?;
        delete_elements(vm, object, new_length..length, true)?;
    } else if end > range.end {
        move_elements(vm, object, range.end..length, end, true)?;
    }
    items.iter().zip(range.start..).try_for_each(|(&item, index)| like::store(vm, object, index, Some(item)))?;
    like::set_length(vm, object, new_length)?;
    Ok(new_length.into())
}

fn replace_dense(vm: &Vm, array: Object, range: Range<usize>, items: &[Value]) {
    let length = array.array_length() as usize;
    let new_length = length - range.len() + items.len();
    if range.start == 0 && range.end < length && new_length != length {
        let store = match new_length.checked_sub(length) {
            Some(added) => array.elements().grow_front(vm, added, length),
            None => array.elements().drop_front(length - new_length, length),
        };
        store.edit(0..items.len(), |values| values.copy_from_slice(items));
        array.set_elements(store);
        return array.store_array_length(new_length as u32);
    }
    array.reserve_elements(vm, new_length);
    let touched = if new_length == length { range.end } else { length.max(new_length) };
    array.elements().edit(range.start..touched, |values| {
        if new_length != length {
            values.copy_within(range.len()..length - range.start, items.len());
            values[new_length - range.start..].fill(Value::EMPTY);
        }
        values[..items.len()].copy_from_slice(items);
    });
    array.store_array_length(new_length as u32);
}

pub(super) fn push(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if let (Some(array), &[item]) = (call.this.as_object().filter(|object| object.is_fast_array(vm)), call.args) {
        array.append(vm, item)?;
        return Ok(array.array_length().into());
    }

    let (object, length) = like::this_and_length(vm, call)?;
    replace(vm, object, length, length..length, call.args)
}

pub(super) fn pop(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    if let Some(store) = like::writable(vm, object, length).filter(|_| length > 0) {
        let last = store.get(length as usize - 1);
        store.set(length as usize - 1, Value::EMPTY);
        object.store_array_length(length as u32 - 1);
        return Ok(like::or_undefined(last));
    }

    remove_one(vm, object, length, length.saturating_sub(1))
}

pub(super) fn shift(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    if let Some(store) = like::writable(vm, object, length).filter(|_| length > 0) {
        let first = store.get(0);
        object.set_elements(store.drop_front(1, length as usize));
        object.store_array_length(length as u32 - 1);
        return Ok(like::or_undefined(first));
    }

    remove_one(vm, object, length, 0)
}

fn remove_one(vm: &mut Vm, object: Object, length: u64, index: u64) -> JsResult<Value> {
    let removed = if length == 0 { Value::UNDEFINED } else { object.get_index(vm, index)? };
    replace(vm, object, length, index..length.min(index + 1), &[])?;
    Ok(removed)
}

pub(super) fn unshift(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    replace(vm, object, length, 0..0, call.args)
}

/// The range that the arguments of `splice` or `toSpliced` remove.
pub(super) fn spliced_range(vm: &mut Vm, call: &Call<'_>, length: u64) -> JsResult<Range<u64>> {
    let start = call.arg(0).to_relative_index(vm, length, 0)?;
    let count = match call.args {
        [] => 0,
        [_] => length - start,
        [_, count, ..] => count.to_length(vm)?.min(length - start),
    };
    like::checked_length(vm, length - count + call.rest(2).len() as u64)?;
    Ok(start..start + count)
}

pub(super) fn splice(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    let range = spliced_range(vm, call, length)?;
    let removed = super::copy::sub_array(vm, object, range.clone())?;
    replace(vm, object, length, range, call.rest(2))?;
    Ok(removed)
}

pub(super) fn reverse(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    if let Some(store) = like::writable(vm, object, length) {
        store.edit(0..length as usize, <[Value]>::reverse);
        return Ok(object.into());
    }

    let lowers = sparse::steps(vm, object, (length / 2, length), false, &|at| [Some(at), length.checked_sub(at + 1)]);
    for (lower, upper) in lowers.map(|lower| (lower, length - 1 - lower)) {
        let (low, high) = (like::element(vm, object, lower)?, like::element(vm, object, upper)?);
        if low.is_some() || high.is_some() {
            like::store(vm, object, lower, high)?;
            like::store(vm, object, upper, low)?;
        }
    }
    Ok(object.into())
}

/// The range that two arguments from `first` on name. It is never backwards.
pub(super) fn range_args(vm: &mut Vm, call: &Call<'_>, first: usize, length: u64) -> JsResult<Range<u64>> {
    let start = call.arg(first).to_relative_index(vm, length, 0)?;
    Ok(start..call.arg(first + 1).to_relative_index(vm, length, length)?.max(start))
}

pub(super) fn fill(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    let mut range = range_args(vm, call, 1, length)?;
    match like::writable(vm, object, length) {
        Some(store) => store.edit(range.start as usize..range.end as usize, |values| values.fill(call.arg(0))),
        None => range.try_for_each(|index| like::store(vm, object, index, Some(call.arg(0))))?,
    }
    Ok(object.into())
}

pub(super) fn copy_within(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    let to = call.arg(0).to_relative_index(vm, length, 0)?;
    let Range { start, end } = range_args(vm, call, 1, length)?;
    let count = (end - start).min(length - to);
    match like::writable(vm, object, length) {
        Some(store) => {
            let (first, count) = (start.min(to) as usize, count as usize);
            let (from, to) = (start as usize - first, to as usize - first);
            store.edit(first..first + from.max(to) + count, |values| values.copy_within(from..from + count, to));
        }
        None => move_elements(vm, object, start..start + count, to, start < to && to < start + count)?,
    }
    Ok(object.into())
}
