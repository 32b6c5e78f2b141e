//! One recipe of an inline cache: a shape to check, a watchpoint that must hold, and an action.

use tierup_heap::{Gc, Trace, Tracer};

use crate::{
    Accessor, Attributes, JsResult, JsString, Kind, Location, Object, PropertyKey, Shape, ShapeId, Store, TypedArray,
    Value, Vm, Watchpoint, key,
};

/// A dictionary that keeps changing its id is not cached until it has been read enough to pay for that.
const MAX_CHURN: u16 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Action {
    /// Load or store at `offset` in the object.
    Inline,
    /// Load or store at `offset` in the object's store of slots.
    OutOfLine,
    /// The result is `value`. It is `undefined` for a missing property.
    Constant,
    /// Load at `offset` in the object, and miss if that is empty.
    LazyInline,
    /// Load at `offset` in `value`, a prototype.
    InheritedInline,
    /// Load at `offset` in the store of slots of `value`, a prototype.
    InheritedOutOfLine,
    /// Call `value`, a getter or a setter.
    Call,
    /// Call the getter or setter of the accessor in the object's slot number `offset`.
    OwnAccessor,
    /// Store at `offset` in the object, whose shape becomes `value`.
    AddInline,
    /// The same in the store of slots, which may first have to be made or to grow.
    AddOutOfLine,
    StringLength,
    TypedArrayLength,
}

#[derive(Clone)]
#[repr(C)]
pub struct CacheEntry {
    pub shape: ShapeId,
    pub offset: u32,
    pub action: Action,
    pub value: Value,
    /// `Inline`, `OutOfLine`, `LazyInline`, `OwnAccessor` and `StringLength` have none. All others have one.
    pub guard: Option<Watchpoint>,
}

impl Trace for CacheEntry {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit_compressed(&self.shape.0);
        self.value.trace(tracer);
    }
}

impl CacheEntry {
    pub const NONE: CacheEntry =
        CacheEntry { shape: ShapeId::NONE, offset: 0, action: Action::Inline, value: Value::UNDEFINED, guard: None };

    #[inline(always)]
    pub fn holds(&self) -> bool {
        self.guard.as_ref().is_none_or(Watchpoint::holds)
    }

    /// The shape that this entry is for, unless it is for strings or for nothing.
    pub fn receiver_shape(&self, vm: &Vm) -> Option<Shape> {
        // SAFETY: the entry keeps its shape alive.
        (self.shape.0 > ShapeId::NONE.0).then(|| Shape(unsafe { Gc::from_cell(vm.heap.decompress(self.shape.0)) }))
    }

    /// The shape that an adding entry gives.
    pub fn next_shape(&self) -> Option<Shape> {
        self.value.as_gc().map(Shape)
    }

    fn at(shape: ShapeId, location: Location, inline: Action, outside: Action) -> CacheEntry {
        let (action, offset) = match location {
            Location::Inline(offset) => (inline, offset),
            Location::OutOfLine(offset) => (outside, offset),
        };
        CacheEntry { shape, offset, action, ..CacheEntry::NONE }
    }

    /// Reads, if that takes no call. `start` has this entry's shape.
    #[inline(always)]
    pub(crate) fn load(&self, start: tierup_heap::CellPtr) -> Option<Value> {
        // SAFETY: an inherited entry's value is an object.
        let holder = || Object(unsafe { tierup_heap::CellPtr::from_address(self.value.bits() as usize) });
        match self.action {
            Action::Inline => Some(Object(start).load(Location::Inline(self.offset))),
            Action::OutOfLine => Some(Object(start).load(Location::OutOfLine(self.offset))),
            Action::LazyInline => Object(start).load(Location::Inline(self.offset)).non_empty(),
            Action::StringLength => Some(Value::int32(JsString(start).len() as i32)),
            _ if !self.holds() => None,
            Action::Constant => Some(self.value),
            Action::InheritedInline => Some(holder().load(Location::Inline(self.offset))),
            Action::InheritedOutOfLine => Some(holder().load(Location::OutOfLine(self.offset))),
            Action::TypedArrayLength => Some(TypedArray(Object(start)).length().into()),
            _ => None,
        }
    }

    /// The getter or setter to call, if the entry is for one.
    #[inline]
    fn accessor(&self, start: tierup_heap::CellPtr, pick: fn(Accessor) -> Value) -> Option<Value> {
        match self.action {
            Action::Call if self.holds() => Some(self.value),
            Action::OwnAccessor => {
                Accessor::from_value(Object(start).slot(self.offset as usize)).map(pick).filter(|f| !f.is_undefined())
            }
            _ => None,
        }
    }

