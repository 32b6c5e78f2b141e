//! Calls in both directions.

use smallvec::SmallVec;
use tierup_heap::CellPtr;
use tierup_vm::ops::IteratorRecord;
use tierup_vm::tiering::DirectCall;
use tierup_vm::{Attributes, Call, Gc, JsResult, JsString, List, Native, Object, Value, Vm, key, trace_fields};
use tierup_wasm::{Extern, Func, FuncType, Value as Wasm};

use super::Bridge;
use super::convert::{self, to_js, to_wasm};
use super::errors::{self, OrThrow};

/// What an exported function captures.
#[derive(Clone, Copy)]
struct Exported {
    bridge: Gc<Bridge>,
    function: Func,
    anchor: Option<CellPtr>,
    ty: FuncType,
    is_callable: bool,
}
trace_fields!(Exported { bridge, anchor });

static EXPORTED: Native = Native { direct: Some(direct_call), ..Native::new("", 0, call_exported) };

fn is_visible(ty: FuncType) -> bool {
    ty.params().iter().chain(ty.results()).all(|&ty| convert::is_visible(ty))
}

fn invisible(vm: &mut Vm, ty: FuncType) -> tierup_vm::Throw {
    vm.type_error(format!("JavaScript cannot use a function of type {ty:?}"))
}

pub(super) fn wrap(vm: &mut Vm, bridge: Gc<Bridge>, function: Func, anchor: Option<CellPtr>) -> Object {
    let ty = function.ty(bridge.store());
    let exported = Gc::new(&vm.heap, Exported { bridge, function, anchor, ty, is_callable: is_visible(ty) });
    let wrapper = EXPORTED.closure(vm, exported);
    let name = JsString::from_str(vm, &function.index(bridge.store()).unwrap_or(0).to_string());
    wrapper.put(vm, key!(vm, "length"), Value::int32(ty.params().len() as i32), Attributes::CONFIGURABLE);
    wrapper.put(vm, key!(vm, "name"), name, Attributes::CONFIGURABLE);
    wrapper
}

fn exported(object: Object) -> Option<Gc<Exported>> {
    const CAPTURED: usize = 2;
    object.native().filter(|native| std::ptr::eq(*native, &EXPORTED))?;
    object.field(CAPTURED).as_gc()
}

pub(super) fn of(object: Object) -> Option<Func> {
    Some(exported(object)?.function)
}

fn direct_call(callee: Object) -> Option<DirectCall> {
    let Exported { bridge, function, .. } = *exported(callee)?;
    let tierup_wasm::DirectCall { code, target, has_failed } = function.direct(bridge.store())?;
    let throw = |vm: &mut Vm| Bridge::of(vm)?.store().take_direct_failure().map_or(Ok(()), Err).or_throw(vm);
    Some(DirectCall { code, target, has_failed, throw })
}

fn call_exported(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let Exported { bridge, function, ty, is_callable, .. } =
        *call.captured().as_gc().expect("`wrap` made the function");
    if !is_callable {
        return Err(invisible(vm, ty));
    }
    let mut arguments = SmallVec::<[Wasm; 8]>::new();
    for (index, &ty) in ty.params().iter().enumerate() {
        arguments.push(to_wasm(vm, bridge, call.arg(index), ty)?);
    }
    let outcome = function.call_with(bridge.store(), &arguments, |results| match results {
        [] => Ok(Value::UNDEFINED),
        [result] => to_js(vm, bridge, result),
        results => {
            let (mut list, _pin) = (List::new(), bridge.store().pin());
            for result in results {
                let result = to_js(vm, bridge, result)?;
                list.push(vm, result);
            }
            Ok(Object::array_from_list(vm, list).into())
        }
    });
    outcome.or_throw(vm)?
}

/// Makes a JavaScript function into one that a module can import.
pub(super) fn import(bridge: Gc<Bridge>, callee: Value, ty: FuncType) -> Func {
    let is_callable = is_visible(ty);
    let function = Func::new(bridge.store(), ty, move |store, arguments, results| {
        let vm = Vm::of(bridge.cell());
        store.mark_host_call(vm.frame_address());
        let outcome = match is_callable {
            true => call_imported(vm, bridge, callee, arguments),
            false => Err(invisible(vm, ty)),
        };
        let outcome = outcome.and_then(|returned| take_results(vm, bridge, returned, ty, results));
        outcome.map_err(|throw| errors::to_wasm(vm, bridge, throw))
    });
    let anchor = bridge.store().anchor(Extern::Func(function));
    bridge.edit().callbacks.push((anchor, callee));
    function
}

fn call_imported(vm: &mut Vm, bridge: Gc<Bridge>, callee: Value, arguments: &[Wasm]) -> JsResult<Value> {
    // Values on the native stack need no list to keep them alive.
    let mut few = [Value::UNDEFINED; 12];
    let mut many = List::new();
    for (index, argument) in arguments.iter().enumerate() {
        let argument = to_js(vm, bridge, argument)?;
        if arguments.len() <= few.len() { few[index] = argument } else { many.push(vm, argument) }
    }
    vm.call(callee, Value::UNDEFINED, few.get(..arguments.len()).unwrap_or(&many))
}

fn take_results(vm: &mut Vm, bridge: Gc<Bridge>, returned: Value, ty: FuncType, results: &mut [Wasm]) -> JsResult<()> {
    match *ty.results() {
        [] => {}
        [ty] => results[0] = to_wasm(vm, bridge, returned, ty)?,
        ref types => {
            let values = IteratorRecord::open(vm, returned)?.to_list(vm)?;
            if values.len() != types.len() {
                return Err(vm.type_error(format!("expected {} results, found {}", types.len(), values.len())));
            }
            let _pin = bridge.store().pin();
            for (index, &ty) in types.iter().enumerate() {
                results[index] = to_wasm(vm, bridge, values[index], ty)?;
            }
        }
    }
    Ok(())
}
