//! The optimizer's SSA form: a control-flow graph of blocks, each a list of nodes that ends in a terminator.
//!
//! What must stay true:
//!
//! - [`Graph::order`] lists the reachable blocks, each after all its predecessors except those on a back edge.
//! - A loop header's first predecessor is its only entry, and ends in a `Jump`.
//! - There are no critical edges: each successor of a `Branch` or `Switch` has one predecessor.
//! - Constants belong to no block. Every other input dominates its use.
//! - A graph names heap cells only by address and never reads them, so any thread may work on it.

mod dominators;
mod loops;
mod memory;
mod op;
mod print;
mod state;
mod verify;

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tierup_bytecode::Special;

pub use dominators::Dominators;
pub use loops::{Loop, Writes, find_loops};
pub use memory::{Field, Layout, Location, ShapeSet};
pub use op::{Callee, Condition, Effect, FloatOp, IntOp, Op, Rep};
pub use state::{Exit, Placement, Site, StateData, VirtualObject};
pub use tierup_codegen::{Storage, Type};

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An operation, and the value it gives. Numbers rise in order of creation.
    Node "v";
    Block "b";
    /// What the interpreter needs in order to take over at some point.
    State "s";
    LayoutId "layout";
    /// The function being compiled, or one inlined call.
    InlineId "f";
}

pub type Inputs = SmallVec<[Node; 3]>;

#[derive(Clone, Debug)]
pub struct NodeData {
    pub op: Op,
    pub inputs: Inputs,
    pub rep: Rep,
    /// Holds wherever the node is used. What holds only after a test is in [`Facts`](crate::reduce::Facts).
    pub ty: Type,
    pub block: Option<Block>,
    pub site: Site,
    /// Where a guard goes when it fails. On the jump into a loop: where a guard moved there would go.
    pub exit: Option<Exit>,
    replacement: Option<Node>,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Each has one input for each predecessor.
    pub phis: Vec<Node>,
    pub nodes: Vec<Node>,
    pub predecessors: SmallVec<[Block; 2]>,
    pub successors: SmallVec<[Block; 2]>,
    pub is_cold: bool,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: PrimaryMap<Node, NodeData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub states: PrimaryMap<State, StateData>,
    pub layouts: PrimaryMap<LayoutId, Layout>,
    /// For each `Switch`, the index among its block's successors that each value from zero up goes to.
    pub switch_tables: Vec<Box<[u32]>>,
    pub order: Vec<Block>,
    constants: FxHashMap<(Rep, u64), Node>,
}

