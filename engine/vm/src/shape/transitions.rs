//! The trees of shared shapes: a root for each prototype and kind, and an edge for each added property.

use rustc_hash::FxHashMap;
use tierup_heap::{CollectionKind, Trace, Tracer};

use super::{Attributes, Shape, ShapeData};
use crate::{Kind, Object, PropertyKey, Value, Vm};

/// Past this many properties, or different next properties, an object becomes a dictionary.
const MAX_PROPERTIES: usize = 1024;
const MAX_CHILDREN: usize = 1024;
/// A constructor's first objects get this many slots, until it is known how many they need.
const TRIAL_CAPACITY: u8 = 48;
const TRIALS: u8 = 16;

/// A property to add, or the empty key for preventing extensions.
type Edge = (PropertyKey, Attributes);

pub(crate) enum Transitions {
    None,
    One(Edge, Shape),
    Many(Box<FxHashMap<Edge, Shape>>),
}

impl Transitions {
    fn children(&self) -> impl Iterator<Item = &Shape> {
        let (one, many) = match self {
            Transitions::None => (None, None),
            Transitions::One(_, child) => (Some(child), None),
            Transitions::Many(children) => (None, Some(children.values())),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }

    /// Children are weak in full collections, unless counts must be the same on every run.
    pub fn trace(&self, tracer: &mut Tracer) {
        let Some(child) = self.children().next() else { return };
        if tracer.kind() == CollectionKind::Major && !Vm::of(child.0.cell()).backend.settings().deterministic {
            tracer.defer();
        } else {
            self.children().for_each(|child| child.trace(tracer));
        }
    }

    pub fn sweep(&mut self, tracer: &Tracer) {
        let is_live = |child: Shape| tracer.is_live(Value::from(child).bits());
        match self {
            Transitions::One(_, child) if !is_live(*child) => *self = Transitions::None,
            Transitions::Many(children) => children.retain(|_, child| is_live(*child)),
            _ => {}
        }
    }
}

impl Shape {
    /// The shape with no properties for objects of `kind` with `inline_capacity` slots of their own.
    pub fn root(vm: &Vm, kind: Kind, prototype: Option<Object>, inline_capacity: u8) -> Shape {
        Shape::find_root(vm, kind, prototype, Some(inline_capacity))
    }

    /// The root for objects that a constructor fills, which learns how many slots they need.
    pub fn instance_root(vm: &Vm, prototype: Option<Object>) -> Shape {
        let root = Shape::find_root(vm, Kind::Object, prototype, None);
        if let Some(left) = root.trials.get().checked_sub(1) {
            root.trials.set(left);
            if left == 0 {
                root.settle();
            }
        }
        root
    }

    #[inline]
    fn find_root(vm: &Vm, kind: Kind, prototype: Option<Object>, capacity: Option<u8>) -> Shape {
        let owner = prototype.unwrap_or_else(|| vm.null_prototype_owner()).watched_shape(vm);
        let roots = owner.watchers.iter().flat_map(|watchers| &watchers.roots);
        if let Some(&(.., root)) = roots.into_iter().find(|root| (root.0, root.1) == (kind, capacity)) {
            return root;
        }
        let root = Shape::new(vm, ShapeData::empty(kind, prototype, capacity.unwrap_or(TRIAL_CAPACITY)));
        root.trials.set(if capacity.is_none() { TRIALS } else { 0 });
        owner.0.edit().watchers.get_or_insert_default().roots.push((kind, capacity, root));
        root
    }

    /// Shrinks a tree's objects to what its longest shape needs. No existing property changes place.
    fn settle(self) {
        let mut tree = vec![self];
        let mut next = 0;
        while let Some(&shape) = tree.get(next) {
            tree.extend(shape.transitions.children());
            next += 1;
        }
        let longest = tree.iter().map(|shape| shape.count).max().unwrap_or(0);
        tree.iter().for_each(|shape| shape.inline_capacity.set(longest.min(TRIAL_CAPACITY.into()) as u8));
    }

    #[inline]
    pub(crate) fn existing_child(self, key: PropertyKey, attributes: Attributes) -> Option<Shape> {
        match &self.transitions {
            Transitions::One(edge, child) if *edge == (key, attributes) => Some(*child),
            Transitions::Many(children) => children.get(&(key, attributes)).copied(),
            _ => None,
        }
    }

    pub(crate) fn child_count(self) -> usize {
        match &self.transitions {
            Transitions::None => 0,
            Transitions::One(..) => 1,
            Transitions::Many(children) => children.len(),
        }
    }

    /// The shape that an object gets by adding a property, unless it should be a dictionary.
    #[inline]
    pub fn child_for(self, vm: &Vm, key: PropertyKey, attributes: Attributes) -> Option<Shape> {
        self.existing_child(key, attributes).or_else(|| {
            let can_grow =
                !self.is_dictionary && self.slot_count() < MAX_PROPERTIES && self.child_count() < MAX_CHILDREN;
            can_grow.then(|| self.with_property(vm, key, attributes))
        })
    }

    /// The shared shape with one more property, whose key is not yet in this one.
    #[inline]
    pub fn with_property(self, vm: &Vm, key: PropertyKey, attributes: Attributes) -> Shape {
        self.existing_child(key, attributes).unwrap_or_else(|| {
            let table = self.table.append(vm, self.slot_count(), key, attributes);
            self.add_child(vm, (key, attributes), ShapeData { table, count: self.count + 1, ..self.twin() })
        })
    }

    /// The shared shape that is like this one, but not extensible.
    pub(crate) fn closed(self, vm: &Vm) -> Shape {
        // No table holds index 2^32 - 1, so it can stand for this edge.
        let edge = (PropertyKey::index(u32::MAX), Attributes::empty());
        let existing = self.existing_child(edge.0, edge.1);
        existing.unwrap_or_else(|| self.add_child(vm, edge, ShapeData { extensible: false, ..self.twin() }))
    }

    fn add_child(self, vm: &Vm, edge: Edge, data: ShapeData) -> Shape {
        debug_assert!(!self.is_dictionary);
        let child = Shape::new(vm, ShapeData { parent: Some(self), ..data });
        match &mut self.0.edit().transitions {
            none @ Transitions::None => *none = Transitions::One(edge, child),
            Transitions::Many(children) => drop(children.insert(edge, child)),
            one @ &mut Transitions::One(first_edge, first) => {
                *one = Transitions::Many(Box::new([(first_edge, first), (edge, child)].into_iter().collect()));
            }
        }
        child
    }

    /// The shared shape with this one's keys, but another prototype or other attributes.
    pub(crate) fn rebuilt(
        self,
        vm: &Vm,
        prototype: Option<Object>,
        change: impl Fn(PropertyKey, Attributes) -> Attributes,
    ) -> Shape {
        let root = Shape::root(vm, self.kind, prototype, self.inline_capacity.get());
        let add = |shape: Shape, (_, key, attributes)| shape.with_property(vm, key, change(key, attributes));
        let shape = self.properties().fold(root, add);
        if self.extensible { shape } else { shape.closed(vm) }
    }
}
