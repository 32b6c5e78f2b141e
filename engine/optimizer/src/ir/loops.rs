//! Natural loops, and what each one may write.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::{Block, Effect, Graph, Location, Op};

/// The memory that some stretch of code may change.
#[derive(Default)]
pub struct Writes {
    anything: bool,
    locations: FxHashSet<Location>,
}

impl Writes {
    pub fn anything() -> Self {
        Self { anything: true, locations: FxHashSet::default() }
    }

    pub fn contains(&self, location: Location) -> bool {
        location != Location::Immutable && (self.anything || self.locations.contains(&location))
    }
}

pub struct Loop {
    pub header: Block,
    /// In the graph's order, inner loops included.
    pub blocks: Vec<Block>,
    pub members: FxHashSet<Block>,
    /// Leaves out stores into cells that the loop itself allocates, which nothing from before it can refer to.
    pub writes: Writes,
}

/// Every loop, outer ones before the loops they contain.
pub fn find_loops(graph: &Graph) -> Vec<Loop> {
    let mut position = SecondaryMap::<Block, usize>::new();
    for (index, &block) in graph.order.iter().enumerate() {
        position[block] = index;
    }
    let find = |&header: &Block| {
        let is_latch = |&block: &Block| position[block] >= position[header];
        let mut pending: Vec<Block> = graph[header].predecessors.iter().copied().filter(is_latch).collect();
        if pending.is_empty() {
            return None;
        }
        let mut members = FxHashSet::from_iter([header]);
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                pending.extend(&graph[block].predecessors);
            }
        }
        let mut blocks: Vec<Block> = members.iter().copied().collect();
        blocks.sort_unstable_by_key(|&block| position[block]);
        let writes = writes_of(graph, &members);
        Some(Loop { header, blocks, members, writes })
    };
    graph.order.iter().filter_map(find).collect()
}

fn writes_of(graph: &Graph, members: &FxHashSet<Block>) -> Writes {
    let mut writes = Writes::default();
    for &node in members.iter().flat_map(|&block| &graph[block].nodes) {
        let data = &graph[node];
        if let Op::Store(_) = data.op {
            let base = &graph[data.inputs[0]];
            if matches!(base.op, Op::Allocate(_)) && base.block.is_some_and(|block| members.contains(&block)) {
                continue;
            }
        }
        match data.op.effect() {
            Effect::Anything => return Writes::anything(),
            Effect::Writes(location) => drop(writes.locations.insert(location)),
            _ => {}
        }
    }
    writes
}
