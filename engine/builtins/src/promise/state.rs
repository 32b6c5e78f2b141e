//! A promise's fields, and settling it.
//!
//! The first field holds the flags. The other three hold the only reaction of a pending promise, or a list of its
//! reactions (newest first), or the result of a settled one.

use tierup_vm::{Kind, Object, PerRealm, Shape, Store, Value, Vm};

use super::jobs;
use super::reaction::{Outcome, Reaction};

const FULFILLED: i32 = 1;
const REJECTED: i32 = 2;
/// The promise has, or has had, a reaction.
const HANDLED: i32 = 4;
const MANY_REACTIONS: i32 = 8;

pub(super) const PENDING: Value = Value::int32(0);
/// Where a node of the list keeps the next one, after its reaction.
const NEXT: usize = 3;

static SHAPE: PerRealm = PerRealm::new(|vm| {
    let prototype = vm.intrinsic(&super::PROTOTYPE);
    Shape::root(vm, Kind::Promise, Some(prototype), 0).into()
});

/// The shape of a promise that has the usual prototype and no properties.
#[inline]
pub(super) fn plain_shape(vm: &mut Vm) -> Shape {
    vm.per_realm_shape(&SHAPE)
}

/// A pending promise.
#[inline]
pub fn new(vm: &mut Vm) -> Object {
    let shape = plain_shape(vm);
    let promise = Object::from_shape(vm, shape);
    promise.set_field(0, PENDING);
    promise
}

#[inline]
fn flags(promise: Object) -> i32 {
    promise.field(0).bits() as i32
}

/// Nothing while the promise is pending.
#[inline]
pub fn outcome(promise: Object) -> Option<Outcome> {
    match flags(promise) & (FULFILLED | REJECTED) {
        0 => None,
        FULFILLED => Some(Ok(promise.field(1))),
        _ => Some(Err(promise.field(1))),
    }
}

pub(super) fn is_handled(promise: Object) -> bool {
    flags(promise) & HANDLED != 0
}

#[inline]
fn only_reaction(promise: Object) -> Reaction {
    Reaction([promise.field(1), promise.field(2), promise.field(3)])
}

#[inline]
fn set_fields(promise: Object, flags: i32, [first, second, third]: [Value; 3]) {
    promise.set_field(0, flags);
    promise.set_field(1, first);
    promise.set_field(2, second);
    promise.set_field(3, third);
}

/// <https://tc39.es/ecma262/#sec-performpromisethen>
#[inline]
pub(super) fn react(vm: &Vm, promise: Object, reaction: Reaction) {
    let flags = flags(promise);
    if flags == 0 {
        set_fields(promise, HANDLED, reaction.0);
    } else if let Some(outcome) = outcome(promise) {
        promise.set_field(0, flags | HANDLED);
        jobs::schedule(vm, reaction, outcome);
    } else {
        let node = |Reaction([a, b, c]), next| Value::from(Store::with_values(vm, &[a, b, c, next], 0));
        let older =
            if flags & MANY_REACTIONS == 0 { node(only_reaction(promise), Value::UNDEFINED) } else { promise.field(1) };
        set_fields(promise, HANDLED | MANY_REACTIONS, [node(reaction, older), Value::UNDEFINED, Value::UNDEFINED]);
    }
}

/// Fulfils or rejects a pending promise, with no regard for thenables.
#[inline]
pub fn settle(vm: &Vm, promise: Object, outcome: Outcome) {
    let (flags, reaction) = (flags(promise), only_reaction(promise));
    debug_assert_eq!(flags & (FULFILLED | REJECTED), 0);
    let (Ok(result) | Err(result)) = outcome;
    let state = if outcome.is_ok() { FULFILLED } else { REJECTED };
    set_fields(promise, flags & HANDLED | state, [result, Value::UNDEFINED, Value::UNDEFINED]);
    if flags == HANDLED {
        jobs::schedule(vm, reaction, outcome);
    } else if flags != 0 {
        schedule_all(vm, reaction.0[0], outcome);
    } else if outcome.is_err() {
        jobs::note_unhandled(vm, promise);
    }
}

fn schedule_all(vm: &Vm, mut newest: Value, outcome: Outcome) {
    let mut oldest = Value::UNDEFINED;
    while let Some(node) = Store::from_value(newest) {
        newest = node.get(NEXT);
        node.set(NEXT, oldest);
        oldest = node.into();
    }
    while let Some(node) = Store::from_value(oldest) {
        jobs::schedule(vm, Reaction([node.get(0), node.get(1), node.get(2)]), outcome);
        oldest = node.get(NEXT);
    }
}
