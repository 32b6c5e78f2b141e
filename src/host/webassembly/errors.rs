//! The three error types, and how failures cross between the languages.

use tierup_builtins::error_class;
use tierup_vm::{Attributes, Gc, Intrinsic, JsResult, JsString, Member, Object, Throw, Value, Vm, key};
use tierup_wasm::{Error, Trap, TrapKind};

use super::{Bridge, WrappedCell, convert, exception};

error_class!("CompileError", COMPILE, COMPILE_PROTOTYPE);
error_class!("LinkError", LINK, LINK_PROTOTYPE);
error_class!("RuntimeError", RUNTIME, RUNTIME_PROTOTYPE);

pub(super) const COMPILE_MEMBER: Member = Member::intrinsic("CompileError", &COMPILE);
pub(super) const LINK_MEMBER: Member = Member::intrinsic("LinkError", &LINK);
pub(super) const RUNTIME_MEMBER: Member = Member::intrinsic("RuntimeError", &RUNTIME);

/// Unwinds WebAssembly code with the engine's termination, or with the error for the latest trap.
#[derive(Debug, thiserror::Error)]
#[error("a JavaScript function did not return")]
struct Uncatchable;

fn new_error(vm: &mut Vm, prototype: &'static Intrinsic, message: &str) -> Object {
    let (prototype, message) = (vm.intrinsic(prototype), JsString::from_str(vm, message));
    vm.new_error_with_prototype(prototype, Some(message), None)
}

pub(super) fn link_error(vm: &mut Vm, message: &str) -> Throw {
    let error = new_error(vm, &LINK_PROTOTYPE, message);
    vm.throw(error)
}

pub(super) trait OrThrow<T> {
    fn or_throw(self, vm: &mut Vm) -> JsResult<T>;
}

impl<T> OrThrow<T> for Result<T, Error> {
    #[inline]
    fn or_throw(self, vm: &mut Vm) -> JsResult<T> {
        self.map_err(|error| to_js(vm, error).map_or_else(|throw| throw, |exception| vm.throw(exception)))
    }
}

/// What to throw, unless something else has been.
#[cold]
fn to_js(vm: &mut Vm, error: Error) -> JsResult<Value> {
    let bridge = Bridge::of(vm)?;
    match error {
        Error::Invalid { .. } | Error::Text(_) => Ok(new_error(vm, &COMPILE_PROTOTYPE, &error.to_string()).into()),
        Error::Link(message) => Err(link_error(vm, &message)),
        Error::Limit(message) => Err(vm.range_error(message)),
        Error::Usage(_) | Error::Exit(_) => Err(vm.type_error(error.to_string())),
        Error::Trap(Trap { kind: TrapKind::Interrupted, .. }) => Err(vm.terminate()),
        Error::Trap(trap) => {
            let error = trap_error(vm, &trap)?;
            bridge.edit().latest_trap = Some(error);
            Ok(error)
        }
        Error::Host(_) => bridge.latest_trap.filter(|_| !vm.is_terminating()).ok_or_else(|| vm.terminate()),
        Error::Exception(object) => match object.exception(bridge.store()) {
            Some((tag, payload)) if tag == bridge.js_tag() => convert::to_js(vm, bridge, &payload[0]),
            _ => {
                let prototype = vm.intrinsic(&exception::EXCEPTION_PROTOTYPE);
                Ok(WrappedCell::<true>::wrap(vm, bridge, &object, Some(prototype)).into())
            }
        },
    }
}

/// An error whose stack has the trap's frames above those of the JavaScript that called them.
fn trap_error(vm: &mut Vm, trap: &Trap) -> JsResult<Value> {
    if trap.kind == TrapKind::StackExhausted {
        let throw = vm.stack_overflow();
        return vm.catch(throw);
    }
    let error = new_error(vm, &RUNTIME_PROTOTYPE, &trap.kind.to_string());
    let stack = error.get(vm, key!(vm, "stack"))?.to_js_string(vm)?.to_string();
    let (heading, callers) = stack.split_at(stack.find('\n').unwrap_or(stack.len()));
    let frames: String = trap.frames.iter().map(|frame| format!("\n    at {frame}")).collect();
    let stack = crate::host::from_text(vm, &[heading, &frames, callers].concat())?;
    error.put(vm, key!(vm, "stack"), stack, Attributes::HIDDEN);
    Ok(error.into())
}

/// Takes what an imported function threw.
#[cold]
pub(super) fn to_wasm(vm: &mut Vm, bridge: Gc<Bridge>, throw: Throw) -> Error {
    let thrown = match vm.catch(throw) {
        Ok(thrown) if bridge.latest_trap != Some(thrown) => thrown,
        _ => return Error::Host(Box::new(Uncatchable)),
    };
    let exception = WrappedCell::<true>::unwrap(bridge, thrown).map(Ok).unwrap_or_else(|| {
        let payload = tierup_wasm::Value::Ref(convert::any_reference(bridge, thrown)?);
        tierup_wasm::Object::new_exception(bridge.store(), bridge.js_tag(), &[payload])
    });
    exception.map_or_else(|error| error, Error::Exception)
}
