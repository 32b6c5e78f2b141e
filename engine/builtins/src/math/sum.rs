//! `Math.sumPrecise`: doubles are added exactly, as integer multiples of 2^-1074, and rounded once at the end.
//!
//! <https://tc39.es/ecma262/#sec-math.sumprecise>

use num_bigint::{BigInt, Sign};
use num_traits::{ToPrimitive, Zero};
use tierup_vm::ops::IteratorRecord;
use tierup_vm::{Call, JsResult, Value, Vm};

const LIMB_BITS: u64 = 16;
const FRACTION_BITS: u64 = 52;

/// Each limb takes terms of under 69 bits, so 2^53 of them fit without a carry.
struct ExactSum {
    limbs: [i128; 128],
}

impl ExactSum {
    fn add(&mut self, number: f64) {
        let bits = number.abs().to_bits();
        let exponent = (bits >> FRACTION_BITS).saturating_sub(1);
        let term = i128::from(bits - (exponent << FRACTION_BITS)) << (exponent % LIMB_BITS);
        self.limbs[(exponent / LIMB_BITS) as usize] += if number < 0.0 { -term } else { term };
    }

    fn round(&self) -> f64 {
        let (sign, total) = self.limbs.iter().rfold(BigInt::zero(), |sum, limb| (sum << LIMB_BITS) + limb).into_parts();
        let exponent = total.bits().saturating_sub(FRACTION_BITS + 1);
        let mantissa = (&total >> exponent).to_u64().expect("it has 53 bits");
        let rounds_up = exponent > 0
            && total.bit(exponent - 1)
            && (mantissa % 2 == 1 || total.trailing_zeros() != Some(exponent - 1));
        let bits = (exponent << FRACTION_BITS) + mantissa + u64::from(rounds_up);
        let magnitude = f64::from_bits(bits.min(f64::INFINITY.to_bits()));
        if sign == Sign::Minus { -magnitude } else { magnitude }
    }
}

pub(super) fn sum_precise(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let mut exact = ExactSum { limbs: [0; 128] };
    // The plain sum of the zeros, infinities and NaNs, with +0 standing for every other number.
    let mut special = -0.0_f64;
    IteratorRecord::open(vm, call.arg(0))?.for_each(vm, |vm, value| {
        let number = value.as_number().ok_or_else(|| vm.type_error(format!("{value} is not a number")))?;
        if number.is_finite() && number != 0.0 {
            exact.add(number);
            special += 0.0;
        } else {
            special += number;
        }
        Ok(())
    })?;
    Ok(if special.to_bits() == 0 { exact.round() } else { special }.into())
}
