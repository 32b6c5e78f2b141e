//! Arithmetic and bitwise operators, on numbers and big integers.

use tierup_bytecode::BinaryOp;

use super::{Hint, power, remainder, to_int32};
use crate::{BigInt, JsResult, Value, Vm};

/// The result, if it is an int32.
#[inline(always)]
pub fn int32_binary(op: BinaryOp, lhs: i32, rhs: i32) -> Option<i32> {
    match op {
        BinaryOp::Add => lhs.checked_add(rhs),
        BinaryOp::Sub => lhs.checked_sub(rhs),
        BinaryOp::Mul => lhs.checked_mul(rhs).filter(|&product| product != 0 || (lhs | rhs) >= 0),
        BinaryOp::Div => lhs.checked_div(rhs).filter(|&quotient| quotient * rhs == lhs && (lhs != 0 || rhs > 0)),
        BinaryOp::Rem => lhs.checked_rem(rhs).filter(|&rest| rest != 0 || lhs >= 0),
        BinaryOp::Pow => lhs.checked_pow(u32::try_from(rhs).ok()?),
        BinaryOp::BitAnd => Some(lhs & rhs),
        BinaryOp::BitOr => Some(lhs | rhs),
        BinaryOp::BitXor => Some(lhs ^ rhs),
        BinaryOp::Shl => Some(lhs.wrapping_shl(rhs as u32)),
        BinaryOp::Sar => Some(lhs.wrapping_shr(rhs as u32)),
        BinaryOp::Shr => i32::try_from((lhs as u32).wrapping_shr(rhs as u32)).ok(),
    }
}

#[inline(always)]
pub fn number_binary(op: BinaryOp, lhs: f64, rhs: f64) -> Value {
    match op {
        BinaryOp::Add => Value::double(lhs + rhs),
        BinaryOp::Sub => Value::double(lhs - rhs),
        BinaryOp::Mul => Value::double(lhs * rhs),
        BinaryOp::Div => Value::double(lhs / rhs),
        BinaryOp::Rem => Value::number(remainder(lhs, rhs)),
        BinaryOp::Pow => Value::number(power(lhs, rhs)),
        BinaryOp::Shr => (to_int32(lhs) as u32).wrapping_shr(to_int32(rhs) as u32).into(),
        bitwise => Value::int32(int32_binary(bitwise, to_int32(lhs), to_int32(rhs)).unwrap_or(0)),
    }
}

/// `+`
#[inline]
pub fn add(vm: &mut Vm, lhs: Value, rhs: Value) -> JsResult<Value> {
    if let (Some(lhs), Some(rhs)) = (lhs.as_string(), rhs.as_string()) {
        return Ok(lhs.concat(vm, rhs)?.into());
    }
    let (lhs, rhs) = (lhs.to_primitive(vm, Hint::Default)?, rhs.to_primitive(vm, Hint::Default)?);
    if lhs.is_string() || rhs.is_string() {
        let (lhs, rhs) = (lhs.to_js_string(vm)?, rhs.to_js_string(vm)?);
        return Ok(lhs.concat(vm, rhs)?.into());
    }
    numeric_binary(vm, BinaryOp::Add, lhs, rhs)
}

#[inline]
pub fn binary(vm: &mut Vm, op: BinaryOp, lhs: Value, rhs: Value) -> JsResult<Value> {
    if op == BinaryOp::Add { add(vm, lhs, rhs) } else { numeric_binary(vm, op, lhs, rhs) }
}

fn numeric_binary(vm: &mut Vm, op: BinaryOp, lhs: Value, rhs: Value) -> JsResult<Value> {
    let (lhs, rhs) = (lhs.to_numeric(vm)?, rhs.to_numeric(vm)?);
    if let Some(result) = lhs.as_int32().zip(rhs.as_int32()).and_then(|(lhs, rhs)| int32_binary(op, lhs, rhs)) {
        return Ok(Value::int32(result));
    }
    match (lhs.as_number().zip(rhs.as_number()), lhs.as_bigint().zip(rhs.as_bigint())) {
        (Some((lhs, rhs)), _) => Ok(number_binary(op, lhs, rhs)),
        (_, Some((lhs, rhs))) => Ok(BigInt::binary(vm, op, lhs, rhs)?.into()),
        _ => Err(vm.type_error("Cannot mix BigInt and other types, use explicit conversions")),
    }
}

/// Applies an operator to a value and a constant of the value's own numeric type.
fn with_constant(vm: &mut Vm, op: BinaryOp, value: Value, constant: i32) -> JsResult<Value> {
    let value = value.to_numeric(vm)?;
    let constant = if value.is_number() { constant.into() } else { BigInt::from_i128(vm, constant.into()).into() };
    numeric_binary(vm, op, value, constant)
}

/// `++` and `--`
pub fn step(vm: &mut Vm, value: Value, by: i32) -> JsResult<Value> {
    with_constant(vm, BinaryOp::Add, value, by)
}

pub fn negate(vm: &mut Vm, value: Value) -> JsResult<Value> {
    with_constant(vm, BinaryOp::Mul, value, -1)
}

pub fn bit_not(vm: &mut Vm, value: Value) -> JsResult<Value> {
    with_constant(vm, BinaryOp::BitXor, value, -1)
}
