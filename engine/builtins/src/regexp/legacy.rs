//! `RegExp.prototype.compile`, and the constructor's properties that describe the last match.
//!
//! <https://github.com/tc39/proposal-regexp-legacy-features>

use std::ops::Range;

use tierup_regexp::Captures;
use tierup_vm::{Call, Gc, JsResult, Kind, Value, Vm, key};

use super::{CONSTRUCTOR, LEGACY_STATE, PATTERN, Pattern, State};

fn state(vm: &mut Vm, call: &Call<'_>) -> JsResult<Gc<State>> {
    if call.this == vm.intrinsic(&CONSTRUCTOR).into() { Ok(State::of(vm)) } else { Err(call.wrong_receiver(vm)) }
}

/// A part of the last subject, given its groups and its length.
fn part(vm: &mut Vm, call: &Call<'_>, choose: fn(Captures<'_>, usize) -> Option<Range<usize>>) -> JsResult<Value> {
    let state = state(vm, call)?;
    Ok(state.subject.substring(vm, choose(state.captures(), state.subject.len()).unwrap_or(0..0)).into())
}

pub fn input(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(state(vm, call)?.input.into())
}

pub fn set_input(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (state, input) = (state(vm, call)?, call.arg(0).to_js_string(vm)?);
    state.edit().input = input;
    Ok(Value::UNDEFINED)
}

pub fn group<const GROUP: usize>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    part(vm, call, |captures, _| captures.group(GROUP))
}

pub fn last_paren(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    part(vm, call, |captures, _| captures.group((captures.group_count() - 1).max(1)))
}

pub fn left_context(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    part(vm, call, |captures, _| Some(0..captures.whole().start))
}

pub fn right_context(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    part(vm, call, |captures, length| Some(captures.whole().end..length))
}

pub fn compile(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let state = State::of(vm).into();
    let object = call.this.as_kind(Kind::RegExp).filter(|object| object.field(LEGACY_STATE) == state);
    let object = object.ok_or_else(|| call.wrong_receiver(vm))?;
    let pattern = match Pattern::of(call.arg(0)) {
        Some(pattern) if call.arg(1).is_undefined() => pattern,
        Some(_) => return Err(vm.type_error("Flags cannot be given together with another RegExp")),
        None => Pattern::from_values(vm, call.arg(0), call.arg(1))?,
    };
    object.set_field(PATTERN, pattern);
    object.set(vm, key!(vm, "lastIndex"), 0)?;
    Ok(call.this)
}
