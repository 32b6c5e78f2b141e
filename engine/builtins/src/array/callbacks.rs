//! The methods that call a function for each element. `with_hot_loop` puts a fast path before one.

use tierup_vm::{Call, JsResult, Object, Value, Vm};

use super::like;
use super::sparse::Indices;

/// The member for a method that has one of the `hot_loops`, which is used when it is given `$arity` arguments.
macro_rules! with_hot_loop {
    ($name:literal, $hot:ident, $arity:literal, |$vm:ident, $call:ident| $generic:expr) => {
        Member::method($name, 1, |$vm, $call| {
            hot_loops::$hot.run($vm, $call, tierup_vm::key!($vm, $name), $arity)?.map_or_else(|| $generic, Ok)
        })
    };
}
pub(super) use with_hot_loop;

struct Walk {
    object: Object,
    length: u64,
    callback: Value,
    this: Value,
}

impl Walk {
    fn start(vm: &mut Vm, call: &Call<'_>) -> JsResult<Walk> {
        let (object, length) = like::this_and_length(vm, call)?;
        Ok(Walk { object, length, callback: call.function_arg(vm, 0)?, this: call.arg(1) })
    }

    fn indices(&self, backwards: bool) -> impl Iterator<Item = u64> + use<> {
        let length = self.length;
        (0..length).map(move |step| if backwards { length - 1 - step } else { step })
    }

    /// Gives `stop` each index, element and result of the callback, until it says so.
    #[inline]
    fn until(&self, vm: &mut Vm, mut stop: impl FnMut(&mut Vm, u64, Value, Value) -> JsResult<bool>) -> JsResult<bool> {
        let mut indices = Indices::new(self.object, 0..self.length, false);
        while let Some(index) = indices.next(vm) {
            if let Some(value) = like::element(vm, self.object, index)? {
                let result = vm.call(self.callback, self.this, &[value, index.into(), self.object.into()])?;
                if stop(vm, index, value, result)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

pub(super) fn for_each(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Walk::start(vm, call)?.until(vm, |_, _, _, _| Ok(false))?;
    Ok(Value::UNDEFINED)
}

pub(super) fn any_gives(vm: &mut Vm, call: &Call<'_>, wanted: bool) -> JsResult<bool> {
    Walk::start(vm, call)?.until(vm, |_, _, _, result| Ok(result.to_boolean() == wanted))
}

pub(super) fn map(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let walk = Walk::start(vm, call)?;
    let mapped = like::species_create(vm, walk.object, walk.length)?;
    walk.until(vm, |vm, index, _, result| like::define(vm, mapped, index, result).map(|()| false))?;
    Ok(mapped.into())
}

pub(super) fn filter(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let walk = Walk::start(vm, call)?;
    let (kept, mut count) = (like::species_create(vm, walk.object, 0)?, 0);
    walk.until(vm, |vm, _, value, result| {
        if result.to_boolean() {
            like::define(vm, kept, count, value)?;
            count += 1;
        }
        Ok(false)
    })?;
    Ok(kept.into())
}

/// The index and the element that the callback accepts.
pub(super) fn find(vm: &mut Vm, call: &Call<'_>, backwards: bool) -> JsResult<(Value, Value)> {
    let walk = Walk::start(vm, call)?;
    for index in walk.indices(backwards) {
        let value = like::get(vm, walk.object, index)?;
        if vm.call(walk.callback, walk.this, &[value, index.into(), walk.object.into()])?.to_boolean() {
            return Ok((index.into(), value));
        }
    }
    Ok((Value::int32(-1), Value::UNDEFINED))
}

pub(super) fn reduce(vm: &mut Vm, call: &Call<'_>, backwards: bool) -> JsResult<Value> {
    let walk = Walk::start(vm, call)?;
    let mut total = call.args.get(1).copied();
    let mut indices = Indices::new(walk.object, 0..walk.length, backwards);
    while let Some(index) = indices.next(vm) {
        if let Some(value) = like::element(vm, walk.object, index)? {
            let combine =
                |total| vm.call(walk.callback, Value::UNDEFINED, &[total, value, index.into(), walk.object.into()]);
            total = Some(total.map_or(Ok(value), combine)?);
        }
    }
    total.ok_or_else(|| vm.type_error("Reduce of empty array with no initial value"))
}
