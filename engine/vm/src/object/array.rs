//! Arrays: ordinary objects whose first slot is a `length` that follows their elements.

use std::ops::Range;

use crate::{
    Attributes, Descriptor, JsResult, Kind, List, Object, ObjectFlags, PropertyKey, Shape, Store, Value, Vm, key,
};

/// Up to this length, an array gets room for all its elements as soon as its length is set.
const MAX_PREALLOCATED: u32 = 1 << 25;

impl Object {
    /// Where an array keeps its length, as a value. It is an int32 within the capacity unless the array is sparse.
    pub const ARRAY_LENGTH_OFFSET: usize = Object::FIELDS_OFFSET;
    pub const ARRAY_SIZE: usize = Object::ARRAY_LENGTH_OFFSET + 8;

    pub(crate) fn array_shape(vm: &Vm, prototype: Option<Object>) -> Shape {
        Shape::root(vm, Kind::Array, prototype, 1).with_property(vm, key!(vm, "length"), Attributes::WRITABLE)
    }

    pub(super) fn array_with_prototype(vm: &Vm, prototype: Option<Object>) -> Object {
        let array = Object::with_values(vm, Object::array_shape(vm, prototype), &[Value::int32(0)]);
        if !prototype
            .is_some_and(|object| object.kind() == Kind::Array && object.flags().contains(ObjectFlags::PRIMORDIAL))
        {
            array.add_flags(ObjectFlags::ODD_PROTOTYPE);
        }
        array
    }

    /// An array of the first `length` values of `elements`, whose others are empty.
    #[inline(always)]
    pub fn array_from_store(vm: &mut Vm, elements: Store, length: usize) -> Object {
        debug_assert!(length <= elements.capacity());
        let shape = vm.array_shape();
        let array = Object::allocate(vm, shape.object_header(), Self::ARRAY_SIZE);
        array.set_elements(elements);
        array.store_array_length(length as u32);
        array
    }

    /// An array of `values`, in which an empty one is a hole.
    #[inline]
    pub fn new_array(vm: &mut Vm, values: &[Value]) -> Object {
        Object::array_from_store(vm, Store::with_values(vm, values, 0), values.len())
    }

    pub fn array_from_list(vm: &mut Vm, list: List) -> Object {
        let length = list.len();
        Object::array_from_store(vm, list.into_store(), length)
    }

    #[inline(always)]
    pub fn array_length(self) -> u32 {
        assert!(self.kind() == Kind::Array);
        // SAFETY: an array has this slot.
        let length = unsafe { *self.word(Self::ARRAY_LENGTH_OFFSET) };
        length.as_int32().map_or_else(|| length.as_number().unwrap_or(0.0) as u32, |length| length as u32)
    }

    /// Writes an array's length and nothing else. The caller keeps the elements in step.
    #[inline(always)]
    pub fn store_array_length(self, length: u32) {
        assert!(self.kind() == Kind::Array);
        // SAFETY: an array has this slot, and a number needs no barrier.
        unsafe { self.word(Self::ARRAY_LENGTH_OFFSET).write(length.into()) }
    }

    /// Whether this is an array that is all in its store, that can be changed freely, and whose holes read as
    /// `undefined`. Built-ins may then work on [`Object::elements`] directly.
    #[inline(always)]
    pub fn is_fast_array(self, vm: &Vm) -> bool {
        self.kind() == Kind::Array && self.flags().is_empty() && vm.no_indexed_prototypes.holds()
    }

    /// The elements of an array that is all in its store, holes included, if a hole reads as `undefined`.
    #[inline]
    pub fn array_values<'a>(self, vm: &Vm) -> Option<&'a [Value]> {
        let dense = self.kind() == Kind::Array && !self.flags().contains(ObjectFlags::SPARSE);
        (dense && self.has_plain_holes(vm)).then(|| &self.elements().values()[..self.array_length() as usize])
    }

