//! The queue of promise jobs, which the host drains, and the rejections that nothing has handled yet.

use std::collections::VecDeque;

use tierup_vm::{JsResult, List, Object, Trace, Tracer, Value, Vm};

use super::reaction::{Continuation, Outcome, Reaction};

const KEPT_JOBS: usize = 1 << 14;

struct Job {
    reaction: Reaction,
    outcome: Outcome,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    rejected: List,
}

impl Trace for Queue {
    fn trace(&self, tracer: &mut Tracer) {
        for Job { reaction, outcome: Ok(value) | Err(value) } in &self.jobs {
            reaction.0.trace(tracer);
            value.trace(tracer);
        }
        self.rejected.trace(tracer);
        tracer.count_external(self.jobs.capacity() * size_of::<Job>());
    }
}

#[inline]
pub(super) fn schedule(vm: &Vm, reaction: Reaction, outcome: Outcome) {
    let mut queue = vm.state::<Queue>().edit();
    if queue.jobs.len() == queue.jobs.capacity() {
        grow(vm, &mut queue.jobs);
    }
    queue.jobs.push_back(Job { reaction, outcome });
}

/// Queueing a job may allocate nothing in the heap, so the queue's own growth has to meet the heap's limit.
#[cold]
fn grow(vm: &Vm, jobs: &mut VecDeque<Job>) {
    let more = jobs.capacity().max(16);
    jobs.reserve(more);
    vm.heap.add_external(more * size_of::<Job>());
    // Past the limit, the collection that this starts ends the program.
    vm.heap.has_room_for(0);
}

/// Queues a call of `continuation`.
pub fn defer(vm: &Vm, continuation: &'static Continuation, captured: [Value; 2], outcome: Outcome) {
    schedule(vm, Reaction::native(continuation, captured), outcome);
}

/// Queues a call of `callback`. What it throws comes out of [`run`].
pub fn enqueue(vm: &Vm, callback: Value) {
    static CALL: Continuation = Continuation(|vm, [callback, _], _| vm.call(callback, Value::UNDEFINED, &[]).map(drop));
    defer(vm, &CALL, [callback, Value::UNDEFINED], Ok(Value::UNDEFINED));
}

/// Runs jobs until there are none, or one throws.
pub fn run(vm: &mut Vm) -> JsResult<()> {
    let queue = vm.state::<Queue>();
    let next = || queue.edit().jobs.pop_front();
    while let Some(Job { reaction, outcome }) = next() {
        vm.check_stack()?;
        reaction.run(vm, outcome)?;
    }
    // Its room counts towards the heap's limit, so a burst must not keep it.
    queue.edit().jobs.shrink_to(KEPT_JOBS);
    Ok(())
}

pub(super) fn note_unhandled(vm: &Vm, promise: Object) {
    let queue = vm.state::<Queue>();
    let mut queue = queue.edit();
    // Most rejections get their handler at once, and a long chain of jobs must not keep them all.
    while queue.rejected.last().and_then(|last| last.as_object()).is_some_and(super::is_handled) {
        queue.rejected.pop();
    }
    queue.rejected.push(vm, promise);
}

/// The promises that were rejected since the last call, and still have no handler.
pub fn take_unhandled(vm: &Vm) -> List {
    let rejected = std::mem::take(&mut vm.state::<Queue>().edit().rejected);
    let mut unhandled = List::new();
    for promise in rejected.iter().filter_map(|promise| promise.as_object()) {
        if !super::is_handled(promise) {
            unhandled.push(vm, promise);
        }
    }
    unhandled
}
