//! The async iterator that `for await` wraps around an ordinary one. Programs never see it.
//!
//! <https://tc39.es/ecma262/#sec-async-from-sync-iterator-objects>

use tierup_vm::ops::{IteratorRecord, get_property};
use tierup_vm::runtime::ResumeMode;
use tierup_vm::{Call, Intrinsic, JsResult, Member, Object, Value, Vm, key, trace_fields};

use crate::promise::{self, Continuation, Outcome};

struct Wrapped(IteratorRecord);
trace_fields!(Wrapped { 0 });

static PROTOTYPE: Intrinsic = Intrinsic::object(
    "AsyncFromSyncIteratorPrototype",
    &[
        Member::method("next", 1, |vm, call| method(vm, call, ResumeMode::Next)),
        Member::method("return", 1, |vm, call| method(vm, call, ResumeMode::Return)),
        Member::method("throw", 1, |vm, call| method(vm, call, ResumeMode::Throw)),
    ],
)
.inherits(&super::async_generator::ASYNC_ITERATOR_PROTOTYPE);

pub fn new(vm: &mut Vm, iterator: Value, next: Value) -> Object {
    let prototype = vm.intrinsic(&PROTOTYPE);
    Object::new_host(vm, Some(prototype), Wrapped(IteratorRecord { iterator, next }))
}

fn method(vm: &mut Vm, call: &Call<'_>, mode: ResumeMode) -> JsResult<Value> {
    let wrapped = call.this.as_object().and_then(Object::host_data::<Wrapped>).expect("only the engine calls this");
    let promise = promise::new(vm);
    let started = promise::attempt(vm, |vm| forward(vm, wrapped.0, mode, call, promise))?;
    started.unwrap_or_else(|reason| promise::reject(vm, promise, reason));
    Ok(promise.into())
}

fn forward(vm: &mut Vm, record: IteratorRecord, mode: ResumeMode, call: &Call<'_>, promise: Object) -> JsResult<()> {
    let iterator = record.iterator;
    let method = match mode {
        ResumeMode::Next => Some(record.next),
        ResumeMode::Return => iterator.get_method(vm, key!(vm, "return"))?,
        ResumeMode::Throw => iterator.get_method(vm, key!(vm, "throw"))?,
    };
    let is_return = matches!(mode, ResumeMode::Return);
    let Some(method) = method else {
        if is_return {
            return finish(vm, promise.into(), Ok(call.arg(0)), true);
        }
        close(vm, iterator, Ok(()))?;
        return Err(vm.type_error("The iterator does not provide a 'throw' method"));
    };
    let result = vm.call(method, iterator, &call.args[..call.args.len().min(1)])?;
    if !result.is_object() {
        return Err(vm.type_error(format!("Iterator result {result} is not an object")));
    }
    let is_done = get_property(vm, result, key!(vm, "done"))?.to_boolean();
    let value = get_property(vm, result, key!(vm, "value"))?;
    if is_done || is_return {
        return promise::await_with(vm, value, &UNWRAP, [promise.into(), is_done.into()]);
    }
    promise::await_with(vm, value, &UNWRAP_OR_CLOSE, [promise.into(), iterator])
        .or_else(|throw| close(vm, iterator, Err(throw)))
}

fn close(vm: &mut Vm, iterator: Value, completion: JsResult<()>) -> JsResult<()> {
    IteratorRecord { iterator, next: Value::UNDEFINED }.close(vm, completion)
}

static UNWRAP: Continuation =
    Continuation(|vm, [promise, is_done], outcome| finish(vm, promise, outcome, is_done.to_boolean()));

static UNWRAP_OR_CLOSE: Continuation = Continuation(|vm, [promise, iterator], outcome| {
    if outcome.is_err() {
        // The rejection wins over anything that closing throws.
        promise::attempt(vm, |vm| close(vm, iterator, Ok(())))?.ok();
    }
    finish(vm, promise, outcome, false)
});

fn finish(vm: &mut Vm, promise: Value, outcome: Outcome, is_done: bool) -> JsResult<()> {
    let outcome = outcome.map(|value| vm.iterator_result(value, is_done));
    promise::complete(vm, promise.as_object().expect("the continuation has its promise"), outcome)
}
