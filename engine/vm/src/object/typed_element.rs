//! The elements of typed arrays: how each kind stores a value in memory.

use crate::ops::{math, to_int32};
use crate::{BigInt, JsResult, Kind, Value, Vm};

impl Kind {
    /// The base-2 logarithm of the size of a typed array's element.
    #[inline]
    pub const fn element_shift(self) -> u8 {
        match self {
            Kind::Int16Array | Kind::Uint16Array | Kind::Float16Array => 1,
            Kind::Int32Array | Kind::Uint32Array | Kind::Float32Array => 2,
            Kind::Float64Array | Kind::BigInt64Array | Kind::BigUint64Array => 3,
            _ => 0,
        }
    }

    #[inline]
    pub const fn holds_bigints(self) -> bool {
        matches!(self, Kind::BigInt64Array | Kind::BigUint64Array)
    }

    /// Converts a value to the type that elements of this kind take: a number or a big integer.
    #[inline]
    pub fn to_element(self, vm: &mut Vm, value: Value) -> JsResult<Value> {
        match self.holds_bigints() {
            true => Ok(value.to_bigint(vm)?.into()),
            false if value.is_number() => Ok(value),
            false => Ok(value.to_number(vm)?.into()),
        }
    }

    /// The value of an element with the given bits.
    #[inline(always)]
    pub fn decode(self, vm: &Vm, bits: u64) -> Value {
        // SAFETY: a word holds any element, at its start on a little-endian machine.
        unsafe { self.read_number((&raw const bits).cast(), 0) }.unwrap_or_else(|| match self {
            Kind::BigInt64Array => BigInt::from_i128(vm, (bits as i64).into()).into(),
            _ => BigInt::from_i128(vm, bits.into()).into(),
        })
    }

    /// The bits that a result of [`Kind::to_element`] is stored as.
    #[inline(always)]
    pub fn encode(self, element: Value) -> u64 {
        let mut bits = 0_u64;
        // SAFETY: as in `decode`.
        unsafe { self.write_element((&raw mut bits).cast(), 0, element) };
        bits
    }

    /// An element, unless it is a big integer.
    ///
    /// # Safety
    /// `data` points at more than `index` elements of this kind.
    #[inline(always)]
    pub unsafe fn read_number(self, data: *const u8, index: usize) -> Option<Value> {
        macro_rules! read {
            ($element:ty) => {
                // SAFETY: the caller's promise.
                unsafe { data.cast::<$element>().add(index).read_unaligned() }
            };
        }
        let float = |number: f64| if number.is_nan() { Value::NAN } else { Value::double(number) };
        Some(match self {
            Kind::Int8Array => Value::int32(read!(i8).into()),
            Kind::Uint8Array | Kind::Uint8ClampedArray => Value::int32(read!(u8).into()),
            Kind::Int16Array => Value::int32(read!(i16).into()),
            Kind::Uint16Array => Value::int32(read!(u16).into()),
            Kind::Int32Array => Value::int32(read!(i32)),
            Kind::Uint32Array => read!(u32).into(),
            Kind::Float32Array => float(read!(f32).into()),
            Kind::Float64Array => float(read!(f64)),
            Kind::Float16Array => float(math::from_float16(read!(half::f16))),
            _ => return None,
        })
    }

    /// Stores a value, if it is of the type that the elements take, and says whether it was.
    ///
    /// # Safety
    /// `data` points at more than `index` elements of this kind.
    #[inline(always)]
    pub unsafe fn write_element(self, data: *mut u8, index: usize, value: Value) -> bool {
        macro_rules! write_as {
            ($element:ty, $value:expr) => {{
                let element: $element = $value;
                // SAFETY: the caller's promise.
                unsafe { data.cast::<$element>().add(index).write_unaligned(element) }
            }};
        }
        let Some(number) = value.as_number() else {
            let bigint = value.as_bigint().filter(|_| self.holds_bigints());
            return bigint.map(|bigint| write_as!(u64, bigint.low_bits())).is_some();
        };
        let int = || value.as_int32().unwrap_or_else(|| to_int32(number));
        // Adding 2^52 rounds to the nearest integer, ties to even, and leaves it in the low bits.
        let clamped = || if number > 0.0 { (number.min(255.0) + 4_503_599_627_370_496.0).to_bits() as u8 } else { 0 };
        match self {
            Kind::Int8Array | Kind::Uint8Array => write_as!(u8, int() as u8),
            Kind::Int16Array | Kind::Uint16Array => write_as!(u16, int() as u16),
            Kind::Int32Array | Kind::Uint32Array => write_as!(i32, int()),
            Kind::Uint8ClampedArray => write_as!(u8, clamped()),
            Kind::Float32Array => write_as!(f32, number as f32),
            Kind::Float64Array => write_as!(f64, number),
            Kind::Float16Array => write_as!(half::f16, math::to_float16(number)),
            _ => return false,
        }
        true
    }
}
