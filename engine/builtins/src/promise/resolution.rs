//! Resolving promises: capabilities, resolving functions, thenables and `await`.

use tierup_vm::{Assumption, JsResult, Kind, Native, Object, Store, Value, Vm, key};

use super::reaction::{Continuation, Outcome, Reaction};
use super::{CONSTRUCTOR, PROTOTYPE, jobs, state};
use crate::originals::{is_builtin, is_original, keeps_species};

/// Nothing that `then`, `await` or the combinators look up on `Promise` and its prototype has been replaced.
static UNTOUCHED: Assumption = Assumption::new(|vm, watchpoint| {
    keeps_species(vm, &PROTOTYPE, &CONSTRUCTOR, &CONSTRUCTOR, watchpoint)
        && is_original(vm, &PROTOTYPE, "then", watchpoint)
        && is_original(vm, &CONSTRUCTOR, "resolve", watchpoint)
});

/// The promise, if nothing could observe the lookups of its `then`, `constructor` and species.
#[inline]
pub(super) fn as_plain(vm: &mut Vm, value: Value) -> Option<Object> {
    value.as_kind(Kind::Promise).filter(|promise| promise.shape() == state::plain_shape(vm) && vm.holds(&UNTOUCHED))
}

/// Runs something, and catches what it throws.
#[inline]
pub fn attempt<T>(vm: &mut Vm, run: impl FnOnce(&mut Vm) -> JsResult<T>) -> JsResult<Result<T, Value>> {
    match run(vm) {
        Ok(value) => Ok(Ok(value)),
        Err(throw) => vm.catch(throw).map(Err),
    }
}

pub fn reject(vm: &Vm, promise: Object, reason: Value) {
    state::settle(vm, promise, Err(reason));
}

/// <https://tc39.es/ecma262/#sec-promise-resolve-functions>, for a promise that has not been resolved before.
#[inline]
pub fn resolve(vm: &mut Vm, promise: Object, value: Value) -> JsResult<()> {
    match value.as_object() {
        Some(object) => resolve_with_object(vm, promise, object)?,
        None => state::settle(vm, promise, Ok(value)),
    }
    Ok(())
}

/// Resolves or rejects.
#[inline]
pub fn complete(vm: &mut Vm, promise: Object, outcome: Outcome) -> JsResult<()> {
    match outcome {
        Ok(value) => resolve(vm, promise, value)?,
        Err(reason) => reject(vm, promise, reason),
    }
    Ok(())
}

