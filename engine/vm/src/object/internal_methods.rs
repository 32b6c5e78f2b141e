//! The internal methods of any object, and the specification's operations that are built on them.

use crate::{Attributes, Descriptor, JsResult, Kind, List, Object, Property, PropertyKey, Throw, Value, Vm, key};

impl Object {
    #[inline]
    pub fn get_prototype_of(self, vm: &mut Vm) -> JsResult<Option<Object>> {
        self.exotic().map_or(Ok(self.prototype()), |exotic| exotic.get_prototype_of(vm, self))
    }

    pub fn set_prototype_of(self, vm: &mut Vm, prototype: Option<Object>) -> JsResult<bool> {
        match self.exotic() {
            Some(exotic) => exotic.set_prototype_of(vm, self, prototype),
            None => Ok(self.ordinary_set_prototype_of(vm, prototype)),
        }
    }

    pub fn is_extensible(self, vm: &mut Vm) -> JsResult<bool> {
        self.exotic().map_or(Ok(self.shape().extensible), |exotic| exotic.is_extensible(vm, self))
    }

    pub fn prevent_extensions(self, vm: &mut Vm) -> JsResult<bool> {
        match self.exotic() {
            Some(exotic) => exotic.prevent_extensions(vm, self),
            None => {
                self.close(vm);
                Ok(true)
            }
        }
    }

    #[inline]
    pub fn get_own_property(self, vm: &mut Vm, key: PropertyKey) -> JsResult<Option<Property>> {
        match self.exotic() {
            Some(exotic) => exotic.get_own_property(vm, self, key),
            None => Ok(self.ordinary_get_own_property(vm, key)),
        }
    }

    pub fn define_own_property(self, vm: &mut Vm, key: PropertyKey, descriptor: Descriptor) -> JsResult<bool> {
        match self.exotic() {
            Some(exotic) => exotic.define_own_property(vm, self, key, descriptor),
            None => self.ordinary_define_own_property(vm, key, descriptor),
        }
    }

    pub fn has_property(self, vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
        match self.exotic() {
            Some(exotic) => exotic.has_property(vm, self, key),
            None => self.ordinary_has_property(vm, key),
        }
    }

    /// `[[Get]]`
    #[inline]
    pub fn get_with(self, vm: &mut Vm, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        match self.exotic() {
            Some(exotic) => exotic.get(vm, self, key, receiver),
            None => self.ordinary_get(vm, key, receiver),
        }
    }

    /// `[[Set]]`
    pub fn set_with(self, vm: &mut Vm, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        match self.exotic() {
            Some(exotic) => exotic.set(vm, self, key, value, receiver),
            None => self.ordinary_set(vm, key, value, receiver),
        }
    }

    pub fn delete(self, vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
        match self.exotic() {
            Some(exotic) => exotic.delete(vm, self, key),
            None => Ok(self.ordinary_delete(vm, key)),
        }
    }

    /// `[[OwnPropertyKeys]]`. Each item is a key in its raw form, for [`PropertyKey::from_raw`].
    pub fn own_keys(self, vm: &mut Vm) -> JsResult<List> {
        match self.exotic() {
            Some(exotic) => exotic.own_keys(vm, self),
            None => Ok(self.ordinary_own_keys(vm, 0)),
        }
    }

    #[inline]
    pub fn get(self, vm: &mut Vm, key: PropertyKey) -> JsResult<Value> {
        crate::ops::get_property(vm, self.into(), key)
    }

    /// Gets an element of an array-like, whose indices go up to 2^53.
    #[inline]
    pub fn get_index(self, vm: &mut Vm, index: u64) -> JsResult<Value> {
        let known = self.dense_element(index as usize);
        let known = known.or_else(|| crate::TypedArray::from_value(self.into())?.get_fast(index as usize));
        known.map_or_else(|| self.get(vm, PropertyKey::from_u64(vm, index)), Ok)
    }

    /// Assigns as strict code does: a refusal throws.
    pub fn set(self, vm: &mut Vm, key: PropertyKey, value: impl Into<Value>) -> JsResult<()> {
        if self.set_with(vm, key, value.into(), self.into())? {
            Ok(())
        } else {
            Err(vm.refused_assignment(self.into(), key))
        }
    }

    pub fn has_own_property(self, vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
        Ok(self.get_own_property(vm, key)?.is_some())
    }

    pub fn create_data_property(self, vm: &mut Vm, key: PropertyKey, value: Value) -> JsResult<bool> {
        if self.keeps_in_shape(key) && self.shape().extensible && self.shape().find(key).is_none() {
            self.add_property(vm, key, Property::new(value, Attributes::PLAIN));
            return Ok(true);
        }
        if key.as_index().is_some() && self.flags().is_empty() && !self.kind().is_exotic() {
            self.put(vm, key, value, Attributes::PLAIN);
            return Ok(true);
        }
        self.define_own_property(vm, key, Descriptor::data(value, Attributes::PLAIN))
    }

