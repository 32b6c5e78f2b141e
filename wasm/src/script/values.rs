//! The values that scripts pass, and the patterns they expect back.

use wast::core::{NanPattern, V128Const, V128Pattern, WastArgCore, WastRetCore};
use wast::token::{F32, F64};
use wast::{WastArg, WastRet};

use crate::{Error, HeapType, Object, Ref, RefType, Result, Store, Value};

fn vector(constant: &V128Const) -> u128 {
    u128::from_le_bytes(constant.to_le_bytes())
}

pub(super) fn argument(store: &Store, argument: &WastArg) -> Result<Value> {
    let WastArg::Core(argument) = argument else {
        return Err(Error::Usage("component values are not supported".to_owned()));
    };
    Ok(match *argument {
        WastArgCore::I32(value) => Value::I32(value),
        WastArgCore::I64(value) => Value::I64(value),
        WastArgCore::F32(value) => Value::F32(f32::from_bits(value.bits)),
        WastArgCore::F64(value) => Value::F64(f64::from_bits(value.bits)),
        WastArgCore::V128(ref value) => Value::V128(vector(value)),
        WastArgCore::RefNull(_) => Value::Ref(Ref::Null),
        WastArgCore::RefExtern(id) | WastArgCore::RefHost(id) => Value::Ref(Ref::Object(Object::from_id(store, id)?)),
    })
}

pub(super) fn all_match(store: &Store, found: &[Value], expected: &[WastRet]) -> bool {
    let mut pairs = found.iter().zip(expected);
    found.len() == expected.len()
        && pairs.all(|pair| matches!(pair, (found, WastRet::Core(expected)) if matches(store, found, expected)))
}

/// `canonical` is the positive NaN with only the quiet bit in its payload.
fn float_matches<T>(bits: u64, pattern: &NanPattern<T>, expected: fn(&T) -> u64, canonical: u64) -> bool {
    let sign = canonical.next_power_of_two();
    match pattern {
        NanPattern::CanonicalNan => bits & !sign == canonical,
        NanPattern::ArithmeticNan => bits & canonical == canonical,
        NanPattern::Value(value) => bits == expected(value),
    }
}

fn single_matches(bits: u32, pattern: &NanPattern<F32>) -> bool {
    float_matches(bits.into(), pattern, |value| value.bits.into(), 0x7fc0_0000)
}

fn double_matches(bits: u64, pattern: &NanPattern<F64>) -> bool {
    float_matches(bits, pattern, |value| value.bits, 0x7ff8_0000_0000_0000)
}

fn vector_matches(bits: u128, pattern: &V128Pattern) -> bool {
    match *pattern {
        V128Pattern::I8x16(lanes) => bits == vector(&V128Const::I8x16(lanes)),
        V128Pattern::I16x8(lanes) => bits == vector(&V128Const::I16x8(lanes)),
        V128Pattern::I32x4(lanes) => bits == vector(&V128Const::I32x4(lanes)),
        V128Pattern::I64x2(lanes) => bits == vector(&V128Const::I64x2(lanes)),
        V128Pattern::F32x4(ref lanes) => (0..4).all(|lane| single_matches((bits >> (32 * lane)) as u32, &lanes[lane])),
        V128Pattern::F64x2(ref lanes) => (0..2).all(|lane| double_matches((bits >> (64 * lane)) as u64, &lanes[lane])),
    }
}

fn reference_matches(store: &Store, found: &Ref, expected: &WastRetCore) -> bool {
    let heap = match *expected {
        WastRetCore::RefNull(_) => return *found == Ref::Null,
        WastRetCore::RefExtern(Some(id)) | WastRetCore::RefHost(id) => {
            return matches!(found, Ref::Object(object) if object.host_word(store) == Some(id.into()));
        }
        WastRetCore::RefExtern(None) => HeapType::Extern,
        WastRetCore::RefFunc(_) => HeapType::Func,
        WastRetCore::RefAny => HeapType::Any,
        WastRetCore::RefEq => HeapType::Eq,
        WastRetCore::RefArray => HeapType::Array,
        WastRetCore::RefStruct => HeapType::Struct,
        WastRetCore::RefI31 => HeapType::I31,
        _ => return false,
    };
    found.has_type(store, RefType { nullable: false, heap })
}

fn matches(store: &Store, found: &Value, expected: &WastRetCore) -> bool {
    match (found, expected) {
        (_, WastRetCore::Either(choices)) => choices.iter().any(|choice| matches(store, found, choice)),
        (Value::I32(found), WastRetCore::I32(expected)) => found == expected,
        (Value::I64(found), WastRetCore::I64(expected)) => found == expected,
        (Value::F32(found), WastRetCore::F32(expected)) => single_matches(found.to_bits(), expected),
        (Value::F64(found), WastRetCore::F64(expected)) => double_matches(found.to_bits(), expected),
        (Value::V128(found), WastRetCore::V128(expected)) => vector_matches(*found, expected),
        (Value::Ref(found), _) => reference_matches(store, found, expected),
        _ => false,
    }
}
