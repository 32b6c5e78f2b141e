//! `Number`.
//!
//! <https://tc39.es/ecma262/#sec-number-objects>

pub(crate) mod format;

use std::ops::RangeInclusive;

use num_traits::ToPrimitive;
use tierup_vm::{Call, Intrinsic, JsResult, JsString, Kind, Member, Value, Vm};

use crate::global::{PARSE_FLOAT, PARSE_INT};

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Number", &CONSTRUCTOR)];

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Number",
    1,
    construct,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("isFinite", 1, |_, call| test(call, f64::is_finite)),
        Member::method("isInteger", 1, |_, call| test(call, is_integer)),
        Member::method("isNaN", 1, |_, call| test(call, f64::is_nan)),
        Member::method("isSafeInteger", 1, |_, call| test(call, |x| is_integer(x) && x.abs() <= MAX_SAFE_INTEGER)),
        Member::intrinsic("parseFloat", &PARSE_FLOAT),
        Member::intrinsic("parseInt", &PARSE_INT),
        Member::number("MAX_VALUE", f64::MAX),
        Member::number("MIN_VALUE", f64::from_bits(1)),
        Member::number("NaN", f64::NAN),
        Member::number("NEGATIVE_INFINITY", f64::NEG_INFINITY),
        Member::number("POSITIVE_INFINITY", f64::INFINITY),
        Member::number("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER),
        Member::number("MIN_SAFE_INTEGER", -MAX_SAFE_INTEGER),
        Member::number("EPSILON", f64::EPSILON),
    ],
);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "Number.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("toExponential", 1, to_exponential),
        Member::method("toFixed", 1, to_fixed),
        Member::method("toPrecision", 1, to_precision),
        Member::method("toString", 1, to_string),
        Member::method("valueOf", 0, |vm, call| Ok(this_number(vm, call)?.into())),
        Member::method("toLocaleString", 0, |vm, call| {
            let text = format::locale(this_number(vm, call)?);
            Ok(JsString::from_str(vm, &text).into())
        }),
    ],
)
.of_kind(Kind::NumberObject)
.then(|_, prototype| prototype.set_field(0, 0));

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let numeric = call.args.first().map_or(Ok(Value::int32(0)), |value| value.to_numeric(vm))?;
    let number = numeric.as_bigint().map_or(numeric, |bigint| match bigint.to_i128().map(i64::try_from) {
        Some(Ok(small)) => small.into(),
        _ => bigint.to_big().to_f64().unwrap_or(f64::NAN).into(),
    });
    if call.new_target.is_none() {
        return Ok(number);
    }
    Ok(vm.create_from_constructor(call.new_target, &PROTOTYPE, Kind::NumberObject, &[number])?.into())
}

pub(crate) fn is_integer(number: f64) -> bool {
    number.fract() == 0.0
}

fn test(call: &Call<'_>, predicate: impl FnOnce(f64) -> bool) -> JsResult<Value> {
    Ok(call.arg(0).as_number().is_some_and(predicate).into())
}

fn this_number(vm: &mut Vm, call: &Call<'_>) -> JsResult<f64> {
    let value = call.this.as_kind(Kind::NumberObject).map_or(call.this, |wrapper| wrapper.field(0));
    value.as_number().ok_or_else(|| call.wrong_receiver(vm))
}

fn within(vm: &mut Vm, integer: f64, range: RangeInclusive<u8>, what: &str) -> JsResult<u8> {
    let (least, most) = range.into_inner();
    if (f64::from(least)..=f64::from(most)).contains(&integer) {
        Ok(integer as u8)
    } else {
        Err(vm.range_error(format!("{what} argument must be between {least} and {most}")))
    }
}

/// The argument of a number's or a big integer's `toString`.
pub(crate) fn to_radix(vm: &mut Vm, radix: Value) -> JsResult<u32> {
    let radix = if radix.is_undefined() { 10.0 } else { radix.to_integer_or_infinity(vm)? };
    within(vm, radix, 2..=36, "toString() radix").map(u32::from)
}

fn to_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let number = this_number(vm, call)?;
    Ok(match to_radix(vm, call.arg(0))? {
        radix if radix == 10 || !number.is_finite() => vm.number_to_string(number),
        radix if f64::from(number as u32) == number => format::integer_in_radix(vm, number as u64, radix),
        radix => format::in_radix(number, radix).finish(vm),
    }
    .into())
}

fn to_fixed(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let number = this_number(vm, call)?;
    let places = call.arg(0).to_integer_or_infinity(vm)?;
    let places = within(vm, places, 0..=100, "toFixed() digits")?;
    Ok(JsString::from_str(vm, ryu_js::Buffer::new().format_to_fixed(number, places)).into())
}

fn to_exponential(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let number = this_number(vm, call)?;
    let places = call.arg(0).to_integer_or_infinity(vm)?;
    if !number.is_finite() {
        return Ok(vm.number_to_string(number).into());
    }
    let places = usize::from(within(vm, places, 0..=100, "toExponential()")?);
    let count = (!call.arg(0).is_undefined()).then_some(places + 1);
    Ok(format::Decimal::new(number, count).exponential().finish(vm).into())
}

fn to_precision(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let number = this_number(vm, call)?;
    let precision = call.arg(0).to_integer_or_infinity(vm)?;
    if call.arg(0).is_undefined() || !number.is_finite() {
        return Ok(vm.number_to_string(number).into());
    }
    let precision = within(vm, precision, 1..=100, "toPrecision()")?;
    Ok(format::Decimal::new(number, Some(precision.into())).general().finish(vm).into())
}
