//! `Atomics.wait`, `waitAsync` and `notify`. The host's event loop settles asynchronous waits.

use std::cell::Cell;
use std::thread;
use std::time::{Duration, Instant};

use tierup_vm::{Call, JsResult, JsString, Kind, Object, Trace, Tracer, Value, Vm, key};

use super::waiters::{self, Waiter};
use super::{Place, target};
use crate::binary::View;
use crate::promise;

/// How often a sleeping thread looks for a request to terminate.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// About what an asynchronous wait takes outside the heap.
const WAIT_BYTES: usize = 160;

struct Wait {
    waiter: Waiter,
    /// In real time, even where the clock is virtual, since other threads run in it.
    deadline: Option<Instant>,
}

impl Wait {
    fn time_left(&self) -> Duration {
        match self.deadline {
            _ if self.waiter.is_notified() => Duration::ZERO,
            Some(deadline) => deadline.saturating_duration_since(Instant::now()),
            None => Duration::MAX,
        }
    }

    fn finish(&self, vm: &Vm) -> Value {
        JsString::from_str(vm, if self.waiter.leave() { "ok" } else { "timed-out" }).into()
    }
}

struct AsyncWait {
    wait: Wait,
    promise: Object,
    /// Keeps the address from being reused.
    array: Object,
}
tierup_vm::trace_fields!(AsyncWait { promise, array });

#[derive(Default)]
struct Agent {
    must_not_block: Cell<bool>,
    waits: Vec<AsyncWait>,
}

impl Trace for Agent {
    fn trace(&self, tracer: &mut Tracer) {
        self.waits.trace(tracer);
        tracer.count_external(self.waits.len() * WAIT_BYTES);
    }
}

/// Says whether programs may call `Atomics.wait`. They may at first.
pub fn set_can_block(vm: &Vm, can_block: bool) {
    vm.state::<Agent>().must_not_block.set(!can_block);
}

/// Whether some wait can end while this engine does nothing, and so is worth staying alive for.
pub fn has_async_waits(vm: &Vm) -> bool {
    let can_end = |pending: &AsyncWait| {
        View(pending.array).buffer().has_other_holders() || pending.wait.time_left() != Duration::MAX
    };
    vm.state::<Agent>().waits.iter().any(can_end)
}

/// Resolves the promises of the waits that are over, and says whether there were any. If none is over yet, it first
/// sleeps for a moment, and no longer than `max_wait`.
pub fn settle_async_waits(vm: &mut Vm, max_wait: Duration) -> JsResult<bool> {
    let agent = vm.state::<Agent>();
    let Some(soonest) = agent.waits.iter().map(|pending| pending.wait.time_left()).min() else { return Ok(false) };
    thread::park_timeout(soonest.min(max_wait).min(POLL_INTERVAL));
    vm.check_stack()?;
    // The waits stay in the list, which keeps their promises alive, until all are settled.
    let mut is_over = Vec::with_capacity(agent.waits.len());
    for pending in &agent.waits {
        is_over.push(pending.wait.time_left().is_zero());
        if is_over.last() == Some(&true) {
            promise::settle(vm, pending.promise, Ok(pending.wait.finish(vm)));
        }
    }
    let mut each = is_over.iter();
    agent.edit().waits.retain(|_| each.next() == Some(&false));
    Ok(is_over.contains(&true))
}

fn is_waitable(array: View) -> bool {
    matches!(array.kind(), Kind::Int32Array | Kind::BigInt64Array)
}

/// <https://tc39.es/ecma262/#sec-dowait>, up to the waiting. Gives nothing if the element is not the expected value.
fn begin(vm: &mut Vm, call: &Call<'_>) -> JsResult<Option<(Wait, Duration)>> {
    let accepts = |array: View| is_waitable(array) && array.buffer().is_shared();
    let (array, index) = target(vm, call, accepts, "a shared Int32Array or BigInt64Array")?;
    let expected = array.kind().encode(array.kind().to_element(vm, call.arg(2))?);
    let timeout = call.arg(3).to_number(vm)?.clamp(0.0, f64::INFINITY);
    let timeout = Duration::try_from_secs_f64(timeout.abs() / 1000.0).unwrap_or(Duration::MAX);
    let place = Place::of(vm, array, index)?;
    let waiter = Waiter::join_if(place.address.addr(), || place.load() == expected);
    Ok(waiter.map(|waiter| (Wait { waiter, deadline: Instant::now().checked_add(timeout) }, timeout)))
}

pub(super) fn wait(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let begun = begin(vm, call)?;
    if vm.state::<Agent>().must_not_block.get() {
        return Err(vm.type_error("Atomics.wait cannot be called in this context"));
    }
    let Some((wait, timeout)) = begun else { return Ok(key!(vm, "not-equal").raw()) };
    while !wait.time_left().is_zero() {
        thread::park_timeout(wait.time_left().min(POLL_INTERVAL));
        vm.check_stack()?;
    }
    if !wait.waiter.is_notified() {
        vm.clock().real_wait(timeout);
    }
    Ok(wait.finish(vm))
}

pub(super) fn wait_async(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let value = match begin(vm, call)? {
        None => key!(vm, "not-equal").raw(),
        Some((wait, Duration::ZERO)) => wait.finish(vm),
        Some((wait, _)) => {
            let (promise, array) = (promise::new(vm), call.arg(0).to_object(vm)?);
            vm.state::<Agent>().edit().waits.push(AsyncWait { wait, promise, array });
            vm.heap.add_external(WAIT_BYTES);
            promise.into()
        }
    };
    let result = Object::new(vm);
    result.create_data_property_or_throw(vm, key!(vm, "async"), value.is_object())?;
    result.create_data_property_or_throw(vm, key!(vm, "value"), value)?;
    Ok(result.into())
}

pub(super) fn notify(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (array, index) = target(vm, call, is_waitable, "an Int32Array or BigInt64Array")?;
    let count = if call.arg(2).is_undefined() { usize::MAX } else { call.arg(2).to_integer_or_infinity(vm)? as usize };
    if !array.buffer().is_shared() {
        return Ok(Value::int32(0));
    }
    let woken = waiters::notify(Place::of(vm, array, index)?.address.addr(), count);
    // This engine's own waits end at once, not on the next turn of its event loop.
    settle_async_waits(vm, Duration::ZERO)?;
    Ok(woken.into())
}
