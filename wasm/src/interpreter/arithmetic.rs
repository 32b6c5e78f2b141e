//! What each scalar operator computes. An `i32` is zero-extended in its slot and a float is held as its bits, so
//! several conversions are no instruction at all.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Sub};

use wasmparser::Operator::{self, *};

use super::branches::BinaryHandlers;
use super::cpu::{Class, Cpu, Exit, Handler, Instruction, Operand, conjure, forms, handler};
use super::operands::Source;
use super::translate::Translator;
use crate::TrapKind;

/// What an operator returns: a value, a truth, or a value unless it traps.
trait Output {
    const CLASS: Class;
    fn deliver(self, cpu: Cpu) -> Exit;
}

impl<T: Operand> Output for T {
    const CLASS: Class = T::CLASS;

    #[inline(always)]
    fn deliver(self, cpu: Cpu) -> Exit {
        cpu.finish(self)
    }
}

impl Output for bool {
    const CLASS: Class = Class::Integer;

    #[inline(always)]
    fn deliver(self, cpu: Cpu) -> Exit {
        cpu.finish(u32::from(self))
    }
}

impl<T: Operand> Output for Result<T, TrapKind> {
    const CLASS: Class = T::CLASS;

    #[inline(always)]
    fn deliver(self, cpu: Cpu) -> Exit {
        match self {
            Ok(value) => cpu.finish(value),
            Err(kind) => cpu.trap(kind),
        }
    }
}

fn unary<T: Operand, R: Output, F: Fn(T) -> R + Copy, const FORM: u8>() -> Handler {
    handler(|cpu| conjure::<F>()(cpu.operand::<T, FORM>(cpu.instruction().c)).deliver(cpu))
}

fn binary<T: Operand, R: Output, F: Fn(T, T) -> R + Copy, const LEFT: u8, const RIGHT: u8>() -> Handler {
    handler(|cpu| {
        let &Instruction { b, c, .. } = cpu.instruction();
        conjure::<F>()(cpu.operand::<T, LEFT>(b.into()), cpu.operand::<T, RIGHT>(c)).deliver(cpu)
    })
}

/// The operations whose WebAssembly meaning differs from Rust's.
pub(super) trait Float: Copy + Add<Output = Self> + PartialOrd {
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;

    /// Applies a rounding function, which might pass a signalling NaN through.
    #[inline(always)]
    fn rounded(self, round: impl Fn(Self) -> Self) -> Self {
        if self.partial_cmp(&self).is_none() { self + self } else { round(self) }
    }
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Float for $type {
            #[inline(always)]
            fn least(self, other: Self) -> Self {
                match self.partial_cmp(&other) {
                    Some(std::cmp::Ordering::Equal) => Self::from_bits(self.to_bits() | other.to_bits()),
                    Some(order) => if order.is_lt() { self } else { other },
                    None => self + other,
                }
            }

            #[inline(always)]
            fn greatest(self, other: Self) -> Self {
                match self.partial_cmp(&other) {
                    Some(std::cmp::Ordering::Equal) => Self::from_bits(self.to_bits() & other.to_bits()),
                    Some(order) => if order.is_gt() { self } else { other },
                    None => self + other,
                }
            }
        }
    )*};
}

floats!(f32, f64);

/// Checks that a float lies strictly between two bounds.
#[inline(always)]
fn in_range(value: impl Into<f64>, below: f64, above: f64) -> Result<f64, TrapKind> {
    match value.into() {
        value if value > below && value < above => Ok(value),
        value if value.is_nan() => Err(TrapKind::InvalidConversion),
        _ => Err(TrapKind::IntegerOverflow),
    }
}

#[inline(always)]
fn to_i32(value: impl Into<f64>) -> Result<i32, TrapKind> {
    in_range(value, f64::from(i32::MIN) - 1.0, -f64::from(i32::MIN)).map(|value| value as i32)
}

