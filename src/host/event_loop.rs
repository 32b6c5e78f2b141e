//! The event loop, in the order of Node.js: timers that are due, then immediates, and after each callback the
//! next-tick queue, the promise jobs and the check for unhandled rejections.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use tierup_backend::sampler::Activity;
use tierup_builtins::promise::{self, jobs};
use tierup_builtins::{binary, collections};
use tierup_vm::{ErrorKind, JsResult, List, Object, Trace, Tracer, Value, Vm};

use super::{Host, node};
use crate::UnhandledRejections;

/// A function and its arguments.
#[derive(Clone, Copy)]
pub(super) struct Callback(tierup_vm::Store, usize);
tierup_vm::trace_fields!(Callback { 0 });

impl Callback {
    pub fn new(vm: &mut Vm, function: Value, arguments: &[Value]) -> JsResult<Callback> {
        if !function.is_callable() {
            return Err(vm.type_error(format!("The callback must be a function, not {function}")));
        }
        let mut values = List::with_capacity(vm, 1 + arguments.len());
        values.push(vm, function);
        values.extend(vm, arguments);
        Ok(Callback(values.into_store(), arguments.len()))
    }

    fn call(self, vm: &mut Vm) -> JsResult<()> {
        let result = vm.call(self.0.get(0), Value::UNDEFINED, &self.0.values()[1..=self.1]);
        result.map(drop).or_else(|throw| node::uncaught(vm, throw))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TimerId(pub u64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Schedule {
    After(Duration),
    Every(Duration),
    Immediate,
}

struct Timer {
    callback: Callback,
    schedule: Schedule,
    /// Its key in `Loop::due`.
    slot: (Duration, u64),
    keeps_loop_alive: bool,
}

/// About what a timer takes outside the heap, in the two maps.
const TIMER_BYTES: usize = 2 * size_of::<Timer>();

#[derive(Default)]
struct Loop {
    ticks: VecDeque<Callback>,
    timers: HashMap<TimerId, Timer>,
    /// By time, and then by order of scheduling.
    due: BTreeMap<(Duration, u64), TimerId>,
    immediates: VecDeque<TimerId>,
    last_number: u64,
    /// How many timers keep the loop alive.
    alive: usize,
}

impl Trace for Loop {
    fn trace(&self, tracer: &mut Tracer) {
        let callbacks = self.ticks.iter().chain(self.timers.values().map(|timer| &timer.callback));
        callbacks.for_each(|callback| callback.trace(tracer));
        tracer.count_external(self.ticks.len() * size_of::<Callback>() + self.timers.len() * TIMER_BYTES);
    }
}

impl Loop {
    fn insert(&mut self, id: TimerId, mut timer: Timer, now: Duration) {
        self.last_number += 1;
        match timer.schedule {
            Schedule::Immediate => self.immediates.push_back(id),
            Schedule::After(delay) | Schedule::Every(delay) => {
                timer.slot = (now + delay, self.last_number);
                self.due.insert(timer.slot, id);
            }
        }
        self.alive += usize::from(timer.keeps_loop_alive);
        self.timers.insert(id, timer);
    }

    fn remove(&mut self, id: TimerId) -> Option<Timer> {
        let timer = self.timers.remove(&id)?;
        self.due.remove(&timer.slot);
        self.alive -= usize::from(timer.keeps_loop_alive);
        Some(timer)
    }

    fn next_due(&self) -> Option<(Duration, TimerId)> {
        self.due.first_key_value().map(|(&(time, _), &id)| (time, id))
    }
}

pub(super) fn next_tick(vm: &Vm, callback: Callback) {
    vm.state::<Loop>().edit().ticks.push_back(callback);
}

pub(super) fn set_timer(vm: &Vm, callback: Callback, schedule: Schedule) -> TimerId {
    let id = TimerId(vm.state::<Loop>().last_number + 1);
    start_timer(vm, id, callback, schedule, true);
    id
}

pub(super) fn clear_timer(vm: &Vm, id: TimerId) {
    vm.state::<Loop>().edit().remove(id);
}

/// `ref` and `unref`.
pub(super) fn set_keeps_loop_alive(vm: &Vm, id: TimerId, keeps_loop_alive: bool) {
    let state = &mut *vm.state::<Loop>().edit();
    if let Some(timer) = state.timers.get_mut(&id) {
        state.alive = state.alive + usize::from(keeps_loop_alive) - usize::from(timer.keeps_loop_alive);
        timer.keeps_loop_alive = keeps_loop_alive;
    }
}

/// Starts a timer's wait, whether it is new, is pending or has fired.
pub(super) fn start_timer(vm: &Vm, id: TimerId, callback: Callback, schedule: Schedule, keeps_loop_alive: bool) {
    let mut state = vm.state::<Loop>().edit();
    if state.remove(id).is_none() {
        vm.heap.add_external(TIMER_BYTES);
    }
    state.insert(id, Timer { callback, schedule, slot: Default::default(), keeps_loop_alive }, vm.clock().peek());
}

/// Runs what must run before the next task: ticks and promise jobs.
pub fn checkpoint(vm: &mut Vm) -> JsResult<()> {
    let state = vm.state::<Loop>();
    loop {
        for tick in std::iter::from_fn(|| state.edit().ticks.pop_front()) {
            tick.call(vm)?;
        }
        while let Err(throw) = jobs::run(vm) {
            node::uncaught(vm, throw)?;
        }
        if state.ticks.is_empty() && !report_rejections(vm)? {
            collections::clear_kept_objects(vm);
            return Ok(());
        }
    }
}

/// Says whether that ran any of the program.
fn report_rejections(vm: &mut Vm) -> JsResult<bool> {
    let rejected = jobs::take_unhandled(vm);
    for promise in rejected.iter().filter_map(|promise| promise.as_object()) {
        if let Some(Err(reason)) = promise::outcome(promise)
            && !node::emit(vm, "unhandledRejection", &[reason, promise.into()])?
            && Host::of(vm).options.unhandled_rejections == UnhandledRejections::Throw
        {
            let throw = vm.throw(reason);
            node::uncaught(vm, throw)?;
        }
    }
    Ok(!rejected.is_empty())
}

fn fire(vm: &mut Vm, id: TimerId) -> JsResult<()> {
    let state = vm.state::<Loop>();
    let Some(timer) = state.edit().remove(id) else { return Ok(()) };
    let callback = timer.callback;
    if let Schedule::Every(_) = timer.schedule {
        state.edit().insert(id, timer, vm.clock().peek());
    }
    callback.call(vm)?;
    checkpoint(vm)
}

/// Runs until nothing is left to do.
pub fn run(vm: &mut Vm) -> JsResult<()> {
    checkpoint(vm)?;
    while turn(vm, true)? {}
    Ok(())
}

/// Runs until a promise has settled, and gives or throws its result.
pub fn wait_for(vm: &mut Vm, promise: Object, what: &str) -> JsResult<Value> {
    promise::mark_handled(vm, promise);
    checkpoint(vm)?;
    while promise::outcome(promise).is_none() && turn(vm, true)? {}
    match promise::outcome(promise) {
        Some(outcome) => outcome.map_err(|reason| vm.throw(reason)),
        None => Err(vm.throw_error(ErrorKind::Error, &format!("Nothing is left to run, and {what} never settled"))),
    }
}

/// Runs the callbacks that are ready, after waiting for one if it `may_wait`. Says whether there was anything to
/// wait for.
pub fn turn(vm: &mut Vm, may_wait: bool) -> JsResult<bool> {
    let state = vm.state::<Loop>();
    let idle = match state.next_due() {
        _ if !may_wait || !state.immediates.is_empty() => Some(Duration::ZERO),
        next => next.map(|(time, _)| time.saturating_sub(vm.clock().peek())),
    };
    match idle.filter(|_| state.alive > 0) {
        _ if collections::run_next_finalizer(vm)? => {}
        idle if binary::has_async_waits(vm) => {
            let limit = idle.map_or(Duration::MAX, |idle| vm.clock().real_wait(idle));
            binary::settle_async_waits(vm, if may_wait { limit } else { Duration::ZERO })?;
        }
        Some(idle) => {
            let wake = Instant::now() + vm.clock().real_wait(idle);
            let collection = vm.heap.idle_collection_time().filter(|&time| time < wake && !idle.is_zero());
            let pause = collection.unwrap_or(wake).saturating_duration_since(Instant::now());
            Activity::Idle.during(|| std::thread::park_timeout(pause));
            if collection.is_some_and(|time| time <= Instant::now()) {
                vm.heap.collect(tierup_heap::CollectionKind::Major);
            }
        }
        None => return Ok(false),
    }
    vm.check_stack()?;
    checkpoint(vm)?;

    let now = vm.clock().peek();
    while let Some((_, id)) = state.next_due().filter(|&(time, _)| time <= now) {
        fire(vm, id)?;
    }
    for _ in 0..state.immediates.len() {
        let id = state.edit().immediates.pop_front();
        id.map_or(Ok(()), |id| fire(vm, id))?;
    }
    Ok(true)
}
