//! The methods that call a function for each element. The fast path of each is one of the `hot_loops`.

use tierup_vm::{Call, JsResult, Object, Store, Value, Vm};

use super::hot_loops::Loop;
use super::like;

struct Walk {
    object: Object,
    length: u64,
    callback: Value,
    this: Value,
}

impl Walk {
    #[inline(always)]
    fn start(vm: &mut Vm, call: &Call<'_>, this: Value) -> JsResult<Walk> {
        let (object, length) = like::this_and_length(vm, call)?;
        Ok(Walk { object, length, callback: call.function_arg(vm, 0)?, this })
    }

    #[inline(always)]
    fn hot(&self, vm: &mut Vm, which: Loop) -> JsResult<Option<Value>> {
        if self.this.is_undefined() {
            which.for_callback(vm, self.object, self.length, self.callback)
        } else {
            Ok(None)
        }
    }

    #[inline(always)]
    fn run(&self, vm: &mut Vm, hot: Value, extra: impl Into<Value>) -> JsResult<Value> {
        vm.call(hot, Value::UNDEFINED, &[self.object.into(), self.length.into(), self.callback, extra.into()])
    }

    /// An array as long as this one, with no holes.
    fn scratch(&self, vm: &mut Vm) -> Object {
        let store = Store::new(vm, self.length as usize);
        store.edit(0..self.length as usize, |values| values.fill(Value::UNDEFINED));
        Object::array_from_store(vm, store, self.length as usize)
    }

    fn indices(&self, backwards: bool) -> impl Iterator<Item = u64> + use<> {
        let length = self.length;
        (0..length).map(move |step| if backwards { length - 1 - step } else { step })
    }

    /// Gives `stop` each index, element and result of the callback, until it says so.
    #[inline]
    fn until(&self, vm: &mut Vm, mut stop: impl FnMut(&mut Vm, u64, Value, Value) -> JsResult<bool>) -> JsResult<bool> {
        for index in 0..self.length {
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
    let walk = Walk::start(vm, call, call.arg(1))?;
    if let Some(hot) = walk.hot(vm, Loop::ForEach)? {
        return walk.run(vm, hot, Value::UNDEFINED);
    }

    walk.until(vm, |_, _, _, _| Ok(false))?;
    Ok(Value::UNDEFINED)
}

pub(super) fn any_gives(vm: &mut Vm, call: &Call<'_>, wanted: bool) -> JsResult<bool> {
    let walk = Walk::start(vm, call, call.arg(1))?;
    if let Some(hot) = walk.hot(vm, Loop::AnyGives)? {
        return Ok(walk.run(vm, hot, wanted)? == Value::TRUE);
    }

    walk.until(vm, |_, _, _, result| Ok(result.to_boolean() == wanted))
}

pub(super) fn map(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let walk = Walk::start(vm, call, call.arg(1))?;
    if let Some(hot) = walk.hot(vm, Loop::Map)?.filter(|_| like::has_default_species(vm, walk.object)) {
        let mapped = walk.scratch(vm);
        return walk.run(vm, hot, mapped).map(|_| mapped.into());
    }

    let mapped = like::species_create(vm, walk.object, walk.length)?;
    walk.until(vm, |vm, index, _, result| like::define(vm, mapped, index, result).map(|()| false))?;
    Ok(mapped.into())
}

pub(super) fn filter(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let walk = Walk::start(vm, call, call.arg(1))?;
    if let Some(hot) = walk.hot(vm, Loop::Filter)?.filter(|_| like::has_default_species(vm, walk.object)) {
        let kept = walk.scratch(vm);
        let count = walk.run(vm, hot, kept)?.to_uint32(vm)?;
        kept.resize_array(vm, count);
        return Ok(kept.into());
    }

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
    let walk = Walk::start(vm, call, call.arg(1))?;
    if !backwards && let Some(hot) = walk.hot(vm, Loop::Find)? {
        let found = Object::new_array(vm, &[Value::UNDEFINED]);
        return Ok((walk.run(vm, hot, found)?, found.elements().get(0)));
    }

    for index in walk.indices(backwards) {
        let value = like::get(vm, walk.object, index)?;
        if vm.call(walk.callback, walk.this, &[value, index.into(), walk.object.into()])?.to_boolean() {
            return Ok((index.into(), value));
        }
    }
    Ok((Value::int32(-1), Value::UNDEFINED))
}

pub(super) fn reduce(vm: &mut Vm, call: &Call<'_>, backwards: bool) -> JsResult<Value> {
    let walk = Walk::start(vm, call, Value::UNDEFINED)?;
    let mut total = call.args.get(1).copied();
    if let Some(initial) = total.filter(|_| !backwards)
        && let Some(hot) = walk.hot(vm, Loop::Reduce)?
    {
        return walk.run(vm, hot, initial);
    }

    for index in walk.indices(backwards) {
        if let Some(value) = like::element(vm, walk.object, index)? {
            let combine = |total| vm.call(walk.callback, walk.this, &[total, value, index.into(), walk.object.into()]);
            total = Some(total.map_or(Ok(value), combine)?);
        }
    }
    total.ok_or_else(|| vm.type_error("Reduce of empty array with no initial value"))
}
