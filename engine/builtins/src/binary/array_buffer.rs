//! `ArrayBuffer` and `SharedArrayBuffer`.
//!
//! <https://tc39.es/ecma262/#sec-arraybuffer-objects>

use tierup_vm::{Call, Intrinsic, JsResult, Kind, Member, Shape, Value, Vm, key};

use super::{Buffer, View};

pub(super) static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "ArrayBuffer",
    1,
    construct::<false>,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("isView", 1, |_, call| Ok(View::from_value(call.arg(0)).is_some().into())),
        Member::getter("@@species", |_, call| Ok(call.this)),
    ],
);

pub(super) static PROTOTYPE: Intrinsic = Intrinsic::object(
    "ArrayBuffer.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::getter("byteLength", byte_length::<false>),
        Member::method("slice", 2, slice::<false>),
        Member::getter("maxByteLength", max_byte_length::<false>),
        Member::getter("resizable", is_resizable::<false>),
        Member::method("resize", 1, resize::<false>),
        Member::method("transfer", 0, |vm, call| transfer(vm, call, Buffer::max_length)),
        Member::method("transferToFixedLength", 0, |vm, call| transfer(vm, call, |_| None)),
        Member::getter("detached", |vm, call| Ok(this_buffer::<false>(vm, call)?.is_detached().into())),
        Member::to_string_tag("ArrayBuffer"),
    ],
);

pub(super) static SHARED_CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "SharedArrayBuffer",
    1,
    construct::<true>,
    &[Member::prototype(&SHARED_PROTOTYPE), Member::getter("@@species", |_, call| Ok(call.this))],
);

pub(super) static SHARED_PROTOTYPE: Intrinsic = Intrinsic::object(
    "SharedArrayBuffer.prototype",
    &[
        Member::intrinsic("constructor", &SHARED_CONSTRUCTOR),
        Member::getter("byteLength", byte_length::<true>),
        Member::method("slice", 2, slice::<true>),
        Member::getter("maxByteLength", max_byte_length::<true>),
        Member::getter("growable", is_resizable::<true>),
        Member::method("grow", 1, resize::<true>),
        Member::to_string_tag("SharedArrayBuffer"),
    ],
);

const fn kind(is_shared: bool) -> Kind {
    if is_shared { Kind::SharedArrayBuffer } else { Kind::ArrayBuffer }
}

fn this_buffer<const SHARED: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Buffer> {
    call.receiver(vm, kind(SHARED)).map(Buffer)
}

fn to_length(vm: &mut Vm, value: Value) -> JsResult<usize> {
    Ok(value.to_index(vm, "array buffer length")? as usize)
}

fn construct<const SHARED: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    call.expect_new(vm)?;
    let length = to_length(vm, call.arg(0))?;
    let max_length = match call.arg(1).as_object().map(|options| options.get(vm, key!(vm, "maxByteLength"))) {
        None | Some(Ok(Value::UNDEFINED)) => None,
        Some(max_length) => Some(to_length(vm, max_length?)?),
    };
    if max_length.is_some_and(|max| length > max) {
        return Err(vm.range_error("Invalid array buffer max length"));
    }
    let prototype =
        vm.prototype_from_constructor(call.new_target, if SHARED { &SHARED_PROTOTYPE } else { &PROTOTYPE })?;
    let shape = Shape::root(vm, kind(SHARED), Some(prototype), 0);
    Ok(Buffer::allocate(vm, shape, length, max_length)?.0.into())
}

fn byte_length<const SHARED: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(this_buffer::<SHARED>(vm, call)?.length().into())
}

fn max_byte_length<const SHARED: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let buffer = this_buffer::<SHARED>(vm, call)?;
    Ok(buffer.max_length().filter(|_| !buffer.is_detached()).unwrap_or(buffer.length()).into())
}

fn is_resizable<const SHARED: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(this_buffer::<SHARED>(vm, call)?.max_length().is_some().into())
}

fn resize<const SHARED: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let buffer = this_buffer::<SHARED>(vm, call)?;
    if buffer.max_length().is_none() {
        return Err(vm.type_error("The buffer was made without a maxByteLength, and cannot be resized"));
    }
    let length = to_length(vm, call.arg(0))?;
    buffer.check_attached(vm)?;
    buffer.resize(vm, length)?;
    Ok(Value::UNDEFINED)
}

fn slice<const SHARED: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let source = this_buffer::<SHARED>(vm, call)?;
    source.check_attached(vm)?;
    let length = source.length() as u64;
    let start = call.arg(0).to_relative_index(vm, length, 0)? as usize;
    let count = (call.arg(1).to_relative_index(vm, length, length)? as usize).saturating_sub(start);
    let species = source.0.species_constructor(vm)?;
    let species = species.unwrap_or_else(|| vm.intrinsic(if SHARED { &SHARED_CONSTRUCTOR } else { &CONSTRUCTOR }));
    let target = Buffer(vm.construct(species, &[count.into()], None)?);
    if target.0.kind() != kind(SHARED) {
        return Err(vm.type_error(format!("The species constructor returned no {:?}", kind(SHARED))));
    }
    target.check_attached(vm)?;
    source.check_attached(vm)?;
    let is_same = target == source || count > 0 && target.bytes().as_ptr() == source.bytes().as_ptr();
    if is_same || target.length() < count {
        return Err(vm.type_error("The species constructor returned the same buffer, or one that is too small"));
    }
    let rest = source.bytes().get(start..).unwrap_or_default();
    let count = count.min(rest.len());
    target.bytes()[..count].copy_from_slice(&rest[..count]);
    Ok(target.0.into())
}

/// <https://tc39.es/ecma262/#sec-arraybuffercopyanddetach>
fn transfer(vm: &mut Vm, call: &Call<'_>, max_length: fn(Buffer) -> Option<usize>) -> JsResult<Value> {
    let source = this_buffer::<false>(vm, call)?;
    let length = if call.arg(0).is_undefined() { source.length() } else { to_length(vm, call.arg(0))? };
    source.check_attached(vm)?;
    Ok(source.transfer(vm, length, max_length(source))?.0.into())
}
