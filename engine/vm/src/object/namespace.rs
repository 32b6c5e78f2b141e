//! Module namespace objects.
//!
//! <https://tc39.es/ecma262/#sec-module-namespace-exotic-objects>

use rustc_hash::FxHashMap;
use tierup_heap::{Gc, Trace, Tracer};

use crate::{
    Attributes, Descriptor, Exotic, JsResult, JsString, Kind, List, Object, Property, PropertyKey, Scope, Value, Vm,
    key,
};

/// The box of each exported variable, and the names in order.
#[derive(Default)]
struct Exports {
    boxes: FxHashMap<PropertyKey, Scope>,
    names: Vec<PropertyKey>,
}

impl Trace for Exports {
    fn trace(&self, tracer: &mut Tracer) {
        self.boxes.iter().for_each(|(name, variable)| (*name, *variable).trace(tracer));
    }
}

impl Object {
    /// A namespace with no exports yet.
    pub fn new_namespace(vm: &mut Vm) -> Object {
        let exports = Gc::new(&vm.heap, Exports::default());
        let namespace = Object::with_prototype(vm, Kind::ModuleNamespace, None, &[exports.into()]);
        namespace.put(vm, key!(vm, "@@toStringTag"), JsString::from_str(vm, "Module"), Attributes::empty());
        namespace.close(vm);
        namespace
    }

    /// Adds a name to a namespace, after those that it has. `variable` is a scope of one slot.
    pub fn add_export(self, name: PropertyKey, variable: Scope) {
        let mut exports = exports(self).edit();
        if exports.boxes.insert(name, variable).is_none() {
            exports.names.push(name);
        }
    }
}

fn exports(namespace: Object) -> Gc<Exports> {
    namespace.field(0).as_gc().expect("a namespace has exports")
}

pub(super) struct Namespace;

impl Exotic for Namespace {
    fn get_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        match exports(object).boxes.get(&key).map(|variable| variable.get(0).non_empty()) {
            Some(Some(value)) => Ok(Some(Property::new(value, Attributes::PLAIN - Attributes::CONFIGURABLE))),
            Some(None) => Err(vm.reference_error(format!("Cannot access '{key}' before initialization"))),
            None => Ok(object.ordinary_get_own_property(vm, key)),
        }
    }

    fn define_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey, new: Descriptor) -> JsResult<bool> {
        let Some(current) = self.get_own_property(vm, object, key)? else { return Ok(false) };
        let keeps_value = new.value.is_none_or(|value| crate::ops::same_value(value, current.value));
        let keeps_writable = new.writable.is_none_or(|writable| writable == current.is_writable());
        Ok(keeps_value && keeps_writable && new.is_compatible(false, Some(current)))
    }

    fn has_property(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(exports(object).boxes.contains_key(&key) || object.ordinary_get_own_property(vm, key).is_some())
    }

    fn get(&self, vm: &mut Vm, object: Object, key: PropertyKey, _receiver: Value) -> JsResult<Value> {
        Ok(self.get_own_property(vm, object, key)?.map_or(Value::UNDEFINED, |property| property.value))
    }

    fn set(&self, _vm: &mut Vm, _object: Object, _key: PropertyKey, _value: Value, _receiver: Value) -> JsResult<bool> {
        Ok(false)
    }

    fn delete(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(!self.has_property(vm, object, key)?)
    }

    fn own_keys(&self, vm: &mut Vm, object: Object) -> JsResult<List> {
        let mut keys = List::new();
        exports(object).names.iter().for_each(|name| keys.push(vm, name.raw()));
        keys.extend(vm, &object.ordinary_own_keys(vm, 0));
        Ok(keys)
    }
}
