//! Big integers: a sign and 64-bit digits, in a cell that needs no dropping.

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

    #[inline]
    fn from_digits(vm: &Vm, negative: bool, digits: impl ExactSizeIterator<Item = u64>) -> BigInt {
        let header = Header::new(0, Kind::BigInt as u8, negative.into(), Scan::NOTHING);
        let cell = vm.heap.allocate(header, 16 + 8 * digits.len());
        for (index, word) in std::iter::once(digits.len() as u64).chain(digits).enumerate() {
            // SAFETY: the cell has room for the count and the digits.
            unsafe { cell.as_ptr::<u64>().add(1 + index).write(word) };
        }
        BigInt(cell)
    }

    pub fn new(vm: &mut Vm, value: &num_bigint::BigInt) -> JsResult<BigInt> {
        if value.bits() > Self::MAX_BITS {
            return Err(BigInt::too_big(vm));
        }
        Ok(BigInt::from_digits(vm, value.sign() == Sign::Minus, value.iter_u64_digits()))
    }

    pub fn too_big(vm: &mut Vm) -> Throw {
        vm.range_error("Maximum BigInt size exceeded")
    }

    #[inline]
    pub fn from_i128(vm: &Vm, value: i128) -> BigInt {
        let magnitude = value.unsigned_abs();
        let count = (128 - magnitude.leading_zeros()).div_ceil(64) as usize;
        BigInt::from_digits(vm, value < 0, [magnitude as u64, (magnitude >> 64) as u64].into_iter().take(count))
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
        Ok(JsString::from_str(vm, &big.to_str_radix(radix)))
    }
}
