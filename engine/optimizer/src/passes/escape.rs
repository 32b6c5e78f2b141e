//! Removes allocations that only this code can see. Their fields become SSA values, and each frame state that mentions
//! one records its contents, so that an exit can build it after all.
//!
//! A cell that is kept in another removed cell and read back is found by the next round, once the read is gone.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Condition, Field, Graph, Node, Op, Rep, ShapeSet, State, Type, VirtualObject};

/// A field of an allocation, by its offset.
type Slot = (Node, i32);

/// Returns whether anything was removed.
pub fn run(graph: &mut Graph) -> bool {
    let Uses { removable, fields, unsettled } = Uses::of(graph);
    if removable.is_empty() {
        return false;
    }
    let mut values = Values { graph, fields, unsettled, at_end: FxHashMap::default(), at_start: FxHashMap::default() };
    let order = values.graph.order.clone();
    for &block in &order {
        for node in values.graph[block].nodes.clone() {
            let writes = values.writes(node, &removable);
            values.at_end.extend(writes.into_iter().map(|(slot, value)| ((block, slot), value)));
        }
    }
    let mut described = FxHashSet::default();
    for &block in &order {
        values.rewrite(block, &removable, &mut described);
    }
    for allocation in removable {
        (graph[allocation].op, graph[allocation].block) = (Op::Virtual, None);
    }
    super::trivial_phis::run(graph);
    true
}

#[derive(Default)]
struct Uses {
    removable: FxHashSet<Node>,
    /// Every field that is written, for each allocation.
    fields: FxHashMap<Node, Vec<Field>>,
    /// Slots that are written outside their allocation's block, and so may need phis.
    unsettled: FxHashSet<Slot>,
}

impl Uses {
    fn of(graph: &Graph) -> Uses {
        let is_allocation = |node: Node| matches!(graph[node].op, Op::Allocate(_));
        let mut uses = Uses::default();
        let (mut escaping, mut read, mut kept) = (Vec::new(), FxHashSet::<Slot>::default(), Vec::<(Slot, Node)>::new());
        for node in graph.placed_nodes() {
            match (graph[node].op, &graph[node].inputs[..]) {
                (Op::Allocate(layout), values) => {
                    uses.removable.insert(node);
                    uses.fields.insert(node, graph[layout].fields.clone());
                    kept.extend(
                        graph[layout].fields.iter().zip(values).map(|(field, &value)| ((node, field.offset), value)),
                    );
                }
                (Op::Load(field), &[base]) if field.is_lossless() => drop(read.insert((base, field.offset))),
                (Op::HasShape(..), _) => {}
                (Op::Store(field), &[base, value]) if is_allocation(base) && field.is_lossless() => {
                    let fields = uses.fields.entry(base).or_default();
                    if fields.iter().all(|known| known.offset != field.offset) {
                        fields.push(field);
                    }
                    uses.unsettled.extend((graph[node].block != graph[base].block).then_some((base, field.offset)));
                    kept.push(((base, field.offset), value));
                }
                (_, inputs) => escaping.extend(inputs.iter().filter(|&&input| is_allocation(input))),
            }
        }
        let mut contents = FxHashMap::<Node, Vec<Node>>::default();
        for (slot, value) in kept.into_iter().filter(|&(_, value)| is_allocation(value)) {
            contents.entry(slot.0).or_default().push(value);
            escaping.extend((read.contains(&slot) || uses.unsettled.contains(&slot)).then_some(value));
        }
        while let Some(allocation) = escaping.pop() {
            uses.removable.remove(&allocation);
            escaping.extend(contents.remove(&allocation).unwrap_or_default());
        }
        uses
    }
}

struct Values<'a> {
    graph: &'a mut Graph,
    fields: FxHashMap<Node, Vec<Field>>,
    unsettled: FxHashSet<Slot>,
    at_end: FxHashMap<(Block, Slot), Node>,
    at_start: FxHashMap<(Block, Slot), Node>,
}

