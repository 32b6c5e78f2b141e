//! The storage of named properties: adding, changing and removing them, with no checks of the language's rules.
//!
//! Everything that changes an object's shape is here, and each change tells the caches and watchers it affects.

use crate::shape::{ShapeData, Table};
use crate::store::store_in;
use crate::{Attributes, Location, Object, ObjectFlags, Property, PropertyKey, Shape, Store, Value, Vm};

/// Past this many properties, or different next properties, a computed key makes an object a dictionary.
const MAX_COMPUTED_PROPERTIES: usize = 32;
const MAX_COMPUTED_CHILDREN: usize = 256;
/// Up to this many properties, changing attributes or the prototype finds another shared shape.
const MAX_REBUILT_PROPERTIES: usize = 32;
/// A new id, with the cache misses that follow, costs about as much as this many lookups.
const RENEWAL_COST: u16 = 32;
/// These slots never move, since arrays and functions keep properties that cannot be deleted in them.
const FIXED_SLOTS: usize = 3;

impl Object {
    /// The cell that holds a location, and the word in it.
    #[inline(always)]
    fn place(self, location: Location) -> (tierup_heap::CellPtr, *mut Value) {
        match location {
            Location::Inline(offset) => (self.0, self.word(offset as usize)),
            Location::OutOfLine(offset) => {
                let slots = self.slots().expect("an object has the slots of its shape").0;
                (slots, (slots.address() + offset as usize) as *mut Value)
            }
        }
    }

    /// Reads a location of this object's shape.
    #[inline(always)]
    pub(crate) fn load(self, location: Location) -> Value {
        // SAFETY: the object has every location of its shape.
        unsafe { *self.place(location).1 }
    }

    #[inline(always)]
    pub(crate) fn store(self, location: Location, value: Value) {
        let (cell, word) = self.place(location);
        // SAFETY: the object has every location of its shape.
        unsafe { store_in(cell, word, value) }
    }

    /// The cell that holds a slot, and the slot's address. Both stay right while [`Object::watch_layout`] holds.
    pub fn slot_address(self, slot: usize) -> (tierup_heap::CellPtr, *mut Value) {
        self.place(self.shape().location(slot))
    }

    /// What a slot holds. That of an [`Attributes::LAZY`] property may not be its value yet.
    #[inline(always)]
    pub fn slot(self, slot: usize) -> Value {
        let shape = self.shape();
        assert!(slot < shape.slot_count());
        self.load(shape.location(slot))
    }

    /// Replaces a slot's value, whatever its attributes.
    #[inline]
    pub fn set_slot(self, slot: usize, value: Value) {
        let shape = self.shape();
        assert!(slot < shape.slot_count());
        let location = shape.location(slot);
        if shape.is_dictionary {
            let (key, attributes) = shape.table.entry(slot);
            let old = self.load(location);
            // Filling in a binding that was only declared is not yet a change of mind.
            let first = attributes.contains(Attributes::LAZY) || old.is_empty() || old.is_undefined() && old != value;
            if !attributes.contains(Attributes::VARIABLE) {
                let mark = match attributes.contains(Attributes::REWRITTEN) {
                    true => Attributes::VARIABLE,
                    false if first => Attributes::empty(),
                    false => Attributes::REWRITTEN,
                };
                shape.table.set_attributes(slot, (attributes - Attributes::LAZY) | mark);
                self.notify(key, "a property that was constant changed");
            }
        }
        self.store(location, value);
    }

    /// The value of a slot that has the given attributes, made now if it was waiting.
    #[inline(always)]
    pub fn slot_value(self, vm: &mut Vm, slot: usize, attributes: Attributes) -> Value {
        let value = self.load(self.shape().location(slot));
        if attributes.contains(Attributes::LAZY) { self.resolve_lazy(vm, slot, value) } else { value }
    }

    /// A lazy slot waits either as empty, for a function's or error's own properties, or as the address of an
    /// intrinsic, in an object that a realm has made.
    #[inline(never)]
    fn resolve_lazy(self, vm: &mut Vm, slot: usize, waiting: Value) -> Value {
        let key = self.shape().table.entry(slot).0;
        let value = match self.shape().watchers.as_ref().and_then(|watchers| watchers.realm) {
            _ if waiting.is_empty() && self.kind().is_callable() => self.make_function_property(vm, key),
            _ if waiting.is_empty() => self.make_error_stack(vm),
            Some(realm) => realm.resolve_member(vm, waiting),
            None => waiting,
        };
        let shape = self.shape();
        if shape.is_dictionary {
            shape.table.set_attributes(slot, shape.table.entry(slot).1 - Attributes::LAZY);
        }
        self.store(shape.location(slot), value);
        value
    }

