//! `using` and `await using`: <https://tc39.es/proposal-explicit-resource-management/#sec-disposeresources>.
//!
//! A scope's resources are an array: a header that carries the state of disposal across awaits, then three elements
//! for each resource.

use tierup_bytecode::Runtime;

use crate::{Attributes, JsResult, Object, Value, Vm, key};

const HAS_ERROR: usize = 0;
const ERROR: usize = 1;
/// An `await using` held no resource, and nothing has been awaited for it yet.
const NEEDS_AWAIT: usize = 2;
const HAS_AWAITED: usize = 3;
const HEADER: usize = 4;

const SYNC: Value = Value::int32(0);
const ASYNC: Value = Value::int32(1);
/// An `await using` of something that only has `Symbol.dispose`.
const SYNC_AS_ASYNC: Value = Value::int32(2);

fn ensure_header(vm: &mut Vm, resources: Object) -> JsResult<()> {
    (resources.array_length() as usize..HEADER).try_for_each(|_| resources.append(vm, Value::FALSE))
}

pub fn add(vm: &mut Vm, resources: Object, value: Value, is_async: bool) -> JsResult<()> {
    let (method, kind) = match value {
        _ if value.is_nullish() && !is_async => return Ok(()),
        _ if value.is_nullish() => (Value::UNDEFINED, ASYNC),
        _ if !value.is_object() => {
            return Err(vm.type_error(format!("{value} cannot be disposed of: it is not an object")));
        }
        _ if is_async && let Some(method) = value.get_method(vm, key!(vm, "@@asyncDispose"))? => (method, ASYNC),
        _ => match value.get_method(vm, key!(vm, "@@dispose"))? {
            Some(method) => (method, if is_async { SYNC_AS_ASYNC } else { SYNC }),
            None => return Err(vm.type_error("The resource has no Symbol.dispose method")),
        },
    };
    push(vm, resources, [value, method, kind])
}

/// Adds a function to call with no `this` and no arguments.
pub fn add_callback(vm: &mut Vm, resources: Object, callback: Value, is_async: bool) -> JsResult<()> {
    push(vm, resources, [Value::UNDEFINED, callback, if is_async { ASYNC } else { SYNC }])
}

fn push(vm: &mut Vm, resources: Object, resource: [Value; 3]) -> JsResult<()> {
    ensure_header(vm, resources)?;
    resource.into_iter().try_for_each(|element| resources.append(vm, element))
}

/// The error for `error` being thrown while `suppressed` already was.
fn suppressed_error(vm: &mut Vm, error: Value, suppressed: Value) -> Object {
    let prototype = vm.intrinsic(vm.library.suppressed_error_prototype);
    let message = crate::JsString::from_str(vm, "An error was suppressed during disposal");
    let combined = vm.new_error_with_prototype(prototype, Some(message), None);
    combined.put(vm, key!(vm, "error"), error, Attributes::HIDDEN);
    combined.put(vm, key!(vm, "suppressed"), suppressed, Attributes::HIDDEN);
    combined
}

pub fn dispose(vm: &mut Vm, resources: Object, error: Value) -> JsResult<Value> {
    ensure_header(vm, resources)?;
    let state = resources.elements();
    let is_set = |index| state.get(index) == Value::TRUE;
    let note = |vm: &mut Vm, error: Value| {
        let error = if is_set(HAS_ERROR) { suppressed_error(vm, error, state.get(ERROR)).into() } else { error };
        state.set(ERROR, error);
        state.set(HAS_ERROR, Value::TRUE);
    };
    if !error.is_empty() {
        note(vm, error);
    }
    loop {
        let next = super::items(resources.into())[HEADER..].last_chunk().copied();
        if is_set(NEEDS_AWAIT) && !is_set(HAS_AWAITED) && next.is_none_or(|[_, _, kind]| kind == SYNC) {
            state.set(NEEDS_AWAIT, Value::FALSE);
            return Ok(Value::UNDEFINED);
        }
        let Some([value, method, kind]) = next else {
            return if is_set(HAS_ERROR) { Err(vm.throw(state.get(ERROR))) } else { Ok(Value::EMPTY) };
        };
        resources.store_array_length(resources.array_length() - 3);
        let result = match kind {
            _ if method.is_undefined() => {
                state.set(NEEDS_AWAIT, Value::TRUE);
                continue;
            }
            SYNC_AS_ASYNC => super::call(vm, Runtime::CallForPromise, &[method, value]),
            _ => vm.call(method, value, &[]),
        };
        match result {
            Ok(_) if kind == SYNC => {}
            Ok(pending) => {
                state.set(HAS_AWAITED, Value::TRUE);
                return Ok(pending);
            }
            Err(throw) => {
                let error = vm.catch(throw)?;
                note(vm, error);
            }
        }
    }
}
