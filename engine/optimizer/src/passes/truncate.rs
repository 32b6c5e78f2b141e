//! Drops the overflow and minus-zero checks of integer arithmetic whose uses cannot tell the difference.
//!
//! In `(a + b + c) | 0` only the low 32 bits matter, and wrapping arithmetic gives the same ones as long as the true
//! result would have been exact in a double.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Graph, IntOp, Node, Op, State};
use crate::reduce::magnitude_bits;

/// How much of a value its uses look at.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
enum Need {
    #[default]
    LowBits,
    /// The low bits of a term or factor, which must be an integer: a fraction or NaN would change the whole.
    IntegerLowBits,
    /// Everything but the sign of a zero.
    Magnitude,
    Everything,
}

pub fn run(graph: &mut Graph) {
    let placed = graph.placed_nodes();
    let mut needs = SecondaryMap::<Node, Need>::new();
    let mut seen = EntitySet::<State>::new();
    for &node in &placed {
        let frames = graph[node].exit.into_iter().flat_map(|exit| graph.frames(exit.state));
        let captured = frames.take_while(|&state| seen.insert(state)).flat_map(|state| graph[state].values());
        let merged = graph[node].inputs.iter().copied().filter(|_| graph[node].op == Op::Phi);
        captured.chain(merged).for_each(|value| needs[value] = Need::Everything);
    }
    for &node in placed.iter().rev() {
        let own = needs[node];
        let of_inputs = match graph[node].op {
            Op::Checked { op: op @ (IntOp::Add | IntOp::Sub | IntOp::Mul), .. }
                if own <= Need::IntegerLowBits && magnitude_bits(graph, node).is_some() =>
            {
                (graph[node].op, graph[node].exit) = (Op::Int(op), None);
                Need::IntegerLowBits
            }
            Op::Checked { op: op @ (IntOp::Div | IntOp::Rem), .. } if own == Need::LowBits => {
                (graph[node].op, graph[node].exit) = (Op::Int(op), None);
                Need::Magnitude
            }
            Op::Checked { op, .. } if own != Need::Everything => {
                graph[node].op = Op::Checked { op, minus_zero: false };
                Need::Magnitude
            }
            // A sum is minus zero only if both terms are.
            Op::Checked { op: IntOp::Add, .. } if cannot_be_minus_zero(graph, &graph[node].inputs) => Need::Magnitude,
            Op::Int(IntOp::And | IntOp::Or | IntOp::Xor | IntOp::Shl | IntOp::Sar | IntOp::Shr) => Need::LowBits,
            Op::Int(_) | Op::Compare(_) => Need::Magnitude,
            _ => Need::Everything,
        };
        for (position, &input) in graph[node].inputs.iter().enumerate() {
            let need = match (graph[node].op, position) {
                (Op::Load(_), 1) | (Op::Store(_), 2) => Need::Magnitude,
                (Op::Store(field), 1) if field.is_integer_element() => Need::LowBits,
                _ => of_inputs,
            };
            needs[input] = needs[input].max(need);
        }
    }
}

fn cannot_be_minus_zero(graph: &Graph, terms: &[Node]) -> bool {
    let is_safe = |term: Node| !matches!(graph[term].op, Op::Checked { .. });
    terms.iter().any(|&term| match graph[term].op {
        Op::Checked { op: IntOp::Add, .. } => graph[term].inputs.iter().copied().any(is_safe),
        _ => is_safe(term),
    })
}
