//! `Promise`, and the operations on promises that other built-ins and the host use.
//!
//! While nothing on `Promise` has been replaced, `then` allocates only the promise that it returns and `await` nothing:
//! resolving functions and handlers are made only when a program could see them.
//!
//! <https://tc39.es/ecma262/#sec-promise-objects>

mod combinators;
pub mod jobs;
mod reaction;
mod resolution;
mod state;

use tierup_vm::{Attributes, Call, Intrinsic, JsResult, Kind, Member, Native, Object, Store, Value, Vm, key};

use combinators::{Combinator, combine};
use reaction::Reaction;
pub use reaction::{Continuation, Outcome};
use resolution::{Capability, as_plain, resolved_by};
pub use resolution::{
    attempt, await_with, complete, from_attempt, mark_handled, reject, resolve, resolved, then, when_settled,
};
use state::is_handled;
pub use state::{new, outcome, settle};

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Promise", &CONSTRUCTOR)];

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Promise",
    1,
    construct,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("all", 1, |vm, call| combine(vm, call, Combinator::All)),
        Member::method("allSettled", 1, |vm, call| combine(vm, call, Combinator::AllSettled)),
        Member::method("any", 1, |vm, call| combine(vm, call, Combinator::Any)),
        Member::method("resolve", 1, |vm, call| {
            call.object_receiver(vm).and_then(|_| resolved_by(vm, call.this, call.arg(0)))
        }),
        Member::method("withResolvers", 0, with_resolvers),
        Member::method("try", 1, |vm, call| {
            completed_by(vm, call, |vm| attempt(vm, |vm| vm.call(call.arg(0), Value::UNDEFINED, call.rest(1))))
        }),
        Member::method("race", 1, |vm, call| combine(vm, call, Combinator::Race)),
        Member::method("reject", 1, |vm, call| completed_by(vm, call, |_| Ok(Err(call.arg(0))))),
        Member::getter("@@species", |_, call| Ok(call.this)),
    ],
);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "Promise.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("then", 2, then_method),
        Member::method("catch", 1, |vm, call| call.this.invoke(vm, key!(vm, "then"), &[Value::UNDEFINED, call.arg(0)])),
        Member::method("finally", 1, finally),
        Member::to_string_tag("Promise"),
    ],
);

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if call.new_target.is_none() {
        return Err(vm.type_error("Promise constructor cannot be invoked without 'new'"));
    }
    if !call.arg(0).is_callable() {
        return Err(vm.type_error(format!("Promise resolver {} is not a function", call.arg(0))));
    }
    let promise = match call.new_target == Some(call.callee) {
        true => new(vm),
        false => vm.create_from_constructor(call.new_target, &PROTOTYPE, Kind::Promise, &[state::PENDING])?,
    };
    resolution::call_with_resolvers(vm, promise.into(), call.arg(0), Value::UNDEFINED)?;
    Ok(promise.into())
}

fn completed_by(vm: &mut Vm, call: &Call<'_>, run: impl FnOnce(&mut Vm) -> JsResult<Outcome>) -> JsResult<Value> {
    let (capability, outcome) = (Capability::new(vm, call.this)?, run(vm)?);
    capability.complete(vm, outcome).map(|()| capability.promise())
}

fn with_resolvers(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (capability, [resolve, reject]) = Capability::new(vm, call.this)?.exposed(vm);
    let object = Object::new(vm);
    object.put(vm, key!(vm, "promise"), capability.promise(), Attributes::PLAIN);
    object.put(vm, key!(vm, "resolve"), resolve, Attributes::PLAIN);
    object.put(vm, key!(vm, "reject"), reject, Attributes::PLAIN);
    Ok(object.into())
}

fn species(vm: &mut Vm, promise: Object) -> JsResult<Value> {
    Ok(promise.species_constructor(vm)?.unwrap_or_else(|| vm.intrinsic(&CONSTRUCTOR)).into())
}

fn then_method(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if let Some(promise) = as_plain(vm, call.this) {
        return Ok(then(vm, promise, call.arg(0), call.arg(1)).into());
    }
    let Some(promise) = call.this.as_kind(Kind::Promise) else {
        return Err(vm.type_error(format!("Promise.prototype.then called on {}, which is not a promise", call.this)));
    };
    let constructor = species(vm, promise)?;
    let capability = Capability::new(vm, constructor)?;
    state::react(vm, promise, Reaction::handlers(call.arg(0), call.arg(1), Some(capability)));
    Ok(capability.promise())
}

/// <https://tc39.es/ecma262/#sec-promise.prototype.finally>
fn finally(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    /// Calls the callback, waits for its result, and then has `restore` give the first outcome again.
    fn handle(vm: &mut Vm, call: &Call<'_>, restore: &'static Native) -> JsResult<Value> {
        let shared = Store::from_value(call.captured()).expect("a handler has the callback and the constructor");
        let result = vm.call(shared.get(0), Value::UNDEFINED, &[])?;
        let promise = resolved_by(vm, shared.get(1), result)?;
        let restore = restore.closure(vm, call.arg(0));
        promise.invoke(vm, key!(vm, "then"), &[restore.into()])
    }
    static RETURN: Native = Native::new("", 0, |_, call| Ok(call.captured()));
    static THROW: Native = Native::new("", 0, |vm, call| Err(vm.throw(call.captured())));
    static ON_FULFILLED: Native = Native::new("", 1, |vm, call| handle(vm, call, &RETURN));
    static ON_REJECTED: Native = Native::new("", 1, |vm, call| handle(vm, call, &THROW));

    let promise = call.object_receiver(vm)?;
    let constructor = species(vm, promise)?;
    let mut handlers = [call.arg(0); 2];
    if call.arg(0).is_callable() {
        let shared = Store::with_values(vm, &[call.arg(0), constructor], 0);
        handlers = [&ON_FULFILLED, &ON_REJECTED].map(|handler| handler.closure(vm, shared).into());
    }
    call.this.invoke(vm, key!(vm, "then"), &handlers)
}
