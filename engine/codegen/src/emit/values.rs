//! Boxing, unboxing and testing values.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value, types};
use tierup_heap::Header;
use tierup_vm::{JsString, Kind, Value as Js};

use super::Emitter;
use crate::{Helpers, Type};

/// The types that one comparison can recognise, cheapest first. Each value is in the type if, after being masked, it
/// stands in the given relation to the constant.
const COMPARISONS: [(Type, u64, IntCC, u64); 10] = [
    (Type::UNDEFINED, !0, IntCC::Equal, Js::UNDEFINED.bits()),
    (Type::NULL, !0, IntCC::Equal, Js::NULL.bits()),
    (Type::TRUE, !0, IntCC::Equal, Js::TRUE.bits()),
    (Type::FALSE, !0, IntCC::Equal, Js::FALSE.bits()),
    (Type::EMPTY, !0, IntCC::Equal, Js::EMPTY.bits()),
    (Type::INT32, !0, IntCC::UnsignedGreaterThanOrEqual, Js::NUMBER_TAG),
    (Type::NUMBER, !0, IntCC::UnsignedGreaterThanOrEqual, Js::DOUBLE_OFFSET),
    (Type::CELL.union(Type::EMPTY), Js::NOT_CELL_MASK, IntCC::Equal, 0),
    (Type::NULLISH, !8, IntCC::Equal, Js::NULL.bits()),
    (Type::BOOLEAN, !1, IntCC::Equal, Js::FALSE.bits()),
];

/// The largest bit pattern of a double that can be boxed. Only NaNs lie above it.
const LAST_BOXABLE: u64 = 0xFFF8 << 48;

/// The empty value reaches only the tests that ask for it.
fn possible(wanted: Type, known: Type) -> Type {
    if wanted == Type::EMPTY { known } else { known - Type::EMPTY }
}