    /// Reads, unless the entry no longer applies.
    #[inline(always)]
    pub(crate) fn get(&self, vm: &mut Vm, start: tierup_heap::CellPtr, receiver: Value) -> Option<JsResult<Value>> {
        match self.load(start) {
            Some(value) => Some(Ok(value)),
            None => self.accessor(start, Accessor::getter).map(|getter| vm.call(getter, receiver, &[])),
        }
    }

    /// Writes, unless the entry no longer applies.
    #[inline(always)]
    pub(crate) fn set(&self, vm: &mut Vm, object: Object, value: Value) -> Option<JsResult<()>> {
        // SAFETY: an adding entry's value is a shape.
        let next = || Shape(unsafe { Gc::from_cell(tierup_heap::CellPtr::from_address(self.value.bits() as usize)) });
        match self.action {
            Action::Inline => object.store(Location::Inline(self.offset), value),
            Action::OutOfLine => object.store(Location::OutOfLine(self.offset), value),
            Action::AddInline if self.holds() => {
                object.set_shape(next());
                object.store(Location::Inline(self.offset), value);
            }
            Action::AddOutOfLine if self.holds() => {
                // Growing can collect, which may drop this entry.
                let (next, offset) = (next(), self.offset);
                if object.slots().is_none_or(|slots| offset as usize >= Store::VALUES_OFFSET + 8 * slots.capacity()) {
                    object.reserve_slot(vm, next.slot_count() - 1);
                }
                object.set_shape(next);
                object.store(Location::OutOfLine(offset), value);
            }
            _ => {
                let setter = self.accessor(object.0, Accessor::setter)?;
                return Some(vm.call(setter, object.into(), &[value]).map(drop));
            }
        }
        Some(Ok(()))
    }

    /// The recipe for reading `key` from `start`, if there is one.
    pub fn for_get(vm: &mut Vm, start: Value, key: PropertyKey) -> Option<CacheEntry> {
        if start.is_string() {
            if key == key!(vm, "length") {
                return Some(CacheEntry { shape: ShapeId::STRING, action: Action::StringLength, ..CacheEntry::NONE });
            }
            let prototype = vm.primitive_prototype(start)?;
            return CacheEntry::watched(vm, prototype, key).map(|entry| CacheEntry { shape: ShapeId::STRING, ..entry });
        }
        let object = start.as_object().filter(|&object| is_cacheable(object, key))?;
        object.named_property(vm, key);
        let entry = match object.shape().find(key) {
            Some((_, attributes)) if attributes.contains(Attributes::ACCESSOR) && object.shape().is_dictionary => {
                CacheEntry::watched(vm, object, key)?
            }
            Some((slot, attributes)) if attributes.contains(Attributes::ACCESSOR) => {
                CacheEntry { offset: slot as u32, action: Action::OwnAccessor, ..CacheEntry::NONE }
            }
            Some((slot, attributes)) => {
                let is_lazy = attributes.contains(Attributes::LAZY);
                let location = object.shape().location(slot);
                if is_lazy && matches!(location, Location::OutOfLine(_)) {
                    return None;
                }
                CacheEntry::at(
                    ShapeId::NONE,
                    location,
                    if is_lazy { Action::LazyInline } else { Action::Inline },
                    Action::OutOfLine,
                )
            }
            None => CacheEntry::inherited(vm, object, key, CacheEntry::watched)?,
        };
        let getter = entry.value.as_object().filter(|_| entry.action == Action::Call && object.kind().is_typed_array());
        let is_length = getter.and_then(Object::builtin_name) == Some(("TypedArray.prototype", "length"));
        object.shape().cached.set(true);
        Some(CacheEntry {
            shape: object.shape_id(),
            action: if is_length { Action::TypedArrayLength } else { entry.action },
            ..entry
        })
    }

    /// Runs `describe` on the first object whose watchers cover the absence of `key` from `object`.
    fn inherited(
        vm: &mut Vm,
        object: Object,
        key: PropertyKey,
        describe: impl FnOnce(&mut Vm, Object, PropertyKey) -> Option<CacheEntry>,
    ) -> Option<CacheEntry> {
        if object.shape().watchers.is_some() {
            return describe(vm, object, key);
        }
        let first = object.prototype().unwrap_or_else(|| vm.null_prototype_owner());
        let entry = describe(vm, first, key)?;
        object.shape().cached_absence.set(true);
        Some(entry)
    }

