//! `Map`, `Set` and their iterators.
//!
//! <https://tc39.es/ecma262/#sec-keyed-collections>

use tierup_vm::{Assumption, Call, Intrinsic, JsResult, Kind, Member, Object, Store, Value, Vm, Watchpoint, key};

use super::set_operations as operations;
use super::table::{Cursor, MapTable, Table, canonical};
use crate::array::iterator::Yields;
use crate::iterator::step_result;
use crate::originals::{is_builtin, is_original};

pub(super) static MAP: Intrinsic = Intrinsic::constructor(
    "Map",
    0,
    construct::<2>,
    &[
        Member::prototype(&MAP_PROTOTYPE),
        Member::method("groupBy", 2, group_by),
        Member::getter("@@species", |_, call| Ok(call.this)),
    ],
);

static MAP_PROTOTYPE: Intrinsic = Intrinsic::object(
    "Map.prototype",
    &[
        Member::intrinsic("constructor", &MAP),
        Member::method("get", 1, |vm, call| Ok(this::<2>(vm, call)?.get(call.arg(0)).unwrap_or_default())),
        Member::method("set", 2, set::<2>),
        Member::method("has", 1, has::<2>),
        Member::method("delete", 1, delete::<2>),
        Member::method("clear", 0, clear::<2>),
        Member::method("entries", 0, |vm, call| iterate::<2>(vm, call, Yields::Entries)),
        Member::method("forEach", 1, for_each::<2>),
        Member::method("keys", 0, |vm, call| iterate::<2>(vm, call, Yields::Keys)),
        Member::getter("size", size::<2>),
        Member::method("values", 0, |vm, call| iterate::<2>(vm, call, Yields::Values)),
        Member::method("getOrInsert", 2, |vm, call| {
            let table = this(vm, call)?;
            get_or_insert(vm, table, call.arg(0), |_| Ok(call.arg(1)))
        }),
        Member::method("getOrInsertComputed", 2, |vm, call| {
            let (table, compute, key) = (this(vm, call)?, call.function_arg(vm, 1)?, canonical(call.arg(0)));
            get_or_insert(vm, table, key, |vm| vm.call(compute, Value::UNDEFINED, &[key]))
        }),
        Member::to_string_tag("Map"),
        Member::alias("@@iterator", "entries"),
    ],
);

pub(super) static SET: Intrinsic = Intrinsic::constructor(
    "Set",
    0,
    construct::<1>,
    &[Member::prototype(&SET_PROTOTYPE), Member::getter("@@species", |_, call| Ok(call.this))],
);

static SET_PROTOTYPE: Intrinsic = Intrinsic::object(
    "Set.prototype",
    &[
        Member::intrinsic("constructor", &SET),
        Member::method("has", 1, has::<1>),
        Member::method("add", 1, set::<1>),
        Member::method("delete", 1, delete::<1>),
        Member::method("clear", 0, clear::<1>),
        Member::method("entries", 0, |vm, call| iterate::<1>(vm, call, Yields::Entries)),
        Member::method("forEach", 1, for_each::<1>),
        Member::getter("size", size::<1>),
        Member::method("values", 0, |vm, call| iterate::<1>(vm, call, Yields::Values)),
        Member::alias("keys", "values"),
        Member::method("union", 1, operations::union),
        Member::method("intersection", 1, operations::intersection),
        Member::method("difference", 1, operations::difference),
        Member::method("symmetricDifference", 1, operations::symmetric_difference),
        Member::method("isSubsetOf", 1, operations::is_subset_of),
        Member::method("isSupersetOf", 1, operations::is_superset_of),
        Member::method("isDisjointFrom", 1, operations::is_disjoint_from),
        Member::to_string_tag("Set"),
        Member::alias("@@iterator", "values"),
    ],
);

static MAP_ITERATOR: Intrinsic = Intrinsic::object(
    "MapIteratorPrototype",
    &[Member::next(|vm, call| step_result(vm, call, step::<2>), step::<2>), Member::to_string_tag("Map Iterator")],
)
.inherits(&crate::iterator::PROTOTYPE);

static SET_ITERATOR: Intrinsic = Intrinsic::object(
    "SetIteratorPrototype",
    &[Member::next(|vm, call| step_result(vm, call, step::<1>), step::<1>), Member::to_string_tag("Set Iterator")],
)
.inherits(&crate::iterator::PROTOTYPE);

/// Iterating a map gives just its entries.
static PLAIN_MAP_ITERATION: Assumption = Assumption::new(|vm, watchpoint| is_untouched::<2>(vm, watchpoint, "entries"));
static PLAIN_SET_ITERATION: Assumption = Assumption::new(|vm, watchpoint| is_untouched::<1>(vm, watchpoint, "values"));

/// What differs between maps and sets.
struct Class {
    prototype: &'static Intrinsic,
    adder: &'static str,
    iterator: &'static Intrinsic,
    iterator_kind: Kind,
    plain_iteration: &'static Assumption,
}