#[inline(always)]
fn to_u32(value: impl Into<f64>) -> Result<u32, TrapKind> {
    in_range(value, -1.0, f64::from(u32::MAX) + 1.0).map(|value| value as u32)
}

#[inline(always)]
fn to_i64(value: impl Into<f64>) -> Result<i64, TrapKind> {
    in_range(value, const { (i64::MIN as f64).next_down() }, -(i64::MIN as f64)).map(|value| value as i64)
}

#[inline(always)]
fn to_u64(value: impl Into<f64>) -> Result<u64, TrapKind> {
    in_range(value, -1.0, u64::MAX as f64).map(|value| value as u64)
}

#[inline(always)]
fn divided<T>(is_by_zero: bool, result: impl FnOnce() -> Option<T>) -> Result<T, TrapKind> {
    if is_by_zero { Err(TrapKind::DivideByZero) } else { result().ok_or(TrapKind::IntegerOverflow) }
}

/// The arms for the operators that both widths of integer have, or both widths of float.
macro_rules! by_width {
    ($this:ident, $operator:ident, integers $unsigned:ty, $signed:ty:
        $eqz:ident $eq:ident $ne:ident $lt_s:ident $lt_u:ident $gt_s:ident $gt_u:ident $le_s:ident $le_u:ident
        $ge_s:ident $ge_u:ident $clz:ident $ctz:ident $popcnt:ident $add:ident $sub:ident $mul:ident $div_s:ident
        $div_u:ident $rem_s:ident $rem_u:ident $and:ident $or:ident $xor:ident $shl:ident $shr_s:ident $shr_u:ident
        $rotl:ident $rotr:ident $extend8:ident $extend16:ident
    ) => {
        match $operator {
            $eqz | $eq => {
                if let $eqz = $operator {
                    $this.push(Source::Constant(0), false);
                }
                return $this.compare(|a: $unsigned, b| a == b);
            }
            $ne => return $this.compare(|a: $unsigned, b| a != b),
            $lt_s => return $this.compare(|a: $signed, b| a < b),
            $lt_u => return $this.compare(|a: $unsigned, b| a < b),
            $gt_s => return $this.compare(|a: $signed, b| a > b),
            $gt_u => return $this.compare(|a: $unsigned, b| a > b),
            $le_s => return $this.compare(|a: $signed, b| a <= b),
            $le_u => return $this.compare(|a: $unsigned, b| a <= b),
            $ge_s => return $this.compare(|a: $signed, b| a >= b),
            $ge_u => return $this.compare(|a: $unsigned, b| a >= b),
            $clz => return $this.unary(<$unsigned>::leading_zeros),
            $ctz => return $this.unary(<$unsigned>::trailing_zeros),
            $popcnt => return $this.unary(<$unsigned>::count_ones),
            $add => return $this.commutative(<$unsigned>::wrapping_add),
            $sub => return $this.binary(<$unsigned>::wrapping_sub),
            $mul => return $this.commutative(<$unsigned>::wrapping_mul),
            $div_s => return $this.binary(|a: $signed, b| divided(b == 0, || a.checked_div(b))),
            $div_u => return $this.binary(|a: $unsigned, b| divided(b == 0, || a.checked_div(b))),
            $rem_s => return $this.binary(|a: $signed, b| divided(b == 0, || Some(a.wrapping_rem(b)))),
            $rem_u => return $this.binary(|a: $unsigned, b| divided(b == 0, || a.checked_rem(b))),
            $and => return $this.commutative(<$unsigned as BitAnd>::bitand),
            $or => return $this.commutative(<$unsigned as BitOr>::bitor),
            $xor => return $this.commutative(<$unsigned as BitXor>::bitxor),
            $shl => return $this.binary(|a: $unsigned, b| a.wrapping_shl(u32::immediate(b.stored()))),
            $shr_s => return $this.binary(|a: $signed, b| a.wrapping_shr(u32::immediate(b.stored()))),
            $shr_u => return $this.binary(|a: $unsigned, b| a.wrapping_shr(u32::immediate(b.stored()))),
            $rotl => return $this.binary(|a: $unsigned, b| a.rotate_left(u32::immediate(b.stored()))),
            $rotr => return $this.binary(|a: $unsigned, b| a.rotate_right(u32::immediate(b.stored()))),
            $extend8 => return $this.unary(|a: u32| <$signed>::from(a as i8)),
            $extend16 => return $this.unary(|a: u32| <$signed>::from(a as i16)),
            _ => {}
        }
    };
    ($this:ident, $operator:ident, floats $type:ty:
        $eq:ident $ne:ident $lt:ident $gt:ident $le:ident $ge:ident $abs:ident $neg:ident $ceil:ident $floor:ident
        $trunc:ident $nearest:ident $sqrt:ident $add:ident $sub:ident $mul:ident $div:ident $min:ident $max:ident
        $copysign:ident $from_i32:ident $from_u32:ident $from_i64:ident $from_u64:ident
        $to_i32:ident $to_u32:ident $to_i64:ident $to_u64:ident $sat_i32:ident $sat_u32:ident $sat_i64:ident
        $sat_u64:ident
    ) => {
        match $operator {
            $eq => return $this.compare(|a: $type, b| a == b),
            $ne => return $this.compare(|a: $type, b| a != b),
            $lt => return $this.compare(|a: $type, b| a < b),
            $gt => return $this.compare(|a: $type, b| a > b),
            $le => return $this.compare(|a: $type, b| a <= b),
            $ge => return $this.compare(|a: $type, b| a >= b),
            $abs => return $this.unary(<$type>::abs),
            $neg => return $this.unary(<$type as Neg>::neg),
            $ceil => return $this.unary(|a: $type| a.rounded(<$type>::ceil)),
            $floor => return $this.unary(|a: $type| a.rounded(<$type>::floor)),
            $trunc => return $this.unary(|a: $type| a.rounded(<$type>::trunc)),
            $nearest => return $this.unary(|a: $type| a.rounded(<$type>::round_ties_even)),
            $sqrt => return $this.unary(<$type>::sqrt),
            $add => return $this.commutative(<$type as Add>::add),
            $sub => return $this.binary(<$type as Sub>::sub),
            $mul => return $this.commutative(<$type as Mul>::mul),
            $div => return $this.binary(<$type as Div>::div),
            $min => return $this.binary(<$type>::least),
            $max => return $this.binary(<$type>::greatest),
            $copysign => return $this.binary(<$type>::copysign),
            $from_i32 => return $this.unary(|a: i32| a as $type),
            $from_u32 => return $this.unary(|a: u32| a as $type),
            $from_i64 => return $this.unary(|a: i64| a as $type),
            $from_u64 => return $this.unary(|a: u64| a as $type),
            $to_i32 => return $this.unary(|a: $type| to_i32(a)),
            $to_u32 => return $this.unary(|a: $type| to_u32(a)),
            $to_i64 => return $this.unary(|a: $type| to_i64(a)),
            $to_u64 => return $this.unary(|a: $type| to_u64(a)),
            $sat_i32 => return $this.unary(|a: $type| a as i32),
            $sat_u32 => return $this.unary(|a: $type| a as u32),
            $sat_i64 => return $this.unary(|a: $type| a as i64),
            $sat_u64 => return $this.unary(|a: $type| a as u64),
            _ => {}
        }
    };
}

