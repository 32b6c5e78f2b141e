//! The storage of properties whose keys are array indices.
//!
//! An element is *dense*, a value in the elements store with the attributes that the object's flags give, or
//! *sparse*, an entry in the shape's table like a named property; never both. Dense elements are always boxed values:
//! the tag check that unboxes a number also finds a hole, so there are no element kinds to track or convert.

use crate::{Attributes, Kind, Object, ObjectFlags, Property, PropertyKey, Store, Value, Vm};

/// Indices below this are dense however few of them are used.
const ALWAYS_DENSE: usize = 1024;
/// Beyond that, elements are dense only if at least one index in this many is used.
const MAX_SPARSITY: usize = 16;

/// A list of an object's sparse elements.
pub struct SparseIndices {
    /// In ascending order.
    pub indices: Vec<u32>,
    pub has_accessors: bool,
    /// Adding a property changes one or the other.
    table: (Store, usize),
}

impl SparseIndices {
    pub fn of(object: Object) -> SparseIndices {
        let mut indices = object.sparse_indices();
        indices.sort_unstable();
        let is_accessor = |(_, key, attributes): (_, PropertyKey, Attributes)| {
            key.as_index().is_some() && attributes.contains(Attributes::ACCESSOR)
        };
        let has_accessors = object.shape().properties().any(is_accessor);
        SparseIndices { indices, has_accessors, table: SparseIndices::table_of(object) }
    }

    /// Whether the object has gained no sparse element since.
    pub fn is_complete_for(&self, object: Object) -> bool {
        self.table == SparseIndices::table_of(object)
    }

    fn table_of(object: Object) -> (Store, usize) {
        (object.shape().table.0, object.shape().slot_count())
    }
}

impl Object {
    /// The most dense elements that an object can have.
    pub const MAX_DENSE_LENGTH: usize = 1 << 28;

    /// A dense element, if there is one. It is an own data property of any kind of object.
    #[inline(always)]
    pub fn dense_element(self, index: usize) -> Option<Value> {
        self.elements().values().get(index)?.non_empty()
    }

    pub(super) fn dense_attributes(self) -> Attributes {
        let mut attributes = Attributes::ENUMERABLE;
        attributes.set(Attributes::WRITABLE, !self.flags().contains(ObjectFlags::FROZEN));
        attributes.set(Attributes::CONFIGURABLE, !self.flags().contains(ObjectFlags::SEALED));
        attributes
    }

    #[inline]
    pub(super) fn element_property(self, vm: &mut Vm, index: u32) -> Option<Property> {
        match self.dense_element(index as usize) {
            Some(value) => Some(Property::new(value, self.dense_attributes())),
            None if self.flags().contains(ObjectFlags::SPARSE) => self.named_property(vm, PropertyKey::index(index)),
            None => None,
        }
    }

    /// Makes room for `capacity` dense elements, at most [`Object::MAX_DENSE_LENGTH`], and some to spare.
    #[inline]
    pub fn reserve_elements(self, vm: &Vm, capacity: usize) {
        let old = self.elements();
        if capacity > old.capacity() {
            let grown = if old.capacity() < 256 { 2 * old.capacity() + 5 } else { old.capacity() * 3 / 2 };
            self.set_elements(Store::with_values(vm, old.values(), capacity.max(grown.min(Self::MAX_DENSE_LENGTH))));
        }
    }

    /// Adds or replaces an element, and makes an array long enough for it.
    pub(super) fn put_element(self, vm: &Vm, index: u32, property: Property) {
        let (key, position, flags) = (PropertyKey::index(index), index as usize, self.flags());
        if flags.contains(ObjectFlags::PRIMORDIAL) {
            vm.no_indexed_prototypes.fire("Array.prototype or Object.prototype got an element");
        }
        let capacity = self.elements().capacity();
        let dense = property.attributes == self.dense_attributes()
            && !self.kind().is_exotic()
            && (position < capacity || self.may_grow_to(position))
            && !(flags.contains(ObjectFlags::SPARSE) && self.shape().find(key).is_some());
        if dense {
            self.reserve_elements(vm, position + 1);
            self.elements().set(position, property.value);
        } else {
            if position < capacity {
                self.elements().set(position, Value::EMPTY);
            }
            self.add_flags(ObjectFlags::SPARSE);
            let count = self.make_dictionary(vm).slot_count();
            self.put_named(vm, key, property);
            if count >= 64 && count.is_power_of_two() && self.shape().slot_count() > count {
                self.densify(vm);
            }
        }
        if self.kind() == Kind::Array && index >= self.array_length() {
            self.store_array_length(index + 1);
        }
    }

    fn dense_count(self) -> usize {
        self.elements().values().iter().filter(|value| !value.is_empty()).count()
    }

    /// Whether the store would still be fairly full if it grew to hold `position`. Counting costs no more than the
    /// growth would, and an object that is refused becomes sparse and is not counted again.
    fn may_grow_to(self, position: usize) -> bool {
        let is_appending = self.dense_element(position.wrapping_sub(1)).is_some();
        let is_full_enough =
            || !self.flags().contains(ObjectFlags::SPARSE) && position < MAX_SPARSITY * self.dense_count();
        position < Self::MAX_DENSE_LENGTH && (position < ALWAYS_DENSE || is_appending || is_full_enough())
    }

    /// The indices of the sparse elements, in no order.
    pub(super) fn sparse_indices(self) -> Vec<u32> {
        let keys = self.flags().contains(ObjectFlags::SPARSE).then(|| self.shape().properties());
        keys.into_iter().flatten().filter_map(|(_, key, _)| key.as_index()).collect()
    }

    /// Moves sparse elements to the store once they would fill a fair part of it.
    fn densify(self, vm: &Vm) {
        let indices = self.sparse_indices();
        let mut end = indices.iter().max().map_or(0, |&last| last as usize + 1);
        if self.kind() == Kind::Array {
            end = end.max(self.array_length() as usize);
        }
        let attributes_of =
            |index| self.shape().find(PropertyKey::index(index)).map(|found| found.1 & Attributes::VISIBLE);
        let all_plain = indices.iter().all(|&index| attributes_of(index) == Some(self.dense_attributes()));
        let most = (MAX_SPARSITY * (indices.len() + self.dense_count())).min(Self::MAX_DENSE_LENGTH);
        if !all_plain || self.kind().is_exotic() || end > most {
            return;
        }
        self.reserve_elements(vm, end);
        for index in indices {
            if let Some((slot, _)) = self.shape().find(PropertyKey::index(index)) {
                self.elements().set(index as usize, self.slot(slot));
                self.remove_property(vm, PropertyKey::index(index), slot);
            }
        }
        self.0.set_flags((self.flags() - ObjectFlags::SPARSE).bits());
    }

    /// Whether no prototype of this object can have anything to say about an index.
    #[inline]
    pub fn has_plain_holes(self, vm: &Vm) -> bool {
        if self.kind() == Kind::Array
            && !self.flags().contains(ObjectFlags::ODD_PROTOTYPE)
            && vm.no_indexed_prototypes.holds()
        {
            return true;
        }
        std::iter::successors(self.prototype(), |object| object.prototype()).all(|object| {
            object.elements().capacity() == 0
                && !object.kind().is_exotic()
                && !object.flags().contains(ObjectFlags::SPARSE)
        })
    }
}
