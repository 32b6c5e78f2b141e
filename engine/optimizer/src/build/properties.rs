//! Named properties: which recipes of an inline cache a site needs, and the tests of shape that choose among them.

use tierup_codegen::{Helpers, recipes};
use tierup_vm::cache::{Action, CacheEntry, PropertyCache};
use tierup_vm::{Attributes, Kind, Object, PropertyKey, Shape, ShapeId, Value, key};

use super::Builder;
use super::calls::CallSite;
use super::elements::Write;
use super::recipes::Entry;
use crate::Reason;
use crate::ir::{Field, Location, Node, Op, ShapeSet, Type};

/// The shapes that share one recipe.
struct Case {
    shapes: ShapeSet,
    ty: Type,
    entry: CacheEntry,
}

/// How to access a property.
struct Cases {
    cases: Vec<Case>,
    /// Whether other receivers are expected too, and get the generic operation instead of an exit.
    is_open: bool,
}

impl Builder<'_> {
    pub(super) fn property_field(&mut self, key: PropertyKey, offset: u32) -> Field {
        self.constant(key.raw());
        let count = self.names.len() as u32;
        Field::tagged(Location::Property(*self.names.entry(key).or_insert(count)), offset as usize, Type::VALUE)
    }

    /// A shape's id, with the shape kept alive so that the id is not given to another.
    pub(super) fn shape_id(&mut self, shape: Shape) -> u32 {
        if self.shapes.insert(shape.id().0, shape).is_none() {
            self.anchors.cells.push(self.vm, shape);
        }
        shape.id().0
    }

    pub(super) fn require_shape(&mut self, value: Node, shape: Shape) {
        self.require(value, Type::CELL, Reason::NotObject);
        let shapes = ShapeSet::one(self.shape_id(shape));
        let matches = self.ir.emit(Op::HasShape(shapes, Type::of_kind(shape.kind)), &[value]);
        self.guard(matches, true, Reason::WrongShape);
    }

    /// The value of a data property, if a watchpoint can keep it constant. The object becomes a dictionary.
    pub(super) fn watched_property(&mut self, object: Object, key: PropertyKey) -> Option<Value> {
        let lookup = object.watch(self.vm, key).filter(|_| self.vm.backend.settings().optimizer_constants)?;
        let value = match lookup.found {
            Some((_, _, attributes)) if attributes.intersects(Attributes::VARIABLE | Attributes::ACCESSOR) => {
                return None;
            }
            // A number that has been replaced once is probably a counter.
            Some((holder, slot, attributes))
                if attributes.contains(Attributes::REWRITTEN) && holder.slot(slot).is_number() =>
            {
                return None;
            }
            Some((holder, slot, _)) => holder.slot(slot).non_empty()?,
            None => Value::UNDEFINED,
        };
        self.constant(object);
        self.assume(&lookup.watchpoint);
        Some(value)
    }

    /// The same for an object that the program names, if it looks like a namespace or a class.
    fn constant_property(&mut self, object: Object, key: PropertyKey) -> Option<Value> {
        // The fields of other kinds, such as an array's length, change behind the back of any watchpoint.
        if !matches!(object.kind(), Kind::Object | Kind::Function | Kind::NativeFunction) {
            return None;
        }
        let is_namespace = |value: Value| {
            value.is_callable() || value.as_kind(Kind::Object).is_some_and(|inner| inner.shape().is_dictionary)
        };
        let own = object.named_property(self.vm, key).map(|property| property.value);
        // An instance of a class would no longer share its shape with the others, but an enumeration has no others.
        let is_one_off = object.kind().is_callable() || object.prototype() == self.vm.realm().object_shape().prototype;
        let is_worth_watching =
            own.is_some_and(|own| is_namespace(own) || (is_one_off && !own.is_object()) || object.kind().is_callable());
        (object.shape().is_dictionary || is_worth_watching).then(|| self.watched_property(object, key))?
    }

    /// Objects like those that `value` is known to be, from which recipes can be made without any feedback.
    fn exemplars(&mut self, value: Node) -> Option<Vec<Value>> {
        if let Some(constant) = self.known(value).filter(|_| !self.has_failed(Reason::WrongShape)) {
            return Some(vec![constant]);
        }
        if self.ir.is(value, Type::STRING) {
            return Some(vec![self.vm.key_for("length").raw()]);
        }
        let exemplar = |id: u32| {
            let shape = *self.shapes.get(&id)?;
            let is_plain = !shape.is_dictionary && matches!(shape.kind, Kind::Object | Kind::Array | Kind::Arguments);
            let object = is_plain.then(|| Object::from_shape(self.vm, shape))?;
            if let Some(last) = shape.slot_count().checked_sub(1) {
                object.reserve_slot(self.vm, last);
            }
            self.scratch.push(self.vm, object);
            Some(object.into())
        };
        self.ir.facts.shapes_of(value)?.iter().map(exemplar).collect()
    }

    fn cases(
        &mut self,
        cache: &PropertyCache,
        object: Node,
        recipe: impl Fn(&mut tierup_vm::Vm, Value) -> Option<CacheEntry>,
    ) -> Option<Cases> {
        if !cache.has_run() {
            self.unreached()?;
        }
        // Of several possible shapes, some have probably never come this way.
        let possible = self.ir.facts.shapes_of(object).filter(|shapes| shapes.iter().count() > 1);
        let is_possible = |entry: &&CacheEntry| possible.is_none_or(|shapes| shapes.contains(entry.shape.0));
        let prefers_feedback = possible.is_some()
            && !cache.is_megamorphic
            && !self.has_ever_failed()
            && cache.entries().any(|entry| is_possible(&entry));
        let exemplars = if prefers_feedback { None } else { self.exemplars(object) };
        let exact = exemplars.and_then(|all| all.into_iter().map(|one| recipe(self.vm, one)).collect());
        let mut is_open = self.keeps_failing(Reason::WrongShape) || self.has_failed(Reason::NotObject);
        let entries: Vec<CacheEntry> = exact.unwrap_or_else(|| {
            // An access that could not be cached is often one from start-up that does not come again.
            is_open |= cache.is_megamorphic || (cache.saw_uncacheable && self.has_ever_failed());
            cache.entries().filter(|entry| !cache.is_megamorphic && is_possible(entry)).cloned().collect()
        });
        let mut cases = Vec::<Case>::new();
        for entry in entries {
            if !entry.holds() {
                is_open |= self.has_ever_failed();
                continue;
            }
            self.constant(entry.value);
            let shape = entry.receiver_shape(self.vm);
            let shapes = ShapeSet::one(shape.map_or(ShapeId::STRING.0, |shape| self.shape_id(shape)));
            let ty = shape.map_or(Type::STRING, |shape| Type::of_kind(shape.kind));
            if let Some(guard) = &entry.guard {
                self.assume(guard);
            }
            let recipe = |entry: &CacheEntry, ty: Type| (entry.action, entry.offset, entry.value, ty == Type::ARRAY);
            let same = cases.iter_mut().find(|case| recipe(&case.entry, case.ty) == recipe(&entry, ty));
            match same.and_then(|case| Some((case.shapes.union(shapes)?, case))) {
                Some((union, case)) => (case.shapes, case.ty) = (union, case.ty | ty),
                None => cases.push(Case { shapes, ty, entry }),
            }
        }
        Some(Cases { is_open: is_open || cases.is_empty(), cases })
    }

    /// Tests the receiver's shape, and builds `hit` for each case and `miss`, if it is needed, for the rest.
    fn dispatch(
        &mut self,
        Cases { cases, is_open }: Cases,
        object: Node,
        hit: impl Fn(&mut Self, &Case) -> Option<Node>,
        miss: impl FnOnce(&mut Self) -> Node,
    ) -> Option<Node> {
        let matches = |this: &mut Self, case: &Case| match case.ty {
            Type::STRING => this.test(object, Type::STRING),
            ty => this.ir.emit(Op::HasShape(case.shapes, ty), &[object]),
        };
        self.choose(|this, join| {
            if let Some((last, others)) = cases.split_last().filter(|_| !is_open) {
                this.require(object, Type::CELL, Reason::NotObject);
                for case in others {
                    let matches = matches(this, case);
                    this.case(join, matches, true, |this| hit(this, case))?;
                }
                let matches = matches(this, last);
                this.guard(matches, true, Reason::WrongShape);
                return hit(this, last);
            }
            if !cases.is_empty() {
                this.choose(|this, misses| {
                    let is_cell = this.test(object, Type::CELL);
                    this.case(misses, is_cell, false, |_| Some(object))?;
                    for case in &cases {
                        let matches = matches(this, case);
                        this.case(join, matches, true, |this| hit(this, case))?;
                    }
                    Some(object)
                })?;
            }
            Some(miss(this))
        })
    }

    pub(super) fn get_property(&mut self, object: Node, receiver: Node) -> Option<Node> {
        let cache = &*self.op().property_cache().expect("the instruction has a cache");
        self.get_named(cache, object, receiver, |this| {
            let cache = this.address_of(cache);
            this.generic(&Helpers::get_property, Type::VALUE, &[cache, object, receiver])
        })
    }

    pub(super) fn get_named(
        &mut self,
        cache: &PropertyCache,
        object: Node,
        receiver: Node,
        miss: impl Fn(&mut Self) -> Node,
    ) -> Option<Node> {
        let key = cache.key;
        if let Some(constant) = self.known(object).and_then(Value::as_object).filter(|_| !key.is_private())
            && let Some(value) = self.constant_property(constant, key)
        {
            return Some(self.constant(value));
        }
        let recipe = |vm: &mut _, start| {
            let is_own = |entry: &CacheEntry| matches!(entry.action, Action::Inline | Action::OutOfLine);
            let suits = |entry: &CacheEntry| object == receiver || entry.action != Action::TypedArrayLength;
            CacheEntry::for_get(vm, start, key).filter(|entry| suits(entry) && (is_own(entry) || !key.is_private()))
        };
        let cases = self.cases(cache, object, recipe)?;
        let hit = |this: &mut Self, case: &Case| match case.entry.action {
            Action::Call => this.call_accessor(&case.entry, receiver, Vec::new()),
            Action::Inline if case.ty == Type::ARRAY && key == key!(this.vm, "length") => {
                let length = this.load(Field::ARRAY_LENGTH, object);
                if !this.has_failed(Reason::NotInt32) {
                    this.require(length, Type::INT32, Reason::NotInt32);
                }
                Some(length)
            }
            _ => {
                let value = recipes::read(&mut Entry::new(this, &case.entry, key, &miss), object);
                Some(value.unwrap_or_else(|| miss(this)))
            }
        };
        let methods =
            cases.cases.iter().filter(|case| case.entry.action == Action::Constant && case.ty != Type::STRING);
        let methods: Vec<_> = methods.map(|case| (case.entry.value, Op::HasShape(case.shapes, case.ty))).collect();
        let is_choice_of_methods = methods.len() > 1 && methods.len() == cases.cases.len();
        let value = self.dispatch(cases, object, hit, &miss)?;
        if is_choice_of_methods {
            self.method_owners.insert(value, (object, methods));
        }
        Some(value)
    }

    /// Where `callee` was looked up on one of several shapes and has turned out to be `method`: speculates that the
    /// object still has a shape that gives that method, so that the method need not tell them apart again.
    pub(super) fn narrow_owner(&mut self, callee: Node, method: Node) {
        let Some((object, methods)) = self.method_owners.get(&callee).filter(|_| !self.has_ever_failed()) else {
            return;
        };
        let mut tests = methods.iter().filter(|(value, _)| Some(*value) == self.known(method));
        if let (Some(&(_, test)), None, object) = (tests.next(), tests.next(), *object) {
            let matches = self.ir.emit(test, &[object]);
            self.guard(matches, true, Reason::WrongShape);
        }
    }

    fn call_accessor(&mut self, entry: &CacheEntry, this: Node, arguments: Vec<Node>) -> Option<Node> {
        let callee = self.constant(entry.value);
        self.call(CallSite { callee, this, new_target: None, arguments })
    }

    pub(super) fn set_property(&mut self, object: Node, value: Node, how: Write) -> Option<()> {
        let cache = &*self.op().property_cache().expect("the instruction has a cache");
        self.set_named(cache, object, value, how, |this| {
            let cache = this.address_of(cache);
            let Write::Assign { strict } = how else {
                return this.generic(&Helpers::define_property, Type::UNDEFINED, &[cache, object, value]);
            };
            let strict = this.flag(strict);
            this.generic(&Helpers::set_property, Type::UNDEFINED, &[cache, object, value, strict])
        })
    }

    pub(super) fn set_named(
        &mut self,
        cache: &PropertyCache,
        object: Node,
        value: Node,
        how: Write,
        miss: impl Fn(&mut Self) -> Node,
    ) -> Option<()> {
        let key = cache.key;
        let recipe = |vm: &mut _, target: Value| match how {
            Write::Private { .. } => None,
            _ => CacheEntry::for_set(vm, target.as_object()?, key, how == Write::Define),
        };
        let cases = self.cases(cache, object, recipe)?;
        let hit = |this: &mut Self, Case { entry, .. }: &Case| {
            if entry.action == Action::Call {
                this.call_accessor(entry, object, vec![value])?;
            } else if recipes::write(&mut Entry::new(this, entry, key, &miss), object, value).is_none() {
                miss(this);
            }
            Some(value)
        };
        let miss = |this: &mut Self| {
            miss(this);
            value
        };
        self.dispatch(cases, object, hit, miss).map(drop)
    }

    pub(super) fn get_prototype(&mut self, object: Node) -> Node {
        match self.known(object).and_then(Value::as_object).filter(|_| !self.keeps_failing(Reason::WrongShape)) {
            Some(constant) => {
                let shape = constant.pinned_shape();
                self.require_shape(object, shape);
                self.constant(shape.prototype.map_or(Value::NULL, Value::from))
            }
            None => self.quiet(&Helpers::get_prototype, Type::OBJECT | Type::NULL, &[object]),
        }
    }
}
