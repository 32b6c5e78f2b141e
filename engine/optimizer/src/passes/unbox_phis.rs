//! Finds the type of every phi, and keeps integers, doubles and booleans unboxed across it.
//!
//! A value that enters a loop from outside is often of unknown type. If the loop goes on to insist that it is a number,
//! the check is made once, before the loop, and the phi can be unboxed after all.

use cranelift_entity::SecondaryMap;

use super::simplify::EndFacts;
use crate::Reason;
use crate::ir::{Block, Exit, Graph, Node, Op, Placement, Rep, Site, Type};

#[derive(Clone, Copy, Default, PartialEq)]
struct Contents {
    ty: Type,
    /// Some input is a double that is already unboxed, so boxing at the phi would cost something.
    has_float: bool,
}

/// The guard that a loop applies to a phi.
#[derive(Clone, Copy)]
struct Demand {
    ty: Type,
    site: Site,
}

/// Returns whether there were any phis to look at.
pub fn run(graph: &mut Graph, ends: &EndFacts, may_speculate: bool) -> bool {
    let mut phis: Vec<Node> = graph.order.iter().flat_map(|&block| &graph[block].phis).copied().collect();
    phis.retain(|&phi| graph[phi].rep == Rep::Tagged);
    let demands = if may_speculate { demands(graph, &phis, ends) } else { SecondaryMap::new() };
    let contents = infer(graph, &phis, ends, &demands);
    for &phi in &phis {
        let Contents { ty, has_float } = contents[phi];
        let block = graph[phi].block.expect("a phi is in a block");
        if let Some(demand) = demands[phi].filter(|_| Type::NUMBER.contains(ty)) {
            guard_entry(graph, phi, ty, demand.site);
        }
        let (rep, unbox) = match ty {
            Type::INT32 => (Rep::Int32, Op::UnboxInt32),
            _ if Type::NUMBER.contains(ty) && has_float => (Rep::Float64, Op::NumberToFloat64),
            _ if Type::BOOLEAN.contains(ty) => (Rep::Bool, Op::Is { wanted: Type::TRUE, known: Type::BOOLEAN }),
            _ => {
                // Without the guard, the entry value is not bound by what the loop demands.
                if demands[phi].is_none() || Type::NUMBER.contains(ty) {
                    graph[phi].ty &= ty;
                }
                continue;
            }
        };
        let arriving: Vec<_> = graph[phi].inputs.iter().copied().zip(graph[block].predecessors.clone()).collect();
        let inputs: Vec<_> = arriving.into_iter().map(|(input, from)| at_end(graph, from, unbox, input)).collect();
        let raw = graph.new_phi(block, rep, if rep == Rep::Float64 { Type::NUMBER } else { ty }, &inputs);
        let boxed = graph.new_node(Op::Box, &[raw], Site::ENTRY);
        graph[boxed].block = Some(block);
        graph[block].nodes.insert(0, boxed);
        graph.replace(phi, boxed);
    }
    graph.sweep();
    !phis.is_empty()
}

fn at_end(graph: &mut Graph, block: Block, op: Op, input: Node) -> Node {
    let node = graph.new_node(op, &[input], graph[graph.terminator(block)].site);
    graph.insert_before_terminator(block, node);
    node
}

/// The block before a phi's loop, and the exit that a guard there takes.
fn loop_entry(graph: &Graph, phi: Node) -> Option<(Block, Exit)> {
    let before = graph[graph[phi].block?].predecessors[0];
    Some((before, graph[graph.terminator(before)].exit?))
}

fn guard_entry(graph: &mut Graph, phi: Node, ty: Type, site: Site) {
    let (before, exit) = loop_entry(graph, phi).expect("only loop phis have demands");
    let (wanted, reason) = if ty == Type::INT32 { (ty, Reason::NotInt32) } else { (Type::NUMBER, Reason::NotNumber) };
    let test = at_end(graph, before, Op::is(wanted), graph[phi].inputs[0]);
    let guard = at_end(graph, before, Op::Guard(true), test);
    (graph[guard].exit, graph[guard].site) = (Some(Exit { reason, placement: Placement::Hoisted, ..exit }), site);
}

fn demands(graph: &Graph, phis: &[Node], ends: &EndFacts) -> SecondaryMap<Node, Option<Demand>> {
    let mut demands = SecondaryMap::<Node, Option<Demand>>::new();
    for guard in graph.placed_nodes().into_iter().filter(|&node| graph[node].op == Op::Guard(true)) {
        let test = &graph[graph[guard].inputs[0]];
        if let Op::Is { wanted: wanted @ (Type::INT32 | Type::NUMBER), .. } = test.op {
            let demand = demands[test.inputs[0]].get_or_insert(Demand { ty: wanted, site: graph[guard].site });
            demand.ty |= wanted;
        }
    }
    // What an inner loop demands of its entry value, it demands of the outer loop's phi.
    for &phi in phis.iter().rev() {
        let entry = graph[phi].inputs[0];
        if graph[entry].op == Op::Phi && demands[entry].is_none() {
            demands[entry] = demands[phi];
        }
    }
    let mut useful = SecondaryMap::new();
    for &phi in phis {
        if let (Some(demand), Some((before, _))) = (demands[phi], loop_entry(graph, phi)) {
            let entering = ends[before].type_of(graph, graph[phi].inputs[0]);
            useful[phi] = (entering.contains(Type::NUMBER) && !demand.ty.contains(entering)).then_some(demand);
        }
    }
    useful
}

fn infer(
    graph: &Graph,
    phis: &[Node],
    ends: &EndFacts,
    demands: &SecondaryMap<Node, Option<Demand>>,
) -> SecondaryMap<Node, Contents> {
    let mut contents = SecondaryMap::<Node, Contents>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &phi in phis {
            let block = graph[phi].block.expect("a phi is in a block");
            let (mut joined, mut entering) = (contents[phi], Type::empty());
            for (index, (&input, &from)) in graph[phi].inputs.iter().zip(&graph[block].predecessors).enumerate() {
                let mut ty = ends[from].type_of(graph, input);
                if graph[input].op == Op::Phi {
                    ty &= contents[input].ty;
                    joined.has_float |= contents[input].has_float && ty != Type::INT32;
                } else {
                    let is_raw = matches!(graph[input].op, Op::Box | Op::Constant(_));
                    joined.has_float |= is_raw && ty.contains(Type::DOUBLE);
                }
                if let (0, Some(demand)) = (index, demands[phi]) {
                    entering = ty;
                    // A phi that turns out to hold doubles must not be forced to int32 by an inner loop.
                    ty &= if contents[input].has_float { Type::NUMBER } else { demand.ty };
                }
                joined.ty |= ty;
            }
            if !Type::NUMBER.contains(joined.ty) {
                joined.ty |= entering;
            }
            if joined.ty != Type::INT32 {
                joined.ty = joined.ty.widened();
            }
            changed |= std::mem::replace(&mut contents[phi], joined) != joined;
        }
    }
    contents
}
