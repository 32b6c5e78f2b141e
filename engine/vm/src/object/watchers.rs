//! Watching lookups through prototypes and other long-lived objects, so that caches need not repeat them.
//!
//! A watched object is a dictionary with a watchpoint for each key that someone relies on. That watchpoint says "a
//! lookup of this key from here gives what it gave before", and depends on the prototype's if the key is not here.

use rustc_hash::FxHashMap;
use tierup_heap::{Trace, Tracer};

use crate::{Attributes, Kind, Object, PropertyKey, Realm, Shape, Value, Vm, Watchpoint};

/// Keys can be computed, so without a bound the watchers of `Object.prototype` would keep every one alive.
const MAX_IDLE_KEYS: usize = 4096;
/// Lookups through more prototypes than this are not cached.
const MAX_CHAIN: usize = 64;

#[derive(Default)]
pub(crate) struct Watchers {
    /// The root shapes that have this object as their prototype, by kind and inline capacity.
    pub roots: Vec<(Kind, Option<u8>, Shape)>,
    /// The realm that made this object from an `Intrinsic`.
    pub realm: Option<Realm>,
    keys: FxHashMap<PropertyKey, Watchpoint>,
    layout: Option<Watchpoint>,
}

impl Trace for Watchers {
    fn trace(&self, tracer: &mut Tracer) {
        self.roots.iter().for_each(|root| root.2.trace(tracer));
        self.keys.keys().for_each(|key| key.trace(tracer));
        self.realm.trace(tracer);
    }
}

/// The result of a lookup, which stays right while `watchpoint` holds.
pub struct Lookup {
    pub watchpoint: Watchpoint,
    /// The object that has the property, its slot and its attributes. Without [`Attributes::VARIABLE`], the value
    /// stays the same too.
    pub found: Option<(Object, usize, Attributes)>,
}

impl Object {
    /// Makes the object watchable.
    #[inline]
    pub(crate) fn watched_shape(self, vm: &Vm) -> Shape {
        if self.shape().watchers.is_none() {
            self.make_dictionary(vm).0.edit().watchers = Some(Box::default());
        }
        self.shape()
    }

    /// Looks `key` up from this object on, and watches the result. Gives nothing where a proxy or the like is in the
    /// way. An object that is not yet a dictionary becomes one, so this is for objects that there are few of.
    pub fn watch(self, vm: &mut Vm, key: PropertyKey) -> Option<Lookup> {
        self.watch_within(vm, key, MAX_CHAIN)
    }

    fn watch_within(self, vm: &mut Vm, key: PropertyKey, depth: usize) -> Option<Lookup> {
        if !self.keeps_in_shape(key) {
            return None;
        }
        self.watched_shape(vm);
        self.named_property(vm, key);
        let own = self.shape().find(key).map(|(slot, attributes)| (self, slot, attributes));
        let inherited = match self.prototype() {
            Some(prototype) if own.is_none() => Some(prototype.watch_within(vm, key, depth.checked_sub(1)?)?),
            _ => None,
        };
        let mut shape = self.shape().0.edit();
        let keys = &mut shape.watchers.as_mut()?.keys;
        let watchpoint = match keys.get(&key).filter(|watchpoint| watchpoint.holds()) {
            Some(watchpoint) => watchpoint.clone(),
            None => {
                if keys.len() >= MAX_IDLE_KEYS && keys.len() == keys.capacity() {
                    keys.retain(|_, watchpoint| watchpoint.is_observed());
                    keys.reserve(keys.len());
                }
                let watchpoint = Watchpoint::new();
                inherited.iter().for_each(|inherited| watchpoint.depend_on(&inherited.watchpoint));
                keys.insert(key, watchpoint.clone());
                watchpoint
            }
        };
        Some(Lookup { watchpoint, found: own.or(inherited.and_then(|inherited| inherited.found)) })
    }

    /// What a lookup of `key` finds, if that can be relied on: a value, an `Accessor`, or `undefined` for nothing.
    /// `dependent` fires when that changes.
    pub fn watch_constant(self, vm: &mut Vm, key: PropertyKey, dependent: &Watchpoint) -> Option<Value> {
        let lookup = self.watch(vm, key)?;
        let value = match lookup.found {
            Some((_, _, attributes)) if attributes.contains(Attributes::VARIABLE) => return None,
            Some((holder, slot, _)) => holder.slot(slot).non_empty()?,
            None => Value::UNDEFINED,
        };
        dependent.depend_on(&lookup.watchpoint);
        Some(value)
    }

    /// A watchpoint that holds while each existing property keeps its address and attributes.
    pub fn watch_layout(self, vm: &Vm) -> Watchpoint {
        self.watched_shape(vm).0.edit().watchers.get_or_insert_default().layout.get_or_insert_default().clone()
    }

    /// Whether the shape alone says if this object has `key`.
    pub(crate) fn keeps_in_shape(self, key: PropertyKey) -> bool {
        let kind = self.kind();
        key.as_index().is_none()
            && !kind.intercepts_names()
            && !(kind.is_typed_array() && super::typed_array::numeric_index(key).is_some())
    }

    /// Fires the watchpoints that `take` removes.
    fn fire<I: IntoIterator<Item = Watchpoint>>(self, cause: &'static str, take: impl FnOnce(&mut Watchers) -> I) {
        let shape = self.shape();
        if shape.watchers.is_some() {
            let taken = shape.0.edit().watchers.as_deref_mut().map(take);
            taken.into_iter().flatten().for_each(|watchpoint| watchpoint.fire(cause));
        }
    }

    /// Ends what was assumed about the lookup of `key`.
    pub fn notify(self, key: PropertyKey, cause: &'static str) {
        self.fire(cause, |watchers| watchers.keys.remove(&key));
    }

    /// Ends what was assumed about where properties are.
    pub fn notify_layout(self, cause: &'static str) {
        self.fire(cause, |watchers| watchers.layout.take());
    }

    pub(super) fn notify_all(self, cause: &'static str) {
        self.fire(cause, |watchers| std::mem::take(&mut watchers.keys).into_values().chain(watchers.layout.take()));
    }
}
