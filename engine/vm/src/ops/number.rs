//! Functions on numbers, and numbers from strings.

use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;

use crate::bigint::long;
use crate::{Chars, JsResult, Vm};

/// Rounds toward zero. The result for a number that does not fit, or NaN, is some value at an end of the range or 0.
#[inline(always)]
pub(crate) fn truncate(number: f64) -> i64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2. This is one instruction, where `as` must also saturate.
    return unsafe { std::arch::x86_64::_mm_cvttsd_si64(std::arch::x86_64::_mm_set_sd(number)) };
    #[cfg(not(target_arch = "x86_64"))]
    return number as i64;
}

/// <https://tc39.es/ecma262/#sec-toint32>
#[inline(always)]
pub fn to_int32(number: f64) -> i32 {
    match truncate(number) {
        i64::MIN | i64::MAX => truncate(number % 4_294_967_296.0) as i32,
        integer => integer as i32,
    }
}

/// <https://tc39.es/ecma262/#sec-numeric-types-number-remainder>
#[inline]
pub fn remainder(lhs: f64, rhs: f64) -> f64 {
    let (left, right) = (truncate(lhs), truncate(rhs));
    // Dividing integers is many times faster than `fmod`.
    let are_integers = left > 0 && right > 0 && left < i64::MAX && left as f64 == lhs && right as f64 == rhs;
    if are_integers { (left % right) as f64 } else { lhs % rhs }
}

/// <https://tc39.es/ecma262/#sec-numeric-types-number-exponentiate>
pub fn power(base: f64, exponent: f64) -> f64 {
    // Optimized code squares by multiplying, and `powf` may round a tie the other way.
    if exponent == 2.0 {
        return base * base;
    }
    if exponent.is_nan() || base.abs() == 1.0 && exponent.is_infinite() { f64::NAN } else { base.powf(exponent) }
}

/// White space or a line terminator.
pub fn is_white_space(unit: u16) -> bool {
    matches!(unit, 9..=13 | 32 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000 | 0xFEFF)
}

pub fn trim(chars: Chars<'_>) -> Chars<'_> {
    let start = chars.units().take_while(|&unit| is_white_space(unit)).count();
    let rest = chars.slice(start..chars.len());
    rest.slice(0..rest.len() - rest.units().rev().take_while(|&unit| is_white_space(unit)).count())
}

fn trimmed_ascii(chars: Chars<'_>) -> Option<smallvec::SmallVec<[u8; 32]>> {
    trim(chars).units().map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii)).collect()
}

/// The radix that a prefix such as `0x` gives, and the digits after it.
fn split_radix(text: &[u8]) -> Option<(u32, &[u8])> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => Some((16, digits)),
        [b'0', b'o' | b'O', digits @ ..] => Some((8, digits)),
        [b'0', b'b' | b'B', digits @ ..] => Some((2, digits)),
        _ => None,
    }
}

fn parse_digits(digits: &[u8], radix: u32) -> Option<BigInt> {
    digits.iter().all(u8::is_ascii_alphanumeric).then(|| BigInt::parse_bytes(digits, radix))?
}

/// <https://tc39.es/ecma262/#sec-stringtonumber>
pub fn string_to_number(chars: Chars<'_>) -> f64 {
    let parse = |text: &[u8]| match (text, split_radix(text)) {
        (b"", _) => Some(0.0),
        (b"Infinity" | b"+Infinity", _) => Some(f64::INFINITY),
        (b"-Infinity", _) => Some(f64::NEG_INFINITY),
        (_, Some((radix, digits))) => parse_digits(digits, radix)?.to_f64(),
        // The parser would also take "inf" and "nan".
        _ if text.iter().any(|byte| matches!(byte, b'n' | b'N')) => None,
        _ => fast_float2::parse(text).ok(),
    };
    trimmed_ascii(chars).and_then(|text| parse(&text)).unwrap_or(f64::NAN)
}

/// <https://tc39.es/ecma262/#sec-stringtobigint>
pub fn string_to_bigint(vm: &mut Vm, chars: Chars<'_>) -> JsResult<Option<BigInt>> {
    let Some(text) = trimmed_ascii(chars) else { return Ok(None) };
    let (sign, radix, digits) = match (&text[..], split_radix(&text)) {
        (b"", _) => return Ok(Some(BigInt::ZERO)),
        (_, Some((radix, digits))) => (Sign::Plus, radix, digits),
        ([b'-', digits @ ..], _) => (Sign::Minus, 10, digits),
        ([b'+', digits @ ..] | digits, _) => (Sign::Plus, 10, digits),
    };
    let magnitude = if digits.iter().all(u8::is_ascii_alphanumeric) { long::parse(vm, digits, radix)? } else { None };
    Ok(magnitude.map(|magnitude| BigInt::from_biguint(sign, magnitude)))
}
