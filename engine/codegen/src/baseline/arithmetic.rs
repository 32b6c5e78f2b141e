//! Arithmetic in baseline code.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use tierup_bytecode::{BinaryOp, Operand, Register};
use tierup_vm::cache::Seen;

use super::compile::Compiler;
use crate::{Helpers, Type};

impl Compiler<'_> {
    pub fn step(&mut self, dst: Register, src: Register, by: i32, seen: Seen) {
        self.binary(BinaryOp::Add, dst, src, Operand::Int(by), seen);
    }

    pub fn binary(&mut self, op: BinaryOp, dst: Register, lhs: Register, rhs: Operand, seen: Seen) {
        let lhs = Operand::Register(lhs);
        if !matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem) {
            return self.bitwise(op, dst, [lhs, rhs], seen);
        }
        if seen == Seen::INT32 {
            let (x, y) = (self.read_int32(lhs), self.read_int32(rhs));
            let result = self.int32(op, x, y, rhs);
            return self.write_number(dst, result);
        }
        if !seen.contains(Seen::DOUBLE) && matches!(op, BinaryOp::Add | BinaryOp::Sub) {
            return self.overflowing(op, dst, [lhs, rhs]);
        }
        if seen.contains(Seen::INT32 | Seen::DOUBLE) && matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) {
            return self.mixed(op, dst, [lhs, rhs]);
        }
        let (x, y) = (self.read_float64(lhs), self.read_float64(rhs));
        let result = self.float64(op, x, y);
        if !seen.contains(Seen::INT32) && op != BinaryOp::Rem {
            return self.write_number(dst, result);
        }
        // Integers come through here too. As doubles they would slow down whatever uses them as indices.
        let boxed = self.box_narrowest(result);
        self.write(dst, boxed, Type::NUMBER);
    }

    fn float64(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        match op {
            BinaryOp::Add => self.code.ins().fadd(x, y),
            BinaryOp::Sub => self.code.ins().fsub(x, y),
            BinaryOp::Mul => self.code.ins().fmul(x, y),
            BinaryOp::Div => self.code.ins().fdiv(x, y),
            _ => {
                self.forget_values();
                self.code.call(&Helpers::float_remainder, &[x, y])
            }
        }
    }

    /// An operation that has met both int32s and doubles. It works on doubles, and looks for an integer in the result
    /// only if both operands were.
    fn mixed(&mut self, op: BinaryOp, dst: Register, operands: [Operand; 2]) {
        let [x, y] = operands.map(|operand| self.read_float64(operand));
        let [left, right] = operands.map(|operand| self.read_operand(operand));
        let result = self.float64(op, x, y);
        let (both, as_double) = (self.code.ins().band(left, right), self.code.box_float64(result));
        let are_int32 = self.code.is_int32(both);
        let (integers, (done, boxed)) = (self.code.block(), self.code.merge(types::I64));
        self.code.ins().brif(are_int32, integers, &[], done, &[as_double.into()]);
        self.code.switch_to(integers);
        let narrowest = self.box_narrowest(result);
        self.code.finish_at(done, &[narrowest]);
        self.write(dst, boxed, Type::NUMBER);
        self.known(dst).raw = Some(result);
    }

    fn box_narrowest(&mut self, float: Value) -> Value {
        let (is_int, int) =
            (self.code.is_int32_valued(float, false), self.code.ins().fcvt_to_sint_sat(types::I32, float));
        self.box_either(is_int, int, float)
    }

    fn box_either(&mut self, is_int: Value, int: Value, float: Value) -> Value {
        let (as_int, as_double) = (self.code.box_int32(int), self.code.box_float64(float));
        self.code.ins().select(is_int, as_int, as_double)
    }

    /// Adds or subtracts int32s whose result may not be one.
    fn overflowing(&mut self, op: BinaryOp, dst: Register, operands: [Operand; 2]) {
        let [x, y] = operands.map(|operand| {
            let int = self.read_int32(operand);
            self.code.ins().sextend(types::I64, int)
        });
        let wide = if op == BinaryOp::Add { self.code.ins().iadd(x, y) } else { self.code.ins().isub(x, y) };
        let int = self.code.ins().ireduce(types::I32, wide);
        let (back, float) =
            (self.code.ins().sextend(types::I64, int), self.code.ins().fcvt_from_sint(types::F64, wide));
        let is_int = self.code.ins().icmp(IntCC::Equal, back, wide);
        let boxed = self.box_either(is_int, int, float);
        self.write(dst, boxed, Type::NUMBER);
    }

    /// An operation whose operands and result are int32s. Anything else misses.
    fn int32(&mut self, op: BinaryOp, x: Value, y: Value, rhs: Operand) -> Value {
        let is_positive = matches!(rhs, Operand::Int(1..));
        let (result, overflows) = match op {
            BinaryOp::Add => self.code.ins().sadd_overflow(x, y),
            BinaryOp::Sub => self.code.ins().ssub_overflow(x, y),
            BinaryOp::Mul => self.code.ins().smul_overflow(x, y),
            _ => return self.divide(op, x, y, is_positive),
        };
        self.miss_if(overflows);
        if op == BinaryOp::Mul && !is_positive {
            let signs = self.code.ins().bor(x, y);
            self.miss_if_minus_zero(result, signs);
        }
        result
    }

    fn divide(&mut self, op: BinaryOp, x: Value, y: Value, is_positive: bool) -> Value {
        if !is_positive {
            let is_unusual = self.code.ins().icmp_imm_s(IntCC::SignedLessThanOrEqual, y, 0);
            self.miss_if(is_unusual);
        }
        if op == BinaryOp::Rem {
            let result = self.code.ins().srem(x, y);
            self.miss_if_minus_zero(result, x);
            return result;
        }
        let result = self.code.ins().sdiv(x, y);
        let product = self.code.ins().imul(result, y);
        let is_inexact = self.code.ins().icmp(IntCC::NotEqual, product, x);
        self.miss_if(is_inexact);
        result
    }

    fn miss_if_minus_zero(&mut self, result: Value, signs: Value) {
        let is_minus_zero = self.code.is_minus_zero(result, signs);
        self.miss_if(is_minus_zero);
    }

    fn bitwise(&mut self, op: BinaryOp, dst: Register, operands: [Operand; 2], seen: Seen) {
        let [x, y] = operands.map(|operand| {
            if seen.contains(Seen::DOUBLE) { self.read_truncated(operand) } else { self.read_int32(operand) }
        });
        let ins = self.code.ins();
        let result = match op {
            BinaryOp::BitOr if operands[1] == Operand::Int(0) => x,
            BinaryOp::BitAnd => ins.band(x, y),
            BinaryOp::BitOr => ins.bor(x, y),
            BinaryOp::BitXor => ins.bxor(x, y),
            BinaryOp::Shl => ins.ishl(x, y),
            BinaryOp::Sar => ins.sshr(x, y),
            _ => ins.ushr(x, y),
        };
        if op == BinaryOp::Shr && !matches!(operands[1], Operand::Int(1..32)) {
            if seen != Seen::INT32 {
                let boxed = self.code.box_uint32(result);
                return self.write(dst, boxed, Type::NUMBER);
            }
            let is_large = self.code.ins().icmp_imm_s(IntCC::SignedLessThan, result, 0);
            self.miss_if(is_large);
        }
        self.write_number(dst, result);
    }
}
