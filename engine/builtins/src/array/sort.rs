//! `sort` and `toSorted`.
//!
//! A program's comparator may throw or contradict itself, which the standard library's sorts do not allow, so it gets
//! a natural merge sort of our own. That takes one pass over input that is sorted or reversed.

use tierup_vm::{Call, Chars, JsResult, List, Object, Value, Vm, keep_alive};

use super::sparse::Indices;
use super::{like, mutate};

/// Shorter runs are extended by binary insertion.
const MIN_RUN: usize = 32;
/// Sorting this many items takes about a tenth of a second.
const STEP: usize = 1 << 20;

/// A stable sort. After an error, `items` holds some of its items, in any order.
pub fn merge_sort<T: Copy>(items: &mut [T], mut is_less: impl FnMut(T, T) -> JsResult<bool>) -> JsResult<()> {
    let (mut starts, mut buffer) = (smallvec::SmallVec::<[usize; 32]>::new(), Vec::new());
    let mut end = 0;
    while end < items.len() {
        starts.push(end);
        end += next_run(&mut items[end..], &mut is_less)?;
        // Each waiting run is of a greater power of two than the next, which keeps the merges balanced.
        while let [.., left, right] = starts[..]
            && (end == items.len() || (right - left).ilog2() <= (end - right).ilog2())
        {
            merge(&mut items[left..end], right - left, &mut buffer, &mut is_less)?;
            starts.pop();
        }
    }
    Ok(())
}

/// Sorts some items at the start, and says how many.
fn next_run<T: Copy>(items: &mut [T], is_less: &mut impl FnMut(T, T) -> JsResult<bool>) -> JsResult<usize> {
    if items.len() < 2 {
        return Ok(items.len());
    }
    let (descending, mut sorted) = (is_less(items[1], items[0])?, 2);
    while sorted < items.len() && is_less(items[sorted], items[sorted - 1])? == descending {
        sorted += 1;
    }
    if descending {
        items[..sorted].reverse();
    }
    let end = if items.len() < 2 * MIN_RUN { items.len() } else { sorted.max(MIN_RUN) };
    for next in sorted..end {
        let (item, mut low, mut high) = (items[next], 0, next);
        while low < high {
            let middle = (low + high) / 2;
            (low, high) = if is_less(item, items[middle])? { (low, middle) } else { (middle + 1, high) };
        }
        items.copy_within(low..next, low + 1);
        items[low] = item;
    }
    Ok(end)
}

