//! The cache of a site that reads or writes one name.

use tierup_heap::{CellPtr, Gc, Trace, Tracer};

use super::{CacheEntry, Owner};
use crate::{Code, JsResult, Object, PropertyKey, ShapeId, Value, Vm, ops};

/// A site that meets more shapes than this uses the engine's shared cache.
const MAX_ENTRIES: usize = 8;

#[repr(C)]
pub struct PropertyCache {
    /// The entry that fast paths try.
    pub first: CacheEntry,
    pub key: PropertyKey,
    more: Box<[CacheEntry]>,
    owner: Owner,
    /// Part of the key's hash, kept here so that the shared cache can be asked without touching the key.
    hash: u16,
    pub is_megamorphic: bool,
    /// Some access could not be cached.
    pub saw_uncacheable: bool,
}

impl Trace for PropertyCache {
    fn trace(&self, tracer: &mut Tracer) {
        self.key.trace(tracer);
        self.first.trace(tracer);
        self.more.trace(tracer);
    }
}

impl PropertyCache {
    pub(crate) fn new(code: Gc<Code>, key: PropertyKey) -> PropertyCache {
        let owner = Owner::new(code);
        PropertyCache {
            first: CacheEntry::NONE,
            key,
            more: Box::default(),
            owner,
            hash: key.hash_code() as u16,
            is_megamorphic: false,
            saw_uncacheable: false,
        }
    }

    /// The entries, oldest first. Some may have guards that no longer hold.
    pub fn entries(&self) -> impl Iterator<Item = &CacheEntry> {
        let first = Some(&self.first).filter(|first| first.shape != ShapeId::NONE);
        first.into_iter().chain(&self.more)
    }

    pub fn has_run(&self) -> bool {
        self.first.shape != ShapeId::NONE || self.saw_uncacheable
    }

    pub(super) fn set_key(&mut self, vm: &Vm, key: PropertyKey) {
        (self.key, self.hash) = (key, key.hash_code() as u16);
        self.owner.changed(vm);
    }

    #[inline(always)]
    pub(crate) fn find<'a>(&self, vm: &Vm, receiver: CellPtr, is_store: bool) -> Option<&'a CacheEntry> {
        let shape = ShapeId(receiver.tag());
        let entry = if self.first.shape == shape {
            Some(&self.first)
        } else if self.is_megamorphic {
            vm.megamorphic.find(shape, self.key, self.hash, is_store)
        } else {
            self.more.iter().find(|entry| entry.shape == shape)
        };
        // SAFETY: an entry is done with itself before it calls anything that could change a cache.
        entry.map(|entry| unsafe { &*std::ptr::from_ref(entry) })
    }

    /// Keeps an entry. `shared` says which of the engine's caches may have it, for stores or for loads.
    fn add(&mut self, vm: &mut Vm, entry: Option<CacheEntry>, shared: Option<bool>) {
        let Some(entry) = entry else { return self.saw_uncacheable = true };
        let is_spent = |old: &CacheEntry| old.shape == entry.shape || old.shape == ShapeId::NONE || !old.holds();
        if is_spent(&self.first) {
            self.first = entry;
        } else if self.is_megamorphic
            && let Some(is_store) = shared
        {
            return vm.megamorphic.insert(self.key, self.hash, is_store, entry);
        } else {
            let mut more = std::mem::take(&mut self.more).into_vec();
            more.retain(|old| !is_spent(old));
            if more.len() + 1 < MAX_ENTRIES {
                more.reserve_exact(1);
                more.push(entry);
            } else if shared.is_some() {
                more.clear();
                self.is_megamorphic = true;
            } else {
                self.saw_uncacheable = true;
            }
            self.more = more.into();
        }
        self.owner.changed(vm);
    }

    /// Looks the key up from `start`, with `receiver` as the `this` of a getter.
    #[inline(always)]
    pub fn get_with(&mut self, vm: &mut Vm, start: Value, receiver: Value) -> JsResult<Value> {
        if let Some(cell) = start.as_cell()
            && let Some(entry) = self.find(vm, cell, false)
            && let Some(result) = entry.get(vm, cell, receiver)
        {
            return result;
        }
        self.get_missed(vm, start, receiver)
    }

    #[inline(never)]
    pub fn get(&mut self, vm: &mut Vm, object: Value) -> JsResult<Value> {
        self.get_with(vm, object, object)
    }

    #[inline(never)]
    fn get_missed(&mut self, vm: &mut Vm, start: Value, receiver: Value) -> JsResult<Value> {
        // The shared cache does not tell one realm's strings from another's, and `super` may read a typed array's
        // length on behalf of something else.
        let shareable = !(start.is_string() && vm.has_many_realms);
        let entry = CacheEntry::for_get(vm, start, self.key);
        let entry = entry.filter(|entry| start == receiver || entry.action != super::Action::TypedArrayLength);
        let value = entry.as_ref().zip(start.as_cell()).and_then(|(entry, cell)| entry.load(cell));
        self.add(vm, entry, shareable.then_some(false));
        match (value, start.as_object()) {
            (Some(value), _) => Ok(value),
            (_, Some(object)) => object.get_with(vm, self.key, receiver),
            _ => start.get(vm, self.key),
        }
    }

    #[inline(never)]
    pub fn set(&mut self, vm: &mut Vm, target: Value, value: Value, strict: bool) -> JsResult<()> {
        if let Some(object) = target.as_object() {
            if let Some(result) = self.find(vm, object.0, true).and_then(|entry| entry.set(vm, object, value)) {
                return result;
            }
            let entry = CacheEntry::for_set(vm, object, self.key, false);
            self.add(vm, entry.clone(), Some(true));
            if let Some(result) = entry.and_then(|entry| entry.set(vm, object, value)) {
                return result;
            }
        }
        self.saw_uncacheable = true;
        ops::set_property(vm, target, self.key, value, strict)
    }

    /// Writes through an entry, making one if need be. Says whether that worked.
    #[inline]
    pub(super) fn try_own_store(&mut self, vm: &mut Vm, object: Object, value: Value) -> bool {
        if self.find(vm, object.0, true).is_some_and(|entry| entry.set(vm, object, value).is_some()) {
            return true;
        }
        if !self.saw_uncacheable {
            let entry = CacheEntry::for_set(vm, object, self.key, true);
            self.add(vm, entry, None);
        }
        false
    }

    #[inline(never)]
    pub fn define(&mut self, vm: &mut Vm, target: Value, value: Value) -> JsResult<()> {
        let object = target.to_object(vm)?;
        if self.try_own_store(vm, object, value) {
            Ok(())
        } else {
            object.create_data_property_or_throw(vm, self.key, value)
        }
    }

    /// Reads an own data property, such as a private one, whatever kind of object it is on.
    #[inline]
    pub(super) fn get_own(&mut self, vm: &mut Vm, object: Object) -> Option<Value> {
        if let Some(entry) = self.find(vm, object.0, false) {
            return entry.load(object.0);
        }
        let value = object.named_property(vm, self.key)?.value;
        if !self.saw_uncacheable {
            let entry = CacheEntry::for_get(vm, object.into(), self.key);
            self.add(vm, entry, None);
        }
        Some(value)
    }
}
