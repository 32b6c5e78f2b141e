//! The feedback and cache of a site whose key is computed, and the paths that such a site takes.

use tierup_heap::{Gc, Trace, Tracer};

use super::PropertyCache;
use crate::{
    Attributes, Code, JsResult, JsString, Kind, Object, ObjectFlags, Property, PropertyKey, TypedArray, Value, Vm, ops,
};

bitflags::bitflags! {
    /// What a site met besides elements that were there, in objects of [`ElementCache::kinds`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ElementSeen: u16 {
        /// A unit of a string, in bounds.
        const STRING = 1;
        /// A read that found nothing and gave `undefined`, or a write past the end of a typed array.
        const MISSING = 2;
        /// A write that filled a hole in an array, or added an element at its end.
        const GROWTH = 4;
        /// An index that was an integer in the representation of a double.
        const DOUBLE_INDEX = 8;
        /// The one name in [`ElementCache::named`].
        const NAME = 16;
        const MANY_NAMES = 32;
        /// An element that needed the general path.
        const GENERIC = 64;
        /// A value for a typed array that was a double.
        const DOUBLE_VALUE = 128;
    }
}

#[repr(C)]
pub struct ElementCache {
    /// The [`ElementCache::bit`] of each kind of object that was indexed by number.
    pub kinds: u64,
    pub seen: ElementSeen,
    pub named: PropertyCache,
}

impl Trace for ElementCache {
    fn trace(&self, tracer: &mut Tracer) {
        self.named.trace(tracer);
    }
}

impl ElementCache {
    pub(crate) fn new(code: Gc<Code>) -> ElementCache {
        ElementCache { kinds: 0, seen: ElementSeen::empty(), named: PropertyCache::new(code, PropertyKey::index(0)) }
    }

    #[inline(always)]
    pub const fn bit(kind: Kind) -> u64 {
        1_u64.wrapping_shl(kind as u32)
    }

    /// The one kind of object that was indexed by number, if there was just one.
    pub fn only_kind(&self) -> Option<Kind> {
        let index = (self.kinds.trailing_zeros() as usize).wrapping_sub(Kind::Object as usize) % 64;
        Kind::OBJECTS.get(index).copied().filter(|_| self.kinds.is_power_of_two())
    }

    pub fn has_run(&self) -> bool {
        self.kinds != 0 || !self.seen.is_empty()
    }

    /// Whether `key` is the one name that this site has met.
    #[inline]
    fn is_usual_name(&mut self, vm: &Vm, key: PropertyKey) -> bool {
        if !self.seen.contains(ElementSeen::NAME) {
            self.seen |= ElementSeen::NAME;
            self.named.set_key(vm, key);
        } else if self.named.key != key {
            self.seen |= ElementSeen::MANY_NAMES;
        }
        !self.seen.contains(ElementSeen::MANY_NAMES)
    }

    #[inline]
    fn key(&mut self, vm: &mut Vm, key: Value) -> JsResult<PropertyKey> {
        let converted = key.to_property_key(vm)?;
        match (converted.as_index(), key.is_number()) {
            (Some(_), true) if key.is_int32() => {}
            (Some(_), true) => self.seen |= ElementSeen::DOUBLE_INDEX,
            (None, false) if key.as_object().is_none() && key.is_cell() => {}
            _ => self.seen |= ElementSeen::GENERIC,
        }
        Ok(converted)
    }

    #[inline(never)]
    pub fn get(&mut self, vm: &mut Vm, target: Value, key: Value) -> JsResult<Value> {
        if target.is_nullish() {
            self.seen |= ElementSeen::GENERIC;
            return ops::get_element(vm, target, key);
        }
        let key = self.key(vm, key)?;
        let Some(index) = key.as_index() else {
            return if self.is_usual_name(vm, key) {
                self.named.get(vm, target)
            } else {
                ops::get_property(vm, target, key)
            };
        };
        if let Some(object) = target.as_object() {
            self.kinds |= ElementCache::bit(object.kind());
            let typed = TypedArray::from_value(target);
            if let Some(value) = object.dense_element(index as usize).or_else(|| typed?.get(vm, index as usize)) {
                return Ok(value);
            }
            let is_plain = !object.kind().is_exotic() && !object.flags().contains(ObjectFlags::SPARSE);
            if typed.is_some() || is_plain && object.has_plain_holes(vm) {
                self.seen |= ElementSeen::MISSING;
                return Ok(Value::UNDEFINED);
            }
        } else if let Some(unit) = target.as_string().and_then(|string| string.chars().get(index as usize)) {
            self.seen |= ElementSeen::STRING;
            return Ok(JsString::from_unit(vm, unit).into());
        }
        self.seen |= ElementSeen::GENERIC;
        target.get(vm, key)
    }

