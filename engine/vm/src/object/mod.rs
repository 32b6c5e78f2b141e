//! Objects: their layout, and the specification's internal methods.
//!
//! An object is a header (with its shape), a store of the named properties that did not fit inline, a store of
//! elements, the internal fields of its kind, and then its inline slots.

mod array;
mod descriptor;
mod elements;
mod exotic;
mod internal_methods;
mod namespace;
mod ordinary;
mod proxy;
mod slots;
mod string_object;
mod typed_array;
mod typed_element;
mod watchers;

use std::mem::offset_of;

use tierup_heap::{CellPtr, Gc, Header, Trace};

pub use descriptor::{Accessor, Descriptor, Property};
pub use elements::SparseIndices;
pub use exotic::Exotic;
pub use typed_array::TypedArray;
pub use watchers::Lookup;
pub(crate) use watchers::Watchers;

use crate::store::store_in;
use crate::value::cell_wrapper;
use crate::{Kind, Shape, ShapeId, Store, Value, Vm};

#[repr(C)]
struct Layout {
    header: Header,
    slots: Option<Store>,
    elements: Store,
}

bitflags::bitflags! {
    /// The flags in an object's header. They are all about elements; an array with none can be appended to in place.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ObjectFlags: u8 {
        /// The object is not extensible.
        const CLOSED = 1;
        /// The dense elements are not configurable.
        const SEALED = 2;
        /// The dense elements are not writable.
        const FROZEN = 4;
        /// Some elements may be in the shape's table, or an array's length may be past its capacity.
        const SPARSE = 8;
        /// An array whose prototype is not a realm's `Array.prototype`.
        const ODD_PROTOTYPE = 16;
        /// A realm's `Array.prototype` or `Object.prototype`. See `Vm::no_indexed_prototypes`.
        const PRIMORDIAL = 32;
        /// An array whose length is not writable.
        const FIXED_LENGTH = 64;
        /// A typed array whose data pointer and length compiled code has as constants.
        const WATCHED_VIEW = 128;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object(pub(crate) CellPtr);
cell_wrapper!(Object);

impl Object {
    pub const SLOTS_OFFSET: usize = offset_of!(Layout, slots);
    /// A new object's elements are [`Store::empty`].
    pub const ELEMENTS_OFFSET: usize = offset_of!(Layout, elements);
    pub const FIELDS_OFFSET: usize = size_of::<Layout>();
    /// The slots that `{}` has inline.
    pub const DEFAULT_CAPACITY: u8 = 4;

    /// An object whose fields and slots are all empty. The caller fills every one that the shape has.
    #[inline(always)]
    pub fn from_shape(vm: &Vm, shape: Shape) -> Object {
        Object::allocate(vm, shape.object_header(), shape.object_size())
    }

    #[inline(always)]
    pub(crate) fn allocate(vm: &Vm, header: Header, size: usize) -> Object {
        let object = Object(vm.heap.allocate(header, size));
        // SAFETY: the cell is fresh.
        unsafe { (*object.layout()).elements = Store::empty() };
        object
    }

    /// `{}`
    #[inline]
    pub fn new(vm: &Vm) -> Object {
        Object::from_shape(vm, vm.realm().object_shape())
    }

    /// An object with no properties (but an array's length) and with the given internal fields. The rest are empty.
    #[inline]
    pub fn with_prototype(vm: &Vm, kind: Kind, prototype: Option<Object>, fields: &[Value]) -> Object {
        let object = match kind {
            Kind::Array => return Object::array_with_prototype(vm, prototype),
            Kind::Object => Object::from_shape(vm, Shape::instance_root(vm, prototype)),
            _ => Object::from_shape(vm, Shape::root(vm, kind, prototype, if kind == Kind::Error { 2 } else { 0 })),
        };
        fields.iter().enumerate().for_each(|(index, &value)| object.set_field(index, value));
        object
    }

    /// An object of [`Kind::Object`] with a shared shape, and a value for each of the shape's properties.
    #[inline]
    pub fn with_values(vm: &Vm, shape: Shape, values: &[Value]) -> Object {
        assert_eq!(values.len(), shape.slot_count());
        let object = Object::from_shape(vm, shape);
        let (inline, outside) = values.split_at(values.len().min(shape.inline_capacity.get().into()));
        for (slot, &value) in inline.iter().enumerate() {
            // SAFETY: the object is young, and has this many inline slots.
            unsafe { object.word(Self::FIELDS_OFFSET + 8 * (shape.kind.field_count() + slot)).write_volatile(value) };
        }
        if !outside.is_empty() {
            object.set_slots(Store::with_values(vm, outside, 0));
        }
        object
    }

    /// An object of a class that the VM does not know, branded by the type of its data.
    pub fn new_host<T: Trace + 'static>(vm: &Vm, prototype: Option<Object>, data: T) -> Object {
        let data = Gc::new(&vm.heap, data);
        Object::with_prototype(vm, Kind::Host, prototype, &[data.into()])
    }

    /// The data of an object made by [`Object::new_host`], if it is a `T`.
    #[inline]
    pub fn host_data<T: Trace + 'static>(self) -> Option<Gc<T>> {
        (self.kind() == Kind::Host).then(|| self.field(0).as_gc())?
    }

    #[inline(always)]
    fn layout(self) -> *mut Layout {
        self.0.as_ptr()
    }

    /// The word at a byte offset.
    #[inline(always)]
    pub(crate) fn word(self, offset: usize) -> *mut Value {
        (self.0.address() + offset) as *mut Value
    }

    #[inline(always)]
    pub fn cell(self) -> CellPtr {
        self.0
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        Kind::of(self.0)
    }

    #[inline(always)]
    pub fn flags(self) -> ObjectFlags {
        ObjectFlags::from_bits_retain(self.0.flags())
    }

    pub(crate) fn add_flags(self, flags: ObjectFlags) {
        self.0.set_flags(self.0.flags() | flags.bits());
    }

    #[inline(always)]
    pub fn shape_id(self) -> ShapeId {
        ShapeId(self.0.tag())
    }

    #[inline(always)]
    pub fn shape(self) -> Shape {
        // SAFETY: an object's tag names its shape, and keeps it alive.
        Shape(unsafe { Gc::from_cell(self.0.decompress(self.0.tag())) })
    }

    #[inline(always)]
    pub(crate) fn set_shape(self, shape: Shape) {
        self.0.set_tag(shape.id().0);
        self.0.write_barrier();
    }

    /// The prototype, without asking a proxy's handler.
    #[inline]
    pub fn prototype(self) -> Option<Object> {
        self.shape().prototype
    }

    /// An internal field. It is empty until it is set.
    #[inline(always)]
    pub fn field(self, index: usize) -> Value {
        assert!(index < self.kind().field_count());
        // SAFETY: the object has that field.
        unsafe { *self.word(Self::FIELDS_OFFSET + 8 * index) }
    }

    #[inline(always)]
    pub fn set_field(self, index: usize, value: impl Into<Value>) {
        assert!(index < self.kind().field_count());
        // SAFETY: the object has that field.
        unsafe { store_in(self.0, self.word(Self::FIELDS_OFFSET + 8 * index), value.into()) }
    }

    #[inline(always)]
    pub(crate) fn slots(self) -> Option<Store> {
        // SAFETY: every object has this layout.
        unsafe { (*self.layout()).slots }
    }

    #[inline]
    fn set_slots(self, slots: Store) {
        // SAFETY: every object has this layout.
        unsafe { (*self.layout()).slots = Some(slots) };
        self.0.write_barrier();
    }

    /// The dense elements. A hole is empty, and so is everything from an array's length on.
    #[inline(always)]
    pub fn elements(self) -> Store {
        // SAFETY: every object has this layout.
        unsafe { (*self.layout()).elements }
    }

    #[inline(always)]
    pub fn set_elements(self, elements: Store) {
        // SAFETY: every object has this layout.
        unsafe { (*self.layout()).elements = elements };
        self.0.write_barrier();
    }
}
