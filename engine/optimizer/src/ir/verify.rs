//! Checks the rules of the IR. A pass that breaks one fails its compile instead of producing wrong code.

use cranelift_entity::EntitySet;

use super::{Dominators, Graph, Node, Op, Rep};

impl Graph {
    pub fn verify(&self) -> Result<(), String> {
        let dominators = Dominators::of(self);
        let mut defined = EntitySet::<Node>::new();
        for &block in &self.order {
            let data = &self[block];
            for &phi in &data.phis {
                let inputs = &self[phi].inputs;
                let fits = |(&input, &from): (&Node, _)| {
                    self[input].rep == self[phi].rep
                        && self[input].block.is_none_or(|home| dominators.dominates(home, from))
                };
                if inputs.len() != data.predecessors.len() || !inputs.iter().zip(&data.predecessors).all(fits) {
                    return Err(format!("the inputs of {phi} do not match the predecessors of {block}"));
                }
                defined.insert(phi);
            }
            for &node in &data.nodes {
                let is_available = |input: Node| match (self[input].op, self[input].block) {
                    (Op::Constant(_) | Op::Virtual, _) => true,
                    (_, home) => defined.contains(input) && home.is_some_and(|home| dominators.dominates(home, block)),
                };
                let state = self[node].exit.into_iter().flat_map(|exit| self.state_values(exit.state));
                if let Some(input) = self[node].inputs.iter().copied().chain(state).find(|&input| !is_available(input))
                {
                    return Err(format!("{node} uses {input}, which does not dominate it"));
                }
                if self[node].inputs.iter().any(|&input| self[input].rep == Rep::None) {
                    return Err(format!("{node} uses a node that has no value"));
                }
                if self[node].op.is_terminator() != (node == self.terminator(block)) {
                    return Err(format!("{block} does not end in its only terminator"));
                }
                defined.insert(node);
            }
        }
        Ok(())
    }
}
