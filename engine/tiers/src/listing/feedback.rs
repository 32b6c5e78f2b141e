//! Bytecode with its feedback in words: the types, shapes and callees that each instruction has met.

use tierup_backend::Line;
use tierup_bytecode::Instruction;
use tierup_vm::cache::{CacheEntry, CallCache, CallState, ElementCache, ElementSeen, PropertyCache};
use tierup_vm::{Code, Gc, Kind, Op, Value, Vm, key};

/// The most property names that are shown of a shape.
const MOST_NAMES: usize = 6;

/// The origin of a line is its bytecode offset.
pub(super) fn lines(vm: &mut Vm, code: Gc<Code>) -> Vec<Line> {
    let line = |(offset, text): (_, String)| {
        let Some(offset) = offset else { return Line::plain(text) };
        let feedback = describe(vm, code.linked().op(offset)).join(", ");
        Line {
            origin: Some(offset.0),
            text: if feedback.is_empty() { text } else { format!("{text:<60} ; {feedback}") },
        }
    };
    code.linked().bytecode.lines().into_iter().map(line).collect()
}

fn describe(vm: &mut Vm, op: &Op) -> Vec<String> {
    let facts = if let Some(cache) = op.property_cache() {
        properties(vm, cache)
    } else if let Some(cache) = op.element_cache() {
        elements(vm, cache)
    } else if let Some(cache) = op.call_cache().or(op.construct_cache().map(|cache| &mut cache.targets)) {
        callees(vm, cache).into_iter().collect()
    } else if let Some(cache) = op.global_cache() {
        let state = cache.binding.as_ref().map(|_| "cached").or(cache.saw_uncacheable.then_some("not cacheable"));
        state.map(|state| format!("{} {state}", cache.key)).into_iter().collect()
    } else if op.constant().is_some() || op.instruction == (Instruction::Loop {}) {
        return Vec::new();
    } else {
        return op.seen().iter_names().map(|(name, _)| in_words(name)).collect();
    };
    if facts.is_empty() { vec!["never ran".to_owned()] } else { facts }
}

fn in_words(flag: &str) -> String {
    flag.to_lowercase().replace('_', " ")
}

fn properties(vm: &Vm, cache: &PropertyCache) -> Vec<String> {
    let entries = cache.entries().map(|entry| format!("{} {:?}", shape(vm, entry), entry.action));
    let states = [(cache.is_megamorphic, "megamorphic"), (cache.saw_uncacheable, "not cacheable")];
    states.into_iter().filter(|state| state.0).map(|state| state.1.to_owned()).chain(entries).collect()
}

fn shape(vm: &Vm, entry: &CacheEntry) -> String {
    let Some(shape) = entry.receiver_shape(vm) else { return "string".to_owned() };
    let mut keys = shape.properties().map(|(_, key, _)| key.to_string().escape_debug().to_string());
    let mut names: Vec<String> = keys.by_ref().take(MOST_NAMES).collect();
    names.extend(keys.next().map(|_| "…".to_owned()));
    let kind = if shape.kind == Kind::Object { String::new() } else { format!("{:?}", shape.kind) };
    format!("{kind}{{{}}}", names.join(" "))
}

fn elements(vm: &Vm, cache: &ElementCache) -> Vec<String> {
    let kinds = Kind::OBJECTS.iter().filter(|&&kind| cache.kinds & ElementCache::bit(kind) != 0);
    let mut facts: Vec<_> = kinds.map(|kind| format!("{kind:?}")).collect();
    facts.extend(cache.seen.iter_names().map(|(name, _)| in_words(name)));
    if !cache.seen.contains(ElementSeen::MANY_NAMES) {
        facts.extend(properties(vm, &cache.named));
    }
    facts
}

fn callees(vm: &mut Vm, cache: &CallCache) -> Option<String> {
    let whom = match cache.state {
        CallState::NeverRan => return None,
        CallState::OneCallee => name(vm, cache.callee),
        CallState::OneCode => format!("closures of {}", name(vm, cache.callee)),
        CallState::Many => "many functions".to_owned(),
    };
    Some(format!("calls {whom}"))
}

fn name(vm: &mut Vm, callee: Value) -> String {
    let own = callee.as_function().map(|function| function.code().label().name.to_string());
    let mut property = || callee.as_object()?.named_property(vm, key!(vm, "name"))?.value.as_string();
    let name = own.or_else(|| property().map(|name| name.to_string())).unwrap_or_else(|| callee.to_string());
    name.escape_debug().to_string()
}
