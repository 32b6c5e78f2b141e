//! Shapes in a programmer's terms: which class an object is of, which properties it has, and how two differ.

use tierup_vm::{Kind, Object, PropertyKey, Shape, Value, Vm};

use super::model::PropertyDifference;
use super::words::{list, quoted};

const MAX_NAMES: usize = 8;
/// A hash table may have any number of properties, and the first few say what it is.
const MAX_COMPARED: usize = 256;

pub(super) fn keys(shape: Shape) -> Vec<PropertyKey> {
    shape.properties().take(MAX_COMPARED).map(|(_, key, _)| key).collect()
}

/// The name of the constructor that a prototype names.
fn constructor_name(vm: &Vm, prototype: Object) -> Option<String> {
    let (slot, _) = prototype.shape().find(vm.key_for("constructor"))?;
    let constructor = prototype.slot(slot).non_empty()?;
    let native = || Some(constructor.as_object()?.native()?.display_name());
    let name =
        constructor.as_function().map(|function| function.code().info.display_name().to_string()).or_else(native);
    name.filter(|name| !name.is_empty())
}

/// Whether objects of this shape belong to no class, as those of literals do.
pub(super) fn is_plain(shape: Shape) -> bool {
    let is_root = |prototype: Object| {
        prototype.prototype().is_none() && Vm::of(prototype.cell()).realm().object_shape().prototype == Some(prototype)
    };
    shape.kind == Kind::Object && shape.prototype.is_none_or(is_root)
}

/// `Point`, or nothing for a plain object.
pub(super) fn class_name(vm: &Vm, shape: Shape) -> Option<String> {
    match shape.kind {
        _ if is_plain(shape) => None,
        Kind::Object => shape.prototype.and_then(|prototype| constructor_name(vm, prototype)),
        kind if kind.is_callable() => Some("Function".to_owned()),
        kind => Some(format!("{kind:?}")),
    }
}

/// As in `Point {x, y}`.
pub(super) fn describe(vm: &Vm, shape: Shape) -> String {
    let mut names: Vec<_> = keys(shape).iter().take(MAX_NAMES + 1).map(PropertyKey::to_string).collect();
    names.iter_mut().skip(MAX_NAMES).for_each(|name| *name = "…".to_owned());
    let table = if shape.is_dictionary { " (kept as a hash table)" } else { "" };
    match class_name(vm, shape) {
        Some(class) if shape.kind != Kind::Object && names.len() <= 1 => format!("{class}{table}"),
        class => format!("{}{{{}}}{table}", class.map_or(String::new(), |class| class + " "), names.join(", ")),
    }
}

/// Whether a programmer would call two objects the same kind of thing.
pub(super) fn are_alike(one: Shape, other: Shape) -> bool {
    let overlaps = || {
        let (ours, theirs) = (keys(one), keys(other));
        2 * ours.iter().filter(|key| theirs.contains(key)).count() >= ours.len().min(theirs.len()).max(1)
    };
    one.kind == other.kind && one.prototype == other.prototype && (!is_plain(one) || overlaps())
}

/// The prototype of the class that a shape's own is derived from, or of that class itself.
pub(super) fn base_class(shape: Shape) -> u64 {
    let chain = std::iter::successors(shape.prototype, |prototype| prototype.prototype());
    chain.filter(|prototype| prototype.prototype().is_some()).last().map_or(0, |base| Value::from(base).bits())
}

/// How many properties two shapes have in the same order before they part.
pub(super) fn common_length(one: Shape, other: Shape) -> usize {
    keys(one).into_iter().zip(keys(other)).take_while(|(ours, theirs)| ours == theirs).count()
}

pub(super) fn difference(usual: Shape, odd: Shape) -> PropertyDifference {
    let (usual, odd) = (keys(usual), keys(odd));
    let split = |keys: &[PropertyKey], others: &[PropertyKey]| {
        keys.iter().partition::<Vec<PropertyKey>, _>(|key| others.contains(key))
    };
    let ((expected_order, missing), (order, extra)) = (split(&usual, &odd), split(&odd, &usual));
    let in_place = order.iter().zip(&expected_order).take_while(|(ours, theirs)| ours == theirs).count();
    let names = |keys: &[PropertyKey]| keys.iter().map(PropertyKey::to_string).collect();
    PropertyDifference { extra: names(&extra), missing: names(&missing), reordered: names(&order[in_place..]) }
}

/// As in "also has `z`".
pub(super) fn describe_difference(usual: Shape, odd: Shape) -> String {
    let PropertyDifference { extra, missing, reordered } = difference(usual, odd);
    let names = |names: &[String]| list(names.iter().map(|name| quoted(name)), "and");
    let parts = [
        (usual.prototype != odd.prototype).then(|| "has another prototype".to_owned()),
        (!extra.is_empty()).then(|| format!("also has {}", names(&extra))),
        (!missing.is_empty()).then(|| format!("lacks {}", names(&missing))),
        (!reordered.is_empty()).then(|| format!("got {} in another order", names(&reordered))),
        (odd.is_dictionary && !usual.is_dictionary).then(|| "no longer shares a shape with others".to_owned()),
        (usual.extensible != odd.extensible).then(|| "differs in being frozen or sealed".to_owned()),
    ];
    let text = parts.into_iter().flatten().collect::<Vec<_>>().join(", and ");
    if text.is_empty() { "has the same properties, but was built in another way".to_owned() } else { text }
}
