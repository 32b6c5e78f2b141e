//! Drops the check for a hole or an uninitialized binding when the value is next checked to be a number.
//!
//! The empty value is no number, so the second guard fails for it too. If both go back to the same checkpoint, it makes
//! no difference which one does.

use crate::ir::{Graph, Node, Op, Type};

pub fn run(graph: &mut Graph) {
    for block in graph.order.clone() {
        let mut waiting: Vec<(Node, Node)> = Vec::new();
        for node in graph[block].nodes.clone() {
            let Op::Guard(holds) = graph[node].op else { continue };
            let (test, state) = (&graph[graph[node].inputs[0]], |guard: Node| graph[guard].exit.map(|exit| exit.state));
            let (Op::Is { wanted, .. }, Some(&value)) = (test.op, test.inputs.first()) else { continue };
            let earlier =
                waiting.iter().position(|&(_, checked)| checked == value).map(|index| waiting.remove(index).0);
            match earlier.filter(|&earlier| state(earlier) == state(node)) {
                _ if !holds && wanted == Type::EMPTY => waiting.push((node, value)),
                Some(earlier)
                    if holds && Type::NUMBER.contains(wanted) && is_only_tested(graph, earlier, node, value) =>
                {
                    graph[earlier].op = Op::Removed;
                }
                _ => {}
            }
        }
    }
    graph.sweep();
}

/// Whether nothing between two guards of one block could follow `value` as a pointer.
fn is_only_tested(graph: &Graph, first: Node, second: Node, value: Node) -> bool {
    let nodes = &graph[graph[first].block.expect("a guard is in a block")].nodes;
    let mut between = nodes.iter().skip_while(|&&node| node != first).take_while(|&&node| node != second);
    between.all(|&node| node == graph[second].inputs[0] || !graph[node].inputs.contains(&value))
}