#[inline(always)]
fn class<const WIDTH: usize>() -> Class {
    let (prototype, adder, iterator, iterator_kind, plain_iteration) = match WIDTH {
        2 => (&MAP_PROTOTYPE, "set", &MAP_ITERATOR, Kind::MapIterator, &PLAIN_MAP_ITERATION),
        _ => (&SET_PROTOTYPE, "add", &SET_ITERATOR, Kind::SetIterator, &PLAIN_SET_ITERATION),
    };
    Class { prototype, adder, iterator, iterator_kind, plain_iteration }
}

fn is_untouched<const WIDTH: usize>(vm: &mut Vm, watchpoint: &Watchpoint, method: &str) -> bool {
    let Class { prototype, iterator, .. } = class::<WIDTH>();
    is_builtin(vm.intrinsic(prototype).watch_constant(vm, key!(vm, "@@iterator"), watchpoint), prototype, method)
        && is_original(vm, iterator, "next", watchpoint)
}

#[inline(always)]
pub(super) fn this<const WIDTH: usize>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Table<WIDTH>> {
    call.receiver(vm, Table::<WIDTH>::KIND).map(Table)
}

/// An empty map or set of the current realm.
pub(super) fn create<const WIDTH: usize>(vm: &mut Vm) -> Table<WIDTH> {
    let prototype = vm.intrinsic(class::<WIDTH>().prototype);
    Table::new(vm, prototype)
}

fn construct<const WIDTH: usize>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (class, subclass) = (class::<WIDTH>(), Some(call.expect_new(vm)?).filter(|&target| target != call.callee));
    let prototype = vm.prototype_from_constructor(subclass, class.prototype)?;
    let table = Table::<WIDTH>::new(vm, prototype);
    let Some(adder) = super::adder(vm, call, table.0)? else { return Ok(table.0.into()) };
    let original = call.arg(0).as_object().filter(|other| subclass.is_none() && other.shape() == table.0.shape());
    match original.filter(|_| is_builtin(Some(adder), class.prototype, class.adder) && vm.holds(class.plain_iteration))
    {
        Some(original) if table.size() == 0 => table.copy_from(vm, Table(original)),
        _ => super::add_all(vm, table.0, adder, call.arg(0))?,
    }
    Ok(table.0.into())
}

fn set<const WIDTH: usize>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    this::<WIDTH>(vm, call)?.set(vm, call.arg(0), call.arg(1))?;
    Ok(call.this)
}

fn has<const WIDTH: usize>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(this::<WIDTH>(vm, call)?.has(call.arg(0)).into())
}

fn delete<const WIDTH: usize>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(this::<WIDTH>(vm, call)?.delete(vm, call.arg(0)).into())
}

fn clear<const WIDTH: usize>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    this::<WIDTH>(vm, call)?.clear(vm);
    Ok(Value::UNDEFINED)
}

fn size<const WIDTH: usize>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(this::<WIDTH>(vm, call)?.size().into())
}

fn for_each<const WIDTH: usize>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (table, callback) = (this::<WIDTH>(vm, call)?, call.function_arg(vm, 0)?);
    for (key, value) in table.iter() {
        vm.call(callback, call.arg(1), &[value, key, call.this])?;
    }
    Ok(Value::UNDEFINED)
}

fn get_or_insert(
    vm: &mut Vm,
    table: MapTable,
    key: Value,
    make: impl FnOnce(&mut Vm) -> JsResult<Value>,
) -> JsResult<Value> {
    table.get(key).map_or_else(|| make(vm).and_then(|value| table.set(vm, key, value).map(|()| value)), Ok)
}

fn group_by(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let groups = create(vm);
    crate::object::group(vm, call, |vm, key| {
        get_or_insert(vm, groups, key, |vm| Ok(Object::new_array(vm, &[]).into()))
    })?;
    Ok(groups.0.into())
}

/// An iterator's fields are a [`Cursor`]'s, with `undefined` for the table at the end, and then what it yields.
fn iterate<const WIDTH: usize>(vm: &mut Vm, call: &Call<'_>, yields: Yields) -> JsResult<Value> {
    let fields = [this::<WIDTH>(vm, call)?.0.into(), Value::EMPTY, Value::int32(0), yields.to_field()];
    Ok(vm.create(class::<WIDTH>().iterator, class::<WIDTH>().iterator_kind, &fields).into())
}

fn step<const WIDTH: usize>(vm: &mut Vm, this: Value) -> JsResult<Option<Value>> {
    let iterator = crate::iterator::of_kind(vm, this, class::<WIDTH>().iterator_kind)?;
    let Some(table) = iterator.field(0).as_object().map(Table::<WIDTH>) else { return Ok(None) };
    let entries = Store::from_value(iterator.field(1)).unwrap_or(Store::empty());
    let mut cursor = Cursor { table, entries, position: iterator.field(2).as_int32().unwrap_or(0) as usize };
    let Some((key, value)) = cursor.next() else {
        iterator.set_field(0, Value::UNDEFINED);
        iterator.set_field(1, Value::EMPTY);
        return Ok(None);
    };
    if cursor.entries != entries {
        iterator.set_field(1, cursor.entries);
    }
    iterator.set_field(2, cursor.position as i32);
    Ok(Some(Yields::item(vm, iterator.field(3), key, value)))
}
