//! `Math`. Its pure functions are in the VM, where the compilers find them too.
//!
//! <https://tc39.es/ecma262/#sec-math-object>

mod sum;

use std::f64::consts;

use smallvec::SmallVec;
use tierup_vm::ops::{self, math};
use tierup_vm::{Call, Intrinsic, JsResult, Member, Value, Vm};

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Math", &MATH)];

macro_rules! unary {
    ($name:ident) => {
        Member::method(stringify!($name), 1, |vm, call| Ok(math::$name(call.arg(0).to_number(vm)?).into()))
    };
}

/// A function that leaves integers as they are.
macro_rules! rounding {
    ($name:ident) => {
        Member::method(stringify!($name), 1, |vm, call| match call.arg(0) {
            integer if integer.is_int32() => Ok(integer),
            other => Ok(math::$name(other.to_number(vm)?).into()),
        })
    };
}

static MATH: Intrinsic = Intrinsic::object(
    "Math",
    &[
        unary!(abs),
        unary!(acos),
        unary!(acosh),
        unary!(asin),
        unary!(asinh),
        unary!(atan),
        unary!(atanh),
        Member::method("atan2", 2, |vm, call| {
            Ok(math::atan2(call.arg(0).to_number(vm)?, call.arg(1).to_number(vm)?).into())
        }),
        rounding!(ceil),
        unary!(cbrt),
        unary!(expm1),
        Member::method("clz32", 1, |vm, call| Ok(call.arg(0).to_uint32(vm)?.leading_zeros().into())),
        unary!(cos),
        unary!(cosh),
        unary!(exp),
        rounding!(floor),
        unary!(fround),
        Member::method("hypot", 2, hypot),
        Member::method("imul", 2, |vm, call| {
            Ok(call.arg(0).to_int32(vm)?.wrapping_mul(call.arg(1).to_int32(vm)?).into())
        }),
        unary!(log),
        unary!(log1p),
        unary!(log2),
        unary!(log10),
        Member::method("max", 2, extreme::<true>),
        Member::method("min", 2, extreme::<false>),
        Member::method("pow", 2, |vm, call| {
            Ok(ops::power(call.arg(0).to_number(vm)?, call.arg(1).to_number(vm)?).into())
        }),
        Member::method("random", 0, |vm, _| Ok(Value::double(vm.random()))),
        rounding!(round),
        unary!(sign),
        unary!(sin),
        unary!(sinh),
        unary!(sqrt),
        unary!(tan),
        unary!(tanh),
        rounding!(trunc),
        Member::number("E", consts::E),
        Member::number("LN10", consts::LN_10),
        Member::number("LN2", consts::LN_2),
        Member::number("LOG10E", consts::LOG10_E),
        Member::number("LOG2E", consts::LOG2_E),
        Member::number("PI", consts::PI),
        Member::number("SQRT1_2", consts::FRAC_1_SQRT_2),
        Member::number("SQRT2", consts::SQRT_2),
        unary!(f16round),
        Member::method("sumPrecise", 1, sum::sum_precise),
        Member::to_string_tag("Math"),
    ],
);

fn extreme<const MAX: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if let [a, b] = call.args
        && let (Some(a), Some(b)) = (a.as_int32(), b.as_int32())
    {
        return Ok(Value::int32(if MAX { a.max(b) } else { a.min(b) }));
    }

    let mut best = if MAX { f64::NEG_INFINITY } else { f64::INFINITY };
    for argument in call.args {
        let number = argument.to_number(vm)?;
        // The total order puts -0 below +0.
        if number.is_nan() || !best.is_nan() && number.total_cmp(&best).is_gt() == MAX {
            best = number;
        }
    }
    Ok(best.into())
}

fn hypot(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let numbers = call.args.iter().map(|argument| argument.to_number(vm)).collect::<JsResult<SmallVec<[f64; 4]>>>()?;
    let largest = numbers.iter().fold(0.0, |largest, number| number.abs().max(largest));
    if largest.is_infinite() {
        return Ok(largest.into());
    }
    // Scaling avoids overflow, and compensation keeps the error from growing with the count.
    let scale = if largest == 0.0 { 1.0 } else { largest };
    let (mut sum, mut lost) = (0.0, 0.0);
    for number in numbers {
        let term = (number / scale) * (number / scale) - lost;
        let next: f64 = sum + term;
        (sum, lost) = (next, (next - sum) - term);
    }
    Ok((sum.sqrt() * scale).into())
}
