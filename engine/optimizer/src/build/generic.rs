//! Conversions, and the general forms of operators, for operands that are not simply numbers.

use tierup_backend::Helper;
use tierup_bytecode::{BinaryOp, Runtime};
use tierup_codegen::Helpers;
use tierup_vm::Value;

use super::Builder;
use crate::Reason;
use crate::ir::{Callee, Effect, Node, Op, Rep, Type};

const NUMERIC_RESULT: Type = Type::NUMBER.union(Type::BIGINT);

impl Builder<'_> {
    /// Calls a helper that cannot run the program, but can throw.
    pub(super) fn fallible(&mut self, helper: &'static Helper, ty: Type, arguments: &[Node]) -> Node {
        let result = self.quiet(helper, ty, arguments);
        self.check_exception(result)
    }

    /// Calls a function of its arguments alone.
    pub(super) fn pure(&mut self, helper: &'static Helper, rep: Rep, arguments: &[Node]) -> Node {
        self.ir.emit(Op::Helper(Callee { helper, effect: Effect::Pure, rep, ty: rep.any_type() }), arguments)
    }

    pub(super) fn flag(&mut self, value: bool) -> Node {
        self.ir.graph.boolean(value)
    }

    pub(super) fn generic_binary(&mut self, op: BinaryOp, left: Node, right: Node, seen: Type) -> Node {
        if op != BinaryOp::Add {
            let op = self.ir.graph.int32(op as i32);
            return self.generic(&Helpers::binary, NUMERIC_RESULT, &[op, left, right]);
        }
        if seen == Type::STRING {
            [left, right].into_iter().for_each(|operand| self.require(operand, Type::STRING, Reason::NotString));
            return self.fallible(&Helpers::concat, Type::STRING, &[left, right]);
        }
        let has_string = self.ir.is(left, Type::STRING) || self.ir.is(right, Type::STRING);
        let ty = if has_string { Type::STRING } else { Type::STRING | NUMERIC_RESULT };
        if seen.intersects(Type::OBJECT) {
            return self.generic(&Helpers::add, ty, &[left, right]);
        }
        [left, right].into_iter().for_each(|operand| self.require(operand, !Type::OBJECT, Reason::WrongType));
        self.fallible(&Helpers::add, ty, &[left, right])
    }

    pub(super) fn generic_step(&mut self, op: BinaryOp, value: Node) -> Node {
        let by = self.ir.graph.int32(if op == BinaryOp::Add { 1 } else { -1 });
        self.generic(&Helpers::step, NUMERIC_RESULT, &[value, by])
    }

    pub(super) fn generic_negate(&mut self, value: Node) -> Node {
        self.generic(&Helpers::negate, NUMERIC_RESULT, &[value])
    }

    pub(super) fn generic_bit_not(&mut self, value: Node) -> Node {
        self.generic(&Helpers::bit_not, NUMERIC_RESULT, &[value])
    }

    pub(super) fn power(&mut self, base: Node, exponent: Node) -> Node {
        if self.ir.graph.float64_of(exponent) == Some(2.0) {
            let square = self.ir.emit(Op::Float(crate::ir::FloatOp::Mul), &[base, base]);
            return self.boxed(square);
        }
        let callee = Callee { helper: &Helpers::power, effect: Effect::Pure, rep: Rep::Tagged, ty: Type::NUMBER };
        self.ir.emit(Op::Helper(callee), &[base, exponent])
    }

    pub(super) fn numeric(&mut self, general: &'static Helper, ty: Type, value: Node) -> Option<Node> {
        Some(self.simple_number(value)?.unwrap_or_else(|| self.generic(general, ty, &[value])))
    }

    pub(super) fn string(&mut self, value: Node) -> Option<Node> {
        self.choose(|this, join| {
            let is_string = this.test(value, Type::STRING);
            this.case(join, is_string, true, |_| Some(value))?;
            Some(match this.ir.is(value, !Type::OBJECT) {
                true => this.fallible(&Helpers::to_string, Type::STRING, &[value]),
                false => this.generic(&Helpers::to_string, Type::STRING, &[value]),
            })
        })
    }

    pub(super) fn type_of(&mut self, value: Node) -> Option<Node> {
        self.choose(|this, join| {
            for (ty, name) in
                [(Type::NUMBER, "number"), (Type::STRING, "string"), (Type::ARRAY | Type::OTHER_OBJECT, "object")]
            {
                let matches = this.test(value, ty);
                this.case(join, matches, true, |this| Some(this.constant(this.vm.key_for(name).raw())))?;
            }
            Some(this.quiet(&Helpers::type_of, Type::STRING, &[value]))
        })
    }

    pub(super) fn element_key(&mut self, key: Node, object: Node) -> Node {
        if self.has_ever_failed() {
            return self.generic(&Helpers::to_element_key, Type::VALUE, &[key, object]);
        }
        self.require(object, !Type::NULLISH, Reason::NotObject);
        self.require(key, !Type::OBJECT, Reason::WrongType);
        key
    }

    /// ToBoolean, with cases only for the kinds of value that the instruction has met. Booleans are not recorded.
    pub(super) fn truthiness(&mut self, value: Node) -> Option<Node> {
        let (seen, known) = (self.seen_operands(), self.ir.type_of(value));
        let general = |this: &mut Self| this.ir.emit(Op::ToBoolean { known: Type::all() }, &[value]);
        let is_simple = Type::NUMBER.contains(known) || (Type::ALWAYS_TRUTHY | Type::ALWAYS_FALSY).contains(known);
        if is_simple || self.keeps_failing(Reason::WrongType) || !self.request.trusts_coverage {
            return Some(general(self));
        }
        self.choose(|this, join| {
            let number = if seen.contains(Type::DOUBLE) { Type::NUMBER } else { Type::INT32 };
            for ty in [Type::OBJECT, number, Type::STRING, Type::SYMBOL | Type::BIGINT]
                .into_iter()
                .filter(|ty| ty.intersects(seen))
            {
                let matches = this.test(value, ty);
                this.case(join, matches, true, |this| Some(general(this)))?;
            }
            let is_true = this.test(value, Type::TRUE);
            this.case(join, is_true, true, |this| Some(this.flag(true)))?;
            let falsy = if seen.intersects(Type::NULLISH) { Type::FALSE | Type::NULLISH } else { Type::FALSE };
            this.require(value, falsy, Reason::WrongType);
            Some(this.flag(false))
        })
    }

    pub(super) fn coerce_this(&mut self, value: Node) -> Option<Node> {
        if self.op().seen().is_empty() && self.ir.type_of(value).intersects(Type::OBJECT) && !self.has_ever_failed() {
            self.require(value, Type::OBJECT, Reason::NotObject);
            return Some(value);
        }
        self.choose(|this, join| {
            let is_object = this.test(value, Type::OBJECT);
            this.case(join, is_object, true, |_| Some(value))?;
            let is_nullish = this.test(value, Type::NULLISH);
            this.case(join, is_nullish, true, |this| Some(this.constant(this.vm.global())))?;
            this.mark_cold();
            Some(this.fallible(&Helpers::coerce_this, Type::OBJECT, &[value]))
        })
    }

    /// The integer that a `Switch` looks up, or one just before its table.
    pub(super) fn switch_index(&mut self, value: Node, first: i32) -> Node {
        let index = self.choose(|this, join| {
            let is_int32 = this.test(value, Type::INT32);
            this.case(join, is_int32, true, |this| Some(this.ir.emit(Op::UnboxInt32, &[value])))?;
            let outside = this.ir.graph.int32(first.wrapping_sub(1));
            Some(this.pure(&Helpers::switch_index, Rep::Int32, &[value, outside]))
        });
        index.expect("both cases have a result")
    }

    /// Calls a helper whose last arguments are passed as those of a JavaScript call are.
    pub(super) fn call_with_list(&mut self, callee: Callee, head: [Node; 3], list: &[Node]) -> Node {
        let result = self.call_out(Op::CallWithList(callee), &[&head, list].concat());
        self.check_exception(result)
    }

    pub(super) fn call_runtime(&mut self, function: Runtime, arguments: &[Node]) -> Node {
        if let (Runtime::OnlyReadsArguments, &[callee, this]) = (function, arguments)
            && let Some(callee) = self.known(callee)
            && tierup_vm::runtime::only_reads_arguments(callee, self.known(this).unwrap_or_default())
        {
            return self.constant(Value::TRUE);
        }
        let (function, undefined) = (self.ir.graph.word(function as usize), self.undefined());
        let callee =
            Callee { helper: &Helpers::call_runtime, effect: Effect::Anything, rep: Rep::Tagged, ty: Type::all() };
        self.call_with_list(callee, [function, undefined, undefined], arguments)
    }

    /// Takes the pending exception, or leaves the function if the program is being terminated.
    pub(super) fn catch_exception(&mut self) -> Node {
        let exception = self.invoke(Callee::acting(&Helpers::catch, Type::VALUE), &[]);
        self.ir.emit(Op::Rethrow, &[exception]);
        exception
    }

    /// Makes an exception pending, and gives the sentinel to return.
    pub(super) fn raise(&mut self, exception: Node) -> Node {
        let vm = self.engine();
        let field = crate::ir::Field::tagged(crate::ir::Location::Engine, tierup_vm::Vm::EXCEPTION_OFFSET, Type::VALUE);
        self.store(field, &[vm, exception]);
        self.ir.graph.constant(Rep::Tagged, Value::EXCEPTION.bits(), Type::UNDEFINED)
    }
}
