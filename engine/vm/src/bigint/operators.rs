//! The operators on big integers.
//!
//! Handing a number to `num-bigint` and back costs three copies, which is more than the operation itself at the sizes
//! that programs mostly use. So only powers and very long products and quotients go there, for its better algorithms.

use std::cmp::Ordering;

use tierup_bytecode::BinaryOp;

use super::{BigInt, digits, long};
use crate::{JsResult, Vm};

/// Up to this many digits in the shorter operand, or in the quotient, schoolbook methods are the faster.
const SCHOOLBOOK_DIGITS: usize = 64;

impl BigInt {
    #[inline]
    pub(crate) fn binary(vm: &mut Vm, op: BinaryOp, lhs: BigInt, rhs: BigInt) -> JsResult<BigInt> {
        if let Some(result) = lhs.to_word().zip(rhs.to_word()).and_then(|(lhs, rhs)| word_binary(op, lhs, rhs)) {
            return Ok(BigInt::from_i128(vm, result));
        }
        match op {
            BinaryOp::Add => lhs.add(vm, rhs, rhs.is_negative()),
            BinaryOp::Sub => lhs.add(vm, rhs, !rhs.is_negative()),
            BinaryOp::Mul => lhs.multiply(vm, rhs),
            BinaryOp::Div | BinaryOp::Rem => lhs.divide(vm, rhs, op == BinaryOp::Rem),
            BinaryOp::Pow => lhs.power(vm, rhs),
            BinaryOp::BitAnd => lhs.bitwise(vm, rhs, |lhs, rhs| lhs & rhs),
            BinaryOp::BitOr => lhs.bitwise(vm, rhs, |lhs, rhs| lhs | rhs),
            BinaryOp::BitXor => lhs.bitwise(vm, rhs, |lhs, rhs| lhs ^ rhs),
            BinaryOp::Shl | BinaryOp::Sar if lhs.is_zero() => Ok(lhs),
            BinaryOp::Shl | BinaryOp::Sar if (op == BinaryOp::Shl) == rhs.is_negative() => {
                lhs.shift_right(vm, rhs.to_count())
            }
            BinaryOp::Shl | BinaryOp::Sar => lhs.shift_left(vm, rhs.to_count()),
            BinaryOp::Shr => Err(vm.type_error("BigInts have no unsigned right shift, use >> instead")),
        }
    }

    pub fn compare(self, other: BigInt) -> Ordering {
        let magnitudes = digits::compare(self.digits(), other.digits());
        other.is_negative().cmp(&self.is_negative()).then(if self.is_negative() {
            magnitudes.reverse()
        } else {
            magnitudes
        })
    }

    /// The value, if its magnitude is one digit.
    #[inline]
    fn to_word(self) -> Option<i128> {
        (self.digits().len() <= 1).then(|| self.to_i128())?
    }

    /// The magnitude as an exponent or a shift, where all that are past the limit on size are alike.
    fn to_count(self) -> u64 {
        self.to_word().map_or(u64::MAX, |word| word.unsigned_abs() as u64).min(2 * BigInt::MAX_BITS)
    }

    /// Adds the magnitude of `other` with the given sign.
    fn add(self, vm: &mut Vm, other: BigInt, is_negative: bool) -> JsResult<BigInt> {
        let (negative, long, short) = match digits::compare(self.digits(), other.digits()) {
            Ordering::Less => (is_negative, other.digits(), self.digits()),
            _ => (self.is_negative(), self.digits(), other.digits()),
        };
        BigInt::build(vm, negative, long.len() + 1, |out| match self.is_negative() == is_negative {
            true => digits::ripple(out, long, short, u64::carrying_add),
            false => digits::ripple(out, long, short, u64::borrowing_sub),
        })
    }

    fn multiply(self, vm: &mut Vm, other: BigInt) -> JsResult<BigInt> {
        let (short, long) = match (self.digits(), other.digits()) {
            (lhs, rhs) if lhs.len() < rhs.len() => (lhs, rhs),
            (lhs, rhs) => (rhs, lhs),
        };
        if self.bits() + other.bits() > BigInt::MAX_BITS + 1 {
            return Err(BigInt::too_big(vm));
        }
        let negative = self.is_negative() != other.is_negative();
        if short.len() > SCHOOLBOOK_DIGITS {
            let product = long::multiply(vm, self.to_big().magnitude(), other.to_big().magnitude())?;
            return BigInt::from_magnitude(vm, negative, product);
        }
        BigInt::build(vm, negative, long.len() + short.len(), |out| digits::multiply(out, long, short))
    }

    fn divide(self, vm: &mut Vm, other: BigInt, wants_remainder: bool) -> JsResult<BigInt> {
        let (dividend, divisor) = (self.digits(), other.digits());
        if other.is_zero() {
            return Err(vm.range_error("Division by zero"));
        }
        let Some(extra) = dividend.len().checked_sub(divisor.len()) else {
            return Ok(if wants_remainder { self } else { BigInt::from_i128(vm, 0) });
        };
        if extra.min(divisor.len()) > 2 * SCHOOLBOOK_DIGITS {
            let (quotient, remainder) = long::divide(vm, self.to_big().magnitude(), other.to_big().magnitude())?;
            let negative = self.is_negative() != (other.is_negative() && !wants_remainder);
            BigInt::from_magnitude(vm, negative, if wants_remainder { remainder } else { quotient })
        } else if wants_remainder {
            BigInt::build(vm, self.is_negative(), divisor.len(), |out| digits::divide(&mut [], out, dividend, divisor))
        } else {
            let negative = self.is_negative() != other.is_negative();
            BigInt::build(vm, negative, extra + 1, |out| digits::divide(out, &mut [], dividend, divisor))
        }
    }

