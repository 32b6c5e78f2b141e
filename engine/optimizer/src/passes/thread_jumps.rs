//! Sends each path into a merge straight to where the merge's branch would send it.
//!
//! An inlined predicate or a comparison with several cases ends in a block that only merges a boolean and tests it.
//! Without that block the boolean is never materialised, and each path keeps what its own test has shown.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Block, Graph, Node, Op};

pub fn run(graph: &mut Graph) {
    let mut uses = SecondaryMap::<Node, u32>::new();
    for node in graph.placed_nodes() {
        let captured = graph[node].exit.into_iter().flat_map(|exit| graph.state_values(exit.state));
        graph[node].inputs.iter().copied().chain(captured).for_each(|input| uses[input] += 1);
    }
    // Backwards, since threading a block can leave its predecessors ready for the same.
    let mut order = Vec::with_capacity(graph.order.len());
    let (mut pending, mut later) = (std::mem::take(&mut graph.order), EntitySet::new());
    while let Some(block) = pending.pop() {
        later.insert(block);
        match (&graph[block].phis[..], &graph[block].nodes[..]) {
            (&[phi], &[branch])
                if graph.operand_of(branch, Op::Branch) == Some(phi)
                    && uses[phi] == 1
                    && !graph[block].predecessors.iter().any(|&from| later.contains(from)) =>
            {
                let edges = thread(graph, block, phi);
                later.extend(edges.iter().copied());
                order.extend(edges);
            }
            _ => order.push(block),
        }
    }
    order.reverse();
    graph.order = order;
}

/// Takes `block` out of the graph, and gives the blocks that were made for its predecessors' edges.
fn thread(graph: &mut Graph, block: Block, phi: Node) -> Vec<Block> {
    let targets = std::mem::take(&mut graph[block].successors);
    targets.iter().for_each(|&target| graph[target].predecessors.clear());
    let mut edges = Vec::new();
    for (from, condition) in graph[block].predecessors.clone().into_iter().zip(graph[phi].inputs.clone()) {
        graph[from].successors.clear();
        if let Some(truth) = graph.bits_of(condition) {
            graph.add_edge(from, targets[usize::from(truth == 0)]);
            continue;
        }
        let jump = graph.terminator(from);
        (graph[jump].op, graph[jump].inputs) = (Op::Branch, [condition][..].into());
        for &target in &targets {
            let (edge, jump) = (graph.new_block(), graph.new_node(Op::Jump, &[], graph[jump].site));
            graph[edge].is_cold = graph[from].is_cold;
            graph.append(edge, jump);
            graph.add_edge(from, edge);
            graph.add_edge(edge, target);
            edges.push(edge);
        }
    }
    edges
}
