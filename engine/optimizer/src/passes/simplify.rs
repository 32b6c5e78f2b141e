//! Runs every node through the [`Reducer`] again: constant folding, value numbering, removal of redundant checks and
//! loads, and removal of branches whose outcome is known, with the blocks that only they reach.
//!
//! Unlike the graph builder, this pass knows what each loop writes, so the other facts survive a loop header.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Block, Graph, Node, Op, Rep, Type, Writes, find_loops};
use crate::reduce::{Facts, Reducer};

/// What is known at the end of each reachable block.
pub type EndFacts = SecondaryMap<Block, Facts>;

pub fn run(graph: &mut Graph, removes_redundancy: bool) -> EndFacts {
    let loop_writes: FxHashMap<Block, Writes> = find_loops(graph).into_iter().map(|l| (l.header, l.writes)).collect();
    let order = std::mem::take(&mut graph.order);
    let mut reducer = Reducer::new(std::mem::take(graph), order[0], removes_redundancy);
    let mut ends = EndFacts::new();
    for (position, &block) in order.iter().enumerate() {
        let is_reachable = |&predecessor: &Block| reducer.dominators.contains(predecessor);
        if position > 0 && !reducer.graph[block].predecessors.iter().any(is_reachable) {
            for successor in std::mem::take(&mut reducer.graph[block].successors) {
                reducer.graph.remove_predecessor(block, successor);
            }
            continue;
        }
        let facts = facts_at_start(&reducer.graph, block, &ends, loop_writes.get(&block));
        reducer.enter(block, facts);
        if !loop_writes.contains_key(&block) {
            simplify_phis(&mut reducer.graph, block, &ends);
        }
        let mut nodes = std::mem::take(&mut reducer.graph[block].nodes);
        let mut terminator = nodes.pop().expect("every block has a terminator");
        for node in nodes {
            if end_at_failing_guard(&mut reducer, node) {
                terminator = node;
                break;
            }
            reducer.revisit(node);
        }
        reducer.graph.resolve_inputs(terminator);
        reducer.graph.append(block, terminator);
        fold_branch(&mut reducer, block);
        reducer.graph.order.push(block);
        ends[block] = std::mem::take(&mut reducer.facts);
    }
    *graph = reducer.graph;
    super::trivial_phis::run(graph);
    ends
}

fn facts_at_start(graph: &Graph, block: Block, ends: &EndFacts, loop_writes: Option<&Writes>) -> Facts {
    let Some((&first, others)) = graph[block].predecessors.split_first() else { return Facts::default() };
    let mut facts = ends[first].clone();
    let branch = &graph[graph.terminator(first)];
    if branch.op == Op::Branch {
        facts.assume(graph, branch.inputs[0], graph[first].successors[0] == block);
    }
    match loop_writes {
        Some(writes) => facts.forget(writes),
        None => others.iter().for_each(|&other| facts.merge(&ends[other])),
    }
    facts
}

fn simplify_phis(graph: &mut Graph, block: Block, ends: &EndFacts) {
    for phi in graph[block].phis.clone() {
        graph.resolve_inputs(phi);
        let inputs = &graph[phi].inputs;
        if inputs.iter().all(|&input| input == inputs[0]) {
            graph.replace(phi, inputs[0]);
        } else if graph[phi].rep == Rep::Tagged {
            let arriving = inputs.iter().zip(&graph[block].predecessors);
            let ty: Type = arriving.map(|(&input, &from)| ends[from].type_of(graph, input).widened()).collect();
            graph[phi].ty &= ty;
        }
    }
}

/// Makes a guard that cannot pass into an exit. What follows it leans on a test that is no longer in the graph, so
/// hoisting would take it for safe.
fn end_at_failing_guard(reducer: &mut Reducer, node: Node) -> bool {
    let Op::Guard(holds) = reducer.graph[node].op else { return false };
    if reducer.truth_of(reducer.graph.resolve(reducer.graph[node].inputs[0])) != Some(!holds) {
        return false;
    }
    let (graph, block) = (&mut reducer.graph, reducer.block);
    graph[node].op = Op::Exit;
    graph[node].inputs.clear();
    std::mem::take(&mut graph[block].successors).into_iter().for_each(|next| graph.remove_predecessor(block, next));
    true
}

fn fold_branch(reducer: &mut Reducer, block: Block) {
    let terminator = reducer.graph.terminator(block);
    let Some(&input) = reducer.graph[terminator].inputs.first() else { return };
    let taken = match reducer.graph[terminator].op {
        Op::Branch => {
            if let Some(negated) = reducer.graph.operand_of(input, Op::Not) {
                reducer.graph[terminator].inputs[0] = negated;
                reducer.graph[block].successors.swap(0, 1);
                return fold_branch(reducer, block);
            }
            reducer.truth_of(input).map(|truth| usize::from(!truth))
        }
        Op::Switch(table) => reducer.graph.int32_of(input).map(|value| {
            reducer.graph.switch_tables[table as usize].get(value as usize).map_or(0, |&successor| successor as usize)
        }),
        _ => None,
    };
    let (graph, Some(taken)) = (&mut reducer.graph, taken) else { return };
    let mut dropped = std::mem::take(&mut graph[block].successors);
    graph[block].successors.push(dropped.remove(taken));
    dropped.into_iter().for_each(|successor| graph.remove_predecessor(block, successor));
    graph[terminator].op = Op::Jump;
    graph[terminator].inputs.clear();
}
