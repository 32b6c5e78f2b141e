//! `Error`, the native errors, `AggregateError` and `SuppressedError`.
//!
//! <https://tc39.es/ecma262/#sec-error-objects>

mod stack;

pub(crate) use stack::DEFERRED_STACK;
use tierup_vm::ops::IteratorRecord;
use tierup_vm::{Attributes, Call, Intrinsic, JsResult, Kind, Member, Object, PropertyKey, Value, Vm, key};

pub(crate) static GLOBALS: [Member; 9] = [
    Member::intrinsic("Error", &CONSTRUCTOR),
    Member::intrinsic("AggregateError", &AGGREGATE),
    Member::intrinsic("EvalError", &EVAL),
    Member::intrinsic("RangeError", &RANGE),
    Member::intrinsic("ReferenceError", &REFERENCE),
    Member::intrinsic("SyntaxError", &SYNTAX),
    Member::intrinsic("TypeError", &TYPE),
    Member::intrinsic("URIError", &URI),
    Member::intrinsic("SuppressedError", &SUPPRESSED),
];

pub(crate) const PROTOTYPES: [&Intrinsic; 7] = [
    &PROTOTYPE,
    &EVAL_PROTOTYPE,
    &RANGE_PROTOTYPE,
    &REFERENCE_PROTOTYPE,
    &SYNTAX_PROTOTYPE,
    &TYPE_PROTOTYPE,
    &URI_PROTOTYPE,
];

pub static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Error",
    1,
    |vm, call| construct(vm, call, &PROTOTYPE),
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("captureStackTrace", 2, stack::capture_stack_trace),
        Member::method("isError", 1, |_, call| Ok(call.arg(0).as_kind(Kind::Error).is_some().into())),
        Member::number("stackTraceLimit", 10.0).with(Attributes::PLAIN),
    ],
);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "Error.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::text("name", "Error"),
        Member::text("message", ""),
        Member::method("toString", 0, to_string),
    ],
);

/// Declares the constructor and the prototype of a subclass of `Error`.
#[macro_export]
macro_rules! error_class {
    ($name:literal, $constructor:ident, $prototype:ident) => {
        $crate::error_class!($name, $constructor, $prototype, 1, |vm, call| $crate::error::construct(
            vm,
            call,
            &$prototype
        ));
    };
    ($name:literal, $constructor:ident, $prototype:ident, $length:literal, $construct:expr) => {
        static $constructor: Intrinsic =
            Intrinsic::constructor($name, $length, $construct, &[Member::prototype(&$prototype)])
                .inherits(&$crate::error::CONSTRUCTOR);
        pub static $prototype: Intrinsic = Intrinsic::object(
            concat!($name, ".prototype"),
            &[
                Member::intrinsic("constructor", &$constructor),
                Member::text("name", $name),
                Member::text("message", ""),
            ],
        )
        .inherits(&$crate::error::PROTOTYPE);
    };
}

error_class!("EvalError", EVAL, EVAL_PROTOTYPE);
error_class!("RangeError", RANGE, RANGE_PROTOTYPE);
error_class!("ReferenceError", REFERENCE, REFERENCE_PROTOTYPE);
error_class!("SyntaxError", SYNTAX, SYNTAX_PROTOTYPE);
error_class!("TypeError", TYPE, TYPE_PROTOTYPE);
error_class!("URIError", URI, URI_PROTOTYPE);
error_class!("AggregateError", AGGREGATE, AGGREGATE_PROTOTYPE, 2, construct_aggregate);
error_class!("SuppressedError", SUPPRESSED, SUPPRESSED_PROTOTYPE, 3, construct_suppressed);

fn create(
    vm: &mut Vm,
    call: &Call<'_>,
    default: &'static Intrinsic,
    message: Value,
    options: Value,
) -> JsResult<Object> {
    let prototype = vm.prototype_from_constructor(call.new_target, default)?;
    let message = (!message.is_undefined()).then(|| message.to_js_string(vm)).transpose()?;
    let error = vm.new_error_with_prototype(prototype, message, call.new_target);
    let cause = key!(vm, "cause");
    if let Some(options) = options.as_object()
        && options.has_property(vm, cause)?
    {
        let value = options.get(vm, cause)?;
        error.put(vm, cause, value, Attributes::HIDDEN);
    }
    stack::apply_formatter(vm, error)?;
    Ok(error)
}

/// The constructor of any error that takes a message and options.
pub fn construct(vm: &mut Vm, call: &Call<'_>, default: &'static Intrinsic) -> JsResult<Value> {
    Ok(create(vm, call, default, call.arg(0), call.arg(1))?.into())
}

fn construct_aggregate(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let error = create(vm, call, &AGGREGATE_PROTOTYPE, call.arg(1), call.arg(2))?;
    let errors = IteratorRecord::open(vm, call.arg(0))?.to_list(vm)?;
    let errors = Object::array_from_list(vm, errors);
    error.put(vm, key!(vm, "errors"), errors, Attributes::HIDDEN);
    Ok(error.into())
}

fn construct_suppressed(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = create(vm, call, &SUPPRESSED_PROTOTYPE, call.arg(2), Value::UNDEFINED)?;
    object.put(vm, key!(vm, "error"), call.arg(0), Attributes::HIDDEN);
    object.put(vm, key!(vm, "suppressed"), call.arg(1), Attributes::HIDDEN);
    Ok(object.into())
}

fn to_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let error = call.object_receiver(vm)?;
    let part = |vm: &mut Vm, key, default: PropertyKey| match error.get(vm, key)? {
        Value::UNDEFINED => default.raw().to_js_string(vm),
        value => value.to_js_string(vm),
    };
    let mut text = part(vm, key!(vm, "name"), key!(vm, "Error"))?;
    let message = part(vm, key!(vm, "message"), key!(vm, ""))?;
    if !text.is_empty() && !message.is_empty() {
        let separator = key!(vm, ": ").raw().to_js_string(vm)?;
        text = text.concat(vm, separator)?;
    }
    Ok(text.concat(vm, message)?.into())
}
