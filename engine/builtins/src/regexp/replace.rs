//! `RegExp.prototype[Symbol.replace]`.

use smallvec::SmallVec;
use tierup_regexp::{Captures, Flags};
use tierup_vm::{Chars, JsResult, JsString, List, Object, PropertyKey, Value, Vm, key};

use super::exec::{Search, observable_exec};
use super::matching::step_past;
use super::result::{chosen_group, group_text, named_groups};
use super::{Plain, read_flags};
use crate::string::substitution::{Group, Replacement, Splicer, Template};

pub fn plain(vm: &mut Vm, plain: &Plain, replacement: Value) -> JsResult<Value> {
    let replacement = Replacement::new(vm, replacement)?;
    let global = plain.rewind_if_global();
    let Search { state, pattern, subject } = plain.search;
    if !(if global { plain.search.find(vm, 0)?.is_some() } else { plain.exec(vm)? }) {
        return Ok(subject.into());
    }
    let (count, names) = (pattern.regex.group_count(), pattern.regex.names());
    let mut splicer = Splicer::new(subject);
    match replacement {
        Replacement::Function(function) => {
            // All matches are found before the function is called, since it could search again.
            let mut edges = SmallVec::<[u32; 64]>::from_slice(state.captures().0);
            while global && plain.search.find_next(vm)? {
                edges.extend(state.captures().0.iter().copied());
                vm.check_room(size_of_val(&edges[..]))?;
            }
            let mut args = List::with_capacity(vm, count + 3);
            for captures in edges.chunks_exact(2 * count).map(Captures) {
                args.truncate(0);
                (0..count).for_each(|group| args.push(vm, group_text(vm, subject, captures.group(group))));
                let groups = named_groups(vm, &pattern, captures, &args);
                push_context(vm, &mut args, captures.whole().start, subject, groups);
                splicer.call(vm, captures.whole(), function, &args)?;
            }
        }
        Replacement::Template(template) => {
            let (template, text) = (Template::new(vm, template, count, !names.is_empty())?, subject.chars());
            loop {
                let captures = state.captures();
                splicer.expand(vm, captures.whole(), &template, |_, group| {
                    let number = match group {
                        Group::Number(number) => Some(number),
                        Group::Name(wanted) => names
                            .iter()
                            .find(|name| Chars::Utf16(&name.name) == wanted)
                            .map(|name| chosen_group(name, captures)),
                    };
                    Ok(number.and_then(|number| captures.group(number)).map(|range| text.slice(range)))
                })?;
                if !(global && plain.search.find_next(vm)?) {
                    break;
                }
            }
        }
    }
    tierup_vm::keep_alive(pattern);
    splicer.finish(vm)
}

/// The arguments that a replacement function gets after the groups.
#[inline]
fn push_context(vm: &Vm, args: &mut List, position: usize, subject: JsString, groups: Value) {
    args.push(vm, position);
    args.push(vm, subject);
    if !groups.is_undefined() {
        args.push(vm, groups);
    }
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype-%symbol.replace%>
pub fn observably(vm: &mut Vm, object: Object, subject: JsString, replacement: Value) -> JsResult<Value> {
    let replacement = Replacement::new(vm, replacement)?;
    let flags = read_flags(vm, object, false)?;
    if flags.contains(Flags::GLOBAL) {
        object.set(vm, key!(vm, "lastIndex"), 0)?;
    }
    let mut results = List::new();
    while let Some(result) = observable_exec(vm, object, subject)? {
        results.push(vm, result);
        if !flags.contains(Flags::GLOBAL) {
            break;
        }
        step_past(vm, object, result, subject, flags)?;
    }
    let mut splicer = Splicer::new(subject);
    for result in results.iter().filter_map(|result| result.as_object()) {
        replace_result(vm, &mut splicer, result, subject, replacement)?;
        vm.check_stack()?;
    }
    splicer.finish(vm)
}

fn replace_result(
    vm: &mut Vm,
    splicer: &mut Splicer,
    result: Object,
    subject: JsString,
    replacement: Replacement,
) -> JsResult<()> {
    let count = result.length_of_array_like(vm)?;
    if count > Vm::MAX_ARGUMENTS as u64 {
        return Err(vm.range_error("The result of exec has too many captures"));
    }
    let text = result.get_index(vm, 0)?.to_js_string(vm)?;
    let position = subject.len().min(result.get(vm, key!(vm, "index"))?.to_integer_or_infinity(vm)? as usize);
    let matched = position..position + text.len();
    let mut captures = List::from_slice(vm, &[text.into()]);
    for group in 1..count {
        let capture = result.get_index(vm, group)?;
        let capture = if capture.is_undefined() { capture } else { capture.to_js_string(vm)?.into() };
        captures.push(vm, capture);
    }
    let groups = result.get(vm, key!(vm, "groups"))?;
    let template = match replacement {
        Replacement::Template(template) => Template::new(vm, template, captures.len(), !groups.is_undefined())?,
        Replacement::Function(function) => {
            push_context(vm, &mut captures, position, subject, groups);
            return splicer.call(vm, matched, function, &captures);
        }
    };
    let groups = if groups.is_undefined() { groups } else { groups.to_object(vm)?.into() };
    splicer.expand(vm, matched, &template, |vm, group| {
        let capture = match group {
            Group::Number(number) => captures[number],
            Group::Name(name) => groups.get(vm, PropertyKey::from_chars(vm, name))?,
        };
        (!capture.is_undefined()).then(|| Ok(capture.to_js_string(vm)?.chars())).transpose()
    })
}
