//! The internal methods of proxies.
//!
//! A proxy's first two fields are its target and handler, and both are `null` once it is revoked. Every method starts
//! with [`Trap::find`], which checks the stack, since a target may itself be a proxy to any depth.
//!
//! <https://tc39.es/ecma262/#sec-proxy-object-internal-methods-and-internal-slots>

use rustc_hash::FxHashSet;

use crate::{Descriptor, Exotic, JsResult, List, Object, Property, PropertyKey, Value, Vm, keep_alive, key, ops};

pub(super) struct Proxy;

/// One operation on one proxy.
struct Trap {
    name: PropertyKey,
    target: Object,
    handler: Value,
    function: Value,
}

/// The handler's trap of the given name. Without one, returns what `$forward` does with the target.
macro_rules! trap {
    ($vm:ident, $proxy:expr, $name:literal, |$target:ident| $forward:expr) => {
        match Trap::find($vm, $proxy, key!($vm, $name))? {
            Trap { function, target: $target, .. } if function.is_nullish() => return $forward,
            trap => trap,
        }
    };
}

impl Trap {
    #[inline]
    fn find(vm: &mut Vm, proxy: Object, name: PropertyKey) -> JsResult<Trap> {
        vm.check_stack()?;
        let (Some(target), handler) = (proxy.field(0).as_object(), proxy.field(1)) else {
            return Err(vm.type_error(format!("Cannot perform '{name}' on a proxy that has been revoked")));
        };
        Ok(Trap { name, target, handler, function: ops::get_property(vm, handler, name)? })
    }

    /// Calls the trap with the target and then `rest`.
    #[inline]
    fn call<const N: usize>(&self, vm: &mut Vm, rest: [Value; N]) -> JsResult<Value> {
        let mut args = [self.target.into(); 4];
        args[1..=N].copy_from_slice(&rest);
        vm.call(self.function, self.handler, &args[..=N])
    }

    /// Enforces an invariant.
    #[inline]
    fn require(&self, vm: &mut Vm, holds: bool, otherwise: &str) -> JsResult<()> {
        if holds { Ok(()) } else { Err(vm.type_error(format!("'{}' on proxy: {otherwise}", self.name))) }
    }

    /// Checks that the trap may say that `key` is not there.
    fn require_removable(&self, vm: &mut Vm, key: PropertyKey) -> JsResult<()> {
        let Some(property) = self.target.get_own_property(vm, key)? else { return Ok(()) };
        let removable = property.is_configurable() && self.target.is_extensible(vm)?;
        self.require(vm, removable, "trap reported as missing a property that the target cannot lose")
    }

    /// The target's property, if it is not configurable.
    #[inline]
    fn fixed_property(&self, vm: &mut Vm, key: PropertyKey) -> JsResult<Option<Property>> {
        Ok(self.target.get_own_property(vm, key)?.filter(|property| !property.is_configurable()))
    }

    /// Checks that the target's property could be what `claimed` says.
    fn require_possible(&self, vm: &mut Vm, claimed: Descriptor, actual: (Option<Property>, bool)) -> JsResult<()> {
        let (current, extensible) = actual;
        let compatible = claimed.is_compatible(extensible, current);
        self.require(vm, compatible, "the descriptor is incompatible with the target's property")?;
        let fixed = current.filter(|property| !property.is_configurable());
        let agrees = claimed.configurable != Some(false) || fixed.is_some();
        self.require(vm, agrees, "the descriptor is not configurable, but the target's property is or is missing")?;
        let agrees = claimed.writable != Some(false) || !fixed.is_some_and(Property::is_writable);
        self.require(vm, agrees, "the descriptor is not writable, but the target's non-configurable property is")
    }

    fn require_prototype(&self, vm: &mut Vm, claimed: Option<Object>) -> JsResult<()> {
        let agrees = self.target.is_extensible(vm)? || self.target.get_prototype_of(vm)? == claimed;
        self.require(vm, agrees, "the target is not extensible and has another prototype")
    }

