//! `WeakMap` and `WeakSet`, whose entries are ephemerons: a value is kept alive only by way of its key.
//!
//! <https://tc39.es/ecma262/#sec-weakmap-objects>

use hashbrown::HashTable;
use tierup_heap::CollectionKind;
use tierup_vm::{Call, Gc, Intrinsic, JsResult, Kind, Member, SymbolKind, Trace, Tracer, Value, Vm};

pub(super) static WEAK_MAP: Intrinsic = Intrinsic::constructor(
    "WeakMap",
    0,
    |vm, call| construct(vm, call, &MAP_PROTOTYPE, Kind::WeakMap),
    &[Member::prototype(&MAP_PROTOTYPE)],
);

static MAP_PROTOTYPE: Intrinsic = Intrinsic::object(
    "WeakMap.prototype",
    &[
        Member::intrinsic("constructor", &WEAK_MAP),
        Member::method("delete", 1, |vm, call| Ok(this(vm, call, Kind::WeakMap)?.edit().remove(call.arg(0)).into())),
        Member::method("get", 1, |vm, call| Ok(this(vm, call, Kind::WeakMap)?.get(call.arg(0)).unwrap_or_default())),
        Member::method("set", 2, |vm, call| add(vm, call, Kind::WeakMap, call.arg(1))),
        Member::method("has", 1, |vm, call| Ok(this(vm, call, Kind::WeakMap)?.get(call.arg(0)).is_some().into())),
        Member::method("getOrInsert", 2, |vm, call| get_or_insert(vm, call, |_| Ok(call.arg(1)))),
        Member::method("getOrInsertComputed", 2, |vm, call| {
            let compute = call.function_arg(vm, 1)?;
            get_or_insert(vm, call, |vm| vm.call(compute, Value::UNDEFINED, &[call.arg(0)]))
        }),
        Member::to_string_tag("WeakMap"),
    ],
);

pub(super) static WEAK_SET: Intrinsic = Intrinsic::constructor(
    "WeakSet",
    0,
    |vm, call| construct(vm, call, &SET_PROTOTYPE, Kind::WeakSet),
    &[Member::prototype(&SET_PROTOTYPE)],
);

static SET_PROTOTYPE: Intrinsic = Intrinsic::object(
    "WeakSet.prototype",
    &[
        Member::intrinsic("constructor", &WEAK_SET),
        Member::method("delete", 1, |vm, call| Ok(this(vm, call, Kind::WeakSet)?.edit().remove(call.arg(0)).into())),
        Member::method("has", 1, |vm, call| Ok(this(vm, call, Kind::WeakSet)?.get(call.arg(0)).is_some().into())),
        Member::method("add", 1, |vm, call| add(vm, call, Kind::WeakSet, Value::TRUE)),
        Member::to_string_tag("WeakSet"),
    ],
);

/// Gives back a value that may be held weakly. `role` says in the error how it was used.
pub(super) fn require_weak(vm: &mut Vm, value: Value, role: &str) -> JsResult<Value> {
    match value.is_object() || value.as_symbol().is_some_and(|symbol| symbol.kind() != SymbolKind::Registered) {
        true => Ok(value),
        false => Err(vm.type_error(format!("Invalid value used {role}"))),
    }
}

#[derive(Default)]
struct Ephemerons {
    entries: HashTable<(Value, Value)>,
    /// The keys that were set since the last collection, which are all that a minor one has to look at.
    recent: Vec<Value>,
}

/// Keys are pinned when they are added, so hashing one need not touch it.
#[inline]
fn hash(key: Value) -> u64 {
    key.bits().wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(26)
}

impl Ephemerons {
    #[inline]
    fn get(&self, key: Value) -> Option<Value> {
        self.entries.find(hash(key), |entry| entry.0 == key).map(|entry| entry.1)
    }

    fn set(&mut self, key: Value, value: Value) {
        key.as_cell().inspect(|cell| _ = cell.identity());
        self.entries.entry(hash(key), |entry| entry.0 == key, |entry| hash(entry.0)).insert((key, value));
        if self.recent.len() > 2 * self.entries.len() + 8 {
            self.recent = self.entries.iter().map(|entry| entry.0).collect();
        }
        self.recent.push(key);
    }

    fn remove(&mut self, key: Value) -> bool {
        self.entries.find_entry(hash(key), |entry| entry.0 == key).map(|entry| entry.remove()).is_ok()
    }
}

impl Trace for Ephemerons {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.count_external(self.entries.allocation_size());
        tracer.defer();
    }

    fn trace_ephemerons(&self, tracer: &mut Tracer) {
        let kind = tracer.kind();
        let mut visit = |key: Value, value: Value| tracer.visit_ephemeron(key.bits(), &value.bits());
        match kind {
            CollectionKind::Minor => self.recent.iter().for_each(|&key| visit(key, self.get(key).unwrap_or_default())),
            CollectionKind::Major => self.entries.iter().for_each(|&(key, value)| visit(key, value)),
        }
    }

    fn sweep(&mut self, tracer: &Tracer) {
        let recent = std::mem::take(&mut self.recent);
        if tracer.kind() == CollectionKind::Minor {
            return recent.into_iter().filter(|key| !tracer.is_live(key.bits())).for_each(|key| _ = self.remove(key));
        }
        self.entries.retain(|entry| tracer.is_live(entry.0.bits()));
        self.entries.shrink_to(4 * self.entries.len(), |entry| hash(entry.0));
    }
}

#[inline]
fn this(vm: &mut Vm, call: &Call<'_>, kind: Kind) -> JsResult<Gc<Ephemerons>> {
    call.this.as_kind(kind).and_then(|object| object.field(0).as_gc()).ok_or_else(|| call.wrong_receiver(vm))
}

fn construct(vm: &mut Vm, call: &Call<'_>, prototype: &'static Intrinsic, kind: Kind) -> JsResult<Value> {
    call.expect_new(vm)?;
    let entries = Gc::new(&vm.heap, Ephemerons::default());
    let collection = vm.create_from_constructor(call.new_target, prototype, kind, &[entries.into()])?;
    if let Some(adder) = super::adder(vm, call, collection)? {
        super::add_all(vm, collection, adder, call.arg(0))?;
    }
    Ok(collection.into())
}

fn add(vm: &mut Vm, call: &Call<'_>, kind: Kind, value: Value) -> JsResult<Value> {
    let role = if kind == Kind::WeakMap { "as weak map key" } else { "in weak set" };
    let (entries, key) = (this(vm, call, kind)?, require_weak(vm, call.arg(0), role)?);
    insert(vm, entries, key, value);
    Ok(call.this)
}

fn get_or_insert(vm: &mut Vm, call: &Call<'_>, make: impl FnOnce(&mut Vm) -> JsResult<Value>) -> JsResult<Value> {
    let (entries, key) = (this(vm, call, Kind::WeakMap)?, require_weak(vm, call.arg(0), "as weak map key")?);
    entries.get(key).map_or_else(|| make(vm).inspect(|&value| insert(vm, entries, key, value)), Ok)
}

#[inline]
fn insert(vm: &Vm, entries: Gc<Ephemerons>, key: Value, value: Value) {
    let before = entries.entries.capacity();
    entries.edit().set(key, value);
    if entries.entries.capacity() > before + 1 {
        vm.heap.add_external(entries.entries.allocation_size() / 2);
        vm.heap.collect_if_due();
    }
}
