//! Arithmetic and conversions as CLIF.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use tierup_codegen::{Helpers, Type};
use tierup_vm::Value as Js;

use super::Lowering;
use crate::ir::{FloatOp, IntOp, Node, Op, Rep};

impl Lowering<'_> {
    pub(super) fn boxed(&mut self, raw: Node) -> Value {
        if let Some(bits) = self.graph.operand_of(raw, Op::Uint32ToFloat64) {
            let bits = self.value(bits);
            return self.code.box_uint32(bits);
        }
        let value = self.value(raw);
        match self.graph[raw].rep {
            Rep::Int32 => self.code.box_int32(value),
            Rep::Float64 if self.has_foreign_nans => self.code.box_foreign_float64(value),
            Rep::Float64 => self.code.box_float64(value),
            _ => self.code.box_bool(value),
        }
    }

    /// If `nodes` start with a guard that a value is a number and its conversion to a double, lowers the two as one.
    /// A double then takes one test instead of two.
    pub(super) fn guard_and_unbox(&mut self, nodes: &[Node]) -> bool {
        let &[guard, conversion, ..] = nodes else { return false };
        let (Some(test), Some(number)) =
            (self.graph.operand_of(guard, Op::Guard(true)), self.graph.operand_of(conversion, Op::NumberToFloat64))
        else {
            return false;
        };
        if !matches!(self.graph[test].op, Op::Is { wanted: Type::NUMBER, .. }) || self.graph[test].inputs[0] != number {
            return false;
        }
        let (number, exit) = (self.value(number), self.exit_block(guard));
        let bits = self.code.ins().iadd_imm_s(number, -(Js::DOUBLE_OFFSET as i64));
        let is_other = self.code.ins().icmp_imm_s(
            IntCC::UnsignedGreaterThanOrEqual,
            bits,
            (Js::NUMBER_TAG - Js::DOUBLE_OFFSET) as i64,
        );
        let double = self.code.unbox_double(number);
        self.values[conversion] = Some(self.code.rarely(is_other, double, |code| {
            let is_int = code.is_int32(number);
            code.jump_unless(is_int, exit);
            let int = code.unbox_int32(number);
            code.ins().fcvt_from_sint(types::F64, int)
        }));
        true
    }

    pub(super) fn wrapping(&mut self, op: IntOp, a: Node, b: Node) -> Value {
        let (x, y) = (self.value(a), self.value(b));
        let ins = self.code.ins();
        match op {
            IntOp::Add => ins.iadd(x, y),
            IntOp::Sub => ins.isub(x, y),
            IntOp::Mul => ins.imul(x, y),
            IntOp::And => ins.band(x, y),
            IntOp::Or => ins.bor(x, y),
            IntOp::Xor => ins.bxor(x, y),
            IntOp::Shl => ins.ishl(x, y),
            IntOp::Sar => ins.sshr(x, y),
            IntOp::Shr => ins.ushr(x, y),
            _ if self.graph.int32_of(b).is_some_and(|divisor| divisor > 0) => self.divide(op, x, y),
            _ => {
                let is_signed = matches!(op, IntOp::Div | IntOp::Rem);
                let shifted = ins.iadd_imm_s(y, i64::from(is_signed));
                let would_trap =
                    self.code.ins().icmp_imm_s(IntCC::UnsignedLessThanOrEqual, shifted, i64::from(is_signed));
                let (rare, usual, (done, result)) =
                    (self.code.cold_block(), self.code.block(), self.code.merge(types::I32));
                self.code.branch(would_trap, rare, usual);
                self.code.switch_to(rare);
                // The divisor is 0 or -1, so the quotient equals the product.
                let special = if op == IntOp::Div { self.code.ins().imul(x, y) } else { self.code.int32(0) };
                self.code.jump(done, &[special]);
                self.code.switch_to(usual);
                let value = self.divide(op, x, y);
                self.code.finish_at(done, &[value]);
                result
            }
        }
    }

    fn divide(&mut self, op: IntOp, x: Value, y: Value) -> Value {
        let ins = self.code.ins();
        match op {
            IntOp::Div => ins.sdiv(x, y),
            IntOp::Rem => ins.srem(x, y),
            IntOp::UnsignedDiv => ins.udiv(x, y),
            _ => ins.urem(x, y),
        }
    }

    pub(super) fn checked(&mut self, node: Node, op: IntOp, minus_zero: bool) -> Value {
        let (a, b) = (self.graph[node].inputs[0], self.graph[node].inputs[1]);
        let (x, y, constant) = (self.value(a), self.value(b), self.graph.int32_of(b));
        let (result, failed) = match (op, constant) {
            // A comparison fuses with its branch, which an overflow flag does not.
            (IntOp::Add | IntOp::Sub, Some(step)) if step != i32::MIN => {
                let step = i64::from(if op == IntOp::Add { step } else { -step });
                let (condition, bound) =
                    if step > 0 { (IntCC::SignedGreaterThan, i32::MAX) } else { (IntCC::SignedLessThan, i32::MIN) };
                let overflows = self.code.ins().icmp_imm_s(condition, x, i64::from(bound) - step);
                self.exit_if(node, overflows);
                return self.code.ins().iadd_imm_s(x, step);
            }
            (IntOp::Add, _) => self.code.ins().sadd_overflow(x, y),
            (IntOp::Sub, _) => self.code.ins().ssub_overflow(x, y),
            (IntOp::Mul, _) => self.code.ins().smul_overflow(x, y),
            _ => return self.checked_division(node, op, minus_zero, constant),
        };
        self.exit_if(node, failed);
        if minus_zero {
            self.exit_if_minus_zero(node, result, x, y);
        }
        result
    }

    fn checked_division(&mut self, node: Node, op: IntOp, minus_zero: bool, divisor: Option<i32>) -> Value {
        let (x, y) = (self.value(self.graph[node].inputs[0]), self.value(self.graph[node].inputs[1]));
        if divisor.is_none_or(|divisor| divisor <= 0) {
            let shifted = self.code.ins().iadd_imm_s(y, 1);
            let would_trap = self.code.ins().icmp_imm_s(IntCC::UnsignedLessThanOrEqual, shifted, 1);
            self.exit_if(node, would_trap);
        }
        let result = self.divide(op, x, y);
        if op == IntOp::Div {
            let product = self.code.ins().imul(result, y);
            let is_inexact = self.code.ins().icmp(IntCC::NotEqual, product, x);
            self.exit_if(node, is_inexact);
        }
        if minus_zero {
            let sign = if op == IntOp::Div { y } else { x };
            self.exit_if_minus_zero(node, result, sign, sign);
        }
        result
    }

    /// Exits if `result` is zero and `x` or `y` is negative.
    fn exit_if_minus_zero(&mut self, node: Node, result: Value, x: Value, y: Value) {
        let signs = self.code.ins().bor(x, y);
        let is_minus_zero = self.code.is_minus_zero(result, signs);
        self.exit_if(node, is_minus_zero);
    }

    pub(super) fn floating(&mut self, op: FloatOp, inputs: &[Node]) -> Value {
        let x = self.value(inputs[0]);
        let y = inputs.get(1).map_or(x, |&input| self.value(input));
        let ins = self.code.ins();
        match op {
            FloatOp::Add => ins.fadd(x, y),
            FloatOp::Sub => ins.fsub(x, y),
            FloatOp::Mul => ins.fmul(x, y),
            FloatOp::Div => ins.fdiv(x, y),
            FloatOp::Min => ins.fmin(x, y),
            FloatOp::Max => ins.fmax(x, y),
            FloatOp::Negate => ins.fneg(x),
            FloatOp::Abs => ins.fabs(x),
            FloatOp::Sqrt => ins.sqrt(x),
            FloatOp::Floor => ins.floor(x),
            FloatOp::Ceil => ins.ceil(x),
            FloatOp::Trunc => ins.trunc(x),
            FloatOp::Single => {
                let single = ins.fdemote(types::F32, x);
                self.code.ins().fpromote(types::F64, single)
            }
            FloatOp::Rem => self.code.call(&Helpers::float_remainder, &[x, y]),
        }
    }
}