    /// The recipe, with no shape yet, for a read that starts at a watched object.
    fn watched(vm: &mut Vm, object: Object, key: PropertyKey) -> Option<CacheEntry> {
        let lookup = object.watch(vm, key)?;
        let constant = |action, value| CacheEntry { action, value, ..CacheEntry::NONE };
        let entry = match lookup.found {
            None => constant(Action::Constant, Value::UNDEFINED),
            Some((holder, slot, attributes)) if attributes.contains(Attributes::ACCESSOR) => {
                match Accessor::from_value(holder.slot(slot))?.getter() {
                    _ if attributes.contains(Attributes::VARIABLE) => return None,
                    Value::UNDEFINED => constant(Action::Constant, Value::UNDEFINED),
                    getter => constant(Action::Call, getter),
                }
            }
            Some((holder, slot, attributes)) if attributes.contains(Attributes::VARIABLE) => CacheEntry {
                value: holder.into(),
                ..CacheEntry::at(
                    ShapeId::NONE,
                    holder.shape().location(slot),
                    Action::InheritedInline,
                    Action::InheritedOutOfLine,
                )
            },
            Some((holder, slot, _)) => constant(Action::Constant, holder.slot(slot)),
        };
        Some(CacheEntry { guard: Some(lookup.watchpoint), ..entry })
    }

    /// The recipe for assigning `key`, or with `define` for defining it, if there is one. Nothing is written yet.
    pub fn for_set(vm: &mut Vm, object: Object, key: PropertyKey, define: bool) -> Option<CacheEntry> {
        if !is_cacheable(object, key) || object.kind() == Kind::Array && key == key!(vm, "length") {
            return None;
        }
        let shape = object.shape();
        let entry = match shape.find(key) {
            Some((_, attributes)) if define && attributes & Attributes::VISIBLE != Attributes::PLAIN => return None,
            Some((slot, attributes)) if attributes.contains(Attributes::ACCESSOR) => {
                CacheEntry { offset: slot as u32, action: Action::OwnAccessor, ..CacheEntry::NONE }
            }
            Some((slot, attributes)) => {
                let may_be_constant = shape.is_dictionary && !attributes.contains(Attributes::VARIABLE);
                if may_be_constant || !attributes.contains(Attributes::WRITABLE) {
                    return None;
                }
                CacheEntry::at(ShapeId::NONE, shape.location(slot), Action::Inline, Action::OutOfLine)
            }
            None if define => CacheEntry::adding(vm, object, key, Watchpoint::new())?,
            None => CacheEntry::inherited(vm, object, key, |vm, first, key| {
                let lookup = first.watch(vm, key)?;
                match lookup.found {
                    Some((_, _, attributes)) if attributes.contains(Attributes::ACCESSOR | Attributes::VARIABLE) => {
                        None
                    }
                    Some((holder, slot, attributes)) if attributes.contains(Attributes::ACCESSOR) => {
                        let value =
                            Some(Accessor::from_value(holder.slot(slot))?.setter()).filter(|f| !f.is_undefined())?;
                        Some(CacheEntry {
                            action: Action::Call,
                            value,
                            guard: Some(lookup.watchpoint),
                            ..CacheEntry::NONE
                        })
                    }
                    Some((_, _, attributes)) if !attributes.contains(Attributes::WRITABLE) => None,
                    _ => CacheEntry::adding(vm, object, key, lookup.watchpoint),
                }
            })?,
        };
        object.shape().cached.set(true);
        Some(CacheEntry { shape: object.shape_id(), ..entry })
    }

    fn adding(vm: &Vm, object: Object, key: PropertyKey, guard: Watchpoint) -> Option<CacheEntry> {
        let shape = object.shape();
        let next = shape.child_for(vm, key, Attributes::PLAIN).filter(|_| shape.extensible)?;
        let entry =
            CacheEntry::at(ShapeId::NONE, next.location(shape.slot_count()), Action::AddInline, Action::AddOutOfLine);
        Some(CacheEntry { value: next.into(), guard: Some(guard), ..entry })
    }
}

fn is_cacheable(object: Object, key: PropertyKey) -> bool {
    let churn = &object.shape().churn;
    let is_restless = churn.get() > MAX_CHURN;
    churn.set(churn.get() - u16::from(is_restless));
    !is_restless && object.keeps_in_shape(key)
}