    /// An own property that is in the shape.
    #[inline]
    pub fn named_property(self, vm: &mut Vm, key: PropertyKey) -> Option<Property> {
        let (slot, attributes) = self.shape().find(key)?;
        Some(Property::new(self.slot_value(vm, slot, attributes), attributes & Attributes::VISIBLE))
    }

    /// Adds or replaces an own property with no questions asked: for objects that are still being set up.
    pub fn put(self, vm: &Vm, key: PropertyKey, value: impl Into<Value>, attributes: Attributes) {
        let property = Property::new(value, attributes);
        match key.as_index() {
            Some(index) => self.put_element(vm, index, property),
            None => self.put_named(vm, key, property),
        }
    }

    pub(super) fn put_named(self, vm: &Vm, key: PropertyKey, property: Property) {
        let Some((slot, old)) = self.shape().find(key) else { return self.add_property(vm, key, property) };
        if old & Attributes::VISIBLE != property.attributes {
            let hidden = old - Attributes::VISIBLE;
            self.change_attributes(vm, Some(key), |_, _| property.attributes | hidden);
        }
        self.set_slot(slot, property.value);
    }

    /// Adds a property that the shape does not have.
    #[inline]
    pub fn add_property(self, vm: &Vm, key: PropertyKey, property: Property) {
        let shape = self.shape();
        let slot = shape.slot_count();
        self.reserve_slot(vm, slot);
        match shape.child_for(vm, key, property.attributes) {
            Some(child) => self.set_shape(child),
            None => self.add_to_dictionary(vm, key, property.attributes),
        }
        self.store(self.shape().location(slot), property.value);
    }

    /// Adds a plain property whose key was computed. Many such keys mean that the object is used as a map, for which
    /// shared shapes would only pile up.
    #[inline]
    pub fn add_computed_property(self, vm: &Vm, key: PropertyKey, value: Value) {
        let shape = self.shape();
        let is_map = shape.slot_count() >= MAX_COMPUTED_PROPERTIES || shape.child_count() >= MAX_COMPUTED_CHILDREN;
        if is_map && shape.existing_child(key, Attributes::PLAIN).is_none() {
            self.make_dictionary(vm);
        }
        self.add_property(vm, key, Property::new(value, Attributes::PLAIN));
    }

    fn add_to_dictionary(self, vm: &Vm, key: PropertyKey, attributes: Attributes) {
        let mut shape = self.make_dictionary(vm);
        if shape.cached_absence.get() {
            shape = self.renew_dictionary(vm);
        }
        let table = shape.table.append(vm, shape.slot_count(), key, attributes);
        let mut data = shape.0.edit();
        (data.table, data.count, data.enumerable_keys) = (table, data.count + 1, None);
        drop(data);
        self.notify(key, "a property was added to a prototype");
    }

    /// Adds all of `source`'s properties at once, if they are plain and another object has already gone from this
    /// shape through the same keys. `admits` may refuse a key. Says whether it did.
    #[inline]
    pub fn try_add_all(self, vm: &Vm, source: Object, admits: impl Fn(PropertyKey) -> bool) -> bool {
        let (from, first) = (source.shape(), self.shape().slot_count());
        let is_plain = |object: Object| object.kind() == crate::Kind::Object && object.flags().is_empty();
        if !is_plain(self)
            || source.kind() != crate::Kind::Object
            || source.elements().capacity() > 0
            || from.is_dictionary
        {
            return false;
        }
        let extended = (0..from.slot_count()).try_fold(self.shape(), |shape, slot| {
            let (key, attributes) = from.table.entry(slot);
            let is_copied =
                attributes - Attributes::HIDDEN == Attributes::ENUMERABLE && key.as_string().is_some() && admits(key);
            shape.existing_child(key, Attributes::PLAIN).filter(|_| is_copied)
        });
        let Some(shape) = extended.filter(|_| from.slot_count() > 0) else { return extended.is_some() };
        self.reserve_slot(vm, shape.slot_count() - 1);
        self.set_shape(shape);
        (0..from.slot_count())
            .for_each(|slot| self.store(shape.location(first + slot), source.load(from.location(slot))));
        true
    }

    /// Makes sure that there is a place for a slot.
    #[inline]
    pub fn reserve_slot(self, vm: &Vm, slot: usize) {
        let Some(outside) = slot.checked_sub(self.shape().inline_capacity.get().into()) else { return };
        let old = self.slots().unwrap_or(Store::empty());
        if outside >= old.capacity() {
            self.set_slots(Store::with_values(vm, old.values(), (outside + 1).max(2 * old.capacity() + 1).max(3)));
            self.notify_layout("an object's slots moved");
        }
    }

