//! `WebAssembly.Table`.

use tierup_vm::{Call, Gc, Intrinsic, JsResult, Member, Value, Vm, key};
use tierup_wasm::{Extern, Ref, RefType, Table, TableType, ValType, Value as Wasm};

use super::errors::OrThrow;
use super::{Bridge, attribute, convert, operation};

pub(super) static CONSTRUCTOR: Intrinsic =
    Intrinsic::constructor("Table", 1, construct, &[Member::prototype(&PROTOTYPE)]);

pub(super) static PROTOTYPE: Intrinsic = Intrinsic::object(
    "WebAssembly.Table.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        operation("grow", 1, grow),
        operation("get", 1, get),
        operation("set", 1, set),
        attribute("length", |vm, call| {
            let (_, _, ty) = receiver(vm, call)?;
            Ok(convert::from_index(vm, ty.limits.minimum, ty.limits.is_64))
        }),
        Member::to_string_tag("WebAssembly.Table"),
    ],
);

fn receiver(vm: &mut Vm, call: &Call<'_>) -> JsResult<(Gc<Bridge>, Table, TableType)> {
    let Some(Extern::Table(table)) = super::unwrap(call.this) else { return Err(call.wrong_receiver(vm)) };
    let bridge = Bridge::of(vm)?;
    Ok((bridge, table, table.ty(bridge.store())))
}

fn element(vm: &mut Vm, bridge: Gc<Bridge>, value: Option<Value>, ty: RefType) -> JsResult<Ref> {
    let default = if ty == RefType::EXTERNREF { Value::UNDEFINED } else { Value::NULL };
    convert::to_reference(vm, bridge, value.unwrap_or(default), ty)
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (new_target, descriptor, bridge) = (call.expect_new(vm)?, call.object_arg(vm, 0)?, Bridge::of(vm)?);
    bridge.store().collect_if_due();
    let name = descriptor.get(vm, key!(vm, "element"))?;
    let ValType::Ref(ty) = convert::value_type(vm, name)? else {
        return Err(vm.type_error("a table's element must be \"anyfunc\" or \"externref\""));
    };
    let is_64 = convert::is_64(vm, descriptor)?;
    let limits = convert::limits(vm, descriptor, is_64)?;
    let value = element(vm, bridge, Some(call.arg(1)).filter(|value| !value.is_undefined()), ty)?;
    let table = Table::new(bridge.store(), TableType { limits, element: ty }, &value).or_throw(vm)?;
    Ok(super::wrap_for(vm, Extern::Table(table), Some(new_target))?.into())
}

fn grow(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (bridge, table, ty) = receiver(vm, call)?;
    let count = convert::to_index(vm, call.arg(0), ty.limits.is_64)?;
    let value = element(vm, bridge, call.args.get(1).copied(), ty.element)?;
    let old = table.grow(bridge.store(), count, &value).or_throw(vm)?;
    Ok(convert::from_index(vm, old, ty.limits.is_64))
}

fn out_of_bounds(vm: &mut Vm, index: u64) -> tierup_vm::Throw {
    vm.range_error(format!("the table has no element {index}"))
}

fn get(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (bridge, table, ty) = receiver(vm, call)?;
    convert::check_visible(vm, ValType::Ref(ty.element))?;
    let index = convert::to_index(vm, call.arg(0), ty.limits.is_64)?;
    let value = table.get(bridge.store(), index).map_err(|_| out_of_bounds(vm, index))?;
    convert::to_js(vm, bridge, &Wasm::Ref(value))
}

fn set(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (bridge, table, ty) = receiver(vm, call)?;
    let index = convert::to_index(vm, call.arg(0), ty.limits.is_64)?;
    let value = element(vm, bridge, call.args.get(1).copied(), ty.element)?;
    table.set(bridge.store(), index, &value).map_err(|_| out_of_bounds(vm, index))?;
    Ok(Value::UNDEFINED)
}
