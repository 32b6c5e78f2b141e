//! `for`-`in`. Its state is a store: the shape that the keys were listed for (or `undefined`), then the keys.

use rustc_hash::FxHashSet;

use crate::{Attributes, JsResult, List, Object, ObjectFlags, PropertyKey, Store, Value, Vm, keep_alive};

impl Object {
    /// If every enumerable own string key is in the shape: a store of `undefined` or the shape, and those keys. The
    /// rest of the store is empty. It must not be changed.
    pub fn cached_enumerable_keys(self, vm: &Vm) -> Option<Store> {
        let has_elements = self.elements().capacity() > 0 || self.flags().contains(ObjectFlags::SPARSE);
        let shape = self.shape();
        (!has_elements && !self.kind().is_exotic()).then(|| {
            shape.enumerable_keys.unwrap_or_else(|| {
                let mut keys = List::with_capacity(vm, 2 + shape.slot_count());
                keys.push(vm, if shape.is_dictionary { Value::UNDEFINED } else { shape.into() });
                for (_, key, attributes) in shape.properties() {
                    if attributes.contains(Attributes::ENUMERABLE) && key.as_string().is_some() {
                        keys.push(vm, key.raw());
                    }
                }
                *shape.0.edit().enumerable_keys.insert(keys.into_store())
            })
        })
    }
}

/// `ForInPrepare`
pub fn for_in_prepare(vm: &mut Vm, object: Object) -> JsResult<Store> {
    let has_no_keys = |object: Object| object.cached_enumerable_keys(vm).is_some_and(|keys| keys.get(1).is_empty());
    if std::iter::successors(object.prototype(), |object| object.prototype()).all(has_no_keys)
        && let Some(keys) = object.cached_enumerable_keys(vm)
    {
        return Ok(keys);
    }
    let mut state = List::from_slice(vm, &[Value::UNDEFINED]);
    // The set is invisible to the collector, so the list keeps its keys alive.
    let (mut visited, mut visited_keys) = (FxHashSet::default(), List::new());
    let mut next = Some(object);
    while let Some(holder) = next {
        vm.check_stack()?;
        let keys = holder.own_keys(vm)?;
        for key in keys.iter().map(|&raw| PropertyKey::from_raw(raw)).filter(|key| key.as_symbol().is_none()) {
            vm.check_stack()?;
            if !visited.contains(&key)
                && let Some(property) = holder.get_own_property(vm, key)?
            {
                visited.insert(key);
                visited_keys.push(vm, key.raw());
                if property.is_enumerable() {
                    state.push(vm, key.raw());
                }
            }
        }
        next = holder.get_prototype_of(vm)?;
    }
    keep_alive(visited_keys.into_store());
    Ok(state.into_store())
}

/// `ForInNext`
#[inline]
pub fn for_in_next(vm: &mut Vm, object: Object, state: Store, index: &mut Value) -> JsResult<Value> {
    let mut position = index.as_int32().unwrap_or(0) as usize;
    while let Some(raw) = state.values().get(position + 1).and_then(|raw| raw.non_empty()) {
        position += 1;
        let key = PropertyKey::from_raw(raw);
        if state.get(0) == object.shape().into() || object.kind().is_proxy() || object.has_property(vm, key)? {
            *index = position.into();
            return Ok(key.to_value(vm));
        }
    }
    Ok(Value::EMPTY)
}