impl Translator<'_> {
    pub(super) fn numeric(&mut self, operator: &Operator) {
        if self.fused(operator) {
            return;
        }
        by_width!(self, operator, integers u32, i32: I32Eqz I32Eq I32Ne I32LtS I32LtU I32GtS I32GtU I32LeS I32LeU I32GeS
            I32GeU I32Clz I32Ctz I32Popcnt I32Add I32Sub I32Mul I32DivS I32DivU I32RemS I32RemU I32And I32Or I32Xor
            I32Shl I32ShrS I32ShrU I32Rotl I32Rotr I32Extend8S I32Extend16S);
        by_width!(self, operator, integers u64, i64: I64Eqz I64Eq I64Ne I64LtS I64LtU I64GtS I64GtU I64LeS I64LeU I64GeS
            I64GeU I64Clz I64Ctz I64Popcnt I64Add I64Sub I64Mul I64DivS I64DivU I64RemS I64RemU I64And I64Or I64Xor
            I64Shl I64ShrS I64ShrU I64Rotl I64Rotr I64Extend8S I64Extend16S);
        by_width!(self, operator, floats f32: F32Eq F32Ne F32Lt F32Gt F32Le F32Ge F32Abs F32Neg F32Ceil F32Floor
            F32Trunc F32Nearest F32Sqrt F32Add F32Sub F32Mul F32Div F32Min F32Max F32Copysign F32ConvertI32S
            F32ConvertI32U F32ConvertI64S F32ConvertI64U I32TruncF32S I32TruncF32U I64TruncF32S I64TruncF32U
            I32TruncSatF32S I32TruncSatF32U I64TruncSatF32S I64TruncSatF32U);
        by_width!(self, operator, floats f64: F64Eq F64Ne F64Lt F64Gt F64Le F64Ge F64Abs F64Neg F64Ceil F64Floor
            F64Trunc F64Nearest F64Sqrt F64Add F64Sub F64Mul F64Div F64Min F64Max F64Copysign F64ConvertI32S
            F64ConvertI32U F64ConvertI64S F64ConvertI64U I32TruncF64S I32TruncF64U I64TruncF64S I64TruncF64U
            I32TruncSatF64S I32TruncSatF64U I64TruncSatF64S I64TruncSatF64U);
        match operator {
            I64ExtendI32U | I32ReinterpretF32 | I64ReinterpretF64 | F32ReinterpretI32 | F64ReinterpretI64 => {}
            I32WrapI64 => self.unary(|a: u32| a),
            I64ExtendI32S | I64Extend32S => self.unary(|a: i32| i64::from(a)),
            F32DemoteF64 => self.unary(|a: f64| a as f32),
            F64PromoteF32 => self.unary(|a: f32| f64::from(a)),
            _ => self.vector(operator),
        }
    }

    fn unary<T: Operand, R: Output, F: Fn(T) -> R + Copy>(&mut self, _: F) {
        self.emit_unary(&[unary::<T, R, F, 0>(), unary::<T, R, F, 1>()], T::CLASS, R::CLASS);
    }

    fn emit_unary(&mut self, handlers: &[Handler; 2], operand: Class, result: Class) {
        let operand = self.pop_variable(operand);
        let result = self.result(result);
        self.emit(handlers[operand.form], result, 0, operand.field);
    }

    fn binary<T: Operand, R: Output, F: Fn(T, T) -> R + Copy>(&mut self, _: F) {
        self.emit_binary(&forms!(pairs binary::<T, R, F>), T::CLASS, R::CLASS, false);
    }

    fn commutative<T: Operand, F: Fn(T, T) -> T + Copy>(&mut self, _: F) {
        self.emit_binary(&forms!(pairs binary::<T, T, F>), T::CLASS, T::CLASS, true);
    }

    fn emit_binary(&mut self, handlers: &BinaryHandlers, operands: Class, result: Class, commutes: bool) {
        let [left, right] = self.pop_pair(operands, commutes);
        let result = self.result(result);
        self.emit(handlers[left.form][right.form], result, left.field as u32, right.field);
    }

    pub(super) fn compare<T: Operand, F: Fn(T, T) -> bool + Copy>(&mut self, comparison: F) {
        let Some((user, is_negated)) = self.next_test() else { return self.binary(comparison) };
        let mut condition = self.condition(comparison);
        if is_negated {
            self.skip();
            condition.negate();
        }
        self.skip();
        self.conditional(user, condition);
    }
}