macro_rules! index_by {
    ($($key:ident $field:ident $data:ident),*) => {$(
        impl Index<$key> for Graph {
            type Output = $data;

            fn index(&self, key: $key) -> &$data {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Graph {
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$field[key]
            }
        }
    )*};
}

index_by!(Node nodes NodeData, Block blocks BlockData, State states StateData, LayoutId layouts Layout);

impl Graph {
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Makes a node that is in no block yet.
    pub fn new_node(&mut self, op: Op, inputs: &[Node], site: Site) -> Node {
        let (rep, ty) = op.result(self, inputs);
        let inputs = Inputs::from_slice(inputs);
        self.nodes.push(NodeData { op, inputs, rep, ty, block: None, site, exit: None, replacement: None })
    }

    pub fn new_phi(&mut self, block: Block, rep: Rep, ty: Type, inputs: &[Node]) -> Node {
        let phi = self.new_node(Op::Phi, inputs, Site::ENTRY);
        (self[phi].rep, self[phi].ty, self[phi].block) = (rep, ty, Some(block));
        self[block].phis.push(phi);
        phi
    }

    pub fn append(&mut self, block: Block, node: Node) {
        self[node].block = Some(block);
        self[block].nodes.push(node);
    }

    pub fn insert_before_terminator(&mut self, block: Block, node: Node) {
        self.append(block, node);
        let nodes = &mut self[block].nodes;
        let last = nodes.len() - 1;
        nodes.swap(last - 1, last);
    }

    pub fn terminator(&self, block: Block) -> Node {
        *self[block].nodes.last().expect("every finished block has a terminator")
    }

    pub fn add_edge(&mut self, from: Block, to: Block) {
        self[from].successors.push(to);
        self[to].predecessors.push(from);
    }

    /// Removes `from` from the predecessors of `to`, with its input to each phi.
    pub fn remove_predecessor(&mut self, from: Block, to: Block) {
        let Some(index) = self[to].predecessors.iter().position(|&block| block == from) else { return };
        self[to].predecessors.remove(index);
        for &phi in &self.blocks[to].phis {
            self.nodes[phi].inputs.remove(index);
        }
    }

    pub fn constant(&mut self, rep: Rep, bits: u64, ty: Type) -> Node {
        if let Some(&node) = self.constants.get(&(rep, bits)) {
            return node;
        }
        let node = self.new_node(Op::Constant(bits), &[], Site::ENTRY);
        (self[node].rep, self[node].ty) = (rep, ty);
        self.constants.insert((rep, bits), node);
        node
    }

    pub fn int32(&mut self, value: i32) -> Node {
        self.constant(Rep::Int32, u64::from(value as u32), Type::INT32)
    }

    pub fn float64(&mut self, value: f64) -> Node {
        self.constant(Rep::Float64, value.to_bits(), Type::NUMBER)
    }

    pub fn boolean(&mut self, value: bool) -> Node {
        self.constant(Rep::Bool, value.into(), Type::of_boolean(value))
    }

    pub fn word(&mut self, value: usize) -> Node {
        self.constant(Rep::Word, value as u64, Type::INTERNAL)
    }

    pub fn special(&mut self, value: Special) -> Node {
        self.constant(Rep::Tagged, value as u64, Type::of_special(value))
    }

    pub fn bits_of(&self, node: Node) -> Option<u64> {
        if let Op::Constant(bits) = self[node].op { Some(bits) } else { None }
    }

    pub fn int32_of(&self, node: Node) -> Option<i32> {
        self.bits_of(node).filter(|_| self[node].rep == Rep::Int32).map(|bits| bits as i32)
    }

    pub fn float64_of(&self, node: Node) -> Option<f64> {
        self.bits_of(node).filter(|_| self[node].rep == Rep::Float64).map(f64::from_bits)
    }

    /// The only input of `node`, if its operation is `op`.
    pub fn operand_of(&self, node: Node, op: Op) -> Option<Node> {
        (self[node].op == op).then(|| self.resolve(self[node].inputs[0]))
    }

    /// Makes every use of `old` mean `new`. The caller takes `old` out of its block, or leaves that to [`Graph::sweep`].
    pub fn replace(&mut self, old: Node, new: Node) {
        debug_assert_ne!(old, self.resolve(new));
        self[old].replacement = Some(new);
    }

    pub fn resolve(&self, mut node: Node) -> Node {
        while let Some(next) = self[node].replacement {
            node = next;
        }
        node
    }

    pub fn resolve_inputs(&mut self, node: Node) {
        for index in 0..self[node].inputs.len() {
            self[node].inputs[index] = self.resolve(self[node].inputs[index]);
        }
    }

    /// Drops replaced and `Removed` nodes from their blocks and updates every use. States are made to refer to
    /// unboxed values, since an exit can box for itself.
    pub fn sweep(&mut self) {
        for position in 0..self.order.len() {
            let block = &mut self.blocks[self.order[position]];
            let is_present =
                |&node: &Node| self.nodes[node].replacement.is_none() && self.nodes[node].op != Op::Removed;
            block.phis.retain(is_present);
            block.nodes.retain(is_present);
        }
        for node in self.placed_nodes() {
            self.resolve_inputs(node);
        }
        let mut states = std::mem::take(&mut self.states);
        for value in states.values_mut().flat_map(StateData::values_mut) {
            let resolved = self.resolve(*value);
            *value = self.operand_of(resolved, Op::Box).unwrap_or(resolved);
        }
        self.states = states;
    }

    /// The phis and nodes of every reachable block, in order.
    pub fn placed_nodes(&self) -> Vec<Node> {
        self.order.iter().flat_map(|&block| self[block].phis.iter().chain(&self[block].nodes)).copied().collect()
    }

    /// `state` and the states of the frames that it is inlined into, innermost first.
    pub fn frames(&self, state: State) -> impl Iterator<Item = State> + '_ {
        std::iter::successors(Some(state), |&state| self[state].caller)
    }

    /// Every value that an exit to `state` needs.
    pub fn state_values(&self, state: State) -> impl Iterator<Item = Node> + '_ {
        self.frames(state).flat_map(|state| self[state].values())
    }

    /// Whether two nodes that both dominate some point may be the same cell there.
    pub fn may_alias(&self, a: Node, b: Node) -> bool {
        let predates = |old: Node, new: Node| {
            matches!(self[new].op, Op::Allocate(_)) && (old < new || matches!(self[old].op, Op::Constant(_)))
        };
        let both_constant = self.bits_of(a).is_some() && self.bits_of(b).is_some();
        a == b || !(predates(a, b) || predates(b, a) || both_constant)
    }
}
