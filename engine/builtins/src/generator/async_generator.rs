//! Async generator objects, and the prototype of all async iterators.
//!
//! <https://tc39.es/ecma262/#sec-asyncgenerator-objects>

use tierup_vm::runtime::{ResumeMode, Step};
use tierup_vm::{Attributes, Call, Intrinsic, JsResult, Kind, Member, Object, Store, Value, Vm, key};

use super::async_function::{resumption, run_until_waiting};
use super::{COROUTINE, State};
use crate::promise::{self, Continuation, Outcome};

/// The fields for the two ends of the queue of requests. A request stays in it until it is answered.
const FIRST: usize = 2;
const LAST: usize = 3;

pub(super) static ASYNC_ITERATOR_PROTOTYPE: Intrinsic = Intrinsic::object(
    "AsyncIteratorPrototype",
    &[Member::method("@@asyncIterator", 0, |_, call| Ok(call.this)), Member::method("@@asyncDispose", 0, dispose)],
);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "AsyncGeneratorPrototype",
    &[
        Member::intrinsic("constructor", &super::ASYNC_GENERATOR_FUNCTION_PROTOTYPE).with(Attributes::CONFIGURABLE),
        Member::method("next", 1, |vm, call| request(vm, call, ResumeMode::Next)),
        Member::method("return", 1, |vm, call| request(vm, call, ResumeMode::Return)),
        Member::method("throw", 1, |vm, call| request(vm, call, ResumeMode::Throw)),
        Member::to_string_tag("AsyncGenerator"),
    ],
)
.inherits(&ASYNC_ITERATOR_PROTOTYPE);

/// A call that has not been answered: its mode, its argument, its promise, and the next request.
#[derive(Clone, Copy)]
struct Request(Store);

impl Request {
    const NEXT: usize = 3;

    fn first(generator: Object) -> Option<Request> {
        Store::from_value(generator.field(FIRST)).map(Request)
    }

    fn append(vm: &Vm, generator: Object, mode: ResumeMode, value: Value, promise: Object) {
        let mode = match mode {
            ResumeMode::Next => Value::UNDEFINED,
            other => matches!(other, ResumeMode::Return).into(),
        };
        let request = Store::with_values(vm, &[mode, value, promise.into(), Value::UNDEFINED], 0);
        match Request::first(generator).and_then(|_| Store::from_value(generator.field(LAST))) {
            Some(last) => last.set(Request::NEXT, request.into()),
            None => generator.set_field(FIRST, request),
        }
        generator.set_field(LAST, request);
    }

    fn resumption(self) -> (ResumeMode, Value) {
        let mode = match self.0.get(0).as_bool() {
            None => ResumeMode::Next,
            Some(true) => ResumeMode::Return,
            Some(false) => ResumeMode::Throw,
        };
        (mode, self.0.get(1))
    }
}

fn request(vm: &mut Vm, call: &Call<'_>, mode: ResumeMode) -> JsResult<Value> {
    let Some(generator) = call.this.as_kind(Kind::AsyncGenerator) else {
        return promise::from_attempt(vm, |vm| Err(vm.type_error(format!("{} is not an async generator", call.this))));
    };
    let promise = promise::new(vm);
    Request::append(vm, generator, mode, call.arg(0), promise);
    match (State::of(generator), mode) {
        (State::Running, _) => {}
        (State::Suspended, _) | (State::NotStarted, ResumeMode::Next) => run(vm, generator, (mode, call.arg(0)))?,
        _ => drain(vm, generator)?,
    }
    Ok(promise.into())
}

fn as_generator(value: Value) -> Object {
    value.as_object().expect("the continuation has its generator")
}

/// Runs the body for as long as it has requests to answer and nothing to wait for.
fn run(vm: &mut Vm, generator: Object, (mut mode, mut value): (ResumeMode, Value)) -> JsResult<()> {
    static RESUME: Continuation =
        Continuation(|vm, [_, generator], outcome| run(vm, as_generator(generator), resumption(outcome)));
    State::Running.enter(generator);
    let result = loop {
        match run_until_waiting(vm, &RESUME, [generator.field(COROUTINE), generator.into()], mode, value)? {
            None => return Ok(()),
            Some(Err(reason)) => break Err(reason),
            Some(Ok(Step::Return(value))) => break Ok(value),
            Some(Ok(Step::Yield(value) | Step::Delegate(value) | Step::Await(value))) => {
                answer(vm, generator, Ok(value), false)?;
            }
        }
        let Some(next) = Request::first(generator) else {
            State::Suspended.enter(generator);
            return Ok(());
        };
        (mode, value) = next.resumption();
    };
    answer(vm, generator, result, true)?;
    drain(vm, generator)
}

/// <https://tc39.es/ecma262/#sec-asyncgeneratorcompletestep>
fn answer(vm: &mut Vm, generator: Object, outcome: Outcome, is_done: bool) -> JsResult<()> {
    let Request(request) = Request::first(generator).expect("a running generator has a request");
    generator.set_field(FIRST, request.get(Request::NEXT));
    let outcome = outcome.map(|value| vm.iterator_result(value, is_done));
    promise::complete(vm, request.get(2).as_object().expect("a request has a promise"), outcome)
}

/// <https://tc39.es/ecma262/#sec-asyncgeneratordrainqueue>
fn drain(vm: &mut Vm, generator: Object) -> JsResult<()> {
    static RETURNED: Continuation = Continuation(|vm, [generator, _], outcome| {
        answer(vm, as_generator(generator), outcome, true)?;
        drain(vm, as_generator(generator))
    });
    State::Running.enter(generator);
    while let Some(request) = Request::first(generator) {
        let outcome = match request.resumption() {
            (ResumeMode::Next, _) => Ok(Value::UNDEFINED),
            (ResumeMode::Throw, reason) => Err(reason),
            (ResumeMode::Return, value) => {
                match promise::attempt(vm, |vm| promise::await_with(vm, value, &RETURNED, [generator.into(); 2]))? {
                    Ok(()) => return Ok(()),
                    Err(reason) => Err(reason),
                }
            }
        };
        answer(vm, generator, outcome, true)?;
    }
    State::Done.enter(generator);
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-%asynciteratorprototype%-%symbol.asyncdispose%>
fn dispose(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    static FORGET_VALUE: Continuation = Continuation(|vm, [promise, _], outcome| {
        promise::complete(vm, promise.as_object().expect("a promise"), outcome.map(|_| Value::UNDEFINED))
    });
    let promise = promise::new(vm);
    let started = promise::attempt(vm, |vm| match call.this.get_method(vm, key!(vm, "return"))? {
        Some(method) => {
            let result = vm.call(method, call.this, &[])?;
            promise::await_with(vm, result, &FORGET_VALUE, [promise.into(); 2])
        }
        None => promise::resolve(vm, promise, Value::UNDEFINED),
    })?;
    started.unwrap_or_else(|reason| promise::reject(vm, promise, reason));
    Ok(promise.into())
}
