//! `Atomics`.
//!
//! <https://tc39.es/ecma262/#sec-atomics-object>

mod wait;
mod waiters;

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

use tierup_vm::{Call, Intrinsic, JsResult, Kind, Member, Value, Vm};

pub use wait::{has_async_waits, set_can_block, settle_async_waits};

use super::View;
use super::typed_array::validate;
use crate::number::is_integer;

/// Evaluates an expression with a name standing for the atomic integer at a place.
macro_rules! with_atomic {
    ($place:expr, $atomic:ident => $body:expr) => {
        with_atomic!($place, $atomic => $body, 0 AtomicU8, 1 AtomicU16, 2 AtomicU32, _ AtomicU64)
    };
    ($place:expr, $atomic:ident => $body:expr, $($shift:tt $type:ty),*) => {
        match $place.kind.element_shift() {
            $($shift => {
                // SAFETY: a place is an element that is in bounds, and so aligned.
                let $atomic = unsafe { <$type>::from_ptr($place.address.cast()) };
                u64::from($body)
            })*
        }
    };
}

macro_rules! modifier {
    ($name:literal, $method:ident) => {
        Member::method($name, 3, |vm, call| {
            let (place, [operand]) = access(vm, call)?;
            let bits = place.kind.encode(operand);
            Ok(place.kind.decode(vm, with_atomic!(place, atomic => atomic.$method(bits as _, SeqCst))))
        })
    };
}

pub(super) static ATOMICS: Intrinsic = Intrinsic::object(
    "Atomics",
    &[
        Member::method("load", 2, |vm, call| access(vm, call).map(|(place, [])| place.kind.decode(vm, place.load()))),
        Member::method("store", 3, store),
        modifier!("add", fetch_add),
        modifier!("sub", fetch_sub),
        modifier!("and", fetch_and),
        modifier!("or", fetch_or),
        modifier!("xor", fetch_xor),
        modifier!("exchange", swap),
        Member::method("compareExchange", 4, compare_exchange),
        Member::method("isLockFree", 1, |vm, call| {
            Ok([1.0, 2.0, 4.0, 8.0].contains(&call.arg(0).to_integer_or_infinity(vm)?).into())
        }),
        Member::method("wait", 4, wait::wait),
        Member::method("waitAsync", 4, wait::wait_async),
        Member::method("notify", 3, wait::notify),
        Member::method("pause", 0, pause),
        Member::to_string_tag("Atomics"),
    ],
);

/// An element in memory. It is good until the program runs.
#[derive(Clone, Copy)]
struct Place {
    kind: Kind,
    address: *mut u8,
}

impl Place {
    /// <https://tc39.es/ecma262/#sec-revalidateatomicaccess>
    fn of(vm: &mut Vm, array: View, index: usize) -> JsResult<Place> {
        let length = array.checked_length(vm)?;
        let index = check_index(vm, index, length)?;
        Ok(Place { kind: array.kind(), address: &raw mut array.bytes()[index << array.kind().element_shift()] })
    }

    fn load(self) -> u64 {
        with_atomic!(self, atomic => atomic.load(SeqCst))
    }
}

fn check_index(vm: &mut Vm, index: usize, length: usize) -> JsResult<usize> {
    if index < length { Ok(index) } else { Err(vm.range_error("Invalid atomic access index")) }
}

/// The array and the index that an operation's first two arguments give.
fn target(vm: &mut Vm, call: &Call<'_>, accepts: impl Fn(View) -> bool, expected: &str) -> JsResult<(View, usize)> {
    let (array, length) = validate(vm, call.arg(0))?;
    if !accepts(array) {
        return Err(vm.type_error(format!("{} is not {expected}", call.arg(0))));
    }
    let index = call.arg(1).to_index(vm, "atomic access index")?;
    Ok((array, check_index(vm, index as usize, length)?))
}

/// The place that an operation is on, and its operands as integers.
#[inline]
fn access<const COUNT: usize>(vm: &mut Vm, call: &Call<'_>) -> JsResult<(Place, [Value; COUNT])> {
    let holds_integers = |array: View| {
        !matches!(array.kind(), Kind::Uint8ClampedArray | Kind::Float16Array | Kind::Float32Array | Kind::Float64Array)
    };
    let (array, index) = target(vm, call, holds_integers, "an integer typed array")?;
    let mut operands = [Value::UNDEFINED; COUNT];
    for (position, operand) in operands.iter_mut().enumerate() {
        *operand = match array.kind().holds_bigints() {
            true => call.arg(2 + position).to_bigint(vm)?.into(),
            false => call.arg(2 + position).to_integer_or_infinity(vm)?.into(),
        };
    }
    Ok((Place::of(vm, array, index)?, operands))
}

fn store(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (place, [operand]) = access(vm, call)?;
    let bits = place.kind.encode(operand);
    with_atomic!(place, atomic => atomic.swap(bits as _, SeqCst));
    Ok(operand)
}

fn compare_exchange(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (place, operands) = access(vm, call)?;
    let [expected, replacement] = operands.map(|operand| place.kind.encode(operand));
    let old = with_atomic!(place, atomic => {
        atomic.compare_exchange(expected as _, replacement as _, SeqCst, SeqCst).unwrap_or_else(|found| found)
    });
    Ok(place.kind.decode(vm, old))
}

fn pause(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if !call.arg(0).is_undefined() && !call.arg(0).as_number().is_some_and(is_integer) {
        return Err(vm.type_error(format!("{} is not an integer", call.arg(0))));
    }
    std::hint::spin_loop();
    Ok(Value::UNDEFINED)
}
