//! Replaces each phi that can only ever hold one value with that value.

use crate::ir::{Graph, Node};

pub fn run(graph: &mut Graph) {
    let mut phis: Vec<Node> = graph.order.iter().flat_map(|&block| &graph[block].phis).copied().collect();
    phis.retain(|&phi| graph.resolve(phi) == phi);
    let mut before = usize::MAX;
    while phis.len() < before {
        before = phis.len();
        phis.retain(|&phi| only_value(graph, phi).map(|value| graph.replace(phi, value)).is_none());
    }
    graph.sweep();
}

fn only_value(graph: &Graph, phi: Node) -> Option<Node> {
    let mut values = graph[phi].inputs.iter().map(|&input| graph.resolve(input)).filter(|&input| input != phi);
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}
