//! Typed arrays: their layout, element access, and internal methods.

use crate::ops::string_to_number;
use crate::{
    Attributes, Chars, Descriptor, Exotic, JsResult, List, Object, ObjectFlags, Property, PropertyKey, Value, Vm,
    Watchpoint,
};

/// After this many changes to watched views, compiled code reads every view instead.
const MAX_VIEW_CHANGES: u64 = 24;

/// An object of one of the typed array kinds.
///
/// Its first two fields are not values but the address of its first element and the number of elements, both outside
/// the heap. Every tier trusts them, so whoever detaches, moves or resizes a buffer must call
/// [`TypedArray::set_view`] on each of its views. A view that is out of bounds has length 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct TypedArray(pub Object);

impl TypedArray {
    pub const DATA_OFFSET: usize = Object::FIELDS_OFFSET;
    pub const LENGTH_OFFSET: usize = Object::FIELDS_OFFSET + 8;
    /// The view's buffer, its offset in bytes, and its length in elements or `undefined` if that follows the buffer's.
    pub const BUFFER_FIELD: usize = 2;
    pub const BYTE_OFFSET_FIELD: usize = 3;
    pub const FIXED_LENGTH_FIELD: usize = 4;
    /// The field of a buffer that holds the length it may be resized to, or `undefined`.
    pub const MAX_LENGTH_FIELD: usize = 1;

    #[inline(always)]
    pub fn from_value(value: Value) -> Option<TypedArray> {
        value.as_object().filter(|object| object.kind().is_typed_array()).map(TypedArray)
    }

    #[inline(always)]
    pub fn data(self) -> *mut u8 {
        // SAFETY: a view has this field.
        unsafe { *self.0.word(Self::DATA_OFFSET).cast() }
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        // SAFETY: a view has this field.
        unsafe { *self.0.word(Self::LENGTH_OFFSET).cast() }
    }

    /// # Safety
    /// `data` points at `length` elements, which stay there while this view is alive or until the next call.
    pub unsafe fn set_view(self, data: *mut u8, length: usize) {
        if self.0.flags().contains(ObjectFlags::WATCHED_VIEW) {
            self.0.0.set_flags((self.0.flags() - ObjectFlags::WATCHED_VIEW).bits());
            let vm = Vm::of(self.0.0);
            vm.view_changes += 1;
            std::mem::take(&mut vm.views_are_unchanged).fire("a typed array's buffer was detached or resized");
        }
        // SAFETY: a view has these fields.
        unsafe { self.0.word(Self::DATA_OFFSET).cast::<[usize; 2]>().write([data as usize, length]) }
    }

    /// A watchpoint that holds while the data pointer and the length stay as they are, unless they change too often.
    pub fn watch(self, vm: &Vm) -> Option<Watchpoint> {
        self.0.add_flags(ObjectFlags::WATCHED_VIEW);
        (vm.view_changes < MAX_VIEW_CHANGES).then(|| vm.views_are_unchanged.clone())
    }

    /// An element that is in bounds and a number.
    #[inline(always)]
    pub fn get_fast(self, index: usize) -> Option<Value> {
        // SAFETY: the index is in bounds.
        if index < self.length() { unsafe { self.0.kind().read_number(self.data(), index) } } else { None }
    }

    /// An element, if the index is in bounds.
    #[inline]
    pub fn get(self, vm: &Vm, index: usize) -> Option<Value> {
        // SAFETY: the index is in bounds, and an element that is not a number has 64 bits.
        let bits = || unsafe { self.data().cast::<u64>().add(index).read_unaligned() };
        self.get_fast(index).or_else(|| (index < self.length()).then(|| self.0.kind().decode(vm, bits())))
    }

    /// Stores a value that needs no conversion by the program. Says whether it was one, and the index in bounds.
    #[inline(always)]
    pub fn set_fast(self, index: usize, value: Value) -> bool {
        // SAFETY: the index is in bounds.
        index < self.length() && unsafe { self.0.kind().write_element(self.data(), index, value) }
    }