    fn power(self, vm: &mut Vm, exponent: BigInt) -> JsResult<BigInt> {
        if exponent.is_negative() {
            return Err(vm.range_error("Exponent must be non-negative"));
        }
        // For 0, 1 and -1, all that matters is whether the exponent is zero or odd.
        let count = match (self.bits(), exponent.to_count()) {
            (..=1, 1..) => 2 + exponent.low_bits() % 2,
            (_, count) => count,
        };
        if self.digits() == [2] && !self.is_negative() {
            return BigInt::from_i128(vm, 1).shift_left(vm, count);
        }
        let least_bits = match self.digits() {
            [digit] => (*digit as f64).log2(),
            _ => self.bits() as f64 - 1.0,
        };
        if least_bits * count as f64 > BigInt::MAX_BITS as f64 {
            return Err(BigInt::too_big(vm));
        }
        let power = long::power(vm, self.to_big().magnitude(), count)?;
        BigInt::from_magnitude(vm, self.is_negative() && count % 2 == 1, power)
    }

    fn bitwise(self, vm: &mut Vm, other: BigInt, op: impl Fn(u64, u64) -> u64) -> JsResult<BigInt> {
        let (lhs, rhs) = (self.digits(), other.digits());
        if !self.is_negative() && !other.is_negative() {
            let (short, long) = if lhs.len() < rhs.len() { (lhs, rhs) } else { (rhs, lhs) };
            let kept = if op(1, 0) == 0 { &long[..short.len()] } else { long };
            return BigInt::build(vm, false, kept.len(), |out| {
                out.copy_from_slice(kept);
                out.iter_mut().zip(short).for_each(|(out, &digit)| *out = op(*out, digit));
            });
        }
        let negative = op(self.is_negative().into(), other.is_negative().into()) != 0;
        let [left, right] = [self, other].map(|of| digits::complemented(of.digits().iter().copied(), of.is_negative()));
        let result = digits::complemented(left.zip(right).map(|(left, right)| op(left, right)), negative);
        let capacity = lhs.len().max(rhs.len()) + 1;
        BigInt::build(vm, negative, capacity, |out| out.iter_mut().zip(result).for_each(|(out, digit)| *out = digit))
    }

    fn shift_left(self, vm: &mut Vm, count: u64) -> JsResult<BigInt> {
        let (whole, bits) = ((count / 64) as usize, count as u32 % 64);
        let capacity = (self.bits() + count).div_ceil(64) as usize;
        BigInt::build(vm, self.is_negative(), capacity, |out| {
            digits::shift_left(&mut out[whole..], self.digits(), bits)
        })
    }

    /// Rounds toward negative infinity.
    fn shift_right(self, vm: &mut Vm, count: u64) -> JsResult<BigInt> {
        let (lost, kept) = self.digits().split_at(self.digits().len().min((count / 64) as usize));
        let bits = count as u32 % 64;
        let is_inexact =
            || lost.iter().any(|&digit| digit != 0) || kept.first().is_some_and(|low| low.trailing_zeros() < bits);
        BigInt::build(vm, self.is_negative(), kept.len() + 1, |out| {
            digits::shift_right(out, kept, bits);
            if self.is_negative() && is_inexact() {
                digits::increment(out);
            }
        })
    }
}

/// The result for operands of one digit, where it is quick to find and fits.
#[inline]
fn word_binary(op: BinaryOp, lhs: i128, rhs: i128) -> Option<i128> {
    let signed = |magnitude: u64, is_negative| if is_negative { -i128::from(magnitude) } else { magnitude.into() };
    let (left, right) = (lhs.unsigned_abs() as u64, rhs.unsigned_abs() as u64);
    match op {
        BinaryOp::Add => Some(lhs + rhs),
        BinaryOp::Sub => Some(lhs - rhs),
        BinaryOp::Mul => (left.leading_zeros() + right.leading_zeros() > 0).then(|| lhs * rhs),
        BinaryOp::Div => Some(signed(left.checked_div(right)?, (lhs < 0) != (rhs < 0))),
        BinaryOp::Rem => Some(signed(left.checked_rem(right)?, lhs < 0)),
        BinaryOp::Pow => lhs.checked_pow(u8::try_from(rhs).ok()?.into()),
        BinaryOp::BitAnd => Some(lhs & rhs),
        BinaryOp::BitOr => Some(lhs | rhs),
        BinaryOp::BitXor => Some(lhs ^ rhs),
        BinaryOp::Shl => (0..64).contains(&rhs).then(|| lhs << rhs),
        BinaryOp::Sar => (0..64).contains(&rhs).then(|| lhs >> rhs),
        BinaryOp::Shr => None,
    }
}
