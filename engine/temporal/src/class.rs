//! How a `temporal_rs` type becomes a JavaScript class, and its results and errors JavaScript's.

use std::cmp::Ordering;

use temporal_rs::error::ErrorKind;
use temporal_rs::{MonthCode, TemporalError, TinyAsciiStr};
use tierup_vm::{Call, Intrinsic, JsResult, JsString, Object, Throw, Trace, Tracer, Value, Vm};

pub(crate) enum Failure {
    Thrown(Throw),
    Library(TemporalError),
}

pub(crate) type Fallible<T> = Result<T, Failure>;

impl From<Throw> for Failure {
    fn from(throw: Throw) -> Failure {
        Failure::Thrown(throw)
    }
}

impl From<TemporalError> for Failure {
    fn from(error: TemporalError) -> Failure {
        Failure::Library(error)
    }
}

impl Failure {
    fn throw(self, vm: &mut Vm) -> Throw {
        match self {
            Failure::Thrown(throw) => throw,
            Failure::Library(error) if error.kind() == ErrorKind::Type => vm.type_error(error.into_message()),
            Failure::Library(error) => vm.range_error(error.into_message()),
        }
    }
}

/// Runs a built-in's steps, and gives the program what comes of them.
pub(crate) fn run<T: ToJs>(vm: &mut Vm, steps: impl FnOnce(&mut Vm) -> Fallible<T>) -> JsResult<Value> {
    steps(vm).and_then(|result| result.to_js(vm)).map_err(|failure| failure.throw(vm))
}

pub(crate) trait Class: Clone + 'static {
    fn prototype() -> &'static Intrinsic;
}

/// The internal slots of an instance. They are boxed since cells are not aligned for 128-bit integers.
struct Slots<T>(Box<T>);

impl<T> Trace for Slots<T> {
    fn trace(&self, _: &mut Tracer) {}
}

/// What an instance of `T` holds.
pub(crate) fn slots_of<T: Class>(value: Value) -> Option<T> {
    Some(T::clone(&value.as_object()?.host_data::<Slots<T>>()?.0))
}

pub(crate) fn receiver<T: Class>(vm: &mut Vm, call: &Call<'_>) -> Fallible<T> {
    slots_of(call.this).ok_or_else(|| call.wrong_receiver(vm).into())
}

pub(crate) fn create<T: Class>(vm: &mut Vm, new_target: Option<Object>, slots: T) -> Fallible<Value> {
    let prototype = vm.prototype_from_constructor(new_target, T::prototype())?;
    Ok(Object::new_host(vm, Some(prototype), Slots(Box::new(slots))).into())
}

pub(crate) trait ToJs {
    fn to_js(self, vm: &mut Vm) -> Fallible<Value>;
}

macro_rules! to_js {
    ($($($type:ty),+ => |$vm:pat_param, $value:ident| $body:expr;)*) => {$($(
        impl $crate::class::ToJs for $type {
            fn to_js(self, $vm: &mut tierup_vm::Vm) -> $crate::class::Fallible<tierup_vm::Value> {
                let $value = self;
                $body
            }
        }
    )+)*};
}

to_js! {
    Value => |_, value| Ok(value);
    bool, f64, i32, i64 => |_, value| Ok(value.into());
    u8, u16 => |_, value| Ok(i32::from(value).into());
    Ordering => |_, order| Ok((order as i32).into());
    &str => |vm, text| Ok(JsString::from_str(vm, text).into());
    String, MonthCode, TinyAsciiStr<16> => |vm, text| text.as_str().to_js(vm);
}

impl<T: ToJs> ToJs for Option<T> {
    fn to_js(self, vm: &mut Vm) -> Fallible<Value> {
        self.map_or(Ok(Value::UNDEFINED), |value| value.to_js(vm))
    }
}