    #[inline(never)]
    pub fn set(&mut self, vm: &mut Vm, target: Value, key: Value, value: Value, strict: bool) -> JsResult<()> {
        let Some(object) = target.as_object() else {
            self.seen |= ElementSeen::GENERIC;
            return ops::set_element(vm, target, key, value, strict);
        };
        let key = self.key(vm, key)?;
        let Some(index) = key.as_index() else {
            return match self.is_usual_name(vm, key) {
                true => self.named.set(vm, target, value, strict),
                false => ops::set_property(vm, target, key, value, strict),
            };
        };
        self.kinds |= ElementCache::bit(object.kind());
        if let Some(typed) =
            TypedArray::from_value(target).filter(|_| value.is_number() && !object.kind().holds_bigints())
        {
            self.seen
                .set(ElementSeen::DOUBLE_VALUE, self.seen.contains(ElementSeen::DOUBLE_VALUE) || !value.is_int32());
            if !typed.set_fast(index as usize, value) {
                self.seen |= ElementSeen::MISSING;
            }
            return Ok(());
        }
        if object.dense_element(index as usize).is_some() && !object.flags().contains(ObjectFlags::FROZEN) {
            object.elements().set(index as usize, value);
            return Ok(());
        }
        let grows_in_place = object.is_fast_array(vm) && index <= object.array_length();
        self.seen |= if grows_in_place { ElementSeen::GROWTH } else { ElementSeen::GENERIC };
        ops::set_property(vm, target, key, value, strict)
    }

    pub fn define(&mut self, vm: &mut Vm, target: Value, key: Value, value: Value) -> JsResult<()> {
        let key = self.key(vm, key)?;
        if key.as_index().is_none() && self.is_usual_name(vm, key) {
            return self.named.define(vm, target, value);
        }
        self.seen |= ElementSeen::GENERIC;
        target.to_object(vm)?.create_data_property_or_throw(vm, key, value)
    }

    #[inline(never)]
    pub fn get_private(&mut self, vm: &mut Vm, target: Value, key: Value) -> JsResult<Value> {
        let key = PropertyKey::from_raw(key);
        let found = match target.as_object() {
            Some(object) if self.is_usual_name(vm, key) => self.named.get_own(vm, object),
            Some(object) => object.named_property(vm, key).map(|property| property.value),
            None => None,
        };
        found.ok_or_else(|| {
            self.seen |= ElementSeen::GENERIC;
            vm.type_error(format!("Cannot read private member {key} from an object whose class did not declare it"))
        })
    }

    /// Writes a private member that exists, or with `define` adds one that does not.
    #[inline(never)]
    pub fn set_private(&mut self, vm: &mut Vm, target: Value, key: Value, value: Value, define: bool) -> JsResult<()> {
        let key = PropertyKey::from_raw(key);
        let found = |object: Object| object.shape().find(key);
        let Some(object) = target.as_object().filter(|&object| found(object).is_none() == define) else {
            self.seen |= ElementSeen::GENERIC;
            return Err(vm.type_error(match define {
                true => format!("Cannot initialize {key} twice on the same object"),
                false => format!("Cannot write private member {key} to an object whose class did not declare it"),
            }));
        };
        if !(self.is_usual_name(vm, key) && self.named.try_own_store(vm, object, value)) {
            match found(object) {
                Some((slot, _)) => object.set_slot(slot, value),
                None => object.add_property(vm, key, Property::new(value, Attributes::PLAIN)),
            }
        }
        Ok(())
    }
}
