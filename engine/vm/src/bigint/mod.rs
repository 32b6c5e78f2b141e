//! Big integers: a sign and 64-bit digits, in a cell that needs no dropping.

mod digits;
pub(crate) mod long;
mod operators;

use num_bigint::{BigUint, Sign};
use tierup_heap::{CellPtr, Header, Scan};

use crate::value::cell_wrapper;
use crate::{JsResult, JsString, Kind, Throw, Vm};

/// The header's flags are 1 for a negative number. The next word counts the digits, which follow it, lowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct BigInt(pub(crate) CellPtr);
cell_wrapper!(BigInt);

impl BigInt {
    pub const MAX_BITS: u64 = 1 << 30;

    /// A number whose digits start as `capacity` zeros, and are written by `fill`.
    #[inline]
    fn allocate(vm: &Vm, negative: bool, capacity: usize, fill: impl FnOnce(&mut [u64])) -> BigInt {
        let cell = vm.heap.allocate(Header::new(0, Kind::BigInt as u8, 0, Scan::NOTHING), 16 + 8 * capacity);
        // SAFETY: the cell is fresh, and has room for the count and the digits.
        let (count, digits) = unsafe {
            let words = cell.as_ptr::<u64>();
            (&mut *words.add(1), std::slice::from_raw_parts_mut(words.add(2), capacity))
        };
        fill(digits);
        *count = digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last as u64 + 1);
        cell.set_flags((negative && *count > 0).into());
        BigInt(cell)
    }

    /// [`BigInt::allocate`], within the limit on size. `capacity` is at most one digit too many.
    #[inline]
    fn build(vm: &mut Vm, negative: bool, capacity: usize, fill: impl FnOnce(&mut [u64])) -> JsResult<BigInt> {
        const MAX_DIGITS: usize = (BigInt::MAX_BITS / 64) as usize;
        let built = (capacity <= MAX_DIGITS + 1).then(|| BigInt::allocate(vm, negative, capacity, fill));
        built.filter(|built| built.digits().len() <= MAX_DIGITS).ok_or_else(|| BigInt::too_big(vm))
    }

    pub fn new(vm: &mut Vm, value: &num_bigint::BigInt) -> JsResult<BigInt> {
        let digits = value.iter_u64_digits();
        BigInt::build(vm, value.sign() == Sign::Minus, digits.len(), |out| {
            out.iter_mut().zip(digits).for_each(|(out, digit)| *out = digit);
        })
    }

    fn from_magnitude(vm: &mut Vm, is_negative: bool, magnitude: BigUint) -> JsResult<BigInt> {
        BigInt::new(
            vm,
            &num_bigint::BigInt::from_biguint(if is_negative { Sign::Minus } else { Sign::Plus }, magnitude),
        )
    }

    pub fn too_big(vm: &mut Vm) -> Throw {
        vm.range_error("Maximum BigInt size exceeded")
    }

    #[inline]
    pub fn from_i128(vm: &Vm, value: i128) -> BigInt {
        let magnitude = value.unsigned_abs();
        let digits = [magnitude as u64, (magnitude >> 64) as u64];
        BigInt::allocate(vm, value < 0, digits.len(), |out| out.copy_from_slice(&digits))
    }

    #[inline]
    pub fn is_negative(self) -> bool {
        self.0.flags() != 0
    }

    /// The magnitude, with no leading zero digit.
    #[inline]
    pub fn digits<'a>(self) -> &'a [u64] {
        let words = self.0.as_ptr::<u64>();
        // SAFETY: the count is followed by that many digits.
        unsafe { std::slice::from_raw_parts(words.add(2), *words.add(1) as usize) }
    }

    /// The length of the magnitude.
    pub fn bits(self) -> u64 {
        self.digits().last().map_or(0, |top| 64 * self.digits().len() as u64 - u64::from(top.leading_zeros()))
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.digits().is_empty()
    }

    pub fn equals(self, other: BigInt) -> bool {
        self.is_negative() == other.is_negative() && self.digits() == other.digits()
    }

    #[inline]
    pub fn to_i128(self) -> Option<i128> {
        let magnitude = match *self.digits() {
            [] => 0,
            [low] => i128::from(low),
            [low, high] => i128::try_from(u128::from(high) << 64 | u128::from(low)).ok()?,
            _ => return None,
        };
        Some(if self.is_negative() { -magnitude } else { magnitude })
    }

    /// The value modulo 2^64.
    pub fn low_bits(self) -> u64 {
        let low = self.digits().first().copied().unwrap_or(0);
        if self.is_negative() { low.wrapping_neg() } else { low }
    }

    pub fn to_big(self) -> num_bigint::BigInt {
        let digits = self.digits();
        // SAFETY: on a little-endian machine, each 64-bit digit is two 32-bit ones.
        let halves = unsafe { std::slice::from_raw_parts(digits.as_ptr().cast::<u32>(), 2 * digits.len()) };
        let sign = if self.is_negative() { Sign::Minus } else { Sign::Plus };
        num_bigint::BigInt::from_biguint(sign, BigUint::from_slice(halves))
    }

    pub fn to_js_string(self, vm: &mut Vm, radix: u32) -> JsResult<JsString> {
        if let Some(small) = self.to_i128().filter(|_| radix == 10) {
            return Ok(JsString::from_str(vm, itoa::Buffer::new().format(small)));
        }
        let big = self.to_big();
        if big.bits() / u64::from(radix.ilog2()) >= JsString::MAX_LENGTH as u64 {
            return Err(vm.string_too_long());
        }
        vm.check_room((big.bits() / u64::from(radix.ilog2())) as usize)?;
        let mut text = String::from(if self.is_negative() { "-" } else { "" });
        long::write(vm, &mut text, big.magnitude(), radix, 0)?;
        Ok(JsString::from_str(vm, &text))
    }
}
