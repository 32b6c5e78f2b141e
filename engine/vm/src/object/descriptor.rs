//! Properties as they are stored, and descriptors, which may leave parts out.

use tierup_heap::{CellPtr, Header, Scan};

use crate::value::cell_wrapper;
use crate::{Assumption, Attributes, JsResult, Kind, Object, Value, Vm, key, ops};

/// An immutable pair of getter and setter, each a function or `undefined`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Accessor(CellPtr);
cell_wrapper!(Accessor);

impl Accessor {
    pub fn new(vm: &Vm, getter: Value, setter: Value) -> Accessor {
        let cell = vm.heap.allocate(Header::new(0, Kind::Accessor as u8, 0, Scan::words_from(1)), 24);
        // SAFETY: the cell is fresh, with two words after its header.
        unsafe { cell.as_ptr::<Value>().add(1).cast::<[Value; 2]>().write([getter, setter]) };
        Accessor(cell)
    }

    #[inline]
    pub fn from_value(value: Value) -> Option<Accessor> {
        value.as_cell().filter(|cell| cell.kind() == Kind::Accessor as u8).map(Accessor)
    }

    #[inline]
    pub fn getter(self) -> Value {
        // SAFETY: the cell is an accessor.
        unsafe { *self.0.as_ptr::<Value>().add(1) }
    }

    #[inline]
    pub fn setter(self) -> Value {
        // SAFETY: the cell is an accessor.
        unsafe { *self.0.as_ptr::<Value>().add(2) }
    }
}

/// An own property. With [`Attributes::ACCESSOR`], the value is an [`Accessor`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Property {
    pub value: Value,
    pub attributes: Attributes,
}

impl Property {
    #[inline]
    pub fn new(value: impl Into<Value>, attributes: Attributes) -> Property {
        Property { value: value.into(), attributes }
    }

    #[inline]
    pub fn accessor(self) -> Option<Accessor> {
        self.attributes.contains(Attributes::ACCESSOR).then(|| Accessor::from_value(self.value))?
    }

    pub fn is_writable(self) -> bool {
        self.attributes.contains(Attributes::WRITABLE)
    }

    pub fn is_enumerable(self) -> bool {
        self.attributes.contains(Attributes::ENUMERABLE)
    }

    pub fn is_configurable(self) -> bool {
        self.attributes.contains(Attributes::CONFIGURABLE)
    }

    /// The value, or what the getter gives.
    #[inline]
    pub fn read(self, vm: &mut Vm, receiver: Value) -> JsResult<Value> {
        match self.accessor().map(Accessor::getter) {
            None => Ok(self.value),
            Some(Value::UNDEFINED) => Ok(Value::UNDEFINED),
            Some(getter) => vm.call(getter, receiver, &[]),
        }
    }
}

/// `Object.prototype` has none of a descriptor's fields.
static NO_INHERITED_FIELDS: Assumption = Assumption::new(|vm, watchpoint| {
    let prototype = vm.intrinsic(vm.library.object_prototype);
    ["enumerable", "configurable", "value", "writable", "get", "set"].into_iter().all(|name| {
        let lookup = prototype.watch(vm, vm.key_for(name));
        lookup.inspect(|lookup| watchpoint.depend_on(&lookup.watchpoint)).is_some_and(|lookup| lookup.found.is_none())
    })
});

