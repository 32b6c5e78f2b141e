//! The dominator tree, grown one block at a time so that the graph builder can use it too.
//!
//! Control flow is reducible, so a block's immediate dominator is the common ancestor of its forward predecessors.
//! Each block also keeps a skew-binary jump pointer, which makes queries logarithmic in the depth.

use cranelift_entity::SecondaryMap;

use super::{Block, Graph};

#[derive(Clone, Copy)]
struct Entry {
    parent: Block,
    jump: Block,
    depth: u32,
}

#[derive(Default)]
pub struct Dominators(SecondaryMap<Block, Option<Entry>>);

impl Dominators {
    pub fn of(graph: &Graph) -> Self {
        let mut dominators = Self::default();
        graph.order.iter().for_each(|&block| dominators.add(graph, block));
        dominators
    }

    pub fn contains(&self, block: Block) -> bool {
        self.0[block].is_some()
    }

    /// Adds a block whose reachable forward predecessors have all been added.
    pub fn add(&mut self, graph: &Graph, block: Block) {
        let known = graph[block].predecessors.iter().copied().filter(|&predecessor| self.contains(predecessor));
        self.0[block] = Some(match known.reduce(|a, b| self.common_ancestor(a, b)) {
            None => Entry { parent: block, jump: block, depth: 0 },
            Some(parent) => {
                let near = self.entry(parent);
                let far = self.entry(near.jump);
                let doubles = near.depth - far.depth == far.depth - self.entry(far.jump).depth;
                Entry { parent, jump: if doubles { far.jump } else { parent }, depth: near.depth + 1 }
            }
        });
    }

    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.0[a].is_some_and(|entry| self.ancestor_at(b, entry.depth) == a)
    }

    fn entry(&self, block: Block) -> Entry {
        self.0[block].expect("the block has been added")
    }

    fn ancestor_at(&self, mut block: Block, depth: u32) -> Block {
        while self.entry(block).depth > depth {
            let Entry { parent, jump, .. } = self.entry(block);
            block = if self.entry(jump).depth >= depth { jump } else { parent };
        }
        block
    }

    fn common_ancestor(&self, a: Block, b: Block) -> Block {
        let depth = self.entry(a).depth.min(self.entry(b).depth);
        let (mut a, mut b) = (self.ancestor_at(a, depth), self.ancestor_at(b, depth));
        while a != b {
            let (left, right) = (self.entry(a), self.entry(b));
            (a, b) = if left.jump == right.jump { (left.parent, right.parent) } else { (left.jump, right.jump) };
        }
        a
    }
}
