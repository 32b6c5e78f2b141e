//! Async functions, and the `await` that async generators share with them.
//!
//! <https://tc39.es/ecma262/#sec-async-function-objects>

use tierup_vm::runtime::{ResumeMode, Step};
use tierup_vm::{JsResult, Value, Vm};

use crate::promise::{self, Continuation, Outcome};

/// Runs a coroutine up to its first `await`, and gives the promise of its result.
pub fn start(vm: &mut Vm, coroutine: Value) -> JsResult<Value> {
    let promise = promise::new(vm).into();
    RESUME.0(vm, [coroutine, promise], Ok(Value::UNDEFINED)).map(|()| promise)
}

static RESUME: Continuation = Continuation(|vm, captured @ [_, promise], outcome| {
    let (mode, value) = resumption(outcome);
    let Some(step) = run_until_waiting(vm, &RESUME, captured, mode, value)? else { return Ok(()) };
    let outcome =
        step.map(|(Step::Return(value) | Step::Yield(value) | Step::Delegate(value) | Step::Await(value))| value);
    promise::complete(vm, promise.as_object().expect("an async function has a promise"), outcome)
});

#[inline]
pub(super) fn resumption(outcome: Outcome) -> (ResumeMode, Value) {
    outcome.map_or_else(|reason| (ResumeMode::Throw, reason), |value| (ResumeMode::Next, value))
}

/// Resumes the coroutine that is the first of `captured`. If it awaits, `continuation` hears the outcome later;
/// otherwise this gives what it yielded, returned or threw.
#[inline]
pub(super) fn run_until_waiting(
    vm: &mut Vm,
    continuation: &'static Continuation,
    captured: [Value; 2],
    mut mode: ResumeMode,
    mut value: Value,
) -> JsResult<Option<Result<Step, Value>>> {
    loop {
        let awaited = match promise::attempt(vm, |vm| vm.resume(captured[0], mode, value))? {
            Ok(Step::Await(awaited)) => awaited,
            other => return Ok(Some(other)),
        };
        match promise::attempt(vm, |vm| promise::await_with(vm, awaited, continuation, captured))? {
            Ok(()) => return Ok(None),
            Err(reason) => (mode, value) = (ResumeMode::Throw, reason),
        }
    }
}
