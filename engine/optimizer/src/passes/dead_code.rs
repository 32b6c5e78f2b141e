//! Removes nodes whose values nothing needs. Checked arithmetic goes too: its check protects only its own result.
//!
//! So no rewrite may decide a test or a rounding from the int32 that a value is held as, and drop that use of it: the
//! true result might have been larger, a fraction or NaN. The `ranges` pass does just that, and from then on every
//! check stays.

use cranelift_entity::EntitySet;

use crate::ir::{Graph, Node, Op, State};

pub fn run(graph: &mut Graph) {
    keep_only(graph, |op| !op.is_removable());
}

pub fn run_keeping_checks(graph: &mut Graph) {
    keep_only(graph, |op| !op.is_removable() || op.may_exit());
}

/// Keeps the nodes that are needed for their own sake, and what they use.
fn keep_only(graph: &mut Graph, is_needed: fn(Op) -> bool) {
    let placed = graph.placed_nodes();
    let mut pending: Vec<Node> = placed.iter().copied().filter(|&node| is_needed(graph[node].op)).collect();
    let (mut live, mut live_states) = (EntitySet::<Node>::new(), EntitySet::<State>::new());
    while let Some(node) = pending.pop() {
        if !live.insert(node) || graph[node].op == Op::Virtual {
            continue;
        }
        pending.extend(&graph[node].inputs);
        let frames = graph[node].exit.into_iter().flat_map(|exit| graph.frames(exit.state));
        pending.extend(frames.take_while(|&state| live_states.insert(state)).flat_map(|state| graph[state].values()));
    }
    for node in placed.into_iter().filter(|&node| !live.contains(node)) {
        graph[node].op = Op::Removed;
    }
    graph.sweep();
}
