//! The steps of iteration that bytecode does not spell out.

use tierup_bytecode::Runtime;

use crate::ops::{IteratorRecord, is_fast_iterable};
use crate::{JsResult, List, Object, Throw, Value, Vm, key};

pub fn not_iterable(vm: &mut Vm, value: Value) -> Throw {
    vm.type_error(format!("{value} is not iterable"))
}

fn call_for_iterator(vm: &mut Vm, iterable: Value, method: Value) -> JsResult<Object> {
    let iterator = if method.is_callable() { vm.call(method, iterable, &[])?.as_object() } else { None };
    iterator.ok_or_else(|| not_iterable(vm, iterable))
}

pub fn get_async_iterator(vm: &mut Vm, iterable: Value) -> JsResult<Value> {
    if iterable.is_nullish() {
        return Err(not_iterable(vm, iterable));
    }
    let method = iterable.get(vm, key!(vm, "@@asyncIterator"))?;
    if !method.is_nullish() {
        return call_for_iterator(vm, iterable, method).map(Value::from);
    }
    let method = iterable.get(vm, key!(vm, "@@iterator"))?;
    let iterator = call_for_iterator(vm, iterable, method)?;
    let record = IteratorRecord::direct(vm, iterator)?;
    super::call(vm, Runtime::AsyncFromSyncIterator, &[record.iterator, record.next])
}

pub fn record(arguments: &[Value]) -> IteratorRecord {
    IteratorRecord { iterator: arguments[0], next: arguments[1] }
}

pub fn append_spread(vm: &mut Vm, array: Object, iterable: Value) -> JsResult<()> {
    if is_fast_iterable(vm, iterable)
        && let Some(values) = super::object(iterable).array_values(vm)
    {
        let (start, end) = (array.array_length() as usize, array.array_length() as usize + values.len());
        if end <= Object::MAX_DENSE_LENGTH && array.flags().is_empty() {
            array.reserve_elements(vm, end);
            array.elements().edit(start..end, |added| {
                added.iter_mut().zip(values).for_each(|(slot, value)| *slot = value.non_empty().unwrap_or_default());
            });
            array.store_array_length(end as u32);
            return Ok(());
        }
    }
    IteratorRecord::open(vm, iterable)?.for_each(vm, |vm, value| array.append(vm, value))
}

pub fn take(vm: &mut Vm, iterable: Value, count: usize) -> JsResult<Object> {
    let (mut record, mut values) = (Some(IteratorRecord::open(vm, iterable)?), List::with_capacity(vm, count));
    for _ in 0..count {
        let value = record.as_mut().map_or(Ok(None), |record| record.step(vm))?;
        record = record.filter(|_| value.is_some());
        values.push(vm, value.unwrap_or_default());
    }
    record.map_or(Ok(()), |record| record.close(vm, Ok(())))?;
    Ok(Object::array_from_list(vm, values))
}
