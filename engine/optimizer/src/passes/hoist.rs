//! Moves loads and guards that do not change in a loop to the block before it.
//!
//! A load is safe only after the tests that show what its operands are. Rather than track which test it leans on, the
//! pass pins every value that a test left in the loop has looked at, and moves nothing that reads a pinned value.

use rustc_hash::FxHashSet;

use crate::ir::{Condition, Dominators, Effect, Exit, Field, Graph, Loop, Node, Op, Placement, find_loops};

/// Guards may be moved as far as `boldest` says.
pub fn run(graph: &mut Graph, boldest: Placement) {
    let dominators = Dominators::of(graph);
    for inner in find_loops(graph).iter().rev() {
        hoist(graph, inner, &dominators, boldest);
    }
}

fn hoist(graph: &mut Graph, the_loop: &Loop, dominators: &Dominators, boldest: Placement) {
    let predecessors = graph[the_loop.header].predecessors.clone();
    let (before, latches) = (predecessors[0], &predecessors[1..]);
    let Some(Exit { state, .. }) = graph[graph.terminator(before)].exit else { return };
    let mut pinned = Pinned::default();
    for &block in &the_loop.blocks {
        let always_runs = latches.iter().all(|&latch| dominators.dominates(block, latch));
        let placement = if always_runs { Placement::Hoisted } else { Placement::Speculative };
        for node in std::mem::take(&mut graph[block].nodes) {
            let is_allowed = !graph[block].is_cold && (graph[node].exit.is_none() || placement >= boldest);
            if is_allowed && is_invariant(graph, node, the_loop, &pinned) {
                if let Some(exit) = &mut graph[node].exit {
                    (exit.state, exit.placement) = (state, exit.placement.min(placement));
                }
                graph.insert_before_terminator(before, node);
                continue;
            }
            match graph[node].op {
                Op::Guard(_) | Op::Branch => pin_operands(graph, graph[node].inputs[0], &mut pinned),
                Op::Store(_) if !is_harmless_store(graph, node) => drop(pinned.values.insert(graph[node].inputs[0])),
                _ => {}
            }
            graph[block].nodes.push(node);
        }
    }
}

/// A store of a shape or a length is what makes later accesses to its cell valid.
fn is_harmless_store(graph: &Graph, store: Node) -> bool {
    matches!(graph[store].op, Op::Store(field) if !field.location.describes_layout())
}

#[derive(Default)]
struct Pinned {
    values: FxHashSet<Node>,
    /// Every load of an element is pinned, by a test that its operands do not show: the bounds check of a constant
    /// index, which is folded into the load, or the check that a constant typed array still has its buffer.
    elements: bool,
}

fn pin_operands(graph: &Graph, condition: Node, pinned: &mut Pinned) {
    pinned.values.insert(condition);
    let inputs = &graph[condition].inputs;
    match graph[condition].op {
        Op::Not => pin_operands(graph, inputs[0], pinned),
        op @ (Op::Compare(_) | Op::Same) => {
            pinned.values.extend(inputs.iter().filter(|&&operand| graph.bits_of(operand).is_none()));

            // A cell's kind, and a function's code, say what else may be read from it.
            let says_what_it_is = |&&operand: &&Node| {
                matches!(graph[operand].op, Op::Load(Field::KIND | Field::KIND_AND_FLAGS | Field::CODE))
            };
            pinned.values.extend(inputs.iter().filter(says_what_it_is).map(|&operand| graph[operand].inputs[0]));
            pinned.elements |= op == Op::Compare(Condition::Below) && graph.bits_of(inputs[0]).is_some();
        }
        Op::Load(Field::VALIDITY) => pinned.elements = true,
        _ => pinned.values.extend(inputs),
    }
}

/// What lies behind an object's pointers depends on its tests too, even if the pointer was loaded before them.
fn is_pinned(graph: &Graph, value: Node, pinned: &Pinned) -> bool {
    let is_pointer = matches!(
        graph[value].op,
        Op::Load(Field::SLOTS | Field::ELEMENTS | Field::VIEW_DATA | Field::SCOPE | Field::PARENT)
    );
    pinned.values.contains(&value) || (is_pointer && is_pinned(graph, graph[value].inputs[0], pinned))
}

fn is_invariant(graph: &Graph, node: Node, the_loop: &Loop, pinned: &Pinned) -> bool {
    let data = &graph[node];
    let is_outside = |&input: &Node| graph[input].block.is_none_or(|block| !the_loop.members.contains(&block));
    let is_element = data.op == Op::StringUnit || matches!(data.op, Op::Load(field) if field.is_indexed());
    let can_move = match data.op.effect() {
        Effect::Pure | Effect::Guard => true,
        Effect::Reads(location) => !the_loop.writes.contains(location),
        _ => false,
    };
    can_move
        && data.inputs.iter().all(|input| is_outside(input) && !is_pinned(graph, *input, pinned))
        && !(is_element && pinned.elements)
}
