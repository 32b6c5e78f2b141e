//! Generators and async functions.
//!
//! The body of each is a coroutine, which the VM can resume and no more. What is here drives coroutines: it keeps
//! their states and queues, and ties what they await to promises.

mod async_from_sync;
mod async_function;
mod async_generator;
mod sync_generator;

use tierup_bytecode::Runtime;
use tierup_vm::{Attributes, Intrinsic, JsResult, Kind, Member, Object, Value, Vm, key};

use crate::function::construct_function;
pub use async_function::start as start_async;
pub use async_generator::PROTOTYPE as ASYNC_GENERATOR_PROTOTYPE;
pub use sync_generator::PROTOTYPE;

/// Declares the constructor and the prototype of one kind of function.
macro_rules! function_kind {
    ($name:literal, $prefix:literal, $constructor:ident, $prototype:ident $(, $instances:expr)?) => {
        static $constructor: Intrinsic = Intrinsic::constructor(
            $name,
            1,
            |vm, call| construct_function(vm, call, $prefix, &$prototype),
            &[Member::prototype(&$prototype)],
        )
        .inherits(&crate::function::CONSTRUCTOR);

        pub static $prototype: Intrinsic = Intrinsic::object(
            concat!($name, ".prototype"),
            &[
                $(Member::intrinsic("prototype", $instances).with(Attributes::CONFIGURABLE),)?
                Member::intrinsic("constructor", &$constructor).with(Attributes::CONFIGURABLE),
                Member::to_string_tag($name),
            ],
        )
        .inherits(&crate::function::PROTOTYPE);
    };
}

function_kind!("GeneratorFunction", "function*", FUNCTION, FUNCTION_PROTOTYPE, &PROTOTYPE);
function_kind!("AsyncFunction", "async function", ASYNC_FUNCTION, ASYNC_FUNCTION_PROTOTYPE);
function_kind!(
    "AsyncGeneratorFunction",
    "async function*",
    ASYNC_GENERATOR_FUNCTION,
    ASYNC_GENERATOR_FUNCTION_PROTOTYPE,
    &ASYNC_GENERATOR_PROTOTYPE
);

/// The run-time functions that need generators or promises. A host that has modules serves those for modules first.
pub fn runtime(vm: &mut Vm, function: Runtime, args: &[Value]) -> JsResult<Value> {
    match function {
        Runtime::NewGenerator => create(vm, args[0], args[1], Kind::Generator, &PROTOTYPE),
        Runtime::NewAsyncGenerator => create(vm, args[0], args[1], Kind::AsyncGenerator, &ASYNC_GENERATOR_PROTOTYPE),
        Runtime::StartAsync => start_async(vm, args[0]),
        Runtime::AsyncFromSyncIterator => Ok(async_from_sync::new(vm, args[0], args[1]).into()),
        Runtime::CallForPromise => {
            crate::promise::from_attempt(vm, |vm| vm.call(args[0], args[1], &[]).map(|_| Value::UNDEFINED))
        }
        _ => Err(vm.type_error("This host has no modules")),
    }
}

/// The fields that both kinds of generator start with.
const COROUTINE: usize = 0;
const STATE: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    NotStarted,
    Suspended,
    /// For an async generator, this includes awaiting, and draining its queue.
    Running,
    Done,
}

impl State {
    #[inline]
    fn of(generator: Object) -> State {
        [State::NotStarted, State::Suspended, State::Running, State::Done][generator.field(STATE).bits() as usize & 3]
    }

    #[inline]
    fn enter(self, generator: Object) {
        generator.set_field(STATE, self as i32);
        if self == State::Done {
            generator.set_field(COROUTINE, Value::UNDEFINED);
        }
    }
}

fn create(vm: &mut Vm, callee: Value, coroutine: Value, kind: Kind, default: &'static Intrinsic) -> JsResult<Value> {
    let own = tierup_vm::ops::get_property(vm, callee, key!(vm, "prototype"))?.as_object();
    let prototype = own.unwrap_or_else(|| vm.intrinsic(default));
    Ok(Object::with_prototype(vm, kind, Some(prototype), &[coroutine, Value::int32(State::NotStarted as i32)]).into())
}