/// A function of a constructor or of a namespace. Its body may use `?`, and gives anything that is [`ToJs`].
macro_rules! function {
    ($name:literal, $length:literal, |$vm:pat_param, $call:pat_param| $body:expr) => {
        tierup_vm::Member::method($name, $length, |vm, $call| $crate::class::run(vm, |$vm| Ok($body)))
    };
}

/// The steps of a method or getter of the class that the module declares.
macro_rules! with_receiver {
    (|$vm:pat_param, $call:pat_param, $this:pat_param| $body:expr) => {
        |vm, call| {
            $crate::class::run(vm, |vm| {
                let $this = $crate::class::receiver::<This>(vm, call)?;
                let ($vm, $call) = (vm, call);
                Ok($body)
            })
        }
    };
}

macro_rules! method {
    ($name:literal, $length:literal, $($steps:tt)*) => {
        tierup_vm::Member::method($name, $length, with_receiver!($($steps)*))
    };
}

macro_rules! getter {
    ($name:literal, |$this:ident| $body:expr) => {
        tierup_vm::Member::getter($name, with_receiver!(|_, _, $this| $body))
    };
}

/// Declares `This`, `CONSTRUCTOR` and `PROTOTYPE`. The module provides `construct`, which reads the constructor's
/// arguments, `convert`, which is `from`, and `print`, which is `toString`. Each group is a macro that gives a table.
macro_rules! class {
    ($name:ident, $length:literal, statics: [$($static:expr),* $(,)?], groups: [$($group:ident),*], members: [$($member:expr),* $(,)?] $(,)?) => {
        type This = $name;

        impl $crate::class::Class for This {
            fn prototype() -> &'static tierup_vm::Intrinsic {
                &PROTOTYPE
            }
        }

        pub(crate) static CONSTRUCTOR: tierup_vm::Intrinsic = tierup_vm::Intrinsic::constructor(
            stringify!($name),
            $length,
            |vm, call| {
                call.expect_new(vm)?;
                $crate::class::run(vm, |vm| {
                    let slots = construct(vm, call)?;
                    $crate::class::create(vm, call.new_target, slots)
                })
            },
            &[
                tierup_vm::Member::prototype(&PROTOTYPE),
                function!("from", 1, |vm, call| convert(vm, call.arg(0), call.arg(1))?),
                $($static),*
            ],
        );

        static PROTOTYPE: tierup_vm::Intrinsic = tierup_vm::Intrinsic::object(
            concat!("Temporal.", stringify!($name), ".prototype"),
            &[
                tierup_vm::Member::intrinsic("constructor", &CONSTRUCTOR),
                $($member,)*
                method!("toString", 0, |vm, call, this| print(vm, &this, call.arg(0))?),
                method!("toJSON", 0, |vm, _, this| print(vm, &this, tierup_vm::Value::UNDEFINED)?),
                method!("toLocaleString", 0, |vm, _, this| print(vm, &this, tierup_vm::Value::UNDEFINED)?),
                tierup_vm::Member::method("valueOf", 0, |vm, _| {
                    Err(vm.type_error("A Temporal object has no primitive value: use compare, equals or toString"))
                }),
                tierup_vm::Member::to_string_tag(concat!("Temporal.", stringify!($name))),
            ],
        )
        .then(|_vm, _prototype| {
            $({
                static GROUP: &[tierup_vm::Member] = &$group!();
                _vm.install(_prototype, GROUP);
            })*
        });

        /// What `from` gives with no options.
        pub(crate) fn of(vm: &mut tierup_vm::Vm, value: tierup_vm::Value) -> $crate::class::Fallible<This> {
            convert(vm, value, tierup_vm::Value::UNDEFINED)
        }
    };
}

to_js! {
    temporal_rs::Instant, temporal_rs::PlainDate, temporal_rs::PlainDateTime, temporal_rs::PlainMonthDay,
    temporal_rs::PlainTime, temporal_rs::PlainYearMonth, temporal_rs::ZonedDateTime
        => |vm, slots| create(vm, None, slots);
}