    /// <https://tc39.es/ecma262/#sec-typedarraysetelement>
    #[inline]
    pub fn set(self, vm: &mut Vm, index: usize, value: Value) -> JsResult<()> {
        self.set_fast(index, self.0.kind().to_element(vm, value)?);
        Ok(())
    }

    /// <https://tc39.es/ecma262/#sec-istypedarrayfixedlength>
    fn has_fixed_length(self) -> bool {
        let buffer = self.0.field(Self::BUFFER_FIELD).as_object().expect("a view has a buffer");
        !self.0.field(Self::FIXED_LENGTH_FIELD).is_undefined()
            && (buffer.kind() == crate::Kind::SharedArrayBuffer || !buffer.field(Self::MAX_LENGTH_FIELD).is_number())
    }
}

/// <https://tc39.es/ecma262/#sec-canonicalnumericindexstring>, with `usize::MAX` for a number that is no index.
pub(super) fn numeric_index(key: PropertyKey) -> Option<usize> {
    if let Some(index) = key.as_index() {
        return Some(index as usize);
    }
    let chars = key.as_string()?.chars();
    if !matches!(u8::try_from(chars.get(0)?), Ok(b'0'..=b'9' | b'-' | b'I' | b'N')) {
        return None;
    }
    let number = string_to_number(chars);
    let canonical =
        chars == Chars::Latin1(b"-0") || chars == Chars::Latin1(ryu_js::Buffer::new().format(number).as_bytes());
    canonical.then_some(if number > 0.0 && number.fract() == 0.0 { number as usize } else { usize::MAX })
}

pub(super) struct TypedArrayMethods;

impl Exotic for TypedArrayMethods {
    fn prevent_extensions(&self, vm: &mut Vm, object: Object) -> JsResult<bool> {
        Ok(TypedArray(object).has_fixed_length().then(|| object.close(vm)).is_some())
    }

    fn get_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        Ok(match numeric_index(key) {
            Some(index) => TypedArray(object).get(vm, index).map(|value| Property::new(value, Attributes::PLAIN)),
            None => object.ordinary_get_own_property(vm, key),
        })
    }

    fn has_property(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<bool> {
        match numeric_index(key) {
            Some(index) => Ok(index < TypedArray(object).length()),
            None => object.ordinary_has_property(vm, key),
        }
    }

    fn define_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey, new: Descriptor) -> JsResult<bool> {
        let Some(index) = numeric_index(key) else { return object.ordinary_define_own_property(vm, key, new) };
        let refused = [new.configurable, new.enumerable, new.writable].contains(&Some(false)) || new.is_accessor();
        if refused || index >= TypedArray(object).length() {
            return Ok(false);
        }
        new.value.map(|value| TypedArray(object).set(vm, index, value)).transpose()?;
        Ok(true)
    }

    fn get(&self, vm: &mut Vm, object: Object, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        match numeric_index(key) {
            Some(index) => Ok(TypedArray(object).get(vm, index).unwrap_or_default()),
            None => object.ordinary_get(vm, key, receiver),
        }
    }

    fn set(&self, vm: &mut Vm, object: Object, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        match numeric_index(key) {
            Some(index) if receiver == object.into() => TypedArray(object).set(vm, index, value).map(|()| true),
            Some(index) if index >= TypedArray(object).length() => Ok(true),
            _ => object.ordinary_set(vm, key, value, receiver),
        }
    }

    fn delete(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(numeric_index(key)
            .map_or_else(|| object.ordinary_delete(vm, key), |index| index >= TypedArray(object).length()))
    }

    fn own_keys(&self, vm: &mut Vm, object: Object) -> JsResult<List> {
        vm.check_room(TypedArray(object).length() * size_of::<Value>())?;
        Ok(object.ordinary_own_keys(vm, TypedArray(object).length()))
    }
}
