//! `WebAssembly.Global`.

use tierup_vm::{Call, Intrinsic, JsResult, Member, Value, Vm, key};
use tierup_wasm::{Extern, Global, GlobalType};

use super::errors::OrThrow;
use super::{Bridge, ENUMERABLE_ACCESSOR, convert, operation};

pub(super) static CONSTRUCTOR: Intrinsic =
    Intrinsic::constructor("Global", 1, construct, &[Member::prototype(&PROTOTYPE)]);

pub(super) static PROTOTYPE: Intrinsic = Intrinsic::object(
    "WebAssembly.Global.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        operation("valueOf", 0, get),
        Member::accessor("value", get, set).with(ENUMERABLE_ACCESSOR),
        Member::to_string_tag("WebAssembly.Global"),
    ],
);

fn receiver(vm: &mut Vm, call: &Call<'_>) -> JsResult<Global> {
    let Some(Extern::Global(global)) = super::unwrap(call.this) else { return Err(call.wrong_receiver(vm)) };
    convert::check_visible(vm, global.ty().content).map(|()| global)
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (new_target, descriptor, bridge) = (call.expect_new(vm)?, call.object_arg(vm, 0)?, Bridge::of(vm)?);
    let mutable = descriptor.get(vm, key!(vm, "mutable"))?.to_boolean();
    let name = descriptor.get(vm, key!(vm, "value"))?;
    let content = convert::value_type(vm, name)?;
    convert::check_visible(vm, content)?;
    let value = convert::or_default(vm, bridge, Some(call.arg(1)).filter(|value| !value.is_undefined()), content)?;
    let global = Global::new(bridge.store(), GlobalType { content, mutable }, &value).or_throw(vm)?;
    Ok(super::wrap_for(vm, Extern::Global(global), Some(new_target))?.into())
}

fn get(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (global, bridge) = (receiver(vm, call)?, Bridge::of(vm)?);
    convert::to_js(vm, bridge, &global.get(bridge.store()))
}

fn set(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (global, bridge) = (receiver(vm, call)?, Bridge::of(vm)?);
    let value = convert::to_wasm(vm, bridge, call.arg(0), global.ty().content)?;
    global.set(bridge.store(), &value).or_throw(vm).map(|()| Value::UNDEFINED)
}
