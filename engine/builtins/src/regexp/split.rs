//! `RegExp.prototype[Symbol.split]`.

use tierup_regexp::Flags;
use tierup_vm::{JsResult, JsString, List, Object, Value, Vm, key};

use super::accessors::flags_in;
use super::exec::{Search, observable_exec};
use super::match_all::species;
use super::result::group_text;
use super::{Pattern, Plain, advance};

#[inline]
pub fn split_limit(vm: &mut Vm, limit: Value) -> JsResult<usize> {
    Ok(if limit.is_undefined() { u32::MAX } else { limit.to_uint32(vm)? } as usize)
}

/// One search finds what the specification's sticky attempt at every position would.
pub fn plain(vm: &mut Vm, plain: &Plain, limit: Value) -> JsResult<Value> {
    let limit = split_limit(vm, limit)?;
    let Search { state, mut pattern, subject } = plain.search;
    if pattern.flags().contains(Flags::STICKY) {
        pattern = Pattern::get(vm, pattern.source, pattern.flags() - Flags::STICKY)?;
    }
    let search = Search { state, pattern, subject };
    let mut parts = List::new();
    if limit == 0 || (subject.is_empty() && search.find(vm, 0)?.is_some()) {
        return Ok(Object::array_from_list(vm, parts).into());
    }
    let (mut start, mut at) = (0, 0);
    while at < subject.len()
        && parts.len() < limit
        && let Some(matched) = search.find(vm, at)?.filter(|matched| matched.start < subject.len())
    {
        vm.check_stack()?;
        if matched.end == start {
            at = advance(subject, at, pattern.flags());
            continue;
        }
        parts.push(vm, subject.substring(vm, start..matched.start));
        let captures = state.captures();
        (1..captures.group_count()).for_each(|group| parts.push(vm, group_text(vm, subject, captures.group(group))));
        (start, at) = (matched.end, matched.end);
    }
    Ok(finish(vm, parts, subject, start, limit))
}

fn finish(vm: &mut Vm, mut parts: List, subject: JsString, start: usize, limit: usize) -> Value {
    parts.push(vm, subject.substring(vm, start..subject.len()));
    parts.truncate(limit.min(parts.len()));
    Object::array_from_list(vm, parts).into()
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.split%>
pub fn observably(vm: &mut Vm, object: Object, subject: JsString, limit: Value) -> JsResult<Value> {
    let (constructor, mut letters) = species(vm, object)?;
    let flags = flags_in(letters);
    if !flags.contains(Flags::STICKY) {
        letters = letters.concat(vm, JsString::from_str(vm, "y"))?;
    }
    let splitter = vm.construct(constructor, &[object.into(), letters.into()], None)?;
    let limit = split_limit(vm, limit)?;
    let mut parts = List::new();
    if limit == 0 || (subject.is_empty() && observable_exec(vm, splitter, subject)?.is_some()) {
        return Ok(Object::array_from_list(vm, parts).into());
    }
    let (mut start, mut at) = (0, 0);
    while at < subject.len() && parts.len() < limit {
        splitter.set(vm, key!(vm, "lastIndex"), at)?;
        let result = observable_exec(vm, splitter, subject)?;
        let end = match result {
            Some(_) => subject.len().min(splitter.get(vm, key!(vm, "lastIndex"))?.to_length(vm)? as usize),
            None => start,
        };
        let Some(result) = result.filter(|_| end != start) else {
            at = advance(subject, at, flags);
            continue;
        };
        parts.push(vm, subject.substring(vm, start..at));
        if parts.len() < limit {
            for group in (1..result.length_of_array_like(vm)?).take(limit - parts.len()) {
                vm.check_stack()?;
                let capture = result.get_index(vm, group)?;
                parts.push(vm, capture);
            }
        }
        (start, at) = (end, end);
    }
    Ok(finish(vm, parts, subject, start, limit))
}
