//! `DataView`.
//!
//! <https://tc39.es/ecma262/#sec-dataview-objects>

use tierup_vm::{Call, Intrinsic, JsResult, Kind, Member, PerRealm, Shape, Throw, Value, Vm};

use super::{Buffer, View};

pub(super) static CONSTRUCTOR: Intrinsic =
    Intrinsic::constructor("DataView", 1, construct, &[Member::prototype(&PROTOTYPE)]);

macro_rules! prototype {
    ($($type:literal $kind:ident),*) => {
        Intrinsic::object(
            "DataView.prototype",
            &[
                Member::intrinsic("constructor", &CONSTRUCTOR),
                Member::getter("buffer", |vm, call| Ok(this_view(vm, call)?.buffer().0.into())),
                Member::getter("byteLength", |vm, call| Ok(this_view(vm, call)?.checked_length(vm)?.into())),
                Member::getter("byteOffset", byte_offset),
                $(
                    Member::method(concat!("get", $type), 1, |vm, call| get(vm, call, Kind::$kind)),
                    Member::method(concat!("set", $type), 2, |vm, call| set(vm, call, Kind::$kind)),
                )*
                Member::to_string_tag("DataView"),
            ],
        )
    };
}

static PROTOTYPE: Intrinsic = prototype!(
    "Int8" Int8Array, "Uint8" Uint8Array, "Int16" Int16Array, "Uint16" Uint16Array, "Int32" Int32Array,
    "Uint32" Uint32Array, "Float16" Float16Array, "Float32" Float32Array, "Float64" Float64Array,
    "BigInt64" BigInt64Array, "BigUint64" BigUint64Array
);

pub(super) static SHAPE: PerRealm = PerRealm::new(|vm| {
    let prototype = vm.intrinsic(&PROTOTYPE);
    Shape::root(vm, Kind::DataView, Some(prototype), 0).into()
});

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    call.expect_new(vm)?;
    let buffer = Buffer::from_value(call.arg(0))
        .ok_or_else(|| vm.type_error("First argument to DataView constructor must be an ArrayBuffer"))?;
    let offset = call.arg(1).to_index(vm, "DataView offset")? as usize;
    let check = |vm: &mut Vm, length: Option<usize>, buffer_length| match offset + length.unwrap_or(0) {
        end if end <= buffer_length => Ok(()),
        end => Err(vm.range_error(format!("Offset {end} is outside the bounds of the buffer"))),
    };
    buffer.check_attached(vm)?;
    let buffer_length = buffer.length();
    check(vm, None, buffer_length)?;
    let length = match call.arg(2) {
        Value::UNDEFINED => buffer.max_length().is_none().then_some(buffer_length - offset),
        length => Some(length.to_index(vm, "DataView length")? as usize),
    };
    check(vm, length, buffer_length)?;
    let prototype = vm.prototype_from_constructor(call.new_target, &PROTOTYPE)?;
    buffer.check_attached(vm)?;
    check(vm, length, buffer.length())?;
    Ok(View::with_shape(vm, Shape::root(vm, Kind::DataView, Some(prototype), 0), buffer, offset, length).into())
}

#[inline]
fn this_view(vm: &mut Vm, call: &Call<'_>) -> JsResult<View> {
    call.receiver(vm, Kind::DataView).map(View)
}

fn byte_offset(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let view = this_view(vm, call)?;
    view.checked_length(vm)?;
    Ok(view.byte_offset().into())
}

#[inline(always)]
fn to_offset(vm: &mut Vm, value: Value) -> JsResult<usize> {
    match value.as_int32() {
        Some(offset @ 0..) => Ok(offset as usize),
        _ => Ok(value.to_index(vm, "DataView offset")? as usize),
    }
}

#[inline(always)]
fn element_bytes<'a>(vm: &mut Vm, view: View, offset: usize, kind: Kind) -> JsResult<&'a mut [u8]> {
    #[cold]
    fn out_of_bounds(vm: &mut Vm, view: View) -> Throw {
        view.checked_length(vm).err().unwrap_or_else(|| vm.range_error("Offset is outside the bounds of the DataView"))
    }
    view.bytes().get_mut(offset..offset + (1 << kind.element_shift())).ok_or_else(|| out_of_bounds(vm, view))
}

/// Turns an element's bits to or from the byte order asked for.
#[inline(always)]
fn ordered(bits: u64, kind: Kind, is_little_endian: Value) -> u64 {
    if is_little_endian.to_boolean() { bits } else { bits.swap_bytes() >> (64 - (8 << kind.element_shift())) }
}

/// <https://tc39.es/ecma262/#sec-getviewvalue>
#[inline(always)]
fn get(vm: &mut Vm, call: &Call<'_>, kind: Kind) -> JsResult<Value> {
    let (view, offset) = (this_view(vm, call)?, to_offset(vm, call.arg(0))?);
    let mut word = [0; 8];
    word[..1 << kind.element_shift()].copy_from_slice(element_bytes(vm, view, offset, kind)?);
    Ok(kind.decode(vm, ordered(u64::from_le_bytes(word), kind, call.arg(1))))
}

/// <https://tc39.es/ecma262/#sec-setviewvalue>
#[inline(always)]
fn set(vm: &mut Vm, call: &Call<'_>, kind: Kind) -> JsResult<Value> {
    let (view, offset) = (this_view(vm, call)?, to_offset(vm, call.arg(0))?);
    let word = ordered(kind.encode(kind.to_element(vm, call.arg(1))?), kind, call.arg(2)).to_le_bytes();
    element_bytes(vm, view, offset, kind)?.copy_from_slice(&word[..1 << kind.element_shift()]);
    Ok(Value::UNDEFINED)
}