fn merge<T: Copy>(
    items: &mut [T],
    middle: usize,
    buffer: &mut Vec<T>,
    is_less: &mut impl FnMut(T, T) -> JsResult<bool>,
) -> JsResult<()> {
    if !is_less(items[middle], items[middle - 1])? {
        return Ok(());
    }
    buffer.clear();
    buffer.extend_from_slice(&items[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle && right < items.len() {
        let (from_left, from_right) = (buffer[left], items[right]);
        let takes_right = is_less(from_right, from_left)?;
        items[left + right - middle] = std::hint::select_unpredictable(takes_right, from_right, from_left);
        (left, right) = (left + usize::from(!takes_right), right + usize::from(takes_right));
    }
    items[left + right - middle..right].copy_from_slice(&buffer[left..]);
    Ok(())
}

/// Sorts `step` items at a time with `sort`, which cannot be interrupted, and merges those, which can.
fn sort_in_steps<T: Copy>(
    vm: &mut Vm,
    items: &mut [T],
    step: usize,
    sort: &dyn Fn(&mut [T]),
    is_less: impl Fn(T, T) -> bool + Copy,
) -> JsResult<()> {
    if items.len() <= step.max(1) {
        sort(items);
        return Ok(());
    }
    let middle = items.len() / 2;
    sort_in_steps(vm, &mut items[..middle], step, sort, is_less)?;
    vm.check_stack()?;
    sort_in_steps(vm, &mut items[middle..], step, sort, is_less)?;
    merge(items, middle, &mut Vec::new(), &mut |left, right| vm.check_stack().map(|()| is_less(left, right)))
}

/// Whether a comparator puts `left` first.
#[inline]
pub fn precedes(vm: &mut Vm, comparator: Value, left: Value, right: Value) -> JsResult<bool> {
    let order = vm.call(comparator, Value::UNDEFINED, &[left, right])?;
    order.as_int32().map_or_else(|| Ok(order.to_number(vm)? < 0.0), |order| Ok(order < 0))
}

/// A key that orders integers as their decimal texts are ordered.
fn decimal_order(int: i32) -> u64 {
    let digits = int.unsigned_abs().checked_ilog10().unwrap_or(0) + 1;
    let padded = u64::from(int.unsigned_abs()) * 10_u64.pow(10 - digits);
    u64::from(int >= 0) << 63 | padded << 4 | u64::from(digits)
}

/// A key that orders most strings without a look at their units. Strings with equal keys must still be compared.
fn leading_units(chars: Chars<'_>) -> u64 {
    let mut bytes = [0; 8];
    for (byte, unit) in bytes.iter_mut().zip(chars.units()) {
        *byte = unit.min(255) as u8;
        // All wider units look alike, so what follows one says nothing.
        if unit >= 255 {
            break;
        }
    }
    u64::from_be_bytes(bytes)
}

/// Sorts by text. The caller keeps the values alive.
fn sort_as_strings(vm: &mut Vm, values: &mut [Value]) -> JsResult<()> {
    if values.iter().all(|value| value.is_int32()) {
        let key = |value: Value| decimal_order(value.as_int32().unwrap_or(0));
        let sort = |values: &mut [Value]| values.sort_by_cached_key(|&value| key(value));
        return sort_in_steps(vm, values, STEP, &sort, |left, right| key(left) < key(right));
    }
    if values.len() < 2 {
        return Ok(());
    }
    vm.check_room(values.len() * size_of::<(u64, Chars<'_>, Value, Value)>())?;
    let mut texts = List::with_capacity(vm, values.len());
    let mut pairs = Vec::with_capacity(values.len());
    for &value in values.iter() {
        let text = value.to_js_string(vm)?;
        vm.check_stack()?;
        texts.push(vm, text);
        pairs.push((leading_units(text.chars()), text.chars(), value));
    }
    type Pair<'a> = (u64, Chars<'a>, Value);
    let order = |left: &Pair, right: &Pair| left.0.cmp(&right.0).then_with(|| left.1.compare(right.1));
    // Long strings that start alike make each comparison slow.
    let step = STEP / (1 + pairs.iter().map(|pair| pair.1.len()).sum::<usize>() / pairs.len() / 64);
    sort_in_steps(vm, &mut pairs, step, &|pairs| pairs.sort_by(order), |left, right| order(&left, &right).is_lt())?;
    keep_alive(texts.into_store());
    values.iter_mut().zip(pairs).for_each(|(slot, pair)| *slot = pair.2);
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-sortindexedproperties>, once the items have been read.
fn sort_list(vm: &mut Vm, items: &mut List, comparator: Value) -> JsResult<()> {
    // The list keeps the values alive while a copy that needs no write barrier is sorted.
    vm.check_room(items.len() * size_of::<Value>())?;
    let _still = vm.heap.hold_still();
    let mut values: smallvec::SmallVec<[Value; 32]> =
        items.iter().copied().filter(|item| !item.is_undefined()).collect();
    match comparator {
        Value::UNDEFINED => sort_as_strings(vm, &mut values)?,
        _ => merge_sort(&mut values, |left, right| precedes(vm, comparator, left, right))?,
    }
    items.edit(|items| {
        items[..values.len()].copy_from_slice(&values);
        items[values.len()..].fill(Value::UNDEFINED);
    });
    Ok(())
}

pub fn comparator(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    match call.arg(0) {
        comparator if comparator.is_undefined() || comparator.is_callable() => Ok(comparator),
        _ => Err(vm.type_error("The comparison function must be either a function or undefined")),
    }
}

pub(super) fn sort(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (comparator, (object, length)) = (comparator(vm, call)?, like::this_and_length(vm, call)?);
    let mut items = List::with_capacity(vm, object.elements().capacity().min(length as usize));
    let mut indices = Indices::new(object, 0..length, false);
    while let Some(index) = indices.next(vm) {
        like::element(vm, object, index)?.inspect(|&item| items.push(vm, item));
    }
    sort_list(vm, &mut items, comparator)?;
    match like::writable(vm, object, length).filter(|_| items.len() as u64 == length) {
        Some(store) => store.edit(0..items.len(), |values| values.copy_from_slice(&items)),
        None => {
            items.iter().zip(0..).try_for_each(|(&item, index)| like::store(vm, object, index, Some(item)))?;
            mutate::delete_elements(vm, object, items.len() as u64..length, false)?;
        }
    }
    Ok(object.into())
}

pub(super) fn to_sorted(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (comparator, (object, length)) = (comparator(vm, call)?, like::this_and_length(vm, call)?);
    if length > Object::MAX_DENSE_LENGTH as u64 {
        return Err(vm.range_error("Invalid array length"));
    }
    let mut items = List::with_capacity(vm, object.elements().capacity().min(length as usize));
    for index in 0..length {
        let item = like::get(vm, object, index)?;
        items.push(vm, item);
    }
    sort_list(vm, &mut items, comparator)?;
    Ok(Object::array_from_list(vm, items).into())
}
