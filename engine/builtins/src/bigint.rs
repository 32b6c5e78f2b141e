//! `BigInt`. Its operators are in the VM.
//!
//! <https://tc39.es/ecma262/#sec-bigint-objects>

use num_traits::FromPrimitive;
use tierup_vm::ops::Hint;
use tierup_vm::{BigInt, Call, Intrinsic, JsResult, JsString, Kind, Member, Value, Vm};

use crate::number::format::group_thousands;
use crate::number::{is_integer, to_radix};

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("BigInt", &CONSTRUCTOR)];

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "BigInt",
    1,
    convert,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("asUintN", 2, wrap::<false>),
        Member::method("asIntN", 2, wrap::<true>),
    ],
);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "BigInt.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("toLocaleString", 0, to_locale_string),
        Member::method("toString", 0, to_string),
        Member::method("valueOf", 0, |vm, call| Ok(this_bigint(vm, call)?.into())),
        Member::to_string_tag("BigInt"),
    ],
);

fn convert(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if call.new_target.is_some() {
        return Err(vm.type_error("BigInt is not a constructor"));
    }
    if let Some(integer) = call.arg(0).as_int32() {
        return Ok(BigInt::from_i128(vm, integer.into()).into());
    }

    let primitive = call.arg(0).to_primitive(vm, Hint::Number)?;
    let Some(number) = primitive.as_number() else { return Ok(primitive.to_bigint(vm)?.into()) };
    match num_bigint::BigInt::from_f64(number).filter(|_| is_integer(number)) {
        Some(integer) => Ok(BigInt::new(vm, &integer)?.into()),
        None => Err(vm.range_error(format!(
            "The number {primitive} cannot be converted to a BigInt because it is not an integer"
        ))),
    }
}

fn wrap<const SIGNED: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let bits = call.arg(0).to_index(vm, "number of bits")?;
    let value = call.arg(1).to_bigint(vm)?;
    if let 1..=64 = bits {
        let spare = 64 - bits;
        let high = value.low_bits() << spare;
        let wrapped = if SIGNED { (high as i64 >> spare).into() } else { (high >> spare).into() };
        return Ok(BigInt::from_i128(vm, wrapped).into());
    }

    let big = value.to_big();
    if big.bits() < bits && (SIGNED || !value.is_negative()) {
        return Ok(value.into());
    }
    if bits > BigInt::MAX_BITS {
        return Err(BigInt::too_big(vm));
    }
    vm.check_room(bits as usize / 8)?;
    let modulus = num_bigint::BigInt::from(1) << bits;
    let low: num_bigint::BigInt = big & (&modulus - 1);
    let wrapped = if SIGNED && bits > 0 && low.bit(bits - 1) { low - modulus } else { low };
    Ok(BigInt::new(vm, &wrapped)?.into())
}

fn this_bigint(vm: &mut Vm, call: &Call<'_>) -> JsResult<BigInt> {
    let value = call.this.as_kind(Kind::BigIntObject).map_or(call.this, |wrapper| wrapper.field(0));
    value.as_bigint().ok_or_else(|| call.wrong_receiver(vm))
}

fn to_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let value = this_bigint(vm, call)?;
    let radix = to_radix(vm, call.arg(0))?;
    Ok(value.to_js_string(vm, radix)?.into())
}

fn to_locale_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let value = this_bigint(vm, call)?;
    let sign = if value.is_negative() { "-" } else { "" };
    let digits = group_thousands(value.to_js_string(vm, 10)?.to_string().trim_start_matches('-'));
    Ok(JsString::from_str(vm, &format!("{sign}{digits}")).into())
}