impl Emitter<'_> {
    pub fn box_int32(&mut self, int: Value) -> Value {
        let wide = self.ins().uextend(types::I64, int);
        self.ins().bor_imm_s(wide, Js::NUMBER_TAG as i64)
    }

    /// Boxes an unsigned integer, as an int32 where it is one.
    pub fn box_uint32(&mut self, bits: Value) -> Value {
        let wide = self.ins().uextend(types::I64, bits);
        let float = self.ins().fcvt_from_sint(types::F64, wide);
        let (as_double, as_int) = (self.box_float64(float), self.box_int32(bits));
        let is_large = self.ins().icmp_imm_s(IntCC::SignedLessThan, bits, 0);
        self.ins().select(is_large, as_double, as_int)
    }

    /// Boxes a double that came from arithmetic on other boxable doubles.
    pub fn box_float64(&mut self, float: Value) -> Value {
        let bits = self.ins().bitcast(types::I64, MemFlagsData::new(), float);
        self.ins().iadd_imm_s(bits, Js::DOUBLE_OFFSET as i64)
    }

    /// Boxes a double that may be any NaN, as one from a typed array may.
    pub fn box_foreign_float64(&mut self, float: Value) -> Value {
        let (bits, last) = (self.ins().bitcast(types::I64, MemFlagsData::new(), float), self.word(LAST_BOXABLE));
        // Other code may negate the result, so a positive NaN must lose its payload too.
        let is_nan = self.ins().fcmp(FloatCC::Unordered, float, float);
        let bits = self.ins().select(is_nan, last, bits);
        self.ins().iadd_imm_s(bits, Js::DOUBLE_OFFSET as i64)
    }

    /// `truth` is a byte that is 0 or 1.
    pub fn box_bool(&mut self, truth: Value) -> Value {
        let wide = self.ins().uextend(types::I64, truth);
        self.ins().bor_imm_s(wide, Js::FALSE.bits() as i64)
    }

    pub fn unbox_int32(&mut self, value: Value) -> Value {
        self.ins().ireduce(types::I32, value)
    }

    pub fn unbox_double(&mut self, value: Value) -> Value {
        let bits = self.ins().iadd_imm_s(value, -(Js::DOUBLE_OFFSET as i64));
        self.ins().bitcast(types::F64, MemFlagsData::new(), bits)
    }

    pub fn is_int32(&mut self, value: Value) -> Value {
        self.ins().icmp_imm_s(IntCC::UnsignedGreaterThanOrEqual, value, Js::NUMBER_TAG as i64)
    }

    pub fn is_exception(&mut self, value: Value) -> Value {
        self.ins().icmp_imm_s(IntCC::Equal, value, Js::EXCEPTION.bits() as i64)
    }

    /// Gives what `of_int` or `of_double` makes of a number, in whichever representation it is.
    fn by_representation(
        &mut self,
        number: Value,
        of_int: impl FnOnce(&mut Self, Value) -> Value,
        of_double: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let (is_int, int_path, double_path) = (self.is_int32(number), self.block(), self.block());
        self.branch(is_int, int_path, double_path);
        self.switch_to(int_path);
        let int = self.unbox_int32(number);
        let converted = of_int(self, int);
        let (done, result) = self.merge(self.type_of(converted));
        self.jump(done, &[converted]);
        self.switch_to(double_path);
        let double = self.unbox_double(number);
        let converted = of_double(self, double);
        self.finish_at(done, &[converted]);
        result
    }

    pub fn number_to_float64(&mut self, number: Value) -> Value {
        self.by_representation(number, |this, int| this.ins().fcvt_from_sint(types::F64, int), |_, double| double)
    }

    pub fn number_to_int32(&mut self, number: Value) -> Value {
        self.by_representation(number, |_, int| int, Self::truncate_float64)
    }

    /// ECMAScript's ToInt32.
    pub fn truncate_float64(&mut self, float: Value) -> Value {
        const TWO_TO_32: f64 = 4_294_967_296.0;
        let wide = self.ins().fcvt_to_sint_sat(types::I64, float);
        // The two values that saturation gives are neighbours, once the larger wraps around.
        let from_max = self.ins().iadd_imm_s(wide, i64::MIN + 1);
        let is_saturated = self.ins().icmp_imm_s(IntCC::UnsignedLessThan, from_max, 2);
        let wide = self.rarely(is_saturated, wide, |this| {
            let modulus = this.ins().f64const(TWO_TO_32);
            let quotient = this.ins().fdiv(float, modulus);
            let whole = this.ins().trunc(quotient);
            let multiple = this.ins().fmul(whole, modulus);
            let remainder = this.ins().fsub(float, multiple);
            this.ins().fcvt_to_sint_sat(types::I64, remainder)
        });
        self.ins().ireduce(types::I32, wide)
    }

    /// Whether a double is an int32. Minus zero is one only with `any_zero`.
    pub fn is_int32_valued(&mut self, float: Value, any_zero: bool) -> Value {
        let int = self.ins().fcvt_to_sint_sat(types::I32, float);
        let back = self.ins().fcvt_from_sint(types::F64, int);
        if any_zero {
            return self.ins().fcmp(FloatCC::Equal, back, float);
        }
        let [back, float] = [back, float].map(|float| self.ins().bitcast(types::I64, MemFlagsData::new(), float));
        self.ins().icmp(IntCC::Equal, back, float)
    }

    /// Whether the int32 `result` is zero and `sign` is negative. Zeros are not predictable, so this has no branch.
    pub fn is_minus_zero(&mut self, result: Value, sign: Value) -> Value {
        let zero = self.int32(0);
        let sign_if_zero = self.ins().select(result, zero, sign);
        self.ins().icmp_imm_s(IntCC::SignedLessThan, sign_if_zero, 0)
    }

    /// Not zero if a string has one of the flags of [`JsString`].
    pub fn string_flag(&mut self, string: Value, flag: u8) -> Value {
        let flags = self.load(types::I8, string, Header::FLAGS_OFFSET as i32);
        self.ins().band_imm_u(flags, i64::from(flag))
    }

    fn compare(&mut self, value: Value, (_, mask, relation, constant): (Type, u64, IntCC, u64), holds: bool) -> Value {
        use cranelift_codegen::ir::condcodes::CondCode;
        let masked = if mask == !0 { value } else { self.ins().band_imm_s(value, mask as i64) };
        self.ins().icmp_imm_s(if holds { relation } else { relation.complement() }, masked, constant as i64)
    }

    /// Whether a value of type `known` is of type `wanted`, if one comparison can tell.
    pub fn compare_type(&mut self, value: Value, wanted: Type, known: Type) -> Option<Value> {
        let known = possible(wanted, known);
        let mut candidates = COMPARISONS.into_iter().flat_map(|row| [(row, true), (row, false)]);
        let (row, holds) =
            candidates.find(|&(row, holds)| row.0 & known == known & if holds { wanted } else { !wanted })?;
        Some(self.compare(value, row, holds))
    }

    /// Ends the block with a jump to `yes` if a value of type `known` is of type `wanted`, and otherwise to `no`.
    pub fn branch_on_type(&mut self, value: Value, wanted: Type, known: Type, yes: Block, no: Block) {
        let known = possible(wanted, known);
        let target = |ty: Type| if wanted.contains(ty) { Some(yes) } else { (!wanted.intersects(ty)).then_some(no) };
        if let Some(block) = target(known) {
            return self.jump(block, &[]);
        }
        if let Some(truth) = self.compare_type(value, wanted, known) {
            return self.branch(truth, yes, no);
        }
        if Type::CELL.contains(known) {
            return self.branch_on_kind(value, wanted, known, yes, no);
        }
        if target(known & Type::CELL).is_none() {
            let (others, cells) = (known - Type::CELL, self.block());
            let is_cell = self.compare_type(value, Type::CELL, known).expect("one comparison finds cells");
            let other_path = target(others).unwrap_or_else(|| self.block());
            self.branch(is_cell, cells, other_path);
            if target(others).is_none() {
                self.switch_to(other_path);
                self.branch_on_type(value, wanted, others, yes, no);
            }
            self.switch_to(cells);
            return self.branch_on_kind(value, wanted, known & Type::CELL, yes, no);
        }
        let settles = |row: &&(Type, _, _, _)| row.0.intersects(known) && target(row.0 & known).is_some();
        let row = *COMPARISONS.iter().rev().find(settles).expect("the rows tell all primitives apart");
        let matches = self.compare(value, row, true);
        self.jump_if(matches, if wanted.intersects(row.0 & known) { yes } else { no });
        self.branch_on_type(value, wanted, known - row.0, yes, no);
    }

    fn branch_on_kind(&mut self, cell: Value, wanted: Type, known: Type, yes: Block, no: Block) {
        let kinds = [Kind::Boxed, Kind::Accessor, Kind::String, Kind::Symbol, Kind::BigInt].iter().chain(Kind::OBJECTS);
        let kinds: Vec<Kind> = kinds.copied().filter(|&kind| known.contains(Type::of_kind(kind))).collect();
        let is_wanted = |kind: &Kind| wanted.contains(Type::of_kind(*kind));
        let runs: Vec<&[Kind]> = kinds.chunk_by(|a, b| is_wanted(a) == is_wanted(b)).collect();
        // Every second run is tested for, so that the first needs no test.
        let (tested, untested) = if is_wanted(&runs[1][0]) { (yes, no) } else { (no, yes) };
        let kind = self.load(types::I8, cell, Header::KIND_OFFSET as i32);
        for (index, run) in runs.iter().enumerate().skip(1).step_by(2) {
            let (first, last) = (run[0] as i64, run[run.len() - 1] as i64);
            let is_in_run = if first == last {
                self.ins().icmp_imm_u(IntCC::Equal, kind, first)
            } else if index + 1 == runs.len() {
                self.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, kind, first)
            } else {
                let distance = self.ins().iadd_imm_s(kind, -first);
                self.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, distance, last - first)
            };
            if index + 2 < runs.len() {
                self.jump_if(is_in_run, tested)
            } else {
                self.branch(is_in_run, tested, untested)
            }
        }
    }

    /// Ends the block with a jump to `yes` if a value of type `known` is truthy, and otherwise to `no`.
    pub fn branch_on_truth(&mut self, value: Value, known: Type, yes: Block, no: Block) {
        if known.intersects(Type::CELL) {
            let (cells, others) = (self.block(), self.block());
            self.branch_on_type(value, Type::CELL, known, cells, others);
            self.switch_to(cells);
            let (primitives, strings, rare) = (self.block(), self.block(), self.cold_block());
            self.branch_on_type(value, Type::OBJECT, known & Type::CELL, yes, primitives);
            self.switch_to(primitives);
            self.branch_on_type(value, Type::STRING, (known & Type::CELL) - Type::OBJECT, strings, rare);
            self.switch_to(strings);
            let length = self.load(types::I32, value, JsString::LENGTH_OFFSET as i32);
            self.branch(length, yes, no);
            self.switch_to(rare);
            let truth = self.call_preserving(&Helpers::to_boolean, &[value]);
            self.branch(truth, yes, no);
            self.switch_to(others);
        }
        if known.intersects(Type::NUMBER) {
            let (numbers, others) = (self.block(), self.block());
            self.branch_on_type(value, Type::NUMBER, known - Type::CELL, numbers, others);
            self.switch_to(numbers);
            let (is_int, ints, doubles) = (self.is_int32(value), self.block(), self.block());
            self.branch(is_int, ints, doubles);
            self.switch_to(ints);
            let int = self.unbox_int32(value);
            self.branch(int, yes, no);
            self.switch_to(doubles);
            let (double, zero) = (self.unbox_double(value), self.ins().f64const(0.0));
            let magnitude = self.ins().fabs(double);
            let truth = self.ins().fcmp(FloatCC::GreaterThan, magnitude, zero);
            self.branch(truth, yes, no);
            self.switch_to(others);
        }
        let is_true = self.ins().icmp_imm_s(IntCC::Equal, value, Js::TRUE.bits() as i64);
        self.branch(is_true, yes, no);
    }
}
