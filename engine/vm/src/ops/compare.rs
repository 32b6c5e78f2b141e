//! Equality, ordering, and tests of type.

use std::cmp::Ordering;

use num_traits::FromPrimitive;
use tierup_bytecode::{Comparison, TypeTest};

use super::{Hint, string_to_bigint};
use crate::{JsResult, Kind, Value, Vm, key};

#[inline]
pub fn strict_equals(lhs: Value, rhs: Value) -> bool {
    if lhs.is_number() {
        return lhs.as_number() == rhs.as_number();
    }
    lhs == rhs
        || match (lhs.as_cell(), rhs.as_cell()) {
            (Some(left), Some(right)) if left.kind() == right.kind() => match Kind::of(left) {
                Kind::String => crate::JsString(left).equals(crate::JsString(right)),
                Kind::BigInt => crate::BigInt(left).equals(crate::BigInt(right)),
                _ => false,
            },
            _ => false,
        }
}

#[inline]
pub fn same_value_zero(lhs: Value, rhs: Value) -> bool {
    let is_nan = |value: Value| value.as_number().is_some_and(f64::is_nan);
    strict_equals(lhs, rhs) || is_nan(lhs) && is_nan(rhs)
}

pub fn same_value(lhs: Value, rhs: Value) -> bool {
    let is_negative_zero = |value: Value| value == Value::double(-0.0);
    same_value_zero(lhs, rhs) && is_negative_zero(lhs) == is_negative_zero(rhs)
}

/// <https://tc39.es/ecma262/#sec-islooselyequal>
pub fn loose_equals(vm: &mut Vm, lhs: Value, rhs: Value) -> JsResult<bool> {
    if lhs.is_nullish() || rhs.is_nullish() {
        return Ok(lhs.is_nullish() && rhs.is_nullish());
    }
    if lhs.is_object() && rhs.is_object() {
        return Ok(lhs == rhs);
    }
    let (lhs, rhs) = (lhs.to_primitive(vm, Hint::Default)?, rhs.to_primitive(vm, Hint::Default)?);
    let is_unordered = |value: Value| value.is_nullish() || value.as_symbol().is_some();
    if is_unordered(lhs) || is_unordered(rhs) || lhs.is_string() && rhs.is_string() {
        return Ok(strict_equals(lhs, rhs));
    }
    Ok(order_primitives(vm, lhs, rhs)? == Some(Ordering::Equal))
}

/// <https://tc39.es/ecma262/#sec-islessthan>, after the conversion to primitives.
fn order_primitives(vm: &mut Vm, lhs: Value, rhs: Value) -> JsResult<Option<Ordering>> {
    if let (Some(lhs), Some(rhs)) = (lhs.as_string(), rhs.as_string()) {
        return Ok(Some(lhs.chars().compare(rhs.chars())));
    }
    match (lhs.as_bigint(), rhs.as_bigint()) {
        (None, None) => Ok(lhs.to_number(vm)?.partial_cmp(&rhs.to_number(vm)?)),
        (None, Some(_)) => Ok(order_primitives(vm, rhs, lhs)?.map(Ordering::reverse)),
        (Some(lhs), Some(rhs)) => Ok(Some(lhs.compare(rhs))),
        (Some(lhs), None) => {
            if let Some(string) = rhs.as_string() {
                return Ok(string_to_bigint(vm, string.chars())?.map(|rhs| lhs.to_big().cmp(&rhs)));
            }
            let number = rhs.to_number(vm)?;
            Ok(match num_bigint::BigInt::from_f64(number.floor()) {
                Some(floor) => Some(lhs.to_big().cmp(&floor).then(if number.fract() == 0.0 {
                    Ordering::Equal
                } else {
                    Ordering::Less
                })),
                None => 0.0.partial_cmp(&number),
            })
        }
    }
}

