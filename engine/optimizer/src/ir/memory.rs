//! Memory as the IR sees it: fields of cells, the locations that say which of them can overlap, and shapes.

use std::fmt;

use tierup_heap::Header;
use tierup_vm::{Function, JsString, Object, Scope, Store, TypedArray};

use super::{Rep, Storage, Type};

/// A part of memory. A store to one location never changes what a load from another gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// Never changes once the cell is made.
    Immutable,
    Shape,
    Flags,
    /// An object's pointer to its store of named properties.
    Slots,
    /// An object's pointer to its store of elements.
    Elements,
    /// An array's length.
    Length,
    /// The properties of one name, by a number that the graph builder gives it.
    Property(u32),
    /// One slot of any scope.
    Scoped(u32),
    Element,
    /// The contents of buffers.
    Bytes,
    /// A typed array's data pointer and length.
    View,
    /// Whether this code's assumptions still hold.
    Validity,
    /// The engine's own state and stack.
    Engine,
}

impl Location {
    /// Whether what is here decides which other accesses are valid.
    pub fn describes_layout(self) -> bool {
        matches!(self, Location::Shape | Location::Length | Location::Slots | Location::Elements)
    }
}

/// What a load or store touches. With an index, the address is that many items past the offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub location: Location,
    pub storage: Storage,
    pub offset: i32,
    /// The type of what is loaded.
    pub ty: Type,
}

impl Field {
    pub const SHAPE: Field = Field::raw(Location::Shape, Storage::I32, Header::TAG_OFFSET);
    pub const KIND: Field = Field::raw(Location::Immutable, Storage::U8, Header::KIND_OFFSET);
    pub const KIND_AND_FLAGS: Field = Field::raw(Location::Flags, Storage::U16, Header::KIND_OFFSET);
    pub const SLOTS: Field = Field::tagged(Location::Slots, Object::SLOTS_OFFSET, Type::INTERNAL);
    pub const ELEMENTS: Field = Field::tagged(Location::Elements, Object::ELEMENTS_OFFSET, Type::INTERNAL);
    pub const ARRAY_LENGTH: Field = Field::tagged(Location::Length, Object::ARRAY_LENGTH_OFFSET, Type::NUMBER);
    pub const CAPACITY: Field = Field::raw(Location::Immutable, Storage::I32, Store::CAPACITY_OFFSET);
    pub const ELEMENT: Field = Field::tagged(Location::Element, Store::VALUES_OFFSET, Type::all());
    pub const STRING_LENGTH: Field = Field::raw(Location::Immutable, Storage::I32, JsString::LENGTH_OFFSET);
    pub const VIEW_DATA: Field = Field::raw(Location::View, Storage::Word, TypedArray::DATA_OFFSET);
    pub const VIEW_LENGTH: Field = Field::raw(Location::View, Storage::Count, TypedArray::LENGTH_OFFSET);
    pub const CODE: Field = Field::tagged(Location::Immutable, Function::CODE_OFFSET, Type::INTERNAL);
    pub const SCOPE: Field = Field::tagged(Location::Immutable, Function::SCOPE_OFFSET, Type::VALUE);
    pub const PARENT: Field = Field::tagged(Location::Immutable, Scope::PARENT_OFFSET, Type::VALUE);
    pub const VALIDITY: Field = Field::raw(Location::Validity, Storage::Flag, 0);

    pub const fn tagged(location: Location, offset: usize, ty: Type) -> Field {
        Field { location, storage: Storage::Tagged, offset: offset as i32, ty }
    }

    pub const fn raw(location: Location, storage: Storage, offset: usize) -> Field {
        let ty = match storage {
            Storage::Tagged | Storage::Word => Type::INTERNAL,
            Storage::Flag => Type::BOOLEAN,
            Storage::F32 | Storage::F64 => Type::NUMBER,
            _ => Type::INT32,
        };
        Field { location, storage, offset: offset as i32, ty }
    }

    pub fn scoped(slot: u32) -> Field {
        Field::tagged(Location::Scoped(slot), Scope::SLOTS_OFFSET + 8 * slot as usize, Type::all())
    }

    /// How a value that is loaded or stored is held.
    pub fn rep(self) -> Rep {
        match self.storage {
            Storage::Tagged => Rep::Tagged,
            Storage::Word => Rep::Word,
            Storage::Flag => Rep::Bool,
            Storage::F32 | Storage::F64 => Rep::Float64,
            _ => Rep::Int32,
        }
    }

    /// The field of one item, if its offset can be expressed.
    pub fn at(self, index: i32) -> Option<Field> {
        let offset = index.checked_mul(self.storage.size() as i32).filter(|_| index >= 0)?.checked_add(self.offset)?;
        Some(Field { offset, ..self })
    }

    /// Whether this is an item of an array, which only a bounds check makes valid.
    pub fn is_indexed(self) -> bool {
        matches!(self.location, Location::Element | Location::Bytes)
    }

    /// Whether a load gives back exactly what was stored.
    pub fn is_lossless(self) -> bool {
        self.location != Location::Bytes || matches!(self.storage, Storage::I32 | Storage::F64)
    }

    pub fn is_integer_element(self) -> bool {
        self.location == Location::Bytes && self.rep() == Rep::Int32
    }

    /// The least and the greatest integer that a load can give.
    pub fn range(self) -> (i64, i64) {
        match self.storage {
            Storage::I8 => (i8::MIN.into(), i8::MAX.into()),
            Storage::U8 => (0, u8::MAX.into()),
            Storage::I16 => (i16::MIN.into(), i16::MAX.into()),
            Storage::U16 => (0, u16::MAX.into()),
            Storage::Count => (0, i32::MAX.into()),
            Storage::I32 if self.location == Location::Immutable => (0, 1 << 29),
            _ => (i32::MIN.into(), i32::MAX.into()),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location {
            Location::Immutable | Location::View | Location::Element | Location::Engine => {
                write!(f, "{:?}+{}", self.location, self.offset)
            }
            Location::Bytes => write!(f, "{:?}+{}", self.storage, self.offset),
            location => write!(f, "{location:?}"),
        }
    }
}

/// What one `Allocate` makes. Every word that is not among its fields is zero.
#[derive(Clone, Debug)]
pub struct Layout {
    pub header: Header,
    pub size: usize,
    pub ty: Type,
    /// Those that lie in the header replace that part of it.
    pub fields: Vec<Field>,
}

/// A few shape ids. Zero is no shape, and pads the set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShapeSet([u32; 8]);

impl ShapeSet {
    pub fn one(shape: u32) -> ShapeSet {
        ShapeSet([shape, 0, 0, 0, 0, 0, 0, 0])
    }

    pub fn iter(self) -> impl Iterator<Item = u32> {
        self.0.into_iter().take_while(|&shape| shape != 0)
    }

    pub fn contains(self, shape: u32) -> bool {
        self.0.contains(&shape)
    }

    /// Gives nothing if there would be too many.
    pub fn union(mut self, other: ShapeSet) -> Option<ShapeSet> {
        for shape in other.iter() {
            *self.0.iter_mut().find(|place| **place == shape || **place == 0)? = shape;
        }
        Some(self)
    }

    pub fn filter(self, keep: impl Fn(u32) -> bool) -> ShapeSet {
        let mut kept = self.iter().filter(|&shape| keep(shape));
        ShapeSet(std::array::from_fn(|_| kept.next().unwrap_or(0)))
    }
}
