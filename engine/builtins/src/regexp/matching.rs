//! `RegExp.prototype[Symbol.match]` and `[Symbol.search]`.

use tierup_regexp::Flags;
use tierup_vm::ops::same_value;
use tierup_vm::{JsResult, JsString, List, Object, Value, Vm, key};

use super::exec::observable_exec;
use super::{Plain, advance, read_flags};

fn array_or_null(vm: &mut Vm, matches: List) -> Value {
    if matches.is_empty() { Value::NULL } else { Object::array_from_list(vm, matches).into() }
}

pub fn match_plain(vm: &mut Vm, plain: &Plain) -> JsResult<Value> {
    if !plain.rewind_if_global() {
        let found = plain.exec(vm)?;
        return Ok(plain.search.result(vm, found));
    }
    let mut matches = List::new();
    let search = &plain.search;
    let mut found = search.find(vm, 0)?.is_some();
    while found {
        matches.push(vm, search.subject.substring(vm, search.state.captures().whole()));
        found = search.find_next(vm)?;
    }
    Ok(array_or_null(vm, matches))
}

/// Reads the text of one of a series of matches, and moves `lastIndex` on if it is empty.
pub fn step_past(vm: &mut Vm, object: Object, result: Object, subject: JsString, flags: Flags) -> JsResult<JsString> {
    let matched = result.get_index(vm, 0)?.to_js_string(vm)?;
    if matched.is_empty() {
        let index = object.get(vm, key!(vm, "lastIndex"))?.to_length(vm)?;
        object.set(vm, key!(vm, "lastIndex"), advance(subject, index as usize, flags))?;
    }
    Ok(matched)
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.match%>
pub fn match_observably(vm: &mut Vm, object: Object, subject: JsString) -> JsResult<Value> {
    let flags = read_flags(vm, object, false)?;
    if !flags.contains(Flags::GLOBAL) {
        return Ok(observable_exec(vm, object, subject)?.map_or(Value::NULL, Value::from));
    }
    object.set(vm, key!(vm, "lastIndex"), 0)?;
    let mut matches = List::new();
    while let Some(result) = observable_exec(vm, object, subject)? {
        let matched = step_past(vm, object, result, subject, flags)?;
        matches.push(vm, matched);
    }
    Ok(array_or_null(vm, matches))
}

pub fn search_plain(vm: &mut Vm, plain: &Plain) -> JsResult<Value> {
    Ok(plain.search.find(vm, 0)?.map_or(Value::int32(-1), |matched| matched.start.into()))
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.search%>
pub fn search_observably(vm: &mut Vm, object: Object, subject: JsString) -> JsResult<Value> {
    let exchange = |vm: &mut Vm, wanted: Value| {
        let found = object.get(vm, key!(vm, "lastIndex"))?;
        if !same_value(found, wanted) {
            object.set(vm, key!(vm, "lastIndex"), wanted)?;
        }
        Ok(found)
    };
    let previous = exchange(vm, Value::int32(0))?;
    let result = observable_exec(vm, object, subject)?;
    exchange(vm, previous)?;
    result.map_or(Ok(Value::int32(-1)), |result| result.get(vm, key!(vm, "index")))
}
