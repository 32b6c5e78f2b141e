//! Folds the stores that fill in a new cell into its allocation, and delays the allocation until the last of them.
//!
//! An inlined constructor then writes each field once and the shape once, with no write barrier.

use crate::ir::{Block, Graph, Node, Op};

pub fn run(graph: &mut Graph) {
    for block in graph.order.clone() {
        if graph[block].nodes.iter().any(|&node| matches!(graph[node].op, Op::Allocate(_))) {
            fold(graph, block);
        }
    }
}

fn fold(graph: &mut Graph, block: Block) {
    // Allocations that nothing has looked at yet, and that are not yet back in the block.
    let mut delayed: Vec<Node> = Vec::new();
    for node in std::mem::take(&mut graph[block].nodes) {
        match (graph[node].op, &graph[node].inputs[..]) {
            (Op::Store(field), &[base, value]) if delayed.contains(&base) && value != base => {
                release(graph, block, &mut delayed, value);
                // The value may itself hold the cell, which has then been released too.
                if let (Op::Allocate(layout), true) = (graph[base].op, delayed.contains(&base)) {
                    match graph[layout].fields.iter().position(|known| known.offset == field.offset) {
                        Some(position) => graph[base].inputs[position] = value,
                        None => {
                            graph[layout].fields.push(field);
                            graph[base].inputs.push(value);
                        }
                    }
                    continue;
                }
            }
            (Op::Allocate(_), _) => {
                delayed.push(node);
                continue;
            }
            _ if delayed.is_empty() => {}
            (op, inputs) => {
                let captured = graph[node].exit.into_iter().flat_map(|exit| graph.state_values(exit.state));
                let mut used: Vec<Node> = inputs.iter().copied().chain(captured).collect();
                if op.is_terminator() {
                    used.clone_from(&delayed);
                }
                used.into_iter().for_each(|value| release(graph, block, &mut delayed, value));
            }
        }
        graph[block].nodes.push(node);
    }
}

/// Puts `value` back in the block if it is a delayed allocation, after any that it holds.
fn release(graph: &mut Graph, block: Block, delayed: &mut Vec<Node>, value: Node) {
    if let Some(position) = delayed.iter().position(|&allocation| allocation == value) {
        delayed.remove(position);
        for input in graph[value].inputs.clone() {
            release(graph, block, delayed, input);
        }
        graph[block].nodes.push(value);
    }
}