    pub fn create_data_property_or_throw(self, vm: &mut Vm, key: PropertyKey, value: impl Into<Value>) -> JsResult<()> {
        if self.create_data_property(vm, key, value.into())? { Ok(()) } else { Err(self.refused_definition(vm, key)) }
    }

    pub fn define_or_throw(self, vm: &mut Vm, key: PropertyKey, descriptor: Descriptor) -> JsResult<()> {
        if self.define_own_property(vm, key, descriptor)? { Ok(()) } else { Err(self.refused_definition(vm, key)) }
    }

    fn refused_definition(self, vm: &mut Vm, key: PropertyKey) -> Throw {
        vm.type_error(match self.shape().extensible || self.shape().find(key).is_some() {
            true => format!("Cannot redefine property: {key}"),
            false => format!("Cannot define property {key}, object is not extensible"),
        })
    }

    pub fn delete_or_throw(self, vm: &mut Vm, key: PropertyKey) -> JsResult<()> {
        let deleted = self.delete(vm, key)?;
        if deleted {
            Ok(())
        } else {
            Err(vm.type_error(format!("Cannot delete property '{key}' of {}", Value::from(self))))
        }
    }

    /// <https://tc39.es/ecma262/#sec-lengthofarraylike>
    #[inline]
    pub fn length_of_array_like(self, vm: &mut Vm) -> JsResult<u64> {
        if self.kind() == Kind::Array {
            return Ok(self.array_length().into());
        }
        self.get(vm, key!(vm, "length"))?.to_length(vm)
    }

    /// <https://tc39.es/ecma262/#sec-isarray>
    pub fn is_array(self, vm: &mut Vm) -> JsResult<bool> {
        Ok(self.innermost_target(vm)?.kind() == Kind::Array)
    }

    /// The object behind any number of proxies. A revoked one throws.
    pub fn innermost_target(mut self, vm: &mut Vm) -> JsResult<Object> {
        while self.kind().is_proxy() {
            let target = self.field(0).as_object();
            self =
                target.ok_or_else(|| vm.type_error("Cannot perform an operation on a proxy that has been revoked"))?;
        }
        Ok(self)
    }

    /// <https://tc39.es/ecma262/#sec-speciesconstructor>, with nothing for the default constructor.
    pub fn species_constructor(self, vm: &mut Vm) -> JsResult<Option<Object>> {
        let constructor = self.get(vm, key!(vm, "constructor"))?;
        let species = match constructor.as_object() {
            _ if constructor.is_undefined() => return Ok(None),
            Some(constructor) => constructor.get(vm, key!(vm, "@@species"))?,
            None => return Err(vm.type_error("The .constructor property is not an object")),
        };
        match species.as_object() {
            _ if species.is_nullish() => Ok(None),
            Some(species) if species.is_constructor() => Ok(Some(species)),
            _ => Err(vm.type_error("object.constructor[Symbol.species] is not a constructor")),
        }
    }
}

impl Value {
    /// <https://tc39.es/ecma262/#sec-getv>
    pub fn get(self, vm: &mut Vm, key: PropertyKey) -> JsResult<Value> {
        if let Some(string) = self.as_string() {
            if key == key!(vm, "length") {
                return Ok(string.len().into());
            }
            if let Some(unit) = key.as_index().and_then(|index| string.chars().get(index as usize)) {
                return Ok(crate::JsString::from_unit(vm, unit).into());
            }
        }
        match self.as_object().or_else(|| vm.primitive_prototype(self)) {
            Some(object) => object.get_with(vm, key, self),
            None => Err(vm.type_error(format!("Cannot read properties of {self} (reading '{key}')"))),
        }
    }

    /// <https://tc39.es/ecma262/#sec-getmethod>
    pub fn get_method(self, vm: &mut Vm, key: PropertyKey) -> JsResult<Option<Value>> {
        match self.get(vm, key)? {
            method if method.is_nullish() => Ok(None),
            method if method.is_callable() => Ok(Some(method)),
            other => Err(vm.not_callable(other)),
        }
    }

    /// <https://tc39.es/ecma262/#sec-invoke>
    pub fn invoke(self, vm: &mut Vm, key: PropertyKey, args: &[Value]) -> JsResult<Value> {
        let method = self.get(vm, key)?;
        vm.call(method, self, args)
    }

    /// <https://tc39.es/ecma262/#sec-createlistfromarraylike>
    pub fn to_argument_list(self, vm: &mut Vm) -> JsResult<List> {
        let object = self.as_object().ok_or_else(|| vm.type_error("CreateListFromArrayLike called on non-object"))?;
        let length = object.length_of_array_like(vm)?;
        if length > Vm::MAX_ARGUMENTS as u64 {
            return Err(vm.stack_overflow());
        }
        let mut list = List::with_capacity(vm, length as usize);
        for index in 0..length {
            let item = object.get_index(vm, index)?;
            list.push(vm, item);
        }
        Ok(list)
    }
}
