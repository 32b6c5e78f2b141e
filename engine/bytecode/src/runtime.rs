//! The rare operations that `CallRuntime` names. No compiler looks inside them, so adding one takes a line here and
//! a function in the VM's `runtime` module.

use serde::{Deserialize, Serialize};

/// A run-time function. Each comment gives the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum Runtime {
    /// `(message)`
    ThrowTypeError,
    /// `(message)`
    ThrowReferenceError,
    /// `(value)`
    ToObject,
    /// `(object, key, strict)`
    Delete,
    /// `(source)`: a literal that starts with a spread.
    CloneObject,
    /// `(target, source, excluded keys...)`: object spread and rest.
    CopyProperties,
    /// `(object, value)`: `__proto__: value` in a literal.
    SetLiteralPrototype,
    /// `(object, key, function, MethodFlags)`
    DefineMethod,
    /// `(function, key)`
    SetFunctionName,
    /// `(callee, new target, array)`
    ConstructSpread,
    /// `(arguments, scope, slots)`: a copy with each argument tied to the slot at its index in `slots`, if not negative.
    /// An object that is tied already is its own result.
    MapArguments,
    /// `(callee, this)`: whether the call is one of the built-in `apply`, or of the built-in `slice` through `call`.
    OnlyReadsArguments,
    /// `(arguments)`: makes `callee` throw, as it does in strict functions.
    PoisonCallee,

    /// `(heritage or empty)`: checks the heritage and makes the class's prototype object.
    NewClassPrototype,
    /// `(constructor, prototype, heritage or empty)`
    LinkClass,
    /// `(description)`
    NewPrivateName,
    /// `(base, this, key)`
    GetSuper,
    /// `(base, this, key, value, strict)`
    SetSuper,

    /// `()`
    GlobalThis,
    /// `(lets, consts, functions, vars, vars of block functions, deletable)`: the first five are arrays of names.
    DeclareGlobals,
    /// `(name, function, deletable)`
    DefineGlobalFunction,
    /// `(name, value)`: ends the dead zone of a global `let`, `const` or `class`.
    InitializeGlobal,
    /// `(name, function)`: assigns the `var` of a block function, unless a lexical global kept it from being declared.
    AssignHoistedGlobal,
    /// `(name)`
    DeleteGlobal,
    /// `(object of a with statement or variables of eval, name, whether it is the former)`
    HasBinding,
    /// `(scope, depth, count, name)`: of `count` cells with holders, the first of them `depth` parents above `scope`,
    /// the one whose holder has the name, or `undefined`.
    FindHolder,
    /// `(object, name, strict)`
    GetBinding,
    /// `(object, name, value, strict)`
    SetBinding,
    /// `(variables of eval or undefined, names)`: adds those that are missing, and gives the variables object.
    DeclareVariables,
    /// `(value)`: whether it is this realm's `eval`.
    IsEval,
    /// `(text, scope, callee, index into its eval sites)`
    DirectEval,

    /// `(value)`
    ThrowNotIterable,
    /// `(iterable)`: its asynchronous iterator, or else its synchronous one, wrapped.
    GetAsyncIterator,
    /// `(iterator, next)`: the next value, or the empty value.
    IteratorNext,
    /// `(iterator, next)`
    CloseIterator,
    /// `(iterator, next)`: ignores errors, since one is already being thrown.
    AbandonIterator,
    /// `(array, iterable)`
    AppendSpread,
    /// `(iterable, count)`: an array of its first `count` values, padded with `undefined`. Closes the iterator.
    TakeValues,

    /// `(resources, value, whether it is awaited)`: `resources` is an array that the program cannot reach.
    AddResource,
    /// `(resources, error or empty)`: notes the error and disposes of resources until one gives a value to await, which
    /// is the result. With none left, throws the errors met or gives the empty value.
    DisposeResources,

    /// `(callee, coroutine)`
    NewGenerator,
    /// `(callee, coroutine)`
    NewAsyncGenerator,
    /// `(coroutine)`: runs an async function up to its first `await`, and gives its promise.
    StartAsync,
    /// `(iterator, next)`: wraps it as an asynchronous iterator.
    AsyncFromSyncIterator,
    /// `(function, this)`: calls it, and gives a new promise that is fulfilled with `undefined` or has its error.
    CallForPromise,
    /// `(callee, specifier, options)`
    DynamicImport,
    /// `(module handle)`
    ImportMeta,

    /// `(callee, scope, index into its stops, coroutine that is resumed or undefined)`: gives the frame's depth.
    DebugEnter,
    /// `(depth, scope, index of the stop)`
    DebugStop,
    /// `(depth, result, coroutine that is suspended or undefined)`
    DebugLeave,
    /// `(depth, exception)`: throws it on.
    DebugUnwind,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MethodFlags: i32 {
        const GETTER = 1;
        const SETTER = 1 << 1;
        const ENUMERABLE = 1 << 2;
        /// The key is computed, so the function takes its name from it now.
        const NEEDS_NAME = 1 << 3;
    }
}
