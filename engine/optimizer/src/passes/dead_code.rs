//! Removes nodes whose values nothing needs. Checked arithmetic goes too: its check protects only its own result.
//!
//! So no rewrite may decide a test or a rounding from the int32 that a value is held as, and drop that use of it: the
//! true result might have been larger, a fraction or NaN. The `ranges` pass does just that, and names the checks that
//! must stay.

use cranelift_entity::EntitySet;

use crate::ir::{Graph, Node, Op, State};

pub fn run(graph: &mut Graph) {
    run_keeping(graph, &[]);
}

pub fn run_keeping(graph: &mut Graph, checks: &[Node]) {
    let placed = graph.placed_nodes();
    let mut pending: Vec<Node> = placed.iter().copied().filter(|&node| !graph[node].op.is_removable()).collect();
    pending.extend(checks);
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
