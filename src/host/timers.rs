//! `setTimeout` and its kin. A timer is a number, as in browsers, or where scripts expect Node.js an object.

use std::time::Duration;

use tierup_builtins::promise::jobs;
use tierup_vm::{Call, Gc, Intrinsic, JsResult, Member, Object, Value, Vm, trace_fields};

use super::event_loop::{self, Callback, Schedule, TimerId};

pub(super) static GLOBALS: [Member; 5] = [
    Member::method("setTimeout", 1, |vm, call| set_delayed(vm, call, Schedule::After)),
    Member::method("setInterval", 1, |vm, call| set_delayed(vm, call, Schedule::Every)),
    Member::method("clearTimeout", 0, clear),
    Member::method("clearInterval", 0, clear),
    Member::method("queueMicrotask", 1, |vm, call| {
        Callback::new(vm, call.arg(0), &[])?;
        jobs::enqueue(vm, call.arg(0));
        Ok(Value::UNDEFINED)
    }),
];

pub(super) static NODE_GLOBALS: [Member; 2] = [
    Member::method("setImmediate", 1, |vm, call| set(vm, call.arg(0), call.rest(1), Schedule::Immediate)),
    Member::method("clearImmediate", 1, clear),
];

/// What a timer's object holds, which is enough to start it again.
#[derive(Clone, Copy)]
struct Timeout {
    id: TimerId,
    /// Gone once the timer is cleared.
    callback: Option<Callback>,
    schedule: Schedule,
    keeps_loop_alive: bool,
}
trace_fields!(Timeout { callback });

static TIMEOUT_PROTOTYPE: Intrinsic = Intrinsic::object(
    "Timeout.prototype",
    &[
        Member::method("ref", 0, |vm, call| keep_alive(vm, call, true)),
        Member::method("unref", 0, |vm, call| keep_alive(vm, call, false)),
        Member::method("hasRef", 0, |_, call| Ok(timeout_of(call.this).is_some_and(|it| it.keeps_loop_alive).into())),
        Member::method("refresh", 0, |vm, call| {
            if let Some(&Timeout { id, callback: Some(callback), schedule, keeps_loop_alive }) =
                timeout_of(call.this).as_deref()
            {
                event_loop::start_timer(vm, id, callback, schedule, keeps_loop_alive);
            }
            Ok(call.this)
        }),
        Member::method("@@toPrimitive", 0, |_, call| Ok(id_of(call.this).map_or(Value::UNDEFINED, |id| id.0.into()))),
        Member::to_string_tag("Timeout"),
    ],
);

fn set_delayed(vm: &mut Vm, call: &Call<'_>, schedule: fn(Duration) -> Schedule) -> JsResult<Value> {
    let milliseconds = call.arg(1).to_number(vm)?;
    let milliseconds = if (1.0..=f64::from(i32::MAX)).contains(&milliseconds) { milliseconds as u64 } else { 1 };
    set(vm, call.arg(0), call.rest(2), schedule(Duration::from_millis(milliseconds)))
}

fn set(vm: &mut Vm, function: Value, arguments: &[Value], schedule: Schedule) -> JsResult<Value> {
    let callback = Callback::new(vm, function, arguments)?;
    let id = event_loop::set_timer(vm, callback, schedule);
    if !super::node::is_enabled(vm) {
        return Ok(id.0.into());
    }
    let prototype = vm.intrinsic(&TIMEOUT_PROTOTYPE);
    Ok(Object::new_host(
        vm,
        Some(prototype),
        Timeout { id, callback: Some(callback), schedule, keeps_loop_alive: true },
    )
    .into())
}

fn timeout_of(timer: Value) -> Option<Gc<Timeout>> {
    timer.as_object()?.host_data()
}

fn id_of(timer: Value) -> Option<TimerId> {
    timer.as_number().map(|id| TimerId(id as u64)).or_else(|| Some(timeout_of(timer)?.id))
}

fn clear(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    id_of(call.arg(0)).inspect(|&id| event_loop::clear_timer(vm, id));
    timeout_of(call.arg(0)).inspect(|timeout| timeout.edit().callback = None);
    Ok(Value::UNDEFINED)
}

fn keep_alive(vm: &mut Vm, call: &Call<'_>, keeps_loop_alive: bool) -> JsResult<Value> {
    if let Some(timeout) = timeout_of(call.this) {
        timeout.edit().keeps_loop_alive = keeps_loop_alive;
        event_loop::set_keeps_loop_alive(vm, timeout.id, keeps_loop_alive);
    }
    Ok(call.this)
}
