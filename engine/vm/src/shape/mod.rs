//! Shapes (hidden classes): an object's kind, prototype, keys and attributes.
//!
//! A *shared* shape never changes, and objects that got the same properties in the same order have the same one.
//! A *dictionary* shape belongs to one object and grows in place; it is replaced by a copy with a new id whenever a
//! change would make a cache that holds the old id wrong. Prototypes and objects used as maps are dictionaries.

mod table;
mod transitions;

use std::cell::Cell;

use tierup_heap::{Gc, Header, Scan, Trace, Tracer};

pub(crate) use table::Table;
use transitions::Transitions;

use crate::object::Watchers;
use crate::{Kind, Object, PropertyKey, Store, Vm};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Attributes: u8 {
        const WRITABLE = 1;
        const ENUMERABLE = 2;
        const CONFIGURABLE = 4;
        /// The slot holds an `Accessor`.
        const ACCESSOR = 8;
        /// The slot may still be waiting for its value, which is made on first touch.
        const LAZY = 16;
        /// In a dictionary: the value has been replaced once.
        const REWRITTEN = 32;
        /// In a dictionary: the value changes, so stores may be cached and nothing may assume it constant.
        const VARIABLE = 64;

        /// What an assignment or a literal gives.
        const PLAIN = 1 | 2 | 4;
        /// What built-in methods have.
        const HIDDEN = 1 | 4;
        /// The bits that programs can see.
        const VISIBLE = 1 | 2 | 4 | 8;
    }
}

/// The tag in an object's header. Comparing it is a shape check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct ShapeId(pub u32);

impl ShapeId {
    /// The tag of every string, so that caches can treat strings as objects of one shape.
    pub const STRING: ShapeId = ShapeId(1);
    /// The tag of no cell.
    pub const NONE: ShapeId = ShapeId(2);
}

/// Where a property's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// This many bytes into the object.
    Inline(u32),
    /// This many bytes into the object's store of slots.
    OutOfLine(u32),
}

pub struct ShapeData {
    pub kind: Kind,
    pub prototype: Option<Object>,
    pub extensible: bool,
    pub is_dictionary: bool,
    pub(crate) table: Table,
    /// The entries of the table that are this shape's, deleted ones included.
    pub(crate) count: u32,
    pub(crate) deleted: u32,
    /// The slots in the object itself. It shrinks once, for a whole tree, when [`Shape::settle`] runs.
    pub(crate) inline_capacity: Cell<u8>,
    /// In a root: how many more objects are made with spare slots before it settles.
    pub(crate) trials: Cell<u8>,
    /// In a dictionary: some cache holds this id.
    pub(crate) cached: Cell<bool>,
    /// In a dictionary: some cache assumes that a key is missing.
    pub(crate) cached_absence: Cell<bool>,
    /// In a dictionary: grows when it has to change its id, and shrinks when an access goes uncached because of that.
    pub(crate) churn: Cell<u16>,
    pub(crate) parent: Option<Shape>,
    pub(crate) transitions: Transitions,
    /// The enumerable string keys, once something has asked.
    pub(crate) enumerable_keys: Option<Store>,
    pub(crate) watchers: Option<Box<Watchers>>,
}

impl Trace for ShapeData {
    fn trace(&self, tracer: &mut Tracer) {
        self.prototype.trace(tracer);
        self.table.trace(tracer);
        self.parent.trace(tracer);
        self.enumerable_keys.trace(tracer);
        self.transitions.trace(tracer);
        if let Some(watchers) = &self.watchers {
            watchers.trace(tracer);
        }
    }

    fn sweep(&mut self, tracer: &Tracer) {
        self.transitions.sweep(tracer);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Shape(pub(crate) Gc<ShapeData>);
crate::value::cell_wrapper!(Shape);

impl std::ops::Deref for Shape {
    type Target = ShapeData;

    #[inline(always)]
    fn deref(&self) -> &ShapeData {
        &self.0
    }
}

impl ShapeData {
    pub(crate) fn empty(kind: Kind, prototype: Option<Object>, inline_capacity: u8) -> ShapeData {
        ShapeData {
            kind,
            prototype,
            extensible: true,
            is_dictionary: false,
            table: Table::none(),
            count: 0,
            deleted: 0,
            inline_capacity: Cell::new(inline_capacity),
            trials: Cell::new(0),
            cached: Cell::new(false),
            cached_absence: Cell::new(false),
            churn: Cell::new(0),
            parent: None,
            transitions: Transitions::None,
            enumerable_keys: None,
            watchers: None,
        }
    }

    /// A shape with the same properties, and no ties to this one but the table.
    pub(crate) fn twin(&self) -> ShapeData {
        ShapeData {
            extensible: self.extensible,
            is_dictionary: self.is_dictionary,
            table: self.table,
            count: self.count,
            deleted: self.deleted,
            ..ShapeData::empty(self.kind, self.prototype, self.inline_capacity.get())
        }
    }
}

impl Object {
    /// The shape, for code that relies on its id: a dictionary then gets a new one when its prototype changes.
    pub fn pinned_shape(self) -> Shape {
        self.shape().cached.set(true);
        self.shape()
    }
}

impl Shape {
    /// Where a shape's cell holds the prototype, or 0.
    pub const PROTOTYPE_OFFSET: usize = Gc::<ShapeData>::PAYLOAD_OFFSET + std::mem::offset_of!(ShapeData, prototype);

    pub(crate) fn new(vm: &Vm, data: ShapeData) -> Shape {
        Shape(Gc::new(&vm.heap, data))
    }

    pub fn from_value(value: crate::Value) -> Option<Shape> {
        value.as_gc().map(Shape)
    }

    #[inline(always)]
    pub fn id(self) -> ShapeId {
        ShapeId(self.0.cell().compress())
    }

    /// The header of a new object of this shape.
    #[inline(always)]
    pub fn object_header(self) -> Header {
        Header::new(self.id().0, self.kind as u8, 0, Scan::WORDS_AND_TAG)
    }

    /// The size in bytes of a new object of this shape.
    #[inline(always)]
    pub fn object_size(self) -> usize {
        Object::FIELDS_OFFSET + 8 * (self.kind.field_count() + usize::from(self.inline_capacity.get()))
    }

    /// Whether [`Shape::object_size`] is final. Until then it is safe to use, but generous.
    pub fn is_settled(self) -> bool {
        self.trials.get() == 0
    }

    /// The slot and attributes of an own property.
    #[inline(always)]
    pub fn find(self, key: PropertyKey) -> Option<(usize, Attributes)> {
        let slot = self.table.find(key, self.count as usize)?;
        Some((slot, self.table.entry(slot).1))
    }

    #[inline(always)]
    pub fn location(self, slot: usize) -> Location {
        match slot.checked_sub(self.inline_capacity.get().into()) {
            None => Location::Inline((Object::FIELDS_OFFSET + 8 * (self.kind.field_count() + slot)) as u32),
            Some(outside) => Location::OutOfLine((Store::VALUES_OFFSET + 8 * outside) as u32),
        }
    }

    /// The number of slots in use.
    pub fn slot_count(self) -> usize {
        self.count as usize
    }

    /// Each property's slot, key and attributes, in the order in which they were added. Private names and the
    /// indices of sparse elements are among them. A dictionary must not change meanwhile.
    pub fn properties(self) -> impl Iterator<Item = (usize, PropertyKey, Attributes)> {
        let table = self.table;
        (0..self.slot_count()).filter_map(move |slot| {
            let (key, attributes) = table.entry(slot);
            (!key.raw().is_empty()).then_some((slot, key, attributes))
        })
    }
}
