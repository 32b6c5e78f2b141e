//! The array that describes a match.

use std::ops::Range;

use smallvec::SmallVec;
use tierup_regexp::{Captures, Flags, GroupName};
use tierup_vm::{Attributes, JsString, Kind, List, Object, PerRealm, Shape, Store, Value, Vm, key};

use super::Pattern;
use super::exec::Search;

/// An array with its other three properties inline.
static SHAPE: PerRealm = PerRealm::new(|vm| {
    let prototype = vm.intrinsic(vm.library.array_prototype);
    Shape::root(vm, Kind::Array, Some(prototype), 4)
        .with_property(vm, key!(vm, "length"), Attributes::WRITABLE)
        .with_property(vm, key!(vm, "index"), Attributes::PLAIN)
        .with_property(vm, key!(vm, "input"), Attributes::PLAIN)
        .with_property(vm, key!(vm, "groups"), Attributes::PLAIN)
        .into()
});

#[inline(always)]
pub fn group_text(vm: &Vm, subject: JsString, group: Option<Range<usize>>) -> Value {
    group.map_or(Value::UNDEFINED, |range| subject.substring(vm, range).into())
}

/// Of the groups with one name, the one that took part in the match, or else any.
pub fn chosen_group(name: &GroupName, captures: Captures<'_>) -> usize {
    *name.groups.iter().find(|&&group| captures.group(group as usize).is_some()).unwrap_or(&name.groups[0]) as usize
}

/// The `groups` object, with its values taken from those of the numbered groups.
#[inline]
pub fn named_groups(vm: &Vm, pattern: &Pattern, captures: Captures<'_>, numbered: &[Value]) -> Value {
    let Some(shape) = pattern.groups_shape else { return Value::UNDEFINED };
    // The caller's own list keeps these alive.
    let values: SmallVec<[Value; 8]> =
        pattern.regex.names().iter().map(|name| numbered[chosen_group(name, captures)]).collect();
    let _still = values.spilled().then(|| vm.heap.hold_still());
    let groups = Object::with_values(vm, shape, &values);
    tierup_vm::keep_alive(numbered.as_ptr());
    groups.into()
}

/// The result of `exec` for the realm's last match, which `search` found.
pub fn match_array(vm: &mut Vm, search: &Search) -> Object {
    let captures = search.state.captures();
    let count = captures.group_count();
    let elements = Store::new(vm, count);
    for group in 0..count {
        elements.set(group, group_text(vm, search.subject, captures.group(group)));
    }
    let groups = named_groups(vm, &search.pattern, captures, elements.values());
    let shape = vm.per_realm_shape(&SHAPE);
    let array =
        Object::with_values(vm, shape, &[count.into(), captures.whole().start.into(), search.subject.into(), groups]);
    array.set_elements(elements);
    if search.pattern.flags().contains(Flags::HAS_INDICES) {
        let indices = indices(vm, &search.pattern, captures);
        array.put(vm, key!(vm, "indices"), indices, Attributes::PLAIN);
    }
    array
}

/// <https://tc39.es/ecma262/#sec-makematchindicesindexpairarray>
fn indices(vm: &mut Vm, pattern: &Pattern, captures: Captures<'_>) -> Object {
    let mut pairs = List::new();
    for group in 0..captures.group_count() {
        let pair = captures.group(group).map(|range| Object::new_array(vm, &[range.start.into(), range.end.into()]));
        pairs.push(vm, pair.map_or(Value::UNDEFINED, Value::from));
    }
    let groups = named_groups(vm, pattern, captures, &pairs);
    let array = Object::array_from_list(vm, pairs);
    array.put(vm, key!(vm, "groups"), groups, Attributes::PLAIN);
    array
}
