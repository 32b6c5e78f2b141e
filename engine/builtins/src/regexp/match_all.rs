//! `RegExp.prototype[Symbol.matchAll]` and its iterator.
//!
//! <https://tc39.es/ecma262/#sec-regexp-string-iterator-objects>

use std::cell::Cell;

use tierup_regexp::Flags;
use tierup_vm::{Intrinsic, JsResult, JsString, Member, Object, Value, Vm, key, trace_fields};

use super::accessors::flags_in;
use super::exec::observable_exec;
use super::matching::step_past;
use super::{CONSTRUCTOR, LAST_INDEX, Plain, from_pattern};
use crate::iterator::step_result;

struct Matches {
    matcher: Object,
    subject: JsString,
    flags: Flags,
    done: Cell<bool>,
}
trace_fields!(Matches { matcher, subject });

static PROTOTYPE: Intrinsic = Intrinsic::object(
    "RegExpStringIteratorPrototype",
    &[Member::next(|vm, call| step_result(vm, call, step), step), Member::to_string_tag("RegExp String Iterator")],
)
.inherits(&crate::iterator::PROTOTYPE);

fn iterator(vm: &mut Vm, matcher: Object, subject: JsString, flags: Flags) -> Value {
    let prototype = vm.intrinsic(&PROTOTYPE);
    Object::new_host(vm, Some(prototype), Matches { matcher, subject, flags, done: Cell::new(false) }).into()
}

pub fn plain(vm: &mut Vm, plain: &Plain) -> Value {
    let matcher = from_pattern(vm, plain.search.pattern);
    matcher.set_slot(LAST_INDEX, plain.last_index.into());
    iterator(vm, matcher, plain.search.subject, plain.search.pattern.flags())
}

/// The constructor and the flags for a copy of `object`.
pub fn species(vm: &mut Vm, object: Object) -> JsResult<(Object, JsString)> {
    let constructor = object.species_constructor(vm)?.unwrap_or_else(|| vm.intrinsic(&CONSTRUCTOR));
    Ok((constructor, object.get(vm, key!(vm, "flags"))?.to_js_string(vm)?))
}

/// <https://tc39.es/ecma262/#sec-regexp-prototype-%symbol.matchall%>
pub fn observably(vm: &mut Vm, object: Object, subject: JsString) -> JsResult<Value> {
    let (constructor, letters) = species(vm, object)?;
    let matcher = vm.construct(constructor, &[object.into(), letters.into()], None)?;
    let last_index = object.get(vm, key!(vm, "lastIndex"))?.to_length(vm)?;
    matcher.set(vm, key!(vm, "lastIndex"), last_index)?;
    Ok(iterator(vm, matcher, subject, flags_in(letters)))
}

fn step(vm: &mut Vm, this: Value) -> JsResult<Option<Value>> {
    let Some(matches) = this.as_object().and_then(Object::host_data::<Matches>) else {
        return Err(vm.type_error(format!("{this} is not a RegExp String Iterator")));
    };
    let Matches { matcher, subject, flags, .. } = *matches;
    if matches.done.get() {
        return Ok(None);
    }
    let result = match Plain::new(vm, matcher, subject) {
        Some(plain) => plain.exec(vm).map(|found| plain.search.result(vm, found).as_object())?,
        None => observable_exec(vm, matcher, subject)?,
    };
    match result {
        Some(result) if flags.contains(Flags::GLOBAL) => _ = step_past(vm, matcher, result, subject, flags)?,
        _ => matches.done.set(true),
    }
    Ok(result.map(Value::from))
}
