//! Computed keys: elements of arrays, typed arrays and strings, and names that turn out to be always the same.

use tierup_codegen::Helpers;
use tierup_vm::cache::{ElementCache, ElementSeen};
use tierup_vm::{Kind, ObjectFlags, TypedArray, Vm};

use super::Builder;
use super::control::Join;
use crate::Reason;
use crate::ir::{Callee, Condition, Effect, Field, IntOp, Location, Node, Op, Rep, Storage, Type};

/// A site that has met more kinds of typed array than this gets the generic operation for the rest.
const MAX_TYPED_KINDS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Write {
    Assign { strict: bool },
    Define,
    Private { define: bool },
}

/// One family of receivers.
#[derive(Clone, Copy, PartialEq)]
enum Receiver {
    /// An array with no flags.
    FastArray,
    Typed(Kind, Storage),
    String,
    /// Any object, for its dense elements.
    Dense,
}

/// An access by index that is being built.
struct Access {
    object: Node,
    index: Node,
    seen: ElementSeen,
    /// The paths that need the generic operation. Without it they exit.
    misses: Option<Join>,
}

impl Builder<'_> {
    fn element_cache<'c>(&mut self) -> Option<&'c ElementCache> {
        let cache = &*self.op().element_cache().expect("the instruction has a cache");
        if !cache.has_run() {
            self.unreached()?;
        }
        Some(cache)
    }

    /// Whether the site has met one name and nothing else. If so, speculates that `key` is that name.
    fn has_one_name(&mut self, cache: &ElementCache, key: Node) -> bool {
        let name = cache.named.key.raw();
        let is_usual = cache.seen == ElementSeen::NAME && cache.kinds == 0 && !self.has_failed(Reason::WrongKey);
        let is_usual = is_usual && self.known(key).is_none_or(|known| known == name);
        is_usual.then(|| self.require_same(key, name, Reason::WrongKey)).is_some()
    }

    /// Whether a cell is an array with no flags, whose length is then an int32 within its capacity.
    pub(super) fn is_fast_array(&mut self, cell: Node) -> Node {
        let header = self.load(Field::KIND_AND_FLAGS, cell);
        self.compare_with(Condition::Equal, header, Kind::Array as i32)
    }

    pub(super) fn require_fast_array(&mut self, value: Node) {
        self.require(value, Type::CELL, Reason::NotObject);
        let is_fast = self.is_fast_array(value);
        self.guard(is_fast, true, Reason::WrongShape);
    }

    pub(super) fn fast_length(&mut self, array: Node) -> Node {
        let length = self.load(Field::ARRAY_LENGTH, array);
        self.ir.emit(Op::UnboxInt32, &[length])
    }

    /// Whether holes in fast arrays read as `undefined`. If so, what follows depends on that.
    pub(super) fn has_plain_holes(&mut self) -> bool {
        let watchpoint = self.vm.no_indexed_prototypes.clone();
        watchpoint.holds().then(|| self.assume(&watchpoint)).is_some()
    }

    /// A typed array's data pointer and length.
    pub(super) fn view(&mut self, array: Node) -> (Node, Node) {
        let constant = self.known(array).and_then(TypedArray::from_value);
        let constant = constant.filter(|_| self.vm.backend.settings().optimizer_constants);
        if let Some((view, watchpoint)) = constant.and_then(|view| Some((view, view.watch(self.vm)?))) {
            self.assume(&watchpoint);
            return (
                self.ir.graph.word(view.data() as usize),
                self.ir.graph.int32(view.length().min(i32::MAX as usize) as i32),
            );
        }
        (self.load(Field::VIEW_DATA, array), self.load(Field::VIEW_LENGTH, array))
    }

    /// The families that a site has met, and whether they cover all that it has.
    fn receivers(&self, cache: &ElementCache, object: Node) -> (Vec<Receiver>, bool) {
        let mut kinds = cache.kinds;
        if let Some(constant) = self.known(object).and_then(|value| value.as_object()) {
            kinds &= ElementCache::bit(constant.kind());
        }
        let met = || Kind::OBJECTS.iter().copied().filter(move |&kind| kinds & ElementCache::bit(kind) != 0);
        let typed = met().filter_map(|kind| Some(Receiver::Typed(kind, Storage::of_elements(kind)?)));
        let mut receivers: Vec<_> = typed.take(MAX_TYPED_KINDS).collect();
        let is_covered = met().filter(|kind| kind.is_typed_array()).count() == receivers.len();
        receivers.extend(cache.seen.contains(ElementSeen::STRING).then_some(Receiver::String));
        let has_odd_arrays = self.has_failed(Reason::WrongShape);
        if met().any(|kind| kind == Kind::Array) {
            let is_enough = !has_odd_arrays && met().all(|kind| kind == Kind::Array || kind.is_typed_array());
            let is_wanted = is_enough || cache.seen.intersects(ElementSeen::GROWTH | ElementSeen::MISSING);
            receivers.extend(is_wanted.then_some(Receiver::FastArray));
        }
        if met().any(|kind| !kind.is_typed_array() && (kind != Kind::Array || has_odd_arrays)) {
            receivers.push(Receiver::Dense);
        }
        (receivers, is_covered)
    }

    /// Goes on only where `condition` equals `holds`. Other paths miss.
    fn insist(&mut self, misses: &mut Option<Join>, condition: Node, holds: bool, reason: Reason) -> Option<()> {
        match misses {
            Some(misses) => self.case(misses, condition, !holds, |this| Some(this.undefined())),
            None => {
                self.guard(condition, holds, reason);
                Some(())
            }
        }
    }

    /// Builds `hit` for each family of receivers, and `miss` if anything else is expected.
    fn by_index(
        &mut self,
        cache: &ElementCache,
        [object, key]: [Node; 2],
        hit: impl Fn(&mut Self, &mut Access, Receiver) -> Option<Node>,
        miss: impl Fn(&mut Self) -> Node,
    ) -> Option<Node> {
        let (receivers, is_covered) = self.receivers(cache, object);
        let Some((&last, others)) = receivers.split_last().filter(|_| self.ir.type_of(key).intersects(Type::NUMBER))
        else {
            return Some(miss(self));
        };
        let is_open = !is_covered
            || cache.seen.intersects(ElementSeen::GENERIC | ElementSeen::NAME)
            || (last == Receiver::Dense && cache.seen.intersects(ElementSeen::MISSING | ElementSeen::GROWTH))
            || [
                Reason::OutOfBounds,
                Reason::Hole,
                Reason::WrongShape,
                Reason::NotInt32,
                Reason::NotNumber,
                Reason::NotObject,
            ]
            .into_iter()
            .any(|reason| self.keeps_failing(reason));
        let mut access = Access { object, index: key, seen: cache.seen, misses: is_open.then(Join::default) };
        self.choose(|this, join| {
            let mut fast = || {
                access.index = this.index(&mut access, key)?;
                let is_cell = this.test(object, Type::CELL);
                this.insist(&mut access.misses, is_cell, true, Reason::NotObject)?;
                for &receiver in others {
                    let matches = this.is_receiver(object, receiver);
                    this.case(join, matches, true, |this| hit(this, &mut access, receiver))?;
                }
                let matches = this.is_receiver(object, last);
                this.insist(&mut access.misses, matches, true, Reason::WrongShape)?;
                hit(this, &mut access, last)
            };
            let result = fast();
            this.arrive(join, result);
            this.finish(access.misses?)?;
            Some(miss(this))
        })
    }

    fn index(&mut self, access: &mut Access, key: Node) -> Option<Node> {
        let is_unboxed_double =
            self.ir.graph.operand_of(key, Op::Box).is_some_and(|raw| self.ir.graph[raw].rep == Rep::Float64);
        if !access.seen.contains(ElementSeen::DOUBLE_INDEX) && !is_unboxed_double && !self.has_failed(Reason::NotInt32)
        {
            let is_int32 = self.test(key, Type::INT32);
            self.insist(&mut access.misses, is_int32, true, Reason::NotInt32)?;
            return Some(self.ir.emit(Op::UnboxInt32, &[key]));
        }
        let is_number = self.test(key, Type::NUMBER);
        self.insist(&mut access.misses, is_number, true, Reason::NotNumber)?;
        let float = self.ir.emit(Op::NumberToFloat64, &[key]);
        let is_integer = self.ir.emit(Op::IsInt32Valued { any_zero: true }, &[float]);
        self.insist(&mut access.misses, is_integer, true, Reason::NotInt32)?;
        Some(self.ir.emit(Op::Float64ToInt32, &[float]))
    }

    fn is_receiver(&mut self, cell: Node, receiver: Receiver) -> Node {
        match receiver {
            Receiver::FastArray => self.is_fast_array(cell),
            Receiver::String => self.test(cell, Type::STRING),
            Receiver::Dense => self.test(cell, Type::OBJECT),
            Receiver::Typed(kind, _) => {
                let actual = self.load(Field::KIND, cell);
                self.compare_with(Condition::Equal, actual, kind as i32)
            }
        }
    }

    pub(super) fn is_below(&mut self, index: Node, length: Node) -> Node {
        self.ir.emit(Op::Compare(Condition::Below), &[index, length])
    }

    fn insist_below(&mut self, access: &mut Access, length: Node) -> Option<()> {
        let is_inside = self.is_below(access.index, length);
        self.insist(&mut access.misses, is_inside, true, Reason::OutOfBounds)
    }

    pub(super) fn element(&mut self, object: Node, index: Node) -> Node {
        let elements = self.load(Field::ELEMENTS, object);
        self.ir.emit(Op::Load(Field::ELEMENT), &[elements, index])
    }

    /// `key in object`. It has no feedback, so only a key that is known to be a number gets the path for elements.
    pub(super) fn has_property(&mut self, object: Node, key: Node) -> Option<Node> {
        let general = |this: &mut Self| this.generic(&Helpers::has_element, Type::BOOLEAN, &[key, object]);
        if !self.ir.is(key, Type::NUMBER) {
            return Some(general(self));
        }
        let misses = self.has_ever_failed().then(Join::default);
        let mut access = Access { object, index: key, seen: ElementSeen::empty(), misses };
        self.choose(|this, join| {
            let mut fast = || {
                access.index = this.index(&mut access, key)?;
                let is_object = this.test(object, Type::OBJECT);
                this.insist(&mut access.misses, is_object, true, Reason::NotObject)?;
                this.read(&mut access, Receiver::Dense)?;
                Some(this.constant(true))
            };
            let result = fast();
            this.arrive(join, result);
            this.finish(access.misses?)?;
            Some(general(this))
        })
    }

    pub(super) fn get_private(&mut self, object: Node, key: Node) -> Option<Node> {
        let cache = self.element_cache()?;
        let address = self.address_of(cache);
        let miss = |this: &mut Self| this.generic(&Helpers::get_private, Type::VALUE, &[address, object, key]);
        if self.has_one_name(cache, key) {
            self.get_named(&cache.named, object, object, miss)
        } else {
            Some(miss(self))
        }
    }

    pub(super) fn get_element(&mut self, object: Node, key: Node) -> Option<Node> {
        let cache = self.element_cache()?;
        let address = self.address_of(cache);
        let miss = |this: &mut Self| this.generic(&Helpers::get_element, Type::VALUE, &[address, object, key]);
        if self.has_one_name(cache, key) {
            return self.get_named(&cache.named, object, object, miss);
        }
        self.by_index(cache, [object, key], Self::read, miss)
    }

    fn read(&mut self, access: &mut Access, receiver: Receiver) -> Option<Node> {
        let (object, index) = (access.object, access.index);
        let may_be_missing = access.seen.contains(ElementSeen::MISSING) || self.has_failed(Reason::OutOfBounds);
        let length = match receiver {
            Receiver::Typed(kind, storage) => return self.read_typed(access, kind, storage, may_be_missing),
            Receiver::String => {
                let length = self.load(Field::STRING_LENGTH, object);
                self.insist_below(access, length)?;
                let unit = self.string_unit(object, index);
                return self.string_of_unit(unit);
            }
            Receiver::FastArray => self.fast_length(object),
            Receiver::Dense => {
                let elements = self.load(Field::ELEMENTS, object);
                self.load(Field::CAPACITY, elements)
            }
        };
        if !(receiver == Receiver::FastArray && may_be_missing && self.has_plain_holes()) {
            self.insist_below(access, length)?;
            let value = self.element(object, index);
            let is_hole = self.test(value, Type::EMPTY);
            self.insist(&mut access.misses, is_hole, false, Reason::Hole)?;
            return Some(value);
        }
        self.choose(|this, join| {
            let is_inside = this.is_below(index, length);
            this.case(join, is_inside, true, |this| {
                let value = this.element(object, index);
                Some(this.hole_to_undefined(value))
            })?;
            let is_name = this.compare_with(Condition::Less, index, 0);
            this.insist(&mut access.misses, is_name, false, Reason::OutOfBounds)?;
            Some(this.undefined())
        })
    }

    pub(super) fn hole_to_undefined(&mut self, value: Node) -> Node {
        let (is_hole, undefined) = (self.test(value, Type::EMPTY), self.undefined());
        let result = self.ir.emit(Op::Select, &[is_hole, undefined, value]);
        self.ir.facts.refine(&self.ir.graph, result, Type::VALUE);
        result
    }

    fn read_typed(&mut self, access: &mut Access, kind: Kind, storage: Storage, may_be_missing: bool) -> Option<Node> {
        let (data, length) = self.view(access.object);
        self.choose(|this, join| {
            if may_be_missing {
                let is_inside = this.is_below(access.index, length);
                this.case(join, is_inside, false, |this| Some(this.undefined()))?;
            }
            this.insist_below(access, length)?;
            let mut item = this.ir.emit(Op::Load(Field::raw(Location::Bytes, storage, 0)), &[data, access.index]);
            if kind == Kind::Uint32Array {
                item = this.ir.emit(Op::Uint32ToFloat64, &[item]);
            }
            Some(this.boxed(item))
        })
    }

    pub(super) fn string_unit(&mut self, string: Node, index: Node) -> Node {
        let units = self.ir.emit(Op::StringUnits, &[string]);
        self.ir.emit(Op::StringUnit, &[string, units, index])
    }

    pub(super) fn string_of_unit(&mut self, unit: Node) -> Option<Node> {
        self.choose(|this, join| {
            let is_narrow = this.compare_with(Condition::Below, unit, 256);
            this.branch(is_narrow, true, |this| {
                // Every one is made now, so that the table has no gaps to test for.
                for unit in 0..=u8::MAX {
                    tierup_vm::JsString::from_unit(this.vm, unit.into());
                }
                let (table, vm) =
                    (Field::tagged(Location::Immutable, Vm::SINGLE_UNITS_OFFSET, Type::STRING), this.engine());
                let string = this.ir.emit(Op::Load(table), &[vm, unit]);
                this.arrive(join, Some(string));
            })?;
            this.mark_cold();
            Some(this.quiet(&Helpers::string_of_unit, Type::STRING, &[unit]))
        })
    }

    pub(super) fn set_element(&mut self, object: Node, key: Node, value: Node, how: Write) -> Option<()> {
        let cache = self.element_cache()?;
        let address = self.address_of(cache);
        let miss = |this: &mut Self| {
            let (helper, flag) = match how {
                Write::Assign { strict } => (&Helpers::set_element, strict),
                Write::Define => (&Helpers::define_element, false),
                Write::Private { define } => (&Helpers::set_private, define),
            };
            let flag = this.flag(flag);
            this.generic(helper, Type::UNDEFINED, &[address, object, key, value, flag]);
            value
        };
        if self.has_one_name(cache, key) {
            return self.set_named(&cache.named, object, value, how, miss);
        }
        if !matches!(how, Write::Assign { .. }) {
            miss(self);
            return Some(());
        }
        let hit = |this: &mut Self, access: &mut Access, receiver| this.assign(access, receiver, value).map(|()| value);
        self.by_index(cache, [object, key], hit, miss).map(drop)
    }

    fn assign(&mut self, access: &mut Access, receiver: Receiver, value: Node) -> Option<()> {
        let (object, index) = (access.object, access.index);
        if let Receiver::Typed(kind, storage) = receiver {
            return self.assign_typed(access, kind, storage, value);
        }
        if receiver == Receiver::FastArray && self.has_plain_holes() {
            let length = self.fast_length(object);
            if access.seen.contains(ElementSeen::GROWTH) {
                return self.assign_or_append(access, length, value);
            }
            self.insist_below(access, length)?;
        } else {
            let (header, elements) = (self.load(Field::KIND_AND_FLAGS, object), self.load(Field::ELEMENTS, object));
            let frozen = self.int_op(IntOp::And, header, i32::from(ObjectFlags::FROZEN.bits()) << 8);
            let is_writable = self.compare_with(Condition::Equal, frozen, 0);
            self.insist(&mut access.misses, is_writable, true, Reason::WrongShape)?;
            let capacity = self.load(Field::CAPACITY, elements);
            self.insist_below(access, capacity)?;
            let old = self.element(object, index);
            let is_hole = self.test(old, Type::EMPTY);
            self.insist(&mut access.misses, is_hole, false, Reason::Hole)?;
        }
        let elements = self.load(Field::ELEMENTS, object);
        self.store(Field::ELEMENT, &[elements, value, index]);
        Some(())
    }

    fn assign_or_append(&mut self, access: &mut Access, length: Node, value: Node) -> Option<()> {
        let (array, index) = (access.object, access.index);
        let elements = self.choose(|this, join| {
            let is_inside = this.is_below(index, length);
            this.case(join, is_inside, true, |this| Some(this.load(Field::ELEMENTS, array)))?;
            let is_next = this.ir.emit(Op::Compare(Condition::Equal), &[index, length]);
            this.insist(&mut access.misses, is_next, true, Reason::OutOfBounds)?;
            let is_huge = this.compare_with(Condition::Less, length, tierup_vm::Object::MAX_DENSE_LENGTH as i32);
            this.insist(&mut access.misses, is_huge, true, Reason::OutOfBounds)?;
            Some(this.lengthen(array, length).0)
        })?;
        self.store(Field::ELEMENT, &[elements, value, index]);
        Some(())
    }

    /// Makes a fast array one longer, and gives its elements and its new, tagged, length.
    pub(super) fn lengthen(&mut self, array: Node, length: Node) -> (Node, Node) {
        let (elements, longer) = (self.load(Field::ELEMENTS, array), self.int_op(IntOp::Add, length, 1));
        let elements = self.choose(|this, join| {
            let capacity = this.load(Field::CAPACITY, elements);
            let has_room = this.is_below(length, capacity);
            this.case(join, has_room, true, |_| Some(elements))?;
            this.mark_cold();
            let effect = Effect::Writes(Location::Elements);
            let grow = Callee { helper: &Helpers::reserve_elements, effect, rep: Rep::Tagged, ty: Type::INTERNAL };
            Some(this.invoke(grow, &[array, longer]))
        });
        let longer = self.boxed(longer);
        self.store(Field::ARRAY_LENGTH, &[array, longer]);
        (elements.expect("both cases have a result"), longer)
    }

    fn assign_typed(&mut self, access: &mut Access, kind: Kind, storage: Storage, value: Node) -> Option<()> {
        let may_be_double = access.seen.contains(ElementSeen::DOUBLE_VALUE) || self.has_failed(Reason::NotInt32);
        let wanted = if may_be_double || self.ir.is(value, Type::NUMBER) { Type::NUMBER } else { Type::INT32 };
        let value = if self.ir.is(value, Type::BOOLEAN) { self.number(value, Type::BOOLEAN) } else { value };
        let is_simple = self.test(value, wanted);
        self.insist(
            &mut access.misses,
            is_simple,
            true,
            if wanted == Type::INT32 { Reason::NotInt32 } else { Reason::NotNumber },
        )?;
        let item = match kind {
            _ if storage.is_float() => self.ir.emit(Op::NumberToFloat64, &[value]),
            Kind::Uint8ClampedArray => self.clamped(value),
            _ => self.ir.emit(Op::NumberToInt32, &[value]),
        };
        let (data, length) = self.view(access.object);
        let done = self.choose(|this, join| {
            if access.seen.contains(ElementSeen::MISSING) || this.has_failed(Reason::OutOfBounds) {
                let is_inside = this.is_below(access.index, length);
                this.case(join, is_inside, false, |_| Some(value))?;
            }
            this.insist_below(access, length)?;
            this.store(Field::raw(Location::Bytes, storage, 0), &[data, item, access.index]);
            Some(value)
        });
        done.map(drop)
    }
}
