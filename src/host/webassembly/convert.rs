//! Values between the two languages, and the parts of descriptors that several constructors read.

use tierup_vm::{BigInt, Gc, JsResult, Object, Value, Vm, key};
use tierup_wasm::{Extern, HeapType, Limits, Ref, RefType, ValType, Value as Wasm};

use super::errors::OrThrow;
use super::{Bridge, WrappedCell};
use crate::host::to_text;

pub(super) const EXTERNREF: ValType = ValType::Ref(RefType::EXTERNREF);

/// Refuses a type that JavaScript has no values of.
pub(super) fn check_visible(vm: &mut Vm, ty: ValType) -> JsResult<()> {
    if is_visible(ty) { Ok(()) } else { Err(vm.type_error(format!("JavaScript cannot use a value of type {ty}"))) }
}

pub(super) fn is_visible(ty: ValType) -> bool {
    !matches!(ty, ValType::V128 | ValType::Ref(RefType { heap: HeapType::Exn | HeapType::NoExn, .. }))
}

/// The value's type must be visible.
#[inline]
pub(super) fn to_js(vm: &mut Vm, bridge: Gc<Bridge>, value: &Wasm) -> JsResult<Value> {
    let number = |number: f64| Value::number(if number.is_nan() { f64::NAN } else { number });
    Ok(match *value {
        Wasm::I32(value) | Wasm::Ref(Ref::I31(value)) => Value::int32(value),
        Wasm::I64(value) => BigInt::from_i128(vm, value.into()).into(),
        Wasm::F32(value) => number(value.into()),
        Wasm::F64(value) => number(value),
        Wasm::V128(_) => Value::UNDEFINED,
        Wasm::Ref(Ref::Null) => Value::NULL,
        Wasm::Ref(Ref::Func(function)) => super::wrap(vm, Extern::Func(function))?.into(),
        Wasm::Ref(Ref::Object(ref object)) => match object.host_word(bridge.store()) {
            // SAFETY: only `any_reference` wraps words in this store, and the wrapper kept the value alive.
            Some(bits) => unsafe { Value::from_bits(bits) },
            None => WrappedCell::<false>::wrap(vm, bridge, object, None).into(),
        },
    })
}

#[inline]
pub(super) fn to_wasm(vm: &mut Vm, bridge: Gc<Bridge>, value: Value, ty: ValType) -> JsResult<Wasm> {
    Ok(match ty {
        ValType::I32 => Wasm::I32(value.to_int32(vm)?),
        ValType::I64 => Wasm::I64(value.to_bigint(vm)?.low_bits() as i64),
        ValType::F32 => Wasm::F32(value.to_number(vm)? as f32),
        ValType::F64 => Wasm::F64(value.to_number(vm)?),
        ValType::V128 => return check_visible(vm, ty).map(|()| Wasm::V128(0)),
        ValType::Ref(ty) => Wasm::Ref(to_reference(vm, bridge, value, ty)?),
    })
}

pub(super) fn to_reference(vm: &mut Vm, bridge: Gc<Bridge>, value: Value, ty: RefType) -> JsResult<Ref> {
    check_visible(vm, ValType::Ref(ty))?;
    let reference = match super::unwrap(value) {
        Some(Extern::Func(function)) if ty.heap.top() == HeapType::Func => Ref::Func(function),
        _ => any_reference(bridge, value).or_throw(vm)?,
    };
    match reference.has_type(bridge.store(), ty) {
        true => Ok(reference),
        false => Err(vm.type_error(format!("{value} is not a WebAssembly value of type {}", ValType::Ref(ty)))),
    }
}

/// The `anyref` or `externref` that stands for a value.
pub(super) fn any_reference(bridge: Gc<Bridge>, value: Value) -> tierup_wasm::Result<Ref> {
    let small = value.as_number().filter(|&number| f64::from((number as i32) << 1 >> 1).to_bits() == number.to_bits());
    Ok(match (small, WrappedCell::<false>::unwrap(bridge, value)) {
        _ if value.is_null() => Ref::Null,
        (Some(number), _) => Ref::I31(number as i32),
        (_, Some(object)) => Ref::Object(object),
        // SAFETY: a value is a live cell of the heap that the store shares, or no address at all.
        _ => Ref::Object(unsafe { tierup_wasm::Object::from_host_word(bridge.store(), value.bits()) }?),
    })
}

/// An optional argument. When it is missing an `externref` is `undefined`, and anything else zero or null.
pub(super) fn or_default(vm: &mut Vm, bridge: Gc<Bridge>, value: Option<Value>, ty: ValType) -> JsResult<Wasm> {
    match value {
        None if ty != EXTERNREF => Ok(Wasm::default_for(ty)),
        value => to_wasm(vm, bridge, value.unwrap_or(Value::UNDEFINED), ty),
    }
}

pub(super) fn value_type(vm: &mut Vm, name: Value) -> JsResult<ValType> {
    Ok(match to_text(vm, name)?.as_str() {
        "i32" => ValType::I32,
        "i64" => ValType::I64,
        "f32" => ValType::F32,
        "f64" => ValType::F64,
        "v128" => ValType::V128,
        "externref" => EXTERNREF,
        "anyfunc" => ValType::Ref(RefType::FUNCREF),
        other => return Err(vm.type_error(format!("{other:?} is not a WebAssembly type"))),
    })
}

/// An index or a size: a BigInt where indices have 64 bits, and otherwise a number.
pub(super) fn to_index(vm: &mut Vm, value: Value, is_64: bool) -> JsResult<u64> {
    let index = if is_64 {
        value.to_bigint(vm)?.to_i128().and_then(|index| index.try_into().ok())
    } else {
        let number = value.to_number(vm)?.trunc();
        (0.0..=u32::MAX.into()).contains(&number).then_some(number as u64)
    };
    index.ok_or_else(|| vm.type_error(format!("{value} is not a valid size or index")))
}

pub(super) fn from_index(vm: &Vm, index: u64, is_64: bool) -> Value {
    if is_64 { BigInt::from_i128(vm, index.into()).into() } else { Value::number(index as f64) }
}

/// Whether a descriptor asks for 64-bit indices.
pub(super) fn is_64(vm: &mut Vm, descriptor: Object) -> JsResult<bool> {
    match descriptor.get(vm, key!(vm, "address"))? {
        Value::UNDEFINED => Ok(false),
        name => match value_type(vm, name)? {
            ty @ (ValType::I32 | ValType::I64) => Ok(ty == ValType::I64),
            ty => Err(vm.type_error(format!("{ty} is not a type of address"))),
        },
    }
}

pub(super) fn limits(vm: &mut Vm, descriptor: Object, is_64: bool) -> JsResult<Limits> {
    let minimum = descriptor.get(vm, key!(vm, "initial"))?;
    let minimum = to_index(vm, minimum, is_64)?;
    let maximum = descriptor.get(vm, key!(vm, "maximum"))?;
    let maximum = (!maximum.is_undefined()).then(|| to_index(vm, maximum, is_64)).transpose()?;
    Ok(Limits { minimum, maximum, is_64 })
}