fn resolve_with_object(vm: &mut Vm, promise: Object, object: Object) -> JsResult<()> {
    let then = attempt(vm, |vm| match object == promise {
        true => Err(vm.type_error("Chaining cycle detected for promise #<Promise>")),
        false => tierup_vm::ops::get_property(vm, object.into(), key!(vm, "then")),
    })?;
    match then {
        Ok(then) if then.is_callable() => jobs::defer(vm, &FOLLOW, [promise.into(), object.into()], Ok(then)),
        other => state::settle(vm, promise, other.map(|_| object.into())),
    }
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-newpromiseresolvethenablejob>
static FOLLOW: Continuation = Continuation(|vm, [promise, thenable], (Ok(then) | Err(then))| {
    let is_usual = is_builtin(Some(then), &PROTOTYPE, "then");
    if let Some(followed) = as_plain(vm, thenable).filter(|_| is_usual) {
        state::react(vm, followed, Reaction::handlers(Value::UNDEFINED, Value::UNDEFINED, Some(Capability(promise))));
        return Ok(());
    }
    call_with_resolvers(vm, promise, then, thenable)
});

/// Calls an executor or a `then` method with new resolving functions.
pub(super) fn call_with_resolvers(vm: &mut Vm, promise: Value, function: Value, this: Value) -> JsResult<()> {
    let functions = resolving_functions(vm, promise);
    if let Err(reason) = attempt(vm, |vm| vm.call(function, this, &functions))? {
        vm.call(functions[1], Value::UNDEFINED, &[reason])?;
    }
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-createresolvingfunctions>. They share a store, from which the first call takes the
/// promise.
fn resolving_functions(vm: &mut Vm, promise: Value) -> [Value; 2] {
    fn finish(vm: &mut Vm, shared: Value, outcome: Outcome) -> JsResult<Value> {
        let shared = Store::from_value(shared).expect("a resolving function has a store");
        if let Some(promise) = shared.get(0).as_object() {
            shared.set(0, Value::UNDEFINED);
            complete(vm, promise, outcome)?;
        }
        Ok(Value::UNDEFINED)
    }
    static RESOLVE: Native = Native::new("", 1, |vm, call| finish(vm, call.captured(), Ok(call.arg(0))));
    static REJECT: Native = Native::new("", 1, |vm, call| finish(vm, call.captured(), Err(call.arg(0))));
    let shared = Store::with_values(vm, &[promise], 0);
    [RESOLVE.closure(vm, shared).into(), REJECT.closure(vm, shared).into()]
}

/// <https://tc39.es/ecma262/#sec-promisecapability-records>: a promise whose resolving functions nobody has seen, and
/// so were never made; or a store of the promise and its two functions.
#[derive(Clone, Copy)]
pub(super) struct Capability(pub Value);

impl Capability {
    /// <https://tc39.es/ecma262/#sec-newpromisecapability>. The result may be completed only once.
    pub fn new(vm: &mut Vm, constructor: Value) -> JsResult<Capability> {
        static EXECUTOR: Native = Native::new("", 2, |vm, call| {
            let record = Store::from_value(call.captured()).expect("an executor has a store");
            if !record.get(1).is_undefined() || !record.get(2).is_undefined() {
                return Err(vm.type_error("Promise executor has already been invoked with non-undefined arguments"));
            }
            record.set(1, call.arg(0));
            record.set(2, call.arg(1));
            Ok(Value::UNDEFINED)
        });
        if constructor == vm.intrinsic(&CONSTRUCTOR).into() {
            return Ok(Capability(state::new(vm).into()));
        }
        let constructor = constructor.as_object().ok_or_else(|| vm.not_a_constructor(constructor))?;
        let record = Store::with_values(vm, &[Value::UNDEFINED; 3], 0);
        let executor = EXECUTOR.closure(vm, record);
        record.set(0, vm.construct(constructor, &[executor.into()], None)?.into());
        if !record.get(1).is_callable() || !record.get(2).is_callable() {
            return Err(vm.type_error("Promise resolve or reject function is not callable"));
        }
        Ok(Capability(record.into()))
    }

    /// The same capability with real functions, which may be called any number of times.
    pub fn exposed(self, vm: &mut Vm) -> (Capability, [Value; 2]) {
        if let Some(record) = Store::from_value(self.0) {
            return (self, [record.get(1), record.get(2)]);
        }
        let [resolve, reject] = resolving_functions(vm, self.0);
        (Capability(Store::with_values(vm, &[self.0, resolve, reject], 0).into()), [resolve, reject])
    }

    #[inline]
    pub fn promise(self) -> Value {
        Store::from_value(self.0).map_or(self.0, |record| record.get(0))
    }

    #[inline]
    pub fn complete(self, vm: &mut Vm, outcome: Outcome) -> JsResult<()> {
        if let Some(promise) = self.0.as_object() {
            return complete(vm, promise, outcome);
        }
        let (Ok(argument) | Err(argument)) = outcome;
        let function = self.exposed(vm).1[usize::from(outcome.is_err())];
        vm.call(function, Value::UNDEFINED, &[argument]).map(drop)
    }
}

/// <https://tc39.es/ecma262/#sec-promise-resolve>
pub(super) fn resolved_by(vm: &mut Vm, constructor: Value, value: Value) -> JsResult<Value> {
    if let Some(promise) = value.as_kind(Kind::Promise) {
        let own = match as_plain(vm, value) {
            Some(_) => vm.intrinsic(&CONSTRUCTOR).into(),
            None => promise.get(vm, key!(vm, "constructor"))?,
        };
        if own == constructor {
            return Ok(value);
        }
    }
    let capability = Capability::new(vm, constructor)?;
    capability.complete(vm, Ok(value))?;
    Ok(capability.promise())
}

/// `Promise.resolve(value)`, as it is before anything replaces it.
#[inline]
pub fn resolved(vm: &mut Vm, value: Value) -> JsResult<Object> {
    if let Some(promise) = as_plain(vm, value) {
        return Ok(promise);
    }
    let constructor = vm.intrinsic(&CONSTRUCTOR).into();
    Ok(resolved_by(vm, constructor, value)?.as_object().expect("`Promise` makes promises"))
}

/// A promise for what `run` gives or throws.
pub fn from_attempt(vm: &mut Vm, run: impl FnOnce(&mut Vm) -> JsResult<Value>) -> JsResult<Value> {
    let (promise, outcome) = (state::new(vm), attempt(vm, run)?);
    complete(vm, promise, outcome).map(|()| promise.into())
}

/// <https://tc39.es/ecma262/#await>: calls `continuation` from a job once `value` has settled. If this throws, the
/// continuation is never called.
#[inline]
pub fn await_with(
    vm: &mut Vm,
    value: Value,
    continuation: &'static Continuation,
    captured: [Value; 2],
) -> JsResult<()> {
    if value.is_object() {
        let promise = resolved(vm, value)?;
        when_settled(vm, promise, continuation, captured);
    } else {
        jobs::defer(vm, continuation, captured, Ok(value));
    }
    Ok(())
}

#[inline]
pub fn when_settled(vm: &Vm, promise: Object, continuation: &'static Continuation, captured: [Value; 2]) {
    state::react(vm, promise, Reaction::native(continuation, captured));
}

/// Keeps a rejection from counting as unhandled.
pub fn mark_handled(vm: &Vm, promise: Object) {
    static IGNORE: Continuation = Continuation(|_, _, _| Ok(()));
    when_settled(vm, promise, &IGNORE, [Value::UNDEFINED; 2]);
}

/// `promise.then(on_fulfilled, on_rejected)`, as it is before anything replaces it.
#[inline]
pub fn then(vm: &mut Vm, promise: Object, on_fulfilled: Value, on_rejected: Value) -> Object {
    let derived = state::new(vm);
    state::react(vm, promise, Reaction::handlers(on_fulfilled, on_rejected, Some(Capability(derived.into()))));
    derived
}
