//! `DisposableStack` and `AsyncDisposableStack`, over the same resource lists as `using`.
//!
//! <https://tc39.es/ecma262/#sec-disposablestack-objects>

use tierup_vm::runtime::resources;
use tierup_vm::{Call, Gc, Intrinsic, JsResult, Member, Native, Object, Trace, Tracer, Value, Vm};

use crate::promise::{self, Continuation};

pub(crate) static GLOBALS: [Member; 2] =
    [Member::intrinsic("DisposableStack", &CONSTRUCTOR), Member::intrinsic("AsyncDisposableStack", &ASYNC_CONSTRUCTOR)];

macro_rules! stack_class {
    ($name:literal, $constructor:ident, $prototype:ident, $is_async:literal, $method:literal, $symbol:literal, $dispose:ident) => {
        static $constructor: Intrinsic =
            Intrinsic::constructor($name, 0, construct::<$is_async>, &[Member::prototype(&$prototype)]);
        static $prototype: Intrinsic = Intrinsic::object(
            concat!($name, ".prototype"),
            &[
                Member::intrinsic("constructor", &$constructor),
                Member::method("use", 1, use_resource::<$is_async>),
                Member::method($method, 0, $dispose),
                Member::method("adopt", 2, adopt::<$is_async>),
                Member::method("defer", 1, defer::<$is_async>),
                Member::method("move", 0, move_out::<$is_async>),
                Member::getter("disposed", |vm, call| Ok(this::<$is_async>(vm, call)?.0.is_none().into())),
                Member::alias($symbol, $method),
                Member::to_string_tag($name),
            ],
        );
    };
}

stack_class!("DisposableStack", CONSTRUCTOR, PROTOTYPE, false, "dispose", "@@dispose", dispose);
stack_class!(
    "AsyncDisposableStack",
    ASYNC_CONSTRUCTOR,
    ASYNC_PROTOTYPE,
    true,
    "disposeAsync",
    "@@asyncDispose",
    dispose_async
);

/// The resources, until they are disposed of or moved.
struct Stack<const ASYNC: bool>(Option<Object>);

impl<const ASYNC: bool> Trace for Stack<ASYNC> {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}

fn create<const ASYNC: bool>(vm: &mut Vm, new_target: Option<Object>, resources: Object) -> JsResult<Value> {
    let prototype = vm.prototype_from_constructor(new_target, if ASYNC { &ASYNC_PROTOTYPE } else { &PROTOTYPE })?;
    Ok(Object::new_host(vm, Some(prototype), Stack::<ASYNC>(Some(resources))).into())
}

fn construct<const ASYNC: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (new_target, resources) = (call.expect_new(vm)?, Object::new_array(vm, &[]));
    create::<ASYNC>(vm, Some(new_target), resources)
}

fn this<const ASYNC: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Gc<Stack<ASYNC>>> {
    call.this.as_object().and_then(Object::host_data).ok_or_else(|| call.wrong_receiver(vm))
}

fn pending<const ASYNC: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Object> {
    this::<ASYNC>(vm, call)?.0.ok_or_else(|| vm.reference_error("The stack is already disposed"))
}

fn use_resource<const ASYNC: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let list = pending::<ASYNC>(vm, call)?;
    resources::add(vm, list, call.arg(0), ASYNC).map(|()| call.arg(0))
}

/// Captures an array of a function and its argument.
static ADOPTED: Native = Native::new("", 0, |vm, call| {
    let pair = call.captured().to_object(vm)?.elements();
    vm.call(pair.get(0), Value::UNDEFINED, &[pair.get(1)])
});

fn adopt<const ASYNC: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (list, pair) = (pending::<ASYNC>(vm, call)?, [call.function_arg(vm, 1)?, call.arg(0)]);
    let pair = Object::new_array(vm, &pair);
    let callback = ADOPTED.closure(vm, pair);
    resources::add_callback(vm, list, callback.into(), ASYNC).map(|()| call.arg(0))
}

fn defer<const ASYNC: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (list, callback) = (pending::<ASYNC>(vm, call)?, call.function_arg(vm, 0)?);
    resources::add_callback(vm, list, callback, ASYNC).map(|()| Value::UNDEFINED)
}

fn move_out<const ASYNC: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let list = pending::<ASYNC>(vm, call)?;
    this::<ASYNC>(vm, call)?.edit().0 = None;
    create::<ASYNC>(vm, None, list)
}

fn dispose(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let list = this::<false>(vm, call)?.edit().0.take();
    list.map(|list| resources::dispose(vm, list, Value::EMPTY)).transpose()?;
    Ok(Value::UNDEFINED)
}

fn dispose_async(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let result = promise::new(vm);
    match promise::attempt(vm, |vm| Ok(this::<true>(vm, call)?.edit().0.take()))? {
        Ok(Some(list)) => go_on(vm, [list.into(), result.into()], Ok(Value::UNDEFINED))?,
        outcome => promise::complete(vm, result, outcome.map(|_| Value::UNDEFINED))?,
    }
    Ok(result.into())
}

static GO_ON: Continuation = Continuation(go_on);

/// Disposes of resources until one has to be awaited. `captured` is the list and the promise for the result.
fn go_on(vm: &mut Vm, captured: [Value; 2], mut outcome: Result<Value, Value>) -> JsResult<()> {
    let (list, result) = (captured[0].to_object(vm)?, captured[1].to_object(vm)?);
    loop {
        let awaited =
            match promise::attempt(vm, |vm| resources::dispose(vm, list, outcome.err().unwrap_or(Value::EMPTY)))? {
                Ok(awaited) if !awaited.is_empty() => awaited,
                finished => return promise::complete(vm, result, finished.map(|_| Value::UNDEFINED)),
            };
        match promise::attempt(vm, |vm| promise::await_with(vm, awaited, &GO_ON, captured))? {
            Ok(()) => return Ok(()),
            Err(error) => outcome = Err(error),
        }
    }
}