pub fn compare(vm: &mut Vm, op: Comparison, lhs: Value, rhs: Value) -> JsResult<bool> {
    let accepts = match op {
        Comparison::StrictEqual => return Ok(strict_equals(lhs, rhs)),
        Comparison::Equal => return loose_equals(vm, lhs, rhs),
        Comparison::Less => Ordering::is_lt,
        Comparison::LessEqual => Ordering::is_le,
        Comparison::Greater => Ordering::is_gt,
        Comparison::GreaterEqual => Ordering::is_ge,
    };
    let (lhs, rhs) = (lhs.to_primitive(vm, Hint::Number)?, rhs.to_primitive(vm, Hint::Number)?);
    Ok(order_primitives(vm, lhs, rhs)?.is_some_and(accepts))
}

#[inline(always)]
pub fn has_type(value: Value, test: TypeTest) -> bool {
    match test {
        TypeTest::Undefined => value.is_undefined(),
        TypeTest::Boolean => value.as_bool().is_some(),
        TypeTest::Number => value.is_number(),
        TypeTest::String => value.is_string(),
        TypeTest::Symbol => value.as_symbol().is_some(),
        TypeTest::BigInt => value.as_bigint().is_some(),
        TypeTest::Function => value.is_callable(),
        TypeTest::Object => value.is_null() || value.is_object() && !value.is_callable(),
        TypeTest::AnyObject => value.is_object(),
        TypeTest::Int32 => value.is_int32(),
    }
}

/// `typeof`
pub fn type_of(vm: &Vm, value: Value) -> Value {
    let name = match value.kind() {
        Some(Kind::String) => key!(vm, "string"),
        Some(Kind::Symbol) => key!(vm, "symbol"),
        Some(Kind::BigInt) => key!(vm, "bigint"),
        Some(kind) if kind.is_callable() => key!(vm, "function"),
        None if value.is_number() => key!(vm, "number"),
        None if value.is_undefined() => key!(vm, "undefined"),
        None if !value.is_null() => key!(vm, "boolean"),
        _ => key!(vm, "object"),
    };
    name.raw()
}

/// <https://tc39.es/ecma262/#sec-instanceofoperator>
pub fn instance_of(vm: &mut Vm, value: Value, target: Value) -> JsResult<bool> {
    let method = if target.is_object() { target.get(vm, key!(vm, "@@hasInstance"))? } else { Value::UNDEFINED };
    instance_of_with(vm, value, target, method)
}

/// `instanceof`, once the target's `Symbol.hasInstance` has been read.
#[inline]
pub fn instance_of_with(vm: &mut Vm, value: Value, target: Value, method: Value) -> JsResult<bool> {
    let is_default =
        method.as_object().is_some_and(|method| method.builtin_name() == Some(("Function.prototype", "@@hasInstance")));
    if is_default || method.is_nullish() && target.is_callable() {
        ordinary_has_instance(vm, target, value)
    } else if method.is_nullish() {
        Err(vm.type_error("Right-hand side of 'instanceof' is not callable"))
    } else {
        Ok(vm.call(method, target, &[value])?.to_boolean())
    }
}

/// <https://tc39.es/ecma262/#sec-ordinaryhasinstance>
#[inline]
pub fn ordinary_has_instance(vm: &mut Vm, constructor: Value, value: Value) -> JsResult<bool> {
    let Some(function) = constructor.as_object().filter(|object| object.kind().is_callable()) else { return Ok(false) };
    if function.kind() == Kind::BoundFunction {
        vm.check_stack()?;
        return instance_of(vm, value, function.bound_target().into());
    }
    let Some(mut object) = value.as_object() else { return Ok(false) };
    let known = constructor.as_function().and_then(|function| function.constructor_prototype());
    let prototype = known.map_or_else(|| function.get(vm, key!(vm, "prototype")), Ok)?;
    let prototype = prototype
        .as_object()
        .ok_or_else(|| vm.type_error(format!("Function has non-object prototype '{prototype}' in instanceof check")))?;
    while let Some(next) = object.get_prototype_of(vm)? {
        if next == prototype {
            return Ok(true);
        }
        object = next;
    }
    Ok(false)
}