    /// Defines the element at the length of an array that is extensible and whose length is writable.
    #[inline]
    pub fn append(self, vm: &mut Vm, value: Value) -> JsResult<()> {
        let length = self.array_length();
        if length as usize >= Self::MAX_DENSE_LENGTH
            || self.flags().intersects(ObjectFlags::SPARSE | ObjectFlags::PRIMORDIAL)
        {
            match (length, value) {
                (u32::MAX, _) => return Err(vm.range_error("Invalid array length")),
                (_, Value::EMPTY) => self.store_array_length(length + 1),
                _ => self.put(vm, PropertyKey::index(length), value, Attributes::PLAIN),
            }
            return Ok(());
        }
        self.reserve_elements(vm, length as usize + 1);
        self.elements().set(length as usize, value);
        self.store_array_length(length + 1);
        Ok(())
    }

    /// Sets the length of an array whose length is writable. Says whether every element past it could be deleted.
    pub fn resize_array(self, vm: &Vm, wanted: u32) -> bool {
        let (old, store) = (self.array_length(), self.elements());
        let mut length = wanted;
        if length > old && length as usize > store.capacity() {
            if length <= MAX_PREALLOCATED.max(old.saturating_add(old / 2)).min(Self::MAX_DENSE_LENGTH as u32) {
                self.reserve_elements(vm, length as usize);
            } else {
                self.add_flags(ObjectFlags::SPARSE);
            }
        } else if length < old {
            let dense = &store.values()[..store.capacity().min(old as usize)];
            if self.flags().contains(ObjectFlags::SEALED) {
                length =
                    length.max(dense.iter().rposition(|value| !value.is_empty()).map_or(0, |last| last as u32 + 1));
            }
            if self.flags().contains(ObjectFlags::SPARSE) {
                length = self.delete_sparse_elements(vm, length..old);
            }
            let kept = dense.len().min(length as usize);
            if store.capacity() > 4 * kept + 64 {
                self.set_elements(Store::with_values(vm, &dense[..kept], 2 * kept));
            } else {
                store.edit(kept..dense.len(), |values| values.fill(Value::EMPTY));
            }
        }
        self.store_array_length(length);
        length == wanted
    }

    /// Deletes the sparse elements in a range from the last on, until one refuses. Gives the index after that one, or
    /// else the range's start.
    fn delete_sparse_elements(self, vm: &Vm, range: Range<u32>) -> u32 {
        // Removing one element at a time must not list all the others each time.
        let mut doomed =
            if range.len() <= self.shape().slot_count() { range.clone().collect() } else { self.sparse_indices() };
        doomed.retain(|index| range.contains(index));
        doomed.sort_unstable();
        for index in doomed.into_iter().rev() {
            match self.shape().find(PropertyKey::index(index)) {
                Some((slot, attributes)) if attributes.contains(Attributes::CONFIGURABLE) => {
                    self.remove_property(vm, PropertyKey::index(index), slot);
                }
                Some(_) => return index + 1,
                None => {}
            }
        }
        range.start
    }

    /// <https://tc39.es/ecma262/#sec-arraysetlength>
    pub(super) fn define_array_length(self, vm: &mut Vm, mut descriptor: Descriptor) -> JsResult<bool> {
        let key = key!(vm, "length");
        let mut length = None;
        if let Some(value) = descriptor.value {
            let converted = value.to_uint32(vm)?;
            if f64::from(converted) != value.to_number(vm)? {
                return Err(vm.range_error("Invalid array length"));
            }
            (length, descriptor.value) = (Some(converted), Some(converted.into()));
        }
        if !descriptor.is_compatible(false, self.named_property(vm, key)) {
            return Ok(false);
        }
        let resized = length.is_none_or(|length| self.resize_array(vm, length));
        if descriptor.writable == Some(false) {
            self.add_flags(ObjectFlags::FIXED_LENGTH);
            self.change_attributes(vm, Some(key), |_, attributes| attributes - Attributes::WRITABLE);
        }
        Ok(resized)
    }
}
