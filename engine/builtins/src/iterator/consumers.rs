//! The helpers that run `this` to get one result.

use tierup_vm::ops::{self, IteratorRecord};
use tierup_vm::{Call, JsResult, Object, StringBuilder, Value, Vm, key};

use super::{open_this, or_close, to_count};

/// The first item that `accept` takes, given it and its index. The iterator is closed unless it ran out.
fn search(
    vm: &mut Vm,
    mut source: IteratorRecord,
    mut accept: impl FnMut(&mut Vm, Value, u64) -> JsResult<bool>,
) -> JsResult<Option<Value>> {
    let mut index = 0;
    while let Some(item) = source.step(vm)? {
        let accepted = vm.check_stack().and_then(|()| accept(vm, item, index));
        if or_close(vm, source, accepted)? {
            return source.close(vm, Ok(Some(item)));
        }
        index += 1;
    }
    Ok(None)
}

/// The first item for which the callback's answer is `wanted`.
pub(super) fn first_giving(vm: &mut Vm, call: &Call<'_>, wanted: bool) -> JsResult<Option<Value>> {
    let (source, test) = open_this(vm, call, |vm| call.function_arg(vm, 0))?;
    search(vm, source, |vm, item, index| {
        Ok(vm.call(test, Value::UNDEFINED, &[item, index.into()])?.to_boolean() == wanted)
    })
}

pub(super) fn for_each(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (source, visit) = open_this(vm, call, |vm| call.function_arg(vm, 0))?;
    search(vm, source, |vm, item, index| vm.call(visit, Value::UNDEFINED, &[item, index.into()]).map(|_| false))?;
    Ok(Value::UNDEFINED)
}

pub(super) fn reduce(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (source, combine) = open_this(vm, call, |vm| call.function_arg(vm, 0))?;
    let mut total = call.args.get(1).copied();
    search(vm, source, |vm, item, index| {
        total = Some(total.map_or(Ok(item), |total| vm.call(combine, Value::UNDEFINED, &[total, item, index.into()]))?);
        Ok(false)
    })?;
    total.ok_or_else(|| vm.type_error("Reduce of a done iterator with no initial value"))
}

pub(super) fn to_array(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let items = open_this(vm, call, |_| Ok(()))?.0.to_list(vm)?;
    Ok(Object::array_from_list(vm, items).into())
}

pub(super) fn includes(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (source, skipped) = open_this(vm, call, |vm| match call.arg(1).as_number() {
        Some(count) if count.trunc() == count => to_count(vm, count),
        _ if call.arg(1).is_undefined() => Ok(0),
        _ => Err(vm.type_error(format!("The number to skip, {}, is not an integer", call.arg(1)))),
    })?;
    Ok(search(vm, source, |_, item, index| Ok(index >= skipped && ops::same_value_zero(item, call.arg(0))))?
        .is_some()
        .into())
}

pub(super) fn join(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let separator = if call.arg(0).is_undefined() { key!(vm, ",").raw() } else { call.arg(0) };
    let (source, separator) = open_this(vm, call, |vm| separator.to_js_string(vm))?;
    let mut text = StringBuilder::new();
    search(vm, source, |vm, item, index| {
        if index > 0 {
            text.push_string(separator);
        }
        if !item.is_nullish() {
            text.push_string(item.to_js_string(vm)?);
        }
        text.check(vm).map(|()| false)
    })?;
    Ok(text.finish(vm)?.into())
}
