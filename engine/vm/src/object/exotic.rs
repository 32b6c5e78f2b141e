//! The internal methods that some kinds of object replace.

use super::string_object::StringObject;
use super::typed_array::TypedArrayMethods;
use crate::{Descriptor, JsResult, Kind, List, Object, Property, PropertyKey, Value, Vm};

/// Each method defaults to the ordinary one. Private names never get here. An exotic object has no dense elements.
pub trait Exotic {
    fn get_prototype_of(&self, _vm: &mut Vm, object: Object) -> JsResult<Option<Object>> {
        Ok(object.prototype())
    }

    fn set_prototype_of(&self, vm: &mut Vm, object: Object, prototype: Option<Object>) -> JsResult<bool> {
        Ok(object.ordinary_set_prototype_of(vm, prototype))
    }

    fn is_extensible(&self, _vm: &mut Vm, object: Object) -> JsResult<bool> {
        Ok(object.shape().extensible)
    }

    fn prevent_extensions(&self, vm: &mut Vm, object: Object) -> JsResult<bool> {
        object.close(vm);
        Ok(true)
    }

    fn get_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        Ok(object.ordinary_get_own_property(vm, key))
    }

    fn define_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey, new: Descriptor) -> JsResult<bool> {
        object.ordinary_define_own_property(vm, key, new)
    }

    fn has_property(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<bool> {
        object.ordinary_has_property(vm, key)
    }

    fn get(&self, vm: &mut Vm, object: Object, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        object.ordinary_get(vm, key, receiver)
    }

    fn set(&self, vm: &mut Vm, object: Object, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        object.ordinary_set(vm, key, value, receiver)
    }

    fn delete(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(object.ordinary_delete(vm, key))
    }

    /// The keys, each in its [`PropertyKey::raw`] form.
    fn own_keys(&self, vm: &mut Vm, object: Object) -> JsResult<List> {
        Ok(object.ordinary_own_keys(vm, 0))
    }

    /// `[[Call]]`, for a callable proxy.
    fn call(&self, vm: &mut Vm, object: Object, _this: Value, _args: &[Value]) -> JsResult<Value> {
        Err(vm.not_callable(object.into()))
    }

    /// `[[Construct]]`, for a callable proxy.
    fn construct(&self, vm: &mut Vm, object: Object, _args: &[Value], _new_target: Object) -> JsResult<Object> {
        Err(vm.not_a_constructor(object.into()))
    }
}

impl Object {
    #[inline(always)]
    pub(crate) fn exotic(self) -> Option<&'static dyn Exotic> {
        Some(match self.kind() {
            kind if !kind.is_exotic() => return None,
            Kind::StringObject => &StringObject,
            Kind::ModuleNamespace => &super::namespace::Namespace,
            Kind::Proxy | Kind::CallableProxy => &super::proxy::Proxy,
            Kind::MappedArguments => &crate::runtime::MappedArguments,
            _ => &TypedArrayMethods,
        })
    }
}