    /// The keys that an `ownKeys` trap returned, in their raw form.
    fn listed_keys(&self, vm: &mut Vm, result: Value) -> JsResult<List> {
        let list = result.as_object().ok_or_else(|| vm.type_error("CreateListFromArrayLike called on non-object"))?;
        let mut keys = List::new();
        for index in 0..list.length_of_array_like(vm)? {
            vm.check_stack()?;
            let item = list.get_index(vm, index)?;
            self.require(vm, item.is_string() || item.as_symbol().is_some(), "a key is neither string nor symbol")?;
            let key = item.to_property_key(vm)?;
            keys.push(vm, key.raw());
        }
        Ok(keys)
    }
}

impl Exotic for Proxy {
    fn get_prototype_of(&self, vm: &mut Vm, proxy: Object) -> JsResult<Option<Object>> {
        let trap = trap!(vm, proxy, "getPrototypeOf", |target| target.get_prototype_of(vm));
        let result = trap.call(vm, [])?;
        trap.require(vm, result.is_object() || result.is_null(), "trap returned neither object nor null")?;
        trap.require_prototype(vm, result.as_object())?;
        Ok(result.as_object())
    }

    fn set_prototype_of(&self, vm: &mut Vm, proxy: Object, prototype: Option<Object>) -> JsResult<bool> {
        let trap = trap!(vm, proxy, "setPrototypeOf", |target| target.set_prototype_of(vm, prototype));
        let accepted = trap.call(vm, [prototype.map_or(Value::NULL, Value::from)])?.to_boolean();
        if accepted {
            trap.require_prototype(vm, prototype)?;
        }
        Ok(accepted)
    }

    fn is_extensible(&self, vm: &mut Vm, proxy: Object) -> JsResult<bool> {
        let trap = trap!(vm, proxy, "isExtensible", |target| target.is_extensible(vm));
        let claimed = trap.call(vm, [])?.to_boolean();
        let agrees = claimed == trap.target.is_extensible(vm)?;
        trap.require(vm, agrees, "trap result does not reflect the extensibility of the target")?;
        Ok(claimed)
    }

    fn prevent_extensions(&self, vm: &mut Vm, proxy: Object) -> JsResult<bool> {
        let trap = trap!(vm, proxy, "preventExtensions", |target| target.prevent_extensions(vm));
        let accepted = trap.call(vm, [])?.to_boolean();
        let agrees = !accepted || !trap.target.is_extensible(vm)?;
        trap.require(vm, agrees, "trap returned truish but the target is extensible")?;
        Ok(accepted)
    }

    fn get_own_property(&self, vm: &mut Vm, proxy: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        let trap = trap!(vm, proxy, "getOwnPropertyDescriptor", |target| target.get_own_property(vm, key));
        let result = trap.call(vm, [key.to_value(vm)])?;
        if result.is_undefined() {
            return trap.require_removable(vm, key).map(|()| None);
        }
        trap.require(vm, result.is_object(), "trap returned neither object nor undefined")?;
        let actual = (trap.target.get_own_property(vm, key)?, trap.target.is_extensible(vm)?);
        let property = Descriptor::from_value(vm, result)?.apply(vm, None);
        trap.require_possible(vm, property.into(), actual)?;
        Ok(Some(property))
    }

    fn define_own_property(&self, vm: &mut Vm, proxy: Object, key: PropertyKey, new: Descriptor) -> JsResult<bool> {
        let trap = trap!(vm, proxy, "defineProperty", |target| target.define_own_property(vm, key, new));
        let args = [key.to_value(vm), new.to_object(vm).into()];
        let accepted = trap.call(vm, args)?.to_boolean();
        if accepted {
            let actual = (trap.target.get_own_property(vm, key)?, trap.target.is_extensible(vm)?);
            trap.require_possible(vm, new, actual)?;
        }
        Ok(accepted)
    }