    /// Gives the object a shape of its own, if it does not have one.
    pub fn make_dictionary(self, vm: &Vm) -> Shape {
        let shape = self.shape();
        if !shape.is_dictionary {
            let table = shape.table.copy(vm, shape.slot_count(), shape.slot_count() + 2);
            self.set_shape(Shape::new(vm, ShapeData { table, is_dictionary: true, ..shape.twin() }));
        }
        self.shape()
    }

    /// Makes the object a dictionary with an id that no cache holds.
    fn renew_dictionary(self, vm: &Vm) -> Shape {
        let shape = self.make_dictionary(vm);
        if shape.cached.get() {
            let fresh = Shape::new(
                vm,
                ShapeData { churn: shape.churn.get().saturating_add(RENEWAL_COST).into(), ..shape.twin() },
            );
            fresh.0.edit().watchers = shape.0.edit().watchers.take();
            self.set_shape(fresh);
        }
        self.shape().0.edit().enumerable_keys = None;
        self.shape()
    }

    fn can_rebuild(self) -> bool {
        !self.shape().is_dictionary && self.shape().slot_count() <= MAX_REBUILT_PROPERTIES
    }

    /// Changes the attributes of one property, or of all.
    pub(super) fn change_attributes(
        self,
        vm: &Vm,
        only: Option<PropertyKey>,
        change: impl Fn(PropertyKey, Attributes) -> Attributes,
    ) {
        let change = |key, old| if only.is_none_or(|only| only == key) { change(key, old) } else { old };
        if self.can_rebuild() {
            return self.set_shape(self.shape().rebuilt(vm, self.prototype(), change));
        }
        let shape = self.renew_dictionary(vm);
        let apply = |(slot, key, old)| {
            shape.table.set_attributes(slot, change(key, old));
            self.notify(key, "a property was redefined");
        };
        match only {
            Some(key) => shape.find(key).map(|(slot, old)| (slot, key, old)).into_iter().for_each(apply),
            None => shape.properties().for_each(apply),
        }
        self.notify_layout("a property was redefined");
    }

    pub(super) fn remove_property(self, vm: &Vm, key: PropertyKey, slot: usize) {
        let shape = self.shape();
        self.store(shape.location(slot), Value::EMPTY);
        if let Some(parent) = shape.parent.filter(|parent| parent.slot_count() == slot && parent.count < shape.count) {
            return self.set_shape(parent);
        }
        let shape = self.renew_dictionary(vm);
        shape.table.erase(slot);
        shape.0.edit().deleted += 1;
        self.notify(key, "a property was deleted");
        self.notify_layout("a property was deleted");
        if shape.deleted > 8 && shape.deleted > shape.count / 2 {
            self.compact(vm);
        }
    }

    /// Closes the gaps that deleted properties have left in a dictionary that no cache holds.
    fn compact(self, vm: &Vm) {
        let shape = self.shape();
        let (mut table, mut count, mut deleted) = (Table::none(), 0, 0);
        for slot in 0..shape.slot_count() {
            let (key, attributes) = shape.table.entry(slot);
            if slot < FIXED_SLOTS || !key.raw().is_empty() {
                deleted += u32::from(key.raw().is_empty());
                table = table.append(vm, count, key, attributes);
                let value = self.load(shape.location(slot));
                self.store(shape.location(slot), Value::EMPTY);
                self.store(shape.location(count), value);
                count += 1;
            }
        }
        let mut data = shape.0.edit();
        (data.table, data.count, data.deleted) = (table, count as u32, deleted);
        drop(data);
        self.notify_all("an object's slots moved");
    }

    /// Changes the prototype with no questions asked.
    pub fn replace_prototype(self, vm: &Vm, prototype: Option<Object>) {
        if self.can_rebuild() {
            self.set_shape(self.shape().rebuilt(vm, prototype, |_, attributes| attributes));
        } else {
            prototype.inspect(|prototype| _ = prototype.watched_shape(vm));
            self.renew_dictionary(vm).0.edit().prototype = prototype;
            self.notify_all("a prototype was replaced");
        }
        if self.flags().contains(ObjectFlags::PRIMORDIAL) {
            vm.no_indexed_prototypes.fire("the prototype of Array.prototype was replaced");
        }
        if self.kind() == crate::Kind::Array {
            self.add_flags(ObjectFlags::ODD_PROTOTYPE);
        }
    }

    /// Makes the object not extensible.
    pub(super) fn close(self, vm: &Vm) {
        if self.flags().contains(ObjectFlags::CLOSED) {
            return;
        }
        if self.shape().is_dictionary {
            self.renew_dictionary(vm).0.edit().extensible = false;
        } else {
            self.set_shape(self.shape().closed(vm));
        }
        self.add_flags(ObjectFlags::CLOSED);
    }
}
