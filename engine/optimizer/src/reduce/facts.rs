//! What is known at one point of the program: types after tests, shapes, and the contents of memory.
//!
//! The tables are short and forget their oldest rows, so that work stays linear. Forgetting is always safe.
//!
//! A fact that a node is `INT32` means only that `UnboxInt32` is valid on it. The node may later turn out to be a boxed
//! double with an integral value, so such a fact must never be copied to another tagged node; see [`Type::widened`].

use crate::ir::{Effect, Field, Graph, Location, Node, Op, ShapeSet, Type, Writes};

const MAX_TYPES: usize = 64;
const MAX_SHAPES: usize = 32;
const MAX_CONTENTS: usize = 48;

/// A place in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub field: Field,
    pub base: Node,
    pub index: Option<Node>,
}

#[derive(Clone, Default)]
pub struct Facts {
    types: Vec<(Node, Type)>,
    shapes: Vec<(Node, ShapeSet)>,
    contents: Vec<(Address, Node)>,
}

fn find<K: PartialEq, V: Copy>(table: &[(K, V)], key: K) -> Option<V> {
    table.iter().rev().find(|row| row.0 == key).map(|row| row.1)
}

fn put<K: PartialEq, V>(table: &mut Vec<(K, V)>, capacity: usize, key: K, value: V) {
    if let Some(stale) = table.iter().position(|row| row.0 == key).or((table.len() == capacity).then_some(0)) {
        table.remove(stale);
    }
    table.push((key, value));
}

fn join<K: PartialEq + Copy, V: Copy>(table: &mut Vec<(K, V)>, other: &[(K, V)], both: impl Fn(V, V) -> Option<V>) {
    // Two paths mostly hold the same rows in the same order, so each search starts after the last match.
    let mut next = 0;
    table.retain_mut(|row| {
        let Some(found) = (next..other.len()).chain(0..next).find(|&index| other[index].0 == row.0) else {
            return false;
        };
        next = found + 1;
        both(row.1, other[found].1).map(|value| row.1 = value).is_some()
    });
}

impl Facts {
    pub fn type_of(&self, graph: &Graph, node: Node) -> Type {
        graph[node].ty & find(&self.types, node).unwrap_or(Type::all())
    }

    pub fn shapes_of(&self, node: Node) -> Option<ShapeSet> {
        find(&self.shapes, node)
    }

    pub fn content(&self, address: Address) -> Option<Node> {
        find(&self.contents, address)
    }

    pub fn refine(&mut self, graph: &Graph, node: Node, ty: Type) {
        let known = self.type_of(graph, node);
        if !ty.contains(known) && graph.bits_of(node).is_none() {
            put(&mut self.types, MAX_TYPES, node, known & ty);
        }
    }

    /// Keeps what also holds on another path.
    pub fn merge(&mut self, other: &Facts) {
        join(&mut self.types, &other.types, |a, b| Some(a | b));
        join(&mut self.shapes, &other.shapes, ShapeSet::union);
        join(&mut self.contents, &other.contents, |a, b| (a == b).then_some(a));
    }

    pub fn forget(&mut self, writes: &Writes) {
        self.forget_where(|location| writes.contains(location));
    }

    fn forget_where(&mut self, is_written: impl Fn(Location) -> bool) {
        self.contents.retain(|(address, _)| !is_written(address.field.location));
        if is_written(Location::Shape) {
            self.shapes.clear();
        }
    }

    /// Learns from the outcome of a test.
    pub fn assume(&mut self, graph: &Graph, condition: Node, holds: bool) {
        // These tests are decided again by what they teach about their operands.
        if !matches!(graph[condition].op, Op::Not | Op::Is { .. } | Op::HasShape(..) | Op::IsException) {
            self.refine(graph, condition, Type::of_boolean(holds));
        }
        let inputs = &graph[condition].inputs;
        match graph[condition].op {
            Op::Not => self.assume(graph, inputs[0], !holds),

            Op::Is { wanted, .. } => self.refine(graph, inputs[0], if holds { wanted } else { !wanted }),
            Op::ToBoolean { .. } => {
                self.refine(graph, inputs[0], !if holds { Type::ALWAYS_FALSY } else { Type::ALWAYS_TRUTHY });
            }
            Op::Same if holds => {
                self.refine(graph, inputs[0], self.type_of(graph, inputs[1]).widened());
                self.refine(graph, inputs[1], self.type_of(graph, inputs[0]).widened());
            }
            Op::HasShape(shapes, ty) => match self.shapes_of(inputs[0]) {
                known if holds => {
                    let shapes = known.map_or(shapes, |known| known.filter(|shape| shapes.contains(shape)));
                    put(&mut self.shapes, MAX_SHAPES, inputs[0], shapes);
                    self.refine(graph, inputs[0], ty);
                }
                Some(known) => put(&mut self.shapes, MAX_SHAPES, inputs[0], known.filter(|s| !shapes.contains(s))),
                None => {}
            },
            _ => {}
        }
    }

    /// Learns from a node that has just run.
    pub fn learn(&mut self, graph: &Graph, node: Node) {
        let inputs = &graph[node].inputs;
        match graph[node].op {
            Op::Guard(holds) => self.assume(graph, inputs[0], holds),
            Op::Load(field) => {
                let address = Address { field, base: inputs[0], index: inputs.get(1).copied() };
                // What never changes is found by value numbering.
                if field.location != Location::Immutable {
                    put(&mut self.contents, MAX_CONTENTS, address, node);
                }
            }
            Op::Store(field) => {
                self.store(graph, Address { field, base: inputs[0], index: inputs.get(2).copied() }, inputs[1]);
            }
            Op::Allocate(layout) => {
                for (&field, &value) in graph[layout].fields.iter().zip(inputs).take(MAX_CONTENTS / 3) {
                    self.remember(graph, Address { field, base: node, index: None }, value);
                }
            }
            op => match op.effect() {
                Effect::Anything => self.forget_where(|location| location != Location::Immutable),
                Effect::Writes(written) => self.forget_where(|location| location == written),
                _ => {}
            },
        }
    }

    fn store(&mut self, graph: &Graph, address: Address, value: Node) {
        let Address { field, base, index } = address;
        if field.location == Location::Shape {
            // Only an object that had one of the same shapes can be the one that changed.
            let before = self.shapes_of(base);
            let overlaps = |shapes: ShapeSet| before.is_none_or(|before| shapes.iter().any(|s| before.contains(s)));
            self.shapes.retain(|&(other, shapes)| !(graph.may_alias(other, base) && overlaps(shapes)));
        }
        self.contents.retain(|(other, _)| {
            let apart = index.is_none() && other.index.is_none() && other.field.offset != field.offset;
            // Views of one buffer overlap whatever their pointers and offsets are.
            let distinct = field.location != Location::Bytes && (apart || !graph.may_alias(other.base, base));
            other.field.location != field.location || distinct
        });
        self.remember(graph, address, value);
    }

    pub(super) fn remember(&mut self, graph: &Graph, address: Address, value: Node) {
        if address.field.location == Location::Shape {
            if let Some(shape) = graph.int32_of(value) {
                put(&mut self.shapes, MAX_SHAPES, address.base, ShapeSet::one(shape as u32));
            }
        } else if address.field.is_lossless() {
            put(&mut self.contents, MAX_CONTENTS, address, value);
        }
    }
}
