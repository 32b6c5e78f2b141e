//! References and the objects they point to.
//!
//! A reference is a word: 0 for null, an odd number below 2^32 for an `i31`, or the address of a function's record or
//! of a heap cell. A cell has the collector's header, a pointer to its type, and then its fields. `extern` and `any`
//! share this form, and an embedder's value is wrapped in a cell.

use std::ops::Range;

use tierup_heap::{CellPtr, Header, Scan};

use super::{Store, bounded};
use crate::TrapKind;
use crate::types::{Category, DefinedType, Field};

pub(crate) const TYPE_OFFSET: u32 = 8;
pub(crate) const FIELDS_OFFSET: u32 = 16;
pub(crate) const ELEMENTS_OFFSET: u32 = 24;

/// The kind in the header of every WebAssembly object.
pub const CELL_KIND: u8 = 255;

const MAX_ARRAY_BYTES: u64 = 1 << 31;

/// A live struct, array, exception or wrapped host value.
#[derive(Clone, Copy)]
pub(crate) struct Cell(CellPtr);

pub(crate) fn header(category: Category, fields: &[Field]) -> Header {
    let scan = match category {
        Category::Host => Scan::words_from(FIELDS_OFFSET as u8 / 8),
        Category::Exception => Scan::DELEGATED,
        _ if fields.iter().any(Field::holds_functions) => Scan::DELEGATED,
        _ if !fields.iter().any(|field| field.traced) => Scan::NOTHING,
        Category::Array => Scan::words_from(ELEMENTS_OFFSET as u8 / 8),
        _ => Scan::LISTED,
    };
    Header::new(0, CELL_KIND, 0, scan)
}

impl Store {
    fn allocate(&self, ty: &'static DefinedType, bytes: usize) -> Result<Cell, TrapKind> {
        let heap = self.heap()?;
        if !heap.has_room_for(bytes) {
            return Err(TrapKind::OutOfMemory);
        }
        let cell = Cell(heap.allocate(ty.header, bytes));
        // SAFETY: every object has room for its type.
        unsafe { cell.at(TYPE_OFFSET as usize).cast::<&'static DefinedType>().write(ty) };
        Ok(cell)
    }

    /// An object other than an array, with zeros in its fields.
    pub(crate) fn new_struct(&self, ty: &'static DefinedType) -> Result<Cell, TrapKind> {
        self.allocate(ty, ty.size as usize)
    }

    pub(crate) fn new_array(&self, ty: &'static DefinedType, length: u64) -> Result<Cell, TrapKind> {
        let bytes = length * u64::from(ty.fields[0].storage.bytes());
        if bytes > MAX_ARRAY_BYTES {
            return Err(TrapKind::OutOfMemory);
        }
        let array = self.allocate(ty, ELEMENTS_OFFSET as usize + bytes as usize)?;
        // SAFETY: an array has room for its length.
        unsafe { array.at(FIELDS_OFFSET as usize).cast::<u64>().write(length) };
        Ok(array)
    }
}

impl Cell {
    /// # Safety
    /// `bits` is the address of a live object.
    pub unsafe fn from_bits(bits: u64) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { CellPtr::from_address(bits as usize) })
    }

    pub fn to_bits(self) -> u64 {
        self.0.address() as u64
    }

    pub fn pointer(self) -> CellPtr {
        self.0
    }

    fn at(self, offset: usize) -> *mut u8 {
        self.0.as_ptr::<u8>().wrapping_add(offset)
    }

    pub fn ty(self) -> &'static DefinedType {
        // SAFETY: every object has its type there.
        unsafe { self.at(TYPE_OFFSET as usize).cast::<&'static DefinedType>().read() }
    }

    fn field(self, index: usize) -> (*mut u8, usize) {
        assert!(self.ty().category != Category::Array);
        let Field { storage, offset, .. } = self.ty().fields[index];
        (self.at(offset as usize), storage.bytes().into())
    }

    /// A field, in the form of the value stack.
    pub fn get(self, index: usize) -> [u64; 2] {
        let ((address, bytes), mut value) = (self.field(index), [0; 2]);
        // SAFETY: the field is in the object, and has at most 16 bytes.
        unsafe { address.copy_to(value.as_mut_ptr().cast(), bytes) };
        value
    }

    /// # Safety
    /// The value has the field's type.
    pub unsafe fn set(self, index: usize, value: [u64; 2]) {
        let (address, bytes) = self.field(index);
        // SAFETY: as for `get`.
        unsafe { address.copy_from(value.as_ptr().cast(), bytes) };
        self.0.write_barrier();
    }

    /// The function references in its fields or elements, null ones included.
    pub fn functions(self) -> impl Iterator<Item = u64> {
        let count = if self.ty().category == Category::Array { self.length() as usize } else { 1 };
        let fields = self.ty().fields.iter().filter(|field| field.holds_functions());
        let offsets = fields.flat_map(move |field| (field.offset as usize..).step_by(8).take(count));
        // SAFETY: each offset is that of a field or an element, and a reference is a word.
        offsets.map(move |offset| unsafe { self.at(offset).cast::<u64>().read() })
    }

    fn length(self) -> u64 {
        assert!(self.ty().category == Category::Array);
        // SAFETY: an array has its length there.
        unsafe { self.at(FIELDS_OFFSET as usize).cast::<u64>().read() }
    }

    /// The size of an array's elements.
    pub fn element_bytes(self) -> usize {
        self.ty().fields[0].storage.bytes().into()
    }

    /// The addresses of `count` elements from `start`.
    pub fn elements(self, start: u64, count: u64) -> Result<Range<*mut u8>, TrapKind> {
        let range = bounded(start, count, self.length()).ok_or(TrapKind::ArrayOutOfBounds)?;
        let address = |index: usize| self.at(ELEMENTS_OFFSET as usize + index * self.element_bytes());
        Ok(address(range.start)..address(range.end))
    }

    /// Lets `write` change the bytes of `count` elements from `start`.
    ///
    /// # Safety
    /// It writes values of the elements' type, and does not allocate.
    pub unsafe fn write_elements(self, start: u64, count: u64, write: impl FnOnce(*mut u8)) -> Result<(), TrapKind> {
        let range = self.elements(start, count)?;
        write(range.start);
        if self.ty().fields[0].traced {
            self.0.write_barrier_range(range.start as usize..range.end as usize);
        }
        Ok(())
    }
}