/// Whether a descriptor's own properties are all there is to read, and reading them runs nothing.
fn inherits_no_fields(vm: &mut Vm, object: Object) -> bool {
    object.kind() == Kind::Object
        && object.prototype() == vm.realm().object_shape().prototype
        && object.shape().properties().all(|(.., attributes)| !attributes.contains(Attributes::ACCESSOR))
        && vm.holds(&NO_INHERITED_FIELDS)
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Descriptor {
    pub value: Option<Value>,
    pub writable: Option<bool>,
    pub get: Option<Value>,
    pub set: Option<Value>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl From<Property> for Descriptor {
    fn from(property: Property) -> Descriptor {
        let accessor = property.accessor();
        Descriptor {
            value: accessor.is_none().then_some(property.value),
            writable: accessor.is_none().then_some(property.is_writable()),
            get: accessor.map(Accessor::getter),
            set: accessor.map(Accessor::setter),
            enumerable: Some(property.is_enumerable()),
            configurable: Some(property.is_configurable()),
        }
    }
}

impl Descriptor {
    /// A complete data descriptor.
    pub fn data(value: impl Into<Value>, attributes: Attributes) -> Descriptor {
        Property::new(value, attributes).into()
    }

    pub fn is_accessor(&self) -> bool {
        self.get.is_some() || self.set.is_some()
    }

    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }

    /// <https://tc39.es/ecma262/#sec-iscompatiblepropertydescriptor>
    pub fn is_compatible(&self, extensible: bool, current: Option<Property>) -> bool {
        let Some(current) = current else { return extensible };
        if current.is_configurable() {
            return true;
        }
        let keeps = |new: Option<Value>, old: Value| new.is_none_or(|new| ops::same_value(new, old));
        self.configurable != Some(true)
            && self.enumerable.is_none_or(|enumerable| enumerable == current.is_enumerable())
            && match current.accessor() {
                Some(old) => !self.is_data() && keeps(self.get, old.getter()) && keeps(self.set, old.setter()),
                None if self.is_accessor() => false,
                None => current.is_writable() || self.writable != Some(true) && keeps(self.value, current.value),
            }
    }

    /// The property that results from applying this to `current`, with defaults for whatever neither gives.
    pub fn apply(&self, vm: &Vm, current: Option<Property>) -> Property {
        let old = current.map(Descriptor::from).unwrap_or_default();
        let mut attributes = Attributes::empty();
        attributes.set(Attributes::ENUMERABLE, self.enumerable.or(old.enumerable) == Some(true));
        attributes.set(Attributes::CONFIGURABLE, self.configurable.or(old.configurable) == Some(true));
        if self.is_accessor() || old.is_accessor() && !self.is_data() {
            let (getter, setter) = (self.get.or(old.get).unwrap_or_default(), self.set.or(old.set).unwrap_or_default());
            Property::new(Accessor::new(vm, getter, setter), attributes | Attributes::ACCESSOR)
        } else {
            attributes.set(Attributes::WRITABLE, self.writable.or(old.writable) == Some(true));
            Property::new(self.value.or(old.value).unwrap_or_default(), attributes)
        }
    }

    /// <https://tc39.es/ecma262/#sec-topropertydescriptor>
    pub fn from_value(vm: &mut Vm, value: Value) -> JsResult<Descriptor> {
        let Some(object) = value.as_object() else {
            return Err(vm.type_error(format!("Property description must be an object: {value}")));
        };
        let is_plain = inherits_no_fields(vm, object);
        let read = |vm: &mut Vm, key| match is_plain.then(|| object.named_property(vm, key)) {
            Some(own) => own.map(|property| property.read(vm, value)).transpose(),
            None => object.has_property(vm, key)?.then(|| object.get(vm, key)).transpose(),
        };
        let read_function = |vm: &mut Vm, key, role| match read(vm, key)? {
            Some(function) if !function.is_undefined() && !function.is_callable() => {
                Err(vm.type_error(format!("{role} must be a function: {function}")))
            }
            function => Ok(function),
        };
        let descriptor = Descriptor {
            enumerable: read(vm, key!(vm, "enumerable"))?.map(Value::to_boolean),
            configurable: read(vm, key!(vm, "configurable"))?.map(Value::to_boolean),
            value: read(vm, key!(vm, "value"))?,
            writable: read(vm, key!(vm, "writable"))?.map(Value::to_boolean),
            get: read_function(vm, key!(vm, "get"), "Getter")?,
            set: read_function(vm, key!(vm, "set"), "Setter")?,
        };
        if descriptor.is_accessor() && descriptor.is_data() {
            return Err(vm.type_error(
                "Invalid property descriptor. Cannot both specify accessors and a value or writable attribute",
            ));
        }
        Ok(descriptor)
    }

    /// <https://tc39.es/ecma262/#sec-frompropertydescriptor>
    pub fn to_object(&self, vm: &mut Vm) -> Object {
        let object = Object::new(vm);
        for (key, part) in [
            (key!(vm, "value"), self.value),
            (key!(vm, "writable"), self.writable.map(Value::from)),
            (key!(vm, "get"), self.get),
            (key!(vm, "set"), self.set),
            (key!(vm, "enumerable"), self.enumerable.map(Value::from)),
            (key!(vm, "configurable"), self.configurable.map(Value::from)),
        ] {
            part.into_iter().for_each(|part| object.put(vm, key, part, Attributes::PLAIN));
        }
        object
    }
}