impl Values<'_> {
    /// What a node writes into removable allocations. A new cell's other fields are zero.
    fn writes(&mut self, node: Node, removable: &FxHashSet<Node>) -> Vec<(Slot, Node)> {
        let inputs = self.graph[node].inputs.clone();
        match self.graph[node].op {
            Op::Allocate(_) if removable.contains(&node) => {
                let initial = |(index, field): (usize, &Field)| {
                    ((node, field.offset), inputs.get(index).copied().unwrap_or_else(|| zero(self.graph, *field)))
                };
                self.fields[&node].iter().enumerate().map(initial).collect()
            }
            Op::Store(field) if removable.contains(&inputs[0]) => vec![((inputs[0], field.offset), inputs[1])],
            _ => Vec::new(),
        }
    }

    fn rewrite(&mut self, block: Block, removable: &FxHashSet<Node>, described: &mut FxHashSet<State>) {
        let mut current = FxHashMap::default();
        for node in std::mem::take(&mut self.graph[block].nodes) {
            if let Some(exit) = self.graph[node].exit.filter(|exit| described.insert(exit.state)) {
                self.describe(exit.state, block, &current, removable);
            }
            let base = self.graph[node].inputs.first().copied().filter(|base| removable.contains(base));
            let writes = self.writes(node, removable);
            match (self.graph[node].op, base) {
                (Op::Allocate(_), _) if removable.contains(&node) => current.extend(writes),
                (Op::Store(_), Some(_)) => current.extend(writes),
                (Op::Load(field), Some(base)) => {
                    let value = self.read(block, &current, base, field);
                    self.graph.replace(node, value);
                }
                (Op::HasShape(shapes, _), Some(base)) => {
                    let shape = self.read(block, &current, base, Field::SHAPE);
                    let test = self.is_among(block, shape, shapes, node);
                    self.graph.replace(node, test);
                }
                _ => self.graph[block].nodes.push(node),
            }
        }
    }

    fn is_among(&mut self, block: Block, shape: Node, shapes: ShapeSet, original: Node) -> Node {
        let (mut result, yes, site) = (self.graph.boolean(false), self.graph.boolean(true), self.graph[original].site);
        for candidate in shapes.iter() {
            let candidate = self.graph.int32(candidate as i32);
            let matches = self.graph.new_node(Op::Compare(Condition::Equal), &[shape, candidate], site);
            result = self.graph.new_node(Op::Select, &[matches, yes, result], site);
            [matches, result].into_iter().for_each(|node| self.graph.append(block, node));
        }
        result
    }

    fn describe(&mut self, state: State, block: Block, current: &FxHashMap<Slot, Node>, removable: &FxHashSet<Node>) {
        let mut pending: Vec<Node> = self.graph.state_values(state).filter(|value| removable.contains(value)).collect();
        while let Some(allocation) = pending.pop() {
            let is_new = self.graph[state].objects.iter().all(|object| object.allocation != allocation);
            if let (Op::Allocate(layout), true) = (self.graph[allocation].op, is_new) {
                let fields = self.fields[&allocation].clone().into_iter();
                let fields: Vec<_> =
                    fields.map(|field| (field, self.read(block, current, allocation, field))).collect();
                pending.extend(fields.iter().map(|field| field.1).filter(|value| removable.contains(value)));
                self.graph[state].objects.push(VirtualObject { allocation, layout, fields });
            }
        }
    }

    fn read(&mut self, block: Block, current: &FxHashMap<Slot, Node>, allocation: Node, field: Field) -> Node {
        let slot = (allocation, field.offset);
        let home = self.graph[allocation].block.expect("an allocation is in a block");
        match (current.get(&slot), self.at_end.get(&(home, slot))) {
            (Some(&value), _) => value,
            (None, None) => zero(self.graph, field),
            (None, Some(&value)) if !self.unsettled.contains(&slot) => value,
            (None, Some(_)) => self.value_at_start(block, slot, field.rep()),
        }
    }

    fn value_at_end(&mut self, block: Block, slot: Slot, rep: Rep) -> Node {
        self.at_end.get(&(block, slot)).copied().unwrap_or_else(|| self.value_at_start(block, slot, rep))
    }

    fn value_at_start(&mut self, block: Block, slot: Slot, rep: Rep) -> Node {
        if let Some(&value) = self.at_start.get(&(block, slot)) {
            return value;
        }
        let predecessors = self.graph[block].predecessors.clone();
        if let [only] = predecessors[..] {
            let value = self.value_at_end(only, slot, rep);
            self.at_start.insert((block, slot), value);
            return value;
        }
        let phi = self.graph.new_phi(block, rep, rep.any_type(), &[]);
        self.at_start.insert((block, slot), phi);
        self.graph[phi].inputs = predecessors.into_iter().map(|from| self.value_at_end(from, slot, rep)).collect();
        phi
    }
}

fn zero(graph: &mut Graph, field: Field) -> Node {
    let rep = field.rep();
    graph.constant(rep, 0, if rep == Rep::Tagged { Type::EMPTY } else { rep.any_type() })
}
