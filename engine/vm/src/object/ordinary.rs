//! The ordinary internal methods, and those of arrays.
//!
//! <https://tc39.es/ecma262/#sec-ordinary-object-internal-methods-and-internal-slots>

use crate::{Attributes, Descriptor, JsResult, Kind, List, Object, ObjectFlags, Property, PropertyKey, Value, Vm, key};

impl Object {
    pub fn ordinary_set_prototype_of(self, vm: &Vm, prototype: Option<Object>) -> bool {
        if prototype == self.prototype() {
            return true;
        }
        let is_object_prototype = self.kind() == Kind::Object && self.flags().contains(ObjectFlags::PRIMORDIAL);
        let mut chain =
            std::iter::successors(prototype, |object| object.prototype().filter(|_| !object.kind().is_proxy()));
        let allowed = self.shape().extensible && !is_object_prototype && chain.all(|object| object != self);
        if allowed {
            self.replace_prototype(vm, prototype);
        }
        allowed
    }

    #[inline]
    pub fn ordinary_get_own_property(self, vm: &mut Vm, key: PropertyKey) -> Option<Property> {
        match key.as_index() {
            Some(index) => self.element_property(vm, index),
            None => self.named_property(vm, key),
        }
    }

    pub fn ordinary_define_own_property(self, vm: &mut Vm, key: PropertyKey, new: Descriptor) -> JsResult<bool> {
        if self.kind() == Kind::Array {
            if key == key!(vm, "length") {
                return self.define_array_length(vm, new);
            }
            let grows = key.as_index().is_some_and(|index| index >= self.array_length());
            if grows && self.flags().contains(ObjectFlags::FIXED_LENGTH) {
                return Ok(false);
            }
        }
        let current = self.get_own_property(vm, key)?;
        let allowed = new.is_compatible(self.shape().extensible, current);
        if allowed {
            let property = new.apply(vm, current);
            self.put(vm, key, property.value, property.attributes);
        }
        Ok(allowed)
    }

    /// Finds `key` here or on a prototype. Gives `Err` with the first exotic prototype on the way, which takes over.
    #[inline]
    fn lookup(self, vm: &mut Vm, key: PropertyKey) -> JsResult<Result<Option<Property>, Object>> {
        let mut found = self.get_own_property(vm, key)?;
        let mut object = self;
        while let (None, Some(prototype)) = (found, object.prototype()) {
            if prototype.kind().is_exotic() {
                vm.check_stack()?;
                return Ok(Err(prototype));
            }
            found = prototype.ordinary_get_own_property(vm, key);
            object = prototype;
        }
        Ok(Ok(found))
    }

    pub fn ordinary_has_property(self, vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
        match self.lookup(vm, key)? {
            Ok(found) => Ok(found.is_some()),
            Err(exotic) => exotic.has_property(vm, key),
        }
    }

    pub fn ordinary_get(self, vm: &mut Vm, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        match self.lookup(vm, key)? {
            Ok(found) => found.map_or(Ok(Value::UNDEFINED), |property| property.read(vm, receiver)),
            Err(exotic) => exotic.get_with(vm, key, receiver),
        }
    }

    pub fn ordinary_set(self, vm: &mut Vm, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        let is_direct = receiver == self.into() && !self.kind().is_exotic() && self.kind() != Kind::Array;
        if is_direct
            && let Some((slot, attributes)) = self.shape().find(key)
            && attributes.contains(Attributes::WRITABLE)
        {
            self.set_slot(slot, value);
            return Ok(true);
        }
        let found = match self.lookup(vm, key)? {
            Ok(found) => found,
            Err(exotic) => return exotic.set_with(vm, key, value, receiver),
        };
        if let Some(setter) = found.and_then(Property::accessor).map(|accessor| accessor.setter()) {
            return Ok(!setter.is_undefined() && vm.call(setter, receiver, &[value]).map(|_| true)?);
        }
        let Some(target) = receiver.as_object().filter(|_| found.is_none_or(Property::is_writable)) else {
            return Ok(false);
        };
        let existing = if is_direct && found.is_none() { None } else { target.get_own_property(vm, key)? };
        match existing {
            Some(existing) if !existing.is_writable() => Ok(false),
            Some(_) => target.define_own_property(vm, key, Descriptor { value: Some(value), ..Descriptor::default() }),
            None => target.create_data_property(vm, key, value),
        }
    }

    pub fn ordinary_delete(self, vm: &Vm, key: PropertyKey) -> bool {
        if let Some(index) = key.as_index().filter(|&index| self.dense_element(index as usize).is_some()) {
            let configurable = self.dense_attributes().contains(Attributes::CONFIGURABLE);
            if configurable {
                self.elements().set(index as usize, Value::EMPTY);
            }
            return configurable;
        }
        match self.shape().find(key) {
            Some((slot, attributes)) if attributes.contains(Attributes::CONFIGURABLE) => {
                self.remove_property(vm, key, slot);
                true
            }
            found => found.is_none(),
        }
    }

    /// The keys in their [`PropertyKey::raw`] form, after the indices below `leading` that an exotic object adds.
    pub fn ordinary_own_keys(self, vm: &Vm, leading: usize) -> List {
        let shape = self.shape();
        let mut keys = List::with_capacity(vm, leading + shape.slot_count());
        (0..leading).for_each(|index| keys.push(vm, PropertyKey::from_u64(vm, index as u64).raw()));
        let mut indices = self.sparse_indices();
        let dense = self
            .elements()
            .values()
            .iter()
            .zip(0..if self.kind() == Kind::Array { self.array_length() } else { u32::MAX });
        indices.extend(dense.filter(|(value, _)| !value.is_empty()).map(|(_, index)| index));
        indices.sort_unstable();
        indices.into_iter().for_each(|index| keys.push(vm, PropertyKey::index(index).raw()));
        let named = || shape.properties().map(|(_, key, _)| key);
        let strings = named().filter(|key| key.as_string().is_some());
        let symbols = named().filter(|key| key.as_symbol().is_some() && !key.is_private());
        strings.chain(symbols).for_each(|key| keys.push(vm, key.raw()));
        keys
    }

    /// Seals, or with `freeze` freezes, an object that is not exotic.
    pub fn ordinary_restrict(self, vm: &Vm, freeze: bool) {
        let (removed, flags) = match freeze {
            true => (Attributes::HIDDEN, ObjectFlags::SEALED | ObjectFlags::FROZEN | ObjectFlags::FIXED_LENGTH),
            false => (Attributes::CONFIGURABLE, ObjectFlags::SEALED),
        };
        if !self.flags().contains(flags) {
            self.change_attributes(vm, None, |key, old| if key.is_private() { old } else { old - removed });
            self.close(vm);
            self.add_flags(flags);
        }
    }
}
