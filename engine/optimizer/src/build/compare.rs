//! Comparisons and `instanceof`.

use tierup_bytecode::Comparison;
use tierup_codegen::Helpers;
use tierup_vm::{Function, Kind, Value};

use super::Builder;
use super::numbers::NUMERIC;
use crate::Reason;
use crate::ir::{Condition, Node, Op, Rep, Type};

/// Values that are strictly equal only to themselves.
const UNIQUE: Type = Type::OBJECT.union(Type::SYMBOL).union(Type::BOOLEAN).union(Type::NULLISH);

impl Builder<'_> {
    /// Gives an unboxed boolean.
    pub(super) fn comparison(&mut self, op: Comparison, left: Node, right: Node) -> Option<Node> {
        let either_is = |this: &Self, ty: Type| this.ir.is(left, ty) || this.ir.is(right, ty);
        if op == Comparison::StrictEqual && either_is(self, UNIQUE) {
            return Some(self.ir.emit(Op::Same, &[left, right]));
        }
        if op == Comparison::Equal && either_is(self, Type::NULLISH) {
            let other = if self.ir.is(left, Type::NULLISH) { right } else { left };
            return Some(self.test(other, Type::NULLISH));
        }
        let seen = self.expected(&[left, right])?;
        let is_equality = matches!(op, Comparison::Equal | Comparison::StrictEqual);
        if (if is_equality { Type::NUMBER } else { NUMERIC }).contains(seen) {
            return Some(self.compare_numbers(op, left, right, seen));
        }
        let speculates = !self.distrusts_site();
        match op {
            Comparison::StrictEqual if speculates && UNIQUE.contains(seen) => {
                self.require(left, if seen == Type::OBJECT { seen } else { UNIQUE }, Reason::WrongType);
                Some(self.ir.emit(Op::Same, &[left, right]))
            }
            Comparison::StrictEqual => self.strict_equality(left, right, seen),
            Comparison::Equal if seen == Type::STRING => {
                [left, right].into_iter().for_each(|operand| self.require(operand, seen, Reason::NotString));
                Some(self.equals_string(left, right))
            }
            Comparison::Equal if seen == Type::OBJECT => {
                [left, right].into_iter().for_each(|operand| self.require(operand, seen, Reason::NotObject));
                Some(self.ir.emit(Op::Same, &[left, right]))
            }
            Comparison::Equal => self.loose_equality(left, right, seen),
            _ => self.choose(|this, join| {
                if let Some((are_numbers, ty)) = this.are_numbers(left, right, seen) {
                    this.case(join, are_numbers, true, |this| Some(this.compare_numbers(op, left, right, ty)))?;
                }
                Some(this.generic_comparison(op, left, right))
            }),
        }
    }

    fn generic_comparison(&mut self, op: Comparison, left: Node, right: Node) -> Node {
        let op = self.ir.graph.int32(op as i32);
        let result = self.generic(&Helpers::compare, Type::BOOLEAN, &[op, left, right]);
        self.test(result, Type::TRUE)
    }

    fn compare_numbers(&mut self, op: Comparison, left: Node, right: Node, seen: Type) -> Node {
        let [a, b] =
            [left, right].map(|value| if seen == Type::INT32 { self.int32(value) } else { self.float64(value, seen) });
        let (condition, operands) = match op {
            Comparison::Less => (Condition::Less, [a, b]),
            Comparison::LessEqual => (Condition::LessEqual, [a, b]),
            Comparison::Greater => (Condition::Less, [b, a]),
            Comparison::GreaterEqual => (Condition::LessEqual, [b, a]),
            Comparison::Equal | Comparison::StrictEqual => (Condition::Equal, [a, b]),
        };
        self.ir.emit(Op::Compare(condition), &operands)
    }

    /// Whether `value`, of any type, is strictly equal to a string.
    pub(super) fn equals_string(&mut self, value: Node, string: Node) -> Node {
        match (self.known(value), self.known(string)) {
            (Some(a), Some(b)) => self.flag(tierup_vm::ops::strict_equals(a, b)),
            _ if !self.ir.type_of(value).intersects(Type::STRING) => self.flag(false),
            _ => self.ir.emit(Op::EqualsString { known: self.ir.type_of(value) }, &[value, string]),
        }
    }

    fn strict_equality(&mut self, left: Node, right: Node, seen: Type) -> Option<Node> {
        // The operand of which less is unknown decides how to compare.
        let unknowns = |value: Node| self.ir.type_of(value).bits().count_ones();
        let (left, right) = if unknowns(left) < unknowns(right) { (right, left) } else { (left, right) };
        self.choose(|this, join| {
            if seen.intersects(Type::STRING) {
                let is_string = this.test(right, Type::STRING);
                this.case(join, is_string, true, |this| Some(this.equals_string(left, right)))?;
            }
            if seen.intersects(Type::NUMBER) {
                let is_number = this.test(right, Type::NUMBER);
                this.case(join, is_number, true, |this| {
                    this.choose(|this, join| {
                        let is_number = this.test(left, Type::NUMBER);
                        this.case(join, is_number, false, |this| Some(this.flag(false)))?;
                        Some(this.compare_numbers(Comparison::StrictEqual, left, right, Type::NUMBER))
                    })
                })?;
            }
            let is_unique = this.test(right, UNIQUE);
            this.case(join, is_unique, true, |this| Some(this.ir.emit(Op::Same, &[left, right])))?;
            this.mark_cold();
            Some(this.pure(&Helpers::strict_equals, Rep::Bool, &[left, right]))
        })
    }

    fn loose_equality(&mut self, left: Node, right: Node, seen: Type) -> Option<Node> {
        self.choose(|this, join| {
            for (one, other) in [(left, right), (right, left)].into_iter().filter(|_| seen.intersects(Type::NULLISH)) {
                let is_nullish = this.test(one, Type::NULLISH);
                this.case(join, is_nullish, true, |this| Some(this.test(other, Type::NULLISH)))?;
            }
            let kinds = [Type::OBJECT, Type::NUMBER, Type::STRING, Type::BOOLEAN];
            for ty in kinds.into_iter().filter(|ty| ty.intersects(seen)) {
                let both = this.both_are(left, right, ty);
                this.case(join, both, true, |this| {
                    Some(match ty {
                        Type::NUMBER => {
                            let operands = [left, right].map(|value| this.ir.emit(Op::NumberToFloat64, &[value]));
                            this.ir.emit(Op::Compare(Condition::Equal), &operands)
                        }
                        Type::STRING => this.equals_string(left, right),
                        _ => this.ir.emit(Op::Same, &[left, right]),
                    })
                })?;
            }
            if !this.has_ever_failed() {
                return this.deoptimize(Reason::WrongType);
            }
            Some(this.generic_comparison(Comparison::Equal, left, right))
        })
    }

    pub(super) fn instance_of(&mut self, value: Node, target: Node) -> Option<Node> {
        let cache = self.op().property_cache().expect("the instruction has a cache");
        if !cache.has_run() {
            self.unreached()?;
        }
        let default = Some(("Function.prototype", "@@hasInstance"));
        let is_default = |method: Value| method.as_object().is_some_and(|method| method.builtin_name() == default);
        let function = self.known(target).and_then(Value::as_function).filter(|f| f.code().flags.is_constructor());
        if let Some(function) = function.filter(|_| !self.has_ever_failed())
            && self.watched_property(function.0, cache.key).is_some_and(is_default)
            && let Some(prototype) = self.prototype_property(function)
        {
            return self.inherits(value, prototype);
        }
        let cache = self.address_of(cache);
        Some(self.generic(&Helpers::instance_of, Type::BOOLEAN, &[cache, value, target]))
    }

    /// A constructor's `prototype`, as a constant that a guard or a watchpoint protects, if it is an object.
    pub(super) fn prototype_property(&mut self, function: Function) -> Option<tierup_vm::Object> {
        let key = self.vm.key_for("prototype");
        let prototype = function.0.named_property(self.vm, key)?.value.as_object()?;
        if !function.0.shape().is_dictionary || self.watched_property(function.0, key).is_none() {
            let (field, constructor) =
                (self.property_field(key, Function::PROTOTYPE_OFFSET as u32), self.constant(function));
            let current = self.load(field, constructor);
            self.require_same(current, prototype, Reason::WrongCallee);
        }
        Some(prototype)
    }

    /// Speculates that an object's kind is not that of a proxy.
    pub(super) fn refuse_proxy(&mut self, kind: Node) {
        for proxy in [Kind::Proxy, Kind::CallableProxy] {
            let is_proxy = self.compare_with(Condition::Equal, kind, proxy as i32);
            self.guard(is_proxy, false, Reason::WrongType);
        }
    }

    fn inherits(&mut self, value: Node, prototype: tierup_vm::Object) -> Option<Node> {
        let prototype = self.constant(prototype);
        let truth = self.choose(|this, join| {
            let is_object = this.test(value, Type::OBJECT);
            this.case(join, is_object, false, |this| Some(this.flag(false)))?;
            let end = this.ir.emit(Op::SearchPrototypes, &[value, prototype]);
            let is_found = this.compare_with(Condition::Equal, end, 0);
            this.case(join, is_found, true, |this| Some(this.flag(true)))?;
            this.refuse_proxy(end);
            Some(this.flag(false))
        })?;
        Some(self.boxed(truth))
    }
}
