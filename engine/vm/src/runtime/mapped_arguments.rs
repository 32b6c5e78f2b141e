//! Arguments objects whose elements are the parameters themselves:
//! <https://tc39.es/ecma262/#sec-arguments-exotic-objects>. They are made only where a program could tell.
//!
//! The fields are the function's scope, and a store with the scope slot of each element that is still tied to one.

use crate::{Attributes, Descriptor, Exotic, JsResult, Kind, Object, Property, PropertyKey, Scope, Store, Value, Vm};

pub(crate) struct MappedArguments;

/// A mapped object with the properties of `plain`.
pub fn map(vm: &mut Vm, plain: Object, scope: Value, slots: Object) -> Object {
    if plain.kind() == Kind::MappedArguments {
        return plain;
    }
    let values = plain.elements().values().iter().take_while(|value| !value.is_empty());
    let slots = super::items(slots.into());
    let slots = Store::with_values(vm, &slots[..slots.len().min(values.clone().count())], 1);
    let mapped = Object::with_prototype(vm, Kind::MappedArguments, plain.prototype(), &[scope, slots.into()]);
    for (slot, key, attributes) in plain.shape().properties() {
        mapped.put(vm, key, plain.slot(slot), attributes);
    }
    (0..).zip(values).for_each(|(index, &value)| mapped.put(vm, PropertyKey::index(index), value, Attributes::PLAIN));
    mapped
}

/// `Runtime::OnlyReadsArguments`
pub fn only_reads_arguments(callee: Value, this: Value) -> bool {
    let name = |function: Value| function.as_object()?.builtin_name();
    match name(callee) {
        Some(("Function.prototype", "apply")) => true,
        Some(("Function.prototype", "call")) => name(this) == Some(("Array.prototype", "slice")),
        _ => false,
    }
}

struct Parameter {
    scope: Scope,
    slot: u32,
    slots: Store,
    index: usize,
}

impl Parameter {
    fn of(object: Object, key: PropertyKey) -> Option<Parameter> {
        let (slots, index) = (Store::from_value(object.field(1))?, key.as_index()? as usize);
        let slot = u32::try_from(slots.values().get(index)?.as_int32()?).ok()?;
        Some(Parameter { scope: Scope::from_value(object.field(0))?, slot, slots, index })
    }

    fn untie(self) {
        self.slots.set(self.index, Value::EMPTY);
    }
}

impl Exotic for MappedArguments {
    fn get_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        let value = Parameter::of(object, key).map(|parameter| parameter.scope.get(parameter.slot));
        Ok(object.ordinary_get_own_property(vm, key).map(|own| Property { value: value.unwrap_or(own.value), ..own }))
    }

    fn define_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey, new: Descriptor) -> JsResult<bool> {
        let Some(parameter) = Parameter::of(object, key) else {
            return object.ordinary_define_own_property(vm, key, new);
        };
        let unties = new.is_accessor() || new.writable == Some(false);
        let current = (new.writable == Some(false)).then(|| parameter.scope.get(parameter.slot));
        let defined =
            object.ordinary_define_own_property(vm, key, Descriptor { value: new.value.or(current), ..new })?;
        if defined {
            new.value.into_iter().for_each(|value| parameter.scope.set(parameter.slot, value));
            if unties {
                parameter.untie();
            }
        }
        Ok(defined)
    }

    fn delete(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<bool> {
        let deleted = object.ordinary_delete(vm, key);
        Parameter::of(object, key).filter(|_| deleted).into_iter().for_each(Parameter::untie);
        Ok(deleted)
    }
}
