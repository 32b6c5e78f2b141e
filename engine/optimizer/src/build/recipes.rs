//! The steps of a property cache's recipes as IR, for a receiver whose shape has been tested.

use tierup_codegen::Helpers;
use tierup_codegen::recipes::Steps;
use tierup_vm::cache::{Action, CacheEntry};
use tierup_vm::{PropertyKey, Shape, Store, key};

use super::Builder;
use crate::Reason;
use crate::ir::{Callee, Condition, Effect, Field, Location, Node, Rep, Type};

pub(super) struct Entry<'a, 'b> {
    builder: &'a mut Builder<'b>,
    entry: &'a CacheEntry,
    key: PropertyKey,
    field: Field,
    /// Builds the generic operation.
    miss: &'a dyn Fn(&mut Builder<'b>) -> Node,
}

impl<'a, 'b> Entry<'a, 'b> {
    pub fn new(
        builder: &'a mut Builder<'b>,
        entry: &'a CacheEntry,
        key: PropertyKey,
        miss: &'a dyn Fn(&mut Builder<'b>) -> Node,
    ) -> Self {
        Entry { field: builder.property_field(key, entry.offset), builder, entry, key, miss }
    }

    fn next_shape(&self) -> Shape {
        self.entry.next_shape().expect("an adding entry has a shape")
    }
}

impl Steps for Entry<'_, '_> {
    type Value = Node;

    fn action(&self) -> Action {
        self.entry.action
    }

    fn constant(&mut self) -> Node {
        self.builder.constant(self.entry.value)
    }

    fn string_length(&mut self, string: Node) -> Node {
        let length = self.builder.load(Field::STRING_LENGTH, string);
        self.builder.boxed(length)
    }

    fn typed_array_length(&mut self, array: Node) -> Node {
        let this = &mut *self.builder;
        if this.has_failed(Reason::Overflow) {
            return (self.miss)(this);
        }
        let length = this.view(array).1;
        let is_clipped = this.compare_with(Condition::Equal, length, i32::MAX);
        this.guard(is_clipped, false, Reason::Overflow);
        this.boxed(length)
    }

    fn slots(&mut self, object: Node) -> Node {
        self.builder.load(Field::SLOTS, object)
    }

    fn slots_with_room(&mut self, object: Node) -> Node {
        let (next, this) = (self.next_shape(), &mut *self.builder);
        let position = (self.field.offset - Store::VALUES_OFFSET as i32) / 8;
        if position == 0 {
            let slots = this.new_store(&[], 3);
            this.store(Field::SLOTS, &[object, slots]);
            return slots;
        }
        let slots = this.load(Field::SLOTS, object);
        let grown = this.choose(|this, join| {
            let capacity = this.load(Field::CAPACITY, slots);
            let is_full = this.compare_with(Condition::LessEqual, capacity, position);
            this.case(join, is_full, false, |_| Some(slots))?;
            let (slot, effect) = (this.ir.graph.word(next.slot_count() - 1), Effect::Writes(Location::Slots));
            let grow = Callee { helper: &Helpers::reserve_slot, effect, rep: Rep::None, ty: Type::empty() };
            this.invoke(grow, &[object, slot]);
            Some(this.load(Field::SLOTS, object))
        });
        grown.expect("both cases have a result")
    }

    fn load(&mut self, base: Node) -> Node {
        let this = &mut *self.builder;
        // A prototype may be an array, whose length is a location of its own.
        let is_of_array = self.entry.action == Action::InheritedInline && this.ir.is(base, Type::ARRAY);
        let is_length = is_of_array && self.key == key!(this.vm, "length");
        this.load(if is_length { Field::ARRAY_LENGTH } else { self.field }, base)
    }

    fn load_if_made(&mut self, base: Node) -> Node {
        let this = &mut *self.builder;
        let value = this.load(Field { ty: Type::all(), ..self.field }, base);
        let is_waiting = this.test(value, Type::EMPTY);
        if !this.has_failed(Reason::Uninitialized) {
            this.guard(is_waiting, false, Reason::Uninitialized);
            return value;
        }
        let made = this.choose(|this, join| {
            this.case(join, is_waiting, false, |_| Some(value))?;
            Some((self.miss)(this))
        });
        made.expect("both cases have a result")
    }

    fn store(&mut self, base: Node, value: Node) {
        self.builder.store(self.field, &[base, value]);
    }

    fn add(&mut self, object: Node, base: Node, value: Node) {
        self.store(base, value);
        let next = self.builder.shape_id(self.next_shape());
        let next = self.builder.ir.graph.int32(next as i32);
        self.builder.store(Field::SHAPE, &[object, next]);
    }
}