    fn has_property(&self, vm: &mut Vm, proxy: Object, key: PropertyKey) -> JsResult<bool> {
        let trap = trap!(vm, proxy, "has", |target| target.has_property(vm, key));
        let found = trap.call(vm, [key.to_value(vm)])?.to_boolean();
        if !found {
            trap.require_removable(vm, key)?;
        }
        Ok(found)
    }

    fn get(&self, vm: &mut Vm, proxy: Object, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        let trap = trap!(vm, proxy, "get", |target| target.get_with(vm, key, receiver));
        let value = trap.call(vm, [key.to_value(vm), receiver])?;
        let agrees = trap.fixed_property(vm, key)?.is_none_or(|fixed| match fixed.accessor() {
            Some(accessor) => !accessor.getter().is_undefined() || value.is_undefined(),
            None => fixed.is_writable() || ops::same_value(value, fixed.value),
        });
        trap.require(vm, agrees, "trap result differs from the target's unchangeable property")?;
        Ok(value)
    }

    fn set(&self, vm: &mut Vm, proxy: Object, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        let trap = trap!(vm, proxy, "set", |target| target.set_with(vm, key, value, receiver));
        if !trap.call(vm, [key.to_value(vm), value, receiver])?.to_boolean() {
            return Ok(false);
        }
        let agrees = trap.fixed_property(vm, key)?.is_none_or(|fixed| match fixed.accessor() {
            Some(accessor) => !accessor.setter().is_undefined(),
            None => fixed.is_writable() || ops::same_value(value, fixed.value),
        });
        trap.require(vm, agrees, "trap returned truish for a property of the target that cannot change")?;
        Ok(true)
    }

    fn delete(&self, vm: &mut Vm, proxy: Object, key: PropertyKey) -> JsResult<bool> {
        let trap = trap!(vm, proxy, "deleteProperty", |target| target.delete(vm, key));
        let deleted = trap.call(vm, [key.to_value(vm)])?.to_boolean();
        if deleted {
            trap.require_removable(vm, key)?;
        }
        Ok(deleted)
    }

    fn own_keys(&self, vm: &mut Vm, proxy: Object) -> JsResult<List> {
        let trap = trap!(vm, proxy, "ownKeys", |target| target.own_keys(vm));
        let result = trap.call(vm, [])?;
        let keys = trap.listed_keys(vm, result)?;
        let listed: FxHashSet<_> = keys.iter().map(|&raw| PropertyKey::from_raw(raw)).collect();
        trap.require(vm, listed.len() == keys.len(), "trap returned duplicate entries")?;
        let extensible = trap.target.is_extensible(vm)?;
        let actual = trap.target.own_keys(vm)?;
        let mut is_complete = true;
        for key in actual.iter().map(|&raw| PropertyKey::from_raw(raw)) {
            is_complete &= trap.fixed_property(vm, key)?.is_none() && extensible || listed.contains(&key);
        }
        trap.require(vm, is_complete, "trap result lacks a key that the target cannot lose")?;
        let agrees = extensible || actual.len() == keys.len();
        trap.require(vm, agrees, "trap returned extra keys but the target is not extensible")?;
        keep_alive(actual.into_store());
        Ok(keys)
    }

    fn call(&self, vm: &mut Vm, proxy: Object, this: Value, args: &[Value]) -> JsResult<Value> {
        let trap = trap!(vm, proxy, "apply", |target| vm.call(target, this, args));
        let args = Object::new_array(vm, args);
        trap.call(vm, [this, args.into()])
    }

    fn construct(&self, vm: &mut Vm, proxy: Object, args: &[Value], new_target: Object) -> JsResult<Object> {
        let trap = trap!(vm, proxy, "construct", |target| vm.construct(target, args, Some(new_target)));
        let args = Object::new_array(vm, args);
        let result = trap.call(vm, [args.into(), new_target.into()])?;
        result.as_object().ok_or_else(|| vm.type_error("'construct' on proxy: trap returned a non-object"))
    }
}
