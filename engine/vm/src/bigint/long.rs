//! Arithmetic that could take minutes, cut into steps between which the program can be stopped.
//!
//! `num-bigint` cannot be interrupted, so each operation here halves its operands until they are a step's size.

use num_bigint::BigUint;

use crate::{JsResult, Vm};

/// A product or a quotient of numbers of this size takes some tens of milliseconds.
const STEP_BITS: u64 = 1 << 20;
/// `num-bigint` reads text in quadratic time, so that is cut much finer.
const STEP_DIGITS: usize = 4096;

/// The part above `bits`, and the part below.
fn split(number: &BigUint, bits: u64) -> (BigUint, BigUint) {
    let high = number >> bits;
    let low = number - (&high << bits);
    (high, low)
}

/// Karatsuba's method.
pub(super) fn multiply(vm: &mut Vm, lhs: &BigUint, rhs: &BigUint) -> JsResult<BigUint> {
    vm.check_stack()?;
    let (short, long) = if lhs.bits() < rhs.bits() { (lhs, rhs) } else { (rhs, lhs) };
    if short.bits().saturating_mul(long.bits()) <= STEP_BITS * STEP_BITS {
        return Ok(short * long);
    }
    let half = (long.bits() / 2).next_multiple_of(64);
    let (high, low) = split(long, half);
    if short.bits() <= half {
        return Ok((multiply(vm, &high, short)? << half) + multiply(vm, &low, short)?);
    }
    let (other_high, other_low) = split(short, half);
    let (highs, lows) = (multiply(vm, &high, &other_high)?, multiply(vm, &low, &other_low)?);
    let middle = multiply(vm, &(high + low), &(other_high + other_low))? - &highs - &lows;
    Ok((((highs << half) + middle) << half) + lows)
}

/// The quotient and the remainder. The divisor is not zero.
pub(super) fn divide(vm: &mut Vm, dividend: &BigUint, divisor: &BigUint) -> JsResult<(BigUint, BigUint)> {
    vm.check_stack()?;
    let length = dividend.bits().saturating_sub(divisor.bits());
    if length.saturating_mul(divisor.bits()) <= STEP_BITS * STEP_BITS {
        return Ok(num_integer::Integer::div_rem(dividend, divisor));
    }
    if let Some(dropped) = divisor.bits().checked_sub(length + 64).filter(|&dropped| dropped > length / 2) {
        // A short quotient follows from the leading digits alone, which make it at most one too large.
        let (mut quotient, _) = divide(vm, &(dividend >> dropped), &(divisor >> dropped))?;
        let mut product = multiply(vm, &quotient, divisor)?;
        if product > *dividend {
            (quotient, product) = (quotient - 1_u32, product - divisor);
        }
        return Ok((quotient, dividend - product));
    }
    let half = length / 2;
    let (high, low) = split(dividend, half);
    let (upper, rest) = divide(vm, &high, divisor)?;
    let (lower, remainder) = divide(vm, &((rest << half) + low), divisor)?;
    Ok(((upper << half) + lower, remainder))
}

pub(super) fn power(vm: &mut Vm, base: &BigUint, exponent: u64) -> JsResult<BigUint> {
    if base.bits() * exponent <= STEP_BITS {
        return Ok(base.pow(exponent as u32));
    }
    let root = power(vm, base, exponent / 2)?;
    let square = multiply(vm, &root, &root)?;
    if exponent % 2 == 1 { multiply(vm, &square, base) } else { Ok(square) }
}

/// Appends a number's digits, with zeros before them to make `width`.
pub(super) fn write(vm: &mut Vm, text: &mut String, number: &BigUint, radix: u32, width: usize) -> JsResult<()> {
    if number.bits() <= STEP_BITS || radix.is_power_of_two() {
        let digits = number.to_str_radix(radix);
        text.extend(std::iter::repeat_n('0', width.saturating_sub(digits.len())));
        text.push_str(&digits);
        return Ok(());
    }
    let count = (number.bits() as f64 / f64::from(radix).log2() / 2.0) as usize;
    let scale = power(vm, &radix.into(), count as u64)?;
    let (high, low) = divide(vm, number, &scale)?;
    write(vm, text, &high, radix, width.saturating_sub(count))?;
    write(vm, text, &low, radix, count)
}

/// The number that some letters and digits spell, if they are all of the radix.
pub(crate) fn parse(vm: &mut Vm, digits: &[u8], radix: u32) -> JsResult<Option<BigUint>> {
    if digits.len() <= STEP_DIGITS || radix.is_power_of_two() {
        return Ok(BigUint::parse_bytes(digits, radix));
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    let Some((upper, lower)) = parse(vm, high, radix)?.zip(parse(vm, low, radix)?) else { return Ok(None) };
    let scale = power(vm, &radix.into(), low.len() as u64)?;
    Ok(Some(multiply(vm, &upper, &scale)? + lower))
}
