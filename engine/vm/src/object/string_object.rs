//! String objects, which show each unit of their string as an element.

use crate::{Attributes, Descriptor, Exotic, JsResult, JsString, List, Object, Property, PropertyKey, Vm};

pub(super) struct StringObject;

fn unit_property(vm: &Vm, object: Object, key: PropertyKey) -> Option<Property> {
    let unit = object.field(0).as_string()?.chars().get(key.as_index()? as usize)?;
    Some(Property::new(JsString::from_unit(vm, unit), Attributes::ENUMERABLE))
}

impl Exotic for StringObject {
    fn get_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        Ok(unit_property(vm, object, key).or_else(|| object.ordinary_get_own_property(vm, key)))
    }

    fn define_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey, new: Descriptor) -> JsResult<bool> {
        match unit_property(vm, object, key) {
            Some(current) => Ok(new.is_compatible(false, Some(current))),
            None => object.ordinary_define_own_property(vm, key, new),
        }
    }

    fn delete(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(unit_property(vm, object, key).is_none() && object.ordinary_delete(vm, key))
    }

    fn own_keys(&self, vm: &mut Vm, object: Object) -> JsResult<List> {
        let length = object.field(0).as_string().map_or(0, JsString::len);
        vm.check_room(length * size_of::<crate::Value>())?;
        Ok(object.ordinary_own_keys(vm, length))
    }
}
